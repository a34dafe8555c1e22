"""What each user's ledger rows amount to: what they have seen, what counts, what they liked."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from alsoliked.arrays import Array, Rows, pick, spans
from alsoliked.likes.event_kinds import DISLIKE, Kinds
from alsoliked.likes.fields import Values
from alsoliked.likes.merge_rules import BUY_AGAIN_HALF_LIFE
from alsoliked.likes.rating_scale import Scale
from alsoliked.likes.weights import Usage, Weighting, decay_by_user, plays_field


@dataclass(frozen=True)
class LikeRules:
    """What makes a ledger row a like, and how much it weighs."""

    scale: Scale | None = None
    weighting: Weighting = field(default_factory=Weighting)
    rated: bool = False  # Whether the similarity uses the ratings.
    kinds: Kinds = field(default_factory=Kinds)


@dataclass(frozen=True)
class RowMarks:
    """Marks on ledger rows, named as in `Histories`. None marks all of them."""

    seen: Array | None
    counted: Array | None
    sources: Array | None
    liked: Array | None


def row_marks(values: Values, rules: LikeRules) -> RowMarks:
    def also(marks: Array | None, threshold: float | None) -> Array | None:
        if threshold is None or "rating" not in values:
            return marks
        high_enough = ~(values["rating"] < threshold)
        return high_enough if marks is None else marks & high_enough

    kinds, scale = values.get("kind"), rules.scale
    standing = values["quantity"] > 0 if "quantity" in values else None
    if kinds is not None:
        standing = kinds != 0
    counted = also(standing, scale.min_rating if scale else None)
    sources = also(counted, scale.dislike_below if scale else None)
    if kinds is None:
        return RowMarks(standing, counted, sources, sources)
    sources = sources & (kinds & DISLIKE == 0)
    liked = sources & (kinds & rules.kinds.likes != 0)
    return RowMarks(standing & (liked | ~sources), counted, sources, liked)


@dataclass(frozen=True)
class Histories:
    """A row per user, items ascending. Rows that come out the same share their arrays."""

    pairs: Rows  # Every ledger row, with `values` beside them.
    values: Values
    seen: Rows  # Neither wholly undone, nor a mere interest such as a view.
    # Not wholly undone, and not under `min_rating`. This is the matrix; it has ratings if the
    # similarity uses them.
    counted: Rows
    sources: Rows  # Of those, the likes and interests: what scores start from, with any weights.
    liked: Rows  # Of those, the likes.
    rules: LikeRules
    source_kinds: Array | None = None  # Beside `sources`: the place of each one's strongest kind.

    @staticmethod
    def of(pairs: Rows, values: Values, rules: LikeRules) -> Histories:
        marks = row_marks(values, rules)
        seen = _marked(pairs, marks.seen)
        counted = seen if marks.counted is marks.seen else _marked(pairs, marks.counted)
        sources = counted if marks.sources is marks.counted else _marked(pairs, marks.sources)
        liked = sources if marks.liked is marks.sources else _marked(pairs, marks.liked)
        if rules.rated:
            ratings = values.get("rating", np.full(len(pairs.indices), np.nan))
            counted = counted._replace(value=_among(ratings, marks.counted))
        unweighted = Histories(pairs, values, seen, counted, sources, liked, rules)
        has_weights = "kind" in values or rules.weighting != Weighting()
        return unweighted.weighted(rules) if values and has_weights else unweighted

    def weighted(self, rules: LikeRules) -> Histories:
        """By rules that make the same rows likes and interests as its own do."""
        bits, kinds, by_kind = self._usage.column("kind"), None, None
        if bits is not None:
            kinds = rules.kinds.strongest(bits)
            by_kind = rules.kinds.weights[kinds]
        weights = rules.weighting.weights(self._usage, by_kind)
        sources = self.sources._replace(value=weights)
        return replace(self, sources=sources, rules=rules, source_kinds=kinds)

    @cached_property
    def _usage(self) -> Usage:
        column = partial(_marked_column, self.values, self._marks.sources)
        return Usage(self.sources, column, plays_field(self.values, self.rules.scale))

    def are_known(self, users: Array | None = None) -> Array:
        """Marks the users who have seen anything, or shown interest in it."""
        return (self.seen.sizes(users) > 0) | (self.sources.sizes(users) > 0)

    def pair_counts(self) -> dict[str, int]:
        """The pairs that count in similarities, by their strongest kind."""
        sources = len(self.sources.indices)
        counts = {"like": sources}
        if self.source_kinds is not None:
            counts = self.rules.kinds.counts(1 << self.source_kinds.astype(np.int64))
        counts["dislike"] = len(self.counted.indices) - sources
        return {name: count for name, count in counts.items() if count}

    def of_users(self, users: Array) -> Histories:
        """The same for some users only; -1 is a user with no rows."""
        known = users >= 0
        sizes = np.zeros(len(users), np.int64)
        sizes[known] = self.pairs.sizes(users[known])
        start, places = spans(self.pairs.start[users], sizes)
        values = {name: column[places] for name, column in self.values.items()}
        return Histories.of(Rows(start, self.pairs.indices[places]), values, self.rules)

    @cached_property
    def _marks(self) -> RowMarks:
        return row_marks(self.values, self.rules)

    def of_liked(self, name: str) -> Array | None:
        """A ledger column beside the entries of `liked`."""
        return _marked_column(self.values, self._marks.liked, name)

    def of_sources(self, name: str, places: Array) -> Array | None:
        """A ledger column at some places among the `sources`."""
        rows = self._source_rows
        return pick(self.values.get(name), places if rows is None else rows[places])

    @cached_property
    def _source_rows(self) -> Array | None:
        """The ledger's row of each source; None if all of them are sources."""
        if len(self.sources.indices) == len(self.pairs.indices) or self._marks.sources is None:
            return None
        return np.flatnonzero(self._marks.sources)

    @property
    def has_interests(self) -> bool:
        return len(self.liked.indices) < len(self.sources.indices)

    @property
    def has_counts(self) -> bool:
        """Whether anybody has had an item more than once."""
        counts = self._usage.counts
        return counts is not None and bool((counts > 1).any())

    def are_likes(self) -> Array:
        """Marks the entries of `sources` that are no mere interests."""
        if self.source_kinds is None:
            return np.ones(len(self.sources.indices), bool)
        return (self.rules.kinds.weights >= 1)[self.source_kinds]

    def unwanted(self) -> Rows:
        """What each user has seen and did not like."""
        marks = self._marks
        if marks.liked is None:
            return self.pairs.keep(np.zeros(len(self.pairs.indices), bool))
        return self.pairs.keep(~marks.liked if marks.seen is None else marks.seen & ~marks.liked)

    def times_had(self, places: Array) -> Array:
        """At some places among the `sources`: the plays where they count, or else the events."""
        counts = self.of_sources(self._plays or "count", places)
        return np.fmax(np.ones(len(places)) if counts is None else counts, 1).astype(np.int64)

    def buy_again(self) -> Array:
        """Beside `liked`: the number of purchases or plays, decayed from the time of the last."""
        half_life = self.rules.weighting.half_life or BUY_AGAIN_HALF_LIFE
        return self._decayed(self.of_liked(self._plays or "count"), half_life)

    def recent_purchases(self) -> Array:
        """The same with each purchase decayed from its own time. Plays count as in a weight."""
        purchases = "recent_count" if "recent_count" in self.values else "count"
        counts = self.of_liked(self._plays or purchases)
        if self._plays and counts is not None:
            counts = self.rules.weighting.by_count(counts)
        return self._decayed(counts, BUY_AGAIN_HALF_LIFE)

    @property
    def _plays(self) -> str | None:
        """The field that holds plays, where the settings make them count."""
        if not self.rules.weighting.frequency:
            return None
        return plays_field(self.values, self.rules.scale)

    def _decayed(self, counts: Array | None, half_life: float) -> Array:
        scores = np.ones(len(self.liked.indices))
        if counts is not None:
            scores = np.fmax(scores, counts)
        if (times := self.of_liked("time")) is not None:
            scores *= decay_by_user(self.liked, times, half_life)
        return scores


def _marked(pairs: Rows, marks: Array | None) -> Rows:
    return pairs if marks is None else pairs.keep(marks)


def _among(values: Array, marks: Array | None) -> Array:
    return values.copy() if marks is None else values[marks]


def _marked_column(values: Values, marks: Array | None, name: str) -> Array | None:
    return pick(values.get(name), slice(None) if marks is None else marks)

"""What each user's ledger rows amount to: what they have seen, what counts, what they liked."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from alsoliked.arrays import Array, Rows, pick, spans
from alsoliked.likes.event_kinds import DISLIKE, Kinds
from alsoliked.likes.fields import DAY, Values
from alsoliked.likes.rating_scale import Scale

BUY_AGAIN_HALF_LIFE = 60.0
_MOST_HALVINGS = 100  # Keeps a weight within float32.


@dataclass(frozen=True)
class LikeRules:
    """What makes a ledger row a like, and how much it weighs."""

    scale: Scale | None = None
    half_life: float | None = None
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
        kinds, weights = None, None
        if "kind" in values:
            kinds = rules.kinds.strongest(_among(values["kind"], marks.sources))
            weights = rules.kinds.weights[kinds]
        if rules.half_life and "time" in values:
            decay = _decay(sources, _among(values["time"], marks.sources), rules.half_life)
            weights = decay if weights is None else weights * decay
        sources = sources._replace(value=weights)
        return Histories(pairs, values, seen, counted, sources, liked, rules, kinds)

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
    def _liked_marks(self) -> Array | None:
        return row_marks(self.values, self.rules).liked

    def of_liked(self, name: str) -> Array | None:
        """A ledger column beside the entries of `liked`."""
        marks = self._liked_marks
        return pick(self.values.get(name), slice(None) if marks is None else marks)

    def unwanted(self) -> Rows:
        """What each user has seen and did not like."""
        marks = row_marks(self.values, self.rules)
        if marks.liked is None:
            return self.pairs.keep(np.zeros(len(self.pairs.indices), bool))
        return self.pairs.keep(~marks.liked if marks.seen is None else marks.seen & ~marks.liked)

    def buy_again(self) -> Rows:
        """Each liked item's number of purchases, decayed from the time of the last."""
        counts, times = self.of_liked("count"), self.of_liked("time")
        scores = np.ones(len(self.liked.indices)) if counts is None else counts.astype(np.float64)
        if times is not None:
            scores *= _decay(self.liked, times, self.rules.half_life or BUY_AGAIN_HALF_LIFE)
        return self.liked._replace(value=scores)


def _marked(pairs: Rows, marks: Array | None) -> Rows:
    return pairs if marks is None else pairs.keep(marks)


def _among(values: Array, marks: Array | None) -> Array:
    return values.copy() if marks is None else values[marks]


def _decay(liked: Rows, times: Array, half_life: float) -> Array:
    """1, halved for each half-life before the user's newest like. A like with no time has 1."""
    newest = np.repeat(liked.reduce(np.maximum, times, 0.0), liked.sizes())
    ages = np.subtract(newest, times, out=np.zeros(len(times)), where=np.isfinite(times))
    return 0.5 ** np.minimum(ages / (half_life * DAY), _MOST_HALVINGS)

"""How the rows of one (user, item) pair become one: a rule for each field."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from alsoliked.arrays import Array, run_sizes
from alsoliked.likes.event_kinds import CANCEL, LIKES, REFUND, UNDONE_BY, UNDOS, all_bits

NO_TIME = float("-inf")
DAY = 86400.0
BUY_AGAIN_HALF_LIFE = 60.0
_MOST_HALVINGS = 100  # Keeps a weight within float32.


class Groups:
    """Rows that are sorted by pair. `first` has the place where each pair starts.

    column: gives a field's values, or its default if it is not among the `names`.
    """

    def __init__(
        self, names: set[str], column: Callable[[str], Array], first: Array, rows: int
    ) -> None:
        self.names, self.column, self.first, self._rows = names, column, first, rows

    def for_each_row(self, of_pairs: Array) -> Array:
        return np.repeat(of_pairs, self._sizes)

    @cached_property
    def _sizes(self) -> Array:
        return run_sizes(self.first, self._rows)

    @cached_property
    def last_time(self) -> Array:
        return last_purchase(self, self.column("time"))

    def latest(self, times: Array, wanted: Array) -> Array:
        return np.maximum.reduceat(np.where(wanted, times, NO_TIME), self.first)

    @cached_property
    def rated_at(self) -> Array:
        return self.latest(self.column("rated_at"), ~np.isnan(self.column("rating")))

    @cached_property
    def kinds(self) -> Array:
        """The kinds that each pair has, without those that were undone."""
        kind = self.column("kind")
        quantity, present = self.column("quantity"), all_bits(kind)
        kinds = np.bitwise_or.reduceat(np.where(quantity > 0, kind, 0), self.first) & ~UNDOS
        undone = np.zeros(len(kinds), np.int64)
        for undo, done in UNDONE_BY.items():
            if present & undo and present & done:
                undone[self._is_undone(kind == done, kind == undo)] |= done
        is_like = kind & self.for_each_row(LIKES & ~undone) != 0
        signs = is_like.astype(np.int8) - (kind & (REFUND | CANCEL) != 0)
        undone[total(self, signs * quantity) <= 0] |= LIKES
        return kinds & ~undone

    def _is_undone(self, done: Array, undo: Array) -> Array:
        """The last word counts. Among events of the same time, or of none, the majority does."""
        times = self.column("time")
        is_last = times == self.for_each_row(self.latest(times, done | undo))
        return total(self, is_last * (done.astype(np.int64) - undo)) <= 0

    @cached_property
    def counts(self) -> Array:
        """What each row adds to its pair's count. Beside a like, an interest adds nothing."""
        if "kind" not in self.names:
            return self.column("count")
        best = np.where(self.kinds & LIKES, self.kinds & LIKES, self.kinds)
        return np.where(self.column("kind") & self.for_each_row(best), self.column("count"), 0)


def total(groups: Groups, values: Array) -> Array:
    return np.add.reduceat(values, groups.first)


def last_purchase(groups: Groups, times: Array) -> Array:
    if groups.names & {"quantity", "count", "kind"}:
        return groups.latest(times, groups.counts > 0)  # A return is no purchase.
    return np.maximum.reduceat(times, groups.first)


def day_of(times: Array) -> Array:
    """The days since 1970. `NO_TIME` stays as it is."""
    return np.floor(times / DAY)


def plays_of_likes(groups: Groups, plays: Array) -> Array:
    return total(groups, np.where(groups.counts > 0, plays, 0))


def halved(halvings: Array) -> Array:
    """1, halved so many times. The result takes the place of the argument, to spare memory."""
    halvings.clip(0, _MOST_HALVINGS, out=halvings)
    return np.exp2(np.negative(halvings, out=halvings), out=halvings)


def decay(times: Array, newest: Array, half_life: float) -> Array:
    """1, halved for each half-life of days from a time to the newest. No time has 1."""
    ages = np.subtract(newest, times, out=np.zeros(len(times)), where=np.isfinite(times))
    ages /= half_life * DAY
    return halved(ages)


def recent_count(groups: Groups, _: Array) -> Array:
    last = groups.for_each_row(groups.last_time)
    faded = decay(groups.column("time"), last, BUY_AGAIN_HALF_LIFE)
    faded *= groups.counts
    return total(groups, faded).astype(np.float32)


def latest_rating(groups: Groups, ratings: Array) -> Array:
    """Among ratings of the same time, or of none, the highest."""
    if "time" in groups.names:
        is_latest = groups.column("rated_at") == groups.for_each_row(groups.rated_at)
        ratings = np.where(is_latest, ratings, np.nan)
    return np.fmax.reduceat(ratings, groups.first)

"""How much each of a user's items weighs: by its kind, how often, how long ago and how far back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from alsoliked.arrays import Array, Rows, changes, run_sizes
from alsoliked.likes.fields import Values
from alsoliked.likes.merge_rules import NO_TIME, decay, halved
from alsoliked.likes.rating_scale import Scale

# These keep a score within float32.
_MOST_FOR_FREQUENCY = 1e12
_LEAST_WEIGHT = 1e-30


def plays_field(values: Values, scale: Scale | None) -> str | None:
    """Failing a column of plays, ratings that look like counts stand in."""
    if "plays" in values:
        return "plays"
    return "rating" if "rating" in values and scale and scale.are_counts else None


@dataclass(frozen=True)
class Usage:
    """How often and how lately users have had their items. Every array lies beside the entries."""

    rows: Rows
    column: Callable[[str], Array | None]  # A field's values, or None if the data lacks it.
    plays: str | None  # The field that holds plays.

    @cached_property
    def counts(self) -> Array | None:
        return self.column(self.plays or "count")

    @cached_property
    def later(self) -> Array:
        """How many of the same user's items came later.

        Those with no time come before those with one, in the order of the data's rows.
        """
        times, numbers, user = self.column("time"), self.column("row"), self.rows.owners()
        if times is not None and numbers is not None:
            numbers = np.where(times == NO_TIME, numbers, 0)
        keys = [each for each in (numbers, times) if each is not None]
        order = np.lexsort((*keys, user))
        first = changes(user, *(each[order] for each in keys))
        ties, later = run_sizes(first, len(user)), np.empty(len(user))
        later[order] = np.repeat(self.rows.start[1:][user[first]] - first - ties, ties)
        return later


@dataclass(frozen=True)
class Weighting:
    """How a like's age, place and count change its weight, as in the model's settings."""

    half_life: float | None = None
    half_life_likes: float | None = None
    frequency: float = 0.0

    def weights(self, usage: Usage, by_kind: Array | None) -> Array | None:
        """None stands for all ones."""
        factors = [] if by_kind is None else [by_kind]
        if self.half_life and (times := usage.column("time")) is not None:
            factors.append(decay_by_user(usage.rows, times, self.half_life))
        if self.half_life_likes:
            factors.append(halved(usage.later / self.half_life_likes))
        if self.frequency and usage.counts is not None:
            factors.append(self.by_count(usage.counts))
        if len(factors) < 2:
            return factors[0] if factors else None
        return np.maximum(reduce(np.multiply, factors), _LEAST_WEIGHT)

    def by_count(self, counts: Array) -> Array:
        return np.minimum(np.fmax(counts, 1.0) ** self.frequency, _MOST_FOR_FREQUENCY)


def decay_by_user(rows: Rows, times: Array, half_life: float) -> Array:
    """1, halved for each half-life before the newest time of the same user."""
    newest = np.repeat(rows.reduce(np.maximum, times, 0.0), rows.sizes())
    return decay(times, newest, half_life)

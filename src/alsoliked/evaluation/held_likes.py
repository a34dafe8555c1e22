"""Which of each user's likes to hold out, where the split is not at one moment in time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from alsoliked.arrays import Array, changes, pair_keys, pick, places_in_runs, run_sizes
from alsoliked.evaluation.random_draws import pair_draws
from alsoliked.likes.event_kinds import LIKE, all_bits
from alsoliked.likes.events import Events
from alsoliked.likes.histories import LikeRules, row_marks
from alsoliked.likes.pairs import merged_pairs
from alsoliked.likes.rating_scale import settle_scale
from alsoliked.options.settings import Settings

_GOLDEN = (5**0.5 - 1) / 2  # Steps of this size spread evenly between 0 and 1.


@dataclass(frozen=True)
class HeldLikes:
    """Whole pairs are held out or, where repeats are to be found, single purchases."""

    events: Events
    settings: Settings
    has_repeats: bool = False

    def marks(self, last: bool, holdout: float, seed: int) -> Array:
        """On the events. A row that is no candidate stays, unless it is after a held-out like."""
        events, may_go = self.events, self.candidates(holdout)
        rows, held = events.take(may_go), np.zeros(len(events), bool)
        units, draws = rows.pair_keys(), pair_draws(rows, seed)
        if self.has_repeats:
            order, nth = np.lexsort((rows.column("time"), units)), np.empty(len(rows))
            nth[order] = places_in_runs(units[order])
            units, draws = pair_keys(rows.user, np.arange(len(rows))), (draws + nth * _GOLDEN) % 1
        held[may_go] = _last(rows, units, holdout, draws) if last else draws < holdout
        if events.time is not None and not may_go.all():
            group = events.user if last else np.unique(events.pair_keys(), return_inverse=True)[1]
            first_held, is_dated = np.full(group.max() + 1, np.inf), held & np.isfinite(events.time)
            np.minimum.at(first_held, group[is_dated], events.time[is_dated])
            held |= ~may_go & (events.time > first_held[group])
        return held

    def candidates(self, holdout: float) -> Array:
        """Marks the rows that may be held out. A share takes dislikes too, and a count does not."""
        events, rules = self.events, self._rules()
        marks = np.ones(len(events), bool)
        if "kind" in events.values:
            marks = events.values["kind"] & rules.kinds.interests == 0
        liked = None
        if self.has_repeats:
            liked = row_marks(events.values, rules).liked
        elif holdout >= 1:
            pair = np.unique(events.pair_keys(), return_inverse=True)[1]
            liked = pick(row_marks(merged_pairs(events).values, rules).liked, pair)
        return marks if liked is None else marks & liked

    def _rules(self) -> LikeRules:
        settings, values, scale = self.settings, self.events.values, None
        if "rating" in values:
            scale = settle_scale(values["rating"], settings.dislike_below, settings.min_rating)
        return settings.like_rules(scale, all_bits(values["kind"]) if "kind" in values else LIKE)


def _last(events: Events, units: Array, holdout: float, draws: Array) -> Array:
    """Marks the units that each user came to last, by time and row. Units sort by their user.

    Draws round a share. A whole number leaves each user at least one.
    """
    _, first_row, unit = np.unique(units, return_index=True, return_inverse=True)
    user = events.user[first_row]
    first_time = np.full(len(user), np.inf)
    if events.time is not None:
        np.minimum.at(first_time, unit, events.time)
    order, firsts = np.lexsort((first_row, first_time, user)), changes(user)
    sizes = run_sizes(firsts, len(user))
    kept = firsts + np.maximum(sizes - holdout, 1)
    if holdout < 1:
        kept = firsts + sizes - np.floor(holdout * sizes + draws[first_row[firsts]])
    held = np.empty(len(user), bool)
    held[order] = np.arange(len(user)) >= np.repeat(kept, sizes)
    return held[unit]

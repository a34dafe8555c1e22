"""Dividing raw events into those to train on and those to test on, before anything is merged."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array, changes, run_sizes
from alsoliked.errors import DataError, OptionError
from alsoliked.evaluation.random_draws import pair_draws
from alsoliked.likes.events import Events
from alsoliked.likes.fields import DAY
from alsoliked.likes.ids import as_list
from alsoliked.options.checks import whole
from alsoliked.reading.values.times import doubt, read_times

FEW_USERS = 150
SEED = 0
_HOLDOUT = 0.2
_MOST_CUTS = 50
_SORTED = 0.1


@dataclass(frozen=True)
class Split:
    label: str
    train: Array  # Marks on the events.
    test: Array


def splits_of(
    events: Events,
    split: str | None = None,
    cuts: Any = None,
    days: float | None = None,
    holdout: float | None = None,
    seed: int = SEED,
) -> list[Split]:
    """By time where there are times, else at random.

    cuts: how many moments to cut at, or the dates themselves. days: how long after each to test.
    """
    if holdout is not None and (days is not None or not isinstance(cuts, Integral | None)):
        raise OptionError("`days`, or dates for `cuts`, already settle the `holdout`.")
    holdout = _HOLDOUT if holdout is None else holdout
    times = _known_times(events)
    timed = len(times) > 0 and split in (None, "time")
    if not timed and (split == "time" or (cuts, days) != (None, None)):
        raise OptionError("`cuts`, `days` and a `split` by time need times, and no other split.")
    if not timed or events.time is None:
        draws = pair_draws(events, seed)
        if split == "last":
            held = _last_pairs(events, holdout, draws)
            return [Split(f"the last {holdout:.0%} of each user's rows", ~held, held)]
        return [Split(f"a random {holdout:.0%} of the pairs", draws >= holdout, draws < holdout)]
    span = None if days is None else days * DAY
    found = []
    for start, end in _windows(times, 1 if cuts is None else cuts, span, holdout):
        until = f"before {_moment(end)}" if end <= times.max() else "the end"
        train, test = events.time < start, (events.time >= start) & (events.time < end)
        if not (train.any() and test.any()):
            raise DataError(
                f"A cut at {_moment(start)} leaves nothing on one side: the data runs from "
                f"{_moment(times.min())} to {_moment(times.max())}."
            )
        found.append(Split(f"the likes from {_moment(start)} to {until}", train, test))
    return found


def _known_times(events: Events) -> Array:
    """None at all where they are all the same."""
    times = np.zeros(0) if events.time is None else events.time[np.isfinite(events.time)]
    return times if len(times) and times.min() < times.max() else times[:0]


def _last_pairs(events: Events, holdout: float, draws: Array) -> Array:
    """Marks the pairs that each user came to last, by time and row. Draws round their share."""
    _, first_row, pair = np.unique(events.pair_keys(), return_index=True, return_inverse=True)
    user = events.user[first_row]
    first_time = np.full(len(user), np.inf)
    if events.time is not None:
        np.minimum.at(first_time, pair, events.time)
    order, firsts = np.lexsort((first_row, first_time, user)), changes(user)
    sizes = run_sizes(firsts, len(user))
    kept = firsts + sizes - np.floor(holdout * sizes + draws[first_row[firsts]])
    held = np.empty(len(user), bool)
    held[order] = np.arange(len(user)) >= np.repeat(kept, sizes)
    return held[pair]


def _on_both_sides(events: Events, split: Split) -> int:
    counts = (
        np.bincount(events.user[side], minlength=len(events.users))
        for side in (split.train, split.test)
    )
    return int(np.count_nonzero(np.minimum(*counts)))


def split_for_tuning(events: Events, **options: Any) -> Split:
    """Without times, row order is the best sign of time, unless the rows were sorted by item.

    A random split hides likes from among their close kin, and so flatters sharp settings that do
    worse on what people like next.
    """
    if "split" not in options and not len(_known_times(events)):
        (last,) = splits_of(events, "last", **options)
        # The chance that two likes of one item are on the same side, over what luck would give.
        share, sizes = last.test.mean(), np.bincount(events.item).astype(np.float64)
        spread = ((np.bincount(events.item, last.test) - share * sizes) ** 2).sum()
        variance = share * (1 - share)
        if spread - variance * sizes.sum() < _SORTED * variance * (sizes * (sizes - 1)).sum():
            return last
    (split,) = splits_of(events, **options)
    # Where people come, rate and leave, few are on both sides of one moment.
    by_time = "split" not in options and len(_known_times(events)) > 0
    if by_time and (few := _on_both_sides(events, split)) < FEW_USERS:
        (last,) = splits_of(events, "last", **options)
        return last if _on_both_sides(events, last) > 2 * few else split
    return split


def _windows(
    times: Array, cuts: Any, span: float | None, holdout: float
) -> list[tuple[float, float]]:
    if isinstance(cuts, Integral):
        cuts = whole("cuts", cuts, 1)
        if cuts > _MOST_CUTS:
            raise OptionError(f"`cuts` is from 1 to {_MOST_CUTS}, or a list of dates.")
        back = np.arange(cuts, 0, -1)
        starts = np.quantile(times, 1 - holdout * back / cuts, method="higher")
        starts = np.maximum(starts, times[times > times.min()].min())
        starts = times.max() + 1 - span * back if span else starts
    else:
        dates = read_times(pa.array(map(str, as_list(cuts)), pa.string()), "", None, set())
        starts = dates.values
        numbers = "epoch" in dates.evidence and (starts < times.min()).any()
        if numbers or not (len(starts) and np.isfinite(starts).all()) or doubt(dates.evidence):
            given = ", ".join(map(str, as_list(cuts)))
            raise OptionError(f"`cuts` is a count, or dates written as 2024-01-31; not {given!r}.")
    starts = np.unique(starts)
    ends = starts + span if span else np.append(starts[1:], np.inf)
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _moment(seconds: float) -> str:
    if not -6e10 < seconds < 2e11:
        return f"{seconds:g} s"
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")

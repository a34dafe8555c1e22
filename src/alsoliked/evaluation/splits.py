"""Dividing raw events into those to train on and those to test on, before anything is merged."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.errors import DataError, OptionError
from alsoliked.evaluation.held_likes import HeldLikes
from alsoliked.likes.events import Events
from alsoliked.likes.ids import as_list
from alsoliked.likes.merge_rules import DAY
from alsoliked.options.checks import whole
from alsoliked.reading.values.times import doubt, read_times
from alsoliked.results.wording import date_of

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
    is_random: bool = False


def splits_of(
    likes: HeldLikes,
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
    if holdout >= 1:
        if split not in (None, "last"):
            raise OptionError("A whole `holdout` counts each user's last likes, for `split` last.")
        split = "last"
    events, times = likes.events, _known_times(likes.events)
    timed = len(times) > 0 and split in (None, "time")
    if not timed and (split == "time" or (cuts, days) != (None, None)):
        raise OptionError("`cuts`, `days` and a `split` by time need times, and no other split.")
    if not timed or events.time is None:
        return [_split_of_likes(likes, split == "last", holdout, seed)]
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


def _split_of_likes(likes: HeldLikes, last: bool, holdout: float, seed: int) -> Split:
    if holdout >= 1:
        label = f"each user's last {'like' if holdout == 1 else f'{holdout:.0f} likes'}"
    elif last:
        label = f"the last {100 * holdout:.3g}% of each user's rows"
    else:
        label = f"a random {100 * holdout:.3g}% of the {'rows' if likes.has_repeats else 'pairs'}"
    held = likes.marks(last, holdout, seed)
    return Split(label, ~held, held, is_random=not last)


def _known_times(events: Events) -> Array:
    """None at all where they are all the same."""
    times = np.zeros(0) if events.time is None else events.time[np.isfinite(events.time)]
    return times if len(times) and times.min() < times.max() else times[:0]


def _on_both_sides(events: Events, split: Split) -> int:
    counts = (
        np.bincount(events.user[side], minlength=len(events.users))
        for side in (split.train, split.test)
    )
    return int(np.count_nonzero(np.minimum(*counts)))


def split_for_tuning(likes: HeldLikes, **options: Any) -> Split:
    """Without times, row order is the best sign of time, unless the rows were sorted by item.

    A random split hides likes from among their close kin, and so flatters sharp settings that do
    worse on what people like next.
    """
    events = likes.events
    if "split" in options or options["holdout"] >= 1:
        return splits_of(likes, **options)[0]
    if not len(_known_times(events)):
        (last,) = splits_of(likes, "last", **options)
        is_like = likes.candidates(options["holdout"])
        if not _are_sorted_by_item(events.item[is_like], last.test[is_like]):
            return last
        return splits_of(likes, **options)[0]
    (by_time,) = splits_of(likes, **options)
    # Where people come, rate and leave, few are on both sides of one moment.
    if (few := _on_both_sides(events, by_time)) < FEW_USERS:
        (last,) = splits_of(likes, "last", **options)
        return last if _on_both_sides(events, last) > 2 * few else by_time
    return by_time


def _are_sorted_by_item(item: Array, is_last: Array) -> bool:
    """Whether two likes of one item are on the same side much more often than by luck."""
    share, sizes = is_last.mean(), np.bincount(item).astype(np.float64)
    spread = ((np.bincount(item, is_last) - share * sizes) ** 2).sum()
    variance = share * (1 - share)
    return spread - variance * sizes.sum() >= _SORTED * variance * (sizes * (sizes - 1)).sum()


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
    if date_of(seconds) is None:
        return f"{seconds:g} s"
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")

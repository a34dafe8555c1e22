"""Dividing raw events into those to train on and those to test on, before anything is merged."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.errors import DataError, OptionError
from alsoliked.likes.histories import DAY
from alsoliked.model.rules import as_list
from alsoliked.model.settings import number, one_of, whole
from alsoliked.reading.events import Events
from alsoliked.reading.fingerprints import pair_draws
from alsoliked.reading.times import read_times

SPLIT_OPTIONS = ("split", "cuts", "days", "holdout", "seed")
_MOST_CUTS = 50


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
    holdout: float = 0.2,
    seed: int = 0,
) -> list[Split]:
    """By time where there are times, else at random.

    cuts: how many moments to cut at, or the dates themselves. days: how long after each to test.
    """
    holdout = number("holdout", holdout, 0.001, 0.9)
    if split is not None:
        one_of("split", split, ("time", "random"))
    times = np.zeros(0) if events.time is None else events.time[np.isfinite(events.time)]
    timed = len(times) > 0 and times.min() < times.max()
    if (split == "random" or not timed) and (split == "time" or (cuts, days) != (None, None)):
        raise OptionError("`cuts`, `days` and a `split` by time need times, and no random split.")
    if split == "random" or not timed or events.time is None:
        held = pair_draws(events, whole("seed", seed, 0)) < holdout
        return [Split(f"a random {holdout:.0%} of the pairs", ~held, held)]
    span = None if days is None else number("days", days, 1e-6) * DAY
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


def _windows(
    times: Array, cuts: Any, span: float | None, holdout: float
) -> list[tuple[float, float]]:
    if isinstance(cuts, int):
        if not 1 <= cuts <= _MOST_CUTS:
            raise OptionError(f"`cuts` is from 1 to {_MOST_CUTS}, or a list of dates.")
        back = np.arange(cuts, 0, -1)
        starts = np.quantile(times, 1 - holdout * back / cuts, method="higher")
        starts = np.maximum(starts, times[times > times.min()].min())
        starts = times.max() + 1 - span * back if span else starts
    else:
        dates = read_times(pa.array(map(str, as_list(cuts)), pa.string()), "", None, set())
        starts = dates.values
        if not (len(starts) and np.isfinite(starts).all()) or "either order" in dates.evidence:
            raise OptionError(f"`cuts` is a count, or dates written as 2024-01-31; not {cuts!r}.")
    starts = np.unique(starts)
    ends = starts + span if span else np.append(starts[1:], np.inf)
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _moment(seconds: float) -> str:
    if not -6e10 < seconds < 2e11:
        return f"{seconds:g} s"
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")

"""What logged events add to a model: not the purchases that it also has from an export."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from alsoliked.arrays import Array, changes
from alsoliked.likes import merging
from alsoliked.likes.arranging import rows_of
from alsoliked.likes.histories import DAY
from alsoliked.likes.matrix import Likes
from alsoliked.reading.events import NO_TIME, Account, Events
from alsoliked.store.logged_rows import Row, as_events

_SAMPLED = 1000


def with_what_is_known(row: Row, dated: bool, likes: Likes) -> Row:
    """A new event, with what the model holds of its pair."""
    user, item = likes.users.find(row.user), likes.items.find(row.item)
    time, count, histories = NO_TIME, 0, likes.histories
    if user >= 0 and item >= 0:
        items = histories.pairs.row(user)
        place = int(items.searchsorted(item))
        if place < len(items) and items[place] == item:
            values, place = histories.values, histories.pairs.start[user] + place
            time = float(values["time"][place]) if "time" in values else NO_TIME
            count = int(values["count"][place]) if "count" in values else 1
    return row._replace(known_time=None if dated else time, known_count=count)


def additions(rows: Sequence[Row], likes: Likes, account: Account) -> Events:
    """The events, with a count of 0 for each that an exported purchase accounts for."""
    events = as_events(rows)
    user = likes.users.find_all(events.users.to_pylist())[events.user]
    item = likes.items.find_all(events.items.to_pylist())[events.item]
    pair = np.where((user >= 0) & (item >= 0), user << 32 | item, -1)
    users = np.unique(user[pair >= 0])
    if not len(users):
        return events
    bought = rows_of(likes, users)
    bought = bought.take(np.isin(bought.pair_keys(), pair) & (merging.column(bought, "count") > 0))
    if not len(bought):
        return events
    exported = _exported(rows, pair, bought, _time_step(likes, account))
    return replace(events, count=merging.column(events, "count") - exported)


def _exported(rows: Sequence[Row], pair: Array, bought: Events, step: float) -> Array:
    """Marks the events that are among the purchases. A purchase accounts for one event at most."""
    time, known_time, known_count = np.array(
        [(row.time, row.known_time, row.known_count) for row in rows], np.float64
    ).T
    order = np.lexsort((merging.column(bought, "time"), bought.pair_keys()))
    pairs, times = bought.pair_keys()[order], merging.column(bought, "time")[order]
    first = changes(pairs)
    nth = np.arange(1, len(pairs) + 1) - np.repeat(first, np.diff(first, append=len(pairs)))
    timed, dated = times > NO_TIME, np.isnan(known_time)
    exported, taken = np.zeros(len(rows), bool), np.zeros(len(pairs), bool)

    def match(events: Array, purchases: Array, values: Array, low: Array, high: Array) -> None:
        """Give each event the first free purchase of its pair with a value in (low, high]."""
        events = np.flatnonzero(events & ~exported & np.isin(pair, pairs[purchases]))
        events = events[np.lexsort((low[events], pair[events]))]
        free = np.flatnonzero(purchases & ~taken)
        keys, at = list(zip(pairs[free].tolist(), values[free].tolist(), strict=True)), 0
        wanted = (each[events].tolist() for each in (pair, low, high))
        for event, its_pair, above, up_to in zip(events.tolist(), *wanted, strict=True):
            while at < len(keys) and keys[at] <= (its_pair, above):
                at += 1
            if at < len(keys) and keys[at] <= (its_pair, up_to):
                exported[event] = taken[free[at]] = True
                at += 1

    # An event that states its time is the purchase at that time, as finely as the export writes it.
    match(dated, timed, times, time - step, time + 1e-3)
    # One that does not was given ours, and the export's clock may be in any zone.
    match(~dated, timed, times, np.fmax(known_time, time - DAY - step), time + DAY)
    # With no times at all, it is a purchase beyond those that the model had when the event came.
    match(~np.isnan(known_count), ~timed, nth, known_count, np.full(len(rows), np.inf))
    return exported


def _time_step(likes: Likes, account: Account) -> float:
    """The seconds that the model's times are rounded down to."""
    times = likes.histories.values.get("time", np.zeros(0))
    times = times[:: len(times) // _SAMPLED + 1]
    times = times[times > NO_TIME]
    steps = (1.0,) if "epoch" in account.evidence.get("time", ()) else (DAY, 60.0, 1.0)
    return next((step for step in steps if not (times % step).any()), 1e-3)

"""What logged events add to a model: not the purchases that it also has from an export."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from alsoliked.arrays import Array, pair_keys, places_in_runs
from alsoliked.likes.erasures import ZONE_LEAD
from alsoliked.likes.event_kinds import CANCEL, LEFT_OUT, LIKE, LIKES, REFUND, VOID
from alsoliked.likes.events import Events
from alsoliked.likes.kind_words import Vocabulary
from alsoliked.likes.matrix import Likes
from alsoliked.likes.matrix_builder import rows_of
from alsoliked.likes.merge_rules import DAY, NO_TIME
from alsoliked.likes.summary import Summary
from alsoliked.store.logged_rows import Row, as_events

_SAMPLED = 1000
_ZONE_STEP = 900  # Zones are whole quarters of an hour apart.


class _Rule(NamedTuple):
    """An event may be a purchase in its own group whose value is in (low, high]."""

    events: Array  # Marks on the events and the purchases that the rule is for.
    purchases: Array
    event_group: Array
    purchase_group: Array
    values: Array
    low: Array
    high: Array


def known_of_pair(likes: Likes, user: int, item: int) -> tuple[float, int]:
    """The time of a pair's last purchase, and how many it has. An unknown user or item is -1."""
    pairs, values = likes.histories.pairs, likes.histories.values
    if user < 0 or item < 0:
        return NO_TIME, 0
    end = int(pairs.start[user + 1])
    place = bisect_left(pairs.indices.data, item, int(pairs.start[user]), end)
    if place == end or pairs.indices[place] != item:
        return NO_TIME, 0
    if "kind" in values and not values["kind"][place] & likes.histories.rules.kinds.likes:
        return NO_TIME, 0
    time = float(values["time"][place]) if "time" in values else NO_TIME
    return time, int(values["count"][place]) if "count" in values else 1


def additions(rows: Sequence[Row], likes: Likes, summary: Summary) -> Events:
    """The events that count, with a count of 0 for each that an exported one accounts for."""
    events = as_events(rows, Vocabulary.for_posted(likes.histories.rules.kinds, summary))
    user = likes.users.find_all(events.users.to_pylist())[events.user]
    item = likes.items.find_all(events.items.to_pylist())[events.item]
    pair = np.where((user >= 0) & (item >= 0), pair_keys(user, item), -1)
    known = rows_of(likes, np.unique(user[pair >= 0]))
    known = known.take(np.isin(known.pair_keys(), pair))
    kinds, known_kinds = _kinds_to_match(events), _kinds_to_match(known)
    exported, step = np.zeros(len(rows), bool), _time_step(likes, summary)
    for kind in np.intersect1d(kinds, known_kinds):
        some, alike = np.flatnonzero(kinds == kind), known.take(known_kinds == kind)
        own_rows = [rows[place] for place in some.tolist()]
        exported[some] = _exported(own_rows, pair[some], alike, step, summary.local_times)
    events = events.with_column("count", events.column("count") - exported)
    return events.take(events.column("kind") != LEFT_OUT)


def _kinds_to_match(events: Events) -> Array:
    """An export may write a refund as a negative quantity, or as its order's new status.

    A void order accounts for its purchase, which then counts for nothing.
    """
    kinds, quantities = events.column("kind"), events.column("quantity")
    alike = np.where(kinds & (LIKES | VOID), LIKE, kinds)
    return np.select(
        [(quantities < 0) | (kinds == CANCEL), quantities == 0], [REFUND, LEFT_OUT], alike
    )


def _exported(rows: Sequence[Row], pair: Array, bought: Events, step: float, local: bool) -> Array:
    """Marks the events that are among the purchases. A purchase accounts for one event at most."""
    exported, taken = np.zeros(len(rows), bool), np.zeros(len(bought), bool)
    bought = bought.take(np.lexsort((bought.column("time"), bought.pair_keys())))
    for rule in _rules(rows, pair, bought, step, local):
        free = rule._replace(events=rule.events & ~exported, purchases=rule.purchases & ~taken)
        events, purchases = _matches(free)
        exported[events] = taken[purchases] = True
    return exported


def _rules(
    rows: Sequence[Row], pair: Array, bought: Events, step: float, local: bool
) -> Iterator[_Rule]:
    """The surest first. The purchases are in the order of their pairs, and then of their times."""
    facts = [(row.value("time"), row.known_time, row.known_count) for row in rows]
    time, known_time, known_count = np.array(facts, np.float64).T
    clock = np.array([row.clock for row in rows], object)
    pairs, times = bought.pair_keys(), bought.column("time")
    timed = times > NO_TIME
    # An order that turned out refunded has its own time, which is before the refund's.
    is_cancel, always = bought.column("kind") == CANCEL, np.full(len(rows), NO_TIME)
    yield _Rule(~np.isnan(time), is_cancel, pair, pairs, times, always, time + ZONE_LEAD)
    # An event that states its time is the purchase at that time, as finely as the export writes it.
    yield _Rule(clock != "ours", timed, pair, pairs, times, time - step, time + 1e-3)
    if local:
        for grain in (60.0, DAY):  # One of the two may be cut shorter than the model's times are.
            low = np.fmax(known_time, time - grain)
            rough = timed & (np.where(timed, times, 0) % grain == 0)
            yield _Rule(clock != "ours", rough, pair, pairs, times, low, time)
        dates = (clock == "local") & (time % DAY == 0)
        yield _Rule(dates, timed, pair, pairs, times, np.fmax(known_time, time), time + DAY - 1)
        # The export's zone is unknown, but the minutes and seconds still agree. A round time
        # would agree by chance.
        telling = (clock == "utc") & (time % _ZONE_STEP != 0)
        phases = np.append(time, np.where(timed, times, 0)) % _ZONE_STEP // max(step, 1)
        group = np.unique(np.append(pair, pairs), return_inverse=True)[1] * _ZONE_STEP + phases
        low, high = np.fmax(known_time, time - ZONE_LEAD - step), time + ZONE_LEAD
        yield _Rule(telling, timed, group[: len(rows)], group[len(rows) :], times, low, high)
    # An event with no time was given ours, a little after the purchase.
    low = np.fmax(known_time, time - DAY - step)
    yield _Rule(clock == "ours", timed, pair, pairs, times, low, time + DAY)
    # With no times at all, it is a purchase beyond those that the model had when the event came.
    nth, unbounded = places_in_runs(pairs) + 1, np.full(len(rows), np.inf)
    yield _Rule(~np.isnan(known_count), ~timed, pair, pairs, nth, known_count, unbounded)


def _matches(rule: _Rule) -> tuple[list[int], list[int]]:
    """Give each event the first purchase that is left and fits: their places, side by side."""
    events = np.flatnonzero(rule.events)
    purchases = np.flatnonzero(rule.purchases)
    if not (len(events) and len(purchases)):
        return [], []
    events = events[np.isin(rule.event_group[events], rule.purchase_group[purchases])]
    events = events[np.lexsort((rule.low[events], rule.event_group[events]))]
    purchases = purchases[np.lexsort((rule.values[purchases], rule.purchase_group[purchases]))]
    offered = list(
        zip(rule.purchase_group[purchases].tolist(), rule.values[purchases].tolist(), strict=True)
    )
    wanted = (each[events].tolist() for each in (rule.event_group, rule.low, rule.high))
    matched, used, at = [], [], 0
    for event, group, low, high in zip(events.tolist(), *wanted, strict=True):
        while at < len(offered) and offered[at] <= (group, low):
            at += 1
        if at < len(offered) and offered[at] <= (group, high):
            matched.append(event)
            used.append(purchases[at])
            at += 1
    return matched, used


def _time_step(likes: Likes, summary: Summary) -> float:
    """The seconds that the model's times are rounded down to."""
    times = likes.histories.values.get("time", np.zeros(0))
    times = times[:: len(times) // _SAMPLED + 1]
    times = times[times > NO_TIME]
    steps = (1.0,) if "epoch" in summary.evidence.get("time", ()) else (DAY, 60.0, 1.0)
    return next((step for step in steps if not (times % step).any()), 1e-3)

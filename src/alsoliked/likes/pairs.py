"""Joining runs of events, and merging them into one row per (user, item) pair."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array, changes
from alsoliked.likes.event_kinds import UNDOS
from alsoliked.likes.events import Events
from alsoliked.likes.fields import FIELDS, Values, merged_names
from alsoliked.likes.id_codes import united_ids
from alsoliked.likes.merge_rules import Groups
from alsoliked.likes.sparse_rows import by_pair, key_counts
from alsoliked.machine import in_order, threads_for


def merged_pairs(events: Events, threads: int | None = None) -> Events:
    """One row per pair, by user and then item."""
    return _merged_runs(_by_pair(events, threads))


def merged_and_repeats(events: Events, threads: int | None = None) -> tuple[Events, Events | None]:
    """Also returns the rows that merging loses: all but those of pairs with one plain event."""
    events = _by_pair(events, threads)
    pairs = _merged_runs(events)
    if pairs is events:
        return pairs, None
    same = (events.user[1:] == events.user[:-1]) & (events.item[1:] == events.item[:-1])
    lost = events.column("count") != 1
    lost[1:] |= same
    lost[:-1] |= same
    if "kind" in events.values:
        lost |= events.values["kind"] & UNDOS != 0
    if "summed" in events.values:
        lost |= events.values["summed"] > 0
    return pairs, events.take(np.flatnonzero(lost))


def _merged_runs(events: Events) -> Events:
    """The events are in the order of their pairs."""
    user, item = events.user, events.item
    plain = not events.values.keys() & {"quantity", "count", "kind"}
    if plain and ((item[1:] != item[:-1]) | (user[1:] != user[:-1])).all():
        return events
    first = changes(user, item)
    groups = Groups(set(events.values), events.column, first, len(events))
    values = {
        name: merge(groups, events.column(name))
        for name in merged_names(events.values)
        if (merge := FIELDS[name].merge)
    }
    return Events(events.users, events.items, user[first], item[first], values)


def _by_pair(events: Events, threads: int | None) -> Events:
    rows, order = by_pair(
        events.user, len(events.users), events.item, len(events.items), bool(events.values), threads
    )
    values = taken(events.values, order, threads)
    return Events(events.users, events.items, rows.owners(), rows.indices, values)


def taken(values: Values, order: Array, threads: int | None) -> Values:
    threads = threads_for(len(order), threads)
    return dict(
        zip(values, in_order(lambda column: column[order], values.values(), threads), strict=True)
    )


def joined_events(one: Events, other: Events) -> tuple[Events, Array, Array]:
    """Both runs of events. The codes of the first stay; also returns the second's new codes."""
    users, user = united_ids(one.users, other.users)
    items, item = united_ids(one.items, other.items)
    other = replace(other, users=users, items=items, user=user[other.user], item=item[other.item])
    return stacked_events(one, other), user, item


def stacked_events(one: Events, other: Events) -> Events:
    """Both runs of events, which have the same codes. The ids are the second's."""
    names = one.values.keys() | other.values.keys()
    return Events(
        other.users,
        other.items,
        np.concatenate([one.user, other.user]),
        np.concatenate([one.item, other.item]),
        {name: np.concatenate([one.column(name), other.column(name)]) for name in names},
    )


def used_ids(ids: pa.Array, codes: Array, keep: Array | None = None) -> tuple[pa.Array, Array]:
    """The ids that occur in `codes` or `keep`, and the new code for each old one."""
    used = key_counts(codes, len(ids)) > 0
    if keep is not None:
        used[keep] = True
    if used.all():
        return ids, np.arange(len(ids), dtype=INDEX)
    return ids.filter(used), (np.cumsum(used) - 1).astype(INDEX)


def without_unused_ids(events: Events, keep: Array | None = None) -> tuple[Events, Array, Array]:
    """Also returns the new codes of users and of items."""
    users, user = used_ids(events.users, events.user)
    items, item = used_ids(events.items, events.item, keep)
    if len(users) < len(user) or len(items) < len(item):
        events = replace(
            events, users=users, items=items, user=user[events.user], item=item[events.item]
        )
    return events, user, item

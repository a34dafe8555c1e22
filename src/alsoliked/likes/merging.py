"""Joining runs of events, and merging them into one row per (user, item) pair."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array, changes
from alsoliked.likes.histories import Values
from alsoliked.likes.sorting import by_pair, key_counts
from alsoliked.machine import in_order
from alsoliked.reading.events import NO_TIME, UNIT, VALUES, Events

_WORTH_A_THREAD = 100_000


def merged(events: Events, threads: int | None = None) -> Events:
    """One row per pair, by user and then item. Merging in stages gives the same as all at once."""
    return _merged_runs(_by_pair(events, threads))


def merged_and_repeats(events: Events, threads: int | None = None) -> tuple[Events, Events | None]:
    """Also returns the rows that merging loses: all but those of pairs with one plain purchase."""
    events = _by_pair(events, threads)
    pairs = _merged_runs(events)
    if pairs is events:
        return pairs, None
    same = (events.user[1:] == events.user[:-1]) & (events.item[1:] == events.item[:-1])
    lost = column(events, "count") != 1
    lost[1:] |= same
    lost[:-1] |= same
    if events.summed is not None:
        lost |= events.summed > 0
    return pairs, events.take(np.flatnonzero(lost))


def _merged_runs(events: Events) -> Events:
    """The events are in the order of their pairs."""
    user, item = events.user, events.item
    plain = events.quantity is None and events.count is None
    if plain and ((item[1:] != item[:-1]) | (user[1:] != user[:-1])).all():
        return events
    first, count = changes(user, item), column(events, "count")
    values: dict[str, Any] = {"count": np.add.reduceat(count, first)}
    if events.quantity is not None:
        values["quantity"] = np.add.reduceat(events.quantity, first)
    if events.time is not None:
        # A return changes neither the count nor the time.
        bought = events.time if plain else np.where(count > 0, events.time, NO_TIME)
        values["time"] = np.maximum.reduceat(bought, first)
    if events.rating is not None:
        rating = events.rating
        if events.time is not None:
            when = np.where(np.isnan(rating), NO_TIME, column(events, "rated_at"))
            values["rated_at"] = np.maximum.reduceat(when, first)
            latest = np.repeat(values["rated_at"], np.diff(first, append=len(events)))
            rating = np.where(when == latest, rating, np.nan)
        values["rating"] = np.fmax.reduceat(rating, first)
    return Events(events.users, events.items, events.user[first], events.item[first], **values)


def _by_pair(events: Events, threads: int | None) -> Events:
    values = values_of(events)
    rows, order = by_pair(
        events.user, len(events.users), events.item, len(events.items), bool(values), threads
    )
    values = taken(values, order, threads)
    return Events(events.users, events.items, rows.owners(), rows.indices, **values)


def values_of(events: Events) -> Values:
    return {name: value for name in VALUES if (value := getattr(events, name)) is not None}


def taken(values: Values, order: Array, threads: int | None) -> Values:
    threads = threads if len(order) > _WORTH_A_THREAD else 1
    return dict(
        zip(values, in_order(lambda column: column[order], values.values(), threads), strict=True)
    )


def column(events: Events, name: str) -> Array:
    """One of a ledger's columns, worked out from the others where the events lack it."""
    values = getattr(events, name)
    if values is not None:
        return values
    if name == "count" and events.quantity is not None:
        return (events.quantity > 0).astype(np.int64)
    if name == "quantity":
        return column(events, "count") * UNIT
    if name == "rated_at" and events.time is not None:
        return events.time
    if name == "summed":
        return np.zeros(len(events), np.uint8)
    return np.full(len(events), {"count": 1, "rating": np.nan}.get(name, NO_TIME))


def joined(one: Events, other: Events) -> tuple[Events, Array, Array]:
    """Both runs of events. The codes of the first stay; also returns the second's new codes."""
    users, user = united_ids(one.users, other.users)
    items, item = united_ids(one.items, other.items)
    other = replace(other, users=users, items=items, user=user[other.user], item=item[other.item])
    return stacked(one, other), user, item


def stacked(one: Events, other: Events) -> Events:
    """Both runs of events, which have the same codes. The ids are the second's."""
    names = values_of(one).keys() | values_of(other).keys()
    return Events(
        other.users,
        other.items,
        np.concatenate([one.user, other.user]),
        np.concatenate([one.item, other.item]),
        **{name: np.concatenate([column(one, name), column(other, name)]) for name in names},
    )


def united_ids(known: pa.Array, more: pa.Array) -> tuple[pa.Array, Array]:
    """`united` for ids, where a new 7.0 is a known 7, and a new 7 is a known 7.0."""
    import pyarrow.compute as pc

    ids, places = united(known, more)
    if pa.types.is_integer(ids.type) or len(ids) == len(known):
        return ids, places
    fresh = ids[len(known) :]
    bare = pc.replace_substring_regex(fresh, r"^(-?[0-9]+)\.0+$", r"\1")
    pointed = pc.replace_substring_regex(fresh, r"^(-?[0-9]+)$", r"\1.0")
    other = pc.if_else(pc.equal(bare, fresh), pointed, bare)
    if other.equals(fresh):
        return ids, places
    coded = other.dictionary_encode()
    twin = united(ids[: len(known)], coded.dictionary)[1][np.asarray(coded.indices)]
    respelled = pc.if_else(twin < len(known), other, fresh)
    coded = pa.concat_arrays([ids[: len(known)], respelled]).take(places).dictionary_encode()
    ids, places = united(known, coded.dictionary)
    return ids, places[np.asarray(coded.indices)]


def united(known: pa.Array, more: pa.Array) -> tuple[pa.Array, Array]:
    """`known` and then what is new in `more`, which is distinct; and where each of those is."""
    import pyarrow.compute as pc

    known, more = (
        each.cast(pa.int64()) if each.type == pa.int32() else each for each in (known, more)
    )
    if known.type != more.type:
        integers = pa.types.is_integer(known.type) and are_integers(more).all()
        kind = known.type if integers else pa.large_string()
        known, more = known.cast(kind), more.cast(kind)
    # Hash the newcomers, which are usually the fewer.
    hits = np.asarray(pc.index_in(known, more).fill_null(-1))
    places = np.full(len(more), -1)
    places[hits[hits >= 0]] = np.flatnonzero(hits >= 0)
    fresh = places < 0
    places[fresh] = len(known) + np.arange(fresh.sum())
    return pa.concat_arrays([known, more.filter(fresh)]), places.astype(INDEX)


def bare_twins(ids: pa.Array) -> Array:
    """For each id its own place or, for 7.0 where 7 is there too, the place of 7."""
    import pyarrow.compute as pc

    places = np.arange(len(ids))
    if not pa.types.is_integer(ids.type):
        pointed = np.flatnonzero(pc.ends_with(ids, ".0").to_numpy(False))
        bare = pc.utf8_slice_codeunits(ids.take(pointed), 0, -2)
        twin = united(ids, bare)[1] if len(bare) else pointed
        found = (twin < len(ids)) & pc.ascii_is_decimal(bare).to_numpy(False)
        places[pointed[found]] = twin[found]
    return places


def are_integers(ids: pa.Array) -> Array:
    """Which text ids are the spelling of an integer id."""
    import pyarrow.compute as pc

    return pc.match_substring_regex(ids, r"^(0|-?[1-9][0-9]{0,17})$").to_numpy(False)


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

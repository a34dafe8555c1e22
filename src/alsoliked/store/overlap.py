"""Which rows of an export were already in an earlier one, or in the model.

Rows are equal when their user, item, time, quantity and rating are. Equal rows within one export
are separate events, so a row counts as often as the export that has it most often.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from alsoliked.arrays import Array, changes
from alsoliked.errors import DataError
from alsoliked.kernels.texts import scrambled
from alsoliked.likes import merging
from alsoliked.reading.events import NO_TIME, Events, Reading
from alsoliked.reading.parts import quoted
from alsoliked.text import counted

ALREADY_READ = "already read"


class Overlap(NamedTuple):
    """Marks on rows. No row has more than one."""

    repeated: Array  # An earlier export has an equal row, time included.
    untimed: Array  # It has one too, but this row has no time to tell them apart by.
    earlier_untimed: Array  # The same, where only the earlier row lacks its time.
    summed: Array  # The row may be in a total of a format 1 model.


def without_overlap(reading: Reading, choice: str | None, known: Events | None = None) -> Reading:
    """Drop the rows that an earlier export, or the `known` rows of a model, already have."""
    if choice == "keep" or not len(reading.events) or (known is None and reading.export is None):
        return reading
    events, export = reading.events, reading.export
    export = np.zeros(len(events), np.int32) if export is None else export
    timed = timed_exports(events, export)
    if known is not None:
        events = merging.joined(known, events)[0]
        export = np.concatenate([np.zeros(len(known), np.int32), export + 1])
        timed = np.append(known.time is not None, timed)
    found = find_overlap(events, export, timed)
    found = Overlap(*(marks[len(events) - len(reading.events) :] for marks in found))
    in_doubt = found.earlier_untimed | found.summed
    if found.untimed.any() and is_log_of_purchases(events, export):
        in_doubt |= found.untimed
    if choice is None and in_doubt.any():
        row, new = int(in_doubt.argmax()), reading.events
        name = reading.exports[0 if reading.export is None else reading.export[row]]
        example = new.users[new.user[row]], new.items[new.item[row]]
        raise refusal(name, int(in_doubt.sum()), example, bool(found.summed[row]))
    return reading.without(ALREADY_READ, found.repeated | found.untimed | in_doubt)


def refusal(name: str, rows: int, example: tuple[object, object], summed: bool) -> DataError:
    user, item = map(quoted, example)
    cause = "without times, an overlap looks like a second purchase"
    cure = "Export the rows with their times, or as one file"
    if summed:
        cause = "this model was made by an earlier alsoliked, which kept only each pair's totals"
        cure = "Fit it afresh on all the data, once"
    return DataError(
        f"Cannot tell whether {counted(rows, 'row')} of {name}, such as user {user} with item "
        f"{item}, came before: {cause}. {cure}. Or pass `overlap` skip if the exports overlap, "
        "and keep if every row is new."
    )


def timed_exports(events: Events, export: Array) -> Array:
    """Whether each export has any times."""
    timed = np.zeros(export.max() + 1, bool)
    if events.time is not None:
        timed[export[events.time > NO_TIME]] = True
    return timed


def is_log_of_purchases(events: Events, export: Array) -> bool:
    """Whether it matters how often a row occurs. In a plain set of likes it does not."""
    if events.quantity is not None or merging.column(events, "count").max(initial=0) > 1:
        return True
    hashes = np.sort(_hashes([*_identity(replace(events, time=None)), export]))
    return bool((hashes[1:] == hashes[:-1]).any())


def find_overlap(events: Events, export: Array, timed: Array) -> Overlap:
    """export: each row's export, the earliest being 0. timed: whether each export has times."""
    summed = merging.column(events, "summed") > 0
    has_time = merging.column(events, "time") > NO_TIME
    again = _in_earlier_export(events, export, ~summed)
    unsure = again & ~has_time
    if timed.any() and not timed.all():
        keys = events.pair_keys()
        either = np.isin(keys, keys[~timed[export]]) & ~summed & ~(again & has_time)
        unsure |= _in_earlier_export(replace(events, time=None), export, either)
    within_totals = _within_totals(events, summed) & (export > 0) & ~again & ~unsure
    return Overlap(again & has_time, unsure & ~has_time, unsure & has_time, within_totals)


def _identity(events: Events) -> list[Array]:
    """The columns by which rows are equal, as integers."""
    columns = [events.pair_keys()]
    if events.time is not None:
        # To the millisecond, since formats differ in how much of a fraction they keep.
        columns.append((np.floor(events.time * 1e3 + 1e-3) + 0.0).view(np.int64))
    if events.rating is not None:
        # In 32 bits, as a Parquet file may hold them. Adding 0 makes -0 the same as 0.
        ratings = np.nan_to_num(events.rating, nan=np.inf).astype(np.float32) + np.float32(0)
        columns.append(ratings.view(np.int32))
    if events.quantity is not None:
        columns.append(events.quantity)
    return columns


def _hashes(columns: list[Array]) -> Array:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = scrambled(scrambled(hashes ^ column.astype(np.uint64)))
    return hashes


def _in_earlier_export(events: Events, export: Array, considered: Array) -> Array:
    """Marks an export's nth copy of a row where an earlier export has n copies or more."""
    again = np.zeros(len(events), bool)
    rows = np.flatnonzero(considered & _of_shared_users(events, export))
    if not len(rows):
        return again
    columns = _identity(events.take(rows))
    # Equal rows come together, in the order of their exports.
    order = np.argsort(export[rows], kind="stable")
    order = order[np.argsort(_hashes(columns)[order], kind="stable")]
    rows, columns = rows[order], [column[order] for column in columns]
    groups, runs = changes(*columns), changes(*columns, export[rows])
    copies = np.diff(runs, append=len(rows))
    # Each group is lifted above those before it, so that one running maximum serves them all.
    lift = np.searchsorted(groups, runs, "right") * (copies.max() + 1)
    most_before = np.append(0, np.maximum.accumulate(lift + copies)[:-1]) - lift
    again[rows] = np.arange(len(rows)) < np.repeat(runs + most_before, copies)
    return again


def _of_shared_users(events: Events, export: Array) -> Array:
    """The rows of users who are in several exports: only these need to be compared."""
    some_export = np.zeros(len(events.users), export.dtype)
    some_export[events.user] = export
    shared = np.zeros(len(events.users), bool)
    shared[events.user[some_export[events.user] != export]] = True
    return shared[events.user]


def _within_totals(events: Events, summed: Array) -> Array:
    """Marks the rows that are early enough to be part of their pair's total."""
    if not summed.any():
        return summed
    totals = events.take(summed)
    totals = totals.take(np.argsort(totals.pair_keys()))
    keys, total_keys = events.pair_keys(), totals.pair_keys()
    total = np.minimum(np.searchsorted(total_keys, keys), len(totals) - 1)
    last = merging.column(totals, "time")
    newest = last.max() if last.max() > NO_TIME else np.inf
    last = np.where((last == NO_TIME) & (merging.column(totals, "count") > 0), np.inf, last)
    # A total has the time of its last purchase, and says nothing of when its returns were.
    until = np.where(merging.column(events, "count") > 0, last[total], newest)
    return (total_keys[total] == keys) & (merging.column(events, "time") <= until)

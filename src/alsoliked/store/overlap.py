"""Which rows of an export were already in an earlier one, or in the model.

Rows are equal when their user, item and every field that is read are. Equal rows within one
export are separate events, so a row counts as often as the export that has it most often.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from alsoliked.arrays import Array, changes, run_sizes
from alsoliked.errors import DataError
from alsoliked.kernels.texts import scrambled
from alsoliked.likes.event_kinds import CANCEL, LIKE, VOID
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.likes.id_codes import among, recurring
from alsoliked.likes.merge_rules import DAY, NO_TIME
from alsoliked.likes.pairs import joined_events
from alsoliked.text import counted, quoted

ALREADY_READ = "already read"
_SPAN_MARGIN = DAY  # A date alone stands for a whole day.


class Overlap(NamedTuple):
    """Marks on rows. No row has more than one of the first five."""

    repeated: Array  # An earlier export has an equal row, time included.
    untimed: Array  # It has one too, but this row has no time to tell them apart by.
    roughly: Array  # It has one but for the time, which one of the two has more roughly or lacks.
    summed: Array  # The row may be in a total of a format 1 model.
    cancels: Array  # The row is a void order, which an earlier export has as a purchase.
    may_cancel: Array  # Of those, the ones with no time to tell by.

    def skipped(self) -> Array:
        return self.repeated | self.untimed | self.roughly | self.summed

    def in_doubt(self, is_log_of_purchases: bool) -> Array:
        """The rows that only the user can say are an overlap."""
        return self.roughly | self.summed | self.may_cancel | (self.untimed & is_log_of_purchases)


def without_overlap(
    reading: Reading, choice: str | None, known: Events | None = None, known_local: bool = False
) -> Reading:
    """Drop the rows that an earlier export, or the `known` rows of a model, already have."""
    if choice == "keep" or not len(reading.events) or (known is None and reading.export is None):
        return reading
    events, export = reading.events, reading.export
    export = np.zeros(len(events), np.int32) if export is None else export
    if known is not None:
        events = joined_events(known, events)[0]
        export = np.concatenate([np.zeros(len(known), np.int32), export + 1])
    local = known_local or reading.summary.local_times
    found = find_overlap(events, export, grains_of(events, export), local)
    found = Overlap(*(marks[len(events) - len(reading.events) :] for marks in found))
    in_doubt = found.in_doubt(bool(found.untimed.any()) and is_log_of_purchases(events, export))
    if choice is None and in_doubt.any():
        row, new = int(in_doubt.argmax()), reading.events
        name = reading.exports[0 if reading.export is None else reading.export[row]]
        example = new.users[new.user[row]], new.items[new.item[row]]
        raise refusal(name, int(in_doubt.sum()), example, bool(found.summed[row]))
    if found.cancels.any():
        kinds = np.where(found.cancels, CANCEL, reading.events.column("kind"))
        reading = replace(reading, events=reading.events.with_column("kind", kinds))
    return reading.without(ALREADY_READ, found.skipped())


def refusal(name: str, rows: int, example: tuple[object, object], summed: bool) -> DataError:
    user, item = map(quoted, example)
    cause = "where times are missing or cut short, an overlap looks like a second purchase"
    cure = "Export the rows with their whole times, or as one file"
    if summed:
        cause = "this model was made by an earlier alsoliked, which kept only each pair's totals"
        cure = "Fit it afresh on all the data, once"
    return DataError(
        f"Cannot tell whether {counted(rows, 'row')} of {name}, such as user {user} with item "
        f"{item}, came before: {cause}. {cure}. Or pass `overlap` skip if all those rows did, "
        "and keep if every row is new."
    )


def grains_of(events: Events, export: Array) -> Array:
    """For each export: infinity if it has no times, a day if it has only dates, and else 0."""
    grains = np.full(export.max(initial=0) + 1, np.inf)
    if events.time is not None:
        timed = events.time > NO_TIME
        grains[export[timed]] = DAY
        grains[export[timed & (_rounded_down(events.time, DAY) != events.time)]] = 0
    return grains


def is_log_of_purchases(events: Events, export: Array) -> bool:
    """Whether it matters how often a row occurs. In a plain set of likes it does not."""
    if events.values.keys() & {"quantity", "plays"} or events.column("count").max(initial=0) > 1:
        return True
    return bool(recurring(_hashes([*_identity(events.with_column("time", None)), export])).any())


def find_overlap(events: Events, export: Array, grains: Array, local: bool) -> Overlap:
    """`export` is each row's, the earliest being 0. `local` times are written as dates."""
    summed = events.column("summed") > 0
    again, unsure, cancels = np.zeros((3, len(events)), bool)
    rows = np.flatnonzero(_of_shared_users(events, export) & ~summed)
    if events.time is not None and not np.isinf(grains).any():
        rows = rows[_in_shared_spans(events.time[rows], export[rows], len(grains))]
    if len(rows):
        some, of_some = events.take(rows), export[rows]
        again[rows] = exactly = _in_earlier_export(some, of_some)
        unsure[rows] = _roughly_in_earlier_export(some, of_some, exactly, grains, local)
        if (void := some.column("kind") == VOID).any():
            as_paid = some.with_column("kind", np.where(void, LIKE, some.column("kind")))
            cancels[rows] = void & ~exactly & ~unsure[rows] & _in_earlier_export(as_paid, of_some)
    has_time = events.column("time") > NO_TIME
    within_totals = _within_totals(events, summed) & (export > 0) & ~again & ~unsure
    untimed = (again | unsure) & ~has_time
    return Overlap(
        again & has_time, untimed, unsure & has_time, within_totals, cancels, cancels & ~has_time
    )


def _of_shared_users(events: Events, export: Array) -> Array:
    """Marks the rows of users who are in more than one export."""
    some_export = np.zeros(len(events.users), export.dtype)
    some_export[events.user] = export
    shared = np.zeros(len(events.users), bool)
    shared[events.user[some_export[events.user] != export]] = True
    return shared[events.user]


def _in_shared_spans(times: Array, export: Array, exports: int) -> Array:
    """Marks the times that are missing, or lie in the span of more than one export."""
    missing = times == NO_TIME
    firsts, lasts = np.full(exports, np.inf), np.full(exports, NO_TIME)
    np.minimum.at(firsts, export, np.where(missing, np.inf, times))
    np.maximum.at(lasts, export, times)
    timed = lasts > NO_TIME
    begun = np.searchsorted(np.sort(firsts[timed]) - _SPAN_MARGIN, times, "right")
    ended = np.searchsorted(np.sort(lasts[timed]) + _SPAN_MARGIN, times)
    return (begun - ended > 1) | missing


def _roughly_in_earlier_export(
    events: Events, export: Array, exactly: Array, grains: Array, local: bool
) -> Array:
    """Marks the rows that equal an earlier one once both times are cut as short as one of them is.

    A spreadsheet drops the seconds of a time, and a report may keep the date alone, or nothing.
    """
    found = np.zeros(len(events), bool)
    if events.time is None:
        return found
    for grain in (1.0, 60.0, DAY, np.inf) if local else (np.inf,):
        times = None if np.isinf(grain) else _rounded_down(events.time, grain)
        rough = grains[export] == grain if grain >= DAY else events.time == times
        if rough.all() or not rough.any():
            continue
        cut_short = events.with_column("time", times)
        keys = _hashes(_identity(cut_short))
        fine = keys[~rough]
        rows = np.flatnonzero(among(keys, fine[among(fine, keys[rough])]))
        if times is not None:  # Exports that share a time exactly write their times alike.
            rows = rows[~among(keys[rows], keys[exactly])]
        if len(rows):
            found[rows] |= _in_earlier_export(cut_short.take(rows), export[rows])
    return found & ~exactly


def _rounded_down(times: Array, grain: float) -> Array:
    return np.floor(times / grain) * grain


def _identity(events: Events) -> list[Array]:
    """The columns by which rows are equal, as integers."""
    read = [field for field in INPUT_FIELDS.values() if field.name in events.values]
    return [events.pair_keys(), *(field.compared(events.values[field.name]) for field in read)]


def _hashes(columns: list[Array]) -> Array:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = scrambled(scrambled(hashes ^ column.astype(np.uint64)))
    return hashes


def _in_earlier_export(events: Events, export: Array) -> Array:
    """Marks an export's nth copy of a row where an earlier export has n copies or more."""
    columns, again = _identity(events), np.zeros(len(events), bool)
    hashes = _hashes(columns)
    rows = np.flatnonzero(recurring(hashes))
    if not len(rows):
        return again
    # Equal rows come together, in the order of their exports.
    rows = rows[np.lexsort((export[rows], hashes[rows]))]
    columns = [column[rows] for column in columns]
    groups, runs = changes(*columns), changes(*columns, export[rows])
    copies = run_sizes(runs, len(rows))
    # Each group is lifted above those before it, so that one running maximum serves them all.
    lift = np.searchsorted(groups, runs, "right") * (copies.max() + 1)
    most_before = np.append(0, np.maximum.accumulate(lift + copies)[:-1]) - lift
    again[rows] = np.arange(len(rows)) < np.repeat(runs + most_before, copies)
    return again


def _within_totals(events: Events, summed: Array) -> Array:
    """Marks the rows that are early enough to be part of their pair's total."""
    if not summed.any():
        return summed
    totals = events.take(summed)
    totals = totals.take(np.argsort(totals.pair_keys()))
    keys, total_keys = events.pair_keys(), totals.pair_keys()
    total = np.minimum(np.searchsorted(total_keys, keys), len(totals) - 1)
    last = totals.column("time")
    newest = last.max() if last.max() > NO_TIME else np.inf
    last = np.where((last == NO_TIME) & (totals.column("count") > 0), np.inf, last)
    # A total has the time of its last purchase, and says nothing of when its returns were.
    until = np.where(events.column("count") > 0, last[total], newest)
    return (total_keys[total] == keys) & (events.column("time") <= until)

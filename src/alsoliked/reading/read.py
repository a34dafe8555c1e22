"""Reading data into events, with every row either used or accounted for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked import progress
from alsoliked.arrays import INDEX, Array, pick
from alsoliked.errors import DataError
from alsoliked.machine import ahead, in_order
from alsoliked.reading import numbers, texts, times
from alsoliked.reading.columns import UNREAD, Chooser, labels
from alsoliked.reading.events import UNIT, Account, Events, Reading
from alsoliked.reading.gathering import Gathered
from alsoliked.reading.options import ReadOptions
from alsoliked.reading.parts import cell_text, quoted
from alsoliked.reading.sources import parts_of
from alsoliked.reading.streams import reported_as_damage

Evidence = Mapping[str, list[str]]

_MEASURES = {"rating": "a number", "quantity": "a number", "time": "a date or time"}


def read_events(
    data: Any, options: ReadOptions, earlier: Account | None = None, threads: int | None = None
) -> Reading:
    """Read data as the options say and, where they are silent, as `earlier` data was read."""
    if earlier is not None:
        options = replace(
            options,
            item_separator=options.item_separator or earlier.item_separator,
            time_format=options.time_format or earlier.time_format,
        )
    chooser = Chooser.for_events(options, earlier)
    gathered = Gathered(options.item_separator, threads)
    name, notes = "the data", list[str]()
    for export, part in parts_of(data, chooser, options):
        chosen = chooser.choose(part)
        notes += part.notes
        if not chooser.positions and not part.roles:
            chooser = replace(chooser, positions={"width": part.width, **chosen})
        gathered.labels = labels(part, chosen) | gathered.labels
        with reported_as_damage(part.name):
            for block in ahead(part.blocks(list(chosen.values())), threads):
                gathered.add(list(chosen), block, part.name, part.unit, export)
        name = export.name
    if not gathered.rows:
        which = " that are well formed" if gathered.skipped else ""
        raise DataError(f"There are no rows of data{which} in {name}.")
    with progress.task("Reading values"):
        reading = convert(gathered, options, earlier.evidence if earlier else {}, threads)
    pa.default_memory_pool().release_unused()  # Arrow would keep what the texts took.
    check_evidence(reading.account)
    account = replace(
        reading.account,
        columns=chooser.kept(gathered.labels),
        positions=chooser.positions,
        notes=tuple(notes),
    )
    return replace(reading, account=account)


def check_evidence(account: Account) -> None:
    """Refuse a column that, seen whole, can still be read in two ways."""
    for role, evidence in account.evidence.items():
        reader = {"user": texts, "item": texts, "time": times}.get(role, numbers)
        if doubt := reader.doubt(set(evidence)):
            raise DataError(f"The {role} column {quoted(account.columns[role])} {doubt}.")


def convert(
    gathered: Gathered, options: ReadOptions, known: Evidence, threads: int | None
) -> Reading:
    """Turn gathered columns into events."""
    roles = gathered.roles
    columns = dict(zip(roles, in_order(gathered.pop, roles, threads), strict=True))

    def read(role: str) -> Any:
        column, seen = columns[role], set(known.get(role, ()))
        if role in ("user", "item"):
            return texts.read_ids(column, role, seen)
        if role == "title":
            return texts.read_titles(column)
        if role == "time":
            return times.read_times(column, str(gathered.labels[role]), options.time_format, seen)
        return numbers.read_numbers(column, role, seen)

    found = dict(zip(columns, in_order(read, columns, threads), strict=True))
    (users, user, user_evidence), (items, item, item_evidence) = found["user"], found["item"]
    evidence = {"user": user_evidence, "item": item_evidence}
    evidence |= {role: found[role].evidence for role in _MEASURES if role in found}
    account = Account(
        gathered.rows + gathered.skipped,
        columns=gathered.labels,
        evidence={role: sorted(seen) for role, seen in evidence.items() if seen},
        item_separator=options.item_separator,
        time_format=options.time_format,
        local_times="time" in found and found["time"].local,
    ).without("malformed", gathered.skipped)

    used = np.ones(gathered.rows, bool)
    for reason, rows in (
        ("no user", user < 0),
        ("no item", item < 0),
        (
            "repeated header",
            _is(users, user, gathered.labels["user"]) & _is(items, item, gathered.labels["item"]),
        ),
    ):
        account = account.without(reason, int(np.count_nonzero(rows & used)))
        used &= ~rows
    for role in _MEASURES:
        if role in found and (bad := found[role].bad & used).any():
            if not options.skip_bad_rows:
                check_evidence(account)
                row = int(bad.argmax())
                raise gathered.malformed(row, _unreadable(role, cell_text(columns[role], row)))
            account = account.without("malformed", int(bad.sum()))
            used &= ~bad

    rows = slice(None) if used.all() else np.flatnonzero(used)
    values = {role: found[role].values[rows] for role in _MEASURES if role in found}
    events = Events(
        users,
        items,
        user[rows].view(INDEX),
        item[rows].view(INDEX),
        rating=_unless_empty(values.get("rating")),
        time=_unless_empty(values.get("time")),
        quantity=_in_units(values.get("quantity")),
    )
    first = int(used.argmax()) if len(events) else 0
    samples = {
        role: cell_text(column, first)
        for role, column in columns.items()
        if len(events) and column[first].is_valid
    }
    titles, title = found.get("title", (None, None))
    exports, export = gathered.exports()
    account = replace(account, samples=samples)
    return Reading(events, account, titles, pick(title, rows), exports, pick(export, rows))


def _unreadable(role: str, text: str) -> str:
    pattern = "`time_format` takes a pattern; " * (role == "time")
    return (
        f"the {role} {quoted(text)} is not {_MEASURES[role]} ({pattern}if the column is no "
        f'{role}, pass `{role}_column` "{UNREAD}")'
    )


def _is(ids: pa.Array, codes: Array, label: str | int) -> Array:
    is_text = pa.types.is_large_string(ids.type) and isinstance(label, str)
    place = pc.index(ids, label).as_py() if is_text else -1
    return codes == place if place >= 0 else np.zeros(1, bool)


def _unless_empty(values: Array | None) -> Array | None:
    return values if values is not None and np.isfinite(values).any() else None


def _in_units(quantities: Array | None) -> Array | None:
    """A row with no quantity is one purchase."""
    if quantities is None:
        return None
    return np.round(np.nan_to_num(quantities, nan=1) * UNIT).astype(np.int64)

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
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.likes.summary import Summary
from alsoliked.machine import ahead, in_order
from alsoliked.options.reading import UNREAD, ReadOptions
from alsoliked.reading.columns.chooser import Chooser, labels
from alsoliked.reading.formats.sources import parts_of
from alsoliked.reading.formats.streams import reported_as_damage
from alsoliked.reading.parts import cell_text
from alsoliked.reading.raw_columns import RawColumns
from alsoliked.reading.values import numbers, texts, times
from alsoliked.reading.values.arrow_columns import Parsed
from alsoliked.text import quoted

Evidence = Mapping[str, list[str]]


def read_events(
    data: Any, options: ReadOptions, earlier: Summary | None = None, threads: int | None = None
) -> Reading:
    """Read data as the options say and, where they are silent, as `earlier` data was read."""
    if earlier is not None:
        options = replace(
            options,
            item_separator=options.item_separator or earlier.item_separator,
            time_format=options.time_format or earlier.time_format,
        )
    chooser = Chooser.for_events(options, earlier)
    raw_columns = RawColumns(options.item_separator, threads)
    name, notes = "the data", list[str]()
    for export, part in parts_of(data, chooser, options):
        chosen = chooser.choose(part)
        notes += part.notes
        if not chooser.positions and not part.roles:
            chooser = replace(chooser, positions={"width": part.width, **chosen})
        raw_columns.labels = labels(part, chosen) | raw_columns.labels
        with reported_as_damage(part.name):
            for block in ahead(part.blocks(list(chosen.values())), threads):
                raw_columns.add(list(chosen), block, part.name, part.unit, export)
        name = export.name
    if not raw_columns.rows:
        which = " that are well formed" if raw_columns.skipped else ""
        raise DataError(f"There are no rows of data{which} in {name}.")
    with progress.task("Reading values"):
        reading = convert(raw_columns, options, earlier.evidence if earlier else {}, threads)
    pa.default_memory_pool().release_unused()  # Arrow would keep what the texts took.
    check_evidence(reading.summary)
    summary = replace(
        reading.summary,
        columns=chooser.kept(raw_columns.labels),
        positions=chooser.positions,
        notes=tuple(notes),
    )
    return replace(reading, summary=summary)


def check_evidence(summary: Summary) -> None:
    """Refuse a column that, seen whole, can still be read in two ways."""
    for role, evidence in summary.evidence.items():
        doubt_in = texts.doubt
        if role in INPUT_FIELDS:
            doubt_in = times.doubt if INPUT_FIELDS[role].parser == "time" else numbers.doubt
        if doubt := doubt_in(set(evidence)):
            raise DataError(f"The {role} column {quoted(summary.columns[role])} {doubt}.")


def convert(
    raw_columns: RawColumns, options: ReadOptions, known: Evidence, threads: int | None
) -> Reading:
    """Turn raw columns into events."""
    roles = raw_columns.roles
    columns = dict(zip(roles, in_order(raw_columns.pop, roles, threads), strict=True))

    def read(role: str) -> Any:
        column, seen = columns[role], set(known.get(role, ()))
        if role in ("user", "item"):
            return texts.read_ids(column, role, seen)
        if role == "title":
            return texts.read_titles(column)
        if INPUT_FIELDS[role].parser == "time":
            return times.read_times(
                column, str(raw_columns.labels[role]), options.time_format, seen
            )
        return numbers.read_numbers(column, INPUT_FIELDS[role], seen)

    found = dict(zip(columns, in_order(read, columns, threads), strict=True))
    (users, user, user_evidence), (items, item, item_evidence) = found["user"], found["item"]
    evidence = {"user": user_evidence, "item": item_evidence}
    parsed: dict[str, Parsed] = {name: found[name] for name in INPUT_FIELDS if name in found}
    evidence |= {role: each.evidence for role, each in parsed.items()}
    summary = Summary(
        raw_columns.rows + raw_columns.skipped,
        columns=raw_columns.labels,
        evidence={role: sorted(seen) for role, seen in evidence.items() if seen},
        item_separator=options.item_separator,
        time_format=options.time_format,
        local_times="time" in parsed and parsed["time"].local,
    ).without("malformed", raw_columns.skipped)

    used = np.ones(raw_columns.rows, bool)
    for reason, rows in (
        ("no user", user < 0),
        ("no item", item < 0),
        (
            "repeated header",
            _is(users, user, raw_columns.labels["user"])
            & _is(items, item, raw_columns.labels["item"]),
        ),
    ):
        summary = summary.without(reason, int(np.count_nonzero(rows & used)))
        used &= ~rows
    for role, each in parsed.items():
        if (bad := each.bad & used).any():
            if not options.skip_bad_rows:
                check_evidence(summary)
                row = int(bad.argmax())
                raise raw_columns.malformed(row, _unreadable(role, cell_text(columns[role], row)))
            summary = summary.without("malformed", int(bad.sum()))
            used &= ~bad

    rows = slice(None) if used.all() else np.flatnonzero(used)
    stored = {role: INPUT_FIELDS[role].stored(each.values[rows]) for role, each in parsed.items()}
    values = {role: column for role, column in stored.items() if column is not None}
    events = Events(users, items, user[rows].view(INDEX), item[rows].view(INDEX), values)
    first = int(used.argmax()) if len(events) else 0
    samples = {
        role: cell_text(column, first)
        for role, column in columns.items()
        if len(events) and column[first].is_valid
    }
    titles, title = found.get("title", (None, None))
    exports, export = raw_columns.exports()
    summary = replace(summary, samples=samples)
    return Reading(events, summary, titles, pick(title, rows), exports, pick(export, rows))


def _unreadable(role: str, text: str) -> str:
    wanted, cure = "a number", f'if the column is no {role}, pass `{role}_column` "{UNREAD}"'
    if INPUT_FIELDS[role].parser == "time":
        wanted, cure = "a date or time", f"`time_format` takes a pattern; {cure}"
    return f"the {role} {quoted(text)} is not {wanted} ({cure})"


def _is(ids: pa.Array, codes: Array, label: str | int) -> Array:
    is_text = pa.types.is_large_string(ids.type) and isinstance(label, str)
    place = pc.index(ids, label).as_py() if is_text else -1
    return codes == place if place >= 0 else np.zeros(1, bool)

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
from alsoliked.likes.event_kinds import LEFT_OUT
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.likes.summary import Summary
from alsoliked.likes.variants import variants_in, with_parents, without_zero_for_none
from alsoliked.machine import in_order
from alsoliked.options.reading import UNREAD, ReadOptions
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.order_lines import filled_from_orders
from alsoliked.reading.parts import cell_text
from alsoliked.reading.raw_columns import RawColumns
from alsoliked.reading.table_reader import TableReader, mixed_baskets
from alsoliked.reading.values import kinds, numbers, texts, times
from alsoliked.reading.values.arrow_columns import Parsed
from alsoliked.text import quoted

Evidence = Mapping[str, list[str]]

_DOUBTS = {"time": times.doubt, **dict.fromkeys(("score", "amount", "count"), numbers.doubt)}


def read_events(
    data: Any, options: ReadOptions, earlier: Summary | None = None, threads: int | None = None
) -> Reading:
    """Read data as the options say and, where they are silent, as `earlier` data was read."""
    if earlier is not None:
        options = replace(
            options,
            item_separator=options.item_separator or earlier.item_separator,
            time_format=options.time_format or earlier.time_format,
            ignore_case=options.ignore_case or earlier.ignore_case,
        )
    table_reader = TableReader(Chooser.for_events(options, earlier), options, threads)
    raw_columns = table_reader.read(data)
    with progress.task("Reading values"):
        reading = convert(raw_columns, options, earlier.evidence if earlier else {}, threads)
    pa.default_memory_pool().release_unused()  # Arrow would keep what the texts took.
    check_evidence(reading.summary)
    summary = table_reader.described(reading)
    if earlier and earlier.rows and (summary.baskets > earlier.baskets) != (earlier.baskets > 0):
        raise mixed_baskets()
    return replace(reading, summary=summary)


def check_evidence(summary: Summary) -> None:
    """Refuse a column that, seen whole, can still be read in two ways."""
    for role, evidence in summary.evidence.items():
        doubt_in = _DOUBTS.get(INPUT_FIELDS[role].parser) if role in INPUT_FIELDS else texts.doubt
        if doubt_in and (doubt := doubt_in(set(evidence))):
            raise DataError(f"The {role} column {quoted(summary.columns[role])} {doubt}.")


def convert(
    raw_columns: RawColumns, options: ReadOptions, known: Evidence, threads: int | None
) -> Reading:
    """Turn raw columns into events."""
    roles = raw_columns.roles
    columns = dict(zip(roles, in_order(raw_columns.pop, roles, threads), strict=True))
    used = ~raw_columns.lacking("item")  # A file of orders has no events of its own.
    if "order" in columns:
        columns = filled_from_orders(columns, raw_columns)

    def read(role: str) -> Any:
        column, seen = columns[role], set(known.get(role, ()))
        if role in ("user", "item", "parent"):
            return texts.read_ids(column, role, seen)
        if role == "title":
            return texts.read_titles(column)
        if INPUT_FIELDS[role].parser == "time":
            return times.read_times(
                column, str(raw_columns.labels[role]), options.time_format, seen
            )
        if INPUT_FIELDS[role].parser == "kind":
            return kinds.read_kinds(column, options.kinds, seen, raw_columns.labels)
        return numbers.read_numbers(column, INPUT_FIELDS[role], seen)

    found = dict(zip(columns, in_order(read, columns, threads), strict=True))
    (users, user, user_evidence), (items, item, item_evidence) = found["user"], found["item"]
    evidence = {"user": user_evidence, "item": item_evidence}
    variants = has_parent = None
    if "parent" in found:
        parents, parent, evidence["parent"] = found["parent"]
        if raw_columns.labels["parent"] != raw_columns.labels["item"]:
            parent = without_zero_for_none(items, item, parents, parent)
            variants = variants_in(items, item, parents, parent)
        (items, item), has_parent = with_parents(items, item, parents, parent), parent >= 0
    parsed: dict[str, Parsed] = {name: found[name] for name in INPUT_FIELDS if name in found}
    evidence |= {role: each.evidence for role, each in parsed.items()}
    summary = Summary(
        int(np.count_nonzero(used)) + raw_columns.skipped,
        columns=raw_columns.labels,
        evidence={role: sorted(seen) for role, seen in evidence.items() if seen},
        item_separator=options.item_separator,
        time_format=options.time_format,
        ignore_case=options.ignore_case,
        local_times="time" in parsed and parsed["time"].local,
    ).without("malformed", raw_columns.skipped)

    for reason, rows in (
        ("no user", user < 0),
        ("no item", item < 0),
        (
            "repeated header",
            _is(users, user, raw_columns.labels["user"])
            & _is(items, item, raw_columns.labels.get("parent", raw_columns.labels["item"])),
        ),
    ):
        summary = summary.without(reason, int(np.count_nonzero(rows & used)))
        used &= ~rows
    if kind := parsed.get("kind"):
        if (unknown := kind.bad & used).any():
            raise kinds.unknown_kinds(columns["kind"], unknown, raw_columns.labels["kind"])
        is_left_out = (kind.values == LEFT_OUT) & used
        summary = summary.without("kind left out", int(np.count_nonzero(is_left_out)))
        used &= ~is_left_out
        if amounts := parsed.get("quantity"):
            parsed["quantity"] = replace(
                amounts, values=kinds.quantities_for(kind.values, amounts.values)
            )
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
    lost_titles = 0 if title is None else int(np.count_nonzero((item < 0) & (title >= 0)))
    exports, export = raw_columns.exports()
    summary = replace(summary, samples=samples)
    return Reading(
        events,
        summary,
        titles,
        pick(title, rows),
        exports,
        pick(export, rows),
        lost_titles,
        variants,
        pick(has_parent, rows),
    )


def _unreadable(role: str, text: str) -> str:
    wanted, cure = "a number", f'if the column is no {role}, pass `{role}_column` "{UNREAD}"'
    if INPUT_FIELDS[role].parser == "time":
        wanted, cure = "a date or time", f"`time_format` takes a pattern; {cure}"
    return f"the {role} {quoted(text)} is not {wanted} ({cure})"


def _is(ids: pa.Array, codes: Array, label: str | int) -> Array:
    is_text = pa.types.is_large_string(ids.type) and isinstance(label, str)
    place = pc.index(ids, label).as_py() if is_text else -1
    return codes == place if place >= 0 else np.zeros(1, bool)

"""Python objects as tables: records, pairs, and mappings of users to their items."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array, starts
from alsoliked.errors import DataError, LimitError
from alsoliked.limits import MAX_COLUMNS
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.parts import SAMPLE_ROWS, Block, Part, no_rows
from alsoliked.reading.values.numbers import MISSING
from alsoliked.text import quoted

_NESTED = (list, tuple, set, frozenset, np.ndarray)


def as_text(value: Any) -> str:
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return str(value).encode(errors="replace").decode()


def column_of(values: Sequence[Any]) -> pa.Array:
    """Whole numbers stay so, lists become lists, and everything else becomes text."""
    kinds = set(map(type, values))
    if any(issubclass(kind, _NESTED) for kind in kinds):
        lists = [list(_leaves(value)) for value in values]
        cuts = starts(np.fromiter(map(len, lists), np.int64, len(lists)))
        return pa.LargeListArray.from_arrays(cuts, column_of(list(chain.from_iterable(lists))))
    if any(issubclass(kind, Mapping) for kind in kinds):
        value = next(value for value in values if isinstance(value, Mapping))
        raise DataError(f"Expected an id or a number, and found {quoted(value)}.")
    whole = kinds and all(kind is int or issubclass(kind, np.integer) for kind in kinds)
    try:
        return pa.array(values, pa.int64() if whole else pa.large_string())
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array([as_text(value) for value in values], pa.large_string())


def _leaves(value: Any) -> Iterator[Any]:
    if not isinstance(value, _NESTED):
        yield value
        return
    for member in value:
        yield from _leaves(member)


def record_fields(records: list[Any], name: str) -> tuple[list[str] | None, list[list[str]]]:
    """The field names (None for plain rows) and a sample of some records."""
    if not records:
        raise no_rows(name)
    header: list[Any] | None = None
    if isinstance(records[0], Mapping):
        mappings = (record for record in records if isinstance(record, Mapping))
        header = list(dict.fromkeys(key for key in chain(*mappings) if key == as_text(key)))
        if len(header) > MAX_COLUMNS:
            raise LimitError(f"{name} has {len(header):,} fields; the limit is {MAX_COLUMNS:,}.")
    head = records[:SAMPLE_ROWS]
    _check_kind(head, header, range(1, len(head) + 1), name)
    rows = head if header is None else [map(record.get, header) for record in head]
    return header, [[as_text(value)[:200] for value in row] for row in rows]


def _check_kind(
    records: list[Any], header: list[str] | None, lines: range | Array, name: str
) -> None:
    for line, record in zip(lines, records, strict=True):
        if not isinstance(record, (list, tuple) if header is None else Mapping):
            raise DataError(f"{name}, record {line}: {quoted(record)} is not a record of a like.")


def record_block(
    records: list[Any], header: list[str] | None, wanted: list[int], lines: range | Array, name: str
) -> Block:
    _check_kind(records, header, lines, name)
    if header is None:
        columns = [[row[at] if at < len(row) else None for row in records] for at in wanted]
    else:
        columns = [[record.get(header[at]) for record in records] for at in wanted]
    return Block([column_of(column) for column in columns], lines)


def with_header(records: list[Any], chooser: Chooser) -> list[Any]:
    """Plain rows that start with a header, as records."""
    first = records[0] if records and chooser.header is not False else None
    if not isinstance(first, list | tuple) or not all(
        isinstance(row, list | tuple) for row in records
    ):
        return records
    header = list(map(as_text, first))
    if chooser.header or chooser.is_header(header):
        return [dict(zip(header, row, strict=False)) for row in records[1:]]
    return records


def _by_field_names(records: list[Any], chooser: Chooser) -> list[Any]:
    """Named tuples and Spark's rows as records, unless their names say nothing."""

    def fields(record: Any) -> Sequence[str]:
        return getattr(record, "_fields", None) or getattr(record, "__fields__", ())

    named = bool(records) and any(map(chooser.knows, fields(records[0])))
    if not named or chooser.header is False:
        return records
    return [
        dict(zip(fields(each), each, strict=True)) if fields(each) else each for each in records
    ]


def records_part(records: list[Any], name: str, chooser: Chooser) -> Part:
    records = with_header(_by_field_names(records, chooser), chooser)
    header, sample = record_fields(records, name)
    lines = range(1, len(records) + 1)
    return Part(
        name, header, sample, lambda at: iter([record_block(records, header, at, lines, name)]),
        "record",
    )  # fmt: skip


def mapping_part(mapping: Mapping[Any, Any], name: str, chooser: Chooser) -> Part:
    """`user -> items`, `user -> {item: rating}`, `column -> values`, or `item -> title`."""
    values = [_listed(value) for value in mapping.values()]
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) == 1 and lists[0] and isinstance(lists[0][0], Mapping):
        return records_part(lists[0], name, chooser)  # Such as {"data": [...]}.
    if len(lists) == len(values) and set(mapping) - {"index"} == {"columns", "data"}:
        rows = [mapping["columns"], *mapping["data"]]  # As pandas writes with orient="split".
        return records_part(rows, name, replace(chooser, header=True))
    header = list(map(as_text, mapping)) if len(mapping) <= MAX_COLUMNS else []
    if chooser.header or (chooser.header is None and chooser.is_header(header)):
        if all(isinstance(value, Mapping) for value in values):  # Each is index -> value.
            index = dict.fromkeys(chain(*values))
            lists = [[value.get(key) for key in index] for value in values]
        elif len(lists) < len(values):
            lists = [[value] for value in values]  # A single record.
        if len(set(map(len, lists))) > 1:
            raise DataError(
                f"The columns of {name} differ in length. If they are users, pass `header` false."
            )
        return records_part(
            [header, *zip(*lists, strict=True)], name, replace(chooser, header=True)
        )
    columns: list[Any] = [list(mapping), values]
    roles: tuple[str, ...] = ("item", "title") if chooser.catalogue else ("user", "item")
    if any(isinstance(value, Mapping) for value in values):
        if chooser.catalogue:
            fields = [
                (k, v if isinstance(v, Mapping) else {"title": v}) for k, v in mapping.items()
            ]
            return records_part(
                [{**record, "item_id": key} for key, record in fields], name, chooser
            )
        rated = _rated_pairs(*columns)
        columns, roles = [[row[at] for row in rated] for at in range(3)], (*roles, "rating")
    return columns_part([column_of(column) for column in columns], roles, name)


def columns_part(columns: list[pa.Array], roles: tuple[str, ...], name: str) -> Part:
    """A table whose layout says what each column is."""

    def blocks(wanted: list[int]) -> Iterator[Block]:
        yield Block([columns[place] for place in wanted], range(1, len(columns[0]) + 1))

    return Part(name, None, [], blocks, "entry", roles)


def _rated_pairs(users: list[Any], values: list[Any]) -> list[tuple[Any, Any, Any]]:
    """From `user -> {item: rating}`. As in a pivot table, a blank among ratings is no like."""
    ratings = (rating for each in values if isinstance(each, Mapping) for rating in each.values())
    only_keys = all(rating is None for rating in ratings)  # As `dict.fromkeys` makes them.
    rows = []
    for user, items in zip(users, values, strict=True):
        if isinstance(items, Mapping):
            rows += [
                (user, item, rating)
                for item, rating in items.items()
                if only_keys or not _is_blank(rating)
            ]
        else:
            rows += [(user, item, None) for item in _leaves(items)]
    return rows


def _is_blank(rating: Any) -> bool:
    if isinstance(rating, int | float):  # Nearly all are, and need not be written as text.
        return rating != rating
    return as_text(rating).strip().lower() in MISSING


def _listed(value: Any) -> Any:
    single = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    return value if single else list(value)

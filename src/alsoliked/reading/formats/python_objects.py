"""Python objects as tables: records, pairs, and mappings of users to their items."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from alsoliked.arrays import Array
from alsoliked.errors import DataError
from alsoliked.limits import MAX_COLUMNS
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.columns.usual_names import is_usual
from alsoliked.reading.formats.nested import Fields, fields_of_records, values_at
from alsoliked.reading.layouts.grids import grid_shape
from alsoliked.reading.layouts.reshape import laid_out
from alsoliked.reading.parts import SAMPLE_ROWS, Block, Part, columns_part, no_rows, spread_lists
from alsoliked.reading.values.numbers import MISSING
from alsoliked.reading.values.python_values import NESTED, as_text, column_of, leaves
from alsoliked.text import quoted

_FEW_KEYS = 10


def records_part(head: list[Any], name: str, chooser: Chooser, rest: Iterable[Any] = ()) -> Part:
    """From the first records, which show the fields, and any that follow."""
    if not head:
        raise no_rows(name)
    if isinstance(head[0], NESTED):
        return _plain_rows_part([*head, *rest], name, chooser)
    fields, sample = record_fields(head, name)

    def blocks(wanted: list[int]) -> Iterator[Block]:
        batch, first, more = head, 1, iter(rest)
        while batch:
            yield record_block(batch, fields, wanted, range(first, first + len(batch)), name)
            first += len(batch)
            batch = list(islice(more, len(head)))

    part = Part(name, fields.header, sample, blocks, "record", nested=fields.nested)
    return laid_out(part, chooser)


def record_fields(records: list[Any], name: str) -> tuple[Fields, list[list[str]]]:
    """The fields of some mappings, and a sample."""
    head = records[:SAMPLE_ROWS]
    _check_kind(head, Mapping, range(1, len(head) + 1), name)
    fields = fields_of_records(_each_shape(records), name)
    columns = (values_at(head, fields, place) for place in range(len(fields.paths)))
    return fields, spread_lists(zip(*columns, strict=True))


def _each_shape(records: list[Any]) -> Iterator[Any]:
    """The first records, and each later one that is unlike all before it, two levels deep."""
    shapes = set()
    for place, record in enumerate(records):
        if isinstance(record, Mapping):
            inner = (
                tuple(each) if type(each) is dict else _has_members(each)
                for each in record.values()
            )
            shape = (*record, *inner)
            if place < SAMPLE_ROWS or shape not in shapes:
                shapes.add(shape)
                yield record


def _has_members(value: Any) -> bool:
    return type(value) is list and bool(value)


def _check_kind(records: list[Any], kind: Any, lines: range | Array, name: str) -> None:
    for line, record in zip(lines, records, strict=True):
        if not isinstance(record, kind):
            raise DataError(f"{name}, record {line}: {quoted(record)} is not a record of a like.")


def record_block(
    records: list[Any], fields: Fields, wanted: list[int], lines: range | Array, name: str
) -> Block:
    _check_kind(records, Mapping, lines, name)
    return Block([column_of(values_at(records, fields, place)) for place in wanted], lines)


def _plain_rows_part(rows: list[Any], name: str, chooser: Chooser) -> Part:
    """Lists, tuples or sets. Named tuples and Spark's rows go by their names, if any is known."""
    _check_kind(rows, NESTED, range(1, len(rows) + 1), name)
    if isinstance(rows[0], set | frozenset):  # They have no first member.
        chooser = replace(chooser, layout=chooser.layout or "baskets", header=False)
    names = getattr(rows[0], "_fields", None) or getattr(rows[0], "__fields__", ())
    header = list(names) if any(map(chooser.knows, names)) and chooser.header is not False else None
    head = [list(map(as_text, row)) for row in rows[:SAMPLE_ROWS]]
    has_lists = any(isinstance(cell, NESTED) for row in rows[:SAMPLE_ROWS] for cell in row)
    if header is None and chooser.header is not False:
        is_grid = not has_lists and grid_shape(head[0], head[1:], chooser, name) is not None
        is_known = chooser.is_header(head[0]) and chooser.layout != "baskets"
        if is_grid or is_known or chooser.header:
            header, rows = head[0], rows[1:]
    if not rows:
        raise no_rows(name)
    if header and len(set(header)) == len(header) and _has_records(rows[0]):
        return records_part([dict(zip(header, row, strict=False)) for row in rows], name, chooser)
    lines = range(1, len(rows) + 1)

    def blocks(wanted: list[int]) -> Iterator[Block]:
        columns = ([row[at] if at < len(row) else None for row in rows] for at in wanted)
        yield Block(list(map(column_of, columns)), lines)

    def cells() -> Iterator[Block]:
        yield Block([column_of(rows)], lines)

    part = Part(name, header, spread_lists(rows[:SAMPLE_ROWS]), blocks, "record")
    return part if has_lists else laid_out(part, chooser, cells)


def _holds_records(value: Any, depth: int = 3) -> bool:
    """Whether a mapping has a list of records in it, at some small depth."""
    if not isinstance(value, Mapping) or not depth:
        return False
    members = list(islice(value.values(), _FEW_KEYS))
    lists = (each for each in members if isinstance(each, list))
    return any(_has_records(each[:1]) for each in lists) or any(
        _holds_records(each, depth - 1) for each in members
    )


def _has_records(row: Any) -> bool:
    return any(isinstance(leaf, Mapping) for leaf in leaves(row))


def mapping_part(mapping: Mapping[Any, Any], name: str, chooser: Chooser) -> Part:
    """`user -> items`, `user -> {item: rating}`, `column -> values`, or `item -> title`."""
    if chooser.ids_only and mapping.keys() == {"results", "notices"}:  # Our own output.
        return records_part(mapping["results"], name, chooser)
    values = [_listed(value) for value in mapping.values()]
    lists = [value for value in values if isinstance(value, list)]
    wrapped = [each for each in lists if each and isinstance(each[0], Mapping)]
    if wrapped and not chooser.catalogue and any(is_usual("user", as_text(key)) for key in mapping):
        return records_part([mapping], name, chooser)  # A single order.
    if len(wrapped) == 1 == sum(map(bool, lists)):
        return records_part(wrapped[0], name, chooser)  # Such as {"data": [...]}.
    if len(inner := [each for each in values[:_FEW_KEYS] if _holds_records(each)]) == 1:
        return mapping_part(inner[0], name, chooser)  # Such as {"data": {"orders": [...]}}.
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
    return replace(columns_part(list(map(column_of, columns)), roles, name), layout="lists")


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
            rows += [(user, item, None) for item in leaves(items)]
    return rows


def _is_blank(rating: Any) -> bool:
    if isinstance(rating, int | float):  # Nearly all are, and need not be written as text.
        return rating != rating
    return as_text(rating).strip().lower() in MISSING


def _listed(value: Any) -> Any:
    single = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    return value if single else list(value)

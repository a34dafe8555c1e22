"""Records inside records, as columns with dotted names such as `line_items.sku`.

A column whose path leads through a list holds a list in each row.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import starts
from alsoliked.errors import LimitError
from alsoliked.limits import MAX_COLUMNS
from alsoliked.reading.columns import usual_names
from alsoliked.reading.values.arrow_columns import is_list
from alsoliked.reading.values.python_values import as_text

Path = tuple[str, ...]

_DEEPEST = 8
_MEMBERS_LOOKED_AT = 20


class Fields(NamedTuple):
    paths: list[Path]
    nested: dict[int, str]  # As in a `Part`.
    # Where some events name one item and others a list of them: each field's twin in that list.
    twins: Mapping[Path, Path] = MappingProxyType({})

    @property
    def header(self) -> list[str]:
        return [".".join(path) for path in self.paths]


def _fields(found: Iterable[tuple[Path, str]], name: str) -> Fields:
    """From each value's path and list. Past the limit on columns, the deepest are left out."""
    lists = dict(found)
    containers = {path[:end] for path in lists for end in range(1, len(path))}
    paths = [path for path in lists if path not in containers]
    if (plain := sum(len(path) == 1 for path in paths)) > MAX_COLUMNS:
        raise LimitError(f"{name} has {plain:,} fields; the limit is {MAX_COLUMNS:,}.")
    kept = set(sorted(paths, key=len)[:MAX_COLUMNS])
    paths = [path for path in paths if path in kept]
    nested = {at: lists[path] for at, path in enumerate(paths) if len(path) > 1}
    return Fields(paths, nested, _twins(paths, lists))


def _twins(paths: list[Path], lists: Mapping[Path, str]) -> dict[Path, Path]:
    twins = {}
    for path in paths:
        outer = (*path[:-2], path[-1])
        is_in_list = len(path) > 1 and lists[path] == ".".join(path[:-1])
        if is_in_list and lists.get(outer) == "":
            twins[outer] = path
    of_items = {path[:-1] for path in twins.values() if usual_names.is_id_of_item(path[-1])}
    return {outer: path for outer, path in twins.items() if path[:-1] in of_items}


def fields_of_records(records: Iterable[Any], name: str) -> Fields:
    def walk(value: Any, path: Path, in_list: str) -> Iterator[tuple[Path, str]]:
        if isinstance(value, Mapping) and len(path) < _DEEPEST:
            for key, member in value.items():
                if key != as_text(key):
                    continue
                if isinstance(member, Mapping | list | tuple | np.ndarray) and len(member):
                    yield from walk(member, (*path, key), in_list)
                else:
                    yield (*path, key), in_list
        elif _is_sequence(value) and any(isinstance(each, Mapping) for each in value[:1]):
            for member in value[:_MEMBERS_LOOKED_AT]:
                yield from walk(member, path, ".".join(path))
        elif path:
            yield path, in_list

    return _fields((each for record in records for each in walk(record, (), "")), name)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def values_at(records: list[Any], fields: Fields, place: int) -> list[Any]:
    """Each record's value of one field, or None where it has none."""
    path = fields.paths[place]
    if twin := fields.twins.get(path):
        return [_value_at(record, twin) or _value_at(record, path) for record in records]
    if len(path) == 1:
        return [record.get(path[0]) for record in records]
    return [_value_at(record, path) for record in records]


def _value_at(value: Any, path: Path) -> Any:
    for depth, key in enumerate(path):
        if _is_sequence(value):
            return [_value_at(member, path[depth:]) for member in value]
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def fields_of_schema(schema: pa.Schema) -> Fields:
    def walk(kind: pa.DataType, path: Path, in_list: str) -> Iterator[tuple[Path, str]]:
        if pa.types.is_struct(kind):
            for member in kind:
                yield from walk(member.type, (*path, member.name), in_list)
        elif hasattr(kind, "value_field") and pa.types.is_struct(kind.value_type):
            yield from walk(kind.value_type, path, ".".join(path))
        else:
            yield path, in_list

    found = [each for column in schema for each in walk(column.type, (column.name,), "")]
    nested = {at: in_list for at, (path, in_list) in enumerate(found) if len(path) > 1}
    return Fields([path for path, _ in found], nested)


def column_at(column: pa.Array, path: Path) -> pa.Array:
    """What lies at a path inside a column."""
    if not path:
        return column
    if is_list(column):
        sizes = np.array(pc.list_value_length(column).fill_null(0))
        return pa.LargeListArray.from_arrays(starts(sizes), column_at(column.flatten(), path))
    return column_at(pc.struct_field(column, [path[0]]), path[1:])

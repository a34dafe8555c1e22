"""Results as JSON. Ids are always strings, since JavaScript would round long numbers."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import IO, Any

import msgspec
import pyarrow as pa

_ID_COLUMN = re.compile(r"(similar_)?(user|item)(_[0-9]+)?")
# From a letter outside printable ASCII up to the next quote or escape.
_NOT_ASCII = re.compile(r'[^\x00-\x7e][^"\\]*')

_encoder = msgspec.json.Encoder()
encode = _encoder.encode


def in_ascii(content: bytes) -> bytes:
    """The same JSON, which now means the same in any code page and does nothing to a terminal."""
    if content.isascii():
        return content
    return _NOT_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], content.decode()).encode()


def as_text(value: Any, indent: int) -> str:
    """With spaces, for a person. An indent of 0 keeps it on one line."""
    return in_ascii(msgspec.json.format(encode(value), indent=indent)).decode()


def write_object(tables: Iterable[pa.Table], file: IO[bytes], notices: Sequence[str]) -> None:
    """One object like that of a single query, with a record on each line."""
    file.write(b'{"results": [')
    separator = b""
    for table in filter(len, tables):
        members = in_ascii(_encoder.encode_lines(_records_of(table)))
        file.write(separator + members[:-1].replace(b"\n", b",\n"))
        separator = b",\n"
    file.write(b'], "notices": ' + in_ascii(encode(notices)) + b"}\n")


def write_lines(tables: Iterable[pa.Table], file: IO[bytes]) -> None:
    file.writelines(in_ascii(_encoder.encode_lines(_records_of(table))) for table in tables)


def _records_of(table: pa.Table) -> list[Any]:
    """A table's rows as objects that `encode` takes."""
    return _records(table.schema.names, [column.combine_chunks() for column in table.columns])


def _records(names: list[str], columns: list[pa.Array]) -> list[Any]:
    members = {f"member_{place}": name for place, name in enumerate(names)}  # Any name will do.
    row = msgspec.defstruct("Row", list(members), gc=False, rename=members)
    return list(map(row, *map(_values, names, columns)))


def _values(name: str, column: pa.Array) -> list[Any]:
    if name == "because":
        members = _records([each.name for each in column.values.type], column.values.flatten())
        return [members[first:last] for first, last in pairwise(column.offsets.to_pylist())]
    if _ID_COLUMN.fullmatch(name) or pa.types.is_dictionary(column.type):
        column = column.cast(pa.string())
    return column.to_pylist()

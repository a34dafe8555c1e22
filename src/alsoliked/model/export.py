"""Tables written as CSV, JSON, JSON Lines or Parquet, a block at a time."""

from __future__ import annotations

import codecs
import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.buffers import bytes_of
from alsoliked.errors import OptionError
from alsoliked.machine import in_order
from alsoliked.store.files import PathLike, check_writable, replacing
from alsoliked.text import FORMULA

_ENDINGS = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
}
_IDS = ("user", "item", "similar_item", "similar_user")
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]"


def format_of(path: PathLike) -> str:
    """The format that a file's name asks for. Also checks that the file can be written."""
    ending = Path(path).suffix.lower()
    if ending not in _ENDINGS:
        raise OptionError(
            f"Cannot tell the format of {path}. End it in .csv, .json(l) or .parquet."
        )
    check_writable(path)
    return _ENDINGS[ending]


def write_file(tables: Iterable[pa.Table], path: PathLike, notices: Sequence[str] = ()) -> int:
    """Replace a file with at least one table, and return the rows written."""
    kind = format_of(path)
    with replacing(path) as file:
        if kind == "csv":
            file.write(codecs.BOM_UTF8)  # Without it, Excel misreads accents.
        return write(tables, file, kind, notices)


def write(
    tables: Iterable[pa.Table], file: IO[bytes], kind: str, notices: Sequence[str] = ()
) -> int:
    """Only the kind "json", one object like that of a single query, has a place for notices.

    The kind "csv" is for spreadsheets, and "piped csv" for programs.
    """
    tables = iter(tables)
    first, rows = next(tables), 0
    tables = chain([first], tables)
    if kind == "parquet":
        from pyarrow.parquet import ParquetWriter

        with ParquetWriter(file, first.schema) as writer:
            for table in tables:
                writer.write_table(table)
                rows += len(table)
        return rows
    if kind.endswith("csv"):
        file.write(",".join(with_reasons_in_words(first[:0]).schema.names).encode() + b"\n")
    if kind == "json":
        file.write(b'{"results": [')
    encoders: dict[str, Callable[[pa.Table], Any]] = {
        "csv": partial(_as_csv, guarded=True),
        "piped csv": partial(_as_csv, guarded=False),
        "jsonl": _as_json_lines,
        "json": _as_json_members,
    }
    encode = encoders[kind]
    for count, content in in_order(lambda table: (len(table), encode(table)), tables, None):
        file.write(content[1:] if kind == "json" and not rows else content)
        rows += count
    if kind == "json":
        file.write(f'], "notices": {json.dumps(list(notices))}}}\n'.encode())
    return rows


def _as_csv(table: pa.Table, guarded: bool) -> Any:
    from pyarrow.csv import WriteOptions, write_csv

    sink = pa.BufferOutputStream()
    write_csv(_as_cells(table, guarded), sink, WriteOptions(include_header=False))
    return sink.getvalue()


def _as_json_lines(table: pa.Table) -> Any:
    return bytes_of(pc.binary_join_element_wise(json_lines(table), "\n", ""))


def _as_json_members(table: pa.Table) -> Any:
    """Each row after a comma, which the very first must lose."""
    return bytes_of(pc.binary_join_element_wise(",\n", json_lines(table), ""))


def with_reasons_in_words(table: pa.Table) -> pa.Table:
    """`because` as one cell of titles, or of ids where there are none."""
    if "because" not in table.schema.names or not pa.types.is_list(table["because"].type):
        return table
    lists = table["because"].combine_chunks()
    reasons = lists.values
    names = reasons.field(0).cast(pa.string())
    if reasons.type.get_field_index("title") >= 0:
        names = pc.coalesce(reasons.field("title"), names)
    words = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, names), "; ")
    return table.drop_columns(["because", "rest"]).append_column("because", words)


def _as_cells(table: pa.Table, guarded: bool) -> pa.Table:
    """If `guarded`, text that a spreadsheet would run as a formula gets an apostrophe before it."""
    table = with_reasons_in_words(table)
    columns = []
    for column in table.columns:
        if pa.types.is_dictionary(column.type):
            column = column.cast(pa.string())
        elif pa.types.is_string(column.type) and _any_match(
            column, f"{FORMULA.pattern}|{_CONTROLS}"
        ):
            column = pc.replace_substring_regex(column, _CONTROLS, " ")
            if guarded:
                marked = pc.replace_substring_regex(column, FORMULA.pattern, r"'\1")
                column = pc.if_else(pc.match_substring_regex(column, r"^-[0-9]+$"), column, marked)
        columns.append(column)
    return pa.table(columns, table.schema.names)


def _any_match(column: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column.unique(), pattern)).as_py())


def json_lines(table: pa.Table) -> pa.Array:
    """Each row as a JSON object, with ids as strings."""
    return _objects(table.schema.names, [column.combine_chunks() for column in table.columns])


def _objects(names: list[str], columns: list[pa.Array]) -> pa.Array:
    pieces: list[Any] = []
    for name, column in zip(names, columns, strict=True):
        pieces += [f'{", " if pieces else "{"}"{name}": ', _json_values(name, column)]
    return pc.binary_join_element_wise(*pieces, "}", "")


def _json_values(name: str, column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        inner = _objects([each.name for each in column.values.type], column.values.flatten())
        joined = pc.binary_join(pa.ListArray.from_arrays(column.offsets, inner), ", ")
        return pc.binary_join_element_wise("[", joined, "]", "")
    if name in _IDS or not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        coded = column.cast(pa.string()).dictionary_encode()
        texts = pc.binary_join_element_wise('"', coded.dictionary, '"', "")
        special = pc.match_substring_regex(coded.dictionary, r'[^ -~]|["\\]')
        escaped = map(json.dumps, coded.dictionary.filter(special).to_pylist())
        column = pc.replace_with_mask(texts, special, pa.array(escaped, pa.string())).take(
            coded.indices
        )
    return column.cast(pa.string()).fill_null("null")

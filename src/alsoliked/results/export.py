"""Tables written as CSV, JSON, JSON Lines or Parquet, a block at a time."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.buffers import from_list
from alsoliked.errors import OptionError
from alsoliked.machine import in_order
from alsoliked.options.reading import FilePath
from alsoliked.results.tables import with_reasons_in_words
from alsoliked.store.files import check_writable, replacing
from alsoliked.text import FORMULA

_ENDINGS = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
}
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]"


def format_of(path: FilePath) -> str:
    """The format that a file's name asks for. Also checks that the file can be written."""
    ending = Path(path).suffix.lower()
    if ending not in _ENDINGS:
        raise OptionError(
            f"Cannot tell the format of {path}. End it in .csv, .json(l) or .parquet."
        )
    check_writable(path)
    return _ENDINGS[ending]


def write_file(tables: Iterable[pa.Table], path: FilePath, notices: Sequence[str] = ()) -> int:
    """Replace a file with at least one table, and return the rows written."""
    kind = format_of(path)
    sizes = []

    def counting() -> Iterator[pa.Table]:
        for table in tables:
            sizes.append(len(table))
            yield table

    with replacing(path) as file:
        if kind == "csv":
            file.write(codecs.BOM_UTF8)  # Without it, Excel misreads accents.
        write(counting(), file, kind, notices)
    return sum(sizes)


def write(tables: Iterator[pa.Table], file: IO[bytes], kind: str, notices: Sequence[str]) -> None:
    """Write at least one table.

    The kind "csv" is for spreadsheets, and "piped csv" for programs. Only "json", which is one
    object like that of a single query, has a place for notices.
    """
    if kind == "parquet":
        _write_parquet(tables, file)
    elif kind in ("json", "jsonl"):
        from alsoliked.results import json_text  # CSV starts sooner without its encoder.

        if kind == "json":
            json_text.write_object(tables, file, notices)
        else:
            json_text.write_lines(tables, file)
    else:
        _write_csv(tables, file, guarded=kind == "csv")


def _write_parquet(tables: Iterator[pa.Table], file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables)
    with ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_csv(tables: Iterator[pa.Table], file: IO[bytes], guarded: bool) -> None:
    from pyarrow.csv import WriteOptions, write_csv

    def as_csv(table: pa.Table) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        write_csv(_as_cells(table, guarded), sink, WriteOptions(include_header=False))
        return sink.getvalue()

    first = next(tables)
    file.write(_header(with_reasons_in_words(first[:0]).schema.names, guarded))
    for content in in_order(as_csv, chain([first], tables), None):
        file.write(content)


def _header(names: list[str], guarded: bool) -> bytes:
    """An attribute's name is the user's text too."""
    cells = _as_cells(pa.table({"names": from_list(names, str)}), guarded)["names"].to_pylist()
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue().encode()


def _as_cells(table: pa.Table, guarded: bool) -> pa.Table:
    """If `guarded`, text that a spreadsheet would run as a formula gets an apostrophe before it."""
    table = with_reasons_in_words(table)
    columns = []
    for name, column in zip(table.schema.names, table.columns, strict=True):
        if pa.types.is_dictionary(column.type):
            column = column.cast(pa.string())
        elif pa.types.is_float64(column.type) and name != "rating":
            column = _as_money(column)
        elif pa.types.is_string(column.type) and _any_match(
            column, f"{FORMULA.pattern}|{_CONTROLS}"
        ):
            column = pc.replace_substring_regex(column, _CONTROLS, " ")
            if guarded:
                marked = pc.replace_substring_regex(column, FORMULA.pattern, r"'\1")
                column = pc.if_else(pc.match_substring_regex(column, r"^-[0-9]+$"), column, marked)
        columns.append(column)
    return pa.table(columns, table.schema.names)


def _as_money(numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    """An attribute such as a price is written 2.50, if that loses nothing."""
    cents = numbers.cast(pa.decimal128(38, 2))
    is_exact = pc.equal(cents.cast(pa.string()).cast(pa.float64()), numbers)
    return cents if pc.all(is_exact).as_py() else numbers


def _any_match(column: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column.unique(), pattern)).as_py())

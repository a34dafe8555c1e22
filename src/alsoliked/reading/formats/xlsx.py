"""Excel and OpenDocument workbooks, sheet by sheet."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.errors import DataError, Error, LimitError
from alsoliked.reading.columns import usual_names
from alsoliked.reading.columns.chooser import Chooser, labels
from alsoliked.reading.layouts.reshape import find_shape, reshaped
from alsoliked.reading.parts import Block, Part, no_rows, sample_of, titles_passed
from alsoliked.reading.values.texts import SPREADSHEET_DIGITS, are_rounded
from alsoliked.text import quoted

_BYTES_PER_CELL = 32
# The addresses of cells that are not empty: those past column Z, and the last of any.
_FAR_CELL = re.compile(rb' r="([A-Z]{2,3})(\d+)"[^>/]*>')
_LAST_CELL = re.compile(rb'.* r="([A-Z]+)(\d+)"[^>/]*>', re.DOTALL)


def sheet_parts(content: bytes, name: str, chooser: Chooser) -> list[Part]:
    """The visible sheets whose ids are in the same columns as the first's. Others get a note."""
    _refuse_stray_cells(content, name)
    parts, hidden = [], []
    try:
        book = fastexcel.read_excel(content)
        for title in book.sheet_names:
            load = partial(book.load_sheet, title, header_row=None, skip_rows=0)
            sheet = load(dtypes="string")
            if sheet.visible == "visible":
                parts.append(_sheet_part(sheet.to_arrow(), f"{name} [{title}]", chooser, load))
            else:
                hidden.append(f"Did not read {name} [{title}]: it is hidden.")
    except fastexcel.FastExcelError as error:
        raise DataError(f"{name} is not a workbook that can be read ({error}).") from None
    parts = [part for part in parts if part.sample or part.roles]
    if hidden and not parts:
        raise DataError(f"{name} has data only in hidden sheets. Unhide the ones to read.")
    if not parts:
        raise no_rows(name)
    kinds = [_kind(part, chooser) for part in parts]
    # A sheet of notes can pass for a table with no header, so one with a header goes first.
    lead = min(range(len(parts)), key=lambda at: (parts[at].header is None, kinds[at] is None))
    if kinds[lead] is None:
        return [parts[lead]]
    read = [part for part, kind in zip(parts, kinds, strict=True) if kind == kinds[lead]]
    notes = [
        f"Did not read {part.name}: it has other columns." for part in parts if part not in read
    ]
    return [replace(read[0], notes=(*read[0].notes, *notes, *hidden)), *read[1:]]


def _kind(part: Part, chooser: Chooser) -> Any:
    if part.roles:
        return part.layout
    try:
        chosen = labels(part, chooser.choose(part))
    except Error:
        return None
    if part.header is None:
        return part.width
    return [usual_names.plain(str(chosen.get(role))) for role in chooser.roles[:2]]


def _refuse_stray_cells(content: bytes, name: str) -> None:
    """The reader takes memory for a sheet's whole rectangle, and aborts if there is none."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return  # The older format has only 256 columns.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            if "worksheets/" in member.filename and member.filename.endswith(".xml"):
                with archive.open(member) as sheet:
                    cell, columns, rows = _extent(sheet)
                if columns * rows * _BYTES_PER_CELL > max(2**28, 16 * member.file_size):
                    raise LimitError(
                        f"{name} has a value in cell {cell}, which stretches its sheet to "
                        f"{rows:,} rows of {columns:,} mostly empty columns. Delete the cells "
                        "outside the table, or save the table as CSV."
                    )


def _extent(sheet: IO[bytes]) -> tuple[str, int, int]:
    """A cell that lies furthest right, its column, and the last row.

    Of the columns up to Z only each chunk's last cell is looked at, which is far quicker.
    """
    letters, its_row, rows, rest = b"", b"", 0, b""
    while chunk := sheet.read(2**22):
        text = rest + chunk
        cells = [(letters, its_row), *_FAR_CELL.findall(text)]
        if last := _LAST_CELL.match(text):
            cells, rows = [last.groups(), *cells], max(rows, int(last[2]))
        letters, its_row = max(cells, key=lambda cell: (len(cell[0]), cell[0]))
        rest = text[-200:]  # An address may be cut in two.
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return (letters + its_row).decode(), columns, rows


def _refuse_rounded(ids: pa.Array, are_numbers: Callable[[], pa.Array], name: str) -> None:
    """A spreadsheet keeps 15 digits of a number, and no float holds a longer one past 2^53."""
    long = pc.match_substring_regex(ids, rf"^[1-9]\d{{{SPREADSHEET_DIGITS},99}}$")
    if not pc.any(long).as_py():
        return
    long = ids.filter(pc.and_(long, are_numbers()))
    if len(long) and (are_rounded(long) or pc.max(long.cast(pa.float64())).as_py() >= 2**53):
        raise DataError(
            f"In {name}, the id {quoted(long[0])} is a long number that the spreadsheet has "
            "rounded, so different ids may have become one. Export the column again as text."
        )


def _sheet_part(
    rows: pa.RecordBatch, name: str, chooser: Chooser, load: Callable[..., Any]
) -> Part:
    filled = np.zeros(len(rows), bool)
    used = [place for place, column in enumerate(rows.columns) if column.null_count < len(rows)]
    rows = rows.select(used)
    for column in rows.columns:
        filled |= column.fill_null("").to_numpy(False) != ""
    head = sample_of(rows)
    shape = find_shape(head, chooser, name)
    top = shape.top
    notes = titles_passed(name, int(filled[: shape.start if top is None else top].sum()))
    filled[: shape.start] = False
    body = rows.filter(filled)

    def are_numbers(place: int) -> pa.Array:
        """Read as truth values, cells of text come out empty, even if they are all digits."""
        return load(dtypes="boolean").to_arrow().column(used[place]).is_valid().filter(filled)

    def blocks(wanted: list[int]) -> Iterator[Block]:
        for place in wanted[: len(chooser.required)]:
            _refuse_rounded(body.column(place), partial(are_numbers, place), name)
        yield Block(body.select(wanted).columns, np.flatnonzero(filled) + 1)

    part = Part(name, None if top is None else head[top], sample_of(body), blocks, notes=notes)
    return reshaped(part, shape, chooser) if part.sample else part

"""Excel workbooks, sheet by sheet."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.errors import DataError, Error
from alsoliked.reading import names
from alsoliked.reading.columns import Chooser, labels
from alsoliked.reading.headers import find_header
from alsoliked.reading.parts import Block, Part, no_rows, quoted, sample_of, titles_passed


def sheet_parts(content: bytes, name: str, chooser: Chooser) -> list[Part]:
    """The sheets whose ids are in the same columns as the first's; the others get a note."""
    try:
        book = fastexcel.read_excel(content)
        sheets = {
            sheet: book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_arrow()
            for sheet in book.sheet_names
        }
    except fastexcel.FastExcelError as error:
        raise DataError(f"{name} is not a workbook that can be read ({error}).") from None
    parts = [_sheet_part(rows, f"{name} [{sheet}]", chooser) for sheet, rows in sheets.items()]
    parts = [part for part in parts if part.sample]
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
    return [replace(read[0], notes=(*read[0].notes, *notes)), *read[1:]]


def _kind(part: Part, chooser: Chooser) -> Any:
    try:
        chosen = labels(part, chooser.choose(part))
    except Error:
        return None
    if part.header is None:
        return part.width
    return [names.plain(str(chosen.get(role))) for role in chooser.roles[:2]]


def _refuse_rounded(ids: pa.Array, name: str) -> None:
    """A number in a cell is a float. Ids this long that all are floats were kept as numbers."""
    long = ids.filter(pc.match_substring_regex(ids, r"^[1-9]\d{16,99}$")).unique().to_pylist()
    if long and all(int(float(each)) == int(each) for each in long):
        raise DataError(
            f"In {name}, the id {quoted(long[0])} is a long number that the spreadsheet has "
            "rounded, so different ids may have become one. Export the column again as text."
        )


def _sheet_part(rows: pa.RecordBatch, name: str, chooser: Chooser) -> Part:
    filled = np.zeros(len(rows), bool)
    used = [place for place, column in enumerate(rows.columns) if column.null_count < len(rows)]
    rows = rows.select(used)
    for column in rows.columns:
        filled |= column.fill_null("").to_numpy(False) != ""
    head = sample_of(rows)
    top = find_header(head, chooser, name)
    notes = titles_passed(name, int(filled[: top or 0].sum()))
    filled[: 0 if top is None else top + 1] = False
    body = rows.filter(filled)

    def blocks(wanted: list[int]) -> Iterator[Block]:
        for place in wanted[: len(chooser.required)]:
            _refuse_rounded(body.column(place), name)
        yield Block(body.select(wanted).columns, np.flatnonzero(filled) + 1)

    return Part(
        name,
        None if top is None else head[top],
        sample_of(body),
        blocks,
        notes=notes,
    )

"""Finding a table's layout, and making any layout a row for each event."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np
import pyarrow as pa

from alsoliked.reading.columns import value_shapes
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.columns.header_row import MOST_TITLE_ROWS, find_header
from alsoliked.reading.layouts.grids import grid_part, grid_shape
from alsoliked.reading.layouts.lists import are_lists, first_numbered, list_shape, lists_part
from alsoliked.reading.layouts.shape import GRIDS, Cells, Shape, Table
from alsoliked.reading.parts import Block, Part
from alsoliked.reading.values.arrow_columns import to_text


def find_shape(rows: Table, chooser: Chooser, name: str, spaced: bool = False) -> Shape:
    """From the first rows of a text or a sheet, which may start with titles and a header."""
    titles = 0 if chooser.catalogue else _titles_above(rows)
    rows = [[] if place < titles else row for place, row in enumerate(rows)]
    top = _top_of_grid(rows, chooser)
    shape = None if top is None else grid_shape(rows[top], rows[top + 1 :], chooser, name)
    if shape is None:
        top = _header_row(rows, chooser, name, spaced)
        header, body = (None, rows) if top is None else (rows[top], rows[top + 1 :])
        shape = _shape_under(header, body, chooser, name, spaced)
    return replace(shape, top=top, start=titles if top is None else top + 1)


def _titles_above(rows: Table) -> int:
    """Lone values at the top are a title if a blank row follows and they are not found again."""
    sizes = [sum(bool(cell.strip()) for cell in row) for row in rows]
    lone = list(takewhile(lambda size: size <= 1, sizes))
    if 0 not in lone or not any(sizes[len(lone) :]):
        return 0
    end = len(lone) - lone[::-1].index(0)
    titles = {cell for row in rows[:end] for cell in row} - {""}
    is_apart = titles.isdisjoint(cell for row in rows[end:] for cell in row)
    return end if is_apart and not all(map(value_shapes.is_value, titles)) else 0


def _top_of_grid(rows: Table, chooser: Chooser) -> int | None:
    """The row that would be a grid's header: about as full as any other, and not itself marks."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    least = max(max(filled, default=0) - 1, 2)
    top = next(
        (place for place, count in enumerate(filled[:MOST_TITLE_ROWS]) if count >= least), None
    )
    if top is None or chooser.header is False:
        return None
    is_marks = (
        chooser.header is None and rows[top][0].strip() and value_shapes.are_all_stars(rows[top])
    )
    return None if is_marks else top


def _header_row(rows: Table, chooser: Chooser, name: str, spaced: bool) -> int | None:
    """Above lists, words such as "book" and "game" are items if they are found again anywhere."""
    is_told = chooser.layout in ("lists", "baskets", *GRIDS)
    if chooser.header is None and not chooser.catalogue and (is_told or are_lists(rows, spaced)):
        filled = [place for place, row in enumerate(rows) if any(map(str.strip, row))]
        for place in filled[: MOST_TITLE_ROWS if not spaced else 1]:
            cells = {cell.strip() for cell in rows[place]} - {""}
            others = (cell.strip() for at in filled if rows[at] != rows[place] for cell in rows[at])
            if not cells.isdisjoint(others):
                return None
            is_numbered = first_numbered(rows[place]) is not None and any(
                map(chooser.knows, _stems(cells))
            )
            if is_numbered or all(map(chooser.knows, cells)):
                return place
            if len(cells) > 1:
                break
        if is_told:
            return None
    return find_header(rows, chooser, name)


def _stems(cells: set[str]) -> set[str]:
    return {cell.rstrip("0123456789") for cell in cells}


def _shape_under(
    header: Sequence[str] | None, body: Table, chooser: Chooser, name: str, spaced: bool = False
) -> Shape:
    if chooser.catalogue:
        return Shape()
    if chooser.layout in GRIDS:  # It has no header. Its rows may have labels.
        firsts = [row[0] for row in body if row and row[0].strip()]
        label = None if value_shapes.are_stars(firsts) or not firsts else 0
        return Shape(chooser.layout, label=label, first=0 if label is None else 1)
    return list_shape(header, body, chooser, name, spaced) or Shape()


def laid_out(part: Part, chooser: Chooser, cells: Cells | None = None) -> Part:
    """For a table whose header is known."""
    if part.nested or not part.sample:
        return part
    shape = grid_shape(part.header, part.sample, chooser, part.name) if part.header else None
    shape = shape or _shape_under(part.header, part.sample, chooser, part.name)
    return reshaped(part, shape, chooser, cells)


def reshaped(part: Part, shape: Shape, chooser: Chooser, cells: Cells | None = None) -> Part:
    """`cells` is for a format whose rows differ in length."""
    if shape.layout == "rows":
        return part
    cells = cells or partial(_cells_of, part)
    if shape.layout in GRIDS:
        events = grid_part(shape, part.header, cells, part.name, part.unit, chooser)
    else:
        events = lists_part(shape, cells, part.name, part.unit, chooser)
    is_numbered = shape.label is None and shape.layout != "items-by-users"
    return replace(events, notes=part.notes, is_numbered=is_numbered)


def _cells_of(part: Part) -> Iterator[Block]:
    width = part.width
    for block in part.blocks(list(range(width))):
        height = len(block.lines)
        kind = pa.int64() if all(pa.types.is_integer(each.type) for each in block.columns) else None
        columns = [
            each.cast(kind) if kind else to_text(each).cast(pa.large_string())
            for each in block.columns
        ]
        by_column = pa.chunked_array(
            [chunk for each in columns for chunk in getattr(each, "chunks", [each])],
            columns[0].type,
        )
        by_row = by_column.take(np.arange(width * height).reshape(width, height).T.ravel())
        lists = pa.LargeListArray.from_arrays(
            np.arange(height + 1) * width, by_row.combine_chunks()
        )
        yield replace(block, columns=[lists])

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
from alsoliked.reading.layouts.grid_cells import grid_part
from alsoliked.reading.layouts.grids import grid_shape
from alsoliked.reading.layouts.list_evidence import ListEvidence, trimmed
from alsoliked.reading.layouts.lists import first_numbered, list_shape, lists_part
from alsoliked.reading.layouts.shape import BY_ITEM, GRIDS, Cells, Shape, Table
from alsoliked.reading.parts import Block, Part
from alsoliked.reading.values.arrow_columns import to_text


def find_shape(rows: Table, chooser: Chooser, name: str, spaced: bool = False) -> Shape:
    """From the first rows of a text or a sheet, which may start with titles and a header."""
    titles = 0 if chooser.catalogue else _titles_above(rows)
    if chooser.header is None and not spaced and _is_headed_by_numbers(rows):
        titles = 1
    rows = [[] if place < titles else row for place, row in enumerate(rows)]
    top = _top_of_grid(rows) if chooser.header is not False else None
    shape = None if top is None else grid_shape(rows[top], rows[top + 1 :], chooser, name)
    if shape is None:
        top = _header_row(rows, chooser, name, spaced)
        header, body = (None, rows) if top is None else (rows[top], rows[top + 1 :])
        shape = _shape_under(header, body, chooser, name, spaced)
    return replace(shape, top=top, start=titles if top is None else top + 1)


def _is_headed_by_numbers(rows: Table, first: int = 0) -> bool:
    """Whether words lie under 0, 1, 2, which is how pandas heads columns that have no names."""
    numbers = [cell.strip() for row in rows[:1] for cell in row[first:]]
    cells = (cell for row in rows[1:] for cell in row[first:] if cell.strip())
    are_counted = len(numbers) > 1 and numbers == list(map(str, range(len(numbers))))
    return are_counted and not all(map(value_shapes.is_value, cells))


def _filled_cells(rows: Table) -> list[int]:
    """How many each row has."""
    return [sum(bool(cell.strip()) for cell in row) for row in rows]


def _titles_above(rows: Table) -> int:
    """Lone values at the top are a title if a blank row follows and they are not found again."""
    sizes = _filled_cells(rows)
    lone = list(takewhile(lambda size: size <= 1, sizes))
    if 0 not in lone or not any(sizes[len(lone) :]):
        return 0
    end = len(lone) - lone[::-1].index(0)
    titles = {cell for row in rows[:end] for cell in row} - {""}
    is_apart = titles.isdisjoint(cell for row in rows[end:] for cell in row)
    return end if is_apart and not all(map(value_shapes.is_value, titles)) else 0


def _top_of_grid(rows: Table) -> int | None:
    """The row that would be a grid's header: the first that is about as full as any."""
    sizes = _filled_cells(rows)
    least = max(max(sizes, default=0) - 1, 2)
    return next((at for at, size in enumerate(sizes[:MOST_TITLE_ROWS]) if size >= least), None)


def _header_row(rows: Table, chooser: Chooser, name: str, spaced: bool) -> int | None:
    """Above lists, words such as "book" and "game" are items if they are found again anywhere."""
    if chooser.header is not None or chooser.catalogue:
        return find_header(rows, chooser, name)
    if _is_headed_by_numbers(rows, first=1) and not rows[0][0].strip():
        return 0
    is_told, evidence = chooser.layout in ("lists", "baskets", *GRIDS), ListEvidence(rows, spaced)
    if not (is_told or evidence.are_lists) or not evidence.rows:
        return find_header(rows, chooser, name)
    top = next(place for place, row in enumerate(rows) if trimmed(row))
    cells = set(evidence.rows[0]) - {""}
    others = (cell for row in evidence.rows if row != evidence.rows[0] for cell in row)
    if not cells.isdisjoint(others):
        return None
    stems = {cell.rstrip("0123456789") for cell in cells}
    if all(map(chooser.knows, cells)) or (
        first_numbered(rows[top]) is not None and any(map(chooser.knows, stems))
    ):
        return top
    is_short_basket = (
        len(cells) < max(evidence.lengths) and evidence.firsts_repeat and evidence.are_lists
    )
    if is_told or (is_short_basket and evidence.layout() == "baskets"):
        return None
    return find_header(rows, chooser, name)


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
        events = grid_part(shape, part, cells, chooser)
    else:
        events = lists_part(shape, cells, part.name, part.unit, chooser)
    is_numbered = shape.label is None and shape.layout != BY_ITEM
    return replace(events, notes=part.notes, is_numbered=is_numbered)


def _cells_of(part: Part) -> Iterator[Block]:
    """As whole numbers if all the columns are, and else as text."""
    width = part.width
    for block in part.blocks(list(range(width))):
        are_whole = all(pa.types.is_integer(each.type) for each in block.columns)
        kind, height = pa.int64() if are_whole else pa.large_string(), len(block.lines)
        columns = [(each if are_whole else to_text(each)).cast(kind) for each in block.columns]
        stacked = pa.concat_tables(pa.table({"cell": each}) for each in columns)["cell"]
        cells = stacked.take(np.arange(width * height).reshape(width, height).T.ravel())
        lists = pa.LargeListArray.from_arrays(np.arange(height + 1) * width, cells.combine_chunks())
        yield replace(block, columns=[lists])

"""How a table is laid out, and its cells whatever its format."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array
from alsoliked.reading.parts import Block
from alsoliked.reading.values.arrow_columns import is_text

BY_USER, BY_ITEM = GRIDS = ("users-by-items", "items-by-users")

Table = Sequence[Sequence[str]]
Cells = Callable[[], Iterator[Block]]  # Blocks of one column, which has each row's cells as a list.


@dataclass(frozen=True)
class Shape:
    layout: str = "rows"
    top: int | None = None  # The row that names the columns.
    start: int = 0  # The first row of data.
    label: int | None = None  # The column that names each row. Without one, rows are numbered.
    first: int = 0  # The first column of the items, or of a grid's marks.
    end: int | None = None  # Where a grid's marks end, before any totals.


def flat_cells(lists: pa.Array) -> tuple[pa.Array, Array, Array]:
    """Every cell that is not blank, with its row and its column."""
    cells, row = pc.list_flatten(lists), np.asarray(pc.list_parent_indices(lists))
    column = np.arange(len(row)) - np.searchsorted(row, np.arange(len(lists)))[row]
    filled = cells.is_valid()
    if is_text(cells):
        cells = pc.utf8_trim_whitespace(cells)
        filled = pc.not_equal(cells, "").fill_null(False)
    kept = filled.to_numpy(False)
    return cells.filter(filled), row[kept], column[kept]


def labels_of(cells: pa.Array, row: Array, is_label: Array, height: int) -> pa.Array:
    """Each row's marked cell, or null."""
    places = np.full(height, -1)
    places[row[is_label]] = np.flatnonzero(is_label)
    return cells.take(pa.array(places, mask=places < 0))

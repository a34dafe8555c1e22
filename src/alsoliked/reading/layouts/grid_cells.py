"""A grid's cells, which are marks, ratings or counts, as a row for each event."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array
from alsoliked.errors import DataError
from alsoliked.reading.columns import usual_names
from alsoliked.reading.columns.chooser import VALUES, Chooser
from alsoliked.reading.layouts.list_evidence import trimmed
from alsoliked.reading.layouts.shape import BY_USER, Cells, Shape, flat_cells, labels_of
from alsoliked.reading.parts import Block, Part, RowNumbers, columns_part
from alsoliked.reading.values.arrow_columns import to_text
from alsoliked.reading.values.numbers import MISSING

_TICK = r"x|y|yes|t|true|ja|oui|\*|\+|\x{2713}|\x{2714}\x{fe0f}?|\x{2705}|\x{d7}"
_DECIMALS = r"([.,]0*)?(e\+?0+)?"
_YES = f"{_TICK}|1{_DECIMALS}"
_NO = "|".join([rf"n|no|f|false|nein|non|\?|\.|0{_DECIMALS}", *map(re.escape, sorted(MISSING))])
_TOTAL = re.compile("(grand|row|column)?totals?|sum|all|average|mean|count|summe|gesamt(ergebnis)?")


def _are(pattern: str, cells: pa.Array) -> Array:
    return pc.match_substring_regex(cells, f"(?i)^({pattern})$").to_numpy(False)


def share_of_yes_or_no(cells: Sequence[str]) -> float:
    return float(_are(f"{_YES}|{_NO}", pa.array(cells, pa.string())).mean()) if cells else 0.0


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(usual_names.plain(label)))


def grid_part(shape: Shape, table: Part, cells: Cells, chooser: Chooser) -> Part:
    """A grid is read whole, since its last row may be totals and any cell may be a rating."""
    pieces, height, header = [], 0, table.header
    for block in cells():
        pieces.append(_entries(block, height, shape, table))
        height += len(block.lines)
    entries = _without_totals(pa.concat_tables(pieces).combine_chunks())
    down, column, lines, values = (each.combine_chunks() for each in entries.columns)
    if shape.label is None:
        counter = chooser.row_numbers if shape.layout == BY_USER else RowNumbers()
        down = counter.take(height).take(down)
    along = pc.add(column, 1) if header is None else pa.array(header, pa.string()).take(column)
    # Among ratings, a tick is a like with no rating.
    numbers = None if _are(_YES, values).all() else pc.if_else(_are(_TICK, values), None, values)
    part = entries_part(down, along, numbers, shape.layout, table.name, chooser)

    def blocks(wanted: list[int]) -> Iterator[Block]:
        return (replace(block, lines=np.asarray(lines)) for block in part.blocks(wanted))

    return replace(part, blocks=blocks, unit=table.unit)


def _entries(block: Block, rows_before: int, shape: Shape, table: Part) -> pa.Table:
    """The cells that say something, each with its row's label or place, its column and its line."""
    values, row, column = flat_cells(block.columns[0])
    values, lines = to_text(values).cast(pa.large_string()), np.asarray(block.lines)
    if table.header is not None and (unnamed := column >= len(trimmed(table.header))).any():
        raise DataError(
            f"{table.name}, {table.unit} {lines[row[unnamed][0]]}: a value has no name above it. A "
            "grid has its labels in the first column, and a name for each of the others."
        )
    down = pa.array(rows_before + np.arange(len(lines)))
    if shape.label is not None:
        down = labels_of(values, row, column == shape.label, len(lines))
    kept = (column >= shape.first) & (column < (shape.end or np.inf)) & ~_are(_NO, values)
    places = {"down": down.take(row[kept]), "column": column[kept], "line": lines[row[kept]]}
    return pa.table({**places, "value": values.filter(kept)})


def _without_totals(entries: pa.Table) -> pa.Table:
    """The last row is totals if it says so, or if it has numbers where the others have ticks."""
    if not len(entries):
        return entries
    is_last = pc.equal(entries["line"], entries["line"][-1]).to_numpy()
    counts_ticks = not is_last.all() and (_are(_TICK, entries["value"]) != is_last).all()
    is_totals = counts_ticks or is_total(str(entries["down"][-1].as_py()))
    return entries.filter(~is_last) if is_totals else entries


def dense_grid_part(
    values: Array, down: pa.Array, along: pa.Array, layout: str, name: str, chooser: Chooser
) -> Part:
    """From an array of numbers, and the labels of its rows and columns. 0 and NaN are nothing."""
    row, column = np.nonzero(np.nan_to_num(values))
    found = values[row, column].astype(np.float64)
    ratings = None if (found == 1).all() else pa.array(found)
    return entries_part(down.take(row), along.take(column), ratings, layout, name, chooser)


def entries_part(
    down: pa.Array,
    along: pa.Array,
    values: pa.Array | None,
    layout: str,
    name: str,
    chooser: Chooser,
) -> Part:
    """The values are ratings, unless they look like counts or the caller asks for quantities."""
    columns = {"user": down, "item": along} if layout == BY_USER else {"user": along, "item": down}
    if role := chooser.role_of_values():
        columns[role] = pa.array(np.ones(len(down))) if values is None else values
    elif values is not None:
        columns["quantity" if _are_counts(values) else "rating"] = values
    part = columns_part(list(columns.values()), tuple(columns), name)
    header = ["user", "item", VALUES][: len(columns)]
    return replace(part, header=header, layout=layout, named=tuple(columns))


def _are_counts(values: pa.Array) -> bool:
    """Whole numbers of which 1 is the commonest, then 2, and so on. Ratings never are."""
    counts = {
        str(each["values"]).removesuffix(".0"): each["counts"]
        for each in values.value_counts().to_pylist()
    }
    ones, twos, threes, fours = (counts.get(number, 0) for number in "1234")
    return all(map(str.isdecimal, counts)) and ones > twos >= max(
        threes, fours, counts.get("5", 0), 1
    )

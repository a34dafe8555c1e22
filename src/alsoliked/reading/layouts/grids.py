"""Grids of users and items, either way round, whose cells are marks, ratings or counts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array
from alsoliked.errors import DataError, OptionError
from alsoliked.reading.columns import usual_names, value_shapes
from alsoliked.reading.columns.chooser import VALUES, Chooser
from alsoliked.reading.layouts.shape import GRIDS, Cells, Shape, Table, flat_cells, labels_of
from alsoliked.reading.parts import Block, Part, columns_part
from alsoliked.reading.values.arrow_columns import to_text
from alsoliked.reading.values.numbers import MISSING
from alsoliked.text import quoted

_YES = r"x|y|yes|t|true|ja|oui|\*|\+|\x{2713}|\x{2714}\x{fe0f}?|\x{2705}|\x{d7}|1([.,]0*)?"
_NO = "|".join([r"n|no|f|false|nein|non|\?|\.|0([.,]0*)?", *map(re.escape, sorted(MISSING))])
_TOTAL = re.compile("(grand|row|column)?totals?|sum|all|average|mean|count|summe|gesamt(ergebnis)?")
_SAMPLED_COLUMNS = 100


def _are(pattern: str, cells: pa.Array) -> Array:
    return pc.match_substring_regex(cells, f"(?i)^({pattern})$").to_numpy(False)


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(usual_names.plain(label)))


def grid_shape(
    header: Sequence[str], body: Table, chooser: Chooser, name: str, across: str = ""
) -> Shape | None:
    """None unless the rows are a grid under this header. `across` says what its columns are."""
    is_told, header = chooser.layout in GRIDS, [cell.strip() for cell in header]
    rows = [[cell.strip() for cell in row] for row in body if any(map(str.strip, row))]
    if chooser.catalogue or not rows or not any(header) or (chooser.layout and not is_told):
        return None
    end = max(place for place, cell in enumerate(header) if cell) + 1
    label = min(next(at for at, cell in enumerate(row) if cell) for row in [header, *rows])
    labels, corner = [row[label] if label < len(row) else "" for row in rows], header[label]
    names = header[label + 1 : end]
    if not is_told and (len(names) < 2 or _names_fields(names, chooser) or "" in names):
        return None
    if is_total(header[end - 1]) or _ends_in_counts(rows, label + 1, end):
        end, names = end - 1, names[:-1]
    marks = [cell for row in rows for cell in row[label + 1 : end][:_SAMPLED_COLUMNS] if cell]
    is_binary = _mostly_yes_or_no(marks, 0.7)
    if (
        corner
        and is_binary
        and _mostly_yes_or_no(list(filter(None, labels)), 1)
        and not chooser.knows(corner)
    ):
        # There are no labels: each row is a basket, with a column for each item.
        is_sure = len(names) > 1 and not any(map(value_shapes.is_value, header))
        shape = Shape(chooser.layout or GRIDS[0], first=label, end=end)
        return (
            shape if is_told or (is_sure and len(set(header[label:end])) == end - label) else None
        )
    shape = Shape(chooser.layout or GRIDS[0], label=label, first=label + 1, end=end)
    if is_told:
        return shape
    are_marks = is_binary or value_shapes.are_stars(marks) or (bool(across) and bool(marks))
    columns = (
        [row[at] for row in rows if at < len(row) and row[at]]
        for at in range(label + 1, end)[:_SAMPLED_COLUMNS]
    )
    are_marks = are_marks and all(
        not each or value_shapes.are_numbers(each) or _mostly_yes_or_no(each, 0.5)
        for each in columns
    )
    are_labels = len(set(labels)) == len(labels) and len(set(names)) == len(names)
    numbered = any(map(value_shapes.is_value, names)) or any(map(str.isdigit, corner))
    is_corner = not corner or chooser.knows(corner) or bool(across) or not numbered
    is_wide = len(names) > 2 or is_binary or not corner or bool(across)
    if not (are_marks and are_labels and is_corner and is_wide):
        return None
    if chooser.given.get("item") not in (None, corner, label + 1, str(label + 1)):
        if len(names) < 4 and not is_binary:
            return None
        raise OptionError(
            f"{name} is a grid, with no one column of items. Leave out `item_column`. If it has "
            'a row for each like after all, pass `layout` "rows".'
        )
    return replace(shape, layout=_which_way(corner, across, labels, names, chooser, name))


def _names_fields(names: Sequence[str], chooser: Chooser) -> bool:
    """A grid may well have an item called "Book" or "Time", but not many."""
    some = names[:_SAMPLED_COLUMNS]
    if any(map(usual_names.is_id_of_user_or_item, some)):
        return True
    return 4 * sum(usual_names.is_known(each, False) for each in some if not is_total(each)) >= len(
        some
    )


def _mostly_yes_or_no(cells: Sequence[str], share: float) -> bool:
    return bool(cells) and _are(f"{_YES}|{_NO}", pa.array(cells, pa.string())).mean() >= share


def _ends_in_counts(rows: Table, first: int, end: int) -> bool:
    """Whether rows of letters, such as x, each end in their number."""
    lettered = [
        row for row in rows if len(row) >= end and not any(map(str.isdigit, row[first : end - 1]))
    ]
    counted = sum(row[end - 1] == str(sum(map(bool, row[first : end - 1]))) for row in lettered)
    return counted >= max(len(rows) - 1, 2)


def _which_way(
    corner: str,
    across: str,
    labels: Sequence[str],
    names: Sequence[str],
    chooser: Chooser,
    name: str,
) -> str:
    """By what the caller named, the corner, labels such as "User 1", or the earlier data."""
    down = [re.split(r"[/\\]", corner)[0], re.sub(r"\d", "", labels[0])]
    along = [across, re.sub(r"\d", "", names[0])]
    ways = [(role, GRIDS[place]) for place, role in enumerate(("user", "item"))]
    for role, way in ways:
        if role in chooser.given:
            return way
    for on_rows, on_columns in zip(down, along, strict=True):
        for place, (role, way) in enumerate(ways):
            if usual_names.could_label(role, on_rows):
                return way
            if usual_names.could_label(role, on_columns):
                return GRIDS[1 - place]
    if chooser.earlier_layout in GRIDS:
        return chooser.earlier_layout
    raise DataError(
        f"{name} is a grid, with {quoted(labels[0])} down the side and {quoted(names[0])} along "
        f'the top. Pass `layout` "{GRIDS[0]}" if each row is a user, or "{GRIDS[1]}" if it is an '
        "item."
    )


def grid_part(
    shape: Shape, header: Sequence[str] | None, cells: Cells, name: str, unit: str, chooser: Chooser
) -> Part:
    """A grid is read whole, since its last row may be totals and any cell may be a rating."""
    pieces, height = [], 0
    for block in cells():
        values, row, column = flat_cells(block.columns[0])
        values, lines = to_text(values).cast(pa.large_string()), np.asarray(block.lines)
        if header is not None and (column >= len(header)).any():
            line = int(lines[row[column >= len(header)][0]])
            raise DataError(f"{name}, {unit} {line}: there are more values than names above them.")
        down = pa.array(height + 1 + np.arange(len(lines)))
        if shape.label is not None:
            down = labels_of(values, row, column == shape.label, len(lines))
        kept = (column >= shape.first) & (column < (shape.end or np.inf)) & ~_are(_NO, values)
        entries = {"down": down.take(row[kept]), "column": column[kept], "line": lines[row[kept]]}
        pieces.append(pa.table({**entries, "value": values.filter(kept)}))
        height += len(lines)
    table = _without_totals(pa.concat_tables(pieces).combine_chunks())
    down, column, lines, values = (each.combine_chunks() for each in table.columns)
    if shape.label is None and shape.layout == GRIDS[0]:
        down = chooser.row_numbers.take(height).take(pc.subtract(down, 1))
    along = pc.add(column, 1) if header is None else pa.array(header, pa.string()).take(column)
    is_yes = _are(_YES, values)
    if not is_yes.all():  # Among ratings, a letter is a like with no rating.
        values = pc.if_else(is_yes & ~_are(r"\d.*", values), None, values)
    part = entries_part(down, along, None if is_yes.all() else values, shape.layout, name, chooser)

    def blocks(wanted: list[int]) -> Iterator[Block]:
        return (replace(block, lines=np.asarray(lines)) for block in part.blocks(wanted))

    return replace(part, blocks=blocks, unit=unit)


def _without_totals(entries: pa.Table) -> pa.Table:
    """The last row is totals if it says so, or if it alone has numbers above 1."""
    if not len(entries):
        return entries
    is_last = pc.equal(entries["line"], entries["line"][-1]).to_numpy()
    values = entries["value"].combine_chunks()
    are_letters = _are(_YES, values) & ~_are(r"\d.*", values)
    counts_letters = are_letters[~is_last].all() and not (
        is_last.all() or are_letters[is_last].any()
    )
    is_totals = is_total(str(entries["down"][-1].as_py())) or counts_letters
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
    """The values are ratings, unless the caller asks for them as quantities."""
    columns = [down, along] if layout == GRIDS[0] else [along, down]
    roles: tuple[str, ...] = ("user", "item")
    role = chooser.role_of_values()
    if values is not None or role:
        columns.append(pa.array(np.ones(len(down))) if values is None else values)
        roles = (*roles, role or "rating")
    part = columns_part(columns, roles, name)
    header = ["user", "item", VALUES][: len(roles)]
    return replace(
        part, header=header, layout=layout, named=("user", "item", *filter(None, [role]))
    )

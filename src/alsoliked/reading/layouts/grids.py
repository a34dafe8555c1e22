"""Whether a table is a grid of users and items, and which way round."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from alsoliked.errors import DataError, OptionError
from alsoliked.reading.columns import usual_names, value_shapes
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.layouts.grid_cells import is_total, share_of_yes_or_no
from alsoliked.reading.layouts.list_evidence import trimmed
from alsoliked.reading.layouts.shape import BY_ITEM, BY_USER, GRIDS, Shape, Table
from alsoliked.text import quoted

SAMPLED_COLUMNS = 100


@dataclass(frozen=True)
class _Sample:
    """The top left of what may be a grid."""

    corner: str
    labels: list[str]  # Down the side.
    names: list[str]  # Along the top.
    columns: list[list[str]]  # Under each name, the cells that are filled.
    across: str  # What the names are, where a frame says so.

    @cached_property
    def cells(self) -> list[str]:
        return [cell for column in self.columns for cell in column]

    @cached_property
    def is_binary(self) -> bool:
        return share_of_yes_or_no(self.cells) >= 0.7

    @property
    def has_labels(self) -> bool:
        """If not, the first column is an item's too, and each row is a basket."""
        are_marks = self.is_binary and share_of_yes_or_no(list(filter(None, self.labels))) == 1
        return not (self.corner and are_marks) or usual_names.is_known(self.corner, False)

    def is_grid(self) -> bool:
        names, is_named = self.names, bool(self.across) or usual_names.is_known(self.corner, False)
        if len(set(names)) < len(names) or not all(map(_are_marks, self.columns)):
            return False
        has_numbers_on_top = any(map(value_shapes.is_value, [self.corner, *names]))
        if not self.has_labels:
            return not has_numbers_on_top
        if len(set(self.labels)) < len(self.labels) and not (self.is_binary and is_named):
            return False
        if self.across:
            return bool(self.cells)
        if not (self.is_binary or value_shapes.are_stars(self.cells)):
            return False
        if not self.corner:
            return True
        # Otherwise this may be a first like with no header above it, or a table of a few numbers.
        is_header = is_named or not (has_numbers_on_top or re.search(r"\d", self.corner))
        return is_header and (self.is_binary or len(names) > 2)


def _are_marks(cells: list[str]) -> bool:
    return not cells or value_shapes.are_numbers(cells) or share_of_yes_or_no(cells) >= 0.5


def grid_shape(
    header: Sequence[str], body: Table, chooser: Chooser, name: str, across: str = ""
) -> Shape | None:
    """None unless the rows are a grid under this header. `across` says what its columns are."""
    is_told, header = chooser.layout in GRIDS, trimmed(header)
    rows = [[cell.strip() for cell in row] for row in body if any(map(str.strip, row))]
    if chooser.catalogue or not (rows and header) or (chooser.layout and not is_told):
        return None
    if chooser.header is None and header[0] and value_shapes.are_all_stars(header):
        return None  # That is a row of marks itself.
    label, end = _label_column(header, rows, chooser), len(header)
    if not is_told and not _could_be_ids(header[label + 1 :]):
        return None
    if is_total(header[-1]) or _end_in_counts(rows, label + 1, end):
        end -= 1
    places = range(label + 1, end)[:SAMPLED_COLUMNS]
    sample = _Sample(
        "".join(header[label : label + 1]),
        ["".join(row[label : label + 1]) for row in rows],
        [header[place] for place in places],
        [[row[place] for row in rows if place < len(row) and row[place]] for place in places],
        across,
    )
    if not (is_told or (sample.names and sample.is_grid())):
        return None
    if not sample.has_labels:
        return Shape(chooser.layout or BY_USER, first=label, end=end)
    names_of_labels = (sample.corner, label + 1, str(label + 1))
    if not is_told and chooser.given.get("item") not in (None, *names_of_labels):
        if len(sample.names) < 4 and not sample.is_binary:
            return None
        raise OptionError(
            f"{name} is a grid, with no one column of items. Leave out `item_column`. If it has "
            'a row for each like after all, pass `layout` "rows".'
        )
    _refuse_other_numbers(sample, name)
    layout = chooser.layout or _which_way(sample, chooser, name)
    return Shape(layout, label=label, first=label + 1, end=end)


def _label_column(header: list[str], rows: Table, chooser: Chooser) -> int:
    """The one that the caller named for a grid's rows, or else the first that is filled."""
    role = "item" if chooser.layout == BY_ITEM else "user"
    if chooser.layout and role in chooser.given:
        return chooser.position_in(header, role)
    return min(next(at for at, cell in enumerate(row) if cell) for row in [header, *rows])


def _could_be_ids(names: Sequence[str]) -> bool:
    """A grid may well have an item called "Book" or "Time", but not many."""
    some = [each for each in names[:SAMPLED_COLUMNS] if not is_total(each)]
    if len(some) < 2 or "" in names or any(map(usual_names.is_id_of_user_or_item, some)):
        return False
    return 4 * sum(usual_names.is_known(each, False) for each in some) < len(some)


def _end_in_counts(rows: Table, first: int, end: int) -> bool:
    """Whether rows of ticks each end in their number."""
    counted = 0
    for row in rows:
        *ticks, last = row[first:end] or [""]
        counted += not any(map(str.isdigit, ticks)) and last == str(sum(map(bool, ticks)))
    return counted >= max(len(rows) - 1, 2)


def _refuse_other_numbers(sample: _Sample, name: str) -> None:
    others = [
        place
        for place, cells in enumerate(sample.columns)
        if cells and share_of_yes_or_no(cells) < 1
    ]
    if len(others) == 1 < len(sample.names) - 1 and len(sample.labels) > 2:
        cells = sample.columns[others[0]]
        if len(cells) > 2 and not share_of_yes_or_no(cells) and not value_shapes.are_stars(cells):
            raise DataError(
                f"{name} is a grid of yes and no, but its column {quoted(sample.names[others[0]])} "
                f"has values such as {quoted(cells[0])}. Delete that column."
            )


def _which_way(sample: _Sample, chooser: Chooser, name: str) -> str:
    """By what the caller named, the corner, labels such as "User 1", or the earlier data."""
    ways = {"user": BY_USER, "item": BY_ITEM}
    for role in ways:
        if role in chooser.given:
            return ways[role]
    first_label, first_name = (re.sub(r"\d", "", each[0]) for each in (sample.labels, sample.names))
    for down, along in (
        (re.split(r"[/\\]", sample.corner)[0], sample.across),
        (first_label, first_name),
    ):
        for role, other in (("user", "item"), ("item", "user")):
            if usual_names.could_label(role, down) or usual_names.could_label(other, along):
                return ways[role]
    if chooser.earlier_layout in GRIDS:
        return chooser.earlier_layout
    raise DataError(
        f"{name} is a grid, with {quoted(sample.labels[0])} down the side and "
        f'{quoted(sample.names[0])} along the top. Pass `layout` "{BY_USER}" if each row is a '
        f'user, or "{BY_ITEM}" if it is an item.'
    )

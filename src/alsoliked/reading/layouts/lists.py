"""Rows that list items: after a user, or alone as a basket."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from alsoliked.arrays import starts
from alsoliked.errors import DataError
from alsoliked.reading.columns import usual_names, value_shapes
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.layouts.shape import Cells, Shape, Table, flat_cells, labels_of
from alsoliked.reading.parts import Block, Part
from alsoliked.text import quoted

_MOST_FIELDS = 6  # A row for one event has no more, where there is no header to name them.
_ENOUGH_ROWS = 20


def list_shape(
    header: Sequence[str] | None, body: Table, chooser: Chooser, name: str, spaced: bool = False
) -> Shape | None:
    """None unless the rows are lists. `spaced` is for text that only spaces separate."""
    rows = [row for row in map(_trimmed, body) if row]
    is_told = chooser.layout in ("lists", "baskets")
    if not rows or (not is_told and (chooser.layout or "item" in chooser.given)):
        return None
    if header is not None:
        return _under_header(header, rows, chooser, is_told)
    if _start_with_their_length(rows) and chooser.layout != "lists":
        return Shape("baskets", first=1)
    layout = chooser.layout or (
        chooser.earlier_layout if chooser.earlier_layout == "baskets" else None
    )
    if layout is None and "user" not in chooser.given and are_lists(rows, spaced):
        layout = _what_comes_first(rows, spaced or chooser.splits_lists, name)
    if layout is None and chooser.splits_lists:
        layout = "lists"
    if layout is None:
        if _are_spread(rows) and "user" not in chooser.given:
            raise _in_doubt(name, rows, 'be one like ("rows"), a user\'s list ("lists")')
        return None
    return Shape("baskets") if layout == "baskets" else Shape("lists", label=0, first=1)


def _trimmed(row: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _in_doubt(name: str, rows: Table, choices: str) -> DataError:
    longest = max(rows[:5], key=len)
    return DataError(
        f"Each row of {name}, such as {quoted(', '.join(longest))}, could "
        f'{choices} or a basket with no user ("baskets"). Say which with `layout`.'
    )


def first_numbered(header: Sequence[str]) -> int | None:
    """Where a header ends in a run such as Item 1, Item 2."""
    names = _trimmed(header)
    stems = [re.fullmatch(r"(\D*)\d+", usual_names.plain(each)) for each in names]
    first = len(names)
    while first and (stem := stems[first - 1]) and stems[-1] and stem[1] == stems[-1][1]:
        first -= 1
    return first if len(names) - first > 1 else None


def _under_header(
    header: Sequence[str], rows: Table, chooser: Chooser, is_told: bool
) -> Shape | None:
    first, named = first_numbered(header), len(_trimmed(header))
    if first is None and max(map(len, rows)) > named:
        first = named - 1
    if not is_told:
        lists = [["", *row[first:]] for row in rows]
        stem = re.sub(r"\d", "", header[first or 0])
        is_sure = usual_names.is_usual("item", stem) and stem != header[first or 0]
        others = [] if _start_with_their_length(rows) else header[: first or 0]
        if first is None or any(usual_names.candidates("item", others)):
            return None
        if not (is_sure or _are_spread(lists) or chooser.splits_lists):
            return None
    if first is None:
        first = 0 if chooser.layout == "baskets" else 1
        first = next((tier[0] for tier in usual_names.candidates("item", header) if tier), first)
    label = chooser.user_among(header[:first])
    if label is None and first == 1 and not _start_with_their_length(rows):
        label = 0
    if label is None or chooser.layout == "baskets":
        return Shape("baskets", first=first)
    return Shape("lists", label=label, first=first)


def _start_with_their_length(rows: Table) -> bool:
    is_telling = len(rows) > 2 and len(set(map(len, rows))) > 1
    return is_telling and all(row[0] == str(len(row) - 1) for row in rows)


def are_lists(rows: Table, spaced: bool) -> bool:
    """Whether rows without a header each list items, as opposed to being one event."""
    rows = [row for row in map(_trimmed, rows) if row]
    widths = Counter(map(len, rows))
    widest, alike = max(widths, default=0), max(widths.values(), default=0)
    later = [[row[at] for row in rows if len(row) > at and row[at]] for at in range(1, widest)]
    fields = [value_shapes.are_a_field(values) for values in later[1:]]
    if not rows or sum("" in row for row in rows) > len(rows) / 5:
        return False
    is_ragged, firsts_repeat = alike <= 0.8 * len(rows), len({row[0] for row in rows}) < len(rows)
    if widest <= 2:
        return widths[1] > max(1, len(rows) / 10) and _shared_firsts(rows) >= 0.25
    # Ratings or times may be missing here and there, but then the rows have few lengths.
    stars = sum(map(value_shapes.are_stars, later[1:]))
    are_gaps = stars < 2 and not widths[1] and (2 * widths[widest] > len(rows) or not spaced)
    if all(fields) and widest <= _MOST_FIELDS and (are_gaps or not is_ragged):
        return False
    if spaced and (is_ragged or not firsts_repeat):
        return len(widths) > 1 or not any(fields)
    if _are_spread(rows):
        return len(widths) > 1 or _shared_firsts(rows) >= 0.25
    # In a sample of a large catalogue few items recur, and numbers may recur by chance.
    return is_ragged and (
        len(widths) > 3
        or (not firsts_repeat and not any(fields))
        or (len(widths) > 2 and _shared_firsts(rows) >= 0.25)
    )


def _are_spread(rows: Table) -> bool:
    """Whether the words of the second column and of those after it are the same words."""
    columns = defaultdict(set)
    for row in rows:
        for place, cell in enumerate(row[1:], 1):
            if cell and row.count(cell) == 1 and not value_shapes.is_value(cell):
                columns[cell].add(place)
    second = [places for places in columns.values() if 1 in places]
    return sum(len(places) > 1 for places in second) > len(second) / 10


def _shared_firsts(rows: Table) -> float:
    """The share of the rows' first values that are found later in some row too."""
    firsts = {row[0] for row in rows}
    return len(firsts & {cell for row in rows for cell in row[1:]}) / len(firsts)


def _what_comes_first(rows: Table, spaced: bool, name: str) -> str:
    """A user starts one row and is found nowhere else. An item starts several, and is in others."""
    firsts, shared = [row[0] for row in rows], _shared_firsts(rows)
    repeat, some_alone = len(set(firsts)) < len(firsts), any(len(row) == 1 for row in rows)
    uses = Counter(cell for row in rows for cell in row[1:])
    recurring = sum(count > 1 for count in uses.values()) / len(uses)
    layout = None
    if all(cell.isdecimal() and len(cell) < 19 for row in rows for cell in row if cell):
        # Users and items may both be numbered from 1, so only the order tells.
        numbers = [[int(cell) for cell in row if cell] for row in rows]
        ascending = all(a <= b for a, b in pairwise(row[0] for row in numbers))
        each_sorted = all(a < b for row in numbers for a, b in pairwise(row))
        if shared >= 0.25 and (repeat or some_alone) and (each_sorted or min(numbers)[0] >= 10_000):
            layout = "baskets"
        elif ascending or not (repeat or some_alone) or (not shared and recurring > 0.1):
            layout = "lists"
    elif shared >= min(0.25, recurring) and shared and (repeat or some_alone):
        layout = "baskets"
    elif (not repeat and len(rows) >= _ENOUGH_ROWS and recurring > 0.1) or (
        shared < 0.05 and (spaced or not repeat) and (recurring > 0.1 or not some_alone)
    ):
        layout = "lists"
    if layout is None:
        raise _in_doubt(name, rows, 'be a user and their items ("lists")')
    return layout


def lists_part(shape: Shape, cells: Cells, name: str, unit: str, chooser: Chooser) -> Part:
    def blocks(wanted: list[int]) -> Iterator[Block]:
        for block in cells():
            (values, row, column), height = flat_cells(block.columns[0]), len(block.lines)
            if shape.label is None:
                users = chooser.row_numbers.take(height)
            else:
                users = labels_of(values, row, column == shape.label, height)
            is_item = column >= shape.first
            cuts = starts(np.bincount(row[is_item], minlength=height))
            items = pa.LargeListArray.from_arrays(cuts, values.filter(is_item))
            yield Block([users, items], block.lines, block.skipped)

    named = () if shape.label is None else ("user",)
    return Part(name, None, [], blocks, unit, ("user", "item"), layout=shape.layout, named=named)

"""Rows that list items: after a user, or alone as a basket."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import starts
from alsoliked.errors import DataError
from alsoliked.reading.columns import usual_names, value_shapes
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.layouts.list_evidence import PADDING, ListEvidence, trimmed
from alsoliked.reading.layouts.shape import Cells, Shape, Table, flat_cells, labels_of
from alsoliked.reading.parts import Block, Part
from alsoliked.reading.values.arrow_columns import is_text
from alsoliked.text import quoted


def list_shape(
    header: Sequence[str] | None, body: Table, chooser: Chooser, name: str, spaced: bool = False
) -> Shape | None:
    """None unless the rows are lists. `spaced` is for text that only spaces separate."""
    evidence = ListEvidence(body, spaced or chooser.splits_lists)
    is_told = chooser.layout in ("lists", "baskets")
    if not evidence.rows or (not is_told and (chooser.layout or "item" in chooser.given)):
        return None
    if header is not None:
        first = _first_item(header, evidence, chooser)
        return None if first is None else _under_header(header, first, evidence, chooser)
    if evidence.start_with_their_length and chooser.layout != "lists":
        return Shape("baskets", first=1)
    if max(evidence.lengths) == 1:
        _refuse_baskets_in_cells(evidence.rows, chooser, name)
    layout = chooser.layout or _layout_found(evidence, chooser, name)
    if layout is None:
        return None
    return Shape("baskets") if layout == "baskets" else Shape("lists", label=0, first=1)


def _layout_found(evidence: ListEvidence, chooser: Chooser, name: str) -> str | None:
    if chooser.earlier_layout == "baskets":
        return "baskets"
    may_be_lists = "user" not in chooser.given
    if may_be_lists and evidence.are_lists:
        if layout := evidence.layout():
            return layout
        choices = 'a user and their items ("lists")'
    elif chooser.splits_lists:
        return "lists"
    elif may_be_lists and evidence.are_spread:
        choices = 'one like ("rows"), a user\'s list ("lists")'
    else:
        return None
    longest = max(evidence.rows[:5], key=len)
    example = quoted(", ".join(longest))
    raise DataError(
        f"Each row of {name}, such as {example}, could be {choices} or a basket with no user "
        '("baskets"). Say which with `layout`.'
    )


def _refuse_baskets_in_cells(rows: Table, chooser: Chooser, name: str) -> None:
    cells = [cell for (cell,) in rows]
    separator = next((each for each in ",;|" if value_shapes.hold_lists(cells, each)), None)
    if separator and chooser.may_hold_lists:
        raise DataError(
            f'Each row of {name} seems to be a basket in one cell. Pass `layout` "baskets" with '
            f'`item_separator` "{separator}".'
        )


def first_numbered(header: Sequence[str]) -> int | None:
    """Where a header ends in a run such as Item 1, Item 2."""
    stems = [re.fullmatch(r"(\D*)\d+", usual_names.plain(each)) for each in trimmed(header)]
    first = len(stems)
    while first and (stem := stems[first - 1]) and stems[-1] and stem[1] == stems[-1][1]:
        first -= 1
    return first if len(stems) - first > 1 else None


def _first_item(header: Sequence[str], evidence: ListEvidence, chooser: Chooser) -> int | None:
    """Where the items start: under numbered names, or under a last name that they run on from."""
    numbered, named = first_numbered(header), len(trimmed(header))
    first = named - 1 if numbered is None and max(evidence.lengths) > named else numbered
    if chooser.layout and first is None:
        usual = next((tier[0] for tier in usual_names.candidates("item", header) if tier), None)
        return usual if usual is not None else 0 if chooser.layout == "baskets" else 1
    if chooser.layout or first is None:
        return first
    if not evidence.start_with_their_length and any(usual_names.candidates("item", header[:first])):
        return None
    cells = [cell for row in evidence.rows for cell in row[first:] if cell]
    is_named = numbered is not None and usual_names.is_usual(
        "item", re.sub(r"\d", "", header[first])
    )
    are_spread = ListEvidence([["", *row[first:]] for row in evidence.rows]).are_spread
    are_items = (is_named or are_spread or chooser.splits_lists) and not value_shapes.are_yes_no(
        cells
    )
    return first if are_items else None


def _under_header(
    header: Sequence[str], first: int, evidence: ListEvidence, chooser: Chooser
) -> Shape:
    label = chooser.user_among(header[:first])
    if label is None and first == 1 and not evidence.start_with_their_length:
        label = 0
    if label is None or chooser.layout == "baskets":
        return Shape("baskets", first=first)
    return Shape("lists", label=label, first=first)


def lists_part(shape: Shape, cells: Cells, name: str, unit: str, chooser: Chooser) -> Part:
    def blocks(wanted: list[int]) -> Iterator[Block]:
        for block in cells():
            (values, row, column), height = flat_cells(block.columns[0]), len(block.lines)
            if shape.label is None:
                users = chooser.row_numbers.take(height)
            else:
                users = labels_of(values, row, column == shape.label, height)
            is_item = column >= shape.first
            if is_text(values):
                is_item &= ~pc.is_in(pc.ascii_lower(values), pa.array(PADDING)).to_numpy(False)
            cuts = starts(np.bincount(row[is_item], minlength=height))
            items = pa.LargeListArray.from_arrays(cuts, values.filter(is_item))
            yield Block([users, items], block.lines, block.skipped)

    named = () if shape.label is None else ("user",)
    return Part(name, None, [], blocks, unit, ("user", "item"), layout=shape.layout, named=named)

"""Whether a table has a header, and on which row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from alsoliked.errors import DataError
from alsoliked.reading.columns import usual_names, value_shapes
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.text import quoted

MOST_TITLE_ROWS = 50

Table = Sequence[Sequence[str]]


def find_header(rows: Table, chooser: Chooser, name: str) -> int | None:
    """The row that names the columns, if one does. A row of data is never taken for a title."""
    filled = {place: sum(bool(cell.strip()) for cell in row) for place, row in enumerate(rows)}
    wide = [place for place, cells in filled.items() if cells > 1]
    if chooser.header is False or not wide:
        return None
    for number, place in enumerate(wide[:MOST_TITLE_ROWS]):
        if chooser.is_header(rows[place]):
            above = [rows[each] for each in wide[:number] if filled[each] >= filled[place]]
            if not any(_recurs(row, rows) for row in above):
                return place
            break
    first, rest = rows[wide[0]], [rows[place] for place in wide[1:]]
    if chooser.header:
        return wide[0]
    if _recurs(first, rest) or any(value_shapes.is_value(cell) for cell in first):
        return None
    known = [cell for cell in first if chooser.knows(cell)]
    if value_shapes.heads_its_columns(first, rest, bool(known)) or any(
        map(chooser.is_surely_a_name, known)
    ):
        return wide[0]
    # Such as a product called "Book", or a header in words that are not known here.
    if any(usual_names.is_usual("item", cell) for cell in known) or _stands_apart(first, rest):
        raise DataError(
            f"The first row of {name}, {quoted(', '.join(first))}, could be a header or a like. "
            "Say which with `header`, true or false."
        )
    return None


def _stands_apart(first: Sequence[str], rest: Table) -> bool:
    """Whether a row of words, none of which recurs, lies above more than a couple of likes."""
    if any(map(str.isdigit, "".join(first))):
        return False
    distinct = {tuple(row[:2]) for row in rest}
    uses = Counter(pair for row in distinct for pair in enumerate(row))
    return len(distinct) > 2 or max(uses.values(), default=0) > 1


def _recurs(row: Sequence[str], others: Table) -> bool:
    """Whether one of a row's values is found again in its column, as ids are and names are not."""
    return any(
        cell.strip() and cell.strip() == below.strip()
        for other in others
        if other != row
        for cell, below in zip(row, other, strict=False)
    )

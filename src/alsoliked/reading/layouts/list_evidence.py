"""What a sample of rows says about being lists of items, and about what comes first in each."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from alsoliked.reading.columns import value_shapes
from alsoliked.reading.layouts.shape import Table

PADDING = ("nan", "null", "n/a")  # As programs write the cells that a short row lacks.

_MOST_FIELDS = 6  # A row for one event has no more, where there is no header to name them.
_ENOUGH_ROWS = 20
_MANY, _SOME = 0.25, 0.1  # Shares of the values.
_LONG_NUMBER = 10_000  # Users and items with such ids do not share them by chance.


def trimmed(row: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and cells[-1].lower() in ("", *PADDING):
        cells.pop()
    return cells


class ListEvidence:
    """`spaced` is for text that only spaces separate, in which lists are usual."""

    def __init__(self, rows: Table, spaced: bool = False) -> None:
        self.rows, self.spaced = list(filter(None, map(trimmed, rows))), spaced
        self.lengths = Counter(map(len, self.rows))
        self.firsts = {row[0] for row in self.rows}
        self.firsts_repeat = len(self.firsts) < len(self.rows)

    @cached_property
    def _later_cells(self) -> Counter[str]:
        return Counter(cell for row in self.rows for cell in row[1:])

    @cached_property
    def shared_firsts(self) -> float:
        """The share of the first values that are found later in some row too."""
        return len(self.firsts & self._later_cells.keys()) / len(self.firsts)

    @property
    def start_with_their_length(self) -> bool:
        is_telling = len(self.rows) > 2 and len(self.lengths) > 1
        return is_telling and all(row[0] == str(len(row) - 1) for row in self.rows)

    @cached_property
    def are_spread(self) -> bool:
        """Whether the words of the second column are found in those after it."""
        columns = defaultdict(set)
        for row in self.rows:
            uses = Counter(row)
            for place, cell in enumerate(row[1:], 1):
                if cell and uses[cell] == 1:
                    columns[cell].add(place)
        second = [
            cell for cell in columns if 1 in columns[cell] and not value_shapes.is_value(cell)
        ]
        return sum(len(columns[cell]) > 1 for cell in second) > _SOME * len(second)

    @cached_property
    def are_lists(self) -> bool:
        """As opposed to each being one event."""
        rows, lengths = self.rows, self.lengths
        if not rows or sum("" in row for row in rows) > len(rows) / 5:  # Lists have no gaps.
            return False
        longest, is_ragged = max(lengths), max(lengths.values()) <= 0.8 * len(rows)
        if longest <= 2:
            return lengths[1] > max(1, _SOME * len(rows)) and self.shared_firsts >= _MANY
        places = range(2, min(longest, _MOST_FIELDS + 1))
        later = [[row[at] for row in rows if len(row) > at and row[at]] for at in places]
        fields = list(map(value_shapes.are_a_field, later))
        # A rating or a time may be missing here and there, but an item never is.
        is_mostly_whole = 2 * lengths[longest] > len(rows) or not self.spaced
        has_gaps = (
            sum(map(value_shapes.are_stars, later)) < 2 and not lengths[1] and is_mostly_whole
        )
        if all(fields) and longest <= _MOST_FIELDS and (has_gaps or not is_ragged):
            return False
        if self.spaced and (is_ragged or not self.firsts_repeat):
            return len(lengths) > 1 or not any(fields)
        if self.are_spread:
            return len(lengths) > 1 or self.shared_firsts >= _MANY
        # In a sample of a large catalogue few items recur, and numbers may recur by chance.
        if not is_ragged:
            return False
        if len(lengths) > 3 or (len(lengths) > 2 and self.shared_firsts >= _MANY):
            return True
        return not self.firsts_repeat and not any(fields)

    def layout(self) -> str | None:
        """For lists: "lists" or "baskets", or None if they could be either.

        A user starts one row and is found nowhere else. An item starts several or stands alone,
        and is found in other rows.
        """
        uses = self._later_cells.values()
        recurring = sum(count > 1 for count in uses) / len(uses)
        if all(
            cell.isdecimal() and len(cell) < 19 for row in self.rows for cell in filter(None, row)
        ):
            return self._layout_of_numbers(recurring > _SOME)
        shared, some_alone = self.shared_firsts, self.lengths[1] > 0
        if shared and shared >= min(_MANY, recurring) and (self.firsts_repeat or some_alone):
            return "baskets"
        if not self.firsts_repeat and len(self.rows) >= _ENOUGH_ROWS and recurring > _SOME:
            return "lists"
        are_apart = shared < _SOME / 2 and (recurring > _SOME or not some_alone)
        return "lists" if are_apart and (self.spaced or not self.firsts_repeat) else None

    def _layout_of_numbers(self, items_recur: bool) -> str | None:
        """Users and items may both be numbered from 1, so mostly their order has to tell."""
        rows = [[int(cell) for cell in row if cell] for row in self.rows]
        are_sorted = all(a < b for row in rows for a, b in pairwise(row))
        could_be_items = self.firsts_repeat or self.lengths[1] > 0
        if (
            could_be_items
            and self.shared_firsts >= _MANY
            and (are_sorted or min(rows)[0] >= _LONG_NUMBER)
        ):
            return "baskets"
        if not could_be_items or (items_recur and not self.shared_firsts and not are_sorted):
            return "lists"
        are_in_order = all(one[0] <= other[0] for one, other in pairwise(rows))
        return "lists" if are_in_order and not (are_sorted and self.firsts_repeat) else None

"""Counting sorts, which put the likes in the order that the two loops need."""

from __future__ import annotations

from alsoliked.arrays import Array
from alsoliked.kernels.jit import kernel, prefetch, unsigned

_AHEAD = 16


@kernel
def count_keys(keys: Array, counts: Array) -> None:
    """Add one to `counts[key]` for each key."""
    for key in keys:
        counts[key] += 1


@kernel
def sort_by_key(members: Array, keys: Array, cursor: Array, out: Array) -> None:
    """Stable sort of `members` by `keys[member]`; `cursor` holds where each key's run starts."""
    for member in members:
        key = keys[member]
        out[unsigned(cursor[key])] = member
        cursor[key] += 1


@kernel
def decimal_order(out: Array) -> None:
    """Fill `out` with the numbers below its length, sorted as text: 0, 1, 10, 100, 11, ..."""
    number = 1
    for place in range(1, len(out)):
        out[place] = number
        if number * 10 < len(out):
            number *= 10
        else:
            while number % 10 == 9 or number + 1 == len(out):
                number //= 10
            number += 1


@kernel
def transpose(
    start: Array, columns: Array, order: Array, first: int, last: int, cursor: Array, out: Array,
    origin: Array,
) -> None:  # fmt: skip
    """Write each row `order[r]`, as the number r, into its columns, from r = first to before last.

    With `last` below `first` it goes down, and so do the cursors. Two threads can thus fill each
    column from both ends.
    cursor: where in `out` each column's next entry goes.
    origin: beside `out`, the place each entry came from; may be empty.
    """
    way, end = 1 if first <= last else -1, len(order) - 1
    for number in range(first, last, way):
        prefetch(columns, start[order[unsigned(max(min(number + way * _AHEAD, end), 0))]])
        row = unsigned(order[unsigned(number)])
        for place in range(unsigned(start[row]), unsigned(start[row + unsigned(1)])):
            column = columns[place]
            target = cursor[column]
            cursor[column] = target + way
            out[target] = number
            if len(origin):
                origin[target] = place

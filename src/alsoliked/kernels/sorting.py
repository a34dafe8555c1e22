"""The sorts that put the likes in the order that the two loops need."""

from __future__ import annotations

from alsoliked.arrays import Array, Sparse
from alsoliked.kernels.jit import inline_step, kernel, signed, unsigned
from alsoliked.kernels.keys import sort_keys
from alsoliked.kernels.processor import prefetch

# Where each run's next entry goes; the runs; and beside them, unless empty, where each came from.
# With `last` below `first` a kernel goes down, and so do the cursors. Two threads can thus fill
# each run from both ends.
Filling = tuple[Array, Array, Array]

_AHEAD = 16
_BITS = 31  # Enough for a column's number or an entry's place.
_MOST = 2**_BITS - 1


@kernel
def count_keys(keys: Array, counts: Array) -> None:
    """Add one to `counts[key]` for each key."""
    for key in keys:
        counts[key] += 1


@inline_step
def _place(key: int, value: int, source: int, way: int, filling: Filling) -> None:
    cursor, out, origin = filling
    target = cursor[key]
    cursor[key] = target + way
    out[target] = value
    if len(origin):
        origin[target] = source


@kernel
def group(keys: Array, values: Array, first: int, last: int, filling: Filling) -> None:
    """Put the values from `first` to before `last` in the runs of their keys."""
    cursor, out, origin = filling
    way, end = 1 if first <= last else -1, len(keys) - 1
    for place in range(first, last, way):
        prefetch(cursor, keys[unsigned(min(max(place + way * 2 * _AHEAD, 0), end))])
        coming = cursor[keys[unsigned(min(max(place + way * _AHEAD, 0), end))]]
        prefetch(out, coming)
        if len(origin):
            prefetch(origin, coming)
        _place(keys[unsigned(place)], values[unsigned(place)], place, way, filling)


@kernel
def transpose(rows: Sparse, first: int, last: int, filling: Filling) -> None:
    """Put the numbers of the rows from `first` to before `last` in the runs of their columns."""
    start, columns = rows
    way = 1 if first <= last else -1
    for row in range(first, last, way):
        for place in range(unsigned(start[unsigned(row)]), unsigned(start[unsigned(row + 1)])):
            _place(columns[place], row, place, way, filling)


@kernel
def sort_by_key(members: Array, keys: Array, cursor: Array, out: Array) -> None:
    """Stable sort of `members` by `keys[member]`; `cursor` holds where each key's run starts."""
    for member in members:
        key = keys[member]
        out[unsigned(cursor[key])] = member
        cursor[key] += 1


@kernel
def measure(start: Array, sizes: Array) -> None:
    """Set `sizes` to the length of each row."""
    for row in range(unsigned(len(sizes))):
        sizes[row] = start[row + unsigned(1)] - start[row]


@kernel
def invert(order: Array, out: Array) -> None:
    for place in range(unsigned(len(order))):
        out[order[place]] = place


@kernel
def decimal_order(out: Array) -> None:
    """Fill `out` with the numbers below its length, sorted as text: 0, 1, 10, 100, 11, ..."""
    number, place, count = 1, 1, len(out)
    while place < count:
        # Numbers too large to be followed by a longer one come in runs, up to the next 9.
        run = 1 if number * 10 < count else min(10 - number % 10, count - number)
        for step in range(run):
            out[unsigned(place + step)] = number + step
        place, number = place + run, number + run - 1
        if number * 10 < count:
            number *= 10
        else:
            while number % 10 == 9 or number + 1 == count:
                number //= 10
            number += 1


@kernel
def starts_in_order(sizes: Array, order: Array, out: Array) -> None:
    """Where each row starts once the rows are in `order`, and where the last one ends."""
    total = out[0] = 0
    for place in range(len(order)):
        total += sizes[order[unsigned(place)]]
        out[unsigned(place + 1)] = total


@kernel
def renumber(
    rows: Sparse, order: Array, renamed: Array, first: int, last: int, keys: Array, out: Sparse,
    origin: Array,
) -> None:  # fmt: skip
    """For r in `first:last`, make row r of `out` from row `order[r]`, renamed and ascending.

    keys: see `key_space`, for at least the longest row. out: its starts are given.
    origin: beside the entries of `out`, the place each came from; may be empty.
    """
    start, columns = rows
    out_start, out_columns = out
    end = len(order) - 1
    for r in range(first, last):
        prefetch(start, order[unsigned(min(r + 2 * _AHEAD, end))])
        prefetch(columns, start[order[unsigned(min(r + _AHEAD, end))]])
        source, target = start[order[unsigned(r)]], out_start[unsigned(r)]
        size = out_start[unsigned(r + 1)] - target
        if size == 1 and not len(origin):
            out_columns[unsigned(target)] = renamed[columns[unsigned(source)]]
            continue
        for step in range(size):
            column = signed(renamed[columns[unsigned(source + step)]])
            keys[unsigned(step)] = (_MOST - column) << _BITS | _MOST - source - step
        sort_keys(keys, size)
        for step in range(size):
            key = keys[unsigned(step)]
            out_columns[unsigned(target + step)] = _MOST - (key >> _BITS)
            if len(origin):
                origin[unsigned(target + step)] = _MOST - (key & _MOST)

"""The walk inside loop 1: how much one row has in common with every other.

Named for items: a row's links are its users, and `lists` holds each user's items in ascending
order. Counters are never cleared. Each walk counts up from a `base` that no earlier one reached.
"""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array
from alsoliked.kernels.jit import kernel, prefetch, signed, step, unsigned

Sparse = tuple[Array, Array]

_AHEAD = 6
_LINE = 16  # Indices in a cache line.
_MOST_LINES = 32
_LONG_LIST = 48


@kernel
def count_steps(rows: Array, links: Sparse, list_start: Array, steps: Array) -> None:
    """Set `steps[r]` to the total length of the lists that `rows[r]` walks."""
    start, users = links
    for r in range(len(rows)):
        total = 0
        for place in range(unsigned(start[rows[r]]), unsigned(start[rows[r] + 1])):
            user = unsigned(users[place])
            total += list_start[user + unsigned(1)] - list_start[user]
        steps[r] = total


@step
def next_base(counts: Array, most: int) -> int:
    """Reserve room to count up to `most`. The last counter remembers the highest value in use."""
    base = signed(counts[-1])
    if base + most >= 1 << 32:
        for item in range(len(counts)):
            counts[item] = 0
        base = signed(0)
    counts[-1] = base + most
    return base


@step
def _seek(items: Array, first: int, last: int, item: int) -> int:
    """The first place in `items[first:last]`, which is not empty, that holds `item` or more."""
    size = last - first
    while size > 1:
        half = size >> 1
        first += half * (items[unsigned(first + half - 1)] < item)
        size -= half
    return first + (items[unsigned(first)] < item)


@step
def tally(
    users: Array,
    links: tuple[int, int],
    link_weight: Array | None,
    lists: Sparse,
    list_weight: Array | None,
    smaller: bool,
    wanted: tuple[int, int],
    base: int,
    needs: Array,
    shift: int,
    dense: bool,
    counts: Array,
    sums: Array,
    found: Array,
) -> int:
    """Count the users `users[links]` of each item in the range `wanted`, and sum their weights.

    Items whose count reaches `needs[item >> shift] - base` go in `found`; returns how many.
    `dense` says that most items will be met often, so that one scan at the end is cheaper.
    """
    start, items = lists
    low, high = wanted
    end, width, total = len(users) - 1, len(counts) - 1, 0
    if dense:
        for item in range(unsigned(low), unsigned(high)):
            counts[item] = base
            if link_weight is not None:
                sums[item] = 0
    for link in range(links[0], links[1]):
        prefetch(start, users[unsigned(min(link + 2 * _AHEAD, end))])
        user = unsigned(users[unsigned(min(link + _AHEAD, end))])
        first, last = start[user], start[user + unsigned(1)]
        prefetch(items, first)
        prefetch(items, last - 1)
        for place in range(first + _LINE, min(last, first + _MOST_LINES * _LINE), _LINE):
            prefetch(items, place)

        user = unsigned(users[unsigned(link)])
        first, last = start[user], start[user + unsigned(1)]
        if last - first > _LONG_LIST:
            stop = _seek(items, first, last, high) if high < width else last
            first, last = _seek(items, first, last, low) if low > 0 else first, stop
        for place in range(unsigned(first), unsigned(last)):
            item = items[place]
            count = counts[item] if dense else max(counts[item], np.uint32(base))
            counts[item] = count + 1
            if not dense:
                found[unsigned(total)] = item
                total += count + 1 == needs[unsigned(item) >> unsigned(shift)]
            if link_weight is not None:
                weight = link_weight[link]
                if list_weight is not None:
                    other = list_weight[place]
                    weight = min(weight, other) if smaller else weight * other
                sums[item] = sums[item] * (dense or count != base) + weight
    if dense:
        for item in range(unsigned(low), unsigned(high)):
            found[unsigned(total)] = item
            total += counts[item] >= needs[item >> unsigned(shift)]
    return total

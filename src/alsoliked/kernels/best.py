"""Keeping the best few.

A candidate is one int64 key: its float32 score above its inverted index. Indices are in tie order,
so a larger key is a better candidate and no two are equal. Scores must not be negative.
"""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array
from alsoliked.kernels.jit import signed, step, unsigned

_LOW = 0xFFFFFFFF
_LARGEST = 2**63 - 1
_PADDING = 32
_MOST_TO_RANK = 1024


def key_space(candidates: int) -> int:
    """The length of `keys` that these steps need for so many candidates."""
    return 2 * (candidates + _PADDING)


@step
def make_key(score: float, index: int) -> int:
    bits = np.float32(score).view(np.int32)
    return (signed(bits) << 32) | (_LOW - signed(index))


@step
def key_index(key: int) -> int:
    return unsigned(_LOW - (key & _LOW))


@step
def key_score(key: int) -> float:
    return np.int32(key >> 32).view(np.float32)  # type: ignore[return-value]


@step
def narrow(keys: Array, count: int, k: int) -> tuple[int, int]:
    """Drop most of `keys[:count]` that are not among the best k.

    Returns how many are left, and a floor at or below which no key is among the best k.
    Counting runs on vector units and moving does not, so this tries pivots and moves once.
    """
    enough = k + k // 8 + 4
    kept, floor, ceiling, draw = count, 0, _LARGEST, 0
    while kept > enough:
        draw = (draw * 1664525 + 1013904223) & _LOW
        pivot = keys[unsigned(draw * count >> 32)]
        if (pivot > floor) & (pivot < ceiling):
            above = 0
            for place in range(unsigned(count)):
                above += keys[place] > pivot
            if above >= k:
                kept, floor = above, pivot
            else:
                ceiling = pivot
    if kept < count:
        kept = 0
        for place in range(unsigned(count)):
            key = keys[place]
            keys[unsigned(kept)] = key
            kept += key > floor
    return kept, floor


@step
def sort_best(keys: Array, count: int, k: int) -> int:
    """Put the best k of `keys[:count]` first, in order, and return how many there are."""
    count, _ = narrow(keys, count, k)
    if count > _MOST_TO_RANK:
        _heap_sort(keys, count)
    elif count > 1:
        _rank_sort(keys, count)
    return min(count, k)


@step
def _rank_sort(keys: Array, count: int) -> None:
    """A key's place is the number of larger ones: quadratic, but with no branch to mispredict."""
    width = (count + 3) & -4 if count <= 8 else (count + _PADDING - 1) & -_PADDING
    copy = keys[width : 2 * width]
    for place in range(unsigned(width)):
        copy[place] = keys[place] if place < unsigned(count) else 0
    for first in range(0, count, 4):
        a, b = copy[unsigned(first)], copy[unsigned(first + 1)]
        c, d = copy[unsigned(first + 2)], copy[unsigned(first + 3)]
        over_a = over_b = over_c = over_d = 0
        for place in range(unsigned(width)):
            key = copy[place]
            over_a += key > a
            over_b += key > b
            over_c += key > c
            over_d += key > d
        keys[unsigned(over_a)], keys[unsigned(over_b)] = a, b
        keys[unsigned(over_c)], keys[unsigned(over_d)] = c, d


@step
def _heap_sort(keys: Array, count: int) -> None:
    for root in range(count // 2 - 1, -1, -1):
        _sink(keys, root, count)
    for last in range(count - 1, 0, -1):
        keys[0], keys[last] = keys[last], keys[0]
        _sink(keys, signed(0), last)


@step
def _sink(keys: Array, parent: int, count: int) -> None:
    key = keys[parent]
    while 2 * parent + 1 < count:
        child = 2 * parent + 1
        if child + 1 < count and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] > key:
            break
        keys[parent] = keys[child]
        parent = child
    keys[parent] = key

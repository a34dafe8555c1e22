"""Keeping the best few.

A candidate is one int64 key: its float32 score above its inverted index. Indices are in tie order,
so a larger key is a better candidate and no two are equal. Scores must not be negative.
"""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array
from alsoliked.kernels.jit import inline_step, signed, step, unsigned
from alsoliked.kernels.processor import sort_network

_LOW = 0xFFFFFFFF
_LARGEST = 2**63 - 1
_NETWORK = 128  # The most keys that are sorted at once.


def key_space(candidates: int) -> int:
    """The length of `keys` that these steps need for so many candidates."""
    return 2 * candidates + _NETWORK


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
def narrow(keys: Array, count: int, kept: int, k: int) -> tuple[int, int]:
    """Drop most of `keys[:count]` that are not among the best k. All but `kept` of them are 0.

    Returns how many are left, and a floor at or below which no key is among the best k.
    Counting runs on vector units and moving does not, so this tries pivots and moves once.
    """
    enough = k + k // 4 + 3
    floor, ceiling, draw = 0, _LARGEST, 0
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


@inline_step
def sort_best(keys: Array, count: int, kept: int, k: int) -> int:
    """Put the best k of `keys[:count]` first, in order, and return how many there are.

    All but `kept` of the keys are 0, which stands for no candidate.
    """
    if count > min(_NETWORK, 3 * k + 2):
        count, _ = narrow(keys, count, kept, k)
    sort_keys(keys, count)
    return min(kept, k)


@step
def sort_keys(keys: Array, count: int) -> None:
    """Sort `keys[:count]` from the largest down. See `sort_network` for what a key may be."""
    if count <= 1:
        return
    if count <= 8:
        _pad(keys, count, signed(8))
        sort_network(keys, 0, 8)
    elif count <= 32:
        _pad(keys, count, signed(32))
        sort_network(keys, 0, 32)
    else:
        _pad(keys, count, signed(_NETWORK))
        for first in range(0, count, _NETWORK):
            sort_network(keys, first, _NETWORK)
        run = _NETWORK
        while run < count:
            for first in range(0, count - run, 2 * run):
                _merge(keys, first, first + run, min(first + 2 * run, count), count)
            run *= 2


@step
def _pad(keys: Array, count: int, size: int) -> None:
    for place in range(unsigned(size)):
        keys[unsigned(count) + place] = 0


@step
def _merge(keys: Array, first: int, middle: int, last: int, spare: int) -> None:
    """Merge two sorted runs that meet at `middle`, with `keys[spare:]` to work in."""
    for place in range(unsigned(middle - first)):
        keys[unsigned(spare) + place] = keys[unsigned(first) + place]
    left, end, right = spare, spare + middle - first, middle
    while left < end:
        one, other = keys[unsigned(left)], keys[unsigned(right)] if right < last else 0
        keys[unsigned(first)] = max(one, other)
        first, left, right = first + 1, left + (one >= other), right + (one < other)

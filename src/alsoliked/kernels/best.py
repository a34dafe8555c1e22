"""Keeping the best few.

A candidate is one int64 key: its float32 score above its inverted index. Indices are in tie order,
so a larger key is a better candidate and no two are equal. Scores must not be negative.
"""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array, Weighted
from alsoliked.kernels.jit import inline_step, kernel, signed, step, unsigned
from alsoliked.kernels.keys import NETWORK, sort_keys

_LOW = 0xFFFFFFFF
_LARGEST = 2**63 - 1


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
    if count > min(NETWORK, 3 * k + 2):
        count, _ = narrow(keys, count, kept, k)
    sort_keys(keys, count)
    return min(kept, k)


@kernel
def best_places(rows: Weighted, keys: Array, place_of: Array, out_start: Array, out: Array) -> None:
    """Write the places of each row's best entries in order, as many as `out_start` has room for.

    keys: see `key_space`, for the longest row. place_of: scratch, with room for every index.
    """
    start, indices, scores = rows
    for row in range(len(start) - 1):
        size, wanted = start[row + 1] - start[row], out_start[row + 1] - out_start[row]
        for place in range(start[row], start[row + 1]):
            keys[place - start[row]] = make_key(scores[place], indices[place])
            place_of[indices[place]] = place
        for rank in range(sort_best(keys, size, size, wanted) if wanted else 0):
            out[out_start[row] + rank] = place_of[key_index(keys[rank])]

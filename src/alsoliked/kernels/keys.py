"""Sorting int64 keys that are not negative, from the largest down."""

from __future__ import annotations

from alsoliked.arrays import Array
from alsoliked.kernels.jit import signed, step, unsigned
from alsoliked.kernels.processor import sort_network

NETWORK = 128  # The most keys that are sorted at once. Longer runs are merged.


def key_space(count: int) -> int:
    """The length of `keys` that it takes to sort so many."""
    return 2 * count + NETWORK


@step
def sort_keys(keys: Array, count: int) -> None:
    """Sort `keys[:count]`. What follows them is overwritten: see `key_space`."""
    if count <= 8:
        for last in range(unsigned(count)):  # Insertion, with no branch on the keys.
            key = keys[last]
            for place in range(last):
                keys[place], key = max(keys[place], key), min(keys[place], key)
            keys[last] = key
    elif count <= 32:
        _pad(keys, count, signed(32))
        sort_network(keys, 0, 32)
    else:
        _pad(keys, count, signed(NETWORK))
        for first in range(0, count, NETWORK):
            sort_network(keys, first, NETWORK)
        run = NETWORK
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

"""Cutting the items into tasks that each fit a memory budget.

A task gets a block of items and the whole history of every user who touches it. That is too much
for an item that nearly everyone liked, so such a block is sliced: each slice gets only every s-th
item of those histories. A pair's count is whole within one slice, so their lists merge exactly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from alsoliked.arrays import Array

# What a listed neighbour costs, in history entries: in a task's memory, and in a shuffle.
_HELD, _SENT = 3, 4


class Block(NamedTuple):
    first: int
    last: int
    slices: int = 1


def plan(
    sizes: Array, volumes: Array, total: int, depth: int, capacity: int, cores: int
) -> list[Block]:
    """Blocks that cover every item.

    volumes: for each item, the entries in its users' histories. total: the entries in all.
    capacity: the entries that a task may hold.
    """
    listed = np.minimum(volumes, depth)
    share = (volumes + 20 * listed) * (2 * cores / max((volumes + 20 * listed).sum(), 1))
    blocks: list[Block] = []
    for first, last in _runs(
        np.maximum(np.maximum(2 * sizes, _HELD * listed + 1) / capacity, np.minimum(share, 1))
    ):
        volume = int(volumes[first:last].sum())
        slices = -(-min(volume, total) // capacity)
        sliced = min(volume, total) + slices * int(
            sizes[first:last].sum() + _SENT * listed[first:last].sum()
        )
        if slices <= 1:
            blocks.append(Block(first, last))
        elif sliced < volume or volumes[first:last].max() > capacity:
            blocks.append(Block(first, last, 2 * slices))
        else:
            blocks += [
                Block(first + a, first + b) for a, b in _runs(volumes[first:last] / capacity)
            ]
    return blocks


def _runs(shares: Array) -> list[tuple[int, int]]:
    """The fewest runs whose shares add up to 1 at most; a larger share stands alone."""
    done, runs, first = np.append(0, np.cumsum(shares)), [], 0
    while first < len(shares):
        last = max(int(np.searchsorted(done, done[first] + 1 + 1e-9, "right")) - 1, first + 1)
        runs.append((first, last))
        first = last
    return runs

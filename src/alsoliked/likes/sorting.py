"""Ordering, renumbering and transposing sparse rows."""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, cut_evenly, pick, starts
from alsoliked.kernels import sorting
from alsoliked.kernels.best import key_space
from alsoliked.machine import in_order

_WORTH_A_THREAD = 300_000
_NOTHING = np.zeros(0, INDEX)


def key_counts(keys: Array, distinct: int) -> Array:
    counts = np.zeros(distinct, INDEX)
    sorting.count_keys(keys, counts)
    return counts


def sorted_by(members: Array, keys: Array, distinct: int, descending: bool = False) -> Array:
    """All the places of `keys`, given in some order, stably sorted by key."""
    out, start = np.empty_like(members), starts(key_counts(keys, distinct))
    sorting.sort_by_key(members, keys, len(keys) - start[1:] if descending else start, out)
    return out


def pair_order(user: Array, users: int, item: Array, items: int) -> Array:
    """The order that sorts rows by user and then by item."""
    return sorted_by(sorted_by(np.arange(len(user), dtype=INDEX), item, items), user, users)


def inverse(order: Array) -> Array:
    rank = np.empty_like(order)
    sorting.invert(order, rank)
    return rank


def starts_in_order(sizes: Array, order: Array) -> Array:
    start = np.empty(len(order) + 1, np.int64)
    sorting.starts_in_order(sizes, order, start)
    return start


def _runs(start: Array, most: int) -> list[tuple[int, int]]:
    """Up to `most` runs of rows, with about as much work in each. A row costs as two entries do."""
    stride = len(start) // 4096 + 1
    done = start[::stride] + 2 * np.arange(0, len(start), stride)
    runs = cut_evenly(done, max(done[-1] // most + 1, _WORTH_A_THREAD // 2))
    cuts = [stride * first for first, _ in runs] or [0]
    return list(zip(cuts, [*cuts[1:], len(start) - 1], strict=True))


def renumbered(
    rows: Rows, order: Array, start: Array, renamed: Array, traced: bool, threads: int | None
) -> tuple[Rows, Array]:
    """Row `order[r]` as row r, starting at `start[r]`, with column c as `renamed[c]`, ascending.

    Also returns, if `traced`, the place that each entry came from.
    """
    out = Rows(start, np.empty(len(rows.indices), INDEX))
    origin = np.empty(len(out.indices), INDEX) if traced else _NOTHING

    def fill(run: tuple[int, int]) -> None:
        keys = np.empty(key_space(start[run[1]] - start[run[0]]), np.int64)
        sorting.renumber(rows[:2], order, renamed, *run, keys, out[:2], origin)

    list(in_order(fill, _runs(start, 16), threads))
    return out, origin


def transposed(
    rows: Rows, start: Array, traced: bool = False, threads: int | None = None
) -> tuple[Rows, Array]:
    """`transpose`, where it is known where each column starts."""
    out = np.empty(len(rows.indices), INDEX)
    origin = np.empty(len(out), INDEX) if traced or rows.value is not None else _NOTHING
    middle = _runs(rows.start, 2)[0][1]

    def fill(half: tuple[int, int]) -> None:
        up = half[0] <= half[1]
        cursor = (start[:-1] if up else start[1:]).astype(INDEX)
        cursor -= INDEX(not up)
        sorting.transpose(rows[:2], *half, cursor, out, origin)

    halves = [(0, middle), (rows.height - 1, middle - 1)]
    list(in_order(fill, halves[: 1 + (middle < rows.height)], threads))
    return Rows(start, out, pick(rows.value, origin)), origin


def transpose(rows: Rows, width: int, traced: bool = False) -> tuple[Rows, Array]:
    """The transpose, and the place that each entry came from if traced or there are values."""
    return transposed(rows, starts(key_counts(rows.indices, width)), traced)

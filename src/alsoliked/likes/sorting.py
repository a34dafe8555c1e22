"""Ordering and transposing, on the counting-sort kernels."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import INDEX, Array, Rows, pick, starts
from alsoliked.kernels import sorting
from alsoliked.likes.ids import Column, numbers
from alsoliked.machine import in_order

_WORTH_A_THREAD = 300_000
_LONGEST_BY_PIECES = 48
_NOTHING = np.zeros(0, INDEX)


def key_counts(keys: Array, distinct: int) -> Array:
    counts = np.zeros(distinct, INDEX)
    sorting.count_keys(keys, counts)
    return counts


def sorted_by(members: Array, keys: Array, distinct: int) -> Array:
    """All the places of `keys`, given in some order, stably sorted by key."""
    out = np.empty_like(members)
    sorting.sort_by_key(members, keys, starts(key_counts(keys, distinct)), out)
    return out


def pair_order(user: Array, users: int, item: Array, items: int) -> Array:
    """The order that sorts rows by user and then by item."""
    return sorted_by(sorted_by(np.arange(len(user), dtype=INDEX), item, items), user, users)


def numbers_as_text(count: int) -> Array:
    order = np.zeros(count, INDEX)
    sorting.decimal_order(order)
    return order


def text_order(ids: pa.Array) -> Array:
    """The order of ids as text. For short ones, sorting numbers four bytes at a time is quicker."""
    column = Column.of(ids.cast(pa.large_string()))
    assert column.offsets is not None
    sizes = np.diff(column.offsets)
    longest = int(sizes.max(initial=0))
    if longest > _LONGEST_BY_PIECES:
        return numbers(pc.sort_indices(column.arrow), np.uint64).astype(INDEX)
    padded = np.zeros((len(sizes), (longest + 3) // 4 * 4), np.uint8)
    padded[np.arange(padded.shape[1]) < sizes[:, None]] = column.data
    order = places = np.arange(len(sizes), dtype=INDEX)
    for piece in (sizes, *padded.view(">u4").T[::-1]):
        if len(piece) and piece.min() < piece.max():
            keys = piece.astype(np.uint64)[order] << np.uint64(32) | places
            keys.sort()
            order = order[keys.astype(INDEX)]
    return order


def largest_first(sizes: Array, as_text: Array) -> Array:
    """The tie order: by size from the largest down, and then by id as text."""
    largest = int(sizes.max(initial=0))
    return sorted_by(as_text, (largest - sizes).astype(INDEX, copy=False), largest + 1)


def inverse(order: Array) -> Array:
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order), dtype=order.dtype)
    return rank


def transposed(
    rows: Rows,
    start: Array,
    renamed: Array | None,
    order: Array | None,
    traced: bool,
    threads: int | None,
) -> tuple[Array, Array]:
    """The entries of the transpose and, if `traced`, the place that each came from.

    Column c becomes row `renamed[c]`, which starts at `start`. Row `order[r]` becomes column r.
    """
    out = np.empty(len(rows.indices), INDEX)
    origin = np.empty(len(out), INDEX) if traced else _NOTHING
    middle = rows.height
    if len(out) > _WORTH_A_THREAD:
        stride = rows.height // 1000 + 1
        sample = np.arange(0, rows.height, stride) if order is None else order[::stride]
        costs = starts(rows.sizes(sample) + 2)
        middle = min(stride * int(np.searchsorted(costs, costs[-1] // 2)), rows.height)
    listed = np.arange(rows.height, dtype=INDEX) if order is None else order

    def fill(half: tuple[int, int]) -> None:
        cursor = (start[:-1] if half[0] <= half[1] else start[1:] - 1).astype(INDEX)
        cursor = cursor if renamed is None else cursor[renamed]
        sorting.transpose(rows.start, rows.indices, listed, *half, cursor, out, origin)

    halves = [(0, middle), (rows.height - 1, middle - 1)]
    list(in_order(fill, halves[: 1 + (middle < rows.height)], threads))
    return out, origin


def transpose(rows: Rows, width: int, traced: bool = False) -> tuple[Rows, Array]:
    """The transpose, and the place that each entry came from if traced or there are values."""
    start = starts(key_counts(rows.indices, width))
    indices, origin = transposed(rows, start, None, None, traced or rows.value is not None, None)
    return Rows(start, indices, pick(rows.value, origin)), origin

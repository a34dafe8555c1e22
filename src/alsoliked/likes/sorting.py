"""Ordering and transposing, on the counting-sort kernels."""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, pick, starts
from alsoliked.kernels import sorting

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


def largest_first(sizes: Array, text_order: Array) -> Array:
    """The tie order: by size from the largest down, and then by id as text."""
    largest = int(sizes.max(initial=0))
    return sorted_by(text_order, (largest - sizes).astype(INDEX, copy=False), largest + 1)


def inverse(order: Array) -> Array:
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order), dtype=order.dtype)
    return rank


def transposed(
    rows: Rows, firsts: Array, order: Array | None, traced: bool, threads: int | None
) -> tuple[Array, Array]:
    """The entries of the transpose and, if `traced`, the place that each came from.

    Column c starts at `firsts[c]`. Row `order[r]` is renumbered r.
    """
    out = np.empty(len(rows.indices), INDEX)
    origin = np.empty(len(out), INDEX) if traced else _NOTHING
    order = np.arange(rows.height, dtype=INDEX) if order is None else order
    sorting.transpose(rows.start, rows.indices, order, 0, firsts.astype(INDEX), out, origin)
    return out, origin


def transpose(rows: Rows, width: int, traced: bool = False) -> tuple[Rows, Array]:
    """The transpose, and the place that each entry came from if traced or there are values."""
    start = starts(key_counts(rows.indices, width))
    indices, origin = transposed(rows, start, None, traced or rows.value is not None, None)
    return Rows(start, indices, pick(rows.value, origin)), origin

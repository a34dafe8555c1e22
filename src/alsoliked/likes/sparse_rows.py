"""Ordering, renumbering and transposing sparse rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, cut_evenly, pick, starts
from alsoliked.kernels import sorting
from alsoliked.kernels.keys import key_space
from alsoliked.machine import at_once, in_order, is_worth_threads

_NOTHING = np.zeros(0, INDEX)


def key_counts(keys: Array, distinct: int) -> Array:
    counts = np.zeros(distinct, INDEX)
    sorting.count_keys(keys, counts)
    return counts


def _filled(
    fill: Callable[..., None], start: Array, count: int, middle: int, traced: bool,
    threads: int | None,
) -> tuple[Array, Array]:  # fmt: skip
    """Have a kernel fill the runs from `count` sources: up to `middle`, and down to it at once."""
    out = np.empty(start[-1], INDEX)
    origin = np.empty(len(out), INDEX) if traced else _NOTHING

    def up() -> None:
        fill(0, middle, (start[:-1].astype(INDEX), out, origin))

    def down() -> None:
        cursor = np.subtract(start[1:], 1, dtype=INDEX, casting="unsafe")
        fill(count - 1, middle - 1, (cursor, out, origin))

    at_once([up, down] if middle < count else [up], threads)
    return out, origin


def grouped(
    values: Array, keys: Array, distinct: int, traced: bool = False, threads: int | None = None
) -> tuple[Rows, Array]:
    """A row per key, of the values beside it in their order; and their places, if traced."""
    start, count = starts(key_counts(keys, distinct)), len(keys)
    middle = count // 2 if is_worth_threads(count // 3) else count
    out, origin = _filled(
        partial(sorting.group, keys, values), start, count, middle, traced, threads
    )
    return Rows(start, out), origin


def by_pair(
    user: Array,
    users: int,
    item: Array,
    items: int,
    traced: bool = True,
    threads: int | None = None,
) -> tuple[Rows, Array]:
    """Each user's items in ascending order; and, if traced, the order that sorts the rows so."""
    rows, places = grouped(item, user, users, traced, threads)
    same = np.arange(max(users, items), dtype=INDEX)
    rows, origin = renumbered(rows, same[:users], rows.start, same, traced, threads)
    return rows, places[origin]


def sizes_of(rows: Rows) -> Array:
    """`rows.sizes()` in half the memory."""
    sizes = np.empty(rows.height, INDEX)
    sorting.measure(rows.start, sizes)
    return sizes


def largest_first(members: Array, sizes: Array) -> Array:
    """All the places of `sizes`, given in some order, stably sorted from the largest size down."""
    out, ends = np.empty_like(members), starts(key_counts(sizes, int(sizes.max(initial=0)) + 1))[1:]
    sorting.sort_by_key(members, sizes, len(sizes) - ends, out)
    return out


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
    while most > 1 and not is_worth_threads(done[-1] // most):
        most //= 2
    runs = cut_evenly(done, done[-1] // most + 1)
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


def transpose_into(
    rows: Rows, start: Array, traced: bool = False, threads: int | None = None
) -> tuple[Rows, Array]:
    """The same as `transpose`, for a caller who knows where each column is to start."""
    traced = traced or rows.value is not None
    fill, middle = partial(sorting.transpose, rows[:2]), _runs(rows.start, 2)[0][1]
    out, origin = _filled(fill, start, rows.height, middle, traced, threads)
    return Rows(start, out, pick(rows.value, origin)), origin


def transpose(rows: Rows, width: int, traced: bool = False) -> tuple[Rows, Array]:
    """The transpose, and the place that each entry came from if traced or there are values."""
    return transpose_into(rows, starts(key_counts(rows.indices, width)), traced)

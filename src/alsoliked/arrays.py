"""Array types shared by every layer, and the sparse rows built from them."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
# `Rows` as kernels take them.
Sparse: TypeAlias = tuple[Array, Array]  # Starts and indices.
Weighted: TypeAlias = tuple[Any, ...]  # And values.

INDEX = np.uint32
NO_MARKS = np.zeros(0, bool)  # Where marks are optional, this stands for none at all.
_START, _INDEX, _SCORE = map(np.dtype, (np.int64, INDEX, np.float32))


class Rows(NamedTuple):
    """Sparse rows: row r holds `indices[start[r]:start[r + 1]]`, with `value` beside them.

    `start` is int64, `indices` is uint32 and `value` is float64.
    """

    start: Array
    indices: Array
    value: Array | None = None

    @property
    def height(self) -> int:
        return len(self.start) - 1

    def sizes(self, rows: Array | None = None) -> Array:
        """The number of entries in each row, or in the given ones."""
        if rows is None or len(rows) > len(self.start) // 4:
            sizes = self.start[1:] - self.start[:-1]
            return sizes if rows is None else sizes[rows]
        return self.start[1:][rows] - self.start[rows]

    def row(self, row: int) -> Array:
        return self.indices[self.start[row] : self.start[row + 1]]

    def owners(self) -> Array:
        """The row of each entry."""
        # Counting the rows that end at each entry takes no memory beside the result's.
        ended = np.zeros(self.start[-1] + 1, INDEX)
        np.add.at(ended, self.start[1:], INDEX(1))
        return ended.cumsum(out=ended, dtype=INDEX)[:-1]

    def take(self, rows: Array) -> Rows:
        return self.at(*spans(self.start[rows], self.sizes(rows)))

    def cut(self, first: int, last: int | None) -> tuple[Array, Array]:
        """The starts and the places of the entries `first:last` of each row."""
        sizes = self.sizes() if last is None else np.minimum(self.sizes(), last)
        return spans(self.start[:-1] + first, np.maximum(sizes - first, 0))

    def at(self, start: Array, places: Any) -> Rows:
        """New rows made of the entries at some places."""
        return Rows(start, self.indices[places], pick(self.value, places))

    @staticmethod
    def stacked(pieces: list[Rows]) -> Rows:
        """The rows of each piece in turn."""
        values = [piece.value for piece in pieces if piece.value is not None]
        return Rows(
            starts(np.concatenate([piece.sizes() for piece in pieces])),
            np.concatenate([piece.indices for piece in pieces]),
            np.concatenate(values) if values else None,
        )

    def placed(self, rows: Array, height: int) -> Rows:
        """As these ascending rows of a taller table, whose other rows are empty."""
        sizes = np.zeros(height, np.int64)
        sizes[rows] = self.sizes()
        return self._replace(start=starts(sizes))

    def keep(self, wanted: Array) -> Rows:
        """The same rows with only the entries marked in `wanted`."""
        if wanted.all():
            return self
        return Rows(starts(wanted)[self.start], self.indices[wanted], pick(self.value, wanted))

    def totals(self, values: Array) -> Array:
        """The sum over each row of `values`, which lie beside the entries."""
        return self.reduce(np.add, values, 0.0)

    def reduce(self, operation: np.ufunc, values: Array, empty: float) -> Array:
        result = np.full(self.height, empty)
        filled = self.sizes() > 0
        result[filled] = operation.reduceat(values, self.start[:-1][filled], dtype=np.float64)
        return result


def one_row(indices: Any, value: Any = None) -> Rows:
    return Rows(
        np.array([0, len(indices)], np.int64),
        np.array(indices, INDEX),
        None if value is None else np.array(value, np.float64),
    )


def empty_rows(count: int) -> Rows:
    """So many rows with no entries, and with float32 scores."""
    return Rows(np.zeros(count + 1, np.int64), np.zeros(0, INDEX), np.zeros(0, np.float32))


def room_for(rows: int, entries: int) -> tuple[Array, Array, Array]:
    """Where a kernel can write rows with float32 values."""
    return np.empty(rows + 1, _START), np.empty(entries, _INDEX), np.empty(entries, _SCORE)


def used(room: tuple[Array, Array, Array], size: int) -> Rows:
    """What a kernel has written there."""
    start, indices, values = room
    if size < len(indices):
        return Rows(start, indices[:size], values[:size])
    return Rows(start, indices, values)


def joined_rows(one: Rows, other: Rows) -> Rows:
    """Each row of the one, followed by the same row of the other."""
    in_turn = np.arange(2 * one.height).reshape(2, -1).T.ravel()
    both = Rows.stacked([one, other]).take(in_turn)
    return both._replace(start=both.start[::2].copy())


def starts(sizes: Array) -> Array:
    """Where each of a run of pieces starts, and where the last one ends."""
    result = np.zeros(len(sizes) + 1, np.int64)
    result[1:] = sizes  # Cast here, as `cumsum` would make a copy to do it.
    return result.cumsum(out=result)


def spans(firsts: Array, sizes: Array) -> tuple[Array, Array]:
    """Lay the ranges `firsts[r] : firsts[r] + sizes[r]` end to end: their starts and members."""
    start = starts(sizes)
    members = np.repeat(firsts - start[:-1], sizes)
    members += np.arange(start[-1])
    return start, members


def cut_evenly(done: Array, size: float) -> list[tuple[int, int]]:
    """Runs of rows that cost about `size` each, given the `starts` of the rows' costs."""
    cuts = np.searchsorted(done, np.arange(size, done[-1], size).astype(np.int64)).tolist()
    return list(pairwise(sorted({0, *cuts, len(done) - 1})))


def blocks_of(costs: Array, least: float = 3e5, most: float = 5e7) -> list[tuple[int, int]]:
    """Cut rows into runs of about equal cost: short enough for progress and Ctrl-C."""
    done = starts(costs)
    return cut_evenly(done, min(max(done[-1] / 24, least), most))


def pick(values: Array | None, places: Any) -> Array | None:
    return None if values is None else values[places]


def marks_at(indices: Array, size: int) -> Array:
    """`size` marks, set at the indices. An index of -1, which is an unknown id's, sets none."""
    marks = np.zeros(size, bool)
    marks[indices[indices >= 0]] = True
    return marks


def changes(*columns: Array) -> Array:
    """The places where a new row begins in sorted columns."""
    fresh = np.zeros(len(columns[0]), bool)
    fresh[:1] = True
    for column in columns:
        fresh[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(fresh)


def run_sizes(firsts: Array, size: int) -> Array:
    """The length of each run, given the `changes` in a column of that size."""
    return np.diff(firsts, append=size)


def places_in_runs(column: Array) -> Array:
    """For each value of a sorted column, how many equal ones come before it."""
    firsts = changes(column)
    return np.arange(len(column)) - np.repeat(firsts, run_sizes(firsts, len(column)))


def last_rows(group: Array, groups: int, wanted: Array | None = None) -> Array:
    """For each group, the last of its rows that is marked; -1 if it has none."""
    rows = np.arange(len(group)) if wanted is None else np.flatnonzero(wanted)
    last = np.full(groups, -1)
    np.maximum.at(last, group[rows], rows)
    return last


def pair_keys(one: Array, other: Array) -> Array:
    """A number for each pair of indices, which sorts by the first and then the second."""
    return one.astype(np.int64) << 32 | other

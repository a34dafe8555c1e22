"""Items or users as things to compare, and the table of each one's nearest neighbours."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alsoliked.arrays import Array, Rows, spans
from alsoliked.kernels.formula import formula
from alsoliked.similarity import formulas
from alsoliked.similarity.comparer import Comparer, Neighbours
from alsoliked.similarity.formulas import Similarity, Totals, stats_of


@dataclass(frozen=True)
class Side:
    """One side of the matrix. For items, `rows` has each item's users and `lists` the reverse."""

    rows: Rows
    lists: Rows
    totals: Totals
    similarity: Similarity

    @cached_property
    def comparer(self) -> Comparer:
        stats, start = stats_of(self.similarity, self.rows), self.lists.start.data
        # The lists are in order of length, the longest first.
        first_single = bisect_left(
            range(self.lists.height), True, key=lambda r: start[r + 1] - start[r] < 2
        )
        return Comparer(self.similarity, self.lists, stats, self.totals, first_single=first_single)

    def compare(self, two: Rows) -> tuple[float, int, int]:
        """The second row's score for the first, and their counts in common and in all."""
        similarity, lists, totals = self.similarity, self.lists, self.totals
        stats = formulas.stats_of(similarity, two)
        common, first, second = np.intersect1d(two.row(0), two.row(1), True, return_indices=True)
        slope, damping, smaller = formulas.shape(similarity)
        overlap = np.float64(len(common))
        if two.value is not None and stats.mean is not None:
            values = formulas.centred(two.value, np.repeat(stats.mean, stats.size))
            meet = np.minimum if smaller else np.multiply
            overlap = meet(values[first], values[second + two.start[1]]).sum()
        elif similarity.name in formulas.BY_ACTIVITY:
            overlap = formulas.user_weights(similarity, lists.sizes(common), totals).sum()
        score = 0.0
        if overlap and len(common) >= similarity.min_shared:
            offsets, scales = formulas.row_terms(similarity, stats, totals)
            norm = formulas.norms(similarity, stats, totals)[1]
            score = formula(overlap, len(common), norm, (offsets[0], scales[0], slope, damping))
        return float(np.float32(score)), len(common), len(two.indices) - len(common)


@dataclass(frozen=True)
class NeighbourTable:
    """Each item's best `depth` neighbours. Until it is `stored`, rows are worked out on demand."""

    side: Side
    depth: int | None
    threads: int | None
    stored: Neighbours | None = None

    def computed(self, rows: Array | None = None, scored: bool = True) -> Neighbours:
        """Some rows of the table, or all, from the likes."""
        side = self.side
        rows = np.arange(side.rows.height) if rows is None else rows
        return side.comparer.best(side.rows, rows, self.depth, threads=self.threads, scored=scored)

    def nearest(self, rows: Array, count: int, blocked: Array) -> Neighbours:
        """The true best `count` that are not blocked, even where those lie past the stored ones."""
        side, stored = self.side, self.stored
        if stored is None:
            return side.comparer.best(side.rows, rows, count, blocked, threads=1)
        found = _allowed_tops(stored, rows, count, blocked)
        if found.rows.value is None:
            scores = side.comparer.scores(rows, found)
            found = Neighbours(found.rows._replace(value=scores), found.shared)
        # A stored row that is shorter than the table's depth holds every neighbour there is.
        short = (stored.rows.sizes(rows) == self.depth) & (found.rows.sizes() < count)
        if not short.any():
            return found
        deeper = side.comparer.best(side.rows, rows[short], count, blocked, threads=1)
        return _replaced(found, short, deeper)

    def stored_page(
        self, row: int, offset: int, count: int
    ) -> tuple[list[int], Sequence[float], list[int]] | None:
        """The quick case of `nearest`: one row's indices, scores and counts, `offset:count`.

        None if the stored row may lack some of them.
        """
        if self.stored is None:
            return None
        start, indices, counts = self._stored_views
        first, size = start[row], start[row + 1] - start[row]
        if size < count and size == self.depth:
            return None
        page = slice(first + offset, first + min(count, size))
        others, shared, values = (
            indices[page].tolist(),
            counts[page].tolist(),
            self.stored.rows.value,
        )
        if values is None:
            scores = self.side.comparer.few_scores(row, others, shared)
        else:
            scores = values[page].tolist()
        return others, array("f", scores), shared

    @cached_property
    def _stored_views(self) -> tuple[memoryview, memoryview, memoryview]:
        """Single values are read several times as quickly from these as from NumPy."""
        assert self.stored is not None
        return self.stored.rows.start.data, self.stored.rows.indices.data, self.stored.shared.data


def _allowed_tops(table: Neighbours, rows: Array, count: int, blocked: Array) -> Neighbours:
    sizes = table.rows.sizes(rows)
    if not len(blocked):
        return table.at(*spans(table.rows.start[rows], np.minimum(sizes, count)))
    start, places = spans(table.rows.start[rows], sizes)
    allowed = Rows(start, places).keep(~blocked[table.rows.indices[places]])
    start, kept = allowed.cut(0, count)
    return table.at(start, allowed.indices[kept])


def _replaced(found: Neighbours, marked: Array, better: Neighbours) -> Neighbours:
    rows = np.where(marked, len(marked) + np.cumsum(marked) - 1, np.arange(len(marked)))
    return Neighbours.stacked([found, better]).take(rows)

"""The formulas as a source of scores: the table is that of the nearest neighbours itself."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from alsoliked.arrays import Array, Rows, blocks_of
from alsoliked.kernels.formula import Table, as_table
from alsoliked.machine import in_order, memory
from alsoliked.similarity.comparer import Neighbours
from alsoliked.similarity.source import Definition, Parameter, ScoreSource

_MOST_SCORES_KEPT = 10**7
_BYTES_PER_SCORED_NEIGHBOUR = 40


class FormulaScores(ScoreSource):
    is_neighbour_table = True
    runs_on_spark = True
    tuned_settings = ("neighbours", "shrinkage", "min_shared")

    def fit(self) -> Rows:
        return self.neighbours.computed().rows

    def table_from(self, fitted: Rows) -> Rows:
        if self.depth is None or fitted.sizes().max(initial=0) <= self.depth:
            return fitted
        return fitted.at(*fitted.cut(0, self.depth))

    @property
    def fit_key(self) -> str:
        return repr(self.similarity)

    @cached_property
    def table(self) -> Table | None:
        stored = self.neighbours.stored
        if self.weights is not None:
            return as_table(self.weights)
        if stored is None:
            return None
        # Working scores out as they are used takes twice as long, so only a large table does.
        return self._of_counts(stored) if _is_large(stored) else as_table(self._scored(stored))

    def table_for(self, items: Array) -> Table:
        if self.table is not None:
            return self.table
        items = np.unique(items).astype(np.int64)
        found = self.neighbours.computed(items).rows
        return as_table(found.placed(items, self.neighbours.side.rows.height))

    def for_many(self, likes: int) -> Self:
        stored = self.neighbours.stored
        if stored is None:
            return super().for_many(likes)
        is_worth_scoring = _is_large(stored) and likes >= 2 * stored.rows.height
        if is_worth_scoring and _BYTES_PER_SCORED_NEIGHBOUR * len(stored.shared) <= memory():
            return replace(self, weights=self._scored(stored))
        _ = self.table  # Once, before the threads want it.
        return self

    def _of_counts(self, stored: Neighbours) -> Table:
        start, indices, _ = stored.rows
        return start, indices, np.zeros(0), stored.shared, *self.neighbours.side.comparer.terms

    def _scored(self, stored: Neighbours) -> Rows:
        """The stored rows, with the scores that they may have left out."""
        if stored.rows.value is not None:
            return stored.rows
        from alsoliked.kernels.entries import write_scores

        table, scores = self._of_counts(stored), np.empty(len(stored.shared))
        runs = blocks_of(stored.rows.sizes())
        list(in_order(lambda run: write_scores(table, *run, scores), runs, self.neighbours.threads))
        return stored.rows._replace(value=scores)


def _is_large(stored: Neighbours) -> bool:
    """Whether a table lacks its scores, and is too large to keep them beside it."""
    return stored.rows.value is None and len(stored.shared) > _MOST_SCORES_KEPT


FORMULAS = {
    "jaccard": Definition(FormulaScores),
    "cosine": Definition(FormulaScores),
    "tversky": Definition(
        FormulaScores,
        {"alpha": Parameter(1.0, 0, 100), "beta": Parameter(1.0, 0, 100)},
        {"beta": (0.01, 0.03, 0.1, 0.3, 1, 3), "alpha": (0.1, 0.3, 1, 3)},
    ),
    "count": Definition(FormulaScores),
    "lift": Definition(FormulaScores),
    "rp3beta": Definition(
        FormulaScores,
        {"alpha": Parameter(1.0, 0, 2), "beta": Parameter(0.5, 0, 2)},
        {"beta": (0, 0.15, 0.3, 0.5, 0.7, 0.9), "alpha": (0.2, 0.4, 0.6, 0.8, 1, 1.3)},
    ),
    "bm25": Definition(
        FormulaScores,
        {"k1": Parameter(1.2, 0, 1e4), "b": Parameter(0.75, 0, 1)},
        {"b": (0.1, 0.3, 0.5, 0.75, 1), "k1": (0.3, 1.2, 5, 20, 100)},
    ),
    "weighted-jaccard": Definition(FormulaScores, needs_ratings=True, takes_negative_ratings=False),
    "pearson": Definition(FormulaScores, needs_ratings=True),
}

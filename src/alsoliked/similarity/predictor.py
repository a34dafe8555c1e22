"""Predicted ratings: user and item baselines, plus the shrunk residuals of similar items."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from alsoliked.arrays import Array, Rows
from alsoliked.errors import OptionError
from alsoliked.likes.histories import Histories
from alsoliked.likes.matrix import Likes
from alsoliked.likes.sparse_rows import transpose
from alsoliked.similarity.comparer import Comparer
from alsoliked.similarity.formulas import Similarity, Totals, stats_of

# A baseline counts as if it also had this many ratings at the mean.
_USER_PRIOR, _ITEM_PRIOR = 10, 5
_ROUNDS = 4
_NEIGHBOURS = 40
_RESIDUAL_PRIOR = 0.2
_RESIDUALS = Similarity("pearson", shrinkage=20)


@dataclass(frozen=True)
class Predictor:
    mean: float
    low: float
    high: float
    item_bias: Array
    by_item: Rows  # With residuals.
    comparer: Comparer

    def rating(self, history: Histories, item: int) -> float:
        """For a history of one row, and an item (-1 if unknown)."""
        rated = _rated_rows(history)
        assert rated.value is not None
        residuals = rated.value - self.mean - self.item_bias[rated.indices]
        user_bias = residuals.sum() / (len(residuals) + _USER_PRIOR)
        estimate = self.mean + user_bias
        if item >= 0:
            blocked = np.ones(len(self.item_bias), bool)
            blocked[rated.indices] = False
            found = self.comparer.best(self.by_item, np.array([item]), _NEIGHBOURS, blocked).rows
            assert found.value is not None
            theirs = residuals[np.searchsorted(rated.indices, found.indices)] - user_bias
            estimate += self.item_bias[item] + found.value @ theirs / (
                found.value.sum() + _RESIDUAL_PRIOR
            )
        return float(min(max(estimate, self.low), self.high))


def _rated_rows(histories: Histories) -> Rows:
    ratings = histories.values.get("rating", np.full(len(histories.pairs.indices), np.nan))
    return histories.pairs._replace(value=ratings).keep(~np.isnan(ratings))


def predictor_for(likes: Likes) -> Predictor:
    """This takes time in proportion to the ratings."""
    rows, width = _rated_rows(likes.histories), len(likes.items)
    ratings, items, sizes = rows.value, rows.indices.astype(np.intp), rows.sizes()
    if ratings is None or not len(ratings):
        raise OptionError("Predicting needs ratings, and the data has none. Pass `rating_column`.")
    mean = float(ratings.mean())
    raters, residuals = np.bincount(items, minlength=width), ratings - mean
    user_part = np.zeros(len(ratings))
    for _ in range(_ROUNDS):
        item_bias = np.bincount(items, residuals - user_part, width) / (raters + _ITEM_PRIOR)
        user_bias = rows.totals(residuals - item_bias[items]) / (sizes + _USER_PRIOR)
        user_part = np.repeat(user_bias, sizes)
    by_user = rows._replace(value=residuals - user_part - item_bias[items])
    by_item, _ = transpose(by_user, width)
    stats = stats_of(_RESIDUALS, by_item)
    comparer = Comparer(_RESIDUALS, by_user, stats, Totals(width, rows.height, len(ratings)))
    return Predictor(mean, ratings.min(), ratings.max(), item_bias, by_item, comparer)

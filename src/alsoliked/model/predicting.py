"""Predicted ratings: user and item baselines, plus the shrunk residuals of similar items."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from alsoliked.arrays import Array, Rows
from alsoliked.errors import OptionError
from alsoliked.likes.histories import Histories
from alsoliked.likes.ids import id_text
from alsoliked.likes.sparse_rows import transpose
from alsoliked.model import lookup
from alsoliked.model.fitted import Fitted
from alsoliked.similarity.comparer import Comparer
from alsoliked.similarity.formulas import Stats, Totals, stats_of
from alsoliked.similarity.names import Similarity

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

    def rating(self, rated: Rows, item: int) -> float:
        """For a user's one row of ratings, and an item (-1 if unknown)."""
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


def prediction(
    fitted: Fitted, user: object, item: object, history: Histories | None = None
) -> tuple[dict[str, Any], list[str]]:
    """A record and notices. `history` stands in for what the model knows of the user."""
    likes, index = fitted.likes, lookup.find(fitted, fitted.items, item)
    history = history or likes.histories.of_users(np.array([likes.users.find(user)]))
    rating = _predictor(fitted).rating(_rated_rows(history), index)
    unknown = [("user", user)] * (not len(history.pairs.indices)) + [("item", item)] * (index < 0)
    record = {
        "user": id_text(user),
        "item": id_text(likes.items.values.at(index) if index >= 0 else item),
        "title": likes.title_at(index) if index >= 0 else None,
        "rating": rating,
    }
    return record, [
        f"There is no {kind} {lookup.shown(each)}, so this is a baseline." for kind, each in unknown
    ]


def _rated_rows(histories: Histories) -> Rows:
    ratings = histories.values.get("rating", np.full(len(histories.pairs.indices), np.nan))
    return histories.pairs._replace(value=ratings).keep(~np.isnan(ratings))


def _predictor(fitted: Fitted) -> Predictor:
    """Worked out on first use, in time proportional to the ratings."""
    if "predictor" in fitted.kept:
        return fitted.kept["predictor"]
    rows, width = _rated_rows(fitted.likes.histories), len(fitted.likes.items)
    ratings, items, sizes = rows.value, rows.indices.astype(np.intp), rows.sizes()
    if ratings is None or not len(ratings):
        raise OptionError("Predicting needs ratings, and the data has none. Pass `rating_column`.")
    mean = float(ratings.mean())
    raters, residuals, item_bias = (
        np.bincount(items, minlength=width),
        ratings - mean,
        np.zeros(width),
    )
    user_part = np.zeros(len(ratings))
    for _ in range(_ROUNDS):
        item_bias = np.bincount(items, residuals - user_part, width) / (raters + _ITEM_PRIOR)
        user_bias = rows.totals(residuals - item_bias[items]) / (sizes + _USER_PRIOR)
        user_part = np.repeat(user_bias, sizes)
    by_user = rows._replace(value=residuals - user_part - item_bias[items])
    by_item, _ = transpose(by_user, width)
    stats: Stats = stats_of(_RESIDUALS, by_item)
    comparer = Comparer(_RESIDUALS, by_user, stats, Totals(width, rows.height, len(ratings)))
    predictor = Predictor(mean, ratings.min(), ratings.max(), item_bias, by_item, comparer)
    return fitted.kept.setdefault("predictor", predictor)

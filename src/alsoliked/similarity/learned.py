"""Learned weights as a source of scores: a ridge regression for each item on its neighbours.

This is the sparse approximation in Steck, "Markov Random Fields for Collaborative Filtering"
(2019), with users weighted by their activity and a scaling for popularity.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from alsoliked.arrays import Rows
from alsoliked.similarity.source import Definition, Parameter, ScoreSource


class LearnedWeights(ScoreSource):
    # Among hundreds of trials a small lead is mostly luck, and extreme settings of the formulas
    # spoil similar items and reasons.
    is_preferred = True
    fit_cost = 10.0
    depth_power = 2.0

    def fit(self) -> Rows:
        from alsoliked.similarity.ridge import ridge_weights  # It loads Numba.

        side, threads = self.neighbours.side, self.neighbours.threads
        return ridge_weights(
            side.rows, side.lists, side.totals, self.similarity, self.depth, threads
        )

    def table_from(self, fitted: Rows) -> Rows:
        """Multiply the weight of i for j by (users(i) / users(j)) ^ popularity."""
        assert fitted.value is not None
        users = np.maximum(self.neighbours.side.rows.sizes(), 1)
        factor = users ** float(self.similarity.parameters["popularity"])
        value = np.repeat(factor, fitted.sizes())
        value *= fitted.value
        value /= factor[fitted.indices]
        return fitted._replace(value=value)

    @property
    def fit_key(self) -> str:
        parameters = {**self.similarity.parameters, "popularity": 0}
        return repr((replace(self.similarity, parameters=parameters), self.depth))

    @staticmethod
    def fault_in(parameters: Mapping[str, float]) -> str | None:
        if parameters["penalty"] or parameters["dropout"]:
            return None
        return "Learned weights need a penalty or a dropout above 0."


LEARNED = Definition(
    LearnedWeights,
    parameters={
        "penalty": Parameter(15.0, 0, 1e9),
        "activity": Parameter(0.5, 0, 2),
        "dropout": Parameter(0.15, 0, 0.99),
        "popularity": Parameter(0.1, -2, 2),
    },
    ladders={
        "popularity": (-0.3, -0.2, -0.1, -0.05, 0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75),
        "dropout": (0, 0.05, 0.15, 0.25, 0.35, 0.5, 0.65, 0.8, 0.9),
        "penalty": (0.3, 1, 2.5, 6, 15, 40, 100, 250, 600, 1500),
        "activity": (0, 0.25, 0.5, 0.75, 1),
    },
)

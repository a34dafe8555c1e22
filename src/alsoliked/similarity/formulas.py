"""Each similarity as a weighting before loop 1 and the terms of the formula after it.

    score = overlap / (offset + scale * norm + slope * overlap) * shared / (shared + damping)

Named for items; for users, swap the two words.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from alsoliked.arrays import Array, Rows

# Ratings that differ from their mean by less than this are equal to it on paper.
_NOISE = 1e-9


@dataclass(frozen=True)
class Similarity:
    name: str
    parameters: Mapping[str, float] = field(default_factory=dict)
    shrinkage: float = 0.0
    min_shared: int = 1


class Totals(NamedTuple):
    items: int
    users: int
    likes: int


class Stats(NamedTuple):
    """Per item: its users, and for a rating similarity their mean and the vector's extent."""

    size: Array
    mean: Array | None = None
    extent: Array | None = None

    def take(self, items: Array) -> Stats:
        return Stats(*(None if column is None else column[items] for column in self))  # type: ignore[arg-type]


def stats_of(similarity: Similarity, rows: Rows) -> Stats:
    sizes = rows.sizes()
    if rows.value is None:
        return Stats(sizes)
    total = rows.totals(np.nan_to_num(rows.value))
    if similarity.name == "weighted-jaccard":
        return Stats(sizes, np.zeros(rows.height), total)
    mean = total / np.maximum(rows.totals(~np.isnan(rows.value)), 1)
    return Stats(
        sizes, mean, np.sqrt(rows.totals(centred(rows.value, np.repeat(mean, sizes)) ** 2))
    )


def centred(ratings: Array, means: Array) -> Array:
    """Ratings less their item's mean; 0 where missing."""
    values = ratings - means
    return np.where(abs(values) > _NOISE, values, 0.0)


def user_weights(similarity: Similarity, activity: Array, totals: Totals) -> Array:
    """What each shared user adds to the overlap, for a similarity in `BY_ACTIVITY`."""
    if similarity.name == "rp3beta":
        return activity ** -float(similarity.parameters["alpha"])
    # Lucene's form of the IDF, which is never negative. Both items bring one.
    return np.log1p((totals.items - activity + 0.5) / (activity + 0.5)) ** 2


BY_ACTIVITY = ("rp3beta", "bm25")


def norms(similarity: Similarity, stats: Stats, totals: Totals) -> Array:
    """Each candidate's part of the denominator."""
    name, given = similarity.name, similarity.parameters
    if stats.extent is not None:
        return stats.extent
    size = stats.size.astype(np.float64)
    if name == "cosine":
        return np.sqrt(size)
    if name == "rp3beta":
        return size ** given["beta"]
    if name == "bm25":
        length = size * totals.items / max(totals.likes, 1)
        return (1 + given["k1"] * (1 - given["b"] + given["b"] * length)) / (given["k1"] + 1)
    return size


def row_terms(similarity: Similarity, stats: Stats, totals: Totals) -> tuple[Array, Array]:
    """The offset and scale of each item asked about."""
    name, given, shrinkage = similarity.name, similarity.parameters, float(similarity.shrinkage)
    norm = norms(similarity, stats, totals)
    ones = np.ones(len(norm))
    if name in ("jaccard", "weighted-jaccard"):
        return norm + shrinkage, ones
    if name == "tversky":
        return given["alpha"] * norm + shrinkage, given["beta"] * ones
    if name in ("cosine", "pearson"):
        return shrinkage * ones, norm
    if name == "count":
        return ones, 0 * ones
    if name == "lift":
        return 0 * ones, norm / max(totals.users, 1)
    if name == "rp3beta":
        return 0 * ones, stats.size ** float(given["alpha"])
    return 0 * ones, norm


def shape(similarity: Similarity) -> tuple[float, float, bool]:
    """The slope, the damping, and whether two ratings meet by their minimum."""
    name, given = similarity.name, similarity.parameters
    slope = -1.0 if name in ("jaccard", "weighted-jaccard") else 0.0
    if name == "tversky":
        slope = 1.0 - given["alpha"] - given["beta"]
    damped = name in ("count", "lift", *BY_ACTIVITY)
    return slope, float(similarity.shrinkage) * damped, name == "weighted-jaccard"

"""The similarities by name, with their parameters. This imports nothing heavy."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

# Each parameter's default, least and greatest value.
PARAMETERS: dict[str, dict[str, tuple[float, float, float]]] = {
    "jaccard": {},
    "cosine": {},
    "tversky": {"alpha": (1.0, 0, 100), "beta": (1.0, 0, 100)},
    "count": {},
    "lift": {},
    "rp3beta": {"alpha": (1.0, 0, 2), "beta": (0.5, 0, 2)},
    "bm25": {"k1": (1.2, 0, 1e4), "b": (0.75, 0, 1)},
    "weighted-jaccard": {},
    "pearson": {},
    "learned": {
        "penalty": (15.0, 0, 1e9),
        "activity": (0.5, 0, 2),
        "dropout": (0.15, 0, 0.99),
        "popularity": (0.1, -2, 2),
    },
}
RATED = ("weighted-jaccard", "pearson")


@dataclass(frozen=True)
class Similarity:
    name: str
    parameters: Mapping[str, float] = field(default_factory=dict)
    shrinkage: float = 0.0
    min_shared: int = 1

"""What a source of scores is: something that fits, stores and offers the table of `recommend`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

from alsoliked.arrays import Array, Rows
from alsoliked.kernels.formula import Table, as_table
from alsoliked.similarity.formulas import Similarity
from alsoliked.similarity.neighbours import NeighbourTable

USUAL_DEPTH = 100


class Parameter(NamedTuple):
    default: float
    least: float
    most: float


@dataclass(frozen=True)
class ScoreSource(ABC):
    """Row i of its table has the weight of item i for each other item. Only `fit` is required."""

    neighbours: NeighbourTable
    similarity: Similarity
    depth: int | None  # The setting `neighbours`.
    weights: Rows | None = None  # The whole table, once it is worked out.

    # Whether the table is that of the similar items. Each row is then in order from the best down,
    # is positive, and lacks its own item.
    is_neighbour_table: ClassVar[bool] = False
    runs_on_spark: ClassVar[bool] = False
    # For `tune`: the settings that it varies, beside the parameters; whether this source wins
    # unless another is clearly ahead; and how long a fit takes beside a formula's, and by what
    # power of `depth` that grows.
    tuned_settings: ClassVar[tuple[str, ...]] = ("neighbours", "min_shared")
    is_preferred: ClassVar[bool] = False
    fit_cost: ClassVar[float] = 1.0
    depth_power: ClassVar[float] = 0.5

    @abstractmethod
    def fit(self) -> Rows:
        """The costly part of working out the table."""

    def table_from(self, fitted: Rows) -> Rows:
        """The table, from what `fit` gave for this source or a deeper one of the same `fit_key`."""
        return fitted

    @property
    def fit_key(self) -> str:
        """All that `fit` depends on. `tune` shares one fit among trials that agree in it."""
        return repr((self.similarity, self.depth))

    @staticmethod
    def fault_in(parameters: Mapping[str, float]) -> str | None:
        """What is wrong with parameters that are each within their own range."""
        return None

    @classmethod
    def neighbour_similarity(cls, similarity: Similarity) -> Similarity:
        """What similar items and users are found by."""
        return similarity if cls.is_neighbour_table else replace(similarity, name="jaccard")

    @classmethod
    def neighbours_kept(cls, depth: int | None) -> int | None:
        """Per item. Where scores do not use them, a query that needs more finds more."""
        return depth if cls.is_neighbour_table else min(depth or USUAL_DEPTH, USUAL_DEPTH)

    @cached_property
    def whole(self) -> Rows:
        return self.weights or self.table_from(self.fit())

    @cached_property
    def table(self) -> Table | None:
        """The whole table, unless its rows are worked out on demand."""
        return as_table(self.whole)

    def table_for(self, items: Array) -> Table:
        """A table that has at least these items' rows."""
        return as_table(self.whole)

    def for_many(self, likes: int) -> Self:
        """Ready to score so many likes in all, on threads, with no work done many times over."""
        return replace(self, weights=self.whole)


@dataclass(frozen=True)
class Definition:
    """What one value of the setting `similarity` means."""

    source: type[ScoreSource]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    # The values that `tune` tries for each parameter, which must include the default.
    ladders: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    needs_ratings: bool = False
    takes_negative_ratings: bool = True

"""A snapshot: all that one fit produced. It never changes, but keeps what queries work out."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from alsoliked.arrays import Array, Rows
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.matrix import Likes
from alsoliked.likes.summary import Summary
from alsoliked.options.settings import Settings
from alsoliked.pickling import PickledByFields
from alsoliked.similarity.comparer import Neighbours
from alsoliked.similarity.formulas import Totals
from alsoliked.similarity.neighbours import NeighbourTable, Side
from alsoliked.similarity.source import ScoreSource

if TYPE_CHECKING:
    from alsoliked.similarity.predictor import Predictor


class Tables(NamedTuple):
    """What is worked out from the likes and saved with them."""

    neighbours: Neighbours
    weights: Rows | None  # Those of a source of scores that has its own.


@dataclass(frozen=True)
class Snapshot(PickledByFields):
    settings: Settings
    likes: Likes
    summary: Summary
    erasures: Erasures
    threads: int | None = None
    tables: Tables | None = None  # Without them, each query works out the rows that it needs.

    @cached_property
    def items(self) -> Side:
        likes = self.likes
        totals = Totals(likes.items.active, likes.users.active, likes.total)
        return Side(likes.by_item, likes.by_user, totals, self.settings.neighbour_similarity)

    @cached_property
    def users(self) -> Side:
        likes = self.likes
        totals = Totals(likes.users.active, likes.items.active, likes.total)
        return Side(likes.by_user, likes.by_item, totals, self.settings.neighbour_similarity)

    @cached_property
    def neighbours(self) -> NeighbourTable:
        depth = self.settings.source.neighbours_kept(self.settings.neighbours)
        stored = self.tables.neighbours if self.tables else None
        return NeighbourTable(self.items, depth, self.threads, stored)

    @cached_property
    def scores(self) -> ScoreSource:
        settings, weights = self.settings, self.tables.weights if self.tables else None
        similarity = settings.score_similarity
        return settings.source(self.neighbours, similarity, settings.neighbours, weights)

    @cached_property
    def boost(self) -> Array:
        return self.likes.items.boost(self.settings.trend)

    @cached_property
    def predictor(self) -> Predictor:
        from alsoliked.similarity.predictor import predictor_for  # It loads Numba.

        return predictor_for(self.likes)

    def with_tables(self) -> Snapshot:
        """With every item's neighbours, and any weights, worked out."""
        if self.tables:
            return self
        weights = self.scores.stored_weights()
        return replace(self, tables=Tables(self.neighbours.computed(scored=False), weights))

    def with_shared_records(self, *records: str | None) -> Snapshot:
        """With some more shared records of erasures."""
        return replace(self, summary=self.summary.with_shared_records(*records))

    def info(self) -> dict[str, Any]:
        likes, summary, scale = self.likes, self.summary, self.likes.scale
        settings = asdict(self.settings)
        unrated = (
            "events of that kind" if "dislike" in summary.kinds else "none: there are no ratings"
        )
        if scale:
            settings |= {"dislike_below": scale.dislike_below, "min_rating": scale.min_rating}
        return {
            "rows": summary.rows,
            "users": likes.users.active,
            "items": likes.items.active,
            "likes": likes.total,
            "pairs": likes.histories.pair_counts(),
            "kinds": dict(summary.kinds),
            "dropped": sum(summary.dropped.values()),
            "dropped_because": dict(summary.dropped),
            "layout": summary.layout,
            "encoding": summary.encoding,
            "columns": dict(summary.columns),
            "settings": settings,
            "scale": scale and scale.high and [scale.low, scale.high],
            "dislikes": scale.dislikes if scale else unrated,
            "erased": len(self.erasures),
        }

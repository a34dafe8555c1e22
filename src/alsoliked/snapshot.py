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
from alsoliked.similarity.word_lists import WordLists
from alsoliked.similarity.words import Words

if TYPE_CHECKING:
    from alsoliked.similarity.predictor import Predictor


class Tables(NamedTuple):
    """What is worked out from the likes and saved with them."""

    neighbours: Neighbours  # The similar items.
    weights: Rows | None = None  # The table of `recommend`, where that is another.
    # If the settings use words: each item's, and the table of the items that are nearest in them.
    word_lists: WordLists | None = None
    words: Rows | None = None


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
        by_item, by_user = likes.by_item, likes.by_user
        if not self.settings.rated:  # The ratings may be there for another similarity.
            by_item, by_user = by_item._replace(value=None), by_user._replace(value=None)
        return Side(by_item, by_user, totals, self.settings.neighbour_similarity)

    @cached_property
    def users(self) -> Side:
        likes = self.likes
        totals = Totals(likes.users.active, likes.items.active, likes.total)
        return Side(likes.by_user, likes.by_item, totals, self.settings.neighbour_similarity)

    @cached_property
    def neighbours(self) -> NeighbourTable:
        """By this snapshot's own settings. The similar items are those of `related`."""
        stored = self.tables.neighbours if self.tables and self._shares_neighbours else None
        return NeighbourTable(self.items, self.settings.neighbours_kept, self.threads, stored)

    @property
    def related(self) -> Snapshot:
        """The same with the settings of similar items and of guests' baskets."""
        return self._related or self

    @cached_property
    def _related(self) -> Snapshot | None:
        if self.settings.related is None:
            return None
        tables = self.tables and self.tables._replace(weights=None)
        return replace(self, settings=self.settings.for_related, tables=tables)

    @property
    def _shares_neighbours(self) -> bool:
        personal, related = self.settings, self.settings.for_related
        is_as_deep = personal.neighbours_kept == related.neighbours_kept
        return is_as_deep and personal.neighbour_similarity == related.neighbour_similarity

    @cached_property
    def scores(self) -> ScoreSource:
        settings, weights = self.settings, self.tables.weights if self.tables else None
        similarity = settings.score_similarity
        return settings.source(self.neighbours, similarity, settings.neighbours, weights)

    @property
    def basket_scores(self) -> ScoreSource:
        """The similar items or, where `related` leaves them in place, the learned weights."""
        return self.related.scores if self.related.scores.is_neighbour_table else self.scores

    @cached_property
    def words(self) -> Words | None:
        items, tables = self.likes.items, self.tables
        if not items.has_texts:
            return None
        if tables is None:
            return Words(items, self.threads)
        return Words(items, self.threads, tables.word_lists, tables.words)

    @cached_property
    def boost(self) -> Array:
        return self.likes.items.boost(self.settings.trend)

    @cached_property
    def predictor(self) -> Predictor:
        from alsoliked.similarity.predictor import predictor_for  # It loads Numba.

        return predictor_for(self.likes)

    def with_tables(self) -> Snapshot:
        """With every item's neighbours, and any weights and words, worked out."""
        if self.tables:
            return self
        is_shared = self.scores.is_neighbour_table and self._shares_neighbours
        weights = None if is_shared else self.scores.whole
        tables = Tables(self.related.neighbours.computed(scored=False), weights)
        return self.with_words(tables)

    def with_words(self, tables: Tables) -> Snapshot:
        """With these tables, and with those of words if the settings use any."""
        if self.settings.uses_words and self.words:
            tables = tables._replace(word_lists=self.words.lists, words=self.words.table)
        return replace(self, tables=tables)

    def with_shared_records(self, *records: str | None) -> Snapshot:
        """With some more shared records of erasures."""
        return replace(self, summary=self.summary.with_shared_records(*records))

    def info(self) -> dict[str, Any]:
        likes, summary, scale = self.likes, self.summary, self.likes.scale
        settings = asdict(self.settings)
        variants = likes.items.variants
        attributes = likes.items.catalogue and likes.items.catalogue.attributes
        unrated = (
            "events of that kind" if "dislike" in summary.kinds else "none: there are no ratings"
        )
        if scale:
            settings |= {"dislike_below": scale.dislike_below, "min_rating": scale.min_rating}
        return {
            "rows": summary.rows,
            "users": likes.users.active,
            "items": likes.items.active,
            "new_items": int(likes.items.is_new.sum()),
            "variants": int((~variants.are_their_own).sum()) if variants else 0,
            "attributes": list(attributes.columns) if attributes else [],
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

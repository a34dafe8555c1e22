"""What loop 2 is to add up for some histories.

score(j) = boost(j) * (own(j) + sum over i of weight(i) * (table(i, j) + text * words(i, j)))
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, joined_rows
from alsoliked.kernels.entries import mean_top_score
from alsoliked.kernels.formula import OWN, REPEAT, Extra, Table, as_table
from alsoliked.likes.histories import Histories
from alsoliked.options.queries import Query
from alsoliked.similarity.words import Words
from alsoliked.snapshot import Snapshot

# Gives a table with the rows of some items, and says whether those are best first.
TableFor = Callable[[Array], tuple[Table, bool]]

_ONES = np.zeros(0)  # What the kernels take for weights that are all 1.


class OwnTerm(NamedTuple):
    """Beside the sources."""

    values: Array
    origins: Array


class WordsTerm(NamedTuple):
    table: Table
    weight: float


# What the kernels take for a term that is absent.
_NO_OWN = OwnTerm(np.zeros(0), np.zeros(0, np.uint8))
_NO_WORDS = WordsTerm(as_table(Rows(np.zeros(1, np.int64), np.zeros(0, INDEX))), 0.0)


@dataclass(slots=True)
class Sums:
    """What to add up. A user is a row of `sources` and `seen`; a source is a row of `table`."""

    sources: tuple[Array, Array, Array]
    seen: tuple[Array, Array]
    table: Table
    boost: Array
    # Whether each row of the table is in that order, is positive, and lacks its own item.
    is_best_first: bool = False
    own_term: OwnTerm | None = None
    words_term: WordsTerm | None = None
    # For the reasons: the histories, if the sources are theirs; and the items' words.
    histories: Histories | None = None
    words: Words | None = None

    def without(self, excluded: Rows | None) -> Sums:
        """With more items that must not be listed: a row for each user."""
        if excluded is None:
            return self
        return replace(self, seen=joined_rows(Rows(*self.seen), excluded)[:2])

    @property
    def extra(self) -> Extra | None:
        """The two terms as the kernels take them."""
        if self.own_term is None and self.words_term is None:
            return None
        return (self.own_term or _NO_OWN)[:], *(self.words_term or _NO_WORDS)


@dataclass(frozen=True, kw_only=True)
class ModelTerms:
    """All that a model puts into the sum beside its table."""

    boost: Array
    own: float
    likers: Array  # For each item, how many of its users like it.
    user_start: Array  # Where each item's users start, and where the last one's end.
    has_interests: bool  # Whether anybody has, so that all blocks of lists get the same columns.
    words: Words | None = None
    text: float = 0.0

    @staticmethod
    def of(snapshot: Snapshot, words: Words | None) -> ModelTerms:
        likes, settings = snapshot.likes, snapshot.settings
        return ModelTerms(
            boost=snapshot.boost,
            own=settings.own,
            likers=likes.items.all_time.users,
            user_start=likes.by_item.start,
            has_interests=likes.histories.has_interests,
            words=words,
            text=settings.text,
        )

    def sums_for(
        self,
        histories: Histories,
        query: Query,
        table_for: TableFor,
        similar_users: Callable[[], tuple[Rows, Rows]],
    ) -> Sums:
        """For each of the histories. No more than one of the two functions is called.

        similar_users: a row of weighted users for each history, and every user's likes.
        """
        if query.source != "users":
            return self.by_items(histories, query, table_for)
        (users, likes), seen = similar_users(), not_to_recommend(histories, query)
        return Sums(_weighted(users), seen[:2], as_table(likes), self.boost)

    def by_items(self, histories: Histories, query: Query, table_for: TableFor) -> Sums:
        seen, sources = not_to_recommend(histories, query)[:2], _weighted(histories.sources)
        if query.source == "repeat":
            values = np.zeros(len(histories.sources.indices))
            values[histories.are_likes()] = histories.buy_again()
            again = OwnTerm(values, np.full(len(values), REPEAT, np.uint8))
            return Sums(
                sources, seen, self._empty_table, self.boost, own_term=again, histories=histories
            )
        table, is_best_first = table_for(histories.sources.indices)
        return Sums(
            sources,
            seen,
            table,
            self.boost,
            is_best_first,
            own_term=self._own_term(histories, query.repeats == "include"),
            words_term=self._words_term(histories.sources.indices, table),
            histories=histories,
            words=self.words,
        )

    def _own_term(self, histories: Histories, has_repeats: bool) -> OwnTerm | None:
        """An interest counts by how often that item's users come to like it."""
        if not (self.own and (has_repeats or self.has_interests or histories.has_interests)):
            return None
        _, items, weights = histories.sources
        are_likes, values = histories.are_likes(), np.zeros(len(items))
        if weights is not None and histories.has_interests:
            viewed = items[~are_likes]
            users = self.user_start[1:][viewed] - self.user_start[viewed]
            values[~are_likes] = weights[~are_likes] * (self.likers[viewed] + 1) / (users + 2)
        if has_repeats:
            values[are_likes] = histories.recent_purchases()
        values *= self.own
        return OwnTerm(values, np.where(are_likes, np.uint8(REPEAT), np.uint8(OWN)))

    def _words_term(self, items: Array, table: Table) -> WordsTerm | None:
        """Where `text` is 0, a new item's words stand in for its row, at the others' scale."""
        words = self.words
        if words is not None and self.text:
            return WordsTerm(as_table(words.table), self.text)
        if words is None or not words.items.has_new or not words.items.is_new[items].any():
            return None
        new = np.unique(items[words.items.is_new[items]]).astype(np.int64)
        rows = words.rows(new).placed(new, len(words.items))
        return WordsTerm(as_table(rows), mean_top_score(table, items) or 1.0)

    @cached_property
    def _empty_table(self) -> Table:
        return as_table(Rows(np.zeros(len(self.user_start), np.int64), np.zeros(0, INDEX)))


def _weighted(rows: Rows) -> tuple[Array, Array, Array]:
    return rows.start, rows.indices, _ONES if rows.value is None else rows.value


def not_to_recommend(histories: Histories, query: Query) -> Rows:
    return histories.seen if query.repeats == "exclude" else histories.unwanted()

"""What loop 2 is to add up for some histories.

score(j) = boost(j) * (own(j) + sum over i of weight(i) * (table(i, j) + text * words(i, j)))
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows
from alsoliked.kernels.formula import OWN, REPEAT, Extra, Table, as_table
from alsoliked.likes.histories import Histories
from alsoliked.options.queries import Query
from alsoliked.similarity.words import Words
from alsoliked.snapshot import Snapshot

# Gives a table with the rows of some items, and says whether those are best first.
TableFor = Callable[[Array], tuple[Table, bool]]

_ONES = np.zeros(0)  # What the kernels take for weights that are all 1.
_NO_OWN = np.zeros(0), np.zeros(0, np.uint8)
_NO_WORDS = as_table(Rows(np.zeros(1, np.int64), np.zeros(0, INDEX))), 0.0


class Sums(NamedTuple):
    """What to add up. A user is a row of `sources` and `seen`; a source is a row of `table`."""

    sources: tuple[Array, Array, Array]
    seen: tuple[Array, Array]
    table: Table
    is_best_first: bool  # Whether each row is in that order, is positive, and lacks its own item.
    boost: Array
    extra: Extra | None = None
    # For the reasons: the histories, if the sources are theirs; and the words, if `extra` has any.
    histories: Histories | None = None
    words: Words | None = None

    @property
    def has_own(self) -> bool:
        return self.extra is not None and self.extra[0] is not _NO_OWN


@dataclass(frozen=True)
class Terms:
    """All that a model puts into the sum beside its table."""

    boost: Array
    own: float
    likers: Array  # For each item, how many of its users like it.
    user_start: Array  # Where each item's users start, and where the last one's end.
    has_interests: bool  # Whether anybody has, so that all blocks of lists get the same columns.
    words: Words | None = None
    text: float = 0.0

    @staticmethod
    def of(snapshot: Snapshot, words: Words | None) -> Terms:
        likes, settings = snapshot.likes, snapshot.settings
        return Terms(
            snapshot.boost,
            settings.own,
            likes.items.all_time.users,
            likes.by_item.start,
            likes.histories.has_interests,
            words,
            settings.text,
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
        if query.source == "items":
            return self.by_items(histories, query, table_for)
        seen = not_to_recommend(histories, query)[:2]
        if query.source == "users":
            users, likes = similar_users()
            return Sums(_weighted(users), seen, as_table(likes), False, self.boost)
        own = np.zeros(len(histories.sources.indices))
        own[histories.are_likes()] = histories.buy_again()
        extra = (own, np.full(len(own), REPEAT, np.uint8)), *_NO_WORDS
        sources = _weighted(histories.sources)
        return Sums(sources, seen, self._empty_table, False, self.boost, extra, histories)

    def by_items(self, histories: Histories, query: Query, table_for: TableFor) -> Sums:
        seen, sources = not_to_recommend(histories, query)[:2], histories.sources
        own = self._own_term(histories, query.repeats == "include")
        words = self._words_term(sources.indices)
        extra = None if own is _NO_OWN and words is _NO_WORDS else (own, *words)
        return Sums(
            _weighted(sources), seen, *table_for(sources.indices), self.boost, extra, histories,
            None if words is _NO_WORDS else self.words,
        )  # fmt: skip

    def _own_term(self, histories: Histories, has_repeats: bool) -> tuple[Array, Array]:
        """An interest counts by how often that item's users come to like it."""
        if not (self.own and (has_repeats or self.has_interests or histories.has_interests)):
            return _NO_OWN
        _, items, weights = histories.sources
        are_likes, own = histories.are_likes(), np.zeros(len(items))
        if weights is not None and histories.has_interests:
            viewed = items[~are_likes]
            users = self.user_start[1:][viewed] - self.user_start[viewed]
            own[~are_likes] = weights[~are_likes] * (self.likers[viewed] + 1) / (users + 2)
        if has_repeats:
            own[are_likes] = histories.recent_purchases()
        own *= self.own
        return own, np.where(are_likes, np.uint8(REPEAT), np.uint8(OWN))

    def _words_term(self, items: Array) -> tuple[Table, float]:
        """Where `text` is 0, words still stand in for the row of a new item."""
        words = self.words
        if words is None:
            return _NO_WORDS
        if self.text:
            return as_table(words.table), self.text
        if not words.items.has_new or not len(new := items[words.items.is_new[items]]):
            return _NO_WORDS
        new = np.unique(new).astype(np.int64)
        return as_table(words.rows(new).placed(new, len(words.items))), 1.0

    @cached_property
    def _empty_table(self) -> Table:
        return as_table(Rows(np.zeros(len(self.user_start), np.int64), np.zeros(0, INDEX)))


def _weighted(rows: Rows) -> tuple[Array, Array, Array]:
    return rows.start, rows.indices, _ONES if rows.value is None else rows.value


def not_to_recommend(histories: Histories, query: Query) -> Rows:
    return histories.seen if query.repeats == "exclude" else histories.unwanted()

"""Recommendations: which rows of which table to add up for some histories."""

from __future__ import annotations

from functools import partial

import numpy as np

from alsoliked.arrays import NO_MARKS, Array, Rows
from alsoliked.kernels.formula import Table
from alsoliked.likes.histories import Histories
from alsoliked.options.queries import Query
from alsoliked.queries.plan import Plan
from alsoliked.queries.scorer import Scorer
from alsoliked.queries.sums import ModelTerms, Sums
from alsoliked.results.lists import Lists
from alsoliked.similarity.source import ScoreSource
from alsoliked.similarity.words import Words
from alsoliked.snapshot import Snapshot


class Recommender:
    """Scores histories by one source.

    withheld: marks on users who must not count as similar ones.
    words: those of the snapshot's items, where another snapshot has worked them out already.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        scores: ScoreSource,
        withheld: Array = NO_MARKS,
        words: Words | None = None,
    ) -> None:
        self.snapshot, self.scores, self._withheld = snapshot, scores, withheld
        self._stored = snapshot.likes.histories
        self._terms = ModelTerms.of(snapshot, words or snapshot.words)
        self._scorer = Scorer(len(snapshot.likes.items))
        self._stored_sums: dict[str, Sums] = {}  # Of all the stored histories, by `repeats`.

    def lists(
        self,
        histories: Histories,
        rows: Array,
        users: Array | None,
        plan: Plan,
        excluded: Rows | None = None,
    ) -> Lists:
        """For some rows (int64) of the histories.

        users: whose they are, -1 for a stranger's. None if they are the snapshot's own rows.
        excluded: for each of the rows, more items to leave out.
        """
        if users is None and excluded is None and (sums := self.prepare(plan.query)):
            return self._scorer.best(sums, rows, plan)
        sums = self.sums(histories, rows, users, plan.query).without(excluded)
        return self._scorer.best(sums, np.arange(len(rows)), plan)

    def sums(self, histories: Histories, rows: Array, users: Array | None, query: Query) -> Sums:
        """With a row for each of `rows`, which are as in `lists`."""
        similar_users = partial(self._similar_users, histories, rows, users)
        return self._terms.sums_for(histories.of_users(rows), query, self._table_for, similar_users)

    def stored_lists(self, users: Array, plan: Plan, excluded: Rows | None = None) -> Lists:
        """For some of the snapshot's users. -1 is a stranger."""
        if (users >= 0).all():
            return self.lists(self._stored, users, None, plan, excluded)
        return self.lists(
            self._stored.of_users(users), np.arange(len(users)), users, plan, excluded
        )

    def prepare(self, query: Query) -> Sums | None:
        """Set up the sums of all the stored histories once, if the query and the table allow it."""
        if query.source == "users" or (query.source == "items" and self.scores.table is None):
            return None
        if query.repeats not in self._stored_sums:
            sums = self._terms.by_items(self._stored, query, self._table_for)
            self._stored_sums[query.repeats] = sums
        return self._stored_sums[query.repeats]

    def _table_for(self, items: Array) -> tuple[Table, bool]:
        return self.scores.table_for(items), self.scores.is_neighbour_table

    def _similar_users(
        self, histories: Histories, rows: Array, users: Array | None
    ) -> tuple[Rows, Rows]:
        comparer, depth = self.snapshot.users.comparer, self.snapshot.settings.neighbours
        found = comparer.best(histories.counted, rows, depth, self._withheld, users, threads=1)
        return found.rows, self._stored.liked._replace(value=None)


def bulk_recommender(
    snapshot: Snapshot, query: Query, users: int, withheld: Array = NO_MARKS
) -> Recommender:
    """One that is ready to serve so many users on threads."""
    scores, likes = snapshot.scores, snapshot.likes
    if query.source == "items":
        scores = scores.for_many(users * likes.total // max(likes.users.active, 1))
    recommender = Recommender(snapshot, scores, withheld)
    recommender.prepare(query)
    return recommender

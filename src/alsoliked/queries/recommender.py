"""Recommendations: which rows of which table to add up for some histories."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from alsoliked.arrays import INDEX, NO_MARKS, Array, Rows
from alsoliked.kernels.formula import Table, as_table
from alsoliked.likes.histories import Histories
from alsoliked.options.queries import Query
from alsoliked.queries.pipeline import filled_and_paged
from alsoliked.queries.plan import Plan
from alsoliked.queries.scorer import Scorer, Sums
from alsoliked.results.lists import Lists
from alsoliked.similarity.source import ScoreSource
from alsoliked.snapshot import Snapshot


def sums_for(
    histories: Histories,
    query: Query,
    boost: Array,
    table_for: Callable[[Array], tuple[Table, bool]],
    similar_users: Callable[[], tuple[Rows, Rows]],
) -> Sums:
    """What to add up for each of the histories. Only one of the two functions is called.

    table_for: a table with the rows of some items, and whether those are best first.
    similar_users: a row of weighted users for each history, and every user's likes.
    """
    seen = not_to_recommend(histories, query)
    if query.source == "repeat":
        count = histories.pairs.height
        own_row = Rows(np.arange(count + 1), np.arange(count, dtype=INDEX))
        return Sums.of(own_row, seen, as_table(histories.buy_again()), False, boost)
    if query.source == "items":
        return Sums.by_items(histories, seen, *table_for(histories.sources.indices), boost)
    users, likes = similar_users()
    return Sums.of(users, seen, as_table(likes), False, boost)


def not_to_recommend(histories: Histories, query: Query) -> Rows:
    return histories.seen if query.repeats == "exclude" else histories.unwanted()


class Recommender:
    """Scores histories by one source. `withheld` marks users who must not count as similar ones."""

    def __init__(self, snapshot: Snapshot, scores: ScoreSource, withheld: Array = NO_MARKS) -> None:
        self.snapshot, self._scores, self._withheld = snapshot, scores, withheld
        self._stored = snapshot.likes.histories
        self._scorer = Scorer(len(snapshot.likes.items))

    def lists(self, histories: Histories, rows: Array, users: Array | None, plan: Plan) -> Lists:
        """For some rows (int64) of the histories.

        users: whose they are, -1 for a stranger's. None if they are the snapshot's own rows.
        """
        query = plan.query
        is_usual = users is None and query.repeats == "exclude" and query.method == "items"
        sums = self._usual_sums if is_usual else None
        if sums is None:
            similar_users = partial(self._similar_users, histories, rows, users)
            sums = sums_for(
                histories.of_users(rows), query, self.snapshot.boost, self._table_for, similar_users
            )
            rows = np.arange(len(rows))
        return filled_and_paged(self._scorer.best(sums, rows, plan), plan)

    def stored_lists(self, users: Array, plan: Plan) -> Lists:
        """For some of the snapshot's users. -1 is a stranger."""
        if (users >= 0).all():
            return self.lists(self._stored, users, None, plan)
        return self.lists(self._stored.of_users(users), np.arange(len(users)), users, plan)

    @cached_property
    def _usual_sums(self) -> Sums | None:
        """Item-based scores of unseen items, set up once for all the stored histories."""
        table, stored = self._scores.table, self._stored
        if table is None:
            return None
        return Sums.by_items(
            stored, stored.seen, table, self._scores.is_neighbour_table, self.snapshot.boost
        )

    def _table_for(self, items: Array) -> tuple[Table, bool]:
        return self._scores.table_for(items), self._scores.is_neighbour_table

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
    return Recommender(snapshot, scores, withheld)

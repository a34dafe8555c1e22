"""A request for one user's or one basket's recommendations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows
from alsoliked.likes.histories import Histories
from alsoliked.queries.histories import History
from alsoliked.queries.plan import Plan
from alsoliked.queries.shortfall import NOBODY_LIKES, why_short
from alsoliked.results.lists import Lists

if TYPE_CHECKING:
    from alsoliked.queries.recommender import Recommender
    from alsoliked.queries.sums import Sums

NO_BASKET = np.zeros(0, INDEX)
_NARROWING = {"only", "category", "where"}


@dataclass(slots=True)
class Request:
    recommender: Recommender
    history: History  # With any basket in it.
    basket: Array  # Its items.
    plan: Plan
    excluded: Rows | None  # One row: this user's own items in `exclude`.
    notices: list[str]

    def lists(self, plan: Plan) -> Lists:
        """By its own plan, or by one that was made from that."""
        return self.recommender.lists(*self._whose(), plan, self.excluded)

    def sums(self) -> Sums:
        return self.recommender.sums(*self._whose(), self.plan.query)

    def _whose(self) -> tuple[Histories, Array, Array | None]:
        history = self.history
        is_stored = history.histories is self.recommender.snapshot.likes.histories
        users = None if is_stored else np.array((history.user,))
        return history.histories, np.array((history.row,)), users

    def why_short(self, found: int) -> list[str]:
        plan, query, history = self.plan, self.plan.query, self.history
        own = [(self.basket, "in the basket")]
        if self.excluded is not None:
            own.append((self.excluded.indices, "by this user's `exclude`"))
        if query.repeats == "exclude":
            own.append((history.histories.seen.row(history.row), "that the user has had"))
        else:
            own.append((history.as_one_row().unwanted().indices, "that the user disliked"))
        if query.fills(by_default=True):
            rest = NOBODY_LIKES
        elif query.source == "repeat":
            rest = "that the user has not had (`repeats`)"
        else:
            rest = "that no like leads to (`fill` is off)"
        notices = why_short(plan, found, "item", rest, *own)
        if self._lacks_new_items():
            notices.insert(0, "Items that nobody has had are recommended only with `text` above 0.")
        return notices

    def _lacks_new_items(self) -> bool:
        """Whether the query is narrowed down to some new items, which the settings cannot list."""
        snapshot, plan = self.recommender.snapshot, self.plan
        items, is_narrowed = snapshot.likes.items, plan.query.filters.keys() & _NARROWING
        if snapshot.settings.text or not (is_narrowed and items.has_new):
            return False
        return bool((items.is_new & ~plan.blocked).any())

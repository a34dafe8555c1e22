"""The engine: each query's way from what it is asked about to its results.

Nothing here loads Numba for an answer that is stored.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from alsoliked.arrays import Array, Rows
from alsoliked.errors import OptionError
from alsoliked.likes.ids import Id, id_text, shown_id
from alsoliked.options.queries import LIST_QUERIES, QUERIES, Query, query_of
from alsoliked.queries.baskets import basket_weights, guest_history, with_basket
from alsoliked.queries.histories import History, StoredHistories
from alsoliked.queries.lookup import Lookup
from alsoliked.queries.pipeline import list_in_order, neighbour_lists
from alsoliked.queries.plan import Plan, Planner
from alsoliked.queries.similar_in_words import similar_lists, words_for
from alsoliked.results import from_lists
from alsoliked.results.lists import Lists
from alsoliked.results.records import (
    Match,
    Prediction,
    Recommendation,
    Record,
    Results,
    SimilarInWords,
    SimilarItem,
    SimilarUser,
    UserMatch,
)
from alsoliked.similarity.words import Words
from alsoliked.snapshot import Snapshot

if TYPE_CHECKING:
    from alsoliked.queries.recommender import Recommender

_FILLED = "The list is filled up with popular items."
_ALL_POPULAR = "These are popular items, as there is nothing more personal to go on."


class Engine:
    """Answers from a snapshot, given users' histories and the standing rules.

    hidden: items that no answer may list or name. erased: the same for users.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        histories: StoredHistories | None = None,
        hidden: Collection[str] = (),
        erased: Collection[str] = (),
    ) -> None:
        likes = snapshot.likes
        self.snapshot, self.histories = snapshot, histories or StoredHistories(likes)
        self.items, self.users = Lookup(likes.items, hidden), Lookup(likes.users, erased)
        self.item_planner = Planner(likes.items, self.items.withheld)
        self.user_planner = Planner(likes.users, self.users.withheld)

    def with_histories(self, histories: StoredHistories) -> Engine:
        """The same engine, sharing all that it has worked out, with other histories."""
        engine = copy(self)
        engine.histories, engine._recommender = histories, self._recommender  # noqa: SLF001
        if self.snapshot.settings.related:
            engine._basket_recommender = self._basket_recommender  # noqa: SLF001
        return engine

    def answer(self, name: str, given: Mapping[str, Any]) -> Results[Any]:
        """Any of `QUERIES`, from its subjects and options by name."""
        arguments = [given.get(subject.name) for subject in QUERIES[name].subjects]
        if name in LIST_QUERIES:
            arguments.append(query_of(given))
        return getattr(self, name)(*arguments)

    @cached_property
    def _recommender(self) -> Recommender:
        from alsoliked.queries.recommender import Recommender  # It loads Numba.

        return Recommender(self.snapshot, self.snapshot.scores, self.users.withheld)

    @cached_property
    def _basket_recommender(self) -> Recommender:
        from alsoliked.queries.recommender import Recommender

        snapshot = self.snapshot
        return Recommender(snapshot.related, snapshot.basket_scores, words=snapshot.words)

    def recommend(self, user: Id | None, basket: Any, query: Query) -> Results[Recommendation]:
        likes, recommender = self.snapshot.likes, self._recommender
        notices: list[str] = []
        history = None if user is None else self.histories.find(user)
        if history is None or basket is not None:
            if history is None and self.snapshot.settings.related and query.source == "items":
                recommender = self._basket_recommender
            history, notices = self._with_basket(user, history, basket, query)
        plan = self.item_planner.plan(query, fill_by_default=True)
        users = None if history.histories is likes.histories else np.array((history.user,))
        lists = recommender.lists(history.histories, np.array((history.row,)), users, plan)
        records = from_lists.recommendations(lists, likes.users, likes.items)
        notices += plan.notices
        if len(records) < query.n and _lacks_new_items(recommender.snapshot, plan):
            notices.append("Items that nobody has had are recommended only with `text` above 0.")
        if records and records[-1].score is None:
            notices.append(_ALL_POPULAR if records[0].score is None else _FILLED)
        return _page(Recommendation, records, notices, query)

    def _with_basket(
        self, user: Id | None, history: History | None, basket: Any, query: Query
    ) -> tuple[History, list[str]]:
        """A user who is unknown has no history, and is a guest."""
        settings, is_unknown = self.snapshot.settings, user is not None and history is None
        if user is None and basket is None:
            raise OptionError("Give either a user or a `basket`, or both.")
        notices = [f"There is no user {shown_id(user)} yet."] if is_unknown else []
        if basket is None:
            return guest_history({}, settings.rated), notices
        if history is None and query.method == "users" and settings.rated:
            raise OptionError(
                f"A basket has no ratings to find similar users by {settings.similarity}. "
                "Leave out `method`."
            )
        weights, of_basket = basket_weights(basket, self.items)
        if history is None:
            return guest_history(weights, settings.rated), notices + of_basket
        return with_basket(history, weights), of_basket

    def similar_items(self, item: Id, query: Query) -> Results[SimilarItem | SimilarInWords]:
        related = self.snapshot.related
        items, start = related.likes.items, related.likes.by_item.start.data
        index = self.items.find(item) if query.fill else self.items.require(item)
        plan = self.item_planner.plan(query)
        notices = list(plan.notices)
        if index < 0:
            notices.append(f"There is no item {shown_id(item)} yet, so these are popular items.")
            entries = _entries(list_in_order(plan.fillers, None, plan))
            records = from_lists.neighbours(items, start, 0, *entries)
            return _page(SimilarItem, records, notices, query)
        is_plain = not (query.fill or len(plan.blocked)) and index < items.active
        top = related.neighbours.stored_page(index, query.offset, query.depth) if is_plain else None
        lists = None
        if top is None or (related.settings.text and len(top[0]) < query.n):
            asked = np.array([index])
            words = words_for(asked, self.snapshot.words, related.settings.text)
            lists = self.similar_item_lists(asked, plan, words)
            top = _entries(lists)
        records = from_lists.neighbours(items, start, start[index + 1] - start[index], *top)
        if lists is not None and lists.words is not None:
            records = from_lists.with_words(records, lists.words)
        if index >= items.active:
            notices.append(f"Nobody has liked {shown_id(item)} yet.")
        if records and records[-1].score is None:
            notices.append(_FILLED)
        return _page(SimilarItem, records, notices, query)

    def similar_item_lists(self, items: Array, plan: Plan, words: Words | None) -> Lists:
        related = self.snapshot.related
        found = related.neighbours.nearest(items, plan.query.depth, plan.blocked)
        return similar_lists(found, items, plan, words, related.settings.text)

    def similar_users(self, user: Id, query: Query) -> Results[SimilarUser]:
        likes, history = self.snapshot.likes, self.histories.require(user)
        plan, own = self.user_planner.plan(query), np.array([history.user])
        counted = history.histories.counted
        found = self.snapshot.users.comparer.best(
            counted, np.array([history.row]), query.depth, plan.blocked, own
        )
        entries = _entries(neighbour_lists(found, own, plan, "users"))
        size = len(counted.row(history.row))
        records = from_lists.neighbours(likes.users, likes.by_user.start.data, size, *entries)
        return _page(SimilarUser, records, list(plan.notices), query)

    def popular(self, query: Query) -> Results[Recommendation]:
        likes, plan = self.snapshot.likes, self.item_planner.plan(query, fill_by_default=True)
        lists = list_in_order(plan.fillers, likes.items.ranking(query.recent).users, plan)
        records = from_lists.recommendations(lists, likes.users, likes.items)
        return _page(Recommendation, records, list(plan.notices), query)

    def search(self, text: str, query: Query) -> Results[Match]:
        likes, plan = self.snapshot.likes, self.item_planner.plan(query)
        items, found = likes.items, likes.items.search(text)
        records = [
            Match(items.values.at(item), items.title_at(item), len(likes.by_item.row(item)))
            for item in list_in_order(found, None, plan).rows.indices.tolist()
        ]
        notices = list(plan.notices)
        if not len(found) or (len(plan.blocked) and plan.blocked[found].all()):
            notices.append("No id or title holds all of those words.")
        return Results(Match, records, notices, query.offset + 1)

    def search_users(self, text: str, query: Query) -> Results[UserMatch]:
        likes, plan = self.snapshot.likes, self.user_planner.plan(query)
        liked = likes.histories.liked
        records = [
            UserMatch(
                likes.users.values.at(user), len(liked.row(user)), len(likes.by_user.row(user))
            )
            for user in list_in_order(likes.users.search(text), None, plan).rows.indices.tolist()
        ]
        return Results(UserMatch, records, [], query.offset + 1)

    def compare_items(self, a: Id, b: Id) -> Results[SimilarItem]:
        side, items = self.snapshot.related.items, self.snapshot.likes.items
        first, second = self.items.require(a), self.items.require(b)
        score, shared, union = side.compare(side.rows.take(np.array([first, second])))
        names = items.values.at(second), items.title_at(second)
        return Results(SimilarItem, [SimilarItem(*names, score, "items", shared, union)], [])

    def compare_users(self, a: Id, b: Id) -> Results[SimilarUser]:
        two = Rows.stacked([self.histories.require(each).as_one_row().counted for each in (a, b)])
        score, shared, union = self.snapshot.users.compare(two)
        record = SimilarUser(self.histories.user_id(b), None, score, "users", shared, union)
        return Results(SimilarUser, [record], [])

    def predict(self, user: Id, item: Id) -> Results[Prediction]:
        likes, index = self.snapshot.likes, self.items.find(item)
        history = (self.histories.find(user) or History(likes.histories, -1, -1)).as_one_row()
        rating = self.snapshot.predictor.rating(history, index)
        notices, title = [], None
        if not len(history.pairs.indices):
            notices.append(f"There is no user {shown_id(user)}, so this is a baseline.")
        if index < 0:
            notices.append(f"There is no item {shown_id(item)}, so this is a baseline.")
        else:
            item, title = likes.items.values.at(index), likes.items.title_at(index)
        # What was typed on a command line may not be text.
        user, item = (id_text(each).encode(errors="replace").decode() for each in (user, item))
        return Results(Prediction, [Prediction(user, item, title, rating)], notices)


def _lacks_new_items(snapshot: Snapshot, plan: Plan) -> bool:
    """Whether a query is narrowed down to some new items, which the settings cannot list."""
    items, is_narrowed = snapshot.likes.items, plan.query.filters.keys() & {"only", "category"}
    if snapshot.settings.text or not (is_narrowed and items.has_new):
        return False
    return bool((items.is_new & ~plan.blocked).any())


def _entries(lists: Lists) -> tuple[list[int], list[float], list[int]]:
    """The indices, scores and counts in common of one list."""
    others = lists.rows.indices.tolist()
    shared = [0] * len(others) if lists.shared is None else lists.shared.tolist()
    return others, lists.scores.tolist(), shared


def _page(kind: Any, records: list[Record], notices: list[str], query: Query) -> Results[Record]:
    if len(records) < query.n:
        notices.append(f"Found {len(records)} of the {query.n} asked for.")
    return Results(kind, records, notices, query.offset + 1)

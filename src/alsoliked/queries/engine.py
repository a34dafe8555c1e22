"""The engine: each query's way from what it is asked about to its results.

Nothing here loads Numba for an answer that is stored.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from alsoliked.arrays import Array, Rows
from alsoliked.errors import OptionError
from alsoliked.likes.ids import Id, id_text, shown_id
from alsoliked.options.queries import QUERIES, TAKE_OPTIONS, Query, query_of
from alsoliked.queries.baskets import basket_weights, guest_history, with_basket
from alsoliked.queries.histories import History, StoredHistories
from alsoliked.queries.lookup import Lookup
from alsoliked.queries.pipeline import list_in_order, neighbour_lists
from alsoliked.queries.plan import Plan, Planner
from alsoliked.queries.request import NO_BASKET, Request
from alsoliked.queries.shortfall import NOBODY_LIKES, not_alike, why_short
from alsoliked.queries.similar_in_words import best_neighbours, similar_lists, words_for
from alsoliked.results import from_lists
from alsoliked.results.history import history_entries
from alsoliked.results.lists import Lists
from alsoliked.results.records import (
    AudienceMember,
    Explanation,
    HistoryEntry,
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
from alsoliked.similarity.word_lists import WordLists
from alsoliked.similarity.words import Words
from alsoliked.snapshot import Snapshot

if TYPE_CHECKING:
    from alsoliked.queries.audience import Audiences
    from alsoliked.queries.recommender import Recommender

_FILLED = "The list is filled up with popular items."
_ALL_POPULAR = "These are popular items, as there is nothing more personal to go on."

# One list's indices, scores and counts in common.
Entries = tuple[list[int], Sequence[float], list[int]]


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
        self.items = Lookup(likes.items, hidden, snapshot.settings.ignore or ())
        self.users = Lookup(likes.users, erased)
        self.item_planner = Planner(likes.items, self.items.withheld, snapshot.words)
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
        if name in TAKE_OPTIONS:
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

    @cached_property
    def _audiences(self) -> Audiences:
        from alsoliked.queries.audience import Audiences

        return Audiences(self.snapshot)

    def recommend(self, user: Id | None, basket: Any, query: Query) -> Results[Recommendation]:
        likes, request = self.snapshot.likes, self._request(user, basket, query)
        plan, notices = request.plan, request.notices
        lists = request.lists(plan)
        records = from_lists.recommendations(lists, likes.users, likes.items)
        if records and records[-1].score is None:
            notices.append(_ALL_POPULAR if records[0].score is None else _FILLED)
        if len(records) < query.n:
            notices += request.why_short(len(records))
        return _page(Recommendation, records, notices, plan, lists.rows.indices)

    def _request(self, user: Id | None, basket: Any, query: Query) -> Request:
        recommender, in_basket, notices = self._recommender, NO_BASKET, list[str]()
        history = None if user is None else self.histories.find(user)
        if history is None or basket is not None:
            if history is None and self.snapshot.settings.related and query.source == "items":
                recommender = self._basket_recommender
            history, in_basket, notices = self._with_basket(user, history, basket, query)
        plan = self.item_planner.plan(query, fill_by_default=True, has_user=True)
        excluded = plan.rules.per_user.of_user(user) if plan.rules.per_user else None
        return Request(recommender, history, in_basket, plan, excluded, [*notices, *plan.notices])

    def _with_basket(
        self, user: Id | None, history: History | None, basket: Any, query: Query
    ) -> tuple[History, Array, list[str]]:
        """Also gives the basket's items, and notices. A user who is unknown is a guest."""
        settings, is_unknown = self.snapshot.settings, user is not None and history is None
        if user is None and basket is None:
            raise OptionError("Give either a user or a `basket`, or both.")
        notices = [f"There is no user {shown_id(user)} yet."] if is_unknown else []
        if basket is None:
            return guest_history({}, settings.rated), NO_BASKET, notices
        if history is None and query.method == "users" and settings.rated:
            raise OptionError(
                f"A basket has no ratings to find similar users by {settings.similarity}. "
                "Leave out `method`."
            )
        weights, of_basket = basket_weights(basket, self.items)
        both = with_basket(history, weights) if history else guest_history(weights, settings.rated)
        return both, np.array(list(weights), np.int64), notices + of_basket

    def explain(self, user: Id | None, item: Id, basket: Any, query: Query) -> Results[Explanation]:
        from alsoliked.queries.explanation import explanation  # It loads Numba.

        request = self._request(user, basket, query)
        if self.items.is_ignored(item):
            why_not = "The setting `ignore` keeps it out of every list."
            record = Explanation(id_text(item), None, None, None, None, (), None, why_not)
        else:
            record = explanation(request, self.items.require(item), self.item_planner.maker)
        return Results(Explanation, [record], request.notices)

    def audience(self, item: Id, query: Query) -> Results[AudienceMember]:
        from alsoliked.queries.audience import SIMILAR_ITEMS

        likes, plan = self.snapshot.likes, self.user_planner.plan(query)
        index = self.items.require(item)
        asked = np.array([index])
        words = words_for(asked, self.snapshot.words, self.snapshot.related.settings.text)
        of_items = self.item_planner.plan(query_of({"n": SIMILAR_ITEMS}))
        similar = self.similar_item_lists(asked, of_items, words)
        newly = np.array(self.histories.newly_had(index), np.int64)
        had = np.append(self._audiences.have_had(index), newly)
        lists = self._audiences.lists(index, similar, had, plan, self.items.withheld)
        records, notices = from_lists.audience(lists, likes.users, likes.items), [*plan.notices]
        if len(records) < query.n:
            rest = "who like nothing similar"
            notices += why_short(plan, len(records), "user", rest, (had, "who had it already"))
        return _page(AudienceMember, records, notices, plan)

    def history(self, user: Id, query: Query) -> Results[HistoryEntry]:
        """Hidden items are in it too, as it must be whole."""
        held, is_local = self.histories.whole(user), self.snapshot.summary.local_times
        entries, items = history_entries(held, self.snapshot.likes.items, is_local)
        notices = [] if entries else ["The user's only events are of things that are left out."]
        results = _page(HistoryEntry, entries, notices, self.item_planner.plan(query), items)
        results.first_rank = None
        return results

    def similar_items(self, item: Id, query: Query) -> Results[SimilarItem | SimilarInWords]:
        related = self.snapshot.related
        items, start = related.likes.items, related.likes.by_item.start.data
        index = self.items.find(item) if query.fill else self.items.require(item)
        plan = self.item_planner.plan(query)
        notices = list(plan.notices)
        if index < 0:
            notices.append(f"There is no item {shown_id(item)} yet, so these are popular items.")
            top = _entries(list_in_order(plan.fillers, None, plan))
            records = from_lists.neighbours(items, start, 0, *top)
            if len(records) < query.n:
                notices += why_short(plan, len(records), "item", NOBODY_LIKES)
            return _page(SimilarItem, records, notices, plan, top[0])
        top, words = self._similar_page(index, plan)
        records = from_lists.neighbours(items, start, start[index + 1] - start[index], *top)
        if words is not None:
            records = from_lists.with_words(records, words)
        if index >= items.active:
            notices.append(f"Nobody has liked {shown_id(item)} yet.")
        if records and records[-1].score is None:
            notices.append(_FILLED)
        if len(records) < query.n:
            rest = NOBODY_LIKES if query.fill else not_alike(related.settings, "user")
            notices += why_short(
                plan, len(records), "item", rest, (np.array([index]), "asked about")
            )
        return _page(SimilarItem, records, notices, plan, top[0])

    def _similar_page(self, item: int, plan: Plan) -> tuple[Entries, WordLists | None]:
        """Straight from the stored row where that will do. Also gives any words in common."""
        related, query = self.snapshot.related, plan.query
        is_plain = not (query.fill or query.variety or query.boost or len(plan.blocked))
        if is_plain and item < related.likes.items.active:
            top = related.neighbours.stored_page(item, query.offset, query.depth)
            if top is not None and not (related.settings.text and len(top[0]) < query.n):
                return top, None
        asked = np.array([item])
        words = words_for(asked, self.snapshot.words, related.settings.text)
        lists = self.similar_item_lists(asked, plan, words)
        return _entries(lists), lists.words

    def similar_item_lists(self, items: Array, plan: Plan, words: Words | None) -> Lists:
        related = self.snapshot.related
        found = best_neighbours(related.neighbours.nearest, items, plan)
        return similar_lists(found, items, plan, words, related.settings.text)

    def similar_users(self, user: Id, query: Query) -> Results[SimilarUser]:
        likes, history = self.snapshot.likes, self.histories.require(user)
        plan, own = self.user_planner.plan(query), np.array([history.user])
        counted = history.histories.counted
        found = self.snapshot.users.comparer.best(
            counted, np.array([history.row]), query.depth, plan.blocked, own
        )
        entries = _entries(neighbour_lists(found, own, plan, "users"))
        size, notices = len(counted.row(history.row)), [*plan.notices]
        records = from_lists.neighbours(likes.users, likes.by_user.start.data, size, *entries)
        if len(records) < query.n:
            rest, asked = not_alike(self.snapshot.settings, "item"), own[own >= 0]
            notices += why_short(plan, len(records), "user", rest, (asked, "asked about"))
        return _page(SimilarUser, records, notices, plan)

    def popular(self, query: Query) -> Results[Recommendation]:
        likes, plan = self.snapshot.likes, self.item_planner.plan(query, fill_by_default=True)
        lists = list_in_order(plan.fillers, likes.items.ranking(query.recent).users, plan)
        records, notices = (
            from_lists.recommendations(lists, likes.users, likes.items),
            [*plan.notices],
        )
        if len(records) < query.n:
            notices += why_short(plan, len(records), "item", NOBODY_LIKES)
        return _page(Recommendation, records, notices, plan, lists.rows.indices)

    def search(self, text: str, query: Query) -> Results[Match]:
        likes, plan = self.snapshot.likes, self.item_planner.plan(query)
        items, found = likes.items, likes.items.search(text)
        listed = list_in_order(found, None, plan).rows.indices.tolist()
        records = [
            Match(items.values.at(item), items.title_at(item), len(likes.by_item.row(item)))
            for item in listed
        ]
        notices = list(plan.notices)
        shown = found[~plan.unnamed[found]] if len(plan.unnamed) else found
        if not len(shown):
            notices.append("No id or title holds all of those words.")
        elif len(plan.blocked) and plan.blocked[shown].all():
            notices.append("The rules leave out every item that holds those words.")
        elif query.n and not records:
            notices += why_short(plan, 0, "item", "")
        return _page(Match, records, notices, plan, listed)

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


def _entries(lists: Lists) -> Entries:
    others = lists.rows.indices.tolist()
    shared = [0] * len(others) if lists.shared is None else lists.shared.tolist()
    return others, lists.scores.tolist(), shared


def _page(
    kind: Any, records: list[Record], notices: list[str], plan: Plan, items: Any = ()
) -> Results[Record]:
    """`items` are the records' indices, for any attributes."""
    results = Results(kind, records, notices, plan.query.offset + 1)
    if plan.attributes:
        results.attribute_columns = plan.attributes.columns(np.asarray(items, np.int64))
    return results

"""Recommendations: which rows to add up for a user or a basket, and the records that result."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, pairwise, repeat
from math import isnan
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, one_row
from alsoliked.errors import OptionError
from alsoliked.kernels.formula import Table, as_table
from alsoliked.likes.histories import Histories
from alsoliked.likes.ids import id_text
from alsoliked.likes.matrix import Likes
from alsoliked.model import lookup
from alsoliked.model.fitted import Fitted
from alsoliked.model.results import LikedItem, LikeMindedUser, Recommendation, Results, listed
from alsoliked.model.rules import NO_RULES, Rules, as_list, rules_for
from alsoliked.model.scoring import Job, Picks
from alsoliked.model.settings import Query, number

_FIRST = np.zeros(1, np.int64)
_NO_ITEMS = np.zeros(0, INDEX)
_NOBODY = np.full(1, -1)
_NO_TITLES, _NO_REASONS, _RECORDS = repeat(None), repeat(()), repeat(Recommendation)
_new = tuple.__new__  # Skips a record's Python constructor, which would double a query's time.


def job_for(
    histories: Histories,
    users: Array,
    query: Query,
    boost: Array,
    table_for: Callable[[Rows], tuple[Table, bool]],
    similar_users: Callable[[], tuple[Rows, Rows]],
) -> Job:
    """What to add up for some rows of `histories`, which become the job's users 0, 1, 2...

    table_for: given the sources, a table with their rows and whether those are best first.
    similar_users: a row of weighted users for each of `users`, and every user's likes.
    """
    histories = histories.of_users(users)
    seen = histories.seen if query.repeats == "exclude" else histories.unwanted()
    if query.repeats == "only":
        itself = Rows(np.arange(len(users) + 1), np.arange(len(users), dtype=INDEX))
        return Job.of(itself, seen, as_table(histories.buy_again()), False, boost, "repeat")
    if query.method == "items":
        return Job.of(histories.liked, seen, *table_for(histories.liked), boost, "items")
    sources, table = similar_users()
    return Job.of(sources, seen, as_table(table), False, boost, "users")


def picks_for(
    fitted: Fitted,
    histories: Histories,
    users: Array,
    query: Query,
    rules: Rules,
    own_indices: Array | None = None,
) -> tuple[Picks, str]:
    """Picks and their source."""
    usual = query.repeats == "exclude" and query.method == "items"
    job = fitted.usual_job if usual and histories is fitted.likes.histories else None
    if job is None:
        job, users = _own_job(fitted, histories, users, query, own_indices), np.arange(len(users))
    popular = fillers(fitted.likes, query, rules)
    unnamed = fitted.withheld.get("item") if job.source == "items" else None
    picks = fitted.scorer.picks(
        job, users, query.depth, rules.blocked, popular, query.reasons, unnamed
    )
    return picks, job.source


def _own_job(
    fitted: Fitted, histories: Histories, users: Array, query: Query, own_indices: Array | None
) -> Job:
    def table_for(sources: Rows) -> tuple[Table, bool]:
        return fitted.scoring_table or fitted.scoring_rows(
            sources.indices
        ), not fitted.settings.learned

    def similar_users() -> tuple[Rows, Rows]:
        absent = fitted.withheld.get("user", NO_RULES.blocked)
        found = fitted.users.comparer.best(
            histories.counted, users, fitted.settings.neighbours, absent, own_indices, threads=1
        )
        return found.rows, fitted.likes.histories.liked._replace(value=None)

    return job_for(histories, users, query, fitted.boost, table_for, similar_users)


def fillers(likes: Likes, query: Query, rules: Rules) -> Array:
    """A list of things to buy again is not filled with others unless that is asked for."""
    if query.fill or (query.fill is None and query.repeats != "only"):
        return rules.among(likes.ranking(query.recent).order)
    return _NO_ITEMS


def for_user(fitted: Fitted, user: Any, query: Query) -> Results[Recommendation]:
    index = fitted.likes.users.find(user)
    if index >= 0:
        return recommend(fitted, fitted.likes.histories, index, query, [])
    return for_stranger(fitted, user, query)


def for_stranger(fitted: Fitted, user: Any, query: Query) -> Results[Recommendation]:
    notice = f"There is no user {lookup.shown(user)} yet."
    return recommend(fitted, _guest(fitted, {}), 0, query, [notice], _NOBODY)


def for_basket(fitted: Fitted, basket: Any, query: Query) -> Results[Recommendation]:
    if query.method == "users" and fitted.settings.rated:
        raise OptionError(
            f"A basket has no ratings to find similar users by {fitted.settings.similarity}. "
            "Leave out `method`."
        )
    given = (
        basket if isinstance(basket, Mapping) else dict.fromkeys(map(id_text, as_list(basket)), 1)
    )
    weights: dict[int, float] = {}
    unknown = []
    for item, weight in given.items():
        index = lookup.find(fitted, fitted.items, item)
        weights[index] = max(number("weight", weight, 0, 1e6), weights.get(index, 0))
        if index < 0:
            unknown.append(item)
    weights.pop(-1, None)
    notices = [f"Not known, in the basket: {lookup.some(unknown)}."] if unknown else []
    notices += [] if given else ["The basket is empty."]
    return recommend(fitted, _guest(fitted, weights), 0, query, notices, _NOBODY)


def _guest(fitted: Fitted, weights: dict[int, float]) -> Histories:
    """An item with a weight of 0 is in the basket, but is no reason for anything."""
    items = sorted(weights)
    liked = [item for item in items if weights[item]]
    seen, sources = one_row(items), one_row(liked, [weights[item] for item in liked])
    counted = one_row(liked, [np.nan] * len(liked) if fitted.settings.rated else None)
    return GuestHistories(seen, {}, seen, counted, sources, None, None)


class GuestHistories(Histories):
    """One row, whose weights are given and not derived from a ledger."""

    def of_users(self, users: Array) -> Histories:
        return self


def recommend(
    fitted: Fitted,
    histories: Histories,
    row: int,
    query: Query,
    notices: list[str],
    own_indices: Array | None = None,
) -> Results[Recommendation]:
    rules = rules_for(fitted, fitted.items, query)
    users = np.array((row,)) if row else _FIRST
    picks, source = picks_for(fitted, histories, users, query, rules, own_indices)
    records = _records(fitted, picks, source)[query.offset :]
    notices += rules.notices
    if records and records[-1][2] is None:
        notices.append(
            "These are popular items, as there is nothing more personal to go on."
            if records[0][2] is None
            else "The list is filled up with popular items."
        )
    return listed(Recommendation, records, notices, query.n, query.offset)


def _records(fitted: Fitted, picks: Picks, source: str) -> list[Recommendation]:
    """Built column by column with `map`, which spares a Python loop its cost per field."""
    likes, ((_, indices, values), because, rest) = fitted.likes, picks
    items, scores = indices.tolist(), values.tolist()  # type: ignore[union-attr]
    sources: Iterable[str] = repeat(source)
    rests = scores if rest is None else rest.tolist()
    if items and isnan(scores[-1]):
        first = bisect_left(scores, True, key=isnan)
        scores[first:] = rests[first:] = [None] * (len(items) - first)
        sources = chain(repeat(source, first), repeat("popular"))
    columns = zip(  # noqa: B905
        map(likes.items.values.at, items),
        _NO_TITLES if likes.titles is None else map(likes.title_at, items),
        scores,
        sources,
        _NO_REASONS if because is None else _reasons(likes, because, source),
        rests,
    )
    return list(map(_new, _RECORDS, columns))


def _reasons(likes: Likes, because: Rows, source: str) -> list[tuple[Any, ...]]:
    cuts, indices, parts = (each.tolist() for each in because)  # type: ignore[union-attr]
    if source == "users":
        kind: Any = LikeMindedUser
        names: dict[int, Any] = {user: (likes.users.values.at(user), None) for user in set(indices)}
    else:
        kind = LikedItem
        names = {item: (likes.items.values.at(item), likes.title_at(item)) for item in set(indices)}
    reasons = tuple(
        [_new(kind, (*names[index], part)) for index, part in zip(indices, parts, strict=True)]
    )
    return [reasons[first:last] for first, last in pairwise(cuts)]

"""Similar items and users, comparisons, and best sellers.

Nothing here loads Numba unless a stored row falls short.
"""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING, Any

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, spans
from alsoliked.errors import OptionError
from alsoliked.model import lookup
from alsoliked.model.fitted import Fitted, Side
from alsoliked.model.results import Match, Recommendation, Results, SimilarItem, SimilarUser, listed
from alsoliked.model.rules import Rules, rules_for
from alsoliked.model.settings import Query
from alsoliked.similarity.comparer import Neighbours, compare

if TYPE_CHECKING:
    from alsoliked.model.scoring import Scorer


def nearest(fitted: Fitted, side: Side, rows: Array, query: Query, rules: Rules) -> Neighbours:
    """The true best `query.depth` that are allowed, with float32 scores, and any fillers."""
    table = fitted.table if side.kind == "item" else None
    if table is None:
        found = side.comparer.best(side.rows, rows, query.depth, rules.blocked, threads=1)
    else:
        found = _sliced(table, rows, query.depth, rules.blocked)
        if found.rows.value is None:
            scores = side.comparer.scores(
                rows[found.rows.owners()], found.rows.indices, found.shared
            )
            found = found._replace(rows=found.rows._replace(value=scores))
        # A stored row that is shorter than the table's depth holds every neighbour there is.
        cut = table.rows.sizes(rows) == fitted.depth
        short = cut & (found.rows.sizes() < query.depth)
        if short.any():
            deeper = side.comparer.best(
                side.rows, rows[short], query.depth, rules.blocked, threads=1
            )
            found = _replaced(found, short, deeper)
    found = found.rounded()
    if query.fill:
        order = rules.among(fitted.likes.ranking(query.recent).order)
        return filled(fitted.scorer, found, rows, order, rules.blocked, query.depth)
    return found


def _sliced(table: Neighbours, rows: Array, depth: int, blocked: Array) -> Neighbours:
    sizes = table.rows.sizes(rows)
    start, places = spans(
        table.rows.start[rows], sizes if len(blocked) else np.minimum(sizes, depth)
    )
    if len(blocked):
        allowed = Rows(start, places).keep(~blocked[table.rows.indices[places]])
        start, kept = spans(allowed.start[:-1], np.minimum(allowed.sizes(), depth))
        places = allowed.indices[kept]
    return table.at(start, places)


def _replaced(found: Neighbours, marked: Array, better: Neighbours) -> Neighbours:
    both = Rows.stacked([found.rows, better.rows])
    rows = np.where(marked, len(marked) + np.cumsum(marked) - 1, np.arange(len(marked)))
    shared = np.concatenate([found.shared, better.shared])
    return Neighbours(both, shared).at(*spans(both.start[rows], both.sizes(rows)))


def filled(
    scorer: Scorer, found: Neighbours, items: Array, popular: Array, blocked: Array, depth: int
) -> Neighbours:
    """Add popular items other than the one asked about. Their counts in common are left at 0."""
    each = np.arange(len(items))
    itself = Rows(np.append(each, len(items)), items.astype(INDEX))
    rows = scorer.filled(each, found.rows, itself, popular, blocked, depth)
    assert rows.value is not None
    shared = np.zeros(len(rows.indices), INDEX)
    shared[~np.isnan(rows.value)] = found.shared
    return Neighbours(rows, shared)


def similar_items(fitted: Fitted, item: Any, query: Query) -> Results[SimilarItem]:
    side, likes, table = fitted.items, fitted.likes, fitted.table
    index = (lookup.find if query.fill else lookup.require)(fitted, side, item)
    rules = rules_for(fitted, side, query)
    notices = list(rules.notices)
    if index < 0:
        notices.append(f"There is no item {lookup.shown(item)} yet, so these are popular items.")
        fillers = [
            SimilarItem(each.item, each.title, None, "popular", 0, 0)
            for each in popular(fitted, query)
        ]
        return listed(SimilarItem, fillers, notices, query.n, query.offset)
    first, last = table.rows.start.data[index : index + 2] if table else (0, -1)
    enough = last - first >= query.depth or (last - first != fitted.depth and not query.fill)
    if table and enough and not len(rules.blocked):
        entries = _entries(
            table, slice(first + query.offset, min(first + query.depth, last)), side, index
        )
    else:
        found = nearest(fitted, side, np.array([index]), query, rules)
        entries = _entries(found, slice(query.offset, None), side, index)
    item_at, title_at, start = likes.items.values.at, likes.title_at, side.rows.start.data
    size = start[index + 1] - start[index]
    records = []
    for other, score, shared in entries:
        source = "items"
        if score != score:
            score, source, shared = None, "popular", _compared(side, index, other)[1]
        union = size + start[other + 1] - start[other] - shared
        records.append(
            tuple.__new__(
                SimilarItem, (item_at(other), title_at(other), score, source, shared, union)
            )
        )
    if not size:
        notices.append(f"Nobody has liked {lookup.shown(item)} yet.")
    if records and records[-1].score is None:
        notices.append("The list is filled up with popular items.")
    return listed(SimilarItem, records, notices, query.n, query.offset)


def _entries(found: Neighbours, page: slice, side: Side, row: int) -> Any:
    """The index, score and count of each of one row's neighbours."""
    others, shared = found.rows.indices.data[page].tolist(), found.shared.data[page].tolist()
    scores: list[Any]
    if found.rows.value is None:
        scores = side.comparer.few_scores(row, others, shared)
    else:
        scores = found.rows.value.data[page].tolist()
    return zip(others, array("f", scores), shared, strict=True)


def similar_users(fitted: Fitted, user: Any, query: Query) -> Results[SimilarUser]:
    index = lookup.require(fitted, fitted.users, user)
    return users_like(fitted, fitted.users.rows, index, index, query)


def refuse_fill(query: Query) -> None:
    if query.fill:
        raise OptionError("`fill` adds popular items, so it does not apply to similar users.")


def users_like(
    fitted: Fitted, rows: Rows, row: int, own: int, query: Query
) -> Results[SimilarUser]:
    """The users most like a row of likes, which is that of user `own` (-1 for a newcomer)."""
    refuse_fill(query)
    side, asked = fitted.users, np.array([row])
    rules = rules_for(fitted, side, query)
    found = side.comparer.best(rows, asked, query.depth, rules.blocked, np.array([own]))
    user_at, start, size = side.ids.values.at, side.rows.start.data, len(rows.row(row))
    records = [
        SimilarUser(
            user_at(other),
            None,
            score,
            "users",
            shared,
            size + start[other + 1] - start[other] - shared,
        )
        for other, score, shared in _entries(found, slice(query.offset, None), side, row)
    ]
    return listed(SimilarUser, records, list(rules.notices), query.n, query.offset)


def _compared(side: Side, a: int, b: int) -> tuple[float, int, int]:
    return compare(side.similarity, side.rows.take(np.array([a, b])), side.lists, side.totals)


def compare_items(fitted: Fitted, a: Any, b: Any) -> SimilarItem:
    side = fitted.items
    first, second = (lookup.require(fitted, side, each) for each in (a, b))
    score, shared, union = _compared(side, first, second)
    title = fitted.likes.title_at(second)
    return SimilarItem(side.ids.values.at(second), title, score, "items", shared, union)


def compare_users(fitted: Fitted, a: Any, b: Any) -> SimilarUser:
    side = fitted.users
    first, second = (lookup.require(fitted, side, each) for each in (a, b))
    score, shared, union = _compared(side, first, second)
    return SimilarUser(side.ids.values.at(second), None, score, "users", shared, union)


def popular(fitted: Fitted, query: Query) -> Results[Recommendation]:
    likes, rules = fitted.likes, rules_for(fitted, fitted.items, query)
    ranking = likes.ranking(query.recent)
    items = rules.first(ranking.order, query.depth)[query.offset :]
    records = [
        Recommendation(
            likes.items.values.at(item),
            likes.title_at(item),
            float(users),
            "popular",
            (),
            float(users),
        )
        for item, users in zip(items.tolist(), ranking.users[items].tolist(), strict=True)
    ]
    return listed(Recommendation, records, list(rules.notices), query.n, query.offset)


def search(fitted: Fitted, text: str, query: Query) -> Results[Match]:
    side = fitted.items
    rules, found = rules_for(fitted, side, query), lookup.search(fitted, side, text)
    found = found[~rules.blocked[found]] if len(rules.blocked) else found
    records = [
        Match(side.ids.values.at(item), fitted.likes.title_at(item), len(side.rows.row(item)))
        for item in found[query.offset : query.depth].tolist()
    ]
    notices = [*rules.notices, *["No id or title holds all of those words."] * (not len(found))]
    return Results(Match, records, notices, query.offset + 1)

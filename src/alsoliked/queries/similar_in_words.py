"""Similar items by words, which follow those by users where they are too few."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, joined_rows, pair_keys
from alsoliked.queries.boosts import boosted_nearest
from alsoliked.queries.pipeline import neighbour_lists
from alsoliked.queries.plan import Plan
from alsoliked.results.lists import Lists
from alsoliked.similarity.comparer import Neighbours
from alsoliked.similarity.words import Words


def words_for(items: Array, words: Words | None, text: float) -> Words | None:
    """None unless some of these items' lists may go on by words."""
    return words if words is not None and _go_on(items, words, text).any() else None


def _go_on(items: Array, words: Words, text: float) -> Array:
    """Where `text` is 0, only the lists of new items do."""
    return words.items.is_new[items] | (text > 0)


def best_neighbours(
    nearest: Callable[[Array, int, Array], Neighbours], items: Array, plan: Plan
) -> Neighbours:
    """The candidates of some items, by the plan's rules and any boost."""
    count, factors = plan.query.depth, plan.rules.factors
    if factors is None:
        return nearest(items, count, plan.blocked)
    return boosted_nearest(
        lambda some, most: nearest(some, most, plan.blocked), items, count, factors
    )


def similar_lists(
    found: Neighbours, items: Array, plan: Plan, words: Words | None, text: float
) -> Lists:
    """The pages of some items (int64), from their neighbours by users."""
    if words is None:
        return neighbour_lists(found, items, plan, "items")
    depth = plan.query.depth
    short = np.flatnonzero(_go_on(items, words, text) & (found.rows.sizes() < depth))
    if len(short):
        by_words = best_neighbours(words.nearest, items[short], plan).rows
        found = _lengthened(found, by_words.placed(short, len(items)), depth)
    lists = neighbour_lists(found, items, plan, "items")
    assert lists.shared is not None
    asked = items.astype(INDEX).repeat(lists.rows.sizes())
    is_by_words = (lists.shared == 0) & ~np.isnan(lists.scores)
    lists.words = words.in_common(asked, lists.rows.indices, is_by_words)
    return lists


def _lengthened(found: Neighbours, more: Rows, depth: int) -> Neighbours:
    """The added entries have no users in common."""
    first = found.rows
    going_on = np.flatnonzero(more.sizes())
    before, after = (each.take(going_on) for each in (first, more))
    listed, offered = (pair_keys(each.owners(), each.indices) for each in (before, after))
    more = more.keep(~np.isin(offered, listed, assume_unique=True))
    shared = joined_rows(
        first._replace(value=found.shared), more._replace(value=np.zeros(len(more.indices), INDEX))
    ).value
    assert shared is not None
    both = joined_rows(first, more)
    return Neighbours(both, shared).at(*both.cut(0, depth))

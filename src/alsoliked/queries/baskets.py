"""A basket as a history: all of a guest's, or a user's newest likes. Its items are not listed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from alsoliked.arrays import Array, Rows, one_row
from alsoliked.likes.fields import Values, column_or_default
from alsoliked.likes.histories import Histories, LikeRules
from alsoliked.likes.ids import as_list, id_text, some_ids
from alsoliked.likes.merge_rules import NO_TIME
from alsoliked.options.checks import item_number
from alsoliked.options.kinds import name_and_number
from alsoliked.queries.histories import History
from alsoliked.queries.lookup import Lookup

_MOST_WEIGHT = 1e6
_PLAIN_RULES = LikeRules()


@dataclass(frozen=True)
class _BasketHistories(Histories):
    """One row, whose weights do not all follow from a ledger."""

    barred: Rows = field(kw_only=True)  # What is not listed even where repeats are.

    def unwanted(self) -> Rows:
        return self.barred

    def of_users(self, users: Array) -> Histories:
        return self


def guest_history(weights: dict[int, float], rated: bool) -> History:
    """An item with a weight of 0 is in the basket, but is no reason for anything."""
    items = sorted(weights)
    liked = [item for item in items if weights[item]]
    seen, sources = one_row(items), one_row(liked, [weights[item] for item in liked])
    counted = one_row(liked, [np.nan] * len(liked) if rated else None)
    rows = seen, counted, sources, sources
    return History(_BasketHistories(sources, {}, *rows, _PLAIN_RULES, barred=seen), 0, -1)


def with_basket(history: History, weights: dict[int, float]) -> History:
    """The basket's items are likes that share the newest place."""
    old, basket = history.as_one_row(), np.array(list(weights), np.int64)
    liked = np.array([item for item, weight in weights.items() if weight], np.int64)
    items, values = _with_newest_likes(old, liked)
    both = Histories.of(one_row(items), values, old.rules)
    factors = np.array([weights.get(item, 1.0) for item in both.sources.indices.tolist()])
    if both.sources.value is not None:
        factors *= both.sources.value
    changed: dict[str, Any] = {
        "seen": one_row(np.union1d(both.seen.indices, basket)),
        "sources": both.sources._replace(value=factors),
        "barred": one_row(np.union1d(both.unwanted().indices, basket)),
    }
    same = {each.name: getattr(both, each.name) for each in fields(both)}
    return History(_BasketHistories(**same | changed), 0, history.user)


def _with_newest_likes(old: Histories, liked: Array) -> tuple[Array, Values]:
    """One user's items and values. An item that they liked before is had once more."""
    items = np.union1d(old.pairs.indices, liked)
    is_kept = ~np.isin(old.pairs.indices, np.setdiff1d(liked, old.liked.indices))
    kept, is_newest = np.searchsorted(items, old.pairs.indices[is_kept]), np.isin(items, liked)
    values = {name: column_or_default({}, name, len(items)) for name in old.values}
    for name, column in values.items():
        column[kept] = old.values[name][is_kept]
    for name in values.keys() & {"count", "plays"}:
        values[name][is_newest & np.isin(items, old.liked.indices)] += 1
    for name in values.keys() & {"time", "row"}:
        if (last := old.values[name].max(initial=NO_TIME)) > NO_TIME:
            values[name][is_newest] = np.nextafter(last, np.inf)
    return items, values


def basket_weights(basket: Any, items: Lookup) -> tuple[dict[int, float], list[str]]:
    """The weight of each known item in a basket, by index; and notices."""
    is_weighted = isinstance(basket, Mapping)
    given = basket if is_weighted else dict.fromkeys(map(id_text, as_list(basket)), 1)
    weights: dict[int, float] = {}
    unknown = []
    for item, weight in given.items():
        index = items.find(item)
        if index < 0 and not is_weighted and (typed := name_and_number(item)):
            index, weight = items.find(typed[0]), typed[1]
        if index < 0 and not items.is_ignored(item):
            unknown.append(item)
        if index >= 0 or is_weighted:
            weight = item_number("A weight in the `basket`", item, weight, _MOST_WEIGHT)
            weights[index] = max(weight, weights.get(index, 0))
    weights.pop(-1, None)
    if unknown:
        return weights, [f"Not known, in the basket: {some_ids(unknown)}."]
    return weights, [] if given else ["The basket is empty."]

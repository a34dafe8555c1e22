"""Whose likes a query starts from: a stored user's, a basket's, or nobody's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from alsoliked.arrays import Array, one_row
from alsoliked.errors import OptionError, UnknownIdError
from alsoliked.likes.histories import Histories, LikeRules
from alsoliked.likes.ids import Id, as_list, id_text, some_ids
from alsoliked.likes.matrix import Likes
from alsoliked.options.checks import number
from alsoliked.options.kinds import name_and_number
from alsoliked.queries.lookup import Lookup
from alsoliked.text import quoted

_MOST_WEIGHT = 1e6
_PLAIN_RULES = LikeRules()


@dataclass(slots=True)
class History:
    """One row of some histories."""

    histories: Histories
    row: int
    user: int  # Whose it is, as an index; -1 for somebody who has none.

    def as_one_row(self) -> Histories:
        return self.histories.of_users(np.array([self.row]))


class StoredHistories:
    """Gives the engine each user's history, as the snapshot has it."""

    def __init__(self, likes: Likes) -> None:
        self.likes = likes

    def find(self, user: object) -> History | None:
        index = self.likes.users.find(user)
        return History(self.likes.histories, index, index) if index >= 0 else None

    def require(self, user: object) -> History:
        history = self.find(user)
        if history is None:
            raise UnknownIdError(self.unknown(user))
        return history

    def unknown(self, user: object) -> str:
        return Lookup(self.likes.users).unknown(user)

    def user_id(self, user: object) -> Id:
        """A known user's id, as it is kept."""
        return self.likes.users.values.at(self.likes.users.find(user))


class _BasketHistories(Histories):
    """One row, whose weights are given and do not follow from a ledger."""

    def of_users(self, users: Array) -> Histories:
        return self


def guest_history(weights: dict[int, float], rated: bool) -> History:
    """An item with a weight of 0 is in the basket, but is no reason for anything."""
    items = sorted(weights)
    liked = [item for item in items if weights[item]]
    seen, sources = one_row(items), one_row(liked, [weights[item] for item in liked])
    counted = one_row(liked, [np.nan] * len(liked) if rated else None)
    return History(_BasketHistories(seen, {}, seen, counted, sources, sources, _PLAIN_RULES), 0, -1)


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
        if index < 0:
            unknown.append(item)
        if index >= 0 or is_weighted:
            weights[index] = max(_checked_weight(item, weight), weights.get(index, 0))
    weights.pop(-1, None)
    if unknown:
        return weights, [f"Not known, in the basket: {some_ids(unknown)}."]
    return weights, [] if given else ["The basket is empty."]


def _checked_weight(item: object, weight: Any) -> float:
    try:
        return number("weight", weight, 0, _MOST_WEIGHT)
    except OptionError:
        raise OptionError(
            f"A weight in the `basket` is a number from 0 to {_MOST_WEIGHT:,.0f}, and "
            f"{quoted(item)} has {weight!r}."
        ) from None

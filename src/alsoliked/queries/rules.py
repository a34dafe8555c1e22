"""The options that are rules, each compiled to a mask and to whatever else it brings."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, NO_MARKS, Array, marks_at
from alsoliked.errors import OptionError
from alsoliked.likes.id_codes import as_text
from alsoliked.likes.ids import as_list, id_text, some_ids
from alsoliked.likes.index import Index, ItemIndex
from alsoliked.likes.popularity import rankings
from alsoliked.queries.boosts import attribute_factors, given_factors
from alsoliked.queries.given_ids import GivenIds
from alsoliked.queries.members import members

if TYPE_CHECKING:
    from alsoliked.queries.attributes import AttributeTable
    from alsoliked.queries.conditions import Condition
    from alsoliked.queries.own_exclusions import OwnExclusions

LONG = 50  # The mask of a list this long is worth keeping.
_FEW = 0.02  # So small a share of the items is quicker to rank than to look for in a ranking.
# The options that are rules. The likeliest to allow few comes first.
RULES = ("only", "where", "category", "exclude", "boost")


@dataclass(frozen=True, eq=False)
class Rule:
    name: str  # One of `RULES`, or "withheld".
    blocked: Array  # Marks on the ids, or NO_MARKS.
    notices: tuple[str, ...] = ()
    # Where many are blocked, a ranking is cut down once. Otherwise they are skipped as they come.
    blocks_many: bool = False
    few_allowed: Array | None = None  # In ascending order, if they are few.
    factors: Array | None = None  # Of `boost`.
    per_user: OwnExclusions | None = None  # Of `exclude`.
    conditions: tuple[Condition, ...] = ()  # Of `where`.
    met: Array | None = None  # Of `where`: marks on the attributes' rows that meet them all.
    _rankings: dict[bool, Array] = field(default_factory=dict, init=False)

    def ranking(self, items: ItemIndex, recent: bool) -> Array:
        """The popular items in order, with few blocked ones left among them."""
        if not self.blocks_many and self.factors is None:
            return items.ranking(recent).order
        if recent not in self._rankings:
            self._rankings[recent] = self._cut_down(items, recent)
        return self._rankings[recent]

    def _cut_down(self, items: ItemIndex, recent: bool) -> Array:
        few, ranking = self.few_allowed, items.ranking(recent)
        if self.factors is not None:
            scores = (ranking.users * self.factors).astype(np.float32)
            return ranking.order[np.argsort(-scores[ranking.order], kind="stable")]
        if few is None:
            return ranking.order[~self.blocked[ranking.order]]
        counts = items.is_wanted, items.all_time.users, items.recent.users
        all_time, lately = rankings(*(each[few] for each in counts))
        return few[(lately if recent else all_time).order].astype(INDEX)


@dataclass(frozen=True)
class RuleMaker:
    """Has a method for each of `RULES`."""

    index: Index

    @cached_property
    def items(self) -> ItemIndex:
        assert isinstance(self.index, ItemIndex)
        return self.index

    @cached_property
    def attributes(self) -> AttributeTable:
        from alsoliked.queries.attributes import AttributeTable  # It loads the readers.

        return AttributeTable(self.items)

    def only(self, given: Any) -> Rule:
        ids = GivenIds(self.index, "only", heeds_stock=True)
        return self._allowing("only", ids.add(given), _notices(ids))

    def exclude(self, given: Any, has_user: bool = False) -> Rule:
        ids = GivenIds(self.index, "exclude", has_user)
        found, own = ids.add(given), None
        if ids.per_user:
            from alsoliked.queries.own_exclusions import OwnExclusions

            users, places, items = zip(*ids.per_user, strict=True)
            firsts = np.cumsum([0, *map(len, users)])
            user = np.concatenate(
                [each + first for each, first in zip(places, firsts, strict=False)]
            )
            everyone = pa.concat_arrays(list(map(as_text, users)))
            own = OwnExclusions.of(everyone, user, np.concatenate(items), self.index.ignore_case)
        blocked = marks_at(found, len(self.index)) if len(found) else NO_MARKS
        return Rule("exclude", blocked, _notices(ids), len(found) >= LONG, per_user=own)

    def category(self, given: Any) -> Rule:
        found, unknown = _in_categories(self.items, as_list(given))
        return self._allowing("category", found, _not_known("category", unknown))

    def where(self, given: tuple[str, ...]) -> Rule:
        """An item is allowed if one of its variants meets all the conditions."""
        from alsoliked.queries.conditions import condition

        conditions = tuple(condition(text, self.attributes) for text in given)
        met = np.logical_and.reduce([each.met for each in conditions])
        notices = tuple(notice for each in conditions for notice in each.notices)
        rule = self._allowing("where", self.attributes.item[met], notices)
        return replace(rule, conditions=conditions, met=met)

    def boost(self, given: Any) -> Rule:
        if isinstance(given, str):
            factors, notices = attribute_factors(given, self.attributes)
        else:
            ids = GivenIds(self.index, "boost")
            factors, notices = given_factors(given, ids), _notices(ids)
        blocked = NO_MARKS if factors.all() else factors == 0
        return Rule("boost", blocked, notices, factors=factors)

    def _allowing(self, name: str, found: Array, notices: tuple[str, ...]) -> Rule:
        blocked = np.ones(len(self.index), bool)
        blocked[found] = False
        few = np.unique(found) if len(found) < _FEW * len(blocked) else None
        return Rule(name, blocked, notices, True, few)


def _notices(ids: GivenIds) -> tuple[str, ...]:
    return (*_not_known(ids.option, ids.unknown), *dict.fromkeys(ids.notices))


def _not_known(name: str, unknown: list[Any]) -> tuple[str, ...]:
    return (f"Not known, in `{name}`: {some_ids(unknown)}.",) if unknown else ()


def _in_categories(items: ItemIndex, names: list[Any]) -> tuple[Array, list[Any]]:
    catalogue = items.catalogue
    if catalogue is None or not len(catalogue.categories.data):
        raise OptionError("`category` needs a `catalogue` with categories.")
    found = members(catalogue.categories.arrow, list(map(id_text, names)))
    if found.unknown and not found.marks.any():
        near = found.near or found.known
        raise OptionError(f"There is no category {some_ids(found.unknown)}. Try {some_ids(near)}.")
    return catalogue.item[found.marks], found.unknown

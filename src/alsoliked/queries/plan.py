"""A query compiled against an index: what it may list, and what may fill its lists."""

from __future__ import annotations

import os
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, NO_MARKS, Array
from alsoliked.likes.index import Index
from alsoliked.options.queries import Query
from alsoliked.queries.given_ids import are_plain_ids, listed
from alsoliked.queries.rules import LONG, RULES, Rule, RuleMaker
from alsoliked.results.lists import Lists
from alsoliked.results.shown_attributes import ShownAttributes
from alsoliked.similarity.words import Words
from alsoliked.store.files import stamp

if TYPE_CHECKING:
    from alsoliked.queries.variety import Likeness

_NO_ITEMS = np.zeros(0, INDEX)
_MOST_KEPT = 8


class RuleSet:
    """What some rules come to together."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self.each = rules
        masks = [rule.blocked for rule in rules if len(rule.blocked)]
        self.blocked = reduce(np.logical_or, masks) if masks else NO_MARKS
        self.notices = [notice for rule in rules for notice in rule.notices]
        self.factors = rules[0].factors
        self.own = next((rule.own for rule in rules if rule.own), None)
        self.where = next((rule for rule in rules if rule.conditions), None)
        self._boosted: tuple[Array, Array] | None = None

    def boost(self, trend: Array) -> Array:
        """The model's own factors, which may be empty, times those of `boost`."""
        if self.factors is None or not len(trend):
            return trend if self.factors is None else self.factors
        boosted = self._boosted
        if boosted is None or boosted[0] is not trend:
            boosted = self._boosted = trend, trend * self.factors
        return boosted[1]

    @cached_property
    def left_out(self) -> list[tuple[int, str]]:
        """How many ids each rule blocks that no earlier one does, with its name."""
        counts, so_far = [], np.zeros(len(self.blocked), bool)
        for rule in self.each:
            if len(rule.blocked):
                counts.append((int(np.count_nonzero(rule.blocked & ~so_far)), rule.name))
                so_far |= rule.blocked
        return counts


@dataclass(slots=True)
class Plan:
    """A query, compiled against an index."""

    query: Query
    width: int  # How many ids the index has.
    rules: RuleSet
    blocked: Array  # Marks on those that may not be listed.
    unnamed: Array  # Marks on those that may not be named as a reason.
    fillers: Array  # The popular items in order, or none. Some may still be blocked.
    notices: Sequence[str]
    likeness: Likeness | None = None  # For `variety`.
    attributes: ShownAttributes | None = None

    def page(self, lists: Lists, asked: Array | None = None) -> Lists:
        """From the query's `depth` of candidates. `asked` is the item that each list is for."""
        if self.likeness is not None:
            lists = self.likeness.varied(lists, self.query, asked)
        return lists.at(*lists.rows.cut(self.query.offset, None)) if self.query.offset else lists

    def portable(self) -> Plan:
        """Without the lists that the rules were compiled from, which may not be picklable."""
        unset: dict[str, Any] = dict.fromkeys(self.query.filters)
        return replace(self, query=replace(self.query, **unset))


class Planner:
    """Makes the plans for one index. No plan lists or names one of the `withheld` ids."""

    def __init__(
        self, index: Index, withheld: Array = NO_MARKS, words: Words | None = None
    ) -> None:
        self.maker, self._withheld, self._words = RuleMaker(index), withheld, words
        self._standing = Rule("withheld", withheld, blocks_many=len(withheld) > 0)
        self._kept_plan = lru_cache(64)(self._new_plan)
        self._rule_set = lru_cache(2 * _MOST_KEPT)(RuleSet)
        self._shown = lru_cache(_MOST_KEPT)(self._new_shown)
        # For each option, the newest values that are worth knowing again, and their rules.
        self._kept_rules: dict[tuple[str, bool], list[tuple[Any, Rule]]] = {}

    def plan(self, query: Query, fill_by_default: bool = False, has_user: bool = False) -> Plan:
        """has_user: whether the lists are those of users, who may each have items to `exclude`."""
        if query.filters:
            return self._new_plan(query, fill_by_default, has_user)
        return self._kept_plan(query, fill_by_default)

    def _new_plan(self, query: Query, fill_by_default: bool, has_user: bool = False) -> Plan:
        given, fillers = query.filters, _NO_ITEMS
        each = [self._rule(name, given[name], has_user) for name in RULES if name in given]
        rules = self._rule_set((*each, self._standing))
        if query.fills(fill_by_default):
            fillers = rules.each[0].ranking(self.maker.items, query.recent)
        return Plan(
            query,
            len(self.maker.index),
            rules,
            rules.blocked,
            self._withheld,
            fillers,
            rules.notices,
            self._likeness if query.variety else None,
            self._shown(query.attributes, rules.where) if query.attributes else None,
        )

    @cached_property
    def _likeness(self) -> Likeness:
        from alsoliked.queries.variety import Likeness  # It loads Numba.

        return Likeness.of(self.maker.items, self._words)

    def _new_shown(self, names: tuple[str, ...], where: Rule | None) -> ShownAttributes:
        """Of an item's variants, the first that meets the conditions is shown."""
        table = self.maker.attributes
        rows = table.first_rows()
        if where is not None:
            meeting = table.first_rows(
                np.logical_and.reduce([each.met for each in where.conditions])
            )
            rows = np.where(meeting >= 0, meeting, rows)
        return table.shown(names, rows)

    def _rule(self, name: str, given: Any, has_user: bool) -> Rule:
        has_user = has_user and name == "exclude"
        if name in ("only", "exclude", "category"):
            given = listed(given)
        key, recent = _key(name, given), self._kept_rules.get((name, has_user), [])
        for known, rule in recent:
            if known is key or known == key:
                return rule
        rule = self.maker.exclude(given, True) if has_user else getattr(self.maker, name)(given)
        if (kept := _to_keep(key, given)) is not None:
            self._kept_rules[name, has_user] = [(kept, rule), *recent][:_MOST_KEPT]
        return rule


def _key(name: str, given: Any) -> Any:
    """What a value is known again by. None for a few ids, and for what may change unnoticed."""
    if isinstance(given, np.ndarray):
        return given.dtype, given.tobytes()
    if name not in ("only", "exclude") or len(given) >= LONG:
        return given
    if len(given) != 1:
        return None
    (single,) = given
    if isinstance(single, os.PathLike):
        return single, stamp(single)
    if isinstance(single, pa.Table):  # It cannot change, and the key keeps its id in use.
        return id(single), single
    is_plain = type(single) is dict and set(map(type, single.values())) <= {list, tuple, set}
    return single if is_plain else None


def _to_keep(key: Any, given: Any) -> Any:
    """The key as a copy that the caller cannot change; None if it is not to be kept."""
    if isinstance(key, dict):
        return {name: copy(value) for name, value in key.items()}
    if key is given and not isinstance(key, str) and not are_plain_ids(given):
        return None  # Files in a long list may change unnoticed.
    return copy(key)

"""A query compiled against an index: what it may list, and what may fill its lists."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from alsoliked.arrays import INDEX, NO_MARKS, Array
from alsoliked.likes.index import Index
from alsoliked.options.queries import Query
from alsoliked.queries.rule_cache import MOST_KEPT, RuleCache
from alsoliked.queries.rules import RULES, Rule, RuleMaker
from alsoliked.results.lists import Lists
from alsoliked.results.shown_attributes import ShownAttributes
from alsoliked.similarity.words import Words

if TYPE_CHECKING:
    from alsoliked.queries.variety import Likeness

_NO_ITEMS = np.zeros(0, INDEX)


class RuleSet:
    """What some rules come to together."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self.each = rules
        masks = [rule.blocked for rule in rules if len(rule.blocked)]
        self.blocked = reduce(np.logical_or, masks) if masks else NO_MARKS
        self.notices = [notice for rule in rules for notice in rule.notices]
        by_name = {rule.name: rule for rule in rules}
        self.where = by_name.get("where")
        self.factors = by_name["boost"].factors if "boost" in by_name else None
        self.per_user = by_name["exclude"].per_user if "exclude" in by_name else None
        self.ranked_by = by_name.get("boost", rules[0])  # The rule whose ranking fills lists.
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
    likeness: Likeness | None = None  # For `variety`.
    attributes: ShownAttributes | None = None

    @property
    def notices(self) -> Sequence[str]:
        return self.rules.notices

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
        self._rule_set = lru_cache(2 * MOST_KEPT)(RuleSet)
        self._shown = lru_cache(MOST_KEPT)(self._new_shown)
        self._rules = RuleCache(self.maker)

    def plan(self, query: Query, fill_by_default: bool = False, has_user: bool = False) -> Plan:
        """has_user: whether the lists are those of users, who may each have items to `exclude`."""
        if query.filters:
            return self._new_plan(query, fill_by_default, has_user)
        return self._kept_plan(query, fill_by_default)

    def _new_plan(self, query: Query, fill_by_default: bool, has_user: bool = False) -> Plan:
        given, fillers = query.filters, _NO_ITEMS
        each = [self._rules.rule(name, given[name], has_user) for name in RULES if name in given]
        rules = self._rule_set((*each, self._standing))
        if query.fills(fill_by_default):
            fillers = rules.ranked_by.ranking(self.maker.items, query.recent)
        return Plan(
            query,
            len(self.maker.index),
            rules,
            rules.blocked,
            self._withheld,
            fillers,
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
            meeting = table.first_rows(where.met)
            rows = np.where(meeting >= 0, meeting, rows)
        return table.shown(names, rows)

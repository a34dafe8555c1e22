"""A query compiled against an index: what it may list, and what may fill its lists."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, NO_MARKS, Array
from alsoliked.likes.ids import as_list
from alsoliked.likes.index import Index, ItemIndex
from alsoliked.options.kinds import IdList
from alsoliked.options.queries import QUERY_OPTIONS, Query
from alsoliked.queries.rules import LONG, RULES, Rule, has_paths
from alsoliked.store.files import stamp

_NO_ITEMS = np.zeros(0, INDEX)
_MOST_KEPT = 8


@dataclass(slots=True)
class Plan:
    """A query, compiled against an index."""

    query: Query
    width: int  # How many ids the index has.
    blocked: Array  # Marks on those that may not be listed.
    unnamed: Array  # Marks on those that may not be named as a reason.
    fillers: Array  # The popular items in order, or none. Some may still be blocked.
    notices: Sequence[str]

    def portable(self) -> Plan:
        """Without the lists that the rules were compiled from, which may not be picklable."""
        unset: dict[str, Any] = dict.fromkeys(self.query.filters)
        return replace(self, query=replace(self.query, **unset))


class Planner:
    """Makes the plans for one index. No plan lists or names one of the `withheld` ids."""

    def __init__(self, index: Index, withheld: Array = NO_MARKS) -> None:
        self._index, self._withheld = index, withheld
        self._standing = Rule(withheld, blocks_many=len(withheld) > 0)
        self._kept_plan = lru_cache(64)(self._new_plan)
        # For each option, the newest long lists and files that it was given, and their rules.
        self._kept_rules: dict[str, list[tuple[Any, Rule]]] = {}

    def plan(self, query: Query, fill_by_default: bool = False) -> Plan:
        """Things to buy again are filled up only on request, whatever the default."""
        if query.filters:
            return self._new_plan(query, fill_by_default)
        return self._kept_plan(query, fill_by_default)

    def _new_plan(self, query: Query, fill_by_default: bool) -> Plan:
        index, fill, fillers = self._index, query.fill, _NO_ITEMS
        rules = [self._rule(name, query.filters[name]) for name in RULES if name in query.filters]
        if len(self._withheld) or not rules:
            rules.append(self._standing)
        if fill or (fill is None and fill_by_default and query.source != "repeat"):
            assert isinstance(index, ItemIndex)
            fillers = rules[0].ranking(index, query.recent)
        blocked = reduce(np.logical_or, [each.blocked for each in rules])
        notices = [notice for each in rules for notice in each.notices]
        return Plan(query, len(index), blocked, self._withheld, fillers, notices)

    def _rule(self, name: str, given: Any) -> Rule:
        if isinstance(given, os.PathLike):
            key: Any = (given, stamp(given))
        elif isinstance(given, np.ndarray) and given.dtype != object:
            key = (given.dtype, given.tobytes())
        else:
            key = given = given if type(given) in (list, tuple, set, frozenset) else as_list(given)
            if len(given) < LONG and isinstance(QUERY_OPTIONS[name].kind, IdList):
                return RULES[name](self._index, given)
        recent = self._kept_rules.get(name, [])
        for known, rule in recent:
            if known is key or known == key:
                return rule
        rule = RULES[name](self._index, given)
        if key is not given or not has_paths(given):  # Files in a list may change unnoticed.
            key = key.copy() if isinstance(key, list | set) else key
            self._kept_rules[name] = [(key, rule), *recent][:_MOST_KEPT]
        return rule

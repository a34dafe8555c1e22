"""A query compiled against an index: what it may list, and what may fill its lists."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, NO_MARKS, Array
from alsoliked.likes.index import Index, ItemIndex
from alsoliked.options.queries import Query
from alsoliked.queries.rules import RuleCompiler

_NO_ITEMS = np.zeros(0, INDEX)


@dataclass(slots=True)
class Plan:
    """A query, compiled against an index."""

    query: Query
    width: int  # How many ids the index has.
    blocked: Array  # Marks on those that may not be listed.
    unnamed: Array  # Marks on those that may not be named as a reason.
    fillers: Array  # The popular items in order, or none. Some may still be blocked.
    notices: tuple[str, ...]

    def portable(self) -> Plan:
        """Without the lists that the rules were compiled from, which may not be picklable."""
        unset: dict[str, Any] = dict.fromkeys(self.query.lists)
        return replace(self, query=replace(self.query, **unset))


class Planner:
    """Makes the plans for one index. No plan lists or names one of the `withheld` ids."""

    def __init__(self, index: Index, withheld: Array = NO_MARKS) -> None:
        self._index, self._withheld = index, withheld
        self._rules = RuleCompiler(index, withheld)
        self._kept_plan = lru_cache(64)(self._new_plan)

    def plan(self, query: Query, fill_by_default: bool = False) -> Plan:
        """Things to buy again are filled up only on request, whatever the default."""
        if query.lists:
            return self._new_plan(query, fill_by_default)
        return self._kept_plan(query, fill_by_default)

    def _new_plan(self, query: Query, fill_by_default: bool) -> Plan:
        fill = query.fill
        if fill is None:
            fill = fill_by_default and query.source != "repeat"
        index, rules, fillers = self._index, self._rules.rules_for(query), _NO_ITEMS
        if fill:
            assert isinstance(index, ItemIndex)
            fillers = rules.ranking(index, query.recent)
        return Plan(query, len(index), rules.blocked, self._withheld, fillers, rules.notices)

"""A query compiled against an index: what it may list, and what may fill its lists."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, Array
from alsoliked.likes.index import ItemIndex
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


def plan_for(query: Query, compiler: RuleCompiler, fill_by_default: bool = False) -> Plan:
    index, rules, fillers = compiler.index, compiler.rules_for(query), _NO_ITEMS
    if fill_by_default if query.fill is None else query.fill:
        assert isinstance(index, ItemIndex)
        fillers = rules.ranking(index, query.recent)
    return Plan(query, len(index), rules.blocked, compiler.withheld, fillers, rules.notices)


def recommendation_plan(query: Query, compiler: RuleCompiler) -> Plan:
    """A list of things to buy again is not filled with others unless that is asked for."""
    return plan_for(query, compiler, query.repeats != "only")

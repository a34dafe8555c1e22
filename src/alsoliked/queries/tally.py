"""What the lists of a bulk run came to: how many rows are merely popular, and how many short."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from alsoliked.queries.plan import Plan
from alsoliked.queries.rules import RULES
from alsoliked.results.lists import Lists
from alsoliked.text import counted


@dataclass
class Tally:
    lists: int = 0
    short: int = 0
    empty: int = 0
    rows: int = 0
    popular: int = 0

    def add(self, lists: Lists, n: int) -> None:
        sizes = lists.rows.sizes()
        self.lists += len(sizes)
        self.short += int(np.count_nonzero(sizes < n))
        self.empty += int(np.count_nonzero(sizes == 0)) if n else 0
        self.rows += len(lists.scores)
        self.popular += int(np.count_nonzero(np.isnan(lists.scores)))

    def notices(self, plan: Plan, fills: bool, min_shared: int) -> list[str]:
        notices = [popular_rows(self.popular, self.rows)] if fills and self.rows else []
        if self.short:
            rules = [f"`{name}`" for name in RULES if name in plan.query.filters]
            allowed = f" and allowed by {' and '.join(rules)}" if rules else ""
            found = "left to list" if fills else "linked to them by the data"
            if min_shared > 1 and not fills:
                found = f"linked to them by {min_shared} users or more (`min_shared`)"
            empty = f", of which {self.empty:,} with no row at all" if self.empty else ""
            notices.append(
                f"Short lists: {self.short:,} of {self.lists:,}{empty}. For those, fewer than "
                f"{plan.query.end:,} items are {found}{allowed}. Ask for one alone to see why."
            )
        return notices


def popular_rows(popular: int, rows: int) -> str:
    share = f"{popular:,} of {counted(rows, 'row')} ({popular / rows:.0%})"
    return f"Merely popular, with no score: {share}."

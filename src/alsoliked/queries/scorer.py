"""Loop 2 as Python calls it: picks and fillers for one user or a block of them."""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array, Rows, empty_rows, room_for, used
from alsoliked.kernels.keys import key_space
from alsoliked.kernels.scores import best_scores, fill_up
from alsoliked.queries.plan import Plan
from alsoliked.queries.reasons import add_reasons
from alsoliked.queries.sums import Sums
from alsoliked.results.lists import Lists


class Scorer:
    """Keeps its working arrays between calls, so that a query pays for no large one."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._spare: list[tuple[Array, Array, Array]] = []

    def best(self, sums: Sums, users: Array, plan: Plan) -> Lists:
        """The pages of `users` (int64), filled and with any reasons."""
        query, width = plan.query, self._width
        try:
            scratch = self._spare.pop()
        except IndexError:
            keys = np.empty(key_space(width + 1), np.int64)
            scratch = np.zeros(width), keys, np.empty(width, np.uint8)
        totals, keys, origin_of = scratch
        boost = plan.rules.boost(sums.boost)
        depth, count = query.depth if query.depth < width else width, len(users)
        if depth:
            out, extra = room_for(count, count * depth), sums.extra
            origins = None if extra is None else (origin_of, np.empty(count * depth, np.uint8))
            size = best_scores(
                users, sums.sources, sums.seen, sums.table, sums.is_best_first, extra, boost,
                plan.fillers, plan.blocked, depth, totals, keys, out, origins,
            )  # fmt: skip
            lists = Lists(used(out, size), query.source)
            if origins is not None:
                lists.origins = origins[1][:size]
        else:
            lists = Lists(empty_rows(count), query.source)
        lists = plan.page(lists)
        if query.reasons != 0:
            add_reasons(lists, sums, boost, users, plan, totals)
        self._spare.append(scratch)
        return lists


def fill(rows: Rows, unwanted: Rows, plan: Plan) -> Rows:
    """Lengthen each row to the query's depth with popular items, as far as they go."""
    depth, marks = min(plan.query.depth, plan.width), np.zeros(plan.width)
    out = room_for(rows.height, rows.height * depth)
    size = fill_up(tuple(rows), unwanted[:2], plan.fillers, plan.blocked, depth, marks, out)
    return used(out, size)

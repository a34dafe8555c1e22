"""The stages that every list passes: history -> scores -> rules -> fill -> variety -> page.

Rules must apply before a list is cut, so a query's scores come already masked by `Plan.blocked`,
and `filled_and_paged` does the rest. The quick case, loop 2, also fills its lists as it makes them.
"""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, one_row
from alsoliked.queries.plan import Plan
from alsoliked.results.lists import Lists
from alsoliked.similarity.comparer import Neighbours

_LEAST_REACH = 50


def filled_and_paged(
    best: Lists, plan: Plan, unwanted: Rows | None = None, asked: Array | None = None
) -> Lists:
    """From the best `depth` that the rules allow to the page that was asked for.

    unwanted: for each list, the items that must not fill it. Without them it is not filled.
    """
    if unwanted is not None and len(plan.fillers):
        best = _filled(best, plan, unwanted)
    return plan.page(best, asked)


def _filled(lists: Lists, plan: Plan, unwanted: Rows) -> Lists:
    if (lists.rows.sizes() >= plan.query.depth).all():
        return lists
    from alsoliked.queries.scorer import fill  # It loads Numba.

    filled = Lists(fill(lists.rows, unwanted, plan), lists.source)
    if lists.shared is not None:
        filled.shared = np.zeros(len(filled.scores), INDEX)
        filled.shared[~np.isnan(filled.scores)] = lists.shared
    return filled


def neighbour_lists(found: Neighbours, asked: Array, plan: Plan, source: str) -> Lists:
    """From the nearest neighbours of some items or users. Nothing fills its own list."""
    assert found.rows.value is not None
    rows = found.rows._replace(value=found.rows.value.astype(np.float32))
    themselves = Rows(np.arange(len(asked) + 1), asked.astype(INDEX))
    return filled_and_paged(Lists(rows, source, found.shared), plan, themselves, asked)


def list_in_order(order: Array, scores: Array | None, plan: Plan) -> Lists:
    """One list, of candidates that are in order already. `scores` has one for each index."""
    depth, reach = plan.query.depth, plan.query.depth
    best = order[:depth]
    while len(plan.blocked):  # Look further and further, until enough are allowed.
        reach = 2 * reach + _LEAST_REACH
        best = order[:reach][~plan.blocked[order[:reach]]][:depth]
        if len(best) == depth or reach >= len(order):
            break
    values = np.full(len(best), np.nan) if scores is None else scores[best]
    if plan.rules.factors is not None:
        values = values * plan.rules.factors[best]
    rows = one_row(best)._replace(value=values.astype(np.float32))
    return plan.page(Lists(rows, "popular"))

"""Loop 2 as Python calls it: picks, fillers and reasons for one user or a block of them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from alsoliked.arrays import INDEX, NO_MARKS, Array, Rows, empty_rows
from alsoliked.kernels.formula import Table
from alsoliked.kernels.keys import key_space
from alsoliked.kernels.reasons import explain
from alsoliked.kernels.scores import best_scores, fill_up
from alsoliked.likes.histories import Histories
from alsoliked.queries.plan import Plan
from alsoliked.results.lists import Lists

_ONES = np.zeros(0)  # What the kernels take for weights that are all 1.
_START, _INDEX, _SCORE = map(np.dtype, (np.int64, INDEX, np.float32))
_FEW_REASONS = 1000  # Room for so few is not worth counting exactly.


class Sums(NamedTuple):
    """What to add up. A user is a row of `sources` and `seen`; a source is a row of `table`."""

    sources: tuple[Array, Array, Array]
    seen: tuple[Array, Array]
    table: Table
    is_best_first: bool  # Whether each row is in that order, is positive, and lacks its own item.
    boost: Array
    # Beside the sources, the place of each one's kind; and the name at each place.
    kinds: tuple[Array, list[str]] | None = None

    @staticmethod
    def of(sources: Rows, seen: Rows, table: Table, is_best_first: bool, boost: Array) -> Sums:
        weights = _ONES if sources.value is None else sources.value
        return Sums(
            (sources.start, sources.indices, weights), seen[:2], table, is_best_first, boost
        )

    @staticmethod
    def by_items(
        histories: Histories, seen: Rows, table: Table, is_best_first: bool, boost: Array
    ) -> Sums:
        sums = Sums.of(histories.sources, seen, table, is_best_first, boost)
        if histories.source_kinds is None:
            return sums
        return sums._replace(kinds=(histories.source_kinds, histories.rules.kinds.names))


def _room(rows: int, entries: int) -> tuple[Array, Array, Array]:
    return np.empty(rows + 1, _START), np.empty(entries, _INDEX), np.empty(entries, _SCORE)


def _used(out: tuple[Array, Array, Array], size: int) -> Rows:
    start, indices, values = out
    if size < len(indices):
        return Rows(start, indices[:size], values[:size])
    return Rows(start, indices, values)


class Scorer:
    """Keeps its working arrays between calls, so that a query pays for no large one."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._spare: list[tuple[Array, Array]] = []

    def best(self, sums: Sums, users: Array, plan: Plan) -> Lists:
        """The lists of `users` (int64) down to the query's depth, filled and with any reasons."""
        query, width = plan.query, self._width
        try:
            totals, keys = self._spare.pop()
        except IndexError:
            totals, keys = np.zeros(width), np.empty(key_space(width + 1), np.int64)
        depth, count = query.depth if query.depth < width else width, len(users)
        if depth:
            sources, seen, table, is_best_first, boost, _ = sums
            out = _room(count, count * depth)
            size = best_scores(
                users, sources, seen, table, is_best_first, boost, plan.fillers, plan.blocked,
                depth, totals, keys, out,
            )  # fmt: skip
            lists = Lists(_used(out, size), query.source)
        else:
            lists = Lists(empty_rows(count), query.source)
        if query.reasons != 0:
            _add_reasons(lists, sums, users, plan, totals)
        self._spare.append((totals, keys))
        return lists


def _add_reasons(lists: Lists, sums: Sums, users: Array, plan: Plan, totals: Array) -> None:
    """A row of reasons for each pick, their kinds, and what they leave of its score."""
    picks = lists.rows
    query, sources, size = plan.query, Rows(*sums.sources), len(picks.indices)
    most = len(sources.indices) if query.reasons is None else query.reasons
    room = most * size
    if room > _FEW_REASONS:
        room = int(np.minimum(sources.sizes(users), most) @ picks.sizes())
    out, rest = _room(size, room), np.zeros(size)
    unnamed = plan.unnamed if query.source == "items" else NO_MARKS
    written = explain(
        users, tuple(picks), sums.sources, sums.table, sums.boost, unnamed, most, totals, rest, out
    )
    lists.because = because = _used(out, written)
    lists.rest, places = rest, because.indices
    if sums.kinds is not None:
        lists.kinds = sums.kinds[0][places], sums.kinds[1]
    if query.source == "repeat":  # An item is its own reason.
        because.indices[:] = picks.indices[because.owners()]
    else:
        because.indices[:] = sources.indices[places]


def fill(rows: Rows, unwanted: Rows, plan: Plan) -> Rows:
    """Lengthen each row to the query's depth with popular items, as far as they go."""
    depth, marks = min(plan.query.depth, plan.width), np.zeros(plan.width)
    out = _room(rows.height, rows.height * depth)
    size = fill_up(tuple(rows), unwanted[:2], plan.fillers, plan.blocked, depth, marks, out)
    return _used(out, size)

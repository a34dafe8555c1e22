"""Lists for every item or every user, a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from alsoliked import progress
from alsoliked.arrays import Array, blocks_of
from alsoliked.likes.id_codes import united
from alsoliked.likes.ids import id_text
from alsoliked.machine import in_order, require_memory
from alsoliked.model import fitting, lookup, recommending, similar
from alsoliked.model.fitted import Fitted, Side
from alsoliked.model.rules import as_list, rules_for
from alsoliked.model.settings import Query
from alsoliked.model.tables import Names, picks_table, similar_table

Result = TypeVar("Result")


def _item_names(fitted: Fitted) -> Names:
    titles = fitted.likes.titles
    return Names(fitted.likes.items.values.arrow, titles.arrow if titles else None)


def in_blocks(
    label: str, work: Callable[[slice], Result], costs: Array, threads: int | None
) -> Iterator[Result]:
    """`work` for runs of rows, each making no more than about 250,000 results; at least one run."""
    blocks = [slice(*block) for block in blocks_of(costs, 3e6, 1e7)] or [slice(0, 0)]
    with progress.task(label, float(costs.sum())) as advance:
        for block, result in zip(blocks, in_order(work, blocks, threads), strict=True):
            advance(float(costs[block].sum()))
            yield result


def _asked(fitted: Fitted, side: Side, given: Any, default: Array) -> tuple[Array, list[Any]]:
    """The indices asked for (-1 where unknown), and the ids as given. By default, in id order."""
    if given is None:
        order = side.ids.ascending
        return (order if default.all() else order[default[order]]).astype(np.int64), []
    given = as_list(given)
    found = side.ids.find_all(given)
    if side.kind == "item":
        for place in np.flatnonzero(found < 0).tolist():
            found[place] = lookup.require(fitted, side, given[place])
    return found, given


def similar_blocks(fitted: Fitted, items: Any, query: Query) -> Iterator[pa.Table]:
    side, names = fitted.items, _item_names(fitted)
    rules = rules_for(fitted, side, query)
    rows, _ = _asked(fitted, side, items, (side.rows.sizes() > 0) | bool(query.fill))
    depth = min(query.depth, len(side.ids))
    costs = np.full(len(rows), 40 * depth + 1)
    if fitted.table is None or len(rules.blocked) or depth > (fitted.depth or depth):
        steps = side.comparer.steps(side.rows, rows, fitted.threads)
        costs = steps // 5 + (costs if query.fill else np.minimum(costs, 40 * steps)) + 200

    def block(part: slice) -> pa.Table:
        found = similar.nearest(fitted, side, rows[part], query, rules)
        return similar_table(found, rows[part], names, "item", query.offset)

    return in_blocks("Listing similar items", block, costs, fitted.threads)


def user_costs(fitted: Fitted, users: Array, query: Query) -> Array:
    sources = fitted.likes.histories.liked.sizes(users)
    if query.method == "users":
        sources = sources * 10 + min(fitted.settings.neighbours or 10**9, len(fitted.likes.users))
    row = 40 * min(query.depth, len(fitted.likes.items)) + 1
    if query.reasons != 0:
        return 100 * sources + row * (1 + np.minimum(sources, query.reasons or sources))
    sources *= 100
    sources += row
    return sources


def recommendation_blocks(fitted: Fitted, users: Any, query: Query) -> Iterator[pa.Table]:
    likes, item_names = fitted.likes, _item_names(fitted)
    rules = rules_for(fitted, fitted.items, query)
    rows, given = _asked(fitted, fitted.users, users, likes.histories.seen.sizes() > 0)
    if query.method == "items" and query.repeats != "only":
        fitted = fitting.for_many_users(
            fitted, len(rows) * len(likes.by_user.indices) // max(likes.active[0], 1)
        )
    ids, labels, strangers = likes.users.values.arrow, rows, rows < 0
    if strangers.any():
        coded = pa.array(
            [id_text(given[at]) for at in np.flatnonzero(strangers)], pa.large_string()
        ).dictionary_encode()
        ids, places = united(ids, coded.dictionary)
        labels = rows.copy()
        labels[strangers] = places[np.asarray(coded.indices)]

    def block(part: slice) -> pa.Table:
        histories, asked, own_indices = likes.histories, rows[part], None
        if strangers[part].any():
            histories, asked, own_indices = histories.of_users(asked), np.arange(len(asked)), asked
        picks, source = recommending.picks_for(fitted, histories, asked, query, rules, own_indices)
        return picks_table(picks, labels[part], source, Names(ids), item_names, query.offset)

    costs = user_costs(fitted, rows, query) if len(likes.users) else np.ones(len(rows), np.int64)
    return in_blocks("Recommending", block, costs, fitted.threads)


def whole_table(blocks: Iterator[pa.Table]) -> pa.Table:
    tables, size = [], 0
    for table in blocks:
        tables.append(table)
        size += table.get_total_buffer_size()
        require_memory(
            size, "The table", "Ask for it in blocks, or write it to a file with the command line."
        )
    return pa.concat_tables(tables)

"""Lists for every item or every user, a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from alsoliked import progress
from alsoliked.arrays import Array, blocks_of
from alsoliked.errors import warn_of
from alsoliked.likes.id_codes import united_with_repeats
from alsoliked.likes.ids import as_list, id_text, some_ids
from alsoliked.likes.index import Index
from alsoliked.machine import in_order, require_memory
from alsoliked.options.queries import Query
from alsoliked.queries.engine import Engine
from alsoliked.queries.plan import Plan
from alsoliked.queries.similar_in_words import words_for
from alsoliked.queries.tally import Tally
from alsoliked.results.lists import Lists
from alsoliked.results.tables import Names, recommendation_table, similar_table
from alsoliked.results.wide import wide_table
from alsoliked.snapshot import Snapshot

Result = TypeVar("Result")


class Blocks(NamedTuple):
    tables: Iterator[pa.Table]  # At least one, each made when it is asked for.
    notices: list[str]  # Of the options. What the lists came to is added after the last table.


def shaped(table: pa.Table, plan: Plan) -> pa.Table:
    query = plan.query
    return wide_table(table, query.offset, query.n) if query.wide else table


def _blocks(
    made: Iterator[tuple[Lists, pa.Table]], plan: Plan, fills: bool, min_shared: int
) -> Blocks:
    notices, tally = list(plan.notices), Tally()

    def tables() -> Iterator[pa.Table]:
        for lists, table in made:
            tally.add(lists, plan.query.n)
            yield table
        notices.extend(tally.notices(plan, fills, min_shared))

    return Blocks(tables(), notices)


def in_blocks(
    label: str, work: Callable[[slice], Result], costs: Array, threads: int | None
) -> Iterator[Result]:
    """`work` for runs of rows, each making no more than about 250,000 results; at least one run."""
    blocks = [slice(*block) for block in blocks_of(costs, 3e6, 1e7)] or [slice(0, 0)]
    with progress.task(label, float(costs.sum())) as advance:
        for block, result in zip(blocks, in_order(work, blocks, threads), strict=True):
            advance(float(costs[block].sum()))
            yield result


def _in_id_order(index: Index, wanted: Array) -> Array:
    order = index.ascending
    return (order if wanted.all() else order[wanted[order]]).astype(np.int64)


def similar_item_blocks(engine: Engine, items: Any, query: Query) -> Blocks:
    """For some items or, by default, all that have a list."""
    snapshot, plan = engine.snapshot.related, engine.item_planner.plan(query)
    index, table, side = snapshot.likes.items, snapshot.neighbours, snapshot.items
    if items is None:
        rows = _in_id_order(
            index,
            (side.rows.sizes() > 0) | index.is_new | bool(query.fill or snapshot.settings.text),
        )
    else:
        items = as_list(items)
        rows = index.find_all(items)
        for place in np.flatnonzero(rows < 0).tolist():
            rows[place] = engine.items.require(items[place])
    depth = min(query.depth, len(index))
    costs = np.full(len(rows), 40 * depth + 1)
    if table.stored is None or len(plan.blocked) or query.boost or depth > (table.depth or depth):
        steps = side.comparer.steps(side.rows, rows, snapshot.threads)
        costs = steps // 5 + (costs if query.fill else np.minimum(costs, 40 * steps)) + 200
        if query.boost:  # All of a row's neighbours may be needed.
            costs += 5 * np.minimum(steps, len(index))
    words = words_for(rows, engine.snapshot.words, snapshot.settings.text)

    def block(part: slice) -> tuple[Lists, pa.Table]:
        lists = engine.similar_item_lists(rows[part], plan, words)
        made = similar_table(
            lists, rows[part], Names.of(index), "item", query.offset, plan.attributes
        )
        return lists, shaped(made, plan)

    made = in_blocks("Listing similar items", block, costs, snapshot.threads)
    min_shared = 1 if snapshot.settings.text else snapshot.settings.min_shared
    return _blocks(made, plan, query.fills(by_default=False), min_shared)


def user_costs(snapshot: Snapshot, users: Array, query: Query) -> Array:
    sources = snapshot.likes.histories.sources.sizes(users)
    if query.method == "users":
        sources = sources * 10 + min(
            snapshot.settings.neighbours or 10**9, len(snapshot.likes.users)
        )
    row = 40 * min(query.depth, len(snapshot.likes.items)) + 1
    if query.reasons != 0:
        return 100 * sources + row * (1 + np.minimum(sources, query.reasons or sources))
    sources *= 100
    sources += row
    return sources


def recommendation_blocks(engine: Engine, users: Any, query: Query) -> Blocks:
    """For some users or, by default, all who have a history."""
    from alsoliked.queries.recommender import bulk_recommender  # It loads Numba.

    snapshot, likes = engine.snapshot, engine.snapshot.likes
    plan = engine.item_planner.plan(query, fill_by_default=True, has_user=True)
    if users is None:
        rows = _in_id_order(likes.users, likes.histories.are_known())
        names, labels = Names.of(likes.users), rows
    else:
        users = as_list(users)
        rows = likes.users.find_all(users)
        names, labels = _with_strangers(likes.users, rows, users)
    recommender = bulk_recommender(snapshot, query, len(rows), engine.users.withheld)
    per_user, items = plan.rules.per_user, Names.of(likes.items)
    places = per_user.places(names.ids) if per_user else np.zeros(0, np.int64)

    def block(part: slice) -> tuple[Lists, pa.Table]:
        excluded = per_user.items.take(places[labels[part]]) if per_user else None
        lists = recommender.stored_lists(rows[part], plan, excluded)
        made = recommendation_table(
            lists, labels[part], names, items, query.offset, plan.attributes
        )
        return lists, shaped(made, plan)

    costs = user_costs(snapshot, rows, query) if len(likes.users) else np.ones(len(rows), np.int64)
    made = in_blocks("Recommending", block, costs, snapshot.threads)
    blocks = _blocks(made, plan, query.fills(by_default=True), snapshot.settings.min_shared)
    if per_user and (unknown := per_user.users_not_at(places)):
        blocks.notices.append(f"Users not known, in `exclude`: {some_ids(unknown)}.")
    return blocks


def _with_strangers(users: Index, rows: Array, given: list[Any]) -> tuple[Names, Array]:
    """The users' ids followed by the given ones that are unknown, and the place of each given."""
    strangers = np.flatnonzero(rows < 0)
    if not len(strangers):
        return Names.of(users), rows
    texts = pa.array([id_text(given[place]) for place in strangers], pa.large_string())
    labels = rows.copy()
    ids, labels[strangers] = united_with_repeats(users.values.arrow, texts)
    return Names(ids), labels


def with_warnings(blocks: Blocks) -> Iterator[pa.Table]:
    """For a caller in Python, whose tables have no place for notices about the options."""
    warn_of(blocks.notices)
    return blocks.tables


def whole_table(blocks: Blocks) -> pa.Table:
    """All its notices are in the schema's metadata, a line each."""
    tables, size = [], 0
    for table in with_warnings(blocks):
        tables.append(table)
        size += table.get_total_buffer_size()
        require_memory(
            size, "The table", "Ask for it in blocks, or write it to a file with the command line."
        )
    return pa.concat_tables(tables).replace_schema_metadata({"notices": "\n".join(blocks.notices)})

"""From a ledger or a sparse matrix to `Likes`, and back to a ledger."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, spans, starts
from alsoliked.likes import sparse_rows
from alsoliked.likes.events import Events
from alsoliked.likes.fields import SINGLE_ROW_FIELDS
from alsoliked.likes.histories import Histories, LikeRules, row_marks
from alsoliked.likes.index import item_index, user_index
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.matrix import Likes
from alsoliked.likes.pairs import stacked_events, taken
from alsoliked.likes.popularity import Ranking, rankings, recent_likes
from alsoliked.likes.tie_order import Numbering
from alsoliked.machine import at_once, threads_for

_SAMPLED = 101


def from_ledger(ledger: Ledger, rules: LikeRules, threads: int | None) -> Likes:
    """The ledger is merged."""
    events = ledger.events
    rows = Rows(starts(sparse_rows.key_counts(events.user, len(events.users))), events.item)
    return from_rows(rows, len(events.items), rules, threads, ledger)


def from_rows(
    raw: Rows, width: int, rules: LikeRules, threads: int | None, ledger: Ledger | None = None
) -> Likes:
    """From each user's items. Without their ledger, ids are the numbers of rows and columns."""
    values = ledger.events.values if ledger else {}
    marks = row_marks(values, rules).counted
    counted = raw if marks is None else raw.keep(marks)

    def number_users() -> tuple[Numbering, Array]:
        sizes = sparse_rows.sizes_of(counted)
        users = Numbering(ledger and ledger.events.users, sizes)
        return users, sparse_rows.starts_in_order(
            sizes if marks is None else sparse_rows.sizes_of(raw), users.order
        )

    def number_items() -> tuple[Numbering, Array]:
        sizes = sparse_rows.key_counts(counted.indices, width)
        items = Numbering(ledger and ledger.events.items, sizes)
        return items, sparse_rows.starts_in_order(sizes, items.order)

    def both_ways() -> tuple[Histories, Rows]:
        pairs, origin = sparse_rows.renumbered(
            raw, users.order, user_start, items.index, bool(values), threads
        )
        histories = Histories.of(pairs, taken(values, origin, threads), rules)
        return histories, sparse_rows.transpose_into(
            histories.counted, item_start, threads=threads
        )[0]

    sides = threads_for(raw.height, threads)
    (users, user_start), (items, item_start) = at_once((number_users, number_items), sides)
    jobs: list[Callable[[], Any]] = [both_ways, lambda: users.ids]
    (histories, by_item), _ = at_once(jobs, sides)

    titles, catalogue = ledger.titles_by(items.index) if ledger else (None, None)
    title_counts = ledger and ledger.title_counts
    popular = _popularity(histories, sparse_rows.sizes_of(by_item))
    repeats = {}
    if ledger and ledger.repeats:
        rows = ledger.repeats
        repeats = {"user": users.index[rows.user], "item": items.index[rows.item]} | rows.values
    with_rows, variants = histories.pairs.indices, ledger.variants if ledger else None
    return Likes(
        user_index(users.ids, histories.counted.start),
        item_index(items.ids, by_item.start, titles, catalogue, *popular, with_rows, variants),
        histories,
        by_item,
        title_counts.recoded(users.index, items.index) if title_counts else None,
        repeats,
    )


def _popularity(histories: Histories, sizes: Array) -> tuple[Ranking, Ranking]:
    def users_of(rows: Rows) -> Array:
        is_all = len(rows.indices) == len(histories.counted.indices)
        return sizes if is_all else sparse_rows.key_counts(rows.indices, len(sizes))

    liked, times = histories.liked.indices, histories.of_liked("time")
    ever = users_of(histories.liked)
    wanted = ever if histories.source_kinds is None else users_of(histories.sources)
    if times is None or not len(times):
        return rankings(wanted, ever, None)
    # The newest of a sample set a floor, so that few times need be copied and ordered.
    recent = recent_likes(len(times))
    floor = np.quantile(times[::_SAMPLED], max(1 - 1.2 * recent / len(times), 0), method="lower")
    newest = times[times >= floor]
    newest = newest if len(newest) >= recent else times
    lately = liked[times >= np.partition(newest, -recent)[-recent]]
    return rankings(wanted, ever, sparse_rows.key_counts(lately, len(sizes)))


def ledger_of(likes: Likes) -> Ledger:
    """The ledger that `likes` came from, with indices for codes."""
    return Ledger(rows_of(likes), likes.title_counts, likes.items.catalogue, likes.items.variants)


def rows_of(likes: Likes, users: Array | None = None) -> Events:
    """The rows as they were read, of everyone or of some users, whose indices ascend."""
    histories = likes.histories if users is None else likes.histories.of_users(users)
    ids = likes.users.values.arrow, likes.items.values.arrow
    user = histories.pairs.owners()
    values = {name: each for name, each in histories.values.items() if name in SINGLE_ROW_FIELDS}
    user = user if users is None else users.astype(INDEX)[user]
    pairs = Events(*ids, user, histories.pairs.indices, values)
    if not likes.repeats:
        return pairs
    columns = dict(likes.repeats)
    repeats = Events(*ids, columns.pop("user"), columns.pop("item"), columns)
    if users is not None:
        firsts, sizes = likes.repeat_spans
        repeats = repeats.take(spans(firsts[users], sizes[users])[1])
    single = np.ones(len(pairs), bool)
    single[np.searchsorted(pairs.pair_keys(), np.sort(repeats.pair_keys()))] = False
    return stacked_events(pairs.take(single), repeats)

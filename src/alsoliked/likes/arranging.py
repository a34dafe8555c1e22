"""From a ledger or a sparse matrix to `Likes`, and back to a ledger."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, spans, starts
from alsoliked.likes import sorting
from alsoliked.likes.histories import Histories, Values, standing
from alsoliked.likes.labels import item_titles
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.matrix import Likes
from alsoliked.likes.merging import stacked, taken, values_of
from alsoliked.likes.numbering import Numbering
from alsoliked.likes.popularity import Ranking, rankings, recent_likes
from alsoliked.likes.ratings import Scale
from alsoliked.machine import at_once
from alsoliked.reading.events import Events

_SAMPLED = 101
_WORTH_A_THREAD = 100_000


def from_matrix(rows: Rows, items: int, threads: int | None) -> Likes:
    return _arranged(rows, items, {}, None, None, None, False, threads)


def from_ledger(
    ledger: Ledger, scale: Scale | None, half_life: float | None, rated: bool, threads: int | None
) -> Likes:
    """The ledger is merged. `rated` keeps the ratings beside the matrix, for the similarity."""
    events = ledger.events
    rows = Rows(starts(sorting.key_counts(events.user, len(events.users))), events.item)
    return _arranged(
        rows, len(events.items), values_of(events), ledger, scale, half_life, rated, threads
    )


def _arranged(
    raw: Rows,
    width: int,
    values: Values,
    ledger: Ledger | None,
    scale: Scale | None,
    half_life: float | None,
    rated: bool,
    threads: int | None,
) -> Likes:
    marks = standing(values, scale).counted
    counted = raw if marks is None else raw.keep(marks)

    def number_users() -> tuple[Numbering, Array]:
        sizes = sorting.sizes_of(counted)
        users = Numbering(ledger and ledger.events.users, sizes)
        return users, sorting.starts_in_order(
            sizes if marks is None else sorting.sizes_of(raw), users.order
        )

    def number_items() -> tuple[Numbering, Array]:
        sizes = sorting.key_counts(counted.indices, width)
        items = Numbering(ledger and ledger.events.items, sizes)
        return items, sorting.starts_in_order(sizes, items.order)

    def both_ways() -> tuple[Histories, Rows]:
        pairs, origin = sorting.renumbered(
            raw, users.order, user_start, items.index, bool(values), threads
        )
        histories = Histories.of(pairs, taken(values, origin, threads), scale, half_life, rated)
        return histories, sorting.transpose_into(histories.counted, item_start, threads=threads)[0]

    sides = threads if raw.height > _WORTH_A_THREAD else 1
    (users, user_start), (items, item_start) = at_once((number_users, number_items), sides)
    jobs: list[Callable[[], Any]] = [both_ways, lambda: users.ids]
    (histories, by_item), _ = at_once(jobs, sides)

    votes, catalogue = (ledger.votes, ledger.catalogue) if ledger else (None, None)
    votes = votes and votes.recoded(users.index, items.index)
    catalogue = catalogue and replace(catalogue, item=items.index[catalogue.item])
    popular = _popularity(histories, sorting.sizes_of(by_item))
    titles = item_titles(catalogue, votes, width)
    repeats = {}
    if ledger and ledger.repeats:
        rows = ledger.repeats
        repeats = {"user": users.index[rows.user], "item": items.index[rows.item]} | values_of(rows)
    return Likes(
        users.ids, items.ids, histories, by_item, *popular, titles, votes, catalogue, repeats
    )


def _popularity(histories: Histories, sizes: Array) -> tuple[Ranking, Ranking]:
    liked, times = histories.liked.indices, histories.of_liked("time")
    if len(liked) < len(histories.counted.indices):
        sizes = sorting.key_counts(liked, len(sizes))
    if times is None or not len(times):
        return rankings(sizes, None)
    # The newest of a sample set a floor, so that few times need be copied and ordered.
    recent = recent_likes(len(times))
    floor = np.quantile(times[::_SAMPLED], max(1 - 1.2 * recent / len(times), 0), method="lower")
    newest = times[times >= floor]
    newest = newest if len(newest) >= recent else times
    lately = liked[times >= np.partition(newest, -recent)[-recent]]
    return rankings(sizes, sorting.key_counts(lately, len(sizes)))


def ledger_of(likes: Likes) -> Ledger:
    """The ledger that `likes` came from, with indices for codes."""
    return Ledger(rows_of(likes), likes.votes, likes.catalogue)


def rows_of(likes: Likes, users: Array | None = None) -> Events:
    """The rows as they were read, of everyone or of some users, whose indices ascend."""
    histories = likes.histories if users is None else likes.histories.of_users(users)
    ids = likes.users.values.arrow, likes.items.values.arrow
    user = histories.pairs.owners()
    values = {name: histories.values.get(name) for name in ("rating", "time", "quantity")}
    user = user if users is None else users.astype(INDEX)[user]
    pairs = Events(*ids, user, histories.pairs.indices, **values)
    if not likes.repeats:
        return pairs
    repeats = Events(*ids, **likes.repeats)
    if users is not None:
        firsts, sizes = likes.repeat_spans
        repeats = repeats.take(spans(firsts[users], sizes[users])[1])
    single = np.ones(len(pairs), bool)
    single[np.searchsorted(pairs.pair_keys(), np.sort(repeats.pair_keys()))] = False
    return stacked(pairs.take(single), repeats)

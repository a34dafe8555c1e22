"""From a ledger or a sparse matrix to `Likes`, and back to a ledger."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array, Rows, starts
from alsoliked.likes import sorting
from alsoliked.likes.histories import Histories, Values, standing
from alsoliked.likes.ids import Column, Ids, numbers
from alsoliked.likes.labels import item_titles
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.matrix import Likes
from alsoliked.likes.popularity import Ranking, rankings, recent_likes
from alsoliked.likes.ratings import Scale
from alsoliked.machine import in_order
from alsoliked.reading.events import VALUES, Events


@dataclass(frozen=True)
class Numbering:
    ids: Ids
    order: Array  # The old code of each index.
    index: Array  # The index of each old code.


def numbered(ids: pa.Array | None, sizes: Array) -> Numbering:
    """Without ids, the codes are the ids."""
    if ids is None:
        order = sorting.largest_first(sizes, sorting.numbers_as_text(len(sizes)))
        index = sorting.inverse(order)
        return Numbering(Ids(Column(order.view(np.int32)), index), order, index)
    ascending = as_text = sorting.text_order(ids)
    if pa.types.is_integer(ids.type):
        ascending = np.argsort(numbers(ids, np.int64))
    order = sorting.largest_first(sizes, as_text)
    index = sorting.inverse(order)
    return Numbering(Ids(Column.of(ids.take(order)), index[ascending]), order, index)


def from_matrix(rows: Rows, items: int, threads: int | None) -> Likes:
    return _arranged(rows, items, {}, None, None, None, False, threads)


def from_ledger(
    ledger: Ledger, scale: Scale | None, half_life: float | None, rated: bool, threads: int | None
) -> Likes:
    """`rated` keeps the ratings beside the matrix, for a similarity that uses them."""
    ledger = ledger.merged()
    events = ledger.events
    rows = Rows(starts(sorting.key_counts(events.user, len(events.users))), events.item)
    return _arranged(
        rows, len(events.items), values_of(events), ledger, scale, half_life, rated, threads
    )


def values_of(events: Events) -> Values:
    return {name: value for name in VALUES if (value := getattr(events, name)) is not None}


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
    item_sizes = sorting.key_counts(counted.indices, width)
    jobs: list[Callable[[], Numbering]] = [
        lambda: numbered(ledger and ledger.events.users, counted.sizes().astype(INDEX)),
        lambda: numbered(ledger and ledger.events.items, item_sizes),
    ]
    users, items = in_order(lambda job: job(), jobs, threads if raw.height > 10**5 else 1)

    # Two transposes renumber both sides and leave every row in ascending order.
    pair_sizes = item_sizes if counted is raw else sorting.key_counts(raw.indices, width)
    start = starts(pair_sizes[items.order])
    indices, origin = sorting.transposed(
        raw, start, items.index, users.order, bool(values), threads
    )
    by_item = Rows(start, indices)
    start = starts(raw.sizes(users.order))
    indices, place = sorting.transposed(by_item, start, None, None, bool(values), threads)
    if rated:
        ratings = values["rating"][origin] if "rating" in values else np.full(len(indices), np.nan)
        by_item = by_item._replace(value=ratings)
    if marks is not None:
        by_item = by_item.keep(marks[origin])
    origin = origin[place]
    values = {name: column[origin] for name, column in values.items()}
    histories = Histories.of(Rows(start, indices), values, scale, half_life, rated)

    votes, catalogue = (ledger.votes, ledger.catalogue) if ledger else (None, None)
    votes = votes and votes.recoded(users.index, items.index)
    catalogue = catalogue and replace(catalogue, item=items.index[catalogue.item])
    popular = _popularity(histories, item_sizes[items.order])
    titles = item_titles(catalogue, votes, width)
    return Likes(users.ids, items.ids, histories, by_item, *popular, titles, votes, catalogue)


def _popularity(histories: Histories, sizes: Array) -> tuple[Ranking, Ranking]:
    liked, times = histories.liked.indices, histories.of_liked("time")
    if len(liked) < len(histories.counted.indices):
        sizes = sorting.key_counts(liked, len(sizes))
    if times is None or not len(times):
        return rankings(sizes, None)
    older = len(times) - recent_likes(len(times))
    lately = liked[times >= np.partition(times, older)[older]]
    return rankings(sizes, sorting.key_counts(lately, len(sizes)))


def ledger_of(likes: Likes) -> Ledger:
    """The ledger that `likes` came from, with indices for codes."""
    pairs, values = likes.histories.pairs, likes.histories.values
    ids = likes.users.values.arrow, likes.items.values.arrow
    events = Events(*ids, pairs.owners(), pairs.indices, **values)
    return Ledger(events, likes.votes, likes.catalogue)

"""A user's rows of the ledger as records, the newest first."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan

import numpy as np

from alsoliked.arrays import Array
from alsoliked.likes.fields import column_or_default
from alsoliked.likes.histories import Histories
from alsoliked.likes.index import Index
from alsoliked.results.records import HistoryEntry
from alsoliked.results.wording import moment_of


def history_entries(
    history: Histories, items: Index, new_items: Sequence[str], is_local: bool
) -> tuple[list[HistoryEntry], Array]:
    """Also returns each one's index, or -1. An index past the `items` is one among the new ones.

    is_local: whether the data's times were written with no zone.
    """
    indices, size = history.pairs.indices.astype(np.int64), len(history.pairs.indices)
    ratings, counts, times, rows = (
        column_or_default(history.values, name, size) for name in ("rating", "count", "time", "row")
    )
    kinds = dict.fromkeys(history.seen.indices.tolist(), "dislike")
    places = (
        np.zeros(len(history.sources.indices), int)
        if history.source_kinds is None
        else history.source_kinds
    )
    names = ["like"] if history.source_kinds is None else history.rules.kinds.names
    kinds |= zip(history.sources.indices.tolist(), map(names.__getitem__, places), strict=True)
    order, entries = np.lexsort((-rows, -times)), []
    for place in order.tolist():
        index, rating = int(indices[place]), float(ratings[place])
        is_known = index < len(items)
        entries.append(
            HistoryEntry(
                items.values.at(index) if is_known else new_items[index - len(items)],
                items.title_at(index) if is_known else None,
                kinds.get(index, "undone"),
                None if isnan(rating) else rating,
                int(counts[place]),
                moment_of(float(times[place]), is_local),
            )
        )
    return entries, np.where(indices < len(items), indices, -1)[order]

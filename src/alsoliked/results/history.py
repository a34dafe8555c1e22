"""All that is held of a user as records, the newest first."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from alsoliked.arrays import Array
from alsoliked.likes.events import Events
from alsoliked.likes.fields import column_or_default
from alsoliked.likes.histories import Histories
from alsoliked.likes.index import Index
from alsoliked.likes.merge_rules import NO_TIME
from alsoliked.results.records import HistoryEntry
from alsoliked.results.wording import moment_of


class Held(NamedTuple):
    history: Histories  # One row.
    rows: Events  # The single events that it was merged from.
    new_items: Sequence[str]  # The ids of its items that the model lacks, which are numbered on.


def history_entries(held: Held, items: Index, is_local: bool) -> tuple[list[HistoryEntry], Array]:
    """Also returns each one's index, or -1. `is_local` times were written with no zone."""
    history, rows, new_items = held
    indices, kinds = history.pairs.indices.astype(np.int64), _kinds(history)
    ratings, counts, times, numbers = (
        column_or_default(history.values, name, len(indices))
        for name in ("rating", "count", "time", "row")
    )
    # A pair that was undone has no time left, but its rows do.
    newest = np.full(len(indices), NO_TIME)
    np.maximum.at(newest, np.searchsorted(indices, rows.item), rows.column("time"))
    times = np.where(times == NO_TIME, newest, times)
    order, entries = np.lexsort((-numbers, -times)), []
    for place in order.tolist():
        index, rating = int(indices[place]), float(ratings[place])
        is_known = index < len(items)
        entries.append(
            HistoryEntry(
                items.values.at(index) if is_known else new_items[index - len(items)],
                items.title_at(index) if is_known else None,
                kinds.get(index, "undone"),
                None if isnan(rating) else rating,
                int(counts[place]) if index in kinds else 0,
                moment_of(float(times[place]), is_local),
            )
        )
    return entries, np.where(indices < len(items), indices, -1)[order]


def _kinds(history: Histories) -> dict[int, str]:
    """Of each item that was not undone."""
    sources = history.sources.indices.tolist()
    names = ["like"] * len(sources)
    if history.source_kinds is not None:
        names = [history.rules.kinds.names[place] for place in history.source_kinds]
    disliked = dict.fromkeys(history.seen.indices.tolist(), "dislike")
    return disliked | dict(zip(sources, names, strict=True))

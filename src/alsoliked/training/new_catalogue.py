"""A newer catalogue in a model whose likes stay as they are, so that nothing is fitted again."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, marks_at
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.ids import Column
from alsoliked.likes.index import ItemIndex
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.matrix import Likes
from alsoliked.likes.popularity import Ranking
from alsoliked.likes.summary import Summary
from alsoliked.likes.tie_order import Numbering
from alsoliked.likes.titles import first_filled, placed
from alsoliked.snapshot import Snapshot, Tables
from alsoliked.text import counted
from alsoliked.training.fit import Dataset, with_catalogue
from alsoliked.training.parents import without_erased_parents


def with_new_catalogue(snapshot: Snapshot, reading: Reading) -> Snapshot:
    """The same as a fresh fit with the reading's catalogue and variants would give."""
    likes, tables, old = snapshot.likes, snapshot.tables, snapshot.likes.items
    # One row for each item that has any stands in for the likes.
    had = np.flatnonzero(marks_at(old.with_rows, len(old))).astype(INDEX)
    events = Events(likes.users.values.arrow[:1], old.values.arrow, np.zeros_like(had), had)
    ledger = Ledger(events, likes.title_counts, old.catalogue)
    dataset = Dataset(ledger, snapshot.summary, snapshot.erasures)
    likes = _with_items_of(with_catalogue(dataset, reading.listing).ledger, likes)
    variants = without_erased_parents(reading.variants, snapshot.erasures, likes.items.values.arrow)
    likes = replace(likes, items=replace(likes.items, variants=variants))
    snapshot = replace(
        snapshot, summary=_with_note(snapshot.summary, reading, len(likes.items) - len(old))
    )
    if tables is None or _have_same_texts(old, likes.items):
        return replace(snapshot, likes=likes)
    neighbours = tables.neighbours._replace(rows=_taller(tables.neighbours.rows, likes.items))
    tables = Tables(neighbours, tables.weights and _taller(tables.weights, likes.items))
    return replace(snapshot, likes=likes, tables=None).with_words(tables)


def _with_note(summary: Summary, reading: Reading, added: int) -> Summary:
    assert reading.listing is not None
    listed = counted(len(reading.listing.items.unique()), "item")
    note = f"This catalogue lists {listed}, of which the model lacked {added:,}."
    return replace(summary, notes=(note, *summary.notes))


def _with_items_of(ledger: Ledger, likes: Likes) -> Likes:
    """New items take their places among those that nobody likes. No liked item moves."""
    old, catalogue, histories = likes.items, ledger.catalogue, likes.histories
    assert catalogue is not None
    kept = np.append(np.arange(len(old)), np.sort(catalogue.item[catalogue.item >= len(old)]))

    def padded(counts: Array) -> Array:
        return np.pad(counts, (0, len(kept) - len(old)))

    numbering = Numbering(
        ledger.events.items.take(kept), padded(likes.by_item.sizes()).astype(INDEX)
    )

    def moved(items: Array) -> Array:
        return items if items.max(initial=0) < old.active else numbering.index[items]

    catalogue = replace(catalogue, item=numbering.index[np.searchsorted(kept, catalogue.item)])
    titles = placed(catalogue.titles.arrow, catalogue.item, len(kept))
    if old.titles is not None:
        titles = first_filled(
            titles, placed(old.titles.arrow, numbering.index[: len(old)], len(kept))
        )
    pairs, seen = (
        each._replace(indices=moved(each.indices)) for each in (histories.pairs, histories.seen)
    )
    all_time, recent = (
        Ranking(each.order, padded(each.users)) for each in (old.all_time, old.recent)
    )
    column, counts = Column.of(titles), likes.title_counts
    items = replace(
        old,
        values=numbering.ids.values,
        ascending=numbering.ids.ascending,
        titles=column if len(column.data) else None,
        catalogue=catalogue,
        all_time=all_time,
        recent=recent,
        with_rows=pairs.indices,
    )
    return replace(
        likes,
        items=items,
        histories=replace(histories, pairs=pairs, seen=seen),
        by_item=_taller(likes.by_item, items),
        title_counts=counts and replace(counts, item=moved(counts.item)),
        repeats=likes.repeats and likes.repeats | {"item": moved(likes.repeats["item"])},
    )


def _taller(rows: Rows, items: ItemIndex) -> Rows:
    """With an empty row for each new item."""
    return rows._replace(start=np.pad(rows.start, (0, len(items) - rows.height), "edge"))


def _have_same_texts(old: ItemIndex, new: ItemIndex) -> bool:
    """Whether they are the same items with the same words, as after a stock list."""
    if len(old) != len(new) or old.catalogue is None or new.catalogue is None:
        return False
    one, other = old.catalogue.item, new.catalogue.item
    return np.array_equal(np.sort(one), np.sort(other)) and all(
        before.take(np.argsort(one)).equals(after.take(np.argsort(other)))
        for before, after in zip(old.catalogue.texts, new.catalogue.texts, strict=True)
    )

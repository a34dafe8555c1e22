"""Titles and categories: the catalogue's, and the titles that the events themselves carry."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array, changes, pair_keys, starts
from alsoliked.likes.attributes import Attributes
from alsoliked.likes.id_codes import places_among, texts_at, united
from alsoliked.likes.ids import Column


@dataclass(frozen=True)
class TitleCounts:
    """How many of each user's rows gave an item each title.

    Kept by user, so that the commonest title is still right after an update or an erasure.
    """

    user: Array
    item: Array
    title: Array
    rows: Array
    titles: Column

    def take(self, places: Array) -> TitleCounts:
        columns = (self.user, self.item, self.title, self.rows)
        return TitleCounts(*(column[places] for column in columns), self.titles)  # type: ignore[call-arg, arg-type]

    def recoded(self, user: Array, item: Array) -> TitleCounts:
        return replace(self, user=user[self.user], item=item[self.item])


@dataclass(frozen=True)
class Catalogue:
    """The listed items, once each, with their titles and categories ("" where unknown)."""

    item: Array
    titles: Column
    categories: Column
    descriptions: Column | None = None  # What the `text_columns` say, if any were named.
    attributes: Attributes | None = None

    @staticmethod
    def of(item: Array, texts: Iterable[pa.Array]) -> Catalogue:
        titles, categories, descriptions = map(Column.of, texts)
        return Catalogue(item, titles, categories, descriptions if len(descriptions.data) else None)

    @property
    def texts(self) -> tuple[pa.Array, pa.Array, pa.Array]:
        blank = Column(np.zeros(0, np.uint8), np.zeros(len(self.item) + 1, np.int64))
        return self.titles.arrow, self.categories.arrow, (self.descriptions or blank).arrow

    @property
    def has_texts(self) -> bool:
        return bool(len(self.titles.data) or len(self.categories.data) or self.descriptions)

    def without(self, items: Array, ids: pa.Array) -> Catalogue:
        """Without the marked items. `ids` are those of all the items."""
        places, attributes = np.flatnonzero(~items[self.item]), self.attributes
        if attributes is not None:
            gone = places_among(ids.filter(items), attributes.items.arrow) >= 0
            attributes = attributes.take(np.flatnonzero(~gone))
        kept = Catalogue.of(self.item[places], (each.take(places) for each in self.texts))
        return replace(kept, attributes=attributes)


def joined_title_counts(one: TitleCounts, other: TitleCounts) -> TitleCounts:
    titles, title = united(one.titles.arrow, other.titles.arrow)
    return TitleCounts(
        np.concatenate([one.user, other.user]),
        np.concatenate([one.item, other.item]),
        np.concatenate([one.title, title[other.title]]),
        np.concatenate([one.rows, other.rows]),
        Column.of(titles),
    )


def merged_title_counts(title_counts: TitleCounts, users: int, items: int) -> TitleCounts:
    """One row per item, title and user, in that order, and no title that nobody gave."""
    from alsoliked.likes.pairs import used_ids
    from alsoliked.likes.sparse_rows import by_pair, grouped

    titles, title = used_ids(title_counts.titles.arrow, title_counts.title)
    title_counts = replace(title_counts, title=title[title_counts.title], titles=Column.of(titles))
    _, by_title = by_pair(title_counts.title, len(titles), title_counts.user, users)
    title_counts = title_counts.take(
        grouped(by_title, title_counts.item[by_title], items)[0].indices
    )
    first = changes(title_counts.item, title_counts.title, title_counts.user)
    return replace(
        title_counts.take(first), rows=np.add.reduceat(title_counts.rows, first, dtype=INDEX)
    )


def commonest(item: Array, title: Array, rows: Array, titles: pa.Array, items: int) -> pa.Array:
    """Each item's title with the most rows, the first in text order among equals; else ""."""
    import pyarrow.compute as pc

    pairs, group = np.unique(item.astype(np.int64) * len(titles) + title, return_inverse=True)
    item, title = np.divmod(pairs, max(len(titles), 1))
    best = changes(item)
    if len(best) < len(item):
        rank = np.asarray(pc.rank(titles))[title]
        best = np.lexsort((rank, -np.bincount(group, rows), item))[best]
    return placed(titles.take(title[best]), item[best], items)


def placed(texts: pa.Array, places: Array, size: int) -> pa.Array:
    """A column of `size` with the texts at their places and "" elsewhere."""
    source = np.full(size, -1)
    source[places] = np.arange(len(places))
    return texts_at(texts, source)


def catalogue_of(item: Array, titles: pa.Array, *others: pa.Array) -> Catalogue:
    """From rows in which an item may repeat: its commonest title, and each other text once."""
    import pyarrow.compute as pc

    listed, item = np.unique(item, return_inverse=True)
    order = np.argsort(item, kind="stable")
    if len(listed) == len(item):
        return Catalogue.of(listed, (each.take(order) for each in (titles, *others)))
    coded = titles.dictionary_encode()
    named = pc.not_equal(titles, "").to_numpy(False)
    title = np.asarray(coded.indices)[named]
    titles = commonest(item[named], title, np.ones(len(title)), coded.dictionary, len(listed))
    joined = []
    for texts in others:
        keys = pair_keys(item, np.asarray(texts.dictionary_encode().indices))
        distinct = order[np.sort(np.unique(keys[order], return_index=True)[1])]
        start = starts(np.bincount(item[distinct]))
        groups = pa.LargeListArray.from_arrays(start, texts.take(distinct))
        joined.append(pc.utf8_trim(pc.binary_join(groups, pa.scalar("|", pa.large_string())), "|"))
    return Catalogue.of(listed, (titles, *joined))


def joined_catalogues(old: Catalogue, new: Catalogue, items: int) -> Catalogue:
    """The newer catalogue wins wherever it says anything."""
    listed = np.union1d(old.item, new.item)

    def newest(newer: pa.Array, older: pa.Array) -> pa.Array:
        both = placed(newer, new.item, items), placed(older, old.item, items)
        return first_filled(*both).take(listed)

    return Catalogue.of(listed, map(newest, new.texts, old.texts))


def first_filled(first: pa.Array, second: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    return pc.if_else(pc.equal(first, ""), second, first)


def item_titles(
    catalogue: Catalogue | None, title_counts: TitleCounts | None, items: int
) -> Column | None:
    """Each item's title: the catalogue's, else its commonest."""
    titles = None
    if title_counts is not None:
        first = changes(title_counts.item, title_counts.title)
        rows = np.add.reduceat(title_counts.rows, first, dtype=np.int64)
        titles = commonest(
            title_counts.item[first],
            title_counts.title[first],
            rows,
            title_counts.titles.arrow,
            items,
        )
    if catalogue is not None:
        listed = placed(catalogue.titles.arrow, catalogue.item, items)
        titles = listed if titles is None else first_filled(listed, titles)
    column = None if titles is None else Column.of(titles)
    return column if column is not None and len(column.data) else None

"""The ledger: all that is known, in a form that can be added to and erased from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array, pair_keys
from alsoliked.errors import DataError
from alsoliked.likes.event_kinds import LIKE, all_bits
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.id_codes import are_integers, united_ids
from alsoliked.likes.ids import Column
from alsoliked.likes.pairs import joined_events, merged_and_repeats, without_unused_ids
from alsoliked.likes.titles import (
    Catalogue,
    TitleCounts,
    catalogue_of,
    item_titles,
    joined_catalogues,
    joined_title_counts,
    merged_title_counts,
)
from alsoliked.text import quoted


@dataclass(frozen=True)
class Ledger:
    """Every row as it was read, until `merged`. All the parts use the events' codes."""

    events: Events
    title_counts: TitleCounts | None = None
    catalogue: Catalogue | None = None
    repeats: Events | None = None  # Once merged: the rows that `events` alone would not give back.

    @staticmethod
    def of(reading: Reading) -> Ledger:
        events = reading.events
        if reading.title is None:
            return Ledger(events)
        ones = np.ones(len(events), INDEX)
        titles = Column.of(reading.titles)
        title_counts = TitleCounts(
            events.user, events.item, reading.title.view(INDEX), ones, titles
        )
        return Ledger(events, title_counts.take(reading.title >= 0))

    def extended(self, later: Ledger) -> Ledger:
        """With some more events, which bring no catalogue."""
        events, user, item = joined_events(self.events, later.events)
        title_counts = later.title_counts and later.title_counts.recoded(user, item)
        if self.title_counts and title_counts:
            title_counts = joined_title_counts(self.title_counts, title_counts)
        return Ledger(events, title_counts or self.title_counts, self.catalogue)

    def with_catalogue(self, ids: pa.Array, *texts: pa.Array, may_be_new: bool = False) -> Ledger:
        """With the rows of a catalogue: their titles, categories and descriptions.

        A first catalogue that has none of the items is a mistake, unless all of it `may_be_new`.
        """
        known, example = self.events.items, ids[:1].to_pylist()
        if pa.types.is_integer(known.type) and not pa.types.is_integer(ids.type):
            fitting = are_integers(ids)
            ids, texts = ids.filter(fitting), tuple(each.filter(fitting) for each in texts)
        coded = ids.dictionary_encode()
        items, places = united_ids(known, coded.dictionary)
        is_in_doubt = self.catalogue is None and len(known) and not may_be_new
        if is_in_doubt and not (places < len(known)).any():
            raise DataError(
                f"No id in the catalogue (such as {quoted(*example or [''])}) is an item of the "
                f"data (such as {quoted(known[0])}). Check it, and `catalogue_column`."
            )
        catalogue = catalogue_of(places[np.asarray(coded.indices)], *texts)
        if self.catalogue:
            catalogue = joined_catalogues(self.catalogue, catalogue, len(items))
        return Ledger(replace(self.events, items=items), self.title_counts, catalogue)

    def without(self, rows: Array, items: Array) -> Ledger:
        """Without the marked rows, the titles of pairs that go, and the listing of marked items."""
        events, title_counts = self.events, self.title_counts
        if title_counts and rows.any():
            keys = events.pair_keys()
            gone = np.setdiff1d(keys[rows], keys[~rows & np.isin(keys, keys[rows])])
            title_counts = title_counts.take(
                ~np.isin(pair_keys(title_counts.user, title_counts.item), gone)
            )
        catalogue = self.catalogue and self.catalogue.take(
            np.flatnonzero(~items[self.catalogue.item])
        )
        return Ledger(events.take(~rows), title_counts, catalogue)

    @property
    def has_texts(self) -> bool:
        return self.catalogue is not None or self.title_counts is not None

    @property
    def kinds(self) -> int:
        """The bits of all the kinds that its rows have."""
        if "kind" not in self.events.values:
            return LIKE
        undone = all_bits(self.repeats.values["kind"]) if self.repeats else 0
        return all_bits(self.events.values["kind"]) | undone

    def titles_by(self, index: Array) -> tuple[Column | None, Catalogue | None]:
        """Each item's title and the catalogue, where `index` has the new number of each item."""
        counts, catalogue = self.title_counts, self.catalogue
        counts = counts and replace(counts, item=index[counts.item])
        catalogue = catalogue and replace(catalogue, item=index[catalogue.item])
        return item_titles(catalogue, counts, len(index)), catalogue

    def merged(self, threads: int | None = None) -> Ledger:
        """With one row per pair, and no id or title that nothing refers to."""
        catalogue, title_counts = self.catalogue, self.title_counts
        pairs, repeats = merged_and_repeats(self.events, threads)
        events, user, item = without_unused_ids(pairs, catalogue.item if catalogue else None)
        return Ledger(
            events,
            title_counts
            and merged_title_counts(
                title_counts.recoded(user, item), len(events.users), len(events.items)
            ),
            catalogue and replace(catalogue, item=item[catalogue.item]),
            repeats and replace(repeats, user=user[repeats.user], item=item[repeats.item]),
        )

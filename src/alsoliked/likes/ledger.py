"""The ledger: all that is known, in a form that can be added to and erased from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array
from alsoliked.errors import DataError
from alsoliked.likes import labels, merging
from alsoliked.likes.ids import Column
from alsoliked.likes.labels import Catalogue, Votes
from alsoliked.reading.events import Events, Reading
from alsoliked.reading.parts import quoted


@dataclass(frozen=True)
class Ledger:
    """Every row as it was read, until `merged`. All the parts use the events' codes."""

    events: Events
    votes: Votes | None = None
    catalogue: Catalogue | None = None
    repeats: Events | None = None  # Once merged: the rows that `events` alone would not give back.

    @staticmethod
    def of(reading: Reading) -> Ledger:
        events = reading.events
        if reading.title is None:
            return Ledger(events)
        ones = np.ones(len(events), INDEX)
        titles = Column.of(reading.titles)
        votes = Votes(events.user, events.item, reading.title.view(INDEX), ones, titles)
        return Ledger(events, votes.take(reading.title >= 0))

    def then(self, later: Ledger) -> Ledger:
        """With some more events, which bring no catalogue."""
        events, user, item = merging.joined(self.events, later.events)
        votes = later.votes and later.votes.recoded(user, item)
        if self.votes and votes:
            votes = labels.joined_votes(self.votes, votes)
        return Ledger(events, votes or self.votes, self.catalogue)

    def listing(self, ids: pa.Array, titles: pa.Array, categories: pa.Array) -> Ledger:
        """With the rows of a catalogue."""
        known, example = self.events.items, ids[:1].to_pylist()
        if pa.types.is_integer(known.type) and not pa.types.is_integer(ids.type):
            fitting = merging.are_integers(ids)
            ids, titles, categories = (each.filter(fitting) for each in (ids, titles, categories))
        coded = ids.dictionary_encode()
        items, places = merging.united_ids(known, coded.dictionary)
        if self.catalogue is None and len(known) and not (places < len(known)).any():
            raise DataError(
                f"No id in the catalogue (such as {quoted(*example or [''])}) is an item of the "
                f"data (such as {quoted(known[0])}). Check it, and `catalogue_column`."
            )
        catalogue = labels.catalogue_of(places[np.asarray(coded.indices)], titles, categories)
        if self.catalogue:
            catalogue = labels.joined_catalogues(self.catalogue, catalogue, len(items))
        return Ledger(replace(self.events, items=items), self.votes, catalogue)

    def without(self, rows: Array, items: Array) -> Ledger:
        """Without the marked rows, the titles of pairs that go, and the listing of marked items."""
        events, votes = self.events, self.votes
        if votes and rows.any():
            keys = events.pair_keys()
            gone = np.setdiff1d(keys[rows], keys[~rows & np.isin(keys, keys[rows])])
            votes = votes.take(~np.isin(votes.user.astype(np.int64) << 32 | votes.item, gone))
        catalogue = self.catalogue and self.catalogue.take(
            np.flatnonzero(~items[self.catalogue.item])
        )
        return Ledger(events.take(~rows), votes, catalogue)

    def merged(self, threads: int | None = None) -> Ledger:
        """With one row per pair, and no id or title that nothing refers to."""
        catalogue, votes = self.catalogue, self.votes
        pairs, repeats = merging.merged_and_repeats(self.events, threads)
        events, user, item = merging.without_unused_ids(
            pairs, catalogue.item if catalogue else None
        )
        return Ledger(
            events,
            votes
            and labels.merged_votes(
                votes.recoded(user, item), len(events.users), len(events.items)
            ),
            catalogue and replace(catalogue, item=item[catalogue.item]),
            repeats and replace(repeats, user=user[repeats.user], item=item[repeats.item]),
        )

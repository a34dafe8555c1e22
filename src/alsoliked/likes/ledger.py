"""The ledger: all that is known, in a form that can be added to and erased from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array, marks_at, pair_keys
from alsoliked.errors import DataError
from alsoliked.likes.attributes import with_newer_rows
from alsoliked.likes.event_kinds import LIKE, all_bits
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.id_codes import are_integers, as_text, places_among, united_ids
from alsoliked.likes.ids import Column
from alsoliked.likes.listing import Listing
from alsoliked.likes.pairs import joined_events, merged_and_repeats, without_unused_ids
from alsoliked.likes.titles import (
    Catalogue,
    TitleCounts,
    catalogue_of,
    first_filled,
    item_titles,
    joined_catalogues,
    joined_title_counts,
    merged_title_counts,
)
from alsoliked.likes.variants import Variants
from alsoliked.text import quoted


@dataclass(frozen=True)
class Ledger:
    """Every row as it was read, until `merged`. All the parts use the events' codes."""

    events: Events
    title_counts: TitleCounts | None = None
    catalogue: Catalogue | None = None
    variants: Variants | None = None
    repeats: Events | None = None  # Once merged: the rows that `events` alone would not give back.

    @staticmethod
    def of(reading: Reading) -> Ledger:
        events = reading.events
        if reading.title is None:
            return Ledger(events, variants=reading.variants)
        ones = np.ones(len(events), INDEX)
        titles = Column.of(reading.titles)
        title_counts = TitleCounts(
            events.user, events.item, reading.title.view(INDEX), ones, titles
        )
        return Ledger(events, title_counts.take(reading.title >= 0), variants=reading.variants)

    def extended(self, later: Ledger) -> Ledger:
        """With some more events, which bring no catalogue and no variants."""
        events, user, item = joined_events(self.events, later.events)
        title_counts = later.title_counts and later.title_counts.recoded(user, item)
        if self.title_counts and title_counts:
            title_counts = joined_title_counts(self.title_counts, title_counts)
        return Ledger(events, title_counts or self.title_counts, self.catalogue, self.variants)

    def with_catalogue(self, listing: Listing, ignore_case: bool) -> Ledger:
        """With the rows of a catalogue.

        A first one that has none of the items is a mistake, unless all of it may well be new.
        """
        import pyarrow.compute as pc

        known, example = self.events.items, listing.items[:1].to_pylist()
        if pa.types.is_integer(known.type) and not pa.types.is_integer(listing.items.type):
            listing = listing.keep(are_integers(listing.items))
        coded = listing.items.dictionary_encode()
        items, places = united_ids(known, coded.dictionary)
        may_be_new = listing.is_named_as_events and self.has_texts
        is_in_doubt = self.catalogue is None and len(known) and example and not may_be_new
        if is_in_doubt and not (places < len(known)).any():
            raise DataError(
                f"No id in the catalogue (such as {quoted(*example)}) is an item of the "
                f"data (such as {quoted(known[0])}). Check it, and `catalogue_column`."
            )
        item = places[np.asarray(coded.indices)]
        # An item's own title wins over those of its variants.
        is_own = pc.equal(listing.variant_ids, "").to_numpy(False)
        has_own = marks_at(
            item[is_own & pc.not_equal(listing.titles, "").to_numpy(False)], len(items)
        )
        titles = pc.if_else(has_own[item] & ~is_own, "", listing.titles)
        catalogue = catalogue_of(item, titles, listing.categories, listing.descriptions)
        older = self.catalogue.attributes if self.catalogue else None
        if self.catalogue:
            catalogue = joined_catalogues(self.catalogue, catalogue, len(items))
        ids = as_text(items.take(item))
        attributes = with_newer_rows(
            older, ids, listing.variant_ids, listing.attributes, ignore_case
        )
        catalogue = replace(catalogue, attributes=attributes)
        return replace(self, events=replace(self.events, items=items), catalogue=catalogue)

    def without(self, rows: Array, items: Array) -> Ledger:
        """Without the marked rows, the titles of pairs that go, and the listing of marked items."""
        events, title_counts, catalogue = self.events, self.title_counts, self.catalogue
        if title_counts and rows.any():
            keys = events.pair_keys()
            gone = np.setdiff1d(keys[rows], keys[~rows & np.isin(keys, keys[rows])])
            title_counts = title_counts.take(
                ~np.isin(pair_keys(title_counts.user, title_counts.item), gone)
            )
        if catalogue and items.any():
            catalogue = catalogue.without(items, events.items)
        return Ledger(events.take(~rows), title_counts, catalogue, self.variants)

    def regrouped(self, ids: pa.Array, codes: Array) -> Ledger:
        """With each item counted as the one at its code among some ids; or left out, for -1."""
        import pyarrow.compute as pc

        old_ids, is_lost = self.events.items, codes < 0
        kept, codes = self.without(is_lost[self.events.item], is_lost), codes.astype(INDEX)
        events, counts, catalogue = kept.events, kept.title_counts, kept.catalogue
        if catalogue is not None:
            attributes = catalogue.attributes
            if attributes is not None:
                before, variants = attributes.items.arrow, attributes.variants.arrow
                after = as_text(ids.take(codes[places_among(old_ids, before)]))
                variants = pc.if_else(
                    pc.equal(before, after), variants, first_filled(variants, before)
                )
                attributes = replace(
                    attributes, items=Column.of(after), variants=Column.of(variants)
                )
            catalogue = catalogue_of(codes[catalogue.item], *catalogue.texts)
            catalogue = replace(catalogue, attributes=attributes)
        return Ledger(
            replace(events, items=ids, item=codes[events.item]),
            counts and replace(counts, item=codes[counts.item]),
            catalogue,
            self.variants,
        )

    @property
    def has_texts(self) -> bool:
        return self.title_counts is not None or bool(self.catalogue and self.catalogue.has_texts)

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
            self.variants,
            repeats and replace(repeats, user=user[repeats.user], item=item[repeats.item]),
        )

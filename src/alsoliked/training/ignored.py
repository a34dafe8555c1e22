"""The setting `ignore`: items whose rows are dropped as they are read."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.errors import Notice, OptionError
from alsoliked.likes.events import Reading
from alsoliked.likes.id_codes import as_text, places_among
from alsoliked.likes.index import Index
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.spellings import places_however_spelled
from alsoliked.likes.variants import Variants
from alsoliked.text import quoted


def mark_ignored(
    ids: pa.Array, ignore: Sequence[str], variants: Variants | None, ignore_case: bool
) -> Array:
    """Marks the items that `ignore` names, by their own ids or by a variant's."""
    named = pa.array(ignore, pa.large_string())
    if variants is not None:
        parents = variants.parents.arrow.take(_named_variants(named, variants, ignore_case))
        named = pa.concat_arrays([named, as_text(parents)])
    return places_however_spelled(named, ids, ignore_case) >= 0


def _named_variants(named: pa.Array, variants: Variants, ignore_case: bool) -> Array:
    """The places of the variants that some ids mean. An id that is a parent's means that."""
    variant = places_however_spelled(variants.ids.arrow, named, ignore_case)
    return variant[(variant >= 0) & ~variants.mark_parents(named)]


def without_ignored(reading: Reading, ignore: Sequence[str]) -> Reading:
    if not ignore:
        return reading
    events, listing = reading.events, reading.listing
    rules = ignore, reading.variants, reading.summary.ignore_case
    listing = listing and listing.keep(~mark_ignored(listing.items, *rules))
    reading = replace(reading, listing=listing)
    return reading.without("ignored", mark_ignored(events.items, *rules)[events.item])


def ledger_without_ignored(ledger: Ledger, ignore: Sequence[str], ignore_case: bool) -> Ledger:
    marks = mark_ignored(ledger.events.items, ignore, ledger.variants, ignore_case)
    return ledger.without(marks[ledger.events.item], marks) if marks.any() else ledger


def check_ignored(reading: Reading, ignore: Sequence[str], known: Index | None = None) -> None:
    """Warn of an id that is nowhere, and refuse a title. `known` are a model's items."""
    if not ignore:
        return
    listing, variants = reading.listing, reading.variants
    if variants is not None:
        _warn_of_variants(
            pa.array(ignore, pa.large_string()), variants, reading.summary.ignore_case
        )
    columns = [reading.events.items, listing and listing.items, variants and variants.ids.arrow]
    unknown = pa.array([each for each in ignore if not known or known.find(each) < 0], pa.string())
    for ids in columns:
        if ids is not None and len(unknown):
            unknown = unknown.filter(
                places_however_spelled(ids, unknown, reading.summary.ignore_case) < 0
            )
    for given in unknown.to_pylist():
        if (item := _titled(reading, given, known)) is not None:
            raise OptionError(
                f"`ignore` takes ids, and {quoted(given)} is the title of {quoted(item)}."
            )
        warnings.warn(f"No row has the item {quoted(given)} (`ignore`).", Notice, stacklevel=2)


def _warn_of_variants(named: pa.Array, variants: Variants, ignore_case: bool) -> None:
    for place in _named_variants(named, variants, ignore_case).tolist():
        if not variants.are_their_own[place]:
            one, parent = (quoted(each.at(place)) for each in (variants.ids, variants.parents))
            warnings.warn(
                f"{one} is a variant, so `ignore` leaves out all of {parent}.", Notice, stacklevel=2
            )


def _titled(reading: Reading, title: str, known: Index | None) -> object | None:
    """The id of an item with this title."""
    events, listing, wanted = reading.events, reading.listing, pa.array([title])
    if known is not None and (found := known.titled(title)):
        return known.values.at(found[0])
    if listing is not None and (row := places_among(listing.titles, wanted)[0]) >= 0:
        return listing.items[row]
    if reading.titles is not None and (code := places_among(reading.titles, wanted)[0]) >= 0:
        return next((events.items[each] for each in events.item[reading.title == code]), None)
    return None

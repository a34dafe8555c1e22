"""What the rows' items count as: a variant as its parent, and an ignored item as nothing."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array
from alsoliked.errors import Notice, OptionError
from alsoliked.likes.events import Reading
from alsoliked.likes.id_codes import as_text, places_among
from alsoliked.likes.index import Index
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.spellings import places_however_spelled
from alsoliked.likes.summary import Summary
from alsoliked.likes.variants import Variants, joined_variants
from alsoliked.options.reading import UNREAD, ReadOptions
from alsoliked.text import counted, quoted


def with_products(reading: Reading, options: ReadOptions, known: Variants | None) -> Reading:
    """Also takes in the variants of its catalogue, and those that are `known`."""
    listing, summary = reading.listing, _with_parent_column(reading, options)
    variants = joined_variants(known, reading.variants, listing.variants if listing else None)
    reading = replace(reading, summary=summary, variants=variants)
    if variants is not None:
        reading = _by_parent(reading, variants)
    return reading


def _with_parent_column(reading: Reading, options: ReadOptions) -> Summary:
    summary, given = reading.summary, options.columns.get("parent", UNREAD)
    found = summary.columns.get("parent") or (
        reading.listing and reading.listing.columns.get("parent")
    )
    if given != UNREAD and not found:
        where = "Neither the data nor the catalogue has a" if reading.listing else "The data has no"
        raise OptionError(f"{where} column {quoted(given)} (`parent_column`).")
    return replace(summary, parent_column=found) if isinstance(found, str) else summary


def _by_parent(reading: Reading, variants: Variants) -> Reading:
    events, ignore_case = reading.events, reading.summary.ignore_case
    is_parent = np.zeros(len(events), bool) if reading.has_parent is None else reading.has_parent
    ids, codes = variants.as_parents(events.items, events.item, is_parent, ignore_case)
    events = replace(events, items=ids, item=codes.astype(INDEX))
    listing = reading.listing and reading.listing.by_parent(variants, ignore_case)
    return replace(reading, events=events, listing=listing).without("no parent", codes < 0)


def new_grouping(
    items: pa.Array, old: Variants | None, new: Variants | None, summary: Summary
) -> tuple[pa.Array, Array] | None:
    """Where newer variants make some of a model's items count as others: the ids, and each code."""
    if new is None or new is old:
        return None
    if old is not None:
        _warn_of_moves(old, new)
    is_parent = np.full(len(items), summary.columns.get("item") == summary.parent_column)
    if old is not None:
        is_parent |= old.mark_parents(items)
    ids, codes = new.as_parents(items, np.arange(len(items)), is_parent, summary.ignore_case)
    is_same = (codes >= 0).all() and as_text(ids.take(codes)).equals(as_text(items))
    return None if is_same else (ids, codes)


def _warn_of_moves(old: Variants, new: Variants) -> None:
    import pyarrow.compute as pc

    now = as_text(new.parents.arrow.take(places_among(new.ids.arrow, old.ids.arrow)))
    has_moved = pc.not_equal(now, as_text(old.parents.arrow)).to_numpy(False)
    if moved := np.flatnonzero(has_moved & old.mark_parents(old.parents.arrow)).tolist():
        warnings.warn(
            f"The parent has changed for {counted(len(moved), 'variant')}, such as "
            f"{quoted(old.ids.at(moved[0]))}. Their earlier rows stay with the old one until you "
            "fit afresh.",
            Notice,
            stacklevel=2,
        )


def mark_ignored(
    ids: pa.Array, ignore: Sequence[str], variants: Variants | None, ignore_case: bool
) -> Array:
    """Marks the items that `ignore` names, by their own ids or by a variant's."""
    named = pa.array(ignore, pa.large_string())
    if variants is not None:
        variant = places_however_spelled(variants.ids.arrow, named, ignore_case)
        parents = variants.parents.arrow.take(
            variant[(variant >= 0) & ~variants.mark_parents(named)]
        )
        named = pa.concat_arrays([named, as_text(parents)])
    return places_however_spelled(named, ids, ignore_case) >= 0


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
    listing, variants = reading.listing, reading.variants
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

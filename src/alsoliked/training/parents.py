"""Counting variants as their parents, in new rows and in those that a model has."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array
from alsoliked.errors import Notice, OptionError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.events import Reading
from alsoliked.likes.id_codes import as_text, places_among
from alsoliked.likes.spellings import keys_of, places_however_spelled
from alsoliked.likes.summary import Summary
from alsoliked.likes.variants import Variants, joined_variants
from alsoliked.options.reading import UNREAD, ReadOptions
from alsoliked.text import counted, quoted


def by_parent(reading: Reading, options: ReadOptions, known: Variants | None) -> Reading:
    """Also takes in the variants of its catalogue, and those that are `known`."""
    listing, summary = reading.listing, _with_parent_column(reading, options)
    variants = joined_variants(
        known,
        reading.variants,
        listing.variants if listing else None,
        ignore_case=summary.ignore_case,
    )
    reading = replace(reading, summary=summary, variants=variants)
    if variants is not None:
        reading = _with_variants_replaced(reading, variants)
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


def _with_variants_replaced(reading: Reading, variants: Variants) -> Reading:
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
        _warn_of_moves(old, new, summary.ignore_case)
    is_parent = np.full(len(items), summary.columns.get("item") == summary.parent_column)
    if old is not None:
        is_parent |= old.mark_parents(items)
    ids, codes = new.as_parents(items, np.arange(len(items)), is_parent, summary.ignore_case)
    is_same = (codes >= 0).all() and as_text(ids.take(codes)).equals(as_text(items))
    return None if is_same else (ids, codes)


def _warn_of_moves(old: Variants, new: Variants, ignore_case: bool) -> None:
    import pyarrow.compute as pc

    now = new.parents.arrow.take(places_however_spelled(new.ids.arrow, old.ids.arrow, ignore_case))
    after, before = (keys_of(as_text(each), ignore_case) for each in (now, old.parents.arrow))
    has_moved = pc.not_equal(after, before).to_numpy(False)
    if moved := np.flatnonzero(has_moved & old.mark_parents(old.parents.arrow)).tolist():
        warnings.warn(
            f"The parent has changed for {counted(len(moved), 'variant')}, such as "
            f"{quoted(old.ids.at(moved[0]))}. Their earlier rows stay with the old one until you "
            "fit afresh.",
            Notice,
            stacklevel=2,
        )


def without_erased_parents(
    variants: Variants | None, erasures: Erasures, items: pa.Array
) -> Variants | None:
    """A catalogue may go on listing an erased product, whose id a model must not keep."""
    if variants is None or not erasures:
        return variants
    parents = as_text(variants.parents.arrow)
    absent = np.flatnonzero(places_among(items, parents) < 0)
    is_erased = np.zeros(len(parents), bool)
    is_erased[absent] = ~np.isnan(
        erasures.times_however_spelled("item", parents.take(absent).to_pylist())
    )
    return variants.keep(~is_erased) if is_erased.any() else variants

"""The rows of some data that count: none that is erased or ignored, and none twice."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, pair_keys
from alsoliked.errors import Notice
from alsoliked.likes.erasures import Erasures, zone_lead
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.id_codes import bare_twins, united
from alsoliked.likes.pairs import without_unused_ids
from alsoliked.likes.spellings import near_twins
from alsoliked.likes.summary import Summary
from alsoliked.likes.variants import Variants
from alsoliked.options.reading import ReadOptions, listed
from alsoliked.reading.event_reader import read_events
from alsoliked.reading.formats import folders
from alsoliked.reading.formats.sources import sources_in
from alsoliked.store.erasure_file import read_record
from alsoliked.store.overlap import without_overlap
from alsoliked.store.sidecars import Sidecars, checked_record
from alsoliked.text import quoted
from alsoliked.training.ignored import check_ignored, without_ignored
from alsoliked.training.parents import by_parent


def read_new_rows(
    data: Any,
    options: ReadOptions,
    threads: int | None,
    erasures: Erasures,
    earlier: Reading | None = None,
) -> tuple[Reading, Erasures]:
    """The rows, and all the erasures that were honoured. An `earlier` reading has the catalogue."""
    data = listed(data)
    erasures, shared = erasures_for(data, options, erasures)
    summary = earlier.summary if earlier else None
    reading = with_one_spelling(read_events(data, options, summary, threads))
    if earlier is None:
        reading = by_parent(with_listing(reading, options), options, None)
        check_ignored(reading, options.ignore)
    else:
        reading = by_parent(reading, ReadOptions(), earlier.variants)
    reading = rows_that_count(reading, options, erasures, summary)
    return replace(reading, summary=reading.summary.with_shared_records(shared)), erasures


def read_more(
    data: Any, options: ReadOptions, threads: int | None, earlier: Summary, known: Variants | None
) -> Reading:
    """What an update brings, read as a model's own data was. It may have no events."""
    if data is None:
        nobody, no_rows = pa.array([], pa.int64()), np.zeros(0, INDEX)
        summary = Summary(ignore_case=earlier.ignore_case, encoding=earlier.encoding)
        reading = Reading(Events(nobody, nobody, no_rows, no_rows), summary)
    else:
        reading = with_one_spelling(read_events(data, options, earlier, threads))
    return by_parent(with_listing(reading, options, earlier), options, known)


def with_listing(reading: Reading, options: ReadOptions, earlier: Summary | None = None) -> Reading:
    """With the rows of any catalogue, which is read as an `earlier` one was."""
    if options.catalogue is None:
        return reading
    from alsoliked.reading.catalogue import read_catalogue

    listing = read_catalogue(options, earlier or reading.summary)
    chosen = listing.columns["item"] if "catalogue" in options.columns else None
    summary = replace(
        reading.summary,
        notes=(*reading.summary.notes, *listing.notes),
        text_columns=options.text_columns or (),
        catalogue_column=chosen if isinstance(chosen, str) else None,
    )
    return replace(reading, summary=summary, listing=listing)


def rows_that_count(
    reading: Reading,
    options: ReadOptions,
    erasures: Erasures,
    earlier: Summary | None,
    known: Events | None = None,
) -> Reading:
    """For a caller who has all the erasures already. `known` are a model's own rows."""
    reading = without_ignored(reading, options.ignore)
    reading = without_erased_rows(reading, erasures)  # First, as an erasure may name one spelling.
    known_ids = None if known is None else (known.users, known.items)
    reading = replace(
        reading, events=reading.events.spelled_as(known_ids, reading.summary.ignore_case)
    )
    if not reading.summary.ignore_case:
        _warn_of_twins(reading.events, known, bool(erasures))
    local = bool(earlier and earlier.local_times)
    reading = without_overlap(reading, options.overlap, known, local)
    return reading.with_kinds_counted(options.kinds)


def _warn_of_twins(events: Events, known: Events | None, may_name_erased: bool) -> None:
    """Of new ids that differ from another only in case, width or a trailing stop."""
    if may_name_erased:
        events = without_unused_ids(events)[0]
    for kind in ("users", "items"):
        ids, old = getattr(events, kind), getattr(known, kind, None)
        if old is not None:
            twins = near_twins(united(old, ids)[0])
            twins = twins[len(near_twins(old)) :] if twins else twins
        else:
            twins = near_twins(ids)
        if twins:
            shown = "; ".join(f"{quoted(one)} and {quoted(other)}" for one, other in twins[:3])
            cure = "pass `ignore_case`" if old is None else "fit again with `ignore_case`"
            warnings.warn(
                f"Some {kind} differ only in case, width or a trailing stop, and are kept apart "
                f"({len(twins):,} in all): {shown}. If each pair is one, {cure}.",
                Notice,
                stacklevel=2,
            )


def erasures_for(data: Any, options: ReadOptions, known: Erasures) -> tuple[Erasures, str | None]:
    """With those of the shared record and of a service on this data. Also names that record."""
    shared = checked_record(options.erasures)
    if shared:
        known = read_record(shared) | known
    for source in filter(folders.is_path, sources_in(data)):
        for path in folders.with_sidecars(source):
            known |= Sidecars.of(path).erasures()
    return known, shared


def with_one_spelling(reading: Reading) -> Reading:
    """Where one export writes 7.0 and another 7, they mean one id, as they would in an update."""
    events, export = reading.events, reading.export
    if export is None:
        return reading
    recoded: dict[str, Any] = {}
    for kind, ids in (("user", events.users), ("item", events.items)):
        codes, same = getattr(events, kind), bare_twins(ids)
        twinned = same != np.arange(len(ids))
        if twinned.any():
            # An export that has both spellings means two ids by them.
            keys = pair_keys(export, same[codes])
            both = np.intersect1d(keys[twinned[codes]], keys[~twinned[codes]]) & 0xFFFFFFFF
            same = np.where(np.isin(same, both), np.arange(len(ids)), same)
            recoded[kind] = same.astype(INDEX)[codes]
    return replace(reading, events=replace(events, **recoded))


def without_erased_rows(reading: Reading, erasures: Erasures) -> Reading:
    barred, _ = erasures.erased_in(reading.events, zone_lead(reading.summary))
    if not barred.any():
        return reading
    reading = replace(reading, summary=replace(reading.summary, samples={}))
    return reading.without("erased", barred)

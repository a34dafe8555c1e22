"""Adding to a snapshot's ledger, and purging it of the erased. Either is followed by a fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX
from alsoliked.errors import OptionError
from alsoliked.likes.erasures import Erasures, zone_lead
from alsoliked.likes.event_kinds import usual_kind
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.matrix_builder import ledger_of
from alsoliked.likes.rating_scale import Scale, scale_of_most
from alsoliked.likes.summary import Summary
from alsoliked.options.reading import ReadOptions, listed
from alsoliked.options.settings import Settings
from alsoliked.snapshot import Snapshot
from alsoliked.store import posted
from alsoliked.store.logged_rows import Row
from alsoliked.store.sidecars import Sidecars
from alsoliked.training.fit import Dataset, merged_dataset, snapshot_of, with_catalogue
from alsoliked.training.ignored import (
    check_ignored,
    ledger_without_ignored,
    mark_ignored,
    without_ignored,
)
from alsoliked.training.new_catalogue import with_new_catalogue
from alsoliked.training.parents import new_grouping


def dataset_of(snapshot: Snapshot) -> Dataset:
    likes = snapshot.likes
    return Dataset(ledger_of(likes), snapshot.summary, snapshot.erasures, likes.scale)


def refit(snapshot: Snapshot, dataset: Dataset) -> Snapshot:
    """With the same settings, and with tables if it had them."""
    dataset = merged_dataset(dataset, snapshot.settings, snapshot.threads)
    refitted = snapshot_of(dataset, snapshot.settings, snapshot.threads)
    return refitted.with_tables() if snapshot.tables else refitted


def updated(
    snapshot: Snapshot, data: Any, given: Mapping[str, Any], sidecars: Sidecars
) -> Snapshot:
    """With more data, a catalogue or more to ignore, and without what has been erased since."""
    from alsoliked.training import new_rows  # It loads the readers.

    added = Settings(ignore=given.get("ignore")).ignore or []
    settings = _with_new_kinds(snapshot, given.get("kinds"))
    settings = replace(settings, ignore=[*(settings.ignore or ()), *added])
    snapshot, items = replace(snapshot, settings=settings), snapshot.likes.items
    data, options, earlier = listed(data), settings.read_options(given), snapshot.summary
    _check_update(data, options, earlier, bool(added))
    erasures = sidecars.of_model(earlier).erasures() | snapshot.erasures
    erasures, shared = new_rows.erasures_for(data, options, erasures)

    reading = new_rows.read_more(data, options, snapshot.threads, earlier, items.variants)
    check_ignored(reading, added, items)
    summary = earlier.extended(replace(reading.summary, rows=0, dropped={}))
    grouping = new_grouping(items.values.arrow, items.variants, reading.variants, summary)
    if data is None and not (added or grouping or erasures - snapshot.erasures):
        reading = without_ignored(reading, options.ignore)
        return with_new_catalogue(
            replace(snapshot, summary=summary.with_shared_records(shared)), reading
        )

    dataset = dataset_of(snapshot)
    ledger = dataset.ledger.regrouped(*grouping) if grouping else dataset.ledger
    ledger = replace(ledger, variants=reading.variants)
    if options.ignore:
        ledger = ledger_without_ignored(ledger, options.ignore, earlier.ignore_case)
    dataset = replace(dataset, ledger=ledger, summary=earlier.with_shared_records(shared))
    dataset = purged_dataset(dataset, erasures)
    reading = new_rows.rows_that_count(reading, options, erasures, earlier, dataset.ledger.events)
    dataset = _extended(dataset, reading)
    if reading.events.rating is not None:
        dataset = replace(dataset, scale=None)  # All the ratings settle it, as in a fresh fit.
    return refit(snapshot, with_catalogue(dataset, reading.listing))


def _check_update(data: Any, options: ReadOptions, earlier: Summary, ignores_more: bool) -> None:
    if data is None and options.catalogue is None and not ignores_more:
        raise OptionError("Give some data or a `catalogue` to add, or items to `ignore`.")
    if data is None and options.catalogue is None and (options.columns or options.encoding):
        raise OptionError(
            "Those options say how to read events or a `catalogue`, and none are given."
        )
    if data is None and not options.is_only_for_catalogue:
        raise OptionError("Those options say how to read events, and none are given.")
    if options.ignore_case and not earlier.ignore_case:
        raise OptionError("The model was fitted without `ignore_case`. To change that, fit again.")


def _with_new_kinds(snapshot: Snapshot, given: Any) -> Settings:
    """Words that are new may be given weights. The rows that were read keep theirs."""
    settings, new = snapshot.settings, Settings(kinds=given).kinds or {}
    old = settings.kinds or {}
    for word, weight in new.items():
        usual = usual_kind(word)
        was_read = usual is not None and usual.name in snapshot.summary.kinds
        if old.get(word) != weight and (word in old or was_read):
            raise OptionError(f"The model has a weight for {word!r}. To change `kinds`, fit again.")
    return replace(settings, kinds={**old, **new})


def _extended(dataset: Dataset, reading: Reading) -> Dataset:
    if dataset.scale and reading.events.rating is not None:
        dataset.scale.check(reading.events.rating)
    ledger = dataset.ledger.extended(Ledger.of(reading))
    return replace(dataset, ledger=ledger, summary=dataset.summary.extended(reading.summary))


def with_logged(snapshot: Snapshot, rows: Sequence[Row]) -> Snapshot:
    """The model as if its data had also held these events."""
    if not rows:
        return snapshot
    events, scale = logged_additions(snapshot, rows, snapshot.likes.scale)
    known = snapshot.likes.users.values.arrow, snapshot.likes.items.values.arrow
    events = events.spelled_as(known, snapshot.summary.ignore_case)
    reading = Reading(events, Summary(int(events.column("count").sum())))
    reading = reading.with_kinds_counted(snapshot.settings.event_kinds)
    return refit(snapshot, _extended(replace(dataset_of(snapshot), scale=scale), reading))


def logged_additions(
    snapshot: Snapshot, rows: Sequence[Row], scale: Scale | None
) -> tuple[Events, Scale | None]:
    """What logged events add to a model, and the scale: the given one, or else their own.

    They may have been posted for another model, so a rating off the scale is no error.
    """
    events = _as_products(posted.additions(rows, snapshot.likes, snapshot.summary), snapshot)
    if events.rating is None:
        return events, scale
    scale = scale or scale_of_most(events.rating, events.user)
    ratings = scale.within_scale(events.rating) if scale else np.full(len(events), np.nan)
    if not snapshot.settings.takes_negative_ratings:
        ratings = np.maximum(ratings, 0)
    return events.with_column("rating", ratings), scale


def _as_products(events: Events, snapshot: Snapshot) -> Events:
    """With parents in place of variants, and without ignored items."""
    items, ignore = snapshot.likes.items, snapshot.settings.ignore
    if items.variants is not None:
        named = list(map(items.counted_as, events.items.to_pylist()))
        coded = pa.array(named, pa.large_string()).dictionary_encode()
        item = np.array(coded.indices, INDEX)[events.item]
        events = replace(events, items=coded.dictionary, item=item)
    if ignore:
        marks = mark_ignored(events.items, ignore, items.variants, items.ignore_case)
        events = events.take(~marks[events.item])
    return events


def purged(snapshot: Snapshot, erasures: Erasures) -> Snapshot:
    """The model with these erasures applied; the same object if it has them all."""
    if not erasures - snapshot.erasures:
        return snapshot
    before = dataset_of(snapshot)
    dataset = purged_dataset(before, erasures)
    if dataset.ledger is before.ledger:
        return replace(snapshot, erasures=dataset.erasures)
    return refit(snapshot, dataset)


def purged_dataset(dataset: Dataset, erasures: Erasures) -> Dataset:
    rows, items = (erasures - dataset.erasures).erased_in(
        dataset.ledger.events, zone_lead(dataset.summary)
    )
    if rows.any() or items.any():
        summary = replace(dataset.summary, samples={})
        dataset = replace(dataset, ledger=dataset.ledger.without(rows, items), summary=summary)
    return replace(dataset, erasures=dataset.erasures | erasures)

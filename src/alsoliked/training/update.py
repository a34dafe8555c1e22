"""Adding to a snapshot's ledger, and purging it of the erased. Either is followed by a fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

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
    """With more data or a catalogue, and without what has been erased since it was fitted."""
    from alsoliked.training.new_rows import erasures_for, rows_that_count  # It loads the readers.

    snapshot = replace(snapshot, settings=_with_new_kinds(snapshot, given.get("kinds")))
    data, settings = listed(data), snapshot.settings
    options = ReadOptions.of(given, settings.event_kinds, wants_plays=settings.frequency > 0)
    if data is None and options.catalogue is None:
        raise OptionError("Give some data or a `catalogue` to add.")
    if data is None and not options.is_only_for_catalogue:
        raise OptionError("Those options say how to read events, and there is only a `catalogue`.")
    if options.ignore_case and not snapshot.summary.ignore_case:
        raise OptionError("The model was fitted without `ignore_case`. To change that, fit again.")
    erasures = sidecars.of_model(snapshot.summary).erasures()
    dataset = dataset_of(snapshot)
    erasures, shared = erasures_for(data, options, erasures | snapshot.erasures)
    summary = dataset.summary.with_shared_records(shared)
    dataset = purged_dataset(replace(dataset, summary=summary), erasures)
    if data is not None:
        known = dataset.ledger.events
        reading = rows_that_count(
            data, options, snapshot.threads, erasures, snapshot.summary, known
        )
        dataset = _extended(dataset, reading)
        if reading.events.rating is not None:
            dataset = replace(dataset, scale=None)  # All the ratings settle it, as in a fresh fit.
    return refit(snapshot, with_catalogue(dataset, options))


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
    events = posted.additions(rows, snapshot.likes, snapshot.summary)
    if events.rating is None:
        return events, scale
    scale = scale or scale_of_most(events.rating, events.user)
    ratings = scale.within_scale(events.rating) if scale else np.full(len(events), np.nan)
    if not snapshot.settings.takes_negative_ratings:
        ratings = np.maximum(ratings, 0)
    return events.with_column("rating", ratings), scale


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

"""Adding to a model's ledger and erasing from it. Either is followed by a fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from alsoliked.likes.erasures import Erasures, zone_lead
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.matrix_builder import ledger_of
from alsoliked.likes.rating_scale import Scale, scale_of_most
from alsoliked.likes.summary import Summary
from alsoliked.model import fitting
from alsoliked.model.fitted import Fitted
from alsoliked.model.fitting import Dataset
from alsoliked.reading.options import ReadOptions
from alsoliked.store import posted
from alsoliked.store.logged_rows import Row


def dataset_of(fitted: Fitted) -> Dataset:
    likes = fitted.likes
    return Dataset(ledger_of(likes), fitted.summary, fitted.erasures, likes.histories.scale)


def refit(fitted: Fitted, dataset: Dataset) -> Fitted:
    """With the same settings, and with a table if there was one."""
    dataset = fitting.merged(dataset, fitted.settings, fitted.threads)
    arranged = fitting.arrange(dataset, fitted.settings, fitted.threads)
    return arranged if fitted.table is None else fitting.complete(arranged)


def updated(fitted: Fitted, data: Any, options: ReadOptions, erasures: Erasures) -> Fitted:
    """With more data or a catalogue, and without what has been erased since it was fitted."""
    from alsoliked.model import intake

    dataset = dataset_of(fitted)
    erasures, shared = intake.erasures_for(data, options, erasures | fitted.erasures)
    dataset = purged_dataset(replace(dataset, summary=dataset.summary.sharing(shared)), erasures)
    if data is not None:
        known = dataset.ledger.events
        reading = intake.rows_that_count(
            data, options, fitted.threads, erasures, fitted.summary, known
        )
        dataset = _extended(dataset, reading)
        if reading.events.rating is not None:
            dataset = replace(dataset, scale=None)  # All the ratings settle it, as in a fresh fit.
    return refit(fitted, fitting.with_catalogue(dataset, options))


def _extended(dataset: Dataset, reading: Reading) -> Dataset:
    if dataset.scale and reading.events.rating is not None:
        dataset.scale.check(reading.events.rating)
    ledger = dataset.ledger.then(Ledger.of(reading))
    return replace(dataset, ledger=ledger, summary=dataset.summary.then(reading.summary))


def with_logged(fitted: Fitted, rows: Sequence[Row]) -> Fitted:
    """The model as if its data had also held these events."""
    if not rows:
        return fitted
    events, scale = usable(fitted, rows, fitted.likes.histories.scale)
    reading = Reading(events, Summary(int(events.column("count").sum())))
    return refit(fitted, _extended(replace(dataset_of(fitted), scale=scale), reading))


def usable(fitted: Fitted, rows: Sequence[Row], scale: Scale | None) -> tuple[Events, Scale | None]:
    """What logged events add to a model, and the scale: the given one, or else their own.

    They may have been posted for another model, so a rating off the scale is no error.
    """
    events = posted.additions(rows, fitted.likes, fitted.summary)
    if events.rating is None:
        return events, scale
    scale = scale or scale_of_most(events.rating, events.user)
    ratings = scale.tamed(events.rating) if scale else np.full(len(events), np.nan)
    if not fitted.settings.takes_negative_ratings:
        ratings = np.maximum(ratings, 0)
    return events.with_column("rating", ratings), scale


def purged(fitted: Fitted, erasures: Erasures) -> Fitted:
    """The model with these erasures applied; the same object if it has them all."""
    if not erasures - fitted.erasures:
        return fitted
    before = dataset_of(fitted)
    dataset = purged_dataset(before, erasures)
    if dataset.ledger is before.ledger:
        return replace(fitted, erasures=dataset.erasures)
    return refit(fitted, dataset)


def purged_dataset(dataset: Dataset, erasures: Erasures) -> Dataset:
    rows, items = (erasures - dataset.erasures).erased_in(
        dataset.ledger.events, zone_lead(dataset.summary)
    )
    if rows.any() or items.any():
        summary = replace(dataset.summary, samples={})
        dataset = replace(dataset, ledger=dataset.ledger.without(rows, items), summary=summary)
    return replace(dataset, erasures=dataset.erasures | erasures)

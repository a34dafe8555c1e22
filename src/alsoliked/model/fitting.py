"""Fitting: from data to a ledger, from the ledger to the matrix, from that to neighbours."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from alsoliked import progress
from alsoliked.errors import DataError, OptionError
from alsoliked.likes import matrix_builder
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.events import Reading
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.rating_scale import Scale, settle_scale
from alsoliked.likes.summary import Summary
from alsoliked.machine import memory
from alsoliked.model.fitted import Fitted
from alsoliked.model.settings import Settings
from alsoliked.reading.formats.sparse_matrix import entries_of, is_matrix
from alsoliked.reading.options import READ_OPTIONS, ReadOptions


@dataclass(frozen=True)
class Dataset:
    """A ledger with how it came about: what a fit starts from."""

    ledger: Ledger
    summary: Summary
    erasures: Erasures
    scale: Scale | None = None  # None until there are ratings to settle it.


def prepare(
    data: Any, options: ReadOptions, settings: Settings, threads: int | None, erasures: Erasures
) -> Fitted:
    """Read and arrange data, without working out any neighbours."""
    plain = all(getattr(options, name) is getattr(ReadOptions, name) for name in READ_OPTIONS)
    if is_matrix(data) and plain and not erasures:
        rows, negative = entries_of(data)
        if negative is None:
            check_suits(settings, rated=False, timed=False)
            likes = matrix_builder.from_matrix(rows, data.shape[1], threads)
            summary = Summary(len(rows.indices), columns={"user": "user", "item": "item"})
            return _with_likes(Fitted(settings, likes, summary, erasures, threads=threads))
    from alsoliked.model import intake  # The readers take memory that a matrix spares.

    def dataset() -> Dataset:
        reading, honoured = intake.read(data, options, threads, erasures)
        return dataset_from(reading, options, honoured)

    # Not bound to a name, so that the raw rows are freed during the merge.
    return first_fit(dataset(), settings, threads)


def dataset_from(reading: Reading, options: ReadOptions, erasures: Erasures) -> Dataset:
    return with_catalogue(Dataset(Ledger.of(reading), reading.summary, erasures), options)


def with_catalogue(dataset: Dataset, options: ReadOptions) -> Dataset:
    if options.catalogue is None:
        return dataset
    from alsoliked.reading.catalogue import read_catalogue

    listing = read_catalogue(options, dataset.summary)
    ledger = dataset.ledger.listing(listing.items, listing.titles, listing.categories)
    if dataset.erasures:
        _, erased = dataset.erasures.erased_in(ledger.events, 0)
        erased[ledger.events.item] = False  # Liked again since.
        ledger = ledger.without(np.zeros(len(ledger.events), bool), erased)
    summary = replace(dataset.summary, notes=(*dataset.summary.notes, *listing.notes))
    return replace(dataset, ledger=ledger, summary=summary)


def first_fit(dataset: Dataset, settings: Settings, threads: int | None) -> Fitted:
    check_suits(
        settings, *(getattr(dataset.ledger.events, role) is not None for role in ("rating", "time"))
    )
    dataset = merged(dataset, settings, threads)
    return _with_likes(arrange(dataset, settings, threads))


def check_suits(settings: Settings, rated: bool, timed: bool) -> None:
    """Refuse a setting that the data gives nothing to work on."""
    for name, used, has, role in (
        (f"The {settings.similarity} similarity", settings.rated, rated, "rating"),
        ("`min_rating`", settings.min_rating is not None, rated, "rating"),
        ("`dislike_below`", settings.dislike_below is not None, rated, "rating"),
        ("`half_life`", settings.half_life, timed, "time"),
    ):
        if used and not has:
            raise OptionError(f"{name} needs {role}s, and the data has none. Pass `{role}_column`.")


def check_scale(settings: Settings, least_rating: float) -> None:
    if least_rating < 0 and not settings.takes_negative_ratings:
        raise OptionError(
            "weighted-jaccard needs ratings of 0 or more. Try pearson, or `min_rating` 0."
        )


def merged(dataset: Dataset, settings: Settings, threads: int | None) -> Dataset:
    """With the scale settled by every rating, before repeated pairs are merged."""
    ratings, scale = dataset.ledger.events.rating, dataset.scale
    if scale is None and ratings is not None:
        scale = settle_scale(ratings, settings.dislike_below, settings.min_rating)
    with progress.task("Merging rows"):
        return replace(dataset, ledger=dataset.ledger.merged(threads), scale=scale)


def arrange(dataset: Dataset, settings: Settings, threads: int | None) -> Fitted:
    """The books are `merged`."""
    with progress.task("Arranging likes"):
        likes = matrix_builder.from_ledger(
            dataset.ledger, dataset.scale, settings.half_life, settings.rated, threads
        )
    if likes.by_user.value is not None:
        check_scale(settings, np.fmin.reduce(likes.by_user.value, initial=0))
    return Fitted(settings, likes, dataset.summary, dataset.erasures, threads=threads)


def _with_likes(fitted: Fitted) -> Fitted:
    if not len(fitted.likes.by_item.indices):
        dropped = "".join(f", {count:,} {why}" for why, count in fitted.summary.dropped.items())
        raise DataError(
            f"The data has no likes ({fitted.summary.rows:,} rows read{dropped}). A like needs a "
            "user and an item, and must not be wholly returned or rated under `min_rating`."
        )
    return fitted


def complete(fitted: Fitted) -> Fitted:
    """Work out every item's neighbours, and any learned weights."""
    if fitted.table is not None:
        return fitted
    weights = fitted.learned_weights if fitted.settings.learned else None
    table = fitted.neighbours_of(np.arange(len(fitted.likes.items)), lean=True)
    return replace(fitted, table=table, weights=weights)


def for_many_users(fitted: Fitted, likes: int) -> Fitted:
    """Ready for item-based scores from so many likes in all, with no work done many times over."""
    if fitted.settings.learned:
        return replace(fitted, weights=fitted.weights or fitted.learned_weights)
    if fitted.table is None:
        return replace(fitted, table=fitted.neighbours_of(np.arange(len(fitted.likes.items))))
    table, scoring = fitted.table, fitted.scoring_table
    has_scores = scoring is not None and len(scoring[2]) > 0
    if has_scores or likes < 2 * table.rows.height or 40 * len(table.shared) > memory():
        return fitted
    return replace(fitted, table=fitted.scored(table))

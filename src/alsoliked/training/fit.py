"""Fitting: from data to a dataset, and from that to a snapshot."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from alsoliked import progress
from alsoliked.errors import DataError, Notice, OptionError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.event_kinds import usual_kind
from alsoliked.likes.events import Reading
from alsoliked.likes.histories import LikeRules
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.listing import Listing
from alsoliked.likes.matrix_builder import from_ledger, from_rows
from alsoliked.likes.rating_scale import Scale, settle_scale
from alsoliked.likes.spellings import respelled
from alsoliked.likes.summary import Summary
from alsoliked.options.settings import FitOptions, Settings
from alsoliked.reading.formats.sparse_matrix import entries_of, is_matrix
from alsoliked.reading.layouts.shape import GRIDS
from alsoliked.snapshot import Snapshot
from alsoliked.training.parents import without_erased_parents


@dataclass(frozen=True)
class Dataset:
    """A ledger with how it came about: what a fit starts from."""

    ledger: Ledger
    summary: Summary
    erasures: Erasures
    scale: Scale | None = None  # None until there are ratings to settle it.


def snapshot_from_data(data: Any, options: FitOptions, erasures: Erasures) -> Snapshot:
    """Read and arrange data, without working out any tables."""
    settings, threads = options.settings, options.threads
    if is_matrix(data) and options.reading.are_defaults and not erasures:
        rows, values = entries_of(data)
        if values.min(initial=0) >= 0:
            check_suits(settings, ())
            likes = from_rows(rows, data.shape[1], LikeRules(), threads)
            summary = Summary(len(rows.indices), columns={"user": "user", "item": "item"})
            return _unless_empty(Snapshot(settings, likes, summary, erasures, threads))
    # The readers take memory that a matrix spares.
    from alsoliked.training.new_rows import read_new_rows

    def dataset() -> Dataset:
        reading, honoured = read_new_rows(data, options.reading, threads, erasures)
        return dataset_from(reading, honoured)

    # Not bound to a name, so that the raw rows are freed during the merge.
    return first_snapshot(dataset(), settings, threads)


def dataset_from(reading: Reading, erasures: Erasures) -> Dataset:
    return with_catalogue(Dataset(Ledger.of(reading), reading.summary, erasures), reading.listing)


def with_catalogue(dataset: Dataset, listing: Listing | None) -> Dataset:
    if listing is None:
        return dataset
    known, rows = dataset.ledger.events.items, np.arange(len(listing.items))
    ids, codes = respelled(listing.items, rows, known, dataset.summary.ignore_case)
    ledger = dataset.ledger.with_catalogue(
        replace(listing, items=ids.take(codes)), dataset.summary.ignore_case
    )
    if dataset.erasures:
        _, erased = dataset.erasures.erased_in(ledger.events, 0)
        erased[ledger.events.item] = False  # Liked again since.
        ledger = ledger.without(np.zeros(len(ledger.events), bool), erased)
    return replace(dataset, ledger=ledger)


def first_snapshot(dataset: Dataset, settings: Settings, threads: int | None) -> Snapshot:
    """For new data, which must suit the settings and have some likes."""
    has_row_order = dataset.summary.layout not in GRIDS
    check_suits(
        settings, list(dataset.ledger.events.values), dataset.ledger.has_texts, has_row_order
    )
    for word, weight in (settings.kinds or {}).items():
        if weight and usual_kind(word) is None and word.strip() not in dataset.summary.kinds:
            warnings.warn(f"No row has the kind {word!r} (`kinds`).", Notice, stacklevel=2)
    dataset = merged_dataset(dataset, settings, threads)
    snapshot = _unless_empty(snapshot_of(dataset, settings, threads))
    if settings.frequency and not snapshot.likes.histories.has_counts:
        warnings.warn(
            "Nobody has had an item twice, so `frequency` changes nothing yet. If a column holds "
            "play counts, name it with `plays_column`.",
            Notice,
            stacklevel=2,
        )
    return snapshot


def check_suits(
    settings: Settings,
    present: Collection[str],
    has_texts: bool = False,
    has_row_order: bool = False,
) -> None:
    """Refuse a setting that needs a field which is not among those `present` in the data."""
    for name, is_used, role in (
        (f"The {settings.similarity} similarity", settings.rated, "rating"),
        ("`min_rating`", settings.min_rating is not None, "rating"),
        ("`dislike_below`", settings.dislike_below is not None, "rating"),
        ("`half_life`", settings.half_life is not None, "time"),
        ("`kinds`", settings.kinds is not None, "kind"),
    ):
        if is_used and role not in present:
            raise OptionError(f"{name} needs {role}s, and the data has none. Pass `{role}_column`.")
    if settings.uses_words and not has_texts:
        raise OptionError(
            "`text` needs titles or categories, and there are none. Pass `title_column` or a "
            "`catalogue`."
        )
    if settings.half_life_likes and "time" not in present and not has_row_order:
        raise OptionError(
            "`half_life_likes` needs times or the order of the rows. A grid, a matrix and rows on "
            "Spark have no order."
        )


def check_scale(settings: Settings, least_rating: float) -> None:
    if least_rating < 0 and not settings.takes_negative_ratings:
        raise OptionError(
            f"{settings.similarity} needs ratings of 0 or more. Try pearson, or `min_rating` 0."
        )


def merged_dataset(dataset: Dataset, settings: Settings, threads: int | None) -> Dataset:
    """With the scale settled by every rating, and then with one row for each pair."""
    ratings, scale = dataset.ledger.events.rating, dataset.scale
    if scale is None and ratings is not None:
        scale = settle_scale(ratings, settings.dislike_below, settings.min_rating)
    ledger = dataset.ledger
    if settings.half_life_likes:
        ledger = replace(ledger, events=ledger.events.with_order())
    with progress.task("Merging rows"):
        ledger = ledger.merged(threads)
    variants = without_erased_parents(ledger.variants, dataset.erasures, ledger.events.items)
    return replace(dataset, ledger=replace(ledger, variants=variants), scale=scale)


def snapshot_of(merged: Dataset, settings: Settings, threads: int | None) -> Snapshot:
    rules = settings.like_rules(merged.scale, merged.ledger.kinds)
    with progress.task("Arranging likes"):
        likes = from_ledger(merged.ledger, rules, threads)
    if merged.summary.ignore_case:
        likes = likes.ignoring_case()
    if likes.by_user.value is not None:
        check_scale(settings, np.fmin.reduce(likes.by_user.value, initial=0))
    return Snapshot(settings, likes, merged.summary, merged.erasures, threads)


def _unless_empty(snapshot: Snapshot) -> Snapshot:
    if not snapshot.likes.total:
        raise no_likes(snapshot.summary)
    return snapshot


def no_likes(summary: Summary) -> DataError:
    dropped = "".join(f", {count:,} {why}" for why, count in summary.dropped.items())
    taken = ", ".join(f"{role} = {column}" for role, column in summary.columns.items())
    return DataError(
        f"The data has no likes ({summary.rows:,} rows read{dropped}). The columns taken were "
        f"{taken}; `user_column`, `kind_column` and the like choose others. A like needs a user, "
        "or an order in place of one, and an item. It must not be undone, wholly returned or rated "
        "under `min_rating`."
    )

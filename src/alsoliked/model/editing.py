"""Adding to a model's ledger and erasing from it. Either is followed by a fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from alsoliked.likes.arranging import ledger_of
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.merging import column
from alsoliked.likes.ratings import Scale, scale_of_most
from alsoliked.model import fitting
from alsoliked.model.fitted import Fitted
from alsoliked.model.fitting import Books
from alsoliked.reading.events import Account, Events, Reading
from alsoliked.reading.options import ReadOptions
from alsoliked.store import posted
from alsoliked.store.erasures import Erasures, zone_lead
from alsoliked.store.logged_rows import Row


def books_of(fitted: Fitted) -> Books:
    likes = fitted.likes
    return Books(ledger_of(likes), fitted.account, fitted.erasures, likes.histories.scale)


def refit(fitted: Fitted, books: Books) -> Fitted:
    """With the same settings, and with a table if there was one."""
    books = fitting.merged(books, fitted.settings, fitted.threads)
    arranged = fitting.arrange(books, fitted.settings, fitted.threads)
    return arranged if fitted.table is None else fitting.complete(arranged)


def updated(fitted: Fitted, data: Any, options: ReadOptions, erasures: Erasures) -> Fitted:
    """With more data or a catalogue, and without what has been erased since it was fitted."""
    from alsoliked.model import intake

    books = books_of(fitted)
    erasures, shared = intake.erasures_for(data, options, erasures | fitted.erasures)
    books = purged_books(replace(books, account=books.account.sharing(shared)), erasures)
    if data is not None:
        known = books.ledger.events
        reading = intake.rows_that_count(
            data, options, fitted.threads, erasures, fitted.account, known
        )
        books = _extended(books, reading)
        if reading.events.rating is not None:
            books = replace(books, scale=None)  # All the ratings settle it, as in a fresh fit.
    return refit(fitted, fitting.with_catalogue(books, options))


def _extended(books: Books, reading: Reading) -> Books:
    if books.scale and reading.events.rating is not None:
        books.scale.check(reading.events.rating)
    ledger = books.ledger.then(Ledger.of(reading))
    return replace(books, ledger=ledger, account=books.account.then(reading.account))


def with_logged(fitted: Fitted, rows: Sequence[Row]) -> Fitted:
    """The model as if its data had also held these events."""
    if not rows:
        return fitted
    events, scale = usable(fitted, rows, fitted.likes.histories.scale)
    reading = Reading(events, Account(int(column(events, "count").sum())))
    return refit(fitted, _extended(replace(books_of(fitted), scale=scale), reading))


def usable(fitted: Fitted, rows: Sequence[Row], scale: Scale | None) -> tuple[Events, Scale | None]:
    """What logged events add to a model, and the scale: the given one, or else their own.

    They may have been posted for another model, so a rating off the scale is no error.
    """
    events = posted.additions(rows, fitted.likes, fitted.account)
    if events.rating is None:
        return events, scale
    scale = scale or scale_of_most(events.rating, events.user)
    ratings = scale.tamed(events.rating) if scale else np.full(len(events), np.nan)
    if not fitted.settings.takes_negative_ratings:
        ratings = np.maximum(ratings, 0)
    return replace(events, rating=ratings), scale


def purged(fitted: Fitted, erasures: Erasures) -> Fitted:
    """The model with these erasures applied; the same object if it has them all."""
    if not erasures - fitted.erasures:
        return fitted
    before = books_of(fitted)
    books = purged_books(before, erasures)
    if books.ledger is before.ledger:
        return replace(fitted, erasures=books.erasures)
    return refit(fitted, books)


def purged_books(books: Books, erasures: Erasures) -> Books:
    rows, items = (erasures - books.erasures).barred(books.ledger.events, zone_lead(books.account))
    if rows.any() or items.any():
        account = replace(books.account, samples={})
        books = replace(books, ledger=books.ledger.without(rows, items), account=account)
    return replace(books, erasures=books.erasures | erasures)

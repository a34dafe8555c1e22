"""Adding to a model's ledger and erasing from it. Either is followed by a fit."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

import numpy as np

from alsoliked.errors import DataError
from alsoliked.likes.arranging import ledger_of
from alsoliked.likes.histories import Values
from alsoliked.likes.ids import id_text
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.merging import values_of
from alsoliked.model import fitting, lookup
from alsoliked.model.erasures import Erasures
from alsoliked.model.fitted import Fitted
from alsoliked.model.fitting import Books
from alsoliked.reading.events import Reading
from alsoliked.reading.options import ReadOptions
from alsoliked.reading.read import read_events


def books_of(fitted: Fitted) -> Books:
    likes = fitted.likes
    return Books(ledger_of(likes), fitted.account, fitted.erasures, likes.histories.scale)


def refit(fitted: Fitted, books: Books) -> Fitted:
    books = fitting.merged(books, fitted.settings, fitted.threads)
    return fitting.complete(fitting.arrange(books, fitted.settings, fitted.threads))


def updated(fitted: Fitted, data: Any, options: ReadOptions) -> Books:
    books = books_of(fitted)
    if data is not None:
        reading = read_events(data, options, fitted.account, fitted.threads)
        for mark, name in reading.account.fingerprints.items():
            if mark in fitted.account.fingerprints:
                raise DataError(
                    f"The rows of {name} are already in this model, and applying them again "
                    "would double the quantities. The model is unchanged."
                )
        books = extended(books, fitting.without_erased(reading, fitted.erasures))
    return fitting.with_catalogue(books, options)


def extended(books: Books, reading: Reading) -> Books:
    if books.scale and reading.events.rating is not None:
        books.scale.check(reading.events.rating)
    ledger = books.ledger.then(Ledger.of(reading))
    return replace(books, ledger=ledger, account=books.account.then(reading.account))


def forgotten(fitted: Fitted, users: list[Any], items: list[Any]) -> Books:
    books = books_of(fitted)
    events, erasures = books.ledger.events, books.erasures
    rows, marked = np.zeros(len(events), bool), np.zeros(0, bool)
    for side, given, codes in (
        (fitted.users, users, events.user),
        (fitted.items, items, events.item),
    ):
        found = side.ids.find_all(given)
        for place in np.flatnonzero(found < 0).tolist():
            if np.isnan(erasures.times(side.kind, [id_text(given[place])])[0]):
                found[place] = lookup.require(fitted, side, given[place])
        found = found[found >= 0]
        marked = np.zeros(len(side.ids), bool)
        marked[found] = True
        until = erasure_time(values_of(events), marked[codes])
        times = {str(side.ids.values.at(index)): until for index in found.tolist()}
        erasures = erasures.adding(side.kind, times)
        rows |= marked[codes]
    account = replace(books.account, samples={})
    return Books(books.ledger.without(rows, marked), account, erasures, books.scale)


def erasure_time(values: Values, rows: Any = slice(None)) -> float:
    """Now, or the newest of some ledger rows if later, as it can be in a file of local times."""
    newest = [values[name][rows].max(initial=0) for name in ("time", "rated_at") if name in values]
    return float(max([time.time(), *newest]))


def purged(books: Books, erasures: Erasures) -> Books:
    """Apply erasures that were made elsewhere."""
    rows, items = erasures.barred(books.ledger.events)
    account = replace(books.account, samples={})
    return Books(books.ledger.without(rows, items), account, books.erasures | erasures, books.scale)

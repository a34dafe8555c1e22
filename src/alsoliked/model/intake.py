"""The rows of some data that count: none that is erased, and none twice."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from alsoliked.reading import folders
from alsoliked.reading.events import Account, Events, Reading
from alsoliked.reading.options import ReadOptions
from alsoliked.reading.read import read_events
from alsoliked.reading.sources import sources_in
from alsoliked.store.companions import Companions, checked_path
from alsoliked.store.erasures import Erasures, read_record, zone_lead
from alsoliked.store.overlap import without_overlap


def read(
    data: Any,
    options: ReadOptions,
    threads: int | None,
    erasures: Erasures,
    earlier: Account | None = None,
    known: Events | None = None,
) -> tuple[Reading, Erasures]:
    """The rows, and all the erasures that were honoured. `known` are a model's own rows."""
    erasures, shared = erasures_for(data, options, erasures)
    reading = without_erased(read_events(data, options, earlier, threads), erasures)
    reading = without_overlap(reading, options.overlap, known)
    return replace(reading, account=replace(reading.account, erasures=shared)), erasures


def erasures_for(data: Any, options: ReadOptions, known: Erasures) -> tuple[Erasures, str | None]:
    """With those of the shared record and of a service on this data. Also names that record."""
    shared = checked_path("erasures", options.erasures)
    if shared:
        known = read_record(shared) | known
    for source in filter(folders.is_path, sources_in(data)):
        for path in folders.with_companions(source):
            known |= Companions.of(path).own_erasures()
    return known, shared


def without_erased(reading: Reading, erasures: Erasures) -> Reading:
    barred, _ = erasures.barred(reading.events, zone_lead(reading.account))
    if not barred.any():
        return reading
    reading = replace(reading, account=replace(reading.account, samples={}))
    return reading.without("erased", barred)

"""A posted batch of events, checked whole before any of it is kept."""

from __future__ import annotations

import hashlib
import json
import time
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from alsoliked.errors import DataError, Error, LimitError
from alsoliked.likes.histories import DAY
from alsoliked.likes.ids import id_text
from alsoliked.model.settings import number, refuse_unknown
from alsoliked.reading.options import MAX_ID_LENGTH
from alsoliked.reading.parts import quoted
from alsoliked.reading.times import read_times
from alsoliked.server.log import Row

MAX_BODY_BYTES = 2**20
MAX_BATCH = 5000
_FIELDS = ("user", "item", "rating", "time")


class Batch(NamedTuple):
    rows: list[Row]
    dated: list[bool]  # Whether the client gave each event's time.
    key: bytes | None  # What a retry is known by.
    content: bytes


def checked_id(kind: str, given: Any) -> str:
    usable = isinstance(given, str | int) or (isinstance(given, float) and abs(given) < 2**53)
    text = id_text(given) if usable else ""
    if not text or isinstance(given, bool):
        raise DataError(f"The {kind} must be some text or a number, not {quoted(given)}.")
    if len(text) > MAX_ID_LENGTH:
        raise LimitError(f"The {kind} is longer than the limit of {MAX_ID_LENGTH:,} characters.")
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise DataError(f"The {kind} holds a character that is not text.")
    return text


def read_batch(body: bytes, idempotency_key: str | None) -> Batch:
    try:
        events = json.loads(body)
    except (ValueError, RecursionError):
        raise DataError("The body is not valid JSON.") from None
    if not isinstance(events, list) or not all(isinstance(event, dict) for event in events):
        raise DataError('The body must be a list of events such as {"user": "a", "item": "b"}.')
    if len(events) > MAX_BATCH:
        raise LimitError(f"A batch may hold up to {MAX_BATCH:,} events, not {len(events):,}.")
    now, rows = time.time(), []
    dated = [event.get("time") is not None for event in events]
    times = _times([event.get("time") for event in events])
    for place, event in enumerate(events):
        try:
            # Events with no time keep their order, so that the later of two ratings wins.
            when = times[place] if dated[place] else now - (len(events) - place) * 1e-6
            rows.append(_row(event, when, now))
        except Error as error:
            raise DataError(f"Event {place + 1}: {error} No event of the batch was kept.") from None
    content = _digest(repr([row[: 3 + given] for row, given in zip(rows, dated, strict=True)]))
    # The same events at the same stated times are a retry. Without times they may be a repeat.
    key = _digest(f"key {idempotency_key}") if idempotency_key else content if all(dated) else None
    return Batch(rows, dated, key, content)


def _times(given: list[Any]) -> list[float]:
    """Only spellings that need no other value to settle them."""
    texts = pa.array(
        [ascii(each).strip("'")[:100] if each is not None else "" for each in given], pa.string()
    )
    one_way, other_way = (
        read_times(texts, "", order, set()) for order in ("day-first", "month-first")
    )
    return np.where(
        (one_way.values == other_way.values) & ~one_way.bad, one_way.values, np.inf
    ).tolist()


def _row(event: dict[str, Any], when: float, now: float) -> Row:
    refuse_unknown(event, _FIELDS, "field")
    user, item = (checked_id(kind, event.get(kind)) for kind in ("user", "item"))
    rating = None if event.get("rating") is None else number("rating", event["rating"])
    if not np.isfinite(when):
        raise DataError(f"The time {quoted(event['time'])} is not ISO 8601 or a time since 1970.")
    if when > now + DAY:
        raise DataError(f"The time {quoted(event['time'])} is more than a day ahead.")
    return Row(user, item, rating, when, when, 1)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()

"""A posted batch of events, checked whole before any of it is kept."""

from __future__ import annotations

import hashlib
import json
import re
import time
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from alsoliked.errors import DataError, Error, LimitError
from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.likes.ids import id_text
from alsoliked.limits import MAX_ID_LENGTH
from alsoliked.options.checks import number, refuse_unknown
from alsoliked.reading.values.times import ORDERS, read_times
from alsoliked.store.logged_rows import LOGGED, MOST_AHEAD, POSTED, Row
from alsoliked.text import quoted

MAX_BODY_BYTES = 2**20
MAX_BATCH = 5000
_MOST_FORMS = 100


class Batch(NamedTuple):
    rows: list[Row]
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
    times, clocks = _times([event.get("time") for event in events])
    for place, (event, clock) in enumerate(zip(events, clocks, strict=True)):
        try:
            # Events with no time keep their order, so that the later of two ratings wins.
            when = now - (len(events) - place) * 1e-6 if clock == "ours" else times[place]
            rows.append(_row(event, when, clock, now))
        except Error as error:
            raise rejection(place, error) from None
    content = _digest(repr([_stated(row) for row in rows]))
    # Equal events with stated times are a retry. Without times, they may be a second purchase.
    if idempotency_key:
        return Batch(rows, _digest(f"key {idempotency_key}"), content)
    return Batch(rows, None if "ours" in clocks else content, content)


def rejection(place: int, error: Error) -> DataError:
    return DataError(f"Event {place + 1}: {error} No event of the batch was kept.")


def _times(given: list[Any]) -> tuple[list[float], list[str]]:
    """Each time, infinite if it is missing or in doubt; and its clock, as a `Row` names it.

    Only times that are written alike are read together, so that none depends on its batch.
    """
    texts = [ascii(each).strip("'")[:100] for each in given]
    alike: dict[str, list[int]] = {}
    for place, text in enumerate(texts):
        if given[place] is not None:
            alike.setdefault(_form(text), []).append(place)
    if len(alike) > _MOST_FORMS:
        raise LimitError(f"A batch may write its times in up to {_MOST_FORMS} ways.")
    times, clocks = np.full(len(given), np.inf), np.full(len(given), "ours", object)
    for places in alike.values():
        column = pa.array([texts[place] for place in places], pa.string())
        one_way, other_way = (read_times(column, "", order, set()) for order in ORDERS)
        sure = (one_way.values == other_way.values) & ~one_way.bad
        if "unknown digits" not in one_way.evidence:
            times[places] = np.where(sure, one_way.values, np.inf)
        clocks[places] = "local" if one_way.local else "utc"
    return times.tolist(), clocks.tolist()


def _form(text: str) -> str:
    """How a time is written. Of a number, also whether it begins or ends as a date does."""
    if numeral := re.fullmatch(r"\s*(\d+)(\.\d*)?\s*", text):
        digits = numeral[1]
        looks = re.match("19|20|21", digits), len(digits) < 9 and re.search(r"(19|20)\d\d$", digits)
        return f"{len(digits)} {[bool(each) for each in looks]}"
    return re.sub(r"[a-z]+", "a", re.sub(r"\d+", "0", text.lower()))


def _row(event: dict[str, Any], when: float, clock: str, now: float) -> Row:
    refuse_unknown(event, ("user", "item", *POSTED), "field")
    user, item = (checked_id(kind, event.get(kind)) for kind in ("user", "item"))
    values: dict[str, Any] = {"time": when, "rated_at": when, "count": 1}
    for name in POSTED:
        if name in values or event.get(name) is None:
            continue
        if INPUT_FIELDS[name].parser == "kind":
            values[name] = checked_id(name, event[name])
        else:
            largest = INPUT_FIELDS[name].largest
            values[name] = number(name, event[name], -largest, largest)
    if not np.isfinite(when):
        raise DataError(f"The time {quoted(event['time'])} is not ISO 8601 or a time since 1970.")
    if when > now + MOST_AHEAD:
        raise DataError(f"The time {quoted(event['time'])} is more than a day ahead.")
    return Row(user, item, tuple(map(values.get, LOGGED)), clock)


def _stated(row: Row) -> tuple[Any, ...]:
    """What a retry has in common with its first try. Logs of every format hold digests of this."""
    stated = {name: row.value(name) for name in POSTED}
    if row.clock == "ours":
        del stated["time"]
    rating = stated.pop("rating")
    return row.user, row.item, rating, *(value for value in stated.values() if value is not None)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()

"""The schema of an event: all that is known of it beside its user and its item.

The reader, the ledger, Spark and the service's log take each field from `FIELDS`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from alsoliked.arrays import Array
from alsoliked.likes.event_kinds import CANCEL, LIKE, LIKES, VOID
from alsoliked.likes.merge_rules import (
    NO_TIME,
    Groups,
    last_purchase,
    latest_rating,
    plays_of_likes,
    recent_count,
    total,
)

Values = dict[str, Array]  # Columns of equal length, by the name of their field.

# Quantities are whole millionths, so that purchases and returns cancel exactly in any order.
UNIT = 1_000_000


def _unless_empty(values: Array) -> Array | None:
    return values if np.isfinite(values).any() else None


def _in_units(quantities: Array) -> Array:
    """A row with no quantity is one purchase."""
    return np.round(np.nan_to_num(quantities, nan=1) * UNIT).astype(np.int64)


def _in_32_bits(values: Array) -> Array:
    """A Parquet file may hold no more. Adding 0 makes -0 the same as 0."""
    return (np.nan_to_num(values, nan=np.inf).astype(np.float32) + np.float32(0)).view(np.int32)


def _in_milliseconds(times: Array) -> Array:
    """Formats differ in how much of a second's fraction they keep."""
    return (np.floor(times * 1e3 + 1e-3) + 0.0).view(np.int64)


def _as_one_event(kinds: Array) -> Array:
    """An export with no kinds has its purchases as plain likes."""
    return np.where(kinds & LIKES, LIKE, np.where(kinds == CANCEL, VOID, kinds))


@dataclass(frozen=True)
class Field:
    name: str
    dtype: type
    # What a row has where the data lacks this field, given the fields that it does have.
    default: Callable[[Values], Any]
    # How the rows of one pair become one.
    merge: Callable[[Groups, Array], Array] | None
    logged: bool = False  # Whether the service's log has a column for it.


@dataclass(frozen=True, kw_only=True)
class InputField(Field):
    """A field that data may have a column for, which the option NAME_column names."""

    help: str
    # Patterns of its usual headers, the surest first. `reading.columns.usual_names` has the
    # words that stand in braces.
    headers: tuple[str, ...]
    # 1,200 is taken for 1.2 as a score, and for 1200 as an amount. As a count, 1.200 is 1200 too.
    parser: Literal["score", "amount", "count", "time", "kind"]
    largest: float = 1e15
    # From the parsed numbers, which are NaN where blank, to the column. None leaves it out.
    stored: Callable[[Array], Array | None] = _unless_empty
    # Integers that are equal where two exports mean the same value.
    compared: Callable[[Array], Array] = _in_32_bits


@dataclass(frozen=True, kw_only=True)
class DerivedField(Field):
    """A field that merging adds, wherever the rows have all that it `needs`."""

    needs: tuple[str, ...] = ()


_FIELDS = (
    InputField(
        "rating",
        np.float64,
        default=lambda values: np.nan,
        merge=latest_rating,
        logged=True,
        help="Ratings",
        headers=(
            "ratings?|rating(val|value)|stars?|starrating|overall|(user|my|book|review)(rating|score)",
            "score",
        ),
        parser="score",
    ),
    InputField(
        "time",  # Seconds since 1970.
        np.float64,
        default=lambda values: NO_TIME,
        merge=lambda groups, times: groups.last_time,
        logged=True,
        help="Dates or times",
        headers=(
            "(unix|epoch)(review)?(time|timestamp)?|timestamp(ms|utc)?",
            "{event}{when}|(date|time)(of)?{event}|date|time|datetime|ts|when|datum|fecha|tdat",
            "(?!.*({other_date})).*(date|timestamp|datetime)",
            "(bestell?|kauf|rechnungs|auftrags|ausleih|order|factuur)datum"
            "|date(de)?(commande|achat)|fecha(de)?(pedido|compra)",
        ),
        parser="time",
        compared=_in_milliseconds,
    ),
    InputField(
        "quantity",
        np.int64,
        default=lambda values: np.int64(UNIT) * values.get("count", 1),
        merge=total,
        help="Quantities, negative for returns",
        headers=(
            "({item}|order)?(quantity|qty)(ordered|sold|purchased)?|units(sold)?"
            "|menge|anzahl|stuckzahl|aantal|cantidad|quantite",
        ),
        parser="amount",
        largest=1e12,
        stored=_in_units,
        compared=np.asarray,
    ),
    InputField(
        "kind",
        np.int64,
        default=lambda values: LIKE,
        merge=lambda groups, kinds: groups.kinds,
        logged=True,
        help="What happened, such as a view or a refund, or an order's status",
        headers=(
            "(event|action|behaviou?r|interaction)(type|name|kind)?|(activity|feedback)type|aktion",
            "(financial|order)status",
        ),
        parser="kind",
        stored=np.asarray,
        compared=_as_one_event,
    ),
    InputField(
        "plays",  # Read only for the setting `frequency`.
        np.float64,
        default=lambda values: values.get("count", 1),
        merge=plays_of_likes,
        help="Play counts, for frequency",
        headers=(
            "(total|num|n)?(plays|listens|scrobbles|streams)|(play|listen|stream|watch)count"
            "|times(played|watched|bought)",
        ),
        parser="count",
        largest=1e12,
        stored=lambda plays: np.nan_to_num(plays, nan=1),
    ),
    DerivedField(
        "count",  # The events that a row stands for.
        np.int32,
        default=lambda values: values.get("quantity", 1) > 0,
        merge=lambda groups, counts: total(groups, groups.counts).astype(np.int32),
        logged=True,
    ),
    DerivedField(
        "rated_at",  # The time of the rating, which need not be that of the last purchase.
        np.float64,
        default=lambda values: values.get("time", NO_TIME),
        merge=lambda groups, times: groups.rated_at,
        logged=True,
        needs=("rating", "time"),
    ),
    DerivedField(
        "recent_count",  # The count, with each event decayed from its time to the pair's last.
        np.float32,
        default=lambda values: values.get("count", 1),
        merge=recent_count,
        needs=("time",),
    ),
    # The number of a row in the data. It is kept only where `half_life_likes` has no times to go
    # by, and a row that has none yet is the newest.
    Field("row", np.float64, default=lambda values: np.inf, merge=last_purchase),
    # 1 for the totals from a model of format 1, whose single rows were not kept.
    Field("summed", np.uint8, default=lambda values: 0, merge=None),
)
FIELDS = {each.name: each for each in _FIELDS}
INPUT_FIELDS = {each.name: each for each in _FIELDS if isinstance(each, InputField)}
SINGLE_ROW_FIELDS = (*INPUT_FIELDS, "row")  # Those that an event has before it is merged.


def column_or_default(values: Values, name: str, rows: int) -> Array:
    if name in values:
        return values[name]
    default, dtype = FIELDS[name].default(values), FIELDS[name].dtype
    if isinstance(default, np.ndarray):
        return default.astype(dtype, copy=False)
    return np.full(rows, default, dtype)


def merged_names(present: Collection[str]) -> list[str]:
    """The fields that a pair has, once rows with these fields are merged."""

    def is_kept(field: Field) -> bool:
        if isinstance(field, DerivedField):
            return all(name in present for name in field.needs)
        return field.merge is not None and field.name in present

    return [field.name for field in _FIELDS if is_kept(field)]

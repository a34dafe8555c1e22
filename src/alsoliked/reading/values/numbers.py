"""Ratings, quantities and plays, however their decimals, thousands and signs are written."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

import numpy as np

from alsoliked.likes.fields import InputField
from alsoliked.reading.values.arrow_columns import (
    Parsed,
    beyond,
    distinct,
    floats,
    is_text,
    to_text,
)

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n", "-"])
NOT_SET = "(not set)"  # As Google Analytics writes a missing id.
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0, "y": 1.0, "n": 0.0}
_POINT = re.compile(r"[-+]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.ASCII)
_MARKS = {"decimal point", "decimal comma"}
_SWAP = str.maketrans(",.", ".,")


def read_numbers(column: Any, field: InputField, known: set[str]) -> Parsed:
    """NaN where a value is missing."""
    values, evidence = floats(column), set()
    is_amount = field.parser == "amount"  # Then 1.200 may be a thousand and two hundred.
    doubtful = values is not None and is_amount and (values != np.floor(values)).any()
    is_count = field.parser == "count"  # Then it is, unless other values have decimals.
    if values is None or ((doubtful or is_count) and is_text(column)):
        texts, codes = distinct(to_text(column))
        readings = np.array([_readings(text) for text in texts.to_pylist()]).reshape(-1, 2)
        point, comma = readings.T
        evidence = {"decimal point"} if (np.isfinite(point) & np.isinf(comma)).any() else set()
        evidence |= {"decimal comma"} if (np.isinf(point) & np.isfinite(comma)).any() else set()
        either = np.isfinite(point) & np.isfinite(comma) & (point != comma)
        marks = evidence or known & _MARKS
        evidence = evidence | {"either mark"} if either.any() else evidence
        by_comma = np.isinf(point) | (either & (marks == {"decimal comma"}))
        if not marks and is_count:
            by_comma |= either & (abs(comma) > abs(point))
        elif not marks and not is_amount:
            by_comma |= either & (abs(comma) < abs(point))
        elif not marks and (either & (abs(point) < abs(comma))).any() and (point == comma).any():
            evidence |= {"point or thousands"} if (point < 0).any() else set()
        values = np.where(by_comma, comma, point)[codes]
    return Parsed(values, beyond(values, np.nextafter(field.largest, np.inf)), evidence)


def _readings(text: str) -> tuple[float, float]:
    """The value if decimals follow a point, and if they follow a comma; infinite where neither."""
    text = unicodedata.normalize("NFKC", text).strip().lower()
    if text in MISSING or text in _WORDS:
        return (_WORDS.get(text, np.nan),) * 2
    text = re.sub(r"(?<=\d)[ '\u2019](?=\d{3})", "", text.replace("\u2212", "-"))
    if negative := re.fullmatch(r"\((.+)\)|(.+)-", text):
        text = "-" + (negative[1] or negative[2])
    point, comma = (
        float(form.replace(",", "")) if _POINT.fullmatch(form) else np.inf
        for form in (text, text.translate(_SWAP))
    )
    return point, comma


def doubt(evidence: set[str]) -> str | None:
    """Why a whole column with this evidence cannot be read."""
    if evidence >= {*_MARKS, "either mark"}:
        return "has both decimal points and commas, so a value such as 1,200 is in doubt. Use one"
    if "point or thousands" in evidence and not evidence & _MARKS:
        return (
            "has values such as 1.200, which could be 1.2 or 1200. Save it without thousands marks"
        )
    return None

"""Times, as seconds since 1970. A time without a zone is taken as UTC."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array
from alsoliked.errors import OptionError
from alsoliked.likes.merge_rules import DAY, NO_TIME
from alsoliked.reading.values.arrow_columns import Parsed, beyond, distinct, floats, to_text
from alsoliked.reading.values.numbers import MISSING

ORDERS = ("day-first", "month-first")
_UNITS = {"seconds": 1, "milliseconds": 1e3}
_LOCAL = "no zone"
_TICKS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_LAST_SECOND = 253402300800  # The year 10,000.
_MONTHS = re.findall(
    r"\w+", "january february march april may june july august september october november december"
)
_PIECES = (
    r"(?s)^(?P<date>.*?)(?:[T ,]+(?P<clock>\d\d?:\d\d(?::\d\d)?)(?:[.,](?P<fraction>\d+))?"
    r"\s*(?P<half>[AaPp]\.?[Mm]\.?)?\s*(?P<zone>.*))?$"
)
_RUN_TOGETHER = r"^(\d{8}T\d\d)(\d\d)(\d\d)", r"\1:\2:\3"  # ISO 8601 without its colons.
# Dates that are all digits: how many digits, how many of them are read, and by which pattern.
_DIGIT_FORMS = (
    (8, 8, "%Y%m%d"),
    (12, 12, "%Y%m%d%H%M"),
    (14, 14, "%Y%m%d%H%M%S"),
    (17, 14, "%Y%m%d%H%M%S"),
)


def read_times(column: Any, name: str, time_format: str | None, known: set[str]) -> Parsed:
    """NO_TIME where a value is missing."""
    if time_format and time_format not in (*ORDERS, *_UNITS) and "%" not in time_format:
        raise OptionError(
            f"`time_format` is {', '.join((*ORDERS, *_UNITS))} or a pattern such as %d/%m/%Y."
        )
    evidence: set[str] = set()
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("ms"))
    if pa.types.is_timestamp(column.type):
        seconds = _from_stamps(column, column.type)
        evidence |= set() if column.type.tz else {_LOCAL}
    elif time_format and "%" in time_format:
        seconds = _each(to_text(column), lambda text: _by_pattern(text, time_format))
        evidence |= set() if "%z" in time_format else {_LOCAL}
    elif (numbers := floats(column)) is not None:
        seconds = _from_numbers(numbers, name, time_format, known, evidence)
    elif (stamped := _from_stamps(column, pa.timestamp("us"))) is not None:
        seconds, evidence = stamped, {_LOCAL}
    else:
        texts, codes = distinct(to_text(column))
        texts = pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC"))
        seconds = _from_texts(texts, name, time_format, known, evidence)[codes]
    bad = beyond(seconds, _LAST_SECOND)
    return Parsed(
        np.fmax(seconds, NO_TIME, out=seconds), bad, evidence - {_LOCAL}, _LOCAL in evidence
    )


def doubt(evidence: set[str]) -> str | None:
    """Why a whole column with this evidence cannot be read."""
    orders = evidence.intersection(ORDERS)
    if len(orders) == 2:
        return "has both day-first and month-first dates. Write them one way, or pass `time_format`"
    if "unknown digits" in evidence:
        return (
            "has numbers that are too small for seconds since 1970, and no known form of date. "
            "Pass `time_format`: a pattern such as %d%m%Y, or seconds"
        )
    if "perhaps year-first" in evidence:
        return (
            "has dates such as 24/01/25 that may start with the year. Pass `time_format`: "
            "day-first, month-first or a pattern such as %y/%m/%d"
        )
    if "either order" in evidence and not orders:
        return (
            "has only dates that could be day-first or month-first. Pass `time_format`: "
            "day-first, month-first or a pattern such as %d/%m/%Y"
        )
    return None


def _from_stamps(column: Any, kind: pa.DataType) -> Any:
    ticks = floats(column, kind)
    return None if ticks is None else np.divide(ticks, _TICKS[kind.unit], out=ticks)


def _each(texts: Any, read: Any) -> Array:
    """Apply a Python function to each distinct text."""
    values, codes = distinct(texts)
    return np.array([read(value) for value in values.to_pylist()], np.float64)[codes]


def _by_pattern(text: str, pattern: str) -> float:
    if text.strip().lower() in MISSING:
        return np.nan
    try:
        moment = datetime.strptime(text.strip(), pattern)
    except (ValueError, re.error):
        return np.inf
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _from_digits(numbers: Array, pattern: str) -> Array:
    return _each(
        pa.array(numbers), lambda one: _by_pattern(f"{one:.0f}", pattern) if one else np.nan
    )


def _end_in_years(numbers: Array) -> bool:
    filled = numbers[numbers > 0]
    years = filled % 10_000
    return bool(filled.min() > 1e6 and ((years >= 1950) & (years < 2100)).all())


def _from_numbers(
    numbers: Array, name: str, time_format: str | None, known: set[str], evidence: set[str]
) -> Array:
    if time_format in _UNITS:
        return numbers / _UNITS[time_format]
    filled = np.count_nonzero(numbers > 0)
    if not filled:
        return numbers

    def within(low: float, high: float) -> Array:
        return (numbers >= low) & (numbers < high)

    def mostly(marks: Array) -> bool:
        """A stray value must not change how the others are read. Among dates, 0 is a gap."""
        return bool(2 * np.count_nonzero(marks) >= filled)

    # As seconds, small numbers would be in the early 1970s.
    small, dates = mostly(within(1900, 1e8)), []
    if "small epoch" not in known:
        if "date" in name.lower() and mostly(within(20_000, 80_000)):
            evidence.add(_LOCAL)  # A spreadsheet's day numbers.
            return np.where(numbers == 0, np.nan, np.round((numbers - 25569) * DAY))
        for digits, read, pattern in _DIGIT_FORMS:
            marks = within(19 * 10.0 ** (digits - 2), 22 * 10.0 ** (digits - 2))
            if mostly(marks):
                seconds = _from_digits(numbers // 10 ** (digits - read), pattern)
                if 2 * np.count_nonzero(np.isinf(seconds)) <= filled:
                    evidence.add(_LOCAL)
                    return seconds
            elif marks.any() and not small:
                dates.append(
                    (marks, _from_digits(numbers[marks] // 10 ** (digits - read), pattern))
                )
        if small and ("dat" in name.lower() or _end_in_years(numbers)):
            evidence.add("unknown digits")
    evidence |= {"epoch", "small epoch"} if small else {"epoch"}
    seconds = numbers
    if np.nanmax(numbers) >= 1e11:
        # Seconds stay under 1e11 until the year 5138; milliseconds have been over it since 1973.
        units = np.array([1, 1e3, 1e6, 1e9])[np.searchsorted([1e11, 1e14, 1e17], numbers)]
        seconds = numbers / units
    for marks, as_dates in dates:  # Such as 20240131 among times since 1970.
        seconds[marks] = np.where(np.isfinite(as_dates), as_dates, seconds[marks])
        evidence |= {_LOCAL} if np.isfinite(as_dates).any() else set()
    return seconds


def _from_texts(
    texts: pa.Array, name: str, time_format: str | None, known: set[str], evidence: set[str]
) -> Array:
    """Dates, clock times and zones are each few, so they are cut apart and read once each."""
    pieces = pc.extract_regex(pc.replace_substring_regex(texts, *_RUN_TOGETHER), _PIECES)
    days, codes = distinct(pieces.field("date"))
    numeric = pc.match_substring_regex(days, r"^-?\d+(\.\d+)?([eE]\+?\d+)?$").to_numpy(False)
    readings = np.zeros((len(days), 2))
    spelled = days.filter(~numeric).to_pylist()
    readings[~numeric] = np.reshape([_day(day, time_format) for day in spelled], (-1, 2))
    numbers = np.array(days.filter(numeric).cast(pa.float64()))
    readings[numeric] = _from_numbers(numbers, name, time_format, known, evidence)[:, None]
    valid = np.isfinite(readings)
    order = time_format if time_format in ORDERS else None
    if order is None:
        evidence.update(
            each for at, each in enumerate(ORDERS) if (valid[:, at] > valid[:, 1 - at]).any()
        )
        order = next(iter(evidence.intersection(ORDERS) or known.intersection(ORDERS)), None)
        if order is None and (valid.all(1) & (readings[:, 0] != readings[:, 1])).any():
            evidence.add("either order")
        if not known and _spans_less_year_first(spelled, readings[~numeric]):
            evidence.add("perhaps year-first")
    clock = pc.binary_join_element_wise(
        *(pieces.field(piece).cast(pa.string()) for piece in ("clock", "half", "zone")), "|"
    )
    dated = (valid.any(1) & ~numeric)[codes]
    if (dated & pc.equal(pieces.field("zone"), "").to_numpy(False)).any():
        evidence.add(_LOCAL)
    fraction = _each(pieces.field("fraction"), lambda digits: float(f"0.{digits}"))
    return readings[codes, int(order == "month-first")] + _each(clock, _clock) + fraction


def _spans_less_year_first(days: list[str], readings: Array) -> bool:
    """Read from the wrong end, the days of a month turn into decades."""
    found = [re.fullmatch(r"(\d\d)\D(\d\d)\D(\d\d)", day) for day in days]
    starts = np.array([_start_of(*each.groups()) for each in found if each])
    usual = readings[np.isfinite(readings)]
    if len(starts) < 2 or np.isinf(starts).any() or not len(usual):
        return False
    return bool(np.ptp(usual) > max(2 * np.ptp(starts), 10 * 365 * DAY))


def _day(text: str, time_format: str | None) -> tuple[float, float]:
    """The start of a day if read day-first, and if read month-first; infinite where it is none."""
    if text.lower() in MISSING or text == "0000-00-00":
        return np.nan, np.nan
    words = re.findall(r"[0-9]+|[^\W0-9]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text.lower()))
    if len(words) == 4 and words[0][:3] in ("mon", "tue", "wed", "thu", "fri", "sat", "sun"):
        del words[0]
    if len(words) != 3 or max(map(len, words)) > 9:
        return np.inf, np.inf
    a, b, c = words
    if len(a) == 4 and a.isdigit():
        return (_start_of(a, b, c),) * 2
    if not a.isdigit():
        return (_start_of(c, a, b),) * 2
    # Dates with dots are day-first by custom.
    if not b.isdigit() or (text.count(".") == 2 and time_format != "month-first"):
        return (_start_of(c, b, a),) * 2
    return _start_of(c, b, a), _start_of(c, a, b)


def _start_of(year: str, month: str, day: str) -> float:
    named = [at for at, full in enumerate(_MONTHS, 1) if len(month) > 2 and full.startswith(month)]
    with suppress(ValueError):
        full_year = int(year) + (0 if len(year) > 2 else 2000 if int(year) < 69 else 1900)
        moment = date(full_year, named[0] if named else int(month), int(day))
        return (moment - date(1970, 1, 1)).days * DAY
    return np.inf


def _clock(text: str) -> float:
    """Seconds to add to the day, from "clock|am or pm|zone"."""
    clock, half, zone = text.lower().split("|", 2)
    hour, minute, second = (*map(int, clock.split(":")), 0)[:3] if clock else (0, 0, 0)
    if half.startswith("a") and hour > 12:
        return np.inf
    if half and hour < 24:
        hour = hour % 12 + 12 * half.startswith("p")
    offset = re.fullmatch(r"(?:z|utc|gmt)?\s*(?:([-+])(1[0-4]|0?\d):?([0-5]\d)?)?", zone)
    if offset is None or hour > 24 or minute > 59 or second > 60:
        return np.inf
    east = (int(offset[2] or 0) * 60 + int(offset[3] or 0)) * (-60 if offset[1] == "-" else 60)
    return hour * 3600 + minute * 60 + second - east

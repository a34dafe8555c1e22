"""What a sample of values looks like, for tables that have no header to say."""

from __future__ import annotations

import re
from collections.abc import Sequence

from alsoliked.reading.values.numbers import MISSING

_NUMBER = r"[-+]?\d+([.,]\d+)?(e[-+]?\d+)?"
_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?, \d{4})([T ,]+\d\d?:.*)?"
)
_TIME = rf"\d{{9,19}}(\.\d+)?|(19|20)\d\d[01]\d[0-3]\d|{_DATE}"
_ASIN = r"B[0-9A-Z]{9}|\d{9}[\dX]"
_REVIEWER = r"A[0-9A-Z]{7,30}(_\d+)*"


def _mostly(pattern: str, values: Sequence[str]) -> bool:
    """A stray value must not hide a column: it is reported when the column is read."""
    present = [value for value in values if value.lower() not in MISSING]
    return sum(bool(re.fullmatch(pattern, value, re.I)) for value in present) > len(present) / 2


def look_like_times(values: Sequence[str]) -> bool:
    """Dates, or numbers too long to be anything but times or product codes."""
    return _mostly(_TIME, values)


def are_times(values: Sequence[str]) -> bool:
    return look_like_times(values) and not _are_product_codes(values)


def _are_product_codes(values: Sequence[str]) -> bool:
    """ISBNs and barcodes are as long as times since 1970, but their check digits give them away."""
    codes = {value for value in values if re.fullmatch(r"\d{10}|\d{12,14}", value)}
    checked = sum(map(_has_check_digit, codes))
    # One time in ten passes by chance, so a few values prove nothing unless they begin as codes do.
    telling = len(codes) > 3 or all(code.startswith(("0", "978", "979")) for code in codes)
    return telling and checked > 0.8 * len(codes)


def _has_check_digit(code: str) -> bool:
    digits = list(map(int, reversed(code)))
    if len(digits) == 10:
        return sum(place * digit for place, digit in enumerate(digits, 1)) % 11 == 0
    return (sum(digits[::2]) + 3 * sum(digits[1::2])) % 10 == 0


def are_dates(values: Sequence[str]) -> bool:
    return _mostly(_DATE, values)


def is_value(cell: str) -> bool:
    return bool(re.fullmatch(f"{_NUMBER}|{_DATE}", cell.strip(), re.I))


def are_row_numbers(values: Sequence[str]) -> bool:
    counting = [str(number) for number in range(len(values) + 1)]
    return len(values) > 1 and list(values) in (counting[:-1], counting[1:])


def go_together(rows: Sequence[Sequence[str]], one: int, other: int) -> bool:
    """Whether two columns stand for the same things, give or take a renamed one."""
    pairs = {(row[one], row[other]) for row in rows if row[one].strip() and row[other].strip()}
    return all(len({pair[side] for pair in pairs}) >= 0.9 * len(pairs) for side in (0, 1))


def are_ratings(values: Sequence[str]) -> bool:
    return _mostly(_NUMBER, values) and not look_like_times(values)


def are_stars(values: Sequence[str]) -> bool:
    """Ratings that could hardly be item numbers."""
    return _mostly(r"-?(\d|10)([.,]\d+)?", values)


def are_clock_times(values: Sequence[str]) -> bool:
    return _mostly(r"\d\d?:\d\d(:\d\d)?(\.\d+)? ?([ap]m)?", values)


def are_yes_no(values: Sequence[str]) -> bool:
    return _mostly(r"[01]|-1|true|false|yes|no", values)


def is_item_first(first: Sequence[str], second: Sequence[str]) -> bool:
    """Amazon's 2018 ratings files put the product before the reviewer."""
    return _mostly(_ASIN, first) and _mostly(_REVIEWER, second)


def heads_its_columns(first: Sequence[str], rest: Sequence[Sequence[str]], likely: bool) -> bool:
    """Whether a row of words is a header: it has no digit where every later row has."""
    for place, cell in enumerate(first):
        below = [row[place] for row in rest if place < len(row) and row[place].strip()]
        if below and cell.strip().lower() not in MISSING and not re.search(r"\d", cell):
            numbered = all(re.search(r"\d", value) for value in below)
            if numbered and (likely or len(below) > 3 or place > 1):
                return True
    return False

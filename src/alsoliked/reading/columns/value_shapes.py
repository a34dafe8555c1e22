"""What a sample of values looks like."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from alsoliked.likes.kind_words import evidence_in, is_kind_word
from alsoliked.reading.values.numbers import MISSING, NOT_SET

_NUMBER = r"[-+]?\d+([.,]\d+)?(e[-+]?\d+)?"
_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?, \d{4})([T ,]+\d\d?:.*)?"
)
_TIME = rf"\d{{9,19}}(\.\d+)?|(19|20)\d\d[01]\d[0-3]\d|{_DATE}"
_MOST_KINDS = 15
_ASIN = r"B[0-9A-Z]{9}|\d{9}[\dX]"
_REVIEWER = r"A[0-9A-Z]{7,30}(_\d+)*"


def present(values: Sequence[str]) -> list[str]:
    return [value for value in values if value.lower() not in MISSING and value != NOT_SET]


def _mostly(pattern: str, values: Sequence[str]) -> bool:
    """A stray value must not hide a column: it is reported when the column is read."""
    uses, matches = Counter(values), re.compile(pattern, re.I).fullmatch
    counts = [(uses[value], bool(matches(value))) for value in present(list(uses))]
    return sum(count if is_match else -count for count, is_match in counts) > 0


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


def are_numbers(values: Sequence[str]) -> bool:
    return _mostly(_NUMBER, values)


def are_clock_times(values: Sequence[str]) -> bool:
    return _mostly(r"\d\d?:\d\d(:\d\d)?(\.\d+)? ?([ap]m)?", values)


def are_yes_no(values: Sequence[str]) -> bool:
    return _mostly(r"[01]([.,]0+)?(e\+?0+)?|-1|true|false|yes|no|y|n", values)


def are_all_stars(values: Sequence[str]) -> bool:
    return all(not value.strip() or are_stars([value.strip()]) for value in values)


def are_kinds(values: Sequence[str]) -> bool:
    """A few words such as view and purchase. One of them may be unknown, if it is rare."""
    uses = Counter(values)
    if len(uses) > _MOST_KINDS or (len(uses) < 2 and len(values) < 5):
        return False
    return sum(count for word, count in uses.items() if is_kind_word(word)) > 0.8 * len(values)


def are_events(values: Sequence[str]) -> bool:
    """Kinds that could hardly be anything else: several, and a view or the like among them."""
    return are_kinds(values) and len(set(values)) > 1 and "events" in evidence_in(set(values))


def are_a_field(values: Sequence[str]) -> bool:
    """Whether values are what follows the item in a row: ratings, times or kinds."""
    return are_stars(values) or look_like_times(values) or are_kinds(values)


def repeats(values: Sequence[str]) -> float:
    """The share of the values that came before."""
    return 1 - len(set(values)) / max(len(values), 1) if values else 0.0


def groups_of(rows: Sequence[Sequence[str]], coarse: int, fine: int) -> bool:
    """Whether each `fine` value always has the same `coarse` one, as a copy has its work."""
    pairs = {(row[coarse], row[fine]) for row in rows if row[coarse].strip() and row[fine].strip()}
    return len({each for each, _ in pairs}) > 2 and len({each for _, each in pairs}) == len(pairs)


def hold_lists(values: Sequence[str], separator: str) -> bool:
    """Whether cells are lists. Their members turn up in any place, and a title's words do not."""
    lists = [[each.strip(" []'\"") for each in cell.split(separator)] for cell in set(values)]
    long = [members for members in lists if len(members) > 1]
    if separator == " " and not all(re.search(r"\d", each) for cell in long for each in cell):
        return False
    uses = Counter(each for members in lists for each in members)
    firsts, laters = {members[0] for members in lists}, {each for cell in long for each in cell[1:]}
    recurring = sum(uses[each] > 1 for members in long for each in members)
    moving = len((firsts & laters) - {""})
    return (
        len(long) > max(1, len(lists) / 10)
        and moving >= max(1, len({members[0] for members in long}) / 10)
        and recurring > sum(map(len, long)) / 5
    )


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

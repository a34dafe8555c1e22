"""Ids and titles as they are kept."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array
from alsoliked.buffers import bytes_of, cuts_and_data
from alsoliked.errors import DataError, LimitError
from alsoliked.likes.id_codes import without_points
from alsoliked.limits import MAX_ID_LENGTH
from alsoliked.reading.values.arrow_columns import distinct, is_text, to_text
from alsoliked.reading.values.numbers import MISSING, NOT_SET
from alsoliked.text import quoted

_WHOLE = r"^-?[0-9]+(\.0+)?$"
_GAPS = ("\\N", NOT_SET)
SPREADSHEET_DIGITS = 15
_LONGEST_TITLE = 500
_STRIDE = 2**17


def read_ids(column: Any, role: str, known: set[str]) -> tuple[pa.Array, Array, set[str]]:
    """The distinct ids, each row's place among them (-1 for none), and the evidence seen."""
    ids, codes = distinct(column)
    evidence: set[str] = set()
    if pa.types.is_integer(ids.type) and (pc.max(ids).as_py() or 0) < 2**63:
        long = ids.filter(pc.greater_equal(ids.cast(pa.int64()), 10**SPREADSHEET_DIGITS))
        return *_merged(ids.cast(pa.int64()), codes), _rounding(long.cast(pa.string()))
    written = to_text(ids).cast(pa.large_string()).fill_null("")
    unique = not ids.null_count and is_text(ids)
    ids = _tidied(written)
    _refuse_long(ids, role)
    absent = pc.equal(ids, "").to_numpy(False)
    for gap_text in _GAPS:
        if _any_holds(ids, gap_text[:1].encode()):
            absent |= pc.equal(ids, gap_text).to_numpy(False)
    whole, pointed = pc.ascii_is_decimal(ids).to_numpy(False), _any_holds(ids, b".")
    if pointed or _any_holds(ids, b"-"):
        whole = pc.match_substring_regex(ids, _WHOLE).to_numpy(False)
    if whole.any() or "numbers" in known:
        # Among numbers, NULL or NaN is a gap. Among words it may be somebody's name.
        gap = ~whole
        words = pc.ascii_lower(ids.filter(gap))
        gap[~whole] = pc.is_in(words, pa.array(MISSING, ids.type)).to_numpy(False)
        evidence = {"numbers"} if whole.any() else set()
        evidence |= set() if (whole | gap).all() else {"words"}
        # What an earlier fit read as numbers must stay the same ids when words turn up.
        if "words" not in (known & {"numbers", "words"} or evidence):
            absent = gap
            if pointed:
                ids = without_points(ids)
        evidence |= _rounding(
            ids.filter(whole & (np.diff(cuts_and_data(ids)[0]) > SPREADSHEET_DIGITS))
        )
    elif not absent.all():
        evidence = {"words"}
    if "words" in evidence and _any_holds(ids, b"+"):
        _refuse_rounded(ids, role)
    if unique and not absent.any() and ids.equals(written):
        return ids, codes, evidence
    return *_merged(pc.if_else(absent, None, ids), codes), evidence


def is_gap(text: str, among_numbers: bool) -> bool:
    """Whether `read_ids` would take one trimmed text for a missing id."""
    return text in ("", *_GAPS) or (among_numbers and text.lower() in MISSING)


def _rounding(long: pa.Array) -> set[str]:
    """Evidence from ids of more digits than a spreadsheet keeps. It writes zeros for the rest."""
    if not len(long):
        return set()
    long = long.filter(pc.match_substring_regex(long, rf"^[1-9]\d{{{SPREADSHEET_DIGITS},}}$"))
    if not are_rounded(long):
        return {"whole long numbers"} if len(long) else set()
    # One id in ten ends in a zero by chance.
    return {"rounded long numbers"} if len(long) >= 3 else set()


def are_rounded(long: pa.Array) -> bool:
    ends_in_zeros = pc.match_substring_regex(long, rf"^\d{{{SPREADSHEET_DIGITS}}}0+$")
    return bool(pc.all(ends_in_zeros).as_py())


def doubt(evidence: set[str]) -> str | None:
    """Why a whole column of ids with this evidence cannot be read."""
    if "rounded long numbers" in evidence and "whole long numbers" not in evidence:
        return (
            f"has long numbers with only zeros after their {SPREADSHEET_DIGITS}th digit. A "
            "spreadsheet has rounded them, so different ids may have become one. Export the "
            "column again as text or, if they are right, put a letter before each"
        )
    return None


def _any_holds(texts: pa.Array, letter: bytes) -> bool:
    """A look at all the bytes at once, which spares millions of ids a check that none needs."""
    data = bytes_of(texts)
    return any(letter in data[at : at + _STRIDE].tobytes() for at in range(0, len(data), _STRIDE))


def _tidied(ids: pa.Array) -> pa.Array:
    data = bytes_of(ids)
    if data.min(initial=255) > ord(" ") and data.max(initial=0) < 128:
        return ids
    return _composed(pc.utf8_trim_whitespace(ids))


def _refuse_long(ids: pa.Array, role: str) -> None:
    for first in range(0, len(ids), _STRIDE):
        some = ids[first : first + _STRIDE]
        if np.diff(cuts_and_data(some)[0]).max() <= MAX_ID_LENGTH:
            continue
        lengths = pc.utf8_length(some).to_numpy()
        if lengths.max() > MAX_ID_LENGTH:
            raise LimitError(
                f"The {role} {quoted(some[lengths.argmax()])} has {lengths.max():,} characters; "
                f"the limit for an id is {MAX_ID_LENGTH:,}. Is `{role}_column` right?"
            )


def _refuse_rounded(ids: pa.Array, role: str) -> None:
    rounded = ids.filter(pc.match_substring_regex(ids, r"^[1-9][.,][0-9]{1,5}E\+[1-9][0-9]$"))
    if len(rounded):
        raise DataError(
            f"The {role} {quoted(rounded[0])} is a long number that a spreadsheet has rounded, so "
            "different ids may have become one. Export the column again as text."
        )


def ids_from_floats(ids: Any, role: str) -> Any:
    """As integers where they are whole. pandas makes floats of any column with a gap."""
    ids = pc.if_else(pc.is_nan(ids), None, ids)
    exact = 2**53 if ids.type == pa.float64() else 2**24
    if (pc.max(pc.abs(ids)).as_py() or 0) > exact:
        raise DataError(
            f"The {role} ids are floats too large to be exact, so different ids may have become "
            "one. Load the column as text or as nullable integers."
        )
    return ids.cast(pa.int64()) if pc.all(pc.equal(pc.floor(ids), ids)).as_py() else ids


def _composed(texts: pa.Array) -> pa.Array:
    """An accent is the same whether it is stored with its letter or after it."""
    # Not by Arrow's `utf8_normalize`, whose "NFC" decomposes in older versions.
    return _changed(
        texts, pc.invert(pc.string_is_ascii(texts)), partial(unicodedata.normalize, "NFC")
    )


def _changed(texts: pa.Array, marked: pa.Array, change: Callable[[str], str]) -> pa.Array:
    changed = [change(text) for text in texts.filter(marked).to_pylist()]
    return pc.replace_with_mask(texts, marked, pa.array(changed, texts.type)) if changed else texts


def _merged(values: pa.Array, codes: Array) -> tuple[pa.Array, Array]:
    """Recode after cleaning has made some distinct values equal, or null."""
    coded = values.dictionary_encode()
    if len(coded.dictionary) == len(values):
        return values, codes
    return coded.dictionary, coded.indices.fill_null(-1).to_numpy()[codes]


def read_titles(column: Any, longest: int = _LONGEST_TITLE) -> tuple[pa.Array, Array]:
    """The distinct titles, and each row's place among them (-1 for none)."""
    titles, codes = distinct(column)
    titles = to_text(titles).cast(pa.large_string()).fill_null("")
    # Amazon's catalogues write "&amp;" for "&".
    titles = _changed(
        titles,
        pc.match_substring_regex(titles, r"&#?\w+;"),
        lambda title: html.unescape(title[:5000]),
    )
    titles = pc.replace_substring_regex(titles, r"[\s\x00\x{a0}]{2,}|[\t\n\r\x00\x{a0}]", " ")
    titles = pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(titles), 0, longest)
    return _merged(pc.if_else(pc.equal(titles, ""), None, _composed(titles)), codes)

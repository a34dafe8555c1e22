"""Kinds of event, and orders' statuses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from alsoliked.arrays import Array
from alsoliked.errors import DataError
from alsoliked.likes.event_kinds import LIKES, REFUND, VOID, Kinds
from alsoliked.likes.kind_words import Vocabulary, evidence_in
from alsoliked.options.reading import UNREAD
from alsoliked.reading.values.arrow_columns import Parsed, distinct, to_text
from alsoliked.text import quoted

_MOST_WORDS = 1000
_MOST_SHOWN = 12


def read_kinds(
    column: Any, kinds: Kinds, known: set[str], columns: Mapping[str, str | int]
) -> Parsed:
    """The bit of each row's kind. `columns` has the names of all the columns that are read."""
    texts, codes = distinct(to_text(column))
    words = texts[:_MOST_WORDS].to_pylist()
    evidence = evidence_in(words)
    bits = list(map(Vocabulary(kinds, evidence | known, columns).bit, words))
    bits += [None] * (len(texts) - len(words))
    values = np.array([bit or 0 for bit in bits], np.int64)[codes]
    return Parsed(values, np.array([bit is None for bit in bits], bool)[codes], evidence)


def unknown_kinds(column: Any, rows: Array, label: str | int) -> DataError:
    """For the marked rows, whose kinds are in unknown words."""
    texts, codes = distinct(to_text(column))
    counts = np.bincount(codes[rows], minlength=len(texts))
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    shown = [f"{quoted(texts[place], 30)} ({counts[place]:,})" for place in commonest[:_MOST_SHOWN]]
    more = f" and {len(commonest) - len(shown):,} more" if len(commonest) > len(shown) else ""
    return DataError(
        f"The column {quoted(label)} has kinds of event that are not known: {', '.join(shown)}"
        f"{more}. Give each a weight with `kinds`: 1 for a like, less for an interest, 0 to leave "
        f'it out. If the column says something else, pass `kind_column` "{UNREAD}".'
    )


def quantities_for(kinds: Array, quantities: Array) -> Array:
    """A refund's amount may have either sign. That of a view or a cart does not matter."""
    amounts = np.where(kinds & (REFUND | VOID) != 0, abs(quantities), 1.0)
    return np.where(kinds & LIKES != 0, quantities, np.where(amounts > 0, amounts, 1.0))

"""The one formula behind every similarity. It is plain Python, usable without loading Numba."""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array, Rows

Terms = tuple[float, float, float, float]
# Loop 2's table: starts, items, scores, counts, each item's offset, scale and norm (3 x items),
# and the slope and damping. Without scores they follow from the counts; without either they are 1.
# It is a plain tuple because Numba takes longer to look at a named one than to answer a query.
Table = tuple[Array, Array, Array, Array, Array, tuple[float, float]]
_NO_SCORES = np.zeros(0)
_NO_COUNTS = np.zeros(0, np.uint16), np.zeros((3, 0)), (0.0, 0.0)

# What loop 2 may add to the table's rows. First, beside the sources, each one's own term and the
# origin that goes with it; both are empty if there is none. Then a table of words and its weight,
# which is 0 if there is none.
Extra = tuple[tuple[Array, Array], Table, float]
TERMS = 3
TABLE_TERM, WORDS_TERM, OWN_TERM = range(TERMS)
# Where a score comes from. An own term is either an interest or a repeat.
ORIGINS = ("items", "own", "repeat", "text", "popular")
ITEMS, OWN, REPEAT, TEXT, POPULAR = range(len(ORIGINS))

# Sums of centred ratings that are zero on paper come out as about 1e-16.
LEAST_SCORE = 1e-12
# A bound times this is still one after any rounding to float32, so a shortcut drops no candidate.
NEARLY = 1 - 1e-6


def formula(overlap: float, shared: float, norm: float, terms: Terms) -> float:
    """`norm` belongs to the candidate; `terms` to the row asked about and the similarity."""
    offset, scale, slope, damping = terms
    score = overlap / (offset + scale * norm + slope * overlap)
    return score * shared / (shared + damping) if damping else score


def as_table(rows: Rows) -> Table:
    """Rows that have their scores, or whose scores are all 1."""
    return rows.start, rows.indices, _NO_SCORES if rows.value is None else rows.value, *_NO_COUNTS

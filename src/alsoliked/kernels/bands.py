"""Bands of 64 items, which the walk treats as one where it can. This does not load Numba."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from alsoliked.arrays import INDEX, Array
from alsoliked.kernels.formula import NEARLY

BAND = 64


class Norms(NamedTuple):
    """Each item's part of a score's denominator, with two summaries that fit a processor's cache.

    Items are numbered from the most liked down, so most bands hold a single norm.
    """

    each: Array
    least: Array  # float32 per band: no more than any of its norms.
    twin: Array  # Per band: an item at or before it with the norm of all of it, or else 2^32 - 1.

    @staticmethod
    def of(each: Array) -> Norms:
        firsts = np.arange(0, len(each), BAND, dtype=INDEX)
        least, most = np.minimum.reduceat(each, firsts), np.maximum.reduceat(each, firsts)
        even = least == most
        goes_on = np.zeros_like(even)
        goes_on[1:] = even[1:] & even[:-1] & (least[1:] == least[:-1])
        twin = np.maximum.accumulate(firsts * ~goes_on)
        twin[~even] = np.iinfo(INDEX).max
        return Norms(each, (least * NEARLY).astype(np.float32), twin)

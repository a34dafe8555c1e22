"""Numbering ids in the tie order: by their likes from the most down, and then as text."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array
from alsoliked.buffers import arrow, cuts_and_data, numbers
from alsoliked.kernels import texts
from alsoliked.kernels.sorting import decimal_order
from alsoliked.likes.ids import Column, Ids
from alsoliked.likes.sparse_rows import inverse, largest_first

_FEW_TEXTS = 20_000
_LONGEST_HEAD = 64


class Numbering:
    """Made from the ids by their old codes, and their likes. Without ids, the codes are the ids."""

    def __init__(self, given: pa.Array | None, sizes: Array) -> None:
        self._given = given
        self._as_text = numbers_as_text(len(sizes)) if given is None else text_order(given)
        self.order = largest_first(self._as_text, sizes)  # The old code of each index.

    @cached_property
    def index(self) -> Array:
        """The index of each old code."""
        return inverse(self.order)

    @cached_property
    def ids(self) -> Ids:
        if self._given is None:
            return Ids(Column(self.order.view(np.int32)), self.index)
        if pa.types.is_integer(self._given.type):
            values = numbers(self._given, np.int64)
            return Ids(Column(values[self.order]), self.index[np.argsort(values)])
        cuts, data = cuts_and_data(self._given.cast(pa.large_string()))
        out = np.empty_like(cuts), np.empty(cuts[-1] - cuts[0], np.uint8)
        texts.take_texts((cuts, data), self.order, out)
        return Ids(Column(out[1], out[0]), self.index[self._as_text])


def numbers_as_text(count: int) -> Array:
    order = np.zeros(count, INDEX)
    decimal_order(order)
    return order


def text_order(ids: pa.Array) -> Array:
    """The order of ids as text. Many are sorted by their heads first, which is far quicker."""
    import pyarrow.compute as pc

    ids = ids.cast(pa.large_string())
    if len(ids) <= _FEW_TEXTS:
        return numbers(pc.sort_indices(ids), np.uint64).astype(INDEX)
    order, tied = _by_heads(ids)
    members = order[tied]
    order[tied] = members[numbers(pc.sort_indices(ids.take(arrow(members))), np.uint64)]
    return order


def _by_heads(ids: pa.Array) -> tuple[Array, Array]:
    """The order of texts by as many bytes as fit one number, and the places where that ties.

    Each byte is a digit among those that occur at its place, so a shared prefix takes no room.
    """
    source, bits = cuts_and_data(ids), len(ids).bit_length()
    seen = np.zeros((_LONGEST_HEAD, 256), bool)
    texts.mark_letters(source, seen)
    keys = np.diff(source[0]).view(np.uint64)
    may_end = np.arange(_LONGEST_HEAD) >= keys.min()  # An ended text has the digit 0.
    digits = seen.cumsum(1) - seen + may_end[:, None]
    bases = seen.sum(1) + may_end
    length = np.searchsorted(np.log2(bases).cumsum(), 63.9 - bits)
    later = np.append(np.cumprod(bases[:length][:0:-1])[::-1], 1)
    texts.add_letters(source, (digits[:length] * later[:, None]).astype(np.uint64) << bits, keys)
    keys.sort()
    order = keys.astype(INDEX)
    order &= 2**bits - 1
    keys >>= bits
    same = np.flatnonzero(keys[1:] == keys[:-1])
    tied = np.zeros(len(ids), bool)
    tied[same] = tied[same + 1] = True
    return order, np.flatnonzero(tied)

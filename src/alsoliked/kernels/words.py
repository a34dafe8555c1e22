"""The words that two items have in common."""

from __future__ import annotations

from alsoliked.arrays import Array, Sparse
from alsoliked.kernels.jit import kernel


@kernel
def common_words(
    one: Array, other: Array, wanted: Array, by_item: Sparse, most: int, out: Sparse
) -> int:
    """Write up to `most` words for each `wanted` pair, the highest first; return how many in all.

    one, other, wanted: a value per pair. by_item: each item's words, ascending.
    out: starts (pairs + 1), then words (pairs x most).
    """
    start, words = by_item
    out_start, out_words = out
    written = out_start[0] = 0
    for pair in range(len(one)):
        if wanted[pair]:
            first, second = one[pair], other[pair]
            a, b, full = start[first + 1] - 1, start[second + 1] - 1, written + most
            while a >= start[first] and b >= start[second] and written < full:
                word, its_word = words[a], words[b]
                if word == its_word:
                    out_words[written] = word
                    written += 1
                a -= word >= its_word
                b -= its_word >= word
        out_start[pair + 1] = written
    return written

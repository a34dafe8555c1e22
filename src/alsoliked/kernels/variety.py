"""Maximal marginal relevance (Carbonell and Goldstein, 1998): picks that are unlike those above."""

from __future__ import annotations

from math import isnan

from alsoliked.arrays import Array, Sparse, Weighted
from alsoliked.kernels.jit import inline_step, kernel, unsigned

_REMEMBERED = 100  # A new candidate is compared with so many of the picks before it.
_FILLER_STEP = 0.01  # Fillers have no scores, so each counts as this much less than the one before.


@inline_step
def _cosine(words: Weighted, bits: Array, one: int, other: int) -> float:
    if bits[one] & bits[other] == 0:
        return 0.0
    start, word, weight = words
    a, a_end = unsigned(start[one]), unsigned(start[one + unsigned(1)])
    b, b_end = unsigned(start[other]), unsigned(start[other + unsigned(1)])
    total = 0.0
    while a < a_end and b < b_end:
        first, second = word[a], word[b]
        total += weight[a] * weight[b] * (first == second)
        a += unsigned(first <= second)
        b += unsigned(second <= first)
    return total


@inline_step
def _is_of_a_later_sort(scores: Array, shared: Array, place: int, top: int) -> bool:
    """Items alike only in words follow those with users in common, and fillers come last."""
    if isnan(scores[place]) != isnan(scores[top]):
        return True
    return len(shared) > 0 and (shared[place] == 0) != (shared[top] == 0)


@kernel
def varied_places(
    lists: Weighted, shared: Array, asked: Array, words: Weighted, bits: Array, variety: float,
    window: int, likeness: Array, compared: Array, out: Sparse,
) -> None:  # fmt: skip
    """Write the places of each list's picks in order, as many as `out` has room for.

    Each is the one among the `window` best that are left with the highest
    (1 - variety) * score / the best score left - variety * its greatest cosine with one above.

    lists: best first. shared: beside their entries, or empty. asked: an item for each list that
    counts as above them all, or empty. words: each item's, ascending, with weights of length 1.
    bits: a number for each item, in which items with a word in common have a bit in common.
    likeness, compared: scratch, as long as the longest list.
    """
    (start, items, scores), (out_start, out_places) = lists, out
    for row in range(len(start) - 1):
        first, size, picks = start[row], start[row + 1] - start[row], out_start[row]
        top = entered = 0
        for picked in range(out_start[row + 1] - picks):
            while top < entered and compared[top] < 0:
                top += 1
            best, best_value, top_score = top, -2.0, scores[first + top]
            for each in range(top, min(size, window + picked)):
                place = first + each
                if each < entered and compared[each] < 0:  # It has been picked.
                    continue
                if _is_of_a_later_sort(scores, shared, place, first + top):
                    break
                share = scores[place] / top_score if top_score > 0 else 1.0
                if isnan(top_score):
                    share = max(1 - _FILLER_STEP * (each - top), 0.0)
                gain = (1 - variety) * share
                if gain <= best_value:  # No later one can do better.
                    break
                item = unsigned(items[place])
                if each == entered:
                    entered += 1
                    compared[each] = max(each - window + 1 - _REMEMBERED, 0)
                    likeness[each] = (
                        _cosine(words, bits, item, unsigned(asked[row])) if len(asked) else 0.0
                    )
                # Likeness only grows, so the comparing waits while this one is behind anyway.
                while compared[each] < picked and gain - variety * likeness[each] > best_value:
                    above = unsigned(items[out_places[picks + compared[each]]])
                    likeness[each] = max(likeness[each], _cosine(words, bits, item, above))
                    compared[each] += 1
                if gain - variety * likeness[each] > best_value:
                    best, best_value = each, gain - variety * likeness[each]
            out_places[picks + picked], compared[best] = first + best, -1

"""Maximal marginal relevance (Carbonell and Goldstein, 1998): picks that are unlike those above.

`above` has a row for each word and a column for each of the items that a pick is compared with:
the one asked about, and the last 15 picks. So one weighted sum of rows gives all of its cosines.
"""

from __future__ import annotations

from math import inf, isnan

from alsoliked.arrays import Array, Sparse, Weighted
from alsoliked.kernels.jit import inline_step, kernel, unsigned
from alsoliked.kernels.processor import RUN, greatest_sum

_REMEMBERED = RUN - 1  # The last column is for the item asked about.
_FILLER_STEP = 0.01  # Fillers have no scores, so each counts as this much less than the one before.
_MOST_LEAD = 2.0  # Beside a top score that is far ahead, all the others would look the same.
_PICKED = inf  # In place of a likeness.


@inline_step
def _put(words: Weighted, item: int, factor: float, above: Array, column: int) -> None:
    start, word, weight = words
    for place in range(unsigned(start[item]), unsigned(start[item + unsigned(1)])):
        above[word[place], unsigned(column)] = factor * weight[place]


@inline_step
def _end_of_tier(scores: Array, shared: Array, top: int, end: int) -> int:
    """Items alike only in words follow those with users in common, and fillers come last."""
    last = end - 1  # From the end, as most lists have one tier.
    while isnan(scores[last]) != isnan(scores[top]) or (
        len(shared) > 0 and (shared[last] == 0) != (shared[top] == 0)
    ):
        last -= 1
    return last + 1


@inline_step
def _next_pick(
    lists: Weighted, first: int, top: int, end: int, full_score: float, words: Weighted,
    variety: float, above: Array, likeness: Array,
) -> int:  # fmt: skip
    """The best of the places `top:end`. `likeness` starts at the place `first`."""
    (_, items, scores), (start, word, weight) = lists, words
    best, best_value, is_filler = top, -2.0, isnan(scores[top])
    scale = (1 - variety) / full_score if full_score > 0 else 0.0
    for place in range(top, end):
        gain = scale * scores[unsigned(place)]
        if is_filler:
            gain = (1 - variety) * max(1 - _FILLER_STEP * (place - top), 0.0)
        if gain <= best_value:  # No later one can do better.
            break
        each = unsigned(place - first)
        # A likeness only grows, so an old one is enough to rule a candidate out.
        if gain - variety * likeness[each] > best_value:
            item = items[unsigned(place)]
            likeness[each] = greatest_sum(
                above, word, weight, start[item], start[item + unsigned(1)]
            )
            if gain - variety * likeness[each] > best_value:
                best, best_value = place, gain - variety * likeness[each]
    return best


@kernel
def varied_places(
    lists: Weighted, shared: Array, asked: Array, words: Weighted, variety: float, window: int,
    above: Array, likeness: Array, out: Sparse,
) -> None:  # fmt: skip
    """Write the places of each list's picks in order, as many as `out` has room for.

    Each is the one among the `window` best that are left with the highest
    (1 - variety) * score / the top score - variety * its greatest cosine with one above.
    The top score counts as no more than twice the best that is left.

    variety: above 0. lists: best first. shared: beside their entries, or empty.
    asked: an item for each list, or empty. words: each item's, with float32 weights of length 1.
    above: float32 zeros, words x RUN, and left so. likeness: scratch, as long as the longest list.
    """
    (start, items, scores), (out_start, picks) = lists, out
    for row in range(len(start) - 1):
        first, last, first_pick = start[row], start[row + 1], out_start[row]
        top, end, count = first, first, out_start[row + 1] - first_pick
        top_score = 0.0
        for each in range(unsigned(last - first)):
            likeness[each] = 0.0
        if len(asked):
            _put(words, asked[row], 1.0, above, _REMEMBERED)
        for picked in range(count):
            while likeness[top - first] == _PICKED:
                top += 1
            if top >= end:
                end, top_score = _end_of_tier(scores, shared, top, last), scores[top]
            full_score = min(top_score, _MOST_LEAD * scores[top])
            reach = min(end, first + window + picked)
            best = _next_pick(lists, first, top, reach, full_score, words, variety, above, likeness)
            picks[first_pick + picked], likeness[best - first] = best, _PICKED
            if picked >= _REMEMBERED:  # A pick is forgotten, and with it the old likenesses.
                _put(
                    words,
                    items[picks[first_pick + picked - _REMEMBERED]],
                    0.0,
                    above,
                    picked % _REMEMBERED,
                )
                for each in range(top - first, reach - first):
                    likeness[each] = _PICKED if likeness[each] == _PICKED else 0.0
            _put(words, items[best], 1.0, above, picked % _REMEMBERED)
        for picked in range(max(count - _REMEMBERED, 0), count):
            _put(words, items[picks[first_pick + picked]], 0.0, above, picked % _REMEMBERED)
        if len(asked):
            _put(words, asked[row], 0.0, above, _REMEMBERED)

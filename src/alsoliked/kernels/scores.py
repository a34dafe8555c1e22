"""Loop 2: add up a few weighted rows of a table, and keep the best few that are allowed.

Named for item-based scores: a user's `sources` are the items they liked, and `table` holds each
item's neighbours. An empty array of weights or boosts stands for all ones.
`sums` has one value per item; it is zero, and every kernel here leaves it so.
"""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array, Sparse, Weighted
from alsoliked.kernels.best import key_index, key_score, make_key, narrow, sort_best
from alsoliked.kernels.entries import compiled_formula, entry
from alsoliked.kernels.formula import ITEMS, NEARLY, POPULAR, TEXT, Extra, Table
from alsoliked.kernels.jit import inline_step, kernel, signed, unsigned
from alsoliked.kernels.processor import prefetch

_AHEAD = 3
_MOST_FETCHED = 128
_TINY = 1e-44  # Near zero, float32 rounds by this much and not by a share.


@inline_step
def _mark(rows: Sparse, row: int, sums: Array, value: float) -> None:
    start, items = rows
    for place in range(unsigned(start[row]), unsigned(start[row + 1])):
        sums[items[place]] = value


@inline_step
def _add_rows(sources: Weighted, user: int, table: Table, factor: float, sums: Array) -> None:
    source_start, source, weights = sources
    start, items, scores, shared, terms, shape = table
    end = len(source) - 1
    for link in range(source_start[user], source_start[user + 1]):
        prefetch(start, source[unsigned(min(link + 2 * _AHEAD, end))])
        row = unsigned(source[unsigned(min(link + _AHEAD, end))])
        for place in range(
            start[row], min(start[row + unsigned(1)], start[row] + _MOST_FETCHED), 16
        ):
            prefetch(items, place)
            if len(scores):
                prefetch(scores, place)
                prefetch(scores, place + 8)
            elif len(shared):
                prefetch(shared, place)
        row = unsigned(source[unsigned(link)])
        weight = factor * weights[link] if len(weights) else factor
        first, last = unsigned(start[row]), unsigned(start[row + unsigned(1)])
        # The cases of `entry`, settled outside the loop that takes most of the time.
        if len(scores):
            for place in range(first, last):
                sums[items[place]] += weight * scores[place]
        elif len(shared):
            of_row, norms = (terms[0, row], terms[1, row], shape[0], shape[1]), terms[2]
            for place in range(first, last):
                item, count = items[place], float(shared[place])
                sums[item] += weight * compiled_formula(count, count, norms[item], of_row)
        else:
            for place in range(first, last):
                sums[items[place]] += weight


@inline_step
def _fill(
    seen: Sparse, user: int, popular: Array, blocked: Array, k: int, sums: Array, out: Weighted,
    r: int,
) -> None:  # fmt: skip
    """Lengthen row r, the last of `out`, to k with popular items that are scored NaN."""
    start, items, scores = out
    end, full = start[r + 1], start[r] + k
    if end < full and len(popular):
        _mark(seen, user, sums, 1.0)
        _mark((start, items), r, sums, 1.0)
        for item in popular:
            if sums[item] == 0 and (len(blocked) == 0 or not blocked[item]):
                items[unsigned(end)], scores[unsigned(end)] = item, np.nan
                end += 1
                if end == full:
                    break
        _mark(seen, user, sums, 0.0)
        _mark((start, items), r, sums, 0.0)
        start[r + 1] = end


@inline_step
def _take_rows(
    sources: Weighted, user: int, table: Table, boost: Array, blocked: Array, k: int, sums: Array,
    keys: Array, kept: int, bar: float, origin_of: Array | None, origin: int,
) -> tuple[int, float]:  # fmt: skip
    """Walk the rows again, taking each sum the first time it is met and leaving a zero.

    Goes on from `kept` candidates in `keys` and the `bar` that they set, and returns the two.
    """
    source_start, source, _ = sources
    start, items = table[:2]
    for link in range(unsigned(source_start[user]), unsigned(source_start[user + 1])):
        row = unsigned(source[link])
        begin, end = start[row], start[row + unsigned(1)]
        while begin < end:
            # The first few set a bar that most of the others fall short of.
            stop = min(end, begin + (_MOST_FETCHED if bar else 3 * k + 2))
            for place in range(unsigned(begin), unsigned(stop)):
                item = items[place]
                score = sums[item] * boost[item] if len(boost) else sums[item]
                sums[item] = 0
                if score > bar and (len(blocked) == 0 or not blocked[item]):
                    keys[unsigned(kept)] = make_key(score, item)
                    kept += 1
                    if origin_of is not None:
                        origin_of[item] = origin
            if kept > (3 * k + 2 if bar else 2 * k):
                kept, floor = narrow(keys, kept, kept, k)
                bar = max(key_score(floor) * NEARLY - _TINY, 0.0)
            begin = stop
    return kept, bar


@inline_step
def _take_own(
    sources: Weighted, user: int, own_term: tuple[Array, Array], boost: Array, blocked: Array,
    sums: Array, keys: Array, origin_of: Array,
) -> int:  # fmt: skip
    """Take the sums of the sources that have an own term. They come first, so there is no bar."""
    (source_start, source, _), (own, own_origin) = sources, own_term
    kept = signed(0)
    for link in range(source_start[user], source_start[user + 1] if len(own) else 0):
        item = source[link]
        if own[link]:
            total, sums[item] = sums[item], 0
            score = total * boost[item] if len(boost) else total
            if score > 0 and (len(blocked) == 0 or not blocked[item]):
                keys[unsigned(kept)] = make_key(score, item)
                kept += 1
                origin_of[item] = own_origin[link] if 2 * own[link] > total else ITEMS
    return kept


@inline_step
def _best_with_extra(
    sources: Weighted, seen: Sparse, user: int, table: Table, extra: Extra, boost: Array,
    blocked: Array, k: int, sums: Array, keys: Array, origin_of: Array,
) -> int:  # fmt: skip
    """Add up every term. Returns how many of the best are in `keys`, in order."""
    (source_start, source, _), (own_term, words, text) = sources, extra
    own, _ = own_term
    _add_rows(sources, user, table, 1.0, sums)
    if text:
        _add_rows(sources, user, words, text, sums)
    for link in range(source_start[user], source_start[user + 1] if len(own) else 0):
        sums[source[link]] += own[link]
    _mark(seen, user, sums, 0.0)
    kept = _take_own(sources, user, own_term, boost, blocked, sums, keys, origin_of)
    kept, bar = _take_rows(
        sources, user, table, boost, blocked, k, sums, keys, kept, 0.0, origin_of, signed(ITEMS)
    )
    if text:  # The sums that are left are of words alone.
        kept, bar = _take_rows(
            sources, user, words, boost, blocked, k, sums, keys, kept, bar, origin_of, signed(TEXT)
        )
    return sort_best(keys, kept, kept, k)


@inline_step
def _take_top(table: Table, row: int, blocked: Array, k: int, keys: Array) -> int:
    """Put the best k in `keys`, from a row that is best first and is all there is to add."""
    start, items = table[:2]
    kept = signed(0)
    for place in range(unsigned(start[row]), unsigned(start[row + unsigned(1)])):
        item = items[place]
        keys[unsigned(kept)] = make_key(entry(table, row, place), item)
        kept += len(blocked) == 0 or not blocked[item]
        if kept == k:
            break
    return kept


@inline_step
def _fetch_start(sources: Weighted, later: int, sooner: int, table: Table) -> None:
    """Ask for where one user's first row starts, and for the top of another's."""
    source_start, source, _ = sources
    start, items, scores = table[:3]
    end = len(source) - 1
    prefetch(start, source[unsigned(min(source_start[unsigned(later)], end))])
    place = start[source[unsigned(min(source_start[unsigned(sooner)], end))]]
    prefetch(items, place)
    prefetch(scores, place)
    prefetch(scores, place + 8)


@inline_step
def _has_one_row(sources: Weighted, seen: Sparse, user: int) -> bool:
    """Whether a user has one source, of full weight, and has seen nothing else."""
    (start, source, weights), (seen_start, seen_item) = sources, seen
    first, others = start[user], seen_start[user + 1] - seen_start[user]
    if start[user + 1] - first != 1 or (len(weights) and weights[first] != 1):
        return False
    return others == 0 or (others == 1 and seen_item[seen_start[user]] == source[first])


@kernel
def best_scores(
    users: Array,
    sources: Weighted,
    seen: Sparse,
    table: Table,
    ordered: bool,
    extra: Extra | None,
    boost: Array,
    popular: Array,
    blocked: Array,
    k: int,
    sums: Array,
    keys: Array,
    out: Weighted,
    origins: tuple[Array, Array] | None,
) -> int:
    """Write each user's best k items with a positive score, then fillers; return how many in all.

    users: rows of `sources` and `seen`. ordered: whether the table's rows are items'
    neighbours: best first, all positive, and without the item itself.
    keys: see `key_space`. out: starts (users + 1), then items and float32 scores (users x k).
    origins: goes with `extra`. A uint8 per item to work in, and one per place in `out` to write.
    """
    source_start, source, _ = sources
    out_start, out_item, out_score = out
    written = out_start[0] = 0
    for r in range(len(users)):
        # Each of these fetches needs the one before, which an earlier turn asked for.
        last = len(users) - 1
        prefetch(source_start, users[unsigned(min(r + 4 * _AHEAD, last))])
        prefetch(source, source_start[unsigned(users[unsigned(min(r + 3 * _AHEAD, last))])])
        if r + 2 * _AHEAD <= last and len(source):
            _fetch_start(
                sources, users[unsigned(r + 2 * _AHEAD)], users[unsigned(r + _AHEAD)], table
            )
        user = users[unsigned(r)]
        if extra is not None and origins is not None:
            origin_of, out_origin = origins
            kept = _best_with_extra(
                sources, seen, user, table, extra, boost, blocked, k, sums, keys, origin_of
            )
            for place in range(k):
                out_origin[written + place] = POPULAR
            for place in range(kept):
                out_origin[written + place] = origin_of[key_index(keys[place])]
        elif ordered and not len(boost) and _has_one_row(sources, seen, user):
            kept = _take_top(table, unsigned(source[source_start[user]]), blocked, k, keys)
        else:
            _add_rows(sources, user, table, 1.0, sums)
            _mark(seen, user, sums, 0.0)
            kept, _bar = _take_rows(
                sources, user, table, boost, blocked, k, sums, keys, signed(0), 0.0, None, signed(0)
            )
            kept = sort_best(keys, kept, kept, k)
        for place in range(unsigned(kept)):
            out_item[unsigned(written)] = key_index(keys[place])
            out_score[unsigned(written)] = key_score(keys[place])
            written += 1
        out_start[r + 1] = written
        _fill(seen, user, popular, blocked, k, sums, out, r)
        written = out_start[r + 1]
    return written


@kernel
def fill_up(
    picks: Weighted, seen: Sparse, popular: Array, blocked: Array, k: int, sums: Array,
    out: Weighted,
) -> int:  # fmt: skip
    """Copy each row of picks to `out`, with fillers; return how many in all. `seen` has as many."""
    start, items, scores = picks
    out_start, out_item, out_score = out
    out_start[0] = 0
    for r in range(len(start) - 1):
        out_start[r + 1] = out_start[r]
        for place in range(start[r], start[r + 1]):
            out_item[out_start[r + 1]], out_score[out_start[r + 1]] = items[place], scores[place]
            out_start[r + 1] += 1
        _fill(seen, r, popular, blocked, k, sums, out, r)
    return out_start[len(start) - 1]

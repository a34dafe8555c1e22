"""Loop 2: add up a few weighted rows of a table, and keep the best few that are allowed.

Named for item-based scores: a user's `sources` are the items they liked, and `table` holds each
item's neighbours. An empty array of weights, scores or boosts stands for all ones.
`sums` has one value per item; it is zero, and every kernel here leaves it so.
"""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array
from alsoliked.kernels.best import key_index, key_score, make_key, narrow, sort_best
from alsoliked.kernels.jit import kernel, prefetch, step, unsigned
from alsoliked.kernels.overlap import Sparse

Weighted = tuple[Array, ...]  # Starts, indices and values.


@step
def _mark(rows: Sparse, row: int, sums: Array, value: float) -> None:
    start, items = rows
    for place in range(unsigned(start[row]), unsigned(start[row + 1])):
        sums[items[place]] = value


@step
def _add_rows(sources: Weighted, user: int, table: Weighted, most: int, sums: Array) -> None:
    source_start, source, weights = sources
    start, items, scores = table
    end = len(source) - 1
    for link in range(source_start[user], source_start[user + 1]):
        prefetch(start, source[unsigned(min(link + 4, end))])
        row = unsigned(source[unsigned(min(link + 2, end))])
        for place in range(start[row], min(start[row + unsigned(1)], start[row] + 128), 16):
            prefetch(items, place)
            prefetch(scores, place)
            prefetch(scores, place + 8)
        row = unsigned(source[unsigned(link)])
        weight = weights[link] if len(weights) else 1.0
        last = min(start[row + unsigned(1)], start[row] + most)
        for place in range(unsigned(start[row]), unsigned(last)):
            sums[items[place]] += weight * scores[place] if len(scores) else weight


@kernel
def best_scores(
    users: Array,
    sources: Weighted,
    seen: Sparse,
    table: Weighted,
    ordered: bool,
    boost: Array,
    blocked: Array,
    k: int,
    sums: Array,
    keys: Array,
    out: Weighted,
) -> int:
    """Write each user's best k items with a positive score, and return how many in all.

    users: rows of `sources` and `seen`. ordered: whether the table's rows are best first.
    keys: see `key_space`. out: starts (users + 1), then items and float32 scores (users x k).
    """
    source_start, source, weights = sources
    start, items, _ = table
    out_start, out_item, out_score = out
    written = out_start[0] = 0
    for r in range(len(users)):
        user = users[r]
        first, last = source_start[user], source_start[user + 1]
        most = len(sums)
        if ordered and last - first == 1 and len(boost) + len(blocked) + len(weights) == 0:
            most = k + seen[0][user + 1] - seen[0][user]  # The top of that one row is the answer.
        _add_rows(sources, user, table, most, sums)
        _mark(seen, user, sums, 0.0)
        # Walk the rows again, taking each sum the first time it is met and leaving a zero.
        kept, bar = np.int64(0), 0.0
        for link in range(first, last):
            row = unsigned(source[unsigned(link)])
            end = min(start[row + unsigned(1)], start[row] + most)
            for place in range(unsigned(start[row]), unsigned(end)):
                item = items[place]
                score = sums[item] * boost[item] if len(boost) else sums[item]
                sums[item] = 0
                if kept < 2 * k + 12 and bar == 0:
                    keys[unsigned(kept)] = make_key(score, item)
                    kept += (score > 0) & (len(blocked) == 0 or not blocked[item])
                elif score > bar and (len(blocked) == 0 or not blocked[item]):
                    keys[unsigned(kept)] = make_key(score, item)
                    kept += 1
                    if kept > 2 * k + 11:
                        kept, floor = narrow(keys, kept, k)
                        bar = key_score(floor) * (1 - 1e-6)
        for place in range(sort_best(keys, kept, k)):
            out_item[unsigned(written)] = key_index(keys[place])
            out_score[unsigned(written)] = key_score(keys[place])
            written += 1
        out_start[r + 1] = written
    return written


@kernel
def fill_up(
    users: Array, picks: Weighted, seen: Sparse, popular: Array, blocked: Array, k: int,
    sums: Array, out: Weighted,
) -> int:  # fmt: skip
    """Copy each user's picks to `out`, then add popular items, scored NaN, to make k.

    picks: a row for each of `users`, which are rows of `seen`. Returns the length of `out`.
    """
    start, items, scores = picks
    out_start, out_item, out_score = out
    written = out_start[0] = 0
    for r in range(len(users)):
        full = written + k
        for place in range(unsigned(start[r]), unsigned(start[r + 1])):
            out_item[unsigned(written)], out_score[unsigned(written)] = items[place], scores[place]
            written += 1
        if written < full:
            _mark(seen, users[r], sums, 1.0)
            _mark((start, items), r, sums, 1.0)
            for item in popular:
                if sums[item] == 0 and (len(blocked) == 0 or not blocked[item]):
                    out_item[unsigned(written)], out_score[unsigned(written)] = item, np.nan
                    written += 1
                    if written == full:
                        break
            _mark(seen, users[r], sums, 0.0)
            _mark((start, items), r, sums, 0.0)
        out_start[r + 1] = written
    return written


@kernel
def explain(
    users: Array, picks: Weighted, sources: Weighted, table: Weighted, boost: Array, most: int,
    sums: Array, rest: Array, out: Weighted,
) -> int:  # fmt: skip
    """Find the largest `most` positive parts of each pick's score, largest first.

    rest: zeros, one per pick, to which the other parts are added.
    out: starts (picks + 1), then sources and float32 parts, with room for min(most, the user's
    sources) per pick. Returns the length of `out`.
    """
    pick_start, pick_item, pick_score = picks
    source_start, source, weights = sources
    start, items, scores = table
    out_start, out_source, out_part = out
    written = out_start[0] = 0
    for r in range(len(users)):
        first, last = source_start[users[r]], source_start[users[r] + 1]
        room = min(most, last - first)
        # Each pick gets `room` places. Its sum holds its number, and its start its count so far.
        for pick in range(pick_start[r], pick_start[r + 1]):
            sums[pick_item[pick]] = 0 if np.isnan(pick_score[pick]) else pick + 1
            out_start[pick + 1] = 0
        for link in range(first, last):
            row = unsigned(source[unsigned(link)])
            for place in range(unsigned(start[row]), unsigned(start[row + unsigned(1)])):
                if sums[items[place]] == 0:
                    continue
                pick = int(sums[items[place]]) - 1
                part = weights[link] if len(weights) else 1.0
                part *= scores[place] if len(scores) else 1.0
                part *= boost[items[place]] if len(boost) else 1.0
                top = written + (pick - pick_start[r]) * room
                slot = top + out_start[pick + 1]
                if part <= 0 or (slot == top + room and np.float32(part) <= out_part[slot - 1]):
                    rest[pick] += part
                    continue
                if slot == top + room:
                    slot -= 1
                    rest[pick] += out_part[slot]
                else:
                    out_start[pick + 1] += 1
                while slot > top and out_part[slot - 1] < np.float32(part):
                    out_part[slot], out_source[slot] = out_part[slot - 1], out_source[slot - 1]
                    slot -= 1
                out_part[slot], out_source[slot] = part, row
        top = written
        for pick in range(pick_start[r], pick_start[r + 1]):
            sums[pick_item[pick]] = 0
            for slot in range(top, top + out_start[pick + 1]):
                out_part[written], out_source[written] = out_part[slot], out_source[slot]
                written += 1
            out_start[pick + 1] = written
            top += room
    return written

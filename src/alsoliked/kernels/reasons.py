"""Taking the scores of loop 2 apart again. The arguments are as in `scores`."""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array, Weighted
from alsoliked.kernels.entries import entry
from alsoliked.kernels.formula import Table
from alsoliked.kernels.jit import kernel, unsigned


@kernel
def explain(
    users: Array, picks: Weighted, sources: Weighted, table: Table, boost: Array, unnamed: Array,
    most: int, sums: Array, rest: Array, out: Weighted,
) -> int:  # fmt: skip
    """Find the largest `most` positive parts of each pick's score, largest first.

    unnamed: marks on the sources that are never a reason; empty if there are none.
    rest: zeros, one per pick, to which the other parts are added.
    out: starts (picks + 1), then places in `sources` and float32 parts, with room for
    min(most, the user's sources) per pick. Returns the length of `out`.
    """
    pick_start, pick_item, pick_score = picks
    source_start, source, weights = sources
    start, items = table[:2]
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
            named = len(unnamed) == 0 or not unnamed[row]
            for place in range(unsigned(start[row]), unsigned(start[row + unsigned(1)])):
                if sums[items[place]] == 0:
                    continue
                pick = int(sums[items[place]]) - 1
                part = weights[link] if len(weights) else 1.0
                part *= entry(table, row, place)
                part *= boost[items[place]] if len(boost) else 1.0
                top = written + (pick - pick_start[r]) * room
                slot = top + out_start[pick + 1]
                outdone = slot == top + room and np.float32(part) <= out_part[slot - 1]
                if part <= 0 or outdone or not named:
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
                out_part[slot], out_source[slot] = part, link
        top = written
        for pick in range(pick_start[r], pick_start[r + 1]):
            sums[pick_item[pick]] = 0
            for slot in range(top, top + out_start[pick + 1]):
                out_part[written], out_source[written] = out_part[slot], out_source[slot]
                written += 1
            out_start[pick + 1] = written
            top += room
    return written

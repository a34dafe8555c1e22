"""Taking the scores of loop 2 apart again. The arguments are as in `scores`."""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array, Weighted
from alsoliked.kernels.entries import entry
from alsoliked.kernels.formula import OWN_TERM, TABLE_TERM, TERMS, WORDS_TERM, Extra, Table
from alsoliked.kernels.jit import inline_step, kernel, signed, unsigned

# Where a user's reasons go: the first pick, the first place in `out`, and the places for each pick.
# Then the value that a part must be above.
Room = tuple[int, int, int, float]


@inline_step
def _offer(
    part: float, reason: int, named: bool, pick: int, room: Room, rest: Array, out: Weighted
) -> None:
    """Keep a part among a pick's largest, or add it to the rest."""
    first_pick, first_place, places, least = room
    out_start, out_reason, out_part = out
    top = first_place + (pick - first_pick) * places
    slot = top + out_start[pick + 1]
    outdone = slot == top + places and np.float32(part) <= out_part[slot - 1]
    if part <= least or part == 0 or outdone or not named:
        rest[pick] += part
        return
    if slot == top + places:
        slot -= 1
        rest[pick] += out_part[slot]
    else:
        out_start[pick + 1] += 1
    while slot > top and out_part[slot - 1] < np.float32(part):
        out_part[slot], out_reason[slot] = out_part[slot - 1], out_reason[slot - 1]
        slot -= 1
    out_part[slot], out_reason[slot] = part, reason


@inline_step
def _offer_rows(
    sources: Weighted, user: int, table: Table, factor: float, term: int, boost: Array,
    unnamed: Array, sums: Array, room: Room, rest: Array, out: Weighted,
) -> None:  # fmt: skip
    source_start, source, weights = sources
    start, items = table[:2]
    for link in range(source_start[user], source_start[user + 1]):
        row = unsigned(source[unsigned(link)])
        named = len(unnamed) == 0 or not unnamed[row]
        for place in range(unsigned(start[row]), unsigned(start[row + unsigned(1)])):
            if sums[items[place]] == 0:
                continue
            part = factor * weights[link] if len(weights) else factor
            part *= entry(table, row, place)
            part *= boost[items[place]] if len(boost) else 1.0
            pick = int(sums[items[place]]) - 1
            _offer(part, term * len(source) + link, named, pick, room, rest, out)


@kernel
def explain(
    users: Array, picks: Weighted, sources: Weighted, table: Table, extra: Extra | None,
    boost: Array, unnamed: Array, most: int, least: float, sums: Array, rest: Array, out: Weighted,
) -> int:  # fmt: skip
    """Find the largest parts above `least` of each pick's score, largest first.

    unnamed: marks on the sources that are never a reason; empty if there are none.
    rest: zeros, one per pick, to which the other parts are added.
    out: starts (picks + 1), then reasons and float32 parts, with room for `most` per pick, or for
    as many parts as its user's sources can give. A reason is its term times the length of
    the sources, plus its place among them. Returns the length of `out`.
    """
    pick_start, pick_item, pick_score = picks
    source_start, source, _ = sources
    out_start, out_reason, out_part = out
    written = out_start[0] = 0
    for r in range(len(users)):
        user = users[r]
        first, last = source_start[user], source_start[user + 1]
        places = min(most, (last - first) * (1 if extra is None else TERMS))
        room = (pick_start[r], signed(written), places, least)
        # Each pick's sum holds its number, and its start its count of reasons so far.
        for pick in range(pick_start[r], pick_start[r + 1]):
            sums[pick_item[pick]] = 0 if np.isnan(pick_score[pick]) else pick + 1
            out_start[pick + 1] = 0
        term = signed(TABLE_TERM)
        _offer_rows(sources, user, table, 1.0, term, boost, unnamed, sums, room, rest, out)
        if extra is not None:
            (own, _), words, text = extra
            if text:
                term = signed(WORDS_TERM)
                _offer_rows(sources, user, words, text, term, boost, unnamed, sums, room, rest, out)
            for link in range(first, last if len(own) else 0):
                if sums[source[link]]:
                    part = own[link] * (boost[source[link]] if len(boost) else 1.0)
                    pick = int(sums[source[link]]) - 1
                    _offer(part, OWN_TERM * len(source) + link, True, pick, room, rest, out)
        top = written
        for pick in range(pick_start[r], pick_start[r + 1]):
            sums[pick_item[pick]] = 0
            for slot in range(top, top + out_start[pick + 1]):
                out_part[written], out_reason[written] = out_part[slot], out_reason[slot]
                written += 1
            out_start[pick + 1] = written
            top += places
    return written

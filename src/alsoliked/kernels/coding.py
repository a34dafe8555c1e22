"""Numbering texts through a hash table, fetched ahead so that millions of ids stay cheap."""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array
from alsoliked.kernels.jit import kernel, prefetch, signed, step, unsigned, word

_AHEAD = 8
_ODD = np.uint64(0x9E3779B97F4A7C15)


@step
def _piece(data: Array, first: int, size: int, place: int) -> int:
    """Up to eight of a text's bytes from `place` on. Its last piece may overlap the one before."""
    if size >= 8:
        return word(data, first + min(place, size - 8))
    piece = unsigned(0)
    for at in range(unsigned(first), unsigned(first + size)):
        piece = piece << unsigned(8) | unsigned(data[at])
    return piece


@kernel
def code_texts(
    cuts: Array, data: Array, seed: int, slots: Array, known_cuts: Array, known_data: Array,
    known: int, codes: Array,
) -> int:  # fmt: skip
    """Give each text the number of the equal known one, or add it. Returns how many are known.

    slots: pairs of int64, a power of two of them and never half full; zero where free. The first
        has 31 bits of a hash above the text's number + 1, the second is where the text starts.
    known_cuts, known_data: with room for all the texts. codes: int32, one per text.
    """
    for row in range(len(codes)):
        first, size = cuts[row], cuts[row + 1] - cuts[row]
        mixed = unsigned(seed + size) * _ODD
        for place in range(0, size, 8):
            mixed = (mixed ^ _piece(data, first, size, place)) * _ODD
            mixed ^= mixed >> unsigned(32)
        codes[row] = mixed * _ODD >> unsigned(33)
    mask, last = len(slots) - 2, len(codes) - 1
    for row in range(len(codes)):
        prefetch(slots, 2 * codes[min(row + 2 * _AHEAD, last)] & mask)
        slot = unsigned(2 * codes[min(row + _AHEAD, last)] & mask)
        prefetch(known_cuts, slots[slot] & 0xFFFFFFFF)
        prefetch(known_data, slots[slot + unsigned(1)])
        mark, first, size = signed(codes[row]), cuts[row], cuts[row + 1] - cuts[row]
        slot = 2 * mark & mask
        while slots[slot]:
            start, code = slots[slot + 1], (slots[slot] & 0xFFFFFFFF) - 1
            if slots[slot] >> 32 == mark and known_cuts[code + 1] - start == size:
                place = 0
                while place < size and _piece(data, first, size, place) == _piece(
                    known_data, start, size, place
                ):
                    place += 8
                if place >= size:
                    break
            slot = (slot + 2) & mask
        if not slots[slot]:
            start = known_cuts[known]
            for place in range(size):
                known_data[unsigned(start + place)] = data[unsigned(first + place)]
            known += 1
            slots[slot], slots[slot + 1], known_cuts[known] = (
                mark << 32 | known,
                start,
                start + size,
            )
        codes[row] = (slots[slot] & 0xFFFFFFFF) - 1
    return known

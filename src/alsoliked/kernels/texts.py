"""Millions of short texts: numbering, hashing, ordering and moving them.

Texts are UTF-8 `data` cut at `cuts`, as Arrow keeps them.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from alsoliked.arrays import Array
from alsoliked.kernels.jit import inline_step, kernel, signed, step, unsigned
from alsoliked.kernels.processor import RUN, copy_run, prefetch, word

Texts = tuple[Array, Array]

_AHEAD = 16
_LOW = 0xFFFFFFFF
_HASH_BITS = 31
_ODD = np.uint64(0x9E3779B97F4A7C15)


def scrambled(values: Any) -> Any:
    """Mix the bits of a uint64, or of each in an array."""
    values = values * _ODD
    values ^= values >> np.uint64(29)
    return values


_scrambled = step(scrambled)


@inline_step
def _piece(data: Array, first: int, left: int) -> int:
    """The next eight of a text's bytes, or as many as are left, as one number."""
    if first + 8 <= len(data):
        return word(data, first) << unsigned(8 * max(8 - left, 0))
    piece = unsigned(0)
    for place in range(first, first + min(left, 8)):
        piece = piece >> unsigned(8) | unsigned(data[place]) << unsigned(56)
    return piece


@inline_step
def _home(slots: Array, mark: int) -> int:
    """Where the search for a hash starts. Slots are in the order of their hashes, nearly."""
    return mark * len(slots) >> _HASH_BITS


@inline_step
def _hash(data: Array, first: int, size: int, seed: int) -> int:
    mixed = unsigned(seed + size) * _ODD
    for at in range(0, size, 8):
        mixed = (mixed ^ _piece(data, first + at, size - at)) * _ODD
        mixed ^= mixed >> unsigned(32)
    return mixed * _ODD >> unsigned(64 - _HASH_BITS)


@inline_step
def _probe(slots: Array, slot: int, mark: int) -> int:
    """The first slot from this one on that is free or has this hash."""
    while (slots[unsigned(slot)] != 0) & (slots[unsigned(slot)] >> 32 != mark):
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inline_step
def _is_known_as(data: Array, first: int, size: int, known: Texts, code: int) -> bool:
    cuts, other = known
    start = cuts[unsigned(code)]
    if cuts[unsigned(code + 1)] - start != size:
        return False
    at = 0
    while at < size and _piece(data, first + at, size - at) == _piece(other, start + at, size - at):
        at += 8
    return at >= size


@kernel
def code_texts(
    texts: Texts, seed: int, slots: Array, known: Texts, count: int, work: Array, codes: Array
) -> int:
    """Give each text the number of the equal known one, or add it. Returns how many are known.

    slots: a power of two of them, never full. Each is 0, or a hash above a text's number + 1.
    known: the first `count` texts, with room for all. work, codes: int64 and int32, one per text.
    """
    (cuts, data), (known_cuts, known_data), total = texts, known, len(codes)
    for row in range(unsigned(total)):
        codes[row] = _hash(data, cuts[row], cuts[row + unsigned(1)] - cuts[row], seed)
    # A text needs three fetches in turn: its slot, its cut, its bytes. Each is asked for early.
    for turn in range(total + 3 * _AHEAD):
        if turn < total:
            prefetch(slots, _home(slots, signed(codes[unsigned(turn)])))
        row = unsigned(turn - _AHEAD)  # Before the first row, this wraps to beyond the last.
        if row < unsigned(total):
            work[row] = _probe(slots, _home(slots, signed(codes[row])), signed(codes[row]))
            prefetch(known_cuts, slots[unsigned(work[row])] & _LOW)
        row = unsigned(turn - 2 * _AHEAD)
        if row < unsigned(total):
            after = slots[unsigned(work[row])] & _LOW
            prefetch(known_data, known_cuts[unsigned(max(after - 1, 0))])
            prefetch(known_data, known_cuts[unsigned(after)])
        row = unsigned(turn - 3 * _AHEAD)
        if row < unsigned(total):
            mark, first, size = signed(codes[row]), cuts[row], cuts[row + unsigned(1)] - cuts[row]
            slot = _probe(slots, work[row], mark)
            code = (slots[unsigned(slot)] & _LOW) - 1
            while code >= 0 and not _is_known_as(data, first, size, known, code):
                slot = _probe(slots, (slot + 1) & (len(slots) - 1), mark)
                code = (slots[unsigned(slot)] & _LOW) - 1
            if code < 0:
                code, start = count, known_cuts[unsigned(count)]
                count += 1
                _copy(data, first, size, known_data, start)
                slots[unsigned(slot)] = mark << 32 | count
                known_cuts[unsigned(count)] = start + size
            codes[row] = code
    return count


@inline_step
def _copy(data: Array, first: int, size: int, out: Array, start: int) -> None:
    """Copy a text. What follows it in `out` may be overwritten."""
    if first + size + RUN <= len(data) and start + size + RUN <= len(out):
        for at in range(0, size, RUN):
            copy_run(data, first + at, out, start + at)
    else:
        for at in range(size):
            out[start + at] = data[first + at]


@kernel
def move_slots(slots: Array, larger: Array) -> None:
    """Put the slots of `code_texts` in an empty, larger table."""
    for content in slots:
        slot = _home(larger, content >> 32)
        while (content != 0) & (larger[unsigned(slot)] != 0):
            slot = (slot + 1) & (len(larger) - 1)
        larger[unsigned(slot)] |= content


@kernel
def hash_texts(texts: Texts, out: Array) -> None:
    """A uint64 for each text, the same in every process. Seeded splits rest on it."""
    cuts, data = texts
    for row in range(unsigned(len(out))):
        total, first = unsigned(0), cuts[row]
        for place in range(cuts[row + unsigned(1)] - first):
            total += _scrambled(_scrambled(unsigned(256 * place + data[unsigned(first + place)])))
        out[row] = total


@kernel
def mark_letters(texts: Texts, seen: Array) -> None:
    """Set `seen[place, byte]` for each byte of each text, as far as `seen` has places."""
    cuts, data = texts
    for row in range(unsigned(len(cuts) - 1)):
        first = unsigned(cuts[row])
        for place in range(unsigned(min(cuts[row + unsigned(1)] - cuts[row], len(seen)))):
            seen[place, data[first + place]] = True


@kernel
def add_letters(texts: Texts, worth: Array, out: Array) -> None:
    """Set `out[row]` to the row's number plus `worth[place, byte]` for each of its first bytes."""
    cuts, data = texts
    for row in range(unsigned(len(out))):
        first, total = unsigned(cuts[row]), row
        for place in range(unsigned(min(cuts[row + unsigned(1)] - cuts[row], len(worth)))):
            total += worth[place, data[first + place]]
        out[row] = total


@kernel
def take_texts(texts: Texts, order: Array, out: Texts) -> None:
    """Copy the texts to `out` in some order."""
    (cuts, data), (out_cuts, out_data) = texts, out
    end = len(order) - 1
    written = out_cuts[0] = 0
    for place in range(len(order)):
        prefetch(cuts, order[unsigned(min(place + 2 * _AHEAD, end))])
        coming = cuts[order[unsigned(min(place + _AHEAD, end))]]
        prefetch(data, coming)
        prefetch(data, coming + RUN)
        row = unsigned(order[unsigned(place)])
        size = cuts[row + unsigned(1)] - cuts[row]
        _copy(data, cuts[row], size, out_data, written)
        written += size
        out_cuts[unsigned(place + 1)] = written

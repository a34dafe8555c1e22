"""Loop 1: a row's overlap with every other row, turned into scores, and the best few kept.

A row that meets few items scores them all. One that meets many scans the counters: given a bar for
the score, each band of items needs a least count, and most fall short of it unscored. The bar is a
guess from earlier rows. Where it proves too high the scan is repeated, so the guess changes the
time and never the result.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from alsoliked.arrays import INDEX, Array, Sparse
from alsoliked.kernels.bands import BAND, Norms
from alsoliked.kernels.best import key_index, key_score, make_key, sort_best
from alsoliked.kernels.entries import compiled_formula
from alsoliked.kernels.formula import LEAST_SCORE, NEARLY, Terms
from alsoliked.kernels.jit import inline_step, kernel, signed, step, unsigned
from alsoliked.kernels.keys import key_space
from alsoliked.kernels.overlap import clear, tally
from alsoliked.kernels.processor import RUN, lowest_bit, marks_above

_SCANNED_A_STEP = 32  # Scanning so many counters takes as long as keeping track of one.
_MOST_COUNTED = 2**16 - 1


class Scratch(NamedTuple):
    """One thread's working arrays. Little of the longer ones is ever touched."""

    counts: Array  # uint16, as narrow counters are quicker to scan.
    wide_counts: Array  # For a row with more users than those can hold.
    sums: Array
    met: Array
    floors: Array  # Per band.
    keys: Array
    columns: tuple[Array, Array, Array]

    @staticmethod
    def of(bands: int) -> Scratch:
        size = bands * BAND
        return Scratch(
            np.zeros(size, np.uint16),
            np.zeros(size, INDEX),
            np.zeros(size),
            np.empty(size + RUN, INDEX),
            np.empty(bands, np.uint16),
            np.empty(key_space(size), np.int64),
            (np.empty(size, np.int32), np.empty(size), np.empty(size)),
        )


@inline_step
def _norm(norms: Norms, item: int) -> float:
    twin = norms.twin[unsigned(item) // unsigned(BAND)]
    return norms.each[min(unsigned(item), unsigned(twin))]


@step
def _carry(counts: Array, wide_counts: Array, last: bool) -> None:
    """Add the counts to the wide ones. After the last part of a row, they show as much as fits."""
    for item in range(unsigned(len(counts))):
        wide_counts[item] += counts[item]
        counts[item] = min(wide_counts[item], _MOST_COUNTED) * last


@inline_step
def _scan(
    counts: Array, bar: float, terms: Terms, norms: Norms, floors: Array, marks: Array, found: Array
) -> int:
    """Put in `found` every item whose count might score `bar`, in no order; return how many.

    overlap / (offset + scale * norm + slope * overlap) >= bar just where
    overlap >= (offset + scale * norm) * bar / (1 - bar * slope). `marks` is any int64 scratch.
    """
    offset, scale, slope, _ = terms
    rate = bar * NEARLY**2 / max(1 - bar * NEARLY * slope, 1e-9)
    fixed, per_norm = np.float32(rate * offset), np.float32(rate * scale)
    most = np.float32(_MOST_COUNTED - 1)
    for band in range(unsigned(len(floors))):
        floors[band] = np.int32(min(fixed + per_norm * norms.least[band], most))
    total = 0
    for band in range(len(floors)):
        mark = marks_above(counts, band * BAND, floors[unsigned(band)])
        marks[unsigned(total)], found[unsigned(total)] = mark, band * BAND
        total += mark != 0
    # Each round takes one bit from every mark, and sends what is left of it to the back.
    done = 0
    while done < total:
        places, done = range(unsigned(done), unsigned(total)), total
        for place in places:
            mark, first = marks[place], found[place]
            found[place] = first + lowest_bit(mark)
            mark &= mark - 1
            marks[unsigned(total)], found[unsigned(total)] = mark, first
            total += mark != 0
    return total


@inline_step
def _make_keys(
    scratch: Scratch, total: int, wide: bool, link_weight: Array | None, norms: Norms, terms: Terms,
    least: int, least_score: float, blocked: Array,
) -> int:  # fmt: skip
    """Give each of `met[:total]` its key, or 0 if it is not allowed; return how many are."""
    counts, wide_counts, sums, found, _, keys, (shared, norm, overlaps) = scratch
    for place in range(unsigned(total)):
        item = found[place]
        count = wide_counts[item] if wide else counts[item]
        shared[place] = 0 if len(blocked) and blocked[item] else count
        norm[place] = _norm(norms, item)
        if link_weight is not None:
            overlaps[place] = sums[item]
    kept = 0
    for place in range(unsigned(total)):  # With the values gathered, this runs on vector units.
        count = float(shared[place])
        overlap = count if link_weight is None else overlaps[place]
        score = compiled_formula(overlap, count, norm[place], terms)
        allowed = count >= least
        if link_weight is not None:
            allowed &= score > least_score
        keys[place] = make_key(score, found[place]) * allowed
        kept += allowed
    return kept


@kernel
def best_neighbours(
    rows: Array,
    own_indices: Array,
    steps: Array,
    offsets: Array,
    scales: Array,
    links: Sparse,
    link_weight: Array | None,
    lists: Sparse,
    list_weight: Array | None,
    first_single: int,
    norms: Norms,
    shape: tuple[float, float, bool],
    least: int,
    blocked: Array,
    k: int,
    scratch: Scratch,
    out: tuple[Array, ...],
) -> int:
    """Write the best k neighbours of each of `rows`, best first, and return how many in all.

    own_indices, steps, offsets, scales: one per row. The first is the item to leave out, or -1.
    link_weight, list_weight: beside the entries of `links` and `lists`; None counts users.
    shape: the formula's slope and damping, and whether weights meet by minimum, not product.
    first_single: see `tally`; `steps` was counted with the same. blocked: one per item, or empty.
    least, k: the fewest users in common, and the most neighbours; each 1 or more.
    scratch: its counts and sums are zero, and are left so.
    out: a length per row; then items, scores and counts, with room for min(k, steps) per row.
        The scores may be empty.
    """
    link_start, users = links
    counts, wide_counts, sums, met, floors, keys, _ = scratch
    out_size, out_item, out_score, out_shared = out
    slope, damping, smaller = shape
    written, guess = 0, 0.0
    for r in range(len(rows)):
        first, last = link_start[rows[r]], link_start[rows[r] + 1]
        terms = (offsets[r], scales[r], slope, damping)
        wide = last - first > _MOST_COUNTED
        dense = wide or steps[r] * _SCANNED_A_STEP > len(counts)
        total = signed(0)
        for part in range(first, last, _MOST_COUNTED):
            total = tally(
                users, (part, min(part + _MOST_COUNTED, last)), link_weight, lists, list_weight,
                smaller, first_single, None, dense, counts, sums, met,
            )  # fmt: skip
            if wide:
                _carry(counts, wide_counts, part + _MOST_COUNTED >= last)
        if own_indices[r] >= 0:
            counts[own_indices[r]] = 0
            if link_weight is not None:
                sums[own_indices[r]] = 0
        guessing = dense and link_weight is None and steps[r] > 2 * k
        bar = guess if guessing else 0.0
        while True:
            if dense:
                total = _scan(counts, bar, terms, norms, floors, keys, met)
            kept = _make_keys(
                scratch, total, wide, link_weight, norms, terms, least,
                0.0 if list_weight is None else LEAST_SCORE, blocked,
            )  # fmt: skip
            kept = sort_best(keys, total, kept, k)
            reached = float(key_score(keys[k - 1])) if kept == k else 0.0
            if reached >= bar:
                break
            bar = reached if reached or bar < guess else bar / 2
            guess *= 0.85
        if guessing:
            # Small steps up and large ones down keep the guess just under what most rows reach.
            guess = guess * 1.02 if guess > reached / 8 else reached / 2
        items, shared = out_item[written:], out_shared[written:]
        for place in range(unsigned(kept)):
            item = items[place] = key_index(keys[place])
            shared[place] = wide_counts[item] if wide else counts[item]
        for place in range(unsigned(kept if len(out_score) else 0)):
            item, count = items[place], float(shared[place])
            overlap = count if link_weight is None else sums[item]
            score = compiled_formula(overlap, count, _norm(norms, item), terms)
            out_score[unsigned(written) + place] = score
        written += kept
        out_size[r] = kept
        clear(counts, dense, met, total)
        if wide:
            clear(wide_counts, dense, met, total)
        if link_weight is not None:
            clear(sums, total * 8 > len(sums), met, total)
    return written

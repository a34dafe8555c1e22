"""Loop 1: a row's overlap with every other row, turned into scores, and the best few kept.

Items are numbered from the most liked down, so a band of indices is a band of sizes. Given a bar
for the score, each band needs a least count, and most candidates fall short of it unscored. The
bar is a guess from earlier rows. Where it proves too high the row is walked again, so the guess
changes the time and never the result.
"""

from __future__ import annotations

from alsoliked.arrays import Array
from alsoliked.kernels.best import key_index, key_score, make_key, sort_best
from alsoliked.kernels.formula import LEAST_SCORE, Terms, formula
from alsoliked.kernels.jit import kernel, signed, step, unsigned
from alsoliked.kernels.overlap import Sparse, next_base, tally

MOST_BANDS = 1024


compiled_formula = step(formula)


@step
def _set_needs(
    bar: float, size: int, least: int, base: int, shift: int, sizes: Array, norms: Array,
    terms: Terms, needs: Array,
) -> tuple[int, int]:  # fmt: skip
    """Find the count that each band needs to score `bar`; return the range that could have it."""
    offset, scale, slope, _ = terms
    width = len(sizes)
    low, high = width, 0
    rate = bar * (1 - 1e-6) / max(1 - bar * slope, 1e-9)
    for band in range(((width - 1) >> shift) + 1):
        first, last = band << shift, min((band + 1) << shift, width)
        smallest = offset + scale * norms[unsigned(last - 1)]
        need = max(least, int(min(rate * smallest, size)) + 1)
        needs[unsigned(band)] = base + min(need, size + 1)
        if need <= min(size, sizes[unsigned(first)]):
            low, high = min(low, first), last
    return min(low, high), high


@step
def _make_keys(
    found: Array, total: int, own: int, base: int, counts: Array, sums: Array,
    link_weight: Array | None, norms: Array, terms: Terms, least_score: float,
    blocked: Array, keys: Array,
) -> int:  # fmt: skip
    """Score `found[:total]`, and return how many are allowed and so went in `keys`."""
    kept = 0
    for place in range(unsigned(total)):
        item = found[place]
        shared = float(counts[item] - base)
        overlap = shared if link_weight is None else sums[item]
        score = compiled_formula(overlap, shared, norms[item], terms)
        keys[unsigned(kept)] = make_key(score, item)
        allowed = item != own
        if link_weight is not None:
            allowed &= score > least_score
        if len(blocked):
            allowed &= not blocked[item]
        kept += allowed
    return kept


@kernel
def best_neighbours(
    rows: Array,
    selves: Array,
    steps: Array,
    offsets: Array,
    scales: Array,
    links: Sparse,
    link_weight: Array | None,
    lists: Sparse,
    list_weight: Array | None,
    sizes: Array,
    norms: Array,
    shape: tuple[float, float, bool],
    least: int,
    blocked: Array,
    k: int,
    scratch: tuple[Array, ...],
    out: tuple[Array, ...],
) -> int:
    """Write the best k neighbours of each of `rows`, best first, and return how many in all.

    selves, steps, offsets, scales: one per row; `selves` is the item to leave out, or -1.
    link_weight, list_weight: beside the entries of `links` and `lists`; None counts users.
    sizes, norms, blocked: one per item (at least one item); `blocked` may be empty. Without
        weights, `sizes` and `norms` do not ascend.
    shape: the formula's slope and damping, and whether weights meet by minimum, not product.
    scratch: counts, sums and found (items + 1 each), needs (MOST_BANDS), keys (`key_space`).
    out: a length per row; then items, scores and counts, with room for min(k, steps) per row.
        The scores may be empty.
    """
    link_start, users = links
    counts, sums, found, needs, keys = scratch
    out_size, out_item, out_score, out_shared = out
    slope, damping, smaller = shape
    written, guess = 0, 0.0
    for r in range(len(rows)):
        first, last = link_start[rows[r]], link_start[rows[r] + 1]
        terms = (offsets[r], scales[r], slope, damping)
        guessing = link_weight is None and steps[r] > 4 * k
        bar = guess if guessing else 0.0
        while True:
            shift = signed(32)
            while bar and shift and len(sizes) >> (shift - 1) < min(steps[r] // 32, MOST_BANDS):
                shift -= 1
            base = next_base(counts, last - first + 1)
            wanted = _set_needs(bar, last - first, least, base, shift, sizes, norms, terms, needs)
            total = tally(
                users, (first, last), link_weight, lists, list_weight, smaller, wanted, base,
                needs, shift, steps[r] > len(sizes), counts, sums, found,
            )  # fmt: skip
            total = _make_keys(
                found, total, selves[r], base, counts, sums, link_weight, norms, terms,
                0.0 if list_weight is None else LEAST_SCORE, blocked, keys,
            )  # fmt: skip
            kept = sort_best(keys, total, k)
            reached = float(key_score(keys[k - 1])) if kept == k else 0.0
            if reached >= bar:
                break
            bar = reached if reached or bar < guess else bar / 2
            guess *= 0.85
        if guessing:
            # Small steps up and large ones down settle where about one row in twenty is redone.
            guess = guess * 1.01 if guess > reached / 8 else reached / 2
        for place in range(kept):
            item = key_index(keys[place])
            shared = float(counts[item] - base)
            overlap = shared if link_weight is None else sums[item]
            out_item[unsigned(written)] = item
            if len(out_score):
                out_score[unsigned(written)] = compiled_formula(overlap, shared, norms[item], terms)
            out_shared[unsigned(written)] = counts[item] - base
            written += 1
        out_size[r] = kept
    return written

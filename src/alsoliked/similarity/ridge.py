"""The ridge regressions behind learned weights, solved a batch of items at a time."""

from __future__ import annotations

import numpy as np

from alsoliked import progress
from alsoliked.arrays import Array, Rows, blocks_of, starts
from alsoliked.errors import LimitError
from alsoliked.kernels.ridge import gather_blocks, solve_blocks
from alsoliked.likes.sparse_rows import transpose
from alsoliked.machine import in_order, memory, require_memory
from alsoliked.similarity import formulas
from alsoliked.similarity.comparer import Comparer
from alsoliked.similarity.formulas import Similarity, Stats, Totals

# Neighbours are chosen by their weighted overlap over their own users to this power.
_CHOICE_POWER = 0.4
_BYTES_PER_NEIGHBOUR = 48
_MOST_BLOCK_ENTRIES = 2e11
_ENTRIES_A_SECOND = 2e8


def ridge_weights(
    by_item: Rows,
    by_user: Rows,
    totals: Totals,
    similarity: Similarity,
    neighbours: int | None,
    threads: int | None,
) -> Rows:
    """Row i holds the weight of i for each item j that chose it."""
    given, width = similarity.parameters, by_item.height
    choice = {"alpha": given["activity"], "beta": _CHOICE_POWER}
    sizes = by_item.sizes()
    comparer = Comparer(
        Similarity("rp3beta", choice, 0, similarity.min_shared), by_user, Stats(sizes), totals
    )
    steps = comparer.steps(by_item, np.arange(width), threads, members=False)
    _refuse_too_much(np.minimum(steps - sizes, min(neighbours or width, width)))
    chosen = _chosen(comparer, by_item, neighbours, threads)
    assert chosen.value is not None
    link_weight = formulas.user_weights(
        comparer.similarity, np.maximum(by_user.sizes(), 1), totals
    )[by_item.indices]
    ridge = given["penalty"] + sizes * given["dropout"] / (1 - given["dropout"])
    counts = chosen.sizes()
    entries = counts * (counts + 1) // 2
    # Each batch of blocks costs another pass over the likes, so the budget grows with them.
    budget = min(max(2**26, 16 * totals.likes), memory() / 32)
    batches = blocks_of(entries, budget, budget)
    blocks = np.empty(
        max((entries[slice(*batch)].sum() for batch in batches), default=0), np.float32
    )
    weights = np.empty(len(chosen.indices))

    with progress.task("Learning weights", float(entries.sum())) as advance:
        for first, last in batches:
            part = slice(chosen.start[first], chosen.start[last])
            batch = Rows(chosen.start[first : last + 1] - part.start, chosen.indices[part])
            block_start = starts(entries[first:last])
            _gather(comparer, by_item, link_weight, steps, batch, block_start, blocks, threads)

            def solve(
                run: tuple[int, int],
                batch: Rows = batch,
                at: Array = block_start,
                part: slice = part,
                overlaps: Array = chosen.value,
            ) -> int:
                scratch = np.empty((5, int(batch.sizes()[slice(*run)].max())))
                solve_blocks(
                    *run, batch[:2], overlaps[part], ridge, at, blocks, scratch, weights[part]
                )
                return at[run[1]] - at[run[0]]

            for done in in_order(solve, blocks_of(entries[first:last], 1e5, 1e7), threads):
                advance(float(done))
    return transpose(chosen._replace(value=weights), width)[0]


def _chosen(comparer: Comparer, by_item: Rows, neighbours: int | None, threads: int | None) -> Rows:
    """Each item's neighbours in ascending order, with their weighted overlaps."""
    width = by_item.height
    best = comparer.best(by_item, np.arange(width), neighbours, threads=threads).rows
    assert best.value is not None
    _, scales = formulas.row_terms(comparer.similarity, comparer.stats, comparer.totals)
    best.value[:] *= np.repeat(scales, best.sizes())
    best.value[:] *= formulas.norms(comparer.similarity, comparer.stats, comparer.totals)[
        best.indices
    ]
    best = transpose(best, width)[0]
    return transpose(best, width)[0]


def _gather(
    comparer: Comparer,
    by_item: Rows,
    link_weight: Array,
    steps: Array,
    batch: Rows,
    block_start: Array,
    blocks: Array,
    threads: int | None,
) -> None:
    uses, places = transpose(batch, by_item.height, traced=True)
    needed = np.flatnonzero(uses.sizes())
    typical = len(batch.indices) // max(batch.height, 1)

    def gather(run: tuple[int, int]) -> None:
        rows = needed[slice(*run)]
        with comparer.scratch() as scratch:
            gather_blocks(
                rows, steps[rows], by_item[:2], link_weight, comparer.lists[:2],
                (*uses[:2], places), batch[:2], block_start,
                (scratch.counts, scratch.sums, scratch.met), blocks,
            )  # fmt: skip

    list(in_order(gather, blocks_of(steps[needed] + uses.sizes(needed) * (20 + typical)), threads))


def _refuse_too_much(counts: Array) -> None:
    cure = "Ask for fewer with `neighbours`."
    largest = float(counts.max(initial=0))
    require_memory(counts.sum() * _BYTES_PER_NEIGHBOUR + 2 * largest**2, "Learning weights", cure)
    entries = (counts.astype(np.float64) ** 2).sum() / 2
    if entries > _MOST_BLOCK_ENTRIES:
        raise LimitError(
            f"Learning weights with this many neighbours could take "
            f"{entries / _ENTRIES_A_SECOND / 60:,.0f} minutes of processor time. {cure}"
        )

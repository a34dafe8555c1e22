"""Learned weights: gather each item's small block of co-occurrences, and solve it.

`chosen` holds each target's neighbours in ascending order. Its block is the lower triangle of
their co-occurrences, row after row, in float32, and starts at `block_start[target]`.
"""

from __future__ import annotations

from alsoliked.arrays import Array, Sparse
from alsoliked.kernels.jit import kernel, unsigned, vector_step
from alsoliked.kernels.overlap import clear, tally

_TOLERANCE = 1e-7  # The blocks hold no more digits than this.


@kernel
def gather_blocks(
    rows: Array,
    steps: Array,
    links: Sparse,
    link_weight: Array,
    lists: Sparse,
    uses: tuple[Array, Array, Array],
    chosen: Sparse,
    block_start: Array,
    scratch: tuple[Array, Array, Array],
    blocks: Array,
) -> None:
    """Work out each of `rows`' co-occurrences once, and copy them to every block that needs them.

    steps: per row, with no user passed over. scratch: counts, sums and met, as for `tally`.
    uses: the transpose of `chosen`, as starts, targets and places in `chosen`.
    """
    counts, sums, met = scratch
    users = len(lists[0]) - 1
    use_start, use_target, use_place = uses
    chosen_start, chosen_item = chosen
    for r in range(len(rows)):
        item = rows[r]
        dense = steps[r] * 16 > item
        total = tally(
            links[1], (links[0][item], links[0][item + 1]), link_weight, lists, None, False, users,
            item + 1, dense, counts, sums, met,
        )  # fmt: skip
        for use in range(unsigned(use_start[item]), unsigned(use_start[item + 1])):
            target = use_target[use]
            row = use_place[use] - chosen_start[target]
            others = chosen_item[chosen_start[target] :]
            block_row = blocks[block_start[target] + row * (row + 1) // 2 :]
            for column in range(unsigned(row + 1)):
                block_row[column] = sums[others[column]]
        clear(counts[: item + 1], dense, met, total)
        clear(sums[: item + 1], dense, met, total)


@vector_step
def _multiply(block: Array, diagonal: Array, size: int, vector: Array, out: Array) -> None:
    first = unsigned(0)
    for row in range(unsigned(size)):
        value, total = vector[row], 0.0
        for column in range(row):
            entry = block[first + column]
            total += entry * vector[column]
            out[column] += entry * value
        out[row] = total + diagonal[row] * value
        first += row + unsigned(1)


@vector_step
def _dot(size: int, one: Array, other: Array) -> float:
    total = 0.0
    for place in range(unsigned(size)):
        total += one[place] * other[place]
    return total


@kernel
def solve_blocks(
    first: int, last: int, chosen: Sparse, overlaps: Array, ridge: Array, block_start: Array,
    blocks: Array, scratch: Array, weights: Array,
) -> None:  # fmt: skip
    """For targets `first:last`, solve (block + ridge) weights = overlaps by conjugate gradients.

    overlaps, weights: beside the entries of `chosen`. ridge: positive, one per item.
    scratch: five rows, each as long as the most neighbours.
    """
    start, items = chosen
    diagonal, residual, scaled = scratch[0], scratch[1], scratch[2]
    direction, product = scratch[3], scratch[4]
    for target in range(first, last):
        size = start[target + 1] - start[target]
        block, solution = blocks[block_start[target] :], weights[start[target] :]
        for row in range(size):
            place = start[target] + row
            diagonal[row] = block[row * (row + 3) // 2] + ridge[items[place]]
            solution[row], residual[row], direction[row] = 0.0, overlaps[place], 0.0
        error, enough = 1.0, 0.0
        for turn in range(10 * size):
            for row in range(unsigned(size)):
                scaled[row] = residual[row] / diagonal[row]
            before, error = error, _dot(size, residual, scaled)
            enough = enough if turn else error * _TOLERANCE**2
            if error <= enough:
                break
            for row in range(unsigned(size)):
                direction[row] = scaled[row] + error / before * direction[row]
            _multiply(block, diagonal, size, direction, product)
            stride = error / _dot(size, direction, product)
            for row in range(unsigned(size)):
                solution[row] += stride * direction[row]
                residual[row] -= stride * product[row]

"""The formula as kernels call it, and the score of an entry in a table that may not store it."""

from __future__ import annotations

from alsoliked.arrays import Array
from alsoliked.kernels.formula import Table, formula
from alsoliked.kernels.jit import inline_step, kernel, step, unsigned

compiled_formula = step(formula)


@inline_step
def entry(table: Table, row: int, place: int) -> float:
    _, items, scores, shared, terms, shape = table
    if len(scores):
        return scores[place]
    if not len(shared):
        return 1.0
    count, norm = float(shared[place]), terms[2, items[place]]
    return compiled_formula(count, count, norm, (terms[0, row], terms[1, row], shape[0], shape[1]))


@kernel
def mean_top_score(table: Table, rows: Array) -> float:
    """The mean of the best scores of those rows that have a positive one; 0 if none has."""
    start, total, count = table[0], 0.0, 0
    for row in rows:
        top = 0.0
        for place in range(start[row], start[row + 1]):
            top = max(top, entry(table, unsigned(row), unsigned(place)))
        total += top
        count += top > 0
    return total / max(count, 1)


@kernel
def write_scores(table: Table, first: int, last: int, out: Array) -> None:
    """Work out the scores of rows `first:last`; `out` lies beside the whole table's entries."""
    start, _ = table[:2]
    for row in range(unsigned(first), unsigned(last)):
        for place in range(unsigned(start[row]), unsigned(start[row + unsigned(1)])):
            out[place] = entry(table, row, place)

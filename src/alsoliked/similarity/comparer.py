"""Loop 1 as Python calls it: for one row, a block or all of them, on threads."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from alsoliked import progress
from alsoliked.arrays import INDEX, NO_MARKS, Array, Rows, blocks_of, spans
from alsoliked.errors import LimitError
from alsoliked.kernels.bands import Norms
from alsoliked.kernels.formula import formula
from alsoliked.machine import in_order, require_memory
from alsoliked.similarity import formulas
from alsoliked.similarity.formulas import Similarity, Stats, Totals

if TYPE_CHECKING:
    from alsoliked.kernels.neighbours import Scratch

_SAMPLE = 2000  # So many rows stand for all when work is shared out.
_STEPS_A_SECOND = 1e9
_MOST_STEPS_FOR_ONE_LIST = 5e11


class Neighbours(NamedTuple):
    """Each row's neighbours, best first, with their scores and the counts in common.

    A stored table has no scores where they follow from the counts, which more than halves its size.
    """

    rows: Rows
    shared: Array

    def at(self, start: Array, places: Any) -> Neighbours:
        """New rows made of the entries at some places."""
        return Neighbours(self.rows.at(start, places), self.shared[places])

    def take(self, rows: Array) -> Neighbours:
        return self.at(*spans(self.rows.start[rows], self.rows.sizes(rows)))

    @staticmethod
    def stacked(pieces: list[Neighbours]) -> Neighbours:
        """The rows of each piece in turn."""
        shared = np.concatenate([each.shared for each in pieces])
        return Neighbours(Rows.stacked([each.rows for each in pieces]), shared)


def _blocks(steps: Array, k: int) -> list[tuple[slice, int]]:
    """Blocks of rows, each with the most neighbours that it can have."""
    if len(steps) == 1:
        return [(slice(0, 1), min(int(steps[0]), k))]
    # In place, as fresh memory costs more than this arithmetic.
    work = np.minimum(steps, k)
    work *= 100  # Weighted so that a block's results fit the memory of an earlier block's.
    work += steps
    work += 100
    blocks = [slice(*block) for block in blocks_of(work, 1e6, 2.5e7)]
    room = np.minimum(steps, k, out=work)
    return [(block, int(room[block].sum())) for block in blocks]


@dataclass(frozen=True)
class Comparer:
    """Compares rows with the items in `lists`, which holds each user's items in ascending order."""

    similarity: Similarity
    lists: Rows
    stats: Stats
    totals: Totals
    activity: Array | None = None  # Each user's likes, where `lists` holds only some of them.
    first_single: int | None = (
        None  # The users from this one on are known to have one item at most.
    )
    _spare: list[Any] = field(default_factory=list)

    @cached_property
    def _norms(self) -> Norms:
        return Norms.of(formulas.norms(self.similarity, self.stats, self.totals))

    @cached_property
    def _list_weights(self) -> Array | None:
        if self.lists.value is None or self.stats.mean is None:
            return None
        return formulas.centred(self.lists.value, self.stats.mean[self.lists.indices])

    @property
    def weighted(self) -> bool:
        return self.stats.mean is not None or self.similarity.name in formulas.BY_ACTIVITY

    @cached_property
    def terms(self) -> tuple[Array, tuple[float, float]]:
        """All that turns counts into scores, as the kernels' `Table` ends."""
        own = formulas.row_terms(self.similarity, self.stats, self.totals)
        return np.stack([*own, self._norms.each]), formulas.shape(self.similarity)[:2]

    def scores(self, rows: Array, found: Neighbours) -> Array:
        """For some rows' neighbours, the scores that a stored table left out."""
        (offsets, scales, norms), shape = self.terms
        counts, sizes = found.shared.astype(np.float64), found.rows.sizes()
        terms = offsets[rows].repeat(sizes), scales[rows].repeat(sizes), *shape
        return formula(counts, counts, norms.take(found.rows.indices), terms)  # type: ignore[arg-type, return-value]

    def few_scores(self, row: int, others: list[int], shared: list[int]) -> list[float]:
        """The same for one row, where NumPy's calls would cost more than the arithmetic."""
        offsets, scales, norms, shape = self._term_views
        terms = (offsets[row], scales[row], *shape)
        return list(map(formula, shared, shared, map(norms.__getitem__, others), repeat(terms)))

    @cached_property
    def _term_views(self) -> tuple[Any, Any, Any, tuple[float, float]]:
        (offsets, scales, norms), shape = self.terms
        return offsets.data, scales.data, norms.data, shape

    @cached_property
    def _count_type(self) -> Any:
        return np.uint16 if self.stats.size.max(initial=0) < 2**16 else INDEX

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        """Working arrays, kept between calls so that a small query pays for no large array."""
        from alsoliked.kernels.neighbours import Scratch

        try:
            arrays = self._spare.pop()
        except IndexError:
            arrays = Scratch.of(len(self._norms.least))
        yield arrays
        self._spare.append(arrays)

    def _first_single(self, members: bool) -> int:
        """A user with one item adds nothing to that item's row, but may to a row from elsewhere."""
        return self.first_single if members and self.first_single is not None else self.lists.height

    def steps(self, links: Rows, rows: Array, threads: int | None, members: bool = True) -> Array:
        """The work in each row. `members` says that the rows are items of `lists`."""
        from alsoliked.kernels.overlap import count_steps

        steps, first_single = np.empty(len(rows), np.int64), self._first_single(members)
        stride = len(rows) // _SAMPLE + 1

        def count(run: tuple[int, int]) -> None:
            part = slice(stride * run[0], stride * run[1])
            count_steps(rows[part], links[:2], self.lists.start, first_single, steps[part])

        if len(rows) == 1:
            count((0, 1))
        else:
            list(in_order(count, blocks_of(links.sizes(rows[::stride]), 2e5 / stride), threads))
        return steps

    def best(
        self,
        links: Rows,
        rows: Array,
        k: int | None,
        blocked: Array = NO_MARKS,
        own_indices: Array | None = None,
        threads: int | None = None,
        scored: bool = True,
    ) -> Neighbours:
        """The best k neighbours of `rows` (int64), whose users are in `links`.

        A row is the item of the same number, unless `own_indices` says which item it is (-1: none).
        Unless `scored`, scores that follow from the counts are left out.
        """
        from alsoliked.kernels.neighbours import best_neighbours

        width = len(self.stats.size)
        k = width if k is None else min(k, width)
        steps = self.steps(links, rows, threads, own_indices is None)
        scored = scored or self.weighted
        blocks = _blocks(steps, k)
        entries = sum(room for _, room in blocks)
        self._refuse_too_much(
            entries, 4 + np.dtype(self._count_type).itemsize + (8 if scored else 0), steps
        )
        start = np.zeros(len(rows) + 1, np.int64)
        own = rows if own_indices is None else own_indices
        shape = formulas.shape(self.similarity)

        def run(block: tuple[slice, int]) -> list[Array]:
            (part, room), asked, weights = block, links, None
            out = np.empty(room, INDEX), np.empty(room if scored else 0), np.empty(room, INDEX)
            if not room:
                return list(out)
            numbers = rows[part]
            if self.weighted or own_indices is not None:
                asked, numbers = links.take(numbers), np.arange(len(numbers))
            if own_indices is None:
                stats = self.stats.take(rows[part])
            else:
                stats = formulas.stats_of(self.similarity, asked)
            if self.weighted:
                weights = self._link_weights(asked, stats)
            with self.scratch() as scratch:
                size = best_neighbours(
                    numbers, own[part], steps[part],
                    *formulas.row_terms(self.similarity, stats, self.totals),
                    asked[:2], weights, self.lists[:2], self._list_weights,
                    self._first_single(own_indices is None), self._norms, shape,
                    self.similarity.min_shared, blocked, k, scratch, (start[1:][part], *out),
                )  # fmt: skip
            return [array[:size] for array in out]

        if len(blocks) == 1:
            items, scores, shared = run(blocks[0])
        else:
            _ready = self._norms, self._list_weights  # Once, before the threads want them.
            items, scores = np.empty(entries, INDEX), np.empty(entries if scored else 0)
            shared, written = np.empty(entries, self._count_type), 0
            with progress.task("Finding neighbours", len(blocks)) as advance:
                for pieces in in_order(run, blocks, threads):
                    for array, piece in zip((items, scores, shared), pieces, strict=True):
                        array[written : written + len(piece)] = piece
                    written += len(pieces[0])
                    advance(1)
            items, scores, shared = items[:written], scores[:written], shared[:written]
        shared = shared.astype(self._count_type, copy=False)
        return Neighbours(Rows(start.cumsum(out=start), items, scores if scored else None), shared)

    def _refuse_too_much(self, entries: int, entry_bytes: int, steps: Array) -> None:
        require_memory(
            entries * entry_bytes,
            f"A table of up to {entries:,} neighbours",
            "Ask for fewer with `neighbours` or `n`; a query still finds more when it needs them.",
        )
        if (total := steps.sum()) < _MOST_STEPS_FOR_ONE_LIST:
            return
        if (longest := float(self.lists.sizes().max())) ** 2 > max(
            _MOST_STEPS_FOR_ONE_LIST, total / 2
        ):
            raise LimitError(
                f"One user has {longest:,.0f} items, and comparing them all would take about "
                f"{longest**2 / _STEPS_A_SECOND / 60:,.0f} minutes of processor time. That is "
                "likely a bot or a shared guest id: take its rows out of the data."
            )

    def _link_weights(self, links: Rows, stats: Stats) -> Array:
        if links.value is not None and stats.mean is not None:
            return formulas.centred(links.value, np.repeat(stats.mean, links.sizes()))
        users = links.indices
        activity = self.lists.sizes(users) if self.activity is None else self.activity[users]
        return formulas.user_weights(self.similarity, activity, self.totals)

"""Loop 2 as Python calls it: picks, fillers and reasons for one user or a block of them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows
from alsoliked.kernels import scores
from alsoliked.kernels.best import key_space

ONES = np.zeros(0)  # What the kernels take for weights that are all 1.


class Job(NamedTuple):
    """`users` (int64) are rows of `sources` and `seen`; sources are rows of `table`."""

    users: Array
    sources: Rows
    seen: Rows
    table: Rows
    ordered: bool  # Whether the table's rows are best first.
    boost: Array
    source: str


class Picks(NamedTuple):
    """A row of items per user, with float32 scores that are NaN for fillers."""

    rows: Rows
    because: Rows | None = None  # A row of sources per pick, with their parts.
    rest: Array | None = None


def _weighted(rows: Rows) -> tuple[Array, Array, Array]:
    return rows.start, rows.indices, ONES if rows.value is None else rows.value


def _room(rows: int, entries: int) -> tuple[Array, Array, Array]:
    return np.empty(rows + 1, np.int64), np.empty(entries, INDEX), np.empty(entries, np.float32)


def _used(out: tuple[Array, Array, Array], size: int) -> Rows:
    return Rows(*out) if size == len(out[1]) else Rows(out[0], out[1][:size], out[2][:size])


class Scorer:
    """Scores among `width` items. Its working arrays are kept, so a query pays for no large one."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._spare: list[Any] = []

    def _scratch(self) -> tuple[Array, Array]:
        try:
            return self._spare.pop()
        except IndexError:
            return np.zeros(self.width), np.empty(key_space(self.width + 1), np.int64)

    def picks(
        self, job: Job, depth: int, blocked: Array, popular: Array | None, reasons: int | None
    ) -> Picks:
        """The best `depth` items for each user, filled up from `popular` if it is given."""
        users, k = job.users, min(depth, self.width)
        sources, table = _weighted(job.sources), _weighted(job.table)
        sums, keys = scratch = self._scratch()
        out = _room(len(users), len(users) * k)
        size = 0
        if k:
            size = scores.best_scores(
                users, sources, job.seen[:2], table, job.ordered, job.boost, blocked, k, sums, keys,
                out,
            )  # fmt: skip
        else:
            out[0][:] = 0
        self._spare.append(scratch)
        rows = _used(out, size)
        if popular is not None and size < len(out[1]):
            rows = self.filled(users, rows, job.seen, popular, blocked, k)
        if reasons == 0:
            return Picks(rows)
        most = len(job.sources.indices) if reasons is None else reasons
        room = most * len(rows.indices)
        if room > 1000:
            room = int(np.minimum(job.sources.sizes(users), most) @ rows.sizes())
        out, rest = _room(len(rows.indices), room), np.zeros(len(rows.indices))
        scratch = self._scratch()
        size = scores.explain(
            users, tuple(rows), sources, table, job.boost, most, scratch[0], rest, out
        )
        self._spare.append(scratch)
        return Picks(rows, _used(out, size), rest)

    def filled(
        self, users: Array, rows: Rows, seen: Rows, popular: Array, blocked: Array, depth: int
    ) -> Rows:
        """Make each row `depth` long with popular items, as far as they go."""
        k, scratch = min(depth, self.width), self._scratch()
        out = _room(len(users), len(users) * k)
        size = scores.fill_up(users, tuple(rows), seen[:2], popular, blocked, k, scratch[0], out)
        self._spare.append(scratch)
        return _used(out, size)

"""Loop 2 as Python calls it: picks, fillers and reasons for one user or a block of them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows
from alsoliked.kernels import scores
from alsoliked.kernels.formula import Table
from alsoliked.kernels.keys import key_space
from alsoliked.kernels.reasons import explain
from alsoliked.similarity.comparer import NOTHING_BLOCKED

_ONES = np.zeros(0)  # What the kernels take for weights that are all 1.
_new = tuple.__new__  # Skips a record's Python constructor, which a single query would notice.


class Job(NamedTuple):
    """What to add up. A user is a row of `sources` and `seen`; a source is a row of `table`."""

    sources: tuple[Array, Array, Array]
    seen: tuple[Array, Array]
    table: Table
    ordered: bool  # Whether the table's rows are best first.
    boost: Array
    source: str

    @staticmethod
    def of(
        sources: Rows, seen: Rows, table: Table, ordered: bool, boost: Array, source: str
    ) -> Job:
        weights = _ONES if sources.value is None else sources.value
        return Job(
            (sources.start, sources.indices, weights), seen[:2], table, ordered, boost, source
        )


class Picks(NamedTuple):
    """A row of items per user, with float32 scores that are NaN for fillers."""

    rows: Rows
    because: Rows | None = None  # A row of sources per pick, with their parts.
    rest: Array | None = None


def _room(rows: int, entries: int) -> tuple[Array, Array, Array]:
    return np.empty(rows + 1, np.int64), np.empty(entries, INDEX), np.empty(entries, np.float32)


def _used(out: tuple[Array, Array, Array], size: int) -> Rows:
    return _new(Rows, out if size == len(out[1]) else (out[0], out[1][:size], out[2][:size]))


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
        self,
        job: Job,
        users: Array,
        depth: int,
        blocked: Array,
        popular: Array,
        reasons: int | None,
        unnamed: Array | None = None,
    ) -> Picks:
        """The best `depth` items for each of `users` (int64), filled up from `popular`.

        unnamed: marks on the sources that count, but are not given as reasons.
        """
        sources, seen, table, ordered, boost, source = job
        k, count = depth if depth < self.width else self.width, len(users)
        sums, keys = scratch = self._scratch()
        out = _room(count, count * k)
        if k:
            size = scores.best_scores(
                users, sources, seen, table, ordered, boost, popular, blocked, k, sums, keys, out
            )
        else:
            out[0][:] = size = 0
        rows = _used(out, size)
        if reasons == 0:
            self._spare.append(scratch)
            return _new(Picks, (rows, None, None))
        most = len(sources[1]) if reasons is None else reasons
        room = most * size
        if room > 1000:
            room = int(np.minimum(Rows(*sources).sizes(users), most) @ rows.sizes())
        out, rest = _room(size, room), np.zeros(size)
        unnamed = NOTHING_BLOCKED if unnamed is None else unnamed
        because = _used(
            out, explain(users, tuple(rows), sources, table, boost, unnamed, most, sums, rest, out)
        )
        self._spare.append(scratch)
        if source == "repeat":  # An item is its own reason.
            because.indices[:] = rows.indices[because.owners()]
        return Picks(rows, because, rest)

    def filled(
        self, users: Array, rows: Rows, seen: Rows, popular: Array, blocked: Array, depth: int
    ) -> Rows:
        """Make each row `depth` long with popular items, as far as they go."""
        k, scratch = min(depth, self.width), self._scratch()
        out = _room(len(users), len(users) * k)
        size = scores.fill_up(users, tuple(rows), seen[:2], popular, blocked, k, scratch[0], out)
        self._spare.append(scratch)
        return _used(out, size)

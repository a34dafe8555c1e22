"""Loop 1 on the cluster: histories go to blocks of items, and each block runs the local kernel.

Named for items; for users, swap the two words.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as f

from alsoliked.arrays import INDEX, Array, Rows, starts
from alsoliked.likes import sparse_rows
from alsoliked.reading.values.arrow_columns import distinct
from alsoliked.similarity.comparer import Comparer, Neighbours
from alsoliked.similarity.formulas import Similarity, Stats, Totals
from alsoliked.spark.block_plan import Block, plan
from alsoliked.spark.ledger import ClusterLedger, one_table
from alsoliked.spark.side import OTHER, ClusterSide, places_in

Finish = Callable[[Array, Neighbours], pa.Table]

_PARCELS = "task long, part long, parcel binary"
_MOST_SLICES = 2**20  # A task's number is its block's times this, plus its slice's.
_BYTES_PER_ENTRY, _BYTES_PER_RATED_ENTRY = 32, 80


@dataclass(frozen=True)
class _Shared:
    """What is broadcast: a few numbers per item."""

    ids: pa.Array
    stats: Stats
    totals: Totals
    similarity: Similarity
    asked: Array  # Marks the items whose neighbours are wanted.
    blocked: Array
    depth: int


def neighbours(
    cluster: ClusterLedger,
    side: ClusterSide,
    asked: Array,
    depth: int | None,
    blocked: Array,
    finish: Finish,
    schema: Any,
) -> DataFrame:
    """`finish(items, their neighbours)` for each block, as one frame."""
    kind, rated = side.index.kind, side.stats.mean is not None
    context = cluster.pairs.sparkSession.sparkContext
    depth = len(asked) if depth is None else min(depth, len(asked))
    shared = context.broadcast(
        _Shared(
            side.index.values.arrow,
            side.stats,
            side.totals,
            side.settings.neighbour_similarity,
            asked,
            blocked,
            depth,
        )
    )
    columns = [f.col(kind).alias("item"), f.col(OTHER[kind]).alias("user")]
    pairs = cluster.pairs.where("counted").select([*columns, "rating"] if rated else columns)
    # The ledger is already spread by user.
    pairs = pairs if kind == "item" else pairs.repartition(cluster.partitions, "user")

    def histories(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if table := one_table(batches):
            yield _parcel(0, 0, _lists(table, shared.value.ids))

    lists = pairs.mapInArrow(histories, _PARCELS).persist()
    volumes, total = _volumes(lists, len(asked))
    capacity = max(cluster.task_bytes // (_BYTES_PER_RATED_ENTRY if rated else _BYTES_PER_ENTRY), 1)
    blocks = plan(
        side.stats.size * asked,
        volumes * asked,
        total,
        depth,
        capacity,
        context.defaultParallelism,
    )

    def run(table: pa.Table) -> tuple[Array, Neighbours]:
        number, part = divmod(table["task"][0].as_py(), _MOST_SLICES)
        return _best(_opened(table), blocks[number], part, shared.value)

    def partial(table: pa.Table) -> pa.Table:
        number, part = divmod(table["task"][0].as_py(), _MOST_SLICES)
        return pa.table(_parcel(number, part, run(table)))

    def merged(table: pa.Table) -> pa.Table:
        return finish(*_merged(_opened(table), shared.value.depth))

    frames = []
    for sliced in (False, True):
        chosen = {
            number: block for number, block in enumerate(blocks) if (block.slices > 1) == sliced
        }
        if not chosen:
            continue
        tasks = _sent(lists, chosen, shared)
        if sliced:
            frames.append(
                _grouped(tasks.applyInArrow(partial, _PARCELS), len(chosen)).applyInArrow(
                    merged, schema
                )
            )
        else:
            frames.append(tasks.applyInArrow(lambda table: finish(*run(table)), schema))
    return frames[0].union(frames[1]) if len(frames) > 1 else frames[0]


def _parcel(task: int, part: int, content: Any) -> pa.RecordBatch:
    return pa.record_batch({"task": [task], "part": [part], "parcel": [pickle.dumps(content, 5)]})


def _opened(table: pa.Table) -> list[Any]:
    """The parcels in the order of their senders, so that sums are the same on every run."""
    return [pickle.loads(table["parcel"][at].as_buffer()) for at in np.argsort(table["part"])]


def _grouped(parcels: DataFrame, tasks: int) -> Any:
    # A stated number of partitions keeps Spark from running small but slow tasks one after another.
    return parcels.repartition(4 * tasks, "task").groupBy("task")


def _lists(table: pa.Table, ids: pa.Array) -> Rows:
    """Each user's items in ascending order. A user with one item adds to no overlap."""
    (users, user), item = distinct(table["user"]), places_in(ids, table["item"])
    user = user.view(INDEX)
    lists, order = sparse_rows.by_pair(user, len(users), item, len(ids))
    ratings = np.asarray(table["rating"])[order] if "rating" in table.schema.names else None
    lists = lists._replace(value=ratings)
    return lists.take(np.flatnonzero(lists.sizes() > 1))


def _volumes(lists: DataFrame, width: int) -> tuple[Array, int]:
    """For each item, the entries in its users' histories; and the entries in all."""

    def count(rows: Rows) -> tuple[Array, int]:
        sizes = rows.sizes()
        return np.bincount(rows.indices, np.repeat(sizes, sizes), width).astype(np.int64), len(
            rows.indices
        )

    counts = lists.rdd.map(lambda row: count(pickle.loads(row.parcel)))
    return counts.treeReduce(lambda one, other: (one[0] + other[0], one[1] + other[1]))


def _sent(lists: DataFrame, blocks: dict[int, Block], shared: Any) -> Any:
    def send(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        sender, asked = TaskContext.get().partitionId(), shared.value.asked
        for parcel in (each for batch in batches for each in batch["parcel"]):
            rows = pickle.loads(parcel.as_buffer())
            by_item, _ = sparse_rows.transpose(
                rows._replace(value=None).keep(asked[rows.indices]), len(asked)
            )
            for number, (first, last, slices) in blocks.items():
                users = by_item.indices[by_item.start[first] : by_item.start[last]]
                theirs = rows.take(np.flatnonzero(np.bincount(users)))
                own = (theirs.indices >= first) & (theirs.indices < last)
                for part in range(slices):
                    piece = (
                        theirs
                        if slices == 1
                        else theirs.keep(own | (theirs.indices % slices == part))
                    )
                    useful = np.flatnonzero(piece.sizes() > 1)
                    piece = piece if len(useful) == piece.height else piece.take(useful)
                    yield _parcel(
                        number * _MOST_SLICES + part,
                        sender,
                        (piece, theirs.sizes(useful).astype(INDEX)),
                    )

    return _grouped(
        lists.mapInArrow(send, _PARCELS), sum(block.slices for block in blocks.values())
    )


def _best(parcels: list[Any], block: Block, part: int, shared: _Shared) -> tuple[Array, Neighbours]:
    lists = Rows.stacked([piece for piece, _ in parcels])
    activity = np.concatenate([sizes for _, sizes in parcels]).astype(np.int64)
    parcels.clear()
    width, blocked = len(shared.asked), shared.blocked
    links, _ = sparse_rows.transpose(
        lists.keep((lists.indices >= block.first) & (lists.indices < block.last)), width
    )
    if block.slices > 1:
        elsewhere = np.arange(width) % block.slices != part
        blocked = elsewhere | blocked if len(blocked) else elsewhere
    items = block.first + np.flatnonzero(shared.asked[block.first : block.last])
    comparer = Comparer(shared.similarity, lists, shared.stats, shared.totals, activity)
    return items, comparer.best(links, items, shared.depth, blocked, threads=1)


def _merged(slices: list[tuple[Array, Neighbours]], depth: int) -> tuple[Array, Neighbours]:
    items = slices[0][0]
    rows = Rows.stacked([found.rows for _, found in slices])
    assert rows.value is not None
    shared, owners = (
        np.concatenate([found.shared for _, found in slices]),
        rows.owners() % max(len(items), 1),
    )
    order = np.lexsort((rows.indices, -rows.value.astype(np.float32), owners))
    start, places = Rows(starts(np.bincount(owners, minlength=len(items))), order).cut(0, depth)
    return items, Neighbours(rows, shared).at(start, order[places])

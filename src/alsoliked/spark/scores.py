"""Loop 2 on the cluster: each group of users gets the table rows that it needs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as f

from alsoliked.arrays import INDEX, Array, Rows, starts
from alsoliked.kernels.formula import Table, as_table
from alsoliked.likes import sparse_rows
from alsoliked.likes.histories import Histories
from alsoliked.likes.id_codes import united
from alsoliked.likes.rating_scale import Scale
from alsoliked.model import recommending
from alsoliked.model.rules import rules_for
from alsoliked.model.scoring import Picks, Scorer
from alsoliked.model.settings import Query
from alsoliked.model.tables import Names, picks_table
from alsoliked.similarity.comparer import NOTHING_BLOCKED, Neighbours
from alsoliked.spark.ledger import ClusterLedger, as_kept, events_of
from alsoliked.spark.neighbours import neighbours
from alsoliked.spark.outline import Outline, places_in

_BYTES_PER_NEIGHBOUR = 40
_BYTES_PER_RESULT = 150


@dataclass(frozen=True)
class _Shared:
    items: Names
    users: Names | None  # Only for user-based scores.
    scale: Scale | None
    half_life: float | None
    query: Query
    boost: Array
    blocked: Array
    popular: Array


def neighbour_rows(cluster: ClusterLedger, outline: Outline, task_bytes: int) -> DataFrame:
    """A row per id, `key`: its `index`, and its neighbours' `others`, `scores` and `shared`."""
    ids = cluster.pairs.sparkSession.sparkContext.broadcast(Names(outline.side.ids.values.arrow))

    def finish(rows: Array, found: Neighbours) -> pa.Table:
        start = found.rows.start.astype(np.int32)
        lists = {
            "others": found.rows.indices.view(np.int32),
            "scores": found.rows.value,
            "shared": found.shared.astype(np.int32),
        }
        columns = {name: pa.ListArray.from_arrays(start, values) for name, values in lists.items()}
        return pa.table({**ids.value.columns(rows, "key", ""), "index": rows, **columns})

    key = cluster.pairs.schema[outline.side.kind].dataType.simpleString()
    schema = f"key {key}, index long, others array<int>, scores array<double>, shared array<int>"
    everything, depth = np.ones(len(outline.side.ids), bool), outline.fitted.settings.neighbours
    return neighbours(
        cluster, outline, everything, depth, NOTHING_BLOCKED, task_bytes, finish, schema
    )


def table_of(rows: pa.Table, height: int) -> Neighbours:
    """Some of `neighbour_rows`, as a table in which the other rows are empty."""
    rows = rows.sort_by("index")
    lists = {
        name: rows[name].combine_chunks()
        for name in ("others", "scores", "shared")
        if name in rows.schema.names
    }
    sizes = np.zeros(height, np.int64)
    sizes[np.asarray(rows["index"])] = lists["others"].value_lengths()
    flat = {name: np.array(each.flatten()) for name, each in lists.items()}
    table = Rows(starts(sizes), flat["others"].view(INDEX), flat["scores"])
    return Neighbours(table, flat.get("shared", flat["others"][:0]).view(INDEX))


def recommendations(
    cluster: ClusterLedger,
    items: Outline,
    users: Outline | None,
    asked: DataFrame | None,
    query: Query,
    task_bytes: int,
) -> DataFrame:
    """For the users in `asked`, or for all who have seen anything. `users` makes it user-based."""
    fitted, pairs = items.fitted, cluster.pairs
    rules, depth = (
        rules_for(fitted, items.side, query),
        fitted.settings.neighbours or len(items.side.ids),
    )
    popular = recommending.fillers(fitted.likes, query, rules)
    plain = replace(query, only=None, exclude=None, category=None)
    context = _Shared(
        items.names,
        users.names if users else None,
        cluster.scale,
        fitted.settings.half_life,
        plain,
        fitted.boost,
        rules.blocked,
        popular,
    )
    shared = pairs.sparkSession.sparkContext.broadcast(context)

    # A group holds its users' rows, their results, and as much of the table as they touch.
    likes, table = items.side.totals.likes, items.side.totals.items * depth * _BYTES_PER_NEIGHBOUR
    results = likes * min(query.depth, len(items.side.ids)) * _BYTES_PER_RESULT // 4
    touched = likes * depth * _BYTES_PER_NEIGHBOUR if users or table > task_bytes else 0
    groups = max(cluster.partitions, max(results, touched) // task_bytes)

    def grouped(frame: DataFrame, user: str = "user") -> DataFrame:
        return frame.withColumn("group", f.pmod(f.xxhash64(user), f.lit(groups)))

    mine = grouped(pairs if asked is None else asked.join(pairs, "user", "left"))
    if query.repeats == "only":
        needed = mine.select("group").limit(0)
    elif users is None:
        wanted = grouped(pairs if asked is None else pairs.join(asked, "user")).where("liked")
        wanted = wanted.select("group", f.col("item").alias("key")).distinct()
        needed = wanted.join(neighbour_rows(cluster, items, task_bytes), "key").drop(
            "key", "shared"
        )
    else:
        near = neighbour_rows(cluster, users, task_bytes).drop("shared").persist()
        theirs = grouped(
            near if asked is None else near.join(asked, near.key == asked.user, "semi"), "key"
        )
        wanted = theirs.select("group", f.explode("others").alias("index")).distinct()
        liked = (
            pairs.where("liked")
            .groupBy(f.col("user").alias("key"))
            .agg(f.collect_list("item").alias("likes"))
        )
        votes = wanted.join(near.select("key", "index").join(liked, "key").drop("key"), "index")
        needed = theirs.drop("key").unionByName(votes, allowMissingColumns=True)

    everyone = asked is not None

    def score(rows: pa.Table, table: pa.Table) -> pa.Table:
        return portable(_scored(rows, table, shared.value, everyone))

    nobody = Names(as_kept(pairs.select("user").limit(0).toArrow()["user"]))
    empty = Rows(np.zeros(1, np.int64), np.zeros(0, INDEX), np.zeros(0, np.float32))
    picks = Picks(empty) if query.reasons == 0 else Picks(empty, empty, np.zeros(0))
    source = "repeat" if query.repeats == "only" else query.method
    example = portable(picks_table(picks, empty.start[:0], source, nobody, items.names, 0))
    sides = (frame.repartition(groups, "group").groupBy("group") for frame in (mine, needed))
    return next(sides).cogroup(next(sides)).applyInArrow(score, cluster.schema_of(example))


def portable(table: pa.Table) -> pa.Table:
    """Spark has no dictionary columns."""
    place = table.schema.get_field_index("source")
    return table.set_column(place, "source", table["source"].cast(pa.string()))


def _scored(rows: pa.Table, needed: pa.Table, shared: _Shared, everyone: bool) -> pa.Table:
    width, query = len(shared.items.ids), shared.query
    events = events_of(rows.filter(rows["item"].is_valid()))
    people, _ = united(events.users, as_kept(rows["user"].unique()))
    item = places_in(shared.items.ids, events.items)[events.item]
    pairs, order = sparse_rows.by_pair(events.user, len(people), item, width)
    histories = Histories.of(
        pairs, events.take(order).values, shared.scale, shared.half_life, False
    )
    users = np.flatnonzero((histories.seen.sizes() > 0) | everyone)
    names, labels = Names(people), users
    if shared.users is not None:
        ids, places = united(shared.users.ids, people)
        names, labels = Names(ids), places[users].astype(np.int64)

    def similar_users() -> tuple[Rows, Rows]:
        sources = table_of(needed.filter(needed["others"].is_valid()), len(names.ids)).rows
        votes = needed.filter(needed["likes"].is_valid()).sort_by("index")
        likes, sizes = votes["likes"].combine_chunks(), np.zeros(len(names.ids), np.int64)
        sizes[np.asarray(votes["index"])] = likes.value_lengths()
        return sources.take(labels), Rows(
            starts(sizes), places_in(shared.items.ids, likes.flatten())
        )

    def table_for(sources: Any) -> tuple[Table, bool]:
        return as_table(table_of(needed, width).rows), True

    job = recommending.job_for(histories, users, query, shared.boost, table_for, similar_users)
    picks = Scorer(width).picks(
        job, np.arange(len(users)), query.depth, shared.blocked, shared.popular, query.reasons
    )
    return picks_table(picks, labels, job.source, names, shared.items, query.offset)

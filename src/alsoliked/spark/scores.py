"""Loop 2 on the cluster: each group of users gets the table rows that it needs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as f

from alsoliked.arrays import INDEX, NO_MARKS, Array, Rows, starts
from alsoliked.errors import warn_of
from alsoliked.kernels.formula import Table, as_table
from alsoliked.likes import sparse_rows
from alsoliked.likes.histories import Histories, LikeRules
from alsoliked.likes.id_codes import united
from alsoliked.likes.index import ItemIndex
from alsoliked.options.queries import Query
from alsoliked.queries.bulk import shaped
from alsoliked.queries.plan import Plan, Planner
from alsoliked.queries.scorer import Scorer
from alsoliked.queries.sums import ModelTerms
from alsoliked.results.tables import Names, recommendation_table
from alsoliked.similarity.comparer import Neighbours
from alsoliked.spark.ledger import ClusterLedger, as_kept, events_of
from alsoliked.spark.neighbours import neighbours
from alsoliked.spark.side import ClusterSide, places_in

_BYTES_PER_NEIGHBOUR = 40
_BYTES_PER_RESULT = 150


@dataclass(frozen=True)
class _Shared:
    items: Names
    users: Names | None  # Only for user-based scores.
    rules: LikeRules
    terms: ModelTerms
    plan: Plan


def neighbour_rows(cluster: ClusterLedger, side: ClusterSide) -> DataFrame:
    """A row per id, `key`: its `index`, and its neighbours' `others`, `scores` and `shared`."""
    ids = cluster.pairs.sparkSession.sparkContext.broadcast(Names(side.index.values.arrow))

    def finish(rows: Array, found: Neighbours) -> pa.Table:
        start = found.rows.start.astype(np.int32)
        lists = {
            "others": found.rows.indices.view(np.int32),
            "scores": found.rows.value,
            "shared": found.shared.astype(np.int32),
        }
        columns = {name: pa.ListArray.from_arrays(start, values) for name, values in lists.items()}
        return pa.table({"key": ids.value.id_column(rows), "index": rows, **columns})

    key = cluster.pairs.schema[side.index.kind].dataType.simpleString()
    schema = f"key {key}, index long, others array<int>, scores array<double>, shared array<int>"
    everything, depth = np.ones(len(side.index), bool), side.settings.neighbours
    return neighbours(cluster, side, everything, depth, NO_MARKS, finish, schema)


def table_of(rows: pa.Table, height: int) -> Neighbours:
    """Some of `neighbour_rows`, as a table in which the other rows are empty."""
    rows = rows.sort_by("index")
    start, others = _lists_in(rows, "others", height)
    scores = np.array(rows["scores"].combine_chunks().flatten())
    shared = rows["shared"].combine_chunks().flatten() if "shared" in rows.schema.names else []
    return Neighbours(Rows(start, np.array(others, INDEX), scores), np.array(shared, INDEX))


def _lists_in(rows: pa.Table, name: str, height: int) -> tuple[Array, pa.Array]:
    """Of a column of lists, sorted by `index`: where each index's list starts, and the members."""
    lists, sizes = rows[name].combine_chunks(), np.zeros(height, np.int64)
    sizes[np.asarray(rows["index"])] = lists.value_lengths()
    return starts(sizes), lists.flatten()


def recommendations(
    cluster: ClusterLedger,
    items: ClusterSide,
    users: ClusterSide | None,
    asked: DataFrame | None,
    query: Query,
) -> DataFrame:
    """For the users in `asked`, or for all who have a history. `users` makes it user-based."""
    settings, pairs, item_names = items.settings, cluster.pairs, Names.of(items.index)
    assert isinstance(items.index, ItemIndex)
    depth = settings.neighbours or len(items.index)
    has_interests = "kind" in pairs.columns and not pairs.where("sources and not liked").isEmpty()
    context = _Shared(
        item_names,
        Names.of(users.index) if users else None,
        cluster.rules,
        ModelTerms(
            boost=items.index.boost(settings.trend),
            own=settings.own,
            likers=items.index.all_time.users,
            user_start=starts(items.stats.size),
            has_interests=has_interests,
        ),
        Planner(items.index).plan(query, fill_by_default=True, has_user=True).portable(),
    )
    warn_of(context.plan.notices)
    shared = pairs.sparkSession.sparkContext.broadcast(context)

    # A group holds its users' rows, their results, and as much of the table as they touch.
    likes, table = items.totals.likes, items.totals.items * depth * _BYTES_PER_NEIGHBOUR
    results = likes * min(query.depth, len(items.index)) * _BYTES_PER_RESULT // 4
    touched = likes * depth * _BYTES_PER_NEIGHBOUR if users or table > cluster.task_bytes else 0
    groups = max(cluster.partitions, max(results, touched) // cluster.task_bytes)

    def grouped(frame: DataFrame, user: str = "user") -> DataFrame:
        return frame.withColumn("group", f.pmod(f.xxhash64(user), f.lit(groups)))

    mine = grouped(pairs if asked is None else asked.join(pairs, "user", "left"))
    if query.repeats == "only":
        needed = mine.select("group").limit(0)
    elif users is None:
        wanted = grouped(pairs if asked is None else pairs.join(asked, "user")).where("sources")
        wanted = wanted.select("group", f.col("item").alias("key")).distinct()
        needed = wanted.join(neighbour_rows(cluster, items), "key").drop("key", "shared")
    else:
        near = neighbour_rows(cluster, users).drop("shared").persist()
        theirs = grouped(
            near if asked is None else near.join(asked, near.key == asked.user, "semi"), "key"
        )
        wanted = theirs.select("group", f.explode("others").alias("index")).distinct()
        liked = (
            pairs.where("liked")
            .groupBy(f.col("user").alias("key"))
            .agg(f.collect_list("item").alias("likes"))
        )
        their_likes = wanted.join(
            near.select("key", "index").join(liked, "key").drop("key"), "index"
        )
        needed = theirs.drop("key").unionByName(their_likes, allowMissingColumns=True)

    keeps_strangers = asked is not None

    def score(rows: pa.Table, table: pa.Table) -> pa.Table:
        return shaped(
            portable(_scored(rows, table, shared.value, keeps_strangers)), shared.value.plan
        )

    example = score(*(frame.limit(0).toArrow() for frame in (mine, needed)))
    mine, needed = (frame.repartition(groups, "group").groupBy("group") for frame in (mine, needed))
    return mine.cogroup(needed).applyInArrow(score, cluster.schema_of(example))


def portable(table: pa.Table) -> pa.Table:
    """Spark has no dictionary columns."""
    place = table.schema.get_field_index("source")
    return table.set_column(place, "source", table["source"].cast(pa.string()))


def _scored(rows: pa.Table, needed: pa.Table, shared: _Shared, keeps_strangers: bool) -> pa.Table:
    width, query = len(shared.items.ids), shared.plan.query
    events = events_of(rows.filter(rows["item"].is_valid()))
    people, _ = united(events.users, as_kept(rows["user"].unique()))
    item = places_in(shared.items.ids, events.items)[events.item]
    pairs, order = sparse_rows.by_pair(events.user, len(people), item, width)
    histories = Histories.of(pairs, events.take(order).values, shared.rules)
    users = np.flatnonzero(histories.are_known() | keeps_strangers)
    names, labels = Names(people), users
    if shared.users is not None:
        ids, places = united(shared.users.ids, people)
        names, labels = Names(ids), places[users].astype(np.int64)

    def similar_users() -> tuple[Rows, Rows]:
        sources = table_of(needed.filter(needed["others"].is_valid()), len(names.ids)).rows
        their_likes = needed.filter(needed["likes"].is_valid()).sort_by("index")
        start, likes = _lists_in(their_likes, "likes", len(names.ids))
        return sources.take(labels), Rows(start, places_in(shared.items.ids, likes))

    def table_for(items: Array) -> tuple[Table, bool]:
        return as_table(table_of(needed, width).rows), True

    sums = shared.terms.sums_for(histories.of_users(users), query, table_for, similar_users)
    if own := shared.plan.rules.per_user:
        sums = sums.without(own.items.take(own.places(people)[users]))
    lists = Scorer(width).best(sums, np.arange(len(users)), shared.plan)
    return recommendation_table(
        lists, labels, names, shared.items, query.offset, shared.plan.attributes
    )

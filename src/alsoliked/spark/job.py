"""One job on the cluster: its ledger, and the lists that are made from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, is_remote

from alsoliked.arrays import Array, empty_rows
from alsoliked.errors import OptionError, warn_of
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.id_codes import are_integers
from alsoliked.likes.ids import as_list, id_text
from alsoliked.likes.index import ItemIndex
from alsoliked.options.queries import Query
from alsoliked.options.reading import UNREAD
from alsoliked.options.settings import TASK_MEMORY, FitOptions
from alsoliked.queries.bulk import shaped
from alsoliked.queries.lookup import Lookup
from alsoliked.queries.plan import Planner
from alsoliked.queries.similar_in_words import similar_lists, words_for
from alsoliked.results.tables import Names, similar_table
from alsoliked.similarity.comparer import Neighbours
from alsoliked.similarity.words import Words
from alsoliked.spark import sources
from alsoliked.spark.ledger import ClusterLedger, cluster_ledger
from alsoliked.spark.neighbours import neighbours
from alsoliked.spark.scores import recommendations
from alsoliked.spark.side import cluster_side
from alsoliked.training.new_rows import erasures_for


def read(
    data: Any, given: Mapping[str, Any], spark: Any = None, erasures: Erasures | None = None
) -> ClusterLedger:
    """From a frame or, with a session, from paths."""
    task_bytes = int(TASK_MEMORY.checked(given.get("task_memory", TASK_MEMORY.default)) * 2**20)
    if hasattr(given.get("catalogue"), "toArrow"):
        given = {**given, "catalogue": given["catalogue"].toArrow()}
    reading, settings, threads = options = FitOptions.of(given)
    if not settings.source.runs_on_spark:
        raise OptionError(
            f"`similarity` {settings.similarity} does not run on Spark. Try rp3beta, or one "
            "machine."
        )
    for name in ("text", "related"):
        if getattr(settings, name):
            raise OptionError(f"`{name}` does not run on Spark. Leave it out, or use one machine.")
    if reading.ignore_case:
        raise OptionError("`ignore_case` does not run on Spark. Put the ids in one case first.")
    if reading.columns.get("parent", UNREAD) != UNREAD:
        raise OptionError("`parent_column` does not run on Spark. Name that column as the item.")
    if threads:
        raise OptionError("`threads` does not apply on Spark, where each task takes one core.")
    if spark is None and (not isinstance(data, DataFrame) or is_remote()):
        raise OptionError(
            "Give a DataFrame of a classic Spark session; Spark Connect cannot broadcast."
        )
    raw = sources.from_files(spark, data, reading) if spark else sources.from_frame(data, reading)
    erasures, shared = erasures_for(data, reading, erasures or Erasures())
    cluster = cluster_ledger(raw, options, erasures, task_bytes)
    return replace(cluster, summary=cluster.summary.with_shared_records(shared))


def similar(cluster: ClusterLedger, kind: str, given: Any, query: Query) -> DataFrame:
    if query.boost is not None:
        raise OptionError("`boost` does not run on Spark for similar items. Use one machine.")
    side = cluster_side(cluster, kind)
    plan, names = Planner(side.index).plan(query).portable(), Names.of(side.index)
    warn_of(plan.notices)
    asked = np.full(len(side.index), given is None)
    if given is not None:
        asked[list(map(Lookup(side.index).require, as_list(given)))] = True
    words = Words(side.index) if isinstance(side.index, ItemIndex) else None
    words = words_for(np.flatnonzero(asked), words, 0.0)
    shared = cluster.pairs.sparkSession.sparkContext.broadcast((plan, names, words))

    def finish(rows: Array, found: Neighbours) -> pa.Table:
        plan, names, words = shared.value
        lists = similar_lists(found, rows, plan, words, 0.0)
        return shaped(
            similar_table(lists, rows, names, kind, plan.query.offset, plan.attributes), plan
        )

    nothing = np.zeros(0, np.int64)
    schema = cluster.schema_of(finish(nothing, Neighbours(empty_rows(0), nothing)))
    return neighbours(cluster, side, asked, query.depth, plan.blocked, finish, schema)


def recommend(cluster: ClusterLedger, given: Any, query: Query) -> DataFrame:
    asked, pairs = None, cluster.pairs
    if given is not None:
        ids = pa.array(dict.fromkeys(map(id_text, as_list(given))), pa.string())
        integers = pairs.schema["user"].dataType.simpleString() == "bigint"
        if integers and are_integers(ids).all():
            ids = ids.cast(pa.int64())
        elif integers:
            as_text = replace(cluster, pairs=pairs.withColumn("user", pairs.user.cast("string")))
            return recommend(as_text, given, query)
        asked = pairs.sparkSession.createDataFrame(pa.table({"user": ids}))
    users = cluster_side(cluster, "user") if query.source == "users" else None
    return recommendations(cluster, cluster_side(cluster, "item"), users, asked, query)

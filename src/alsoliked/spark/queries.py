"""Bulk queries on a Spark DataFrame, with the columns of the local bulk tables."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, is_remote

from alsoliked.arrays import INDEX, Array, Rows
from alsoliked.errors import OptionError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.id_codes import are_integers
from alsoliked.likes.ids import id_text
from alsoliked.model import intake, lookup, similar
from alsoliked.model.rules import as_list, rules_for
from alsoliked.model.scoring import Scorer
from alsoliked.model.settings import (
    DEFAULT_N,
    METHODS,
    Query,
    QueryOptions,
    Settings,
    checked_query,
    number,
    split_options,
)
from alsoliked.model.tables import similar_table
from alsoliked.reading.options import ReadOptions
from alsoliked.similarity.comparer import Neighbours
from alsoliked.spark import sources
from alsoliked.spark.ledger import ClusterLedger, cluster_ledger
from alsoliked.spark.neighbours import neighbours
from alsoliked.spark.outline import Outline, outline_of
from alsoliked.spark.scores import recommendations

DEFAULT_TASK_MEMORY = 256


def similar_items(
    frame: DataFrame, n: int = DEFAULT_N, *, items: Any = None, **options: Any
) -> DataFrame:
    """item, rank, similar_item, score, shared, and any titles, for every item or these."""
    query = query_in(n, options)
    return Job.of(frame, options).similar("item", items, query)


def similar_users(
    frame: DataFrame, n: int = DEFAULT_N, *, users: Any = None, **options: Any
) -> DataFrame:
    """user, rank, similar_user, score and shared, for every user or these."""
    query = query_in(n, options)
    similar.refuse_fill(query)
    return Job.of(frame, options).similar("user", users, query)


def recommend(
    frame: DataFrame, n: int = DEFAULT_N, *, users: Any = None, **options: Any
) -> DataFrame:
    """user, rank, item, score, source, and any titles and reasons, for every user or these."""
    query = query_in(n, options)
    return Job.of(frame, options).recommend(users, query)


def query_in(n: int, options: dict[str, Any]) -> Query:
    """Take a query's options out of `options`."""
    given = {name: options.pop(name) for name in QueryOptions.__annotations__ if name in options}
    return checked_query(n, {"reasons": 0, **given}, options.pop("method", METHODS[0]))


@dataclass(frozen=True)
class Job:
    cluster: ClusterLedger
    reading: ReadOptions
    settings: Settings
    task_bytes: int
    erasures: Erasures

    @staticmethod
    def of(
        data: Any, options: dict[str, Any], spark: Any = None, erasures: Erasures | None = None
    ) -> Job:
        """From a frame or, with a session, from paths."""
        megabytes = number(
            "task_memory", options.pop("task_memory", DEFAULT_TASK_MEMORY), 1e-3, 8000
        )
        if hasattr(options.get("catalogue"), "toArrow"):
            options["catalogue"] = options["catalogue"].toArrow()
        reading, settings, threads = split_options(options)
        if settings.learned:
            raise OptionError(
                "`similarity` learned does not run on Spark. Try rp3beta, or one machine."
            )
        if threads:
            raise OptionError("`threads` does not apply on Spark, where each task takes one core.")
        if spark is None and (not isinstance(data, DataFrame) or is_remote()):
            raise OptionError(
                "Give a DataFrame of a classic Spark session; Spark Connect cannot broadcast."
            )
        raw = (
            sources.from_files(spark, data, reading) if spark else sources.from_frame(data, reading)
        )
        task_bytes = int(megabytes * 2**20)
        erasures, shared = intake.erasures_for(data, reading, erasures or Erasures())
        cluster = cluster_ledger(raw, reading, settings, task_bytes, erasures)
        cluster = replace(cluster, summary=cluster.summary.sharing(shared))
        return Job(cluster, reading, settings, task_bytes, erasures)

    def outline(self, kind: str) -> Outline:
        return outline_of(self.cluster, kind, self.reading, self.settings, self.erasures)

    def similar(self, kind: str, given: Any, query: Query) -> DataFrame:
        outline = self.outline(kind)
        fitted, side = outline.fitted, outline.side
        rules, asked = rules_for(fitted, side, query), np.full(len(side.ids), given is None)
        asked[
            [lookup.require(fitted, side, each) for each in as_list(() if given is None else given)]
        ] = True
        popular = rules.among(fitted.likes.ranking(query.recent).order) if query.fill else None
        context = self.cluster.pairs.sparkSession.sparkContext
        shared, depth, offset = (
            context.broadcast((outline.names, popular, rules.blocked)),
            query.depth,
            query.offset,
        )

        def finish(rows: Array, found: Neighbours) -> pa.Table:
            names, popular, blocked = shared.value
            found = found.rounded()
            if popular is not None:
                found = similar.filled(Scorer(len(names.ids)), found, rows, popular, blocked, depth)
            return similar_table(found, rows, names, kind, offset)

        nothing = Rows(np.zeros(1, np.int64), np.zeros(0, INDEX), np.zeros(0))
        example = similar_table(
            Neighbours(nothing, nothing.indices), nothing.start[:0], outline.names, kind, 0
        )
        schema = self.cluster.schema_of(example)
        return neighbours(
            self.cluster, outline, asked, depth, rules.blocked, self.task_bytes, finish, schema
        )

    def recommend(self, given: Any, query: Query) -> DataFrame:
        asked, pairs = None, self.cluster.pairs
        if given is not None:
            ids = pa.array(dict.fromkeys(map(id_text, as_list(given))), pa.string())
            integers = pairs.schema["user"].dataType.simpleString() == "bigint"
            if integers and are_integers(ids).all():
                ids = ids.cast(pa.int64())
            elif integers:
                as_text = replace(
                    self.cluster, pairs=pairs.withColumn("user", pairs.user.cast("string"))
                )
                return replace(self, cluster=as_text).recommend(given, query)
            asked = pairs.sparkSession.createDataFrame(pa.table({"user": ids}))
        users = (
            self.outline("user") if query.method == "users" and query.repeats != "only" else None
        )
        return recommendations(
            self.cluster, self.outline("item"), users, asked, query, self.task_bytes
        )

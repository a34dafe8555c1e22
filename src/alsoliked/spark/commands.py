"""Whole jobs from files, for the command line: a session, a model file or a folder of Parquet."""

from __future__ import annotations

import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as f

from alsoliked.errors import Error, OptionError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.summary import Summary
from alsoliked.options.queries import query_of
from alsoliked.queries.tally import popular_rows
from alsoliked.snapshot import Snapshot, Tables
from alsoliked.spark import job
from alsoliked.spark.ledger import ClusterLedger, events_of
from alsoliked.spark.scores import neighbour_rows, table_of
from alsoliked.spark.side import cluster_side, described
from alsoliked.store import container
from alsoliked.store.log_state import LogState
from alsoliked.store.sidecars import Sidecars, checked_path
from alsoliked.training.fit import merged_dataset, snapshot_of


def has_java() -> bool:
    home = os.environ.get("JAVA_HOME")
    return bool(shutil.which("java", path=os.path.join(home, "bin") if home else None))


def start(master: str, **settings: str) -> SparkSession:
    """A session. With a local master it uses this Python and stays on loopback."""
    if not has_java():
        raise OptionError(
            "Spark needs Java 17 or 21. Install it (on Debian: openjdk-17-jre-headless), "
            "or set JAVA_HOME."
        )
    # Only the Arrow functions of PySpark are used, and they do not depend on the pandas version.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    builder = SparkSession.builder.master(master).appName("alsoliked")
    settings = {"spark.log.level": "ERROR", "spark.driver.maxResultSize": "0", **settings}
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "8", **settings}
    return builder.config(map=settings).getOrCreate()


@contextmanager
def _cluster(
    paths: list[str], master: str, given: Mapping[str, Any], erasures: Erasures
) -> Iterator[ClusterLedger]:
    for path in paths:
        if path == "-" or container.is_model(path):
            raise OptionError(
                "With `spark`, give data files or folders: no model and no standard input."
            )
    try:
        running = SparkSession.getActiveSession()
        spark = running or start(master)
        try:
            yield job.read(paths, given, spark, erasures)
        finally:
            if not running:
                spark.stop()
    except (PySparkException, Py4JError) as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line[0].isspace()]
        raise Error(f"Spark failed: {' '.join(lines[:3])[:600]}") from None


def export(
    name: str, source: str, master: str, folder: str, given: Mapping[str, Any]
) -> tuple[Summary, list[str]]:
    """Have the executors write everyone's lists for "recommend" or "similar_items"; and notices."""
    if os.path.exists(folder):
        raise OptionError(f"{folder} exists. Name a new folder for the Parquet files.")
    query = query_of(given)
    log_state = LogState.of(Sidecars.of(source, log=checked_path("log", given.get("log"))))
    if log_state.last or log_state.hidden:
        raise OptionError(
            f"`spark` does not take in the events and hidden items of {log_state.log}. Fit a model "
            "with it, and make the lists from that model with `log`."
        )
    with _cluster([source], master, given, log_state.erasures) as cluster:
        if name == "recommend":
            frame = job.recommend(cluster, None, query)
        else:
            frame = job.similar(cluster, "item", None, query)
        frame.write.parquet(folder)
        if not query.fills(by_default=name == "recommend"):
            return cluster.summary, []
        return cluster.summary, _popular_rows(frame.sparkSession.read.parquet(folder))


def _popular_rows(written: DataFrame) -> list[str]:
    """A wide table has a column of scores and one of items for each rank."""

    def filled(pattern: str) -> Column:
        names = (name for name in written.columns if re.fullmatch(pattern, name))
        return sum((f.count(name) for name in names), f.lit(0))

    picks = "similar_item" if written.columns[0] == "item" else "item"
    rows, scored = written.select(filled(rf"{picks}(_\d+)?"), filled(r"score(_\d+)?")).head()
    return [popular_rows(rows - scored, rows)] if rows else []


def fit(paths: list[str], master: str, given: Mapping[str, Any], erasures: Erasures) -> Snapshot:
    """The cluster reads the events and finds the neighbours; the driver collects both."""
    with _cluster(paths, master, given, erasures) as cluster:
        side = cluster_side(cluster, "item")
        table = table_of(neighbour_rows(cluster, side).toArrow(), len(side.index))
        dataset = described(cluster, events_of(cluster.events.toArrow()), "user", "item")
    settings = cluster.options.settings
    snapshot = snapshot_of(merged_dataset(dataset, settings, None), settings, None)
    if not snapshot.items.comparer.weighted:
        table = table._replace(rows=table.rows._replace(value=None))
    return replace(snapshot, tables=Tables(table))

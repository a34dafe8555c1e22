"""Whole jobs from files, for the command line: a session, a model file or a folder of Parquet."""

from __future__ import annotations

import os
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from alsoliked.errors import Error, OptionError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.summary import Summary
from alsoliked.model import fitting
from alsoliked.model.model import Model
from alsoliked.model.settings import DEFAULT_N
from alsoliked.spark.ledger import events_of
from alsoliked.spark.outline import title_counts_of
from alsoliked.spark.queries import Job, query_in
from alsoliked.spark.scores import neighbour_rows, table_of
from alsoliked.store import container
from alsoliked.store.log_state import LogState
from alsoliked.store.sidecars import Sidecars, checked_path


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
def _job(
    paths: list[str], master: str, options: dict[str, Any], erasures: Erasures
) -> Iterator[Job]:
    for path in paths:
        if path == "-" or container.is_model(path):
            raise OptionError(
                "With `spark`, give data files or folders: no model and no standard input."
            )
    try:
        running = SparkSession.getActiveSession()
        spark = running or start(master)
        try:
            yield Job.of(paths, options, spark, erasures)
        finally:
            if not running:
                spark.stop()
    except (PySparkException, Py4JError) as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line[0].isspace()]
        raise Error(f"Spark failed: {' '.join(lines[:3])[:600]}") from None


def export(
    kind: str,
    source: str,
    master: str,
    folder: str,
    options: dict[str, Any],
    log: str | None = None,
) -> Summary:
    """Write every item's similar items, or every user's recommendations, from the executors."""
    if os.path.exists(folder):
        raise OptionError(f"{folder} exists. Name a new folder for the Parquet files.")
    query = query_in(options.pop("n", DEFAULT_N), options)
    log_state = LogState.of(Sidecars.of(source, log=checked_path("log", log)))
    if log_state.last or log_state.hidden:
        raise OptionError(
            f"`spark` does not take in the events and hidden items of {log_state.log}. Fit a model "
            "with it, and make the lists from that model with `log`."
        )
    with _job([source], master, options, log_state.erasures) as job:
        frame = (
            job.recommend(None, query) if kind == "recommend" else job.similar("item", None, query)
        )
        frame.write.parquet(folder)
        return job.cluster.summary


def fit(paths: list[str], master: str, options: dict[str, Any], erasures: Erasures) -> Model:
    """The cluster reads the events and finds the neighbours; the driver collects both."""
    with _job(paths, master, options, erasures) as job:
        cluster, outline = job.cluster, job.outline("item")
        table = table_of(
            neighbour_rows(cluster, outline, job.task_bytes).toArrow(), len(outline.side.ids)
        )
        events = events_of(cluster.events.toArrow())
        title_counts = (
            None
            if cluster.title_counts is None
            else cluster.title_counts.groupBy("user", "item", "title").count().toArrow()
        )
    ledger = Ledger(events, None if title_counts is None else title_counts_of(title_counts, events))
    dataset = fitting.with_catalogue(
        fitting.Dataset(ledger, cluster.summary, job.erasures, cluster.scale), job.reading
    )
    fitted = fitting.arrange(fitting.merged(dataset, job.settings, None), job.settings, None)
    if not fitted.items.comparer.weighted:
        table = table._replace(rows=table.rows._replace(value=None))
    return Model(replace(fitted, table=table))

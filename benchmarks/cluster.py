"""On two Spark executors: `python benchmarks/cluster.py [sql] [huge] [shuffle]`."""

import contextlib
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet
import workloads
from contenders import time_fit
from harness import alone, heading, peak_megabytes, row

import alsoliked.spark
from alsoliked.spark import commands

SELF_JOIN = """
WITH sizes AS (SELECT item, count(*) AS size FROM likes GROUP BY item),
pairs AS (
    SELECT a.item, b.item AS other, count(*) AS shared
    FROM likes a JOIN likes b ON a.user = b.user AND a.item <> b.item GROUP BY a.item, b.item),
scored AS (
    SELECT /*+ BROADCAST(x, y) */ pairs.*, shared / (x.size + y.size - shared) AS score
    FROM pairs JOIN sizes x ON x.item = pairs.item JOIN sizes y ON y.item = pairs.other)
SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY item ORDER BY score DESC) AS rank FROM scored)
WHERE rank <= 100
"""


def stored(spark, matrix, folder):
    pairs, path = matrix.tocoo(), tempfile.mkdtemp(dir=folder)
    table = pa.table({"user": pairs.row, "item": pairs.col})
    for first in range(0, len(table), 10**6):
        pyarrow.parquet.write_table(table[first : first + 10**6], f"{path}/{first}.parquet")
    return spark.read.parquet(path)


def run(spark, make, folder):
    """Seconds to write a result, with its rows and total score."""
    started = time.perf_counter()
    make().write.mode("overwrite").parquet(f"{folder}/out")
    seconds = time.perf_counter() - started
    spark.catalog.clearCache()
    return seconds, spark.read.parquet(f"{folder}/out").selectExpr("count(*)", "sum(score)").first()


def shuffled(spark):
    """The bytes of shuffle written so far, after compression."""
    executors = spark.sparkContext._jsc.sc().statusStore().executorList(True)
    return sum(executors.apply(place).totalShuffleWrite() for place in range(executors.size()))


def sql(spark, folder):
    likes = stored(spark, workloads.matrix("mid"), folder)
    likes.createOrReplaceTempView("likes")
    ours, mine = run(spark, lambda: alsoliked.spark.similar_items(likes, 100), folder)
    spark.conf.set("spark.sql.shuffle.partitions", 200)
    theirs, other = run(spark, lambda: spark.sql(SELF_JOIN), folder)
    spark.conf.set("spark.sql.shuffle.partitions", 8)
    assert mine[0] == other[0] and abs(mine[1] / other[1] - 1) < 1e-6, (mine, other)
    heading("100 neighbours on mid: seconds", "alsoliked", "SQL self-join", "speed-up")
    row(ours, theirs, f"{theirs / ours:.1f}x")


def huge(spark, folder):
    likes, peaks, done = (
        stored(spark, workloads.matrix("huge-catalogue"), folder),
        [0],
        threading.Event(),
    )

    def watch():
        while not done.wait(0.5):
            for child in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error, OSError, TypeError):
                    if "pyspark.daemon" in child.cmdline():
                        peaks.append(peak_megabytes(child.pid))

    threading.Thread(target=watch).start()
    seconds, (rows, _) = run(spark, lambda: alsoliked.spark.similar_items(likes, 100), folder)
    done.set()
    heading(
        "100 neighbours on huge-catalogue",
        "rows",
        "seconds",
        "peak MB of a Python worker",
        "of a local fit",
    )
    row(f"{rows:,}", seconds, max(peaks), alone(time_fit, "alsoliked", "huge-catalogue", {})[1])


def shuffle(spark, folder):
    """The last run has a small budget, so that it is cut up as a far larger one would be."""
    heading("Shuffle written", "likes", "task_memory", "MB", "bytes a like")
    for likes, megabytes in (
        (10**6, 256),
        (4 * 10**6, 256),
        (16 * 10**6, 256),
        (4 * 10**6, 16),
    ):
        frame = stored(
            spark, workloads.synthetic(likes // 10, likes // 40, likes, 1.2, 1.8), folder
        )
        before = shuffled(spark)
        run(
            spark,
            lambda f=frame, m=megabytes: alsoliked.spark.similar_items(f, task_memory=m),
            folder,
        )
        size = shuffled(spark) - before
        row(f"{likes:,}", megabytes, size / 1e6, size / likes)


if __name__ == "__main__":
    session = commands.start(
        "local-cluster[2,1,2048]",
        **{"spark.executor.memory": "2g", "spark.ui.showConsoleProgress": "false"},
    )
    with tempfile.TemporaryDirectory() as name:
        warm = stored(session, workloads.synthetic(300, 200, 2000, 1, 1), name)
        run(session, lambda: alsoliked.spark.similar_items(warm), name)
        for part in (sql, huge, shuffle):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(session, Path(name))
    session.stop()

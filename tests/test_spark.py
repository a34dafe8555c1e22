"""Two real executors give the local answers: the same items, order and scores."""

import json
import os
import signal
import subprocess
import sys
import threading
import uuid

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
import pytest
from serving import wait_for
from support import (
    BOOKS,
    EXPORTS,
    FIVE_FILE,
    LIBRARY,
    SIMILARITIES,
    answers,
    frame,
    needs,
    random_catalogue,
    random_events,
    random_kinds,
)

import alsoliked
from alsoliked.spark import block_plan, commands

pytestmark = pytest.mark.xdist_group("spark")
MASTER = "local-cluster[2,1,2048]"
EVENTS = random_events(0, 60, 40, 900)


@pytest.fixture(scope="module")
def spark():
    needs(commands.has_java(), "Java is not installed")
    session = commands.start(MASTER, **{"spark.sql.shuffle.partitions": "2"})
    yield session
    session.stop()


@pytest.fixture(scope="module")
def events(spark):
    return spark.createDataFrame(frame(EVENTS))


def rows(table):
    table = table.toArrow() if hasattr(table, "toArrow") else table
    return table.schema.names, table.sort_by(
        [(table.schema.names[0], "ascending"), ("rank", "ascending")]
    ).to_pylist()


@pytest.mark.parametrize(
    "similarity", SIMILARITIES[:3] + SIMILARITIES[4:], ids=lambda each: each["similarity"]
)
def test_every_similarity(events, similarity):
    settings = similarity | {"shrinkage": 1, "min_rating": 2}
    found = alsoliked.spark.similar_items(events, 5, **settings)
    assert rows(found) == rows(alsoliked.fit(EVENTS, **settings).all_similar_items(5))


@pytest.mark.parametrize("similarity", ["jaccard", "pearson", "rp3beta"])
def test_sliced_blocks_and_rules(events, similarity, monkeypatch):
    plans = []
    monkeypatch.setattr(
        "alsoliked.spark.neighbours.plan",
        lambda *given: plans.append(block_plan.plan(*given[:4], 300, 1)) or plans[-1],
    )
    query = {"offset": 1, "exclude": ["0", "7"], "fill": True, "items": list(range(0, 40, 2))}
    found = alsoliked.spark.similar_items(events, 3, similarity=similarity, **query)
    assert rows(found) == rows(
        alsoliked.fit(EVENTS, similarity=similarity).all_similar_items(3, **query)
    )
    assert max(block.slices for block in plans[0]) > 1


def test_rules_for_lists_to_publish(events):
    options = {"catalogue": random_catalogue(0, 40), "ignore": ["1", "41"]}
    model = alsoliked.fit(EVENTS, **options)
    query = {"n": 3, "where": "price<10", "variety": 0.5, "attributes": ["price", "brand"]}
    assert rows(alsoliked.spark.similar_items(events, **query, **options)) == rows(
        model.all_similar_items(**query)
    )
    query |= {"boost": "price", "exclude": model.all_recommendations(2), "reasons": 1, "wide": True}
    found = alsoliked.spark.recommend(events, **query, **options).toArrow().sort_by("user")
    assert found.to_pylist() == model.all_recommendations(**query).to_pylist()
    for name, value in (("boost", {"2": 3}), ("parent_column", "title")):
        with pytest.raises(alsoliked.OptionError, match=f"`{name}` does not run on Spark"):
            alsoliked.spark.similar_items(events, **{name: value})


def test_lists_of_no_length_are_empty(events):
    assert alsoliked.spark.similar_items(events, 0).count() == 0


def test_similar_users(events):
    found = rows(alsoliked.spark.similar_users(events, 4, similarity="bm25"))[1]
    model = alsoliked.fit(EVENTS, similarity="bm25")
    assert [(row["user"], row["similar_user"], row["score"], row["shared"]) for row in found] == [
        (user, each.user, each.score, each.shared)
        for user in sorted({event["user"] for event in EVENTS})
        for each in model.similar_users(user, 4)
    ]


@pytest.mark.parametrize(
    "query",
    [
        {},
        {
            "reasons": 2,
            "offset": 1,
            "exclude": "3",
            "repeats": "include",
            "users": ["2", "new", "50"],
        },
        {"repeats": "only", "reasons": 1},
        {"method": "users", "reasons": None, "only": list(range(20))},
    ],
)
def test_recommendations(spark, query):
    events, settings = (
        random_events(1, 150, 60, 2500),
        {"neighbours": 6, "half_life": 9, "half_life_likes": 5, "frequency": 0.5, "trend": 0.5},
    )
    found = alsoliked.spark.recommend(spark.createDataFrame(frame(events)), **query, **settings)
    assert rows(found) == rows(alsoliked.fit(events, **settings).all_recommendations(**query))


@pytest.mark.parametrize("method", ["items", "users"])
def test_kinds(spark, method):
    events, settings = (
        frame(random_kinds(0, users=60, items=40, rows=900)),
        {"kinds": {"view": 0.25}},
    )
    query = {"reasons": 2, "method": method}
    found = alsoliked.spark.recommend(spark.createDataFrame(events), 30, **settings, **query)
    assert rows(found) == rows(alsoliked.fit(events, **settings).all_recommendations(30, **query))


@pytest.mark.parametrize(
    "name", ["shopify-refunds.csv", "ga4-events.jsonl", "baskets-ragged.csv", "grid-01.csv"]
)
def test_exports_are_read_as_on_one_machine(name, spark, cli, tmp_path):
    outcome = cli("fit", EXPORTS / name, "--spark", MASTER, "-o", tmp_path / "model")
    assert outcome.status == 0, outcome.err
    model, local = alsoliked.load(tmp_path / "model"), alsoliked.fit(EXPORTS / name)
    assert (answers(model), model.info()) == (answers(local), local.info())


def test_every_file_takes_the_columns_of_the_first(spark, cli, write, tmp_path):
    (tmp_path / "orders").mkdir()
    header = "order_id,user,sku,product name\n"
    write(f"{header}1,a,,Mug\n2,b,,Tray\n3,,,Mug\n", "orders/1.csv")
    write(f"{header}4,c,M-1,Mug\n5,,M-1,Mug\n", "orders/2.csv")
    assert cli("fit", tmp_path / "orders", "--spark", MASTER, "-o", tmp_path / "model").status == 0
    assert answers(alsoliked.load(tmp_path / "model")) == answers(
        alsoliked.fit(tmp_path / "orders")
    )


def test_a_frame_of_nested_records(spark):
    table = pyarrow.json.read_json(EXPORTS / "ga4-events.jsonl").drop_columns("user_id")
    found = alsoliked.spark.similar_items(spark.createDataFrame(table))
    assert rows(found) == rows(alsoliked.fit(table).all_similar_items())


def test_what_needs_all_the_rows_together_is_refused_by_name(spark, cli, tmp_path):
    def refusal(*arguments):
        return cli.refusal("fit", *arguments, "--spark", MASTER, "-o", tmp_path / "model")

    assert "--ignore-case" in refusal(LIBRARY, "--ignore-case")
    assert "--text does not" in refusal(LIBRARY, "--text", 1)
    assert "--related does not" in refusal(LIBRARY, "--related", "trend=0")
    assert "--half-life-likes needs times" in refusal(FIVE_FILE, "--half-life-likes", 2)
    assert "join" in refusal(*EXPORTS.glob("instacart-*"))
    assert "baskets" in refusal(*EXPORTS.glob("baskets-*"))
    orders = pyarrow.csv.read_csv(EXPORTS / "shopify-refunds.csv").drop_columns("Cancelled at")
    with pytest.raises(alsoliked.DataError, match="first line"):
        alsoliked.spark.similar_items(spark.createDataFrame(orders))


@pytest.mark.parametrize("query", [{}, {"fill": True}, {"items": ["Sanditon"]}])
def test_a_new_item_has_similar_items_by_its_words(spark, query):
    table, catalogue = pyarrow.csv.read_csv(FIVE_FILE), FIVE_FILE.with_name("six-books.csv")
    found = alsoliked.spark.similar_items(
        spark.createDataFrame(table), catalogue=catalogue, **query
    )
    assert rows(found) == rows(alsoliked.fit(table, catalogue=catalogue).all_similar_items(**query))
    assert ["austen"] in [row["words"] for row in rows(found)[1]]


def test_play_counts(spark):
    table = frame([each | {"plays": n % 9} for n, each in enumerate(EVENTS)])
    found = alsoliked.spark.recommend(spark.createDataFrame(table), frequency=1)
    assert rows(found) == rows(alsoliked.fit(table, frequency=1).all_recommendations())


def test_a_stranger_among_integer_users(spark):
    table, users = pa.table({"user": [1, 1, 2], "item": [5, 6, 5]}), [2, "guest"]
    found = alsoliked.spark.recommend(spark.createDataFrame(table), users=users)
    assert rows(found) == rows(alsoliked.fit(table).all_recommendations(users=users))


def test_a_model_fitted_on_spark_is_an_ordinary_one(spark, cli, tmp_path):
    path = tmp_path / "model"
    assert cli("fit", LIBRARY, "--catalogue", BOOKS, "--spark", MASTER, "-o", path).status == 0
    local, model = alsoliked.fit(LIBRARY, catalogue=BOOKS), alsoliked.load(path)
    assert (answers(model), model.info()) == (answers(local), local.info())
    assert answers(model.update(LIBRARY)) == answers(local)


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_folders_with_awkward_names_and_types_are_read_whole(form, spark, cli, tmp_path):
    """Subfolders, a partition, overlapping exports, an erasure, and types that Spark lacks."""
    top, record = tmp_path / "orders [1]", tmp_path / "record"
    users = [uuid.UUID(int=int(each["user"])) for each in EVENTS]
    table = pa.table(
        {
            "Customer No.": pa.array([each.bytes for each in users], pa.uuid())
            if form == "parquet"
            else list(map(str, users)),
            "Item": [each["item"] for each in EVENTS],
            "Date": pa.array([each["time"] * 10**9 + 123 for each in EVENTS], pa.timestamp("ns")),
        }
    )
    write = pyarrow.parquet.write_table if form == "parquet" else pyarrow.csv.write_csv
    for name, part in (
        ("a", table[:400]),
        ("qty=2/b {x}", table[300:]),
        ("more/c%20", table[:500]),
    ):
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        write(part, top / f"{name}.{form}")
    alsoliked.fit({str(users[0]): ["a"]}).forget(users[0], erasures=record)
    options = "--half-life", 5, "--erasures", record, "-o"
    outcome = cli("fit", top, "--spark", MASTER, *options, tmp_path / "there")
    assert outcome.status == 0, outcome.err
    cli("fit", top, *options, tmp_path / "here")
    there, here = (alsoliked.load(tmp_path / name) for name in ("there", "here"))
    assert (answers(there), there.info()) == (answers(here), here.info())
    assert here.info()["dropped_because"].keys() == {"already read", "erased"}


def test_an_address_is_read_by_spark_with_its_subfolders(spark, cli, tmp_path):
    table = frame(EVENTS).rename_columns({"user": "Customer No."})
    (tmp_path / "data" / "more").mkdir(parents=True)
    pyarrow.parquet.write_table(table[:500], tmp_path / "data" / "part-0.parquet")
    pyarrow.parquet.write_table(table[400:], tmp_path / "data" / "more" / "part-0.parquet")
    arguments = "fit", (tmp_path / "data").as_uri(), "--spark", MASTER, "-o", tmp_path / "model"
    assert cli(*arguments).status == 0
    assert answers(alsoliked.load(tmp_path / "model")) == answers(alsoliked.fit(tmp_path / "data"))
    (tmp_path / "data" / "_delta_log").mkdir()
    assert "Delta format" in cli.refusal(*arguments)


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_files_are_read_by_the_local_rules_even_when_split(spark, cli, tmp_path, form):
    records = [
        {
            "Customer ID": f"{e['user']}.0" if n % 50 else "NULL",
            "SKU": f" {e['item']}",
            "Qty": e["quantity"],
            "Date": f"{1 + n // 70:02}/03/2024",
        }
        for n, e in enumerate(EVENTS)
    ]
    path = tmp_path / f"data.{form}"
    if form == "parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist(records), path, row_group_size=300)
    elif form == "jsonl":
        path.write_text("\n".join([*map(json.dumps, records), "broken"]))
    else:
        lines = (";".join(map(str, each)) for each in [records[0], *map(dict.values, records)])
        path.write_text("\n".join(["Sales", *lines, "broken"]))
    spark.conf.set("spark.sql.files.maxPartitionBytes", path.stat().st_size // 3)
    options = "--all", "--half-life", 5, "--skip-bad-rows", "-o"
    there = cli("recommend", path, "--spark", MASTER, *options, tmp_path / "folder")
    spark.conf.unset("spark.sql.files.maxPartitionBytes")
    here = cli("recommend", path, *options, tmp_path / "file.parquet")
    assert there.err.splitlines()[0] == here.err.splitlines()[0]
    assert rows(pyarrow.parquet.read_table(tmp_path / "folder")) == rows(
        pyarrow.parquet.read_table(tmp_path / "file.parquet")
    )


def test_refusals_name_the_cause(spark, cli, write, tmp_path):
    def refusal(path, *options):
        return cli.refusal(
            "similar-items", path, "--all", "--spark", MASTER, "-o", tmp_path / "out", *options
        )

    assert "learned does not run on Spark" in refusal(FIVE_FILE, "--similarity", "learned")
    assert "--time-format" in refusal(write("user,item,date\na,b,01/02/2024\n"))
    assert "line 3" in refusal(write("user,item\na,b\nc\n", "short.csv"))
    assert "No such file" in refusal(tmp_path / "missing")
    for name in ("one.tsv", "two.tsv"):
        write("user\titem\tqty\na\tb\t1\n", name)
    assert "--overlap" in refusal(tmp_path / "*.tsv")


def test_an_executor_killed_mid_job_changes_nothing(spark):
    pairs = np.random.default_rng(0).integers(0, [4000, 1500], (120_000, 2))
    table = pa.table({"user": pairs[:, 0], "item": pairs[:, 1]})
    found = alsoliked.spark.similar_items(spark.createDataFrame(table), task_memory=2)
    tracker, killed = spark.sparkContext.statusTracker(), []

    def midway():
        stages = map(tracker.getStageInfo, tracker.getActiveStageIds())
        return any(
            stage and stage.numTasks > 20 and stage.numCompletedTasks > 2 for stage in stages
        )

    def is_executor(process):
        try:
            return "CoarseGrainedExecutorBackend" in " ".join(process.cmdline())
        except psutil.NoSuchProcess:  # Another child, which has just ended.
            return False

    def kill():
        wait_for(midway)
        executor = next(
            each for each in psutil.Process().children(recursive=True) if is_executor(each)
        )
        os.kill(executor.pid, signal.SIGKILL)
        killed.append(executor)

    threading.Thread(target=kill, daemon=True).start()
    assert rows(found) == rows(alsoliked.fit(table).all_similar_items())
    assert killed


@pytest.mark.parametrize("seed", range(20))
def test_a_plan_covers_every_item_within_the_budget(seed):
    random = np.random.default_rng(seed)
    sizes = np.sort(random.zipf(1.8, 3000).clip(max=40_000))[::-1]
    volumes, total = sizes * random.integers(1, 60, 3000), int(sizes.sum())
    blocks = block_plan.plan(sizes, volumes, total, 10, 5000, 2)
    assert [block.first for block in blocks] == [0, *(block.last for block in blocks[:-1])]
    assert blocks[-1].last == 3000
    for first, last, slices in blocks:
        assert min(volumes[first:last].sum(), total) / slices <= 5000


@pytest.mark.parametrize(
    ("sabotage", "cure"),
    [
        ("sys.modules['pyspark'] = None", "pip install '.[spark]'"),
        ("os.environ['JAVA_HOME'] = '/none'", "Java 17"),
    ],
)
def test_what_is_missing_is_named(sabotage, cure, tmp_path):
    script = f"import os, sys; {sabotage}; from alsoliked.cli.main import main; main()"
    arguments = ["fit", FIVE_FILE, "--spark", "local", "-o", tmp_path / "model"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 1 and cure in done.stderr and "Traceback" not in done.stderr

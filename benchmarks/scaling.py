"""Everything at three sizes, and hard shapes: `python benchmarks/scaling.py [SIMILARITY...]`."""

import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import scipy.sparse
import workloads
from contenders import sample
from harness import alone, best_time, heading, peak_megabytes, per_call, row
from service import fetch, serving

import alsoliked
from alsoliked.likes.tie_order import text_order
from alsoliked.reading.values.text_coder import Coder

SIZES = (10_000, 1_000_000, 10_000_000)


def write_events(likes, folder):
    """A shop's export: 12 likes a user and 60 an item, with ratings, times and a catalogue."""
    pairs, random = (
        workloads.synthetic(likes // 12, likes // 60, likes, 1.0, 1.9, 7).tocoo(),
        np.random.default_rng(0),
    )
    columns = {"user": pairs.row, "item": pairs.col, "rating": random.integers(2, 6, pairs.nnz)}
    table = pa.table({**columns, "time": random.integers(1.6e9, 1.7e9, pairs.nnz)})
    pyarrow.csv.write_csv(table.take(random.permutation(pairs.nnz)), folder / "events.csv")
    items = range(likes // 60)
    listing = {
        "item": items,
        "title": [f"Title {i}" for i in items],
        "category": [f"c{i % 20}" for i in items],
    }
    pyarrow.csv.write_csv(pa.table(listing), folder / "catalogue.csv")
    (folder / "more.csv").write_text("user,item,rating,time\nnew,1,5,1700000000\n")


def time_everything(likes, similarity, folder):
    """Milliseconds for each job, and the peak memory of the fit."""
    data, path, times = folder / "events.csv", folder / f"{similarity}.model", {}
    options = {"similarity": similarity, "catalogue": folder / "catalogue.csv"}
    # Loading the kernels is timed in commands.py, not here.
    Coder().codes(pa.array(["a"]))
    text_order(pa.array(range(50_000)))
    alsoliked.fit({"a": {1: 5, 2: 3}, "b": {1: 2}}, similarity=similarity).recommend("b")
    models = []
    times["fit"] = best_time(lambda: models.append(alsoliked.fit(data, **options)), 1)
    peak = peak_megabytes()
    times["save"] = best_time(lambda: models.pop().save(path), 1)
    model = alsoliked.load(path)
    for name, job in {
        "load": lambda: alsoliked.load(path),
        "all_similar_items": model.all_similar_items,
        "all_recommendations": model.all_recommendations,
        "update": lambda: model.update(folder / "more.csv"),
        "forget": lambda: model.forget(3),
        "evaluate": lambda: alsoliked.evaluate(data, similarity=similarity),
    }.items():
        times[name] = best_time(job, 2, 2)
    asked = list(zip(sample(likes // 12, 200), sample(likes // 60, 200), strict=True))
    stock = list(map(str, range(0, likes // 60, 2)))
    for name, call in {
        "recommend": lambda user, item: model.recommend(user),
        "recommend, basket": lambda user, item: model.recommend(basket=[item, item // 2]),
        "recommend, user-based": lambda user, item: model.recommend(user, method="users"),
        "recommend, buy again": lambda user, item: model.recommend(user, repeats="only"),
        "recommend, half in stock": lambda user, item: model.recommend(user, only=stock),
        "recommend, among three": lambda user, item: model.recommend(user, only=[item, 1, 2]),
        "recommend, category": lambda user, item: model.recommend(
            user, category="c1", exclude=item
        ),
        "similar_items": lambda user, item: model.similar_items(item),
        "similar_items, n=200": lambda user, item: model.similar_items(item, 200),
        "similar_users": lambda user, item: model.similar_users(user),
        "compare_items": lambda user, item: model.compare_items(item, 1),
        "compare_users": lambda user, item: model.compare_users(user, 1),
        "popular": lambda user, item: model.popular(),
        "predict": model.predict,
        "search": lambda user, item: model.search(f"title {item}"),
    }.items():
        times[name] = per_call(lambda pair, call=call: call(*pair), asked) / 1e6
    times |= time_doors(path, folder) if similarity == "jaccard" else {}
    return {name: 1000 * seconds for name, seconds in times.items()} | {"fit, peak MB": peak}


def time_doors(path, folder):
    times = {}
    for command in (
        "info",
        "popular",
        "search title",
        "similar-items 1",
        "similar-users 1",
        "compare-items 1 2",
        "compare-users 1 2",
        "recommend 1",
        "predict 1 2",
        "similar-items --all -o out.csv",
        "recommend --all -o out.csv",
        "recommend --all -o out.jsonl",
        "recommend --all -o out.parquet",
    ):
        name, *rest = command.split()
        whole = [sys.executable, "-m", "alsoliked", name, path, *rest]
        times[f"$ {command}"] = best_time(
            lambda whole=whole: subprocess.run(whole, cwd=folder, check=True, capture_output=True),
            2,
            3,
        )
    with serving("-m", "alsoliked", "serve", path) as address:
        for route in (
            "recommend?user=1",
            "similar-items?item=1",
            "similar-users?user=1",
            "compare-items?a=1&b=2",
            "compare-users?a=1&b=2",
            "popular",
            "predict?user=1&item=2",
            "search?q=title",
            "info",
            "metrics",
        ):
            times[f"GET /{route.split('?')[0]}"] = (
                per_call(fetch, [f"{address}/{route}"] * 20) / 1e6
            )
        times["POST /events"] = (
            per_call(
                lambda body: fetch(f"{address}/events", body), [b'[{"user": 1, "item": 2}]'] * 20
            )
            / 1e6
        )
    return times


def with_bot(matrix):
    return scipy.sparse.vstack([matrix, np.ones((1, matrix.shape[1]))]).tocsr()


def one_like_each(_):
    users = np.arange(10**6)
    return workloads.binary(users, users % 50_000, (10**6, 50_000))


# Each changes a matrix of 100,000 users, 200,000 items and a million likes.
HARD = {
    "a bot with 200,000 items": (with_bot, 100),
    "an item that every user has": (lambda matrix: with_bot(matrix.T).T.tocsr(), 100),
    "a million users with one like each": (one_like_each, 100),
    "neighbours=None": (lambda matrix: matrix, None),
    "neighbours=None with the bot": (with_bot, None),
}


def hard_shape(name):
    resource.setrlimit(resource.RLIMIT_DATA, (3 * 10**9, 3 * 10**9))
    change, neighbours = HARD[name]
    matrix, outcomes = change(workloads.synthetic(100_000, 200_000, 10**6, 1.0, 1.5)), ["finished"]
    alsoliked.fit(matrix[:100]).all_recommendations()

    def job():
        try:
            alsoliked.fit(matrix, neighbours=neighbours).all_recommendations()
        except alsoliked.LimitError:
            outcomes.append("refused")

    return best_time(job, 1), peak_megabytes(), outcomes[-1]


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["jaccard", "rp3beta", "pearson", "learned", "hard"]
    found = defaultdict(list)
    for likes in SIZES if chosen != ["hard"] else ():
        with tempfile.TemporaryDirectory() as name:
            write_events(likes, Path(name))
            for similarity in filter("hard".__ne__, chosen):
                found[similarity].append(alone(time_everything, likes, similarity, Path(name)))
    for similarity, columns in found.items():
        heading(f"{similarity}: milliseconds", "job", *(f"{likes:,} likes" for likes in SIZES))
        for job in columns[0]:
            row(job, *(column[job] for column in columns))
    if "hard" in chosen:
        heading(
            "Hard shapes under a 3 GB cap: fit and all_recommendations",
            "shape",
            "seconds",
            "peak MB",
            "outcome",
        )
        for name in HARD:
            row(name, *alone(hard_shape, name))

"""On public data: `python benchmarks/accuracy.py [learned] [gowalla] [retail] [ratings]`."""

import sys
import time

import numpy as np
import pandas as pd
import workloads
from contenders import implicit_model
from harness import geometric_mean, heading, row
from workloads import public_file

import alsoliked

SETS = {
    "gowalla": "gowalla/train.txt.gz",
    "grocery": "grocery/transactions.parquet",
    "retail": "retail/online-retail.csv.gz",
    "movielens": "movielens/ratings.csv",
    "last.fm": "lastfm/user_artists.dat",
    "amazon music": "amazon/ratings_Digital_Music.csv.gz",
    "amazon software": "amazon/amazon_reviews_us_Digital_Software.tsv.gz",
    "amazon gift cards": "amazon/Gift_Cards_5.json.gz",
    "sar": "sar/demoUsage.csv",
}
MADE_UP = {
    "made-up shop": (60_000, 8000, 300_000, 1.2, 1.5),
    "made-up mid": (8000, 12_000, 400_000, 1.1, 1.6),
}
RETAIL_CUTS = [pd.Timestamp(day) for day in ("2011-06-01", "2011-09-01", "2011-11-11")]
MONTH = pd.Timedelta(days=28)


def scores(lists, truth, n):
    """Mean recall and NDCG, worked out apart from the product's own metrics."""
    gains = 1 / np.log2(np.arange(n) + 2)
    hits = {user: np.isin(lists.get(user, [])[:n], list(wanted)) for user, wanted in truth.items()}
    recall = np.mean([hits[user].sum() / len(wanted) for user, wanted in truth.items()])
    return recall, np.mean(
        [hits[u] @ gains[: len(hits[u])] / gains[: len(w)].sum() for u, w in truth.items()]
    )


def lists_of(model, n, **options):
    table = model.all_recommendations(n, **options).select(["user", "item"]).to_pandas()
    return table.groupby("user")["item"].agg(list).to_dict()


def contest(pairs, seed):
    """NDCG@20 of Jaccard, learned weights and implicit's three models on one random split."""
    held = np.random.default_rng(seed).random(pairs.nnz) < 0.2
    train, test = (
        workloads.binary(pairs.row[side], pairs.col[side], pairs.shape) for side in (~held, held)
    )
    users = np.flatnonzero((train.getnnz(1) > 0) & (test.getnnz(1) > 0)).tolist()
    lists = [
        lists_of(alsoliked.fit(train, similarity=kind), 20, fill=False)
        for kind in ("jaccard", "learned")
    ]
    histories = train.astype(np.float64)
    for kind in ("CosineRecommender", "TFIDFRecommender", "BM25Recommender"):
        model = implicit_model(train, kind)
        found = {user: model.recommend(user, histories[user], 20) for user in users}
        lists.append({user: ids[values > 0] for user, (ids, values) in found.items()})
    truth = {user: set(test[user].indices) for user in users}
    return [scores(each, truth, 20)[1] for each in lists]


def learned():
    """A fifth of the likes is held out, ten times over for small data. No list is filled up."""
    heading(
        "NDCG@20 with default settings",
        "data",
        "jaccard",
        "implicit's best",
        "learned",
        "over jaccard",
        "over implicit",
    )
    ratios = []
    for name in (*SETS, *MADE_UP):
        whole = (
            workloads.from_file(public_file(SETS[name]))
            if name in SETS
            else workloads.synthetic(*MADE_UP[name])
        )
        splits = [contest(whole.tocoo(), seed) for seed in range(10 if whole.nnz < 200_000 else 1)]
        jaccard, ours, *theirs = np.mean(splits, axis=0)
        ratios.append((ours / jaccard, ours / max(theirs)))
        row(
            name,
            *(f"{each:.4f}" for each in (jaccard, max(theirs), ours)),
            *(f"{each:.2f}x" for each in ratios[-1]),
        )
    row(
        "geometric mean",
        "",
        "",
        "",
        *(f"{geometric_mean(each):.2f}x" for each in zip(*ratios, strict=True)),
    )


def gowalla():
    """Tuned on the train file alone, and scored once on the test file."""
    train, test = public_file("gowalla/train.txt.gz"), public_file("gowalla/test.txt.gz")
    started = time.monotonic()
    tuning = alsoliked.tune(train, seconds=300, n=20).tuning
    print(f"\n{tuning}\nThat took {time.monotonic() - started:.0f} s.")
    heading("Gowalla", "model", "Recall@20", "NDCG@20")
    for name, options in (
        ("jaccard", {}),
        ("learned", {"similarity": "learned"}),
        ("tuned", tuning.options),
    ):
        found = alsoliked.evaluate(train, test, n=20, **options).results[0]
        row(name, f"{found['recall']:.4f}", f"{found['ndcg']:.4f}")


def retail_orders():
    orders = pd.read_csv(
        public_file("retail/online-retail.csv.gz"),
        dtype={"StockCode": str},
        parse_dates=["InvoiceDate"],
    )
    return orders.dropna(subset="CustomerID").astype({"CustomerID": int})


def retail():
    """Tuned on the rows before each cut; scored on known customers' new items for 28 days."""
    orders = retail_orders()

    def liked(rows):
        net = rows.groupby(["CustomerID", "StockCode"])["Quantity"].sum()
        return net[net > 0].reset_index()

    heading(
        "Retail, NDCG@10",
        "cut",
        "all-time",
        "last 28 days",
        "our fallback",
        "jaccard",
        "tuned",
        "tuned over last 28 days",
    )
    ratios = []
    for cut in RETAIL_CUTS:
        before, after = (
            orders[orders.InvoiceDate < cut],
            orders[orders.InvoiceDate.between(cut, cut + MONTH, "left")],
        )
        seen, later = (
            liked(rows).groupby("CustomerID")["StockCode"].agg(set).to_dict()
            for rows in (before, after)
        )
        truth = {
            user: new for user in seen.keys() & later.keys() if (new := later[user] - seen[user])
        }
        plain = alsoliked.fit(before)
        rankings = [
            [each.item for each in plain.popular(5000, recent=False)],
            liked(before[before.InvoiceDate >= cut - MONTH])
            .StockCode.value_counts()
            .index.tolist(),
            [each.item for each in plain.popular(5000)],
        ]
        lists = [
            {user: [item for item in ranking if item not in seen[user]] for user in truth}
            for ranking in rankings
        ]
        lists += [lists_of(model, 10) for model in (plain, alsoliked.tune(before))]
        found = [scores(each, truth, 10)[1] for each in lists]
        ratios.append(found[-1] / found[1])
        row(cut.date(), *(f"{each:.4f}" for each in found), f"{ratios[-1]:.2f}x")
    print(f"\nMean: {np.mean(ratios):.2f}x")


def ratings():
    import surprise

    table = pd.read_csv(public_file("movielens/ratings.csv")).iloc[:, :3]
    heading(
        "MovieLens, RMSE on a random fifth",
        "seed",
        "alsoliked",
        "KNNBaseline",
        "with pearson_baseline",
    )
    for seed in range(3):
        held = np.random.default_rng(seed).random(len(table)) < 0.2
        train, test = table[~held], table[held]
        predictors = [alsoliked.fit(train).predict]
        theirs = surprise.Dataset.load_from_df(
            train, surprise.Reader(rating_scale=(0.5, 5))
        ).build_full_trainset()
        for name in ("msd", "pearson_baseline"):
            model = surprise.KNNBaseline(
                sim_options={"name": name, "user_based": False}, verbose=False
            ).fit(theirs)
            predictors.append(lambda user, item, model=model: model.predict(user, item).est)
        errors = (
            list(map(predict, test.userId, test.movieId)) - test.rating for predict in predictors
        )
        row(seed, *(f"{np.sqrt(np.mean(each**2)):.4f}" for each in errors))


if __name__ == "__main__":
    if not public_file(""):
        sys.exit("Set ALSOLIKED_DATA to the folder of public data; see docs/benchmarks.md.")
    for part in (learned, gowalla, retail, ratings):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()

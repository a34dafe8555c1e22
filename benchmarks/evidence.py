"""What kinds, order, words and repeats add: `python benchmarks/evidence.py [taobao] [beauty] ...`.

Each model is tuned for a minute on its training data alone, and then scored once.
"""

import gzip
import sys
import timeit
import warnings
from functools import partial

import numpy as np
import pandas as pd
from accuracy import MONTH, RETAIL_CUTS, lists_of, retail_orders, scores
from harness import heading, row
from workloads import public_file

import alsoliked
from alsoliked.results.leaderboard import as_flags

NEXT_ITEM = {"split": "last", "holdout": 1}


def tuned(data, **options):
    model = alsoliked.tune(data, **options)
    print(f"Tuned in {len(model.tuning.leaderboard)} trials: {as_flags(model.tuning.options)}")
    return model


def each_users(rows, user, item):
    return rows.groupby(user)[item].agg(set).to_dict()


def show(title, models, lists, truth):
    heading(title, "model", "Recall@10", "NDCG@10")
    for name, model in models.items():
        row(name, *(f"{each:.4f}" for each in scores(lists(model), truth, 10)))


def taobao():
    """One held-out purchase for each user."""
    events = public_file("taobao/events.parquet")
    truth = each_users(pd.read_csv(public_file("taobao/test.csv")), "user", "item")
    models = {"own=0": alsoliked.fit(events, own=0), "untuned": alsoliked.fit(events)}
    show("Taobao", models | {"tuned": tuned(events)}, lambda model: lists_of(model, 10), truth)


def beauty():
    """Fitted without each user's last two items, and asked with the first of those as a basket."""
    with gzip.open(public_file("beauty/reviews.txt.gz"), "rt") as lines:
        histories = {
            user: items for user, *items in (list(map(int, each.split())) for each in lines)
        }
    train = {user: items[:-2] for user, items in histories.items()}

    def lists(model):
        return {
            user: [each.item for each in model.recommend(user, basket=items[-2], reasons=0)]
            for user, items in histories.items()
        }

    catalogue = public_file("beauty/items.csv")
    models = {
        "learned": alsoliked.fit(train, similarity="learned", catalogue=catalogue),
        "tuned": tuned(train, catalogue=catalogue, **NEXT_ITEM),
    }
    show("Beauty", models, lists, {user: {items[-1]} for user, items in histories.items()})


def movielens():
    """Each user's last film, with equal times shuffled and ratings unread."""
    ratings = pd.read_csv(public_file("movielens/ratings.csv")).drop(columns="rating")
    for seed in range(3):
        rows = ratings.sample(frac=1, random_state=seed).sort_values("timestamp", kind="stable")
        last = rows.groupby("userId").tail(1)
        train = rows.drop(last.index)
        models = {
            "tuned without order": tuned(train, half_life_likes=None, **NEXT_ITEM),
            "tuned": tuned(train, **NEXT_ITEM),
        }
        truth = each_users(last, "userId", "movieId")
        show(f"MovieLens, shuffle {seed}", models, lambda model: lists_of(model, 10), truth)


def new_items():
    """Only the items that are first sold in the 28 days after a cut are ranked."""
    orders, rows = retail_orders(), []
    for cut in RETAIL_CUTS:
        before = orders[orders.InvoiceDate < cut]
        after = orders[orders.InvoiceDate.between(cut, cut + MONTH, "left") & (orders.Quantity > 0)]
        after = after[~after.StockCode.isin(before.StockCode)]
        new = after.StockCode.unique().tolist()
        truth = each_users(
            after[after.CustomerID.isin(before.CustomerID)], "CustomerID", "StockCode"
        )
        model = tuned(before, catalogue=after[["StockCode", "Description"]])
        ours = scores(lists_of(model, 10, only=new), truth, 10)[1]
        chance = np.random.default_rng(0)
        draws = ({user: chance.permutation(new) for user in truth} for _ in range(30))
        random = np.mean([scores(lists, truth, 10)[1] for lists in draws])
        rows.append((cut.date(), len(new), random, ours))
    heading("New items, NDCG@10", "cut", "new items", "random", "tuned", "over random")
    for cut, count, random, ours in rows:
        row(cut, count, f"{random:.4f}", f"{ours:.4f}", f"{ours / random:.2f}x")
    print(f"\nMean: {np.mean([ours / random for _, _, random, ours in rows]):.2f}x")


def repeats():
    """All that a household buys in the data's last 7 days, new or not."""
    rows = pd.read_parquet(public_file("grocery/transactions.parquet"))
    is_before = rows.transaction_timestamp < rows.transaction_timestamp.max() - pd.Timedelta(days=7)
    before, after = rows[is_before], rows[~is_before & (rows.quantity > 0)]
    truth = each_users(
        after[after.household_id.isin(before.household_id)], "household_id", "product_id"
    )
    plain = alsoliked.fit(before)
    lists = {
        "buy again": lists_of(plain, 10, repeats="only", fill=True),
        "own=0": lists_of(alsoliked.fit(before, own=0), 10, repeats="include"),
        "untuned": lists_of(plain, 10, repeats="include"),
        "tuned": lists_of(tuned(before, repeats="include"), 10, repeats="include"),
    }
    found = {name: scores(each, truth, 10)[1] for name, each in lists.items()}
    heading("Grocery with repeats", "model", "NDCG@10", "over buy again")
    for name, ndcg in found.items():
        row(name, f"{ndcg:.4f}", f"{ndcg / found['buy again']:.3f}x")


def cost():
    """The time with every term, over that with learned weights alone, on the same files."""
    sets = {
        "grocery": ("grocery/transactions.parquet", "grocery/products.parquet"),
        "retail": ("retail/online-retail.csv.gz", None),
        "movielens": ("movielens/ratings.csv", "movielens/movies.csv"),
        "beauty": ("beauty/reviews.txt.gz", "beauty/items.csv"),
        "last.fm": ("lastfm/user_artists.dat", "lastfm/artists.dat"),
    }
    every = {"half_life_likes": 20, "frequency": 0.5, "text": 0.05, "trend": 0.25}
    every |= {"related": {"similarity": "bm25", "min_shared": 2}}
    heading("With every term", "data", "fit", "recommend", "all_recommendations")
    for name, (events, catalogue) in sets.items():
        fit = partial(alsoliked.fit, public_file(events), similarity="learned")
        fit = partial(fit, catalogue=catalogue and public_file(catalogue))
        both = jobs(fit, "exclude"), jobs(partial(fit, **every), "include")
        row(name, *(f"{time_over(full, plain):.2f}x" for plain, full in zip(*both, strict=True)))


def jobs(fit, repeats):
    """A fit, single lists with reasons, and everyone's lists."""
    model = fit()
    users = model.all_recommendations(1)["user"].to_pylist()[::5][:1000]
    return (
        fit,
        lambda: [model.recommend(user, repeats=repeats) for user in users],
        lambda: model.all_recommendations(repeats=repeats),
    )


def time_over(one, other):
    """The median of seven ratios. The two take turns, so that a slow spell falls on both."""
    seconds = partial(timeit.timeit, setup="import gc; gc.enable()", number=1)
    return np.median([seconds(one) / seconds(other) for _ in range(7)])


if __name__ == "__main__":
    if not public_file(""):
        sys.exit("Set ALSOLIKED_DATA to the folder of public data; see docs/benchmarks.md.")
    warnings.simplefilter("ignore", alsoliked.Notice)
    for part in (taobao, beauty, movielens, new_items, repeats, cost):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()

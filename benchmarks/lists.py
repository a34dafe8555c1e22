"""Lists to publish: `python benchmarks/lists.py [variety] [audience] [speed]`."""

import re
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from accuracy import MONTH, RETAIL_CUTS, retail_orders
from evidence import time_over
from harness import best_time, heading, per_call, row
from workloads import public_file

import alsoliked

AUDIENCE = 100


def variety():
    """The pages of the 200 best sellers, with five similar items each."""
    model = alsoliked.fit(public_file("retail/online-retail.csv.gz"))
    products = model.popular(200, recent=False)

    def words(record):
        return set(re.findall(r"\w+", record.title.lower()))

    heading("Variety", "variety", "pages of one family", "share of the summed score")
    totals = []
    for amount in (0, 0.3, 0.5, 0.8):
        pages = [model.similar_items(each.item, 5, variety=amount) for each in products]
        alike = (
            sum(len(words(product) & words(each)) >= 2 for each in page)
            for product, page in zip(products, pages, strict=True)
        )
        totals.append(sum(each.score for page in pages for each in page))
        row(str(amount), sum(count >= 4 for count in alike), f"{totals[-1] / totals[0]:.0%}")


def audience():
    """Each item that at least three known customers first buy in the 28 days after a cut."""
    heading("Audience", "data, cut", "items", "most active", "audience", "ratio", "in both")
    orders = retail_orders().rename(columns={"CustomerID": "user", "StockCode": "item"})
    orders = orders.rename(columns={"InvoiceDate": "time", "Quantity": "quantity"})
    for cut in RETAIL_CUTS:
        audience_row(f"retail, {cut.date()}", orders[["user", "item", "time", "quantity"]], cut)
    rows = pd.read_parquet(public_file("grocery/transactions.parquet"))
    rows = rows[["household_id", "product_id", "transaction_timestamp", "quantity"]]
    rows.columns = ["user", "item", "time", "quantity"]
    audience_row("grocery, its last 28 days", rows, rows.time.max() - MONTH)


def audience_row(label, rows, cut):
    before = rows[rows.time < cut]
    after = rows[rows.time.between(cut, cut + MONTH, "left") & (rows.quantity > 0)]
    net = before.groupby(["user", "item"], as_index=False).quantity.sum().query("quantity > 0")
    had = net.groupby("item").user.agg(set).to_dict()
    active = net.user.value_counts().index.tolist()
    later = after[after.user.isin(active)].groupby("item").user.agg(set)
    model, found = alsoliked.fit(before), []
    for item, users in later[later.index.isin(had)].items():
        if len(buyers := users - had[item]) >= 3:
            ours = {each.user for each in model.audience(item, AUDIENCE, reasons=0)}
            biggest = set([user for user in active if user not in had[item]][:AUDIENCE])
            found.append((len(biggest & buyers), len(ours & buyers), len(ours & biggest)))
    theirs, ours, both = np.mean(found, axis=0).tolist()
    row(label, f"{len(found):,}", theirs, ours, f"{ours / theirs:.2f}x", f"{both:.0f}")


def speed():
    """Times over those of the plain call, in turns."""
    retail = public_file("retail/online-retail.csv.gz")
    sets = {
        "retail": (retail, retail, ["UnitPrice<5", "UnitPrice>1"]),
        "grocery": (*map(public_file, GROCERY), ["brand=National"]),
        "movielens": (*map(public_file, MOVIELENS), ["category=Drama"]),
    }
    columns = "where", "variety, ms", "bulk variety", "bulk similar variety", "catalogue over fit"
    heading("Speed", "data", *columns)
    for name, (events, catalogue, where) in sets.items():
        row(name, *speed_cells(events, catalogue, where))


GROCERY = "grocery/transactions.parquet", "grocery/products.parquet"
MOVIELENS = "movielens/ratings.csv", "movielens/movies.csv"


def speed_cells(events, catalogue, where):
    fit = partial(alsoliked.fit, events, catalogue=catalogue)
    model = fit()
    users = model.all_recommendations(1)["user"].to_pylist()[:500]

    def singly(**options):
        return [model.recommend(user, **options) for user in users]

    ratios = [time_over(partial(singly, where=where), singly)]
    for bulk in (model.all_recommendations, model.all_similar_items):
        ratios.append(time_over(partial(bulk, variety=0.5), bulk))
    first = model.popular(1)[0].item
    stock = pd.DataFrame({"item": model.all_similar_items(1)["item"].to_pylist(), "stock": 3})
    assert model.update(catalogue=stock).popular(1, where="stock>0")[0].item == first
    ratios.append(best_time(lambda: model.update(catalogue=stock)) / best_time(fit))
    where, *others = (f"{each:.2f}x" for each in ratios)
    return where, per_call(partial(model.recommend, variety=0.5), users) / 1000, *others


if __name__ == "__main__":
    if not public_file(""):
        sys.exit("Set ALSOLIKED_DATA to the folder of public data; see docs/benchmarks.md.")
    warnings.simplefilter("ignore", alsoliked.Notice)
    for part in (variety, audience, speed):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()

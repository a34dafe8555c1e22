"""Public data sets, with counts and similarities that were worked out independently."""

import pandas as pd
import pytest
from support import assert_same

import alsoliked

COUNTS = {
    "amazon/amazon_reviews_us_Digital_Software.tsv.gz": (102_084, 94_314, 2_998),
    "amazon/Gift_Cards_5.json.gz": (2_972, 458, 148),
    "amazon/reviews_Books_2014.json.gz": (1_000, 996, 12),
    "amazon/Software_2023.jsonl": (1_000, 240, 801),
    "amazon/ratings_Digital_Music.csv.gz": (64_706, 5_541, 3_568),
    "amazon/Magazine_Subscriptions.csv": (546, 535, 22),
    "movielens/ratings.csv": (100_836, 610, 9_724),
    "retail/online-retail.csv.gz": (541_909, 4_326, 3_649, 265_220, 135_080),
    "grocery/transactions.parquet": (1_469_307, 2_469, 68_260, 863_378),
    "gowalla/train.txt.gz": (810_128, 29_858, 40_981, 810_128),
    "lastfm/user_artists.dat": (92_834, 1_892, 17_632),
    "sar/demoUsage.csv": (11_838, 2_343, 101),
}


@pytest.mark.parametrize("name", COUNTS)
def test_counts_with_no_options(public, cli, name):
    info = cli.json("info", public / name)
    found = tuple(info[key] for key in ("rows", "users", "items", "likes", "dropped"))
    assert found[: len(COUNTS[name])] == COUNTS[name]


@pytest.mark.parametrize(
    ("data", "catalogue", "item", "title"),
    [
        (
            "amazon/Gift_Cards_5.json.gz",
            "meta_Gift_Cards.json.gz",
            "B004LLIKVU",
            "Amazon eGift Card",
        ),
        (
            "amazon/reviews_Books_2014.json.gz",
            "meta_Books_2014.json.gz",
            "000100039X",
            "The Prophet",
        ),
        ("movielens/ratings.csv", "movies.csv", "1", "Toy Story (1995)"),
        ("grocery/transactions.parquet", "products.parquet", "25671", "ICE - CRUSHED/CUBED"),
        ("lastfm/user_artists.dat", "artists.dat", "289", "Britney Spears"),
    ],
)
def test_catalogues(public, cli, data, catalogue, item, title):
    path = public / data
    found = cli.json("popular", path, "--catalogue", path.with_name(catalogue), "--only", item)
    assert found["results"][0]["title"] == title


def test_amazon_and_movielens_neighbours(public, cli):
    for name, item, expected in (
        (
            next(iter(COUNTS)),
            "B00NG7JVSQ",
            ["B00FFINOWS 95/7583", "B009HBCU9W 48/7534", "B00NG7K2RA 42/7514"],
        ),
        ("movielens/ratings.csv", 260, ["1196 190/272", "1210 175/272", "1198 159/292"]),
    ):
        found = cli.json("similar-items", public / name, item, "-n", 3)["results"]
        assert ["{item} {shared}/{union}".format(**each) for each in found] == expected


def test_variety_ends_the_page_of_five_jumbo_bags(public):
    model = alsoliked.fit(public / "retail/online-retail.csv.gz", ignore_case=True)
    plain, varied = (model.similar_items("85099B", 5, variety=each) for each in (0, 0.5))
    assert [sum("JUMBO" in each.title for each in page) for page in (plain, varied)] == [5, 0]


@pytest.mark.parametrize("min_shared", [1, 3])
@pytest.mark.parametrize(
    ("similarity", "name"), [("jaccard", "jac"), ("count", "count"), ("lift", "lift")]
)
def test_microsofts_sar_tables(public, similarity, name, min_shared):
    folder = public / "sar"
    model = alsoliked.fit(folder / "demoUsage.csv", similarity=similarity, min_shared=min_shared)
    factor = model.info()["users"] if similarity == "lift" else 1
    for item, row in pd.read_csv(folder / f"sim_{name}{min_shared}.csv", index_col=0).iterrows():
        found = {each.item: each.score / factor for each in model.similar_items(item, 200)}
        assert found == pytest.approx(row[row > 0].drop(item, errors="ignore").to_dict(), rel=1e-6)
    if min_shared == 3:
        weights = pd.read_csv(folder / "user_aff.csv", index_col=0).iloc[0]
        expected = pd.read_csv(folder / f"userpred_{name}3_userid_only.csv").iloc[0]
        picks = model.recommend(basket=weights[weights > 0].to_dict())
        assert_same(picks, list(zip(expected.iloc[1:11], expected.iloc[11:] * factor, strict=True)))

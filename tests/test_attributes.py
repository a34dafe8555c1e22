"""A catalogue's other columns: `where`, `boost`, showing them, and a newer catalogue alone."""

import operator
import random

import pytest
from support import FIVE, answers, assert_same, ids, random_catalogue, random_events, random_model

import alsoliked
from alsoliked.similarity.comparer import Comparer

BOOKS = """\
book,title,Unit Price,Stock,brand,tags,added,in print
Dune,Dune,£9.50,3,Acme,space|long,2024-03-01,yes
Emma,Emma,£20.00,0,ACME,long,2023-12-31,no
Hamlet,Hamlet,"£1,200.00",n/a,Bolt,,2024-01-01,yes
Persuasion,Persuasion,,12,,short,,yes
Ulysses,Ulysses,£4,ask us,O'Neil & Sons,long,2020-05-05,no
"""


@pytest.fixture
def shop(write):
    return alsoliked.fit(FIVE, catalogue=write(BOOKS))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("unit_price<20", "Dune Ulysses"),
        (" UNIT PRICE <= £20 ", "Dune Emma Ulysses"),
        ("unitprice>999,5", "Hamlet"),
        (["stock>0", "unit price>0"], "Dune"),
        ("stock=0.0", "Emma"),
        ("brand=acme", "Dune Emma"),
        ("brand!=Acme", "Hamlet Ulysses"),
        ("brand == 'Bolt'", "Hamlet"),
        ("brand=Bolt|O'Neil & Sons", "Hamlet Ulysses"),
        ("tags=long", "Dune Emma Ulysses"),
        ("tags!=long", "Persuasion"),
        ("added>=2024-01-01", "Dune Hamlet"),
        ("in_print=true", "Dune Hamlet Persuasion"),
        ([], "Dune Emma Hamlet Persuasion Ulysses"),
    ],
)
def test_conditions(shop, where, expected):
    assert ids(shop.popular(where=where)) == expected.split()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "price<5"}, "no attribute 'price'.*Try 'Unit Price'"),
        ({"where": "brand<5"}, "'brand' holds values such as"),
        ({"where": "stock<few"}, "compares 'Stock' with 'few'"),
        ({"where": "stock>0 and brand=Acme"}, "each condition on its own"),
        ({"where": "brand=Acme and stock>0"}, "each condition on its own"),
        ({"where": "stock=>1"}, "is no condition"),
        ({"where": "stock"}, "is no condition"),
        ({"where": "__import__('os').getcwd()==1"}, "no attribute"),
        ({"where": {"stock": 1}}, "takes text"),
        ({"boost": "brand"}, "`boost` needs numbers"),
        ({"boost": {"Dune": -1}}, "'Dune' has -1"),
        ({"boost": 2}, "attribute's name, or a dict"),
        ({"attributes": "colour"}, "no attribute 'colour'"),
    ],
)
def test_a_mistake_is_named(shop, options, message):
    with pytest.raises(alsoliked.OptionError, match=message):
        shop.recommend("Asha", **options)


@pytest.mark.parametrize(
    ("values", "where", "expected"),
    [
        (["RTX 3060", "GTX 3060"], "x=RTX 3060", "Dune"),
        (["15.00 USD", "EUR 30"], "x<20", "Dune"),
        (["N/A", "red"], "x!=blue", "Emma"),
        (["summer, gift", "gifts"], "x=gift", "Dune"),
        (["summer,gift", "Shop > Gift"], "x=gift", "Dune Emma"),
        (["Smith, J", "Smith, K"], "x=Smith, J", "Dune"),
        (["2,5", "2"], "x=2", "Emma"),
        (["Straße", "Gasse"], "x=STRASSE", "Dune"),
        (["1.299,00", "1.200", "15"], "x>20", "Dune Emma"),
        (["45500", "45000"], "x>=2024-06-01", "Dune"),
        (["1.299 €", "15 €"], "x<20", "could have decimals or thousands"),
        (["3", "15"], "x<2024-06-01", "needs dates"),
    ],
)
def test_values_as_people_write_them(values, where, expected):
    listed = [
        {"item": book, "x": each}
        for book, each in zip(["Dune", "Emma", "Hamlet"], values, strict=False)
    ]
    model = alsoliked.fit(FIVE, catalogue=listed)
    if expected[0].isupper():
        assert ids(model.popular(where=where)) == expected.split()
    else:
        with pytest.raises(alsoliked.OptionError, match=expected):
            model.popular(where=where)


def test_a_stock_list_is_not_taken_for_events(five, write):
    with pytest.raises(alsoliked.DataError, match="give it as the `catalogue`"):
        five.update(write("book,stock\nDune,0\nEmma,4\n"))


def test_a_value_that_nothing_has_and_words_among_numbers_get_notices(shop):
    assert "Did you mean 'Acme'" in shop.popular(where="brand!=Acmee").notices[0]
    assert "'ask us' count as none" in shop.popular(where="stock>0").notices[0]


SIGNS = {"<": operator.lt, ">=": operator.ge, "!=": operator.ne}


@pytest.mark.parametrize("seed", range(25))
def test_where_and_boost_are_those_of_the_whole_list(seed):
    chance, model = random.Random(seed), random_model(seed, 30, 150, 900)
    sign, limit = chance.choice(list(SIGNS)), chance.choice([2.5, 4, 10])
    prices = {row["item"]: row["price"] for row in random_catalogue(seed, 150)}
    factors = {item: chance.choice([0, 0.5, 2, 64]) for item in chance.sample(list(prices), 20)}
    options = {"where": f"price{sign}{limit}", "boost": factors, "n": 4, "offset": 1}
    for ask, subject in ((model.recommend, "1"), (model.similar_items, "0")):
        whole = [
            each
            for each in ask(subject, 200, fill=False)
            if each.source != "text" or ask == model.recommend
        ]
        expected = {
            each.item: each.score * factors.get(each.item, 1)
            for each in whole
            if prices[each.item] and SIGNS[sign](prices[each.item], limit)
        }
        found = ask(subject, fill=False, **options)
        best = sorted(filter(None, expected.values()), reverse=True)[1:5]
        assert [each.score for each in found][: len(best)] == pytest.approx(best, rel=1e-6)
        assert [expected[each.item] for each in found[: len(best)]] == pytest.approx(best, rel=1e-6)
    for each in model.recommend("1", **options):
        assert each.score is None or sum(part.score for part in each.because) + each.rest == (
            pytest.approx(each.score, rel=1e-5)
        )
    for table, single in (
        (model.all_recommendations(users="1", **options), model.recommend("1", **options)),
        (model.all_similar_items(items="0", **options), model.similar_items("0", **options)),
    ):
        assert_same(
            single, list(zip(table[2].to_pylist(), table["score"].to_pylist(), strict=True))
        )


def test_a_boost_reaches_past_the_stored_neighbours():
    likes = {user: ["a", *range(user)] for user in range(1, 901, 3)}
    best = alsoliked.fit(likes, neighbours=5).similar_items("a", 1, boost={897: 1000})[0]
    assert (best.item, best.score) == ("897", pytest.approx(1000 / 300))


def test_a_boost_orders_popular_items_and_fillers(five):
    boost = {"Ulysses": 2, "Dune": 0}
    assert_same(five.popular(2, boost=boost), [("Ulysses", 4), ("Emma", 3)])
    assert ids(five.recommend("nobody", 2, boost=boost)) == ["Ulysses", "Emma"]


@pytest.mark.parametrize(
    ("margins", "of_unknown"), [([0.2, 0.4, 0.3, -0.1], 0.25), ([3, 2, 5, 4], 1), ([0.5], 1)]
)
def test_an_unknown_margin_is_not_favoured(margins, of_unknown):
    books = ["Dune", "Emma", "Hamlet", "Persuasion"]
    rows = [{"item": book, "margin": each} for book, each in zip(books, margins, strict=False)]
    found = alsoliked.fit(FIVE, catalogue=rows).popular(only="Ulysses", boost="margin")
    assert found[0].score == 2 * of_unknown


def test_attributes_in_every_output(cli, write, tmp_path):
    listed = "item,price,isbn,score,=cmd\nPersuasion,2.5,0141,7,=1+1\nHamlet,10,0142,,\n"
    model, names = alsoliked.fit(FIVE, catalogue=write(listed)), ["price", "isbn", "score", "=cmd"]
    values = {"price": 2.5, "isbn": "0141", "attribute_score": 7, "=cmd": "=1+1"}
    found = model.recommend("Asha", attributes=names)
    assert (found.attributes[0], found.attributes[2]) == (values, dict.fromkeys(values))
    assert found.to_dict()["results"][0].items() >= values.items()
    assert model.all_recommendations(attributes=names).to_pylist()[0].items() >= values.items()
    model.save(path := tmp_path / "model")
    flags = [part for name in names for part in ("--attribute", name)]
    assert cli.json("recommend", path, "--all", *flags)["results"][0].items() >= values.items()
    assert " 2.50 " in cli("recommend", path, "Asha", *flags).out
    cli("recommend", path, "--all", *flags, "-o", tmp_path / "out.csv")
    header, first, *_ = (tmp_path / "out.csv").read_text().splitlines()
    assert header.endswith("price,isbn,attribute_score,'=cmd")
    assert first.endswith(""",2.50,"0141",7,"'=1+1\"""")


def test_a_dict_of_columns_is_a_catalogue():
    model = alsoliked.fit(FIVE, catalogue={"item": ["Dune", "Emma"], "price": [9, 2]})
    assert ids(model.popular(where="price<5")) == ["Emma"]


def test_a_stock_column_is_no_title(write):
    model = alsoliked.fit(FIVE, catalogue=write("StockCode,stock,product\nDune,4,17\nEmma,0,18\n"))
    assert (model.info()["attributes"], model.popular(1)[0].title) == (["stock", "product"], None)


@pytest.mark.parametrize("user", ["customer", "wer"])
def test_orders_as_a_catalogue_leave_no_customer_in_the_model(write, tmp_path, user):
    orders = write(f"{user},item,price,note\nAsha,Dune,3,9 Elm Row\nBen,Dune,4,1 Oak Way\n")
    model = alsoliked.fit(orders, catalogue=orders, user_column=user)
    model.forget("Asha").save(tmp_path / "model")
    assert model.popular(attributes="price").attributes == [{"price": 4}]
    content = (tmp_path / "model").read_bytes()
    assert b"Asha" not in content and b"Elm Row" not in content


def test_titles_in_a_column_named_like_the_users_are_no_people(write):
    listed = write("book,name,stock\nDune,Sand,3\n", "books.csv")
    model = alsoliked.fit(write("name,book\nAsha,Dune\n"), catalogue=listed)
    assert model.info()["attributes"] == ["stock"]


def test_a_column_of_ids_with_an_unusual_name_is_remembered(write):
    listed = write("Kennung,stock\nDune,1\nEmma,1\n")
    model = alsoliked.fit(FIVE, catalogue=listed, catalogue_column="Kennung")
    newer = model.update(catalogue=write("Kennung,stock\nDune,0\n"))
    assert ids(newer.popular(where="stock>0")) == ["Emma"]


def test_a_newer_catalogue_replaces_what_it_states(shop, write):
    newer = shop.update(catalogue=write("book,STOCK,brand\nEmma,5,\n", "stock.csv"))
    found = newer.popular(2, attributes=["stock", "brand", "tags"]).attributes
    assert found == [
        {"Stock": "3", "brand": "Acme", "tags": "space|long"},
        {"Stock": "5", "brand": None, "tags": "long"},
    ]


@pytest.mark.parametrize("seed", range(12))
def test_a_catalogue_alone_equals_a_fresh_fit_and_fits_nothing(seed, monkeypatch, tmp_path):
    events, listed = random_events(seed, rows=40), random_catalogue(seed, 15)
    settings = {"similarity": ["jaccard", "learned"][seed % 2], "text": 0.5 * (seed % 3 == 0)}
    first = {"catalogue": listed[::2]} if seed % 4 else {}
    model, fresh = (
        alsoliked.fit(events, **each, **settings) for each in (first, {"catalogue": listed})
    )
    with monkeypatch.context() as patched:
        patched.setattr("alsoliked.training.update.refit", None)
        if not settings["text"]:
            patched.setattr(Comparer, "best", None)
        model.update(catalogue=listed).update(catalogue=listed).save(tmp_path / "model")
    updated = alsoliked.load(tmp_path / "model")
    assert answers(updated) == answers(fresh)
    assert answers(updated.update(events[:1], overlap="keep")) == answers(
        fresh.update(events[:1], overlap="keep")
    )
    asked = {"n": 20, "where": "price>2", "attributes": "brand"}
    assert updated.search("", **asked).to_dict() == fresh.search("", **asked).to_dict()

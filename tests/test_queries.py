"""Titles, baskets, rules, ratings and the errors of the Python interface."""

import random

import numpy as np
import pytest
from support import BOOKS, FIVE, LIBRARY, assert_same, frame, random_events

import alsoliked


@pytest.fixture(scope="module")
def library():
    return alsoliked.fit(LIBRARY, catalogue=BOOKS)


def test_a_basket_scores_like_a_user_and_takes_weights(five):
    assert five.recommend(basket=["Emma", "Dune", "Dune"]) == five.recommend("Asha")
    weighted = five.recommend(basket={"Dune": 2, "Emma": 0})
    assert_same(weighted, [("Persuasion", 0.5), ("Ulysses", 0.5), ("Hamlet", None)])
    by_users = five.recommend(basket=["Hamlet", "Ulysses"], method="users", n=1)
    assert_same(by_users, [("Dune", 1 / 3)])


def test_a_title_stands_for_its_item(library):
    assert library.similar_items("Emma") == library.similar_items("B02")
    assert library.recommend(basket="Emma") == library.recommend(basket=["B02"])
    assert "Emma" not in [each.title for each in library.popular(96, exclude="Emma")]


def test_a_title_of_two_items_is_refused_with_their_ids():
    model = alsoliked.fit({"u": ["a", "b"]}, catalogue={"a": "Same", "b": "Same"})
    with pytest.raises(alsoliked.UnknownIdError, match=r"2 items.*'a', 'b'"):
        model.similar_items("Same")


@pytest.mark.parametrize("typed", ["wuthering", "Wuthering Hieghts", "b06"])
def test_an_unknown_item_suggests_near_ones(library, typed):
    with pytest.raises(alsoliked.UnknownIdError, match=r"Did you mean 'B06' \(Wuthering Heights\)"):
        library.similar_items(typed)


def test_an_unknown_item_gets_popular_ones_only_when_asked(five):
    found = five.similar_items("Nope", 1, fill=True)
    assert [(each.item, each.source, each.score) for each in found] == [("Dune", "popular", None)]
    assert five.recommend("Nobody", fill=False) == []


def test_search_ignores_case_accents_and_word_order():
    model = alsoliked.fit({"u": [1, 2]}, catalogue={1: "Les Misérables", 2: "Les Fleurs"})
    assert list(model.search("MISERAB les")) == [(1, "Les Misérables", 1)]


def test_the_title_is_the_catalogues_else_the_commonest(write):
    data = write("user,item,title\nu,a,old\nv,a,New\nw,a,New\nx,a,\ny,a,\nz,a,\nu,b,Mine\nu,c,\n")
    model = alsoliked.fit(data, catalogue=write("id,name\nb,Listed\na,\n", "catalogue.csv"))
    assert [(r.item, r.title) for r in model.popular()] == [
        ("a", "New"),
        ("b", "Listed"),
        ("c", None),
    ]


def test_a_catalogue_of_other_items_is_refused():
    with pytest.raises(alsoliked.DataError, match="No id in the catalogue"):
        alsoliked.fit(FIVE, catalogue=BOOKS)


def test_categories_give_full_lists(library):
    drama = {f"B{number}" for number in range(61, 73)}
    assert {
        each.item for each in library.recommend(basket=["Emma"], n=12, category="drama")
    } == drama
    assert len(library.similar_items("Emma", 20, category=["Drama", "Gothic"], fill=True)) == 20
    with pytest.raises(alsoliked.OptionError, match="Try 'Drama'"):
        library.popular(category="Dramma")


def test_an_item_may_have_several_categories(write):
    catalogue = write("item,genres\nDune,A|B\nEmma,B\nEmma,C\nHamlet,\n")
    model = alsoliked.fit(FIVE, catalogue=catalogue)
    found = [[each.item for each in model.popular(category=name)] for name in "ABC"]
    assert found == [["Dune"], ["Dune", "Emma"], ["Emma"]]


@pytest.mark.parametrize(
    "content",
    [
        "Hamlet\nWar, and Peace\n\n Ulysses \n",
        "sku,stock\nHamlet,3\nUlysses,1\n",
        "Hamlet;1\nUlysses;2",
    ],
)
def test_rules_from_a_file(five, write, content):
    assert [each.item for each in five.popular(only=write(content))] == ["Hamlet", "Ulysses"]


def test_a_kept_rule_follows_changes_to_its_list_or_file(five, write):
    stock = [f"other {number}" for number in range(300)] + ["Dune"]
    assert five.popular(only=stock)[0].item == "Dune"
    stock[-1] = "Emma"
    assert five.popular(only=stock)[0].item == five.popular(only=np.array(stock))[0].item == "Emma"
    assert five.popular(only=write("Dune\n"))[0].item == "Dune"
    assert five.popular(only=write("Hamlet\n"))[0].item == "Hamlet"
    assert five.popular(exclude=write("")) == five.popular()


def test_recent_best_sellers_lead_and_all_time_is_on_request():
    rows = [(f"u{n}", "classic", 1_600_000_000 + n) for n in range(1500)]
    rows += [(f"u{n}", "fad", 1_700_000_000 + n) for n in range(900)]
    model = alsoliked.fit(rows)
    assert_same(model.popular(), [("fad", 900), ("classic", 100)])
    assert_same(model.popular(recent=False), [("classic", 1500), ("fad", 900)])
    assert model.recommend("new")[0].item == "fad"


@pytest.mark.parametrize(
    ("ratings", "dislike_below", "min_rating"),
    [
        ([1, 4, 5], 2.5, None),
        ([2, 8, 10], 5, None),
        ([20, 60, 90], 50, None),
        ([-1, 1, 1], 0, None),
        ([3, 250, 900], None, None),
        ([0, 0, 8], None, None),
        ([0, 1, 1], None, 1),
    ],
)
def test_thresholds_follow_the_scale(ratings, dislike_below, min_rating):
    settings = alsoliked.fit({"u": dict(enumerate(ratings))}).info()["settings"]
    assert (settings["dislike_below"], settings["min_rating"]) == (dislike_below, min_rating)


def test_one_star_is_never_a_reason_and_never_recommended():
    model = alsoliked.fit({"u": {"bad": 1, "good": 5}, "v": {"bad": 5, "good": 5, "next": 5}})
    for repeats in ("exclude", "include"):
        found = model.recommend("u", repeats=repeats)
        assert "bad" not in [each.item for each in found]
        assert [reason.item for reason in found[0].because] == ["good"]


def test_predictions_follow_taste_stay_in_scale_and_fall_back():
    fans = {f"f{n}": {"a": 5, "b": 5, "c": 1} for n in range(30)}
    foes = {f"o{n}": {"a": 1, "b": 1, "c": 5} for n in range(30)}
    model = alsoliked.fit(fans | foes | {"fan": {"a": 5}, "foe": {"a": 1}})
    assert 4 < model.predict("fan", "b") <= 5
    assert 1 <= model.predict("foe", "b") < 2
    assert model.predict("nobody", "nothing") == pytest.approx(3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"neighbors": 5}, "Did you mean neighbours"),
        ({"similarity": "euclid"}, "one of jaccard"),
        ({"neighbours": 0}, "1 or more"),
        ({"shrinkage": float("nan")}, "is a number"),
        ({"parameters": {"alpha": 1}}, "no jaccard parameter 'alpha'"),
        ({"similarity": "pearson"}, "needs ratings"),
        ({"half_life": 3}, "needs times"),
        ({"similarity": "learned", "parameters": {"penalty": 0, "dropout": 0}}, "above 0"),
    ],
)
def test_bad_settings_name_the_cause(options, message):
    with pytest.raises(alsoliked.OptionError, match=message):
        alsoliked.fit(FIVE, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"n": -1},
        {"n": 2.5},
        {"repeats": "x"},
        {"method": "x"},
        {"limit": 3},
        {"basket": {"Dune": -1}},
        {"category": "x"},
        {"reasons": -1},
        {"fill": "no"},
    ],
)
def test_bad_query_options_are_refused(five, options):
    with pytest.raises(alsoliked.OptionError):
        five.recommend("Asha", **options)


@pytest.mark.parametrize("recent", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_a_few_allowed_items_keep_their_order_among_the_popular(seed, recent):
    model = alsoliked.fit(frame(random_events(seed, 300, 900, 6000)))
    everything = [each.item for each in model.popular(1000, recent=recent)]
    only = [str(item) for item in random.Random(seed).sample(range(900), 12)]
    expected = [item for item in everything if item in only]
    assert len(expected) > 3
    assert [each.item for each in model.popular(12, only=only, recent=recent)] == expected
    found = model.recommend("nobody", 12, only=only, exclude=expected[0], recent=recent)
    assert [each.item for each in found] == expected[1:]


def test_a_changed_file_in_a_long_list_is_read_again(five, write):
    path = write("Dune\n", "ids.txt")
    given = [*range(60), path]
    assert five.popular(1, exclude=given)[0].item == "Emma"
    path.write_text("Emma\nHamlet\n")
    assert five.popular(1, exclude=given)[0].item == "Dune"

"""Kinds of fault that recommenders are known to ship, each with its right value."""

import multiprocessing
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support import BOOKS, LIBRARY, scored

import alsoliked
from alsoliked import machine


def items(results):
    return [record.item for record in results]


def test_seen_items_are_removed_before_the_cut(five):
    assert items(five.recommend("Ben", 1)) == ["Hamlet"]


def test_excluding_low_scorers_leaves_a_full_list(five):
    assert items(five.popular(3, exclude=["Ulysses", "Hamlet"])) == ["Dune", "Emma", "Persuasion"]


def test_a_short_list_is_not_padded(five):
    found = five.recommend("Asha", 5, only=["Hamlet", "Ulysses"])
    assert items(found) == ["Hamlet", "Ulysses"]
    assert found.notices == ["Found 2 of the 5 asked for.", "Items left out: 3 by `only`."]


def test_a_shorter_list_is_a_prefix_of_a_longer():
    model = alsoliked.fit(LIBRARY)
    longer = model.recommend("M007", 10)
    assert list(model.recommend("M007", 5)) == longer[:5]
    assert [each.score for each in longer] == sorted((each.score for each in longer), reverse=True)


def test_nothing_is_its_own_neighbour():
    assert (
        items(alsoliked.fit({"u1": "AB", "u2": "C"}, item_separator="|").similar_items("AB")) == []
    )
    assert items(alsoliked.fit({"u1": ["A", "B"], "u2": ["C"]}).similar_items("A", 1)) == ["B"]


def test_integer_ratings_do_not_enter_jaccard():
    model = alsoliked.fit({"u1": {"A": 5, "B": 3}, "u2": {"A": 4}, "u3": {"A": 3, "C": 5}})
    assert model.compare_items("A", "B").score == pytest.approx(1 / 3)


@pytest.mark.parametrize("similarity", ["jaccard", "cosine", "pearson", "weighted-jaccard"])
def test_one_item_in_common_is_a_small_similarity(similarity):
    histories = {user: {f"{user}{i}": 1 + i % 5 for i in range(50)} | {"both": 5} for user in "ab"}
    assert 0 < alsoliked.fit(histories, similarity=similarity).compare_users("a", "b").score < 0.05


@pytest.mark.parametrize(("first", "last", "liked"), [(5, 1, False), (1, 5, True)])
def test_a_repeated_pair_is_one_like_with_the_later_rating(first, last, liked, write):
    rows = f"user,item,rating,time\na,x,{last},200\na,x,{first},100\nb,x,5,1\nb,y,5,1\n"
    model = alsoliked.fit(write(rows))
    assert model.info()["likes"] == 3
    assert bool(model.recommend("a", fill=False)) is liked


def test_ties_are_settled_the_same_way_in_any_row_order():
    rows = [("u", item) for item in ("a", "10", "9", "b")]
    for seed in range(5):
        random.Random(seed).shuffle(rows)
        assert items(alsoliked.fit(rows, neighbours=2).similar_items("a", 2)) == ["10", "9"]


@pytest.mark.parametrize("longest", [3, 11, 70])
def test_text_ids_tie_in_the_order_of_their_characters(longest):
    chance = random.Random(longest)
    ids = {
        "".join(
            chance.choices("\0a1\u00e9\U0001f600"[: 3 + longest % 3], k=chance.randint(1, longest))
        )
        for _ in range(300)
    }
    assert items(alsoliked.fit({"u": ids}).popular(300)) == sorted(ids)


def test_matrix_ids_tie_as_text():
    model = alsoliked.fit(scipy.sparse.csr_array(np.ones((1, 120))))
    assert items(model.similar_items(0, 119)) == sorted(range(1, 120), key=str)


@pytest.mark.parametrize("users", [65_535, 65_536, 70_000])
def test_counts_past_sixteen_bits(users):
    model = alsoliked.fit(scipy.sparse.csr_array(np.ones((users, 2))))
    record = model.similar_items(0)[0]
    assert (record.score, record.shared, record.union) == (1, users, users)
    assert model.all_similar_items()["shared"].to_pylist() == [users, users]


def test_a_table_too_large_for_memory_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 16e9)
    with pytest.raises(alsoliked.LimitError, match=r"3,600,000,000 neighbours.*21.6 GB.*fewer"):
        alsoliked.fit(scipy.sparse.csr_array(np.ones((1, 60_000))), neighbours=None)


def test_a_bot_too_large_to_compare_is_refused_at_once():
    with pytest.raises(alsoliked.LimitError, match=r"800,000 items.*minutes.*bot"):
        alsoliked.fit(scipy.sparse.csr_array(np.ones((1, 800_000))), neighbours=1)


def test_a_user_with_every_item_and_an_item_with_every_user():
    model = alsoliked.fit({"all": ["x", "y", "z"], "one": ["x"], "two": ["x", "y"]})
    assert model.recommend("all") == []
    table = model.all_recommendations()
    assert table["user"].to_pylist() == ["one", "one", "two"]
    assert np.isfinite(table["score"].to_numpy()).all()


@pytest.mark.parametrize("similarity", ["jaccard", "learned"])
def test_nobody_shares_anything_and_the_last_item_has_no_likes(similarity):
    model = alsoliked.fit(scipy.sparse.csr_array(np.eye(2, 3)), similarity=similarity)
    assert model.similar_items(0) == model.similar_items(2) == model.similar_users(1) == []
    assert len(model.all_similar_items()) == 0
    assert [(each.item, each.source) for each in model.recommend(0)] == [(1, "popular")]


def test_a_matrix_is_left_as_it_was_and_its_zeros_are_no_likes():
    matrix = scipy.sparse.csr_matrix(([1, 1, 0, -2], [1, 1, 0, 0], [0, 3, 4]), (2, 2))
    assert alsoliked.fit(matrix).info()["likes"] == 2
    assert matrix.indices.tolist() == [1, 1, 0, 0]
    matrix.indices[0] = 9
    with pytest.raises(alsoliked.DataError, match="malformed"):
        alsoliked.fit(matrix)


def test_an_integer_id_and_its_text_are_one():
    model = alsoliked.fit(pd.DataFrame({"user": [7, 7, 8], "item": [1, 2, 1]}))
    assert (
        model.recommend("8") == model.recommend(8) == model.recommend(8.0) == model.recommend("8.0")
    )
    assert items(model.recommend(np.int32(8))) == [2]
    assert model.recommend(8).to_dict()["results"][0]["item"] == "2"
    assert model.recommend("08")[0].source == "popular"


def test_leading_zeros_and_long_ids_stay(write):
    long = 1234567890123456789
    model = alsoliked.fit(write(f"user,item\n007,a\n7,a\n,a\n{long},a\n{long + 1},a\n"))
    assert [each.user for each in model.similar_users(7)] == ["007", str(long), str(long + 1)]
    with pytest.raises(alsoliked.DataError, match="too large to be exact"):
        alsoliked.fit(pd.DataFrame({"user": [long, None], "item": ["a", "b"]}))


def test_an_excluded_best_seller_is_gone_from_every_list(five):
    lists = [
        five.recommend("Cai", exclude="Dune"),
        five.recommend("Cai", method="users", exclude="Dune"),
        five.recommend(basket=["Emma"], exclude="Dune"),
        five.recommend("stranger", exclude="Dune"),
        five.similar_items("Hamlet", fill=True, exclude="Dune"),
        five.popular(exclude="Dune"),
    ]
    assert all(found and "Dune" not in items(found) for found in lists)


@pytest.mark.parametrize("options", [{"offset": 50}, {"offset": 10**30}, {"n": 0}, {"only": []}])
def test_an_empty_page(five, options):
    assert five.recommend("Asha", **options) == five.popular(**options) == []
    assert five.similar_items("Dune", **options) == five.similar_users("Asha", **options) == []
    assert len(five.all_recommendations(**options)) == len(five.all_similar_items(**options)) == 0


@pytest.mark.parametrize(("basket", "notice"), [([], "empty"), (["Nope"], "'Nope'")])
@pytest.mark.parametrize("method", ["items", "users"])
def test_a_basket_with_nothing_known_gets_labelled_popular_items(five, basket, notice, method):
    found = five.recommend(basket=basket, n=2, method=method)
    assert [(each.item, each.source, each.score) for each in found] == [
        ("Dune", "popular", None),
        ("Emma", "popular", None),
    ]
    assert notice in found.notices[0]


@pytest.mark.parametrize(
    "times", [(1706659200, 1706745600), (1706659200000, 1706745600000), (20240131, 20240201)]
)
def test_ages_are_the_same_however_times_are_written(times, write):
    rows = "user,item,time\nu,a,{0}\nu,b,{1}\nv,a,{0}\nv,c,{0}\n".format(*times)
    assert scored(alsoliked.fit(write(rows), half_life=1).recommend("u")) == [("c", 0.25)]


def test_a_returned_item_is_no_like_and_no_reason(write):
    rows = "user,item,quantity\nu,a,0.1\nu,a,0.2\nu,a,-0.3\nu,b,1\nv,a,1\nv,c,1\n"
    model = alsoliked.fit(write(rows))
    assert model.info()["likes"] == 3
    assert model.recommend("u", fill=False) == []


def fit_and_ask(_):
    return scored(alsoliked.fit(scipy.sparse.csr_array(np.tri(300)), threads=2).recommend(5))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forks_and_threads_get_the_same_answers():
    expected = fit_and_ask(None)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(fit_and_ask, range(2)).get(120) == [expected] * 2
    model = alsoliked.fit(LIBRARY)

    def ask(member):
        user = f"M{member:03}"
        return (
            model.recommend(user),
            model.recommend(user, method="users"),
            model.similar_users(user),
        )

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(ask, range(1, 400))) == list(map(ask, range(1, 400)))


def test_a_used_model_can_be_sent_to_another_process():
    model = alsoliked.fit(LIBRARY, catalogue=BOOKS)
    expected = model.recommend("M001")
    assert pickle.loads(pickle.dumps(model)).recommend("M001") == expected


def test_a_tiny_score_is_still_a_neighbour():
    settings = {"similarity": "rp3beta", "parameters": {"alpha": 2, "beta": 2}}
    model = alsoliked.fit(scipy.sparse.csr_array(np.ones((1000, 100))), **settings)
    assert model.similar_items(0)[0].score * 1e13 == pytest.approx(1)

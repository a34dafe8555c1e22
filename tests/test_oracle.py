"""Seeded random data: every similarity and query against the oracle."""

import random
from itertools import product

import numpy as np
import pytest
from oracle import Oracle
from support import SIMILARITIES, answers, assert_same, frame, random_events

import alsoliked
from alsoliked.training.logged_snapshot import open_source


def varied(seed):
    chance = random.Random(seed)
    choices = {
        "neighbours": [2, 5, None],
        "min_shared": [1, 1, 2],
        "shrinkage": [0, 0, 3],
        "half_life": [None, 5],
        "trend": [0, 0.5],
        "min_rating": [0, 2, 3],
    }
    return {name: chance.choice(values) for name, values in choices.items()}


@pytest.mark.parametrize("similarity", SIMILARITIES, ids=lambda each: each["similarity"])
@pytest.mark.parametrize("seed", range(8))
def test_every_query_matches(seed, similarity):
    events, settings = random_events(seed), varied(seed) | similarity
    model, oracle = alsoliked.fit(frame(events), **settings), Oracle(events, **settings)
    allowed = {str(item) for item in random.Random(seed).sample(range(12), 6)}
    for item, users in oracle.by_item.items():
        expected = oracle.similar_items(item)
        assert_same(model.similar_items(item, 1), expected[:1])
        assert_same(model.similar_items(item, 20, offset=1), expected[1:])
        narrow = [each for each in expected if each[0] in allowed]
        assert_same(model.similar_items(item, 3, only=allowed), narrow[:3])
        for record in model.similar_items(item, 3):
            others = oracle.by_item[record.item].keys()
            assert record.shared == len(users.keys() & others)
            assert record.union == len(users.keys() | others)
            assert model.compare_items(item, record.item) == pytest.approx(record)
    for user in oracle.by_user:
        assert_same(model.similar_users(user, 20), oracle.similar_users(user))
        for record in model.similar_users(user, 2):
            assert model.compare_users(user, record.user) == pytest.approx(record)
        for method in ("items", "users"):
            for repeats in ("exclude", "include", "only"):
                found = model.recommend(user, 20, method=method, repeats=repeats)
                assert_same(found, oracle.recommend(user, method, repeats))
            expected = oracle.recommend(user, method, allowed=allowed)
            assert_same(model.recommend(user, 3, method=method, only=allowed), expected[:3])
    assert [record.item for record in model.popular(20)] == oracle.popular()


@pytest.mark.parametrize("method", ["items", "users"])
@pytest.mark.parametrize("seed", range(6))
def test_reasons_are_the_largest_parts_and_add_up(seed, method):
    events, settings = random_events(seed), varied(seed) | {"trend": 0}
    model, oracle = alsoliked.fit(frame(events), **settings), Oracle(events, **settings)
    checked = 0
    for user in oracle.by_user:
        parts = oracle.parts(user, method)
        for reasons in (0, 1, 2, None):
            for record in model.recommend(user, method=method, reasons=reasons, fill=False):
                largest = sorted(parts[record.item].values(), reverse=True)[:reasons]
                assert [each.score for each in record.because] == pytest.approx(largest)
                assert [parts[record.item][each[0]] for each in record.because] == pytest.approx(
                    largest
                )
                assert sum(largest) + record.rest == pytest.approx(record.score)
                checked += 1
    assert checked


@pytest.mark.parametrize("similarity", SIMILARITIES[:7], ids=lambda each: each["similarity"])
@pytest.mark.parametrize("shape", [(150, 90, 2500), (25, 300, 3500)])
def test_the_shortcuts_for_larger_data_change_nothing(shape, similarity):
    """These are large enough for guessed bars, cut lists, dense scans and narrowing."""
    events = [{"user": e["user"], "item": e["item"]} for e in random_events(1, *shape)]
    settings = similarity | {"neighbours": 4, "shrinkage": shape[0] % 2 * 2}
    model, oracle = alsoliked.fit(events, **settings), Oracle(events, **settings)
    for item in oracle.by_item:
        assert_same(model.similar_items(item, 4), oracle.similar_items(item)[:4])
    assert_same(model.recommend("0", 3), oracle.recommend("0")[:3])


@pytest.mark.parametrize("similarity", SIMILARITIES[:6], ids=lambda each: each["similarity"])
def test_a_large_table_that_keeps_no_scores_answers_the_same(similarity, monkeypatch):
    events, settings = frame(random_events(2)), similarity | {"shrinkage": 2, "half_life": 5}
    small = alsoliked.fit(events, **settings)
    expected = [small.recommend(user, reasons=2) for user in range(14)], answers(small)
    monkeypatch.setattr("alsoliked.similarity.formula_scores._MOST_SCORES_KEPT", 0)
    large = alsoliked.fit(events, **settings)
    assert ([large.recommend(user, reasons=2) for user in range(14)], answers(large)) == expected


def test_long_lists_are_sorted_too():
    likes = {user: range(1500 - 70 * user) for user in range(15)}
    events = [{"user": str(user), "item": str(item)} for user in likes for item in likes[user]]
    found = alsoliked.fit(events, neighbours=2).similar_items("700", 2000)
    assert_same(found, Oracle(events).similar_items("700"))


@pytest.mark.parametrize("similarity", ["jaccard", "pearson", "bm25", "learned"])
def test_row_order_and_threads_change_nothing(similarity, monkeypatch):
    events = random_events(3, 400, 150, 12000)
    first = alsoliked.fit(frame(events), similarity=similarity, threads=1)
    random.Random(0).shuffle(events)
    monkeypatch.setattr("alsoliked.machine._ROWS_WORTH_A_THREAD", 0)
    assert answers(alsoliked.fit(frame(events), similarity=similarity, threads=3)) == answers(first)


BULK_OPTIONS = [{}, {"offset": 2, "exclude": ["0", "3"]}, {"fill": True}]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("options", BULK_OPTIONS)
def test_the_table_of_similar_items_holds_every_items_own_answer(seed, options):
    events = random_events(seed, rows=60)
    model = alsoliked.fit(frame(events), neighbours=2)
    items = sorted({int(event["item"]) for event in events})
    expected = [
        (item, rank, each.item, each.score, each.shared, each.title)
        for item in items
        for rank, each in enumerate(
            model.similar_items(item, 4, **options), options.get("offset", 0) + 1
        )
    ]
    columns = ["item", "rank", "similar_item", "score", "shared", "similar_title"]
    rows = model.all_similar_items(4, **options).select(columns).to_pylist()
    assert expected
    assert sorted((int(row.pop("item")), *row.values()) for row in rows) == expected


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("options", BULK_OPTIONS)
@pytest.mark.parametrize("method", ["items", "users"])
@pytest.mark.parametrize("users", [None, ["1", "nobody", "0"]])
def test_the_table_of_recommendations_holds_every_users_own_answer(seed, options, method, users):
    events, options = random_events(seed, rows=60), options | {"reasons": 2, "method": method}
    model = alsoliked.fit(frame(events), neighbours=2)
    everyone = sorted(Oracle(events).seen)
    expected = [
        {"user": user, "rank": rank, **record}
        for user in users or everyone
        for rank, record in enumerate(
            model.recommend(user, 4, **options).to_dict()["results"], options.get("offset", 0) + 1
        )
    ]
    rows = model.all_recommendations(4, users=users, **options).to_pylist()
    for row in rows + expected:
        row["rest"] = row["rest"] and np.float32(row["rest"])
        for reason in row["because"]:
            reason.setdefault("title", None)
    assert expected
    assert rows == expected


@pytest.mark.parametrize("seed", range(6))
def test_predicted_ratings_match(seed):
    events = random_events(seed, 25, 60, 900)
    model, predict = alsoliked.fit(frame(events)), Oracle(events).predictor()
    for user, item in product(["0", "7", "20", "nobody"], ["0", "1", "9", "30", "55", "nothing"]):
        assert model.predict(user, item) == pytest.approx(predict(user, item))


@pytest.mark.parametrize("similarity", ["jaccard", "rp3beta", "learned"])
def test_a_query_on_a_raw_file_equals_one_on_the_model(similarity, tmp_path):
    import pyarrow.parquet

    path, settings = tmp_path / "events.parquet", {"similarity": similarity, "neighbours": 3}
    pyarrow.parquet.write_table(frame(random_events(5)), path)
    opened = open_source(str(path), settings)
    lazy, whole = alsoliked.Model(opened), alsoliked.fit(path, **settings)
    for key in "0123":
        assert lazy.recommend(key) == whole.recommend(key)
        assert lazy.similar_items(key) == whole.similar_items(key)
    assert opened.snapshot.tables is None
    assert answers(lazy) == answers(whole)


@pytest.mark.parametrize("memory", [1e12, 2000], ids=["one batch", "many batches"])
@pytest.mark.parametrize("seed", range(4))
def test_learned_weights_match_a_dense_solve(seed, memory, monkeypatch):
    monkeypatch.setattr("alsoliked.similarity.ridge.memory", lambda: memory)
    events = [{"user": e["user"], "item": e["item"]} for e in random_events(seed, 40, 25, 260)]
    parameters = {"penalty": 0.5, "activity": 0.5, "dropout": 0.1 * seed, "popularity": 0.2}
    settings = {"similarity": "learned", "neighbours": 8, "parameters": parameters}
    model, oracle = alsoliked.fit(events, **settings), Oracle(events, **settings)
    weights, negative = oracle.learned_weights(), 0
    for user, liked in oracle.by_user.items():
        totals = {j: sum(weights[i].get(j, 0) for i in liked) for j in oracle.by_item}
        found = model.recommend(user, 30, fill=False, reasons=None)
        expected = {j: total for j, total in totals.items() if total > 0 and j not in liked}
        assert {each.item: each.score for each in found} == pytest.approx(expected, abs=1e-5)
        for record in found:
            parts = np.array([weights[i].get(record.item, 0) for i in liked])
            assert all(reason.score > 0 for reason in record.because)
            assert record.rest == pytest.approx(parts[parts < 0].sum(), abs=1e-5)
            negative += record.rest < 0
    assert negative
    assert_same(model.similar_items("0", 30), oracle.similar_items("0"))

"""The kernels' shortcuts against the obvious way, on shapes that take each of them."""

import random

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse

import alsoliked
from alsoliked.arrays import INDEX
from alsoliked.buffers import cuts_and_data
from alsoliked.kernels import texts
from alsoliked.likes import sparse_rows
from alsoliked.likes.tie_order import Numbering, numbers_as_text
from alsoliked.reading.values.text_coder import Coder

# Users, items and likes. Rows that scan; rows that list; both, with many users of one item.
SHAPES = [(300, 700, 30_000), (4000, 30_000, 12_000), (30_000, 3000, 45_000)]
ID_SHAPES = {
    "short, of any letters": lambda chance: "".join(
        chance.choices("\0 aZ\u00e9\U0001f600", k=chance.randint(0, 9))
    ),
    "with a long prefix": lambda chance: "x" * 70 + str(chance.randrange(5000)),
    "with tied heads": lambda chance: (
        chance.choice(["abcdefghijklmnopqrstuvwxyz"[::way] for way in (1, -1)]) * 2
        + str(chance.random())
    ),
    "hexadecimal": lambda chance: chance.randbytes(16).hex(),
}


def long_tailed(seed, users, items, likes):
    draws = np.random.default_rng(seed).random((2, likes)) ** 3 * [[users], [items]]
    user, item = np.unique(draws.astype(int), axis=1)
    return scipy.sparse.csr_array((np.ones(len(user)), (user, item)), (users, items))


def expected_neighbours(matrix, score, k, least=1):
    """(item, neighbour, score, shared) in the documented order, from a plain sparse product."""
    sizes, pairs = matrix.sum(0), (matrix.T @ matrix).tocoo()
    kept = (pairs.row != pairs.col) & (pairs.data >= least)
    item, other, shared = pairs.row[kept], pairs.col[kept], pairs.data[kept]
    scores = score(shared, sizes[item], sizes[other]).astype(np.float32)
    as_text = np.argsort(np.argsort(np.arange(len(sizes)).astype(str)))
    order = np.lexsort((as_text[other], -sizes[other], -scores, item))
    order = order[np.arange(len(order)) - np.searchsorted(item[order], item[order]) < k]
    return [column[order] for column in (item, other, scores, shared)]


def assert_neighbours(model, expected, k):
    table = model.all_similar_items(k)
    for name, column in zip(("item", "similar_item", "score", "shared"), expected, strict=True):
        np.testing.assert_array_equal(table[name], column, name)


@pytest.mark.parametrize("k", [1, 20, 100, 300])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("settings", "score"),
    [
        ({}, lambda c, a, b: c / (a + b - c)),
        ({"shrinkage": 5, "min_shared": 2}, lambda c, a, b: c / (a + b - c + 5)),
        ({"similarity": "count"}, lambda c, a, b: c),
    ],
    ids=["jaccard", "shrunk", "count"],
)
def test_whole_tables_equal_a_plain_product(settings, score, shape, k):
    matrix = long_tailed(k, *shape)
    expected = expected_neighbours(matrix, score, k, settings.get("min_shared", 1))
    assert_neighbours(alsoliked.fit(matrix, neighbours=k, **settings), expected, k)


def test_rows_too_long_for_narrow_counters():
    likes = np.random.default_rng(0).random((140_000, 12)) < np.linspace(0.02, 0.99, 12)
    matrix = scipy.sparse.csr_array(likes.astype(float))
    expected = expected_neighbours(matrix, lambda c, a, b: c / (a + b - c), 3)
    assert expected[3].max() > 2**16
    assert_neighbours(alsoliked.fit(matrix, neighbours=3), expected, 3)
    weighted = alsoliked.fit(matrix, similarity="rp3beta")
    for record in weighted.similar_items(11):
        assert record == pytest.approx(weighted.compare_items(11, record.item))


@pytest.mark.parametrize("shape", SHAPES)
def test_weighted_rows_leave_nothing_behind_for_the_next(shape):
    matrix = long_tailed(0, *shape)
    parameters = {"alpha": 1, "beta": 0}
    model = alsoliked.fit(matrix, similarity="rp3beta", parameters=parameters, neighbours=None)
    table = model.all_similar_items(shape[1])
    item, other = np.array(table["item"]), np.array(table["similar_item"])
    sums = matrix.T @ (matrix / np.maximum(matrix.sum(1), 1)[:, None]).tocsr()
    assert len(table) == sums.nnz - np.count_nonzero(matrix.sum(0))
    np.testing.assert_allclose(table["score"], sums[item, other] / matrix.sum(0)[item], 1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_pairs_are_sorted_stably_in_rows_of_any_length(seed, monkeypatch):
    monkeypatch.setattr("alsoliked.machine._ROWS_WORTH_A_THREAD", 20 * seed)
    chance = np.random.default_rng(seed)
    sizes = chance.permutation([0, 1, 2, 8, 9, 32, 33, 128, 129, 256, 257, 700])
    user = chance.permutation(np.repeat(np.arange(12, dtype=INDEX), sizes))
    item = chance.integers(0, 10 * 2**seed, len(user), INDEX)
    rows, order = sparse_rows.by_pair(user, 12, item, 10 * 2**seed, threads=2)
    np.testing.assert_array_equal(order, np.lexsort((item, user)))
    np.testing.assert_array_equal([rows.owners(), rows.indices], [user[order], item[order]])


@pytest.mark.parametrize("shape", ID_SHAPES)
def test_many_ids_are_coded_and_numbered_as_python_would(shape, monkeypatch):
    monkeypatch.setattr("alsoliked.likes.tie_order._FEW_TEXTS", 10)
    monkeypatch.setattr("alsoliked.reading.values.text_coder._STRIDE", 700)
    chance, coder = random.Random(0), Coder()
    column = chance.choices([ID_SHAPES[shape](chance) for _ in range(3000)], k=8000)
    codes = coder.codes(pa.chunked_array([column[:5], [], column[5:]], pa.string()))
    distinct = list(dict.fromkeys(column))
    assert coder.texts().to_pylist() == distinct
    assert [distinct[code] for code in codes] == column

    sizes = np.bincount(codes).astype(INDEX)
    ids = Numbering(coder.texts(), sizes).ids
    by_size = sorted(zip(-sizes.astype(int), distinct, strict=True))
    assert ids.values.arrow.to_pylist() == [text for _, text in by_size]
    assert [ids.values.at(index) for index in ids.ascending] == sorted(distinct)


def test_ids_with_the_same_hash_stay_apart():
    """Among 300,000 texts, about twenty pairs share their 31 bits."""
    column = pa.array([f"{number:010}" for number in range(300_000)] * 2)
    np.testing.assert_array_equal(Coder().codes(column), np.tile(np.arange(300_000), 2))


def test_the_hashes_behind_seeded_splits_never_change():
    hashes = np.empty(2, np.uint64)
    texts.hash_texts(cuts_and_data(pa.array(["Asha", "7"], pa.large_string())), hashes)
    assert hashes.tolist() == [5840642416783301922, 1777076316457710423]


@pytest.mark.parametrize("weight", [1e-44, 1e-46])
def test_scores_too_small_for_float32_keep_their_order(weight):
    model = alsoliked.fit(long_tailed(0, *SHAPES[0]))
    for item in range(40):
        basket = dict.fromkeys((item, item + 1, item + 2), weight)
        assert model.recommend(basket=basket, n=5) == model.recommend(basket=basket, n=500)[:5]


def test_numbers_are_put_in_the_order_of_their_texts():
    for count in (*range(125), 999, 1000, 1001, 1234, 10_009):
        assert numbers_as_text(count).tolist() == sorted(range(count), key=str)

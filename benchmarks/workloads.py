"""The matrices that the benchmarks run on: public data, and seeded synthetic shapes."""

import os
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse

CACHE = Path(tempfile.gettempdir()) / "alsoliked-benchmarks"

PUBLIC = {
    "amazon": "amazon/amazon_reviews_us_Digital_Software.tsv.gz",
    "gowalla": "gowalla/train.txt.gz",
    "grocery": "grocery/transactions.parquet",
}

# users, items, likes, spread of activity, spread of popularity (both the sigma of a log-normal)
SYNTHETIC = {
    "sparse-shop": (570_000, 120_000, 900_000, 1.6, 2.0),
    "mid": (53_000, 92_000, 2_900_000, 1.1, 1.6),
    "film-like": (138_000, 25_000, 17_000_000, 1.25, 2.3),
    "huge-catalogue": (8_000_000, 2_200_000, 23_000_000, 1.6, 2.2),
}


def public_file(name):
    """A file of the public data, or None where ALSOLIKED_DATA is not set."""
    folder = os.environ.get("ALSOLIKED_DATA")
    return Path(folder) / name if folder else None


def names():
    return [*(PUBLIC if public_file("") else ()), *SYNTHETIC]


def synthetic(users, items, likes, activity, popularity, seed=0):
    """Long-tailed users and items; a user draws 60% of their likes from one of 50 clusters."""
    random = np.random.default_rng(seed)
    appetite = np.minimum(random.lognormal(0, activity, users), np.exp(4 * activity))
    appeal = np.cumsum(np.minimum(random.lognormal(0, popularity, items), np.exp(4 * popularity)))
    cluster = random.integers(0, 50, users)
    shuffled = random.permutation(items)
    pairs = np.zeros(0, np.int64)
    draws = 1 + random.poisson(appetite * (likes - users) / appetite.sum())
    while len(pairs) < 0.99 * likes:
        user = np.repeat(np.arange(users), draws)
        spot = random.random(len(user))
        spot = np.where(random.random(len(user)) < 0.6, (cluster[user] + spot) / 50, spot)
        item = shuffled[np.searchsorted(appeal, spot * appeal[-1])]
        pairs = np.sort(np.concatenate([pairs, user * items + item]))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        draws = random.poisson(appetite * max(likes - len(pairs), 0) / appetite.sum())
    return binary(pairs // items, pairs % items, (users, items))


def binary(user, item, shape):
    ones = np.ones(len(user), np.float32)
    return scipy.sparse.csr_matrix((ones, (user.astype(np.int32), item.astype(np.int32))), shape)


def from_file(path):
    """A file's likes, with users and items numbered at random so that no order helps anyone."""
    from alsoliked.training.logged_snapshot import open_source

    rows = open_source(str(path), {}).snapshot.likes.by_user
    random = np.random.default_rng(0)
    users, items = int(rows.owners().max()) + 1, int(rows.indices.max()) + 1
    user, item = random.permutation(users)[rows.owners()], random.permutation(items)[rows.indices]
    return binary(user, item, (users, items))


def matrix(name):
    """A workload as a users x items matrix, made once and kept in the temporary folder."""
    path = CACHE / f"{name}.npz"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        made = (
            from_file(public_file(PUBLIC[name])) if name in PUBLIC else synthetic(*SYNTHETIC[name])
        )
        scipy.sparse.save_npz(path, made, compressed=False)
    found = scipy.sparse.load_npz(path)
    # similaripy 0.7 fails where the last item has no likes.
    shape = found.shape[0], int(found.indices.max()) + 1
    return scipy.sparse.csr_matrix((found.data, found.indices, found.indptr), shape)


def prepare(name):
    matrix(name)

"""Random draws that depend on ids alone, and not on a file's format or row order."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.buffers import cuts_and_data
from alsoliked.kernels.texts import hash_texts, scrambled
from alsoliked.likes.events import Events


def _id_hashes(ids: pa.Array) -> Array:
    hashes = np.empty(len(ids), np.uint64)
    hash_texts(cuts_and_data(ids.cast(pa.large_string())), hashes)
    return hashes


def _seeded(ids: pa.Array, seed: int) -> Array:
    return scrambled(scrambled(_id_hashes(ids) + np.uint64(seed)))


def id_draws(ids: pa.Array, seed: int) -> Array:
    """A number from 0 to 1 for each id, which depends on it and the seed alone."""
    return _seeded(ids, seed) / 2**64


def pair_draws(events: Events, seed: int) -> Array:
    """The same for each event's pair of ids."""
    pairs = _seeded(events.users, seed)[events.user] + _id_hashes(events.items)[events.item]
    return scrambled(scrambled(pairs)) / 2**64

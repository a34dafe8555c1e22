"""Hashes of events that ignore a file's format, compression and row order."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.buffers import cuts_and_data
from alsoliked.kernels.texts import hash_texts, scrambled
from alsoliked.machine import in_order
from alsoliked.reading.events import Events

_STRIDE = 2**16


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


def fingerprints(events: Events, files: list[slice], threads: int | None) -> list[str]:
    """A checksum of the events in each file."""
    users, items = in_order(_id_hashes, (events.users, events.items), threads)

    def checksum(rows: slice) -> int:
        mixed = scrambled(scrambled(users.take(events.user[rows])) + items.take(events.item[rows]))
        for values in (events.rating, events.time, events.quantity):
            if values is not None:
                mixed = scrambled(scrambled(mixed ^ values[rows].view(np.uint64)))
        return int(mixed.sum())

    found = []
    for file in files:
        runs = (
            slice(at, min(at + _STRIDE, file.stop)) for at in range(file.start, file.stop, _STRIDE)
        )
        found.append(f"{sum(in_order(checksum, runs, threads)) % 2**64:016x}")
    return found

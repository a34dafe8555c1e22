"""Hashes of events that ignore a file's format, compression and row order."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array, starts
from alsoliked.machine import in_order
from alsoliked.reading.events import Events

_ODD = np.uint64(0x9E3779B97F4A7C15)
_STRIDE = 2**16


def _scrambled(values: Array) -> Array:
    values = values * _ODD
    values ^= values >> np.uint64(29)
    return values


def _id_hashes(ids: pa.Array) -> Array:
    hashes = [np.zeros(0, np.uint64)]
    for first in range(0, len(ids), _STRIDE):
        texts = pa.concat_arrays([ids[first : first + _STRIDE].cast(pa.large_string())])
        sizes: Array = np.diff(np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1))
        cuts = starts(sizes)
        letters = np.frombuffer(texts.buffers()[2], np.uint8, cuts[-1])
        placed = (np.arange(cuts[-1]) - np.repeat(cuts[:-1], sizes)) * 256 + letters
        hashes.append(np.add.reduceat(_scrambled(_scrambled(placed.view(np.uint64))), cuts[:-1]))
    return np.concatenate(hashes)


def _seeded(ids: pa.Array, seed: int) -> Array:
    return _scrambled(_scrambled(_id_hashes(ids) + np.uint64(seed)))


def id_draws(ids: pa.Array, seed: int) -> Array:
    """A number from 0 to 1 for each id, which depends on it and the seed alone."""
    return _seeded(ids, seed) / 2**64


def pair_draws(events: Events, seed: int) -> Array:
    """The same for each event's pair of ids."""
    pairs = _seeded(events.users, seed)[events.user] + _id_hashes(events.items)[events.item]
    return _scrambled(_scrambled(pairs)) / 2**64


def fingerprints(events: Events, files: list[slice], threads: int | None) -> list[str]:
    """A checksum of the events in each file."""
    users, items = in_order(_id_hashes, (events.users, events.items), threads)
    users = _scrambled(users)

    def checksum(rows: slice) -> int:
        mixed = _scrambled(users.take(events.user[rows]) + items.take(events.item[rows]))
        for values in (events.rating, events.time, events.quantity):
            if values is not None:
                mixed = _scrambled(_scrambled(mixed ^ values[rows].view(np.uint64)))
        return int(mixed.sum())

    found = []
    for file in files:
        runs = (
            slice(at, min(at + _STRIDE, file.stop)) for at in range(file.start, file.stop, _STRIDE)
        )
        found.append(f"{sum(in_order(checksum, runs, threads)) % 2**64:016x}")
    return found

"""What a model remembers of erased ids: a salted hash of each, and a time."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from alsoliked.arrays import Array
from alsoliked.reading.events import Events


@dataclass(frozen=True)
class Erasures:
    """For each salt, each hash with the time up to which that id's events are unwelcome."""

    by_salt: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(map(len, self.by_salt.values()))

    def adding(self, kind: str, times: Mapping[str, float]) -> Erasures:
        if not times:
            return self
        salt = next(iter(self.by_salt), None) or os.urandom(16).hex()
        return self | Erasures(
            {salt: dict(zip(_hashes(salt, kind, times), times.values(), strict=True))}
        )

    def __or__(self, other: Erasures) -> Erasures:
        both = {salt: dict(times) for salt, times in self.by_salt.items()}
        for salt, times in other.by_salt.items():
            known = both.setdefault(salt, {})
            known.update({mark: max(time, known.get(mark, time)) for mark, time in times.items()})
        return Erasures(both)

    def __sub__(self, other: Erasures) -> Erasures:
        """Those that `other` lacks."""
        new = {
            salt: {
                mark: time
                for mark, time in times.items()
                if time > other.by_salt.get(salt, {}).get(mark, 0)
            }
            for salt, times in self.by_salt.items()
        }
        return Erasures({salt: times for salt, times in new.items() if times})

    def times(self, kind: str, ids: list[str]) -> Array:
        """When each id was erased; NaN if it never was."""
        found = np.full(len(ids), np.nan)
        for salt, times in self.by_salt.items():
            found = np.fmax(found, [times.get(mark, np.nan) for mark in _hashes(salt, kind, ids)])
        return found

    def barred(self, events: Events) -> tuple[Array, Array]:
        """The events of erased ids that are no later than the erasure; and the erased items."""
        rows, erased = np.zeros(len(events), bool), np.zeros(len(events.items), bool)
        if self.by_salt:
            for kind, ids, codes in (
                ("user", events.users, events.user),
                ("item", events.items, events.item),
            ):
                until = self.times(kind, [str(each) for each in ids.to_pylist()])
                erased = ~np.isnan(until)
                rows |= erased[codes] if events.time is None else events.time <= until[codes]
        return rows, erased


def _hashes(salt: str, kind: str, ids: Iterable[str]) -> list[str]:
    from hashlib import blake2b

    prefix = f"{salt}{kind}:"
    return [
        blake2b((prefix + each).encode(errors="replace"), digest_size=16).hexdigest()
        for each in ids
    ]

"""What is remembered of erased ids: a salted hash of each, and a time."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from alsoliked.arrays import Array
from alsoliked.likes.events import Events
from alsoliked.likes.ids import without_point
from alsoliked.likes.spellings import folded, is_address
from alsoliked.likes.summary import Summary

# A time with no zone is read as UTC, and clocks in the furthest east are this far ahead of it.
ZONE_LEAD = 14 * 3600.0
_ANY_CASE = (
    "any_case_"  # Under a salt that starts with this, ids are folded before they are hashed.
)


@dataclass(frozen=True)
class Erasures:
    """For each salt, each hash with the time up to which that id's events are unwelcome."""

    by_salt: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(map(len, self.by_salt.values()))

    def adding(self, kind: str, times: Mapping[str, float], ignore_case: bool = False) -> Erasures:
        """An e-mail address is erased in every spelling. With `ignore_case`, any id is."""
        both = self
        for in_any_case in (False, True):
            ids = [each for each in times if (ignore_case or is_address(each)) == in_any_case]
            if ids:
                salts = (each for each in self.by_salt if each.startswith(_ANY_CASE) == in_any_case)
                salt = next(salts, (_ANY_CASE if in_any_case else "") + os.urandom(16).hex())
                marks = zip(_hashes(salt, kind, ids), (times[each] for each in ids), strict=True)
                both |= Erasures({salt: dict(marks)})
        return both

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

    def times_however_spelled(self, kind: str, ids: list[str], apart: bool = False) -> Array:
        """The same, where erasing 7 erases 7.0. With `apart`, not if both are among the ids."""
        found = self.times(kind, ids)
        pointed = {
            at: without_point(each)
            for at, each in enumerate(ids)
            if each.endswith("0") and "." in each
        }
        if apart and pointed:
            present = set(ids)
            pointed = {at: bare for at, bare in pointed.items() if bare not in present}
        places = np.fromiter(pointed, np.int64)
        found[places] = np.fmax(found[places], self.times(kind, list(pointed.values())))
        return found

    def erased_in(self, events: Events, lead: float) -> tuple[Array, Array]:
        """The events of erased ids that may be no later than the erasure; and the erased items.

        lead: how many seconds the events' times may be ahead of UTC.
        """
        rows, erased = np.zeros(len(events), bool), {"item": np.zeros(len(events.items), bool)}
        if self.by_salt:
            for kind, ids, codes in (
                ("user", events.users, events.user),
                ("item", events.items, events.item),
            ):
                texts = [str(each) for each in ids.to_pylist()]
                until = self.times_however_spelled(kind, texts, apart=True) + lead
                erased[kind] = ~np.isnan(until)
                rows |= erased[kind][codes] if events.time is None else events.time <= until[codes]
        return rows, erased["item"]


def zone_lead(summary: Summary) -> float:
    return ZONE_LEAD if summary.local_times else 0.0


def _hashes(salt: str, kind: str, ids: Iterable[str]) -> list[str]:
    from hashlib import blake2b

    prefix = f"{salt}{kind}:"
    ids = map(folded, ids) if salt.startswith(_ANY_CASE) else ids
    return [
        blake2b((prefix + each).encode(errors="replace"), digest_size=16).hexdigest()
        for each in ids
    ]

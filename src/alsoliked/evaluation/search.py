"""Which settings to try next: a few starting points, then a climb along ladders of values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, product
from typing import Any

from alsoliked.evaluation.knobs import Knob, table_knobs
from alsoliked.options.settings import Settings

_PREFERRED = {"similarity": "learned"}
_RIVALS: tuple[dict[str, Any], ...] = (
    {"similarity": "jaccard"},
    {"similarity": "rp3beta", "parameters": {"alpha": 0.6, "beta": 0.3}},
    {"similarity": "cosine", "shrinkage": 10},
    {"similarity": "tversky", "parameters": {"beta": 0.1}, "shrinkage": 10},
    {"similarity": "bm25"},
    # These favour what is on the rise, which takes two settings far from their defaults at once.
    {"similarity": "learned", "parameters": {"popularity": 0.5}, "trend": 0.75},
    {"similarity": "rp3beta", "parameters": {"alpha": 0.4, "beta": 0.9}, "trend": 0.75},
)
_RIVALS_CLIMBED = 3
# These are flat at one end of their ladders, where a climb would not get started.
_SCANNED = ("own", "half_life_likes", "text", "half_life")
_SCAN_STRIDE = 3
# The best values of these depend on the size of a similarity's scores, or on its own leanings.
_OF_EACH_SIMILARITY = ("own", "text", "trend")
# A smaller gain than this is taken for noise.
_WORTHWHILE = 1.0005

Score = Callable[[Settings], float | None]  # None where there is no time for the trial.


class Search:
    """`fixed` holds the caller's own settings, which are never varied."""

    def __init__(self, score: Score, fixed: Mapping[str, Any], evidence: list[Knob]) -> None:
        self.score, self.fixed, self.evidence = score, fixed, evidence

    def run(self) -> None:
        """The evidence comes first: it matters more than the similarity, and costs no new fit."""
        untuned = Settings(**self.fixed)
        self.score(untuned)
        if "similarity" in self.fixed:
            self._finish(self._climb(self._scan(untuned, self.evidence), self.evidence))
            return
        first = Settings(**{**_PREFERRED, **self.fixed})
        first = untuned if self.score(first) is None else first
        first = self._climb(self._scan(first, self.evidence), self.evidence)
        first = self._climb(first, self._knobs(first))
        rivals = sorted((self._rival(first, start) for start in _RIVALS), key=self._value)
        for leader in (first, *reversed(rivals[-_RIVALS_CLIMBED:])):
            self._finish(leader)

    def _rival(self, leader: Settings, start: dict[str, Any]) -> Settings:
        """Another similarity, beginning with what the leader has found of the evidence."""
        found = {knob.group or knob.name for knob in self.evidence} - {"text", *start}
        rival = Settings(**{**start, **self.fixed})
        rival = replace(rival, **{name: getattr(leader, name) for name in found})
        knobs = [knob for knob in self.evidence if knob.name in _OF_EACH_SIMILARITY]
        return self._climb(self._scan(rival, knobs), knobs)

    def _finish(self, leader: Settings) -> None:
        knobs = self._knobs(leader)
        leader = self._climb(leader, knobs)
        while (better := self._leap(leader, knobs)) is not None:
            leader = self._climb(better, knobs)

    def _knobs(self, settings: Settings) -> list[Knob]:
        return [*self.evidence, *table_knobs(settings, self.fixed)]

    def _value(self, settings: Settings) -> float:
        return self.score(settings) or 0.0

    def _better(self, leader: Settings, candidate: Settings | None) -> Settings:
        bar = self._value(leader) * _WORTHWHILE
        return candidate if candidate is not None and self._value(candidate) > bar else leader

    def _scan(self, leader: Settings, knobs: list[Knob]) -> Settings:
        """Try a few values far apart for each setting that needs it, and climb the others."""
        for knob in knobs:
            if knob.name in _SCANNED:
                for value in knob.ladder[1::_SCAN_STRIDE]:
                    leader = self._better(leader, knob.set_to(leader, value))
            else:
                leader = self._climb(leader, [knob])
        return leader

    def _climb(self, leader: Settings, knobs: list[Knob]) -> Settings:
        """Move one setting at a time for as long as that helps."""
        while True:
            before = leader
            for knob, direction in product(knobs, (1, -1)):
                while (better := self._better(leader, knob.moved(leader, direction))) != leader:
                    leader = better
            if leader == before:
                return leader

    def _leap(self, leader: Settings, knobs: list[Knob]) -> Settings | None:
        """Some settings pay only when two move together."""
        tried = (self._better(leader, each) for each in _diagonals(leader, knobs))
        return next((each for each in tried if each != leader), None)


def _diagonals(settings: Settings, knobs: list[Knob]) -> Iterator[Settings]:
    pairs = combinations([knob for knob in knobs if knob.name != "min_shared"], 2)
    for (one, other), (up, over) in product(pairs, product((1, -1), repeat=2)):
        halfway = one.moved(settings, up)
        if halfway and (moved := other.moved(halfway, over)):
            yield moved

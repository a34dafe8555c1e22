"""Which settings to try next: a few starting points, then a climb along ladders of values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, product
from typing import Any

from alsoliked.options.settings import Settings

_LADDERS: dict[str, tuple[Any, ...]] = {
    "trend": (0, 0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2),
    "half_life": (3, 7, 14, 30, 60, 120, 250, 500, 1000, None),
    "neighbours": (10, 25, 50, 100, 200, 400, 800),
    "shrinkage": (0, 3, 10, 30, 100, 300),
    "min_shared": (1, 2, 3, 5),
}
_STARTS: tuple[dict[str, Any], ...] = (
    {"similarity": "learned"},
    {"similarity": "rp3beta", "parameters": {"alpha": 0.6, "beta": 0.3}},
    {"similarity": "cosine", "shrinkage": 10},
    {"similarity": "tversky", "parameters": {"beta": 0.1}, "shrinkage": 10},
    {"similarity": "bm25"},
)
_LEADERS_CLIMBED = 3
# A smaller gain than this is taken for noise.
_WORTHWHILE = 1.0005

Score = Callable[[Settings], float | None]  # None where there is no time for the trial.


class Search:
    """`fixed` holds the caller's own settings, which are never varied."""

    def __init__(self, score: Score, fixed: Mapping[str, Any], timed: bool) -> None:
        self.score, self.fixed, self.timed = score, fixed, timed

    def run(self) -> None:
        starts = [Settings(**self.fixed)]
        if "similarity" not in self.fixed:
            starts += [Settings(**{**start, **self.fixed}) for start in _STARTS]
        # These often matter more than the similarity, and cost no new fit, so they are set first.
        timing = self._free(("trend", "half_life") if self.timed else ("trend",))
        leaders = [self._climb(start, timing) for start in starts]
        leaders.sort(key=lambda each: (each.source.is_preferred, self._value(each)))
        for leader in reversed(leaders[-_LEADERS_CLIMBED:]):
            given = self.fixed.get("parameters") or {}
            parameters = [name for name in leader.definition.ladders if name not in given]
            names = [*timing, *parameters, *self._free(leader.source.tuned_settings)]
            leader = self._climb(leader, names)
            while (better := self._leap(leader, names)) is not None:
                leader = self._climb(better, names)

    def _free(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self.fixed]

    def _value(self, settings: Settings) -> float:
        return self.score(settings) or 0.0

    def _beats(self, candidate: Settings | None, leader: Settings) -> bool:
        return candidate is not None and self._value(candidate) > self._value(leader) * _WORTHWHILE

    def _climb(self, leader: Settings, names: list[str]) -> Settings:
        """Move one setting at a time for as long as that helps."""
        self._value(leader)  # So that it is tried before any rival.
        while True:
            before = leader
            for name, direction in product(names, (1, -1)):
                while self._beats(candidate := _moved(leader, name, direction), leader):
                    leader = candidate or leader
            if leader == before:
                return leader

    def _leap(self, leader: Settings, names: list[str]) -> Settings | None:
        """Some settings pay only when two move together."""
        return next((each for each in _diagonals(leader, names) if self._beats(each, leader)), None)


def _diagonals(settings: Settings, names: list[str]) -> Iterator[Settings]:
    for (one, other), (up, over) in product(combinations(names, 2), product((1, -1), repeat=2)):
        halfway = _moved(settings, one, up)
        if "min_shared" not in (one, other) and halfway and (moved := _moved(halfway, other, over)):
            yield moved


def _moved(settings: Settings, name: str, direction: int) -> Settings | None:
    """The settings with one value a rung up or down its ladder, if there is such a rung."""
    own = name in settings.parameters
    ladder: tuple[Any, ...] = settings.definition.ladders[name] if own else _LADDERS[name]
    rung = ladder.index(settings.parameters[name] if own else getattr(settings, name)) + direction
    if not 0 <= rung < len(ladder):
        return None
    if not own:
        return replace(settings, **{name: ladder[rung]})
    parameters = {**settings.parameters, name: ladder[rung]}
    if settings.source.fault_in(parameters):
        return None
    return replace(settings, parameters=parameters)

"""The settings that `tune` can turn, each with its ladder of values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from alsoliked.likes.event_kinds import usual_kind
from alsoliked.options.settings import Settings
from alsoliked.snapshot import Snapshot

LADDERS: dict[str, tuple[Any, ...]] = {
    "own": (0, 0.03, 0.1, 0.3, 1, 3, 8, 20, 50, 150),
    "half_life_likes": (0.5, 1, 1.5, 2.5, 4, 7, 12, 20, 35, 60, 100, 200, 400, None),
    "trend": (0, 0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2),
    "half_life": (3, 7, 14, 30, 60, 120, 250, 500, 1000, None),
    "text": (0, 0.003, 0.01, 0.015, 0.025, 0.05, 0.1, 0.2, 0.4, 1, 3),
    "frequency": (0, 0.1, 0.25, 0.5, 0.75, 1),
    "neighbours": (10, 25, 50, 100, 200, 400, 800),
    "shrinkage": (0, 3, 10, 30, 100, 300),
    "min_shared": (1, 2, 3, 5),
}
_SHORTEST_GUESSED = 12
_KIND_WEIGHTS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Knob:
    name: str
    ladder: tuple[Any, ...]
    group: str | None = None  # The setting whose dict holds it: "parameters" or "kinds".

    def value(self, settings: Settings) -> Any:
        if self.group is None:
            return getattr(settings, self.name)
        if self.group == "parameters":
            return settings.parameters[self.name]
        kinds = settings.event_kinds
        return kinds.weights[kinds.names.index(self.name)]

    def set_to(self, settings: Settings, value: Any) -> Settings | None:
        """None if the value does not go with the other settings."""
        if self.group is None:
            return replace(settings, **{self.name: value})
        values: Any = {**(getattr(settings, self.group) or {}), self.name: value}
        if self.group == "parameters" and settings.source.fault_in(values):
            return None
        return replace(settings, **{self.group: values})

    def moved(self, settings: Settings, rungs: int) -> Settings | None:
        """None if there is no such rung."""
        rung = self.ladder.index(self.value(settings)) + rungs
        return self.set_to(settings, self.ladder[rung]) if 0 <= rung < len(self.ladder) else None


def order_ladder(is_timed: bool, has_row_order: bool, is_split_given: bool) -> tuple[Any, ...]:
    """The values to try for `half_life_likes`; none if the likes have no order.

    With neither times nor a stated split, nothing says how far ahead a list must look, and a
    half-life that is too short costs far more than one that is too long.
    """
    ladder = LADDERS["half_life_likes"]
    if is_timed or (has_row_order and is_split_given):
        return ladder
    return ladder[ladder.index(_SHORTEST_GUESSED) :] if has_row_order else ()


def evidence_knobs(
    base: Snapshot, fixed: Mapping[str, Any], for_order: tuple[Any, ...], has_repeats: bool
) -> list[Knob]:
    """Those that need no new fit, that the data can use, and that the caller left free."""
    histories = base.likes.histories
    is_usable = {
        "own": has_repeats or histories.has_interests,
        "half_life_likes": bool(for_order),
        "trend": True,
        "text": base.words is not None,
        "half_life": "time" in histories.values,
        "frequency": histories.has_counts,
    }
    ladders = LADDERS | {"half_life_likes": for_order}
    free = [name for name in is_usable if is_usable[name] and name not in fixed]
    knobs = [Knob(name, ladders[name]) for name in free]
    if histories.rules.kinds.promoted:  # Another weight might make another kind the like.
        return knobs
    settled = set(map(usual_kind, fixed.get("kinds") or ()))
    for name in histories.pair_counts():
        kind = usual_kind(name)
        if kind and kind.name == name and 0 < kind.weight < 1 and kind not in settled:
            knobs.append(Knob(name, _KIND_WEIGHTS, "kinds"))
    return knobs


def table_knobs(settings: Settings, fixed: Mapping[str, Any]) -> list[Knob]:
    """Those of the settings' own similarity that the caller left free."""
    given = fixed.get("parameters") or {}
    ladders = settings.definition.ladders.items()
    return [
        *(Knob(name, ladder, "parameters") for name, ladder in ladders if name not in given),
        *(
            Knob(name, LADDERS[name])
            for name in settings.source.tuned_settings
            if name not in fixed
        ),
    ]

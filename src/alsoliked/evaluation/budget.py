"""The time that `tune` has, and what its steps are likely to take, going by earlier ones."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from alsoliked.options.settings import Settings
from alsoliked.similarity.source import ScoreSource

_ALL_THE_DATA = 1.5  # The last fit takes so many times as long as a trial's, with a margin.
# In plain fits: the table of similar items, and the trials that choose its settings.
_SIMILAR_ITEMS, _RELATED_TRIALS = 2, 4
_OWN_TRIALS = 4


@dataclass
class Budget:
    """Every time is in seconds, and the deadline is by `time.monotonic`."""

    deadline: float
    most_after_search: float  # For the trials of `related`, and of `own` for repeats.
    items: int
    words: float = 0.0  # What comparing the items' words took, once that is done.
    scoring: float = 0.0  # What the last trial that needed no fit took.
    _plain_fit: float = 0.0
    _fits: dict[type[ScoreSource], dict[int, float]] = field(default_factory=dict)  # By depth.

    def depth(self, settings: Settings) -> int:
        return settings.neighbours or self.items

    def note_fit(self, settings: Settings, seconds: float) -> None:
        self._fits.setdefault(settings.source, {})[self.depth(settings)] = seconds
        self._plain_fit = self._plain_fit or seconds / settings.source.fit_cost

    def allows(self, settings: Settings, needs_fit: bool, leader: Settings) -> bool:
        """Whether there is time for a trial, and for all that follows if either of the two wins."""
        trial = self._fit(settings) * needs_fit + 2 * self.scoring
        later = 1 + _RELATED_TRIALS * self._plain_fit + self.words + _OWN_TRIALS * self.scoring
        later = min(later, self.most_after_search)
        last_start = min(self.last_start(leader), self.last_start(settings))
        return time.monotonic() + trial + later <= last_start

    def last_start(self, winner: Settings) -> float:
        """When the fit of all the data must begin."""
        tables = self._fit(winner) + self.words
        return self.deadline - _ALL_THE_DATA * tables - _SIMILAR_ITEMS * self._plain_fit

    def _fit(self, settings: Settings) -> float:
        """From the fit of the same source that is nearest in depth, if there has been any."""
        source, depth = settings.source, self.depth(settings)
        if source not in self._fits:
            return self._plain_fit * source.fit_cost
        fits = self._fits[source]
        nearest = min(fits, key=lambda each: max(each / depth, depth / each))
        return fits[nearest] * (depth / nearest) ** source.depth_power

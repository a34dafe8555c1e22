"""The trials of `tune`: each setting's score, within a deadline and with few fits."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from alsoliked import progress
from alsoliked.arrays import Array, Rows
from alsoliked.errors import LimitError
from alsoliked.evaluation import metrics, trials
from alsoliked.likes.histories import Histories
from alsoliked.options.queries import Query
from alsoliked.options.settings import Settings
from alsoliked.queries.recommender import Recommender
from alsoliked.similarity.source import ScoreSource
from alsoliked.snapshot import Snapshot

NDCG = metrics.METRICS.index("ndcg")


class Trial(NamedTuple):
    settings: Settings
    by_user: Array  # Each user's NDCG.


class _Fit(NamedTuple):
    rows: Rows
    depth: int


class _Timing(NamedTuple):
    seconds: float
    depth: int


@dataclass
class Scoreboard:
    """Runs trials on one matrix, and reuses a costly fit wherever the settings allow."""

    base: Snapshot
    truth: trials.Truth
    query: Query
    deadline: float
    advance: progress.Advance
    scores: dict[str, tuple[float, Settings]] = field(default_factory=dict)
    _best: dict[type[ScoreSource], Trial] = field(default_factory=dict)
    _last_timing: dict[type[ScoreSource], _Timing] = field(default_factory=dict)
    _fits: dict[str, _Fit] = field(default_factory=dict)  # The leader's and the last, by key.

    @property
    def leader(self) -> Settings:
        """The best of a preferred source, unless another is clearly better."""
        ranked = sorted(self._best.values(), key=lambda trial: -trial.by_user.mean())
        best = ranked[0]
        preferred = next((each for each in ranked if each.settings.source.is_preferred), best)
        is_clearly_better = metrics.interval(best.by_user - preferred.by_user)[0] > 0
        return (best if is_clearly_better else preferred).settings

    def score(self, settings: Settings) -> float | None:
        """The mean NDCG; None if there is no time or room for the trial. The first always runs."""
        if repr(settings) not in self.scores:
            started = time.monotonic()
            if self.scores and started + self._time_needed(settings) > self.deadline:
                return None
            try:
                with progress.shown_by(progress.silent):
                    trial = Trial(settings, self.ndcg(settings, self.truth))
            except LimitError:
                if not self.scores:
                    raise
                return None
            self.scores[repr(settings)] = float(trial.by_user.mean()), settings
            best = self._best.setdefault(settings.source, trial)
            if trial.by_user.mean() > best.by_user.mean():
                self._best[settings.source] = trial
            self.advance(time.monotonic() - started)
        return self.scores[repr(settings)][0]

    def ndcg(self, settings: Settings, truth: trials.Truth) -> Array:
        likes, old = self.base.likes, self.base.likes.histories
        if settings.half_life != old.rules.half_life:
            rules = replace(old.rules, half_life=settings.half_life)
            likes = replace(likes, histories=Histories.of(old.pairs, old.values, rules))
        snapshot = replace(self.base, settings=settings, likes=likes)
        source = snapshot.scores
        if not self._has_fit(settings):
            keep = self._key(self.leader) if self.scores else None
            self._fits = {key: each for key, each in self._fits.items() if key == keep}
            started, depth = time.monotonic(), self._depth(settings)
            self._fits[source.fit_key] = _Fit(source.fit(), depth)
            self._last_timing[settings.source] = _Timing(time.monotonic() - started, depth)
        source = replace(source, weights=source.table_from(self._fits[source.fit_key].rows))
        return trials.measured(Recommender(snapshot, source), truth, "model", self.query)[0][NDCG]

    def _time_needed(self, settings: Settings) -> float:
        """For a trial, and then for fitting the winner on all the data."""
        fit = self._fit_time(settings)
        return (0 if self._has_fit(settings) else fit) + 1.5 * max(self._fit_time(self.leader), fit)

    def _fit_time(self, settings: Settings) -> float:
        """Estimated from the last fit of the same source or, failing that, of another."""
        source = settings.source
        if source not in self._last_timing:
            other, timing = next(iter(self._last_timing.items()))
            return timing.seconds * source.fit_cost / other.fit_cost
        timing = self._last_timing[source]
        return timing.seconds * (self._depth(settings) / timing.depth) ** source.depth_power

    def _depth(self, settings: Settings) -> int:
        return settings.neighbours or len(self.base.likes.items)

    def _key(self, settings: Settings) -> str:
        return replace(self.base, settings=settings).scores.fit_key

    def _has_fit(self, settings: Settings) -> bool:
        known = self._fits.get(self._key(settings))
        return known is not None and known.depth >= self._depth(settings)

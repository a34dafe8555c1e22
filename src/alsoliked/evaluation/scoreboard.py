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
from alsoliked.likes.matrix import Likes
from alsoliked.options.queries import Query
from alsoliked.options.settings import Settings
from alsoliked.queries.recommender import Recommender
from alsoliked.similarity.source import ScoreSource
from alsoliked.snapshot import Snapshot

NDCG = metrics.METRICS.index("ndcg")
# A steep trend makes scores that nobody can read. The model of all the data has higher ones still.
_HIGHEST_SCORE = 20_000
_RELATED_FITS = 4  # Choosing `related` takes about as long as so many plain fits.
_PRICE_OF_EVIDENCE = 1.003


class Trial(NamedTuple):
    settings: Settings
    by_user: Array  # Each user's NDCG.

    @property
    def merit(self) -> float:
        return _merit(float(self.by_user.mean()), self.settings)


def _merit(ndcg: float, settings: Settings) -> float:
    """The NDCG, less what each further kind of evidence must earn."""
    used = (settings.half_life, settings.half_life_likes, settings.frequency, settings.text)
    return ndcg / _PRICE_OF_EVIDENCE ** sum(map(bool, used))


class _Fit(NamedTuple):
    rows: Rows
    depth: int


@dataclass
class Scoreboard:
    """Runs trials on one matrix, and reuses a costly fit wherever the settings allow."""

    base: Snapshot
    truth: trials.Truth
    query: Query
    deadline: float
    advance: progress.Advance
    most_for_related: float  # In seconds.
    scores: dict[str, tuple[float, Settings]] = field(default_factory=dict)
    _best: dict[type[ScoreSource], Trial] = field(default_factory=dict)
    # The seconds that the last fit of each source took, at each depth.
    _timings: dict[type[ScoreSource], dict[int, float]] = field(default_factory=dict)
    _fits: dict[str, _Fit] = field(default_factory=dict)  # The leader's and the last, by key.
    _refused: set[str] = field(default_factory=set)
    _words_seconds: float = 0.0  # What comparing the items' words took, once that is done.
    _first_fit: float = 0.0  # In seconds.
    _scoring_seconds: float = 0.0  # Of the last trial that needed no fit.
    _highest: float = _HIGHEST_SCORE
    _histories: Histories | None = None  # Those of the last trial.

    @property
    def leader(self) -> Settings:
        """The best of a preferred source, unless another is clearly better."""
        ranked = sorted(self._best.values(), key=lambda trial: -trial.merit)
        best = ranked[0]
        preferred = next((each for each in ranked if each.settings.source.is_preferred), best)
        is_clearly_better = metrics.interval(best.by_user - preferred.by_user)[0] > 0
        return (best if is_clearly_better else preferred).settings

    def score(self, settings: Settings) -> float | None:
        """A trial's merit; None if there is no time or room for it. The first always runs."""
        key, started = repr(settings), time.monotonic()
        if key in self.scores:
            return _merit(*self.scores[key])
        is_late = self.scores and started + self._time_needed(settings) > self.deadline
        if is_late or key in self._refused:
            return None
        had_fit, trial = self._has_fit(settings), self._trial(settings)
        if had_fit:
            self._scoring_seconds = time.monotonic() - started
        self.advance(time.monotonic() - started)
        if trial is None:
            self._refused.add(key)
            return None
        self.scores[key] = float(trial.by_user.mean()), settings
        best = self._best.setdefault(settings.source, trial)
        if trial.merit > best.merit:
            self._best[settings.source] = trial
        return trial.merit

    def _trial(self, settings: Settings) -> Trial | None:
        try:
            found = trials.measured(self.recommender(settings), self.truth, "model", self.query)
        except LimitError:
            if not self.scores:
                raise
            return None
        if not self.scores and found.top_score > _HIGHEST_SCORE:  # By the caller's own settings.
            self._highest = 10 * found.top_score
        return Trial(settings, found.by_user[NDCG]) if found.top_score <= self._highest else None

    def recommender(self, settings: Settings) -> Recommender:
        snapshot = replace(self.base, settings=settings, likes=self._weighted_likes(settings))
        source, words = snapshot.scores, self.base.words
        if not self._has_fit(settings):
            keep = self._key(self.leader) if self.scores else None
            self._fits = {key: each for key, each in self._fits.items() if key == keep}
            started, depth = time.monotonic(), self._depth(settings)
            self._fits[source.fit_key] = _Fit(source.fit(), depth)
            self._timings.setdefault(settings.source, {})[depth] = time.monotonic() - started
            self._first_fit = self._first_fit or time.monotonic() - started
        if settings.text and words and not self._words_seconds:
            started, _ = time.monotonic(), words.table
            self._words_seconds = time.monotonic() - started
        source = replace(source, weights=source.table_from(self._fits[source.fit_key].rows))
        recommender = Recommender(snapshot, source, words=words)
        recommender.prepare(self.query)
        return recommender

    def _weighted_likes(self, settings: Settings) -> Likes:
        likes = self.base.likes
        rules = settings.like_rules(likes.scale, likes.histories.rules.kinds.promoted)
        if self._histories is None or self._histories.rules != rules:
            self._histories = likes.histories.weighted(rules)
        return replace(likes, histories=self._histories)

    def _time_needed(self, settings: Settings) -> float:
        """For a trial, for those of similar items and baskets, and for the fit of all the data."""
        fit = 0 if self._has_fit(settings) else self._fit_time(settings)
        related = min(
            1 + _RELATED_FITS * self._first_fit + self._words_seconds, self.most_for_related
        )
        last = max(self._last_fit_time(self.leader), self._last_fit_time(settings))
        return fit + 2 * self._scoring_seconds + related + last

    def _last_fit_time(self, settings: Settings) -> float:
        return 1.5 * (self._fit_time(settings) + self._words_seconds) + 2 * self._first_fit

    @property
    def deadline_for_related(self) -> float:
        return self.deadline - self._last_fit_time(self.leader)

    def _fit_time(self, settings: Settings) -> float:
        """Estimated from the nearest fit of the same source or, failing that, from the first."""
        source, depth = settings.source, self._depth(settings)
        if source not in self._timings:
            return self._first_fit * source.fit_cost / next(iter(self._timings)).fit_cost
        timings = self._timings[source]
        nearest = min(timings, key=lambda each: max(each / depth, depth / each))
        return timings[nearest] * (depth / nearest) ** source.depth_power

    def _depth(self, settings: Settings) -> int:
        return settings.neighbours or len(self.base.likes.items)

    def _key(self, settings: Settings) -> str:
        return replace(self.base, settings=settings).scores.fit_key

    def _has_fit(self, settings: Settings) -> bool:
        known = self._fits.get(self._key(settings))
        return known is not None and known.depth >= self._depth(settings)

"""The trials of `tune`: each setting's score, within a deadline and with few fits."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace
from timeit import timeit
from typing import NamedTuple

from alsoliked import progress
from alsoliked.arrays import Array, Rows
from alsoliked.errors import LimitError
from alsoliked.evaluation import metrics, trials
from alsoliked.evaluation.budget import Budget
from alsoliked.evaluation.knobs import LADDERS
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
    budget: Budget
    advance: progress.Advance
    scores: dict[str, tuple[float, Settings]] = field(default_factory=dict)
    _best: dict[type[ScoreSource], Trial] = field(default_factory=dict)
    _fits: dict[str, _Fit] = field(default_factory=dict)  # The leader's and the last, by key.
    _refused: set[str] = field(default_factory=set)
    _highest: float = _HIGHEST_SCORE
    _histories: Histories | None = None  # Those of the last trial.

    @property
    def leader(self) -> Settings:
        """The preferred source's best, unless another is clearly better or it trails `untuned`."""
        ranked = sorted(self._best.values(), key=lambda trial: -trial.merit)
        best, untuned = ranked[0], _merit(*next(iter(self.scores.values())))
        preferred = next((each for each in ranked if each.settings.source.is_preferred), best)
        is_clearly_better = metrics.interval(best.by_user - preferred.by_user)[0] > 0
        return (best if is_clearly_better or preferred.merit < untuned else preferred).settings

    def score(self, settings: Settings) -> float | None:
        """A trial's merit; None if there is no time or room for it. The first always runs."""
        key, started = repr(settings), time.monotonic()
        if key in self.scores:
            return _merit(*self.scores[key])
        needs_fit = not self._has_fit(settings)
        is_late = self.scores and not self.budget.allows(settings, needs_fit, self.leader)
        if is_late or key in self._refused:
            return None
        trial = self._trial(settings)
        if not needs_fit:
            self.budget.scoring = time.monotonic() - started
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

    def own_for_repeats(self, winner: Settings, truth: trials.Truth) -> float:
        """The winner's `own`, lowered for as long as lists with repeats gain or score too high."""
        query, best, chosen = replace(self.query, repeats="include"), 0.0, winner.own
        for own in reversed([each for each in LADDERS["own"] if 0 < each <= winner.own]):
            if time.monotonic() > self.budget.last_start(winner):
                break
            recommender = self.recommender(replace(winner, own=own))
            found = trials.measured(recommender, truth, "model", query)
            ndcg = float(found.by_user[NDCG].mean())
            if ndcg * _PRICE_OF_EVIDENCE < best:
                break
            chosen = own
            if found.top_score <= self._highest:
                best = max(best, ndcg)
        return chosen

    def recommender(self, settings: Settings) -> Recommender:
        snapshot = replace(self.base, settings=settings, likes=self._weighted_likes(settings))
        source, words = snapshot.scores, self.base.words
        if not self._has_fit(settings):
            keep = self._key(self.leader) if self.scores else None
            self._fits = {key: each for key, each in self._fits.items() if key == keep}
            started = time.monotonic()
            self._fits[source.fit_key] = _Fit(source.fit(), self.budget.depth(settings))
            self.budget.note_fit(settings, time.monotonic() - started)
        if settings.text and words and not self.budget.words:
            self.budget.words = timeit(lambda: words.table, number=1)
        source = replace(source, weights=source.table_from(self._fits[source.fit_key].rows))
        return Recommender(snapshot, source, words=words)

    def _weighted_likes(self, settings: Settings) -> Likes:
        likes = self.base.likes
        rules = settings.like_rules(likes.scale, likes.histories.rules.kinds.promoted)
        if self._histories is None or self._histories.rules != rules:
            self._histories = likes.histories.weighted(rules)
        return replace(likes, histories=self._histories)

    def _key(self, settings: Settings) -> str:
        return replace(self.base, settings=settings).scores.fit_key

    def _has_fit(self, settings: Settings) -> bool:
        known = self._fits.get(self._key(settings))
        return known is not None and known.depth >= self.budget.depth(settings)

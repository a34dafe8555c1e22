"""The settings of a model, and all the options of a fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from alsoliked.errors import OptionError
from alsoliked.likes.event_kinds import Kinds
from alsoliked.likes.histories import LikeRules
from alsoliked.likes.rating_scale import Scale
from alsoliked.likes.weights import Weighting
from alsoliked.options.checks import number, refuse_unknown
from alsoliked.options.entry import Option, by_name, checked_values, declared, option
from alsoliked.options.kinds import Choice, KeptIds, Kind, NamedNumbers, NamedValues, Number, Whole
from alsoliked.options.reading import READ_OPTIONS, ReadOptions
from alsoliked.similarity.formula_scores import FORMULAS
from alsoliked.similarity.formulas import Similarity
from alsoliked.similarity.learned import LEARNED
from alsoliked.similarity.source import USUAL_DEPTH, Definition, ScoreSource

SIMILARITIES = {**FORMULAS, "learned": LEARNED}
_MOST_WEIGHT = 1000
# The settings that `related` may replace.
_RELATED = {
    "similarity": Choice([name for name, each in FORMULAS.items() if not each.needs_ratings]),
    "min_shared": Whole(1),
    "shrinkage": Number(0, 1e9),
    "text": Number(0, 1e6),
    "trend": Number(0, 3),
}


@dataclass(frozen=True)
class Settings:
    """Checked when made. `parameters` then has every one of the similarity's."""

    similarity: str = option("jaccard", Choice(SIMILARITIES), "How items are compared.")
    neighbours: int | None = option(
        USUAL_DEPTH, Whole(1, or_all=True), "How many neighbours each item keeps."
    )
    min_shared: int = option(
        1, _RELATED["min_shared"], "The fewest users that two items must have in common."
    )
    shrinkage: float = option(0.0, _RELATED["shrinkage"], "Lowers scores that rest on few users.")
    parameters: Mapping[str, float] = option(
        None, NamedNumbers("NAME=VALUE"), "The similarity's own numbers.", flags=("--parameter",)
    )
    kinds: Mapping[str, float] | None = option(
        None,
        NamedNumbers("KIND=WEIGHT"),
        "The weight of a kind of event: 1 for a like, less for an interest, 0 to leave it out.",
        flags=("--kind",),
    )
    half_life: float | None = option(
        None, Number(1e-6), "The days in which a like loses half its weight."
    )
    half_life_likes: float | None = option(
        None, Number(1e-6), "The number of later items after which a like has half its weight."
    )
    frequency: float = option(
        0.0, Number(0, 2), "A like's weight is multiplied by its count or plays to this power."
    )
    text: float = option(0.0, _RELATED["text"], "The weight of the words that items share.")
    own: float = option(
        20.0, Number(0, 1e6), "The weight of the user's own views, and purchases if repeats count."
    )
    trend: float = option(0.0, _RELATED["trend"], "How much to favour what sells lately.")
    related: Mapping[str, Any] | None = option(
        None,
        NamedValues(_RELATED),
        f"Other settings for similar items and guests' baskets: {', '.join(_RELATED)}.",
    )
    dislike_below: float | None = option(
        None, Number(), "A lower rating is a dislike. By default, half the top of the scale."
    )
    min_rating: float | None = option(None, Number(), "A lower rating is left out of similarities.")
    ignore: Sequence[str] | None = option(
        None, KeptIds("ITEM"), "Items, such as postage, that are never counted, listed or named."
    )

    def __post_init__(self) -> None:
        for name, value in checked_values(SETTINGS, vars(self)).items():
            object.__setattr__(self, name, value)
        given, known = self.parameters or {}, self.definition.parameters
        refuse_unknown(given, known, f"{self.similarity} parameter")
        parameters = {
            name: number(name, given.get(name, each.default), each.least, each.most)
            for name, each in known.items()
        }
        if fault := self.source.fault_in(parameters):
            raise OptionError(fault)
        object.__setattr__(self, "parameters", parameters)
        weights = {
            str(word): number("kinds", weight, 0, _MOST_WEIGHT)
            for word, weight in (self.kinds or {}).items()
        }
        object.__setattr__(self, "kinds", weights or None)
        Kinds.of(weights)  # It refuses weights that contradict each other.

    @property
    def definition(self) -> Definition:
        return SIMILARITIES[self.similarity]

    @property
    def source(self) -> type[ScoreSource]:
        return self.definition.source

    @property
    def rated(self) -> bool:
        """Whether the similarity uses ratings."""
        return self.definition.needs_ratings

    @property
    def takes_negative_ratings(self) -> bool:
        left_out = self.min_rating is not None and self.min_rating >= 0
        return self.definition.takes_negative_ratings or left_out

    @property
    def event_kinds(self) -> Kinds:
        return Kinds.of(self.kinds or {})

    def read_options(self, given: Mapping[str, Any], may_use_plays: bool = False) -> ReadOptions:
        """Those that were given, with what these settings mean for reading."""
        options = ReadOptions.of(given, self.event_kinds, may_use_plays or self.frequency > 0)
        return replace(options, ignore=tuple(self.ignore or ()))

    def like_rules(self, scale: Scale | None, present: int) -> LikeRules:
        """For data with this scale, whose rows have these bits of kinds."""
        weighting = Weighting(self.half_life, self.half_life_likes, self.frequency)
        return LikeRules(scale, weighting, self.rated, self.event_kinds.for_data(present))

    @property
    def for_related(self) -> Settings:
        """The settings of similar items and of guests' baskets."""
        if self.related is None:
            return self
        changes: dict[str, Any] = {**self.related, "related": None}
        if changes.get("similarity", self.similarity) != self.similarity:
            changes |= {"parameters": None, "neighbours": USUAL_DEPTH}
        return replace(self, **changes)

    @property
    def uses_words(self) -> bool:
        return bool(self.text or self.for_related.text)

    @property
    def neighbours_kept(self) -> int | None:
        """How many similar items of each item a model stores."""
        return self.source.neighbours_kept(self.neighbours)

    @property
    def score_similarity(self) -> Similarity:
        return Similarity(self.similarity, self.parameters, self.shrinkage, self.min_shared)

    @property
    def neighbour_similarity(self) -> Similarity:
        """What similar items and users are found by."""
        return self.source.neighbour_similarity(self.score_similarity)


SETTINGS = declared(Settings)
THREADS = Option(
    "threads", None, Whole(1), "How many threads to use. By default, one for each core."
)
LOG = Option("log", None, Kind("FILE"), "The service's event log. By default, the one last used.")
TASK_MEMORY = Option("task_memory", 256, Number(1e-3, 8000), "On Spark: MB of data for each task.")
FIT_OPTIONS = READ_OPTIONS | SETTINGS | by_name(THREADS)

_MOST_THREADS = 256


class FitOptions(NamedTuple):
    reading: ReadOptions
    settings: Settings
    threads: int | None

    @staticmethod
    def of(given: Mapping[str, Any], may_use_plays: bool = False) -> FitOptions:
        settings = Settings(**{name: given[name] for name in SETTINGS if name in given})
        return FitOptions(settings.read_options(given, may_use_plays), settings, threads_in(given))


def threads_in(given: Mapping[str, Any]) -> int | None:
    threads = THREADS.checked(given.get("threads"))
    return threads and min(threads, _MOST_THREADS)

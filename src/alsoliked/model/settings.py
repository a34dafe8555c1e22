"""A model's settings and a query's options, with their defaults. This imports nothing heavy."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, TypedDict, cast

from alsoliked.errors import OptionError
from alsoliked.reading.options import READ_OPTIONS, ReadOptions
from alsoliked.similarity.names import PARAMETERS, RATED, Similarity

DEFAULT_N = 10
DEFAULT_SECONDS = 60
METHODS = ("items", "users")
REPEATS = ("exclude", "include", "only")
_LARGEST = 2**31 - 1


def whole(name: str, value: Any, least: int) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise OptionError(f"`{name}` is a whole number, not {value!r}.")
    if value < least:
        raise OptionError(f"`{name}` must be {least} or more, not {value}.")
    return min(int(value), _LARGEST)


def number(name: str, value: Any, least: float = -1e15, most: float = 1e15) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value != value:
        raise OptionError(f"`{name}` is a number, not {value!r}.")
    if not least <= cast(float, value) <= most:
        raise OptionError(f"`{name}` must be from {least:g} to {most:g}, not {value}.")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"`{name}` is one of {', '.join(choices)}; not {value!r}.")


def refuse_unknown(given: Iterable[str], known: Collection[str], what: str = "option") -> None:
    for name in given:
        if name not in known:
            import difflib

            near = difflib.get_close_matches(str(name), known, 1)
            hint = f"Did you mean {near[0]}?" if near else f"Known: {', '.join(known) or 'none'}."
            raise OptionError(f"There is no {what} {name!r} here. {hint}")


@dataclass(frozen=True)
class Settings:
    similarity: str = "jaccard"
    neighbours: int | None = 100
    min_shared: int = 1
    shrinkage: float = 0.0
    parameters: Mapping[str, float] = field(default_factory=dict)
    half_life: float | None = None
    trend: float = 0.0
    dislike_below: float | None = None
    min_rating: float | None = None

    def __post_init__(self) -> None:
        one_of("similarity", self.similarity, PARAMETERS)
        given, ranges = self.parameters or {}, PARAMETERS[self.similarity]
        if not isinstance(given, Mapping):
            raise OptionError("`parameters` is a dict of names and numbers.")
        refuse_unknown(given, ranges, f"{self.similarity} parameter")
        parameters = {
            name: number(name, given.get(name, default), least, most)
            for name, (default, least, most) in ranges.items()
        }
        if self.similarity == "learned" and not (parameters["penalty"] or parameters["dropout"]):
            raise OptionError("Learned weights need a penalty or a dropout above 0.")
        checked = {
            "parameters": parameters,
            "neighbours": self.neighbours is not None and whole("neighbours", self.neighbours, 1),
            "min_shared": whole("min_shared", self.min_shared, 1),
            "shrinkage": number("shrinkage", self.shrinkage, 0, 1e9),
            "trend": number("trend", self.trend, 0, 3),
        }
        for name, least in (("half_life", 1e-6), ("dislike_below", -1e15), ("min_rating", -1e15)):
            checked[name] = getattr(self, name) is not None and number(
                name, getattr(self, name), least
            )
        for name, value in checked.items():
            object.__setattr__(self, name, None if value is False else value)

    @property
    def rated(self) -> bool:
        return self.similarity in RATED

    @property
    def takes_negative_ratings(self) -> bool:
        left_out = self.min_rating is not None and self.min_rating >= 0
        return self.similarity != "weighted-jaccard" or left_out

    @property
    def learned(self) -> bool:
        return self.similarity == "learned"

    @property
    def measure(self) -> Similarity:
        """What similar items and users are found by: Jaccard, in a learned model."""
        name = "jaccard" if self.learned else self.similarity
        return Similarity(name, self.parameters, self.shrinkage, self.min_shared)


SETTINGS = tuple(each.name for each in fields(Settings))


def split_options(options: Mapping[str, Any]) -> tuple[ReadOptions, Settings, int | None]:
    """Sort the options of `fit` into those for reading, the settings, and the threads."""
    refuse_unknown(options, (*READ_OPTIONS, *SETTINGS, "threads"))
    reading = ReadOptions(**{name: options[name] for name in READ_OPTIONS if name in options})
    settings = Settings(**{name: options[name] for name in SETTINGS if name in options})
    return reading, settings, checked_threads(options.get("threads"))


def checked_threads(threads: Any) -> int | None:
    return None if threads is None else min(whole("threads", threads, 1), 256)


class QueryOptions(TypedDict, total=False):
    offset: int
    only: Any
    exclude: Any
    category: str | Iterable[str] | None
    fill: bool | None
    reasons: int | None
    repeats: str
    recent: bool


@dataclass(slots=True)
class Query:
    n: int = DEFAULT_N
    method: str = METHODS[0]
    offset: int = 0
    only: Any = None
    exclude: Any = None
    category: Any = None
    fill: bool | None = None  # None: recommendations are filled, other lists are not.
    reasons: int | None = 3
    repeats: str = REPEATS[0]
    recent: bool = True

    @property
    def depth(self) -> int:
        """How far down the list the query looks."""
        return self.n + self.offset


def checked_query(n: Any, options: Mapping[str, Any], method: str = METHODS[0]) -> Query:
    """Plain options come again and again, so their Query is kept. Nobody may change it."""
    if _PLAIN.issuperset(options):
        try:
            return _kept_query(n, method, **options)
        except TypeError:  # A value that cannot be hashed is refused below.
            pass
    return _checked_query(n, method, **options)


def _checked_query(n: Any, method: str, /, **options: Any) -> Query:
    one_of("method", method, METHODS)
    refuse_unknown(options, QueryOptions.__annotations__)
    query = Query(whole("n", n, 0), method, **options)
    query.offset = whole("offset", query.offset, 0)
    if query.reasons is not None:
        query.reasons = whole("reasons", query.reasons, 0)
    one_of("repeats", query.repeats, REPEATS)
    if query.fill not in (None, True, False) or query.recent not in (True, False):
        raise OptionError("`fill` and `recent` are true or false.")
    return query


_PLAIN = frozenset(("offset", "fill", "reasons", "repeats", "recent"))
_kept_query = lru_cache(256, typed=True)(_checked_query)

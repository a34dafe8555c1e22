"""The queries: what each is asked about, and the options that it takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args

from alsoliked.errors import OptionError
from alsoliked.options.entry import Option, Options, checked_values, declared, option
from alsoliked.options.kinds import (
    Choice,
    Flag,
    IdList,
    Kind,
    NameOrFactors,
    Number,
    Several,
    Texts,
    Whole,
)

Method = Literal["items", "users"]
Repeats = Literal["exclude", "include", "only"]

_PERSONAL = ("recommend", "explain")
_FILLED = (*_PERSONAL, "similar_items")
_RANKED = (*_FILLED, "popular")
_OF_ITEMS = (*_RANKED, "search")
_LISTS = (*_OF_ITEMS, "similar_users", "audience")
TAKE_OPTIONS = (*_LISTS, "history")

VARIETY_WINDOW = 50  # With `variety`, each pick is one of so many best that are left.
_MOST_WIDE = 1000


@dataclass(slots=True, eq=False)
class Query:
    """The options of one query. `query_of` checks and shares it, so never change one."""

    n: int = option(
        10, Whole(0), "The length of a list.", queries=_LISTS, limit=1000, flags=("-n",)
    )
    offset: int = option(0, Whole(0), "Skip this many results first.", queries=_LISTS, limit=10_000)
    only: Any = option(None, IdList("ID"), "Allow only these ids.", queries=_LISTS)
    exclude: Any = option(
        None,
        IdList("ID"),
        "Leave out these ids. A table of users and items leaves out each user's own.",
        queries=_LISTS,
    )
    category: Any = option(
        None, Several("NAME"), "Allow only these categories of the catalogue.", queries=_OF_ITEMS
    )
    where: Any = option(
        None,
        Texts("CONDITION"),
        "Allow only items whose attributes meet a condition, such as price<20 or brand!=Acme.",
        queries=_OF_ITEMS,
    )
    boost: Any = option(
        None,
        NameOrFactors("ATTRIBUTE|ITEM=FACTOR"),
        "Multiply scores by a numeric attribute, or by a factor for each of some items.",
        queries=_RANKED,
    )
    variety: float = option(
        0.0,
        Number(0, 1),
        "From 0 to 1: how much to mark an item down for words that it shares with those above it.",
        queries=_RANKED,
    )
    attributes: Any = option(
        None,
        Texts("NAME"),
        "Add these attributes of the catalogue, such as price, to each result.",
        queries=("recommend", "similar_items", "popular", "search", "history"),
        flags=("--attribute", "--attributes"),
    )
    fill: bool | None = option(
        None,
        Flag(),
        "Fill a short list with popular items. Only recommend does so by default.",
        queries=_FILLED,
    )
    recent: bool = option(
        True, Flag(), "Count popularity lately, and not over all time.", queries=_RANKED
    )
    reasons: int | None = option(
        3,
        Whole(0, or_all=True),
        "The most reasons for each result. The lists of everyone have none unless asked.",
        queries=("recommend", "audience"),
        limit=1000,
    )
    repeats: str = option(
        "exclude",
        Choice(get_args(Repeats)),
        "What to do with items that the user has had.",
        queries=_PERSONAL,
    )
    method: str = option(
        "items", Choice(get_args(Method)), "Go by similar items or users.", queries=_PERSONAL
    )
    wide: bool = option(
        False, Flag(), "For the lists of everyone: one row for each, with numbered columns."
    )

    end: int = field(init=False)  # The last rank of the page.
    depth: int = field(init=False)  # How many candidates that takes.
    source: str = field(init=False)  # What the scores of recommendations come from.
    filters: dict[str, Any] = field(init=False)  # The options of several values that were given.

    def __post_init__(self) -> None:
        if self.wide and self.n > _MOST_WIDE:
            raise OptionError(f"`wide` has columns for each rank, so `n` is up to {_MOST_WIDE:,}.")
        self.end = self.n + self.offset
        self.depth = self.end + VARIETY_WINDOW - 1 if self.variety and self.n else self.end
        self.source = "repeat" if self.repeats == "only" else self.method
        self.filters = {
            name: each for name in _SEVERAL if (each := getattr(self, name)) is not None
        }

    def fills(self, by_default: bool) -> bool:
        """Things to buy again are filled up only on request, whatever the default."""
        return by_default and self.source != "repeat" if self.fill is None else self.fill


QUERY_OPTIONS = declared(Query)
BULK_DEFAULTS = {"reasons": 0}
WIDE = QUERY_OPTIONS["wide"]


def options_of(query: str) -> Options:
    return {name: each for name, each in QUERY_OPTIONS.items() if query in each.queries}


# The options with one value each, and those with several.
_SINGLE = {name: each for name, each in QUERY_OPTIONS.items() if not each.kind.repeats}
_SEVERAL = {name: each for name, each in QUERY_OPTIONS.items() if each.kind.repeats}
_DEFAULTS = [each.default for each in _SINGLE.values()]


def query_of(given: Mapping[str, Any]) -> Query:
    """The query that some values stand for. Names that are no option of queries are passed over."""
    try:
        singles, query = _kept_query(*map(given.get, _SINGLE, _DEFAULTS))
    except TypeError:  # A value cannot be hashed, and the checks say which.
        return Query(**checked_values(QUERY_OPTIONS, given))
    for name in _SEVERAL:
        if given.get(name) is not None:
            return Query(**singles, **checked_values(_SEVERAL, given))
    return query


@lru_cache(256, typed=True)
def _kept_query(*values: Any) -> tuple[dict[str, Any], Query]:
    """The same few values come again and again, and checking them takes as long as an answer."""
    singles = checked_values(_SINGLE, dict(zip(_SINGLE, values, strict=True)))
    return singles, Query(**singles)


class QueryKind(NamedTuple):
    help: str
    subjects: tuple[Option, ...] = ()  # What it is asked about, in the order of its arguments.


USER_ID = Kind("USER")


def _user(name: str = "user", required: bool = True) -> Option:
    return Option(name, None, USER_ID, "A user's id.", required=required)


def _item(name: str = "item") -> Option:
    return Option(name, None, Kind("ITEM"), "An item's id, or its exact title.", required=True)


WORDS = Option("q", None, Kind("WORDS"), "Words to find.", required=True)
_BASKET = Option(
    "basket", None, Several("ITEM"), "A guest's items or a user's newest, as ITEM or ITEM=WEIGHT."
)

# Each is a method of `Model` and of the engine, a command and a route.
QUERIES = {
    "recommend": QueryKind(
        "Recommend items for a user, a basket or both, with the reasons.",
        (_user(required=False), _BASKET),
    ),
    "explain": QueryKind(
        "Give an item's rank for a user and every part of its score, or say why it has none.",
        (_user(required=False), _item(), _BASKET),
    ),
    "audience": QueryKind("List the users most worth telling about an item.", (_item(),)),
    "history": QueryKind("Show all that the model holds of a user.", (_user(),)),
    "similar_items": QueryKind("List the items most like one item.", (_item(),)),
    "similar_users": QueryKind("List the users most like one user.", (_user(),)),
    "popular": QueryKind("List the items with the most users."),
    "search": QueryKind("Find items by words in their title or id.", (WORDS,)),
    "compare_items": QueryKind(
        "Score two items, with the users in common and in all.", (_item("a"), _item("b"))
    ),
    "compare_users": QueryKind(
        "Score two users, with the items in common and in all.", (_user("a"), _user("b"))
    ),
    "predict": QueryKind("Predict the rating that a user would give an item.", (_user(), _item())),
}


def users_in(query: str, given: Mapping[str, Any]) -> list[Any]:
    """The users that a query is asked about."""
    names = (each.name for each in QUERIES[query].subjects if each.kind is USER_ID)
    return [given[name] for name in names if given.get(name) is not None]

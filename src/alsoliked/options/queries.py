"""The queries: what each is asked about, and the options that it takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args

from alsoliked.options.entry import Option, Options, checked_values, declared, option
from alsoliked.options.kinds import Choice, Flag, IdList, Kind, Several, Whole

Method = Literal["items", "users"]
Repeats = Literal["exclude", "include", "only"]

_POPULAR_TOO = ("recommend", "similar_items", "popular")
_OF_ITEMS = (*_POPULAR_TOO, "search")
LIST_QUERIES = (*_OF_ITEMS, "similar_users")


@dataclass(slots=True, eq=False)
class Query:
    """The options of one query. `query_of` checks and shares it, so never change one."""

    n: int = option(
        10, Whole(0), "The length of a list.", queries=LIST_QUERIES, limit=1000, flags=("-n",)
    )
    offset: int = option(
        0, Whole(0), "Skip this many results first.", queries=LIST_QUERIES, limit=10_000
    )
    only: Any = option(None, IdList("ID"), "Allow only these ids.", queries=LIST_QUERIES)
    exclude: Any = option(None, IdList("ID"), "Leave out these ids.", queries=LIST_QUERIES)
    category: Any = option(
        None, Several("NAME"), "Allow only these categories of the catalogue.", queries=_OF_ITEMS
    )
    fill: bool | None = option(
        None,
        Flag(),
        "Fill a short list with popular items. Only recommend does so by default.",
        queries=("recommend", "similar_items"),
    )
    recent: bool = option(
        True, Flag(), "Count popularity lately, and not over all time.", queries=_POPULAR_TOO
    )
    reasons: int | None = option(
        3,
        Whole(0, or_all=True),
        "The most reasons for each result. The lists of everyone have none unless asked.",
        queries=("recommend",),
        limit=1000,
    )
    repeats: str = option(
        "exclude",
        Choice(get_args(Repeats)),
        "What to do with items that the user has had.",
        queries=("recommend",),
    )
    method: str = option(
        "items", Choice(get_args(Method)), "Go by similar items or users.", queries=("recommend",)
    )

    depth: int = field(init=False)  # How far down the list the query looks.
    source: str = field(init=False)  # What the scores of recommendations come from.
    filters: dict[str, Any] = field(init=False)  # The options of several values that were given.

    def __post_init__(self) -> None:
        self.depth = self.n + self.offset
        self.source = "repeat" if self.repeats == "only" else self.method
        self.filters = {
            name: each for name in _SEVERAL if (each := getattr(self, name)) is not None
        }


QUERY_OPTIONS = declared(Query)
BULK_DEFAULTS = {"reasons": 0}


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

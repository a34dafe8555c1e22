"""The routes that take parameters and give JSON: one for each query, and the service's own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, get_args, get_type_hints

from alsoliked.options.entry import Option, Options, by_name
from alsoliked.options.kinds import Kind
from alsoliked.options.queries import QUERIES, QUERY_OPTIONS, WORDS, options_of, query_of
from alsoliked.queries.engine import Engine
from alsoliked.results.records import UserMatch
from alsoliked.server import schemas
from alsoliked.server.batches import checked_id
from alsoliked.server.live import Live

Given = dict[str, Any]


class Route(NamedTuple):
    method: str
    path: str
    name: str
    help: str
    answer: Callable[[Live, Given], Any]
    schema: schemas.Schema
    parameters: Options
    is_quick: bool = False  # Whether its plain form is answered sooner than a thread could start.


def _query_route(name: str) -> Route:
    def answer(live: Live, given: Given) -> Any:
        return live.engine.answer(name, given).to_dict()

    kind, path = QUERIES[name], "/" + name.replace("_", "-")
    (record,) = get_args(get_type_hints(getattr(Engine, name))["return"])
    parameters = by_name(*kind.subjects) | options_of(name)
    is_quick = name in ("recommend", "similar_items", "popular")
    return Route(
        "GET",
        path,
        name,
        kind.help,
        answer,
        schemas.results(record, "attributes" in parameters),
        parameters,
        is_quick,
    )


def _own_route(
    address: str,
    answer: Callable[[Live, Given], Any],
    schema: schemas.Schema,
    *parameters: Option,
    is_quick: bool = False,
) -> Route:
    method, path = address.split()
    name, help = answer.__name__, answer.__doc__ or ""
    return Route(method, path, name, help, answer, schema, by_name(*parameters), is_quick)


def search_users(live: Live, given: Given) -> Any:
    """The most active users whose id holds some text."""
    return live.engine.search_users(given.get("q", ""), query_of(given)).to_dict()


def erase(live: Live, given: Given) -> Any:
    """Erase a user from the service, its log and its model file."""
    return live.erase(checked_id("user", given["user"]))


def hidden(live: Live, given: Given) -> Any:
    """The hidden items."""
    return {"results": [{"item": item} for item in sorted(live.hidden)], "notices": []}


def hide(live: Live, given: Given) -> Any:
    """Keep an item out of every list."""
    return live.hide(checked_id("item", given["item"]))


def restore(live: Live, given: Given) -> Any:
    """Let a hidden item be listed again."""
    return live.restore(checked_id("item", given["item"]))


def info(live: Live, given: Given) -> Any:
    """What was read, and the settings."""
    return live.engine.snapshot.info()


def health(live: Live, given: Given) -> Any:
    """Whether the service is keeping up with its files, and how many events wait for a refresh."""
    return {"status": "degraded" if live.is_degraded else "ok", "pending": live.waiting}


_USER = Option("user", None, Kind(), "A user's id.", required=True)
_ITEM = Option("item", None, Kind(), "An item's id.", required=True)
_USER_SEARCH = replace(WORDS, required=False), QUERY_OPTIONS["n"]

ROUTES = (
    *map(_query_route, QUERIES),
    _own_route("GET /users", search_users, schemas.results(UserMatch), *_USER_SEARCH),
    _own_route("DELETE /users", erase, schemas.ERASURE, _USER),
    _own_route("GET /hidden", hidden, schemas.HIDDEN),
    _own_route("PUT /hidden", hide, schemas.HIDING, _ITEM),
    _own_route("DELETE /hidden", restore, schemas.HIDING, _ITEM),
    _own_route("GET /info", info, schemas.INFO, is_quick=True),
    _own_route("GET /health", health, schemas.HEALTH, is_quick=True),
)

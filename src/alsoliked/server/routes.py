"""The routes: each parses, calls and formats."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from alsoliked.model import similar
from alsoliked.model.model import Model
from alsoliked.model.results import as_dict, single
from alsoliked.model.settings import DEFAULT_N, METHODS, Query, checked_query
from alsoliked.model.view import View
from alsoliked.server import schemas
from alsoliked.server.batches import checked_id
from alsoliked.server.live import Live

Given = dict[str, Any]


class Route(NamedTuple):
    method: str
    path: str
    answer: Callable[[Live, Given], Any]
    schema: schemas.Schema
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    quick: bool = False  # Whether its plain form is answered sooner than a thread could start.


def _asking(live: Live, given: Given) -> tuple[View, Query]:
    """One view for the whole request, and the options that are left in `given`."""
    view = live.view
    n, method = given.pop("n", DEFAULT_N), given.pop("method", METHODS[0])
    return view, checked_query(n, given, method)


def recommend(live: Live, given: Given) -> Any:
    """Items for a user or a guest's basket, with the reasons."""
    user, basket = given.pop("user", None), given.pop("basket", None)
    view, query = _asking(live, given)
    return view.recommend(user, basket, query).to_dict()


def similar_items(live: Live, given: Given) -> Any:
    """The items most like one item."""
    item = given.pop("item")
    view, query = _asking(live, given)
    return similar.similar_items(view.fitted, item, query).to_dict()


def similar_users(live: Live, given: Given) -> Any:
    """The users most like one user."""
    user = given.pop("user")
    view, query = _asking(live, given)
    return view.similar_users(user, query).to_dict()


def compare_items(live: Live, given: Given) -> Any:
    """Two items' score, with the users in common and in all."""
    return single(as_dict(similar.compare_items(live.view.fitted, given["a"], given["b"])))


def compare_users(live: Live, given: Given) -> Any:
    """Two users' score, with the items in common and in all."""
    return single(as_dict(live.view.compare_users(given["a"], given["b"])))


def popular(live: Live, given: Given) -> Any:
    """The items with the most users."""
    view, query = _asking(live, given)
    return similar.popular(view.fitted, query).to_dict()


def predict(live: Live, given: Given) -> Any:
    """The rating that a user would give an item."""
    return single(*live.view.predict(given["user"], given["item"]))


def search(live: Live, given: Given) -> Any:
    """Items by words in their title or id."""
    words = given.pop("q")
    view, query = _asking(live, given)
    return similar.search(view.fitted, words, query).to_dict()


def search_users(live: Live, given: Given) -> Any:
    """The most active users whose id holds some text."""
    text = given.pop("q", "")
    view, query = _asking(live, given)
    return {"results": view.people(text, query), "notices": []}


def erase(live: Live, given: Given) -> Any:
    """Erase a user from the service, its log and its model file."""
    return live.erase(checked_id("user", given["user"]))


def hidden(live: Live, given: Given) -> Any:
    """The hidden items."""
    return {"results": [{"item": item} for item in sorted(live.view.hidden)], "notices": []}


def hide(live: Live, given: Given) -> Any:
    """Keep an item out of every list."""
    return live.hide(checked_id("item", given["item"]))


def restore(live: Live, given: Given) -> Any:
    """Let a hidden item be listed again."""
    return live.restore(checked_id("item", given["item"]))


def info(live: Live, given: Given) -> Any:
    """What was read, and the settings."""
    return Model(live.view.fitted).info()


def health(live: Live, given: Given) -> Any:
    """Whether the service is keeping up with its files, and how many events wait for a refresh."""
    return {"status": "degraded" if live.is_degraded else "ok", "pending": live.waiting}


_PAGE = ("n", "offset", "only", "exclude")
_LIST = (*_PAGE, "category", "recent")
_PICKS = ("user", "basket", *_LIST, "fill", "reasons", "repeats", "method")

ROUTES = (
    Route("GET", "/recommend", recommend, schemas.RECOMMENDATIONS, (), _PICKS, quick=True),
    Route(
        "GET",
        "/similar-items",
        similar_items,
        schemas.ITEMS,
        ("item",),
        (*_LIST, "fill"),
        quick=True,
    ),
    Route("GET", "/popular", popular, schemas.RECOMMENDATIONS, (), _LIST, quick=True),
    Route("GET", "/similar-users", similar_users, schemas.USERS, ("user",), _PAGE),
    Route("GET", "/compare-items", compare_items, schemas.ITEMS, ("a", "b")),
    Route("GET", "/compare-users", compare_users, schemas.USERS, ("a", "b")),
    Route("GET", "/predict", predict, schemas.RATING, ("user", "item")),
    Route("GET", "/search", search, schemas.MATCHES, ("q",), (*_PAGE, "category")),
    Route("GET", "/users", search_users, schemas.PEOPLE, (), ("q", "n")),
    Route("DELETE", "/users", erase, schemas.ERASURE, ("user",)),
    Route("GET", "/hidden", hidden, schemas.HIDDEN),
    Route("PUT", "/hidden", hide, schemas.HIDING, ("item",)),
    Route("DELETE", "/hidden", restore, schemas.HIDING, ("item",)),
    Route("GET", "/info", info, schemas.INFO, quick=True),
    Route("GET", "/health", health, schemas.HEALTH, quick=True),
)

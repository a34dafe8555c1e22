"""The ASGI application: routes, the page, errors and the description."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from importlib import resources
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST
from starlette import routing
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp

from alsoliked.errors import DataError, Error, FileError, LimitError, UnknownIdError
from alsoliked.results.json_text import encode
from alsoliked.server import openapi, parameters
from alsoliked.server.batches import MAX_BODY_BYTES, read_batch
from alsoliked.server.guard import Guard
from alsoliked.server.live import Live
from alsoliked.server.metrics import Metrics
from alsoliked.server.routes import ROUTES, Route
from alsoliked.store.log import ConflictError
from alsoliked.text import printable

Endpoint = Callable[[Request], Awaitable[Response]]

_STATUSES: dict[type, int] = {
    UnknownIdError: 404,
    ConflictError: 409,
    LimitError: 413,
    FileError: 507,
}
_PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/views.js": ("views.js", "text/javascript"),
    "/parts.js": ("parts.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
_PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_PLAIN_OPTIONS = {"user", "item", "basket", "n", "reasons", "fill", "recent"}
_PLAIN_N = 50


def _json(value: Any, status: int = 200) -> Response:
    return Response(encode(value), status, media_type="application/json")


async def _problem(request: Request, error: Exception) -> Response:
    response = _json({"detail": printable(error)}, _STATUSES.get(type(error), 422))
    if isinstance(error, HTTPException):  # An unknown path or method.
        response = _json({"detail": error.detail}, error.status_code)
        response.headers.update(error.headers or {})
    return response


def _endpoint(live: Live, route: Route) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        given = parameters.parsed(request.query_params.multi_items(), route.parameters)
        if route.is_quick and given.keys() <= _PLAIN_OPTIONS and given.get("n", 0) <= _PLAIN_N:
            return _json(route.answer(live, given))
        return _json(await run_in_threadpool(route.answer, live, given))

    return endpoint


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise LimitError(
                    f"A body may be up to {MAX_BODY_BYTES:,} bytes. Send smaller batches."
                )
    except ClientDisconnect:
        raise DataError("The body was cut short.") from None
    return bytes(body)


def _page_file(name: str, kind: str) -> Endpoint:
    content = (resources.files("alsoliked.server") / "page" / name).read_bytes()

    async def endpoint(request: Request) -> Response:
        return Response(content, headers={"content-security-policy": _PAGE_POLICY}, media_type=kind)

    return endpoint


def application(live: Live, key: str | None, origins: Sequence[str]) -> ASGIApp:
    metrics = Metrics(live, {route.path for route in ROUTES} | {"/events", "/metrics"})

    async def add_events(request: Request) -> Response:
        parameters.parsed(request.query_params.multi_items(), {})
        content, named = await _body(request), request.headers.get("idempotency-key")
        return _json(await run_in_threadpool(lambda: live.add(read_batch(content, named))))

    async def prometheus_metrics(request: Request) -> Response:
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    async def description(request: Request) -> Response:
        return _json(openapi.description(has_key=bool(key)))

    routes = [
        *(
            routing.Route(each.path, _endpoint(live, each), methods=[each.method])
            for each in ROUTES
        ),
        routing.Route("/events", add_events, methods=["POST"]),
        routing.Route("/metrics", prometheus_metrics),
        routing.Route("/openapi.json", description),
        *(routing.Route(path, _page_file(*file)) for path, file in _PAGE_FILES.items()),
    ]
    app = Starlette(routes=routes, exception_handlers={Error: _problem, HTTPException: _problem})
    app.router.redirect_slashes = False
    guarded = Guard(app, key, {"/health", *_PAGE_FILES}, metrics.count)
    if not origins:
        return guarded
    methods = ["*"] if key else ["GET"]
    return CORSMiddleware(guarded, origins, allow_methods=methods, allow_headers=["*"])

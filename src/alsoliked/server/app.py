"""The ASGI application: routes, the page, errors and the description."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from importlib import resources
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from alsoliked import __version__
from alsoliked.errors import DataError, Error, FileError, LimitError, UnknownIdError
from alsoliked.server import parameters, schemas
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
    return Response(to_json(value), status, media_type="application/json")


async def _problem(request: Request, error: Exception) -> Response:
    return _json({"detail": printable(error)}, _STATUSES.get(type(error), 422))


def _endpoint(live: Live, route: Route) -> Endpoint:
    """Parameters are parsed here, as FastAPI's own parsing would cost more than the query."""
    allowed = route.required + route.optional

    async def endpoint(request: Request) -> Response:
        given = parameters.parsed(request.scope["query_string"], route.required, allowed)
        if route.quick and given.keys() <= _PLAIN_OPTIONS and given.get("n", 0) <= _PLAIN_N:
            return _json(route.answer(live, given))
        return _json(await run_in_threadpool(route.answer, live, given))

    return endpoint


def _with_shortcuts(app: ASGIApp, endpoints: dict[str, Endpoint]) -> ASGIApp:
    """The busiest routes skip FastAPI's layers, which would take a third of their time."""

    async def shortcut(scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = endpoints.get(scope["path"]) if scope.get("method") == "GET" else None
        if endpoint is None:
            return await app(scope, receive, send)
        request = Request(scope)
        try:
            response = await endpoint(request)
        except Error as error:
            response = await _problem(request, error)
        await response(scope, receive, send)

    return shortcut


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
    # The stock documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="alsoliked",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.add_exception_handler(Error, _problem)
    secured: dict[str, Any] = {"security": [{"key": []}]} if key else {}
    for route in ROUTES:
        described = parameters.described(route.required, route.required + route.optional)
        app.add_api_route(
            route.path,
            _endpoint(live, route),
            methods=[route.method],
            operation_id=route.answer.__name__,
            summary=route.answer.__doc__,
            responses=schemas.responses(route.schema),
            openapi_extra={"parameters": described, **({} if route.path == "/health" else secured)},
        )
    metrics = Metrics(live, {route.path for route in ROUTES} | {"/events", "/metrics"})
    retry = {"name": "Idempotency-Key", "in": "header", "schema": {"type": "string"}}
    body = {"required": True, **schemas.content(schemas.EVENTS)}

    @app.post(
        "/events",
        operation_id="add_events",
        summary="Keep a batch of events, all of it or none.",
        responses=schemas.responses(schemas.RECEIPT),
        openapi_extra={"parameters": [retry], "requestBody": body, **secured},
    )
    async def add_events(request: Request) -> Response:
        content, named = await _body(request), request.headers.get("idempotency-key")
        return _json(await run_in_threadpool(lambda: live.add(read_batch(content, named))))

    @app.get("/metrics", operation_id="metrics", response_class=Response, openapi_extra=secured)
    async def prometheus_metrics() -> Response:
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    for path, file in _PAGE_FILES.items():
        app.add_api_route(path, _page_file(*file), include_in_schema=False)
    if key:
        scheme = {"key": {"type": "http", "scheme": "bearer"}}
        app.openapi().setdefault("components", {})["securitySchemes"] = scheme
    quick = {route.path: _endpoint(live, route) for route in ROUTES if route.quick}
    guarded = Guard(_with_shortcuts(app, quick), key, {"/health", *_PAGE_FILES}, metrics.count)
    if not origins:
        return guarded
    methods = ["*"] if key else ["GET"]
    return CORSMiddleware(guarded, origins, allow_methods=methods, allow_headers=["*"])

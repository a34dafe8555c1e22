"""What every request passes first: who may ask, and the count of what was asked."""

from __future__ import annotations

import hmac
import ipaddress
import re
import time
from collections.abc import Callable, Collection
from functools import lru_cache

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

KEY_VARIABLE = "ALSOLIKED_API_KEY"
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_PROXY_HEADERS = frozenset(
    b"forwarded via x-forwarded-for x-forwarded-host x-forwarded-port x-forwarded-prefix "
    b"x-forwarded-proto x-forwarded-scheme x-forwarded-server x-real-ip x-client-ip "
    b"true-client-ip cf-connecting-ip x-original-forwarded-for x-envoy-external-address".split()
)
_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@lru_cache(64)
def _is_own_host(header: bytes) -> bool:
    named = re.fullmatch(rb"(?:\[([0-9a-f:]+)\]|([\w.]+))(?::\d+)?", header)
    return named is not None and is_loopback((named[1] or named[2]).decode())


def _is_forwarded(scope: Scope, headers: dict[bytes, bytes]) -> bool:
    """A bare nginx `proxy_pass` adds no header, but it alone asks HTTP/1.0 to close."""
    bare = scope["http_version"] == "1.0" and headers.get(b"connection") == b"close"
    return bare or not _PROXY_HEADERS.isdisjoint(headers)


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        key: str | None,
        public: Collection[str],
        count: Callable[[str, int, float], None],
    ) -> None:
        self.app, self.public, self.count = app, public, count
        self.key = key and key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            await (self._refusal(scope) or self.app)(scope, receive, sending)
        finally:
            self.count(scope["path"], status, time.perf_counter() - started)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = dict(scope["headers"])
        if self.key:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            right = hmac.compare_digest(token.strip(), self.key) and scheme.lower() == b"bearer"
            if right or scope["path"] in self.public:
                return None
            detail = {"detail": "Send the service's key as: Authorization: Bearer KEY"}
            return JSONResponse(detail, 401, {"WWW-Authenticate": "Bearer"})
        if _is_forwarded(scope, headers):
            cure = f"Behind a proxy the service needs a key. Set {KEY_VARIABLE} and restart it."
            return JSONResponse({"detail": cure}, 403)
        # With no key, a page from elsewhere must not reach us through its visitor's browser.
        host = headers.get(b"host", b"")
        if not _is_own_host(host):
            return JSONResponse({"detail": "Without a key, the Host must be localhost."}, 403)
        if scope["method"] not in _SAFE_METHODS:
            origin = headers.get(b"origin")
            foreign = (
                origin != b"http://" + host
                if origin
                else headers.get(b"sec-fetch-site") == b"cross-site"
            )
            if foreign:
                return JSONResponse({"detail": "Without a key, other origins may not write."}, 403)
        return None

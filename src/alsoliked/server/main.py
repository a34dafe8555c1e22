"""Starting and stopping the service."""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

import uvicorn

from alsoliked.errors import OptionError
from alsoliked.options.queries import Query
from alsoliked.queries.engine import Engine
from alsoliked.server.app import application
from alsoliked.server.guard import KEY_VARIABLE, is_loopback
from alsoliked.server.live import Live


def run(
    source: str,
    given: Mapping[str, Any],
    host: str,
    port: int,
    refresh: float,
    origins: Sequence[str],
    say: Callable[[str], None],
) -> None:
    key = os.environ.get(KEY_VARIABLE, "").strip() or None
    if not key and (not is_loopback(host) or "*" in origins):
        audience = "any origin" if is_loopback(host) else host
        raise OptionError(
            f"Reasons reveal a person's history, so serving {audience} needs a key. "
            f"Set {KEY_VARIABLE} to a long random text."
        )
    log = given.get("log")
    if log is None and not os.path.exists(source):
        raise OptionError(
            "Name the event log with `log`." if source == "-" else f"There is no {source}."
        )
    log = os.path.abspath(log or f"{os.path.abspath(source)}.events")
    with closing(Live(source, given, log, say)) as live, _listening(host, port) as listener:
        _warm(live.engine)
        app = application(live, key, origins)
        threading.Thread(target=live.keep_fresh, args=[refresh], daemon=True).start()
        gc.freeze()  # A full collection of all that was imported would stall requests.
        name = f"[{host}]" if ":" in host else host
        say(f"Serving at http://{name}:{listener.getsockname()[1]}/ with events in {log}")
        # uvicorn raises the signal again once it has stopped; the log should still be closed.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        # An access log would hold the ids of people who are later erased.
        config = uvicorn.Config(
            app,
            access_log=False,
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=10,
        )
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise OptionError(
            f"Cannot listen: {error.strerror}. Try another `port` or `host`."
        ) from None
    # Connections inherit this. Without uvloop nobody else sets it, and each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warm(engine: Engine) -> None:
    """Load the kernels now, so that no request waits for them."""
    for each in engine.popular(Query(n=1)):
        engine.recommend(None, [each.item], Query(n=1000))
        engine.similar_items(each.item, Query(only=[], fill=True))

"""Progress of long work. The library reports it; the command line chooses to show it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]


@contextmanager
def silent(label: str, total: float | None) -> Iterator[Advance]:
    yield lambda amount: None


_display: ContextVar[Display] = ContextVar("display", default=silent)


def task(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Start a piece of work; call what this yields with each amount done."""
    return _display.get()(label, total)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)

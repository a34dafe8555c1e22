"""How a kernel is compiled and cached."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# An unsigned index spares each access Numba's test for a negative one.
unsigned: Callable[[Any], Any] = numba.uint64
# A step is compiled again for each literal that it is called with, unless that is cast.
signed: Callable[[Any], int] = numba.int64

# Kernels allocate nothing, so they go without reference counts, which threads would fight over.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# Numba's cache sees edits to a kernel's own file only. With this in its name, it sees them all.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_STAMP = zlib.crc32(_SOURCES + bytes([bool(numba.config.BOUNDSCHECK)]))


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, except that it loads a kernel without readying the whole compiler first.

    That takes as long as importing Numba, and only code that allocates or compiles needs it.
    """

    if hasattr(FunctionCache, "_load_overload"):

        def load_overload(self, signature: Any, context: Any) -> Any:
            with suppress(OSError):
                return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk where that is possible."""
    function.__qualname__ += f"_{_STAMP:08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable.
        compiled._cache = _Cache(function)
    return compiled


def step(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inline_step(function: Function) -> Function:
    """A step that runs for every row, where passing its arrays would cost as much as its work."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def vector_step(function: Function) -> Function:
    """A step whose sums may be regrouped, so that they run on vector units."""
    return numba.njit(no_cpython_wrapper=True, fastmath={"reassoc", "contract"}, **_OPTIONS)(
        function
    )


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow."""

    said = False

    def on_start(self, happening: Any) -> None:
        if not self.said and happening.data["dispatcher"].__module__.startswith(__package__):
            self.said = True
            print(
                "Compiling alsoliked's loops for this machine (a few seconds)...", file=sys.stderr
            )

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Announcer())

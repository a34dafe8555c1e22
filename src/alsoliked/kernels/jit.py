"""How a kernel is compiled and cached.

This file alone uses Numba's private names, which is why pyproject.toml caps Numba's version.
"""

from __future__ import annotations

import sys
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# An unsigned index spares each access Numba's test for a negative one.
unsigned: Callable[[Any], Any] = numba.uint64
# A step is compiled again for each literal that it is called with, unless that is cast.
signed: Callable[[Any], int] = numba.int64

# Kernels allocate nothing, so they go without reference counts, which threads would fight over.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_NOTICEABLE = 0.6  # Seconds.

# Numba's cache sees edits to a kernel's own file only. With this in its name, it sees them all.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_STAMP = zlib.crc32(_SOURCES + bytes([bool(numba.config.BOUNDSCHECK)]))


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, except that a damaged entry is a miss and a hit readies no compiler.

    That takes as long as importing Numba, and only code that allocates or compiles needs it.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        context = copy(context)
        context.refresh = lambda: None
        try:
            return super().load_overload(signature, context)
        except (EOFError, UnpicklingError):
            return self.flush()


class _Announcer:
    """Says once why a run is slow. A small loop that is needed later compiles unannounced.

    It wraps our own kernels. A Numba listener would be called for every program's functions.
    """

    said, spent = False, 0.0

    def around(self, compile_kernel: Callable[..., Any]) -> Callable[..., Any]:
        def announced(*arguments: Any) -> Any:
            started = time.monotonic()
            timer = threading.Timer(_NOTICEABLE - self.spent, self._say)
            timer.start()
            try:
                return compile_kernel(*arguments)
            finally:
                timer.cancel()
                timer.join()
                self.spent += time.monotonic() - started

        return announced

    def _say(self) -> None:
        if not self.said:
            self.said = True
            print(
                "Compiling alsoliked's loops for this machine (a few seconds)...", file=sys.stderr
            )


_announcer = _Announcer()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk where that is possible."""
    function.__qualname__ += f"_{_STAMP:08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._compiler.compile = _announcer.around(compiled._compiler.compile)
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

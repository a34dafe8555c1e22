"""Where the `alsoliked` command starts: it sets up a process that is all its own."""

import gc
import io
import os
import sys


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A title must not stop a terminal that lacks its letters.
        sys.stdout.reconfigure(errors="replace")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads would only spin.
    if "serve" not in sys.argv[1:2]:
        gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    from alsoliked.cli.program import run  # It loads NumPy, which reads that variable.

    status = run(sys.argv[1:])
    gc.freeze()  # The way out need not look through those objects either.
    sys.exit(status)

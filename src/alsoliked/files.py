"""Writing a file so that its name always leads to a whole one, old or new."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from alsoliked.errors import FileError

PathLike = str | os.PathLike[str]


def beside(path: PathLike, ending: str) -> Path:
    real = Path(os.path.realpath(path))
    return real.with_name(f".{real.name}.{ending}")


@contextmanager
def _reported(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise FileError(f"Cannot write {path}: {cause}. Any earlier file is unchanged.") from None


def check_writable(path: PathLike) -> None:
    """Fail now, and not after the work is done."""
    real = Path(os.path.realpath(path))
    if real.is_dir():
        raise FileError(f"Cannot write {path}: it is a folder.")
    if not real.parent.is_dir():
        raise FileError(f"Cannot write {path}: there is no folder {real.parent}.")


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Wait for every other writer of a file. A thread may take the lock again."""
    from filelock import FileLock

    check_writable(path)
    lock = FileLock(beside(path, "lock"), is_singleton=True)
    with _reported(path):
        lock.acquire()
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            # A waiter that then gets the unlinked file notices, and starts over.
            with suppress(OSError):
                os.unlink(lock.lock_file)
        lock.release()


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Write beside `path`, sync, and rename. Readers of the old file, mapped or not, keep it."""
    if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
        with _reported(path), open(path, "wb") as device:
            yield device
        return
    real, draft = os.path.realpath(path), beside(path, "part")
    with locked(path), _reported(path):
        try:
            draft.unlink(missing_ok=True)  # Left by a writer that was killed.
            with open(draft, "xb") as file:
                if os.path.exists(real):
                    shutil.copymode(real, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, real)
        finally:
            draft.unlink(missing_ok=True)
        with suppress(OSError):  # Windows cannot sync a folder.
            folder = os.open(draft.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

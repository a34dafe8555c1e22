"""Writing a file so that its name always leads to a whole one, old or new."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from alsoliked.errors import FileError
from alsoliked.options.reading import FilePath


def beside(path: FilePath, ending: str) -> Path:
    real = Path(os.path.realpath(path))
    return real.with_name(f".{real.name}.{ending}")


class Stamp(NamedTuple):
    """What changes when a file does."""

    inode: int
    modified: int
    size: int


def stamp(path: FilePath) -> Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return Stamp(status.st_ino, status.st_mtime_ns, status.st_size)


def may_exist(path: FilePath) -> bool:
    """A file in a folder that we may not enter must not pass for none."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


@contextmanager
def _reported(path: FilePath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise FileError(f"Cannot write {path}: {cause}. Any earlier file is unchanged.") from None


def check_writable(path: FilePath) -> None:
    """Fail now, and not after the work is done."""
    real = Path(os.path.realpath(path))
    if real.is_dir():
        raise FileError(f"Cannot write {path}: it is a folder.")
    if not real.parent.is_dir():
        raise FileError(f"Cannot write {path}: there is no folder {real.parent}.")


@contextmanager
def locked(path: FilePath, ending: str = "lock", refusal: str | None = None) -> Iterator[None]:
    """Wait for every other holder of a file's lock or, with a `refusal`, fail at once.

    A thread may take again a lock that it would wait for.
    """
    from filelock import FileLock, Timeout

    check_writable(path)
    lock = FileLock(beside(path, ending), is_singleton=not refusal)
    with _reported(path):
        try:
            lock.acquire(blocking=not refusal)
        except Timeout:
            raise FileError(refusal) from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            # A waiter that then gets the unlinked file notices, and starts over.
            with suppress(OSError):
                os.unlink(lock.lock_file)
        lock.release()


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Write beside `path`, sync, and rename. Readers of the old file, mapped or not, keep it."""
    if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
        with _reported(path), open(path, "wb") as device:
            yield device
        return
    with drafted(path) as draft, open(draft, "xb") as file:
        if os.path.exists(path):
            shutil.copymode(path, draft)
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def drafted(path: FilePath) -> Iterator[Path]:
    """A free name beside `path`. The file that is made and synced there takes its place."""
    draft = beside(path, "part")
    with locked(path), _reported(path):
        try:
            draft.unlink(missing_ok=True)  # Left by a writer that was killed.
            yield draft
            os.replace(draft, os.path.realpath(path))
        finally:
            draft.unlink(missing_ok=True)
        with suppress(OSError):  # Windows cannot sync a folder.
            folder = os.open(draft.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

"""Reading and writing a model so that no erasure is undone, wherever it was recorded."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import asdict, replace

from alsoliked.errors import FileError
from alsoliked.likes.erasures import Erasures
from alsoliked.model.fitted import Fitted
from alsoliked.model.settings import Settings
from alsoliked.store import container, files, model_file
from alsoliked.store.files import PathLike
from alsoliked.store.sidecars import Sidecars


def read(path: PathLike, threads: int | None, mapped: bool = False) -> tuple[Fitted, int]:
    """A model file as it is, and its checksum."""
    stored, checksum = model_file.read(path, mapped)
    parts = stored.likes, stored.summary, stored.erasures, stored.table, stored.weights
    return Fitted(Settings(**stored.settings), *parts, threads), checksum


def write(fitted: Fitted, path: PathLike) -> int:
    parts = fitted.likes, fitted.summary, fitted.erasures, fitted.table, fitted.weights
    return model_file.write(path, model_file.Contents(asdict(fitted.settings), *parts))


def load(
    path: PathLike, sidecars: Sidecars, threads: int | None, mapped: bool
) -> tuple[Fitted, int]:
    """The model without the erased, and the checksum of its file."""
    fitted, checksum = read(path, threads, mapped)
    with suppress(FileError):  # So that they outlast this file, wherever it came from.
        sidecars.record(fitted.erasures)
    cleared = without_erased(fitted, sidecars)
    if cleared is not fitted:
        # It was moved or copied here, or somebody has added to its shared record.
        with suppress(FileError), files.locked(path):
            if container.stated_checksum(path) == checksum:
                checksum = write(cleared, path)
    return cleared, checksum


def without_erased(fitted: Fitted, sidecars: Sidecars, *records: str | None) -> Fitted:
    """The model with all that its companions and shared records, these too, have erased."""
    if any(records):
        fitted = replace(fitted, summary=fitted.summary.sharing(*records))
    return _purged(fitted, sidecars.of_model(fitted.summary).erasures())


def save(fitted: Fitted, path: PathLike, log: str | None = None) -> int:
    """Replace a model file, purge its logs of the erased, and return its checksum."""
    with files.locked(path):
        inside, records = model_file.erasures_in(path)
        fitted = replace(fitted, summary=fitted.summary.sharing(*records))
        sidecars = Sidecars.of(path, log).of_model(fitted.summary)
        fitted = _purged(fitted, sidecars.erasures() | inside)
        sidecars.record(fitted.erasures)
        checksum = write(fitted, path)
        try:
            sidecars.purge_logs(fitted.erasures)
        except FileError as error:
            raise FileError(
                f"{path} is saved and its erasures are in force, but its log is not purged yet. "
                f"Erase them again once this is mended: {error}"
            ) from None
    return checksum


def erasures_at(path: PathLike) -> Erasures:
    """Those that `save` will apply at a path. A fit that honours them spares it a second fit."""
    inside, records = model_file.erasures_in(path)
    return replace(Sidecars.of(path), shared=tuple(records)).erasures() | inside


def _purged(fitted: Fitted, erasures: Erasures) -> Fitted:
    if not erasures - fitted.erasures:
        return fitted
    from alsoliked.model import editing  # It loads Numba.

    return editing.purged(fitted, erasures)

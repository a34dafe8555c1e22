"""Reading and writing a model so that no erasure is undone, wherever it was recorded."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import asdict, replace

from alsoliked.errors import FileError
from alsoliked.model.fitted import Fitted
from alsoliked.model.settings import Settings
from alsoliked.store import container, files, model_file
from alsoliked.store.companions import Companions
from alsoliked.store.erasures import Erasures
from alsoliked.store.files import PathLike


def read(
    path: PathLike, threads: int | None, shared: str | None = None, mapped: bool = False
) -> tuple[Fitted, int]:
    """A model file as it is, and its checksum. `shared` names a record of erasures for it."""
    stored, checksum = model_file.read(path, mapped)
    account = replace(stored.account, erasures=shared or stored.account.erasures)
    settings = Settings(**stored.settings)
    tables = stored.table, stored.weights
    return Fitted(settings, stored.likes, account, stored.erasures, *tables, threads), checksum


def write(fitted: Fitted, path: PathLike) -> int:
    parts = fitted.likes, fitted.account, fitted.erasures, fitted.table, fitted.weights
    return model_file.write(path, model_file.Contents(asdict(fitted.settings), *parts))


def load(
    path: PathLike, threads: int | None, shared: str | None, log: str | None, mapped: bool
) -> tuple[Fitted, int, Companions]:
    """The model without the erased, the checksum of its file, and what goes with that file."""
    fitted, checksum = read(path, threads, shared, mapped)
    companions = Companions.of(path, [fitted.account.erasures], log)
    cleared = _purged(fitted, companions.own_erasures())
    if cleared is not fitted:
        # Another file has been moved or copied over the one that they were erased from.
        with suppress(FileError), files.locked(path):
            if container.stated_checksum(path) == checksum:
                checksum = write(cleared, path)
    return _purged(cleared, companions.shared_erasures()), checksum, companions


def save(fitted: Fitted, path: PathLike, log: str | None = None) -> int:
    """Replace a model file, purge its logs of the erased, and return its checksum."""
    with files.locked(path):
        erasures, companions = erasures_at(path, fitted.account.erasures, log)
        fitted = _purged(fitted, erasures)
        account = replace(fitted.account, erasures=next(iter(companions.shared), None))
        companions.record(fitted.erasures)
        checksum = write(replace(fitted, account=account), path)
        try:
            companions.purge_logs(fitted.erasures)
        except FileError as error:
            raise FileError(
                f"{path} is saved and its erasures are in force, but its log is not purged yet. "
                f"Erase them again once this is mended: {error}"
            ) from None
    return checksum


def erasures_at(
    path: PathLike, shared: str | None = None, log: str | None = None
) -> tuple[Erasures, Companions]:
    """All that a model must honour to be saved at a path."""
    inside, its_shared = model_file.erasures_in(path)
    companions = Companions.of(path, [shared, its_shared], log)
    return companions.erasures() | inside, companions


def _purged(fitted: Fitted, erasures: Erasures) -> Fitted:
    if not erasures - fitted.erasures:
        return fitted
    from alsoliked.model import editing  # It loads Numba.

    return editing.purged(fitted, erasures)

"""Reading and writing a model so that no erasure is undone, wherever it was recorded."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from alsoliked.errors import FileError
from alsoliked.likes.erasures import Erasures
from alsoliked.options.reading import FilePath
from alsoliked.snapshot import Snapshot
from alsoliked.store import container, files, model_file
from alsoliked.store.sidecars import Sidecars


def load(
    path: FilePath, sidecars: Sidecars, threads: int | None, mapped: bool
) -> tuple[Snapshot, int]:
    """The model without the erased, and the checksum of its file."""
    snapshot, checksum = model_file.read(path, threads, mapped)
    with suppress(FileError):  # So that they outlast this file, wherever it came from.
        sidecars.record(snapshot.erasures)
    cleared = without_erased(snapshot, sidecars)
    if cleared is not snapshot:
        # It was moved or copied here, or somebody has added to its shared record.
        with suppress(FileError), files.locked(path):
            if container.stated_checksum(path) == checksum:
                checksum = model_file.write(path, cleared)
    return cleared, checksum


def without_erased(snapshot: Snapshot, sidecars: Sidecars, *records: str | None) -> Snapshot:
    """The model with all that its sidecars and shared records, these too, have erased."""
    if any(records):
        snapshot = snapshot.with_shared_records(*records)
    return _purged(snapshot, sidecars.of_model(snapshot.summary).erasures())


def save(snapshot: Snapshot, path: FilePath, origin: Sidecars | None = None) -> int:
    """Replace a model file, purge its logs of the erased, and return its checksum.

    origin: those of the file that the model came from, where somebody may have been erased since.
    """
    origin = origin or Sidecars()
    with files.locked(path):
        inside, records = model_file.erasures_in(path)
        snapshot = snapshot.with_shared_records(*records)
        sidecars = Sidecars.of(path, origin.named_log).of_model(snapshot.summary)
        snapshot = _purged(snapshot, origin.erasures() | sidecars.erasures() | inside)
        sidecars.record(snapshot.erasures)
        checksum = model_file.write(path, snapshot)
        try:
            sidecars.purge_logs(snapshot.erasures)
        except FileError as error:
            raise FileError(
                f"{path} is saved and its erasures are in force, but its log is not purged yet. "
                f"Erase them again once this is mended: {error}"
            ) from None
    return checksum


def erasures_at(path: FilePath) -> Erasures:
    """Those that `save` will apply at a path. A fit that honours them spares it a second fit."""
    inside, records = model_file.erasures_in(path)
    return replace(Sidecars.of(path), shared=tuple(records)).erasures() | inside


def _purged(snapshot: Snapshot, erasures: Erasures) -> Snapshot:
    if not erasures - snapshot.erasures:
        return snapshot
    from alsoliked.training.update import purged  # It loads Numba.

    return purged(snapshot, erasures)

"""The file that is served, which others may replace or erase from at any time."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from alsoliked.likes.erasures import Erasures
from alsoliked.options.settings import FitOptions, threads_in
from alsoliked.snapshot import Snapshot
from alsoliked.store import container, files, model_file
from alsoliked.store.sidecars import Sidecars, checked_record
from alsoliked.training.fit import snapshot_from_data
from alsoliked.training.logged_snapshot import refuse_settled
from alsoliked.training.update import purged


class Source:
    """A saved model, which is followed and purged; or data, which is only read, and only once."""

    def __init__(self, name: str, given: Mapping[str, Any], log: str) -> None:
        self.path = name if container.is_model(name) else None
        self.is_refused = False  # Whether the file is a replacement that could not be loaded.
        self._name, self._log = name, log
        self._stamp = self._file_stamp()
        self._record_stamps: list[object] | None = None
        # The file's stamp after the last purge, and the erasures that it was purged of.
        self._purged: tuple[object, Erasures] | None = None
        if self.path:
            refuse_settled(name, given)
            threads, shared = threads_in(given), checked_record(given.get("erasures"))
            self.snapshot, self._checksum = self._read(threads, [shared])
        else:
            erasures = Sidecars.of(name, log=log).erasures()
            self.snapshot = snapshot_from_data(name, FitOptions.of(given), erasures).with_tables()

    def _read(self, threads: int | None, records: Iterable[str | None]) -> tuple[Snapshot, int]:
        snapshot, checksum = model_file.read(self._name, threads)
        return snapshot.with_shared_records(*records), checksum

    def _read_again(self) -> tuple[Snapshot, int]:
        return self._read(self.snapshot.threads, self.snapshot.summary.shared_records)

    @property
    def _sidecars(self) -> Sidecars:
        return Sidecars.of(self._name, self._log).of_model(self.snapshot.summary)

    def _file_stamp(self) -> object:
        return self.path and files.stamp(self.path)

    def note_log(self) -> None:
        self._sidecars.note_log(self._log)

    @property
    def is_replaced(self) -> bool:
        return self._file_stamp() != self._stamp

    def take_replacement(self) -> None:
        self._stamp, self.is_refused = self._file_stamp(), True
        self.snapshot, self._checksum = self._read_again()
        self.is_refused = False

    @property
    def has_new_records(self) -> bool:
        return self._sidecars.stamps() != self._record_stamps

    def recorded_erasures(self) -> Erasures:
        sidecars = self._sidecars
        stamps = sidecars.stamps()
        erasures, self._record_stamps = sidecars.erasures(), stamps
        return erasures

    def purge(self, erasures: Erasures) -> None:
        """Record erasures beside the source, and take them out of its model file and its logs."""
        if not erasures or self._purged == (self._file_stamp(), erasures):
            return
        sidecars, stamp = self._sidecars, self._file_stamp()
        if not self.path and not all(map(_has_writable_folder, sidecars.names)):
            sidecars = replace(sidecars, names=())  # Then the log is their record.
        sidecars.record(erasures)
        sidecars.purge_logs(erasures)
        if self.path and container.is_model(self.path):
            stamp = self._purge_model(self.path, erasures) or stamp
        self._purged = stamp, erasures

    def _purge_model(self, path: str, erasures: Erasures) -> object:
        """Returns the file's new stamp, if it had to be written."""
        if not erasures - model_file.erasures_in(path)[0]:
            return None
        with files.locked(path):
            ours = container.stated_checksum(path) == self._checksum
            # A replacement that has only just come is purged all the same.
            snapshot = self.snapshot if ours else self._read_again()[0]
            checksum = model_file.write(path, purged(snapshot, erasures))
            if ours:
                self._checksum, self._stamp = checksum, self._file_stamp()
            return self._file_stamp()


def _has_writable_folder(path: str) -> bool:
    return os.access(os.path.dirname(path), os.W_OK)

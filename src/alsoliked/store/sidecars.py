"""The files that go with a model or a data file: its records of erasures, and its event logs.

They belong to the file's name and not to its content, so they outlast any replacement of it.
"""

from __future__ import annotations

import os
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from alsoliked.errors import FileError, Notice, OptionError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.ids import without_point
from alsoliked.likes.spellings import key_of
from alsoliked.likes.summary import Summary
from alsoliked.options.reading import FilePath
from alsoliked.store import files
from alsoliked.store.erasure_file import add_to_record, read_record
from alsoliked.store.log import Log


def checked_path(name: str, path: FilePath | None) -> str | None:
    """An option that names a file, which need not exist yet, as an absolute path."""
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise OptionError(f"`{name}` is the path of a file, not {path!r}.")
    path = os.path.abspath(path)
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path)):
        raise OptionError(f"`{name}` must be a file in a folder that exists, and {path} is not.")
    return path


def checked_record(path: FilePath | None) -> str | None:
    """The option `erasures`. A first use cannot be told from a slip in the name."""
    path = checked_path("erasures", path)
    if path and not os.path.exists(path):
        message = f"There is no {path} yet, so this is a new record, with nobody erased in it."
        warnings.warn(message, Notice, stacklevel=2)
    return path


@dataclass(frozen=True)
class Sidecars:
    names: tuple[str, ...] = ()  # The source's absolute path, and where that leads if it is a link.
    shared: tuple[str, ...] = ()  # Records of erasures that other models use too.
    named_log: str | None = None

    @staticmethod
    def of(source: FilePath, log: str | None = None) -> Sidecars:
        log = log and os.path.abspath(log)
        piped = os.path.exists(source) and not (os.path.isfile(source) or os.path.isdir(source))
        if source == "-" or piped:
            return Sidecars(named_log=log)
        names = dict.fromkeys([os.path.abspath(source), os.path.realpath(source)])
        return Sidecars(tuple(names), named_log=log)

    def of_model(self, summary: Summary) -> Sidecars:
        """With the shared records that a model has been given."""
        return replace(self, shared=tuple(summary.shared_records))

    @property
    def own_records(self) -> list[str]:
        return [f"{name}.erasures" for name in self.names]

    def logs(self) -> list[str]:
        """Every log that the source has been served with. The one in use is the last."""
        paths = [f"{name}.events" for name in reversed(self.names)]
        for name in reversed(self.names):
            paths += _listed_logs(name)
        paths += [self.named_log] if self.named_log else []
        latest_first = dict.fromkeys(reversed(paths))
        return list(filter(files.may_exist, reversed(latest_first)))

    def last_named_log(self) -> str | None:
        """The log that the source was last served with, if it has ever been given one by name."""
        return next((logs[-1] for logs in map(_listed_logs, self.names) if logs), None)

    def note_log(self, log: str) -> None:
        """Let commands find a log that has not the usual name, if the folder can be written."""
        if self.last_named_log() not in (None, log):
            message = f"The events and hidden items of {self.last_named_log()} no longer count."
            warnings.warn(
                f"{message} To go on with that log, pass it as `log`.", Notice, stacklevel=2
            )
        for name in self.names:
            listed = _listed_logs(name)
            if (listed or [f"{name}.events"])[-1] != log:
                paths = [*(path for path in listed if path != log), log]
                with suppress(FileError), files.replacing(_list_of_logs(name)) as file:
                    file.writelines(os.fsencode(_from(name, path)) + b"\n" for path in paths)

    def erasures(self) -> Erasures:
        found = Erasures()
        for path in (*self.shared, *self.own_records):
            found |= read_record(path)
        for path in self.logs():
            with Log.reading(path) as log:
                found |= log.erasures()
        return found

    def never_logged(self, kind: str, ids: list[str], ignore_case: bool) -> list[str]:
        """The users or items that no log of the source has an event of."""
        if not ids:
            return ids

        def key(each: str) -> str:
            return key_of(without_point(each), ignore_case)

        for path in self.logs():
            with Log.reading(path) as log:
                logged = set(map(key, log.ids(kind)))
            ids = [each for each in ids if key(each) not in logged]
        return ids

    def stamps(self) -> list[object]:
        """What changes when somebody records an erasure."""
        return [files.stamp(path) for path in (*self.own_records, *self.shared)]

    def record(self, erasures: Erasures) -> None:
        """Add to each record. A shared one is made even for none, so that it can be found."""
        for path in self.shared:
            if os.path.isdir(os.path.dirname(path)):
                add_to_record(path, erasures)
            else:
                message = f"The model's shared record {path} is out of reach, and is not kept up."
                warnings.warn(message, Notice, stacklevel=2)
        if erasures:
            for path in self.own_records:
                add_to_record(path, erasures)

    def purge_logs(self, erasures: Erasures) -> None:
        if not erasures:
            return
        for path in self.logs():
            with Log.reading(path) as log:
                if not erasures - log.erasures():
                    continue
            with Log.writing(path) as log:
                log.erase(erasures)
                log.scrub()


def _list_of_logs(name: str) -> Path:
    return Path(name).parent / f".{Path(name).name}.logs"


def _listed_logs(name: str) -> list[str]:
    if not os.path.isfile(_list_of_logs(name)):
        return []
    lines = _list_of_logs(name).read_bytes().splitlines()
    return [os.path.normpath(Path(name).parent / os.fsdecode(line)) for line in lines]


def _from(name: str, path: str) -> str:
    """A path as seen from the source's folder, so that a copy of the folder uses its own files."""
    folder = Path(name).parent
    return str(Path(path).relative_to(folder)) if Path(path).is_relative_to(folder) else path

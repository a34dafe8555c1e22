"""The files that go with a model or a data file: its records of erasures, and its event logs.

They belong to the file's name and not to its content, so they outlast any replacement of it.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from alsoliked.errors import FileError, OptionError
from alsoliked.store import files
from alsoliked.store.erasures import Erasures, add_to_record, read_record
from alsoliked.store.files import PathLike
from alsoliked.store.log import Log


def checked_path(name: str, path: PathLike | None) -> str | None:
    """An option that names a file, which need not exist yet, as an absolute path."""
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise OptionError(f"`{name}` is the path of a file, not {path!r}.")
    path = os.path.abspath(path)
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path)):
        raise OptionError(f"`{name}` must be a file in a folder that exists, and {path} is not.")
    return path


@dataclass(frozen=True)
class Companions:
    names: tuple[str, ...] = ()  # The source's absolute path, and where that leads if it is a link.
    shared: tuple[str, ...] = ()  # Records of erasures that other models use too.
    named_log: str | None = None

    @staticmethod
    def of(
        source: PathLike, shared: Iterable[str | None] = (), log: str | None = None
    ) -> Companions:
        names: tuple[str, ...] = ()
        # Pipes and devices have nothing beside them.
        if os.path.isfile(source) or os.path.isdir(source) or not os.path.exists(source):
            names = (os.path.abspath(source), os.path.realpath(source))
        names = () if source == "-" else tuple(dict.fromkeys(names))
        return Companions(names, tuple(dict.fromkeys(filter(None, shared))), log)

    @property
    def own_records(self) -> list[str]:
        return [f"{name}.erasures" for name in self.names]

    def logs(self) -> list[str]:
        """Every log that the source has been served with. The one in use is the last."""
        paths = [f"{name}.events" for name in reversed(self.names)]
        for name in reversed(self.names):
            paths += _listed_logs(name)
        paths += [self.named_log] if self.named_log else []
        return [path for path in list(dict.fromkeys(paths[::-1]))[::-1] if os.path.isfile(path)]

    def note_log(self, log: str) -> None:
        """Let commands find a log that has not the usual name, if the folder can be written."""
        for name in self.names[:1]:
            listed = _listed_logs(name)
            if (listed or [f"{name}.events"])[-1] != log:
                paths = [*(path for path in listed if path != log), log]
                with suppress(FileError), files.replacing(_list_of_logs(name)) as file:
                    file.writelines(os.fsencode(_from(name, path)) + b"\n" for path in paths)

    def own_erasures(self) -> Erasures:
        found = Erasures()
        for path in self.own_records:
            found |= read_record(path)
        for path in self.logs():
            with Log.reading(path) as log:
                found |= log.erasures()
        return found

    def shared_erasures(self) -> Erasures:
        found = Erasures()
        for path in self.shared:
            found |= read_record(path)
        return found

    def erasures(self) -> Erasures:
        return self.shared_erasures() | self.own_erasures()

    def stamps(self) -> list[object]:
        """What changes when somebody records an erasure."""
        return [files.stamp(path) for path in (*self.own_records, *self.shared)]

    def record(self, erasures: Erasures) -> None:
        """Add to each record. A model that has moved to another machine has no shared one there."""
        for path in (*self.shared, *self.own_records):
            if os.path.isdir(os.path.dirname(path)):
                add_to_record(path, erasures)

    def purge_logs(self, erasures: Erasures) -> None:
        for path in self.logs() if erasures else ():
            with Log.reading(path) as log:
                if not erasures - log.erasures():
                    continue
            with Log.writing(path) as log:
                log.erase(erasures)
                log.scrub()


def _list_of_logs(name: str) -> Path:
    return Path(name).with_name(f".{Path(name).name}.logs")


def _listed_logs(name: str) -> list[str]:
    if not _list_of_logs(name).is_file():
        return []
    lines = _list_of_logs(name).read_bytes().splitlines()
    return [os.path.normpath(Path(name).parent / os.fsdecode(line)) for line in lines]


def _from(name: str, path: str) -> str:
    """A path as seen from the source's folder, so that a copy of the folder uses its own files."""
    folder = Path(name).parent
    return str(Path(path).relative_to(folder)) if Path(path).is_relative_to(folder) else path

"""The event log: one SQLite file that holds all that the service was told.

Commands read it, and `forget` erases from it, whether or not the service is running.
"""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from alsoliked.errors import Error, FileError
from alsoliked.likes.erasures import ZONE_LEAD, Erasures
from alsoliked.likes.ids import other_spelling
from alsoliked.likes.merge_rules import DAY
from alsoliked.likes.spellings import folded, is_address
from alsoliked.options.reading import FilePath
from alsoliked.store import files
from alsoliked.store.logged_rows import LOGGED, MOST_AHEAD, Row

RETRY_DAYS = 7
MOST_BATCHES_KEPT = 1_000_000
_APPLICATION = int.from_bytes(b"alik")
_WAIT_SECONDS = 30
# How far ahead of UTC an event's time may be. One that states no time is later than any erasure.
_CLOCK_LEAD: dict[str | None, float] = {"utc": 0.0, "local": ZONE_LEAD, "ours": -np.inf}
# A `Row`, laid flat.
_COLUMNS = ("user", "item", "clock", "known_time", "known_count", *LOGGED)
# Each step makes the next format from the one before. A reader changes nothing, and takes a column
# that came later for empty. A new field of events gets its column from the schema; once a format is
# released, that needs an empty step too, so that earlier versions refuse what they would misread.
_STEPS = (
    f"""
    CREATE TABLE events (
        number INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, item TEXT NOT NULL,
        rating REAL, time REAL NOT NULL, rated_at REAL NOT NULL, count INTEGER NOT NULL);
    CREATE TABLE batches (
        number INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, content BLOB NOT NULL,
        time REAL NOT NULL);
    CREATE INDEX batches_by_time ON batches (time);
    CREATE TABLE hidden (item TEXT PRIMARY KEY);
    CREATE TABLE erasures (salt TEXT, hash TEXT, time REAL NOT NULL, PRIMARY KEY (salt, hash));
    PRAGMA application_id = {_APPLICATION};
    """,
    """
    ALTER TABLE events ADD COLUMN clock TEXT;
    ALTER TABLE events ADD COLUMN known_time REAL;
    ALTER TABLE events ADD COLUMN known_count INTEGER;
    CREATE INDEX events_by_user ON events (user);
    """,
)
FORMAT = len(_STEPS)


class ConflictError(Error):
    """An idempotency key came back with other events."""


def is_log(path: str) -> bool:
    """By its first bytes. Never ask this of a log that is open: closing a file drops its locks."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0" and (
            file.read(56)[-4:] == _APPLICATION.to_bytes(4) or os.path.exists(f"{path}-wal")
        )


class Log:
    """Each change is on disk when its method returns. Hold `lock` to join it to another."""

    @classmethod
    def writing(cls, path: str) -> Self:
        """Open a log, making it or bringing it up to date if need be."""
        try:
            if not os.path.exists(path):
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise FileError(
                f"Cannot make the event log {path} ({error.strerror}). Choose with `log`."
            ) from None
        return cls(path, "mode=rw", upgrade=True)

    @classmethod
    def reading(cls, path: str) -> Self:
        if not os.access(path, os.R_OK):
            raise FileError(
                f"The event log {path} holds hidden items and erasures that answers must honour, "
                "and you may not read it. Ask its owner for that right."
            )
        # SQLite makes files beside a log to read it, and only one who may write removes them.
        if os.access(path, os.W_OK) and os.access(os.path.dirname(path) or ".", os.W_OK):
            return cls(path, "mode=rw")
        return cls(path, "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1")

    def __init__(self, path: str, mode: str, upgrade: bool = False) -> None:
        self.lock = threading.RLock()
        self._erasures: tuple[int, Erasures] | None = None  # With SQLite's `data_version`.
        address = f"{Path(path).absolute().as_uri()}?{mode}"
        try:
            self._db = sqlite3.connect(
                address, _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            try:
                self._prepare(upgrade)
            except BaseException:
                self.close()
                raise
        except sqlite3.Error as error:
            raise FileError(
                f"Cannot use {path} as an event log ({error}). If it is damaged, restore it from "
                "a backup, or move it away to go on without its events and hidden items."
            ) from None

    def _prepare(self, upgrade: bool) -> None:
        application, version, tables = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != _APPLICATION:
            raise sqlite3.DatabaseError("it is another program's database")
        if version > FORMAT:
            raise sqlite3.DatabaseError(f"it has format {version}, from a newer alsoliked")
        if upgrade:
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4000000;"
            )
        elif not tables:  # A service has only just made the file, or was killed as it did.
            self._db.close()
            self._db, upgrade = sqlite3.connect(":memory:", isolation_level=None), True
        if upgrade and version < FORMAT:
            steps = "".join(_STEPS[version:])
            self._db.executescript(
                f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {FORMAT}; COMMIT"
            )
        if upgrade:
            for name in self._missing_columns():
                self._db.execute(f"ALTER TABLE events ADD COLUMN {name}")

    def _missing_columns(self) -> list[str]:
        query = "SELECT name FROM pragma_table_info('events')"
        present = {name for (name,) in self._db.execute(query)}
        return [name for name in _COLUMNS if name not in present]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        with self.lock:
            self._db.close()

    @contextmanager
    def _using(self, begin: str | None = None) -> Iterator[sqlite3.Connection]:
        with self.lock:
            try:
                if self._db.in_transaction:  # A method of ours is calling another.
                    yield self._db
                    return
                with self._db:
                    if begin:
                        self._db.execute(begin)
                    yield self._db
            except sqlite3.Error as error:
                raise FileError(
                    f"The event log cannot be used ({error}). Nothing in it was changed."
                ) from None

    def append(
        self, rows: Sequence[Row], key: bytes | None, content: bytes
    ) -> tuple[list[Row], int | None]:
        """Add a batch, but for the events that may be from before an erasure of their ids.

        Returns the other events, and the last one's number; None if this key was used before.
        """
        with self._using("BEGIN IMMEDIATE") as db:
            if erasures := self.erasures():
                until = np.fmax(
                    erasures.times_however_spelled("user", [row.user for row in rows]),
                    erasures.times_however_spelled("item", [row.item for row in rows]),
                )
                earliest = np.array([row.value("time") - _CLOCK_LEAD[row.clock] for row in rows])
                rows = list(compress(rows, ~(earliest <= until)))
            if key is not None and not self._note_batch(key, content):
                return list(rows), None
            slots = ", ".join("?" for _ in _COLUMNS)
            db.executemany(
                f"INSERT INTO events ({', '.join(_COLUMNS)}) VALUES ({slots})",
                [(user, item, *facts, *values) for user, item, values, *facts in rows],
            )
            return list(rows), self.last_number()

    def _note_batch(self, key: bytes, content: bytes) -> bool:
        """Remember a batch's key. False if it is a retry."""
        db, now = self._db, time.time()
        if known := db.execute("SELECT content FROM batches WHERE key = ?", [key]).fetchone():
            if known[0] != content:
                raise ConflictError("This Idempotency-Key was used for other events.")
            return False
        added = db.execute("INSERT INTO batches VALUES (NULL, ?, ?, ?)", [key, content, now])
        db.execute(
            "DELETE FROM batches WHERE number <= ? - ?", [added.lastrowid, MOST_BATCHES_KEPT]
        )
        db.execute("DELETE FROM batches WHERE time < ?", [now - RETRY_DAYS * DAY])
        return True

    def last_number(self) -> int:
        """It never goes back, even when the newest events are erased."""
        with self._using() as db:
            return db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0]

    def rows(self, last: int, user: str | None = None, ignore_case: bool = False) -> list[Row]:
        """The events up to a number: all of them, or one user's in any spelling."""
        wanted, values = "number <= ?", list[object]([last])
        if user is not None:
            spellings = [user, other_spelling(user)]
            if ignore_case or is_address(user):
                spellings += [each for each in self.ids("user") if folded(each) == folded(user)]
            wanted += f" AND user IN ({', '.join('?' for _ in spellings)})"
            values += spellings
        with self._using() as db:
            missing = self._missing_columns()
            columns = ", ".join("NULL" if name in missing else name for name in _COLUMNS)
            found = db.execute(f"SELECT {columns} FROM events WHERE {wanted}", values)
            return [Row(each[0], each[1], each[5:], *each[2:5]) for each in found]

    def ids(self, kind: str) -> list[str]:
        """Each "user" or "item" that has an event."""
        with self._using() as db:
            return [each for (each,) in db.execute(f"SELECT DISTINCT {kind} FROM events")]

    def hidden(self) -> frozenset[str]:
        with self._using() as db:
            return frozenset(item for (item,) in db.execute("SELECT item FROM hidden"))

    def hide(self, item: str) -> None:
        with self._using() as db:
            db.execute("INSERT OR IGNORE INTO hidden VALUES (?)", [item])

    def restore(self, items: Sequence[str]) -> None:
        with self._using("BEGIN IMMEDIATE") as db:
            db.executemany("DELETE FROM hidden WHERE item = ?", [[item] for item in items])

    def erasures(self) -> Erasures:
        """Read again only when another process has changed the log."""
        with self._using() as db:
            (version,) = db.execute("PRAGMA data_version").fetchone()
            if self._erasures is None or self._erasures[0] != version:
                by_salt: dict[str, dict[str, float]] = {}
                for salt, mark, until in db.execute("SELECT * FROM erasures ORDER BY rowid"):
                    by_salt.setdefault(salt, {})[mark] = until
                self._erasures = version, Erasures(by_salt)
            return self._erasures[1]

    def erase(self, erasures: Erasures) -> None:
        """Record the erasures that are new here, and delete the events that they bar."""
        with self._using("BEGIN IMMEDIATE") as db:
            new, self._erasures = erasures - self.erasures(), None
            if not new:
                return
            for kind in ("user", "item"):
                ids = self.ids(kind)
                until = new.times_however_spelled(kind, ids) + MOST_AHEAD
                barred = [(ids[at], until[at]) for at in np.flatnonzero(~np.isnan(until))]
                db.executemany(f"DELETE FROM events WHERE {kind} = ? AND time <= ?", barred)
            for salt, times in new.by_salt.items():
                marks = ((salt, *mark) for mark in times.items())
                db.executemany("INSERT OR REPLACE INTO erasures VALUES (?, ?, ?)", marks)

    def scrub(self) -> None:
        """Rewrite the file and empty its journal, so that no deleted byte is left in either."""
        with self._using() as db:
            db.execute("VACUUM")
            busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if busy:
                raise sqlite3.OperationalError("another program is reading it")

    def copy_to(self, target: FilePath) -> None:
        """Write the log as it now is, journal and all, to one new file."""
        if any(os.path.exists(f"{target}{ending}") for ending in ("-wal", "-shm")):
            raise FileError(f"{target} is a log that is in use, or was not closed. Name another.")
        with self._using() as db, files.drafted(target) as draft:
            draft.touch(0o600)
            with closing(sqlite3.connect(draft)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                db.backup(copy)

"""The event log: one SQLite file that holds all that the service was told."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array
from alsoliked.errors import Error, FileError
from alsoliked.likes import merging
from alsoliked.likes.histories import DAY
from alsoliked.model.erasures import Erasures
from alsoliked.reading.events import Events

FORMAT = 1
RETRY_DAYS = 7
MOST_BATCHES_KEPT = 1_000_000
_APPLICATION = int.from_bytes(b"alik")
_SCHEMA = f"""
BEGIN;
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
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class ConflictError(Error):
    """An idempotency key came back with other events."""


class Row(NamedTuple):
    """One event, or `count` merged events of the same pair."""

    user: str
    item: str
    rating: float | None
    time: float
    rated_at: float
    count: int  # type: ignore[assignment]


def as_events(rows: Sequence[Row]) -> Events:
    user, item, rating, times, rated_at, count = zip(*rows, strict=True)
    users, items = (pa.array(ids, pa.large_string()).dictionary_encode() for ids in (user, item))
    ratings = np.array(rating, np.float64)
    rated = not np.isnan(ratings).all()
    return Events(
        users.dictionary,
        items.dictionary,
        np.array(users.indices, INDEX),
        np.array(items.indices, INDEX),
        rating=ratings if rated else None,
        time=np.array(times),
        count=np.array(count),
        rated_at=np.array(rated_at) if rated else None,
    )


class Log:
    """Each change is on disk when its method returns. Hold `lock` to join it to another."""

    def __init__(self, path: str) -> None:
        self.path, self.lock = path, threading.RLock()
        try:
            if not os.path.exists(path):
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            self._db = sqlite3.connect(
                path, timeout=0.5, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise FileError(
                f"Cannot open the event log {path} ({error}). Choose with `log`."
            ) from None
        try:
            self._claim()
        except sqlite3.Error as error:
            self.close()
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise FileError(f"Another service is using the event log {path}.") from None
            raise FileError(f"Cannot use {path} as an event log ({error}). See `log`.") from None

    def _claim(self) -> None:
        # In this mode SQLite keeps its lock until the process closes the file or dies.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self._db.executescript("BEGIN EXCLUSIVE; COMMIT")
        application, version, tables = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != _APPLICATION:
            raise sqlite3.DatabaseError("it is another program's database")
        if version > FORMAT:
            raise sqlite3.DatabaseError(f"it has format {version}, from a newer alsoliked")
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
            "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4000000;"
        )
        if not tables:
            self._db.executescript(_SCHEMA)

    def close(self) -> None:
        with self.lock:
            self._db.close()

    @contextmanager
    def _using(self, transaction: bool = True) -> Iterator[sqlite3.Connection]:
        with self.lock:
            try:
                with self._db:
                    if transaction:
                        self._db.execute("BEGIN")
                    yield self._db
            except sqlite3.Error as error:
                raise FileError(
                    f"The event log cannot be used ({error}). Nothing was changed."
                ) from None

    def append(self, rows: Sequence[Row], key: bytes | None, content: bytes) -> int | None:
        """Add a batch and return its last number; None if a batch with this key was added."""
        with self._using() as db:
            if key is not None:
                if known := db.execute(
                    "SELECT content FROM batches WHERE key = ?", [key]
                ).fetchone():
                    if known[0] != content:
                        raise ConflictError("This Idempotency-Key was used for other events.")
                    return None
                now = time.time()
                newest = db.execute(
                    "INSERT INTO batches VALUES (NULL, ?, ?, ?)", [key, content, now]
                ).lastrowid
                db.execute("DELETE FROM batches WHERE time < ?", [now - RETRY_DAYS * DAY])
                db.execute("DELETE FROM batches WHERE number <= ? - ?", [newest, MOST_BATCHES_KEPT])
            db.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
            return self._last_number()

    def _last_number(self) -> int:
        """It never goes back, even when the newest events are erased."""
        return self._db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0]

    def events(self) -> tuple[Events | None, int]:
        """All the events, and the number of the last."""
        with self._using() as db:
            numbered, last = db.execute("SELECT * FROM events").fetchall(), self._last_number()
        return as_events([row[1:] for row in numbered]) if numbered else None, last

    def rating_range(self) -> Array:
        with self._using() as db:
            return np.array(
                db.execute("SELECT min(rating), max(rating) FROM events").fetchone(), float
            )

    def compact(self, through: int) -> None:
        """Merge the events up to a number into one row per pair."""
        with self._using() as db:
            old = db.execute("SELECT * FROM events WHERE number <= ?", [through]).fetchall()
            if not old:
                return
            events = merging.merged(as_events([row[1:] for row in old]))
            ids = (
                events.users.take(events.user).to_pylist(),
                events.items.take(events.item).to_pylist(),
            )
            values = (merging.column(events, name).tolist() for name in Row._fields[2:])
            db.execute("DELETE FROM events WHERE number <= ?", [through])
            db.executemany(
                "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)",
                zip(range(through - len(events) + 1, through + 1), *ids, *values, strict=True),
            )

    def hidden(self) -> list[str]:
        with self._using() as db:
            return [item for (item,) in db.execute("SELECT item FROM hidden ORDER BY item")]

    def hide(self, item: str, hidden: bool) -> None:
        with self._using() as db:
            change = (
                "INSERT OR IGNORE INTO hidden VALUES (?)"
                if hidden
                else "DELETE FROM hidden WHERE item = ?"
            )
            db.execute(change, [item])

    def erasures(self) -> Erasures:
        by_salt: dict[str, dict[str, float]] = {}
        with self._using() as db:
            for salt, mark, until in db.execute("SELECT * FROM erasures ORDER BY rowid"):
                by_salt.setdefault(salt, {})[mark] = until
        return Erasures(by_salt)

    def erase(self, erasures: Erasures, user: str | None = None) -> None:
        """Record erasures and delete the events that they bar. Naming the user spares a search."""
        with self._using() as db:
            if user is not None:
                db.execute("DELETE FROM events WHERE user = ?", [user])
            for kind in ("user", "item") if user is None else ():
                ids = [each for (each,) in db.execute(f"SELECT DISTINCT {kind} FROM events")]
                for each, until in zip(ids, erasures.times(kind, ids).tolist(), strict=True):
                    if not np.isnan(until):  # An event may be dated up to a day ahead.
                        barred = f"DELETE FROM events WHERE {kind} = ? AND time <= ?"
                        db.execute(barred, [each, until + DAY])
            for salt, times in erasures.by_salt.items():
                marks = ((salt, *mark) for mark in times.items())
                db.executemany("INSERT OR REPLACE INTO erasures VALUES (?, ?, ?)", marks)

    def scrub(self) -> None:
        """Rewrite the file and empty its journal, so that no deleted byte is left in either."""
        with self._using(transaction=False) as db:
            db.execute("VACUUM")
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

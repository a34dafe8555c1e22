"""A model and its log, kept in step.

The model file never takes in logged events. What is served is that file plus the log, so the file
can be replaced at any time with no event lost or counted twice.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache
from typing import Any

import numpy as np

from alsoliked.errors import DataError, Error, FileError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.ids import other_spelling
from alsoliked.likes.kind_words import Vocabulary
from alsoliked.likes.matrix_builder import rows_of
from alsoliked.likes.spellings import key_of
from alsoliked.queries.engine import Engine
from alsoliked.reading.values.texts import is_gap
from alsoliked.server.batches import Batch, rejection
from alsoliked.server.source import Source
from alsoliked.snapshot import Snapshot
from alsoliked.store import files, posted
from alsoliked.store.log import Log
from alsoliked.store.logged_rows import Row
from alsoliked.text import quoted
from alsoliked.training.fit import check_scale
from alsoliked.training.forget import erased_name, erasure_times
from alsoliked.training.recent_histories import RecentHistories
from alsoliked.training.update import purged, with_logged

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 5


class Live:
    def __init__(
        self, source: str, given: Mapping[str, Any], log_path: str, say: Callable[[str], None]
    ) -> None:
        self._say = say
        self._refreshing, self._stopping = threading.Lock(), threading.Event()
        self._erased_at: dict[str, float] = {}
        self._stale = False  # Whether the engine lacks a model that has been taken up.
        self._scrubbed_of = Erasures()  # Empty at first, as a kill may have cut a scrub short.
        self._is_failing = False  # Whether the last background work failed.
        self._without_log = False  # Whether the last refit had to leave the logged events out.
        self.refreshes = self.failures = 0
        with ExitStack() as held:
            refusal = f"Another service is using the event log {log_path}."
            held.enter_context(files.locked(log_path, "served", refusal))
            self._source = Source(source, given, log_path)
            self.log = held.enter_context(Log.writing(log_path))
            self._source.note_log()
            self._take_erasures()  # If they cannot be read, nothing is served.
            snapshot = self._source.snapshot
            self._serve(RecentHistories(snapshot, snapshot), self.log.hidden())
            self._refresh()
            self._held = held.pop_all()

    def _serve(self, recent: RecentHistories, hidden: frozenset[str]) -> None:
        """A request takes `engine` once, and so sees all of a change or none of it."""
        self.recent, self.hidden = recent, hidden
        self.engine = Engine(recent.snapshot, recent, hidden, recent.erasing)

    @property
    def waiting(self) -> int:
        """The events that the neighbours do not reflect yet."""
        return sum(map(len, list(self.recent.pending.values())))

    @property
    def is_degraded(self) -> bool:
        return self._without_log or self._source.is_refused or self._is_failing

    def add(self, batch: Batch) -> dict[str, Any]:
        """Keep a batch. It is on disk, and shapes its users' requests, when this returns."""
        with self.log.lock:
            rows = _as_logged(self.recent, batch.rows)
            _check_ratings(self.recent.base, rows)
            _check_kinds(self.recent.base, rows)
            rows, number = self.log.append(rows, batch.key, batch.content)
            if number is not None:
                by_user: dict[str, list[Row]] = {}
                for row in rows:
                    by_user.setdefault(row.user, []).append(row)
                for user, own_rows in by_user.items():
                    self.recent.add(user, own_rows, number)
        return {
            "accepted": len(rows),
            "erased": len(batch.rows) - len(rows),
            "repeated": number is None,
        }

    def hide(self, given: str) -> dict[str, Any]:
        with self.log.lock:
            item = given if given in self.hidden else self.recent.item_id(given)
            self.log.hide(item)
            return self._hiding(item, self.hidden | {item})

    def restore(self, given: str) -> dict[str, Any]:
        with self.log.lock:
            hidden = self.hidden
            item = given if given in hidden else self.recent.item_id(given)
            ids = self.recent.likes.items
            alike = other_spelling(item), key_of(item, ids.ignore_case)
            others = (
                each for each in hidden if each in alike or key_of(each, ids.ignore_case) in alike
            )
            same = {item, *(each for each in others if ids.find(each) == ids.find(item))}
            self.log.restore(sorted(same))
            return self._hiding(item, hidden - same)

    def _hiding(self, item: str, hidden: frozenset[str]) -> dict[str, Any]:
        self._serve(self.recent, hidden)
        found = self.recent.likes.items.find(item) >= 0
        return {"item": item, "hidden": item in hidden, "found": found}

    def erase(self, given: str) -> dict[str, Any]:
        """Stop using a user's history at once, and return when no file of ours holds it."""
        with self.log.lock:
            recent, likes = self.recent, self.recent.likes
            user, index = recent.user_id(given), np.array([likes.users.find(given)])
            rows = self.log.rows(self.log.last_number(), user, likes.users.ignore_case)
            logged = [row.value("time") for row in rows]
            dated = erasure_times(rows_of(likes, index[index >= 0]), "user", index)
            name, known = erased_name(likes.users, user), self.log.erasures()
            self.log.erase(
                known.adding("user", {name: float(max([*dated, *logged]))}, likes.users.ignore_case)
            )
            self._erased_at[user] = time.monotonic()
            self._serve(self.recent.with_erased(user), self.hidden)
        try:
            with self._refreshing:
                if user in self.recent.erasing:  # Unless a refresh for another erasure saw to it.
                    self._refresh()
                self._purge_files()
        except Error as error:
            raise FileError(
                f"The erasure is recorded and in force, but the files are not purged yet, and "
                f"will be tried again: {error}"
            ) from None
        return {"user": user, "found": bool(index[0] >= 0 or logged)}

    def _refresh(self) -> None:
        """Swap in a model of the source and the log as they now are."""
        self._stale, source = True, self._source
        if source.is_replaced:
            self._take_replacement()
        self._attempt(self._take_erasures)
        with self.log.lock:
            erasures, erased_at = self.log.erasures(), dict(self._erased_at)
        source.snapshot = base = purged(source.snapshot, erasures)
        self._attempt(self._purge_files)
        through = self.log.last_number()
        snapshot = self._with_log(base, self.log.rows(through))
        with self.log.lock:
            # Somebody erased again since this refresh began is not done with.
            done = frozenset(user for user, at in erased_at.items() if self._erased_at[user] == at)
            self._erased_at = {user: at for user, at in self._erased_at.items() if user not in done}
            self._serve(self.recent.since(snapshot, base, through, done), self.hidden)
            self._stale = False
        self.refreshes += 1

    def _with_log(self, base: Snapshot, rows: list[Row]) -> Snapshot:
        """Events that cannot be fitted, such as a bot's, stop neither a start nor an erasure."""
        try:
            snapshot, self._without_log = with_logged(base, rows), False
        except (Error, MemoryError) as error:
            self._fail(f"Serving without the logged events, which are kept: {error}")
            snapshot, self._without_log = base, True
        return snapshot

    def _take_erasures(self) -> None:
        """Bring those that were made elsewhere into the log, which has all that are in force."""
        self.log.erase(self._source.snapshot.erasures)
        self.log.erase(self._source.recorded_erasures())

    def _purge_files(self) -> None:
        erasures = self.log.erasures()
        if erasures != self._scrubbed_of:
            self.log.scrub()
            self._scrubbed_of = erasures
        self._source.purge(erasures)

    def _take_replacement(self) -> None:
        try:
            self._source.take_replacement()
        except Error as error:
            self._fail(f"Keeping the earlier model: {error}")
        else:
            self._say(f"Loaded the new {self._source.path}.")

    def _fail(self, message: str) -> None:
        self.failures += 1
        self._say(message)

    def _attempt(self, work: Callable[[], None]) -> bool:
        try:
            work()
        except Exception as error:  # Whatever it was, the last good model still serves.
            self._fail(f"Background work failed, and will be tried again: {error}")
            return False
        return True

    def keep_fresh(self, seconds: float) -> None:
        """Refresh whenever there is cause, until `close`. Run this on a thread of its own."""
        due = time.monotonic() + seconds

        def catch_up() -> None:
            nonlocal due
            if self._source.has_new_records:
                self._take_erasures()
            erased = self.log.erasures() - self.recent.base.erasures
            urgent = self._stale or erased or self.recent.erasing or self._source.is_replaced
            if urgent or (self.recent.pending and time.monotonic() >= due):
                self._refresh()
                due = time.monotonic() + seconds
            self._purge_files()

        while not self._stopping.wait(min(_POLL_SECONDS, max(seconds, 0.05))):
            with self._refreshing:
                self._is_failing = not self._attempt(catch_up)
            self._stopping.wait(_RETRY_SECONDS if self._is_failing else 0)

    def close(self) -> None:
        self._stopping.set()
        self._held.close()


def _as_logged(recent: RecentHistories, rows: list[Row]) -> list[Row]:
    """With their ids as the model spells them, and what the model has of each pair."""
    likes, logged = recent.base.likes, []

    @cache
    def found(kind: str, given: str) -> tuple[str, int]:
        """An id's spelling, and its index in the model without the log."""
        ids = likes.users if kind == "user" else likes.items
        if (index := ids.find(given)) >= 0:
            return str(ids.values.at(index)), index
        if is_gap(given, recent.base.summary.has_numbers_for(kind)):
            raise DataError(f"The {kind} {quoted(given)} stands for a missing value.")
        # A new user is logged in the case given, which is the one that an older erasure names.
        return recent.spelled(recent.likes.users, given) if kind == "user" else recent.item_id(
            given
        ), -1

    for place, row in enumerate(rows):
        try:
            user, user_index = found("user", row.user)
            item, item_index = found("item", row.item)
        except Error as error:
            raise rejection(place, error) from None
        last, count = posted.known_of_pair(likes, user_index, item_index)
        logged.append(row._replace(user=user, item=item, known_time=last, known_count=count))
    return logged


def _check_ratings(base: Snapshot, rows: list[Row]) -> None:
    """Refuse ratings that do not suit the model."""
    ratings = np.array([row.value("rating") for row in rows], np.float64)
    if base.likes.scale:
        base.likes.scale.check(ratings)
    check_scale(base.settings, np.fmin.reduce(ratings, initial=0))


def _check_kinds(base: Snapshot, rows: list[Row]) -> None:
    vocabulary = Vocabulary.for_posted(base.likes.histories.rules.kinds, base.summary)
    words = [row.value("kind") or "" for row in rows]
    for word in dict.fromkeys(words):
        if vocabulary.bit(word) is None:
            problem = (
                f"The kind {quoted(word)} is not known. Give the model its weight with `kinds`."
            )
            raise rejection(words.index(word), DataError(problem))

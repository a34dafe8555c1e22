"""A model and its log, kept in step.

The model file never takes in logged events. What is served is that file plus the log, so the file
can be replaced at any time with no event lost or counted twice.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from alsoliked import files
from alsoliked.arrays import Array
from alsoliked.errors import Error, FileError
from alsoliked.likes import merging
from alsoliked.model import container, editing, fitting, opening
from alsoliked.model.fitted import Fitted
from alsoliked.model.model import fit_without, load
from alsoliked.reading.events import Account, Reading
from alsoliked.server.batches import Batch
from alsoliked.server.log import Log, as_events
from alsoliked.server.view import View

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 5
_FEWEST_TO_COMPACT = 1000


class Live:
    def __init__(
        self, source: str, options: Mapping[str, Any], log_path: str, say: Callable[[str], None]
    ) -> None:
        self._say = say
        self._path = source if container.is_model(source) else None
        self._stamp = self._file_stamp()
        saved = opening.open_source(source, options, mapped=False) if self._path else None
        self.log = Log(log_path)
        self._refreshing, self._stopping = threading.Lock(), threading.Event()
        self._erasures = self.log.erasures()
        self._erased_at: dict[str, float] = {}
        self._stale = False  # Whether the view lacks a model that has been taken up.
        # Whether a file may still hold an erased id, as it can after a kill.
        self._unpurged = bool(self._erasures)
        self.refreshes = self.failures = 0
        try:
            self._base = saved or fit_without(self._erasures, source, dict(options))
            self.view = View(self._base._fitted, hidden=frozenset(self.log.hidden()))
            self._refresh()
        except BaseException:
            self.log.close()
            raise

    @property
    def waiting(self) -> int:
        """The events that the neighbours do not reflect yet."""
        return sum(map(len, list(self.view.pending.values())))

    def add(self, batch: Batch) -> dict[str, Any]:
        """Keep a batch. It is on disk, and shapes its users' requests, when this returns."""
        ratings, view = np.array([row.rating for row in batch.rows], np.float64), self.view
        rows = [
            row._replace(user=view.user_id(row.user), item=view.item_id(row.item))
            for row in batch.rows
        ]
        with self.log.lock:
            _check_ratings(self._base._fitted, ratings)
            if self._erasures and any(batch.dated):
                barred = self._erasures.barred(as_events(rows))[0] & batch.dated
                rows = list(compress(rows, ~barred))
            number = self.log.append(rows, batch.key, batch.content)
            if number is not None:
                by_user: dict[str, list[Any]] = {}
                for row in rows:
                    by_user.setdefault(row.user, []).append((number, row))
                for user, more in by_user.items():
                    self.view.pending[user] = (*self.view.pending.get(user, ()), *more)
        return {
            "accepted": len(rows),
            "erased": len(batch.rows) - len(rows),
            "repeated": number is None,
        }

    def hide(self, given: str, hidden: bool) -> dict[str, Any]:
        with self.log.lock:
            item = given if given in self.view.hidden else self.view.item_id(given)
            self.log.hide(item, hidden)
            items = self.view.hidden | {item} if hidden else self.view.hidden - {item}
            self.view = replace(self.view, hidden=items)
        return {
            "item": item,
            "hidden": hidden,
            "found": self.view.fitted.likes.items.find(item) >= 0,
        }

    def erase(self, given: str) -> dict[str, Any]:
        """Stop using a user's history at once, and return when no file of ours holds it."""
        with self.log.lock:
            view = self.view
            user, index = view.user_id(given), view.fitted.likes.users.find(given)
            history = view.fitted.likes.histories.of_users(np.array([index]))
            waiting = [row.time for _, row in view.pending.get(user, ())]
            until = max([editing.erasure_time(history.values), *waiting])
            erasures = self._erasures.adding("user", {user: until})
            self.log.erase(erasures - self._erasures, user)
            self._erasures, self._erased_at[user] = erasures, time.monotonic()
            pending = {other: rows for other, rows in view.pending.items() if other != user}
            self.view = replace(view, pending=pending, erasing=view.erasing | {user})
        try:
            with self._refreshing:
                if user in self.view.erasing:  # Unless a refresh for another erasure saw to it.
                    self._refresh()
                self._purge_files()
        except Error as error:
            raise FileError(
                f"The erasure is recorded and in force, but the files are not purged yet, and "
                f"will be tried again: {error}"
            ) from None
        return {"user": user, "found": index >= 0 or bool(waiting)}

    def _refresh(self) -> None:
        """Swap in a model of the source and the log as they now are."""
        self._stale = True
        if self._file_stamp() != self._stamp:
            self._take_replacement()
        with self.log.lock:
            if new := self._base._fitted.erasures - self._erasures:  # Made with `forget`.
                self.log.erase(new)
                self._erasures, self._unpurged = self._erasures | new, True
            erasures, erased_at = self._erasures, dict(self._erased_at)
        self._base = opening.without_erased(self._base, erasures)
        self._attempt(self._purge_files)
        fitted, (events, through) = self._base._fitted, self.log.events()
        repeats = 0
        if events is not None:
            pairs = merging.merged(events)
            reading = Reading(pairs, Account(int(merging.column(pairs, "count").sum())))
            fitted = editing.refit(fitted, editing.extended(editing.books_of(fitted), reading))
            repeats = len(events) - max(2 * len(pairs), _FEWEST_TO_COMPACT)
        with self.log.lock:
            # Somebody erased again since this refresh began is not done with.
            done = frozenset(user for user, at in erased_at.items() if self._erased_at[user] == at)
            self._erased_at = {user: at for user, at in self._erased_at.items() if user not in done}
            self._unpurged |= bool(erased_at)
            self.view, self._stale = self.view.since(fitted, through, done), False
        self.refreshes += 1
        if repeats > 0:
            self._attempt(lambda: self.log.compact(through))

    def _purge_files(self) -> None:
        if not self._unpurged:
            return
        erasures, path = self._erasures, self._path
        if path and os.path.exists(path) and erasures - opening.erasures_in(path):
            with files.locked(path):
                ours = self._base._came_from(path)
                # A replacement that was refused, or has only just come, is purged all the same.
                model = self._base if ours else load(path, mapped=False)
                opening.without_erased(model, erasures).save(path)
                self._stamp = self._file_stamp() if ours else self._stamp
        self.log.scrub()
        self._unpurged = False

    def _file_stamp(self) -> Any:
        try:
            status = os.stat(self._path or "")
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _take_replacement(self) -> None:
        self._stamp = self._file_stamp()
        self._unpurged |= bool(self._erasures)
        try:
            model = load(self._path or "", threads=self._base._fitted.threads, mapped=False)
            with self.log.lock:
                _check_ratings(model._fitted, self.log.rating_range())
                self._base = model
        except Error as error:
            self.failures += 1
            self._say(f"Keeping the earlier model: {error}")
        else:
            self._say(f"Loaded the new {self._path}.")

    def _attempt(self, work: Callable[[], None]) -> bool:
        try:
            work()
        except Exception as error:  # Whatever it was, the last good model still serves.
            self.failures += 1
            self._say(f"Background work failed, and will be tried again: {error}")
            return False
        return True

    def keep_fresh(self, seconds: float) -> None:
        """Refresh whenever there is cause, until `close`. Run this on a thread of its own."""
        due = time.monotonic() + seconds
        while not self._stopping.wait(min(_POLL_SECONDS, max(seconds, 0.05))):
            with self._refreshing:
                urgent = self._stale or self.view.erasing or self._file_stamp() != self._stamp
                fine = True
                if urgent or (self.view.pending and time.monotonic() >= due):
                    fine, due = self._attempt(self._refresh), time.monotonic() + seconds
                fine &= self._attempt(self._purge_files)
            self._stopping.wait(0 if fine else _RETRY_SECONDS)

    def close(self) -> None:
        self._stopping.set()
        self.log.close()


def _check_ratings(base: Fitted, ratings: Array) -> None:
    """Refuse ratings that a refresh could not take."""
    if base.likes.histories.scale:
        base.likes.histories.scale.check(ratings)
    fitting.check_scale(base.settings, np.fmin.reduce(ratings, initial=0))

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
from typing import Any

import numpy as np

from alsoliked import files, progress
from alsoliked.errors import Error, FileError
from alsoliked.likes import merging
from alsoliked.model import container, editing, fitting, lookup, opening
from alsoliked.model.fitted import Fitted
from alsoliked.model.model import Model, fit_without, load
from alsoliked.reading.events import Account, Events, Reading
from alsoliked.server.batches import Batch
from alsoliked.server.log import Log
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
        # A kill may have come between an erasure and the scrubbing that follows it.
        self._unscrubbed = bool(self._erasures)
        self._erased_at: dict[str, float] = {}
        self.refreshes = self.failures = 0
        try:
            self._base = saved or fit_without(self._erasures, source, dict(options))
            self.view = View(self._base._fitted, hidden=frozenset(self.log.hidden()))
            self.refresh()
        except BaseException:
            self.log.close()
            raise

    @property
    def waiting(self) -> int:
        """The events that the neighbours do not reflect yet."""
        return sum(map(len, list(self.view.pending.values())))

    def add(self, batch: Batch) -> dict[str, Any]:
        """Keep a batch. It is on disk, and shapes its users' requests, when this returns."""
        ratings = np.array([row.rating for row in batch.rows], np.float64)
        rows = [
            row._replace(
                user=self.view.known_as("user", row.user), item=self.view.known_as("item", row.item)
            )
            for row in batch.rows
        ]
        with self.log.lock:
            base = self._base._fitted
            if base.likes.histories.scale:
                base.likes.histories.scale.check(ratings)
            fitting.check_scale(base.settings, np.fmin.reduce(ratings, initial=0))
            if self._erasures and any(batch.dated):
                until = np.fmax(
                    *(
                        self._erasures.times(kind, [getattr(row, kind) for row in rows])
                        for kind in ("user", "item")
                    )
                )
                rows = [
                    row
                    for row, dated, last in zip(rows, batch.dated, until, strict=True)
                    if not (dated and row.time <= last)
                ]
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
            fitted = self.view.fitted
            index = -1 if given in self.view.hidden else lookup.find(fitted, fitted.items, given)
            item = given if index < 0 else str(fitted.likes.items.values.at(index))
            self.log.hide(item, hidden)
            items = self.view.hidden | {item} if hidden else self.view.hidden - {item}
            self.view = replace(self.view, hidden=items)
        return {"item": item, "hidden": hidden}

    def erase(self, given: str) -> dict[str, Any]:
        """Stop using a user's history at once, and return when no file of ours holds it."""
        with self.log.lock:
            view = self.view
            user, index = view.known_as("user", given), view.fitted.likes.users.find(given)
            until = editing.erasure_time(
                view.fitted.likes.histories.of_users(np.array([index])).values
            )
            erasures = self._erasures.adding("user", {user: until})
            self.log.erase(erasures - self._erasures, user)
            self._erasures, self._unscrubbed, self._erased_at[user] = (
                erasures,
                True,
                time.monotonic(),
            )
            pending = {other: rows for other, rows in view.pending.items() if other != user}
            self.view = replace(view, pending=pending, erasing=view.erasing | {user})
        with self._refreshing:
            if user in self.view.erasing:  # Unless a refresh for another erasure saw to it.
                try:
                    self._refresh()
                except Error as error:
                    raise FileError(
                        f"The erasure is recorded and in force, but the files are not purged yet, "
                        f"and will be tried again: {error}"
                    ) from None
        return {"user": user, "found": index >= 0 or user in view.pending}

    def refresh(self) -> None:
        with self._refreshing:
            self._refresh()

    def _refresh(self) -> None:
        with self.log.lock:
            erased_at = dict(self._erased_at)
        if self._file_stamp() != self._stamp:
            self._take_replacement()
        self._base = self._purged(self._base)
        events, through = self.log.events()
        fitted = self._with_events(self._base._fitted, events)
        with self.log.lock:
            # Somebody erased again since this refresh began is not done with.
            done = frozenset(user for user, at in erased_at.items() if self._erased_at[user] == at)
            self._erased_at = {user: at for user, at in self._erased_at.items() if user not in done}
            if self._unscrubbed:
                self.log.scrub()
                self._unscrubbed = False
            self.view = self.view.since(fitted, through, done)
        self.refreshes += 1
        if events is not None and len(events) > _FEWEST_TO_COMPACT:
            pairs = np.unique(events.user.astype(np.int64) << 32 | events.item)
            if len(events) > 2 * len(pairs):
                self.log.compact(through)

    def _file_stamp(self) -> Any:
        try:
            status = os.stat(self._path or "")
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _take_replacement(self) -> None:
        self._stamp = self._file_stamp()
        try:
            model = load(self._path or "", threads=self._base._fitted.threads, mapped=False)
            events, scale = self.log.events()[0], model._fitted.likes.histories.scale
            if scale and events is not None and events.rating is not None:
                scale.check(events.rating)
        except Error as error:
            self.failures += 1
            self._say(f"Keeping the earlier model: {error}")
            return
        self._base = model
        self._say(f"Loaded the new {self._path}.")

    def _purged(self, base: Model) -> Model:
        """Bring erasures from the model to the log, and from the log to the model and its file."""
        with self.log.lock:
            if new := base._fitted.erasures - self._erasures:
                self.log.erase(new)
                self._erasures, self._unscrubbed = self._erasures | new, True
            erasures = self._erasures
        purged = opening.without_erased(base, erasures)
        if purged is not base and self._path:
            with files.locked(self._path):
                # A replacement that was refused, or has only just come, is not ours to overwrite.
                if container.stated_checksum(self._path) in base._read_from.values():
                    purged.save(self._path)
                    self._stamp = self._file_stamp()
        return purged

    @staticmethod
    def _with_events(base: Fitted, events: Events | None) -> Fitted:
        if events is None:
            return base
        reading = Reading(events, Account(int(merging.column(events, "count").sum())))
        return editing.refit(base, editing.extended(editing.books_of(base), reading))

    def keep_fresh(self, seconds: float) -> None:
        """Refresh whenever there is cause, until `close`. Run this on a thread of its own."""
        due = time.monotonic() + seconds
        while not self._stopping.wait(min(_POLL_SECONDS, max(seconds, 0.05))):
            urgent = self.view.erasing or self._file_stamp() != self._stamp
            if urgent or (self.view.pending and time.monotonic() >= due):
                try:
                    with progress.shown_by(progress.silent):
                        self.refresh()
                except Exception as error:  # Whatever it was, the last good model still serves.
                    self.failures += 1
                    self._say(f"A refresh failed, and will be tried again: {error}")
                    self._stopping.wait(_RETRY_SECONDS)
                due = time.monotonic() + seconds

    def close(self) -> None:
        self._stopping.set()
        self.log.close()

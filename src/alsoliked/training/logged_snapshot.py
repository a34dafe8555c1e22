"""A snapshot as commands and programs open it: with what a service has logged for its file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from alsoliked.errors import OptionError
from alsoliked.likes.ids import Id, id_text
from alsoliked.options.reading import FilePath
from alsoliked.options.settings import FIT_OPTIONS, FitOptions, threads_in
from alsoliked.pickling import PickledByFields
from alsoliked.queries.engine import Engine
from alsoliked.snapshot import Snapshot
from alsoliked.store import container
from alsoliked.store.log_state import LogState
from alsoliked.store.sidecars import Sidecars, checked_path, checked_record
from alsoliked.training import saved_model

# What loads Numba is imported where it is used, so that a stored answer starts quickly.


@dataclass(frozen=True)
class LoggedSnapshot(PickledByFields):
    snapshot: Snapshot
    log: LogState = field(default_factory=LogState)

    @cached_property
    def engine(self) -> Engine:
        """With the log's hidden items, and without its events."""
        return Engine(self.snapshot, hidden=self.log.hidden)

    def engine_for(self, *users: Id | None) -> Engine:
        """With these users' logged events laid over their histories."""
        if not self.log.last:
            return self.engine
        names = [id_text(user) for user in users if user is not None]
        erasures, ignore_case = self.snapshot.erasures, self.snapshot.summary.ignore_case
        logged = {name: self.log.rows(erasures, name, ignore_case) for name in names}
        if not any(logged.values()):
            return self.engine
        ratings = (row.value("rating") for rows in logged.values() for row in rows)
        if self.snapshot.likes.scale is None and set(ratings) != {None}:
            return self.refitted_engine  # Everyone's ratings settle the scale.
        from alsoliked.training.recent_histories import RecentHistories

        histories = RecentHistories(self.snapshot, self.snapshot)
        for name in {histories.user_id(name): name for name in logged if logged[name]}.values():
            histories.add(name, logged[name])
        return self.engine.with_histories(histories)

    @cached_property
    def refitted_engine(self) -> Engine:
        """Refitted with every logged event, for the lists of everyone."""
        if not (rows := self.log.rows(self.snapshot.erasures)):
            return self.engine
        from alsoliked.training.update import with_logged

        return Engine(with_logged(self.snapshot, rows), hidden=self.log.hidden)


def open_model(
    path: FilePath, given: Mapping[str, Any], mapped: bool = False
) -> tuple[LoggedSnapshot, int]:
    """A saved model and its file's checksum, by the options threads, erasures and log."""
    sidecars = Sidecars.of(path, checked_path("log", given.get("log")))
    shared = checked_record(given.get("erasures"))
    snapshot, checksum = saved_model.load(path, sidecars, threads_in(given), mapped)
    if shared:
        snapshot = saved_model.without_erased(snapshot, sidecars, shared)
    return LoggedSnapshot(snapshot, LogState.of(sidecars)), checksum


def open_source(source: str, given: Mapping[str, Any], mapped: bool = False) -> LoggedSnapshot:
    """A saved model; or data, for which each query works out only the rows that it needs."""
    if container.is_model(source):
        refuse_settled(source, given)
        return open_model(source, given, mapped)[0]
    from alsoliked.training.fit import snapshot_from_data

    log = LogState.of(Sidecars.of(source, checked_path("log", given.get("log"))))
    return LoggedSnapshot(snapshot_from_data(source, FitOptions.of(given), log.erasures), log)


def refuse_settled(source: str, given: Mapping[str, Any]) -> None:
    if settled := sorted((given.keys() & FIT_OPTIONS.keys()) - {"threads", "erasures"}):
        cure = ", or run update" if settled[0] == "catalogue" else ""
        raise OptionError(
            f"{source} is a saved model, so `{settled[0]}` is already settled. To change it, fit "
            f"again from the data{cure}."
        )

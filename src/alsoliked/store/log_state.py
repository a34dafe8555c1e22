"""What a service has logged for a model, as commands and programs see it."""

from __future__ import annotations

import os
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

from alsoliked.errors import Notice, OptionError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.ids import without_point
from alsoliked.likes.spellings import folded
from alsoliked.store.log import Log
from alsoliked.store.logged_rows import MOST_AHEAD, Row, as_events
from alsoliked.store.sidecars import Sidecars

_FEW_USERS = 20


@dataclass
class LogState:
    """The log as it was when the model was opened, so that the model's answers do not change."""

    sidecars: Sidecars = field(default_factory=Sidecars)
    log: str | None = None
    hidden: frozenset[str] = frozenset()
    last: int = 0  # The number of its last event; 0 if it has none.
    erasures: Erasures = field(default_factory=Erasures)  # Those that it has been purged of.
    _asked: int = field(default=0, init=False)

    @staticmethod
    def of(sidecars: Sidecars) -> LogState:
        logs = sidecars.logs()
        if sidecars.named_log and sidecars.named_log not in logs:
            raise OptionError(f"There is no event log {sidecars.named_log} (`log`).")
        last = sidecars.named_log or sidecars.last_named_log()
        if last and last not in logs:
            message = f"The event log {last} is gone. If it has moved, name it with `log`."
            warnings.warn(message, Notice, stacklevel=2)
        if not logs:
            return LogState(sidecars)
        with Log.reading(logs[-1]) as log:
            return LogState(sidecars, logs[-1], log.hidden(), log.last_number(), log.erasures())

    @cached_property
    def _users(self) -> frozenset[str]:
        with Log.reading(self.log or "") as log:
            return frozenset(folded(without_point(each)) for each in log.ids("user"))

    def _may_have(self, user: str) -> bool:
        """A command asks about a user or two. A program that asks about many gets them listed."""
        self._asked += 1
        return self._asked <= _FEW_USERS or folded(without_point(user)) in self._users

    def rows(
        self, erasures: Erasures, user: str | None = None, ignore_case: bool = False
    ) -> list[Row]:
        """The events that no erasure bars: all of them, or one user's."""
        if not (self.log and self.last):
            return []
        if not os.path.isfile(self.log):
            message = f"The event log {self.log} is gone, so answers lack its events."
            warnings.warn(message, Notice, stacklevel=2)
            return []
        if user is not None and not self._may_have(user):
            return []
        with Log.reading(self.log) as log:
            rows = log.rows(self.last, user, ignore_case)
        if not rows or not (new := erasures - self.erasures):
            return rows
        return list(compress(rows, ~new.erased_in(as_events(rows), MOST_AHEAD)[0]))

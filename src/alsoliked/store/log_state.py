"""What a service has logged for a model, as commands and programs see it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

from alsoliked.errors import Notice, OptionError
from alsoliked.likes.erasures import Erasures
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
            return frozenset(log.ids("user"))

    def _may_have(self, spellings: Sequence[str]) -> bool:
        """A command asks about a user or two. A program that asks about many gets them listed."""
        self._asked += 1
        return self._asked <= _FEW_USERS or not self._users.isdisjoint(spellings)

    def rows(self, erasures: Erasures, spellings: Sequence[str] = ()) -> list[Row]:
        """The events that no erasure bars: all, or those of the user with these spellings."""
        if not (self.log and self.last):
            return []
        if not os.path.isfile(self.log):
            message = f"The event log {self.log} is gone, so answers lack its events."
            warnings.warn(message, Notice, stacklevel=2)
            return []
        if spellings and not self._may_have(spellings):
            return []
        with Log.reading(self.log) as log:
            rows = log.rows(self.last, spellings)
        if not rows or not (new := erasures - self.erasures):
            return rows
        return list(compress(rows, ~new.erased_in(as_events(rows), MOST_AHEAD)[0]))

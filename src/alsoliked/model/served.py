"""What a service has logged for a model, as commands and programs see it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from itertools import compress

from alsoliked.errors import OptionError
from alsoliked.likes.ids import without_point
from alsoliked.store.companions import Companions
from alsoliked.store.erasures import Erasures
from alsoliked.store.log import Log
from alsoliked.store.logged_rows import MOST_AHEAD, Row, as_events


@dataclass(frozen=True)
class Served:
    """The log as it was when the model was opened, so that the model's answers do not change."""

    companions: Companions = field(default_factory=Companions)
    log: str | None = None
    hidden: frozenset[str] = frozenset()
    last: int = 0  # The number of its last event; 0 if it has none.

    @staticmethod
    def of(companions: Companions) -> Served:
        if companions.named_log and not os.path.isfile(companions.named_log):
            raise OptionError(f"There is no event log {companions.named_log} (`log`).")
        if not (logs := companions.logs()):
            return Served(companions)
        with Log.reading(logs[-1]) as log:
            return Served(companions, logs[-1], log.hidden(), log.last_number())

    def rows(self, erasures: Erasures, user: str | None = None) -> list[Row]:
        """The events that no erasure bars: all of them, or one user's."""
        if not (self.log and self.last and os.path.isfile(self.log)):
            return []
        with Log.reading(self.log) as log:
            rows = log.rows(self.last, user)
            new = erasures - log.erasures() if rows and erasures else None
        if not new:
            return rows
        return list(compress(rows, ~new.barred(as_events(rows), MOST_AHEAD)[0]))

    def never_logged(self, kind: str, ids: list[str]) -> list[str]:
        """The users or items that no log of the source has an event of."""
        for path in self.companions.logs() if ids else ():
            with Log.reading(path) as log:
                logged = set(map(without_point, log.ids(kind)))
            ids = [each for each in ids if without_point(each) not in logged]
        return ids

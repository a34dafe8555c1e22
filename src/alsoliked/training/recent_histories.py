"""Users' histories with the events that were logged after the snapshot laid over them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from alsoliked.arrays import INDEX, one_row
from alsoliked.buffers import arrow
from alsoliked.likes.events import Events
from alsoliked.likes.histories import Histories
from alsoliked.likes.ids import id_text, other_spelling, shown_id, without_point
from alsoliked.likes.index import Index
from alsoliked.likes.matrix_builder import rows_of
from alsoliked.likes.pairs import merged_pairs, stacked_events
from alsoliked.likes.spellings import key_of
from alsoliked.queries.histories import History, StoredHistories
from alsoliked.queries.lookup import refuse_title
from alsoliked.results.history import Held
from alsoliked.snapshot import Snapshot
from alsoliked.store.logged_rows import Row
from alsoliked.training.update import logged_additions

# A user's events that the snapshot lacks, each with the number that its batch ended on.
Waiting = tuple[tuple[int, Row], ...]


class RecentHistories(StoredHistories):
    """`snapshot` has the events that have been taken in, and `base` has no logged event.

    erasing: users who are erased, but are still in `snapshot`.
    """

    def __init__(
        self, snapshot: Snapshot, base: Snapshot, erasing: frozenset[str] = frozenset()
    ) -> None:
        super().__init__(snapshot.likes)
        self.snapshot, self.base, self.erasing = snapshot, base, erasing
        self.pending: dict[str, Waiting] = {}
        self._overlays: dict[str, tuple[Waiting, Histories]] = {}

    def add(self, user: str, rows: Iterable[Row], number: int = 0) -> None:
        user = self.user_id(user)
        self.pending[user] = (*self.pending.get(user, ()), *((number, row) for row in rows))

    def with_erased(self, user: str) -> RecentHistories:
        histories = RecentHistories(self.snapshot, self.base, self.erasing | {user})
        histories.pending = {other: rows for other, rows in self.pending.items() if other != user}
        return histories

    def since(
        self, snapshot: Snapshot, base: Snapshot, through: int, erased: frozenset[str]
    ) -> RecentHistories:
        """Over a snapshot that has the events up to a number, and lacks some erased users."""
        histories = RecentHistories(snapshot, base, self.erasing - erased)
        for user, waiting in self.pending.items():
            if later := tuple(each for each in waiting if each[0] > through):
                histories.pending[histories.user_id(user)] = later
        return histories

    def find(self, user: object) -> History | None:
        if not self.pending and not self.erasing:
            return super().find(user)
        name = self.user_id(user)
        if name not in self.pending:
            return None if name in self.erasing else super().find(user)
        index, waiting = self.likes.users.find(name), self.pending[name]
        made_from, overlay = self._overlays.get(name, ((), None))
        if overlay is None or made_from is not waiting:
            overlay = self._overlaid(name, waiting, keeps_new=False).history
            self._overlays[name] = waiting, overlay
        return History(overlay, 0, index)

    def whole(self, user: object) -> Held:
        name = self.user_id(user)
        if waiting := self.pending.get(name):
            return self._overlaid(name, waiting, keeps_new=True)
        return super().whole(user)

    def newly_had(self, item: int) -> list[int]:
        name, pending = str(self.likes.items.values.at(item)), list(self.pending.items())
        users = (user for user, waiting in pending if any(row.item == name for _, row in waiting))
        found = filter(None, map(self.find, users))
        return [
            each.user
            for each in found
            if each.user >= 0 and item in each.histories.seen.row(each.row)
        ]

    def unknown(self, user: object) -> str:
        """A client of the service is told of nobody else."""
        return f"There is no user {shown_id(user)}."

    def user_id(self, user: object) -> str:
        """An id in the spelling that the snapshot, or failing that the log, has for it."""
        users = self.likes.users
        name = self.spelled(users, user)
        if users.find(name) >= 0:
            return name
        name = key_of(name, users.ignore_case)
        other = other_spelling(name) if name not in self.pending else None
        return other if other in self.pending else name

    def item_id(self, item: str) -> str:
        """The same for an item that is to be written. A title is refused."""
        if self.likes.items.find(item) < 0:
            refuse_title(self.likes.items, item)
        return self.spelled(self.likes.items, item)

    def spelled(self, index: Index, given: object) -> str:
        """A new id is read as it would be in an update: among numbers, 7.0 is 7."""
        if (found := index.find(given)) >= 0:
            return str(index.values.at(found))
        text = id_text(given)
        return without_point(text) if self.snapshot.summary.has_numbers_for(index.kind) else text

    def _overlaid(self, name: str, waiting: Waiting, keeps_new: bool) -> Held:
        """One user's stored rows, merged with some events.

        An item that is new to the snapshot has no neighbours until the next refresh.
        """
        rules, items = self.likes.histories.rules, self.likes.items
        user = -1 if name in self.erasing else self.likes.users.find(name)
        old = rows_of(self.likes, np.array([user] if user >= 0 else [], np.int64))
        new, scale = logged_additions(self.base, [row for _, row in waiting], rules.scale)
        index, unknown = items.find_all(new.items.to_pylist()), []
        if keeps_new:
            unknown = new.items.filter(index < 0).to_pylist()
            index[index < 0] = len(items) + np.arange(len(unknown))
        item = index[new.item]
        both = stacked_events(old, replace(new, item=item.astype(INDEX)).take(item >= 0))
        if len(both) == len(old):
            return Held(self.likes.histories.of_users(np.array([user])), both, unknown)
        had, codes = np.unique(both.item, return_inverse=True)
        nobody = np.zeros(len(both), INDEX)
        events = Events(new.users[:1], arrow(had), nobody, codes.astype(INDEX), both.values)
        values = merged_pairs(events).values
        return Held(Histories.of(one_row(had), values, replace(rules, scale=scale)), both, unknown)

"""Whose likes a query starts from: a stored user's, or nobody's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from alsoliked.errors import UnknownIdError
from alsoliked.likes.histories import Histories
from alsoliked.likes.ids import Id
from alsoliked.likes.matrix import Likes
from alsoliked.queries.lookup import Lookup
from alsoliked.results.history import Held


@dataclass(slots=True)
class History:
    """One row of some histories."""

    histories: Histories
    row: int
    user: int  # Whose it is, as an index; -1 for somebody who has none.

    def as_one_row(self) -> Histories:
        return self.histories.of_users(np.array([self.row]))


class StoredHistories:
    """Gives the engine each user's history, as the snapshot has it."""

    def __init__(self, likes: Likes) -> None:
        self.likes = likes

    def find(self, user: object) -> History | None:
        index = self.likes.users.find(user)
        return History(self.likes.histories, index, index) if index >= 0 else None

    def require(self, user: object) -> History:
        history = self.find(user)
        if history is None:
            raise UnknownIdError(self.unknown(user))
        return history

    def whole(self, user: object) -> Held:
        from alsoliked.likes.matrix_builder import rows_of  # It loads Numba.

        history = self.require(user)
        return Held(history.as_one_row(), rows_of(self.likes, np.array([history.user])), ())

    def newly_had(self, item: int) -> list[int]:
        """The snapshot's users who have had an item since it was made."""
        return []

    def unknown(self, user: object) -> str:
        return Lookup(self.likes.users).unknown(user)

    def user_id(self, user: object) -> Id:
        """A known user's id, as it is kept."""
        return self.likes.users.values.at(self.likes.users.find(user))

"""Each user's own items to leave out, such as those of last week's mail."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import INDEX, Array, Rows, marks_at, starts
from alsoliked.likes.id_codes import as_text, places_among, without_points
from alsoliked.likes.ids import Column
from alsoliked.likes.index import Index
from alsoliked.likes.spellings import keys_of, places_however_spelled


@dataclass(frozen=True)
class OwnExclusions:
    """Users go by their ids, since one who is new to the model may have had a mail too."""

    users: Index
    items: Rows  # A row for each of those, and an empty one for anybody else.

    @staticmethod
    def of(users: pa.Array, user: Array, item: Array, ignore_case: bool) -> OwnExclusions:
        """From pairs of a place among some ids, which may repeat, and an item's index."""
        keys = without_points(keys_of(as_text(users), ignore_case))
        distinct = keys.unique()
        user = places_among(distinct, keys)[user]
        start = starts(np.bincount(user, minlength=len(distinct) + 1))
        ascending = np.array(pc.sort_indices(distinct), np.int64)
        index = Index(Column.of(distinct), ascending, "user", 0, None, ignore_case)
        return OwnExclusions(
            index, Rows(start, item[np.argsort(user, kind="stable")].astype(INDEX))
        )

    def places(self, users: pa.Array) -> Array:
        """For each id, its row of `items`."""
        found = places_however_spelled(self.users.values.arrow, users, self.users.ignore_case)
        return np.where(found < 0, len(self.users), found)

    def users_not_at(self, places: Array) -> list[str]:
        """The ids of those whose rows are not among some `places`."""
        is_found = marks_at(places, self.items.height)[: len(self.users)]
        return self.users.values.arrow.filter(~is_found).to_pylist()

    def of_user(self, user: object) -> Rows:
        found = -1 if user is None else self.users.find(user)
        return self.items.take(np.array([found if found >= 0 else len(self.users)]))

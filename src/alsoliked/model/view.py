"""The model as a request sees it: with the newest events, hidden items and erasures laid over."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, Rows
from alsoliked.buffers import arrow
from alsoliked.errors import OptionError, UnknownIdError
from alsoliked.likes.events import Events
from alsoliked.likes.histories import Histories
from alsoliked.likes.ids import id_text, other_spelling, without_point
from alsoliked.likes.pairs import merged_pairs, stacked_events
from alsoliked.model import editing, lookup, predicting, recommending, similar
from alsoliked.model.fitted import Fitted, Side
from alsoliked.model.results import Recommendation, Results, SimilarUser
from alsoliked.model.settings import Query
from alsoliked.similarity.comparer import compare
from alsoliked.store.logged_rows import Row

# Each user's events that the model does not have yet, with the number that their batch ended on.
Pending = dict[str, tuple[tuple[int, Row], ...]]


@dataclass(frozen=True)
class View:
    fitted: Fitted  # With the events that have been taken in, and withholding the two sets below.
    base: Fitted  # Without any logged event.
    pending: Pending = field(default_factory=dict)  # Grows in place; all else is replaced.
    hidden: frozenset[str] = frozenset()
    erasing: frozenset[str] = frozenset()  # Users who are erased, but are still in `fitted`.
    _overlays: dict[str, tuple[Any, Histories]] = field(default_factory=dict, init=False)

    def changed(self, **changes: Any) -> View:
        view = replace(self, **changes)
        return replace(view, fitted=view.fitted.withholding(view.hidden, view.erasing))

    def user_id(self, given: str) -> str:
        """An id in the spelling that the model, or failing that the log, has for it."""
        user = self._spelled(self.fitted.users, given)
        other = other_spelling(user) if user not in self.pending else None
        return other if other in self.pending and self.fitted.users.ids.find(user) < 0 else user

    def item_id(self, given: str) -> str:
        """The same for an item that is to be written. A title is refused."""
        if self.fitted.items.ids.find(given) < 0:
            lookup.refuse_title(self.fitted, given)
        return self._spelled(self.fitted.items, given)

    def _spelled(self, side: Side, given: str) -> str:
        """A new id is read as it would be in an update: among numbers, 7.0 is 7."""
        if (index := side.ids.find(given)) >= 0:
            return str(side.ids.values.at(index))
        text = id_text(given)
        return without_point(text) if self.fitted.summary.has_numbers_for(side.kind) else text

    def _live(self, user: str) -> tuple[Histories, int] | None:
        """A user's one row and index, where the model's own row is out of date."""
        if not self.pending and not self.erasing:
            return None
        user = self.user_id(user)
        waiting = self.pending.get(user, ())
        if not waiting and user not in self.erasing:
            return None
        index = self.fitted.likes.users.find(user)
        made_from, history = self._overlays.get(user, (None, None))
        if history is None or made_from is not waiting:
            history = self._overlaid(
                -1 if user in self.erasing else index, [row for _, row in waiting]
            )
            self._overlays[user] = waiting, history
        return history, index

    def _overlaid(self, index: int, rows: list[Row]) -> Histories:
        likes, settings = self.fitted.likes, self.fitted.settings
        old = likes.histories.of_users(np.array([index]))
        if not rows:
            return old
        new, scale = editing.usable(self.base, rows, old.scale)
        # An item that is new to the model has no neighbours until the next refresh.
        item = likes.items.find_all(new.items.to_pylist())[new.item]
        new, size = new.take(item >= 0), len(old.pairs.indices)
        if not len(new):
            return old
        items, codes = np.unique(np.append(old.pairs.indices, item[item >= 0]), return_inverse=True)
        ids, user, codes = (
            (new.users[:1], arrow(items)),
            np.zeros(len(codes), INDEX),
            codes.astype(INDEX),
        )
        before = Events(*ids, user[:size], codes[:size], old.values)
        after = Events(*ids, user[size:], codes[size:], new.values)
        events = merged_pairs(stacked_events(before, after))
        pairs = Rows(np.array([0, len(items)]), items.astype(INDEX))
        return Histories.of(pairs, events.values, scale, settings.half_life, settings.rated)

    def _known(self, user: str) -> tuple[Rows, int]:
        """A user's row of likes and index, or an error that names nobody else."""
        live, index = self._live(user), self.fitted.likes.users.find(user)
        if live and self.user_id(user) in self.pending:
            return live[0].counted, index
        if live or index < 0:
            raise UnknownIdError(f"There is no user {lookup.shown(user)}.")
        return self.fitted.users.rows.take(np.array([index])), index

    def recommend(
        self, user: str | None, basket: list[str] | None, query: Query
    ) -> Results[Recommendation]:
        if (user is None) == (basket is None):
            raise OptionError("Give either a `user` or a `basket`.")
        if user is None:
            return recommending.for_basket(self.fitted, basket, query)
        if (live := self._live(user)) is None:
            return recommending.for_user(self.fitted, user, query)
        if self.user_id(user) in self.pending:
            return recommending.recommend(self.fitted, live[0], 0, query, [], np.array([live[1]]))
        return recommending.for_stranger(self.fitted, user, query)

    def similar_users(self, user: str, query: Query) -> Results[SimilarUser]:
        row, index = self._known(user)
        return similar.users_like(self.fitted, row, 0, index, query)

    def compare_users(self, a: str, b: str) -> SimilarUser:
        side, rows = self.fitted.users, [self._known(each)[0] for each in (a, b)]
        two = Rows.stacked(rows)
        score, shared, union = compare(side.similarity, two, side.lists, side.totals)
        return SimilarUser(self.user_id(b), None, score, "users", shared, union)

    def predict(self, user: str, item: str) -> tuple[dict[str, Any], list[str]]:
        live = self._live(user)
        return predicting.prediction(self.fitted, user, item, live[0] if live else None)

    def people(self, text: str, query: Query) -> list[dict[str, Any]]:
        """The most active users whose id holds the text."""
        side = self.fitted.users
        found = lookup.search(self.fitted, side, text)[: query.n].tolist()
        return [
            {"user": str(side.ids.values.at(at)), "likes": len(side.rows.row(at))} for at in found
        ]

    def since(self, fitted: Fitted, base: Fitted, through: int, erased: frozenset[str]) -> View:
        """With a model that has the events up to a number, and lacks some erased users."""
        view = self.changed(fitted=fitted, base=base, pending={}, erasing=self.erasing - erased)
        for user, waiting in self.pending.items():
            if later := tuple(each for each in waiting if each[0] > through):
                view.pending[view.user_id(user)] = later
        return view

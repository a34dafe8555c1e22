"""The model as a request sees it: with the newest events, hidden items and erasures laid over."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, Rows
from alsoliked.buffers import arrow
from alsoliked.errors import OptionError, UnknownIdError
from alsoliked.likes import merging
from alsoliked.likes.histories import Histories
from alsoliked.likes.ids import Ids, id_text
from alsoliked.likes.merging import values_of
from alsoliked.likes.ratings import settle_scale
from alsoliked.model import lookup, predicting, recommending, similar
from alsoliked.model.fitted import Fitted
from alsoliked.model.results import Recommendation, Results, SimilarUser
from alsoliked.model.rules import Rules
from alsoliked.model.settings import Query
from alsoliked.reading.events import Events
from alsoliked.server.log import Row, as_events
from alsoliked.similarity.comparing import compare

# Each user's events that the model does not have yet, with the number that their batch ended on.
Pending = dict[str, tuple[tuple[int, Row], ...]]


@dataclass(frozen=True)
class View:
    fitted: Fitted
    pending: Pending = field(default_factory=dict)  # Grows in place; all else is replaced.
    hidden: frozenset[str] = frozenset()
    erasing: frozenset[str] = frozenset()  # Users who are erased, but are still in `fitted`.
    _overlays: dict[str, tuple[Any, Histories]] = field(default_factory=dict, init=False)

    @cached_property
    def barred(self) -> dict[str, Rules]:
        likes = self.fitted.likes
        kinds = {"item": (likes.items, self.hidden), "user": (likes.users, self.erasing)}
        return {kind: _blocking(ids, given) for kind, (ids, given) in kinds.items() if given}

    def user_id(self, given: str) -> str:
        """An id in the model's own spelling, so that 7.0 is logged as 7."""
        users = self.fitted.likes.users
        return id_text(given) if (index := users.find(given)) < 0 else str(users.values.at(index))

    def item_id(self, given: str) -> str:
        """The same for an item, which may be given by its title."""
        index = lookup.find(self.fitted, self.fitted.items, given)
        return id_text(given) if index < 0 else str(self.fitted.likes.items.values.at(index))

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
        # An item that is new to the model has no neighbours until the next refresh.
        rows = [
            row._replace(item=str(item))
            for row in rows
            if (item := likes.items.find(row.item)) >= 0
        ]
        if not rows:
            return old
        new, size = as_events(rows), len(old.pairs.indices)
        ids = arrow(old.pairs.indices.astype(np.int64))
        before = Events(
            new.users, ids, np.zeros(size, INDEX), np.arange(size, dtype=INDEX), **old.values
        )
        events = merging.merged(merging.joined(before, new)[0])
        items = np.array(events.items, INDEX)[events.item]
        order, scale = np.argsort(items), old.scale
        if scale is None and events.rating is not None:
            scale = settle_scale(events.rating, None, None)
        pairs = Rows(np.array([0, len(items)]), items[order])
        return Histories.of(
            pairs, values_of(events.take(order)), scale, settings.half_life, settings.rated
        )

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
            found = recommending.for_basket(self.fitted, basket, query)
        elif (live := self._live(user)) is None:
            found = recommending.for_user(self.fitted, user, query)
        elif self.user_id(user) in self.pending:
            found = recommending.recommend(self.fitted, live[0], 0, query, [], np.array([live[1]]))
        else:
            found = recommending.for_stranger(self.fitted, user, query)
        if not self.hidden or query.method == "users":
            return found
        return Results(
            Recommendation, list(map(self._without_hidden_reasons, found)), found.notices
        )

    def _without_hidden_reasons(self, record: Recommendation) -> Recommendation:
        """A hidden item still counts, but its part goes unnamed in `rest`."""
        named = tuple(reason for reason in record.because if str(reason[0]) not in self.hidden)
        if len(named) == len(record.because) or record.rest is None:
            return record
        unnamed = sum(reason.score for reason in record.because if reason not in named)
        return record._replace(because=named, rest=record.rest + unnamed)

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
        found = lookup.search(self.fitted, side, text)[: query.n + len(self.erasing)].tolist()
        people = [
            {"user": str(side.ids.values.at(at)), "likes": len(side.rows.row(at))} for at in found
        ]
        return [each for each in people if each["user"] not in self.erasing][: query.n]

    def since(self, fitted: Fitted, through: int, erased: frozenset[str]) -> View:
        """With a model that has the events up to a number, and lacks some erased users."""
        pending = {
            user: later
            for user, waiting in self.pending.items()
            if (later := tuple(each for each in waiting if each[0] > through))
        }
        return replace(self, fitted=fitted, pending=pending, erasing=self.erasing - erased)


def _blocking(ids: Ids, given: Iterable[str]) -> Rules:
    found, blocked = ids.find_all(list(given)), np.zeros(len(ids), bool)
    blocked[found[found >= 0]] = True
    return Rules(blocked, (), {})

"""Events: rows of a user and an item, with the fields of `fields.FIELDS`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array, pair_keys, pick
from alsoliked.likes.event_kinds import Kinds
from alsoliked.likes.fields import Values, column_or_default
from alsoliked.likes.listing import Listing
from alsoliked.likes.spellings import respelled
from alsoliked.likes.summary import Summary
from alsoliked.likes.variants import Variants


@dataclass(frozen=True)
class Events:
    users: pa.Array  # The distinct ids, int64 or large_string.
    items: pa.Array
    user: Array  # uint32 places in `users`.
    item: Array
    values: Values = field(default_factory=dict)  # A field that no row has is left out.

    def __len__(self) -> int:
        return len(self.user)

    @property
    def rating(self) -> Array | None:
        return self.values.get("rating")

    @property
    def time(self) -> Array | None:
        return self.values.get("time")

    def column(self, name: str) -> Array:
        """A field's values, or its default where the events lack it."""
        return column_or_default(self.values, name, len(self))

    def with_column(self, name: str, column: Array | None) -> Events:
        """With a field's values replaced or, for None, left out."""
        others = {other: each for other, each in self.values.items() if other != name}
        return replace(self, values=others if column is None else others | {name: column})

    def with_order(self) -> Events:
        """With row numbers, unless all have times. Rows that have no number yet come last."""
        if self.time is not None and np.isfinite(self.time).all():
            return self
        rows = self.column("row")
        is_new = np.isinf(rows)
        numbers = rows[~is_new].max(initial=0) + is_new.cumsum()
        return self.with_column("row", np.where(is_new, numbers, rows))

    def spelled_as(self, known: tuple[pa.Array, pa.Array] | None, ignore_case: bool) -> Events:
        """With one spelling for each id. `known` are the users and the items of a model."""
        known_users, known_items = known or (None, None)
        users, user = respelled(self.users, self.user, known_users, ignore_case)
        items, item = respelled(self.items, self.item, known_items, ignore_case)
        return Events(users, items, user, item, self.values)

    def pair_keys(self) -> Array:
        return pair_keys(self.user, self.item)

    def take(self, rows: Array) -> Events:
        values = {name: column[rows] for name, column in self.values.items()}
        return Events(self.users, self.items, self.user[rows], self.item[rows], values)


@dataclass(frozen=True)
class Reading:
    """Events as they were read, with the title and the export of each row."""

    events: Events
    summary: Summary
    titles: pa.Array | None = None  # The distinct titles.
    title: Array | None = None  # Beside the events: a place in `titles`, or -1.
    exports: tuple[str, ...] = ()  # The names of the files, sheets or frames.
    export: Array | None = None  # Beside the events: a place in `exports`. None if there is one.
    titles_without_item: int = 0  # How many of the rows with no item had a title.
    variants: Variants | None = None
    has_parent: Array | None = None  # Marks the events whose item is from the `parent_column`.
    listing: Listing | None = None  # The catalogue that was given with them.

    def take(self, rows: Array) -> Reading:
        title, export = pick(self.title, rows), pick(self.export, rows)
        events, has_parent = self.events.take(rows), pick(self.has_parent, rows)
        return replace(self, events=events, title=title, export=export, has_parent=has_parent)

    def with_kinds_counted(self, kinds: Kinds) -> Reading:
        bits = self.events.values.get("kind")
        if bits is None:
            return self
        return replace(self, summary=replace(self.summary, kinds=kinds.counts(bits)))

    def without(self, reason: str, rows: Array) -> Reading:
        """With the marked rows dropped and counted."""
        if not rows.any():
            return self
        return replace(self.take(~rows), summary=self.summary.without(reason, int(rows.sum())))

"""What reading produces: events with coded ids, and an account of every row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from alsoliked.arrays import Array, pick

if TYPE_CHECKING:
    import pyarrow as pa

# Quantities are whole millionths, so that purchases and returns cancel exactly in any order.
UNIT = 1_000_000
NO_TIME = float("-inf")


@dataclass(frozen=True)
class Events:
    """Rows of (user, item) with what is known of each. A column that nobody has is None."""

    users: pa.Array  # The distinct ids, int64 or large_string.
    items: pa.Array
    user: Array  # uint32 places in `users`.
    item: Array
    rating: Array | None = None  # NaN where missing.
    time: Array | None = None  # Seconds since 1970, or NO_TIME.
    quantity: Array | None = None  # int64, in UNITs.
    # A row that stands for several merged events also has these two.
    count: Array | None = None
    rated_at: Array | None = None
    # uint8: 1 for the totals from a model of format 1, whose single rows were not kept.
    summed: Array | None = None

    def __len__(self) -> int:
        return len(self.user)

    def pair_keys(self) -> Array:
        """A number for each row's (user, item) pair, in the order of users and then items."""
        return self.user.astype(np.int64) << 32 | self.item

    def take(self, rows: Array) -> Events:
        taken: dict[str, Any] = {
            name: pick(getattr(self, name), rows) for name in ("user", "item", *VALUES)
        }
        return replace(self, **taken)


VALUES = ("rating", "time", "quantity", "count", "rated_at", "summed")


@dataclass(frozen=True)
class Account:
    """How the rows were read. `rows` is the rows used plus those in `dropped`."""

    rows: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    columns: dict[str, str | int] = field(default_factory=dict)
    samples: dict[str, str] = field(default_factory=dict)  # Never saved: they hold an id.
    # What the values showed about how each column is written, such as "day-first".
    evidence: dict[str, list[str]] = field(default_factory=dict)
    item_separator: str | None = None
    time_format: str | None = None
    shared_records: Sequence[str] = ()  # The absolute path of each file given as `erasures`.
    local_times: bool = False  # Whether any time was written with no zone.
    # The first table's width and each role's position, for later tables that have no header.
    positions: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # What was left unread. Never saved: they name files.

    def has_numbers_for(self, kind: str) -> bool:
        """Whether the "user" or "item" ids were whole numbers, among which NULL is a gap."""
        return "words" not in self.evidence.get(kind, ())

    def without(self, reason: str, rows: int) -> Account:
        """The same account with some more rows dropped."""
        if not rows:
            return self
        dropped = {**self.dropped, reason: self.dropped.get(reason, 0) + rows}
        return replace(self, dropped=dict(sorted(dropped.items())))

    def sharing(self, *records: str | None) -> Account:
        """With some more records of erasures. None is passed over, and none is ever given up."""
        both = dict.fromkeys(filter(None, (*self.shared_records, *records)))
        return replace(self, shared_records=tuple(both))

    def since(self, earlier: Account) -> Account:
        """The account of the rows that came after an earlier one."""
        dropped = {why: rows - earlier.dropped.get(why, 0) for why, rows in self.dropped.items()}
        dropped = {why: rows for why, rows in dropped.items() if rows}
        return replace(self, rows=self.rows - earlier.rows, dropped=dropped)

    def then(self, later: Account) -> Account:
        """The account of these rows and some later ones."""
        both = replace(
            self,
            rows=self.rows + later.rows,
            columns={**later.columns, **self.columns},
            samples=later.samples,
            notes=later.notes,
            evidence={**later.evidence, **self.evidence},
            local_times=self.local_times or later.local_times,
        )
        for reason, rows in later.dropped.items():
            both = both.without(reason, rows)
        return both.sharing(*later.shared_records)


@dataclass(frozen=True)
class Reading:
    events: Events
    account: Account
    titles: pa.Array | None = None  # The distinct titles.
    title: Array | None = None  # Beside the events: a place in `titles`, or -1.
    exports: tuple[str, ...] = ()  # The names of the files, sheets or frames.
    export: Array | None = None  # Beside the events: a place in `exports`. None if there is one.

    def take(self, rows: Array) -> Reading:
        title, export = pick(self.title, rows), pick(self.export, rows)
        return replace(self, events=self.events.take(rows), title=title, export=export)

    def without(self, reason: str, rows: Array) -> Reading:
        """With the marked rows dropped and counted."""
        if not rows.any():
            return self
        return replace(self.take(~rows), account=self.account.without(reason, int(rows.sum())))

"""What reading produces: events with coded ids, and an account of every row."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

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

    def __len__(self) -> int:
        return len(self.user)

    def take(self, rows: Array) -> Events:
        taken: dict[str, Any] = {
            name: pick(getattr(self, name), rows) for name in ("user", "item", *VALUES)
        }
        return replace(self, **taken)


VALUES = ("rating", "time", "quantity", "count", "rated_at")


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
    # The first table's width and each role's position, for later tables that have no header.
    positions: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # What was left unread. Never saved: they name files.
    fingerprints: dict[str, str] = field(
        default_factory=dict
    )  # Of each file's events, to its name.

    def without(self, reason: str, rows: int) -> Account:
        """The same account with some more rows dropped."""
        if not rows:
            return self
        dropped = {**self.dropped, reason: self.dropped.get(reason, 0) + rows}
        return replace(self, dropped=dict(sorted(dropped.items())))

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
            fingerprints={**self.fingerprints, **later.fingerprints},
        )
        for reason, rows in later.dropped.items():
            both = both.without(reason, rows)
        return both


@dataclass(frozen=True)
class Reading:
    events: Events
    account: Account
    titles: pa.Array | None = None  # The distinct titles.
    title: Array | None = None  # Beside the events: a place in `titles`, or -1.

    def take(self, rows: Array) -> Reading:
        return replace(self, events=self.events.take(rows), title=pick(self.title, rows))

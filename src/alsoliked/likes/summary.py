"""How some rows were read: the columns taken, and the rows dropped and why."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Summary:
    """How the rows were read. `rows` is the rows used plus those in `dropped`."""

    rows: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    columns: dict[str, str | int] = field(default_factory=dict)
    samples: dict[str, str] = field(default_factory=dict)  # Never saved: they hold an id.
    # What the values showed about how each column is written, such as "day-first".
    evidence: dict[str, list[str]] = field(default_factory=dict)
    item_separator: str | None = None
    time_format: str | None = None
    text_columns: Sequence[str | int] = ()  # Of the catalogue.
    catalogue_column: str | None = None  # The name of its ids' column, if the caller chose that.
    parent_column: str | None = None  # Its name, in the events or in the catalogue.
    shared_records: Sequence[str] = ()  # The absolute path of each file given as `erasures`.
    local_times: bool = False  # Whether any time was written with no zone.
    # The first table's width and each role's position, for later tables that have no header.
    positions: dict[str, int] = field(default_factory=dict)
    kinds: dict[str, int] = field(default_factory=dict)  # The rows used of each kind of event.
    ignore_case: bool = False
    layout: str = "rows"  # Of the first table.
    encoding: str | None = None  # Of the text that was read last.
    baskets: int = 0  # How many rows have been given a number in place of a user.
    notes: tuple[str, ...] = ()  # What was left unread. Never saved: they name files.

    def has_numbers_for(self, kind: str) -> bool:
        """Whether the "user" or "item" ids were whole numbers, among which NULL is a gap."""
        return "words" not in self.evidence.get(kind, ())

    def without(self, reason: str, rows: int) -> Summary:
        """The same summary with some more rows dropped."""
        if not rows:
            return self
        dropped = {**self.dropped, reason: self.dropped.get(reason, 0) + rows}
        return replace(self, dropped=dict(sorted(dropped.items())))

    def with_shared_records(self, *records: str | None) -> Summary:
        """With some more records of erasures. None is passed over, and none is ever given up."""
        both = dict.fromkeys(filter(None, (*self.shared_records, *records)))
        return replace(self, shared_records=tuple(both))

    def since(self, earlier: Summary) -> Summary:
        """The summary of the rows that came after an earlier one."""
        dropped = dict(Counter(self.dropped) - Counter(earlier.dropped))
        kinds = dict(Counter(self.kinds) - Counter(earlier.kinds))
        return replace(self, rows=self.rows - earlier.rows, dropped=dropped, kinds=kinds)

    def extended(self, later: Summary) -> Summary:
        """The summary of these rows and some later ones."""
        evidence = {
            **later.evidence,
            **self.evidence,
        }  # Ids and dates stay as they were first read.
        if "kind" in later.evidence:
            evidence["kind"] = sorted({*evidence["kind"], *later.evidence["kind"]})
        both = replace(
            self,
            rows=self.rows + later.rows,
            columns={**later.columns, **self.columns},
            samples=later.samples,
            notes=later.notes,
            encoding=later.encoding,
            text_columns=later.text_columns or self.text_columns,
            catalogue_column=later.catalogue_column or self.catalogue_column,
            parent_column=later.parent_column or self.parent_column,
            evidence=evidence,
            kinds=dict(Counter(self.kinds) + Counter(later.kinds)),
            baskets=max(self.baskets, later.baskets),
            local_times=self.local_times or later.local_times,
        )
        for reason, rows in later.dropped.items():
            both = both.without(reason, rows)
        return both.with_shared_records(*later.shared_records)

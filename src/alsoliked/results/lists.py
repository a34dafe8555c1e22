"""Ranked lists as the engine makes them, before they become records or a table."""

from __future__ import annotations

from dataclasses import dataclass

from alsoliked.arrays import Array, Rows, pick, spans


@dataclass(slots=True)
class Lists:
    """A row of indices for each one asked about, best first."""

    rows: Rows  # With float32 scores, which are NaN for the popular items that fill a list.
    source: str  # What the scores come from: "items", "users", "repeat" or "popular".
    shared: Array | None = None  # Beside the entries: the counts in common.
    because: Rows | None = None  # A row for each entry: its reasons, with their parts of the score.
    rest: Array | None = None  # Beside the entries: what the reasons leave of the score.
    # Beside the reasons, the place of each one's kind; and the names. None if all are plain likes.
    kinds: tuple[Array, list[str]] | None = None

    @property
    def scores(self) -> Array:
        assert self.rows.value is not None
        return self.rows.value

    def after(self, offset: int) -> Lists:
        """Without the first entries of each row."""
        start, places = self.rows.cut(offset, None)
        because, kinds = None, None
        if self.because:
            reasons = spans(self.because.start[places], self.because.sizes(places))
            because = self.because.at(*reasons)
            kinds = self.kinds and (self.kinds[0][reasons[1]], self.kinds[1])
        shared, rest = pick(self.shared, places), pick(self.rest, places)
        return Lists(self.rows.at(start, places), self.source, shared, because, rest, kinds)

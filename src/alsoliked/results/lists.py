"""Ranked lists as the engine makes them, before they become records or a table."""

from __future__ import annotations

from dataclasses import dataclass

from alsoliked.arrays import Array, Rows, pick
from alsoliked.similarity.word_lists import WordLists


@dataclass(slots=True)
class Details:
    """Beside the reasons, where a score has more terms than its table."""

    terms: Array  # Which term each reason is of.
    # If there is an own term: the user's number of events with each item, and the time of the last.
    counts: Array | None = None
    times: Array | None = None
    words: WordLists | None = None  # If there is a term of words: a row of those in common.


@dataclass(slots=True)
class Lists:
    """A row of indices for each one asked about, best first."""

    rows: Rows  # With float32 scores, which are NaN for the popular items that fill a list.
    source: str  # What the scores come from: "items", "users", "repeat" or "popular".
    # Beside the entries: the counts in common. It is 0 for an item that is alike in words alone.
    shared: Array | None = None
    origins: Array | None = None  # Beside the entries, in place of `source`: a place in ORIGINS.

    # The rest is added once the lists have been cut to their page.
    because: Rows | None = None  # A row for each entry: its reasons, with their parts of the score.
    rest: Array | None = None  # Beside the entries: what the reasons leave of the score.
    # Beside the reasons, the place of each one's kind; and the names. None if all are plain likes.
    kinds: tuple[Array, list[str]] | None = None
    details: Details | None = None
    words: WordLists | None = None  # For similar items: a row of words in common for each entry.

    @property
    def scores(self) -> Array:
        assert self.rows.value is not None
        return self.rows.value

    def at(self, start: Array, places: Array) -> Lists:
        """New lists made of the entries at some places."""
        shared, origins = pick(self.shared, places), pick(self.origins, places)
        return Lists(self.rows.at(start, places), self.source, shared, origins)

"""What a query returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, overload

from alsoliked import text

Id = str | int


class LikedItem(NamedTuple):
    """A liked item behind a recommendation, with its part of the score."""

    item: Id
    title: str | None
    score: float


class LikeMindedUser(NamedTuple):
    """A similar user behind a recommendation, with their part of the score."""

    user: Id
    title: None
    score: float


class Recommendation(NamedTuple):
    """The parts in `because`, and `rest`, add up to `score`. A filler has no score."""

    item: Id
    title: str | None
    score: float | None
    source: str
    because: tuple[LikedItem | LikeMindedUser, ...] = ()
    rest: float | None = None


class SimilarItem(NamedTuple):
    """`shared` users liked both items, and `union` liked either."""

    item: Id
    title: str | None
    score: float | None
    source: str
    shared: int
    union: int


class SimilarUser(NamedTuple):
    """`shared` items were liked by both users, and `union` by either."""

    user: Id
    title: None
    score: float
    source: str
    shared: int
    union: int


class Match(NamedTuple):
    """An item found by `search`, with the number of its users."""

    item: Id
    title: str | None
    users: int


Record = TypeVar("Record", Recommendation, SimilarItem, SimilarUser, Match)


class Results(Sequence[Record]):
    """Records, best first, with notices about the query. Prints as a table."""

    __slots__ = ("_first", "_kind", "_records", "notices")

    def __init__(
        self, kind: type[Record], records: list[Record], notices: Iterable[str] = (), first: int = 1
    ) -> None:
        self._kind: type[Record] = kind
        self._records: list[Record] = records
        self._first = first
        self.notices = list(notices)

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Record]:
        return iter(self._records)

    @overload
    def __getitem__(self, place: int) -> Record: ...
    @overload
    def __getitem__(self, place: slice) -> list[Record]: ...
    def __getitem__(self, place: int | slice) -> Record | list[Record]:
        return self._records[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Results | list) and self._records == list(other)

    def __repr__(self) -> str:
        return "\n".join([self.to_text(), *self.notices])

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, in which ids are always strings."""
        return {"results": [as_dict(record) for record in self._records], "notices": self.notices}

    def to_rows(self) -> tuple[list[str], list[list[Any]]]:
        """A header and rows of plain values, with ranks, and with reasons in words."""
        return _rows(self._kind, self._records, self._first)

    def to_text(self, width: int | None = None) -> str:
        return as_text(*self.to_rows(), width)


def listed(
    kind: type[Record], records: list[Record], notices: list[str], n: int, offset: int
) -> Results[Record]:
    """A page of results, with a notice if it is short."""
    if len(records) < n:
        notices.append(f"Found {len(records)} of the {n} asked for.")
    return Results(kind, records, notices, offset + 1)


def single(record: dict[str, Any], notices: Sequence[str] = ()) -> dict[str, Any]:
    """The JSON form of a query that has one result."""
    return {"results": [record], "notices": list(notices)}


def as_dict(record: Any) -> dict[str, Any]:
    fields = record._fields
    values = dict(zip(fields, record, strict=False))
    values[fields[0]] = str(record[0])
    if "because" in values:
        values["because"] = [
            {reason._fields[0]: str(reason[0]), "title": reason[1], "score": reason[2]}
            for reason in record.because
        ]
    return values


def as_text(header: list[str], rows: list[list[Any]], width: int | None) -> str:
    """A table without the columns that say nothing."""

    def says_something(place: int, name: str) -> bool:
        values = {row[place] for row in rows}
        if name == "source":
            return bool(values - {"items", "users"})
        return bool(values - {None, ""}) or not name.endswith(("title", "because"))

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return (
                f"{value:.0f}"
                if value >= 1000 or (value.is_integer() and value > 1)
                else f"{value:.4f}"
            )
        return "" if value is None else value

    shown = [place for place, name in enumerate(header) if says_something(place, name)]
    return text.table(
        [header[place] for place in shown],
        [[cell(row[place]) for place in shown] for row in rows],
        ("rank", "score", "shared", "union", "users", "rating"),
        width,
    )


def _rows(kind: Any, records: list[Any], first: int) -> tuple[list[str], list[list[Any]]]:
    header = [name for name in kind._fields if name != "rest"]
    rows = [
        [rank, *(_in_words(each) if name == "because" else getattr(each, name) for name in header)]
        for rank, each in enumerate(records, first)
    ]
    return ["rank", *header], rows


def _in_words(record: Any) -> str:
    names = [str(reason.title or reason[0]) for reason in record.because]
    if not names:
        return ""
    listed = names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
    if record.source == "repeat":
        return "because you had it before"
    return (
        f"because {listed} liked it" if record.source == "users" else f"because you liked {listed}"
    )

"""What a query returns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, overload

from alsoliked.likes.ids import Id
from alsoliked.results.wording import in_words, text_table


class LikedItem(NamedTuple):
    """An item behind a recommendation, with its part of the score and what the user did with it."""

    item: Id
    title: str | None
    score: float
    kind: str = "like"


class LikeMindedUser(NamedTuple):
    """A similar user behind a recommendation, with their part of the score."""

    user: Id
    title: None
    score: float
    kind: str = "like"


class Recommendation(NamedTuple):
    """The parts in `because`, and `rest`, add up to `score`. A filler has no score."""

    item: Id
    title: str | None
    score: float | None
    source: str
    because: tuple[LikedItem | LikeMindedUser, ...] = ()
    rest: float | None = None


class SimilarItem(NamedTuple):
    """`shared` users had both items, and `union` had either. A filler has no numbers."""

    item: Id
    title: str | None
    score: float | None
    source: str
    shared: int | None
    union: int | None


class SimilarUser(NamedTuple):
    """Both users had `shared` items, and one or the other had `union`."""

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


class UserMatch(NamedTuple):
    """A user found by their id. `items` counts their dislikes and interests too."""

    user: Id
    likes: int
    items: int


class Prediction(NamedTuple):
    user: str
    item: str
    title: str | None
    rating: float


Record = TypeVar("Record", Recommendation, SimilarItem, SimilarUser, Match, UserMatch, Prediction)


class Results(Sequence[Record]):
    """Records, best first, with `notices` about the query. It prints as a table."""

    __slots__ = ("_records", "first_rank", "kind", "notices")

    def __init__(
        self,
        kind: type[Record],
        records: list[Record],
        notices: list[str],
        first_rank: int | None = None,
    ) -> None:
        self._records: list[Record] = records
        self.kind: type[Record] = kind
        self.first_rank = first_rank  # None for a single answer, which has no rank.
        self.notices = notices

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
        header: list[str] = [name for name in self.kind._fields if name != "rest"]
        rows: list[list[Any]] = [
            [_plain(record, name) for name in header] for record in self._records
        ]
        if self.first_rank is None:
            return header, rows
        for rank, row in enumerate(rows, self.first_rank):
            row.insert(0, rank)
        return ["rank", *header], rows

    def to_text(self, width: int | None = None) -> str:
        """A table, in which titles and reasons wrap to fit any width that is given."""
        return text_table(*self.to_rows(), width)


def as_dict(record: Any) -> dict[str, Any]:
    """A record's JSON form."""
    if not isinstance(record, Recommendation):
        return dict(zip(record._fields, (str(record[0]), *record[1:]), strict=True))
    # Spelled out, as the service spends a quarter of a request here.
    item, title, score, source, because, rest = record
    key = "user" if source == "users" else "item"
    reasons = [
        {key: str(each), "title": its_title, "score": part, "kind": kind}
        for each, its_title, part, kind in because
    ]
    return {
        "item": str(item),
        "title": title,
        "score": score,
        "source": source,
        "because": reasons,
        "rest": rest,
    }


def _plain(record: Any, name: str) -> Any:
    if name != "because":
        return getattr(record, name)
    names = [reason.title or str(reason[0]) for reason in record.because]
    return in_words(record.source, names, [reason.kind for reason in record.because])

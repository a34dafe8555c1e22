"""What a query returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, overload

import pyarrow as pa

from alsoliked.likes.ids import Id
from alsoliked.results.wording import Reason, in_words, text_table
from alsoliked.text import printable


class LikedItem(NamedTuple):
    """An item behind a recommendation, with its part of the score and what the user did with it."""

    item: Id
    title: str | None
    score: float
    kind: str = "like"


class SharedWords(NamedTuple):
    """An item of the user's whose words are like those of a recommendation; the rarest first."""

    item: Id
    title: str | None
    score: float
    kind: str
    words: tuple[str, ...]


class OwnHistory(NamedTuple):
    """The recommended item itself: how often the user has had or viewed it, and the last date."""

    item: Id
    title: str | None
    score: float
    kind: str
    count: int  # type: ignore[assignment]  # It hides the tuple's method of that name.
    last: str | None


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
    because: tuple[LikedItem | SharedWords | OwnHistory | LikeMindedUser, ...] = ()
    rest: float | None = None


class SimilarItem(NamedTuple):
    """`shared` users had both items, and `union` had either. A filler has no numbers."""

    item: Id
    title: str | None
    score: float | None
    source: str
    shared: int | None
    union: int | None


class SimilarInWords(NamedTuple):
    """An item that is alike in its words alone, the rarest first. Its `source` is "text"."""

    item: Id
    title: str | None
    score: float
    source: str
    shared: None
    union: None
    words: tuple[str, ...]


class SimilarUser(NamedTuple):
    """Both users had `shared` items, and one or the other had `union`."""

    user: Id
    title: None
    score: float
    source: str
    shared: int
    union: int


class Explanation(NamedTuple):
    """An item's `rank` with every part of its score, negative ones too; or else `why_not`."""

    item: Id
    title: str | None
    rank: int | None
    score: float | None
    source: str | None
    because: tuple[LikedItem | SharedWords | OwnHistory | LikeMindedUser, ...]
    rest: float | None
    why_not: str | None


class AudienceMember(NamedTuple):
    """A user to tell about an item. The parts in `because`, and `rest`, add up to `score`."""

    user: Id
    score: float
    because: tuple[LikedItem, ...]
    rest: float


class HistoryEntry(NamedTuple):
    """One item of a user's: its strongest `kind` of event, how often, and the `time` of the last.

    The kind is "dislike" for a low rating, and "undone" for what was wholly returned or removed.
    """

    item: Id
    title: str | None
    kind: str
    rating: float | None
    count: int  # type: ignore[assignment]  # It hides the tuple's method of that name.
    time: str | None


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


Record = TypeVar("Record")


class Results(Sequence[Record]):
    """Records, best first, with `notices` about the query. It prints as a table."""

    __slots__ = ("_records", "attribute_columns", "first_rank", "kind", "notices")

    def __init__(
        self,
        kind: Any,
        records: list[Record],
        notices: list[str],
        first_rank: int | None = None,
    ) -> None:
        self._records: list[Record] = records
        self.kind = kind  # The usual class of the records.
        self.first_rank = first_rank  # None for a single answer, which has no rank.
        self.notices = notices
        self.attribute_columns: dict[str, pa.Array] | None = None

    @property
    def attributes(self) -> list[dict[str, Any]]:
        """For each record, the values of the `attributes` that were asked for."""
        columns = self.attribute_columns or {}
        if not columns:
            return [{} for _ in self._records]
        rows = zip(*(column.to_pylist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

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
        records = [as_dict(record) for record in self._records]
        if self.attribute_columns:
            records = [each | more for each, more in zip(records, self.attributes, strict=True)]
        return {"results": records, "notices": self.notices}

    def to_rows(self) -> tuple[list[str], list[list[Any]]]:
        """A header and rows of plain values, with ranks, and with reasons in words."""
        header: list[str] = [name for name in fields_of(self.kind, self) if name != "rest"]
        rows: list[list[Any]] = [
            [_plain(record, name) for name in header] for record in self._records
        ]
        if self.attribute_columns:
            place = header.index("because") if "because" in header else len(header)
            header[place:place] = self.attribute_columns
            for row, more in zip(rows, self.attributes, strict=True):
                row[place:place] = more.values()
        if self.first_rank is None:
            return header, rows
        for rank, row in enumerate(rows, self.first_rank):
            row.insert(0, rank)
        return ["rank", *header], rows

    def to_text(self, width: int | None = None) -> str:
        """A table, in which titles and reasons wrap to fit any width that is given."""
        if self.kind is Explanation:
            return _explanation_text(self[0], width)
        return text_table(*self.to_rows(), width)


def _explanation_text(record: Any, width: int | None) -> str:
    """A sentence, and a row for each part of the score."""
    name = printable(f"{record.title} ({record.item})" if record.title else record.item)
    if record.rank is None:
        return f"{name} is not recommended. {printable(record.why_not)}"
    if record.score is None:
        return f"{name} has rank {record.rank:,}, as a popular item that fills the list."
    parts = Results(type(record.because[0]) if record.because else LikedItem, [*record.because], [])
    header, rows = parts.to_rows()
    lines = [f"{name} has rank {record.rank:,} and the score {record.score:.4f}."]
    lines += ["", text_table(header, rows, width)] if rows else []
    lines += [f"Hidden items give the other {record.rest:.4f}."] if record.rest else []
    return "\n".join(lines)


def fields_of(usual: Any, records: Iterable[Any]) -> list[str]:
    """The fields of a class of record, and any more that these records have."""
    kinds: dict[Any, None] = dict.fromkeys([usual, *map(type, records)])
    return list(dict.fromkeys(name for kind in kinds for name in kind._fields))


def as_dict(record: Any) -> dict[str, Any]:
    """A record's JSON form."""
    if not isinstance(record, Recommendation):
        members = dict(zip(record._fields, (str(record[0]), *record[1:]), strict=True))
        if "because" in members:
            members["because"] = list(map(as_dict, members["because"]))
        return members | {"words": list(members["words"])} if "words" in members else members
    # Spelled out, as the service spends a quarter of a request here.
    item, title, score, source, because, rest = record
    reasons = [
        {"item": str(each[0]), "title": each[1], "score": each[2], "kind": each[3]}
        if type(each) is LikedItem
        else as_dict(each)
        for each in because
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
    if name == "words":
        return ", ".join(getattr(record, name, ()))
    if name != "because":
        return getattr(record, name) if name in record._fields else None
    reasons = [
        Reason(
            each.title or str(each[0]),
            each.kind,
            **dict(zip(each._fields[4:], each[4:], strict=True)),
        )
        for each in record.because
        if each.score > 0
    ]
    if isinstance(record, AudienceMember):
        return in_words("audience", None, reasons)
    return in_words(record.source, record.title, reasons)

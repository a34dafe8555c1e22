"""One table of input, whatever its format: a header, a sample, and blocks of chosen columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.errors import DataError
from alsoliked.reading.values.arrow_columns import is_list
from alsoliked.reading.values.python_values import NESTED, as_text, leaves
from alsoliked.text import counted

SAMPLE_ROWS = 200
_SAMPLED_MEMBERS = 4
SKIP_HINT = "Mend it, or pass `skip_bad_rows` to skip and count such rows."


@dataclass(frozen=True)
class Block:
    columns: list[Any]  # Arrow arrays, plain or chunked.
    lines: range | Array  # The line (or row) that each row came from.
    skipped: int = 0


@dataclass(frozen=True, eq=False)
class Export:
    """Rows that were written out together, so that equal ones among them are separate events."""

    name: str


@dataclass(frozen=True)
class Part:
    name: str
    header: list[str] | None
    sample: list[list[str]]  # The first rows, as text.
    blocks: Callable[[list[int]], Iterator[Block]]  # Takes column positions; may be called once.
    unit: str = "row"
    # Where the layout itself says what each column is, the roles in order.
    roles: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()  # What of the file was left unread, for the summary.
    layout: str = "rows"
    is_numbered: bool = False  # Whether its rows are given numbers in place of users.
    named: tuple[
        str, ...
    ] = ()  # With `roles`: those whose column the caller may name all the same.
    # For each column that lies inside a record, the path of the list that it is in, or "".
    nested: Mapping[int, str] = field(default_factory=dict)
    encodings: Sequence[str] = ()  # Of text. The last is the one found, once the blocks are read.

    @property
    def width(self) -> int:
        return len(self.header) if self.header else max(map(len, self.sample), default=0)

    def name_of(self, position: int) -> str:
        return self.header[position] if self.header else ""

    def values(self, position: int) -> list[str]:
        """The sampled values of a column that are not empty."""
        return self._columns[position] if position < len(self._columns) else []

    @cached_property
    def _columns(self) -> list[list[str]]:
        columns = zip_longest(*self.sample, fillvalue="")
        return [list(filter(None, map(str.strip, column))) for column in columns]


def columns_part(columns: list[pa.Array], roles: tuple[str, ...], name: str) -> Part:
    """A table whose layout says what each column is."""

    def blocks(wanted: list[int]) -> Iterator[Block]:
        yield Block([columns[place] for place in wanted], range(1, len(columns[0]) + 1))

    return Part(name, None, [], blocks, "entry", roles)


class RowNumbers:
    """Gives a number to each row that has no user, such as a basket, from part to part."""

    def __init__(self, last: int = 0) -> None:
        self.last = last

    def take(self, count: int) -> pa.Array:
        self.last += count
        return pa.array(np.arange(self.last - count + 1, self.last + 1))


def malformed(name: str, unit: str, line: int, problem: str) -> DataError:
    where = f"{name}, {unit} {line}" if unit else name  # On Spark a row has no number.
    return DataError(f"{where}: {problem}. {SKIP_HINT}")


class NoRowsError(DataError):
    pass


def no_rows(name: str) -> DataError:
    return NoRowsError(f"{name} has no rows of data.")


def titles_passed(name: str, lines: int) -> tuple[str, ...]:
    """The note for the summary, if there is anything to say."""
    return (f"Passed over {counted(lines, 'line')} above the table in {name}.",) if lines else ()


def sample_of(table: pa.Table | pa.RecordBatch) -> list[list[str]]:
    """A record with lists gives a row for each of their first few members."""
    head = table.slice(0, SAMPLE_ROWS).columns
    rows: list[list[Any]] = [list(row) for row in zip(*map(_as_texts, head), strict=True)]
    lists = {place: column for place, column in enumerate(head) if is_list(column)}
    for place, column in lists.items():
        for row, members in zip(rows, _as_lists(column), strict=True):
            row[place] = members
    return spread_lists(rows) if lists else rows


def _as_lists(column: Any) -> list[Any]:
    try:
        return column.to_pylist()
    except (ValueError, OverflowError):  # Python has no type for its members.
        return [[] for _ in column]


def spread_lists(rows: Iterable[Iterable[Any]]) -> list[list[str]]:
    """Values as a sample, in which a row with lists is a row for each of their first members."""
    sample = []
    for row in rows:
        cells = [
            list(islice(leaves(each), _SAMPLED_MEMBERS)) if isinstance(each, NESTED) else each
            for each in row
        ]
        longest = max((len(cell) for cell in cells if isinstance(cell, list)), default=0)
        for place in range(longest or 1):
            sample.append([as_text(_member(cell, place))[:200] for cell in cells])
    return sample


def _member(cell: Any, place: int) -> Any:
    if not isinstance(cell, list):
        return cell
    return cell[place] if place < len(cell) else None


def cell_text(column: Any, row: int) -> str:
    """Written by Arrow, since Python has no type for some values, such as nanoseconds."""
    return _as_texts(column[row : row + 1])[0]


def _as_texts(column: Any) -> list[str]:
    try:
        return column.cast(pa.large_string()).fill_null("").to_pylist()
    except pa.ArrowException:  # Lists and the like say nothing about a column's role.
        return [""] * len(column)

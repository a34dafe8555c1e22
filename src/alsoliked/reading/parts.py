"""One table of input, whatever its format: a header, a sample, and blocks of chosen columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.errors import DataError
from alsoliked.text import counted

SAMPLE_ROWS = 200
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

    @property
    def width(self) -> int:
        return len(self.header) if self.header else max(map(len, self.sample), default=0)

    def values(self, position: int) -> list[str]:
        """The sampled values of a column that are not empty."""
        cells = (row[position].strip() for row in self.sample if position < len(row))
        return [cell for cell in cells if cell]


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
    columns = [_as_texts(column) for column in table.slice(0, SAMPLE_ROWS).columns]
    return [list(row) for row in zip(*columns, strict=True)]


def cell_text(column: Any, row: int) -> str:
    """Written by Arrow, since Python has no type for some values, such as nanoseconds."""
    return _as_texts(column[row : row + 1])[0]


def _as_texts(column: Any) -> list[str]:
    try:
        return column.cast(pa.large_string()).fill_null("").to_pylist()
    except pa.ArrowException:  # Lists and the like say nothing about a column's role.
        return [""] * len(column)

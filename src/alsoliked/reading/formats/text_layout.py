"""How a text table is laid out: its separator, its header and its width."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

from alsoliked.errors import LimitError
from alsoliked.limits import MAX_COLUMNS
from alsoliked.reading.columns import value_shapes
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.columns.header_row import MOST_TITLE_ROWS, find_header
from alsoliked.reading.formats.csv_parser import csv
from alsoliked.reading.parts import SAMPLE_ROWS, no_rows

# Parsers want a separator of one character, so this stands in for "::".
DOUBLE_COLON = "\x1f"
_SEPARATORS = ("\t", ",", ";", "|", DOUBLE_COLON, " ")
_REMARK = re.compile(r'"?sep=.|# ', re.I)  # Excel's hint, or a comment.
_NAME_AND_LIST = re.compile(r"[^,;\t:\"]+: ")


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str] | None
    skip: int  # The lines before the first row of data.
    sample: list[list[str]]
    width: int | None  # None for a line per user.
    titles: int = 0  # How many of the skipped lines say something, the header aside.
    colon: bool = False  # Whether a line is "user: item, item".


def cells_of(line: str, separator: str) -> list[str]:
    if separator == DOUBLE_COLON:
        line = line.replace("::", separator)
    line = line.strip(" ") if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def find_layout(head: bytes, name: str, chooser: Chooser, item_separator: str | None) -> Layout:
    """Work out the layout from the first block of lines."""
    lines = head.decode().split("\n", SAMPLE_ROWS + MOST_TITLE_ROWS)[:-1]
    if not any(line.strip() for line in lines):
        raise no_rows(name)
    separator = _separator([line for line in lines if not _REMARK.match(line)], chooser)
    rows = [cells_of(line, separator) for line in lines]
    remarks = len(list(takewhile(_REMARK.match, lines)))
    rows[:remarks] = [row if chooser.is_header(row) else [] for row in rows[:remarks]]
    listed = not chooser.catalogue and separator == item_separator
    top = None if listed and separator == " " else find_header(rows, chooser, name)
    skip = remarks if top is None else top + 1
    titles = sum(bool(line.strip(f' "{separator}')) for line in lines[: skip - (top is not None)])
    sample = [row for row in rows[skip:] if any(cell.strip() for cell in row)]
    # Under a header, a list is in one cell unless it spills past the named columns.
    listed &= top is None or any(any(row[sum(map(bool, rows[top])) :]) for row in sample)
    if top is None and not chooser.catalogue and not {"user", "item"} & chooser.given.keys():
        if all(_NAME_AND_LIST.match(line) for line in lines[skip:] if line.strip()):
            return Layout(item_separator or ",", None, skip, sample, None, titles, colon=True)
        listed = listed or _is_line_per_user(sample, separator)
    if listed:
        return Layout(separator, None, skip, sample, None, titles)
    widths = Counter(map(len, sample))
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    header = None
    if top is not None:
        header = [cell.strip() for cell in rows[top]]
        # Either the header or the rows may end in spare separators.
        named = max(place for place, cell in enumerate(header) if cell) + 1
        spare = width >= named and not any(cell for row in sample for cell in row[len(header) :])
        width = width if spare else len(header)
        header = (header + [""] * width)[:width]
    if width > MAX_COLUMNS:
        raise LimitError(f"{name} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    return Layout(
        separator, header, skip, [row for row in sample if len(row) == width], width, titles
    )


def _separator(lines: list[str], chooser: Chooser) -> str:
    """The separator that reveals a header we know; without one, the sniffer's choice."""
    short = [line[:20_000].replace("::", DOUBLE_COLON) for line in lines if line.strip()]
    for separator in _SEPARATORS[:-1]:
        tops = (line for line in short[:MOST_TITLE_ROWS] if separator in line)
        if any(chooser.is_header(cells_of(line, separator)) for line in tops):
            return separator
    import clevercsv

    sample = [line[:500].replace("\0", "") for line in short[:40]]
    # Titles are full of spaces, so a space separates only where nothing else could.
    enough = len(sample) if chooser.ids_only else len(sample) / 2
    likely = [s for s in _SEPARATORS[:-1] if sum(s in line for line in sample) >= enough]
    if len(likely) < 2:
        return likely[0] if likely else "\t" if chooser.ids_only else " "
    dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=likely)
    return dialect.delimiter if dialect and dialect.delimiter in likely else likely[0]


def _is_line_per_user(rows: list[list[str]], separator: str) -> bool:
    """Whether rows without a header each list a user's items, as opposed to one like."""
    if not rows:
        return False
    width, alike = Counter(map(len, rows)).most_common(1)[0]
    columns = [[row[place].strip() for row in rows if len(row) == width] for place in range(width)]
    fits = [
        value_shapes.are_stars(values) or value_shapes.look_like_times(values)
        for values in columns[2:]
    ]
    repeated = len({row[0] for row in rows}) < len(rows)
    if alike < len(rows):
        ragged = alike <= 0.8 * len(rows) or (separator == " " and not repeated)
        rated = bool(fits) and all(fits) and 2 * alike > len(rows) and max(map(len, rows)) == width
        return ragged and not rated and (separator == " " or not repeated)
    return separator == " " and width > 2 and not repeated and not any(fits)

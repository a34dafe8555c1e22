"""How a text table is laid out: its separator, its header and its width."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile

from alsoliked.errors import DataError, LimitError
from alsoliked.limits import MAX_COLUMNS
from alsoliked.reading.columns import value_shapes
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.columns.header_row import MOST_TITLE_ROWS
from alsoliked.reading.formats.csv_parser import csv
from alsoliked.reading.layouts.reshape import find_shape
from alsoliked.reading.layouts.shape import Shape
from alsoliked.reading.parts import SAMPLE_ROWS, no_rows
from alsoliked.text import quoted

# Parsers want a separator of one character, so this stands in for "::".
DOUBLE_COLON = "\x1f"
_SEPARATORS = ("\t", ",", ";", "|", DOUBLE_COLON, " ")
_REMARK = re.compile(r'"?sep=.|# ', re.I)  # Excel's hint, or a comment.
_RULE = re.compile(r"[\s|:]*-[\s|:]*-[\s|:-]*|```\w*")  # Markdown's, under a header or around.
_HEADING = re.compile(r"[\w-]+:[\s,;]*")
_QUOTED = re.compile(r'(?<!\S)"[^"]*"(?!\S)')  # A whole cell, among spaces.
_NAME_AND_LIST = re.compile(r"[^,;\t:\"]+: ")


@dataclass(frozen=True)
class Layout:
    separator: str
    shape: Shape
    header: list[str] | None
    skip: int  # The lines before the first row of data.
    sample: list[list[str]]
    width: int
    titles: int = 0  # How many of the skipped lines say something, the header aside.
    colon: bool = False  # Whether a line is "user: item, item".


def cells_of(line: str, separator: str) -> list[str]:
    if separator == DOUBLE_COLON:
        line = line.replace("::", separator)
    line = line.strip(" ") if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def find_layout(head: bytes, name: str, chooser: Chooser) -> Layout:
    """Work out the layout from the first block of lines."""
    lines = head.decode().split("\n", SAMPLE_ROWS + MOST_TITLE_ROWS)[:-1]
    if not any(line.strip() for line in lines):
        raise no_rows(name)
    remarks = len(list(takewhile(_REMARK.match, lines)))
    filled = [line for line in lines[remarks:] if line.strip()]
    if not chooser.catalogue:
        is_open = chooser.layout in (None, "lists") and not {"user", "item"} & chooser.given.keys()
        if is_open and all(map(_NAME_AND_LIST.match, filled)):
            shape = Shape("lists", label=0, first=1)
            return Layout(chooser.item_separator or ",", shape, None, remarks, [], 0, colon=True)
        _refuse_headings(filled, name)
    separator = _separator([line for line in lines if not _REMARK.match(line)], chooser)
    rows = [[] if _RULE.fullmatch(line) else cells_of(line, separator) for line in lines]
    rows[:remarks] = [row if chooser.is_header(row) else [] for row in rows[:remarks]]
    if separator == chooser.item_separator and not chooser.catalogue:
        chooser = replace(chooser, splits_lists=True)
    shape = find_shape(rows, chooser, name, spaced=separator == " ")
    top = shape.top
    skip = max(remarks, shape.start)
    titles = sum(bool(line.strip(f' "{separator}')) for line in lines[: skip - (top is not None)])
    sample = [row for row in rows[skip:] if any(cell.strip() for cell in row)]
    if shape.layout != "rows":
        header = None if top is None else [cell.strip() for cell in rows[top]]
        return Layout(separator, shape, header, skip, sample, 0, titles)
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
    sample = [row for row in sample if len(row) == width]
    return Layout(separator, shape, header, skip, sample, width, titles)


def _refuse_headings(lines: list[str], name: str) -> None:
    headings = [line for line in lines if _HEADING.fullmatch(line)]
    is_first = bool(headings) and headings[0] == lines[0] and headings[0][0].isdigit()
    if (is_first or len(headings) > 1) and not any(map(_NAME_AND_LIST.match, lines)):
        raise DataError(
            f"{name} has blocks of rows under headings such as {quoted(headings[0])}, which cannot "
            "be read. Give each row its heading as a column of its own, and name the columns."
        )


def _separator(lines: list[str], chooser: Chooser) -> str:
    """The separator that reveals a header we know; without one, the sniffer's choice."""
    lines = [line for line in lines if line.strip() and not _RULE.fullmatch(line)]
    short = [line[:20_000].replace("::", DOUBLE_COLON) for line in lines]
    for separator in _SEPARATORS[:-1]:
        tops = (line for line in short[:MOST_TITLE_ROWS] if separator in line)
        if any(chooser.is_header(cells_of(line, separator)) for line in tops):
            return separator
    import clevercsv

    sample = [line[:500].replace("\0", "") for line in short[:40]]
    # Titles are full of spaces, so a space separates only where nothing else could.
    enough = len(sample) if chooser.ids_only else len(sample) / 2
    outside = [_QUOTED.sub("", line) for line in sample]
    likely = [s for s in _SEPARATORS[:-1] if sum(s in line for line in outside) >= enough]
    if not likely and not chooser.catalogue:  # Most baskets may have one item.
        lines = [_QUOTED.sub("", line).strip() for line in short]
        is_told = chooser.layout == "baskets"
        likely = [
            each
            for each in _SEPARATORS[:-1]
            if value_shapes.hold_lists(lines, each) or (is_told and each in "".join(lines))
        ][:1]
    if len(likely) < 2:
        return likely[0] if likely else "\t" if chooser.ids_only else " "
    dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=likely)
    return dialect.delimiter if dialect and dialect.delimiter in likely else likely[0]

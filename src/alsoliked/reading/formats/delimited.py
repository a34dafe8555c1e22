"""Delimited text, a block at a time.

Arrow parses the rows, but it is lenient about quotes and loses rows over an unclosed one. So it
gets only lines that are plainly one whole row. The others are mended or reported here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from alsoliked.buffers import cuts_and_data
from alsoliked.errors import DataError
from alsoliked.limits import MAX_LINE_BYTES
from alsoliked.options.reading import ReadOptions
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.formats.csv_parser import csv
from alsoliked.reading.formats.streams import lines_of
from alsoliked.reading.formats.text_layout import DOUBLE_COLON, Layout, cells_of, find_layout
from alsoliked.reading.layouts.reshape import reshaped
from alsoliked.reading.parts import Block, Part, malformed, titles_passed
from alsoliked.text import GUARDED, counted, quoted

_QUOTE = ord('"')
_QUOTED = r'"(?:[^"]|"")*"'
_QUOTED_CELL = re.compile(r'"(?:[^"]++|"")*+"')


def delimited_part(
    blocks: Iterator[bytes], name: str, chooser: Chooser, options: ReadOptions
) -> Part:
    head = next(blocks, b"")
    layout = find_layout(head, name, chooser)
    body = chain([head.split(b"\n", layout.skip)[-1]], blocks)
    reader = _Reader(name, layout.separator, layout.width, options.skip_bad_rows)

    def read(wanted: list[int]) -> Iterator[Block]:
        found = reader.read(body, layout.skip + 1, wanted)
        return map(_unguarded, found) if _is_our_own(layout.header) else found

    notes = titles_passed(name, layout.titles)
    part = Part(name, layout.header, layout.sample, read, "line", notes=notes)
    return reshaped(part, layout.shape, chooser, partial(_cells, body, layout, name))


def _is_our_own(header: list[str] | None) -> bool:
    """Whether a table is a list of results that we wrote."""
    return "rank" in (header or [])[:2] and not {"score", "users"}.isdisjoint(header or [])


def _unguarded(block: Block) -> Block:
    """Without the apostrophes that kept a spreadsheet from running some values."""
    columns = [pc.replace_substring_regex(each, GUARDED.pattern, r"\1") for each in block.columns]
    return replace(block, columns=columns)


def _cells(blocks: Iterator[bytes], layout: Layout, name: str) -> Iterator[Block]:
    """Lines of any length, each as a list of its cells."""
    first, separator = layout.skip + 1, layout.separator
    for block in blocks:
        if separator == DOUBLE_COLON:
            block = block.replace(b"::", DOUBLE_COLON.encode())
        lines = pc.utf8_rtrim(lines_of(block), "\n")
        if layout.colon:
            lines = pc.replace_substring(lines, ":", separator, max_replacements=1)
        says_something = pc.match_substring_regex(
            lines, f'[^\\s"|:\\x1a\\x{{{ord(separator[0]):x}}}-]'
        )
        is_fence = pc.starts_with(lines, "```")
        filled = np.flatnonzero(pc.and_not(says_something, is_fence).to_numpy(False))
        numbers, first, lines = filled + first, first + len(lines), lines.take(filled)
        if b'"' in block:
            rows = map(partial(_quoted_cells, separator, name), lines.to_pylist(), numbers.tolist())
            cells = pa.array(list(rows), pa.large_list(pa.large_string()))
        elif separator == " ":
            cells = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines))
        else:
            cells = pc.split_pattern(lines, separator)
        yield Block([cells], numbers)


def _quoted_cells(separator: str, name: str, line: str, number: int) -> list[str]:
    if len(separator) > 1:
        return line.split(separator)
    cells = cells_of(line + "\n", separator)
    if cells[-1].endswith("\n"):
        raise DataError(f"{name}, line {number}: a quote is opened and not closed: {quoted(line)}.")
    return cells


class _Unfinished(Exception):
    """A quoted value runs past the end of the block."""


@dataclass(frozen=True)
class _Reader:
    name: str
    separator: str
    width: int
    skip_bad_rows: bool

    def read(self, blocks: Iterator[bytes], first: int, wanted: list[int]) -> Iterator[Block]:
        carried = b""
        for more in chain(blocks, [None]):
            block = carried + (more or b"")
            if self.separator == DOUBLE_COLON:
                block = block.replace(b"::", DOUBLE_COLON.encode())
            lines, carried = lines_of(block), b""
            table = self._parse(block, lines, wanted) if self._looks_plain(block, lines) else None
            if table is not None and len(table) == len(lines):
                yield Block(table.columns, range(first, first + len(lines)))
                first += len(lines)
            elif block:
                mended, rows, skipped, used = self._mend(block, lines, first, more is None)
                table = self._parse(mended, lines_of(mended), wanted)
                if table is None or len(table) != len(rows):
                    raise malformed(self.name, "line", first, "this or a later line is not a row")
                yield Block(table.columns, rows + first, skipped)
                carried = block[cuts_and_data(lines)[0][used] :]
                first += used

    def _looks_plain(self, block: bytes, lines: pa.Array) -> bool:
        """No quote out of place, and no line that may hold nothing but separators."""
        if not block:
            return False
        data, cuts = np.frombuffer(block, np.uint8), cuts_and_data(lines)[0]
        first, last = data[cuts[:-1]], data[cuts[1:] - 2]
        edge = _byte_set(f" \t\n\x1a-{self.separator}")
        opens, closes = edge.take(first), edge.take(last)
        if b'"' in block:
            if self.separator == " " or not self._quotes_enclose_cells(data, cuts):
                return False
            opens |= (first == _QUOTE) & (data.take(cuts[:-1] + 1, mode="clip") == _QUOTE)
            closes |= last == _QUOTE
        return not (opens & closes).any()

    def _quotes_enclose_cells(self, data: np.ndarray, cuts: np.ndarray) -> bool:
        """Each quote opens a cell, closes one on the same line, or is one of a doubled pair.

        Before the block's first byte, index -1 finds its last, which is a line feed too.
        """
        quotes, beside = np.flatnonzero(data == _QUOTE), _byte_set(f'"\n{self.separator}')
        return bool(
            not (np.searchsorted(quotes, cuts) & 1).any()
            and beside.take(data.take(quotes[::2] - 1)).all()
            and beside.take(data.take(quotes[1::2] + 1)).all()
        )

    def _parse(self, block: bytes, lines: pa.Array, wanted: list[int]) -> pa.Table | None:
        names = [str(place) for place in range(self.width)]
        chosen = [names[place] for place in wanted]
        if not block:
            return pa.table([pa.array([], pa.string())] * len(chosen), chosen)
        longest = int(np.diff(cuts_and_data(lines)[0]).max())
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**20, 2 * longest)),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    include_columns=list(dict.fromkeys(chosen)),
                    column_types=dict.fromkeys(chosen, pa.string()),
                    check_utf8=False,
                ),
            ).select(chosen)
        except pa.ArrowInvalid:
            return None

    def _mend(
        self, block: bytes, lines: pa.Array, first: int, final: bool
    ) -> tuple[bytes, np.ndarray, int, int]:
        """The block as one well-formed row per line.

        Also returns the line that each row began on, the bad rows skipped, and the lines used up.
        """
        mark = f"\\x{ord(self.separator):02x}"
        cell = f'(?:{_QUOTED}| *(?:[^{mark}" ][^{mark}]*)?)'
        if self.separator == " ":
            cell = f'(?:{_QUOTED}|[^" \\n][^ ]*)'
        whole = pc.match_substring_regex(lines, f"^{mark.join([cell] * self.width)}\\n$")
        blank = pc.match_substring_regex(
            lines, f'^(?:[\\s{mark}\\x1a]|""|:?--+:?|:-:|^```\\w*)*$'
        ).to_numpy(False)
        kept, cuts = ~blank, cuts_and_data(lines)[0]
        pieces, done, skipped, end = [], 0, 0, len(lines)
        for line in np.flatnonzero(blank | ~whole.to_numpy(False)).tolist():
            if line < done:
                continue
            pieces.append(block[cuts[done] : cuts[line]])
            done = line + 1
            if blank[line]:
                continue
            try:
                cells, span = self._row(block, cuts, line, final)
            except _Unfinished:
                done = end = line
                break
            if isinstance(cells, str):
                if not self.skip_bad_rows:
                    raise malformed(self.name, "line", first + line, cells)
                kept[line], skipped = False, skipped + 1
                continue
            done = line + span
            kept[line + 1 : done] = False
            texts = (cell.replace('"', '""').replace("\n", " ") for cell in cells)
            pieces.append((self.separator.join(f'"{text}"' for text in texts) + "\n").encode())
        pieces.append(block[cuts[done] : cuts[end]])
        return b"".join(pieces), np.flatnonzero(kept[:end]), skipped, end

    def _row(
        self, block: bytes, cuts: np.ndarray, line: int, final: bool
    ) -> tuple[list[str] | str, int]:
        """The cells of the row that starts on an odd line, or what is wrong; and its lines."""

        def text(at: int) -> str:
            return block[cuts[at] : cuts[at + 1]].decode().strip(" \n" if spaced else "\n")

        def ahead() -> Iterator[str]:
            for at in range(line, len(cuts) - 1):
                yield text(at) + "\n"
            if not final and cuts[-1] - cuts[line] < MAX_LINE_BYTES:
                raise _Unfinished

        spaced = self.separator == " "
        # Files with these separators mostly write a quote as just another character.
        unquoted = self.separator in ("\t", "|", DOUBLE_COLON)
        literal = text(line).split(self.separator)
        problem = "a quote is opened and not properly closed"
        for escape in (None, "\\"):
            rows = csv.reader(
                ahead(), delimiter=self.separator, escapechar=escape, strict=True,
                skipinitialspace=True,
            )  # fmt: skip
            try:
                cells, span = next(rows), rows.line_num
            except (csv.Error, StopIteration):
                continue
            # Two stray quotes can enclose lines that are rows in their own right.
            if span > (1 if unquoted else 2) and all(
                text(at).count(self.separator) == self.width - 1 for at in range(line, line + span)
            ):
                continue
            if self._fits(cells):
                return cells[: self.width], span
            if span == 1:
                problem = f"{counted(len(cells), 'value')} where {self.width} are expected"
        balanced = all(
            cell.count('"') % 2 == 0 for cell in literal if cell.lstrip().startswith('"')
        )
        if self._fits(literal) and (unquoted or balanced):
            return [_unquote(cell.strip()) for cell in literal[: self.width]], 1
        return f"{problem}: {quoted(text(line))}", 1

    def _fits(self, cells: list[str]) -> bool:
        return len(cells) >= self.width and not any(cell.strip() for cell in cells[self.width :])


@cache
def _byte_set(letters: str) -> np.ndarray:
    return np.isin(np.arange(256), list(letters.encode()))


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(cell) else cell

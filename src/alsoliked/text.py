"""Text for a terminal: harmless, aligned and wrapped to fit."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len

# Control characters, line separators, overrides of the writing direction, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

# Text that a spreadsheet would run as a formula, and the same after the apostrophe that stops it.
# Apostrophes that are there already get one more, so that taking one off gives the text back.
FORMULA = re.compile(r"^('*\s*[=+\-@])")
GUARDED = re.compile(r"^'('*\s*[=+\-@])")


def printable(text: object) -> str:
    return _UNSAFE.sub(lambda found: " " if found[0] in "\t\n\r" else "\ufffd", str(text))


def letters_of(word: str) -> str:
    """Without its case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", word[:200]).casefold())


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _wrapped(text: str, most: int) -> list[str]:
    if _width(text) <= most:
        return [text]
    from rich.console import Console
    from rich.text import Text

    return [line.plain.rstrip() for line in Text(text).wrap(Console(), most)]


def table(
    header: Sequence[str], rows: Sequence[Sequence[object]], numeric: Sequence[str] = (),
    fit: int | None = None,
) -> str:  # fmt: skip
    """Aligned columns. To `fit` a width, titles and reasons run on over several lines.

    Rich measures and wraps the text. Its own tables are too slow for the lists of everyone.
    """
    cells = [list(header), *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    elastic = [at for at, name in enumerate(header) if name.endswith(("title", "because"))]
    while fit and elastic and sum(widths) + 2 * len(widths) - 2 > fit:
        widest = max(elastic, key=widths.__getitem__)
        if widths[widest] <= 16:
            break
        widths[widest] -= 1
    cells.insert(1, ["-" * width for width in widths])

    def padded(cell: str, name: str, width: int) -> str:
        gap = " " * (width - _width(cell))
        return gap + cell if name in numeric else cell + gap

    lines = (
        line for row in cells for line in zip_longest(*map(_wrapped, row, widths), fillvalue="")
    )
    return "\n".join("  ".join(map(padded, line, header, widths)).rstrip() for line in lines)


def quoted(value: object, most: int = 60) -> str:
    """A value from the data, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= most else text[:most] + "...")

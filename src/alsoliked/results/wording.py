"""Results in words: the sentence for a reason, and a table for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from alsoliked import text

_NUMERIC = ("rank", "score", "shared", "union", "users", "rating")


def in_words(source: str, names: list[str]) -> str:
    """The reason for a recommendation, from the names of the items or users behind it."""
    if not names:
        return ""
    if source == "repeat":
        return "because you had it before"
    listed = names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
    return f"because {listed} liked it" if source == "users" else f"because you liked {listed}"


def text_table(header: list[str], rows: Sequence[Sequence[Any]], width: int | None) -> str:
    """A table without the columns that say nothing."""
    shown = [
        place
        for place, name in enumerate(header)
        if _says_something(name, {row[place] for row in rows})
    ]
    cells = [[_cell(row[place]) for place in shown] for row in rows]
    return text.table([header[place] for place in shown], cells, _NUMERIC, width)


def _says_something(name: str, values: set[Any]) -> bool:
    if name == "source":
        return bool(values - {"items", "users"})
    return bool(values - {None, ""}) or not name.endswith(("title", "because"))


def _cell(value: Any) -> Any:
    if not isinstance(value, float):
        return "" if value is None else value
    is_whole = value >= 1000 or (value.is_integer() and value > 1)
    return f"{value:.0f}" if is_whole else f"{value:.4f}"

"""Results in words: the sentence for a reason, and a table for a terminal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from alsoliked import text

_NUMERIC = ("rank", "score", "shared", "union", "users", "rating")
_DEEDS = {
    "like": "liked {}",
    "read": "read {}",
    "watch": "watched {}",
    "play": "played {}",
    "loan": "borrowed {}",
    "purchase": "bought {}",
    "view": "viewed {}",
    "click": "clicked on {}",
    "wish": "saved {}",
    "cart": "put {} in your cart",
}


def in_words(source: str, names: list[str], kinds: list[str]) -> str:
    """The reason for a recommendation, from the items or users behind it and their kinds."""
    if not names:
        return ""
    if source == "repeat":
        return "because you had it before"
    if source == "users":
        return f"because {_listed(names)} liked it"
    by_deed: dict[str, list[str]] = {}
    for name, kind in zip(names, kinds, strict=True):
        by_deed.setdefault(_DEEDS.get(kind, "showed interest in {}"), []).append(name)
    deeds = [deed.format(_listed(each)) for deed, each in by_deed.items()]
    return f"because you {', and '.join(deeds)}"


def _listed(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def size_in_words(info: Mapping[str, Any]) -> str:
    """Pairs are called likes only where all of them are."""
    users, items = (text.counted(info[f"{noun}s"], noun) for noun in ("user", "item"))
    if info["pairs"].keys() <= {"like"}:
        return f"{users}, {items}, {text.counted(info['likes'], 'like')}"
    return (
        f"{users}, {items}, {text.counted(info['likes'], 'pair')} ({kinds_in_words(info['pairs'])})"
    )


def kinds_in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{kind} {count:,}" for kind, count in counts.items())


def text_table(header: list[str], rows: Sequence[Sequence[Any]], width: int | None) -> str:
    """A table without the columns that say nothing."""
    shown = [
        place
        for place, name in enumerate(header)
        if _says_something(name, {row[place] for row in rows})
    ]
    if {"item", "title"} <= set(header):
        item, title = header.index("item"), header.index("title")
        if all(row[item] == row[title] for row in rows):
            shown = [place for place in shown if place != title]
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

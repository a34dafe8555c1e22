"""Results in words: the sentence for a reason, and a table for a terminal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from alsoliked import text
from alsoliked.likes.merge_rules import DAY

_NUMERIC = ("rank", "score", "shared", "union", "users", "rating", "count")
_FIRST_DATE, _LAST_DATE = -6e10, 2e11  # Seconds since 1970, within the years 1 to 9999.
_DEEDS = {
    "like": "liked {}",
    "repeat": "had {}",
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
_OTHER_DEED = "showed interest in {}"
_REPEATED = ("repeat", "read", "watch", "play", "loan", "purchase")


class Reason(NamedTuple):
    """A reason with a `count` is the user's own history with the recommended item."""

    name: str
    kind: str
    words: Sequence[str] | None = None
    count: int | None = None  # type: ignore[assignment]  # It hides the tuple's method of that name.
    last: str | None = None


def in_words(source: str, title: str | None, reasons: Sequence[Reason]) -> str:
    """Why the item with this title is recommended, from the items or users behind it.

    The source "audience" speaks of a user, and not to them.
    """
    if not reasons:
        return ""
    if source == "users":
        return f"because {_listed([each.name for each in reasons])} liked it"
    deeds, by_deed, shown = [], dict[str, dict[str, str]](), set[str]()
    for name, kind, words, count, last in reasons:
        deed = _DEEDS.get(kind, _OTHER_DEED)
        deed = deed.replace("your", "their") if source == "audience" else deed
        if count is not None and kind in _REPEATED:
            deeds.append(f"{deed.format('it')} {_how_often(count, last)}")
            continue
        # An interest's count and date may be those of several kinds of event, so they go unsaid.
        name = "it" if count is not None else f"another {name}" if name == title else name
        names = by_deed.setdefault(deed, {})
        names.setdefault(name, name)
        if words and (listed := ", ".join(words)) not in shown:
            names[name] = f"{name} (words in common: {listed})"
            shown.add(listed)
    deeds += [deed.format(_listed(list(names.values()))) for deed, names in by_deed.items()]
    return f"because {'they' if source == 'audience' else 'you'} {', and '.join(deeds)}"


def _how_often(count: int, last: str | None) -> str:
    if count == 1:
        return f"once, on {last}" if last else "once"
    return f"{count:,} times, last on {last}" if last else f"{count:,} times"


def date_of(seconds: float) -> str | None:
    """As 2024-01-31. None for no time, or for one that is no date."""
    return _day(int(seconds // DAY)) if _FIRST_DATE <= seconds < _LAST_DATE else None


def moment_of(seconds: float, is_local: bool) -> str | None:
    """In ISO 8601, with a Z unless the time had no zone."""
    if (day := date_of(seconds)) is None:
        return None
    minutes, second = divmod(int(seconds % DAY), 60)
    return f"{day}T{minutes // 60:02}:{minutes % 60:02}:{second:02}{'' if is_local else 'Z'}"


@lru_cache(4096)
def _day(since_1970: int) -> str:
    return (date(1970, 1, 1) + timedelta(since_1970)).isoformat()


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
    cells = [[_cell(header[place], row[place]) for place in shown] for row in rows]
    floats = [
        name for place, name in enumerate(header) if any(type(row[place]) is float for row in rows)
    ]
    return text.table([header[place] for place in shown], cells, (*_NUMERIC, *floats), width)


def _says_something(name: str, values: set[Any]) -> bool:
    if name == "source":
        return bool(values - {"items", "users"})
    return bool(values - {None, ""}) or not name.endswith(("title", "because", "rating", "time"))


def _cell(name: str, value: Any) -> Any:
    if not isinstance(value, float):
        return "" if value is None else value
    if not name.startswith(("score", "rating")):  # An attribute, such as a price.
        return f"{value:.2f}" if round(value, 2) == value else value
    is_whole = value >= 1000 or (value.is_integer() and value > 1)
    return f"{value:.0f}" if is_whole else f"{value:.4f}"

"""Checks of single values, with messages that name the option."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, cast

from alsoliked.errors import OptionError
from alsoliked.text import quoted

_LARGEST = 2**31 - 1


def whole(name: str, value: Any, least: int) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise OptionError(f"`{name}` is a whole number, not {value!r}.")
    if value < least:
        raise OptionError(f"`{name}` must be {least} or more, not {value}.")
    return min(int(value), _LARGEST)


def number(name: str, value: Any, least: float = -1e15, most: float = 1e15) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value != value:
        raise OptionError(f"`{name}` is a number, not {value!r}.")
    if not least <= cast(float, value) <= most:
        raise OptionError(f"`{name}` must be from {least:g} to {most:g}, not {value}.")
    return float(value)


def item_number(what: str, item: object, value: Any, most: float) -> float:
    """An item's weight or factor. `what` begins the message."""
    try:
        return number(what, value, 0, most)
    except OptionError:
        raise OptionError(
            f"{what} is a number from 0 to {most:,.0f}, and {quoted(item)} has {value!r}."
        ) from None


def refuse_unknown(given: Iterable[str], known: Collection[str], what: str = "option") -> None:
    for name in given:
        if name not in known:
            import difflib

            near = difflib.get_close_matches(str(name), known, 1)
            hint = f"Did you mean {near[0]}?" if near else f"Known: {', '.join(known) or 'none'}."
            raise OptionError(f"There is no {what} {name!r} here. {hint}")

"""The kinds of value that an option can have: how each is checked, typed in and described."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np

from alsoliked.errors import OptionError
from alsoliked.likes.ids import as_list, id_text, is_table
from alsoliked.limits import MAX_ID_LENGTH, MAX_REPEATS
from alsoliked.options.checks import number, refuse_unknown, whole
from alsoliked.text import quoted


class Kind:
    """Text, or anything else that whoever uses it checks."""

    repeats = False  # Whether a command line or an address gives it several times.

    def __init__(self, placeholder: str = "TEXT") -> None:
        self.placeholder = placeholder  # What stands for the value in a command's help.

    def checked(self, name: str, value: Any) -> Any:
        """The Python value as it is kept. None has been dealt with if it is the default."""
        return value

    def parsed(self, name: str, text: str) -> Any:
        """The Python value of what was typed."""
        return text

    def parsed_all(self, name: str, texts: Sequence[str]) -> Any:
        """The same for a kind that repeats."""
        return list(texts)

    def schema(self, limit: int | None) -> dict[str, Any]:
        """For the service's OpenAPI description."""
        return {"type": "string", "maxLength": MAX_ID_LENGTH}


class Text(Kind):
    def checked(self, name: str, value: Any) -> str:
        if not (isinstance(value, str) and value):
            raise OptionError(f"`{name}` is some text, not {value!r}.")
        return value


class Encoding(Text):
    def checked(self, name: str, value: Any) -> str:
        try:
            "a".encode(super().checked(name, value))
        except (LookupError, ValueError):
            raise OptionError(f"`{name}` is a name such as cp1250, not {value!r}.") from None
        return value


class ColumnName(Kind):
    def checked(self, name: str, value: Any) -> str | int:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise OptionError(f"`{name}` is a name or a position from 1: {value!r}.")
        return value


class Choice(Kind):
    def __init__(self, choices: Collection[str]) -> None:
        super().__init__("NAME")
        self.choices = tuple(choices)

    def checked(self, name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in self.choices:
            raise OptionError(f"`{name}` is one of {', '.join(self.choices)}; not {value!r}.")
        return value

    def parsed(self, name: str, text: str) -> str:
        return text.lower()

    def schema(self, limit: int | None) -> dict[str, Any]:
        return {"type": "string", "enum": self.choices}


class Flag(Kind):
    def checked(self, name: str, value: Any) -> bool:
        if not isinstance(value, Integral | np.bool_) or value not in (True, False):
            raise OptionError(f"`{name}` is true or false.")
        return bool(value)

    def parsed(self, name: str, text: str) -> bool:
        if text.lower() not in ("true", "1", "false", "0"):
            raise OptionError(f"`{name}` is true or false, not {quoted(text)}.")
        return text.lower() in ("true", "1")

    def schema(self, limit: int | None) -> dict[str, Any]:
        return {"type": "boolean"}


class Whole(Kind):
    """With `or_all`, also None, which is typed as "all"."""

    def __init__(self, least: int, or_all: bool = False) -> None:
        super().__init__("N")
        self.least, self.or_all = least, or_all

    def checked(self, name: str, value: Any) -> int | None:
        return None if value is None and self.or_all else whole(name, value, self.least)

    def parsed(self, name: str, text: str) -> int | None:
        if self.or_all and text.lower() == "all":
            return None
        if not re.fullmatch("[-+]?[0-9]{1,100}", text.strip()):
            wanted = 'a whole number or "all"' if self.or_all else "a whole number"
            raise OptionError(f"`{name}` takes {wanted}, not {quoted(text)}.")
        return int(text)

    def schema(self, limit: int | None) -> dict[str, Any]:
        numbers = {"type": "integer", "minimum": self.least, "maximum": limit or 2**31 - 1}
        return {"anyOf": [numbers, {"const": "all"}]} if self.or_all else numbers


class Number(Kind):
    def __init__(self, least: float = -1e15, most: float = 1e15) -> None:
        super().__init__("NUMBER")
        self.least, self.most = least, most

    def checked(self, name: str, value: Any) -> float:
        return number(name, value, self.least, self.most)

    def parsed(self, name: str, text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise OptionError(f"`{name}` takes a number, not {quoted(text)}.") from None

    def schema(self, limit: int | None) -> dict[str, Any]:
        return {"type": "number", "minimum": self.least, "maximum": self.most}


class ShareOrCount(Number):
    """A share within the limits, or a whole number."""

    def checked(self, name: str, value: Any) -> float:
        given = number(name, value)
        if not (self.least <= given <= self.most or (given >= 1 and given.is_integer())):
            raise OptionError(
                f"`{name}` must be from {self.least:g} to {self.most:g}, or a whole number; "
                f"not {value}."
            )
        return given


class Several(Kind):
    """One value or several."""

    repeats = True

    def schema(self, limit: int | None) -> dict[str, Any]:
        return {"type": "array", "items": super().schema(None), "maxItems": MAX_REPEATS}


class ColumnNames(Several):
    def checked(self, name: str, value: Any) -> list[str | int]:
        columns = list(value) if isinstance(value, list | tuple) else [value]
        if not columns:
            raise OptionError(f"`{name}` names at least one column.")
        return [ColumnName().checked(name, each) for each in columns]


class KeptIds(Several):
    """Ids that a model keeps, as text and once each. The command line takes files of them too."""

    def checked(self, name: str, value: Any) -> list[str] | None:
        if is_table(value):
            raise OptionError(f"`{name}` is an id or a list of them.")
        texts = (id_text(each).encode(errors="replace").decode() for each in as_list(value))
        return list(dict.fromkeys(texts)) or None


class IdList(Several):
    """Ids, or files of them. The command line names those with a second option, NAME-file."""


class NamedNumbers(Several):
    def checked(self, name: str, value: Any) -> Mapping[str, Any]:
        if not isinstance(value, Mapping):
            raise OptionError(f"`{name}` is a dict of names and numbers.")
        return value

    def parsed_all(self, name: str, texts: Sequence[str]) -> dict[str, float]:
        pairs = [name_and_number(text) for text in texts]
        if None in pairs:
            raise OptionError(f"`{name}` takes NAME=NUMBER, not {texts[pairs.index(None)]!r}.")
        if len(numbers := dict(filter(None, pairs))) < len(pairs):
            raise OptionError(f"`{name}` takes each name once.")
        return numbers


class Texts(Several):
    """One text or several, kept as a tuple."""

    def checked(self, name: str, value: Any) -> tuple[str, ...] | None:
        texts = (value,) if isinstance(value, str | Mapping) else tuple(as_list(value))
        for text in texts:
            if not isinstance(text, str):
                raise OptionError(f"`{name}` takes text or a list of texts, not {quoted(text)}.")
        return texts or None


class NameOrFactors(NamedNumbers):
    """The name of an attribute, or a number for each of some items."""

    def checked(self, name: str, value: Any) -> Any:
        if isinstance(value, str) or type(value) is dict:
            return value
        if not hasattr(value, "items"):
            raise OptionError(f"`{name}` is an attribute's name, or a dict of items and factors.")
        return dict(value.items())

    def parsed_all(self, name: str, texts: Sequence[str]) -> Any:
        if len(texts) == 1 and "=" not in texts[0]:
            return texts[0]
        if any("=" not in text for text in texts):
            raise OptionError(
                f"`{name}` takes one attribute, or ITEM=FACTOR for each of some items."
            )
        return super().parsed_all(name, texts)


class NamedValues(Several):
    """A dict with some of a few known names, each of which has a kind of its own."""

    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        super().__init__("NAME=VALUE")
        self.kinds = kinds

    def checked(self, name: str, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, Mapping):
            raise OptionError(f"`{name}` is a dict with any of {', '.join(self.kinds)}.")
        refuse_unknown(value, self.kinds, f"{name} setting")
        kinds = {key: kind for key, kind in self.kinds.items() if key in value}
        with _within(name):
            return {key: kind.checked(key, value[key]) for key, kind in kinds.items()} or None

    def parsed_all(self, name: str, texts: Sequence[str]) -> dict[str, Any]:
        values = {}
        for text in texts:
            key, sign, value = text.partition("=")
            key = key.strip().replace("-", "_")
            if not sign or key in values:
                raise OptionError(f"`{name}` takes NAME=VALUE, and each name once; not {text!r}.")
            refuse_unknown([key], self.kinds, f"{name} setting")
            with _within(name):
                values[key] = self.kinds[key].parsed(key, value.strip())
        return values


@contextmanager
def _within(name: str) -> Iterator[None]:
    """A key's error must not be taken for that of the option of the same name."""
    try:
        yield
    except OptionError as error:
        raise OptionError(f"In `{name}`, {str(error).replace('`', '')}") from None


class CountOrDates(Several):
    def parsed_all(self, name: str, texts: Sequence[str]) -> int | list[str]:
        is_count = len(texts) == 1 and re.fullmatch("[0-9]{1,3}", texts[0])
        return int(texts[0]) if is_count else list(texts)


def name_and_number(text: str) -> tuple[str, float] | None:
    """From NAME=NUMBER. The name may hold the sign too."""
    name, sign, value = text.rpartition("=")
    try:
        return (name.strip(), float(value)) if sign else None
    except ValueError:
        return None

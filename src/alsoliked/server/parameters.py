"""Query parameters: each described once, for parsing and for the OpenAPI description."""

from __future__ import annotations

import re
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from alsoliked.errors import OptionError
from alsoliked.model.settings import DEFAULT_N, METHODS, REPEATS, refuse_unknown
from alsoliked.reading.options import MAX_ID_LENGTH
from alsoliked.text import quoted

MAX_N = 1000
MAX_OFFSET = 10_000
MAX_IDS = 500

_TEXT = {"type": "string", "maxLength": MAX_ID_LENGTH}
_TEXTS = {"type": "array", "items": _TEXT, "maxItems": MAX_IDS}
_BOOLEAN = {"type": "boolean"}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Parameter(NamedTuple):
    schema: dict[str, Any]
    meaning: str


def _count(most: int) -> dict[str, Any]:
    return {"type": "integer", "minimum": 0, "maximum": most}


PARAMETERS = {
    "user": Parameter(_TEXT, "A user's id."),
    "item": Parameter(_TEXT, "An item's id. A query also takes its exact title."),
    "a": Parameter(_TEXT, "The one asked about."),
    "b": Parameter(_TEXT, "The other."),
    "q": Parameter(_TEXT, "Words to find."),
    "basket": Parameter(_TEXTS, "A guest's items."),
    "n": Parameter({**_count(MAX_N), "default": DEFAULT_N}, "The length of the list."),
    "offset": Parameter(_count(MAX_OFFSET), "How many results to skip."),
    "only": Parameter(_TEXTS, "Allow only these ids."),
    "exclude": Parameter(_TEXTS, "Leave out these ids."),
    "category": Parameter(_TEXTS, "Allow only these categories."),
    "fill": Parameter(_BOOLEAN, "Fill a short list with popular items."),
    "recent": Parameter(_BOOLEAN, "Count popularity lately, as is the default."),
    "reasons": Parameter(_count(MAX_N), 'Reasons per result; "all" is taken too.'),
    "repeats": Parameter({"type": "string", "enum": REPEATS}, "What to do with items had before."),
    "method": Parameter({"type": "string", "enum": METHODS}, "Go by similar items or users."),
}


def parsed(query: bytes, required: tuple[str, ...], allowed: tuple[str, ...]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for name, text in parse_qsl(query.decode(errors="replace"), keep_blank_values=True):
        if name not in allowed:
            refuse_unknown([name[:50]], allowed, "parameter")
        schema = PARAMETERS[name].schema
        if len(text) > MAX_ID_LENGTH:
            raise OptionError(f"`{name}` is longer than the limit of {MAX_ID_LENGTH:,} characters.")
        if schema is _TEXTS:
            given.setdefault(name, []).append(text)
            if len(given[name]) > MAX_IDS:
                raise OptionError(f"`{name}` may be given up to {MAX_IDS} times.")
        elif name in given:
            raise OptionError(f"`{name}` may be given only once.")
        else:
            given[name] = text if schema["type"] == "string" else _value(name, text, schema)
    for name in required:
        if name not in given:
            raise OptionError(f"`{name}` is missing.")
    return given


def _value(name: str, text: str, schema: dict[str, Any]) -> int | None:
    if schema is _BOOLEAN:
        if text.lower() not in _TRUTHS:
            raise OptionError(f"`{name}` is true or false, not {quoted(text)}.")
        return _TRUTHS[text.lower()]
    if (name, text) == ("reasons", "all"):
        return None
    if not re.fullmatch("[0-9]+", text) or int(text) > schema["maximum"]:
        raise OptionError(
            f"`{name}` is from 0 to the limit of {schema['maximum']:,}, not {quoted(text)}."
        )
    return int(text)


def described(required: tuple[str, ...], allowed: tuple[str, ...]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "in": "query",
            "required": name in required,
            "schema": PARAMETERS[name].schema,
            "description": PARAMETERS[name].meaning,
        }
        for name in allowed
    ]

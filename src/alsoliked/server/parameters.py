"""A request's parameters, parsed as their options declare, within the service's limits."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from alsoliked.errors import OptionError
from alsoliked.limits import MAX_ID_LENGTH, MAX_REPEATS
from alsoliked.options.checks import refuse_unknown
from alsoliked.options.entry import Option, Options
from alsoliked.text import quoted


def parsed(pairs: Iterable[tuple[str, str]], options: Options) -> dict[str, Any]:
    texts: dict[str, list[str]] = {}
    for name, text in pairs:
        if name not in options:
            refuse_unknown([name[:50]], options, "parameter")
        if len(text) > MAX_ID_LENGTH:
            raise OptionError(f"`{name}` is longer than the limit of {MAX_ID_LENGTH:,} characters.")
        texts.setdefault(name, []).append(text)
    for name, option in options.items():
        if option.required and name not in texts:
            raise OptionError(f"`{name}` is missing.")
    return {name: _value(options[name], each) for name, each in texts.items()}


def _value(option: Option, texts: list[str]) -> Any:
    name, kind = option.name, option.kind
    if kind.repeats:
        if len(texts) > MAX_REPEATS:
            raise OptionError(f"`{name}` may be given up to {MAX_REPEATS} times.")
        return kind.parsed_all(name, texts)
    if len(texts) > 1:
        raise OptionError(f"`{name}` may be given only once.")
    value = kind.parsed(name, texts[0])
    if option.limit and value is not None and value > option.limit:
        raise OptionError(f"`{name}` is past the limit of {option.limit:,}: {quoted(texts[0])}.")
    return value

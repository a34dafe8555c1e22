"""What an option is, and how a dataclass declares one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from alsoliked.options.kinds import Choice, Kind


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    kind: Kind
    help: str
    queries: tuple[str, ...] = ()  # For an option of queries: those that take it.
    limit: int | None = None  # The largest value that the service takes.
    flags: tuple[str, ...] = ()  # On the command line, if not the name with hyphens.
    required: bool = False

    def checked(self, value: Any) -> Any:
        if value is None and (self.default is None or self.default is False):
            return self.default
        return self.kind.checked(self.name, value)

    @property
    def described(self) -> str:
        """The help, with any choices."""
        if isinstance(self.kind, Choice):
            return f"{self.help} One of: {', '.join(self.kind.choices)}."
        return self.help


Options = dict[str, Option]


def option(default: Any, kind: Kind, help: str, **more: Any) -> Any:
    """A field of a dataclass that is an option. `more` are the other fields of `Option`."""
    return field(default=default, metadata={"kind": kind, "help": help, **more})


def declared(group: Any) -> Options:
    """The options of a dataclass."""
    return by_name(
        *(
            Option(each.name, each.default, **each.metadata)
            for each in fields(group)
            if each.metadata
        )
    )


def by_name(*options: Option) -> Options:
    return {each.name: each for each in options}


def checked_values(options: Options, given: Mapping[str, Any]) -> dict[str, Any]:
    """The values that were given for these options. Other names are passed over."""
    return {name: each.checked(given[name]) for name, each in options.items() if name in given}

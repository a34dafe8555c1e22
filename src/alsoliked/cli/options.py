"""The options that commands share, and how a command declares them."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from alsoliked.errors import OptionError
from alsoliked.model.settings import DEFAULT_N, Query, Settings
from alsoliked.similarity.names import PARAMETERS


class Option(NamedTuple):
    kind: Any
    help: str
    flags: tuple[str, ...] = ()
    metavar: str | None = None


Group = dict[str, Option]


def _column(what: str) -> Option:
    return Option(str, what, metavar="COLUMN")


ERASURES: Group = {
    "erasures": Option(str, "A record of erasures that many models share.", metavar="FILE")
}
READING: Group = {
    "catalogue": Option(list[str], "A table of titles and categories; repeats.", metavar="FILE"),
    "user_column": _column("Who liked it: a name, or a position from 1."),
    "item_column": _column("What was liked."),
    "rating_column": _column('Ratings; "none" reads none. So too for the next four.'),
    "time_column": _column("Dates or times."),
    "quantity_column": _column("Quantities, negative for returns."),
    "title_column": _column("Titles: the catalogue's column, if there is a catalogue."),
    "category_column": _column("The catalogue's categories."),
    "catalogue_column": _column("The catalogue's item ids."),
    "header": Option(bool, "Whether the first row is a header, where that is in doubt."),
    "item_separator": Option(str, "What separates several items in one cell."),
    "time_format": Option(str, "day-first, month-first, seconds, milliseconds, or %d/%m/%Y etc."),
    "skip_bad_rows": Option(bool, "Skip and count malformed rows.", ("--skip-bad-rows",)),
    "overlap": Option(str, "skip or keep rows that an earlier export may have held too."),
    **ERASURES,
}
LOG: Group = {
    "log": Option(str, "The service's event log (default: the one last used).", metavar="FILE")
}
THREADS: Group = {"threads": Option(int, "Threads to use (default: every core).")}
SETTINGS: Group = {
    "similarity": Option(str, f"{', '.join(PARAMETERS)} (default {Settings.similarity})."),
    "neighbours": Option(str, f'Kept per item, or "all" (default {Settings.neighbours}).', (), "N"),
    "min_shared": Option(int, f"The fewest users in common (default {Settings.min_shared})."),
    "shrinkage": Option(float, "Lowers scores that rest on few users (default 0)."),
    "parameters": Option(
        list[str], "The similarity's own; repeats.", ("--parameter",), "NAME=VALUE"
    ),
    "half_life": Option(float, "Days in which a like loses half its weight."),
    "trend": Option(float, "How much to favour what sells lately (default 0)."),
    "dislike_below": Option(float, "A lower rating is a dislike (default: half the scale)."),
    "min_rating": Option(float, "A lower rating is left out of similarities."),
}
FITTING = {"Reading data": READING, "Model settings": SETTINGS | THREADS}

N: Group = {"n": Option(int, f"The length of a list (default {DEFAULT_N}).", ("-n",))}
PAGE: Group = N | {
    "offset": Option(int, "Skip this many results first."),
    "only": Option(list[str], "Allow only this id; repeats.", metavar="ID"),
    "only_file": Option(list[str], "Allow only the ids in this file; repeats.", metavar="FILE"),
    "exclude": Option(list[str], "Leave out this id; repeats.", metavar="ID"),
    "exclude_file": Option(list[str], "Leave out the ids in this file; repeats.", metavar="FILE"),
}
ITEM_LIST: Group = PAGE | {
    "category": Option(list[str], "Allow only this category of the catalogue; repeats."),
    "recent": Option(bool, "Count popularity lately (default) or over all time."),
}
FILL: Group = {
    "fill": Option(bool, "Fill a short list with popular items (default: recommend does).")
}
REPEATS: Group = {"repeats": Option(str, "Items had before: exclude (default), include or only.")}
METHOD: Group = {"method": Option(str, "Go by similar items (default) or similar users.")}
REASONS: Group = {
    "reasons": Option(
        str, f'Per result, or "all" (default {Query().reasons}; 0 with --all).', (), "N"
    )
}
FORMAT: Group = {"format": Option(str, "table (default), csv or json.")}
OUTPUT: Group = FORMAT | {
    "output": Option(
        str, "Write to a .csv, .json, .jsonl or .parquet file.", ("--output", "-o"), "FILE"
    )
}
TASK_MEMORY: Group = {"task_memory": Option(float, "With --spark: MB of data per task.")}
SPARK: Group = TASK_MEMORY | {"spark": Option(str, "Run on this Spark master.", metavar="MASTER")}
SPLIT: Group = {
    "split": Option(
        str, "time (the default where there are times), random, or each user's last rows."
    ),
    "holdout": Option(float, "The share of the data to hold out."),
    "seed": Option(int, "For a random split."),
}
CUTS: Group = {
    "cuts": Option(
        list[str], "How many cuts in time; or a date to cut at, repeated.", ("--cuts", "--cut")
    ),
    "days": Option(float, "Test on this many days after each cut."),
}

_GROUPS = (
    READING,
    THREADS,
    SETTINGS,
    ITEM_LIST,
    FILL,
    REPEATS,
    METHOD,
    REASONS,
    SPLIT,
    CUTS,
    TASK_MEMORY,
)
FLAGS = {
    name: (option.flags or (f"--{name.replace('_', '-')}",))[0]
    for group in _GROUPS
    for name, option in group.items()
} | {
    name: f"--{name}"
    for name in ("basket", "test", "seconds", "spark", "format", "host", "port", "log", "cors")
}


class Given(dict[str, Any]):
    """The options that the user gave, under their Python names and with their Python values."""

    def of(self, *groups: Group) -> dict[str, Any]:
        return {name: self[name] for group in groups for name in group if name in self}

    @property
    def fitting(self) -> dict[str, Any]:
        return self.of(READING, SETTINGS, THREADS)

    @property
    def query(self) -> dict[str, Any]:
        return self.of(ITEM_LIST, FILL, REPEATS, METHOD, REASONS)


_KINDS = {name: option.kind for group in _GROUPS for name, option in group.items()}
_METAVARS = {int: "N", float: "NUMBER", str: "TEXT", list[str]: "TEXT"}
_READ_HERE = (int, float)  # Declared as text: see `parsing`.


def _given(values: dict[str, Any]) -> Given:
    given = Given({name: value for name, value in values.items() if value not in (None, [])})
    for name in given.keys() & _KINDS.keys():
        if _KINDS[name] in _READ_HERE:
            given[name] = _read(name, given[name], _KINDS[name])
    for name in {"neighbours", "reasons"} & given.keys():
        given[name] = None if given[name].lower() == "all" else _read(name, given[name], int)
    for name in ("similarity", "method", "repeats", "format", "split", "overlap"):
        if name in given:
            given[name] = given[name].lower()
    if "task_memory" in given and "spark" not in given:
        raise OptionError("--task-memory goes with `spark`.")
    if "parameters" in given:
        given["parameters"] = dict(
            _read("parameters", pair, _named) for pair in given["parameters"]
        )
    if len(cuts := given.get("cuts", ())) == 1 and cuts[0].isdecimal() and len(cuts[0]) < 4:
        given["cuts"] = int(cuts[0])
    for name in ("only", "exclude"):
        if paths := [Path(path) for path in given.pop(f"{name}_file", ())]:
            given[name] = [*paths, *given.get(name, ())]
    return given


def _named(pair: str) -> tuple[str, float]:
    name, _, value = pair.partition("=")
    return name.strip(), float(value)


def _read(name: str, text: str, kind: Callable[[str], Any]) -> Any:
    try:
        return kind(text)
    except ValueError:
        form = "a whole number" if kind is int else "a number"
        form += ' or "all"' * (name in ("neighbours", "reasons"))
        form = "NAME=NUMBER" if name == "parameters" else form
        raise typer.BadParameter(f"{FLAGS[name]} takes {form}, not {text!r}.") from None


def with_options(function: Callable[..., None], panels: dict[str, Group]) -> Callable[..., None]:
    """A command for Typer whose shared options reach `function` as its first argument."""
    own = list(inspect.signature(function).parameters.values())[1:]
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                (str if option.kind in _READ_HERE else option.kind) | None,
                typer.Option(
                    *option.flags,
                    help=option.help,
                    metavar=option.metavar or _METAVARS.get(option.kind),
                    rich_help_panel=panel,
                    show_default=False,
                ),
            ],
        )
        for panel, group in panels.items()
        for name, option in group.items()
    ]

    def command(**values: Any) -> None:
        arguments = {parameter.name: values.pop(parameter.name) for parameter in own}
        function(_given(values), **arguments)

    command.__doc__ = function.__doc__
    command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    return command

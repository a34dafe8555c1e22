"""Click's options, made from the declared ones. Those that are given collect in one dict."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from alsoliked.errors import OptionError
from alsoliked.options.entry import Option
from alsoliked.options.kinds import Choice, Flag, IdList, KeptIds, Kind, Whole
from alsoliked.options.reading import READ_OPTIONS
from alsoliked.options.settings import SETTINGS
from alsoliked.options.signatures import ALL_OPTIONS

# What the user gave, under Python's names and with Python's values.
Given = dict[str, Any]

FORMAT = Option("format", "table", Choice(("table", "csv", "json")), "How to print the results.")
OUTPUT = Option(
    "output",
    None,
    Kind("FILE"),
    "Write to a .csv, .json, .jsonl or .parquet file.",
    flags=("--output", "-o"),
)
SPARK = Option("spark", None, Kind("MASTER"), "Run on this Spark master.")
PATH = click.Path(readable=False)  # For a shell's completion. The readers check it.


def flags_of(option: Option) -> tuple[str, ...]:
    return option.flags or ("--" + option.name.replace("_", "-"),)


_FLAGS = {name: flags_of(each)[0] for name, each in ALL_OPTIONS.items()} | {
    name: f"--{name}"
    for name in ("basket", "test", "spark", "format", "host", "port", "cors", "refresh")
}


def as_typed(message: object) -> str:
    """A message of the library's, with the options that it names as they are typed here."""
    text = str(message).replace("`header`, true or false", "--header or --no-header")
    text = text.replace("`header` false", "--no-header")
    return re.sub(r"`(\w+)`", lambda found: _FLAGS.get(found[1], found[0]), text)


def click_options(options: Iterable[Option]) -> list[click.Parameter]:
    made: list[click.Parameter] = []
    for option in options:
        made.append(_click_option(option))
        if isinstance(option.kind, IdList | KeptIds):
            made.append(_file_option(option))
    return made


def _click_option(option: Option) -> click.Option:
    name, kind, flags = option.name, option.kind, flags_of(option)

    def keep(context: click.Context, parameter: click.Parameter, typed: Any) -> None:
        if typed in (None, ()):
            return
        try:
            if kind.repeats:
                typed = kind.parsed_all(name, typed)
            elif not isinstance(kind, Flag):
                typed = kind.parsed(name, typed)
        except OptionError as error:
            raise click.UsageError(as_typed(error), context) from None
        _keep(context.obj, name, typed)

    if isinstance(kind, Flag) and option.default is not False:
        flags = (f"{flags[0]}/--no-{flags[0].removeprefix('--')}",)
    shape: dict[str, Any] = {"metavar": kind.placeholder, "multiple": kind.repeats}
    if kind.placeholder == "FILE":
        shape["type"] = PATH
    if isinstance(kind, Flag):
        shape = {"is_flag": True, "default": None}
    return click.Option(
        [*flags, name], help=_help(option), expose_value=False, callback=keep, **shape
    )


def _file_option(option: Option) -> click.Option:
    def keep(context: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> None:
        if paths and isinstance(option.kind, KeptIds):
            from alsoliked.reading.id_lists import read_id_table

            for path in paths:
                _keep(context.obj, option.name, read_id_table(path, "item").ids.to_pylist())
        elif paths:
            _keep(context.obj, option.name, list(map(Path, paths)))

    return click.Option(
        [f"{flags_of(option)[0]}-file"],
        help="The same for the ids in a file. Repeats.",
        metavar="FILE",
        type=PATH,
        multiple=True,
        expose_value=False,
        callback=keep,
    )


def _keep(given: Given, name: str, value: Any) -> None:
    """Ids and files of them end up in one list."""
    given[name] = given[name] + value if name in given else value


def _help(option: Option) -> str:
    kind, default = option.kind, option.default
    sentences = [option.described]
    if isinstance(kind, Whole) and kind.or_all:
        sentences.append('Or "all".')
    if kind.repeats:
        sentences.append("Repeats.")
    if default is not None and default is not False:
        sentences.append(f"Default: {'yes' if default is True else default}.")
    return " ".join(sentences)


class Command(click.Command):
    """Lists its options under headings, and ends its help with an example."""

    def __init__(self, name: str, example: str, **more: Any) -> None:
        super().__init__(name, epilog=f"\b\nExample: alsoliked {name} {example}", **more)
        self.example = example

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {
            "Options": [],
            "Reading data": [],
            "Model settings": [],
        }
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                title = "Reading data" if parameter.name in READ_OPTIONS else "Options"
                sections["Model settings" if parameter.name in SETTINGS else title].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def command(example: str, *options: Option) -> Callable[[Callable[..., None]], Command]:
    """Make a command of a function, which takes what was given of these options first."""

    def made(function: Callable[..., None]) -> Command:
        declare = click.command(cls=Command, example=example)
        result = declare(click.pass_obj(function))
        result.params += click_options(options)
        return result

    return made


def spark_master(given: Given) -> str | None:
    if "task_memory" in given and "spark" not in given:
        raise OptionError("`task_memory` goes with `spark`.")
    return given.get("spark")

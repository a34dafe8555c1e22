"""The commands that ask a question of data or of a saved model: one for each query, and `info`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from alsoliked import text
from alsoliked.cli import output
from alsoliked.cli.options import (
    FORMAT,
    OUTPUT,
    PATH,
    SPARK,
    Command,
    Given,
    click_options,
    command,
    spark_master,
)
from alsoliked.errors import FileError, OptionError
from alsoliked.options.queries import (
    BULK_DEFAULTS,
    QUERIES,
    WIDE,
    WORDS,
    options_of,
    query_of,
    users_in,
)
from alsoliked.options.settings import FIT_OPTIONS, LOG, TASK_MEMORY
from alsoliked.queries import bulk
from alsoliked.reading.formats import folders
from alsoliked.results.records import Results
from alsoliked.store import container, files
from alsoliked.training.logged_snapshot import LoggedSnapshot, open_source

Answer = TypeVar("Answer")

_SOURCE_HELP = 'SOURCE: A data file or folder, "-" for standard input, or a saved model.'
_EXAMPLES = {
    "recommend": "loans.csv Asha -n 5",
    "explain": "loans.csv Asha Hamlet",
    "audience": "loans.csv Persuasion",
    "history": "loans.csv Asha",
    "similar_items": "loans.csv Dune",
    "similar_users": "loans.csv Asha",
    "popular": "loans.csv -n 3",
    "search": "loans.csv ham",
    "compare_items": "loans.csv Dune Emma",
    "compare_users": "loans.csv Asha Ben",
    "predict": "ratings.csv Asha Hamlet",
}
# The queries that take --all.
_BULK = {"recommend": bulk.recommendation_blocks, "similar_items": bulk.similar_item_blocks}


def _query_command(name: str) -> Command:
    kind = QUERIES[name]
    positional = [each for each in kind.subjects if not each.kind.repeats]
    options = [each for each in kind.subjects if each.kind.repeats]
    options += [*options_of(name).values(), FORMAT, OUTPUT, LOG]
    parameters: list[click.Parameter] = [click.Argument(["source"], type=PATH)]
    lines = [_SOURCE_HELP]
    for subject in positional:
        word = "words" if subject is WORDS else subject.name
        is_required = subject.required and name not in (*_BULK, "explain")
        count = -1 if subject is WORDS else 1
        parameters.append(click.Argument([word], required=is_required, nargs=count))
        lines.append(f"{word.upper()}: {subject.help}")
    if name in _BULK:
        help = "Make every list at once."
        parameters.append(click.Option(["--all", "everyone"], is_flag=True, help=help))
        options += [WIDE, SPARK, TASK_MEMORY]

    @click.pass_obj
    def ask(given: Given, /, source: str, everyone: bool = False, **subjects: Any) -> None:
        if "words" in subjects:
            subjects = {WORDS.name: " ".join(subjects["words"])}
        if name == "explain" and subjects["item"] is None:  # A basket may stand in for the user.
            if subjects["user"] is None or "basket" not in given:
                raise click.UsageError("Give USER and ITEM, or ITEM and --basket.")
            subjects = {"item": subjects["user"]}
        given |= {word: value for word, value in subjects.items() if value is not None}
        _ask(name, source, everyone, given)

    return Command(
        name.replace("_", "-"),
        _EXAMPLES[name],
        callback=ask,
        params=parameters + click_options([*options, *FIT_OPTIONS.values()]),
        help="\n".join([kind.help, "", "\b", *lines]),
    )


def _ask(name: str, source: str, everyone: bool, given: Given) -> None:
    subjects = QUERIES[name].subjects
    if name in _BULK and any(each.name in given for each in subjects) == everyone:
        ways = [f"`{each.name}`" if each.kind.repeats else each.name.upper() for each in subjects]
        raise OptionError(f"Give either {' and/or '.join(ways)}, or --all.")
    master = spark_master(given)
    for option in ("spark", "wide"):
        if option in given and not everyone:
            raise OptionError(f"`{option}` goes with --all.")
    if master:
        _write_all_on_spark(name, source, master, BULK_DEFAULTS | given)
    elif everyone:
        _show_all(name, source, BULK_DEFAULTS | given)
    else:
        users = users_in(name, given)

        def question(opened: LoggedSnapshot) -> Results[Any]:
            engine = opened.refitted_engine if name == "audience" else opened.engine_for(*users)
            return engine.answer(name, given)

        output.show_results(_answer(source, given, question), given)


def _check_output(source: str, given: Given) -> None:
    """Results must not land on what is being read, or in a folder that is."""
    if "output" not in given:
        return
    target = given["output"]
    lists = [p for name in ("only", "exclude") for p in given.get(name, ()) if isinstance(p, Path)]
    records = [given[name] for name in ("erasures", "log") if name in given]
    for each in (source, *given.get("catalogue", ()), *lists, *records):
        for path in folders.matches(each):
            if Path(os.path.realpath(target)).is_relative_to(os.path.realpath(path)):
                place = f"is in {path}, which " if os.path.isdir(path) else ""
                raise OptionError(f"{target} {place}is read by this command. Write somewhere else.")


def _opened(source: str, given: Given, mapped: bool = False) -> LoggedSnapshot:
    output.format_of(given)
    _check_output(source, given)
    opened = open_source(source, given, mapped)
    if opened.snapshot.tables is None:  # It was data.
        output.say_fitted(opened.snapshot)
    return opened


def _answer(source: str, given: Given, question: Callable[[LoggedSnapshot], Answer]) -> Answer:
    """One answer is over sooner than a large model could be copied, so its file is mapped.

    Not on Windows, where that would keep others from replacing it.
    """
    before = files.stamp(source) if container.is_model(source) else None
    answer = question(_opened(source, given, mapped=sys.platform != "win32"))
    after = files.stamp(source)
    if before and after and after != before and after.inode == before.inode:
        raise FileError(f"{source} was overwritten while it was being read. Ask again.")
    return answer


def _show_all(name: str, source: str, given: Given) -> None:
    query, opened = query_of(given), _opened(source, given)
    engine = opened.refitted_engine
    if logged := engine.snapshot.summary.rows - opened.snapshot.summary.rows:
        output.say(f"Took in {text.counted(logged, 'event')} from {opened.log.log}.")
    tables, notices = _BULK[name](engine, None, query)
    output.show_tables(tables, given, notices)


def _write_all_on_spark(name: str, source: str, master: str, given: Given) -> None:
    from alsoliked.spark import commands

    if "output" not in given or "format" in given:
        raise OptionError("With `spark`, give -o FOLDER for the Parquet files, and no `format`.")
    _check_output(source, given)
    summary, notices = commands.export(name, source, master, given["output"], given)
    output.say_read(summary)
    output.say_all([f"Wrote Parquet files to {given['output']}.", *notices])


@command("loans.csv", FORMAT, LOG, *FIT_OPTIONS.values())
@click.argument("source", type=PATH)
def info(given: Given, source: str) -> None:
    """Show what was read, what was dropped, and the settings.

    SOURCE is data or a saved model.
    """
    facts = _answer(source, given, lambda opened: opened.snapshot.info())
    rows = [
        (f"{name}.{key}" if key else name, "none" if each is None else str(each))
        for name, value in facts.items()
        for key, each in (value.items() if isinstance(value, dict) else [("", value)])
    ]
    records = [{"name": name, "value": value} for name, value in rows]
    output.show(given, facts, records, text.table(["name", "value"], rows))


COMMANDS = (*map(_query_command, QUERIES), info)

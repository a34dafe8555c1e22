"""Results go to standard output or a file; everything else goes to standard error."""

from __future__ import annotations

import os
import shutil
import stat
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from alsoliked import progress
from alsoliked.cli.options import FORMAT, as_typed
from alsoliked.errors import Notice, OptionError
from alsoliked.likes.summary import Summary
from alsoliked.results.records import Explanation, Results
from alsoliked.results.tables import results_table, with_reasons_in_words
from alsoliked.results.wording import kinds_in_words, size_in_words, text_table
from alsoliked.snapshot import Snapshot
from alsoliked.text import counted, printable

# What only files, JSON and bars need is imported where it is used, so that a table starts quickly.

_MOST_NAMED = 12


def say(message: object) -> None:
    """Tell the user something, naming options as they are typed here."""
    print(printable(as_typed(message)), file=sys.stderr)


@contextmanager
def saying_notices() -> Iterator[None]:
    """Show each of the library's notices once, as a plain sentence."""
    show_others, said = warnings.showwarning, set()

    def show(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
        if category is not Notice:
            show_others(message, category, *place, **more)
        elif str(message) not in said:
            said.add(str(message))
            say(message)

    with warnings.catch_warnings(action="always", category=Notice):
        warnings.showwarning = show
        yield


@contextmanager
def bar(label: str, total: float | None) -> Iterator[progress.Advance]:
    """A progress bar that appears only if the work takes a while, and leaves no trace."""
    from threading import Timer

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    display = Progress(
        *columns,
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = display.add_task(printable(label), total=total)
    timer = Timer(0.3, display.start)
    timer.start()
    try:
        with progress.shown_by(progress.silent):
            yield lambda amount: display.advance(task, amount)
    finally:
        timer.cancel()
        timer.join()
        if display.live.is_started:
            display.stop()


def say_read(summary: Summary) -> None:
    dropped = ", ".join(f"{count:,} ({why})" for why, count in summary.dropped.items())
    text = f" of text in {summary.encoding}" if summary.encoding not in (None, "utf-8") else ""
    read = f"Read {counted(summary.rows, 'row')}{text}"
    say(f"{read}, and dropped {dropped}." if dropped else f"{read}.")
    if summary.layout != "rows":
        numbered = f", numbered up to {summary.baskets:,}" if summary.baskets else ""
        say(f"Layout: {summary.layout}{numbered}.")
    taken = []
    for role, column in summary.columns.items():
        name = f"column {column}" if isinstance(column, int) else column
        sample = summary.samples.get(role, "").strip()
        taken.append(f"{role} = {name}" + (f" ({sample[:30]})" if sample else ""))
    say(f"Columns: {', '.join(taken)}.")
    if summary.kinds:
        say(f"Rows of each kind: {kinds_in_words(summary.kinds)}.")
    for note in summary.notes:
        say(note)


def say_fitted(snapshot: Snapshot) -> None:
    say_read(snapshot.summary)
    say_size(snapshot)


def say_size(snapshot: Snapshot) -> None:
    info = snapshot.info()
    rated = f" Dislikes: {info['dislikes']}." if "rating" in info["columns"] else ""
    say(f"{size_in_words(info)}.{rated}")
    if info["variants"]:
        say(f"Counted as their parents: {counted(info['variants'], 'variant')}.")
    if names := info["attributes"]:
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        say(f"Attributes: {', '.join(names[:_MOST_NAMED])}{more}.")
    if info["new_items"]:
        say(f"The catalogue has {counted(info['new_items'], 'new item')}, which nobody has had.")


def format_of(given: Mapping[str, Any]) -> str:
    """The format for standard output. Call it before the work: it also checks a file's name."""
    kind = FORMAT.checked(given.get("format", FORMAT.default))
    if "output" in given:
        from alsoliked.results import export

        ending = export.format_of(given["output"])
        if "format" in given and not ending.startswith(kind):
            raise OptionError("A file's format follows its ending, so leave out --format.")
    return kind


def show_json(value: Any) -> None:
    from alsoliked.results.json_text import as_text

    print(as_text(value, indent=2 if sys.stdout.isatty() else 0))


def _is_piped() -> bool:
    """Whether a program reads standard output. A file or a screen may end up in a spreadsheet."""
    try:
        mode = os.fstat(sys.stdout.fileno()).st_mode
    except OSError:  # A program has put a buffer in its place.
        return True
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def show_results(results: Results[Any], given: Mapping[str, Any]) -> None:
    kind = format_of(given)
    if "output" in given or kind == "csv":
        show_tables(iter([results_table(results)]), given, results.notices)
        return
    if kind == "json":
        show_json(results.to_dict())
    elif results:
        shown = results.to_text(_width())
        print(as_typed(shown) if results.kind is Explanation else shown)
    say_all(results.notices)


def show(given: Mapping[str, Any], json: Any, csv: list[dict[str, Any]], table: object) -> None:
    """Something that is no list of results, in whichever of its forms was asked for."""
    if format_of(given) == "json":
        show_json(json)
    elif format_of(given) == "csv":
        show_tables(iter([pa.Table.from_pylist(csv)]), given)
    else:
        print(table)


def show_tables(
    tables: Iterator[pa.Table], given: Mapping[str, Any], notices: Sequence[str] = ()
) -> None:
    from alsoliked.results import export

    kind = format_of(given)
    if "output" in given:
        rows = export.write_file(tables, given["output"], notices)
        say(f"Wrote {counted(rows, 'row')} to {given['output']}.")
    else:
        with progress.shown_by(progress.silent):  # A bar would get in among the rows.
            if kind != "table":
                kind = "piped csv" if kind == "csv" and _is_piped() else kind
                export.write(tables, sys.stdout.buffer, kind, notices)
            else:
                for table in map(with_reasons_in_words, tables):
                    cells = [list(row.values()) for row in table.to_pylist()]
                    print(text_table(table.schema.names, cells, _width()))
    say_all(notices)


def say_all(notices: Sequence[str]) -> None:
    for notice in notices:
        say(notice)

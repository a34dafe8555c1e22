"""The `alsoliked` command: its commands, and how a mistake is reported."""

import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated, NamedTuple

import typer

from alsoliked import __version__, progress
from alsoliked.cli import model_commands, output, parsing, query_commands
from alsoliked.cli import options as o
from alsoliked.errors import Error


class Command(NamedTuple):
    function: Callable[..., None]
    example: str
    own: o.Group
    shared: dict[str, o.Group] = o.FITTING

    @property
    def name(self) -> str:
        return self.function.__name__.replace("_", "-")


_ANSWER = o.OUTPUT | o.LOG
_LISTS = o.ITEM_LIST | o.FILL | _ANSWER | o.SPARK
COMMANDS = (
    Command(
        query_commands.recommend, "loans.csv Asha -n 5", o.METHOD | o.REASONS | o.REPEATS | _LISTS
    ),
    Command(query_commands.similar_items, "loans.csv Dune", _LISTS),
    Command(query_commands.similar_users, "loans.csv Asha", o.PAGE | _ANSWER),
    Command(query_commands.popular, "loans.csv -n 3", o.ITEM_LIST | _ANSWER),
    Command(query_commands.search, "loans.csv ham", o.PAGE | _ANSWER),
    Command(query_commands.compare_items, "loans.csv Dune Emma", _ANSWER),
    Command(query_commands.compare_users, "loans.csv Asha Ben", _ANSWER),
    Command(query_commands.predict, "ratings.csv Asha Hamlet", _ANSWER),
    Command(query_commands.info, "loans.csv", o.FORMAT),
    Command(model_commands.fit, "loans.csv -o library.model", o.SPARK),
    Command(
        model_commands.tune,
        "loans.csv -o library.model --seconds 5",
        o.N | o.REPEATS | o.SPLIT | o.FORMAT,
    ),
    Command(
        model_commands.evaluate,
        "loans.csv --report report.html",
        o.N | o.REPEATS | o.METHOD | o.SPLIT | o.CUTS | o.FORMAT,
    ),
    Command(
        model_commands.update, "library.model today.csv", o.THREADS, {"Reading data": o.READING}
    ),
    Command(model_commands.forget, "library.model --user Eli", o.ERASURES | o.LOG | o.THREADS, {}),
    Command(model_commands.serve, "library.model --port 8000", {}),
    Command(model_commands.backup, "library.model -o copy.events", o.LOG, {}),
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"alsoliked {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Exact, explained recommendations from a record of who liked, bought or borrowed what."""


def application(arguments: list[str]) -> typer.Typer:
    """Declaring options takes time, so only the command that was asked for gets them."""
    app = typer.Typer(
        cls=parsing.Program,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback(epilog="Example: alsoliked recommend loans.csv Asha")(_overview)
    completing = "_ALSOLIKED_COMPLETE" in os.environ
    for command in COMMANDS:
        asked = completing or command.name in arguments
        panels = {"Options": command.own, **command.shared} if asked else {}
        example = f"Example: alsoliked {command.name} {command.example}"
        app.command(command.name, cls=parsing.Subcommand, epilog=example)(
            o.with_options(command.function, panels)
        )
    return app


def run(arguments: list[str]) -> int:
    """Run a command and return its status."""
    try:
        display = output.bar if sys.stderr.isatty() else progress.silent
        with progress.shown_by(display), output.saying_notices():
            application(arguments)(arguments, prog_name="alsoliked")
    except SystemExit as end:
        return int(end.code or 0)
    except (Error, OSError) as error:
        output.say(f"Error: {error}")
    except MemoryError:
        output.say("Error: out of memory. Try fewer `neighbours`, less data, or `spark`.")
    return 1


class _WithoutPandas:
    """PyArrow imports pandas wherever it is installed, which takes longer than most commands.

    This refuses the import, and so suits only a process that is all ours.
    """

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("Only --spark needs pandas.", name=name)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="replace"
        )  # A title must not stop a terminal that lacks its letters.
    if not any(argument.startswith("--spark") for argument in sys.argv):
        sys.meta_path.insert(0, _WithoutPandas())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads would only spin.
    if "serve" not in sys.argv[1:2]:
        gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    status = run(sys.argv[1:])
    gc.freeze()  # Nor need the way out look through them.
    sys.exit(status)

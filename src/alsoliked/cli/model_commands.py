"""The commands that make, change, measure or serve a model."""

import os
from dataclasses import replace

import click

from alsoliked.cli import output
from alsoliked.cli.options import FORMAT, PATH, SPARK, Given, command, spark_master
from alsoliked.errors import OptionError
from alsoliked.options.entry import Option
from alsoliked.options.evaluation import CUT_OPTIONS, SECONDS, SPLIT_OPTIONS
from alsoliked.options.kinds import Number
from alsoliked.options.queries import QUERY_OPTIONS
from alsoliked.options.reading import READ_OPTIONS
from alsoliked.options.settings import FIT_OPTIONS, LOG, SETTINGS, TASK_MEMORY, THREADS, FitOptions
from alsoliked.snapshot import Snapshot
from alsoliked.store import files
from alsoliked.store.container import is_model
from alsoliked.store.log import Log, is_log
from alsoliked.store.log_state import LogState
from alsoliked.store.sidecars import Sidecars, checked_path
from alsoliked.training import saved_model
from alsoliked.training.logged_snapshot import open_model

# What loads Numba or the readers is imported where it is used, for a quick start.

_FITTING = FIT_OPTIONS.values()
_MEASURING = QUERY_OPTIONS["n"], QUERY_OPTIONS["repeats"], *SPLIT_OPTIONS.values(), FORMAT
_REFRESH = Option("refresh", 10, Number(0), "Seconds between refreshes of the neighbours.")
_data = click.argument("data", type=PATH, nargs=-1, required=True)
_model = click.argument("path", type=PATH, metavar="MODEL")
_target = click.option(
    "--output", "-o", "target", required=True, metavar="MODEL", help="The model file to write."
)


def _check_target(target: str) -> None:
    files.check_writable(target)
    if (
        os.path.isfile(target)
        and os.path.getsize(target)
        and not (is_model(target) or target.endswith(".model"))
    ):
        raise OptionError(f"{target} exists and is not a model. Choose another name, or delete it.")


def _save_new(snapshot: Snapshot, target: str) -> None:
    output.say_fitted(snapshot)
    saved_model.save(snapshot, target)
    output.say(f"Saved {target}.")


@command("loans.csv -o library.model", SPARK, TASK_MEMORY, *_FITTING)
@_data
@_target
def fit(given: Given, data: tuple[str, ...], target: str) -> None:
    """Fit a model and save it.

    DATA are files or folders, or "-" for standard input.
    """
    from alsoliked.training.fit import snapshot_from_data

    _check_target(target)
    erasures = saved_model.erasures_at(target)
    if master := spark_master(given):
        from alsoliked.spark import commands

        snapshot = commands.fit(list(data), master, given, erasures)
    else:
        snapshot = snapshot_from_data(data, FitOptions.of(given), erasures).with_tables()
    _save_new(snapshot, target)


@command("loans.csv -o library.model --seconds 5", SECONDS, *_MEASURING, *_FITTING)
@_data
@_target
def tune(given: Given, data: tuple[str, ...], target: str) -> None:
    """Find the best settings for the data, and save a model with them.

    DATA are files or folders, or "-" for standard input.
    """
    from alsoliked.evaluation.tune import tuned

    output.format_of(given)
    _check_target(target)
    snapshot, tuning = tuned(data, given, saved_model.erasures_at(target))
    _save_new(snapshot, target)
    output.show(given, tuning.to_dict(), tuning.rows(), tuning)


@command(
    "loans.csv --report report.html",
    QUERY_OPTIONS["method"],
    *CUT_OPTIONS.values(),
    *_MEASURING,
    *_FITTING,
)
@_data
@click.option("--test", metavar="FILE", help="Test on this file, and hold nothing out.")
@click.option("--report", metavar="FILE.html", help="Also write a page.")
def evaluate(given: Given, data: tuple[str, ...], test: str | None, report: str | None) -> None:
    """Measure the model against best-seller lists on held-out likes.

    DATA are files or folders, or "-" for standard input.
    """
    from alsoliked.evaluation.evaluate import report_on

    output.format_of(given)
    if report is not None:
        if not report.lower().endswith((".html", ".htm")):
            raise OptionError("--report takes the name of an .html file.")
        files.check_writable(report)
    found = report_on(data, test, given)
    output.say_read(found.read_summary)
    if report:
        found.save(report)
        output.say(f"Wrote {report}.")
    figures = [
        {k: v for k, v in row.items() if isinstance(v, str | float)} for row in found.results
    ]
    output.show(given, found.to_dict(), figures, found)


@command(
    "library.model today.csv",
    THREADS,
    *READ_OPTIONS.values(),
    SETTINGS["kinds"],
    SETTINGS["ignore"],
)
@_model
@click.argument("data", type=PATH, nargs=-1)
def update(given: Given, path: str, data: tuple[str, ...]) -> None:
    """Add new events, a newer catalogue or items to ignore to a saved model.

    MODEL is replaced. DATA are files or folders of new events.
    """
    from alsoliked.training.update import updated

    with files.locked(path):
        before, _ = open_model(path, {"threads": given.get("threads")})
        after = updated(before.snapshot, data or None, given, before.log.sidecars)
        saved_model.save(after, path)
    if data:
        output.say_read(after.summary.since(before.snapshot.summary))
    else:
        output.say_all(after.summary.notes)
    output.say_size(after)
    output.say(f"Saved {path}.")


@command("library.model --user Eli", READ_OPTIONS["erasures"], LOG, THREADS)
@_model
@click.option("--user", multiple=True, metavar="ID", help="A user to erase. Repeats.")
@click.option("--item", multiple=True, metavar="ID", help="An item to erase. Repeats.")
def forget(given: Given, path: str, **ids: tuple[str, ...]) -> None:
    """Erase users or items from a saved model, for good.

    MODEL is replaced.
    """
    from alsoliked.training.forget import without_ids

    if not any(ids.values()):
        raise OptionError("Give --user or --item.")
    with files.locked(path):
        before, _ = open_model(path, {name: given.get(name) for name in ("threads", "log")})
        sidecars = before.log.sidecars
        after = without_ids(before.snapshot, ids, given.get("erasures"), sidecars)
        saved_model.save(after, path, sidecars)
    places = " and ".join([path, *sidecars.logs()])
    output.say(
        f"No history of these ids is left in {places}. Your data files still hold their rows."
    )
    output.say_size(after)


@command(
    "library.model --port 8000",
    replace(LOG, help="The event log. By default, SOURCE.events."),
    _REFRESH,
    *_FITTING,
)
@click.argument("source", type=PATH)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Any but loopback needs ALSOLIKED_API_KEY.",
)
@click.option(
    "--port",
    default=8000,
    type=click.IntRange(0, 65535),
    show_default=True,
    help="0 takes any free port.",
)
@click.option(
    "--cors", multiple=True, metavar="ORIGIN", help="Let pages at this origin call. Repeats."
)
def serve(given: Given, source: str, host: str, port: int, cors: tuple[str, ...]) -> None:
    """Serve recommendations over HTTP, with a page to explore them.

    SOURCE is a saved model, or data.
    """
    try:
        from alsoliked.server.main import run
    except ModuleNotFoundError as error:
        raise OptionError(
            f"The service needs {error.name}. In alsoliked's folder, run: pip install '.[server]'"
        ) from None
    refresh = _REFRESH.checked(given.pop("refresh", _REFRESH.default))
    run(source, given, host, port, refresh, cors, output.say)


@command("library.model -o copy.events", LOG)
@click.argument("source", type=PATH)
@click.option("--output", "-o", "target", required=True, metavar="FILE", help="The copy to write.")
def backup(given: Given, source: str, target: str) -> None:
    """Copy the service's event log whole, even while it runs or after a kill.

    SOURCE is the model or data that is served, or its log.
    """
    named = checked_path("log", given.get("log") or (source if is_log(source) else None))
    sidecars = Sidecars.of(source, log=named)
    if (path := LogState.of(sidecars).log) is None:
        raise OptionError(f"{source} has no event log. If it lies elsewhere, name it with `log`.")
    if os.path.realpath(target) in map(os.path.realpath, (path, f"{source}.events")):
        raise OptionError(
            f"{target} is the log itself, or its usual name. Name another file for the copy."
        )
    if target == "-" or target.endswith(("-wal", "-shm")):
        raise OptionError(f"A log cannot be called {target}. Name another file for the copy.")
    if os.path.isfile(target) and os.path.getsize(target) and not is_log(target):
        raise OptionError(
            f"{target} exists and is no event log. Choose another name, or delete it."
        )
    with Log.reading(path) as log:
        log.copy_to(target)
    output.say(f"Copied {path} to {target}.")


COMMANDS = (fit, tune, evaluate, update, forget, serve, backup)

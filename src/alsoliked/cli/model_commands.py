"""The commands that make, change, measure or serve a model."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from alsoliked.cli import output
from alsoliked.cli.options import CUTS, METHOD, READING, REPEATS, SPLIT, TASK_MEMORY, Given, N
from alsoliked.cli.query_commands import Source
from alsoliked.errors import OptionError
from alsoliked.model.settings import DEFAULT_SECONDS
from alsoliked.store import files

if TYPE_CHECKING:
    from alsoliked.model.model import Model

Data = Annotated[list[str], typer.Argument(help='Data files or folders; "-" for standard input.')]
Target = Annotated[
    str, typer.Option("--output", "-o", help="The model file to write.", metavar="MODEL")
]


def _check_target(target: str) -> None:
    from alsoliked.store.container import is_model

    files.check_writable(target)
    if (
        os.path.isfile(target)
        and os.path.getsize(target)
        and not (is_model(target) or target.endswith(".model"))
    ):
        raise OptionError(f"{target} exists and is not a model. Choose another name, or delete it.")


def _save_new(model: "Model", target: str) -> None:
    output.say_fitted(model)
    model.save(target)
    output.say(f"Saved {target}.")


def fit(given: Given, data: Data, target: Target) -> None:
    """Fit a model and save it."""
    from alsoliked.model.model import fit_without
    from alsoliked.model.saving import erasures_at

    _check_target(target)
    if "spark" in given:
        from alsoliked.spark import jobs

        options = given.fitting | given.of(TASK_MEMORY)
        model = jobs.fit(data, given["spark"], options, erasures_at(target))
    else:
        model = fit_without(erasures_at(target), data, given.fitting)
    _save_new(model, target)


def tune(
    given: Given,
    data: Data,
    target: Target,
    seconds: Annotated[float, typer.Option(help="The time to take in all.")] = DEFAULT_SECONDS,
) -> None:
    """Find the best settings for the data, and save a model with them."""
    from alsoliked.evaluation.tune import tuned
    from alsoliked.model.saving import erasures_at

    kind = output.format_of(given)
    _check_target(target)
    model = tuned(data, seconds, given.fitting | given.of(N, REPEATS, SPLIT), erasures_at(target))
    _save_new(model, target)
    if kind == "json":
        output.show_json(model.tuning.to_dict())
    elif kind == "csv":
        output.show_records(model.tuning.rows(), given)
    else:
        print(model.tuning)


def update(
    given: Given,
    path: Annotated[str, typer.Argument(help="A saved model, which is replaced.", metavar="MODEL")],
    data: Annotated[list[str] | None, typer.Argument(help="Files of new events.")] = None,
) -> None:
    """Add new events, or a newer catalogue, to a saved model."""
    from alsoliked.model.model import load

    with files.locked(path):
        before = load(path, threads=given.get("threads"))
        model = before.update(data or None, **given.of(READING))
        model.save(path)
    if data:
        output.say_read(model._fitted.summary.since(before._fitted.summary))
    output.say_size(model)
    output.say(f"Saved {path}.")


def forget(
    given: Given,
    path: Annotated[str, typer.Argument(help="A saved model, which is replaced.", metavar="MODEL")],
    user: Annotated[list[str] | None, typer.Option(help="A user to erase; repeats.")] = None,
    item: Annotated[list[str] | None, typer.Option(help="An item's id to erase; repeats.")] = None,
) -> None:
    """Erase users or items from a saved model, for good."""
    from alsoliked.model.model import load
    from alsoliked.store.sidecars import Sidecars

    if not user and not item:
        raise OptionError("Give --user or --item.")
    with files.locked(path):
        before = load(path, threads=given.get("threads"), log=given.get("log"))
        model = before.forget(user, item, erasures=given.get("erasures"))
        model.save(path)
    places = " and ".join([path, *Sidecars.of(path, given.get("log")).logs()])
    output.say(
        f"No history of these ids is left in {places}. Your data files still hold their rows."
    )
    output.say_size(model)


def evaluate(
    given: Given,
    data: Data,
    test: Annotated[str | None, typer.Option(help="Test on this file.", metavar="FILE")] = None,
    report: Annotated[
        str | None, typer.Option(help="Also write a page.", metavar="FILE.html")
    ] = None,
) -> None:
    """Measure the model against best-seller lists on held-out likes."""
    from alsoliked.evaluation import evaluate

    kind = output.format_of(given)
    if report:
        if not report.lower().endswith((".html", ".htm")):
            raise OptionError("--report takes the name of an .html file.")
        files.check_writable(report)
    found = evaluate.evaluate(
        data, test, **given.fitting, **given.of(N, REPEATS, METHOD, SPLIT, CUTS)
    )
    output.say_read(found._read_summary)
    if report:
        found.save(report)
        output.say(f"Wrote {report}.")
    if kind == "json":
        output.show_json(found.to_dict())
    elif kind == "csv":
        figures = [
            {k: v for k, v in row.items() if isinstance(v, str | float)} for row in found.results
        ]
        output.show_records(figures, given)
    else:
        print(found)


def serve(
    given: Given,
    source: Source,
    host: Annotated[
        str, typer.Option(help="Any but loopback needs ALSOLIKED_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    log: Annotated[
        str | None, typer.Option(help="The event log (default: SOURCE.events).", metavar="FILE")
    ] = None,
    refresh: Annotated[
        float, typer.Option(min=0, help="Seconds between refreshes of the neighbours.")
    ] = 10,
    cors: Annotated[
        list[str] | None,
        typer.Option(help="Let pages at this origin call; repeats.", metavar="ORIGIN"),
    ] = None,
) -> None:
    """Serve recommendations over HTTP, with a page to explore them."""
    try:
        from alsoliked.server.main import run
    except ModuleNotFoundError as error:
        raise OptionError(
            f"The service needs {error.name}. In alsoliked's folder, run: pip install '.[server]'"
        ) from None
    run(source, given.fitting, host, port, log, refresh, cors or [], output.say)


def backup(
    given: Given,
    source: Annotated[str, typer.Argument(help="The model or data that is served, or its log.")],
    target: Annotated[
        str, typer.Option("--output", "-o", help="The copy to write.", metavar="FILE")
    ],
) -> None:
    """Copy the service's event log whole, even while it runs or after a kill."""
    from alsoliked.store.log import Log, is_log
    from alsoliked.store.log_state import LogState
    from alsoliked.store.sidecars import Sidecars, checked_path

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

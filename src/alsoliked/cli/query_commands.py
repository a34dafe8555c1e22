"""The commands that ask a question of data or of a saved model."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from alsoliked import text
from alsoliked.cli import output
from alsoliked.cli.options import TASK_MEMORY, Given
from alsoliked.errors import FileError, OptionError
from alsoliked.reading.formats import folders
from alsoliked.store import files

if TYPE_CHECKING:
    from alsoliked.model.model import Model

Answer = TypeVar("Answer")
Source = Annotated[
    str, typer.Argument(help='A data file or folder, "-" for standard input, or a model.')
]
Item = Annotated[str, typer.Argument(help="An item's id, or its exact title.")]
User = Annotated[str, typer.Argument(help="A user's id.")]
Everyone = Annotated[bool, typer.Option("--all", help="Make every list at once.")]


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


def _opened(source: str, given: Given, mapped: bool = False) -> "Model":
    from alsoliked.model.model import open_source

    output.format_of(given)
    if "spark" in given:
        raise OptionError("`spark` goes with --all.")
    _check_output(source, given)
    model = open_source(source, given.fitting, given.get("log"), mapped)
    if model._fitted.table is None:
        output.say_fitted(model)
    return model


def _answer(source: str, given: Given, question: "Callable[[Model], Answer]") -> Answer:
    """One answer is over sooner than a large model could be copied, so its file is mapped.

    Not on Windows, where that would keep others from replacing it.
    """
    from alsoliked.store.container import is_model

    before = files.stamp(source) if is_model(source) else None
    answer = question(_opened(source, given, mapped=sys.platform != "win32"))
    after = files.stamp(source)
    if before and after and after != before and after.inode == before.inode:
        raise FileError(f"{source} was overwritten while it was being read. Ask again.")
    return answer


def _show_all(blocks: str, source: str, given: Given) -> None:
    """Every list, with what the rules have to say, such as that an id is unknown."""
    from alsoliked.model.model import Model
    from alsoliked.model.rules import ids_in

    saved = _opened(source, given)
    model = Model(saved._with_log, replace(saved._log, last=0))
    if logged := model.info()["rows"] - saved.info()["rows"]:
        output.say(f"Took in {text.counted(logged, 'event')} from {saved._log.log}.")
    names = given.keys() & {"only", "exclude", "category"}
    rules: Any = {name: ids_in(given[name], "item") for name in names}
    tables = getattr(model, blocks)(**given.query | rules)
    output.show_tables(tables, given, model.popular(0, **rules).notices)


def _on_spark(job: str, source: str, given: Given) -> None:
    from alsoliked.spark import jobs

    if "output" not in given:
        raise OptionError("With `spark`, give -o FOLDER for the Parquet files.")
    _check_output(source, given)
    summary = jobs.export(
        job,
        source,
        given["spark"],
        given["output"],
        given.fitting | given.query | given.of(TASK_MEMORY),
        given.get("log"),
    )
    output.say_read(summary)
    output.say(f"Wrote Parquet files to {given['output']}.")


def similar_items(
    given: Given,
    source: Source,
    item: Annotated[str | None, typer.Argument(help="An item's id, or its exact title.")] = None,
    everyone: Everyone = False,
) -> None:
    """List the items most like one item, or like every item."""
    if (item is None) != everyone:
        raise OptionError("Give either an ITEM or --all.")
    if item is not None:
        output.show_results(
            _answer(source, given, lambda model: model.similar_items(item, **given.query)), given
        )
    elif "spark" in given:
        _on_spark("similar_items", source, given)
    else:
        _show_all("similar_item_blocks", source, given)


def similar_users(given: Given, source: Source, user: User) -> None:
    """List the users most like one user."""
    output.show_results(
        _answer(source, given, lambda model: model.similar_users(user, **given.query)), given
    )


def recommend(
    given: Given,
    source: Source,
    user: Annotated[str | None, typer.Argument(help="A user's id.")] = None,
    basket: Annotated[
        list[str] | None, typer.Option(help="An item in a guest's basket; repeats.", metavar="ITEM")
    ] = None,
    everyone: Everyone = False,
) -> None:
    """Recommend items to a user, a guest or everyone, with the reasons."""
    if (user is not None) + bool(basket) + everyone != 1:
        raise OptionError("Give one of USER, `basket` and --all.")
    if not everyone:
        query = {"basket": basket or None, **given.query}
        output.show_results(
            _answer(source, given, lambda model: model.recommend(user, **query)), given
        )
    elif "spark" in given:
        _on_spark("recommend", source, given)
    else:
        _show_all("recommendation_blocks", source, given)


def popular(given: Given, source: Source) -> None:
    """List the items with the most users."""
    output.show_results(_answer(source, given, lambda model: model.popular(**given.query)), given)


def search(
    given: Given, source: Source, words: Annotated[list[str], typer.Argument(help="Words to find.")]
) -> None:
    """Find items by words in their title or id."""
    output.show_results(
        _answer(source, given, lambda model: model.search(" ".join(words), **given.query)), given
    )


def compare_items(given: Given, source: Source, a: Item, b: Item) -> None:
    """Score two items, with the users in common and in all."""
    from alsoliked.model.results import as_dict

    output.show_record(
        as_dict(_answer(source, given, lambda model: model.compare_items(a, b))), given
    )


def compare_users(given: Given, source: Source, a: User, b: User) -> None:
    """Score two users, with the items in common and in all."""
    from alsoliked.model.results import as_dict

    output.show_record(
        as_dict(_answer(source, given, lambda model: model.compare_users(a, b))), given
    )


def predict(given: Given, source: Source, user: User, item: Item) -> None:
    """Predict the rating that a user would give an item."""
    record, notices = _answer(source, given, lambda model: model._prediction(user, item))
    output.show_record(record, given, notices)


def info(given: Given, source: Source) -> None:
    """Show what was read, what was dropped, and the settings."""
    facts = _answer(source, given, lambda model: model.info())
    if output.format_of(given) == "json":
        output.show_json(facts)
        return
    rows = [
        (f"{name}.{key}" if key else name, "none" if each is None else str(each))
        for name, value in facts.items()
        for key, each in (value.items() if isinstance(value, dict) else [("", value)])
    ]
    if output.format_of(given) == "csv":
        output.show_records([{"name": name, "value": value} for name, value in rows], given)
    else:
        print(text.table(["name", "value"], rows))

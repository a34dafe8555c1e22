"""What the public functions share: the types of their parameters, and their docstrings."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from textwrap import indent
from typing import Any, Literal, ParamSpec, Protocol, TypeVar

from alsoliked.errors import OptionError
from alsoliked.likes.ids import Id
from alsoliked.options.checks import refuse_unknown
from alsoliked.options.entry import by_name
from alsoliked.options.evaluation import CUT_OPTIONS, SECONDS, SPLIT_OPTIONS
from alsoliked.options.queries import QUERY_OPTIONS
from alsoliked.options.reading import FilePath
from alsoliked.options.settings import FIT_OPTIONS, LOG, SETTINGS, TASK_MEMORY

SimilarityName = Literal[
    "jaccard",
    "cosine",
    "tversky",
    "count",
    "lift",
    "rp3beta",
    "bm25",
    "weighted-jaccard",
    "pearson",
    "learned",
]
ColumnChoice = str | int | None
ColumnChoices = str | int | Sequence[str | int] | None
IdOrIds = Id | Iterable[Id]
IdsOrFile = IdOrIds | os.PathLike[str] | None
Texts = str | Iterable[str] | None
Boost = str | Mapping[Any, float] | None


class Frame(Protocol):
    """A table of pandas, Polars or Arrow, or any other that gives Arrow batches."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class LazyFrame(Protocol):
    def collect(self) -> Any: ...


class SparseMatrix(Protocol):
    def tocsr(self) -> Any: ...


Data = FilePath | Frame | LazyFrame | SparseMatrix | Mapping[Any, Any] | Iterable[Any]
Exclusions = IdsOrFile | Frame | Mapping[Any, IdOrIds]

ALL_OPTIONS = (
    FIT_OPTIONS | QUERY_OPTIONS | SPLIT_OPTIONS | CUT_OPTIONS | by_name(SECONDS, LOG, TASK_MEMORY)
)

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def takes_options(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Add a function's options to its docstring, and make an unknown keyword an `OptionError`."""
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    keywords = [name for name in names if name != "self"]

    @wraps(function)
    def checked(*arguments: Parameters.args, **given: Parameters.kwargs) -> Result:
        try:
            return function(*arguments, **given)
        except TypeError:
            _refuse_others(given, keywords, function.__name__)
            raise

    own = inspect.cleandoc(function.__doc__ or "")
    # A parameter that the function describes itself, such as `search`'s text, is no option.
    options = [name for name in names if name in ALL_OPTIONS and f"\n{name}: " not in own]
    lines = "\n".join(f"{name}: {ALL_OPTIONS[name].described}" for name in options)
    checked.__doc__ = f"{own}\n\nOptions:\n{indent(lines, '    ')}"
    return checked


def _refuse_others(given: Iterable[str], keywords: list[str], function: str) -> None:
    name = next((name for name in given if name not in keywords), None)
    if name in SETTINGS:
        raise OptionError(f"A model keeps its settings. To change `{name}`, fit again.") from None
    if name in ALL_OPTIONS:
        raise OptionError(f"`{name}` does not apply to {function}.") from None
    refuse_unknown(given, keywords)

"""Exact, explained recommendations from a record of who liked, bought or borrowed what."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from alsoliked.errors import (
    DataError,
    Error,
    FileError,
    LimitError,
    Notice,
    OptionError,
    UnknownIdError,
)

if TYPE_CHECKING:
    from alsoliked.evaluation.evaluate import evaluate
    from alsoliked.evaluation.report import Report
    from alsoliked.evaluation.tune import tune
    from alsoliked.model.model import Model, fit, load
    from alsoliked.model.results import Recommendation, Results, SimilarItem, SimilarUser

__version__ = "0.1.0.dev0"
__all__ = [
    "DataError",
    "Error",
    "FileError",
    "LimitError",
    "Model",
    "Notice",
    "OptionError",
    "Recommendation",
    "Report",
    "Results",
    "SimilarItem",
    "SimilarUser",
    "UnknownIdError",
    "evaluate",
    "fit",
    "load",
    "tune",
]

# Loaded on first use, so that the command line starts quickly.
_HOMES = {
    "evaluate": "evaluation.evaluate",
    "Report": "evaluation.report",
    "tune": "evaluation.tune",
    **dict.fromkeys(("Model", "fit", "load"), "model.model"),
    **dict.fromkeys(("Recommendation", "Results", "SimilarItem", "SimilarUser"), "model.results"),
}


def __getattr__(name: str) -> Any:
    if name == "spark":
        return import_module("alsoliked.spark")
    if name not in _HOMES:
        raise AttributeError(f"module 'alsoliked' has no attribute {name!r}")
    return getattr(import_module(f"alsoliked.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

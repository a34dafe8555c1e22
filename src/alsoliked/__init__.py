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
    from alsoliked.model import Model, fit, load
    from alsoliked.results.leaderboard import Tuning
    from alsoliked.results.records import (
        AudienceMember,
        Explanation,
        HistoryEntry,
        LikedItem,
        LikeMindedUser,
        Match,
        OwnHistory,
        Recommendation,
        Results,
        SharedWords,
        SimilarInWords,
        SimilarItem,
        SimilarUser,
    )

__version__ = "0.1.0.dev0"
__all__ = [
    "AudienceMember",
    "DataError",
    "Error",
    "Explanation",
    "FileError",
    "HistoryEntry",
    "LikeMindedUser",
    "LikedItem",
    "LimitError",
    "Match",
    "Model",
    "Notice",
    "OptionError",
    "OwnHistory",
    "Recommendation",
    "Report",
    "Results",
    "SharedWords",
    "SimilarInWords",
    "SimilarItem",
    "SimilarUser",
    "Tuning",
    "UnknownIdError",
    "evaluate",
    "fit",
    "load",
    "tune",
]

# Loaded on first use, so that the command line starts quickly. Any other name is a record's.
_HOMES = {
    "evaluate": "evaluation.evaluate",
    "Report": "evaluation.report",
    "tune": "evaluation.tune",
    "Tuning": "results.leaderboard",
    **dict.fromkeys(("Model", "fit", "load"), "model"),
}


def __getattr__(name: str) -> Any:
    if name == "spark":
        return import_module("alsoliked.spark")
    if name not in __all__:
        raise AttributeError(f"module 'alsoliked' has no attribute {name!r}")
    return getattr(import_module(f"alsoliked.{_HOMES.get(name, 'results.records')}"), name)


def __dir__() -> list[str]:
    return __all__

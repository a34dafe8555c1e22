"""The options of `evaluate` and `tune` that say what is held out, and for how long to search."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, get_args

from alsoliked.options.entry import Option, by_name, checked_values
from alsoliked.options.kinds import Choice, CountOrDates, Number, ShareOrCount, Whole

SplitKind = Literal["time", "random", "last"]

SPLIT_OPTIONS = by_name(
    Option(
        "split",
        None,
        Choice(get_args(SplitKind)),
        "Hold out the newest likes (the default with times), random ones, or each user's last.",
    ),
    Option(
        "holdout",
        None,
        ShareOrCount(0.001, 0.9),
        "The share of the data to hold out, or how many of each user's last likes.",
    ),
    Option("seed", None, Whole(0), "Seeds a random split. By default, 0."),
)
CUT_OPTIONS = by_name(
    Option(
        "cuts",
        None,
        CountOrDates("N|DATE"),
        "How many cuts in time to test at, or their dates.",
        flags=("--cuts", "--cut"),
    ),
    Option("days", None, Number(1e-6), "Test on this many days after each cut."),
)
SECONDS = Option("seconds", 60, Number(0), "The time to take in all.")


def split_options_in(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given, checked."""
    values = checked_values(SPLIT_OPTIONS | CUT_OPTIONS, given)
    return {name: value for name, value in values.items() if value is not None}

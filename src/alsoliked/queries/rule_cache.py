"""Rules that were compiled lately, kept for the same values to come again."""

from __future__ import annotations

import os
from copy import copy
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.queries.given_ids import are_plain_ids, listed
from alsoliked.queries.rules import LONG, Rule, RuleMaker
from alsoliked.store.files import stamp

MOST_KEPT = 8


class RuleCache:
    def __init__(self, maker: RuleMaker) -> None:
        self.maker = maker
        # For each option, the newest values that are worth knowing again, and their rules.
        self._kept_rules: dict[tuple[str, bool], list[tuple[Any, Rule]]] = {}

    def rule(self, name: str, given: Any, has_user: bool) -> Rule:
        has_user = has_user and name == "exclude"
        if name in ("only", "exclude", "category"):
            given = listed(given)
        key, recent = _key(name, given), self._kept_rules.get((name, has_user), [])
        for known, rule in recent:
            if known is key or known == key:
                return rule
        rule = (
            self.maker.exclude(given, has_user=True)
            if has_user
            else getattr(self.maker, name)(given)
        )
        if (kept := _to_keep(key, given)) is not None:
            self._kept_rules[name, has_user] = [(kept, rule), *recent][:MOST_KEPT]
        return rule


def _key(name: str, given: Any) -> Any:
    """What a value is known again by. None for a few ids, and for what may change unnoticed."""
    if isinstance(given, np.ndarray):
        return given.dtype, given.tobytes()
    if name not in ("only", "exclude") or len(given) >= LONG:
        return given
    if len(given) != 1:
        return None
    (single,) = given
    if isinstance(single, os.PathLike):
        return single, stamp(single)
    if isinstance(single, pa.Table):  # It cannot change, and the key keeps its id in use.
        return id(single), single
    is_plain = type(single) is dict and set(map(type, single.values())) <= {list, tuple, set}
    return single if is_plain else None


def _to_keep(key: Any, given: Any) -> Any:
    """The key as a copy that the caller cannot change; None if it is not to be kept."""
    if isinstance(key, dict):
        return {name: copy(value) for name, value in key.items()}
    if key is given and not isinstance(key, str) and not are_plain_ids(given):
        return None  # Files in a long list may change unnoticed.
    return copy(key)

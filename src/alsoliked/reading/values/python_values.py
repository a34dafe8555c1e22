"""Python's values as text, and as Arrow columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import starts
from alsoliked.errors import DataError
from alsoliked.text import quoted

NESTED = (list, tuple, set, frozenset, np.ndarray)


def as_text(value: Any) -> str:
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return str(value).encode(errors="replace").decode()


def column_of(values: Sequence[Any]) -> pa.Array:
    """Whole numbers stay so, lists become lists, and everything else becomes text."""
    kinds = set(map(type, values))
    if any(issubclass(kind, NESTED) for kind in kinds):
        lists = [_members(value) for value in values]
        cuts = starts(np.fromiter(map(len, lists), np.int64, len(lists)))
        return pa.LargeListArray.from_arrays(cuts, column_of(list(chain.from_iterable(lists))))
    if any(issubclass(kind, Mapping) for kind in kinds):
        value = next(value for value in values if isinstance(value, Mapping))
        raise DataError(f"Expected an id or a number, and found {quoted(value)}.")
    whole = kinds and all(kind is int or issubclass(kind, np.integer) for kind in kinds)
    try:
        return pa.array(values, pa.int64() if whole else pa.large_string())
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array([as_text(value) for value in values], pa.large_string())


def _members(value: Any) -> list[Any]:
    """A set has no order of its own, and the order of rows must not depend on chance."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=as_text)
    return list(value) if isinstance(value, NESTED) else [value]


def leaves(value: Any) -> Iterator[Any]:
    if not isinstance(value, NESTED):
        yield value
        return
    for member in value:
        yield from leaves(member)

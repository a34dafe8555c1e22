"""Columns of ids and titles that can be looked into without being unpacked."""

from __future__ import annotations

import os
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.buffers import arrow, as_texts, cuts_and_data, numbers
from alsoliked.errors import OptionError
from alsoliked.pickling import PickledByFields
from alsoliked.text import printable

Id = str | int

_CANONICAL_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)(\.0+)?")


@dataclass(frozen=True)
class Column(PickledByFields):
    """Integers, or texts as UTF-8 `data` cut at `offsets`."""

    data: Array
    offsets: Array | None = None

    @staticmethod
    def of(values: pa.Array) -> Column:
        """From int64 or string values without nulls."""
        if pa.types.is_integer(values.type):
            return Column(numbers(values, np.int64))
        cuts, data = cuts_and_data(values.cast(pa.large_string()))
        return Column(data[cuts[0] : cuts[-1]], cuts - cuts[0])

    def __len__(self) -> int:
        return len(self.data) if self.offsets is None else len(self.offsets) - 1

    @cached_property
    def arrow(self) -> pa.Array:
        if self.offsets is None:
            return arrow(self.data)
        return as_texts(self.offsets, self.data)

    @cached_property
    def at(self) -> Callable[[int], Any]:
        """The function that gives the value at a place."""
        data = self.data.data
        if self.offsets is None:
            return data.__getitem__
        cuts = self.offsets.data
        return lambda place: str(data[cuts[place] : cuts[place + 1]], "utf-8")


@dataclass(frozen=True)
class Ids(PickledByFields):
    """The caller's ids by index, and the indices in the order of their ids."""

    values: Column
    ascending: Array

    def __len__(self) -> int:
        return len(self.ascending)

    def find(self, given: object) -> int:
        """The index of an id, however its number is written, or -1."""
        if self.values.offsets is None and type(given) is int:
            return self._search_number(given)
        text = id_text(given)
        index = self._search_text(text)
        if index < 0 and (other := other_spelling(text)):
            return self._search_text(other)
        return index if index >= 0 else self.find_respelled(text)

    def find_respelled(self, text: str) -> int:
        """Bare ids have one spelling each. An `Index` knows of more."""
        return -1

    def _search_text(self, text: str) -> int:
        if self.values.offsets is not None:
            return self._search(text)
        return self._search_number(int(text)) if _CANONICAL_NUMBER.fullmatch(text) else -1

    @cached_property
    def _order(self) -> memoryview:
        return self.ascending.data

    def _search_number(self, wanted: int) -> int:
        """Numbers that run on from the least without a gap need no search."""
        order, at = self._order, self.values.at
        place = wanted - at(order[0]) if order else -1
        if 0 <= place < len(order) and at(order[place]) == wanted:
            return order[place]
        return self._search(wanted)

    def _search(self, wanted: Id) -> int:
        order, at = self._order, self.values.at
        place = bisect_left(order, wanted, key=at)
        return order[place] if place < len(order) and at(order[place]) == wanted else -1

    def find_all(self, given: list[Any]) -> Array:
        """`find` for many ids: by hashing where that is quicker than a search for each."""
        found = np.full(len(given), -1, np.int64)
        if len(given) > 200 + len(self) // 100:
            import pyarrow.compute as pc

            texts = pa.array([id_text(each).encode(errors="replace") for each in given])
            known = self.values.arrow.cast(pa.large_string()).cast(pa.large_binary())
            found[:] = pc.index_in(texts.cast(pa.large_binary()), known).fill_null(-1)
        for place in np.flatnonzero(found < 0).tolist():
            found[place] = self.find(given[place])
        return found


def other_spelling(text: str) -> str | None:
    """7 for 7.0, and 7.0 for 7. They are one id, unless some data holds both beside words."""
    whole = _WHOLE_NUMBER.fullmatch(text)
    if whole is None:
        return None
    return whole[1] if whole[2] else f"{text}.0"


def without_point(text: str) -> str:
    """7 for 7.0. Any other id stays as it is."""
    whole = _WHOLE_NUMBER.fullmatch(text) if "." in text else None
    return whole[1] if whole else text


def id_text(given: object) -> str:
    """An id as it is kept: trimmed, composed, and 7.0 as 7."""
    if isinstance(given, str):
        return unicodedata.normalize("NFC", given.strip())
    if isinstance(given, Real) and not isinstance(given, bool):
        whole = isinstance(given, Integral) or float(given).is_integer()
        return str(int(given)) if whole else str(given)  # type: ignore[call-overload]
    if type(given).__name__ in ("UUID", "Decimal"):
        return str(given)
    raise OptionError(f"An id is text or a number, not {type(given).__name__}.")


def as_list(given: Any) -> list[Any]:
    """One id or several, as a list."""
    if hasattr(given, "to_pylist"):
        return given.to_pylist()
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return [given]
    return given.tolist() if hasattr(given, "tolist") else list(given)


def is_table(given: Any) -> bool:
    """Whether something that was given in place of ids is a file, a dict or a frame."""
    return isinstance(given, os.PathLike | Mapping) or hasattr(given, "columns")


def shown_id(given: object) -> str:
    """An id as a message names it."""
    return repr(printable(id_text(given)[:100]))


def some_ids(names: list[Any], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shown_id, names[:most])) + more

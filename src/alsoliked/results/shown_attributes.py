"""The attributes that were asked for, as columns beside some results."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.buffers import arrow

# The names of our own columns. An attribute that has one is shown with "attribute_" before it.
_TAKEN = re.compile(
    "users?|(similar_)?(item|title)|rank|score|source|shared|union|words|because|rest|kind|rating"
    r"|count|time|(item|user)_\d+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ShownAttributes:
    # For each name: the distinct values, and each item's place among them.
    by_name: Mapping[str, tuple[pa.Array, Array]]

    def columns(self, items: Array) -> dict[str, pa.Array]:
        """An index of -1 gets nulls."""
        return {
            f"attribute_{name}" if _TAKEN.fullmatch(name) else name: values.take(
                arrow(codes[items], items < 0)
            )
            for name, (values, codes) in self.by_name.items()
        }

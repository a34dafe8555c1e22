"""Pickling for dataclasses that cache what cannot be pickled, such as views of memory."""

from __future__ import annotations

from dataclasses import fields
from typing import Any, cast


class PickledByFields:
    """A dataclass that is pickled without its cached properties."""

    def __reduce__(self) -> tuple[Any, ...]:
        given = (each.name for each in fields(cast(Any, self)) if each.init)
        return type(self), tuple(getattr(self, name) for name in given)

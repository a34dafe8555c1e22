"""The chosen columns of every part, end to end, with where each row came from."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array
from alsoliked.errors import DataError, LimitError
from alsoliked.limits import MAX_ROWS
from alsoliked.machine import at_once
from alsoliked.reading.parts import Block, Export, malformed
from alsoliked.reading.values.arrow_columns import is_list, is_text, to_text
from alsoliked.reading.values.texts import ids_from_floats

_FEW_ROWS = 200_000  # Arrow numbers so few as quickly, and with no loop to compile.
_TIMES = r"\d+(x| ?\x{d7}) "
_CODED = ("user", "item", "title")


@dataclass(frozen=True)
class _Origin:
    name: str
    unit: str
    export: Export | None
    lines: range | Array
    roles: frozenset[str]


@dataclass
class RawColumns:
    item_separator: str | None = None
    threads: int | None = 1
    rows: int = 0
    skipped: int = 0
    labels: dict[str, str | int] = field(default_factory=dict)  # Each role's column.
    _blocks: list[dict[str, Any]] = field(default_factory=list)
    _coders: dict[str, Any] = field(default_factory=dict)
    _origins: list[_Origin] = field(default_factory=list)

    def add(
        self,
        roles: list[str],
        block: Block,
        name: str,
        unit: str,
        export: Export | None = None,
    ) -> None:
        columns = {role: _plain(column) for role, column in zip(roles, block.columns, strict=True)}
        lines = block.lines
        while "item" in columns and is_list(columns["item"]):
            columns, lines = _one_row_each(columns, lines, name)
        if self.item_separator and "item" in columns and is_text(columns["item"]):
            columns["item"] = _split(columns["item"], self.item_separator)
            columns, lines = _one_row_each(columns, lines, name)
        for role, column in columns.items():
            if pa.types.is_nested(column.type):
                raise DataError(f"In {name}, the {role} column holds lists or records, not values.")
            if role in ("user", "item", "order", "parent") and pa.types.is_floating(column.type):
                columns[role] = ids_from_floats(column, role)
        if self.rows > _FEW_ROWS:
            coded = [role for role in _CODED if role in columns and is_text(columns[role])]
            jobs = [partial(self._coder(role).codes, columns[role]) for role in coded]
            columns.update(zip(coded, at_once(jobs, self.threads), strict=True))
        self._blocks.append(columns)
        self._origins.append(_Origin(name, unit, export, lines, frozenset(columns)))
        self.rows += len(lines)
        self.skipped += block.skipped
        if self.rows > MAX_ROWS:
            raise LimitError(f"More than {MAX_ROWS:,} rows are past the limit of one machine.")

    def _coder(self, role: str) -> Any:
        from alsoliked.reading.values.text_coder import Coder

        return self._coders.get(role) or self._coders.setdefault(role, Coder())

    @property
    def roles(self) -> list[str]:
        return list(dict.fromkeys(role for block in self._blocks for role in block))

    def pop(self, role: str) -> Any:
        """A role's whole column. Where parts disagree on its type, it is text."""
        pieces = [block.pop(role, None) for block in self._blocks]
        if coder := self._coders.pop(role, None):
            for place, (piece, origin) in enumerate(zip(pieces, self._origins, strict=True)):
                if not isinstance(piece, np.ndarray):
                    piece = pa.nulls(len(origin.lines)) if piece is None else piece
                    pieces[place] = coder.codes(to_text(piece))
            return pa.DictionaryArray.from_arrays(np.concatenate(pieces), coder.texts(), safe=False)
        kinds = {
            piece.type for piece in pieces if piece is not None and piece.null_count < len(piece)
        }
        kind = next(iter(kinds), pa.string())
        if len(kinds) > 1:
            kind = pa.int64() if all(map(pa.types.is_signed_integer, kinds)) else pa.large_string()
        chunks: list[pa.Array] = []
        for piece, origin in zip(pieces, self._origins, strict=True):
            if piece is None or piece.null_count == len(piece):
                piece = pa.nulls(len(origin.lines), kind)
            piece = (to_text(piece) if kind == pa.large_string() else piece).cast(kind)
            chunks += piece.chunks if isinstance(piece, pa.ChunkedArray) else [piece]
        return pa.chunked_array(chunks, kind)

    def malformed(self, row: int, problem: str) -> DataError:
        for origin in self._origins:
            if row < len(origin.lines):
                break
            row -= len(origin.lines)
        return malformed(origin.name, origin.unit, int(origin.lines[row]), problem)

    def exports(self) -> tuple[tuple[str, ...], Array | None]:
        """The exports' names and, if there are several, each row's place among them."""
        exports = dict.fromkeys(origin.export for origin in self._origins)
        names = tuple(export.name for export in exports if export)
        if len(exports) < 2:
            return names, None
        places = {export: place for place, export in enumerate(exports)}
        return names, self._by_row([places[origin.export] for origin in self._origins])

    def lacking(self, role: str) -> Array:
        """Marks the rows of the tables that have no column for a role."""
        return self._by_row([role not in origin.roles for origin in self._origins]).astype(bool)

    def _by_row(self, of_blocks: list[Any]) -> Array:
        sizes = [len(origin.lines) for origin in self._origins]
        return np.repeat(np.array(of_blocks, np.int32), sizes)


def _split(cells: Any, separator: str) -> Any:
    """A list may be written as Python or JSON would write it, or with quantities: "2x Mug"."""
    if pc.any(pc.starts_with(cells, "[")).as_py():
        is_bracketed = pc.match_substring_regex(cells, r"^\[.*\]$")
        marks = rf"""^\[\s*['"]?|['"]?\s*\]$|['"]?(\Q{separator}\E)\s*['"]?"""
        cells = pc.if_else(is_bracketed, pc.replace_substring_regex(cells, marks, r"\1"), cells)
    if pc.any(pc.match_substring_regex(cells[:200], f"^{_TIMES}")).as_py():
        cells = pc.replace_substring_regex(cells, rf"(^|\Q{separator}\E)\s*{_TIMES}", r"\1")
    return pc.split_pattern(cells, separator)


def _one_row_each(
    columns: dict[str, Any], lines: range | Array, name: str
) -> tuple[dict[str, Any], Array]:
    """A row becomes one for each item in its list, or one with no item. Other lists go along."""
    sizes = np.array(pc.list_value_length(columns["item"]).fill_null(0))
    rows = np.repeat(np.arange(len(sizes)), np.maximum(sizes, 1))
    present = sizes[rows] > 0
    places = pa.array(np.cumsum(present) - 1, mask=~present)
    spread = {}
    for role, column in columns.items():
        if not is_list(column):
            spread[role] = column.take(rows)
        elif np.array_equal(pc.list_value_length(column).fill_null(0), sizes):
            spread[role] = _plain(pc.list_flatten(column)).take(places)
        else:
            raise DataError(
                f"In {name}, the {role} column holds lists that do not go with those of the items. "
                f"Choose another with `{role}_column`."
            )
    return spread, np.array(lines)[rows]


def _plain(column: Any) -> Any:
    """Without the encodings that most of Arrow's functions do not take."""
    if pa.types.is_dictionary(column.type):
        kind = column.type.value_type
        kind = pa.large_string() if pa.types.is_string_view(kind) else kind
        column = column.cast(pa.dictionary(column.type.index_type, kind)).cast(kind)
    if column.type == pa.uuid():
        return pa.array([each and str(each) for each in column.to_pylist()], pa.string())
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    if pa.types.is_decimal(column.type):  # Arrow writes a zero with ten decimals as 0E-10.
        return pc.replace_substring_regex(column.cast(pa.large_string()), r"^0E-\d+$", "0")
    if pa.types.is_string_view(column.type):
        return column.cast(pa.large_string())
    return column

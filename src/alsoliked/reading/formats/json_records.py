"""JSON: a record per line, a list of records, or an object of lists."""

from __future__ import annotations

import ast
import codecs
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from alsoliked.errors import DataError, LimitError
from alsoliked.limits import MAX_JSON_DEPTH, MAX_LINE_BYTES
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.formats.python_objects import (
    mapping_part,
    record_block,
    record_fields,
    records_part,
)
from alsoliked.reading.formats.streams import line_blocks, lines_of
from alsoliked.reading.layouts.reshape import laid_out
from alsoliked.reading.parts import Block, Part, malformed, no_rows
from alsoliked.reading.values.python_values import as_text
from alsoliked.text import quoted

# Numbers stay as they were written, so that a long id is not rounded.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_GAP = re.compile(r"[\s,]*")
_FIELD_RECORDS = 5000


def as_json(head: bytes) -> bytes | None:
    """The start of a file, with any comment lines above it emptied, if it is JSON."""
    above = re.match(rb"""((?:\s*+(?://|#|```)[^\r\n]*+)*+)\s*+(\{\s*["'}]|\[\s*[\[{\]])""", head)
    return above and re.sub(rb"[^\r\n]", b"", above[1]) + head[above.end(1) :]


def json_part(chunks: Iterator[bytes], name: str, chooser: Chooser, skip_bad_rows: bool) -> Part:
    head = next(chunks)
    chunks = chain([head], chunks)
    if head.lstrip().startswith(b"["):
        elements = _elements(chunks, name)
        return records_part(list(islice(elements, _FIELD_RECORDS)), name, chooser, elements)
    first, *rest = re.split(rb"\s*[\r\n]\s*", head.strip()[:MAX_LINE_BYTES], maxsplit=1)
    follows = bool(rest) and rest[0].startswith(b"{") and not first.endswith((b"[", b":"))
    if first.endswith(b"},") and first.count(b"{") > first.count(b"}"):
        follows = False  # One object, with a list that has a record on each line.
    whole = bool(rest) and first.endswith(b"}") and first.count(b"{") == first.count(b"}")
    if follows or whole or first.startswith(b"{'"):
        return laid_out(_lines_part(line_blocks(chunks, name), name, skip_bad_rows), chooser)
    text = b"".join(chunks).decode()
    _check_depth(text, name)
    try:
        return mapping_part(_DECODER.decode(text), name, chooser)
    except json.JSONDecodeError as error:
        raise DataError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from None


def _check_depth(text: str, where: str) -> None:
    if text.count("[") + text.count("{") > MAX_JSON_DEPTH:
        marks = np.frombuffer(re.sub(_STRING, "", text).encode(errors="replace"), np.uint8) | 0x20
        steps = (marks == ord("{")).view(np.int8) - (marks == ord("}")).view(np.int8)
        if steps[steps != 0].cumsum().max(initial=0) > MAX_JSON_DEPTH:
            raise _too_deep(where)


def _too_deep(where: str) -> LimitError:
    return LimitError(f"{where}: JSON nested deeper than the limit of {MAX_JSON_DEPTH} levels.")


def _elements(chunks: Iterator[bytes], name: str) -> Iterator[Any]:
    """The elements of a JSON list, without holding the whole list."""
    texts = codecs.iterdecode(chunks, "utf-8")
    text = next(texts)
    place, line = text.index("[") + 1, 1
    while True:
        place = _GAP.match(text, place).end()  # type: ignore[union-attr]
        if text.startswith("]", place):
            if text[place + 1 :].strip() or any(more.strip() for more in texts):
                raise DataError(f"{name} goes on after its JSON list ends.")
            return
        try:
            element, end = _DECODER.raw_decode(text, place)
        except RecursionError:
            raise _too_deep(name) from None
        except json.JSONDecodeError as error:
            more = next(texts, None) if len(text) - place <= MAX_LINE_BYTES else None
            if more is None:
                raise DataError(
                    f"{name}, line {line + error.lineno - 1}: not valid JSON ({error.msg}), or a "
                    f"record longer than the limit of {MAX_LINE_BYTES >> 20} MB."
                ) from None
            line += text.count("\n", 0, place)
            text, place = text[place:] + more, 0
            continue
        if end - place > MAX_JSON_DEPTH:
            _check_depth(text[place:end], name)
        place = end
        yield element


def _lines_part(blocks: Iterator[bytes], name: str, skip_bad_rows: bool) -> Part:
    head = next(blocks)
    lines = enumerate(head.split(b"\n", _FIELD_RECORDS)[:-1], 1)
    records = [record for _, record in _decoded(lines, name, skip_bad_rows) if record is not None]
    if not records:
        raise no_rows(name)
    fields, sample = record_fields(records, name)
    header = fields.header

    def read(wanted: list[int]) -> Iterator[Block]:
        keys, first = [header[place] for place in wanted], 1
        is_flat = not fields.twins and fields.nested.keys().isdisjoint(wanted)
        for block in chain([head], blocks):
            count = block.count(b"\n")
            table = _parse_uniform(block, keys) if is_flat else None
            if table is not None and len(table) == count:
                yield Block(table.select(keys).columns, range(first, first + count))
            else:
                rows = list(_decoded(enumerate(block.split(b"\n"), first), name, skip_bad_rows))
                good = {line: record for line, record in rows if record is not None}
                part = record_block(list(good.values()), fields, wanted, np.array(list(good)), name)
                yield Block(part.columns, part.lines, len(rows) - len(good))
            first += count

    return Part(name, header, sample, read, "line", nested=fields.nested)


def _parse_uniform(block: bytes, keys: list[str]) -> pa.Table | None:
    """Arrow's quick reading of a block whose values keep the types of its first record."""
    lines = lines_of(block)
    opened = pc.add(pc.count_substring(lines, "["), pc.count_substring(lines, "{"))
    if pc.max(opened).as_py() > MAX_JSON_DEPTH or not pc.all(pc.starts_with(lines, "{")).as_py():
        return None
    try:
        first = json.loads(lines[0].as_py())
        fields = {
            key: _arrow_type(first.get(key), is_id=place < 2)
            for place, key in reversed(list(enumerate(keys)))
        }
        table = pyarrow.json.read_json(
            pa.BufferReader(block),
            pyarrow.json.ReadOptions(block_size=len(block) + 1),
            pyarrow.json.ParseOptions(pa.schema(fields), unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)
        return table.cast(pa.schema(dict.fromkeys(fields, pa.string())))
    except (ValueError, KeyError, pa.ArrowException):
        return None


def _arrow_type(value: Any, is_id: bool) -> pa.DataType:
    """A float may round an id or a long number, but a rating of 4 is often followed by 4.5."""
    kinds = {str: pa.string(), int: pa.int64(), type(None): pa.string()}
    if not is_id and (type(value) is float or (type(value) is int and abs(value) <= 100)):
        return pa.float64()
    return kinds[type(value)]


def _decoded(
    lines: Iterable[tuple[int, bytes]], name: str, skip_bad_rows: bool
) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each line that is not blank with its record, or with None if it is bad and may be skipped."""
    for number, line in lines:
        if text := line.decode().strip():
            _check_depth(text, f"{name}, line {number}")
            record = _record(text.removesuffix(","))
            if record is None and not skip_bad_rows:
                raise malformed(name, "line", number, f"not a JSON record: {quoted(text)}")
            yield number, record


def _record(text: str) -> dict[str, Any] | None:
    try:
        if not text.startswith("{'"):
            value = _DECODER.decode(text)
        else:  # Amazon's 2014 catalogues are Python literals.
            with warnings.catch_warnings(action="ignore"):
                value = {as_text(key): item for key, item in ast.literal_eval(text).items()}
    except (ValueError, SyntaxError, TypeError, AttributeError, MemoryError, RecursionError):
        return None
    return value if isinstance(value, dict) else None

"""The model file's outer form: a checked preamble, then named arrays as one Arrow IPC file.

The checksum stands before the Arrow data, so that nothing damaged is ever parsed.
"""

from __future__ import annotations

import json
import mmap
import os
import struct
import zlib
from functools import partial
from io import BufferedReader
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.buffers import arrow
from alsoliked.errors import FileError
from alsoliked.machine import ahead, at_once
from alsoliked.options.reading import FilePath
from alsoliked.store.files import replacing

FORMAT = 2
MAGIC = b"\x89alsoliked\r\n"
# The magic, the format and its complement, then the CRC-32 and the length of all that follows.
_PREAMBLE = struct.Struct("<12sHHI4xQ32x")
_PIECE = 2**22


class Stored(NamedTuple):
    facts: dict[str, Any]
    arrays: dict[str, Array]  # Views of the file's content.
    format: int
    checksum: int


class _Summing:
    """A sink that keeps the checksum of what passes through it."""

    closed = False

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.checksum, self.size = file, 0, 0

    def write(self, data: Any) -> int:
        view = memoryview(data)
        jobs = partial(zlib.crc32, view, self.checksum), partial(self.file.write, view)
        self.checksum, written = at_once(jobs, 2 if view.nbytes > 2**22 else 1)
        self.size += written
        return written


def write(path: FilePath, facts: dict[str, Any], arrays: dict[str, Array]) -> int:
    """Write the file, an array that has several names only once, and return its checksum."""
    first_names: dict[int, str] = {}
    same = {name: first_names.setdefault(id(array), name) for name, array in arrays.items()}
    columns = [
        pa.LargeListArray.from_arrays(arrow(np.array([0, len(arrays[name])])), arrow(arrays[name]))
        for name in first_names.values()
    ]
    batch = pa.RecordBatch.from_arrays(
        columns,
        list(first_names.values()),
        metadata={"alsoliked": json.dumps({**facts, "arrays": same})},
    )
    with replacing(path) as file:
        file.write(bytes(_PREAMBLE.size))
        sink = _Summing(file)
        with pa.ipc.new_file(
            sink, batch.schema, options=pa.ipc.IpcWriteOptions(allow_64bit=True)
        ) as writer:
            writer.write_batch(batch)
        file.seek(0)
        file.write(_PREAMBLE.pack(MAGIC, FORMAT, FORMAT ^ 0xFFFF, sink.checksum, sink.size))
    return sink.checksum


def _preamble(path: FilePath) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(_PREAMBLE.size)
    except OSError:
        return b""


def is_model(path: FilePath) -> bool:
    """Whether a file is meant as a model, even a damaged one."""
    head = _preamble(path)[: len(MAGIC)]
    return bool(head) and sum(a != b for a, b in zip(head, MAGIC, strict=False)) <= len(head) // 6


def stated_checksum(path: FilePath) -> int | None:
    head = _preamble(path)
    return _PREAMBLE.unpack(head)[3] if len(head) == _PREAMBLE.size else None


def _mapped(file: BufferedReader) -> tuple[memoryview, int]:
    """The file's content, and the checksum of what follows the preamble."""
    # Copy on write, though nothing writes: Numba would compile anew for read-only arrays.
    content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    return content, zlib.crc32(content[_PREAMBLE.size :])


def _copied(file: BufferedReader) -> tuple[memoryview, int]:
    """The same as a copy. Each piece of a large file is summed while the next is read."""
    content, checksum = np.empty(os.fstat(file.fileno()).st_size, np.uint8).data, 0
    file.readinto(content[: _PREAMBLE.size])
    pieces = (content[at : at + _PIECE] for at in range(_PREAMBLE.size, len(content), _PIECE))
    filled = (piece[: file.readinto(piece)] for piece in pieces)
    for piece in ahead(filled, 2 if len(content) > 4 * _PIECE else 1):
        checksum = zlib.crc32(piece, checksum)
    return content, checksum


def read(path: FilePath, mapped: bool = False) -> Stored:
    """A file of any format up to `FORMAT`, as it was written.

    A process that has mapped a file is killed if somebody overwrites it in place, as `cp` does,
    and Windows will not replace a file while it is mapped.
    """
    damaged = FileError(f"{path} is damaged or cut short. Restore it from a copy, or fit it again.")
    try:
        with open(path, "rb") as file:
            if not is_model(path):
                raise FileError(
                    f"{path} is not an alsoliked model. To make one from data, use fit."
                )
            content, found = _mapped(file) if mapped else _copied(file)
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) < _PREAMBLE.size:
        raise damaged
    _, version, complement, checksum, _ = _PREAMBLE.unpack_from(content)
    if content[: len(MAGIC)] == MAGIC and version == complement ^ 0xFFFF and version > FORMAT:
        raise FileError(
            f"{path} has format {version}, from a newer alsoliked; this one reads up to {FORMAT}. "
            "Upgrade alsoliked."
        )
    body = content[_PREAMBLE.size :]
    expected = _PREAMBLE.pack(MAGIC, version, version ^ 0xFFFF, checksum, len(body))
    if not version or content[: _PREAMBLE.size] != expected or found != checksum:
        raise damaged
    buffer = pa.py_buffer(body)
    batch = pa.ipc.open_file(buffer).get_batch(0)
    facts = json.loads(batch.schema.metadata[b"alsoliked"])
    stored = {}
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        values, kind = column.values, str(column.type.value_type)
        dtype = np.dtype({"double": "float64", "float": "float32"}.get(kind, kind))
        place = values.buffers()[1].address - buffer.address if len(values) else 0
        stored[name] = np.frombuffer(body, dtype, len(values), place)
    arrays = {name: stored[first] for name, first in facts.pop("arrays").items()}
    return Stored(facts, arrays, version, checksum)

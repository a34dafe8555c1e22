"""From a path to blocks of UTF-8 lines: standard input, archives and encodings."""

from __future__ import annotations

import codecs
import io
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from alsoliked import progress
from alsoliked.buffers import as_texts
from alsoliked.errors import DataError, LimitError
from alsoliked.limits import MAX_LINE_BYTES

_CHUNK = 4 * 2**20
_CODECS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_CODECS |= {b"BZh%d1AY" % level: "bz2" for level in range(1, 10)}
_WESTERN = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_OTHER_SCRIPTS = ("koi8-r", "cp932", "euc_jis_2004", "gb18030", "cp949", "cp1251")
# Those write whole words outside ASCII. A lone pound sign must not be taken for one of them.
_OTHER_SCRIPT = re.compile(rb"(?:[\x80-\xff][\x40-\xff]){2}|[\x80-\xff]{3}")
_TELLING_LINES = 200
_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, pa.ArrowException)


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


class _Counted(io.FileIO):
    """A file that reports how much of it has been read."""

    advance: progress.Advance

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer) or 0
        self.advance(size)
        return size


@contextmanager
def opened(path: str) -> Iterator[io.BufferedReader[Any]]:
    """The content of a file, unpacked."""
    name = display_name(path)
    with ExitStack() as stack:
        try:
            file: IO[bytes] = (
                sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            )
            if path == "-" or not file.seekable():
                piped, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(piped, file)
                file.seek(0)
        except (OSError, ValueError) as error:
            raise DataError(f"Cannot read {name}: {getattr(error, 'strerror', error)}.") from None
        counted = _Counted(file.fileno(), closefd=False)
        size = os.fstat(file.fileno()).st_size
        counted.advance = stack.enter_context(progress.task(f"Reading {Path(name).name}", size))
        with reported_as_damage(name):
            yield _unpacked(io.BufferedReader(counted), name, stack)


@contextmanager
def reported_as_damage(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except _DAMAGE as error:
        raise DataError(f"{name} is damaged or cut short ({error}).") from None


def _unpacked(stream: io.BufferedReader[Any], name: str, stack: ExitStack) -> Any:
    head = stream.peek(8)
    for magic, codec in _CODECS.items():
        if head.startswith(magic):
            return io.BufferedReader(stack.enter_context(pa.CompressedInputStream(stream, codec)))
    if not head.startswith(b"PK\x03\x04"):
        return stream
    archive = stack.enter_context(zipfile.ZipFile(stream))
    if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(archive.namelist()):  # A workbook.
        stream.seek(0)
        return stream
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise DataError(f"{name} holds {len(members)} files. Unzip it and name the ones to read.")
    try:
        return io.BufferedReader(stack.enter_context(archive.open(members[0])))
    except RuntimeError as error:  # A password, or a compression method that Python lacks.
        raise DataError(f"Cannot unzip {name} ({error}). Unzip it first.") from None


def utf8_chunks(
    stream: IO[bytes], name: str, given: Sequence[str], found: list[str]
) -> Iterator[bytes]:
    """The text as UTF-8. The first chunk that is not plain ASCII settles its encoding.

    That is one of those `given`, if any are, and is added to `found`.
    """
    decoder = None
    while chunk := stream.read(_CHUNK):
        if decoder is None and chunk.isascii() and len(given) != 1:
            yield chunk
            continue
        if decoder is None:
            for _ in range(_CHUNK):  # End on a whole character, whatever the encoding.
                if (chunk[-1] < 128 and len(chunk) % 2 == 0) or not (more := stream.read(1)):
                    break
                chunk += more + stream.readline(1024)
            found.append(_encoding(chunk, name, given))
            decoder = codecs.getincrementaldecoder(found[-1])()
        try:
            yield decoder.decode(chunk, len(chunk) < _CHUNK).removeprefix("\ufeff").encode()
        except UnicodeError:
            raise DataError(
                f"{name} is not all in {found[-1]}. Name its `encoding` or, if it mixes several, "
                "save it again as UTF-8."
            ) from None


def _encoding(chunk: bytes, name: str, given: Sequence[str]) -> str:
    import chardet

    if len(given) == 1:
        return given[0]
    # Lines of ASCII would outvote the few that tell.
    lines = (line for line in io.BytesIO(chunk) if not line.isascii())
    sample = chunk if b"\0" in chunk[:100] else b"".join(islice(lines, _TELLING_LINES))
    candidates = given or (_WESTERN + _OTHER_SCRIPTS if _OTHER_SCRIPT.search(sample) else _WESTERN)
    found = chardet.detect(
        sample, include_encodings=candidates, no_match_encoding=candidates[-1], prefer_superset=True
    )["encoding"]
    if found is None:
        raise not_text(name)
    return codecs.lookup(found).name.removesuffix("-sig")


def not_text(name: str) -> DataError:
    return DataError(
        f"{name} is not a model, Parquet, xlsx, or text in a usual encoding. It may be damaged; if "
        "not, name its `encoding`, or save it as CSV in UTF-8."
    )


def line_blocks(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Blocks of whole lines, each ending in a line feed."""
    rest, lines = b"", 0
    for chunk, following in pairwise(chain(chunks, [None])):
        text, held = rest + (chunk or b""), b""
        if following is None and text and not text.endswith(b"\n"):
            text += b"\n"
        if b"\r" in text:
            held = b"\r" if text.endswith(b"\r") else b""  # Its line feed may open the next chunk.
            text = text.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if len(text) > MAX_LINE_BYTES and text.find(b"\n", 0, MAX_LINE_BYTES + 1) < 0:
            raise too_long(name, lines + 1)
        end = text.rfind(b"\n") + 1
        rest = text[end:] + held
        if end:
            lines += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            yield text[:end]


def too_long(name: str, line: int) -> LimitError:
    return LimitError(f"{name}, line {line}: longer than the limit of {MAX_LINE_BYTES >> 20} MB.")


def lines_of(block: bytes) -> pa.Array:
    """A block's lines, line feeds included, without a copy."""
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
    return as_texts(np.concatenate([[0], ends]), block)

"""A file's bytes without their compression, and its text."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pyarrow as pa

from ...methods.support.errors import InputError
from ..errors import refusing

BLOCK = 1 << 20

_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
"""In order of preference: bytes are hardly ever valid UTF-8 by chance, while nearly any are valid Windows-1252."""


def _only_member(raw: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise InputError(f"the archive holds {len(names)} files ({', '.join(names[:5])}); unpack the one to read")
    with refusing("the archive cannot be unpacked", RuntimeError):  # it has a password, or an unusual compression
        return archive.open(names[0])


_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda raw: io.BufferedReader(pa.CompressedInputStream(raw, "zstd")),
    b"PK\x03\x04": _only_member,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 9)},
}


def _unpacked(raw: io.BufferedReader) -> IO[bytes]:
    start = raw.peek(8)
    return next((unpack(raw) for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), raw)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as raw:
        yield _unpacked(raw)


def unpacked_size(path: Path) -> float:
    """Bytes after decompression, estimated from how much of the file its first megabytes take."""
    with path.open("rb") as raw:
        stream = _unpacked(raw)
        sampled = len(stream.read(4 * BLOCK))
        return sampled if sampled < 4 * BLOCK else sampled * path.stat().st_size / raw.tell()


def find_encoding(path: Path) -> str:
    with open_bytes(path) as stream:
        sample = stream.read(BLOCK)
        # Plain ASCII says nothing about the rest of the file, so the library gets the first block that is not.
        while sample.isascii() and b"\0" not in sample and (following := stream.read(BLOCK)):
            sample = following
        if b"\0" not in sample:
            sample += stream.readline(BLOCK)
    # Among all code pages a few accented ids cannot decide, and a wrong guess would respell them.
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=9)
    if not matches:
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252; if it is text, set dataset.encoding")
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    """Text with any kind of line end as a newline, and without a byte-order mark."""
    with open_bytes(path) as stream:
        is_utf8 = encoding.lower().replace("_", "").replace("-", "") == "utf8"
        try:
            yield io.TextIOWrapper(stream, "utf-8-sig" if is_utf8 else encoding)
        except UnicodeError as error:
            raise InputError(f"the text is not all {encoding} ({error}); set dataset.encoding") from None

"""A file's bytes without their compression, and its text."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import charset_normalizer
from xopen import xopen

from ...methods.support.errors import InputError
from ..errors import refusing

BLOCK = 1 << 20
LONGEST_RECORD = 64 * BLOCK
"""In characters: a line of a table, or an object of JSON."""
ZIP = b"PK\x03\x04"

_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
"""In order of preference: bytes are hardly ever valid UTF-8 by chance, while nearly any are valid Windows-1252."""


class _Unpacked(io.RawIOBase):
    """The bytes in a file. Each decompressor has errors of its own for damaged ones, and here all are an `OSError`."""

    def __init__(self, file: io.BufferedReader) -> None:
        file.raw.name = ""  # type: ignore[attr-defined]  # xopen would go by the name, which may be wrong
        self._stream: Any = _only_member(file) if file.peek(4).startswith(ZIP) else xopen(file, "rb", threads=0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto(buffer))
        except Exception as error:
            raise OSError(str(error)) from error


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise InputError(f"the archive holds {len(names)} files ({', '.join(names[:5])}); unpack the one to read")
    with refusing("the archive cannot be unpacked", RuntimeError):  # it has a password, or an unusual compression
        return archive.open(names[0])


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if need be."""
    with path.open("rb") as file:
        yield io.BufferedReader(_Unpacked(file))


def unpacked_size(path: Path) -> float:
    """Bytes after decompression, estimated from how much of the file its first megabytes take."""
    with path.open("rb") as file:
        stream, size, consumed = _Unpacked(file), 0, 0
        while block := stream.read(BLOCK // 16):
            # Decompressors read ahead, so what they have taken is known to be used up only when they take more.
            if size >= 4 * BLOCK and file.tell() > consumed:
                return size * path.stat().st_size / consumed
            size, consumed = size + len(block), file.tell()
        return size


def find_encoding(path: Path) -> str:
    """The name of the codec for a file of text."""
    with open_bytes(path) as stream:
        # Plain ASCII says nothing about the rest of the file, so the library gets the first block that is not.
        sample = next((block for block in iter(partial(stream.read, BLOCK), b"") if not block.isascii()), b"")
        if b"\0" not in sample:
            sample += stream.readline(BLOCK)  # so as not to end inside a character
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

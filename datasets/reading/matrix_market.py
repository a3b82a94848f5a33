"""Matrix Market files. SciPy ends a number at the first character that it does not know, so each line is checked."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.io
import scipy.sparse

from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ..errors import refusing
from ..memory import require_room
from ..triples import Triples
from .cells import ValueReader
from .matrices import from_matrix, read_values
from .options import Format
from .streams import BLOCK, open_bytes

_NUMBER = r"(?:-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|nan|NaN)"
_BAD_FILE = "the Matrix Market file cannot be read"
_FORTRAN_EXPONENTS = bytes.maketrans(b"Dd", b"Ee")


def read_matrix_market(path: Path, options: Format) -> Triples:
    """The cells of a sparse or dense file, with the mirror image of each if it is symmetric or skew-symmetric."""
    with open_bytes(path) as stream, refusing(_BAD_FILE, OverflowError):
        *_, entries, form, field, symmetry = scipy.io.mminfo(_unseekable(stream))
    if field not in ("real", "integer", "double"):
        raise InputError(f"a Matrix Market file must hold real or integer values, and this one is {field}")
    require_room(entries, "the file")
    is_sparse = form == "coordinate"
    with open_bytes(path) as stream, io.BytesIO() as plain:
        stream.readline()
        plain.write(f"%%MatrixMarket matrix {form} real {'general' if is_sparse else symmetry}\n".encode())
        plain.writelines(_plain_lines(stream, 2 if is_sparse else 0, options))
        plain.seek(0)
        with refusing(_BAD_FILE, OverflowError):
            matrix = scipy.io.mmread(_unseekable(plain), spmatrix=False)
    if symmetry == "general":
        triples = from_matrix(matrix, 1, options)
    else:
        whole = _mirrored(matrix, -1 if symmetry == "skew-symmetric" else 1, options)
        triples = from_matrix(whole, 1, replace(options, missing=()))
    return replace(triples, options_used=triples.options_used | {"decimal"})


def _unseekable(stream: IO[bytes]) -> Any:
    """SciPy's reader seeks its stream when it is freed, and aborts the process if that has been closed by then."""
    return SimpleNamespace(read=stream.read)


def _plain_lines(stream: IO[bytes], indices: int, options: Format) -> Iterator[bytes]:
    """The lines below the banner, in blocks, with numbers as SciPy reads them. `indices` fields precede each value."""
    line = 2
    for text in stream:  # comments, and then the sizes
        line += 1
        yield text
        if text.strip() and not text.lstrip().startswith(b"%"):
            break
    reader = ValueReader(options)
    plain = rf"\A(?:[ \t]*(?:(?:[0-9]+[ \t]+){{{indices}}}{_NUMBER}[ \t]*)?\r?\n)*\z"
    while block := stream.read(BLOCK) + stream.readline():
        block += b"" if block.endswith(b"\n") else b"\n"
        simple = block.translate(_FORTRAN_EXPONENTS) if b"D" in block or b"d" in block else block
        if options.decimal != "comma" and pc.match_substring_regex(pa.scalar(simple), plain).as_py():
            yield simple
        else:
            yield _respelled(block, line, indices, reader)
        line += block.count(b"\n")
    reader.finish()


def _respelled(block: bytes, first_line: int, indices: int, reader: ValueReader) -> bytes:
    """Lines whose values are read as those of a table are, so that `3,5` is 3.5 and `NA` is a blank."""
    lines = enumerate(block.decode(errors="replace").split("\n"), first_line)
    entries = [(line, fields) for line, text in lines if (fields := text.partition("%")[0].split())]
    for line, fields in entries:
        if len(fields) != indices + 1 or not all(field.isdecimal() for field in fields[:indices]):
            expected = "a row number, a column number and a value" if indices else "one value"
            raise InputError(f"line {line} must hold {expected}, and is {' '.join(fields)[:80]!r}")
    texts = [re.sub(r"(?<=[0-9.])[dD](?=[+-]?[0-9])", "e", fields[-1]) for _, fields in entries]
    numbers = [line for line, _ in entries]
    values = reader.read(pa.array(texts, pa.string()), lambda position: f"line {numbers[position]}").tolist()
    spelled = (
        " ".join([*fields[:indices], f"{value!r}\n"]) for (_, fields), value in zip(entries, values, strict=True)
    )
    return "".join(spelled).encode()


def _mirrored(triangle: Any, sign: int, options: Format) -> Any:
    """A sparse matrix in which each cell is followed by its mirror image, so that blanks and repeats hit both alike."""
    if triangle.shape[0] != triangle.shape[1]:
        raise InputError("a symmetric matrix must be square, and this one is {} x {}".format(*triangle.shape))
    if isinstance(triangle, np.ndarray):
        rows, cols = np.tril_indices(len(triangle))
        values: Array = triangle[rows, cols]
    else:
        rows, cols, values = triangle.row, triangle.col, triangle.data
    values = read_values(rows + 1, cols + 1, values, ValueReader(replace(options, words=None)))
    if sign < 0 and (wrong := (rows == cols) & (np.abs(values) > 0)).any():
        raise InputError(f"a skew-symmetric matrix has zeros on its diagonal, but row {rows[wrong][0] + 1} does not")
    kept = np.c_[np.ones(len(rows), bool), rows != cols]
    cells = np.c_[rows, cols][kept], np.c_[cols, rows][kept]
    return scipy.sparse.coo_array((np.c_[values, sign * values][kept], cells), shape=triangle.shape)

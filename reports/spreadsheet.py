"""CSV files that a spreadsheet can open without running anything in them.

`write_csv` takes rows. For millions of lines `write_blocks` takes columns, which Arrow formats in threads.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..methods.data.arrow import from_numpy, strings
from ..methods.support.files import replacing
from ..methods.support.threads import ThreadPool

type Cells = pa.Array
"""Fields as they will stand in the file."""

BLOCK = 1 << 17
"""How many cells of one column to format at a time."""

_FORMULA_STARTS = frozenset("=+-@\t\r\n")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# A spreadsheet may split at a semicolon or a tab too, and what follows could be a formula.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula. A signed number is none."""
    risky = text[:1] in _FORMULA_STARTS or text.lstrip()[:1] in _FORMULA_STARTS
    return "'" + text if risky and not _SIGNED_NUMBER.fullmatch(text) else text


def _field(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)
    text = guard(value)
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def _write(path: Path, header: Iterable[str], chunks: Iterable[bytes]) -> None:
    with replacing(path) as stream:
        stream.write(_line(header))
        stream.writelines(chunks)


def _line(row: Iterable[object]) -> bytes:
    return (",".join(map(_field, row)) or '""').encode() + b"\n"  # readers skip an empty line


def write_csv(path: Path, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write rows in UTF-8, with text guarded, floats in full, and None and NaN blank."""
    _write(path, columns, map(_line, rows))


def write_blocks(
    path: Path, header: Iterable[str], block: Callable[[slice], Sequence[Cells]], size: int, step: int, pool: ThreadPool
) -> None:
    """Write the lines for `size` items. `block` gives the columns for a slice of `step` items; few are held at once."""
    spans = [slice(start, min(start + step, size)) for start in range(0, size, step)]
    batches = (spans[first : first + 2 * pool.size] for first in range(0, len(spans), 2 * pool.size))
    _write(path, header, (chunk for batch in batches for chunk in pool.map(lambda span: _lines(block(span)), batch)))


def _lines(columns: Sequence[Cells]) -> pa.Buffer:
    ended = pc.binary_join_element_wise(columns[-1], _scalar(""), _scalar("\n"))
    lines = pc.binary_join_element_wise(*columns[:-1], ended, _scalar(","))
    _, offsets, data = lines.buffers()
    return data[: np.frombuffer(offsets, np.int64)[len(lines)]]


def _scalar(text: str) -> pa.Scalar:
    return strings([text], large=True)[0]


def texts(values: Iterable[str]) -> Cells:
    """Guarded and quoted text. Do this once for each distinct text, and `take` from the result."""
    return strings(map(_field, values), large=True)


def take(cells: Cells, positions: NDArray[np.integer]) -> Cells:
    """The cells at these positions."""
    return cells.take(from_numpy(positions))


def blanked(cells: Cells, where: NDArray[np.bool]) -> Cells:
    """The cells, with empty ones where `where` is true."""
    return pc.if_else(from_numpy(where), _scalar(""), cells)


def numbers(values: NDArray[np.generic]) -> Cells:
    """Each number as the shortest text that reads back the same."""
    return from_numpy(values).cast(pa.large_string())


def join_rows(cells: Cells, width: int, part: slice) -> Cells:
    """For each row of a matrix that is `width` cells wide, its columns in `part` as one stretch of a line."""
    rows = pa.LargeListArray.from_arrays(from_numpy(np.arange(0, len(cells) + 1, width)), cells)
    return pc.binary_join(rows if part == slice(0, width) else pc.list_slice(rows, part.start, part.stop), _scalar(","))

"""CSV files of millions of lines. Each distinct text is made safe once, and Arrow formats blocks in threads."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...methods.kernels.arrays import Array
from ...methods.support.files import replacing
from ...methods.support.threads import ThreadPool
from ...reports.spreadsheet import guard
from ..comparison.job import Job
from .files import writing

Cells: TypeAlias = pa.Array

BLOCK = 1 << 17
"""Cells of one column that are formatted at a time."""

# A spreadsheet may split at a semicolon or a tab too, and what follows could be a formula.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')
_COMMA, _NEWLINE, _NOTHING = (pa.scalar(text, pa.large_string()) for text in (",", "\n", ""))


def _escaped(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def texts(values: Iterable[str]) -> Cells:
    return pa.array([_escaped(guard(value)) for value in values], pa.large_string())


def numbers(values: Array) -> Cells:
    """In full: the shortest text that reads back as the same number."""
    return pa.array(values.ravel()).cast(pa.large_string())


def across(cells: Cells, width: int, part: slice | None = None) -> Cells:
    """Each run of `width` cells, or that `part` of it, as one stretch of a line."""
    runs = pa.LargeListArray.from_arrays(np.arange(0, len(cells) + 1, width), cells)
    if part is not None and part != slice(0, width):
        runs = pc.list_slice(runs, part.start, part.stop)
    return pc.binary_join(runs, _COMMA)


def _lines(columns: Sequence[Cells]) -> pa.Buffer:
    ended = pc.binary_join_element_wise(columns[-1], _NOTHING, _NEWLINE)
    lines = pc.binary_join_element_wise(*columns[:-1], ended, _COMMA)
    _, offsets, data = lines.buffers()
    return data[: np.frombuffer(offsets, np.int64)[len(lines)]]


def write(
    job: Job,
    name: str,
    header: Sequence[str],
    block: Callable[[slice], Sequence[Cells]],
    size: int,
    step: int,
    pool: ThreadPool,
) -> Path:
    """Write the output file `name`, and return its path.

    `block` gives the columns of the lines for a slice, `step` long, of `size` items. Few are held at once.
    """
    spans = [slice(start, min(start + step, size)) for start in range(0, size, step)]
    with writing(job, name) as path, replacing(path) as stream:
        stream.write(_lines([across(texts(header), len(header))]))
        for first in range(0, len(spans), 2 * pool.size):
            stream.writelines(pool.map(lambda span: _lines(block(span)), spans[first : first + 2 * pool.size]))
    return job.output / name

"""NumPy and SciPy matrices. Ids are positions as text, counted as the format counts them."""

import math
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse

from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ..dataset import About
from ..errors import refusing
from ..memory import require_room
from ..triples import Grid, Ids, Triples, blanks_note
from .cells import ValueReader, id_table
from .names import chosen_column, usual_columns
from .options import Format

_BAD_NUMPY = "the NumPy file cannot be read"


def read_numpy(path: Path, options: Format) -> Triples:
    """A SciPy sparse matrix, one dense array with NaN for missing, or arrays named like a long table's columns."""
    if not zipfile.is_zipfile(path):
        with refusing(_BAD_NUMPY):
            matrix = np.load(path, mmap_mode="r")
        require_room(matrix.size / 8, "the file")
        return from_matrix(matrix, 0, options)
    with np.load(path) as arrays:
        require_room(sum(member.file_size for member in arrays.zip.infolist()) / 24, "the file")
        names = arrays.files
        if "format" in names and "shape" in names:
            with refusing(_BAD_NUMPY, KeyError):
                matrix = scipy.sparse.coo_array(scipy.sparse.load_npz(path))
            return from_matrix(matrix, 0, options)
        if len(names) == 1:
            return from_matrix(_array(arrays, names[0]), 0, options)
        found = usual_columns([{"values": "value", "data": "value", "vals": "value"}.get(n, n) for n in names])
        for role in ("row", "col", "value"):
            if (choice := getattr(options, role)) is not None:
                found[role] = chosen_column(role, choice, names, len(names))
            elif role not in found:
                raise InputError(f"cannot tell which of the arrays {names} is the {role}; set dataset.{role}")
        rows, cols, values = (_array(arrays, names[found[role]]) for role in ("row", "col", "value"))
    if not (rows.ndim == 1 and rows.shape == cols.shape == values.shape):
        raise InputError(f"the three arrays must be of one length, not {rows.shape}, {cols.shape} and {values.shape}")
    used = {"row", "col", "value", *(["layout"] if options.layout == "long" else [])}
    return replace(_from_cells(rows, cols, values, options), options_used=frozenset(used))


def _array(arrays: Any, name: str) -> Array:
    with refusing(_BAD_NUMPY):
        return np.asarray(arrays[name])


def from_matrix(matrix: Any, base: int, options: Format) -> Triples:
    """The stored entries of a sparse matrix, or those of an array that are not NaN, with ids counted from `base`."""
    if matrix.ndim != 2:
        raise InputError(f"a matrix must be two-dimensional, not of shape {matrix.shape}")
    if hasattr(matrix, "tocoo"):
        cells = matrix.tocoo()
        triples = _from_cells(cells.row + base, cells.col + base, cells.data, options)
    else:
        rows, cols = np.nonzero(matrix == matrix)
        triples = _from_cells(rows + base, cols + base, matrix[rows, cols], options, matrix.size - len(rows))
    # Nobody fills in a matrix beyond this size, and its ids alone may not fit in memory.
    grid = partial(_numbered_grid, matrix.shape, base) if math.prod(matrix.shape) <= 1e10 else None
    # An option that says what is so anyway is let through.
    facts = {"layout": "wide", "header": False, "row_labels": False}
    used = frozenset(option for option, fact in facts.items() if getattr(options, option) == fact)
    return replace(triples, grid=grid, about=About(numbered_rows=True), options_used=used)


def _numbered_grid(shape: tuple[int, int], base: int) -> Grid:
    row_ids, col_ids = (np.arange(base, size + base).astype(str).astype(object) for size in shape)
    return Grid(corner="", row_ids=row_ids, col_ids=col_ids, label_position=None, has_header=False)


def read_values(rows: Array, cols: Array, values: Array, options: Format) -> Array:
    """The values of these cells as a table's would be read, with NaN for those that stand for no value."""
    if values.dtype.kind not in "biuf":
        raise InputError(f"values must be real numbers, not {values.dtype}")
    cells = pa.array(values.astype(float, copy=False))
    return ValueReader(options).read(cells, lambda at: f"row {rows[at]}, column {cols[at]}")


def _from_cells(rows: Array, cols: Array, values: Array, options: Format, blanks: int = 0) -> Triples:
    values = read_values(rows, cols, values, options)
    rated = ~np.isnan(values)
    notes = blanks_note(blanks + int((~rated).sum()))
    return Triples(rows=_as_ids(rows[rated]), cols=_as_ids(cols[rated]), values=values[rated], notes=notes)


def _as_ids(entries: Array) -> Ids:
    with refusing("the ids cannot be read as text"):
        codes, distinct = pd.factorize(entries, use_na_sentinel=False)
        texts = np.asarray(distinct).astype(str)
    ids = id_table(texts.tolist())
    return Ids(ids.distinct, ids.codes[codes])

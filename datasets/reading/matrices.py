"""NumPy, SciPy and MATLAB matrices. Ids are positions as text, counted as the format counts them."""

import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from ...methods.data.arrow import from_numpy
from ...methods.data.ids import encode, used_positions
from ...methods.data.inputs import starts_with_ids
from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ..advice import setting
from ..dataset import About, Grid
from ..errors import refusing
from ..memory import require_room
from ..triples import Ids, Triples, blanks_note
from .anomalies import as_notes, zeros_for_blanks
from .cells import ValueReader, id_table
from .layout import undecided
from .matlab import Variables, matlab_variables
from .names import chosen_column, usual_columns
from .options import Format

_BAD_NUMPY = "the NumPy file cannot be read"
_ROLES = ("row", "col", "value")


def read_numpy(path: Path, options: Format) -> Triples:
    """A SciPy sparse matrix, a dense array with NaN for missing, or arrays named like a long table's columns."""
    if not zipfile.is_zipfile(path):
        with refusing(_BAD_NUMPY):
            matrix = np.load(path, mmap_mode="r")
        require_room(matrix.size / 8, "the file")
        return _from_array(matrix, 0, options)
    with np.load(path) as arrays:
        require_room(sum(member.file_size for member in arrays.zip.infolist()) / 24, "the file")
        if "format" in arrays.files and "shape" in arrays.files:
            with refusing(_BAD_NUMPY, KeyError):
                matrix = scipy.sparse.coo_array(scipy.sparse.load_npz(path))
            return from_matrix(matrix, 0, options)
        with refusing(_BAD_NUMPY):
            loaded = {name: np.asarray(arrays[name]) for name in arrays.files}
    return _from_variables(
        {name: (array.shape, partial(loaded.get, name)) for name, array in loaded.items()}, 0, options
    )


def read_matlab(path: Path, options: Format) -> Triples:
    """A dense or a sparse matrix, or vectors named like a long table's columns."""
    require_room(path.stat().st_size / 24, "the file")
    return _from_variables(matlab_variables(path.read_bytes()), 1, options)


def _from_variables(variables: Variables, base: int, options: Format) -> Triples:
    """The matrix that is named or is the only one, or else three vectors."""
    names = list(variables)
    matrices = [name for name, (shape, _) in variables.items() if sum(size > 1 for size in shape) > 1]
    found = usual_columns([{"values": "value", "data": "value", "vals": "value"}.get(n, n) for n in names])
    found |= {role: chosen_column(role, at, names, len(names)) for role in _ROLES if (at := getattr(options, role))}
    vectors = {role: names[at] for role, at in found.items() if role in _ROLES and names[at] not in matrices}
    if options.variable is not None:
        if options.variable not in variables:
            raise InputError(f"there is no numeric variable {options.variable!r}; there are {names}")
        matrices = [options.variable]
    elif len(vectors) == 3 or (len(names) > 2 and not matrices):
        return _from_vectors(variables, vectors, options)
    if not (matrices := matrices or names):
        raise InputError(
            "it holds no numeric matrix; export a table or a cell array as CSV, with writetable or writecell"
        )
    if len(matrices) > 1:
        shapes = (" x ".join(f"{size:,}" for size in variables[name][0]) for name in matrices)
        choices = (
            f"{setting('dataset.variable', name)} ({shape})" for name, shape in zip(matrices[:8], shapes, strict=False)
        )
        raise InputError(f"it holds {len(matrices)} matrices; set {' or '.join(choices)}")
    triples = _from_array(variables[matrices[0]][1](), base, options)
    notes = (*triples.notes, *[f"Variable: {matrices[0]}"] * (len(names) > 1))
    return replace(triples, options_used=triples.options_used | {"variable"}, notes=notes)


def _from_vectors(variables: Variables, names: dict[str, str], options: Format) -> Triples:
    for role in (role for role in _ROLES if role not in names):
        raise InputError(f"cannot tell which of the arrays {list(variables)} is the {role}; set dataset.{role}")
    rows, cols, values = (np.ravel(variables[names[role]][1]()) for role in _ROLES)
    if not rows.shape == cols.shape == values.shape:
        raise InputError(f"the three arrays must be of one length, not {rows.shape}, {cols.shape} and {values.shape}")
    triples = _from_cells(rows, cols, values, options)
    return replace(triples, options_used=triples.options_used | {*_ROLES, *["layout"] * (options.layout == "long")})


def _from_array(array: Any, base: int, options: Format) -> Triples:
    """A matrix, unless it is a dense list of (row, column, value), as MATLAB's users often keep their ratings."""
    if hasattr(array, "tocoo") or array.ndim != 2 or array.dtype.kind not in "iuf":
        return from_matrix(array, base, options)
    if options.layout == "long" and array.shape[1] >= 3:
        given = (getattr(options, role) or number for number, role in enumerate(_ROLES, 1))
        rows, cols, values = (
            array[:, chosen_column(role, at, None, array.shape[1])] for role, at in zip(_ROLES, given, strict=True)
        )
        triples = _from_cells(rows, cols, values, options)
        return replace(triples, options_used=triples.options_used | {"layout", *_ROLES})
    top = array[:2000]
    has_ids = len(top) > 20 and top.shape[1] <= 4 and starts_with_ids(top)
    if options.layout is None and has_ids and len(np.unique(top[:, :2], axis=0)) > 0.9 * len(top):
        raise undecided(array.shape[1])
    triples = from_matrix(array, base, options)
    doubts = as_notes(zeros_for_blanks(array.shape, triples.cols.codes, triples.values, options), options)
    return replace(triples, notes=triples.notes + doubts)


def from_matrix(matrix: Any, base: int, options: Format) -> Triples:
    """The stored entries of a sparse matrix, or those of an array that are not NaN, with ids counted from `base`."""
    if matrix.ndim != 2:
        raise InputError(f"a matrix must be two-dimensional, not of shape {matrix.shape}")
    if hasattr(matrix, "tocoo"):
        cells = matrix.tocoo()
        rows, cols = cells.row, cells.col
        triples = _from_cells(rows + base, cols + base, cells.data, options)
    else:
        rows, cols = np.nonzero(matrix == matrix)
        triples = _from_cells(rows + base, cols + base, matrix[rows, cols], options, matrix.size - len(rows))
    sides = (used_positions(codes, size)[0] + base for codes, size in zip((rows, cols), matrix.shape, strict=True))
    row_ids, col_ids = (np.array(list(map(str, positions.tolist())), object) for positions in sides)
    grid = Grid(corner="", row_ids=row_ids, col_ids=col_ids, label_position=None, has_header=False)
    # An option that says what is so anyway is let through.
    facts = {"layout": "wide", "header": False, "row_labels": False}
    used = {option for option, fact in facts.items() if getattr(options, option) == fact}
    return replace(triples, about=About(numbered_rows=True, grid=grid), options_used=triples.options_used | used)


def read_values(rows: Array, cols: Array, values: Array, reader: ValueReader) -> Array:
    """The values of these cells as a table's would be read, with NaN for those that stand for no value."""
    if values.dtype.kind not in "biuf":
        raise InputError(f"values must be real numbers, not {values.dtype}")
    return reader.read(from_numpy(values.astype(float, copy=False)), lambda at: f"row {rows[at]}, column {cols[at]}")


def _from_cells(rows: Array, cols: Array, values: Array, options: Format, blanks: int = 0) -> Triples:
    values = read_values(rows, cols, values, reader := ValueReader(options))
    rated = ~np.isnan(values)
    return Triples(
        rows=_as_ids(rows[rated]),
        cols=_as_ids(cols[rated]),
        values=values[rated],
        notes=blanks_note(blanks + int((~rated).sum())),
        options_used=reader.options_used,
    )


def _as_ids(entries: Array) -> Ids:
    """MATLAB holds the id 7 as the number 7.0."""
    if entries.dtype.kind == "f" and (np.abs(entries) < 2**53).all() and not (entries % 1).any():
        entries = entries.astype(np.int64)
    with refusing("the ids cannot be read as text"):
        distinct, codes = encode(entries, "an array of ids")
        ids = id_table(distinct.astype(str).tolist())
    return Ids(ids.distinct, ids.codes[codes])

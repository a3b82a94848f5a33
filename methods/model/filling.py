"""Filling in the blanks of a matrix."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..data.ids import as_ids, locate
from ..data.inputs import long_columns
from ..data.labels import as_matrix, spelled_labels
from ..data.observations import Observations
from ..kernels.arrays import Array
from ..support.errors import InputError
from ..support.memory import require_memory
from ..support.threads import serial_blas
from .factors import Factors
from .folding import with_rows_fitted
from .matching import is_training_data, require_same_scale

_BLOCK = 1 << 20
"""Cells."""


def complete(fit: Factors, matrix: Any) -> Any:
    """See `Fit.complete`."""
    if hasattr(matrix, "columns"):
        return _completed_frame(fit, matrix)
    if isinstance(matrix, Observations):
        ids = matrix.row_ids, matrix.col_ids
        values = _dense(matrix.shape, matrix.row_codes, matrix.col_codes, matrix.values)
        return _completed(fit, *ids, values, _are_numbers(fit, matrix.row_ids))
    if hasattr(matrix, "tocoo"):
        cells = Observations.from_matrix(matrix)
        values = _dense(matrix.shape, cells.rows, cells.cols, cells.values)
    else:
        values = as_matrix(matrix).copy()
    return _completed(fit, np.arange(values.shape[0]), np.arange(values.shape[1]), values, numbered=True)


def _completed_frame(fit: Factors, frame: Any) -> Any:
    import pandas as pd

    if fit.unseen_cols[locate(fit.col_ids, frame.columns, "cols")].any() and (names := long_columns(frame)):
        row, col, value = map(repr, names)
        raise InputError(
            "this frame is a long table, with an observation on each line, and complete fills in a matrix: pass "
            f"frame.pivot(index={row}, columns={col}, values={value}), or ask for cells with "
            f"predict(frame[{row}], frame[{col}])"
        )
    numbered = isinstance(frame.index, pd.RangeIndex) or _are_numbers(fit, frame.index)
    values = _completed(fit, frame.index, frame.columns, as_matrix(frame).copy(), numbered)
    if fit.binary and (words := spelled_labels(frame)):
        values = np.array(words, object)[(values > 0).astype(np.int8)]
    return pd.DataFrame(values, index=frame.index, columns=frame.columns, copy=False)


def _dense(shape: tuple[int, int], rows: Array, cols: Array, values: Array) -> Array:
    require_memory(8 * shape[0] * shape[1], "a full matrix of {:,} x {:,}".format(*shape), "ask for fewer rows")
    matrix = np.full(shape, np.nan)
    matrix[rows, cols] = values
    return matrix


def _are_numbers(fit: Factors, row_ids: Any) -> bool:
    """Whether both these and the model's are mere row numbers, as they still are in a filtered or shuffled frame."""
    return row_ids.dtype.kind == fit.row_ids.dtype.kind == "i" and bool((fit.row_ids == range(len(fit.row_ids))).all())


def _completed(fit: Factors, row_ids: Any, col_ids: Any, values: Array, numbered: bool) -> Array:
    cols, known = fit.positions(fit.row_ids[:1], col_ids)[1], fit.col_ids[:1]
    if len(cols) and fit.unseen_cols[cols].all():
        example, model = (ids[:1].tolist()[0] for ids in (as_ids(col_ids, "cols"), known))
        raise InputError(
            f"no column of this matrix is known to the model: they are like {example!r} and the model's like "
            f"{model!r}. Is it transposed, or meant for another model?"
        )
    rows = locate(fit.row_ids, row_ids, "rows") if numbered else fit.positions(row_ids, known)[0]
    if not np.isnan(values).all():
        cells = Observations.from_matrix(values)
        require_same_scale(fit, cells, cols)
        fit, rows = for_matrix(fit, cells, rows, cols, numbered=numbered), np.arange(len(rows))
    return fill(fit, rows, cols, values)


def for_matrix[Model: Factors](fit: Model, cells: Observations, rows: Array, cols: Array, *, numbered: bool) -> Model:
    """A model whose row i is row i of `cells`, and whose labels are written as theirs are.

    `rows` and `cols` are the positions of their ids in `fit`, or -1. Rows that it does not know are folded in. So are
    rows that are merely `numbered`, unless they are its training rows.
    """
    own = (not numbered or is_training_data(fit, cells, rows, cols)) & ~fit.unseen_rows[rows]
    fit = replace(
        fit,
        row_ids=np.arange(len(rows)),
        row_counts=fit.row_counts[rows] * own,
        row_offsets=fit.row_offsets[rows] * own,
        row_factors=fit.row_factors[rows] * own[:, None],
        row_variances=fit.variances_of_rows(np.where(own, rows, -1)),
        seen=None,
        labels=(int(lowest), 1) if fit.binary and (lowest := cells.values.min()) < 1 else fit.labels,
    )
    cols = cols[cells.col_codes]
    if not (new := ~own[cells.row_codes] & ~fit.unseen_cols[cols]).any():
        return fit
    triples = cells.row_codes[new], cols[new], cells.values[new]
    return with_rows_fitted(fit, Observations.from_codes(*triples, fit.row_ids, fit.col_ids))


def fill(fit: Factors, rows: Array, cols: Array, values: Array) -> Array:
    """Replace each NaN of `values`, whose rows and columns have these positions in the model, and return it."""

    def block(span: slice) -> None:
        np.copyto(values[span], fit.in_units(fit.block_at(rows[span], cols), cols), where=np.isnan(values[span]))

    with serial_blas():
        fit.pool().ranges(block, len(rows), _BLOCK // (len(cols) + 1) + 1)
    return values

"""Filling in the blanks of a matrix."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..data.ids import as_ids, locate
from ..data.labels import as_matrix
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
        import pandas as pd

        numbered = isinstance(matrix.index, pd.RangeIndex) or _are_numbers(fit, matrix.index)
        values = _completed(fit, matrix.index, matrix.columns, as_matrix(matrix).copy(), numbered)
        return pd.DataFrame(values, index=matrix.index, columns=matrix.columns, copy=False)
    if isinstance(matrix, Observations) or hasattr(matrix, "tocoo"):
        cells = matrix if isinstance(matrix, Observations) else Observations.from_matrix(matrix)
        require_memory(
            8 * cells.shape[0] * cells.shape[1],
            "a full matrix of {:,} x {:,}".format(*cells.shape),
            "ask for fewer rows",
        )
        values = np.full(cells.shape, np.nan)
        values[cells.row_codes, cells.col_codes] = cells.values
        return _completed(
            fit, cells.row_ids, cells.col_ids, values, cells is not matrix or _are_numbers(fit, cells.row_ids)
        )
    values = as_matrix(matrix).copy()
    return _completed(fit, np.arange(values.shape[0]), np.arange(values.shape[1]), values, numbered=True)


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

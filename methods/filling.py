"""Filling in the blanks of a matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import Array, require_memory
from .observations import Observations
from .team import serial_blas

if TYPE_CHECKING:
    from .fit import Fit

_BLOCK = 1 << 20
"""Cells."""


def complete(fit: Fit, matrix: Any) -> Any:
    if hasattr(matrix, "columns"):
        import pandas as pd

        values = _filled(fit, matrix.index, matrix.columns, matrix.to_numpy(float, na_value=np.nan, copy=True))
        return pd.DataFrame(values, index=matrix.index, columns=matrix.columns, copy=False)
    if hasattr(matrix, "tocoo"):
        matrix = Observations.from_matrix(matrix)
    if isinstance(matrix, Observations):
        require_memory(8 * matrix.shape[0] * matrix.shape[1], "a full matrix of {:,} x {:,}".format(*matrix.shape))
        values = np.full(matrix.shape, np.nan)
        values[matrix.row_codes, matrix.col_codes] = matrix.values
        return _filled(fit, matrix.row_ids, matrix.col_ids, values)
    values = np.ma.filled(np.ma.array(matrix, dtype=float, copy=True), np.nan)
    if values.ndim != 2:
        raise ValueError(f"a matrix must be two-dimensional, not of shape {values.shape}")
    return _filled(fit, np.arange(values.shape[0]), np.arange(values.shape[1]), np.asarray(values))


def _filled(fit: Fit, row_ids: Any, col_ids: Any, values: Array) -> Array:
    rows, cols = fit.positions(row_ids, col_ids)

    def block(span: slice) -> None:
        np.copyto(values[span], fit.in_units(fit.block_at(rows[span], cols), cols), where=np.isnan(values[span]))

    with serial_blas():
        fit.team().ranges(block, len(rows), _BLOCK // (len(cols) + 1) + 1)
    return values

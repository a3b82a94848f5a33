"""Whether data that is put to a model is on its scale, and whether it is the data that the model was fitted to."""

import math

import numpy as np

from ..data.columns import require_near
from ..data.labels import require_labels
from ..data.observations import Observations
from ..kernels import indexing
from ..kernels.arrays import Array
from .factors import Factors


def require_same_scale(fit: Factors, cells: Observations, cols: Array) -> None:
    """Refuse values that cannot be meant for this model. `cols` has the model's position of each of their columns."""
    if fit.binary:
        require_labels(cells.values)
    else:
        spreads = fit.spread * (1 if fit.col_scales is None else fit.col_scales[cols]) * ~fit.unseen_cols[cols]
        require_near(cells, fit.mean + fit.col_offsets[cols], spreads, "the model's")


def checksum(cells: Observations, rows: Array, cols: Array, binary: bool) -> float:
    """One number that changes with any value or its place. The cells' ids have the positions `rows` and `cols`."""
    values = (cells.values > 0).astype(float) if binary else cells.values
    sums = np.zeros(cells.shape[0])
    indexing.weighted_sums(cells.row_codes, cells.col_codes, values, 2 + np.cos(cols), sums)
    return math.fsum(sums * (2 + np.sin(rows)))


def is_training_data(fit: Factors, cells: Observations, rows: Array, cols: Array) -> bool:
    """Whether `cells`, whose ids are at the positions `rows` and `cols` of the model, are what it was fitted to."""
    if not np.array_equal(cells.row_counts, fit.row_counts[rows] * (rows >= 0)):
        return False
    if fit.checksum is None:
        return True
    rounding = 3e-13 * math.sqrt(len(cells)) * float(np.linalg.norm(cells.values))
    return abs(checksum(cells, rows, cols, fit.binary) - fit.checksum) <= rounding

"""Whether data that is put to a model is on its scale, and whether it is the data that the model was fitted to."""

import math

import numpy as np

from ..data.columns import require_near
from ..data.labels import require_labels
from ..data.observations import Observations
from ..kernels.arrays import Array
from .factors import Factors


def require_same_scale(fit: Factors, cells: Observations, cols: Array) -> None:
    """Refuse values that cannot be meant for this model. `cols` has the model's position of each of their columns."""
    if fit.binary:
        require_labels(cells.values)
    else:
        spreads = fit.spread * (1 if fit.col_scales is None else fit.col_scales[cols]) * ~fit.unseen_cols[cols]
        require_near(cells, fit.mean + fit.col_offsets[cols], spreads, "the model's")


def checksum(cells: Observations, rows: Array, binary: bool) -> float:
    """One number that changes with the sum of any row, and with the positions `rows` that the cells' rows have."""
    used, values = cells.row_counts > 0, cells.values > 0 if binary else cells.values
    sums = np.add.reduceat(values, (np.cumsum(cells.row_counts) - cells.row_counts)[used], dtype=float)
    return math.fsum(sums * (2 + np.sin(rows[used])))


def is_training_data(fit: Factors, cells: Observations, rows: Array) -> bool:
    """Whether `cells`, whose rows are at the positions `rows` of the model, are what those rows were fitted to."""
    if not np.array_equal(cells.row_counts, fit.row_counts[rows] * (rows >= 0)):
        return False
    if fit.checksum is None:
        return True
    rounding = 1e-13 * math.sqrt(len(cells)) * float(np.linalg.norm(cells.values))
    return abs(checksum(cells, rows, fit.binary) - fit.checksum) <= rounding

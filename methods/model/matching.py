"""Whether data that is put to a model is of the kind that it was fitted to, and about the same rows."""

import numpy as np

from ..data.labels import require_labels
from ..data.observations import Observations
from ..kernels.arrays import Array
from ..objective.losses import LOSSES
from ..support.errors import InputError
from .factors import Factors

_OTHER_UNITS = 20
"""Values that typically lie this many spreads from their columns' levels are on another scale."""

_SLACK = 0.02
"""The share by which a row's fit may fall short of no fit at all, since the solver stops early."""


def require_same_scale(fit: Factors, cells: Observations, cols: Array) -> None:
    """Refuse values that cannot be meant for this model. `cols` has the model's position of each of their columns."""
    if fit.binary:
        require_labels(cells.values)
        return
    weights = _weights(fit)
    cols = cols[cells.col_codes]
    if not (telling := weights[cols] > 0).any():
        return
    levels = fit.mean + fit.col_offsets[cols]
    distances = (np.abs(cells.values - levels) * weights[cols])[telling]
    if 0 < _OTHER_UNITS * fit.spread < np.median(distances):
        at = np.flatnonzero(telling)[distances.argsort()[len(distances) // 2]]
        raise InputError(
            f"these values are on another scale than the model's: column '{fit.col_ids[cols[at]]}' has "
            f"{cells.values[at]:g}, where the model's data was around {levels[at]:.3g}. Convert them, or fit anew"
        )


def own_rows(fit: Factors, cells: Observations, rows: Array, cols: Array) -> Array:
    """Which rows of `cells`, known only by their number, are the model's rows at the positions `rows`.

    A model holds no values to compare with. But a row's offset and factors never make the values that they were fitted
    to less likely, while they do harm to about every other stranger. If they do much harm, no row is the model's own.
    """
    cols = cols[cells.col_codes]
    alone, without = (
        np.bincount(cells.row_codes, _losses(fit, at, cols, cells.values), len(rows))
        for at in (rows[cells.row_codes], np.full(len(cols), -1))
    )
    harm = np.maximum(alone - (1 + _SLACK) * without, 0)
    return np.asarray((rows >= 0) & (harm <= 1e-9 * without.mean()) & (harm.sum() <= _SLACK * without.sum()))


def _weights(fit: Factors) -> Array:
    """What puts each column's errors on one scale: 0 for one that the model knows nothing of, and last, for -1."""
    scales = np.ones(len(fit.col_ids)) if fit.col_scales is None else fit.col_scales
    return np.asarray(np.append(1 / np.where(scales > 0, scales, np.inf), 0) * ~fit.unseen_cols)


def _losses(fit: Factors, rows: Array, cols: Array, values: Array) -> Array:
    predictions, weights = fit.predict_at(rows, cols), _weights(fit)[cols]
    if fit.binary:
        return np.asarray(np.logaddexp(0, np.where(values > 0, -predictions, predictions) / fit.noise) * weights)
    return np.asarray(np.abs((predictions - values) * weights) ** LOSSES[fit.loss].degree)

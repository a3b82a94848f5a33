"""A model of standardised columns as ordinary factors in the user's units, and back.

Column j's mean joins its offset, and its deviation s_j multiplies its factors. A row's offset then adds `u_i * s_j`,
which makes it the first of the factors.
"""

from dataclasses import replace

import numpy as np

from ..data.columns import ColumnScales
from ..kernels.arrays import Array
from .factors import Factors


def in_users_units[Model: Factors](fit: Model, scales: ColumnScales) -> Model:
    """From a fit to `scales.standardized` observations."""
    deviations, levels = scales.deviations, scales.means + scales.deviations * (fit.mean + fit.col_offsets)
    mean = float(np.median(levels))
    if abs(mean) > 1e6 * deviations.min(where=deviations > 0, initial=np.inf):
        mean = 0.0  # adding it back would round the narrowest column away
    return replace(
        fit,
        mean=mean,
        row_offsets=np.zeros_like(fit.row_offsets),
        col_offsets=levels - mean,
        row_factors=np.c_[fit.row_offsets, fit.row_factors],
        col_factors=np.c_[deviations, deviations[:, None] * fit.col_factors],
        row_ridge=np.pad(fit.row_ridge, ((0, 0), (1, 0))),
        col_variances=_scaled(fit.col_variances, deviations),
        col_scales=deviations,
    )


def standard_form[Model: Factors](fit: Model) -> tuple[Model, ColumnScales]:
    """Of a model with `col_scales`: the model of standardised values, and the scales that give those values."""
    assert fit.col_scales is not None
    scales = ColumnScales(counts=fit.col_counts, means=fit.mean + fit.col_offsets, deviations=fit.col_scales)
    standard = replace(
        fit,
        mean=0.0,
        row_offsets=fit.row_factors[:, 0],
        col_offsets=np.zeros_like(fit.col_offsets),
        row_factors=fit.row_factors[:, 1:],
        col_factors=fit.col_factors[:, 1:] * scales.inverses[:, None],
        row_ridge=fit.row_ridge[:, 1:],
        col_variances=_scaled(fit.col_variances, scales.inverses),
        col_scales=None,
    )
    return standard, scales


def _scaled(variances: Array | None, deviations: Array) -> Array | None:
    return None if variances is None else variances * np.append(deviations, deviations.mean())[:, None] ** 2

"""How far the noise is from normal. Ratings on a short scale have lighter tails, and many measurements heavier ones."""

import numpy as np
import scipy

from ..data.observations import Observations
from ..kernels.arrays import Array
from ..model.factors import Factors

_REACHES = np.linspace(0, 3, 13)
_CELLS = 30_000
"""The most that are looked at."""
_NORMAL_CELLS = 300
"""The belief that the noise is normal weighs as much as this many observations."""


def noise_shape(model: Factors, train: Observations) -> Array | None:
    """`Factors.noise_shape`, from the residuals of the training values. Only their shape counts, not their size."""
    at = np.random.default_rng(0).integers(len(train), size=_CELLS) if len(train) > _CELLS else slice(None)
    cells = train.row_codes[at], train.col_codes[at]
    entries, noise = model.variances_at(*cells)
    # A fit draws its own cells towards it, so a residual has the variance noise^2 / (entry's + noise).
    sizes = np.abs(train.values[at] - model.predict_at(*cells)) * np.sqrt(entries + noise)
    sizes = sizes[noise > 0] / noise[noise > 0]
    if not sizes.any():
        return None
    found = np.quantile(sizes, scipy.special.erf(_REACHES / 2**0.5)) / np.sqrt(np.mean(sizes**2)) * (_REACHES > 0)
    return np.array([_REACHES, np.average([found, _REACHES], axis=0, weights=[len(sizes), _NORMAL_CELLS])])

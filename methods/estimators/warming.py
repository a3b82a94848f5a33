"""Compiling ahead of a timed fit."""

from functools import cache

import numpy as np

from ..data.observations import Observations
from ..solver.spectral import DENSE_UP_TO
from .norms import LocalMax


@cache
def warm_up() -> None:
    """Compile the kernels of an ordinary fit, or load them from the disk cache."""
    size, rng = DENSE_UP_TO + 1, np.random.default_rng(0)
    rows, cols = rng.permutation(4 * size) % size, rng.permutation(4 * size) % size
    train = Observations(rows, cols, rng.standard_normal(4 * size))
    LocalMax(zeta=0.5, tau=0.1, penalty=1e4, rank=2, tol=0.1).fit(train).predict(rows, cols)

"""The objective of anybody's factors, in float64. It shares no code with the solver that it judges."""

import math
from dataclasses import dataclass

import numpy as np

from ....methods import Fit
from ....methods.kernels.arrays import Array
from ....methods.support.threads import serial_blas
from ...peers.factors import Factors, Triples


def factors_of(result: Fit | Factors, shape: tuple[int, int]) -> Factors:
    """By position, given a fit whose ids are positions. Rows that it never saw get zeros."""
    if isinstance(result, Factors):
        return result
    left, right = (np.zeros((size, result.row_factors.shape[1])) for size in shape)
    left[result.row_ids], right[result.col_ids] = result.row_factors, result.col_factors
    return Factors(left=left, right=right, mean=result.mean)


def nuclear_norm(factors: Factors) -> float:
    """The sum of the singular values of the factors' product."""
    left, right = (np.asarray(np.linalg.qr(side.astype(np.float64), "r")) for side in (factors.left, factors.right))
    return float(np.linalg.svd(left @ right.T, compute_uv=False).sum())


def heaviest_mean(factor: Array, caps: Array) -> float:
    """The largest mean of the rows' squared lengths under weights that sum to 1 and keep within `caps`."""
    squares = np.square(factor, dtype=np.float64).sum(axis=1)
    order = np.argsort(-squares)
    return float(np.diff(np.minimum(np.cumsum(caps[order]), 1.0), prepend=0.0) @ squares[order])


@dataclass(frozen=True, kw_only=True, eq=False)
class Objective:
    """Half the sum of squared errors plus `penalty` times a norm.

    With `zeta_tau` it is the bound that the factors give on that local max norm. Without, it is the trace norm with
    uniform weights, exactly, so that a solver loses nothing by leaving its two factors out of balance.
    """

    train: Triples
    penalty: float
    zeta_tau: tuple[float, float] | None = None

    def __call__(self, result: Fit | Factors) -> float:
        factors = factors_of(result, self.train.shape)
        residuals = factors(self.train.rows, self.train.cols) - self.train.values
        with serial_blas():  # BLAS's idle threads would spin on into the next timed fit
            return float(residuals @ residuals) / 2 + self.penalty * self._norm(factors)

    def _norm(self, factors: Factors) -> float:
        if self.zeta_tau is None:
            return nuclear_norm(factors) / math.sqrt(math.prod(self.train.shape))
        zeta, tau = self.zeta_tau
        rows, cols = (
            ((1 - zeta) * count / count.sum() + zeta / len(count)) ** (1 - tau) for count in self.train.counts()
        )
        return math.sqrt(heaviest_mean(factors.left, rows) * heaviest_mean(factors.right, cols))

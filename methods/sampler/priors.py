"""The priors' own parameters, which are drawn from their conditional distributions between Langevin steps."""

import math

import numpy as np
from scipy.special import gammainc, gammaincinv, gammaln

from ..kernels.arrays import Array
from .chain import Chain
from .pattern import Features

SHAPE = 0.5
"""Of the gamma prior on each direction's precision."""
LEAST_NOISE = 1e-9
"""A variance, as a share of what the offsets leave. Single precision can hardly resolve less."""

_RARE = 0.2
"""The share of a side's rows that count as rare."""
_USUAL_SHAPE, _SHAPES = 10.0, (0.2, 1e4)
"""Of the gamma prior on noise levels: where it starts, and the range over which its logarithm is uniform."""


class SidePrior:
    """For one side, column k of `x` is normal with mean `F W[:, k]` and precision `lambda_k`, for the features F.

    `W[j, k]` is normal with mean 0 and variance `phi_j / lambda_k`, so each feature learns whether it matters. The
    chain holds the offsets less a `shift`.
    """

    def __init__(self, chain: Chain, side: int, features: Features, shift: Array, variances: Array) -> None:
        self.chain, self.side, self.features, self.shift = chain, side, features, shift.astype(np.float32)
        self.rng, self.rows, self.free = chain.rng.spawn(1)[0], chain.sides[side], chain.free[side]
        self.rates = np.zeros(len(self.free))
        """Of the gamma priors on the precisions."""
        self.shares = np.zeros(features.basis.shape[1])
        """phi / (1 + phi): how much of the factors' projection on each feature is its effect."""
        self.unseen = np.zeros(chain.x.shape[1])
        """The prior mean of a row with no observations, which is taken to be like those with the fewest."""
        counts = chain.design.counts[self.rows]
        self._rare = features.basis[counts <= np.quantile(counts, _RARE)].mean(axis=0)
        chain.precisions[side, self.free] = 1 / variances
        chain.prior_means[self.rows, side] = -self.shift

    def draw(self) -> None:
        """Draw phi and lambda with W integrated out, and then W."""
        chain, basis, free, rng = self.chain, self.features.basis, self.free, self.rng
        x = chain.x[self.rows]
        offsets = x[:, self.side] + self.shift
        along, lengths = (basis.T @ x)[:, free].astype(float), np.einsum("ik,ik->k", x, x)[free].astype(float)
        along[:, 0], lengths[0] = offsets @ basis, offsets @ offsets
        # 1 / (1 + phi) has a log-uniform prior on (0, 1], and so a gamma distribution that is cut at 1.
        shape, rates = len(free) / 2, along**2 @ chain.precisions[self.side, free] / 2 + 1e-3
        cut = gammaincinv(shape, rng.random(len(rates)) * gammainc(shape, rates)) / rates
        self.shares = 1 - np.where(cut > 0, cut, 1)
        left = np.maximum(lengths - self.shares @ along**2, 1e-6 * lengths)
        precisions = rng.gamma(SHAPE + len(x) / 2, 1 / (self.rates + left / 2))
        shares, effects = self.shares[:, None], np.zeros((len(along), x.shape[1]), np.float32)
        effects[:, free] = shares * along + np.sqrt(shares / precisions) * rng.standard_normal(along.shape)
        chain.precisions[self.side, free] = precisions
        np.matmul(basis, effects, out=chain.prior_means[self.rows])
        chain.prior_means[self.rows, self.side] -= self.shift
        self.unseen[free], self.unseen[1 - self.side] = self._rare @ (shares * along), 1


class Noise:
    """A cell's precision is `tau * a_i * b_j`. Each side's levels are gamma with mean 1 and a shape of its own."""

    def __init__(self, chain: Chain) -> None:
        self.chain, self.rng = chain, chain.rng.spawn(1)[0]
        self.precision, self.levels, self.shapes = 1.0, np.ones(len(chain.x)), [_USUAL_SHAPE] * 2
        self.variance = 1.0
        """The mean squared residual, weighted by the levels."""
        self._turn = 0
        chain.weigh(self.levels)

    def draw(self) -> None:
        """Draw tau, and one side's shape and levels. The sides take turns, since each needs the residuals summed."""
        chain, side = self.chain, self._turn
        rows, self._turn = chain.sides[side], 1 - side
        halves = chain.design.counts[rows] / 2
        squares = chain.squares()[rows] / self.precision / 2 + halves * LEAST_NOISE * self.levels[rows]
        self.variance = float(squares.sum() / halves.sum())
        self.precision = self.rng.gamma(max(halves.sum() - 1, 0.5), 1 / squares.sum())
        squares *= self.precision / self.levels[rows]
        shape = self.shapes[side] = self._shape(self.shapes[side], halves, squares)
        self.levels[rows] = self.rng.gamma(shape + halves, 1 / (shape + squares))
        chain.weigh(self.levels * math.sqrt(self.precision))

    def _shape(self, shape: float, halves: Array, squares: Array) -> float:
        """A Metropolis step with the levels integrated out, of a length that suits either a sharp or a flat density."""

        def density(at: float) -> float:
            terms = gammaln(at + halves) - (at + halves) * np.log(at + squares)
            return float(terms.sum()) + len(halves) * (at * math.log(at) - math.lgamma(at))

        other = shape * math.exp(self.rng.normal() * (1 if self.rng.random() < 0.5 else 5 / math.sqrt(len(halves))))
        allowed = _SHAPES[0] < other < _SHAPES[1]
        return other if allowed and density(other) - density(shape) > -self.rng.exponential() else shape

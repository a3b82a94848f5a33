"""The priors' own parameters, which are drawn from their conditional distributions between Langevin steps."""

import math

import numpy as np
import scipy

from ..data.observations import Observations
from ..kernels.arrays import Array
from .chain import Chain
from .pattern import Features

SHAPE, RATE = 0.5, 0.1
"""Of the gamma prior on each direction's precision, for noise of variance 1. The rate lets a dead one come back."""
_FADE = 10
"""Beyond this rank the rate falls with it, so that more directions do not mean a larger matrix."""
_MARGIN_RATE = 1.0
"""For labels the prior has the further factor exp(-this * variance), since separable labels set no limit on margins."""
_BANDS = 2
"""Features come strongest first, and share one phi within each band. There are this many bands to an octave."""

LEAST_NOISE, MOST_NOISE = 1e-9, 4.0
"""Variances, over what the offsets leave. Single precision can hardly resolve less, and a few cells set no limit."""
_NARROW = 4
"""A table is narrow if its short side is at most this many times the rank."""
_WILD, _FEW = 10, 0.1
"""Values are wild if they are this many deviations off the rest of their column, and at most this share of it."""
_TAME = 10
"""The rest of a column is the values whose squares are this many times smaller than its largest."""
_USUAL_SHAPE, _SHAPE_SPREAD = 30.0, 1.5
"""The shape of the noise levels' gamma prior is log-normal, with this median and this deviation in the logarithm."""
_SHAPES = np.geomspace(3, 1e3, 200)
"""The values that it can take. Under 3, a column could pass for noiseless and have a direction to itself."""
_FIRST_SHAPE, _GROUP_SHAPE = 10.0, 20.0
_LEAST_ROW_LEVEL = 0.25
"""Of a row's own level. With less, a row of extreme values passes for noise, and its blanks get ordinary values."""


class SidePrior:
    """For one side, column k of `x` is normal with mean `F W[:, k]` and precision `lambda_k`, for the features F.

    `W[j, k]` is normal with mean 0 and variance `phi_j / lambda_k`, and `1 / (1 + phi_j)` is uniform, so each band of
    features learns how much it matters. The chain holds the offsets less a `shift`.
    """

    def __init__(self, chain: Chain, side: int, features: Features, shift: Array, variances: Array) -> None:
        self.chain, self.side, self.features, self.shift = chain, side, features, shift.astype(np.float32)
        self.rng, self.rows, self.free = chain.rng.spawn(1)[0], chain.sides[side], chain.free[side]
        self.scale_to(1.0)
        self.shares = np.zeros(features.basis.shape[1])
        """phi / (1 + phi): how much of the factors' projection on each feature is its effect."""
        self._bands = np.unique((_BANDS * np.log2(1 + np.arange(len(self.shares)))).astype(int), return_inverse=True)[1]
        self.unseen = np.zeros(chain.x.shape[1])
        """The prior mean of a row with no observations."""
        self._rare = features.basis[chain.rare[side]].mean(axis=0)
        chain.precisions[side, self.free] = 1 / variances
        chain.prior_means[self.rows, side] = -self.shift

    def scale_to(self, noise: float) -> None:
        """Set the precisions' priors for noise of this variance, so that no fixed scale limits how exact a fit is."""
        self.rates = RATE * np.r_[noise, [math.sqrt(noise) * _FADE / max(self.chain.rank, _FADE)] * self.chain.rank]

    def draw(self) -> None:
        """Draw phi and lambda with W integrated out, and then W."""
        chain, basis, free, rng = self.chain, self.features.basis, self.free, self.rng
        x = chain.x[self.rows]
        offsets = x[:, self.side] + self.shift
        along, lengths = (basis.T @ x)[:, free].astype(float), np.einsum("ik,ik->k", x, x)[free].astype(float)
        along[:, 0], lengths[0] = offsets @ basis, offsets @ offsets
        # 1 / (1 + phi) has a gamma distribution that is cut at 1. Refusing a draw beyond that is a Metropolis step.
        sizes, squares = (
            np.bincount(self._bands, part) for part in (None, along**2 @ chain.precisions[self.side, free])
        )
        drawn = rng.gamma(1 + sizes * len(free) / 2, 2 / (squares + 1e-30))[self._bands]
        self.shares = np.where(drawn < 1, 1 - drawn, self.shares)
        left = np.maximum(lengths - self.shares @ along**2, 1e-6 * lengths)
        precisions = rng.gamma(SHAPE + len(x) / 2, 1 / (self.rates + left / 2))
        if chain.design.loss.binary:  # a Metropolis step brings in the rest of the prior
            before = chain.precisions[self.side, free]
            worse = _MARGIN_RATE * (1 / precisions - 1 / before)
            precisions = np.where(worse < rng.exponential(size=len(free)), precisions, before)
        shares, effects = self.shares[:, None], np.zeros((len(along), x.shape[1]), np.float32)
        effects[:, free] = shares * along + np.sqrt(shares / precisions) * rng.standard_normal(along.shape)
        chain.precisions[self.side, free] = precisions
        np.matmul(basis, effects, out=chain.prior_means[self.rows])
        chain.prior_means[self.rows, self.side] -= self.shift
        self.unseen[free], self.unseen[1 - self.side] = self._rare @ (shares * along), 1


class Noise:
    """A cell's precision is tau times a level for its row and one for its column.

    A level is the product of two gamma variables of mean 1. One is shared by the rows of a side whose counts are alike,
    since rare ones are often noisier. The other is the row's own, with a shape that each side learns.
    """

    def __init__(self, chain: Chain) -> None:
        self.chain, self.rng = chain, chain.rng.spawn(1)[0]
        self.precision, self.shapes, self._turn = 1.0, [_FIRST_SHAPE] * 2, 0
        self._shared, self._own = np.ones((2, len(chain.x)))
        self._groups = np.log2(chain.design.counts).astype(int)
        self.levels_wait = chain.design.short <= _NARROW * chain.rank
        """Whether the levels are held at 1. In a narrow table, they would take for noise what the factors have yet to
        find, such as that one column is the total of the others, and the chain would not recover. A column with wild
        values does not wait, or the factors would take those up."""
        if self.levels_wait:
            side = 1 - chain.design.transposed
            self._own[chain.sides[side]] = _wild_levels(chain.design.train)[chain.design.codes[side]]
        self._wild = self._own < 1
        chain.weigh(self._own.copy())

    @property
    def variance(self) -> float:
        """Of a typical cell, which a few columns with no noise do not decide."""
        return float(1 / math.prod(np.median(self.chain.levels[rows]) for rows in self.chain.sides))

    def draw(self) -> None:
        """Draw tau, and one side's shape and levels. The sides take turns, since each needs the residuals summed."""
        chain, side, rng = self.chain, self._turn, self.rng
        rows, self._turn = chain.sides[side], 1 - side
        halves, groups, shared, own = (
            chain.design.counts[rows] / 2,
            self._groups[rows],
            self._shared[rows],
            self._own[rows],
        )
        squares = chain.squares()[rows] / (2 * self.precision * shared * own) + halves * LEAST_NOISE
        shape, rate = np.array([[max(halves.sum() - 1, 0.5)], [squares @ (shared * own)]])
        self.precision = _gamma_above(1 / MOST_NOISE, shape, rate, rng).item()
        squares *= self.precision
        if self.levels_wait:
            wild = self._wild[rows]
            own[wild] = rng.gamma(_FIRST_SHAPE + halves[wild], 1 / (_FIRST_SHAPE + squares[wild]))
        else:
            shape, rate = (_GROUP_SHAPE + np.bincount(groups, part) for part in (halves, squares * own))
            shared[:] = rng.gamma(shape, 1 / rate)[groups]
            squares *= shared
            least = _LEAST_ROW_LEVEL * (side == chain.design.transposed)
            own[:] = _gamma_above(least, self.shapes[side] + halves, self.shapes[side] + squares, rng)
            self.shapes[side] = _shape(own, least, rng)
        chain.weigh(self._shared * self._own * math.sqrt(self.precision))


def _wild_levels(residuals: Observations) -> Array:
    """For each column 1, or if a few of its values are wild, the mean square of the others over that of all."""
    cols, squares, counts = residuals.col_codes, residuals.values**2, residuals.col_counts
    np.maximum.at(largest := np.zeros(len(counts)), cols, squares)
    is_tame = squares * _TAME < largest[cols]
    tame, tame_sums, sums = (np.bincount(cols, part, len(counts)) for part in (is_tame, squares * is_tame, squares))
    usual = tame_sums / np.maximum(tame, 1) + LEAST_NOISE
    has_wild = (tame >= (1 - _FEW) * counts) & (largest > _WILD**2 * usual)
    return np.where(has_wild, usual * counts / (sums + LEAST_NOISE), 1)


def _shape(levels: Array, least: float, rng: np.random.Generator) -> float:
    """Draw the shape of a gamma prior of mean 1, cut below `least`, that these levels came from."""
    each = _SHAPES * (np.log(_SHAPES) + np.mean(np.log(levels) - levels)) - scipy.special.gammaln(_SHAPES)
    prior = -((np.log(_SHAPES / _USUAL_SHAPE) / _SHAPE_SPREAD) ** 2) / 2
    density = len(levels) * (each - np.log(scipy.special.gammaincc(_SHAPES, _SHAPES * least))) + prior
    return float(_SHAPES[np.argmax(density + rng.gumbel(size=len(_SHAPES)))])


def _gamma_above(least: float, shapes: Array, rates: Array, rng: np.random.Generator) -> Array:
    """Gamma variables, given that they are over `least`. A tail too far out to invert lies all but at its start."""
    drawn = rng.gamma(shapes, 1 / rates)
    low = np.flatnonzero(drawn < least)
    tails = scipy.special.gammaincc(shapes[low], rates[low] * least) * rng.random(len(low))
    drawn[low] = np.where(tails > 0, scipy.special.gammainccinv(shapes[low], tails) / rates[low], least)
    return drawn

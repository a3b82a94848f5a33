"""What is known of synthetic data beyond its sample: the true matrix, and the least error that the noise allows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import scipy

from ..methods.kernels.arrays import Array
from .lowrank import LowRank, chunks

Link = Literal["logistic", "probit"]

MOST_CELLS = 1 << 22
"""A mean over a matrix with more cells than this is taken over a fixed random sample of this many."""

_BLOCK = 1 << 16


@dataclass(frozen=True, kw_only=True, eq=False)
class Truth:
    """A true matrix, and how its entries were observed.

    Without a `link`, an entry x is seen with normal noise of deviation `noise`. With one, it is seen as a label that is
    positive with probability f((x - threshold) / noise), where f is the link's distribution function.
    """

    matrix: LowRank
    noise: float
    link: Link | None = None
    threshold: float = 0.0
    marginals: tuple[Array, Array] | None = None
    """The share of each row and of each column in a training sample, if their product is a cell's share."""

    def labelled(self, threshold: float) -> Self:
        """After the values are cut into labels at `threshold`. Normal noise then makes a probit link."""
        return self if self.link else replace(self, link="probit", threshold=threshold)

    def cells(self) -> Iterator[tuple[Array, Array]]:
        """The rows and columns of all cells, in blocks. Past `MOST_CELLS`, those of a fixed uniform sample."""
        (rows, cols), rng = self.matrix.shape, np.random.default_rng(0)
        for part in chunks(min(rows * cols, MOST_CELLS), _BLOCK):
            keys = np.arange(part.start, part.stop)
            if rows * cols > MOST_CELLS:
                keys = np.sort(rng.integers(rows * cols, size=len(keys)))
            yield np.divmod(keys, cols)

    def entries_for(self, probabilities: Array) -> Array:
        """The entries at which the link gives a positive label these probabilities."""
        quantile = scipy.special.logit if self.link == "logistic" else scipy.special.ndtri
        return np.asarray(self.threshold + self.noise * quantile(probabilities))

    def oracle_mse(self, size: int) -> float:
        """The mean squared error, over all cells, of one who knows the true tangent space and has `size` observations.

        Under uniform sampling it is r (n + m - r) / (size * information), by Candès and Plan (2010). It is NaN if the
        sampling is no product of `marginals`, or if labels say nothing of the entries' sizes.
        """
        if self.marginals is None or not self.information > 0:
            return math.nan
        # With rows and columns weighted by their shares the sampling is uniform, so a cell's variance is its leverage
        # in the weighted tangent space, a_i + b_j - a_i b_j, over its share.
        factors = self.matrix.row_factors, self.matrix.col_factors
        with np.errstate(all="ignore"):  # a share can round to zero
            (a, rows), (b, cols) = (_inverse_means(*side) for side in zip(factors, self.marginals, strict=True))
        floor = (a * cols + rows * b - a * b) / (size * self.information)
        return floor if math.isfinite(floor) else math.nan

    @cached_property
    def information(self) -> float:
        """The mean Fisher information of an observation about its entry. It is NaN for labels without noise."""
        if self.noise == 0:
            return math.nan if self.link else math.inf
        if self.link is None:
            return 1 / self.noise / self.noise
        total = weight = 0.0
        for rows, cols in self.cells():
            shares = np.ones(len(rows)) if self.marginals is None else self.marginals[0][rows] * self.marginals[1][cols]
            total += float(shares @ _information(self.link, (self.matrix.at(rows, cols) - self.threshold) / self.noise))
            weight += float(shares.sum())
        return total / weight / self.noise / self.noise


def _information(link: Link, x: Array) -> Array:
    """f'(x)^2 / (f(x) f(-x)), in a form that holds far out in the tails."""
    if link == "logistic":
        return np.asarray(scipy.special.expit(x) * scipy.special.expit(-x))
    x = np.clip(x, -40, 40)  # from where it rounds to zero
    return np.asarray(np.exp(-x * x - scipy.special.log_ndtr(x) - scipy.special.log_ndtr(-x)) / (2 * math.pi))


def _inverse_means(factors: Array, shares: Array) -> tuple[float, float]:
    """Over one side of the matrix, the means of leverage / share and of 1 / share."""
    basis = np.linalg.qr(factors * np.sqrt(shares)[:, None]).Q
    return float(np.mean(np.einsum("ik,ik->i", basis, basis) / shares)), float(np.mean(1 / shares))

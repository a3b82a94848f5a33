"""Samples of a known matrix, and the exact errors of an estimate of it."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import erf

from ....datasets.lowrank import LowRank
from ....datasets.sampling import Sampling
from ....datasets.synthetic import observe
from ....methods import Observations
from ....methods.kernels.arrays import Array

Metric = Literal["squared error", "excess risk", "excess error"]
Scheme = Literal["uniform", "skewed product", "two-block"]


@dataclass(frozen=True, kw_only=True)
class Point:
    """A matrix's shape and rank, and the samples for each degree of freedom: x = s / (rank * (n + m))."""

    rows: int
    cols: int
    rank: int
    x: float

    @property
    def shape(self) -> tuple[int, int]:
        """(n, m)."""
        return self.rows, self.cols

    @property
    def dimension(self) -> int:
        """d = n + m."""
        return self.rows + self.cols

    @property
    def samples(self) -> int:
        """s, the number of observations."""
        return math.ceil(self.x * self.rank * self.dimension)

    @property
    def sparse(self) -> bool:
        """Whether s < nm, as the 1-bit paper assumes."""
        return self.samples < self.rows * self.cols

    @property
    def matrix(self) -> str:
        """The shape and the rank, in words."""
        return f"{self.rows} x {self.cols}, rank {self.rank}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Sample:
    """A true matrix, and the observations that were drawn from it."""

    point: Point
    truth: Array
    sampling: Sampling
    train: Observations

    def thinned(self, x: float) -> Sample:
        """A random part of the observations, as many as a smaller x has."""
        point, train = replace(self.point, x=min(x, self.point.x)), self.train
        kept = np.random.default_rng(len(train)).choice(len(train), point.samples, replace=False)
        cells = train.row_codes[kept], train.col_codes[kept], train.values[kept]
        return replace(self, point=point, train=Observations.from_codes(*cells, train.row_ids, train.col_ids))


@dataclass(frozen=True, kw_only=True)
class Labels:
    """Logistic labels at uniform cells. Entries are at most `amplitude`; with a `margin`, all are that large."""

    amplitude: float
    margin: bool

    @property
    def label(self) -> str:
        return "with a margin" if self.margin else "no margin"

    def draw(self, point: Point, seed: int) -> Sample:
        """A random matrix and its labels."""
        rng, sampling = np.random.default_rng(seed), Sampling.uniform(point.shape)
        truth = LowRank.draw(point.shape, point.rank, rng, "signs" if self.margin else "sphere").scaled(self.amplitude)
        train = observe(truth, sampling, point.samples, rng, noise=1.0, link="logistic", replace=True)
        return Sample(point=point, truth=truth.dense(), sampling=sampling, train=train)

    def errors(self, sample: Sample, estimate: Array) -> dict[Metric, float]:
        """A wrong sign costs |2 f(X*) - 1| = |tanh(X* / 2)|. Zero predicts +1, as in the paper."""
        wrong = (estimate >= 0) != (sample.truth >= 0)
        return {
            "squared error": float(np.mean((estimate - sample.truth) ** 2)),
            "excess risk": float(np.abs(np.tanh(sample.truth[wrong] / 2)).sum() / wrong.size),
        }


@dataclass(frozen=True, kw_only=True)
class Ratings:
    """Entries of unit variance and max norm at most sqrt(rank), seen through Gaussian noise of deviation `noise`."""

    scheme: Scheme
    noise: float

    @property
    def label(self) -> str:
        return f"{self.scheme} sampling"

    def draw(self, point: Point, seed: int) -> Sample:
        """A random matrix and its ratings."""
        rng, sampling = np.random.default_rng(seed), self._sampling(point)
        truth = LowRank.draw(point.shape, point.rank, rng, "sphere").scaled(math.sqrt(point.rank))
        train = observe(truth, sampling, point.samples, rng, noise=self.noise, replace=True)
        return Sample(point=point, truth=truth.dense(), sampling=sampling, train=train)

    def _sampling(self, point: Point) -> Sampling:
        if self.scheme == "two-block":
            return Sampling.two_blocks(point.shape, (round(point.rows ** (2 / 3)), round(point.cols ** (2 / 3))))
        return Sampling.skewed(point.shape, 1 if self.scheme == "skewed product" else 0)

    def errors(self, sample: Sample, estimate: Array) -> dict[Metric, float]:
        """E|X - X* - e| - E|e| under the sampling distribution, from the mean of a folded normal."""
        z = (estimate - sample.truth) / (self.noise * math.sqrt(2))
        excess = self.noise * math.sqrt(2) * (z * erf(z) + np.expm1(-z * z) / math.sqrt(math.pi))
        return {"excess error": float(np.vdot(sample.sampling.probabilities(), excess))}


type Design = Labels | Ratings

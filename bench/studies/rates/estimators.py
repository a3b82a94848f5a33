"""The papers' estimators with the parameters that their theorems give them, and the negative controls."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Protocol

import numpy as np

from .... import methods
from ....methods.estimators.norm_method import NormMethod
from ....methods.kernels.arrays import Array
from ...comparison.fitting import FitRecord, recorded_fit
from .designs import Sample

Equation = Literal["(2) trace constrained", "(3) max constrained", "(4) penalised"]
Norm = Literal["gamma = 1", "gamma = log² n", "gamma = ∞", "uniform trace norm"]

_BINDING = 0.99
"""A norm above this share of the radius counts as on the boundary."""


class Estimated(NamedTuple):
    """An estimate and the record of its fit. It is `ambiguous` if other matrices in the ball fit the sample as well."""

    matrix: Array
    record: FitRecord
    ambiguous: bool


class Estimator(Protocol):
    """One of the papers' estimators, or a control."""

    @property
    def label(self) -> str: ...

    def estimate(self, sample: Sample, threads: int) -> Estimated: ...


@dataclass(frozen=True, kw_only=True)
class OneBit:
    """The radius is gamma sqrt(rank), and the penalty is `penalty` * sqrt(s (n + m) / 2), with no logarithm."""

    equation: Equation
    gamma: float
    penalty: float
    linear_from: float | None = None
    """A control: from this x on, the penalty grows in proportion to s, so that its bias never shrinks."""

    @property
    def label(self) -> str:
        return self.equation if self.linear_from is None else f"{self.equation}, penalty linear in s"

    def estimate(self, sample: Sample, threads: int) -> Estimated:
        point = sample.point
        if self.equation == "(4) penalised":
            growth = point.x / (self.linear_from or point.x)
            penalty = self.penalty * math.sqrt(growth * point.samples * point.dimension / 2)
            return _estimate(methods.OneBitPenalized(penalty=penalty, gamma=self.gamma, rank="auto"), sample, threads)
        is_max = self.equation == "(3) max constrained"
        kind = methods.OneBitMaxConstrained if is_max else methods.OneBitTraceConstrained
        radius = self.gamma * math.sqrt(point.rank)
        return _estimate(kind(radius=radius, gamma=self.gamma, rank="auto"), sample, threads)


@dataclass(frozen=True, kw_only=True)
class Absolute:
    """Theorem 3's estimator: absolute loss, radius sqrt(rank), and set (6) with zeta = 1/2 and the true marginals."""

    norm: Norm
    width: int | Literal["auto"] = "auto"

    @property
    def label(self) -> str:
        return self.norm

    def gamma(self, side: int) -> float:
        """For a matrix whose longer side is `side`. The uniform trace norm is gamma = 1 with zeta = 1."""
        return {"gamma = log² n": math.log(side) ** 2, "gamma = ∞": math.inf}.get(self.norm, 1.0)

    def estimate(self, sample: Sample, threads: int) -> Estimated:
        method = methods.MultiplicativeCaps(
            loss="absolute",
            radius=math.sqrt(sample.point.rank),
            zeta=1.0 if self.norm == "uniform trace norm" else 0.5,
            factor=self.gamma(max(sample.truth.shape)),
            marginals=(sample.sampling.row_marginals, sample.sampling.col_marginals),
            rank=self.width,
        )
        return _estimate(method, sample, threads)


@dataclass(frozen=True, kw_only=True)
class Constant:
    """A control that predicts +1 everywhere."""

    label = "constant predictor"

    def estimate(self, sample: Sample, threads: int) -> Estimated:
        return Estimated(np.ones_like(sample.truth), FitRecord(status=methods.Status.OPTIMAL), ambiguous=False)


@dataclass(frozen=True, kw_only=True)
class FixedSubsample:
    """A control that sees no more than the samples of `x`."""

    of: Estimator
    x: float

    @property
    def label(self) -> str:
        return f"{self.of.label}, fixed subsample"

    def estimate(self, sample: Sample, threads: int) -> Estimated:
        return self.of.estimate(sample.thinned(self.x), threads)


@dataclass(frozen=True, kw_only=True)
class LogSubsample:
    """A control whose rate does have a logarithm: it sees a share log(`dimension`) / log(n + m) of the samples."""

    of: Estimator
    dimension: int

    @property
    def label(self) -> str:
        return f"{self.of.label}, s / log d samples"

    def estimate(self, sample: Sample, threads: int) -> Estimated:
        share = math.log(self.dimension) / math.log(sample.point.dimension)
        return self.of.estimate(sample.thinned(share * sample.point.x), threads)


def _estimate(method: NormMethod, sample: Sample, threads: int) -> Estimated:
    """The theorems' estimators have no offsets."""
    fit, record = recorded_fit(replace(method, offsets="none", threads=threads), sample.train)
    return Estimated(fit.row_factors @ fit.col_factors.T, record, _ambiguous(method, fit, sample.train))


def _ambiguous(method: NormMethod, fit: methods.Fit, train: methods.Observations) -> bool:
    """Whether the ball does not hold the fit back, which leaves the unobserved cells free."""
    if method.radius is None:
        return False
    cells = train.row_codes.astype(np.int64) * len(train.col_ids) + train.col_codes
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    if method.loss != "absolute":
        return fit.norm < _BINDING * method.radius and len(starts) < len(train.row_ids) * len(train.col_ids)
    # Values are sorted within a cell, and no matrix has a lower loss than the cells' medians.
    counts = np.diff(starts, append=len(cells))
    least = np.abs(train.values - np.repeat(train.values[starts + counts // 2], counts)).sum()
    return bool(fit.norm < _BINDING * method.radius or fit.objective - least <= method.tol * np.abs(train.values).sum())

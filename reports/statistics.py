"""Intervals and tests for test-set scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from .metrics import from_mean_loss
from .records import Blocks

ALPHA = 0.05


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A value with a standard error on `df` degrees of freedom; the error is NaN when the data give none."""

    value: float
    error: float = math.nan
    df: int = 0

    @property
    def margin(self) -> float:
        """Half the width of the 95% t interval."""
        return float(scipy.special.stdtrit(self.df, 1 - ALPHA / 2)) * self.error

    @property
    def interval(self) -> tuple[float, float]:
        """The ends of that interval."""
        return self.value - self.margin, self.value + self.margin

    @property
    def p_value(self) -> float:
        """The two-sided t test of a zero mean."""
        # A few equal differences, as a count of right answers can give, show no spread but prove nothing.
        if self.error <= 1e-12 * abs(self.value):
            return 1.0 if self.value == 0 else math.nan
        return 2 * float(scipy.special.stdtr(self.df, -abs(self.value) / self.error))


def over_splits(scores: ArrayLike, overlap: float = 0.0) -> Estimate:
    """The mean of one score, or one paired difference, for each split.

    Splits of the same observations are correlated. Nadeau and Bengio's correction adds `overlap` = n_test / n_train
    to the 1 / k of the usual variance, so that splitting again and again cannot make any difference significant.
    """
    values = np.asarray(scores, dtype=np.float64)
    size = len(values)
    if size < 2:
        return Estimate(value=float(values.mean()))
    variance = (1 / size + overlap) * float(values.var(ddof=1))
    return Estimate(value=float(values.mean()), error=math.sqrt(variance), df=size - 1)


def leave_one_out(fits: Sequence[Blocks], metric: str) -> NDArray[np.float64]:
    """For each fit, the metric with each group of rows left out in turn. A fit needs two groups that are not empty."""
    counts, sums = np.array([fit.counts for fit in fits]), np.array([fit.sums[metric] for fit in fits])
    rest = (sums.sum(axis=1, keepdims=True) - sums) / (counts.sum(axis=1, keepdims=True) - counts)
    return from_mean_loss(metric, rest[:, counts.any(axis=0)])


def over_rows(scores: ArrayLike, replicates: NDArray[np.float64]) -> Estimate:
    """The mean score, or paired difference, of one or more fits, with a jackknife error from `leave_one_out`.

    Whole matrix rows are left out, from every fit's test set at once. That allows for errors being correlated within a
    row, and for test sets that overlap. The interval is for these very fits; the spread between them, if there are
    several, only widens it.
    """
    between = over_splits(scores)
    groups = replicates.shape[1]
    sampling = (groups - 1) * float(replicates.mean(axis=0).var())
    spread = between.error**2 if between.df else 0.0
    return Estimate(value=between.value, error=math.sqrt(sampling + spread), df=groups - 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values. A NaN counts towards the family and stays NaN."""
    values = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.minimum(1.0, np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1)))
    return [float(value) for value in adjusted]

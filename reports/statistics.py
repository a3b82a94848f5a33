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

type Floats = NDArray[np.float64]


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
        return float(Estimates(values=np.array([self.value]), errors=np.array([self.error]), df=self.df).p_values[0])


@dataclass(frozen=True, kw_only=True)
class Estimates:
    """Many estimates of one design, as arrays: a sweep of a thousand settings has half a million pairs."""

    values: Floats
    errors: Floats
    df: int

    def __getitem__(self, position: int) -> Estimate:
        return Estimate(value=float(self.values[position]), error=float(self.errors[position]), df=self.df)

    @property
    def p_values(self) -> Floats:
        """The two-sided t tests of a zero mean."""
        with np.errstate(divide="ignore", invalid="ignore"):
            tested = 2 * scipy.special.stdtr(self.df, -np.abs(self.values) / self.errors)
        # A few equal differences, as a count of right answers can give, show no spread but prove nothing.
        return np.where(self.errors <= 1e-12 * np.abs(self.values), np.where(self.values == 0, 1.0, np.nan), tested)


def over_splits(scores: ArrayLike, overlap: float = 0.0) -> Estimate:
    """The mean of one score, or one paired difference, for each split. See `each_over_splits`."""
    return each_over_splits(np.asarray(scores, dtype=np.float64)[None], overlap)[0]


def each_over_splits(scores: Floats, overlap: float = 0.0) -> Estimates:
    """The mean of each row of `scores`, which has a column for each split.

    Splits of the same observations are correlated. Nadeau and Bengio's correction adds `overlap` = n_test / n_train
    to the 1 / k of the usual variance, so that splitting again and again cannot make any difference significant.
    """
    size = scores.shape[1]
    variances = (1 / size + overlap) * scores.var(axis=1, ddof=1) if size > 1 else np.full(len(scores), np.nan)
    return Estimates(values=scores.mean(axis=1), errors=np.sqrt(variances), df=max(size - 1, 0))


def leave_one_out(fits: Sequence[Blocks], metric: str) -> Floats:
    """For each fit, the metric with each group of rows left out in turn. A fit needs two groups that are not empty."""
    counts, sums = np.array([fit.counts for fit in fits]), np.array([fit.sums[metric] for fit in fits])
    rest = (sums.sum(axis=1, keepdims=True) - sums) / (counts.sum(axis=1, keepdims=True) - counts)
    return from_mean_loss(metric, rest[:, counts.any(axis=0)])


def over_rows(scores: ArrayLike, replicates: Floats) -> Estimate:
    """The mean score, or paired difference, of one or more fits, given their `leave_one_out`. See `each_over_rows`."""
    return each_over_rows(np.asarray(scores, dtype=np.float64)[None], replicates.mean(axis=0)[None])[0]


def each_over_rows(scores: Floats, replicates: Floats) -> Estimates:
    """The mean of each row of `scores`, which has a column for each fit, with a jackknife error.

    The same row of `replicates` is the mean of `leave_one_out` over those fits.
    Whole matrix rows are left out, from every fit's test set at once. That allows for errors being correlated within a
    row, and for test sets that overlap. The interval is for these very fits; the spread between them, if there are
    several, only widens it.
    """
    between, groups = each_over_splits(scores), replicates.shape[1]
    variances = (groups - 1) * replicates.var(axis=1) + (between.errors**2 if between.df else 0.0)
    return Estimates(values=between.values, errors=np.sqrt(variances), df=groups - 1)


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjusted p-values. A NaN counts towards the family and stays NaN."""
    values = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.minimum(1.0, np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1)))
    return adjusted

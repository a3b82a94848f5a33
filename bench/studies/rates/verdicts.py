"""From measured errors to a verdict. Claims and negative controls go through the same functions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ....methods.kernels.arrays import Array
from ....methods.support.checks import Checked, interval
from ....reports.statistics import Estimate
from ..evidence import Outcome

FEWEST_POINTS = 3
"""Two points cannot show that a curve is straight."""
FEWEST_SEEDS = 3
"""A jackknife over two seeds rests on single errors."""

_Fraction = Annotated[float, interval(0, 1)]
_Ratio = Annotated[float, interval(1)]


@dataclass(frozen=True, kw_only=True)
class Criteria(Checked):
    """The limits by which every claim and every control is judged. Changing them to suit a result voids the check."""

    slack: _Fraction = 0.15
    """How far a slope may be from the theory's."""
    overshoot: _Ratio = 1.5
    """How many times higher than at the start of the regime a curve's error / rate may get."""
    spread: _Ratio = 3.0
    """How many times higher the envelope of one size or rank may be than that of another."""
    log_power: _Fraction = 0.5
    """The power of log(n + m) that divides a level error / rate from one with a logarithmic factor."""
    worse: _Ratio = 1.1
    """The ratio of errors at which one norm suffers beside another."""
    unsolved: _Fraction = 0.05
    """The share of the fits that may lack a certificate of optimality."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Curve:
    """Errors at increasing `x`. The other arrays have a row for each seed, and a column for each x."""

    label: str
    x: Array
    errors: Array
    solved: Array
    """Whether the fit is certified optimal."""
    ambiguous: Array
    """Whether the norm had nothing left to constrain, so that the fit is one minimiser of many."""

    @property
    def mean(self) -> Array:
        """The mean error at each x."""
        return np.asarray(self.errors.mean(axis=0))

    def where(self, kept: Array) -> Curve:
        """The points that the mask `kept` selects."""
        errors, solved, ambiguous = (values[:, kept] for values in (self.errors, self.solved, self.ambiguous))
        return Curve(label=self.label, x=self.x[kept], errors=errors, solved=solved, ambiguous=ambiguous)

    def over(self, divisor: Array) -> Curve:
        """The errors divided by a bound."""
        return replace(self, errors=self.errors / divisor)

    def usable(self) -> Curve:
        """The points that define an estimator and have a logarithm, even with any one seed left out."""
        return self.where((np.count_nonzero(self.errors, axis=0) > 1) & ~self.ambiguous.any(axis=0))


@dataclass(frozen=True, kw_only=True)
class Judgement:
    """`estimate` is what the check compares with `low` and `high`. `reason` explains the outcome."""

    outcome: Outcome
    estimate: Estimate
    low: float = -math.inf
    high: float = math.inf
    reason: str = ""
    overshoot: float = math.nan
    spread: float = math.nan
    envelope: tuple[Array, Array] | None = None
    """The x and y of both ends of the claimed rate, drawn through the highest curve at the start of the regime."""

    @property
    def interval(self) -> tuple[float, float]:
        """The estimate's 95% interval."""
        return self.estimate.value - self.estimate.margin, self.estimate.value + self.estimate.margin

    @property
    def allowed(self) -> str:
        """The range from `low` to `high`, in words."""
        if math.isinf(self.low):
            return f"up to {self.high:g}"
        return f"from {self.low:g}" + (f" to {self.high:g}" if math.isfinite(self.high) else "")

    def inconclusive(self, reason: str) -> Judgement:
        """The same figures with no verdict. The first reason given is kept."""
        return replace(self, outcome="inconclusive", reason=self.reason or reason)


_TOO_FEW = Judgement(
    outcome="inconclusive",
    estimate=Estimate(value=math.nan),
    reason=f"a curve has fewer than {FEWEST_POINTS} points with a positive error and a unique minimiser",
)


def judge_rate(
    curves: Sequence[Curve], exponent: float, criteria: Criteria, *, start: float = 0, sharp: bool = False
) -> Judgement:
    """Whether from `start` on error <= C x^-exponent with one C for all curves; if `sharp`, also no faster."""
    ends = curves[0].x[curves[0].x >= start][[0, -1]]
    curves = [curve.where(curve.x >= start).usable() for curve in curves]
    if min(len(curve.x) for curve in curves) < FEWEST_POINTS:
        return _TOO_FEW
    low = -exponent - criteria.slack if sharp else -math.inf
    judged = _compare(_slope(curves, np.log), low, -exponent + criteria.slack, curves, criteria)
    ratios = [curve.mean * curve.x**exponent for curve in curves]
    peaks = [float(ratio.max()) for ratio in ratios]
    judged = replace(
        judged,
        overshoot=max(float(ratio.max() / ratio[0]) for ratio in ratios),
        spread=max(peaks) / min(peaks),
        envelope=(ends, max(float(ratio[0]) for ratio in ratios) * ends**-exponent),
    )
    # A mean slope can hide one curve that levels off, or a constant that depends on the size or the rank.
    if judged.outcome == "consistent" and judged.overshoot > criteria.overshoot:
        return judged.inconclusive("a curve rises above its envelope")
    if judged.outcome == "consistent" and judged.spread > criteria.spread:
        return judged.inconclusive("the curves do not fall together")
    return judged


def judge_level(ratio: Curve, criteria: Criteria) -> Judgement:
    """Whether error / rate stays level in the dimension x: its power of log x is 0 if so, and 1 with a log factor."""
    ratio = ratio.usable()
    if len(ratio.x) < FEWEST_POINTS:
        return _TOO_FEW
    return _compare(_slope([ratio], lambda x: np.log(np.log(x))), -math.inf, criteria.log_power, [ratio], criteria)


def judge_worse(curve: Curve, rival: Curve, criteria: Criteria) -> Judgement:
    """Whether `curve` is clearly above `rival` at the last x. Both must be of the same samples."""
    last = [each.where(each.x == each.x[-1]) for each in (curve, rival)]
    judged = _compare(
        _jackknife(last, lambda means: means[0][0] / means[1][0]), criteria.worse, math.inf, last, criteria
    )
    return judged if all(len(each.usable().x) for each in last) else judged.inconclusive("a minimiser is not unique")


def _compare(estimate: Estimate, low: float, high: float, curves: Sequence[Curve], criteria: Criteria) -> Judgement:
    """Consistent if the whole interval is allowed, and violated if none of it is."""
    judged = Judgement(outcome="consistent", estimate=estimate, low=low, high=high)
    least, most = judged.interval
    unsolved = 1 - np.concatenate([curve.solved.ravel() for curve in curves]).mean()
    if unsolved > criteria.unsolved:
        return judged.inconclusive(f"{unsolved:.0%} of the fits are not certified optimal")
    if most < low or least > high:
        return replace(judged, outcome="violated")
    return judged if low <= least and most <= high else judged.inconclusive("the interval includes the limit")


def _slope(curves: Sequence[Curve], axis: Callable[[Array], Array]) -> Estimate:
    """The mean over the curves of the least-squares slope of log(mean error) against axis(x)."""

    def slope(means: Sequence[Array]) -> float:
        fits = [np.polyfit(axis(curve.x), np.log(mean), 1) for curve, mean in zip(curves, means, strict=True)]
        return float(np.mean([fit[0] for fit in fits]))

    return _jackknife(curves, slope)


def _jackknife(curves: Sequence[Curve], statistic: Callable[[Sequence[Array]], float]) -> Estimate:
    """Leaves out whole seeds: the points of one seed share a true matrix, so a regression's own error is too small."""
    seeds = len(curves[0].errors)
    without = [statistic([np.delete(c.errors, seed, axis=0).mean(axis=0) for c in curves]) for seed in range(seeds)]
    value = float(statistic([curve.mean for curve in curves]))
    return Estimate(value=value, error=math.sqrt((seeds - 1) * np.var(without)), df=seeds - 1)

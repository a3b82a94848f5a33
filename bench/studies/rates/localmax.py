"""Theorem 3 of the local max paper, and the sampling under which the uniform trace norm has no such bound."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from ....methods.support.checks import Count, Positive
from ....reports.studies import Study
from .claims import POINTS, Claim, dimension_plot, extent, level_claim, rate_panel, rate_plots, series
from .designs import Ratings, Scheme
from .estimators import Absolute, Estimator, FixedSubsample, Norm
from .study import RateStudy
from .sweeps import Line, Matrix, Measured, Rank, Regime, Side, Sweep, sample_lines, size_line
from .verdicts import Curve, judge_rate, judge_worse

_COLOURS: dict[Norm, str] = {
    "gamma = 1": "smoothed",
    "gamma = log² n": "localmax",
    "gamma = ∞": "max",
    "uniform trace norm": "trace",
}


@dataclass(frozen=True, kw_only=True)
class _LocalMaxStudy(RateStudy):
    noise: Positive
    width: Count | Literal["auto"] = "auto"
    """The methods' `rank`. One that binds shows as fits that are not optimal."""

    def _under_each_scheme(self, estimators: tuple[Estimator, ...], lines: tuple[Line, ...]) -> list[Sweep]:
        designs = (Ratings(scheme=scheme, noise=self.noise) for scheme in get_args(Scheme))
        return [Sweep(design=design, estimators=estimators, lines=lines) for design in designs]

    @property
    def _estimators(self) -> tuple[Absolute, ...]:
        """The theorem's three, then the uniform trace norm."""
        return tuple(Absolute(norm=norm, width=self.width) for norm in get_args(Norm))

    @property
    def _protocol(self) -> str:
        return (
            "Absolute loss, radius sqrt(rank), set (6) with zeta = 1/2 and the true marginals, no offsets. The true "
            f"matrix is in every ball, and the noise is Gaussian with deviation {self.noise:g}. The excess error is "
            f"exact. {self.seeds} seeds. Skewed sampling draws row i and column j in proportion to 1 / (i j); "
            "two-block sampling gives half the samples to a diagonal block of side n^(2/3), and half to the other."
        )


@dataclass(frozen=True, kw_only=True)
class LocalMaxRates(_LocalMaxStudy):
    """The bound as the sample grows. `matrices` are (rows, columns, rank)."""

    title = "Theorem 3"

    matrices: tuple[Matrix, ...]
    regime: Regime

    def sweeps(self) -> list[Sweep]:
        own = self._estimators[:3]
        control = FixedSubsample(of=own[1], x=self.regime.start)
        return self._under_each_scheme((*own, control), sample_lines(self.matrices, self.regime))

    def judge(self, measured: Sequence[Measured]) -> Study:
        claims = [claim for each in measured for claim in self._claims(each)]
        finding = (
            "The local max paper bounds the excess error by s^-1/2 as the sample grows. The slopes of log error "
            f"against log s are {extent(claims)}."
        )
        return self._report(claims, measured, *rate_plots(self.title, claims), finding=finding, protocol=self._protocol)

    def _claims(self, measured: Measured) -> Iterator[Claim]:
        design, start = measured.sweep.design, self.regime.start
        statement = f"excess error at most x^-1/2, {design.label}, x >= {start:g}"
        for estimator in measured.sweep.estimators:
            curves, control = measured.curves(estimator, "excess error"), isinstance(estimator, FixedSubsample)
            judged = judge_rate(curves, 0.5, self.criteria, start=start)
            panel = rate_panel(f"{estimator.label}, {design.label}", "excess error", curves, judged, control=control)
            yield Claim(subject=estimator.label, statement=statement, judgement=judged, control=control, panel=panel)


@dataclass(frozen=True, kw_only=True)
class LocalMaxSizes(_LocalMaxStudy):
    """The bound as a square matrix grows at one `x`, beside the uniform trace norm.

    That norm's ball holds every sign pattern on a block of side n^(2/3), so under two-block sampling it needs of the
    order of n^(4/3) samples (Salakhutdinov and Srebro 2010), and at a fixed x it falls ever further behind.
    """

    title = "Theorem 3 and the uniform trace norm"

    sizes: tuple[Side, ...]
    rank: Rank
    x: Positive

    def sweeps(self) -> list[Sweep]:
        return self._under_each_scheme(self._estimators, (size_line(self.sizes, self.rank, self.x),))

    def judge(self, measured: Sequence[Measured]) -> Study:
        claims = [claim for each in measured for claim in self._claims(each)]
        panels = {
            each.sweep.design.label: [series(_curve(each, one), _COLOURS[one.norm]) for one in self._estimators]
            for each in measured
        }
        caption = (
            f"{POINTS} Under uniform sampling, gamma = 1 is the uniform trace norm. "
            "Where the caps of gamma = log² n hardly bind, its curve hides that of gamma = ∞."
        )
        ratios = [claim.judgement.estimate.value for claim in claims if claim.statistic == "ratio"]
        behind = ", ".join(
            f"{ratio:.2f} under {each.sweep.design.label}" for ratio, each in zip(ratios, measured, strict=True)
        )
        return self._report(
            claims,
            measured,
            dimension_plot(self.title, f"excess error at x = {self.x:g}", panels, caption),
            finding=f"The local max paper's bound, as the matrix grows. At n = "
            f"{self.sizes[-1]}, the uniform trace norm's excess error over that of gamma = 1 is {behind}.",
            protocol=f"{self._protocol} Square matrices of rank {self.rank}. The bound is x^-1/2 (1 + sqrt(log n / "
            "gamma)) where s >= n log n at every size, and otherwise x^-1/2 (1 + log n / sqrt(gamma)). The uniform "
            "trace norm is held to that of gamma = 1.",
        )

    def _bound(self, estimator: Absolute) -> np.ndarray:
        logs, gammas = np.log(self.sizes), np.array([estimator.gamma(size) for size in self.sizes])
        improved = 2 * self.rank * self.x >= logs[-1]  # s >= n log n
        return np.asarray((1 + (np.sqrt(logs) if improved else logs) / np.sqrt(gammas)) / math.sqrt(self.x))

    def _claims(self, measured: Measured) -> Iterator[Claim]:
        design, (*own, trace) = measured.sweep.design, self._estimators
        assert isinstance(design, Ratings)
        # Under skewed product sampling the uniform trace norm has no guarantee, but neither is it known to fail this.
        for estimator in [*own, trace] if design.scheme == "two-block" else own:
            ratio = _curve(measured, estimator).over(self._bound(estimator))
            statement = f"excess error / bound is level in d, {design.label}"
            yield level_claim(ratio, statement, self.criteria, control=estimator == trace)
        yield Claim(
            subject=trace.label,
            statement=f"worse than gamma = 1 at n = {self.sizes[-1]}, {design.label}",
            statistic="ratio",
            judgement=judge_worse(_curve(measured, trace), _curve(measured, own[0]), self.criteria),
            control=design.scheme == "uniform",
        )


def _curve(measured: Measured, estimator: Absolute) -> Curve:
    return measured.curves(estimator, "excess error", "dimension")[0]

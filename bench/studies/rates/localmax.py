"""Theorem 3 of the local max paper, and the sampling under which the uniform trace norm has no such bound."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from ....methods.support.checks import Checked, Count, Positive
from ....reports.studies import LinePlot, Panel, Study
from ...execution.context import Context
from . import exhibits
from .checks import Criteria, Curve, Seeds, judge_level, judge_rate, judge_worse
from .designs import Ratings, Scheme
from .estimators import Absolute, Estimator, FixedSubsample, Norm
from .trials import Matrix, Measured, Rank, Regime, Side, Sweep, measure, sample_lines, size_line

_COLOURS: dict[Norm, str] = {
    "gamma = 1": "smoothed",
    "gamma = log² n": "localmax",
    "gamma = ∞": "max",
    "uniform trace norm": "trace",
}


@dataclass(frozen=True, kw_only=True)
class _LocalMaxStudy(Checked):
    criteria: Criteria
    seeds: Seeds
    noise: Positive
    width: Count | Literal["auto"] = "auto"
    """The methods' `rank`. One that binds shows as fits that are not optimal."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._sweeps()

    def _sweeps(self) -> list[Sweep]:
        raise NotImplementedError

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

    matrices: tuple[Matrix, ...]
    regime: Regime

    def run(self, context: Context) -> Sequence[Study]:
        title, measured = "Theorem 3", measure(context, self._sweeps(), self.seeds)
        claims = [claim for each in measured for claim in self._claims(each)]
        study = Study(
            title=title,
            finding=f"The local max paper's bound on excess error, as the sample grows. {exhibits.summary(claims)}",
            protocol=self._protocol,
            verdicts=tuple(claim.verdict for claim in sorted(claims, key=lambda claim: claim.control)),
            tables=(exhibits.claim_table(title, claims), exhibits.solver_table(title, measured)),
            figures=exhibits.rate_plots(title, claims),
        )
        return [study]

    def _sweeps(self) -> list[Sweep]:
        lines, own = sample_lines(self.matrices, self.regime), self._estimators[:3]
        estimators: tuple[Estimator, ...] = *own, FixedSubsample(of=own[1], x=self.regime.start)
        return [
            Sweep(design=Ratings(scheme=scheme, noise=self.noise), estimators=estimators, lines=lines)
            for scheme in get_args(Scheme)
        ]

    def _claims(self, measured: Measured) -> Iterator[exhibits.RateClaim]:
        design = measured.sweep.design
        for estimator in measured.sweep.estimators:
            curves = measured.curves(estimator, "excess error")
            yield exhibits.RateClaim(
                subject=estimator.label,
                statement=f"excess error at most x^-1/2, {design.label}, x >= {self.regime.start:g}",
                judgement=judge_rate(
                    [curve.where(curve.x >= self.regime.start) for curve in curves], 0.5, self.criteria
                ),
                control=isinstance(estimator, FixedSubsample),
                curves=curves,
                exponent=0.5,
                start=self.regime.start,
                title=f"{estimator.label}, {design.label}",
                metric="excess error",
            )


@dataclass(frozen=True, kw_only=True)
class LocalMaxSizes(_LocalMaxStudy):
    """The bound as a square matrix grows at one `x`, beside the uniform trace norm.

    That norm's ball holds every sign pattern on a block of side n^(2/3), so under two-block sampling it needs of the
    order of n^(4/3) samples (Salakhutdinov and Srebro 2010), and at a fixed x it falls ever further behind.
    """

    sizes: tuple[Side, ...]
    rank: Rank
    x: Positive

    def run(self, context: Context) -> Sequence[Study]:
        title, measured = "Theorem 3 and the uniform trace norm", measure(context, self._sweeps(), self.seeds)
        claims = [claim for each in measured for claim in self._claims(each)]
        panels = [
            Panel(
                title=each.sweep.design.label,
                series=tuple(exhibits.series(_curve(each, one), _COLOURS[one.norm]) for one in self._estimators),
            )
            for each in measured
        ]
        plot = LinePlot(
            title=title,
            x_label="d = n + m",
            y_label=f"excess error at x = {self.x:g}",
            log_x=True,
            log_y=True,
            panels=tuple(panels),
            caption=f"{exhibits.POINTS} Under uniform sampling, gamma = 1 is the uniform trace norm. "
            "Where the caps of gamma = log² n hardly bind, its curve hides that of gamma = ∞.",
        )
        ratios = [claim.judgement.estimate.value for claim in claims if claim.statistic == "ratio"]
        behind = ", ".join(
            f"{ratio:.2f} under {each.sweep.design.label}" for ratio, each in zip(ratios, measured, strict=True)
        )
        study = Study(
            title=title,
            finding=f"The local max paper's bound, as the matrix grows. {exhibits.summary(claims)} At n = "
            f"{self.sizes[-1]}, the uniform trace norm's excess error over that of gamma = 1 is {behind}.",
            protocol=f"{self._protocol} Square matrices of rank {self.rank}. The bound is x^-1/2 (1 + sqrt(log n / "
            "gamma)) where s >= n log n at every size, and otherwise x^-1/2 (1 + log n / sqrt(gamma)). The uniform "
            "trace norm is held to that of gamma = 1.",
            verdicts=tuple(claim.verdict for claim in sorted(claims, key=lambda claim: claim.control)),
            tables=(exhibits.claim_table(title, claims), exhibits.solver_table(title, measured)),
            figures=(plot,),
        )
        return [study]

    def _sweeps(self) -> list[Sweep]:
        lines = (size_line(self.sizes, self.rank, self.x),)
        return [
            Sweep(design=Ratings(scheme=scheme, noise=self.noise), estimators=self._estimators, lines=lines)
            for scheme in get_args(Scheme)
        ]

    def _bound(self, estimator: Absolute) -> np.ndarray:
        logs, gammas = np.log(self.sizes), np.array([estimator.gamma(size) for size in self.sizes])
        improved = 2 * self.rank * self.x >= logs[-1]  # s >= n log n
        return np.asarray((1 + (np.sqrt(logs) if improved else logs) / np.sqrt(gammas)) / math.sqrt(self.x))

    def _claims(self, measured: Measured) -> Iterator[exhibits.Claim]:
        design, (*own, trace) = measured.sweep.design, self._estimators
        assert isinstance(design, Ratings)
        # Under skewed product sampling the uniform trace norm has no guarantee, but neither is it known to fail this.
        for estimator in [*own, trace] if design.scheme == "two-block" else own:
            yield exhibits.Claim(
                subject=estimator.label,
                statement=f"excess error / bound is level in d, {design.label}",
                statistic="power of log d",
                judgement=judge_level(_curve(measured, estimator).over(self._bound(estimator)), self.criteria),
                control=estimator == trace,
            )
        yield exhibits.Claim(
            subject=trace.label,
            statement=f"worse than gamma = 1 at n = {self.sizes[-1]}, {design.label}",
            statistic="ratio",
            judgement=judge_worse(_curve(measured, trace), _curve(measured, own[0]), self.criteria),
            control=design.scheme == "uniform",
        )


def _curve(measured: Measured, estimator: Absolute) -> Curve:
    return measured.curves(estimator, "excess error", "dimension")[0]

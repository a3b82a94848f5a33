"""The 1-bit paper's bounds on estimation error and excess risk, as the sample grows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ....methods.support.checks import Positive
from ....methods.support.errors import InputError
from ....reports.studies import Study
from .claims import Claim, extent, rate_panel, rate_plots
from .designs import Labels, Metric
from .estimators import Constant, Equation, Estimator, FixedSubsample, OneBit
from .study import RateStudy
from .sweeps import Matrix, Measured, Regime, Sweep, sample_lines
from .verdicts import judge_rate


@dataclass(frozen=True, kw_only=True)
class Bound:
    """A bound of order rho^exponent, where rho = rank (n + m) / s = 1 / x."""

    equation: Equation
    metric: Metric
    margin: bool
    exponent: float
    source: str = ""
    sharp: bool = False
    """Whether a lower bound matches it on this design, so that a steeper slope contradicts it too."""

    @property
    def rate(self) -> str:
        """The order, as a claim writes it."""
        return {0.25: "rho^1/4", 0.5: "rho^1/2", 1.0: "rho"}[self.exponent]


BOUNDS = (
    Bound(equation="(2) trace constrained", metric="squared error", margin=False, exponent=0.5),
    Bound(equation="(3) max constrained", metric="squared error", margin=False, exponent=0.5),
    Bound(equation="(4) penalised", metric="squared error", margin=False, exponent=1.0, sharp=True),
    Bound(equation="(3) max constrained", metric="excess risk", margin=False, exponent=0.25, source="Theorem 3.1"),
    Bound(equation="(3) max constrained", metric="excess risk", margin=True, exponent=0.5, source="Theorem 3.3"),
    Bound(equation="(4) penalised", metric="excess risk", margin=True, exponent=1.0, source="Theorem 3.6"),
)


@dataclass(frozen=True, kw_only=True)
class OneBitStudy(RateStudy):
    """True entries are at most `amplitude`. `gamma` and `penalty` are those of `estimators.OneBit`."""

    amplitude: Positive
    gamma: Positive
    penalty: Positive

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gamma < self.amplitude:
            raise InputError("gamma must be at least the amplitude: the theorems assume that the true matrix obeys it")

    def estimator(self, equation: Equation) -> OneBit:
        """The paper's estimator with this study's parameters."""
        return OneBit(equation=equation, gamma=self.gamma, penalty=self.penalty)


@dataclass(frozen=True, kw_only=True)
class OneBitRates(OneBitStudy):
    """`matrices` are (rows, columns, rank). The regimes are those of (2) and (3), of (4), and of the margin design."""

    title = "1-bit rates"

    matrices: tuple[Matrix, ...]
    constrained: Regime
    penalized: Regime
    margin: Regime

    def sweeps(self) -> list[Sweep]:
        return list(dict.fromkeys(map(self._sweep, BOUNDS)))

    def judge(self, measured: Sequence[Measured]) -> Study:
        by_sweep = {each.sweep: each for each in measured}
        claims = [claim for bound in BOUNDS for claim in self._claims(bound, by_sweep[self._sweep(bound)])]
        points = [point for each in measured for line in each.sweep.lines for point in line]
        return self._report(
            claims,
            measured,
            *rate_plots(self.title, claims),
            finding="The 1-bit paper bounds how slowly errors may fall as the sample grows. The slopes of log error "
            f"against log s are {extent(claims)}.",
            protocol=f"Logistic labels of a matrix with entries up to {self.amplitude:g}; with a margin, all are "
            f"that large. gamma = {self.gamma:g}, radius = gamma sqrt(rank), penalty = {self.penalty:g} sqrt(s (n + m) "
            f"/ 2), no offsets, {self.seeds} seeds. rho = 1 / x. Errors are exact, over all cells. Cells are drawn "
            f"uniformly with replacement: {sum(point.sparse for point in points)} of the {len(points)} points have "
            "s < nm, as the paper assumes, and the others rest on repeated cells.",
        )

    def _regime(self, bound: Bound) -> Regime:
        return self.margin if bound.margin else self.penalized if bound.sharp else self.constrained

    def _estimators(self, bound: Bound) -> list[Estimator]:
        """The bound's estimator, then its controls. Too strong a penalty keeps the signs, so risk needs others."""
        own, least = self.estimator(bound.equation), self._regime(bound).x[0]
        if bound.metric == "excess risk":
            return [own, FixedSubsample(of=own, x=least), Constant()]
        return [own, replace(own, linear_from=least) if bound.sharp else FixedSubsample(of=own, x=least)]

    def _sweep(self, bound: Bound) -> Sweep:
        """Bounds of one design and regime share their samples and fits."""
        alike = [other for other in BOUNDS if (other.margin, other.sharp) == (bound.margin, bound.sharp)]
        return Sweep(
            design=Labels(amplitude=self.amplitude, margin=bound.margin),
            estimators=tuple(dict.fromkeys(each for other in alike for each in self._estimators(other))),
            lines=sample_lines(self.matrices, self._regime(bound)),
        )

    def _claims(self, bound: Bound, measured: Measured) -> Iterator[Claim]:
        start = self._regime(bound).start
        metric = bound.metric + " with a margin" * bound.margin
        rate = f"{'of order' if bound.sharp else 'at most'} {bound.rate}" + f" ({bound.source})" * bool(bound.source)
        statement = f"{metric} {rate}, x >= {start:g}"
        for position, estimator in enumerate(self._estimators(bound)):
            curves = measured.curves(estimator, bound.metric)
            judged = judge_rate(curves, bound.exponent, self.criteria, start=start, sharp=bound.sharp)
            panel = rate_panel(f"{estimator.label}, against {bound.rate}", metric, curves, judged, control=position > 0)
            yield Claim(
                subject=estimator.label, statement=statement, judgement=judged, control=position > 0, panel=panel
            )

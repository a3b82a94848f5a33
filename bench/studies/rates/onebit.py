"""The 1-bit paper's bounds on estimation error and excess risk, as the sample grows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ....methods.support.checks import Checked, Positive
from ....methods.support.errors import InputError
from ....reports.studies import Study
from ...execution.context import Context
from . import exhibits
from .checks import Criteria, Seeds, judge_rate
from .designs import Labels, Metric
from .estimators import Constant, Equation, Estimator, FixedSubsample, OneBit
from .trials import Matrix, Measured, Regime, Sweep, measure, sample_lines

_TITLE = "1-bit rates"


@dataclass(frozen=True, kw_only=True)
class Cell:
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
        return {0.25: "rho^1/4", 0.5: "rho^1/2", 1.0: "rho"}[self.exponent]


CELLS = (
    Cell(equation="(2) trace constrained", metric="squared error", margin=False, exponent=0.5),
    Cell(equation="(3) max constrained", metric="squared error", margin=False, exponent=0.5),
    Cell(equation="(4) penalised", metric="squared error", margin=False, exponent=1.0, sharp=True),
    Cell(equation="(3) max constrained", metric="excess risk", margin=False, exponent=0.25, source="Theorem 3.1"),
    Cell(equation="(3) max constrained", metric="excess risk", margin=True, exponent=0.5, source="Theorem 3.3"),
    Cell(equation="(4) penalised", metric="excess risk", margin=True, exponent=1.0, source="Theorem 3.6"),
)


@dataclass(frozen=True, kw_only=True)
class OneBitStudy(Checked):
    """True entries are at most `amplitude`. `gamma` and `penalty` are those of `estimators.OneBit`."""

    criteria: Criteria
    seeds: Seeds
    amplitude: Positive
    gamma: Positive
    penalty: Positive

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gamma < self.amplitude:
            raise InputError("gamma must be at least the amplitude: the theorems assume that the true matrix obeys it")

    def estimator(self, equation: Equation) -> OneBit:
        return OneBit(equation=equation, gamma=self.gamma, penalty=self.penalty)


@dataclass(frozen=True, kw_only=True)
class OneBitRates(OneBitStudy):
    """`matrices` are (rows, columns, rank). The regimes are those of (2) and (3), of (4), and of the margin design."""

    matrices: tuple[Matrix, ...]
    constrained: Regime
    penalized: Regime
    margin: Regime

    def __post_init__(self) -> None:
        super().__post_init__()
        for cell in CELLS:
            self._sweep(cell)

    def run(self, context: Context) -> Sequence[Study]:
        sweeps = list(dict.fromkeys(map(self._sweep, CELLS)))
        measured = measure(context, sweeps, self.seeds)
        claims = [claim for cell in CELLS for claim in self._claims(cell, measured[sweeps.index(self._sweep(cell))])]
        points = [point for each in measured for line in each.sweep.lines for point in line]
        study = Study(
            title=_TITLE,
            finding=f"The 1-bit paper's bounds, as the sample grows. {exhibits.summary(claims)}",
            protocol=f"Logistic labels of a matrix with entries up to {self.amplitude:g}; with a margin, all are "
            f"that large. gamma = {self.gamma:g}, radius = gamma sqrt(rank), penalty = {self.penalty:g} sqrt(s (n + m) "
            f"/ 2), no offsets, {self.seeds} seeds. rho = 1 / x. Errors are exact, over all cells. Cells are drawn "
            f"uniformly with replacement: {sum(point.sparse for point in points)} of the {len(points)} points have "
            "s < nm, as the paper assumes, and the others rest on repeated cells.",
            verdicts=tuple(claim.verdict for claim in sorted(claims, key=lambda claim: claim.control)),
            tables=(exhibits.claim_table(_TITLE, claims), exhibits.solver_table(_TITLE, measured)),
            figures=exhibits.rate_plots(_TITLE, claims),
        )
        return [study]

    def _regime(self, cell: Cell) -> Regime:
        return self.margin if cell.margin else self.penalized if cell.sharp else self.constrained

    def _contenders(self, cell: Cell) -> list[Estimator]:
        """The cell's estimator, then its controls. Too strong a penalty keeps the signs, so risk needs others."""
        own, least = self.estimator(cell.equation), self._regime(cell).x[0]
        if cell.metric == "excess risk":
            return [own, FixedSubsample(of=own, x=least), Constant()]
        return [own, replace(own, linear_from=least) if cell.sharp else FixedSubsample(of=own, x=least)]

    def _sweep(self, cell: Cell) -> Sweep:
        """Cells of one design and regime share their samples and fits."""
        alike = [other for other in CELLS if (other.margin, other.sharp) == (cell.margin, cell.sharp)]
        return Sweep(
            design=Labels(amplitude=self.amplitude, margin=cell.margin),
            estimators=tuple(dict.fromkeys(each for other in alike for each in self._contenders(other))),
            lines=sample_lines(self.matrices, self._regime(cell)),
        )

    def _claims(self, cell: Cell, measured: Measured) -> Iterator[exhibits.RateClaim]:
        start = self._regime(cell).start
        metric = cell.metric + " with a margin" * cell.margin
        bound = f"{'of order' if cell.sharp else 'at most'} {cell.rate}" + f" ({cell.source})" * bool(cell.source)
        for position, estimator in enumerate(self._contenders(cell)):
            curves = measured.curves(estimator, cell.metric)
            regime = [curve.where(curve.x >= start) for curve in curves]
            yield exhibits.RateClaim(
                subject=estimator.label,
                statement=f"{metric} {bound}, x >= {start:g}",
                judgement=judge_rate(regime, cell.exponent, self.criteria, sharp=cell.sharp),
                control=position > 0,
                curves=curves,
                exponent=cell.exponent,
                start=start,
                title=f"{estimator.label}, against {cell.rate}",
                metric=metric,
            )

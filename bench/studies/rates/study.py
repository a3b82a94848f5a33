"""What the four rate checks share: their options, their run and the layout of their report."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

from ....methods import Status
from ....methods.support.checks import Checked, at_least
from ....reports.studies import LinePlot, Study, Table
from ...execution.context import Context
from .claims import Claim
from .sweeps import Measured, Sweep, measure
from .verdicts import FEWEST_SEEDS, Criteria


@dataclass(frozen=True, kw_only=True)
class RateStudy(Checked, ABC):
    """Measures its sweeps on `seeds` independent samples, and judges its claims by `criteria`."""

    title: ClassVar[str]

    criteria: Criteria
    seeds: Annotated[int, at_least(FEWEST_SEEDS)]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.sweeps()  # refuses impossible sizes before any work

    @abstractmethod
    def sweeps(self) -> list[Sweep]:
        """What is to be measured."""

    @abstractmethod
    def judge(self, measured: Sequence[Measured]) -> Study:
        """The verdicts on what the sweeps measured."""

    def run(self, context: Context) -> Sequence[Study]:
        return [self.judge(measure(context, self.sweeps(), self.seeds))]

    def _report(
        self, claims: Sequence[Claim], measured: Sequence[Measured], *figures: LinePlot, finding: str, protocol: str
    ) -> Study:
        return Study(
            title=self.title,
            finding=finding,
            protocol=protocol,
            verdicts=tuple(claim.verdict for claim in sorted(claims, key=lambda claim: claim.control)),
            tables=(_estimate_table(claims), _solver_table(measured)),
            figures=figures,
        )


def _estimate_table(claims: Sequence[Claim]) -> Table:
    def row(claim: Claim) -> tuple[str | float, ...]:
        judged = claim.judgement
        return (
            claim.subject,
            claim.statement,
            judged.estimate.value,
            judged.estimate.margin,
            judged.overshoot,
            judged.spread,
        )

    return Table(
        title="Estimates",
        columns=("Estimator", "Claim", "Value", "Margin", "Overshoot", "Spread"),
        rows=tuple(map(row, claims)),
        decimals=dict.fromkeys(range(2, 6), 2),
        margins=(3,),
        folded=True,
        note="± is a 95% jackknife interval over seeds. Overshoot is the most that a curve's error / rate rises over "
        "the regime, and spread is the ratio of the highest curve's envelope to the lowest's.",
    )


def _solver_table(measured: Sequence[Measured]) -> Table:
    statuses = Status.OPTIMAL, Status.RANK_LIMITED, Status.BUDGET
    rows: list[tuple[str | int, ...]] = []
    for each in measured:
        for estimator in each.sweep.estimators:
            fits = [point for line in each.of(estimator) for seed in line for point in seed]
            if passes := max(fit.record.passes or 0 for fit in fits):
                counts = [sum(fit.record.status == status for fit in fits) for status in statuses]
                ambiguous = sum(fit.ambiguous for fit in fits)
                rows.append((each.sweep.design.label, estimator.label, *counts, ambiguous, passes))
    return Table(
        title="Solver",
        columns=("Design", "Estimator", *map(str, statuses), "Not unique", "Most passes"),
        rows=tuple(rows),
        folded=True,
        note="Fits by status. Optimal means a certified relative duality gap of at most 0.001.",
    )

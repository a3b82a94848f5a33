"""What the four rate checks share: their options, their run and the layout of their report."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

from ....methods import Status
from ....methods.support.checks import Checked, at_least
from ....reports.studies import LinePlot, Study, Table
from ...execution.context import Context
from .claims import Claim
from .sweeps import Measured, Sweep, measure
from .verdicts import Criteria


@dataclass(frozen=True, kw_only=True)
class RateStudy(Checked, ABC):
    """Measures its sweeps on `seeds` independent samples, and judges its claims by `criteria`."""

    title: ClassVar[str]

    criteria: Criteria
    seeds: Annotated[int, at_least(3)]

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
            tables=(_claim_table(self.title, claims), _solver_table(self.title, measured)),
            figures=figures,
        )


def summary(claims: Sequence[Claim]) -> str:
    """The count of each outcome, and whether the controls failed as they should."""
    outcomes = Counter(claim.judgement.outcome for claim in claims if not claim.control)
    controls = [claim.judgement.outcome == "violated" for claim in claims if claim.control]
    counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
    warning = "" if all(controls) else " A check whose control is not violated has not shown that it can fail."
    return f"Claims: {counts}. Negative controls: {sum(controls)} of {len(controls)} violated.{warning}"


def _claim_table(title: str, claims: Sequence[Claim]) -> Table:
    def row(claim: Claim) -> tuple[str | float | bool, ...]:
        judged = claim.judgement
        numbers = judged.estimate.value, *judged.interval, judged.allowed, judged.overshoot, judged.spread
        return claim.subject, claim.statement, claim.control, claim.statistic, *numbers, judged.outcome

    names = "Estimator", "Claim", "Control", "Statistic", "Value", "Low", "High", "Allowed", "Overshoot", "Spread"
    return Table(
        title=f"{title}: verdicts",
        columns=(*names, "Verdict"),
        rows=tuple(map(row, claims)),
        digits=3,
        note="Low to High is a 95% jackknife interval over seeds. Overshoot is the most that a curve's error / rate "
        "rises over the regime, and spread is the ratio of the highest curve's envelope to the lowest's.",
    )


def _solver_table(title: str, measured: Sequence[Measured]) -> Table:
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
        title=f"{title}: solver",
        columns=("Design", "Estimator", *map(str, statuses), "Not unique", "Most passes"),
        rows=tuple(rows),
        note="Fits by status. Optimal means a certified relative duality gap of at most 0.001.",
    )

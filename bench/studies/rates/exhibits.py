"""Judged claims as the verdicts, tables and figures of a report."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....methods import Status
from ....reports.statistics import over_splits
from ....reports.studies import LinePlot, Panel, Series, Table, Verdict
from .checks import Curve, Judgement
from .trials import Measured

X_LABEL = "x = s / (rank (n + m))"
POINTS = "Points are means with 95% intervals; open ones have a minimiser that is not unique, and are not judged."


@dataclass(frozen=True, kw_only=True)
class Claim:
    """`subject` is an estimator, and `statement` is what is claimed of it."""

    subject: str
    statement: str
    statistic: str
    judgement: Judgement
    control: bool = False

    @property
    def verdict(self) -> Verdict:
        judged = self.judgement
        evidence = [judged.reason] if judged.reason else []
        if math.isfinite(judged.estimate.value):
            least, most = judged.interval
            measured = f"{self.statistic} {judged.estimate.value:.2f} ({least:.2f} to {most:.2f})"
            evidence.insert(0, f"{measured}, allowed {_allowed(judged)}")
        claim = f"{self.subject}: {self.statement}"
        return Verdict(claim=claim, outcome=judged.outcome, evidence="; ".join(evidence), control=self.control)


@dataclass(frozen=True, kw_only=True)
class RateClaim(Claim):
    """That `curves` fall like x^-exponent or faster, from x = `start` on."""

    statistic: str = "slope"
    curves: Sequence[Curve]
    exponent: float
    start: float
    title: str
    metric: str

    @property
    def panel(self) -> Panel:
        lines = [series(curve) for curve in self.curves]
        if math.isfinite(self.judgement.envelope):
            ends = np.array([min(x for x in self.curves[0].x if x >= self.start), self.curves[0].x[-1]])
            lines.append(reference("envelope", ends, self.judgement.envelope * ends**-self.exponent))
        return Panel(series=tuple(lines), title=f"{self.title}: {self.judgement.outcome}", y_label=self.metric)


def _allowed(judged: Judgement) -> str:
    if math.isinf(judged.low):
        return f"up to {judged.high:g}"
    return f"from {judged.low:g}" + (f" to {judged.high:g}" if math.isfinite(judged.high) else "")


def series(curve: Curve, method: str = "") -> Series:
    margins = np.array([over_splits(errors).margin for errors in curve.errors.T])
    return Series(
        label=curve.label,
        x=tuple(curve.x),
        y=tuple(curve.mean),
        low=tuple(curve.mean - margins),
        high=tuple(curve.mean + margins),
        method=method,
        hollow=tuple(map(int, np.flatnonzero(curve.ambiguous.any(axis=0)))),
    )


def reference(label: str, x: np.ndarray, y: np.ndarray) -> Series:
    return Series(label=label, x=tuple(x), y=tuple(y), style="reference")


def rate_plots(title: str, claims: Sequence[RateClaim]) -> tuple[LinePlot, ...]:
    """One figure for the claims and one for their controls."""
    caption = f"{POINTS} The envelope is the claimed rate, drawn through the highest curve where the regime starts."
    return tuple(
        LinePlot(
            title=f"{title}: negative controls" if control else title,
            x_label=X_LABEL,
            y_label="",
            log_x=True,
            log_y=True,
            panels=tuple(claim.panel for claim in claims if claim.control == control),
            caption=caption,
        )
        for control in (False, True)
    )


def summary(claims: Sequence[Claim]) -> str:
    """The count of each outcome, and whether the controls failed as they should."""
    outcomes = Counter(claim.judgement.outcome for claim in claims if not claim.control)
    controls = [claim.judgement.outcome == "violated" for claim in claims if claim.control]
    counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
    warning = "" if all(controls) else " A check whose control is not violated has not shown that it can fail."
    return f"Claims: {counts}. Negative controls: {sum(controls)} of {len(controls)} violated.{warning}"


def claim_table(title: str, claims: Sequence[Claim]) -> Table:
    def row(claim: Claim) -> tuple[str | float | bool, ...]:
        judged = claim.judgement
        numbers = judged.estimate.value, *judged.interval, _allowed(judged), judged.overshoot, judged.spread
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


def solver_table(title: str, measured: Sequence[Measured]) -> Table:
    statuses = Status.OPTIMAL, Status.RANK_LIMITED, Status.BUDGET
    rows: list[tuple[str | int, ...]] = []
    for each in measured:
        for estimator in each.sweep.estimators:
            solves = [point.solve for line in each.of(estimator) for seed in line for point in seed]
            if passes := max(solve.passes for solve in solves):
                counts = [sum(solve.status == status for solve in solves) for status in statuses]
                ambiguous = sum(solve.ambiguous for solve in solves)
                rows.append((each.sweep.design.label, estimator.label, *counts, ambiguous, passes))
    return Table(
        title=f"{title}: solver",
        columns=("Design", "Estimator", *map(str, statuses), "Not unique", "Most passes"),
        rows=tuple(rows),
        note="Fits by status. Optimal means a certified relative duality gap of at most 0.001.",
    )

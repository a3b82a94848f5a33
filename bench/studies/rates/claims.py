"""Judged claims as the verdicts and figures of a report."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....reports.statistics import over_splits
from ....reports.studies import LinePlot, Panel, Series, Verdict
from .. import evidence
from .verdicts import Criteria, Curve, Judgement, judge_level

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
        reasons = [judged.reason] if judged.reason else []
        if math.isfinite(judged.estimate.value):
            least, most = judged.interval
            measured = f"{self.statistic} {judged.estimate.value:.2f} ({least:.2f} to {most:.2f})"
            reasons.insert(0, f"{measured}, allowed {judged.allowed}")
        claim = f"{self.subject}: {self.statement}"
        return Verdict(claim=claim, outcome=judged.outcome, evidence="; ".join(reasons), control=self.control)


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


def level_claim(ratio: Curve, statement: str, criteria: Criteria, *, control: bool) -> Claim:
    """That an error over its bound stays level as the matrix grows."""
    judged = judge_level(ratio, criteria)
    return Claim(
        subject=ratio.label, statement=statement, statistic="power of log d", judgement=judged, control=control
    )


def series(curve: Curve, method: str = "") -> Series:
    """A curve with its intervals, in the colour of `method`."""
    line = evidence.curve(curve.label, curve.x, [over_splits(errors) for errors in curve.errors.T], method)
    return replace(line, hollow=tuple(map(int, np.flatnonzero(curve.ambiguous.any(axis=0)))))


def reference(label: str, x: np.ndarray, y: np.ndarray) -> Series:
    """A dashed line to compare with."""
    return Series(label=label, x=tuple(x), y=tuple(y), style="reference")


def log_plot(title: str, panels: Iterable[Panel], caption: str, x: str = "d = n + m", y: str = "") -> LinePlot:
    """A figure on logarithmic axes with the labels `x` and `y`."""
    return LinePlot(title=title, x_label=x, y_label=y, log_x=True, log_y=True, panels=tuple(panels), caption=caption)


def rate_plots(title: str, claims: Sequence[RateClaim]) -> Iterator[LinePlot]:
    """One figure for the claims and one for their controls."""
    caption = f"{POINTS} The envelope is the claimed rate, drawn through the highest curve where the regime starts."
    for control, heading in ((False, title), (True, f"{title}: negative controls")):
        panels = (claim.panel for claim in claims if claim.control == control)
        yield log_plot(heading, panels, caption, x="x = s / (rank (n + m))")

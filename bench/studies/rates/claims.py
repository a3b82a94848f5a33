"""Judged claims as the verdicts and figures of a report."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....reports.studies import LinePlot, Panel, Series, Verdict
from .. import evidence
from .verdicts import Criteria, Curve, Judgement, judge_level

POINTS = "Points are means with 95% intervals; open ones have a minimiser that is not unique, and are not judged."


@dataclass(frozen=True, kw_only=True)
class Claim:
    """`subject` is an estimator, and `statement` is what is claimed of it. A claim about a rate has a `panel`."""

    subject: str
    statement: str
    statistic: str = "slope"
    judgement: Judgement
    control: bool = False
    panel: Panel | None = None

    @property
    def verdict(self) -> Verdict:
        """The claim as a report lists it."""
        judged = self.judgement
        reasons = [judged.reason] if judged.reason else []
        if math.isfinite(judged.estimate.value):
            least, most = judged.interval
            measured = f"{self.statistic} {judged.estimate.value:z.2f} ({least:z.2f} to {most:z.2f})"
            reasons.insert(0, f"{measured}, allowed {judged.allowed}")
        claim = f"{self.subject}: {self.statement}"
        return Verdict(claim=claim, outcome=judged.outcome, evidence="; ".join(reasons), control=self.control)


def extent(claims: Iterable[Claim]) -> str:
    """The range of the estimates behind those claims that are not controls, as in "from -0.84 to -0.75"."""
    values = [claim.judgement.estimate.value for claim in claims if not claim.control]
    values = [value for value in values if math.isfinite(value)]
    return f"from {min(values):z.2f} to {max(values):z.2f}" if values else "not known"


def rate_panel(title: str, metric: str, curves: Sequence[Curve], judged: Judgement, *, control: bool) -> Panel:
    """The curves of a claim about a rate, with its envelope."""
    lines = [series(curve) for curve in curves]
    if judged.envelope is not None:
        lines.append(reference("envelope", *judged.envelope))
    remark = (" (expected)" if judged.outcome == "violated" else " (missed)") * control
    return Panel(series=tuple(lines), title=f"{title}: {judged.outcome}{remark}", y_label=metric)


def level_claim(ratio: Curve, statement: str, criteria: Criteria, *, control: bool) -> Claim:
    """That an error over its bound stays level as the matrix grows."""
    judged = judge_level(ratio, criteria)
    return Claim(
        subject=ratio.label, statement=statement, statistic="power of log d", judgement=judged, control=control
    )


def series(curve: Curve, method: str = "") -> Series:
    """A curve with its intervals, in the colour of `method`."""
    line = evidence.curve(curve.label, curve.x, curve.errors.T, method)
    return replace(line, hollow=tuple(map(int, np.flatnonzero(curve.ambiguous.any(axis=0)))))


def reference(label: str, x: np.ndarray, y: np.ndarray) -> Series:
    """A dashed line to compare with."""
    return Series(label=label, x=tuple(x), y=tuple(y), style="reference")


def dimension_plot(title: str, y: str, panels: Mapping[str, Iterable[Series]], caption: str) -> LinePlot:
    """Errors as the matrix grows."""
    return evidence.line_plot(title, "d = n + m", y, panels, log_x=True, log_y=True, caption=caption)


def rate_plots(title: str, claims: Sequence[Claim]) -> Iterator[LinePlot]:
    """One figure for the claims and one for their controls."""
    x = "x = s / (rank (n + m))"
    caption = f"{POINTS} The envelope is the claimed rate, drawn through the highest curve where the regime starts."
    for control, heading in ((False, title), (True, f"{title}: negative controls")):
        panels = tuple(claim.panel for claim in claims if claim.panel and claim.control == control)
        yield LinePlot(title=heading, x_label=x, log_x=True, log_y=True, panels=panels, caption=caption)

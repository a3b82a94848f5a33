"""Whether the penalised 1-bit estimator's error has a logarithmic factor in the dimension."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....methods.support.checks import Positive
from ....reports.studies import LinePlot, Panel, Study
from ...execution.context import Context
from . import exhibits
from .checks import Curve, judge_level
from .designs import Labels, Metric
from .estimators import LogSubsample
from .onebit import OneBitStudy
from .trials import Rank, Side, Sweep, measure, size_line

_TITLE = "No logarithmic factor"
_METRICS: tuple[Metric, Metric] = "squared error", "excess risk"


@dataclass(frozen=True, kw_only=True)
class LogFactor(OneBitStudy):
    """Square matrices of `sizes`, at one `x` for squared error and one `margin_x` for excess risk with a margin."""

    sizes: tuple[Side, ...]
    rank: Rank
    x: Positive
    margin_x: Positive

    def __post_init__(self) -> None:
        super().__post_init__()
        self._sweeps()

    def run(self, context: Context) -> Sequence[Study]:
        measured = measure(context, self._sweeps(), self.seeds)
        claims, panels = [], []
        for each, metric, x, where in zip(
            measured, _METRICS, (self.x, self.margin_x), ("", " with a margin"), strict=True
        ):
            ratios = [each.curves(one, metric, "dimension")[0].over(np.array(1 / x)) for one in each.sweep.estimators]
            claims += [
                exhibits.Claim(
                    subject=ratio.label,
                    statement=f"{metric}{where} / rho is level in d, x = {x:g}",
                    statistic="power of log d",
                    judgement=judge_level(ratio, self.criteria),
                    control=position > 0,
                )
                for position, ratio in enumerate(ratios)
            ]
            panels.append(_panel(ratios, f"{metric}{where}, x = {x:g}"))
        sparse = [sum(point.sparse for point in each.sweep.lines[0]) for each in measured]
        plot = LinePlot(
            title=_TITLE,
            x_label="d = n + m",
            y_label="error / rho",
            log_x=True,
            log_y=True,
            panels=tuple(panels),
            caption="Means with 95% intervals. The dashed lines start from the estimator's smallest matrix.",
        )
        study = Study(
            title=_TITLE,
            finding=f"The penalised estimator's error / rate, as the matrix grows. {exhibits.summary(claims)} "
            + self._reach(claims),
            protocol=f"Square matrices of rank {self.rank} and sides {', '.join(map(str, self.sizes))}, with the "
            f"designs and penalty of the 1-bit rates, and {self.seeds} seeds. s < nm at the largest {sparse[0]} sizes "
            f"for squared error, and the largest {sparse[1]} for excess risk. The control is given s / log d samples, "
            "scaled to s at the smallest size.",
            verdicts=tuple(claim.verdict for claim in claims),
            tables=(exhibits.claim_table(_TITLE, claims), exhibits.solver_table(_TITLE, measured)),
            figures=(plot,),
        )
        return [study]

    def _sweeps(self) -> list[Sweep]:
        own = self.estimator("(4) penalised")
        return [
            Sweep(
                lines=(size_line(self.sizes, self.rank, x),),
                design=Labels(amplitude=self.amplitude, margin=margin),
                estimators=(own, LogSubsample(of=own, dimension=2 * self.sizes[0])),
            )
            for margin, x in ((False, self.x), (True, self.margin_x))
        ]

    def _reach(self, claims: Sequence[exhibits.Claim]) -> str:
        least, most = 2 * self.sizes[0], 2 * self.sizes[-1]
        highest = np.max([claim.judgement.interval[1] for claim in claims if not claim.control])
        allowed = f", and the intervals allow no power of it above {highest:.2f}" if np.isfinite(highest) else ""
        return (
            f"From d = {least} to {most}, log d grows only {math.log(most) / math.log(least):.2f} times{allowed}. "
            "This range cannot exclude a logarithmic term with a small coefficient, or one that shows only at larger "
            "sizes or on other matrices."
        )


def _panel(ratios: Sequence[Curve], title: str) -> Panel:
    d, first = ratios[0].x, ratios[0].mean[0]
    level = exhibits.reference("level", d, np.full(len(d), first))
    growing = exhibits.reference("log d", d, first * np.log(d) / np.log(d[0]))
    own, control = ratios
    return Panel(
        series=(exhibits.series(own, "onebit_penalized"), exhibits.series(control, "mean"), level, growing), title=title
    )

"""Whether the penalised 1-bit estimator's error has a logarithmic factor in the dimension."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....methods.support.checks import Positive
from ....reports.studies import Series, Study
from .claims import Claim, dimension_plot, level_claim, reference, series
from .designs import Labels, Metric
from .estimators import LogSubsample
from .onebit import OneBitStudy
from .sweeps import Measured, Rank, Side, Sweep, size_line
from .verdicts import Curve

_METRICS: tuple[Metric, Metric] = "squared error", "excess risk"


@dataclass(frozen=True, kw_only=True)
class LogFactor(OneBitStudy):
    """Square matrices of `sizes`, at one `x` for squared error and one `margin_x` for excess risk with a margin."""

    title = "No logarithmic factor"

    sizes: tuple[Side, ...]
    rank: Rank
    x: Positive
    margin_x: Positive

    def judge(self, measured: Sequence[Measured]) -> Study:
        claims, panels = [], {}
        for each, metric, x, where in zip(
            measured, _METRICS, (self.x, self.margin_x), ("", " with a margin"), strict=True
        ):
            ratios = [each.curves(one, metric, "dimension")[0].over(np.array(1 / x)) for one in each.sweep.estimators]
            statement = f"{metric}{where} / rho is level in d, x = {x:g}"
            claims += [level_claim(ratio, statement, self.criteria, control=ratio is not ratios[0]) for ratio in ratios]
            panels[f"{metric}{where}, x = {x:g}"] = _lines(*ratios)
        sparse = [sum(point.sparse for point in each.sweep.lines[0]) for each in measured]
        caption = "Means with 95% intervals. The dashed lines start from the estimator's smallest matrix."
        return self._report(
            claims,
            measured,
            dimension_plot(self.title, "error / rho", panels, caption),
            finding=f"The penalised estimator's error / rate, as the matrix grows. {self._reach(claims)}",
            protocol=f"Square matrices of rank {self.rank} and sides {', '.join(map(str, self.sizes))}, with the "
            f"designs and penalty of the 1-bit rates, and {self.seeds} seeds. s < nm at the largest {sparse[0]} sizes "
            f"for squared error, and the largest {sparse[1]} for excess risk. The control is given s / log d samples, "
            "scaled to s at the smallest size.",
        )

    def sweeps(self) -> list[Sweep]:
        own = self.estimator("(4) penalised")
        return [
            Sweep(
                lines=(size_line(self.sizes, self.rank, x),),
                design=Labels(amplitude=self.amplitude, margin=margin),
                estimators=(own, LogSubsample(of=own, dimension=2 * self.sizes[0])),
            )
            for margin, x in ((False, self.x), (True, self.margin_x))
        ]

    def _reach(self, claims: Sequence[Claim]) -> str:
        least, most = 2 * self.sizes[0], 2 * self.sizes[-1]
        highest = np.max([claim.judgement.interval[1] for claim in claims if not claim.control])
        allowed = f", and the intervals allow no power of it above {highest:z.2f}" if np.isfinite(highest) else ""
        return (
            f"From d = {least} to {most}, log d grows only {math.log(most) / math.log(least):.2f} times{allowed}. "
            "This range cannot exclude a logarithmic term with a small coefficient, or one that shows only at larger "
            "sizes or on other matrices."
        )


def _lines(own: Curve, control: Curve) -> list[Series]:
    d, first = own.x, own.mean[0]
    level = reference("level", d, np.full(len(d), first))
    growing = reference("log d", d, first * np.log(d) / np.log(d[0]))
    return [series(own, "onebit_penalized"), series(control, "mean"), level, growing]

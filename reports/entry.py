"""One method's results on one data set, and their means over the seeds."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from .metrics import RANKING_METRICS, from_mean_loss, to_mean_loss
from .records import Result

type Span = tuple[int, int]
"""The least and the most training observations of the rows, or the columns, in a bin."""


def mean(values: Sequence[float]) -> float:
    """The mean, which is NaN if there are no values."""
    return fmean(values) if values else math.nan


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One method's results on one data set, in order of seed, under the `label` that a reader sees."""

    label: str
    results: tuple[Result, ...]

    @property
    def method(self) -> str:
        return self.results[0].method

    @property
    def finished(self) -> tuple[Result, ...]:
        return tuple(result for result in self.results if not result.crashed)

    @property
    def seconds(self) -> float:
        """The mean fitting time of the splits that finished."""
        return mean([result.fit_seconds for result in self.finished])

    @property
    def final_seconds(self) -> float:
        """The same without tuning, or NaN if that is not known."""
        return mean([result.final_seconds for result in self.finished])

    @property
    def only_ranks(self) -> bool:
        """Whether the method orders columns and predicts no values, as the most-rated baseline does."""
        return all(result.metrics and result.metrics.keys() <= set(RANKING_METRICS) for result in self.results)

    @property
    def status(self) -> str:
        """Every status that occurred, so that a mixture never reads as optimal."""
        counts = Counter(result.status for result in self.results)
        return ", ".join(name if len(counts) == 1 else f"{count} {name}" for name, count in counts.most_common())

    def scores(self, metric: str) -> dict[int, float]:
        """The finite values of a metric by seed. "fit_seconds" counts as one, as does "oracle_ratio"."""
        values = {result.seed: _metric(result, metric) for result in self.finished}
        return {seed: value for seed, value in values.items() if math.isfinite(value)}

    def mean(self, metric: str) -> float:
        """The mean of those values, or NaN if there are none."""
        return mean(list(self.scores(metric).values()))

    def by_frequency(self, metric: str, axis: str) -> dict[Span, tuple[float, int]]:
        """For each range of training counts, the metric pooled over the seeds and the number of test entries."""
        losses: dict[Span, float] = defaultdict(float)
        counts: dict[Span, int] = defaultdict(int)
        for found in (found for result in self.finished for found in result.by_frequency):
            if found.axis == axis and found.count and metric in found.metrics:
                losses[found.low, found.high] += found.count * to_mean_loss(metric, found.metrics[metric])
                counts[found.low, found.high] += found.count
        return {span: (float(from_mean_loss(metric, losses[span] / n)), n) for span, n in sorted(counts.items())}

    def on(self, seeds: Sequence[int]) -> Entry:
        """The same method on these splits alone."""
        wanted = set(seeds)
        return replace(self, results=tuple(result for result in self.results if result.seed in wanted))


def _metric(result: Result, metric: str) -> float:
    if metric == "fit_seconds":
        return result.fit_seconds
    if metric != "oracle_ratio":
        return result.metrics.get(metric, math.nan)
    floor = result.metrics.get("oracle_mse", 0.0)  # zero without noise
    return result.metrics.get("true_mse", math.nan) / floor if floor > 0 else math.nan

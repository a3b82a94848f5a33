"""Rank the methods on each data set, and test every pair on the splits that they share."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Literal

import numpy as np

from .metrics import sign
from .records import BASELINES, DataSummary, Report, Result
from .statistics import ALPHA, Estimate, holm, leave_one_out, over_rows, over_splits

Basis = Literal["overlapping", "independent", "rows", "none"]

# A corrected t test on three degrees of freedom or fewer can fail to tell any method from a constant.
ENOUGH_SPLITS = 5


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One method's results on one data set, in order of seed."""

    results: tuple[Result, ...]

    @property
    def label(self) -> str:
        return self.results[0].label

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
    def status(self) -> str:
        """Every status that occurred, so that a mixture never reads as optimal."""
        counts = Counter(result.status for result in self.results)
        return ", ".join(name if len(counts) == 1 else f"{count} {name}" for name, count in counts.most_common())

    def scores(self, metric: str) -> dict[int, float]:
        """The finite values of a metric, by seed."""
        values = {result.seed: result.metrics.get(metric, math.nan) for result in self.finished}
        return {seed: value for seed, value in values.items() if math.isfinite(value)}

    def on(self, seeds: Sequence[int]) -> Entry:
        """The same method on these splits alone."""
        return Entry(results=tuple(result for result in self.results if result.seed in seeds))


@dataclass(frozen=True, kw_only=True)
class Difference:
    """How far `worse` is behind `better`, with the p-value after Holm's correction."""

    better: str
    worse: str
    estimate: Estimate
    p_value: float

    @property
    def clear(self) -> bool:
        return self.p_value < ALPHA

    @property
    def verdict(self) -> str:
        return "not tested" if math.isnan(self.p_value) else "clearly worse" if self.clear else "no clear difference"


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The methods on one data set.

    Only those with a score on all of `seeds` are `ranked`, best first: means over different splits do not compare.
    `entries` holds every result, those of the ranked methods first.
    """

    data: DataSummary
    metric: str
    seeds: tuple[int, ...]
    basis: Basis
    entries: tuple[Entry, ...]
    ranked: tuple[Entry, ...]
    scores: dict[str, Estimate]
    differences: dict[tuple[str, str], Difference]

    @property
    def unranked(self) -> tuple[Entry, ...]:
        """The entries that have no place in the ranking."""
        return self.entries[len(self.ranked) :]

    @property
    def baseline(self) -> Entry | None:
        """The stronger baseline."""
        return next((entry for entry in self.ranked if entry.method in BASELINES), None)

    @property
    def contenders(self) -> tuple[Entry, ...]:
        """The ranked methods without the weaker baseline, which would squash every figure's scale."""
        baseline = self.baseline
        return tuple(entry for entry in self.ranked if entry.method not in BASELINES or entry is baseline)

    @property
    def tied(self) -> tuple[Entry, ...]:
        """The methods not shown to be worse than the best."""
        return tuple(entry for entry in self.ranked[1:] if not self.behind(entry).clear)

    @property
    def settings_tried(self) -> int:
        """How many settings of the best method are ranked. If several, the test set has picked among them."""
        return sum(entry.method == self.ranked[0].method for entry in self.ranked)

    def behind(self, entry: Entry) -> Difference:
        """How far this entry is from the best."""
        return self.differences[self.ranked[0].label, entry.label]


def mean(values: Sequence[float]) -> float:
    """The mean, which is NaN if there are no values."""
    return fmean(values) if values else math.nan


def compare(report: Report) -> tuple[Comparison, ...]:
    """One comparison for each data set that has results."""
    grouped: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in sorted(report.results, key=lambda result: (result.label, result.seed)):
        grouped[result.dataset][result.label].append(result)
    return tuple(
        _compare(data, [Entry(results=tuple(results)) for results in grouped[data.name].values()])
        for data in report.datasets
        if data.name in grouped and not data.study
    )


def _compare(data: DataSummary, entries: list[Entry]) -> Comparison:
    metric = _ranking_metric(data, entries)
    seed_sets = Counter(tuple(entry.scores(metric)) for entry in entries)
    seeds = max(seed_sets, key=lambda found: (len(found), seed_sets[found]))
    ranked = [entry for entry in entries if seeds and tuple(entry.scores(metric)) == seeds]
    values = {entry.label: np.array(list(entry.scores(metric).values())) for entry in ranked}
    ranked.sort(key=lambda entry: sign(metric) * float(values[entry.label].mean()))
    labels = [entry.label for entry in ranked]
    scored = {entry.label: entry.on(seeds).results for entry in ranked}
    results = [result for label in labels for result in scored[label]]
    basis = _basis(data, metric, results)
    overlap = mean([result.n_test / max(result.n_train, 1) for result in results]) if basis == "overlapping" else 0.0
    replicates = {
        label: leave_one_out([result.blocks for result in scored[label] if result.blocks], metric)
        for label in labels
        if basis == "rows"
    }

    def estimate(weights: dict[str, int]) -> Estimate:
        scores = np.sum([weight * values[label] for label, weight in weights.items()], axis=0)
        if basis == "rows":
            return over_rows(scores, np.sum([weight * replicates[label] for label, weight in weights.items()], axis=0))
        return Estimate(value=float(scores.mean())) if basis == "none" else over_splits(scores, overlap)

    # The best method is picked after seeing the scores, so the family is every pair, not only the pairs with it.
    gaps = {(a, b): estimate({a: -sign(metric), b: sign(metric)}) for a, b in combinations(labels, 2)}
    adjusted = holm([gap.p_value for gap in gaps.values()])
    return Comparison(
        data=data,
        metric=metric,
        seeds=seeds,
        basis=basis,
        entries=(*ranked, *(entry for entry in entries if entry.label not in values)),
        ranked=tuple(ranked),
        scores={label: estimate({label: 1}) for label in labels},
        differences={
            (a, b): Difference(better=a, worse=b, estimate=gap, p_value=p_value)
            for ((a, b), gap), p_value in zip(gaps.items(), adjusted, strict=True)
        },
    )


def _ranking_metric(data: DataSummary, entries: list[Entry]) -> str:
    finished = [entry for entry in entries if entry.finished]
    if not data.binary:
        return "scaled_rmse" if finished and all(entry.scores("scaled_rmse") for entry in finished) else "rmse"
    judged = [entry for entry in finished if entry.method not in BASELINES] or finished
    return "log_loss" if all(entry.scores("log_loss") for entry in judged) else "accuracy"


def _basis(data: DataSummary, metric: str, results: list[Result]) -> Basis:
    splits = len({result.seed for result in results})
    groups = {(r.seed, r.blocks.counts if r.blocks and metric in r.blocks.sums else ()) for r in results}
    paired = (
        len(groups) == splits
        and len({len(counts) for _, counts in groups}) == 1
        and all(np.count_nonzero(counts) > 1 for _, counts in groups)
    )
    if data.resampling == "fixed" or splits < (ENOUGH_SPLITS if paired else 2):
        return "rows" if paired else "none"
    return data.resampling

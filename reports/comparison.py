"""Rank the methods on each data set, and test pairs of them on the splits that they share."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..methods.support.wording import counted
from .entry import Entry, mean
from .markup import listing
from .metrics import RANKING_METRICS, sign
from .names import for_readers
from .records import BASELINES, DataSummary, Report, Result
from .statistics import (
    ALPHA,
    Estimate,
    Estimates,
    Floats,
    each_over_rows,
    each_over_splits,
    holm,
    leave_one_out,
    over_splits,
)

Basis = Literal["overlapping", "independent", "rows", "none"]

# A corrected t test on three degrees of freedom or fewer can fail to tell any method from a constant.
ENOUGH_SPLITS = 5

MOST_PAIRS = 500
"""A report lists no more pairs than this for one data set."""


@dataclass(frozen=True, kw_only=True)
class Difference:
    """How far `method` is behind `against`, or ahead if negative, with the p-value after Holm's correction."""

    method: str
    against: str
    estimate: Estimate
    p_value: float

    @property
    def clear(self) -> bool:
        return self.p_value < ALPHA

    @property
    def verdict(self) -> str:
        if not self.clear:
            return "not tested" if math.isnan(self.p_value) else "no clear difference"
        return "clearly worse" if self.estimate.value > 0 else "clearly better"

    def reversed(self) -> Difference:
        """The same test, from the other method's side."""
        estimate = replace(self.estimate, value=-self.estimate.value)
        return replace(self, method=self.against, against=self.method, estimate=estimate)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The methods on one data set.

    Only those with a score on all of `seeds` are `ranked`, best first: means over different splits do not compare.
    `listed` holds every method, in the order of the run. `focal` holds the ranked settings of the focal method, and
    `differences` the pairs that were `tested`, the better method first: those with a focal entry, or else all. Of more
    than `MOST_PAIRS` it holds only those with the reference.
    """

    name: str
    data: DataSummary
    metric: str
    seeds: tuple[int, ...]
    basis: Basis
    overlap: float
    listed: tuple[Entry, ...]
    ranked: tuple[Entry, ...]
    focal: tuple[Entry, ...]
    scores: dict[str, Estimate]
    differences: dict[tuple[str, str], Difference]
    tested: int

    @property
    def unranked(self) -> tuple[Entry, ...]:
        """The methods that should have a score, and lack one on some split."""
        return tuple(entry for entry in self.listed if entry.label not in self.scores and not entry.only_ranks)

    @property
    def entries(self) -> tuple[Entry, ...]:
        """The ranked methods, then the unranked."""
        return self.ranked + self.unranked

    @property
    def reference(self) -> Entry:
        """The method that the others are set against: the focal one, or else the best."""
        return (self.focal or self.ranked)[0]

    @property
    def rivals(self) -> tuple[Entry, ...]:
        """The ranked methods other than the reference, best first."""
        return tuple(entry for entry in self.ranked if entry is not self.reference)

    @property
    def baseline(self) -> Entry | None:
        """The stronger baseline."""
        return next((entry for entry in self.ranked if entry.method in BASELINES), None)

    @property
    def tied(self) -> tuple[Entry, ...]:
        """The rivals that do not differ clearly from the reference."""
        return tuple(entry for entry in self.rivals if not self.behind(entry).clear)

    @property
    def settings_tried(self) -> int:
        """How many settings of the reference's method it was the best of. If several, the test set has picked it.

        Settings with titles of their own count as methods of their own.
        """
        kinds = [(entry.method, entry.results[0].title) for entry in self.focal or self.ranked]
        return kinds.count(kinds[0])

    @property
    def rankers(self) -> list[Entry]:
        """The methods whose top 10 lists were scored on every split, best first by NDCG."""
        ndcg = RANKING_METRICS[0]
        most = max(len(entry.scores(ndcg)) for entry in self.listed)
        return sorted((e for e in self.listed if 0 < len(e.scores(ndcg)) == most), key=lambda entry: -entry.mean(ndcg))

    @property
    def family(self) -> str:
        """The pairs over which the tests are corrected, in words."""
        pairs = counted(self.tested, "pair")
        if not self.focal:
            return f"all {pairs} of methods"
        bystanders = self.scores.keys() - {entry.label for entry in self.focal}
        others = [entry.label for entry in self.listed if entry.label in bystanders]
        rivals = [*["its other settings"] * (len(self.focal) > 1), *others]
        return f"the focal method's {pairs} only: those with {listing(rivals, len(rivals))}"

    def behind(self, entry: Entry) -> Difference:
        """How far this rival is behind the reference."""
        pair = self.reference.label, entry.label
        return self.differences.get(pair) or self.differences[pair[::-1]].reversed()

    def over_seeds(self, scores: Iterable[float]) -> Estimate:
        """The mean of one value for each seed, with an error if the seeds give new splits or new data."""
        values = list(scores)
        if not values or self.data.resampling == "fixed":
            return Estimate(value=mean(values))
        return over_splits(values, self.overlap)


def method_names(report: Report) -> dict[str, str]:
    """The name that a reader sees for each result's label. A study's title for a method does not replace it."""
    of_studies = {data.name for data in report.datasets if data.study}
    studies_first = sorted(report.results, key=lambda result: result.dataset not in of_studies)
    return for_readers({result.label: result.title for result in studies_first})


def compare(report: Report) -> tuple[Comparison, ...]:
    """One comparison for each data set that has results and is not a study's."""
    methods, names = method_names(report), for_readers({data.name: data.title for data in report.datasets})
    grouped: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in report.results:
        grouped[result.dataset][methods[result.label]].append(result)
    return tuple(
        _compare(names[data.name], data, grouped[data.name], report.focal)
        for data in report.datasets
        if data.name in grouped and not data.study
    )


def _compare(name: str, data: DataSummary, runs: dict[str, list[Result]], focal_name: str) -> Comparison:
    listed = [Entry(label=label, results=tuple(sorted(found, key=lambda r: r.seed))) for label, found in runs.items()]
    metric = _ranking_metric(data, [entry for entry in listed if not entry.only_ranks])
    seed_sets = Counter(tuple(entry.scores(metric)) for entry in listed)
    seeds = max(seed_sets, key=lambda found: (len(found), seed_sets[found]))
    ranked = [entry for entry in listed if seeds and tuple(entry.scores(metric)) == seeds]
    values = {entry.label: np.array(list(entry.scores(metric).values())) for entry in ranked}
    ranked.sort(key=lambda entry: sign(metric) * float(values[entry.label].mean()))
    scored = {entry.label: entry.on(seeds).results for entry in ranked}
    results = [result for found in scored.values() for result in found]
    basis = _basis(data, metric, results)
    overlap = mean([r.n_test / max(r.n_train, 1) for r in results]) if data.resampling == "overlapping" else 0.0
    by_seed = np.array([values[label] for label in scored]).reshape(len(scored), len(seeds))
    blocks = [[result.blocks for result in found if result.blocks] for found in scored.values()]
    replicates = np.array([leave_one_out(fits, metric).mean(axis=0) if basis == "rows" else [] for fits in blocks])

    def estimates(combined: Callable[[Floats], Floats]) -> Estimates:
        if basis == "rows":
            return each_over_rows(combined(by_seed), combined(replicates))
        found = each_over_splits(combined(by_seed), overlap)
        return replace(found, errors=found.errors * np.nan, df=0) if basis == "none" else found

    called = set(_called(focal_name, listed))
    focal = {entry.label: entry for entry in ranked if entry.label in called}
    means = estimates(lambda rows: rows) if scored else Estimates(values=np.empty(0), errors=np.empty(0), df=0)
    differences, tested = _differences(
        list(scored), focal, lambda better, worse: estimates(lambda rows: sign(metric) * (rows[worse] - rows[better]))
    )
    return Comparison(
        name=name,
        data=data,
        metric=metric,
        seeds=seeds,
        basis=basis,
        overlap=overlap,
        listed=tuple(listed),
        ranked=tuple(ranked),
        focal=tuple(focal.values()),
        scores={label: means[position] for position, label in enumerate(scored)},
        differences=differences,
        tested=tested,
    )


def _differences(
    labels: Sequence[str], focal: Collection[str], gaps: Callable[[int, NDArray[np.intp]], Estimates]
) -> tuple[dict[tuple[str, str], Difference], int]:
    """The `differences` of a comparison, and how many pairs were tested. `gaps` takes positions in the ranking.

    A focal method is named beforehand, so its own pairs are the family. The best method is picked after seeing the
    scores, so without a focal one the family is every pair, not only the pairs with the best.
    """
    if len(labels) < 2:
        return {}, 0
    named = np.array([not focal or label in focal for label in labels])
    reference = int(named.argmax())

    def worse_than(better: int) -> NDArray[np.intp]:
        return better + 1 + np.flatnonzero(named[better + 1 :] | named[better])

    raw = [gaps(better, worse_than(better)).p_values for better in range(len(labels))]
    starts, adjusted = np.cumsum([0, *map(len, raw)]), holm(np.concatenate(raw))
    kept, differences = len(adjusted) <= MOST_PAIRS, {}
    for better in range(len(labels) if kept else reference + 1):
        worse = worse_than(better)
        found = gaps(better, worse)
        for at in np.flatnonzero((worse == reference) | (kept or better == reference)).tolist():
            against, method, p_value = labels[better], labels[worse[at]], float(adjusted[starts[better] + at])
            differences[against, method] = Difference(
                method=method, against=against, estimate=found[at], p_value=p_value
            )
    return differences, len(adjusted)


def _called(name: str, entries: list[Entry]) -> list[str]:
    """The labels of the one entry of that name; or else of all with that title; or else of all of that method."""
    exact = [entry.label for entry in entries if name in (entry.label, entry.results[0].label)]
    titled = [entry.label for entry in entries if name == (entry.results[0].title or entry.method)]
    return exact or titled or [entry.label for entry in entries if name in entry.results[0].names]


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

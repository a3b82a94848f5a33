"""Whether a method's worst error over a max-norm ball falls at the minimax rate, neither slower nor faster."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import batched, product

import numpy as np

from ....methods.kernels.arrays import Array
from ....methods.support.errors import InputError
from ....reports.records import Result
from ....reports.statistics import Estimate, over_splits
from ....reports.studies import LinePlot, Series, Study, Table
from ...comparison.contest import Case, Contest
from ...config import selection
from ...config.components import LABEL, Spec
from .. import evidence
from ..listed import ListedStudy, true_errors
from .ball import Ball
from .claims import Claim, reference, series
from .verdicts import FEWEST_SEEDS, Criteria, Curve, Judgement, judge_rate

EXPONENT = 0.5
"""The minimax squared error is of order R sqrt((n + m) / s), for labels and for values (Cai and Zhou 2013, 2016)."""

_S, _OBSERVED = "observations, s", {False: "values", True: "labels"}


@dataclass(frozen=True, kw_only=True)
class _Entrant:
    """One method's results by size, rank and seed."""

    ball: Ball
    labels: bool
    results: Sequence[Sequence[Sequence[Result]]]

    @property
    def first(self) -> Result:
        return self.results[0][0][0]

    @cached_property
    def errors(self) -> Array:
        return np.array([[true_errors(seeds) for seeds in ranks] for ranks in self.results])

    @cached_property
    def hardest(self) -> Array:
        """At each size, the position of the rank with the largest mean error. The worst case is of means, not draws."""
        return np.asarray(self.errors.mean(axis=2).argmax(axis=1))

    @property
    def worst(self) -> Curve:
        return self.curve(self.first.name, self.hardest)

    def curve(self, label: str, ranks: Array | int) -> Curve:
        """A method is judged by what it returns, so no certificate is asked of it."""
        errors = self.errors[np.arange(len(self.errors)), ranks].T
        solved = np.ones(errors.shape, bool)
        return Curve(label=label, x=np.array(self.ball.sizes, float), errors=errors, solved=solved, ambiguous=~solved)

    @property
    def defect(self) -> str:
        """Why the errors cannot be judged, if they cannot."""
        if crashed := sum(each.crashed for ranks in self.results for seeds in ranks for each in seeds):
            return f"{crashed} of its {self.errors.size} fits crashed"
        return "it gives no probabilities, so it has no squared error" if np.isnan(self.errors).any() else ""


@dataclass(frozen=True, kw_only=True)
class Minimax(ListedStudy, Ball):
    """Each method's largest mean squared error over the ranks of a `Ball`, against the sample's size.

    A method for labels is given labels, and any other values. The controls are a fit of the lowest rank, whose worst
    error falls too slowly, and whose error on the matrices of that rank alone falls too fast.
    """

    criteria: Criteria

    def check(self, contest: Contest) -> None:
        super().check(contest)
        if (repeats := len(self.seeds(contest))) < FEWEST_SEEDS:
            raise InputError(f"a slope's interval needs repeats={FEWEST_SEEDS} or more, not {repeats}")

    def judge(self, contest: Contest) -> Sequence[Study]:
        control = contest.catalog("method", "trace").with_options(
            {"rank": self.ranks[0], "offsets": "none", "certify": False, LABEL: f"rank-{self.ranks[0]} fit"}
        )
        *entrants, fixed = self._measure(contest, [*self.entrants(contest), replace(control, name="control")])
        claims = [self._claim(each, each.worst, "worst error") for each in entrants]
        easy = fixed.curve(fixed.first.name, 0)
        controls = [
            self._claim(fixed, fixed.worst, "worst error", control=True),
            self._claim(fixed, easy, f"error at rank {self.ranks[0]} alone", control=True),
        ]
        judged = [each for each in entrants if not each.defect]
        study = Study(
            title="Minimax rate",
            finding=self._finding(judged),
            protocol=self._protocol(len(self.seeds(contest))),
            verdicts=tuple(claim.verdict for claim in (*claims, *controls)),
            tables=(self._ratios(judged), self._worst_cases(judged)),
            figures=tuple(self._figures(judged, [] if fixed.defect else [fixed])),
        )
        return [study]

    def _measure(self, contest: Contest, methods: Sequence[Spec]) -> list[_Entrant]:
        synthetic, found = contest.catalog("dataset", "synthetic"), {}
        for labels, family in _OBSERVED.items():
            chosen = [method for method in methods if selection.wants_labels(method) == labels]
            cases = [
                Case(
                    source=synthetic.with_options(self.options(rank, size, labels)),
                    methods=chosen,
                    seeds=self.seeds(contest),
                    swept={"dataset.rank": rank, "dataset.size": size},
                    family=f"{contest.name} {family}",
                )
                for size, rank in product(self.sizes, self.ranks)
            ]
            by_method = zip(*contest.evaluate(cases, spread=True), strict=True) if chosen else ()
            for method, results in zip(chosen, by_method, strict=True):
                by_size = list(batched(results, len(self.ranks), strict=True))
                found[method] = _Entrant(ball=self, labels=labels, results=by_size)
        return [found[method] for method in methods]

    def _claim(self, entrant: _Entrant, curve: Curve, what: str, *, control: bool = False) -> Claim:
        if entrant.defect:
            judged = Judgement(outcome="inconclusive", estimate=Estimate(value=math.nan), reason=entrant.defect)
        else:
            judged = judge_rate([curve], EXPONENT, self.criteria, sharp=True)
        if judged.outcome == "violated":
            judged = replace(judged, reason="too slow" if judged.estimate.value > -EXPONENT else "too fast")
        return Claim(subject=curve.label, statement=f"{what} of order s^-1/2", judgement=judged, control=control)

    @cached_property
    def _floors(self) -> dict[bool, Array]:
        return {labels: np.array([self.floor(size, labels) for size in self.sizes]) for labels in _OBSERVED}

    def _finding(self, entrants: Sequence[_Entrant]) -> str:
        rate = "Over a max-norm ball, the least possible worst error falls as s^-1/2."
        ratios = {each.first.name: each.worst.mean[-1] / self._floors[each.labels][-1] for each in entrants}
        listed = ", ".join(f"{ratio:.1f} for {name}" for name, ratio in ratios.items())
        return f"{rate} At s = {self.sizes[-1]:,}, the worst error over the floor is {listed}." if ratios else rate

    def _protocol(self, repeats: int) -> str:
        return (
            f"{self.rows} x {self.cols} matrices of max norm at most R = {self.radius:g}. Each row is one of k random "
            f"patterns, up to its sign, with entries of size R / sqrt(k), for k = {', '.join(map(str, self.ranks))}. "
            f"Cells are drawn uniformly without replacement, and seen as values with normal noise of deviation "
            f"{self.noise:g}, or as logistic labels of scale {self.noise / 2:g}. The worst error is the largest over k "
            f"of the squared error over all cells, averaged over {repeats} draws. The floor is that of the best "
            "estimate by one who is told each row's pattern and sign. Intervals are 95%, by a jackknife over the draws."
        )

    def _ratios(self, entrants: Sequence[_Entrant]) -> Table:
        rows = [
            (each.first.name, _OBSERVED[each.labels], *(each.worst.mean / self._floors[each.labels]))
            for each in entrants
        ]
        return Table(
            title="Worst error over the floor, by the number of observations",
            columns=("Method", "Data", *(f"{size:,}" for size in self.sizes)),
            rows=tuple(rows),
            decimals=dict.fromkeys(range(2, 2 + len(self.sizes)), 2),
            note="No method's expected ratio is under 1. A method that has the minimax rate keeps its ratio level.",
        )

    def _worst_cases(self, entrants: Sequence[_Entrant]) -> Table:
        rows = [
            (each.first.name, size, self.ranks[rank], (mean := over_splits(errors)).value, mean.margin, floor)
            for each in entrants
            for size, rank, errors, floor in zip(
                self.sizes, each.hardest, each.worst.errors.T, self._floors[each.labels], strict=True
            )
        ]
        return Table(
            title="Worst cases",
            columns=("Method", "s", "Hardest rank", "Squared error", "Margin", "Floor"),
            rows=tuple(rows),
            decimals=dict.fromkeys((3, 4, 5), 3),
            margins=(4,),
            folded=True,
            file="minimax.csv",
            note="± is a 95% interval over the draws.",
        )

    def _figures(self, entrants: Sequence[_Entrant], controls: Sequence[_Entrant]) -> Iterator[LinePlot]:
        def floor(labels: bool) -> Series:
            return reference("floor", np.array(self.sizes), self._floors[labels])

        def by_rank(entrant: _Entrant) -> list[Series]:
            lines = [series(entrant.curve(f"k = {rank}", position)) for position, rank in enumerate(self.ranks)]
            return [*lines, floor(entrant.labels)]

        worst = {
            f"from {name}": [*lines, floor(labels)]
            for labels, name in _OBSERVED.items()
            if (lines := [series(each.worst, each.first.method) for each in entrants if each.labels == labels])
        }
        ranks = {each.first.name: by_rank(each) for each in entrants}
        ranks |= {f"Control: {each.first.name}": by_rank(each) for each in controls}
        for title, y, panels, caption in (
            ("Worst error over the ball", "worst squared error", worst, "The floor falls at the minimax rate."),
            ("Error at each rank", "squared error", ranks, "The floor bounds the highest curve, and not each one."),
        ):
            caption = f"Means with 95% intervals. {caption}"
            yield evidence.line_plot(title, _S, y, panels, log_x=True, log_y=True, caption=caption)

"""Exact recovery from few noiseless entries, by the protocol of Kümmerle and Mayrink Verdun (2021)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched, pairwise, product
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.stats import binomtest

from ....datasets.lowrank import Condition
from ....datasets.memory import require_room
from ....methods.kernels.arrays import Array
from ....methods.support.checks import Count, ProperShare
from ....methods.support.errors import InputError
from ....reports.records import Result
from ....reports.studies import LinePlot, Series, Study, Table
from ...comparison.contest import Case, Contest
from ...config import selection
from ...config.components import Spec
from .. import evidence
from ..listed import ListedStudy, true_errors
from ..options import Positives

PUBLISHED = {
    "MatrixIRLS": {10: 1.5, 1e5: 1.9},
    "R2RILS": {10: 1.5, 1e5: 2.8},
    "R3MC": {10: 2.1, 1e5: math.inf},
    "RTRMC": {10: 2.3, 1e5: math.inf},
    "ScaledASD": {10: 2.6, 1e5: math.inf},
    "LRGeomCG": {10: 2.7, 1e5: math.inf},
    "ScaledGD": {10: 2.9, 1e5: math.inf},
}
"""Thresholds by condition number, from the paper's stored results. Its oversampling stops at 4."""

Conditions = Annotated[tuple[Condition, ...], Field(description="a list of numbers of at least 1", min_length=1)]


@dataclass(frozen=True, kw_only=True)
class _Trials:
    """One method's fits at one condition number and oversampling."""

    condition: float
    oversampling: float
    results: Sequence[Result]

    @property
    def errors(self) -> Array:
        """Relative errors, since the true entries have mean square 1. A crash is a failure."""
        return np.sqrt(np.nan_to_num(true_errors(self.results), nan=math.inf))


type _Line = Sequence[_Trials]
"""Along the oversampling."""


@dataclass(frozen=True, kw_only=True)
class Phase(ListedStudy):
    """How often each method recovers a matrix to a relative error under `tolerance`. The defaults are the paper's.

    `oversampling` is the number of observations over the degrees of freedom, rank (rows + cols - rank).

    With `give_rank`, a method that has a `rank` argument gets the true rank, unless its config sets one, and our own
    estimators likewise get offsets="none".
    """

    rows: Count = 1000
    cols: Count = 1000
    rank: Count = 5
    tolerance: ProperShare = 1e-4
    conditions: Conditions = (10.0, 1e5)
    oversampling: Positives
    give_rank: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, values in (("conditions", self.conditions), ("oversampling", self.oversampling)):
            if any(low >= high for low, high in pairwise(values)):
                raise InputError(f"{name} must be in increasing order, not {list(values)}")
        if self.rank > min(self.rows, self.cols) or (self.rank == 1 and self.conditions != (1,)):
            raise InputError(f"no {self._matrix} has condition number {self.conditions[-1]:g}")
        least, most = self.rank * max(self.rows, self.cols), self.rows * self.cols
        for oversampling in self.oversampling:
            if not least <= oversampling * self._freedom <= most:
                raise InputError(
                    f"oversampling {oversampling:g} is {oversampling * self._freedom:,.0f} observations; a "
                    f"{self._matrix} needs {least:,} to have {self.rank} in each row and column, and has {most:,} cells"
                )
        require_room(self.oversampling[-1] * self._freedom, "the largest design")

    @property
    def _freedom(self) -> int:
        return self.rank * (self.rows + self.cols - self.rank)

    @property
    def _matrix(self) -> str:
        return f"{self.rows} x {self.cols} matrix of rank {self.rank}"

    def check(self, contest: Contest) -> None:
        super().check(contest)
        for method in filter(selection.wants_labels, self.entrants(contest)):
            raise InputError(f"method {method.name} needs two-class labels, and exact recovery is from values")

    def judge(self, contest: Contest) -> Sequence[Study]:
        methods = list(dict.fromkeys(map(self._prepared, self.entrants(contest))))
        points = list(product(self.conditions, self.oversampling))
        outcomes = contest.evaluate([self._case(contest, methods, *point) for point in points], spread=True)
        lines: dict[str, list[_Line]] = {}
        for results in zip(*outcomes, strict=True):
            trials = (
                _Trials(condition=c, oversampling=x, results=r) for (c, x), r in zip(points, results, strict=True)
            )
            lines[results[0][0].name] = list(batched(trials, len(self.oversampling), strict=True))
        study = Study(
            title="Exact recovery",
            finding=self._finding(lines),
            protocol=f"A {self._matrix}, with random singular vectors and singular values evenly spaced in the "
            f"logarithm. Cells are drawn uniformly, at least {self.rank} in each row and column, with no noise. A "
            f"success is a relative error under {self.tolerance:g} over all cells, and a crash is a failure. Each "
            f"point has {len(self.seeds(contest))} draws. Oversampling is s / (r (n + m - r))."
            + " At the highest condition number the weakest direction is within that error, and need not be found."
            * (self.conditions[-1] * self.tolerance >= 1),
            tables=(self._thresholds(lines), self._shares(lines)),
            figures=(self._figure(lines),),
        )
        return [study]

    def _prepared(self, method: Spec) -> Spec:
        if not self.give_rank:
            return method
        return method.with_defaults(rank=self.rank, **({} if method.is_foreign else {"offsets": "none"}))

    def _case(self, contest: Contest, methods: Sequence[Spec], condition: float, oversampling: float) -> Case:
        size = round(oversampling * self._freedom)
        matrix = {"rows": self.rows, "cols": self.cols, "rank": self.rank, "condition": condition}
        sample = {"size": size, "noise": 0.0, "min_count": self.rank}
        return Case(
            source=contest.catalog("dataset", "synthetic").with_options(matrix | sample),
            methods=methods,
            seeds=self.seeds(contest),
            swept={"dataset.condition": condition, "oversampling": oversampling},
        )

    def _threshold(self, line: _Line) -> str:
        """The least oversampling from which on the median error is within the tolerance."""
        failed = [position for position, each in enumerate(line) if not np.median(each.errors) < self.tolerance]
        if not failed:
            return f"{line[0].oversampling:g} or less"
        return (
            f"over {line[-1].oversampling:g}"
            if failed[-1] == len(line) - 1
            else f"{line[failed[-1] + 1].oversampling:g}"
        )

    def _successes(self, trials: _Trials) -> int:
        return int(np.count_nonzero(trials.errors < self.tolerance))

    @property
    def _caveat(self) -> str:
        if (self.rows, self.cols, self.rank, self.tolerance) == (Phase.rows, Phase.cols, Phase.rank, Phase.tolerance):
            return ""
        return " This run departs from that protocol, so they are only a guide."

    def _finding(self, lines: dict[str, list[_Line]]) -> str:
        sentences = []
        for position, condition in enumerate(self.conditions):
            found = ", ".join(f"{self._threshold(each[position])} for {name}" for name, each in lines.items())
            best = PUBLISHED["MatrixIRLS"].get(condition)
            published = f"; the best published is {best:g} (MatrixIRLS)" if best and not self._caveat else ""
            sentences.append(f"At condition number {_short(condition)} it is {found}{published}.")
        return f"The threshold is the oversampling from which most matrices are recovered. {' '.join(sentences)}"

    def _thresholds(self, lines: dict[str, list[_Line]]) -> Table:
        def given(results: Sequence[Result]) -> str:
            rank = results[0].settings.get("rank")
            return "no" if rank is None else str(rank)

        def quoted(value: float | None) -> str:
            return "" if value is None else "over 4" if math.isinf(value) else f"{value:g}"

        rows = [(name, "here", given(each[0][0].results), *map(self._threshold, each)) for name, each in lines.items()]
        for name, values in PUBLISHED.items():
            if any(cells := [quoted(values.get(condition)) for condition in self.conditions]):
                rows.append((name, "published", str(Phase.rank), *cells))
        return Table(
            title="Thresholds",
            columns=("Method", "Source", "Rank given", *(f"Condition {_short(each)}" for each in self.conditions)),
            rows=tuple(rows),
            note=f"The least oversampling tried from which on the median relative error is under {self.tolerance:g}. "
            "Published figures are those of Kümmerle and Mayrink Verdun (2021), for 1000 x 1000 matrices of rank 5 and "
            f"an error of 0.0001.{self._caveat}",
        )

    def _shares(self, lines: dict[str, list[_Line]]) -> Table:
        def row(name: str, trials: _Trials) -> tuple[str | float, ...]:
            seconds = [each.fit_seconds for each in trials.results if not each.crashed] or [math.nan]
            share = self._successes(trials) / len(trials.results)
            medians = float(np.median(trials.errors)), float(np.median(seconds))
            return name, trials.condition, trials.oversampling, len(trials.results), share, *medians

        return Table(
            title="Successes",
            columns=("Method", "Condition", "Oversampling", "Draws", "Share", "Median error", "Median seconds"),
            rows=tuple(row(name, trials) for name, each in lines.items() for line in each for trials in line),
            digits=(1, 3, 3, 1, 2, 2, 2),
            decimals={4: 2},
            folded=True,
            file="phase.csv",
        )

    def _figure(self, lines: dict[str, list[_Line]]) -> LinePlot:
        def shares(name: str, line: _Line) -> Series:
            tests = [binomtest(self._successes(trials), len(trials.results)) for trials in line]
            low, high = zip(*(test.proportion_ci(method="wilson") for test in tests), strict=True)
            y, method = tuple(test.statistic for test in tests), line[0].results[0].method
            return Series(label=name, method=method, x=self.oversampling, y=y, low=low, high=high)

        panels = {}
        for position, condition in enumerate(self.conditions):
            drawn = [shares(name, each[position]) for name, each in lines.items()]
            if best := PUBLISHED["MatrixIRLS"].get(condition):
                drawn.append(Series(label="MatrixIRLS, published", x=(best, best), y=(0, 1), style="reference"))
            panels[f"condition number {_short(condition)}"] = drawn
        caption = (
            f"Bands are 95% Wilson intervals. A dashed line is a threshold of the published protocol.{self._caveat}"
        )
        return evidence.line_plot(
            "Share of successes", "oversampling", "share recovered", panels, bands=True, caption=caption
        )


def _short(number: float) -> str:
    """As in 10, 300 and 1e5."""
    return (
        f"{number:g}" if number < 1e4 else np.format_float_scientific(number, trim="-", exp_digits=1).replace("+", "")
    )

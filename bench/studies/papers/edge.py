"""Is local max's published edge on ratings real? Several splits, a fine penalty grid, offsets, and early stopping."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Literal

import numpy as np

from ....methods.support.checks import Count, interval
from ....reports.statistics import Estimate, over_splits
from ....reports.studies import LinePlot, Series, Study, Table, Verdict
from ...execution.context import Context
from ..evidence import below_zero, line_plot, signed
from ..options import Counts, Positives, Repeats
from .cost import cost_table
from .rating_fits import Candidates, Cell, Lattice, Stopped, Tuned
from .ratings import PAPERS_LOCAL_MAX, PAPERS_SMOOTHED, PUBLISHED_CELLS, PapersRatings

OFFSETS: dict[Literal["mean", "both"], str] = {"mean": "mean only", "both": "with offsets"}
PAPERS_PAIR = (PAPERS_LOCAL_MAX, PAPERS_SMOOTHED)

Curves = dict[tuple[Literal["mean", "both"], Cell], list[Candidates]]
"""For each choice of offsets and each cell, the penalties tried on each split."""
Descents = dict[tuple[Cell, float], Candidates]
"""For each cell and each multiple of its tuned penalty, the fits after more and more passes."""


@dataclass(frozen=True, kw_only=True)
class Edge(PapersRatings):
    """The paper's two best cells, and the same two taus at `wide_zeta`, which lies beyond the paper's grid.

    Penalties are `density` to a doubling. Descents are followed at `multiples` of the tuned penalty, since a fit that
    is stopped early may want a weaker one.
    """

    splits: Repeats = 5
    wide_zeta: Annotated[float, interval(PAPERS_SMOOTHED.zeta, 1, "()")] = 0.3
    density: Count = 8
    reach: Count = 2
    multiples: Positives = (1.0, 0.7, 0.5)
    passes: Counts = (10, 15, 20, 30, 50, 100)

    @property
    def contrasts(self) -> list[tuple[Cell, Cell]]:
        """The pairs of cells of which the first is claimed to beat the second."""
        wide = Cell(self.wide_zeta, 0.0)
        return [PAPERS_PAIR, (wide._replace(tau=PAPERS_LOCAL_MAX.tau), wide), (wide, PAPERS_SMOOTHED)]

    def run(self, context: Context) -> Sequence[Study]:
        splits = self.holdouts(context, self.splits)
        cells = list(dict.fromkeys(cell for pair in self.contrasts for cell in pair))
        # These only say where each search starts. It ends wherever its own split's validation set leads it.
        starts = context.run([Tuned(data=splits[0], method=self.method(cell)) for cell in cells])
        penalties = {cell: start.best.penalty for cell, start in zip(cells, starts, strict=True)}

        watched = list(product(PAPERS_PAIR, self.multiples))
        methods = [replace(self.method(cell), penalty=penalties[cell] * multiple) for cell, multiple in watched]
        stopped = context.run([Stopped(data=splits[0], method=method, passes=self.passes) for method in methods])

        keys = list(product(OFFSETS, cells))
        methods = [replace(self.method(cell), penalty=penalties[cell], offsets=offsets) for offsets, cell in keys]
        searches = context.run(
            [
                Lattice(data=data, method=method, density=self.density, reach=self.reach)
                for data, method in product(splits, methods)
            ]
        )
        curves = {key: searches[position :: len(keys)] for position, key in enumerate(keys)}
        study = self.study(curves, dict(zip(watched, stopped, strict=True)), splits[0].overlap)
        costs = cost_table(result.cost for result in (*starts, *stopped, *searches))
        return [replace(study, tables=(*study.tables, costs))]

    def study(self, curves: Curves, descents: Descents, overlap: float) -> Study:
        """The verdicts, tables and figures of the fits."""
        tests = {key: np.array([split.best.test for split in splits]) for key, splits in curves.items()}
        asked = list(product(OFFSETS, self.contrasts))
        gaps = [tests[offsets, first] - tests[offsets, second] for offsets, (first, second) in asked]
        differences = [over_splits(gap, overlap) for gap in gaps]
        names = [f"{first.label} beats {second.label}, {OFFSETS[offsets]}" for offsets, (first, second) in asked]
        early, stops = _early_stopping(descents)
        names.append(f"{PAPERS_LOCAL_MAX.label} beats {PAPERS_SMOOTHED.label}, stopped on validation, one split")
        differences.append(early)

        published = PUBLISHED_CELLS.get(self.dataset, {})
        claimed = published.get(PAPERS_LOCAL_MAX, math.nan) - published.get(PAPERS_SMOOTHED, math.nan)
        outcomes = below_zero(differences)
        lower = [f"{np.count_nonzero(gap < 0)} of {len(gap)}" for gap in gaps]
        quoted = [(math.nan if row else claimed,) if published else () for row in range(len(names))]
        heading = ("published",) if published else ()
        paired = Table(
            title="Edge differences",
            columns=("claim", *heading, "difference in RMSE", "95% margin", "splits in favour", "verdict"),
            rows=tuple(
                (name, *quote, difference.value, difference.margin, wins, outcome)
                for name, quote, difference, wins, outcome in zip(
                    names, quoted, differences, [*lower, ""], outcomes, strict=True
                )
            ),
            note="Paired by split and corrected for overlap; the last row is over the rows of one split. The verdicts "
            "have Holm's correction over the table.",
            digits=2,
        )
        return Study(
            title=f"Local max's edge on {self.dataset}",
            finding=f"Test RMSE of {PAPERS_LOCAL_MAX.label} minus {PAPERS_SMOOTHED.label}: "
            + (f"published {claimed:+.4f}; " if published else "")
            + f"here {signed(differences[0])} over {self.splits} splits, {signed(differences[len(self.contrasts)])} "
            f"with offsets, and {signed(early)} when each is stopped on validation.",
            protocol=f"{self.protocol()} There are {self.splits} splits. Penalties are powers of 2^(1/{self.density}), "
            f"tried until {self.reach} on each side of the best are worse. Offsets have their default ridge.",
            verdicts=tuple(
                Verdict(claim=name, outcome=outcome, evidence=f"difference in test RMSE {signed(difference, 5)}")
                for name, difference, outcome in zip(names, differences, outcomes, strict=True)
            ),
            tables=(paired, _splits_table(curves), stops),
            figures=(_penalty_plot(curves), _descent_plot(descents)),
        )


def _early_stopping(descents: Descents) -> tuple[Estimate, Table]:
    """The paper's pair, each at the penalty and the number of passes that are best on validation."""
    first, second = (
        min((run.best for (cell, _), run in descents.items() if cell == wanted), key=lambda fit: fit.validation)
        for wanted in PAPERS_PAIR
    )
    table = Table(
        title="Edge along the passes",
        columns=("norm", "multiple of the penalty", "passes", "validation RMSE", "test RMSE", "chosen"),
        rows=tuple(
            (cell.label, multiple, fit.passes, fit.validation, fit.test, fit is first or fit is second)
            for (cell, multiple), run in descents.items()
            for fit in run.fits
        ),
        digits=(1, 2, 1, 4, 4, 1),
        folded=True,
    )
    return first.minus(second), table


def _splits_table(curves: Curves) -> Table:
    def means(splits: list[Candidates]) -> list[float]:
        chosen = [split.best for split in splits]
        tests = [fit.test for fit in chosen]
        penalty, clipped = np.mean([(fit.penalty, fit.clipped) for fit in chosen], axis=0).tolist()
        return [penalty, float(np.mean(tests)), min(tests), max(tests), clipped]

    return Table(
        title="Edge errors",
        columns=("offsets", "norm", "penalty", "test RMSE", "lowest", "highest", "clipped"),
        rows=tuple((OFFSETS[offsets], cell.label, *means(splits)) for (offsets, cell), splits in curves.items()),
        note="Means over the splits, each at the penalty that is best on its validation set.",
    )


def _series(cell: Cell, x: Sequence[float], run: Candidates) -> Series:
    return Series(label=cell.label, method=cell.method, x=tuple(x), y=tuple(fit.test for fit in run.fits))


def _penalty_plot(curves: Curves) -> LinePlot:
    panels = defaultdict(list)
    for (offsets, cell), (first, *_) in curves.items():
        panels[OFFSETS[offsets]].append(_series(cell, [fit.penalty / 1000 for fit in first.fits], first))
    caption = "The first split. These curves choose nothing."
    return line_plot("Test error against the penalty", "penalty, in thousands", "test RMSE", panels, caption=caption)


def _descent_plot(descents: Descents) -> LinePlot:
    panels = defaultdict(list)
    for (cell, multiple), run in descents.items():
        panels[f"{multiple:g} x the tuned penalty"].append(_series(cell, [fit.passes for fit in run.fits], run))
    caption = "Our solver from a cold start on the first split, with the mean only. It is not the paper's SGD."
    return line_plot("Test error along the passes", "passes", "test RMSE", panels, log_x=True, caption=caption)

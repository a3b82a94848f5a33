"""Fitting estimators along lines of sample sizes or dimensions, and gathering their errors into curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from ....methods import Status
from ....methods.support.checks import Checked, Positive, at_least
from ....methods.support.errors import InputError
from ...comparison.fitting import FitRecord
from ...execution.context import Context
from ..options import require_axis
from .designs import Design, Metric, Point
from .estimators import Estimator
from .verdicts import FEWEST_POINTS, Curve

MOST_CELLS = 50_000_000
"""Exact errors need the whole matrix in memory, several times over. Samples have the same limit."""

Side = Annotated[int, at_least(10)]
Rank = Annotated[int, at_least(2)]
"""At rank 1, rows on the sphere are signs, and every design has a margin."""
Matrix = tuple[Side, Side, Rank]
Line = tuple[Point, ...]


@dataclass(frozen=True, kw_only=True)
class Regime(Checked):
    """The values of x to draw, of which those from `start` on are judged."""

    x: tuple[Positive, ...]
    start: float

    def __post_init__(self) -> None:
        super().__post_init__()
        require_axis("x", self.x)
        if sum(x >= self.start for x in self.x) < FEWEST_POINTS:
            raise InputError(f"start = {self.start:g} leaves fewer than {FEWEST_POINTS} values of x to fit a slope to")


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """What is kept of one `Estimated`: its errors in place of the matrix."""

    errors: dict[Metric, float]
    record: FitRecord
    ambiguous: bool


@dataclass(frozen=True, kw_only=True)
class Repetition:
    """One seed of one line: the estimators all get the same sample at each point."""

    design: Design
    estimators: tuple[Estimator, ...]
    line: Line
    seed: int
    repeat: int

    @property
    def label(self) -> str:
        matrices = dict.fromkeys((self.line[0].matrix, self.line[-1].matrix))
        return f"rates, {self.design.label}, {' to '.join(matrices)}, repeat {self.repeat}"

    def run(self, threads: int) -> list[list[Measurement]]:
        return [self._measure(point, threads) for point in self.line]

    def _measure(self, point: Point, threads: int) -> list[Measurement]:
        # Hashed, so that runs with neighbouring seeds share no sample. Without x, so that a curve has one true matrix.
        entropy = np.random.SeedSequence([self.seed, self.repeat, point.rows, point.cols, point.rank])
        sample = self.design.draw(point, int(entropy.generate_state(1)[0]))
        fits = (estimator.estimate(sample, threads) for estimator in self.estimators)
        return [
            Measurement(errors=self.design.errors(sample, matrix), record=record, ambiguous=ambiguous)
            for matrix, record, ambiguous in fits
        ]


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """Every estimator at every point of every line."""

    design: Design
    estimators: tuple[Estimator, ...]
    lines: tuple[Line, ...]


@dataclass(frozen=True, kw_only=True)
class Measured:
    """A sweep with its results, which are by line, seed, point and estimator."""

    sweep: Sweep
    results: list[list[list[list[Measurement]]]]

    def of(self, estimator: Estimator) -> list[list[list[Measurement]]]:
        """One estimator's results, by line, seed and point."""
        position = self.sweep.estimators.index(estimator)
        return [[[point[position] for point in seed] for seed in line] for line in self.results]

    def curves(self, estimator: Estimator, metric: Metric, along: Literal["x", "dimension"] = "x") -> list[Curve]:
        """One estimator's errors along each line."""
        return [
            Curve(
                label=line[0].matrix if along == "x" else estimator.label,
                x=np.array([getattr(point, along) for point in line], dtype=float),
                errors=np.array([[each.errors[metric] for each in seed] for seed in seeds]),
                solved=np.array([[each.record.status == Status.OPTIMAL for each in seed] for seed in seeds]),
                ambiguous=np.array([[each.ambiguous for each in seed] for seed in seeds]),
            )
            for line, seeds in zip(self.sweep.lines, self.of(estimator), strict=True)
        ]


def measure(context: Context, sweeps: Sequence[Sweep], seeds: int) -> list[Measured]:
    """Run every line of every sweep on `seeds` samples."""
    units = [
        Repetition(design=sweep.design, estimators=sweep.estimators, line=line, seed=context.seed, repeat=repeat)
        for sweep in sweeps
        for line in sweep.lines
        for repeat in range(seeds)
    ]
    results = iter(context.run(units, spread=True))
    return [
        Measured(sweep=sweep, results=[[next(results) for _ in range(seeds)] for _ in sweep.lines]) for sweep in sweeps
    ]


def sample_lines(matrices: Sequence[Matrix], regime: Regime) -> tuple[Line, ...]:
    """For each (rows, columns, rank), a line of growing samples."""
    if not matrices or len(set(matrices)) < len(matrices):
        raise InputError("matrices must list distinct [rows, columns, rank], one or more")
    return tuple(tuple(_point(*matrix, x) for x in regime.x) for matrix in matrices)


def size_line(sizes: Sequence[int], rank: int, x: float) -> Line:
    """A line of growing square matrices."""
    require_axis("sizes", sizes)
    return tuple(_point(size, size, rank, x) for size in sizes)


def _point(rows: int, cols: int, rank: int, x: float) -> Point:
    point = Point(rows=rows, cols=cols, rank=rank, x=x)
    if rank > min(rows, cols):
        raise InputError(f"{point.matrix} is impossible: the rank must be at most the shorter side")
    if max(rows * cols, point.samples) > MOST_CELLS:
        raise InputError(f"{point.matrix} at x = {x:g} is past the limit of {MOST_CELLS:,} cells or samples")
    return point

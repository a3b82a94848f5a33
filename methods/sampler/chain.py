"""The sampler's current point, in the solver's memory, and the Langevin steps that move it."""

from collections.abc import Callable, Iterable

import numpy as np

from ..kernels import langevin, losses, products, workspace
from ..kernels.arrays import Array
from ..kernels.descent import MEASURE, SAMPLE
from ..solver.design import Design
from ..solver.iterate import Iterate, with_slopes
from ..solver.singular import singular_turns
from ..support.threads import ThreadPool

_PERSISTENCE = 0.93
"""The share of the velocity that a step keeps."""
_RARE = 0.2
"""The share of a side's rows that count as rare."""
_SETTLED, _SPARE_CELLS = 0.9, 2
"""The data's share of a coordinate's precision that settles it, and the cells that a row needs for each of those."""
_ROWS_AT_ONCE = 1 << 17
"""Entries of the factors that NumPy works on at a time, so that they stay in cache."""


class Chain(Iterate):
    """Factors with offsets, each coordinate with a normal prior and a velocity.

    Values have a precision for each cell, which is the product of its row's and its column's `levels`.
    """

    def __init__(self, design: Design, rank: int, pool: ThreadPool, rng: np.random.Generator) -> None:
        super().__init__(design, True, rank, np.float32, pool)
        self.rng, self.levels = rng, np.ones(len(self.x))
        self.free = [np.r_[side, 2 : 2 + rank] for side in (0, 1)]
        """For each side, the columns of `x` that move: its offset and its factors."""
        self.rare = [design.counts[rows] <= np.quantile(design.counts[rows], _RARE) for rows in self.sides]
        """For each side, a mask of the rows with the fewest observations. An id with none is taken to be like them."""
        self.stiff = np.zeros(len(self.x), bool)
        """Marks the rows with too few values for steps to explore them. See `stiff_rows.py`."""
        self.prior_means, self.reach, self._curvature, self._sum = (
            self.work.vectors[slot]
            for slot in (workspace.PRIOR_MEAN, workspace.REACH, workspace.CURVATURE, workspace.SUM)
        )
        self.precisions = self.work.by_column[:, workspace.RIDGE]
        """Of the prior, for each side and column of `x`. 0 where that does not move."""
        self.centres = self.weights[:] = design.counts / len(design.train)
        self._dynamics, self._summed = self.work.dynamics[0], 0
        self._dynamics["persistence"], self._multipliers["curvature"] = _PERSISTENCE, design.loss.curvature
        if not design.loss.binary:
            self._settings["loss"] = losses.WEIGHTED
            self.work = self.work._replace(observed=with_slopes(self.work.observed, multipliers=True))

    def run(self, steps: int, size: float) -> float:
        """Take steps of this size, and give the mean squared velocity, which is 1 in a chain that has settled."""
        self._dynamics["step"], self._dynamics["key"] = size, self.rng.integers(1 << 63)
        self._lead(SAMPLE, steps)
        self._summed += steps
        return float(self._dynamics["heat"]) / (steps * self.x.size)

    def recent_mean(self) -> Array:
        """The mean of `x` over the steps since the last call."""
        mean: Array = self._sum / self._summed
        self._sum[:], self._summed = 0, 0
        return mean

    def strengths(self) -> Array:
        """The weighted singular values of the product of the centred factors."""
        means = [self.weights[rows] @ self.factors[rows] for rows in self.sides]
        long, short = (gram - np.outer(mean, mean) for gram, mean in zip(self._grams(), means, strict=True))
        return singular_turns(long, short, self.rank)[2]

    def weigh(self, levels: Array) -> None:
        """Set each row's and each column's factor in its cells' precisions."""
        cells, self.levels = self.work.observed, levels
        single = levels.astype(np.float32)
        self.pool.ranges(
            lambda span: langevin.weigh_cells(cells, span.start, span.stop, single), len(cells.segment_rows), 1 << 13
        )

    def squares(self) -> Array:
        """For each row and each column, its cells' squared residuals at the last pass, times their precisions."""
        sums = np.zeros(len(self.x))
        products.square_sums(self.work.observed, 1 / self.levels, sums)
        return sums / self.levels

    def precondition(self) -> None:
        """Set `reach`: about each coordinate's standard deviation given all the others, which is the unit of a step.

        A row with few cells has a Hessian of low rank, whose largest eigenvalue its diagonal falls far short of. So
        the data's part is raised by the number of coordinates that each of the row's cells settles.
        """
        self._lead(MEASURE, 0)
        counts, self.stiff[:] = self.design.counts.astype(np.float32), False

        def block(job: tuple[int, slice]) -> None:
            side, rows = job
            moves = self.precisions[side] > 0
            data, prior = self._curvature[rows] * moves, np.where(moves, self.precisions[side], np.inf)
            shares = data / (data + prior)
            crowding = np.einsum("ik->i", shares) / counts[rows]
            if not self.design.loss.binary and (settled := shares > _SETTLED).any():
                self.stiff[rows] = counts[rows] < _SPARE_CELLS * settled.sum(axis=1)
            data *= 1 + crowding[:, None]
            data += prior
            np.divide(1, np.sqrt(data, out=data), out=self.reach[rows])

        step = _ROWS_AT_ONCE // self.x.shape[1]
        jobs = [
            (side, slice(start, min(start + step, rows.stop)))
            for side, rows in enumerate(self.sides)
            for start in range(rows.start, rows.stop, step)
        ]
        self.each(block, jobs)

    def each[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Map over the threads, if the chain is large enough to pay for waking them."""
        return self.pool.map(function, items) if self.x.size > _ROWS_AT_ONCE // 2 else [*map(function, items)]

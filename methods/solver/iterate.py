"""The solver's current point: factors, offsets and multipliers, in the memory that the kernels work in."""

import math
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from ..kernels import state
from ..kernels.arrays import LANES, Array, aligned_zeros, padded
from ..kernels.board import BOARD_SIZE, CLOSED, POSTED
from ..kernels.descent import descend
from ..kernels.sweep import Cells
from ..objective.problem import Problem
from ..support.threads import ThreadPool
from .design import Design

_CHUNK = 4096
"""Entries of a vector that one thread takes at a time."""

_STRONGEST = 1e14
"""A penalty or ridge that already gives zero, and whose square float32 can still hold."""

_TURN_HISTORY_UP_TO = 32
"""For wider factors, turning the L-BFGS history costs more than losing it."""


class Iterate:
    """Columns of `x`: two for the offsets if there are any, `rank` for the factors, and zeros up to a whole vector."""

    def __init__(self, design: Design, offsets: bool, rank: int, dtype: DTypeLike, pool: ThreadPool) -> None:
        self.design, self.pool = design, pool
        self.first = 2 if offsets else 0
        self.sides = (slice(0, design.long), slice(design.long, design.long + design.short))
        self.by_row = np.zeros((state.ROW_FIELDS + LANES, design.long + design.short))[: state.ROW_FIELDS]
        """Kernels read whole vectors, and so a little past its end."""
        self.by_row[state.COUNT] = design.counts
        self._scalars = np.zeros(1, state.SCALARS)
        self.now = self._scalars[0]
        self.now["long"], self.now["loss"] = design.long, design.loss.kind
        self._allocate(rank, dtype)
        if offsets:
            self.x[self.sides[0], 1] = self.x[self.sides[1], 0] = 1

    def _allocate(self, rank: int, dtype: DTypeLike) -> None:
        rows, width = self.by_row.shape[1], padded(max(self.first + rank, 1))
        self.rank, self.columns = rank, slice(self.first, self.first + rank)
        self.now["chunk_rows"] = chunk_rows = max(_CHUNK // width, 1)
        self.now["remembered"], self.now["stale"] = 0, True
        cells = self.design.cells(dtype)
        self.work = state.Workspace(
            scalars=self._scalars,
            sides=np.zeros(2, state.SIDE),
            vectors=aligned_zeros((state.SLOTS, rows, width), dtype),
            by_row=self.by_row,
            by_column=aligned_zeros((2, state.COLUMN_FIELDS, width), dtype),
            history=np.zeros((state.HISTORY_ROWS, state.PAIRS)),
            sums=aligned_zeros((max(-(-rows // chunk_rows), cells.blocks), state.PARTIAL_SUMS), np.float64),
            observed=with_slopes(cells, multipliers=not self.design.loss.smooth),
            bounded=_no_cells(cells),
        )

    @property
    def x(self) -> Array:
        x: Array = self.work.vectors[state.X]
        return x

    @property
    def factors(self) -> Array:
        return self.x[:, self.columns]

    @property
    def weights(self) -> Array:
        weights: Array = self.by_row[state.WEIGHT]
        return weights

    def descend(self, rounds: int) -> None:
        board = np.zeros(BOARD_SIZE, np.int64)
        try:
            self.pool.start(partial(descend, self.work, board, -1), self.work.observed.blocks - 1)
            descend(self.work, board, rounds)
        finally:
            board[POSTED] = CLOSED

    def resize(self, rank: int, dtype: DTypeLike) -> None:
        """Keep the point, in wider or more precise memory. The problem must be posed again."""
        x, slopes = self.x[:, : self.first + min(rank, self.rank)].copy(), self.work.observed.slopes
        del self.work
        self._allocate(rank, dtype)
        self.x[:, : x.shape[1]] = x
        if not self.design.loss.smooth:
            self.work.observed.slopes[:] = slopes

    def copy(self, rank: int) -> "Iterate":
        """The same point in memory of its own, for a `rank` that is at least as large."""
        other = Iterate(self.design, self.first > 0, rank, self.x.dtype, self.pool)
        other.x[:, : self.x.shape[1]], other.by_row[:], other.now["penalty"] = self.x, self.by_row, self.now["penalty"]
        if not self.design.loss.smooth:
            other.work.observed.slopes[:] = self.work.observed.slopes
        return other

    def norm(self, problem: Problem) -> float:
        """Of the factors as the last pass saw them, under another problem's weight sets."""
        lengths = self.by_row[state.LENGTH]
        return math.sqrt(math.prod(s.support(lengths[rows]) for s, rows in zip(problem.sets, self.sides, strict=True)))

    def row_ridge(self) -> Array:
        """Penalty * weight of the user's rows, fitted as a + b * count, and times each direction's weight.

        The line is exact for the trace norms.
        """
        rows = self.sides[self.design.transposed]
        counts, pulls = self.design.counts[rows], self.now["penalty"] * self.weights[rows]
        spread = counts - counts.mean()
        slope = min(max(spread @ pulls / max(spread @ spread, 1), 0), pulls.mean() / counts.mean())
        return np.outer([pulls.mean() - slope * counts.mean(), slope], self.work.by_column[0, state.NORM, self.columns])

    def pose(self, problem: Problem) -> None:
        """Set the problem. The point stays, and the weights as far as the new sets allow."""
        for index, (rows, weight_set) in enumerate(zip(self.sides, problem.sets, strict=True)):
            bounds = self.by_row[state.LOW : state.HIGH + 1, rows]
            if not (np.array_equal(bounds[0], weight_set.low) and np.array_equal(bounds[1], weight_set.high)):
                bounds[0], bounds[1], self.weights[rows] = weight_set.low, weight_set.high, weight_set.centre
            self.work.sides[index] = (weight_set.shape, weight_set.mass, self.work.sides[index]["level"], 0.0)
        self.centres = np.concatenate([weight_set.centre for weight_set in problem.sets])
        columns = self.work.by_column
        columns[:, state.FREE, self.columns] = columns[:, state.FACTOR, self.columns] = 1
        columns[:, state.NORM, self.columns] = 1 if problem.direction_weights is None else problem.direction_weights
        for side, ridge in enumerate(problem.ridges):
            columns[side, state.FREE, side], columns[side, state.RIDGE, side] = 1, min(ridge, _STRONGEST)
        if problem.frozen is not None:
            columns[problem.frozen, state.FREE] = columns[problem.frozen, state.RIDGE] = 0
        if problem.radius is None:
            self.now["radius"], self.now["penalty"] = -1, min(problem.penalty, _STRONGEST)
        else:
            self.now["radius"] = problem.radius
        if math.isinf(problem.gamma):
            self.work = self.work._replace(bounded=_no_cells(self.work.observed))
        self.now["gamma"], self.now["curvature"] = problem.gamma, self.design.loss.curvature
        # Weights gain from being renewed often; the entry bound's multipliers overshoot if they are.
        moving = problem.radius is not None or any(weight_set.shape != state.POINT for weight_set in problem.sets)
        self.now["steps_per_round"] = 3 if moving and math.isinf(problem.gamma) else 4
        self.now["stale"], self.now["curvature_due"], self.now["least_progress"] = True, 0, math.inf

    def _grams(self) -> list[Array]:
        """Each side's weighted Gram matrix. The sets' centres are mixed in, since rows of no weight use columns too."""
        weights = (self.weights + self.centres) / 2
        root = np.sqrt(weights / weights.max()).astype(self.x.dtype)[:, None]

        def gram(rows: slice) -> Array:
            scaled = self.factors[rows] * root[rows]
            return np.asarray((scaled.T @ scaled).astype(float) * weights.max())

        return self.pool.map(gram, self.sides) if self.x.size > 1 << 16 else [gram(rows) for rows in self.sides]

    def rotate(self) -> Array:
        """Turn the factors so that their weighted Gram matrix is diagonal, and return its diagonal, largest first.

        X and the norm stay as they are, but a diagonal preconditioner fits far better. Under a trace norm the values
        are the weighted singular values of X.
        """
        long, short = self._grams()
        values, turn = np.linalg.eigh((long + short) / 2)
        whole = np.eye(self.x.shape[1], dtype=self.x.dtype)
        whole[self.columns, self.columns] = turn[:, ::-1]
        if self.now["stale"] and not self.now["remembered"]:
            slots = state.X + 1
        elif len(whole) <= _TURN_HISTORY_UP_TO:
            slots = state.INVERSE
        else:
            slots, self.now["remembered"] = state.GRADIENT + 1, 0
        stacked = self.work.vectors[:slots].reshape(-1, len(whole))

        def apply(rows: slice) -> None:
            stacked[rows] = stacked[rows] @ whole

        self.pool.ranges(apply, len(stacked), (1 << 18) // len(whole))
        self.now["curvature_due"] = 0
        return values[::-1]

    def spare(self, share: float = 1e-4) -> int:
        """How many columns have died away, to under a `share` of the strongest. They are left last."""
        strengths = self.rotate()
        return int(np.count_nonzero(strengths <= share * strengths.max(initial=1e-3)))

    def typical_length(self, floor: float = 0.05) -> float:
        """The weighted mean of the rows' squared lengths, or `floor` if that is larger."""
        return max(float(self.weights @ self.by_row[state.LENGTH]) / 2, floor)

    def seed(self, first: int, length: float, rng: np.random.Generator) -> None:
        """Add noise to the factors' columns from `first` on. Zero is a saddle point, which descent cannot leave.

        On all columns, it would have the squared `length`.
        """
        block = self.factors[:, first:]
        block += (rng.random(block.shape, np.float32) - 0.5) * math.sqrt(12 * length / max(self.rank, 1))
        self.now["remembered"], self.now["stale"] = 0, True


def with_slopes(cells: Cells, multipliers: bool) -> Cells:
    """The same cells with buffers of their own. Pages that are never written take no memory."""
    size, dtype = len(cells.values), cells.values.dtype
    return cells._replace(slopes=np.zeros(size, dtype), anchors=np.zeros(size if multipliers else 0, dtype))


def _no_cells(like: Cells) -> Cells:
    return Cells(0, 0.0, *(array[:0] for array in like[2:]))

"""The solver's current point: factors, offsets and multipliers, in the memory that the kernels work in."""

import math
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from ..kernels import products, workspace
from ..kernels.arrays import LANES, Array, aligned_zeros, padded
from ..kernels.board import BOARD_SIZE, CLOSED, POSTED
from ..kernels.descent import ASSIST, DESCEND, EVALUATE, run
from ..kernels.sweep import Cells
from ..objective.problem import Problem
from ..support.memory import require_memory
from ..support.threads import ThreadPool
from .design import Design
from .singular import singular_turns

_CHUNK = 4096
"""Entries of a vector that one thread takes at a time."""

_WORTH_ASKING = 1 << 27
"""The bytes from which the system is asked whether it has them. Tuning makes many small copies."""

_STRONGEST = 1e14
"""A penalty or ridge that already gives zero, and whose square float32 can still hold."""

_NEW_COLUMNS = 0.1
"""The strength of columns that are added or revived, relative to those in use."""
_DEAD = 1e-4
"""The strength, relative to the strongest, under which a direction has died."""

_TURN_HISTORY_UP_TO = 32
"""For wider factors, turning the L-BFGS history costs more than losing it."""


class Iterate:
    """Columns of `x`: two for the offsets if there are any, `rank` for the factors, and zeros up to a whole vector.

    Outside the kernels, only this class and the sampler's `Chain` change the workspace's records.
    Others read `progress` and the properties.
    """

    def __init__(self, design: Design, offsets: bool, rank: int, dtype: DTypeLike, pool: ThreadPool) -> None:
        self.design, self.pool = design, pool
        self.first = 2 if offsets else 0
        self.sides = (slice(0, design.long), slice(design.long, design.long + design.short))
        self.by_row = np.zeros((workspace.ROW_FIELDS + LANES, design.long + design.short))[: workspace.ROW_FIELDS]
        """Kernels read whole vectors, and so a little past its end."""
        self.by_row[workspace.COUNT] = design.counts
        self._records = [np.zeros(1, kind) for kind in workspace.RECORDS]
        self._settings, self._multipliers, self.progress, self._memory, *_ = (record[0] for record in self._records)
        self._settings["long"], self._settings["loss"], self._settings["kinked"] = (
            design.long,
            design.loss.kind,
            not design.loss.smooth,
        )
        self._allocate(rank, dtype)
        if offsets:
            self.x[self.sides[0], 1] = self.x[self.sides[1], 0] = 1

    def _allocate(self, rank: int, dtype: DTypeLike) -> None:
        rows, width = self.by_row.shape[1], padded(max(self.first + rank, 1))
        self.rank, self.columns = rank, slice(self.first, self.first + rank)
        self._settings["chunk_rows"] = chunk_rows = max(_CHUNK // width, 1)
        self._memory["remembered"], self._memory["stale"] = 0, True
        cells = self.design.cells(dtype)
        # In one allocation, the copies share the vectors' huge pages.
        short, slots = self.design.short, workspace.SLOTS
        shape = slots * rows + (cells.copies - 1) * short, width
        if (size := math.prod(shape) * np.dtype(dtype).itemsize) > _WORTH_ASKING:
            rows_and_cols = "{:,} x {:,}".format(*self.design.oriented(self.design.long, short))
            require_memory(size, f"a fit of rank {rank} to {rows_and_cols}", "lower the rank")
        memory = aligned_zeros(shape, dtype)
        self.work = workspace.Workspace(
            **dict(zip(workspace.Workspace._fields, self._records, strict=False)),
            sides=np.zeros(2, workspace.SIDE),
            vectors=memory[: slots * rows].reshape(slots, rows, width),
            copies=memory[slots * rows :].reshape(-1, short, width),
            by_row=self.by_row,
            by_column=aligned_zeros((2, workspace.COLUMN_FIELDS, width), dtype),
            history=np.zeros((workspace.HISTORY_ROWS, workspace.PAIRS)),
            sums=aligned_zeros((max(-(-rows // chunk_rows), cells.blocks), workspace.PARTIAL_SUMS), np.float64),
            observed=with_slopes(cells, multipliers=not self.design.loss.smooth),
            bounded=_no_cells(cells),
        )

    @property
    def x(self) -> Array:
        x: Array = self.work.vectors[workspace.X]
        return x

    @property
    def factors(self) -> Array:
        """The columns of `x` that make X, for both sides."""
        return self.x[:, self.columns]

    @property
    def weights(self) -> Array:
        """Each row's and each column's weight in the norm."""
        weights: Array = self.by_row[workspace.WEIGHT]
        return weights

    @property
    def penalty(self) -> float:
        """The given one, or under a radius its multiplier, which starts from what is set here."""
        return float(self._multipliers["penalty"])

    @penalty.setter
    def penalty(self, value: float) -> None:
        self._multipliers["penalty"] = value

    @property
    def passes(self) -> int:
        return int(self.progress["passes"])

    @property
    def passes_left(self) -> int:
        return int(self._settings["max_passes"]) - self.passes

    @property
    def steps_per_round(self) -> int:
        return int(self._settings["steps_per_round"])

    def begin(self, max_passes: int, passes: int = 0) -> None:
        """Start a descent on a new problem, counting from `passes`."""
        self.progress["passes"], self._settings["max_passes"], self._memory["remembered"] = passes, max_passes, 0

    def descend(self, rounds: int, enough: float) -> None:
        """Make `rounds` rounds, or fewer if one gains less than `enough` or the passes run out."""
        self._settings["enough"], self.progress["gain"] = enough, math.inf
        self._lead(DESCEND, rounds)

    def evaluate(self) -> None:
        """Make a pass that leaves the data's gradient and the slopes in the workspace."""
        self._lead(EVALUATE, 0)

    def _lead(self, role: int, rounds: int) -> None:
        board = np.zeros(BOARD_SIZE, np.int64)
        try:
            self.pool.start(partial(run, self.work, board, ASSIST, 0), self.work.observed.blocks - 1)
            run(self.work, board, role, rounds)
        finally:
            board[POSTED] = CLOSED

    def moved(self, levels: tuple[float, float]) -> None:
        """After the factors have been set from outside: measure the rows, and forget what L-BFGS knew."""
        self._memory["remembered"], self._memory["stale"], self._memory["curvature_due"] = 0, True, 0
        self.work.sides["level"] = levels
        charges = self.work.by_column[0, workspace.NORM]
        products.lengths(self.x, charges, self.by_row[workspace.LENGTH])

    def bound(self, cells: Cells) -> None:
        """Hold these cells to the entry bound, in place of those so far."""
        self.work, self._memory["curvature_due"] = self.work._replace(bounded=cells), 0

    def resize(self, rank: int, dtype: DTypeLike) -> None:
        """Keep the point, in wider or more precise memory. The problem must be posed again."""
        x, slopes = self.x[:, : self.first + min(rank, self.rank)].copy(), self.work.observed.slopes
        del self.work
        self._allocate(rank, dtype)
        self.x[:, : x.shape[1]] = x
        if not self.design.loss.smooth:
            self.work.observed.slopes[:] = slopes

    def copy(self, rank: int) -> Iterate:
        """The same point in memory of its own, with columns added or the last ones dropped to reach `rank`."""
        other = Iterate(self.design, self.first > 0, rank, self.x.dtype, self.pool)
        kept = slice(self.first + min(rank, self.rank))
        other.x[:, kept], other.by_row[:], other.penalty = self.x[:, kept], self.by_row, self.penalty
        if not self.design.loss.smooth:
            other.work.observed.slopes[:] = self.work.observed.slopes
        return other

    def norm(self, problem: Problem) -> float:
        """Of the factors as the last pass saw them, under another problem's weight sets."""
        lengths = self.by_row[workspace.LENGTH]
        return math.sqrt(math.prod(s.support(lengths[rows]) for s, rows in zip(problem.sets, self.sides, strict=True)))

    def row_ridge(self) -> Array:
        """Penalty * weight of the user's rows, fitted as a + b * count, and times each direction's weight.

        The line is exact for the trace norms.
        """
        rows = self.sides[self.design.transposed]
        counts, pulls = self.design.counts[rows], self._multipliers["penalty"] * self.weights[rows]
        spread = counts - counts.mean()
        slope = min(max(spread @ pulls / max(spread @ spread, 1), 0), pulls.mean() / counts.mean())
        return np.outer(
            [pulls.mean() - slope * counts.mean(), slope], self.work.by_column[0, workspace.NORM, self.columns]
        )

    def pose(self, problem: Problem) -> None:
        """Set the problem. The point stays, and the weights as far as the new sets allow."""
        for index, (rows, weight_set) in enumerate(zip(self.sides, problem.sets, strict=True)):
            bounds = self.by_row[workspace.LOW : workspace.HIGH + 1, rows]
            if not (np.array_equal(bounds[0], weight_set.low) and np.array_equal(bounds[1], weight_set.high)):
                bounds[0], bounds[1], self.weights[rows] = weight_set.low, weight_set.high, weight_set.centre
            self.work.sides[index] = (weight_set.shape, weight_set.mass, self.work.sides[index]["level"], 0.0)
        self.centres = np.concatenate([weight_set.centre for weight_set in problem.sets])
        columns = self.work.by_column
        columns[:, workspace.FREE, self.columns] = columns[:, workspace.FACTOR, self.columns] = 1
        columns[:, workspace.NORM, self.columns] = 1 if problem.direction_weights is None else problem.direction_weights
        sizes = 1.0 if problem.direction_sizes is None else problem.direction_sizes
        columns[:, workspace.SIZE, self.columns], columns[:, workspace.PER_SIZE, self.columns] = sizes, 1 / sizes
        for side, ridge in enumerate(problem.ridges):
            columns[side, workspace.FREE, side], columns[side, workspace.RIDGE, side] = 1, min(ridge, _STRONGEST)
        if problem.frozen is not None:
            columns[problem.frozen, workspace.FREE] = columns[problem.frozen, workspace.RIDGE] = 0
        self._settings["constrained"], self._settings["radius"] = problem.radius is not None, problem.radius or 0.0
        if problem.radius is None:
            self.penalty = min(problem.penalty, _STRONGEST)
        if math.isinf(problem.gamma):
            self.work = self.work._replace(bounded=_no_cells(self.work.observed))
        self._settings["gamma"], self._multipliers["curvature"] = problem.gamma, self.design.loss.curvature
        # Weights gain from being renewed often; the entry bound's multipliers overshoot if they are.
        moving = problem.radius is not None or any(weight_set.shape != workspace.POINT for weight_set in problem.sets)
        self._settings["steps_per_round"] = 3 if moving and math.isinf(problem.gamma) else 4
        self._memory["stale"], self._memory["curvature_due"], self.progress["least_gain"] = True, 0, math.inf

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
        if self._memory["stale"] and not self._memory["remembered"]:
            slots = workspace.X + 1
        elif len(whole) <= _TURN_HISTORY_UP_TO:
            slots = workspace.INVERSE
        else:
            slots, self._memory["remembered"] = workspace.GRADIENT + 1, 0
        stacked = self.work.vectors[:slots].reshape(-1, len(whole))

        def apply(rows: slice) -> None:
            stacked[rows] = stacked[rows] @ whole

        self.pool.ranges(apply, len(stacked), (1 << 18) // len(whole))
        self._memory["curvature_due"] = 0
        return values[::-1]

    def balance(self) -> Array:
        """Make the two factors the roots of X's weighted singular value decomposition, and return its values.

        Unlike `rotate`, this needs no penalty to have made the two sides alike, and resolves the weakest directions.
        """
        long, short = self._grams()
        *turns, strengths = singular_turns(long, short, self.rank)
        for rows, turn in zip(self.sides, turns, strict=True):
            self.factors[rows] = self.factors[rows] @ turn.astype(self.x.dtype)
        self._memory["remembered"], self._memory["stale"] = 0, True
        return strengths

    def spare(self, share: float = _DEAD) -> int:
        """How many columns have died away, to under a `share` of the strongest. They are left last."""
        return _under(self.rotate(), share)

    def has_spare(self) -> bool:
        """Whether `spare` would find any. It turns nothing, so L-BFGS keeps its history."""
        long, short = self._grams()
        return _under(np.linalg.eigvalsh((long + short) / 2), _DEAD) > 0

    def typical_length(self, floor: float = 0.05) -> float:
        """The weighted mean of the rows' squared lengths, or `floor` if that is larger."""
        return max(float(self.weights @ self.by_row[workspace.LENGTH]) / 2, floor)

    def seed(self, first: int, length: float, rng: np.random.Generator) -> None:
        """Add noise to the factors' columns from `first` on. Zero is a saddle point, which descent cannot leave.

        On all columns, it would have the squared `length`.
        """
        block = self.factors[:, first:]
        block += (rng.random(block.shape, np.float32) - 0.5) * math.sqrt(12 * length / max(self.rank, 1))
        self._memory["remembered"], self._memory["stale"] = 0, True

    def sow(self, first: int, rng: np.random.Generator) -> None:
        """Seed the columns from `first` on, weakly next to those in use."""
        self.seed(first, _NEW_COLUMNS * self.typical_length(), rng)

    def revive(self, rng: np.random.Generator) -> bool:
        """Give the directions that have died a fresh start, and say whether there were any."""
        if spare := 0 if self.design.units.constant else self.spare():
            self.sow(self.rank - spare, rng)
        return spare > 0


def _under(strengths: Array, share: float) -> int:
    return int(np.count_nonzero(strengths <= share * strengths.max(initial=1e-3)))


def with_slopes(cells: Cells, multipliers: bool) -> Cells:
    """The same cells with buffers of their own. Pages that are never written take no memory."""
    size, dtype = len(cells.values), cells.values.dtype
    return cells._replace(slopes=np.zeros(size, dtype), anchors=np.zeros(size if multipliers else 0, dtype))


def _no_cells(like: Cells) -> Cells:
    return Cells(0, 1, 0.0, *(array[:0] for array in like[3:]))

"""Training data as the solver wants it: no empty rows, the long side first, values of unit scale, cells in tiles."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from ..data import labels
from ..data.columns import ColumnScales
from ..data.observations import Observations
from ..kernels import indexing
from ..kernels.arrays import LANES, Array
from ..kernels.rows import Batches
from ..kernels.sweep import LONGEST_SEGMENT, Cells
from ..objective.losses import Loss
from ..support.errors import InputError
from .batches import row_batches

_LEAST_BLOCK, _LARGE_BLOCK = 80_000, 1_500_000
"""The cells that make a row block worth a thread; and those that it needs if there are to be more than 16."""
_SEGMENT, _COPIED = 20, 64
"""The cells that a segment should keep, and that there must be for each row of the gradient's further copies."""


def block_counts(cells: int, long: int, short: int) -> tuple[int, int]:
    """Row blocks and column blocks. Both are powers of 2, and depend on the data alone.

    Each row block can have a thread. Column blocks fit smaller caches, but shorten the segments. Where there are fewer
    of them than row blocks, copies of the short side's gradient make up for it, and those have to be added up.
    """
    if cells < 20_000:
        return 1, 1
    copies = _power_of_two(1 + cells / short / _COPIED)
    cols = max(_power_of_two(min(cells / long / _SEGMENT, math.sqrt(cells / 10_000), short, 16)), 2 // copies)
    threads = _power_of_two(min(cells / _LEAST_BLOCK, max(cells / _LARGE_BLOCK, 16), cols * copies))
    return max(threads, cols, 2), cols


def _power_of_two(most: float) -> int:
    return 1 << int(math.log2(max(most, 1)))


def tile(
    triples: tuple[Array, Array, Array],
    places: tuple[Array, Array, Array],
    row_bounds: Array,
    dtype: DTypeLike,
    shift: float = 0.0,
    scale: float = 1.0,
) -> Cells:
    """Lay out (row, column, value) triples, with no room yet for slopes or anchors.

    `places` gives each row's and each column's position in the factors, and each column's block. Row block b holds
    the positions from `row_bounds[b]` to the next bound.
    """
    size, blocks, long = len(triples[0]), int(places[2].max()) + 1, int(row_bounds[-1])
    places = (places[0], places[1], places[2].astype(np.int64) * long)
    runs = np.zeros(blocks * long, np.int32)
    indexing.count_runs(triples[0], triples[1], places[0], places[2], runs)
    most = min(size, len(runs)) + size // LONGEST_SEGMENT + 1
    starts, rows, firsts = np.empty(most + 1, np.int32), np.empty(most, np.int32), np.empty(len(runs) + 1, np.int32)
    segments = indexing.cut_segments(runs, long, LONGEST_SEGMENT, starts, rows, firsts)
    cols, values = np.zeros(size + LANES, np.uint32), np.zeros(size + LANES, dtype)
    indexing.fill_runs(triples, places, shift, scale, runs, cols, values)
    tile_starts = firsts[np.append(np.add.outer(np.arange(blocks) * long, row_bounds[:-1]), len(runs))]
    layout = len(row_bounds) - 1, (len(row_bounds) - 1) // blocks
    return Cells(*layout, 0.0, tile_starts, starts[: segments + 1], rows[:segments], cols, values, *[values[:0]] * 2)


@dataclass(frozen=True, kw_only=True)
class Units:
    """How the solver's numbers, which are of order 1, stand to the user's."""

    loss: Loss
    mean: float
    scale: float
    """Of X and the offsets: the values' spread, or a 1-bit link's noise."""
    contrast: float = 1.0
    """How much the values differ from each other, in that unit. Small if a large mean was left in."""
    constant: bool = False
    """Whether every value equals the mean, so that there is nothing to fit."""

    @classmethod
    def of(cls, train: Observations, loss: Loss, centred: bool, noise: float) -> Units:
        """For these values: about their best constant if `centred`, and otherwise about 0."""
        if loss.binary:
            labels.require_two_classes(train.values)
        mean = loss.best_constant(train.values) if centred else 0.0
        if loss.binary:
            return cls(loss=loss, mean=mean * noise, scale=noise)
        if not (scale := _spread(train.values, mean)):
            return cls(loss=loss, mean=mean, scale=1.0, constant=True)
        contrast = 1.0 if centred else min(_spread(train.values, float(train.values.mean())) / scale, 1.0)
        return cls(loss=loss, mean=mean, scale=scale, contrast=max(contrast, 1e-7))

    @property
    def objective(self) -> float:
        """The solver's objective times this is the user's. So it is with `penalty` and `ridge`."""
        return float(self.scale**self.loss.degree)

    @property
    def penalty(self) -> float:
        return self.objective / self.scale

    @property
    def ridge(self) -> float:
        return self.objective / self.scale**2


class Design:
    """Everything about a training set that every penalty and weight set can share.

    With `scales`, `train` is what they made of the observations that were `given`.
    """

    def __init__(
        self, train: Observations, units: Units, scales: ColumnScales | None = None, given: Observations | None = None
    ) -> None:
        self.train, self.units, self.loss = train, units, units.loss
        self.scales, self.given = scales, given or train
        counts = [train.row_counts, train.col_counts]
        self.transposed = bool(np.count_nonzero(counts[0]) < np.count_nonzero(counts[1]))
        long_counts, short_counts = counts[::-1] if self.transposed else counts
        long = np.flatnonzero(long_counts)
        popular = np.argsort(-short_counts, kind="stable")[: np.count_nonzero(short_counts)]
        row_blocks, blocks = block_counts(len(train), len(long), len(popular))
        # Dealing the columns out by popularity gives each block the same size and nearly the same work.
        dealt = np.arange(len(popular)) % (2 * blocks)
        dealt = np.minimum(dealt, 2 * blocks - 1 - dealt)
        order = np.argsort(dealt, kind="stable")
        self.codes = (long, popular[order])
        """For each side, long then short, the code in `train` of each row of the factors."""
        self.long, self.short = len(long), len(popular)
        self.counts = np.concatenate([long_counts[long], short_counts[self.codes[1]]])
        self.short_blocks = dealt[order]
        shares = np.arange(row_blocks) * len(train) / row_blocks
        self.row_bounds = np.append(np.searchsorted(np.cumsum(long_counts[long]), shares, "right"), self.long)

        blank = self.long + self.short
        self.places = (
            np.full(len(long_counts) + 1, blank, np.int32),
            np.full(len(short_counts) + 1, blank + 1, np.int32),
        )
        """For each side, each code's row of the factors. Codes with no observations, and one more for unknown ids,
        point past the last row."""
        self.places[0][long] = np.arange(self.long)
        self.places[1][self.codes[1]] = self.long + np.arange(self.short)
        self._cells: dict[np.dtype[np.generic], Cells] = {}

    @classmethod
    def of(cls, given: Observations, loss: Loss, *, centred: bool, noise: float, standardize: bool) -> Design:
        """The design of a whole training set, in units of its own."""
        scales = ColumnScales.of(given) if standardize else None
        train = given if scales is None else scales.standardized(given)
        return cls(train, Units.of(train, loss, centred, noise), scales, given)

    def part(self, given: Observations) -> Design:
        """The design of some of the observations, in the same units. Its columns' scales owe nothing to the rest."""
        if given is self.given:
            return self
        scales = self.scales and ColumnScales.of(given)
        return Design(given if scales is None else scales.standardized(given), self.units, scales, given)

    @property
    def base(self) -> float:
        """The constant that the kernels add to every entry. Real values have it taken off instead."""
        return self.units.mean / self.units.scale if self.loss.binary else 0.0

    def oriented[T](self, rows: T, cols: T) -> tuple[T, T]:
        """From (rows, columns) to (long side, short side), and back."""
        return (cols, rows) if self.transposed else (rows, cols)

    def placed(self) -> tuple[Array, Array, Array]:
        """Each cell's two rows of the factors, the long side's first, and its real value in the solver's units."""
        codes, units = self.oriented(self.train.row_codes, self.train.col_codes), self.units
        long, short = (places[side] for places, side in zip(self.places, codes, strict=True))
        return long, short, (self.train.values - units.mean) / units.scale

    @cached_property
    def batches(self) -> Batches:
        """Real values, laid out for solving the long side's rows."""
        rows, cols, values = self.placed()
        return row_batches(rows, cols - self.long, values, self.short)

    def cells(self, dtype: DTypeLike) -> Cells:
        """The tiles, in this precision."""
        if (key := np.dtype(dtype)) not in self._cells:
            values = self.train.values
            if self.loss.binary:  # 0/1 or -1/+1 become -1/+1
                shift, scale = (0.0, 1.0) if values.min() < 0 else (0.5, 2.0)
            else:
                shift, scale = self.units.mean, 1 / self.units.scale
            blocks = np.zeros(len(self.places[1]), np.int32)
            blocks[self.codes[1]] = self.short_blocks
            triples = (*self.oriented(self.train.row_codes, self.train.col_codes), values)
            cells = tile(triples, (*self.places, blocks), self.row_bounds, key, shift, scale)
            self._cells[key] = cells._replace(base=self.base)
        return self._cells[key]


def _spread(values: Array, centre: float) -> float:
    """The root mean square about `centre`."""
    squares = 0.0
    for start in range(0, len(values), 1 << 15):
        block = values[start : start + (1 << 15)] - centre
        squares += float(np.einsum("i,i", block, block))
    if not squares < 1e200 or (squares < 1e-200 and (values != centre).any()):
        raise InputError("the values are too large or too small to fit: rescale them to between 1e-90 and 1e90")
    return math.sqrt(squares / len(values))

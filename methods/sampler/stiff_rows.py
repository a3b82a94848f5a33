"""Exact draws for the rows that Langevin steps cannot move.

Steps are as short as a row's best determined coordinates need. If the noise is small and the row has few cells, some
mixtures of those coordinates are all but undetermined, and would stay where they began. That is so for a row with two
blanks in a table that has a column of totals.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..data.observations import grouped
from ..kernels.arrays import Array
from ..kernels.conditional import RowCells, draw_rows
from .chain import Chain

_ROWS_IN_A_PART = 2048


class StiffRows:
    """Works on the rows that `Chain.stiff` marks, which depends on all else but the row itself."""

    def __init__(self, chain: Chain) -> None:
        self.chain, self.variances = chain, np.zeros(len(chain.x))
        """For each row, the mean variance of its entries that the last draw showed. 0 if it was not drawn."""

    def draw(self) -> None:
        """A Gibbs step of the chain."""
        chain, self.variances[:] = self.chain, 0
        for side, rows in self._rows():
            before, others = chain.x[rows], chain.x[chain.sides[1 - side]].astype(float)
            self._set(chain.x, side, rows, chain.rng.standard_normal((len(rows), chain.rank + 1)))
            jumps = chain.x[rows] - before
            self.variances[rows] = np.abs(np.einsum("ik,ik->i", jumps @ (others.T @ others), jumps)) / (2 * len(others))

    def centred(self, x: Array) -> Array:
        """A mean of the chain's points, whose stiff rows are set to their means given the other side."""
        for side, rows in self._rows():
            self._set(x, side, rows, np.zeros((len(rows), self.chain.rank + 1)))
        return x

    def _rows(self) -> Iterator[tuple[int, Array]]:
        for side, span in enumerate(self.chain.sides):
            if len(rows := np.flatnonzero(self.chain.stiff[span])):
                yield side, span.start + rows

    def _set(self, x: Array, side: int, rows: Array, deviates: Array) -> None:
        chain, cells, size = self.chain, self._cells, deviates.shape[1]
        model = chain.free[side], chain.levels, chain.precisions[side], chain.prior_means

        def part(span: slice) -> None:
            draw_rows(cells, rows[span], *model, deviates[span], np.empty((size + 2, size)), x)

        chain.pool.ranges(part, len(rows), _ROWS_IN_A_PART)

    @cached_property
    def _cells(self) -> RowCells:
        design = self.chain.design
        long, short, values = design.placed()
        _, others, values = grouped(np.r_[long, short], np.r_[short, long], np.tile(values, 2), len(design.counts))
        return RowCells(np.append(0, np.cumsum(design.counts)), others, values)

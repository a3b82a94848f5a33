"""What goes into a peer and what comes out: triples of positions, and factors."""

from dataclasses import dataclass

import numpy as np

from ...methods.data.observations import Observations
from ...methods.kernels.arrays import Array

_BLOCK = 4096
"""Cells predicted at a time, so that the gathered factors stay in cache."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Triples:
    """Observed cells by position, in any order."""

    rows: Array
    cols: Array
    values: Array
    shape: tuple[int, int]

    @classmethod
    def of(cls, data: Observations, order: Array | slice = slice(None)) -> Triples:
        """The observations' cells, in that `order`."""
        return cls(rows=data.row_codes[order], cols=data.col_codes[order], values=data.values[order], shape=data.shape)

    def counts(self) -> tuple[Array, Array]:
        """Of each row's and of each column's cells."""
        return np.bincount(self.rows, minlength=self.shape[0]), np.bincount(self.cols, minlength=self.shape[1])


@dataclass(frozen=True, kw_only=True, eq=False)
class Factors:
    """The matrix `mean + row_offsets[:, None] + col_offsets + left @ right.T`."""

    left: Array
    right: Array
    mean: float = 0.0
    row_offsets: Array | None = None
    col_offsets: Array | None = None

    def __call__(self, rows: Array, cols: Array) -> Array:
        """Entries in float64. Position -1 is a row or column with no data, whose factor and offset are zero."""
        entries = np.empty(len(rows))
        for start in range(0, len(rows), _BLOCK):
            block = slice(start, start + _BLOCK)
            left, right = self.left.take(rows[block], axis=0), self.right.take(cols[block], axis=0)
            entries[block] = np.einsum("ik,ik->i", left, right, dtype=np.float64)
        entries[(rows < 0) | (cols < 0)] = 0.0
        for offsets, positions in ((self.row_offsets, rows), (self.col_offsets, cols)):
            if offsets is not None:
                entries += np.append(offsets, 0.0)[positions]
        return entries + self.mean

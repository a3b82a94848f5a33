"""What goes into a peer and what comes out: triples of positions, and factors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from ...methods.data.observations import Observations
from ...methods.kernels.arrays import Array

_BLOCK = 4096
"""Cells predicted at a time, so that the gathered factors stay in cache."""

_DENSE = 8
"""Where one cell in so many of some rows and columns is asked for, their matrix product is quicker than gathering."""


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


@dataclass(frozen=True, kw_only=True, eq=False)
class Samples:
    """A sampler's draws of factors. An entry is the mean over the draws of `link(draw, left[draw] @ right[draw].T)`.

    Each draw has one more row at its end, for the position -1: a row or column with no data.
    """

    left: Sequence[Array]
    right: Sequence[Array]
    link: Callable[[int, Array], Array]

    def __call__(self, rows: Array, cols: Array) -> Array:
        """Entries in float64."""
        rows, cols, total = rows % len(self.left[0]), cols % len(self.right[0]), np.zeros(len(rows))
        (some_rows, row_places), (some_cols, col_places) = (np.unique(at, return_inverse=True) for at in (rows, cols))
        places, dense = row_places * len(some_cols) + col_places, len(some_rows) * len(some_cols) <= _DENSE * len(rows)
        for draw, (left, right) in enumerate(zip(self.left, self.right, strict=True)):
            if dense:
                scores = (left[some_rows] @ right[some_cols].T).take(places).astype(float)
            else:
                scores = Factors(left=left, right=right)(rows, cols)
            total += self.link(draw, scores)
        return total / len(self.left)


def log_odds(chances: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    """Margins from probabilities, finite even where one has rounded to 0 or 1."""
    return lambda rows, cols: np.asarray(logit(chances(rows, cols).clip(1e-12, 1 - 1e-12)))

"""Columns in different units: telling that they may be, and putting them on one scale."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .kernels import indexing
from .observations import Observations

_UNLIKE = 3.0
"""Columns whose deviations differ by this factor may be in different units. Films' ratings stay within 2.5."""

_CHANCE = 0.01
"""How often sampling alone may push some column's deviation outside the interval that it is given."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ColumnScales:
    """Each column's count, mean and standard deviation. A constant or empty column has a deviation of 0."""

    counts: Array
    means: Array
    deviations: Array

    @classmethod
    def of(cls, cells: Observations) -> ColumnScales:
        """Measure the columns of `cells`."""
        counts, (firsts, sums, squares) = cells.col_counts, np.zeros((3, cells.shape[1]))
        firsts[:] = np.nan
        indexing.moments(cells.col_codes, cells.values, firsts, sums, squares)
        shifts = sums / np.maximum(counts, 1)
        deviations = np.sqrt(np.maximum(squares - sums * shifts, 0) / np.maximum(counts - 1, 1))
        means = firsts + shifts
        return cls(counts=counts, means=np.where(counts > 0, means, np.nanmedian(means)), deviations=deviations)

    @property
    def unlike(self) -> bool:
        """Whether two columns differ in spread by more than ratings do, and by more than sampling explains."""
        from scipy.special import chdtri

        varied = self.deviations > 0
        if np.count_nonzero(varied) < 2:
            return False
        freedom, which = np.unique(self.counts[varied] - 1, return_inverse=True)
        tail = _CHANCE / np.count_nonzero(varied)
        low, high = (self.deviations[varied] * np.sqrt(freedom / chdtri(freedom, q))[which] for q in (tail, 1 - tail))
        return bool(low.max() > _UNLIKE * high.min())

    @property
    def inverses(self) -> Array:
        """One over each deviation, and 0 for a constant column, which has no scale."""
        return np.asarray(1 / np.where(self.deviations > 0, self.deviations, np.inf))

    def standardized(self, cells: Observations) -> Observations:
        """Cells of the measured matrix, in deviations from their column's mean."""
        values = (cells.values - self.means[cells.col_codes]) * self.inverses[cells.col_codes]
        return cells.with_values(values)

"""Columns in different units: telling that they may be, and putting them on one scale."""

from dataclasses import dataclass

import numpy as np

from ..kernels import indexing
from ..kernels.arrays import Array
from ..support.errors import InputError
from .observations import Observations, grouped

_UNLIKE = 2.2
"""Columns whose deviations differ by this factor may be in different units. Films' ratings stay within 1.9."""

_OTHER_SCALE = 20
"""Spreads from a column's level."""

TELLING_COUNT = 5
"""The observations from which a column can be judged by itself."""

_CHANCE = 0.03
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

    @classmethod
    def if_unlike(cls, cells: Observations) -> ColumnScales | None:
        """The scales, if two columns differ in spread by more than ratings do, or than chance and outliers explain."""
        scales = cls.of(cells)
        if not _differ(scales.deviations, scales.counts):
            return None
        tamed = cls.of(_without_outliers(cells)).deviations
        return scales if _differ(np.where(tamed > 0, tamed, scales.deviations), scales.counts) else None

    @property
    def inverses(self) -> Array:
        """One over each deviation, and 0 for a constant column, which has no scale."""
        return np.asarray(1 / np.where(self.deviations > 0, self.deviations, np.inf))

    @property
    def telling_deviations(self) -> Array:
        """The deviations, with 0 for a column that has too few observations to be judged by itself."""
        return np.asarray(self.deviations * (self.counts >= TELLING_COUNT))

    def standardized(self, cells: Observations) -> Observations:
        """Cells of the measured matrix, in deviations from their column's mean."""
        values = (cells.values - self.means[cells.col_codes]) * self.inverses[cells.col_codes]
        return cells.with_values(values)

    def restored(self, values: Array, cols: Array) -> Array:
        """From deviations back to the units of the columns at the positions `cols`."""
        return np.asarray(self.means.take(cols, mode="clip") + self.deviations.take(cols, mode="clip") * values)


def require_near(cells: Observations, levels: Array, spreads: Array, whose: str) -> None:
    """Refuse values of which most, in all or in one column, are very far from their columns' `levels`.

    A column with a spread of 0 is not judged.
    """
    cols, size = cells.col_codes, cells.shape[1]
    far = np.abs(cells.values - levels[cols]) > np.where(spreads > 0, _OTHER_SCALE * spreads, np.inf)[cols]
    counts, judged = np.bincount(cols[far], minlength=size), cells.col_counts * (spreads > 0)
    if (odd := (2 * counts > judged) & ((judged >= TELLING_COUNT) | (2 * counts.sum() > judged.sum()))).any():
        at = (far & odd[cols]).argmax()
        raise InputError(
            f"these values are on another scale than {whose}: column '{cells.col_ids[cols[at]]}' has "
            f"{cells.values[at]:g}, where it was around {levels[cols[at]]:.3g}. Convert them, or fit anew"
        )


def _differ(deviations: Array, counts: Array) -> bool:
    from scipy.special import chdtri

    varied = deviations > 0
    if np.count_nonzero(varied) < 2:
        return False
    freedom, which = np.unique(counts[varied] - 1, return_inverse=True)
    tail = _CHANCE / np.count_nonzero(varied)
    low, high = (deviations[varied] * np.sqrt(freedom / chdtri(freedom, q))[which] for q in (tail, 1 - tail))
    return bool(low.max() > _UNLIKE * high.min())


def _without_outliers(cells: Observations) -> Observations:
    """Winsorised: each column's few highest and lowest values become the next ones."""
    cols, counts = cells.col_codes, cells.col_counts
    order = np.argsort(cells.values)
    keys = cols[order]
    *_, by_column = grouped(keys, keys, cells.values[order], len(counts))
    ends, cut = np.cumsum(counts), (counts + 15) // 20
    return cells.with_values(
        cells.values.clip(by_column[(ends - counts + cut)[cols]], by_column[(ends - 1 - cut)[cols]])
    )


def sign_limits(cells: Observations, *, by_column: bool) -> Array:
    """For each column, a lowest and a highest value that keep predictions to the signs that the data has.

    Where zero does not occur, the limit stops just short of it. Columns that share a unit share their limits.
    """
    values, size = cells.values, cells.shape[1]
    if by_column:
        lowest, highest = np.full(size, np.inf), np.full(size, -np.inf)
        np.minimum.at(lowest, cells.col_codes, values)
        np.maximum.at(highest, cells.col_codes, values)
        empty = cells.col_counts == 0
        lowest[empty], highest[empty] = values.min(), values.max()
    else:
        lowest, highest = np.full(size, values.min()), np.full(size, values.max())
    return np.array([_floor(lowest), -_floor(-highest)])


def _floor(lowest: Array) -> Array:
    return np.where(lowest >= 0, lowest / 100, -np.inf)

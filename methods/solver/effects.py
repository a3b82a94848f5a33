"""How much rows and columns differ in level, which sets the ridge on their offsets.

If a side's effects have variance t and the noise has variance s, the best ridge is s / t. Both are estimated from
the additive model `mean + u_i + v_j`. A holdout could not choose this ridge: it hardly matters between observed cells,
but it decides a block that is missing.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..data.observations import Observations
from ..kernels import indexing
from ..kernels.arrays import Array
from .design import Design

USUAL_RIDGE = 5.0
"""What suits star ratings under the squared loss. `Loss.ridge` is as strong for each other loss."""

_LEAST_NOISE = 1e-8
"""As a share of the values' variance. With no ridge at all, the offsets could not be certified."""

_SETTLED, _MOST_SWEEPS = 1.1, 100
"""Sweeps go on until neither ridge changes by this factor."""
_STARTING_SWEEPS = 4


@dataclass(frozen=True, kw_only=True)
class Effects:
    """Variances in the solver's units: of the rows' effects, of the columns', and of what the two leave over."""

    design: Design
    variances: tuple[float, float]
    noise: float
    offsets: tuple[Array, Array]
    """The rows' and the columns' fitted effects, by their codes."""

    @classmethod
    def of(cls, design: Design) -> Effects:
        """Fit each side's effects in turn with the other's held, and renew the variances from them."""
        train, (values, mean, scale) = design.train, _on_a_line(design)
        counts = train.row_counts, train.col_counts
        offsets, freedoms = [np.zeros(size) for size in train.shape], [0.0, 0.0]
        variances, noise = [1 / USUAL_RIDGE] * 2, 1.0
        for sweep in range(_MOST_SWEEPS):
            before = noise / np.array(variances)
            for side in (1, 0):
                own, (sums, squares) = offsets[side], _residuals(train, side, offsets, values, mean, scale)
                totals = sums + counts[side] * own
                variances[side] = _variance(totals, counts[side], noise, variances[side])
                shrunk = counts[side] + noise / variances[side]
                offsets[side], freedoms[side] = totals / shrunk, float((counts[side] / shrunk).sum())
                moves = offsets[side] - own
                squares -= float(moves @ (2 * sums - counts[side] * moves))
                noise = max(squares / max(len(train) - sum(freedoms), 1), _LEAST_NOISE)
            if sweep and np.abs(np.log(noise / np.array(variances) / before)).max() < math.log(_SETTLED):
                break
        unit = (scale if design.loss.binary else scale / design.units.scale) ** 2
        return cls(
            design=design,
            variances=(variances[0] * unit, variances[1] * unit),
            noise=noise * unit,
            offsets=(offsets[0] * unit**0.5, offsets[1] * unit**0.5),
        )

    def ridges(self, noise: float = math.inf) -> dict[str, float]:
        """A method's two parameters, in the user's units. `noise` is a smaller variance that a fuller model left."""
        units, noise = self.design.units, max(min(noise, self.noise), _LEAST_NOISE)
        # The loss stands for a likelihood. A squared loss omits its noise level, and an absolute one the root of it.
        # A label's variance is the slope of the logistic link, and so turns effects on a line into those on the link.
        factor = {2: 1.0, 1: noise**-0.5, 0: noise}[units.loss.degree] * units.loss.ridge / USUAL_RIDGE
        row, col = (factor * noise / variance * units.ridge for variance in self.variances)
        return {"offset_penalty": row, "col_offset_penalty": col}


def backfitted(design: Design, ridges: tuple[float, float]) -> list[Array]:
    """Nearly the rows' and the columns' offsets under the squared loss, in the solver's units: a start for it."""
    train, units = design.train, design.units
    counts, offsets = (train.row_counts, train.col_counts), [np.zeros(size) for size in train.shape]
    seen = [side > 0 for side in counts]
    for _ in range(_STARTING_SWEEPS):
        for side in (1, 0):
            sums = _residuals(train, side, offsets, train.values, units.mean, units.scale)[0]
            offsets[side] = (sums + counts[side] * offsets[side]) / (counts[side] + ridges[side])
        # Only the ridges resist moving a constant from one side to the other, which sweeps would do very slowly.
        pulls = ridges[0] * offsets[0].sum() - ridges[1] * offsets[1].sum()
        moved = pulls / (ridges[0] * np.count_nonzero(seen[0]) + ridges[1] * np.count_nonzero(seen[1]))
        offsets = [offsets[0] - moved * seen[0], offsets[1] + moved * seen[1]]
    return offsets


def _residuals(
    train: Observations, side: int, offsets: list[Array], values: Array, mean: float, scale: float
) -> tuple[Array, float]:
    """What the offsets leave of the centred, scaled values: its sums by one side's codes, and its sum of squares."""
    codes, sums = (train.row_codes, train.col_codes), np.zeros(train.shape[side])
    sides = codes[side], offsets[side], codes[1 - side], offsets[1 - side]
    return sums, indexing.residual_sums(*sides, values, mean, 1 / scale, sums)


def _on_a_line(design: Design) -> tuple[Array, float, float]:
    """The values to fit by least squares, their centre and their spread. Labels become -1 and +1."""
    values, units = design.train.values, design.units
    if units.loss.binary:
        values = np.where(values > 0, 1.0, -1.0)
        return values, float(values.mean()), float(values.std()) or 1.0
    if not units.loss.smooth:  # the absolute loss is chosen for its outliers, which would drown the effects
        left = values - _medians(values, design.train.col_codes, design.train.col_counts)
        left -= _medians(left, design.train.row_codes, design.train.row_counts)
        if left.any():
            reach = 3 * np.quantile(np.abs(left[left != 0]), 0.75)
            values = values - left + left.clip(-reach, reach)
            return values, units.mean, math.sqrt(np.mean((values - units.mean) ** 2)) or units.scale
    return values, units.mean, units.scale


def _medians(values: Array, codes: Array, counts: Array) -> Array:
    """For each value, the median of those with its code."""
    ordered, starts = values[np.lexsort((values, codes))], (np.cumsum(counts) - counts)[codes]
    return np.asarray((ordered[starts + (counts[codes] - 1) // 2] + ordered[starts + counts[codes] // 2]) / 2)


def _variance(totals: Array, counts: Array, noise: float, variance: float) -> float:
    """The variance of effects whose noisy sums are `totals`, by Fisher scoring from `variance`.

    It stays above half its own standard error, so that effects are not ruled out on little evidence.
    """
    seen = counts > 0
    blurs = noise / counts[seen]
    excess = (totals[seen] / counts[seen]) ** 2 - blurs
    for _ in range(3):
        weights = (variance + blurs) ** -2
        variance = max(float(weights @ excess / weights.sum()), 0.5 * math.sqrt(2 / weights.sum()))
    return variance

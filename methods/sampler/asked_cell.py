"""Counts the cell that is asked about as a part of its row's and its column's pattern.

Every cell that the chain has fitted was in the pattern. For a column with one or two raters, who they are is much of
its prior, and a prediction that left the next rater out would be of a kind that the chain never saw. What one more
cell changes is a shift of each row, and one more direction for each side, so the model stays a product of factors.
"""

import numpy as np

from ..kernels.arrays import Array
from .pattern import COUNT_POWER
from .priors import SidePrior

_SAMPLED = 256
"""Rows that are enough to tell how far one more cell moves each feature."""


def with_asked_cell(
    sides: list[Array], priors: list[SidePrior], shares: list[Array], variances: list[Array]
) -> list[Array]:
    """The `Average.sides`, shifted and with two more directions. `shares` and `variances` are as in a `Posterior`."""
    (long, long_weights, by_short), (short, short_weights, by_long) = (
        _one_more_cell(sides, priors[side], shares[side], variances[side][:, 0]) for side in (0, 1)
    )
    return [np.c_[long, long_weights, by_long], np.c_[short, by_short, short_weights]]


def _one_more_cell(sides: list[Array], prior: SidePrior, shares: Array, variances: Array) -> tuple[Array, Array, Array]:
    """One side's rows once shifted, and the two vectors whose product is the rest of the change in the entries."""
    rows, others, change = sides[prior.side], sides[1 - prior.side][:-1], _Change(prior)
    basis, (rare, their_rare) = prior.features.basis, (prior.chain.rare[side] for side in (prior.side, 1 - prior.side))
    effects = basis.T @ rows[:-1].astype(basis.dtype, copy=False)
    effects[:, 0] += prior.shift @ basis
    effects *= (shares * change.trust())[:, None]

    sources = change.sources(effects)
    by_other = sources[:, 0] + np.einsum("ik,ik->i", sources[:, 1:], others[:, 1:])
    by_other = np.append(by_other, by_other[their_rare].mean())
    shifts = np.vstack([change.shifts(effects), change.shifts(effects, rare, swapped=True).mean(axis=0)])
    weights = np.append(change.weights(), change.weights(rare, swapped=True).mean())

    # A row follows its prior mean as far as it is still as uncertain as its prior.
    follows = np.minimum(variances / variances[-1], 1).astype(rows.dtype)
    return rows + follows[:, None] * shifts, follows * weights, by_other


class _Change:
    """One more cell, in column j, changes the features of row i by `shifts[i] + weights[i] * sources[j]`.

    Those are given times a matrix of `effects`, for the rows `at`. If `swapped`, the cell takes the place of one of
    the row's own. That, on average over the rare rows, is what it does for an id with no observations.
    """

    def __init__(self, prior: SidePrior) -> None:
        self.features = features = prior.features
        self.counts = prior.chain.design.counts[prior.rows, None].astype(np.float32)
        self._growth = min(float(self.counts.var()), 1)  # where all counts are equal, the prior knows of no other
        self._usual = (features.scales.T @ features.sources)[0] / len(features.scales)

    def weights(self, at: Array | slice = slice(None), *, swapped: bool = False) -> Array:
        counts = self.counts[at]
        return counts**-COUNT_POWER if swapped else (counts + self._growth) ** (1 - COUNT_POWER) / (counts + 1)

    def sources(self, effects: Array, at: slice = slice(None)) -> Array:
        features, mixed = self.features, (self.features.mix[2:] @ effects).astype(np.float32)
        return np.asarray(features.sources[at] @ mixed * features.scales[at] - self._usual @ mixed)

    def shifts(self, effects: Array, at: Array | slice = slice(None), *, swapped: bool = False) -> Array:
        counts, weights = self.counts[at], self.weights(at, swapped=swapped)
        mixed = (self.features.mix @ effects).astype(np.float32)
        shifts: Array = self.features.basis[at] @ effects - mixed[0] - np.log1p(counts) * mixed[1]  # the cells' part
        shifts *= -1 / counts if swapped else weights * counts**COUNT_POWER - 1
        shifts += weights * (self._usual @ mixed[2:])
        return shifts if swapped else shifts + np.log1p(self._growth / (counts + 1)) * mixed[1]

    def trust(self) -> Array:
        """For each feature 1, or less if a cell moves it farther than rows differ in it, as in a full table."""
        (rows, size), others = self.features.basis.shape, len(self.features.scales)
        at, their_at = (slice(None, None, count // _SAMPLED + 1) for count in (rows, others))
        each = np.eye(size, dtype=np.float32)
        moves = np.mean(self.shifts(each, at) ** 2, axis=0)
        moves += np.mean(self.weights(at) ** 2) * np.mean(self.sources(each, their_at) ** 2, axis=0)
        return np.asarray(1 / np.maximum(rows * moves, 1))

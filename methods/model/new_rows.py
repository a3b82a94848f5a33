"""A Bayesian model's prior for a row, and the posterior of new rows under it, with the columns held fixed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..data.observations import Observations
from ..kernels.arrays import Array
from ..objective.losses import Loss
from ..support.threads import ThreadPool

_BLOCK = 1 << 20
"""Entries of the arrays that a batch of rows works on."""
_MOST_STEPS, _LONGEST_STEP, _SETTLED = 50, 3.0, 1e-7
"""Of Fisher scoring on labels. A step's length is the most that it moves a margin."""


@dataclass(frozen=True, kw_only=True, eq=False)
class RowPrior:
    """The normal prior on a row's offset and factors, with the covariance `root @ root.T`.

    A row that has seen the c columns J has the features `constant + log(1 + c) * by_count + sum of by_column[J] /
    c^count_power`, and its prior mean is `level + features @ effects`. No training row's features are longer than
    `longest`.
    """

    constant: Array
    by_count: Array
    by_column: Array
    count_power: float
    longest: float
    level: Array
    effects: Array
    root: Array

    def fits(self, cols: int, width: int) -> bool:
        """Whether it is for this many columns, and rows of this many numbers."""
        size, parts = len(self.constant), (self.by_count, self.by_column, self.level, self.effects, self.root)
        shapes = [(size,), (cols, size), (width,), (size, width), (width, self.root.shape[-1])]
        return [part.shape for part in parts] == shapes

    def means(self, cols: Array, real: Array) -> Array:
        """For rows with the columns `cols` where `real`. A pattern unlike any in training says less the odder it is."""
        counts = real.sum(axis=1, keepdims=True)
        features = self.constant + np.log1p(counts) * self.by_count
        features += np.einsum("rc,rck->rk", real / counts**self.count_power, self.by_column[cols])
        oddness = np.sum(features**2, axis=1, keepdims=True) / (self.longest**2 + 1e-300)
        return np.asarray(self.level + features / np.maximum(oddness, 1) @ self.effects)


def posterior_rows(
    prior: RowPrior,
    cells: Observations,
    columns: Array,
    bases: Array,
    noise: Array,
    loss: Loss,
    pool: ThreadPool,
) -> tuple[Array, Array]:
    """Each row's posterior mean, and the mean variance that this leaves in the cells that it has not seen.

    A cell of column j is `bases[j] + columns[j] . row`, with normal noise of variance `noise[j]`. If the `loss` has a
    link it is the margin of a label instead. The posterior is then the nearest normal one, in which each label is
    judged by the link as its margin's variance blurs it.
    """
    link, width, whitened = loss.link, prior.root.shape[1], columns @ prior.root
    means, variances = np.zeros((cells.shape[0], columns.shape[1])), np.zeros(cells.shape[0])
    all_columns = whitened.T @ whitened

    def solve(batch: tuple[Array, Array, Array]) -> None:
        rows, at, real = batch
        cols, counts = cells.col_codes[at], cells.row_counts[rows, None]
        expected, design = prior.means(cols, real), whitened[cols] * real[..., None]
        start = bases[cols] + np.einsum("rck,rk->rc", columns[cols], expected)
        shift, transposed = np.zeros((len(rows), width, 1)), design.transpose(0, 2, 1)
        blurs = np.ones(1)
        for _ in range(_MOST_STEPS if link else 1):
            weights, slopes = _scoring((start + (design @ shift)[..., 0]) / blurs, cells.values[at], noise[cols], link)
            covariance = np.linalg.inv(transposed @ (design * (weights / blurs)[..., None]) + np.eye(width))
            step = covariance @ (transposed @ slopes[..., None] - shift)
            if link:
                blurs = loss.blurring(np.einsum("rck,rck->rc", design @ covariance, design))
            lengths = np.abs(design @ step).max(axis=1, keepdims=True) if link else np.zeros(1)
            shift += step * (_LONGEST_STEP / np.maximum(lengths, _LONGEST_STEP))
            if lengths.max() < _SETTLED:
                break
        means[rows] = expected + shift[..., 0] @ prior.root.T
        partial = counts[..., None] < len(columns)
        others = (all_columns - partial * (transposed @ design)) / (len(columns) - partial * counts[..., None])
        variances[rows] = np.maximum(np.einsum("rkl,rlk->r", covariance, others), 0)

    pool.map(solve, _batches(cells.row_counts, max(width, len(prior.constant))))
    return means, variances


def _scoring(entries: Array, values: Array, noise: Array, link: Callable[[Array], Array] | None) -> tuple[Array, Array]:
    """Each cell's Fisher information, and the slope of its log likelihood."""
    if link is None:
        return 1 / noise, (values - entries) / noise
    entries = entries.clip(-6, 6)
    chances, density = link(entries), (link(entries + 1e-3) - link(entries - 1e-3)) / 2e-3
    gain = density / (chances * (1 - chances))
    return gain * density, gain * ((values > 0) - chances)


def _batches(counts: Array, width: int) -> Iterator[tuple[Array, Array, Array]]:
    """Rows of like counts, the positions of their cells padded to one length, and which of those are real."""
    starts, lengths = np.cumsum(counts) - counts, np.ceil(1.25 ** np.ceil(np.log(np.maximum(counts, 1)) / np.log(1.25)))
    for length in np.unique(lengths[counts > 0]).astype(int):
        alike, size = np.flatnonzero((lengths == length) & (counts > 0)), _BLOCK // (width * (length + width)) + 1
        for first in range(0, len(alike), size):
            rows = alike[first : first + size]
            real = np.arange(length) < counts[rows, None]
            yield rows, starts[rows, None] + np.arange(length) * real, real

"""From the sampler's posterior to the fields of a model."""

from typing import Any

import numpy as np

from ..kernels.arrays import Array
from ..model.new_rows import RowPrior
from ..sampler.pattern import COUNT_POWER
from ..sampler.run import Posterior
from ..solver.design import Design


def model_fields(design: Design, posterior: Posterior) -> dict[str, Any]:
    """In the user's order and, but for standardising, units. An id with no observations gets zeros, as in any model."""
    scale, (long, short) = design.units.scale, posterior.sides
    units = np.r_[scale, [scale**0.5] * (long.shape[1] - 1)]
    mean = design.units.mean + scale * (long[-1, 0] + short[-1, 0] + long[-1, 1:] @ short[-1, 1:])
    sides = [_from_unseen(long, short[-1]) * units, _from_unseen(short, long[-1]) * units]
    variances = [side * [scale**2, 1, scale] for side in posterior.variances]
    places = [
        np.minimum(design.places[0], design.long),
        np.minimum(design.places[1] - design.long, design.short),
    ]
    fields: dict[str, Any] = {"mean": float(mean), "blur": posterior.blur}
    for name, side in zip(("row", "col"), design.oriented(0, 1), strict=True):
        fields[f"{name}_offsets"] = sides[side][places[side][:-1], 0]
        fields[f"{name}_factors"] = sides[side][places[side][:-1], 1:]
        fields[f"{name}_variances"] = variances[side][places[side]]

    rows, cols = design.oriented(0, 1)
    features, own = posterior.features[rows], sides[rows][:-1]
    basis, level = features.basis[:, 1:], own.mean(axis=0)
    # In the basis's own precision, since a copy of it in double precision would be the fit's largest array.
    effects = posterior.shares[rows][1:, None] * (basis.T @ (own - level).astype(basis.dtype))
    col_counts = design.counts[design.long :] if cols else design.counts[: design.long]
    row_counts = design.counts[design.long :] if rows else design.counts[: design.long]
    if design.loss.binary:
        row_weights, col_weights = row_counts * 0.7 * design.loss.curvature / scale**2, col_counts
    else:
        row_weights, col_weights = row_counts / variances[rows][:-1, 2], col_counts / variances[cols][:-1, 2]
    columns = np.c_[np.ones(len(col_counts)), sides[cols][:-1, 1:]]
    information = columns.T @ (columns * (col_weights / col_counts.sum())[:, None])
    by_column = features.sources @ features.mix[2:, 1:].astype(np.float32) * features.scales
    root = _prior_root(own - level - basis @ effects.astype(basis.dtype), information, row_weights)
    fields["row_prior"] = RowPrior(
        constant=features.mix[0, 1:],
        by_count=features.mix[1, 1:],
        by_column=np.pad(by_column, ((0, 1), (0, 0)))[places[cols][:-1]],
        count_power=COUNT_POWER,
        longest=float(np.einsum("ik,ik->i", basis, basis).max() ** 0.5),
        level=level,
        effects=effects,
        root=root[:, -1 - posterior.rank :],  # a row of the chain is free in no more directions
    )
    return fields


def _from_unseen(side: Array, other_unseen: Array) -> Array:
    """One side's offsets and factors as differences from its last row, when the other side's become such too."""
    moved: Array = side - side[-1]
    moved[:, 0] += moved[:, 1:] @ other_unseen[1:]
    return moved


def _prior_root(means: Array, information: Array, weights: Array) -> Array:
    """A root of the prior covariance under which rows would have posterior `means` that scatter as these do.

    Row i's cells have `weights[i] * information`. Means are shrunk, so in each direction that is independent in both
    respects, the prior's variance c solves `scatter = c * mean of c w / (1 + c w)`. The weakest directions come first.
    """
    lengths = np.sqrt(np.diag(information)) + 1e-150
    sizes, axes = np.linalg.eigh(information / np.outer(lengths, lengths))
    sizes = np.sqrt(np.maximum(sizes, 1e-12))
    whitened = means @ (lengths[:, None] * axes * sizes)
    scatter, directions = np.linalg.eigh(whitened.T @ whitened / len(means))
    scatter, weights = np.maximum(scatter, 1e-20 / weights.mean()), np.quantile(weights, np.arange(0.5, 64) / 64)
    variances = scatter
    for _ in range(20):
        shrinkage = np.mean(1 / (1 + 1 / np.outer(weights, variances)), axis=0)
        variances = np.sqrt(variances * scatter / shrinkage)
    return np.asarray((axes / sizes / lengths[:, None]) @ directions * np.sqrt(variances))

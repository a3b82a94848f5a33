"""Adding rows to a model without refitting it."""

import math
from dataclasses import replace

import numpy as np

from ..data.observations import Observations
from ..kernels.arrays import Array
from ..objective.losses import LOSSES
from ..objective.problem import Problem
from ..objective.weights import WeightSet
from ..solver.design import Design, Units
from ..solver.solver import Solver
from ..support.errors import InputError
from ..support.threads import serial_blas
from .factors import Factors
from .matching import require_same_scale
from .new_rows import posterior_rows
from .standard_form import standard_form


def fold_in[Model: Factors](fit: Model, given: Observations) -> Model:
    """Each new row minimises its own loss, plus the ridge that the norm put on training rows with as many cells.

    A Bayesian model has a prior in place of that ridge.
    """
    new = given.recoded(fit.row_ids, fit.col_ids)
    usable = ~fit.unseen_cols[np.minimum(new.col_codes, len(fit.col_ids))]
    if not usable.any():
        raise InputError(
            "none of the new observations' columns is known to the model; check the ids' type (int against str)"
        )
    new = Observations.from_codes(
        new.row_codes[usable], new.col_codes[usable], new.values[usable], new.row_ids, fit.col_ids
    )
    require_same_scale(fit, new, np.arange(len(fit.col_ids)))
    grown = fit.having_seen(given)
    return with_rows_fitted(grown if fit.seen is not None else replace(grown, seen=None), new)


def with_rows_fitted[Model: Factors](fit: Model, cells: Observations) -> Model:
    """The model with each row that has some of `cells` fitted afresh to them. They share its id tables."""
    with serial_blas():
        factors, offsets, own = _solve_rows(fit, cells)
    fitted = cells.row_counts > 0
    if fit.row_variances is not None:
        variances = fit.row_variances.copy()
        variances[:-1][fitted] = np.c_[own, np.ones(len(own)), np.full(len(own), variances[-1, 2])][fitted]
        fit = replace(fit, row_variances=variances)
    return replace(
        fit,
        row_counts=np.where(fitted, cells.row_counts, fit.row_counts),
        row_offsets=np.where(fitted, offsets, fit.row_offsets),
        row_factors=np.where(fitted[:, None], factors, fit.row_factors),
    )


def _solve_rows(fit: Factors, new: Observations) -> tuple[Array, Array, Array]:
    """Factors, offsets, and the first column of `row_variances` if there are any."""
    unknown = np.full(new.shape[0], 0.0 if fit.row_variances is None else fit.row_variances[-1, 0])
    if fit.col_scales is not None:
        standard, scales = standard_form(fit)
        telling = scales.deviations[new.col_codes] > 0  # a column that was constant says nothing of a row
        if not telling.any():
            return np.zeros((new.shape[0], fit.row_factors.shape[1])), np.zeros(new.shape[0]), unknown
        factors, offsets, own = _solve_rows(standard, scales.standardized(new.take(telling)))
        return np.c_[offsets, factors], np.zeros_like(offsets), own
    if fit.row_prior is None:
        return *_ridge_rows(fit, new), unknown
    assert fit.row_variances is not None
    assert fit.col_variances is not None
    # What is not known of a column is more noise to the row.
    noise = fit.row_variances[-1, 2] * fit.col_variances[:-1, 2] + fit.col_variances[:-1, 0]
    columns, bases = np.c_[np.ones(len(noise)), fit.col_factors], fit.mean + fit.col_offsets
    rows, own = posterior_rows(
        fit.row_prior, new, columns / fit.noise, bases / fit.noise, noise, LOSSES[fit.loss], fit.pool()
    )
    return rows[:, 1:], rows[:, 0], np.where(new.row_counts > 0, own * fit.noise**2, unknown)


def _ridge_rows(fit: Factors, new: Observations) -> tuple[Array, Array]:
    loss, rank = LOSSES[fit.loss], fit.row_factors.shape[1]
    scale = fit.noise if loss.binary else float(np.abs(new.values - fit.mean).mean()) or 1.0
    design = Design(new, units := Units(loss=loss, mean=fit.mean, scale=scale))
    if (ridge := fit.offset_ridge) is None:
        raise InputError("this model has no offset_ridge, so it does not say how a new row is to be fitted")
    with_offsets = math.isfinite(ridge)
    factors, offsets = np.zeros((new.shape[0], rank)), np.zeros(new.shape[0])
    if not rank and not with_offsets:
        return factors, offsets

    charges = fit.row_ridge.sum(axis=0)
    directions = charges / charges.max() if charges.any() else np.ones(rank)
    constant, slope = fit.row_ridge.max(axis=1) if rank else (units.penalty, 0.0)
    weights = design.oriented((constant + slope * new.row_counts) / units.penalty + 1e-12, np.full(new.shape[1], 1e-12))
    long, short = (
        WeightSet(low=side[codes], high=side[codes], mass=math.inf)
        for side, codes in zip(weights, design.codes, strict=True)
    )
    side = int(design.transposed)
    problem = Problem(
        sets=(long, short),
        penalty=1.0,
        ridges=(ridge / units.ridge,) * 2 if with_offsets else (),
        direction_weights=directions,
        frozen=1 - side,
    )
    solver = Solver(design, offsets=with_offsets, rank=0, seed=0, pool=fit.pool())
    solver.point.resize(rank, np.float32)
    solver.place(*design.oriented((factors, offsets), (fit.col_factors, fit.col_offsets)))
    solver.approach(problem, 1e-7, 2000)
    rows, codes = solver.point.sides[side], design.codes[side]
    factors[codes] = solver.point.factors[rows].astype(float) * math.sqrt(scale)
    offsets[codes] = solver.point.x[rows, side].astype(float) * scale if with_offsets else 0.0
    if math.isfinite(gamma := fit.entry_bound):
        for code in codes:
            factors[code] *= gamma / max(np.abs(fit.col_factors @ factors[code]).max(), gamma)
    return factors, offsets

"""A feasible answer taken from the solver's point, and its objective in float64."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from ..data.observations import Observations
from ..kernels import products, workspace
from ..kernels.arrays import Array, squares
from ..objective.problem import Problem
from ..support.threads import ThreadPool
from . import entry_bound
from .design import Design
from .iterate import Iterate

_BLOCK = 1 << 15

_INSIDE = 1 - 1e-12
"""Keeps rounding on the right side of a constraint."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Solution:
    """In the solver's units and layout."""

    x: Array
    """With two more rows, for the long and the short side's codes that have no observations."""
    columns: slice
    norm: float
    loss: float
    objective: float


def _levelling(point: Iterate, index: int, lengths: Array) -> Array:
    """Factors for one side's squared lengths that make them agree with the weights.

    At a solution, rows whose weight is strictly inside its bounds all have one length. The norm pays in full for any
    scatter about it, while the loss gains nothing from it to first order.
    """
    side, rows = point.work.sides[index], point.sides[index]
    if side["shape"] != workspace.BOX or side["level"] <= 0:
        return np.ones(len(lengths))
    low, high, weights = point.by_row[workspace.LOW : workspace.WEIGHT + 1, rows]
    ratios = side["level"] / np.maximum(lengths, 1e-300)
    return np.asarray(np.clip(ratios, np.where(weights < high, 0.8, 1), np.where(weights > low, 1.25, 1)))


def _balance(point: Iterate, problem: Problem, x: Array, polish: bool) -> float:
    """Scale the two factors to one size, within the radius, and return that size: their norm."""
    marks, charges = np.zeros((2, x.shape[1]), x.dtype)
    marks[point.columns] = 1
    charges[point.columns] = 1 if problem.direction_weights is None else problem.direction_weights
    products.lengths(x, charges, lengths := np.empty(len(point.x)))
    changes = [_levelling(point, side, lengths[rows]) if polish else 1.0 for side, rows in enumerate(point.sides)]
    sizes = [s.support(lengths[rows] * c) for s, rows, c in zip(problem.sets, point.sides, changes, strict=True)]
    norm = math.sqrt(sizes[0] * sizes[1])
    if problem.radius is not None:
        binding = polish and 1.1 * norm > problem.radius
        norm = problem.radius * _INSIDE if binding else min(norm, problem.radius * _INSIDE)
    scales = np.empty(len(lengths))
    for rows, change, size in zip(point.sides, changes, sizes, strict=True):
        scales[rows] = np.sqrt(change * (norm / size if norm > 0 else 0.0))
    products.scale_rows(x, marks, scales)
    return norm


def feasible(point: Iterate, problem: Problem, dtype: DTypeLike = np.float64) -> tuple[Array, float]:
    """The point with its two factors of equal size and inside the constraints, to this precision; and its norm."""
    x = np.empty((len(point.x) + 2, point.x.shape[1]), dtype)
    x[:-2], x[-2:] = point.x, 0
    if point.first:
        x[-2, 1] = x[-1, 0] = 1
    norm = _balance(point, problem, x, polish=point.penalty > 0)
    if math.isfinite(problem.gamma):
        entry_bound.shrink_rows(point, x[:-2, point.columns], problem.gamma * _INSIDE)
        norm = _balance(point, problem, x, polish=False)
    return x, norm


def entries(design: Design, x: Array, cells: Observations, span: slice) -> Array:
    """At a `span` of cells that are coded as the design's training set is, with any other ids after those."""
    codes, found = design.oriented(cells.row_codes, cells.col_codes), np.empty(span.stop - span.start)
    long, short = (places.take(side[span], mode="clip") for places, side in zip(design.places, codes, strict=True))
    products.entries(x, x, long, short, found)
    return found


def total_loss(design: Design, x: Array, cells: Observations, pool: ThreadPool) -> float:
    """Over cells that are coded as for `entries`, in the solver's units."""
    units = design.units

    def block(span: slice) -> float:
        predictions, values = entries(design, x, cells, span), cells.values[span]
        if units.loss.binary:
            return units.loss.total(predictions + design.base, values)
        return units.loss.total(predictions, (values - units.mean) / units.scale)

    return math.fsum(pool.ranges(block, len(cells), _BLOCK))


def solution(point: Iterate, problem: Problem) -> Solution:
    """The feasible point with its objective, or X = 0 if that is no worse."""
    x, norm = feasible(point, problem)
    ridge = sum(ridge * squares(x[point.sides[side], side]) / 2 for side, ridge in enumerate(problem.ridges))
    loss = total_loss(point.design, x, point.design.train, point.pool)
    objective = loss + ridge + problem.penalty * norm
    if problem.radius is None and 0 < norm < 0.05:  # descent only ever approaches X = 0
        blank = x.copy()
        blank[:, point.columns] = 0
        if (at_zero := total_loss(point.design, blank, point.design.train, point.pool)) + ridge <= objective:
            x, norm, loss, objective = blank, 0.0, at_zero, at_zero + ridge
    return Solution(x=x, columns=point.columns, norm=norm, loss=loss, objective=objective)

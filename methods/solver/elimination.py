"""Descent on a tall table, by variable projection: L-BFGS on the short side, with the long side's rows solved exactly.

With a few cells a row, the usual descent spends its time on the long side's history, and needs many steps because
each row's Hessian is far from diagonal.
"""

import math
from collections import deque

import numpy as np

from ..kernels import workspace
from ..kernels.arrays import Array
from ..objective.problem import Problem
from .iterate import Iterate
from .reduced import Reduced

_LEAST_LONG, _TALL = 2000, 20
"""The long side must have so many rows, and so many times those of the short side."""
_MOST_SHORT, _MOST_CELLS = 128, 128
"""Rows of the short side, and cells in one row of the long side."""
_TYPICAL_CELLS = 18
"""The root mean square of the rows' cells from which the usual descent is quicker."""
_SPARE = 1.5
_WEAKEST, _STRONGEST = 1e-5, 1e6
"""The range of a typical row's ridge in which its system is well posed."""
_PAIRS, _STEPS, _TRIES, _ARMIJO = 12, 2, 8, 1e-4
_PRECONDITIONER_ROUNDS = 3
_LEAST_FORECAST = 0.2
"""A share of the last step's fall."""


def suits(point: Iterate, problem: Problem) -> bool:
    """Whether the rows can be solved for, and that is the quicker way."""
    design = point.design
    if design.long < max(_LEAST_LONG, _TALL * design.short) or design.short > _MOST_SHORT or not point.rank:
        return False
    counts = design.counts[: design.long].astype(float)
    typical = math.sqrt(counts @ counts / design.long)
    # A row of no weight must fit its cells exactly, which is ill posed unless it has factors to spare.
    well_posed = problem.sets[0].shape == workspace.POINT or point.rank >= min(design.short, _SPARE * typical)
    return bool(
        design.loss.name == "squared"
        and not design.units.constant
        and math.isinf(problem.gamma)
        and problem.radius is None
        and problem.frozen is None
        and _WEAKEST < problem.penalty / design.long < _STRONGEST
        and all(_WEAKEST < ridge < _STRONGEST for ridge in problem.ridges)
        and all(weight_set.shape != workspace.SEGMENT for weight_set in problem.sets)
        and counts.max() <= _MOST_CELLS
        and typical <= _TYPICAL_CELLS
        and well_posed
    )


class Elimination:
    """It works on a copy of the short side, until it is asked to `write`."""

    def __init__(self, point: Iterate, problem: Problem) -> None:
        self.point, self.reduced = point, Reduced(point, problem)
        self.pairs: deque[tuple[Array, Array]] = deque(maxlen=_PAIRS)
        self.unknowns, self.accuracy, self.written = self.reduced.start, math.inf, point.x[:0]
        self.rounds = 0

    def round(self, enough: float) -> None:
        """Renew the multipliers, take a few steps, and record the progress."""
        progress, reduced = self.point.progress, self.reduced
        progress["gain"] = math.inf
        if (accuracy := min(max(math.sqrt(enough), 1e-5), 1e-2)) < self.accuracy:
            self.accuracy, self.swept = accuracy, reduced.sweep(self.unknowns, accuracy)
            progress["passes"] += 1
        reduced.anchor(self.unknowns)
        if self.rounds % _PRECONDITIONER_ROUNDS == 0:
            self.precondition = reduced.preconditioner(self.unknowns, self.swept)
        self.rounds += 1
        self.value, self.drift, self.gradient = reduced.objective(self.unknowns, self.swept)
        start, direction = self.value, self._direction()
        for step in range(min(_STEPS, self.point.passes_left)):
            before = self.value
            self._step(direction)
            direction = self._direction()
            # The model's forecast for the next two steps is good enough to save taking them.
            coming = max(-float(self.gradient @ direction), _LEAST_FORECAST * (before - self.value))
            coming = min(coming, abs(start - self.value)) if step == _STEPS - 1 else coming
            progress["gain"] = (coming + self.drift) / max(self.value, 1e-300)
            if progress["gain"] < enough or self.point.passes_left <= 0:
                break
        progress["objective"] = self.value + self.drift
        progress["data_value"] = reduced.data_value(self.unknowns, self.swept)

    def _direction(self) -> Array:
        direction, shares = -self.gradient, []
        for step, change in reversed(self.pairs):
            shares.append(step @ direction / (step @ change))
            direction = direction - shares[-1] * change
        direction = self.precondition(direction)
        if self.pairs:
            step, change = self.pairs[-1]
            direction *= step @ change / (change @ self.precondition(change))
        for (step, change), share in zip(self.pairs, reversed(shares), strict=True):
            direction += (share - change @ direction / (step @ change)) * step
        return direction

    def _step(self, step: Array) -> None:
        """Shortened until the value falls enough, or else taken back."""
        reduced, progress = self.reduced, self.point.progress
        step /= max(abs(step[-1]), 1)  # the level changes by a factor of e at most
        for _ in range(min(_TRIES, self.point.passes_left)):
            swept = reduced.sweep(unknowns := self.unknowns + step, self.accuracy)
            value, drift, gradient = reduced.objective(unknowns, swept)
            progress["passes"] += 1
            slope, rise = self.gradient @ step, value - self.value
            if rise <= _ARMIJO * slope + 0.1 * self.accuracy**2 * abs(self.value):
                if (change := gradient - self.gradient) @ step > -1e-3 * slope:
                    self.pairs.append((step, change))
                self.unknowns, self.swept, self.value, self.drift, self.gradient = (
                    unknowns,
                    swept,
                    value,
                    drift,
                    gradient,
                )
                return
            step = step * (min(max(-slope / (2 * (rise - slope)), 0.1), 0.5) if slope < rise < math.inf else 0.1)
        self.pairs.clear()
        self.swept = reduced.sweep(self.unknowns, self.accuracy)

    def write(self) -> None:
        """Bring the point up to date."""
        self.reduced.write(self.unknowns)
        self.written = self.point.x[self.point.sides[1]].copy()

    @property
    def is_current(self) -> bool:
        """Whether nothing has moved the point since `write`."""
        return np.array_equal(self.written, self.point.x[self.point.sides[1]])

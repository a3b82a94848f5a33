"""Fits of one fold that go on only for as long as their held-out error is in doubt."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..data.columns import ColumnScales
from ..data.observations import Observations
from ..kernels.arrays import Array
from ..objective.problem import Problem
from ..solver.design import Design
from ..solver.entry_bound import shrink_rows
from ..solver.solution import entries, feasible, total_loss
from ..solver.solver import Solver
from ..support.threads import ThreadPool
from ..tuning.errors import Errors

type Side = tuple[Array, Array]

_TOL = 3e-4
"""Of the objective, at which a fit ends whatever its error does."""
_STEADY, _CALM = 2e-4, 3e-4
"""An error has settled if it has changed by less than this share since the last look, and a round gains this little."""
_HOPE = 4
"""An error may yet fall by this many times its last change. That may have been a rise, as factors overshoot."""
_WORK_BETWEEN_LOOKS = 1e7
"""Cells times width times passes, below which a look would cost more than it can save."""


@dataclass(frozen=True, kw_only=True, eq=False)
class RoughFit:
    """A solver near the solution of a problem, and the held-out errors there."""

    solver: Solver
    problem: Problem
    errors: Errors


@dataclass(frozen=True, kw_only=True, eq=False)
class Fold:
    """A part to fit and the cells to score it on. With `scales`, errors are also taken in column deviations."""

    design: Design
    held: Observations
    scales: ColumnScales | None
    pool: ThreadPool

    def fit(self, solver: Solver, problem: Problem, max_passes: int, rival: float) -> RoughFit:
        """Descend until the held-out error has settled, or cannot catch up with the score `rival`.

        That takes a few passes from a nearby solution, where the objective needs several times as many.
        """
        point, looks = solver.point, dict[int, Errors]()
        least = max(3, int(_WORK_BETWEEN_LOOKS / (len(self.design.train) * point.x.shape[1])))

        def pauses() -> Iterator[int]:
            last = math.inf
            while True:
                yield point.passes + max(least, point.passes // 4)
                looks[point.passes] = self.errors(solver, problem)
                now = self.score(looks[point.passes])
                is_steady = abs(last - now) <= _STEADY * now and point.progress["gain"] < _CALM
                if is_steady or now - _HOPE * abs(last - now) > rival:
                    return
                last = now

        solver.approach(problem, _TOL, max_passes, pauses())
        return RoughFit(solver=solver, problem=problem, errors=looks.get(point.passes) or self.errors(solver, problem))

    def errors(self, solver: Solver, problem: Problem, share: float = 1.0) -> Errors:
        """Of the solver's point, made feasible, with this `share` of its directions: the first ones."""
        part, held, units, point = self.design, self.held, self.design.units, solver.point
        x = feasible(point, problem, point.x.dtype)[0]
        x[:, point.first + int(share * point.rank) :] = 0
        if self.scales is None:
            return Errors(count=len(held), loss=total_loss(part, x, held, self.pool) * units.objective)
        predictions = units.mean + units.scale * entries(part, x, held, slice(0, len(held)))
        if part.scales is not None:
            predictions = part.scales.restored(predictions, held.col_codes)
        return Errors.of(units.loss, predictions, held, self.scales)

    def score(self, errors: Errors) -> float:
        """In the units of the design."""
        return errors.score(self.design.loss, in_deviations=self.design.scales is not None)


def sides(solver: Solver) -> tuple[Side, Side]:
    """The rows' and the columns' factors and offsets, for every code, in the units that `Solver.place` takes."""
    design, point = solver.design, solver.point
    x, scale = np.vstack([point.x, np.zeros((2, point.x.shape[1]))]), design.units.scale
    long, short = (
        (x[places[:-1], point.columns] * scale**0.5, x[places[:-1], side] * scale)
        for side, places in enumerate(design.places)
    )
    return design.oriented(long, short)


def solves_both(solver: Solver, solved: Problem, other: Problem) -> bool:
    """Whether two problems of one strength have the same weight sets, and differ at most in an idle entry bound."""
    for one, two in zip(solved.sets, other.sets, strict=True):
        if not all(np.allclose(a, b, rtol=1e-9, atol=0) for a, b in ((one.low, two.low), (one.high, two.high))):
            return False
    if solved.gamma == other.gamma:
        return True
    factors = solver.point.factors.copy()
    shrink_rows(solver.point, factors, min(solved.gamma, other.gamma))
    return np.allclose(factors, solver.point.factors, rtol=1e-6, atol=0)

"""What every norm-regularised estimator does: pose its problem, tune what is unset, and solve."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from ..data.ids import locate
from ..data.inputs import as_observations
from ..data.observations import Observations
from ..kernels.arrays import Array
from ..model.fit import Fit
from ..model.standard_form import standard_form
from ..objective.losses import LOSSES
from ..objective.problem import Goal, Problem
from ..objective.weights import WeightSet
from ..solver.design import Design
from ..solver.second_stage import second_stage
from ..solver.solver import Outcome, Solver
from ..support.checks import Count, NonNegative, Positive, interval
from ..support.errors import InputError
from ..support.progress import Monitor, Trial
from ..support.threads import ThreadPool, serial_blas
from ..tuning.folds import HOLDOUT
from .base import SolvedMethod
from .selection import Ladder, tune

EntryBound = Annotated[float, interval(0, bounds="(]")]
Power = Annotated[float, interval(0, 2, "[]")]


@dataclass(frozen=True, kw_only=True)
class NormMethod(SolvedMethod):
    """Minimises `sum of loss(y, mean + u_i + v_j + X_ij) + penalty * ||X|| + offset_penalty * (|u|^2 + |v|^2) / 2`.

    A `radius` puts `||X|| <= radius` in place of the penalty, and `gamma` bounds |X_ij| on every cell. A subclass
    names the norm by its `weight_set`. What is None is tuned on a `holdout` share of the training data.

    A given `penalty` or `radius` poses that problem as it stands: then an unset `rank` is `usual_rank`, an unset
    `offset_penalty` is the loss's usual one (5 for the squared loss), and columns are standardised only on request.
    """

    form: ClassVar[Literal["penalty", "radius"]] = "penalty"
    """What is tuned when neither is given."""
    ladders: ClassVar[dict[str, Ladder]] = {}
    """The values that tuning may give the subclass's own parameters."""
    usual_rank: ClassVar[int] = 30
    """The rank that growth starts from."""

    penalty: NonNegative | None = None
    radius: NonNegative | None = None
    gamma: EntryBound | None = math.inf
    rank: Count | Literal["auto"] | None = None
    offsets: Literal["none", "mean", "both"] = "both"
    marginals: tuple[Any, Any] | None = None
    """The rows' and the columns' sampling probabilities, in the order of the id tables. By default, those observed."""
    power: Power | None = 0.0
    relief: Positive | None = 1.0
    """Other values of these two add the second stage of `adaptive.py`."""
    holdout: Annotated[float, interval(0, 0.5, "(]")] = HOLDOUT
    certify: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.penalty is not None and self.radius is not None:
            raise InputError("give a penalty or a radius, not both")
        constrained = self.radius is not None or (self.penalty is None and self.form == "radius")
        if constrained and (self.power, self.relief) != (0, 1):
            raise InputError("a second stage (power, relief) would leave the radius behind; give a penalty instead")

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        """The admissible weights of the rows (side 0) or the columns (side 1)."""
        raise NotImplementedError

    def fit(
        self, train: Any, *, validation: Any = None, start: Fit | None = None, monitor: Monitor | None = None
    ) -> Fit:
        """Tune what is unset, on `validation` if that is given, then fit all of `train`, from `start` if given."""
        with serial_blas():
            train, pool = as_observations(train), ThreadPool(self.threads)
            method, design, trials = self._tuned(train, pool, validation, monitor)
            solver = method.solver(design, pool)
            if start is not None:
                _resume(solver, start)
            return method.result(design, method.solve(solver, monitor), trials)

    def path(self, train: Any, penalties: Iterable[float] | None = None) -> Iterator[Fit]:
        """A fit for each penalty, each from the last. By default 12, falling by sqrt(2) from one that gives X = 0."""
        if self.radius is not None:
            raise InputError("a path runs over penalties, so it takes no radius")
        with serial_blas():
            design, pool = self.design(train), ThreadPool(self.threads)
            method = replace(self, penalty=1.0)._posed(design)
            if method.unset():
                method, design, _ = replace(method, penalty=None)._tuned(design.given, pool)
            solver = method.solver(design, pool)
            if penalties is None:
                largest = solver.zero_penalty(method.problem(design)) * design.units.penalty
                penalties = largest * 2 ** (-np.arange(12) / 2)
        for penalty in penalties:
            with serial_blas():
                step = replace(method, penalty=float(penalty))
                fit = step.result(design, step.solve(solver))
            yield fit

    def unset(self) -> list[str]:
        """The parameters that are left to tuning."""
        strength = [self.form] if self.penalty is None and self.radius is None else []
        return strength + [name for name in (*self.ladders, "gamma", "power", "relief") if getattr(self, name) is None]

    def _posed(self, design: Design) -> NormMethod:
        """With the usual values for what follows the data only while the penalty or radius is tuned."""
        return replace(
            self,
            rank=self.rank or self.usual_rank,
            standardize=bool(self.standardize),
            offset_penalty=self.offset_penalty or design.loss.ridge * design.units.ridge,
        )

    def _tuned(
        self, train: Observations, pool: ThreadPool, validation: Any = None, monitor: Monitor | None = None
    ) -> tuple[NormMethod, Design, tuple[Trial, ...]]:
        """The method with nothing left to tune, the design that it is to fit, and the candidates that were tried."""
        design = self.design(train)
        method = self if self.form in self.unset() else self._posed(design)
        if not method.unset():
            return method, design, ()
        return tune(method, design, pool, None if validation is None else as_observations(validation), monitor)

    def design(self, train: Any) -> Design:
        centred, standardize = self.offsets != "none", bool(self.standardize)
        return Design.of(
            as_observations(train), LOSSES[self.loss], centred=centred, noise=self.noise, standardize=standardize
        )

    def solver(self, design: Design, pool: ThreadPool) -> Solver:
        rank = 0 if self.radius == 0 else self.rank if isinstance(self.rank, int) else self.usual_rank
        return Solver(design, offsets=self.offsets == "both", rank=rank, seed=self.seed, pool=pool)

    def problem(self, design: Design) -> Problem:
        """In the solver's units, once nothing is unset."""
        train, units = design.train, design.units
        sets = design.oriented(*self.weight_sets(train.row_counts, train.col_counts))
        return Problem(
            sets=(sets[0].restricted(design.codes[0]), sets[1].restricted(design.codes[1])),
            penalty=(self.penalty or 0.0) / units.penalty,
            radius=None if self.radius is None else self.radius / units.scale,
            gamma=(self.gamma or math.inf) / units.scale,
            ridges=design.oriented(*self.ridges(units)) if self.offsets == "both" else (),
        )

    def weight_sets(self, row_counts: Array, col_counts: Array) -> list[WeightSet]:
        """For the rows and for the columns, given how often each was observed."""
        sets = []
        for side, (name, counts) in enumerate((("rows", row_counts), ("columns", col_counts))):
            marginals = counts / counts.sum() if self.marginals is None else WeightSet.fixed(self.marginals[side]).low
            sets.append(self.weight_set(marginals, side))
            if not len(marginals) == len(sets[-1]) == len(counts):
                raise InputError(f"marginals and weights need one entry for each of the {len(counts)} {name}")
        return sets

    def approach(self, solver: Solver, tol: float, max_passes: int) -> tuple[Solver, Problem]:
        """A rough fit for tuning: the solver that holds it, and the problem that it solves."""
        solver.approach(problem := self.problem(solver.design), tol, max_passes)
        if stage := self._second_stage():
            problem, solver = stage(solver.point, problem), solver.branch()
            solver.approach(problem, tol, max_passes)
        return solver, problem

    def solve(self, solver: Solver, monitor: Monitor | None = None) -> Outcome:
        stage = self._second_stage()
        certify = self.certify and not stage
        goal = Goal(tol=self.tol, max_passes=self.max_passes, certify=certify, grow=self.rank == "auto")
        return solver.solve(self.problem(solver.design), goal, monitor, then=stage)

    def _second_stage(self) -> partial[Problem] | None:
        power, relief = self.power or 0.0, self.relief or 1.0
        return None if (power, relief) == (0, 1) else partial(second_stage, power=power, relief=relief)


def _resume(solver: Solver, start: Fit) -> None:
    design = solver.design
    if design.scales is not None:
        if start.col_scales is None:
            return  # its factors fit the widest columns alone, and are no better a start than noise
        start = standard_form(start)[0]
    found = locate(start.row_ids, design.train.row_ids, "rows"), locate(start.col_ids, design.train.col_ids, "cols")
    if min(codes.max() for codes in found) < 0:
        raise InputError("the fit to start from shares no rows or no columns with these observations")
    sides = zip((start.row_factors, start.col_factors), (start.row_offsets, start.col_offsets), found, strict=True)
    taken = [
        (factors[codes] * (codes >= 0)[:, None], offsets[codes] * (codes >= 0)) for factors, offsets, codes in sides
    ]
    if (
        max(np.abs(factors).max(initial=0) ** 2 + np.abs(offsets).max() for factors, offsets in taken)
        > 1e4 * design.units.scale
    ):
        raise InputError("the fit to start from has far larger values than these observations; is it in other units?")
    solver.place(*design.oriented(*taken))

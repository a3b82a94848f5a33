"""The baselines that every comparison includes."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.inputs import as_observations
from ..model.fit import Fit
from ..objective.losses import LOSSES
from ..objective.problem import Goal, Problem, Status
from ..objective.weights import WeightSet
from ..solver.design import Design, Units
from ..solver.effects import Effects, backfitted
from ..solver.solver import Solver
from ..support.progress import Monitor
from ..support.threads import ThreadPool, thread_limit
from .base import LossMethod, SolvedMethod, Tolerance
from .docstrings import documented


@documented
@dataclass(frozen=True, kw_only=True)
class Mean(LossMethod):
    """One constant: the mean, the median for the absolute loss, or the positive rate (the majority) for labels.

    Objective:
        minimise  sum of loss(y, mean)

    Example:
        >>> from mcbench.methods import Mean, Observations
        >>> Mean().fit(Observations(["ann", "bob"], ["tea", "jam"], [2, 5])).predict(["ann"], ["jam"]).item()
        3.5
    """

    name = "mean"

    def fit(self, train: Any, *, monitor: Monitor | None = None) -> Fit:
        """Fit observations, a matrix or a frame. `monitor` gets each `Progress`."""
        with thread_limit(self.threads):
            train, loss = as_observations(train), LOSSES[self.loss]
        units = Units.of(train, loss, True, self.noise)
        rows, cols = train.shape
        return Fit(
            **self._describe(train, units),
            offset_ridge=math.inf,
            row_offsets=np.zeros(rows),
            col_offsets=np.zeros(cols),
            row_factors=np.zeros((rows, 0)),
            col_factors=np.zeros((cols, 0)),
            objective=loss.total(np.full(len(train), units.mean / self.noise), train.values),
            gap=0.0,
            status=Status.OPTIMAL,
        )


@documented
@dataclass(frozen=True, kw_only=True)
class Offsets(SolvedMethod):
    """The mean, and an effect for each row and each column.

    Objective:
        minimise  sum of loss(y, mean + u_i + v_j)  +  (offset_penalty * |u|^2 + col_offset_penalty * |v|^2) / 2

    Example:
        >>> from mcbench.methods import Observations, Offsets
        >>> train = Observations(["ann", "ann", "bob"], ["tea", "jam", "tea"], [1, 2, 4])
        >>> round(Offsets(offset_penalty=0.01).fit(train).predict(["bob"], ["jam"]).item())
        5
    """

    name = "offsets"

    tol: Tolerance = 1e-4

    def fit(self, train: Any, *, monitor: Monitor | None = None) -> Fit:
        """Fit observations, a matrix or a frame. `monitor` gets each `Progress`."""
        with self.on_its_threads():
            train = as_observations(train)
            if (scales := self.unlike_columns(train)) and self.standardizing_wins(train, scales):
                return replace(self, standardize=True).fit(train, monitor=monitor)
            design = Design.of(
                train, LOSSES[self.loss], centred=True, noise=self.noise, standardize=bool(self.standardize)
            )
            method = self if self.offset_penalty else replace(self, **self.estimated_ridges(Effects.of(design)))
            long, short = (WeightSet.fixed(np.full(size, 1 / size)) for size in (design.long, design.short))
            problem = Problem(sets=(long, short), radius=0.0, ridges=design.oriented(*method.ridges(design.units)))
            solver = Solver(design, offsets=True, rank=0, seed=self.seed, pool=ThreadPool(self.threads))
            if self.loss == "squared":
                offsets = backfitted(design, method.ridges(design.units))
                solver.place(
                    *design.oriented(*((np.zeros((len(side), 0)), side * design.units.scale) for side in offsets))
                )
            goal = Goal(tol=self.tol, max_passes=self.max_passes)
            return method.result(design, solver.solve(problem, goal, monitor))

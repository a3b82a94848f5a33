"""Rough, warm-started fits of a method's candidates on held-out folds."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from ..data.columns import ColumnScales
from ..data.observations import Observations
from ..solver.design import Design
from ..solver.effects import Effects
from ..solver.solution import feasible
from ..solver.solver import Solver
from ..support.progress import Trial
from ..support.threads import ThreadPool
from ..tuning.folds import NO_ERRORS, Errors, Fold

if TYPE_CHECKING:
    from ..support.progress import Monitor
    from .norm_method import NormMethod

Params: TypeAlias = dict[str, float]

_TOL, _MAX_PASSES = 3e-4, 300


class Scorer:
    """Scores each candidate once, from where the last one of its rank ended.

    `pairs` are the folds. With `scales`, each score is also taken in column deviations, and a standardised design goes
    by that. If the method's `offset_penalty` is unset, the ridges follow the data.
    """

    def __init__(
        self,
        method: NormMethod,
        design: Design,
        pairs: list[tuple[Observations, Observations]],
        scales: ColumnScales | None,
        pool: ThreadPool,
        monitor: Monitor | None,
    ) -> None:
        self.method, self.design, self.pool, self.monitor = method, design, pool, monitor
        scales = scales or design.scales
        self.folds = [Fold(design=design.part(part), held=held, scales=scales) for part, held in pairs]
        self.held_out = sum(len(fold.held) for fold in self.folds)
        self.effects = Effects.of(design) if method.offsets == "both" else None
        self._ridges = {} if self.effects is None else method.estimated_ridges(self.effects)
        self._solvers: dict[float | None, list[Solver]] = {}
        self._tried: dict[tuple[str, ...], tuple[Params, Errors, int]] = {}

    def with_params(self, params: Params) -> NormMethod:
        """The method that a candidate stands for."""
        return replace(self.method, **self._ridges, **params)  # type: ignore[arg-type]

    def solvers(self, params: Params) -> list[Solver]:
        """One for each fold, at the candidate's rank. Those of a new rank are the widest so far, widened."""
        if (rank := params.get("rank")) not in self._solvers:
            method = self.with_params(params)
            if rank is None or not self._solvers:
                self._solvers[rank] = [method.solver(fold.design, self.pool) for fold in self.folds]
            else:
                self._solvers[rank] = [solver.branch(int(rank)) for solver in [*self._solvers.values()][-1]]
        return self._solvers[rank]

    def keep_rank(self, params: Params) -> None:
        """Free the solvers of all other ranks."""
        self._solvers = {params.get("rank"): self.solvers(params)}

    def __call__(self, params: Params, max_passes: int = _MAX_PASSES) -> float:
        """The candidate's held-out RMSE, or its mean loss if that is not squared, in the units of the design."""
        return self._score(self.errors(params, max_passes), self.design.scales is not None)

    def errors(self, params: Params, max_passes: int = _MAX_PASSES) -> Errors:
        """The candidate's errors on all the folds."""
        if (key := _key(*params.values(), max_passes)) not in self._tried:
            method, errors, passes = self.with_params(params), NO_ERRORS, 0
            for fold, solver in zip(self.folds, self.solvers(params), strict=True):
                holder, problem = method.approach(solver, _TOL, max_passes)
                errors += fold.errors(feasible(holder.point, problem)[0], self.pool)
                passes += int(holder.point.now["passes"])
            self._tried[key] = dict(params), errors, passes
            if self.monitor:
                self.monitor(Trial(params=dict(params), score=self(params, max_passes), passes=passes))
        return self._tried[key][1]

    def trials(self, in_deviations: bool) -> list[Trial]:
        """Every candidate so far, scored in column deviations or in the user's units."""
        return [
            Trial(params=params, score=self._score(errors, in_deviations), passes=passes)
            for params, errors, passes in self._tried.values()
        ]

    def _score(self, errors: Errors, in_deviations: bool) -> float:
        return self.design.loss.score(errors.loss_in_deviations if in_deviations else errors.loss, errors.count)

    def renew_ridges(self, params: Params) -> None:
        """From now on, take the noise to be what this candidate left of the held-out values."""
        if self.effects is not None and self.design.loss.degree == 2:
            self._ridges = self.method.estimated_ridges(self.effects, (self(params) / self.design.units.scale) ** 2)

    @property
    def residual(self) -> float:
        """How much of the values' spread is left for X to explain."""
        return 1.0 if self.effects is None or self.design.loss.binary else math.sqrt(min(self.effects.noise, 1))


def _key(*values: float) -> tuple[str, ...]:
    """The same for a value that two ways of stepping have reached."""
    return tuple(f"{value:.12g}" for value in values)

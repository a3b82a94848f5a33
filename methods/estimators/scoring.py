"""Rough, warm-started fits of a norm's candidates on held-out folds."""

import math
from dataclasses import replace

from ..data.columns import ColumnScales
from ..data.observations import Observations
from ..kernels.arrays import Array
from ..solver.design import Design
from ..solver.effects import Effects
from ..solver.solution import entries, feasible, total_loss
from ..solver.solver import Solver
from ..support.progress import Monitor, Trial
from ..support.threads import ThreadPool
from ..tuning.errors import NO_ERRORS, Errors
from ..tuning.folds import Folds
from ..tuning.search import Params, Scorer, identity
from .norm_problem import NormProblem

_TOL, _MAX_PASSES = 3e-4, 300
_EXACT = 1e-4
"""Beyond this, scores tell how far the rough fits have converged and not how good the candidates are."""
_STILL_ZERO = 0.01
"""The factors' typical squared length, for values of unit spread, below which X counts as zero."""


class NormScorer[Norm: NormProblem](Scorer):
    """Fits each candidate from where the last one of its rank ended.

    With `scales`, each score is also taken in column deviations, and a standardised design goes by that. If the
    method's `offset_penalty` is unset, the ridges follow the data.
    """

    def __init__(
        self,
        method: Norm,
        design: Design,
        folds: Folds,
        scales: ColumnScales | None,
        pool: ThreadPool,
        monitor: Monitor | None,
    ) -> None:
        super().__init__(self.measured)
        self.method, self.design, self.pool, self.monitor = method, design, pool, monitor
        self.scales, self.in_deviations = scales or design.scales, design.scales is not None
        self.folds = [(design.part(part), held) for part, held in folds]
        self.tie = min(max(0.5 / sum(len(held) for _, held in folds), 2e-5), 0.02)
        self.effects = Effects.of(design) if method.offsets == "both" else None
        self.residual = (
            math.sqrt(min(self.effects.noise, 1)) if self.effects and not method.binary else design.units.contrast
        )
        """How much of the values' spread is left for X to explain."""
        self._ridges = {} if self.effects is None else method.estimated_ridges(self.effects)
        self._solvers: dict[float | None, list[Solver]] = {}
        self._tried: list[tuple[Params, Errors, int]] = []

    def with_params(self, params: Params) -> Norm:
        """The method that a candidate stands for."""
        return replace(self.method, **self._ridges, **params)  # type: ignore[arg-type]

    def solvers(self, params: Params) -> list[Solver]:
        """One for each fold, at the candidate's rank. Those of a new rank start from the widest so far."""
        if (rank := params.get("rank")) not in self._solvers:
            if rank is None or not self._solvers:
                self._solvers[rank] = [self.with_params(params).solver(part, self.pool) for part, _ in self.folds]
            else:
                widest = max(self._solvers.values(), key=lambda solvers: solvers[0].point.rank)
                self._solvers[rank] = [solver.branch(int(rank)) for solver in widest]
        return self._solvers[rank]

    def keep_rank(self, params: Params) -> None:
        """Free the solvers of all other ranks."""
        self._solvers = {params.get("rank"): self.solvers(params)}

    def measured(self, params: Params, max_passes: int = _MAX_PASSES) -> float:
        """Fit the candidate to each fold, and give its score in the units of the design."""
        method, errors, passes = self.with_params(params), NO_ERRORS, 0
        for (part, held), solver in zip(self.folds, self.solvers(params), strict=True):
            holder, problem = method.approach(solver, _TOL, max_passes)
            errors += self._errors(part, feasible(holder.point, problem)[0], held)
            passes += holder.point.passes
        self._tried.append((dict(params), errors, passes))
        trial = self._trial(*self._tried[-1], self.in_deviations)
        if self.monitor:
            self.monitor(trial)
        return trial.score

    def errors(self, params: Params) -> Errors:
        """Of a candidate that has been scored."""
        return next(errors for tried, errors, _ in reversed(self._tried) if identity(tried) == identity(params))

    def trials(self, in_deviations: bool) -> list[Trial]:
        """Every candidate so far, scored in column deviations or in the user's units."""
        return [self._trial(*tried, in_deviations) for tried in self._tried]

    def adopt(self, params: Params) -> None:
        """From now on, take the noise to be what this candidate left of the held-out values."""
        if self.effects is not None and self.method.loss == "squared":
            self._ridges = self.method.estimated_ridges(self.effects, (self(params) / self.design.units.scale) ** 2)

    def is_exact(self, params: Params) -> bool:
        """Once the score, or a penalty that is being tuned, is a tiny share of the first."""
        score, first = self(params), self._tried[0][0]
        return score <= _EXACT * self(first) or params.get("penalty", 1) <= _EXACT * first.get("penalty", 1)

    def is_trivial(self, params: Params) -> bool:
        return self.solvers(params)[0].point.typical_length(floor=0) < _STILL_ZERO * self.residual

    def carried(self, old: Params, new: Params, name: str) -> Params:
        """A penalty or radius is carried over by the ratio of the current factors' two norms."""
        if name not in ("penalty", "radius"):
            return new
        solver = self.solvers(old)[0]
        before, after = (solver.point.norm(self.with_params(at).problem(solver.design)) for at in (old, new))
        growth = after / before if before > 0 and after > 0 else 1.0
        return new | {name: new[name] * growth if name == "radius" else new[name] / growth}

    def _errors(self, part: Design, x: Array, held: Observations) -> Errors:
        units = part.units
        if self.scales is None:
            return Errors(count=len(held), loss=total_loss(part, x, held, self.pool) * units.objective)
        predictions = units.mean + units.scale * entries(part, x, held, slice(0, len(held)))
        if part.scales is not None:
            predictions = part.scales.restored(predictions, held.col_codes)
        return Errors.of(units.loss, predictions, held, self.scales)

    def _trial(self, params: Params, errors: Errors, passes: int, in_deviations: bool) -> Trial:
        total = errors.loss_in_deviations if in_deviations else errors.loss
        return Trial(params=params, score=self.design.loss.score(total, errors.count), passes=passes)

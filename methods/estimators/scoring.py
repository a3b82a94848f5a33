"""The held-out scores of a norm's candidates, each fitted from the nearest fit so far."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..data.columns import ColumnScales
from ..solver.design import Design
from ..solver.effects import Effects
from ..solver.solver import Solver
from ..support.progress import Monitor, Trial
from ..tuning.errors import NO_ERRORS, Errors
from ..tuning.folds import Folds, pools
from ..tuning.search import Budget, Params, Scorer, identity
from .norm_problem import NormProblem
from .rough_fits import Fold, RoughFit, solves_both

_STRENGTHS = "penalty", "radius"
_MAX_PASSES = 300
_PROBE_PASSES = 17
"""Enough for directions that are worth having to show it."""
_TIES = 1e-4, 0.02
"""The range of a tie. Rough fits cannot tell smaller gains, however much is held out."""
_EXACT = 1e-4
"""Beyond this, scores tell how far the rough fits have converged and not how good the candidates are."""
_FAR = 1.5
"""A factor in the offsets' ridges that can change a score."""
_STILL_ZERO = 0.01
"""The factors' typical squared length, for values of unit spread, below which X counts as zero."""


@dataclass(frozen=True, kw_only=True, eq=False)
class _Candidate:
    """Its fit of each fold, and the solvers of their first stages, from which other candidates start."""

    params: Params
    starts: list[Solver]
    fits: list[RoughFit]


def _distance(one: Params, other: Params) -> float:
    """Between two first stages: the logarithm of the strengths' ratio, and 1 for each other parameter that differs."""
    names = [name for name in one if one[name] != other[name] and name not in ("power", "relief")]
    return sum(abs(math.log(one[name] / other[name])) if name in _STRENGTHS else 1 for name in names)


class NormScorer[Norm: NormProblem](Scorer):
    """Keeps the best fit of each rank, and the last, to start from. A trial races the best of its rank.

    With `scales`, each score is also taken in column deviations, and a standardised design goes by that. If the
    method's `offset_penalty` is unset, the ridges follow the data.
    """

    def __init__(
        self,
        method: Norm,
        design: Design,
        folds: Folds,
        scales: ColumnScales | None,
        budget: Budget,
        monitor: Monitor | None,
    ) -> None:
        super().__init__(self._measured, budget)
        self.method, self.design, self.monitor = method, design, monitor
        self.scales, self.in_deviations = scales or design.scales, design.scales is not None
        self._pool, within = pools(folds, method.threads)
        self.folds = [
            Fold(design=design.part(part), held=held, scales=self.scales, pool=pool)
            for (part, held), pool in zip(folds, within, strict=True)
        ]
        self.tie = min(max(0.5 / sum(len(held) for _, held in folds), _TIES[0]), _TIES[1])
        self.effects = Effects.of(design) if method.offsets == "both" else None
        self.residual = (
            math.sqrt(min(self.effects.noise, 1)) if self.effects and not method.binary else design.units.contrast
        )
        """How much of the values' spread is left for X to explain."""
        self._ridges = self._former_ridges = {} if self.effects is None else method.estimated_ridges(self.effects)
        self._ridges_follow = method.loss == "squared"
        self._unfitted: dict[float | None, list[Solver]] = {}
        self._leaders: dict[tuple[float | None, bool], _Candidate] = {}
        """The best candidate of each rank, without and with a second stage."""
        self._last: _Candidate | None = None
        self._tried: list[tuple[Params, Errors, int]] = []

    def with_params(self, params: Params) -> Norm:
        """The method that a candidate stands for."""
        return replace(self.method, **self._ridges, **params)  # type: ignore[arg-type]

    def solvers(self, params: Params) -> list[Solver]:
        """One for each fold, as near to the candidate as any is. Those of a new rank start from the widest so far."""
        if nearest := self._nearest(params):
            return nearest.starts
        if (rank := params.get("rank")) not in self._unfitted:
            if rank and self._leaders:
                widest = max(self._leaders.values(), key=lambda leader: leader.params["rank"])
                self._unfitted[rank] = [solver.branch(int(rank)) for solver in widest.starts]
            else:
                self._unfitted[rank] = [self.with_params(params).solver(fold.design, fold.pool) for fold in self.folds]
        return self._unfitted[rank]

    def keep_rank(self, params: Params) -> None:
        """Free the solvers of all other ranks."""
        rank, self._last = params.get("rank"), None
        self._leaders = {kind: leader for kind, leader in self._leaders.items() if kind[0] == rank}
        self._unfitted = {other: solvers for other, solvers in self._unfitted.items() if other == rank}

    def gains(self, narrow: Params, wide: Params, share: float) -> bool:
        """Whether a rank about twice as large removes this `share` of the error. Finding out may take a short trial.

        There is no trial unless the directions so far promise as much, were their gains to go on fading as they do.
        """
        before = self(narrow)
        if not self.budget.left:
            return False
        fits = [*zip(self.folds, self._leaders[self._kind(narrow)].fits, strict=True)]
        half, most, whole = (
            self._score(fold.errors(fit.solver, fit.problem, part) for fold, fit in fits) for part in (0.5, 0.75, 1)
        )
        third, fourth = half - most, most - whole  # what those quarters of the directions gain
        fading = fourth / third if 0 < fourth < third else 1
        if fourth * sum(fading**quarter for quarter in (1, 2, 3, 4)) < share * before:
            return False
        self.budget.left -= 1
        return self._score(fit.errors for fit in self._fitted(wide, narrow, _PROBE_PASSES).fits) < before * (1 - share)

    def errors(self, params: Params) -> Errors:
        """Of a candidate that has been scored."""
        return next(errors for tried, errors, _ in reversed(self._tried) if identity(tried) == identity(params))

    def trials(self, in_deviations: bool) -> list[Trial]:
        """Every candidate so far, scored in column deviations or in the user's units."""
        return [self._trial(*tried, in_deviations) for tried in self._tried]

    def adopt(self, params: Params) -> None:
        """From now on, take the noise to be what this candidate left of the held-out values."""
        if self._ridges_follow and self.effects:
            ridges = self.method.estimated_ridges(self.effects, (self(params) / self.design.units.scale) ** 2)
            self._former_ridges, self._ridges = self._ridges, ridges

    def reconsider(self, loser: Params, best: Params) -> None:
        """If the ridges have just fallen far, and it wins with the former ones, those stay for good.

        With hardly any noise they fall faster than the penalty, and the offsets can take over what X should explain.
        """
        ridges, former = self._ridges, self._former_ridges
        if self._ridges_follow and self.budget.left and any(former[name] > _FAR * ridges[name] for name in ridges):
            self._ridges = former
            self.budget.left -= 1
            if (score := self._measured(loser)) < self(best):
                self.scored[identity(loser)], self._ridges_follow = (loser, score), False
            else:
                self._ridges = ridges

    def is_exact(self, params: Params) -> bool:
        """Once the score, or a penalty that is being tuned, is a tiny share of the first."""
        score, first = self(params), self._tried[0][0]
        return score <= _EXACT * self(first) or params.get("penalty", 1) <= _EXACT * first.get("penalty", 1)

    def is_trivial(self, params: Params) -> bool:
        return self.solvers(params)[0].point.typical_length(floor=0) < _STILL_ZERO * self.residual

    def is_same(self, old: Params, new: Params) -> bool:
        """If they have the same weight sets, and X is well inside both entry bounds."""
        methods = [self.with_params(at) for at in (old, new)]
        if len({(method.power, method.relief) for method in methods}) > 1:
            return False
        return all(
            solves_both(solver, *(method.problem(solver.design) for method in methods)) for solver in self.solvers(old)
        )

    def carried(self, old: Params, new: Params, name: str) -> Params:
        """A penalty or radius is carried over by the ratio of the current factors' two norms."""
        if name not in _STRENGTHS:
            return new
        solver = self.solvers(old)[0]
        before, after = (solver.point.norm(self.with_params(at).problem(solver.design)) for at in (old, new))
        growth = after / before if before > 0 and after > 0 else 1.0
        return new | {name: new[name] * growth if name == "radius" else new[name] / growth}

    def _kind(self, params: Params) -> tuple[float | None, bool]:
        return params.get("rank"), self.with_params(params).second_stage() is not None

    def _nearest(self, params: Params) -> _Candidate | None:
        kept = [one for one in (*self._leaders.values(), self._last) if one]
        alike = [one for one in kept if one.params.get("rank") == params.get("rank")]
        return min(alike, key=lambda one: _distance(one.params, params), default=None)

    def _measured(self, params: Params) -> float:
        self._last = candidate = self._fitted(params, params, _MAX_PASSES)
        self._unfitted.pop(params.get("rank"), None)
        score, leader = self._score(fit.errors for fit in candidate.fits), self._leaders.get(kind := self._kind(params))
        if leader is None or score < self(leader.params):
            self._leaders[kind] = candidate
        return score

    def _fitted(self, params: Params, rival: Params, max_passes: int) -> _Candidate:
        """Fit each fold, in a race with the leaders of the `rival`'s rank, and record the trial."""
        method, nearest, solvers = self.with_params(params), self._nearest(params), self.solvers(params)
        second_stage, self._last = method.second_stage(), None
        has_first = nearest and second_stage and not _distance(nearest.params, params)
        leaders = [self._leaders.get((rival.get("rank"), is_second)) for is_second in (False, True)]
        # The first strength is only there to be beaten, so its error needs no second digit.
        unopposed = 0.0 if not self._tried and method.form in params else math.inf

        def fitted(index: int) -> tuple[Solver, RoughFit, int]:
            fold, solver, passes = self.folds[index], solvers[index], 0
            problem = method.problem(fold.design)
            rivals = [fold.score(leader.fits[index].errors) if leader else unopposed for leader in leaders]
            if not has_first:
                solver = solver.branch() if nearest else solver
                fit, passes = fold.fit(solver, problem, max_passes, rivals[0]), solver.point.passes
            if second_stage:
                problem = second_stage(solver.point, problem)
                fit = fold.fit(solver.branch(), problem, max_passes, rivals[1])
                passes += fit.solver.point.passes
            return solver, fit, passes

        starts, fits, passes = zip(*self._pool.map(fitted, range(len(self.folds))), strict=True)
        self._tried.append((dict(params), sum((fit.errors for fit in fits), NO_ERRORS), sum(passes)))
        if self.monitor:
            self.monitor(self._trial(*self._tried[-1], self.in_deviations))
        return _Candidate(params=params, starts=list(starts), fits=list(fits))

    def _score(self, errors: Iterable[Errors]) -> float:
        return sum(errors, NO_ERRORS).score(self.design.loss, self.in_deviations)

    def _trial(self, params: Params, errors: Errors, passes: int, in_deviations: bool) -> Trial:
        return Trial(params=params, score=errors.score(self.design.loss, in_deviations), passes=passes)

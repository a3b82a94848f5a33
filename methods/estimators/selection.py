"""The order in which a norm's unset parameters are searched.

First come the penalty or radius and the rank, on the values as they are and, where columns differ, standardised. The
better way goes on to the norm's own parameters, and last to a second stage.
"""

import math
from dataclasses import replace

from ..data.labels import require_labels
from ..data.observations import Observations
from ..solver.design import Design
from ..solver.solver import IN_REAL_USE
from ..support.progress import Monitor, Trial
from ..support.threads import ThreadPool
from ..tuning.folds import folds
from ..tuning.search import NUDGE, Ladder, Params, adjust, settle, walk
from .norm_problem import NormProblem
from .scoring import NormScorer

_GOOD_IN_EVERY_UNIT = 1e-3
"""An error in column deviations that leaves standardising nothing to gain."""
_WORTH_DOUBLING = 2e-3
"""The share of the error that a rank twice as large must remove, since it doubles the time and the model's size."""
_PROBE_PASSES = 17
"""Enough for directions that are worth having to show it."""
_LARGE_GAIN = 0.98
"""A rank that cuts the error to this share explains what was noise before, so far less may need holding back."""
_LUCK = 10
"""The best of many narrow fits can lead a wide one by this many ties on noise alone."""
_AS_EXACT = 3
"""Errors within this factor of an exact fit's differ only by how far each has converged."""

_GAMMAS = (math.inf, 4.0, 2.8, 2.0, 1.4, 1.0, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12)
_POWERS = Ladder((0.0, 0.15, 0.3, 0.45, 0.6, 0.8, 1.0, 1.3), 0.45)
_ONE_STAGE, _TWO_STAGES = {"power": 0.0, "relief": 1.0}, {"power": _POWERS.start, "relief": 0.85}


def tune[Norm: NormProblem](
    method: Norm, design: Design, pool: ThreadPool, validation: Observations | None, monitor: Monitor | None
) -> tuple[Norm, Design, tuple[Trial, ...]]:
    """The best method for the whole of `design`, the design that it is to fit, and every candidate that was tried."""
    train = design.given
    if validation is not None and method.binary:
        require_labels(validation.values)
    parts = folds(train, method.holdout, method.seed, validation)
    # Other offsets, or a bound in the values' units, describe a model of the values as they are.
    scales = method.unlike_columns(train) if method.offsets == "both" and method.gamma in (None, math.inf) else None
    budget = method.budget or math.inf
    share = math.ceil(budget / 2) if scales and method.budget else budget  # so that standardising gets its trial
    ways = [best := _Selection(NormScorer(method, design, parts, scales, pool, monitor), share)]
    raw = best.score.errors(best.first)
    if scales and budget > 1 and design.loss.score(raw.loss_in_deviations, raw.count) > _GOOD_IN_EVERY_UNIT:
        scaled = replace(method, standardize=True).design(train)
        ways.append(_Selection(NormScorer(method, scaled, parts, scales, pool, monitor), budget - best.trials))
        best = ways[ways[1].score.errors(ways[1].first).beats(raw, design.loss)]
    best.score.budget = len(best.score.scores) + budget - sum(way.trials for way in ways)
    method = best.finish()
    return method, best.score.design, tuple(t for way in ways for t in way.score.trials(best.score.in_deviations))


class _Selection[Norm: NormProblem]:
    """Making one finds `first`: the best penalty or radius, and rank, with the other parameters at their starts."""

    def __init__(self, score: NormScorer[Norm], budget: float) -> None:
        score.budget = budget
        self.score, method, units = score, score.method, score.design.units
        unset = method.unset()
        ladders = method.ladders | {"gamma": Ladder(tuple(units.scale * rung for rung in _GAMMAS), math.inf)}
        self.ladders = {name: ladder for name, ladder in ladders.items() if name in unset}
        self.second_stage = {name: value for name, value in _TWO_STAGES.items() if name in unset}
        self.strength = method.form if method.form in unset else None
        best = {name: ladder.start for name, ladder in self.ladders.items()}
        best |= {name: _ONE_STAGE[name] for name in self.second_stage}
        if score.scales and method.standardize is None:
            best["standardize"] = score.in_deviations
        if not isinstance(method.rank, int):
            best["rank"] = method.usual_rank
        if self.strength:
            # The penalty at which pure noise gives X = 0, or a radius that leaves X small.
            usual = score.solvers(best)[0].typical_penalty * units.penalty if self.strength == "penalty" else None
            best[self.strength] = 2.0 ** math.ceil(math.log2(score.residual)) * (usual or units.scale / 4)
        self.first = self._grown(self._weakened(best))

    @property
    def trials(self) -> int:
        """How many candidates have been fitted so far."""
        return len(self.score.trials(False))

    def finish(self) -> Norm:
        """Tune the rest, and give the best method for the whole of the training data."""
        score, best, budget = self.score, self.first, self.score.budget
        if score.method.constrains_rank and "rank" in best:
            best = self._narrowed(best)
        if self.second_stage:  # it gains more than the ladders do, so half of the trials that are left are kept for it
            score.budget = (budget + len(score.scores) - 1) / 2
        if not score.is_exact(best):
            best = settle(score, best, self.ladders, self.strength)
        score.budget = budget
        if self.second_stage and not score.is_exact(best):
            powers = {"power": _POWERS} if "power" in self.second_stage else {}
            relief = "relief" if "relief" in self.second_stage else None
            start = adjust(score, best | self.second_stage, relief, NUDGE)
            best = min(best, settle(score, start, powers, relief), key=score)
        score.adopt(best)
        if self.strength == "penalty":  # the loss is a sum, whose noise grows as the root of its length
            growth = math.sqrt(len(score.design.train) / len(score.folds[0][0].train))
            best = best | {"penalty": best["penalty"] * growth}
        method = score.with_params(best)
        return replace(method, rank="auto") if score.method.rank == "auto" else method

    def _weakened(self, best: Params) -> Params:
        factor = 0.5 if self.strength == "penalty" else 2
        return walk(self.score, best, self.strength, factor) if self.strength else best

    def _grown(self, best: Params) -> Params:
        """Double the rank for as long as that gains, with the best penalty or radius for each."""
        score = self.score
        while not score.is_exact(best):
            best = adjust(score, best, self.strength, 2**0.5)
            solver = score.solvers(best)[0]
            if "rank" not in best or score.is_spent or not solver.could_grow() or solver.point.spare(IN_REAL_USE):
                break
            wider = best | {"rank": min(2 * best["rank"] + 2, score.design.short)}
            gains = score.method.rank == "auto" or self._gains(best, wider)
            score.keep_rank(wider if gains else best)
            if not gains:
                break
            best = self._weakened(wider) if score(wider) < _LARGE_GAIN * score(best) else wider
        return best

    def _narrowed(self, wide: Params) -> Params:
        """The least rank that is as good as any, with its own penalty: by doubling from 1, and then by bisection.

        Above the true rank the score is nearly flat, so a search from there would find no slope. On a budget, each
        rank gets one trial, at half the penalty, and only the best has its own tuned.
        """
        score, point = self.score, self.score.solvers(wide)[0].point
        as_good = _AS_EXACT * score(wide) * score.is_exact(wide)
        found, thorough = {int(wide["rank"]): wide}, score.method.budget is None
        halved = {"penalty": wide["penalty"] / 2} if "penalty" in wide else {}

        def tuned(params: Params) -> Params:
            weakened = self._weakened(params)
            return weakened if as_good else adjust(score, weakened, self.strength, 2**0.5)

        def at(rank: int) -> float:
            if rank not in found:
                found[rank] = tuned(wide | {"rank": rank}) if thorough else wide | halved | {"rank": rank}
            return max(score(found[rank]), as_good)

        rank = 1
        while 2 * rank < point.rank and at(rank) > at(2 * rank):
            rank *= 2
        while True:
            ranks = sorted(found)
            least = min(map(at, ranks))
            best = next(rank for rank in ranks if at(rank) <= least * (1 + score.tie))
            below = max((rank for rank in ranks if rank < best), default=0)
            above = min((rank for rank in ranks if rank > best), default=best)
            if not (between := {(below + best + 1) // 2, (best + above) // 2} - {best}):
                break
            for rank in sorted(between):
                at(rank)
        if not thorough and not score.is_spent:
            found[best] = tuned(found[best])
        by_luck = score(found[best]) * (1 + _LUCK * score.tie) > score(wide) and not as_good
        score.keep_rank(chosen := wide if by_luck else found[best])
        return chosen

    def _gains(self, narrow: Params, wide: Params) -> bool:
        """A second stage makes use of directions that the first shrinks too hard to gain from, so both get one."""
        before = self.score(narrow | self.second_stage)
        if self.score.is_spent:
            return False
        self.score.budget -= 1  # a probe is a trial too, though its score is not kept
        return self.score.measured(wide | self.second_stage, _PROBE_PASSES) < before * (1 - _WORTH_DOUBLING)

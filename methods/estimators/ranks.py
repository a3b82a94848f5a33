"""The search for the rank: upwards where it is room for the solver, and downwards too where it is a constraint."""

import math
from statistics import geometric_mean

from ..solver.solver import IN_REAL_USE
from ..tuning.climbing import Strength
from ..tuning.search import Params
from .norm_problem import NormProblem
from .scoring import NormScorer

_WORTH_DOUBLING = 2e-3
"""The share of the error that a rank twice as large must remove, since it doubles the time and the model's size."""
_LARGE_GAIN = 0.98
"""A rank that cuts the error to this share explains what was noise before, so far less may need holding back."""
_LUCK = 10
"""The best of many narrow fits can lead a wide one by this many ties on noise alone."""
_AS_EXACT = 3
"""Errors within this factor of an exact fit's differ only by how far each has converged."""


def grown[Norm: NormProblem](score: NormScorer[Norm], best: Params, strength: Strength, second: Params) -> Params:
    """Double the rank for as long as that gains, with the best penalty or radius for each.

    A `second` stage makes use of directions that the first shrinks too hard to gain from, so both ranks get it.
    """
    while not score.is_exact(best):
        best = strength.adjusted(best)
        solver = score.solvers(best)[0]
        if "rank" not in best or not score.budget.left or not solver.could_grow() or solver.point.spare(IN_REAL_USE):
            break
        wider = best | {"rank": min(2 * best["rank"] + 2, score.design.short)}
        if score.method.rank != "auto" and not score.gains(best | second, wider | second, _WORTH_DOUBLING):
            break
        if math.isinf(score(wider)):  # the budget is spent
            break
        score.keep_rank(wider)
        best = strength.weakened(wider) if score(wider) < _LARGE_GAIN * score(best) else wider
    score.keep_rank(best)
    return best


def narrowed[Norm: NormProblem](score: NormScorer[Norm], wide: Params, strength: Strength) -> Params:
    """The least rank that is as good as any, with its own penalty: by doubling from 1, and then by bisection.

    Above the true rank the score is nearly flat, so a search from there would find no slope. On a budget, each
    rank gets one trial, at half the penalty, and only the best has its own tuned.
    """
    widest = score.solvers(wide)[0].point.rank
    as_good = _AS_EXACT * score(wide) * score.is_exact(wide)
    found, thorough = {widest: wide}, score.method.budget is None
    halved = {"penalty": wide["penalty"] / 2} if "penalty" in wide else {}

    def tuned(params: Params, *, walk: bool = True) -> Params:
        weakened = strength.weakened(params) if walk or as_good else params
        return weakened if as_good else strength.adjusted(weakened, rival=min(map(score, found.values())))

    def at(rank: int, *neighbours: int) -> float:
        if rank not in found:
            start = wide | {"rank": rank}
            if not thorough:
                found[rank] = start | halved
            elif (name := strength.name) and neighbours:
                found[rank] = tuned(start | {name: geometric_mean(found[n][name] for n in neighbours if n)}, walk=False)
            else:
                found[rank] = tuned(start)
        return max(score(found[rank]), as_good)

    rank = 1
    while 2 * rank < widest and at(rank) > at(2 * rank):
        rank *= 2
    while True:
        ranks = sorted(found)
        least = min(map(at, ranks))
        best = next(rank for rank in ranks if at(rank) <= least * (1 + score.tie))
        below = max((rank for rank in ranks if rank < best), default=0)
        above = min((rank for rank in ranks if rank > best), default=best)
        between = {(below + best + 1) // 2, (best + above) // 2} - {best}
        # Where the score is flat up to the widest rank, no rank can lead it by more than luck.
        if not between or (best == widest and below and at(below) < least * (1 + _LUCK * score.tie)):
            break
        for rank in sorted(between):
            at(rank, best, below if rank < best else above)
    if best < widest:
        found[best] = tuned(found[best])
    by_luck = score(found[best]) * (1 + _LUCK * score.tie) > score(wide) and not as_good
    score.keep_rank(chosen := wide if by_luck else found[best])
    return chosen

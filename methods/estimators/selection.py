"""Choosing a method's unset parameters on held-out training data.

The penalty or radius is found by walking outwards until the score turns, so it has no grid to fall off. The rank
doubles for as long as that gains. Every other parameter then climbs a ladder of values, and at each rung the penalty is
adjusted again.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..data.labels import require_labels
from ..data.observations import Observations
from ..solver.design import Design
from ..support.errors import InputError
from ..support.progress import Trial
from ..support.threads import ThreadPool
from ..tuning.folds import folds
from .scoring import Params, Scorer

if TYPE_CHECKING:
    from ..support.progress import Monitor
    from .norm_method import NormMethod

_NUDGE = 1.12
_FARTHEST = 24
"""Doublings or halvings that a walk may take."""
_EXACT = 1e-4
"""A walk ends at this share of its first score. Under a weaker penalty still, a fit takes very long to certify."""
_WORTH_DOUBLING = 2e-3
"""The share of the error that a rank twice as large must remove, since it doubles the time and the model's size."""
_PROBE_PASSES = 17
"""Enough for directions that are worth having to show it."""
_LARGE_GAIN = 0.98


@dataclass(frozen=True)
class Ladder:
    """The values of a parameter, in order, and the one to start from."""

    rungs: tuple[float, ...]
    start: float


_GAMMAS = (math.inf, 4.0, 2.8, 2.0, 1.4, 1.0, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12)
_POWERS = Ladder((0.0, 0.15, 0.3, 0.45, 0.6, 0.8, 1.0, 1.3), 0.45)
_ONE_STAGE, _TWO_STAGES = {"power": 0.0, "relief": 1.0}, {"power": _POWERS.start, "relief": 0.85}


def tune(
    method: NormMethod, design: Design, pool: ThreadPool, validation: Observations | None, monitor: Monitor | None
) -> tuple[NormMethod, Design, tuple[Trial, ...]]:
    """The best method for the whole of `design`, the design that it is to fit, and every candidate that was tried."""
    train = design.given
    if validation is None:
        pairs = folds(train, method.holdout, method.seed)
    else:
        if method.binary:
            require_labels(validation.values)
        pairs = [(train, _recoded(validation, train))]

    # Other offsets, or a bound in the values' units, describe a model of the values as they are.
    scales = method.unlike_columns(train) if method.offsets == "both" and method.gamma in (None, math.inf) else None
    fixed: Params = {"standardize": False} if scales else {}
    searches = [search := Search(Scorer(method, design, pairs, scales, pool, monitor), fixed)]
    if scales and search.score(search.first) > search.exact:
        scaled = replace(method, standardize=True).design(train)
        searches.append(Search(Scorer(method, scaled, pairs, scales, pool, monitor), {"standardize": True}))
        search = min(searches, key=lambda search: search.score.errors(search.first).log_error(design.loss))
    method, design = search.finish(), search.score.design
    return method, design, tuple(trial for one in searches for trial in one.score.trials(design.scales is not None))


def _recoded(validation: Observations, train: Observations) -> Observations:
    """Over the training set's id tables. It is refused if no candidate's X would enter any of its predictions."""
    held = validation.recoded(train.row_ids, train.col_ids)
    sides = (train.row_counts, held.row_codes), (train.col_counts, held.col_codes)
    rows, cols = (np.append(counts, 0).take(codes, mode="clip") > 0 for counts, codes in sides)
    if not (rows & cols).any():
        given, known = ((cells.rows[:1].tolist()[0], cells.cols[:1].tolist()[0]) for cells in (validation, train))
        raise InputError(
            f"no validation cell has both a row and a column of the training data: they are like {given} and the "
            f"training cells like {known}. Check the ids' types (int against str), and that they are not swapped"
        )
    return held


class Search:
    """Making one finds `first`: the best penalty or radius, and rank, with the other parameters at their starts."""

    def __init__(self, score: Scorer, fixed: Params) -> None:
        self.score, self.method = score, score.method
        self.tie = min(max(0.5 / score.held_out, 2e-5), 0.02)
        """A gain smaller than this share is noise, and no reason to move."""
        unset, scale = self.method.unset(), score.design.units.scale
        ladders = self.method.ladders | {"gamma": Ladder(tuple(scale * rung for rung in _GAMMAS), math.inf)}
        self.ladders = {name: ladder for name, ladder in ladders.items() if name in unset}
        single_stage = {name: value for name, value in _ONE_STAGE.items() if name in unset}
        self.second_stage = {name: _TWO_STAGES[name] for name in single_stage}
        self.strength = self.method.form if self.method.form in unset else None
        self.first = {name: ladder.start for name, ladder in self.ladders.items()} | single_stage | fixed
        if not isinstance(self.method.rank, int):
            self.first["rank"] = self.method.usual_rank
        self.exact = 0.0
        """A score so low that there is nothing left to tune for."""
        if self.strength:
            self.first = self._first_walk(self.first, self.strength)

    def finish(self) -> NormMethod:
        """Tune the rest, and give the best method for the whole of the training data."""
        score = self.score
        best = self.first if score(self.first) <= self.exact else self._settle(self.first, self.ladders, self.strength)
        if self.second_stage and score(best) > self.exact:
            powers = {"power": _POWERS} if "power" in self.second_stage else {}
            relief = "relief" if "relief" in self.second_stage else None
            start = self._adjust(best | self.second_stage, relief, _NUDGE)
            best = min(best, self._settle(start, powers, relief), key=score)
        score.renew_ridges(best)
        if self.strength == "penalty":  # the loss is a sum, whose noise grows as the root of its length
            growth = math.sqrt(len(score.design.train) / len(score.folds[0].design.train))
            best = best | {"penalty": best["penalty"] * growth}
        method = score.with_params(best)
        return replace(method, rank="auto") if self.method.rank == "auto" else method

    def _settle(self, best: Params, ladders: dict[str, Ladder], strength: str | None) -> Params:
        """Climb each ladder in turn, and again if another has moved since."""
        unsettled = list(ladders)
        for _ in range(2 * len(ladders)):
            if not unsettled:
                break
            name = unsettled.pop(0)
            if (climbed := self._climb(best, name, ladders[name].rungs, strength)) != best:
                best, unsettled = climbed, unsettled + [n for n in ladders if n != name and n not in unsettled]
        return best

    def _first_walk(self, shapes: Params, name: str) -> Params:
        """From strong regularisation towards weaker, and on again whenever a larger rank gains."""
        solver, units = self.score.solvers(shapes)[0], self.score.design.units
        residual = 2.0 ** math.ceil(math.log2(self.score.residual))
        first = residual * (solver.typical_penalty * units.penalty if name == "penalty" else units.scale / 4)
        best = shapes | {name: first}
        self.exact = _EXACT * self.score(best)
        best = self._weaken(best, name)
        while self.score(best) > self.exact:
            best = self._adjust(best, name, 2**0.5)
            if (wider := self._grown(best)) == best:
                break
            # What the new directions explain was noise before, so after a large gain far less may need holding back.
            best = self._weaken(wider, name) if self.score(wider) < _LARGE_GAIN * self.score(best) else wider
        return best

    def _weaken(self, best: Params, name: str) -> Params:
        """By a factor of 2 at a time, until the score has clearly turned or is as good as `exact`."""
        params, misses = best, 0
        for _ in range(1, _FARTHEST):
            if self.score(best) <= self.exact:
                break
            self.score.renew_ridges(best)
            params = params | {name: params[name] * (0.5 if name == "penalty" else 2.0)}
            ratio = self.score(params) / self.score(best)
            if ratio < 1 - self.tie:
                best, misses = params, 0
            elif self.score.solvers(params)[0].point.typical_length(floor=0) < 0.01 * self.score.residual:  # X is zero
                best = params if ratio < 1 + self.tie else best
            elif (misses := misses + 1) == 3 or ratio > 1.003:
                break
        return best

    def _grown(self, best: Params) -> Params:
        """`best` at about twice its rank, if that gains enough; otherwise `best` itself."""
        if "rank" not in best:
            return best
        solver = self.score.solvers(best)[0]
        if not solver.could_grow() or solver.point.spare(share=2e-3):
            return best
        wider = best | {"rank": min(2 * best["rank"] + 2, self.score.design.short)}
        # A second stage makes use of directions that the first shrinks too hard to gain from.
        before, after = (params | self.second_stage for params in (best, wider))
        gains = self.method.rank == "auto" or self.score(before) * (1 - _WORTH_DOUBLING) > self.score(
            after, _PROBE_PASSES
        )
        self.score.keep_rank(wider if gains else best)
        return wider if gains else best

    def _adjust(self, params: Params, name: str | None, step: float) -> Params:
        """The best value of one parameter near that in `params`: bracket it, then try the vertex of the parabola."""
        if name is None:
            return params

        def at(steps: float) -> Params:
            return params | {name: params[name] * step**steps}

        return at(_line_search(lambda steps: self.score(at(steps)), self.tie))

    def _climb(self, best: Params, name: str, rungs: tuple[float, ...], strength: str | None) -> Params:
        """Along one ladder, each way, for as long as the score does not get worse."""
        origin = best
        for direction in (1, -1):
            last, index = origin, rungs.index(origin[name]) + direction
            while 0 <= index < len(rungs):
                last = self._adjust(self._carried(last, last | {name: rungs[index]}, strength), strength, _NUDGE)
                if self.score(last) > self.score(best) * (1 + self.tie):
                    break
                best = last if self.score(last) < self.score(best) * (1 - self.tie) else best
                index += direction
            if best != origin:
                break
        return best

    def _carried(self, old: Params, new: Params, name: str | None) -> Params:
        """`new` with the penalty or radius that means, for the current factors, what that of `old` did."""
        if name not in ("penalty", "radius"):
            return new
        solver = self.score.solvers(old)[0]
        before, after = (solver.point.norm(self.score.with_params(at).problem(solver.design)) for at in (old, new))
        growth = after / before if before > 0 and after > 0 else 1.0
        return new | {name: new[name] * growth if name == "radius" else new[name] / growth}


def _line_search(score: Callable[[float], float], tie: float) -> float:
    """A position that scores well, found from 0 in whole steps and one last fraction of a step."""
    best = 0
    for direction in (1, -1):
        while abs(best) < _FARTHEST and score(best) * (1 - tie) > score(best + direction):
            best += direction
        if best:
            break
    below, here, above = (score(best + offset) for offset in (-1, 0, 1))
    curvature = below - 2 * here + above
    shift = (below - above) / (2 * curvature) if curvature > 0 else 0.0
    if abs(shift) < 1 and curvature * shift**2 / 2 > tie * here and score(best + shift) < here:
        return best + shift
    return best

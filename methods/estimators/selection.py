"""The order in which a norm's unset parameters are searched.

First come the penalty or radius and the rank, on the values as they are and, where columns differ, standardised. The
better way goes on to the norm's own parameters, and last to a second stage.
"""

import math
from dataclasses import dataclass, replace

from ..data.labels import require_labels
from ..data.observations import Observations
from ..solver.design import Design
from ..solver.solver import Solver
from ..support.progress import Monitor, Trial
from ..tuning.climbing import Ladder, Strength, settle
from ..tuning.folds import folds
from ..tuning.search import Budget, Params
from .norm_problem import NormProblem
from .ranks import grown, narrowed
from .rough_fits import Side, sides
from .scoring import NormScorer

_GOOD_IN_EVERY_UNIT = 1e-3
"""An error in column deviations that leaves standardising nothing to gain."""
_OUTLASTING = 1e-3
"""The share of the error that a ladder must gain for the search of a second stage to rest on it."""
_WORTH_GOING_ON = 2_000_000
"""The observations from which the final fit goes on from the winner. Below, `fit.params` repeats it bit for bit."""

_GAMMAS = (math.inf, 4.0, 2.8, 2.0, 1.4, 1.0, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12)
_POWERS = Ladder((0.0, 0.15, 0.3, 0.45, 0.6, 0.8, 1.0, 1.3), 0.45)
_ONE_STAGE, _TWO_STAGES = {"power": 0.0, "relief": 1.0}, {"power": _POWERS.start, "relief": 0.85}


@dataclass(frozen=True, kw_only=True, eq=False)
class Chosen[Norm: NormProblem]:
    """A method with nothing left to tune, the design that it is to fit, and the candidates that were tried."""

    method: Norm
    design: Design
    trials: tuple[Trial, ...] = ()
    start: tuple[Side, Side] | None = None
    """The winner's factors and offsets, if the final fit is to go on from them."""


def tune[Norm: NormProblem](
    method: Norm, design: Design, validation: Observations | None, monitor: Monitor | None
) -> Chosen[Norm]:
    """The best method for the whole of `design`."""
    train, budget = design.given, Budget(method.budget)
    if validation is not None and method.binary:
        require_labels(validation.values)
    parts = folds(train, method.holdout, method.seed, validation)
    # Other offsets, or a bound in the values' units, describe a model of the values as they are.
    scales = method.unlike_columns(train) if method.offsets == "both" and method.gamma in (None, math.inf) else None
    with budget.at_most(math.ceil(budget.left / 2) if scales else budget.left):
        ways = [best := _Selection(NormScorer(method, design, parts, scales, budget, monitor))]
    raw = best.score.errors(best.first)
    if scales and budget.left and raw.score(design.loss, in_deviations=True) > _GOOD_IN_EVERY_UNIT:
        scaled = replace(method, standardize=True).design(train)
        ways.append(_Selection(NormScorer(method, scaled, parts, scales, budget, monitor)))
        best = ways[ways[1].score.errors(ways[1].first).beats(raw, design.loss)]
    method, winner = best.finish()
    # A second stage or a binding rank would make the answer depend on the start.
    goes_on = len(train) >= _WORTH_GOING_ON and not (method.second_stage() or method.constrains_rank)
    return Chosen(
        method=method,
        design=best.score.design,
        trials=tuple(trial for way in ways for trial in way.score.trials(best.score.in_deviations)),
        start=sides(winner) if goes_on else None,
    )


class _Selection[Norm: NormProblem]:
    """Making one finds `first`: the best penalty or radius, and rank, with the other parameters at their starts."""

    def __init__(self, score: NormScorer[Norm]) -> None:
        self.score, method, units = score, score.method, score.design.units
        unset = method.unset()
        ladders = method.ladders | {"gamma": Ladder(tuple(units.scale * rung for rung in _GAMMAS), math.inf)}
        self.ladders = {name: ladder for name, ladder in ladders.items() if name in unset}
        self.second_stage = {name: value for name, value in _TWO_STAGES.items() if name in unset}
        form = method.form if method.form in unset else None
        self.strength = Strength(score, form, weaker=2 if form == "radius" else 0.5)
        best = {name: ladder.start for name, ladder in self.ladders.items()}
        best |= {name: _ONE_STAGE[name] for name in self.second_stage}
        if score.scales and method.standardize is None:
            best["standardize"] = score.in_deviations
        if not isinstance(method.rank, int):
            best["rank"] = method.usual_rank
        if form:
            # The penalty at which pure noise gives X = 0, or a radius that leaves X small.
            usual = score.solvers(best)[0].typical_penalty * units.penalty if form == "penalty" else units.scale / 4
            best[form] = 2.0 ** math.ceil(math.log2(score.residual)) * usual
        self.first = grown(score, self.strength.weakened(best), self.strength, self.second_stage)

    def finish(self) -> tuple[Norm, Solver]:
        """Tune the rest. Gives the best method for the whole of the training data, and its solver of one fold."""
        score, best, budget = self.score, self.first, self.score.budget
        if score.method.constrains_rank and "rank" in best:
            best = narrowed(score, best, self.strength)
        if not score.is_exact(best):
            # A second stage gains more than the ladders do.
            with budget.at_most(budget.left // 2 if self.second_stage else budget.left):
                settled = settle(score, best, self.ladders, self.strength)
            best = self._staged(best, settled) if self.second_stage and not score.is_exact(settled) else settled
        score.adopt(best)
        winner, best = score.solvers(best)[0], self.strength.interpolated(best)
        if self.strength.name == "penalty":  # the loss is a sum, whose noise grows as the root of its length
            growth = math.sqrt(len(score.design.train) / len(score.folds[0].design.train))
            best = best | {"penalty": best["penalty"] * growth}
        method = score.with_params(best)
        return replace(method, rank="auto") if score.method.rank == "auto" else method, winner

    def _staged(self, first: Params, settled: Params) -> Params:
        """The best of `settled` and of second stages on it, or on `first` if the ladders have gained little since."""
        score = self.score
        start = settled if score(settled) < (1 - _OUTLASTING) * score(first) else first
        powers = {"power": _POWERS} if "power" in self.second_stage else {}
        relief = Strength(score, "relief" if "relief" in self.second_stage else None)
        staged = settle(score, relief.adjusted(start | self.second_stage), powers, relief)
        return min(settled, staged, settled | {name: staged[name] for name in self.second_stage}, key=score)

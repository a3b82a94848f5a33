"""The search for a method's parameters: one at a time, each from the best so far, with no grid to fall off.

All of it rests on `bracket`, which steps along a line for as long as the score improves.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..support.progress import Trial

type Params = dict[str, float]
"""A candidate. A bool selects a variant, an int is a count, and a float is any other parameter."""

_FARTHEST = 24
"""Steps that a walk or a bracket may take."""
_CLEARLY_WORSE, _PATIENCE = 1.003, 3
"""A walk has passed its best once a score is worse by this factor, or this many in a row are no better."""
_MOST_GROWTH = 16
"""Of a count. On data that is nearly separable every doubling of the epochs helps a little, and takes twice as long."""

NUDGE = 1.12
"""The step for a parameter that is near its best already."""


@dataclass(frozen=True)
class Ladder:
    """The values of a parameter, in order, and the one to start from."""

    rungs: tuple[float, ...]
    start: float


def bracket(score: Callable[[int], float], *, tie: float = 0.0, reach: int = 1, farthest: int = _FARTHEST) -> int:
    """A whole position, found from 0, that none within `reach` beats by more than a share `tie`.

    Each is scored once, and next to the last where that can be, which suits warm starts.
    """
    best, last, scores = 0, 0, {0: score(0)}
    while True:
        around = range(min(best + reach, farthest), max(best - reach, -farthest) - 1, -1)
        if not (distances := {position: abs(position - last) for position in around if position not in scores}):
            return best
        last = min(distances, key=distances.__getitem__)
        scores[last] = score(last)
        best = last if scores[last] < scores[best] * (1 - tie) else best


def identity(params: Params) -> tuple[str, ...]:
    """The same for a candidate that two ways of stepping have reached."""
    return tuple(f"{value:.12g}" for value in params.values())


class Scorer:
    """Gives each candidate's held-out error, measuring it once. Past its `budget` of trials, every new one is infinite.

    A scorer with state of its own, such as warm starts, tells the search what it knows by overriding the rest.
    """

    tie = 0.0
    """A gain smaller than this share is noise, and no reason to move."""

    def __init__(self, measure: Callable[[Params], float], budget: float = math.inf) -> None:
        self.measure, self.budget = measure, budget
        self.scores: dict[tuple[str, ...], float] = {}

    @property
    def is_spent(self) -> bool:
        """Whether the budget allows no further trial."""
        return len(self.scores) >= self.budget

    def __call__(self, params: Params) -> float:
        if (key := identity(params)) not in self.scores and not self.is_spent:
            self.scores[key] = self.measure(params)
        return self.scores.get(key, math.inf)

    def adopt(self, params: Params) -> None:
        """Learn that this candidate is the best so far."""

    def is_exact(self, params: Params) -> bool:
        """Whether this candidate is so good that there is nothing left to tune for."""
        return False

    def is_trivial(self, params: Params) -> bool:
        """Whether the candidate that was just scored is regularised so strongly that it fits nothing."""
        return False

    def carried(self, old: Params, new: Params, name: str) -> Params:
        """`new` with the value of `name` that means there what it did in `old`."""
        return new


def walk(score: Scorer, best: Params, name: str, factor: float) -> Params:
    """From strong regularisation towards weaker, by `factor` at a time, until the score has clearly turned."""
    params, misses = best, 0
    for _ in range(1, _FARTHEST):
        if score.is_exact(best):
            break
        score.adopt(best)
        params = params | {name: params[name] * factor}
        ratio = score(params) / score(best)
        if ratio < 1 - score.tie:
            best, misses = params, 0
        elif score.is_trivial(params):
            best = params if ratio < 1 + score.tie else best
        elif (misses := misses + 1) == _PATIENCE or ratio > _CLEARLY_WORSE:
            break
    return best


def adjust(score: Scorer, params: Params, name: str | None, step: float, *, interpolate: bool = True) -> Params:
    """The best value of one positive parameter, if one is named: bracket it, then try the vertex of the parabola."""
    if name is None:
        return params

    def at(steps: float) -> Params:
        value = params[name] * step**steps
        return params | {name: max(round(value), 1) if isinstance(params[name], int) else value}

    best = bracket(lambda steps: score(at(steps)), tie=score.tie)
    if interpolate:
        below, here, above = (score(at(best + offset)) for offset in (-1, 0, 1))
        curvature = below - 2 * here + above
        shift = (below - above) / (2 * curvature) if curvature > 0 else 0.0
        if abs(shift) < 1 and curvature * shift**2 / 2 > score.tie * here and score(at(best + shift)) < here:
            return at(best + shift)
    return at(best)


def settle(score: Scorer, best: Params, ladders: dict[str, Ladder], strength: str | None) -> Params:
    """Climb each ladder in turn, and again if another has moved since. At each rung, `strength` is adjusted anew."""
    unsettled = list(ladders)
    for _ in range(2 * len(ladders)):
        if not unsettled:
            break
        name = unsettled.pop(0)
        if (climbed := _climb(score, best, name, ladders[name].rungs, strength)) != best:
            best, unsettled = climbed, unsettled + [n for n in ladders if n != name and n not in unsettled]
    return best


def _climb(score: Scorer, best: Params, name: str, rungs: tuple[float, ...], strength: str | None) -> Params:
    """Along one ladder, each way, for as long as the score does not get worse."""
    origin = best
    for direction in (1, -1):
        last, index = origin, rungs.index(origin[name]) + direction
        while 0 <= index < len(rungs):
            moved = last | {name: rungs[index]}
            last = adjust(score, score.carried(last, moved, strength) if strength else moved, strength, NUDGE)
            if score(last) > score(best) * (1 + score.tie):
                break
            best = last if score(last) < score(best) * (1 - score.tie) else best
            index += direction
        if best != origin:
            break
    return best


class Axis(Protocol):
    """A parameter that a race adjusts, in so many `passes`, which get finer."""

    @property
    def passes(self) -> int: ...

    def improved(self, score: Scorer, best: Params, name: str, number: int) -> Params:
        """The best candidate that the pass with this `number` finds by changing `name` alone."""


@dataclass(frozen=True)
class _Unbounded:
    """A positive number, which moves by factors of 2 and then by finer ones. A count has a limit to its growth."""

    start: float
    passes = 4

    def improved(self, score: Scorer, best: Params, name: str, number: int) -> Params:
        most = _MOST_GROWTH * self.start if isinstance(self.start, int) else math.inf
        limited = Scorer(lambda at: math.inf if at[name] > most else score(at))
        return adjust(limited, best, name, 2 ** (0.5**number), interpolate=False)


def race(
    measure: Callable[[Params], float], starts: Sequence[Params], budget: int, axes: Mapping[str, Axis] | None = None
) -> list[Trial]:
    """At most `budget` trials along the `axes`, shared between the `starts` by successive halving.

    Without `axes`, every number is adjusted, with no range to keep to.
    Starts are compared only once each has had some tuning, because a first guess may suit one better than another.
    Each round has an equal part of what is left of the budget, and the better half go on to the next.
    """
    trials: list[Trial] = []

    def recorded(params: Params) -> float:
        error = measure(params)
        trials.append(Trial(params=params, score=math.inf if math.isnan(error) else error))
        return trials[-1].score

    runners = [(Scorer(recorded, budget=0), start) for start in starts]
    for rounds_left in range(math.ceil(math.log2(len(starts))) + 1, 0, -1):
        share = max((budget - len(trials)) // (rounds_left * len(runners)), 1)
        for score, start in runners:
            score.budget = len(score.scores) + min(share, budget - len(trials))
            _refine(score, start, axes)
        runners.sort(key=lambda runner: min(runner[0].scores.values(), default=math.inf))
        runners = runners[: math.ceil(len(runners) / 2)]
    return trials


def _refine(score: Scorer, start: Params, axes: Mapping[str, Axis] | None) -> None:
    """One axis at a time, in ever finer passes. With a larger budget it goes on where it stopped."""
    if axes is None:
        axes = {name: _Unbounded(value) for name, value in start.items() if not isinstance(value, bool)}
    score(best := start)
    for number in range(max((axis.passes for axis in axes.values()), default=0)):
        for name, axis in axes.items():
            best = axis.improved(score, best, name, number)


def unbracketed(trials: Sequence[Trial]) -> tuple[str, ...]:
    """The numbers of the best trial that are the least or the greatest of several that its variant has tried."""
    best = min(trials, key=lambda trial: trial.score).params
    flags = {name: value for name, value in best.items() if isinstance(value, bool)}
    alike = [
        trial.params for trial in trials if trial.params.keys() == best.keys() and flags.items() <= trial.params.items()
    ]
    tried = {name: sorted({params[name] for params in alike}) for name in best if name not in flags}
    return tuple(name for name, values in tried.items() if values[1:] and best[name] in (values[0], values[-1]))

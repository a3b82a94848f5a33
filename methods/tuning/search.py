"""What every search for a method's parameters shares, and the race that tunes a method which we know nothing of.

Parameters move one at a time, each from the best so far, with no grid to fall off.
"""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from ..support.progress import Trial

type Params = dict[str, float]
"""A candidate. A bool selects a variant, an int is a count, and a float is any other parameter."""

FARTHEST = 24
"""Steps that a search may take along one parameter."""
_MOST_GROWTH = 16
"""Of a count. On data that is nearly separable every doubling of the epochs helps a little, and takes twice as long."""


def bracket(score: Callable[[int], float], *, tie: float = 0.0, reach: int = 1, farthest: int = FARTHEST) -> int:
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


class Budget:
    """The trials that are `left`, which several scorers may draw on. With no `limit` they never run out."""

    def __init__(self, limit: int | None = None) -> None:
        self.left = sys.maxsize if limit is None else limit

    @contextmanager
    def at_most(self, trials: int) -> Iterator[None]:
        """Allow a block only so many, and keep the others for later."""
        kept = max(self.left - trials, 0)
        self.left -= kept
        try:
            yield
        finally:
            self.left += kept


class Scorer:
    """Gives each candidate's held-out error, measuring it once. When the `budget` is spent, every new one is infinite.

    A scorer with state of its own, such as warm starts, tells the search what it knows by overriding the rest.
    """

    tie = 0.0
    """A gain smaller than this share is noise, and no reason to move."""

    def __init__(self, measure: Callable[[Params], float], budget: Budget | None = None) -> None:
        self.measure, self.budget = measure, budget or Budget()
        self.scored: dict[tuple[str, ...], tuple[Params, float]] = {}

    def __call__(self, params: Params) -> float:
        if (key := identity(params)) not in self.scored:
            if not self.budget.left:
                return math.inf
            self.budget.left -= 1
            self.scored[key] = params, self.measure(params)
        return self.scored[key][1]

    def along(self, params: Params, name: str) -> list[Params]:
        """The candidates with a finite score that differ from this one in `name` at most, in the order of that."""
        line = [at for at, score in self.scored.values() if at | {name: params[name]} == params and score < math.inf]
        return sorted(line, key=lambda at: at[name])

    def adopt(self, params: Params) -> None:
        """Learn that this candidate is the best so far."""

    def reconsider(self, loser: Params, best: Params) -> None:
        """Learn that a candidate has lost, which may be the fault of what was adopted from the `best`."""

    def is_exact(self, params: Params) -> bool:
        """Whether this candidate is so good that there is nothing left to tune for."""
        return False

    def is_trivial(self, params: Params) -> bool:
        """Whether the candidate that was just scored is regularised so strongly that it fits nothing."""
        return False

    def is_same(self, old: Params, new: Params) -> bool:
        """Whether the fit of `old` is that of `new` too, so that a trial would tell nothing."""
        return False

    def carried(self, old: Params, new: Params, name: str) -> Params:
        """`new` with the value of `name` that means there what it did in `old`."""
        return new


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

        def at(steps: int) -> Params:
            value = best[name] * (2 ** (0.5**number)) ** steps
            return best | {name: max(round(value), 1) if isinstance(self.start, int) else value}

        return at(bracket(lambda steps: math.inf if at(steps)[name] > most else score(at(steps))))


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

    shared = Budget(budget)
    runners = [(Scorer(recorded, shared), start) for start in starts]
    for rounds_left in range(math.ceil(math.log2(len(starts))) + 1, 0, -1):
        share = max(shared.left // (rounds_left * len(runners)), 1)
        for score, start in runners:
            with shared.at_most(share):
                _refine(score, start, axes)
        runners.sort(key=lambda runner: min((error for _, error in runner[0].scored.values()), default=math.inf))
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

"""A race: find the least work that reaches a goal, then time that work in turns."""

import json
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import median
from typing import Any

from ...comparison.fitting import FitRecord, recorded, timed
from ...execution.keys import Keys
from ...execution.provenance import environment
from ...execution.store import Entry, Store

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class _RaceUnit:
    """`Keys` covers the code of each class that it meets, so this one brings the races' own code into a key."""

    inputs: object


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What all races share. Beyond `least_repeats`, an entrant stops once its runs have taken `patience` seconds."""

    store: Store
    threads: int
    repeats: int
    least_repeats: int = 3
    patience: float = 5.0
    fresh: bool = False

    @cached_property
    def _keys(self) -> Keys:
        return Keys()

    def remembered[T](self, key: object, compute: Callable[[], T]) -> T:
        """For what takes long to find and is no timing: optima, tuned penalties, a peer's number of sweeps.

        It is found again after any change to `key`, our code or the numerical libraries. Put the method or peer itself
        in `key`, so that its options, its code and its library count too.
        """
        name = self._keys.of(_RaceUnit(key), self.threads)
        if self.fresh or (entry := self.store.get(name)) is None:
            with timed() as timing:
                value = json.dumps(compute())
            entry = Entry(label=repr(key), origin=environment(), seconds=timing.seconds, value=value)
            self.store.put(name, entry)
        found: T = json.loads(entry.value)
        return found


@dataclass(frozen=True, kw_only=True)
class Point:
    """A fit of `steps` passes, sweeps or epochs."""

    steps: int
    seconds: float
    error: float


@dataclass(kw_only=True)
class Outcome:
    """`runs` are the timed repeats at the goal, or at the limit if it was not `reached`; `curve` has shorter fits."""

    name: str
    settings: Settings
    reached: bool
    runs: list[Point]
    curve: list[Point]
    test_error: float = math.nan

    @property
    def typical(self) -> Point:
        """The median time and the median error of the runs."""
        seconds, error = median(run.seconds for run in self.runs), median(run.error for run in self.runs)
        return Point(steps=self.runs[0].steps, seconds=seconds, error=error)

    @property
    def seconds(self) -> float:
        """The median time to the goal."""
        return self.typical.seconds if self.reached else math.nan


@dataclass(frozen=True, kw_only=True)
class Entrant:
    """`solve(settings, steps)` is timed from raw triples to factors; `error` judges what it gave, off the clock.

    Of `candidates`, which must cost the same a step, the one that needs the fewest steps runs. With a `key` that
    choice is remembered. Our own entrants have none, because the solver is what changes between runs.
    """

    name: str
    solve: Callable[[Settings, int], Any]
    error: Callable[[Any], float]
    limit: int
    fewest: int = 1
    """The fewest steps that `solve` takes."""
    candidates: Sequence[Settings] = ({},)
    key: object = None
    test_error: Callable[[Any], float] = lambda _: math.nan


def least_steps(error: Callable[[int], float], goal: float, first: int, limit: int, fewest: int = 1) -> int | None:
    """The fewest steps, to 2%, whose error is at most `goal`, or None if `limit` steps are too few."""
    errors: dict[int, float] = {}
    failed, reached, steps = fewest - 1, None, min(max(first, fewest), limit)
    while True:
        errors[steps] = error(steps)
        if errors[steps] <= goal:
            reached = steps
        else:
            failed = steps
        if reached is None:
            if steps == limit:
                return None
            steps = min(2 * steps, limit)
        elif (width := reached - failed) <= max(1, reached // 50):
            return reached
        else:
            # A probe can take a minute, so aim it as if the error fell geometrically, but keep it off the ends.
            share = 0.5
            if failed in errors and errors[reached] > 0 and math.isfinite(errors[failed]):
                share = math.log(errors[failed] / goal) / math.log(errors[failed] / errors[reached])
            steps = failed + min(max(round(width * min(max(share, 0.15), 0.85)), 1), width - 1)


def choose(entrant: Entrant, goal: float) -> tuple[int, int | None]:
    """The position of the best candidate and its steps. A later one is dropped if one fit shows that it cannot win."""
    best: tuple[int, int | None] = (0, None)
    for position, settings in enumerate(entrant.candidates):

        def error(steps: int, settings: Settings = settings) -> float:
            return entrant.error(entrant.solve(settings, steps))

        first, limit = (4, entrant.limit) if best[1] is None else (best[1] - 1, best[1] - 1)
        if limit >= entrant.fewest and (steps := least_steps(error, goal, first, limit, entrant.fewest)):
            best = (position, steps)
    return best


def in_turns[T](works: Sequence[Callable[[], T]], conditions: Conditions) -> Iterator[tuple[int, T, FitRecord]]:
    """Position, result and record of each run. Taking turns spreads a machine's slow spells over all of them."""
    spent = [0.0] * len(works)
    for repeat in range(conditions.repeats):
        for position, work in enumerate(works):
            if repeat < conditions.least_repeats or spent[position] < conditions.patience:
                time.sleep(0.05)  # OpenMP's and BLAS's threads spin on for a while after their work is done
                result, record = recorded(work)
                spent[position] += record.seconds
                yield position, result, record


def medians[T](works: Sequence[Callable[[], T]], conditions: Conditions) -> list[tuple[T, FitRecord]]:
    """The last result of each work, and its record with the median seconds of all its runs."""
    times: list[list[float]] = [[] for _ in works]
    last = {}
    for position, result, record in in_turns(works, conditions):
        times[position].append(record.seconds)
        last[position] = result, replace(record, seconds=median(times[position]))
    return list(last.values())


def race(entrants: Sequence[Entrant], goal: float, conditions: Conditions) -> list[Outcome]:
    """Find each entrant's quickest way to the goal, and then time them in turns."""
    outcomes, steps = zip(*(_prepare(entrant, goal, conditions) for entrant in entrants), strict=True)
    works = [partial(entrant.solve, outcomes[at].settings, steps[at]) for at, entrant in enumerate(entrants)]
    for at, result, record in in_turns(works, conditions):
        outcomes[at].runs.append(Point(steps=steps[at], seconds=record.seconds, error=entrants[at].error(result)))
        outcomes[at].test_error = entrants[at].test_error(result)
    return list(outcomes)


def _prepare(entrant: Entrant, goal: float, conditions: Conditions) -> tuple[Outcome, int]:
    """The entrant's outcome but for its timed runs, and the steps that those are to take."""
    search = partial(choose, entrant, goal)
    key = (entrant.key, entrant.name, entrant.candidates, entrant.limit, goal)
    position, needed = search() if entrant.key is None else conditions.remembered(key, search)
    settings, steps = entrant.candidates[position], needed or entrant.limit
    curve = list(_curve(entrant, settings, steps, conditions))
    return Outcome(name=entrant.name, settings=settings, reached=needed is not None, runs=[], curve=curve), steps


def _curve(entrant: Entrant, settings: Settings, most: int, conditions: Conditions) -> Iterator[Point]:
    """Shorter fits, for the plot. Only the quick ones are worth repeating."""
    entrant.solve(settings, entrant.fewest)  # imports and compiles off the clock
    counts = sorted({max(most // share, entrant.fewest) for share in (12, 5, 2)})
    works = [partial(entrant.solve, settings, steps) for steps in counts]
    brief = replace(conditions, repeats=min(conditions.repeats, 3), least_repeats=1, patience=0.5)
    for steps, (result, record) in zip(counts, medians(works, brief), strict=True):
        yield Point(steps=steps, seconds=record.seconds, error=entrant.error(result))


def follow(name: str, points: Iterator[Point], goal: float, limit: int) -> Outcome:
    """One run of a solver that can be continued, for one too slow to restart. It is credited the steps it overshot."""
    curve: list[Point] = []
    for point in points:
        if point.error <= goal or point.steps >= limit:
            break
        curve.append(point)
    if curve and 0 < point.error <= goal:
        last = curve[-1]
        share = math.log(last.error / goal) / math.log(last.error / point.error)
        steps = math.ceil(last.steps + share * (point.steps - last.steps))
        point = Point(steps=steps, seconds=last.seconds + share * (point.seconds - last.seconds), error=goal)
    return Outcome(name=name, settings={}, reached=point.error <= goal, runs=[point], curve=curve)

"""Running the compiled rounds on one problem, and what Python does between them."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from ..objective.problem import Problem
from ..support.progress import Progress
from .elimination import Elimination, suits
from .entry_bound import ActiveSet
from .iterate import Iterate

_WORK_PER_CALL = 2e9
"""Cells times width times passes that the kernels may take on before Python, and so Ctrl-C, has a turn."""

_ROUNDS_PER_SCAN = 3
"""The most that may pass before X is scanned for cells that have reached the entry bound."""
_SHRINKING_ROUNDS = 50
"""The entry bound is met once forcing it would cost no more than this many rounds that gain just `enough`."""
_FINEST_ELIMINATED, _MOST_ELIMINATED = 1e-9, 200
"""The usual descent takes over from elimination for a smaller gain than this, or after so many passes."""


class Log:
    """A solve's history, in the user's units."""

    def __init__(self, unit: float, monitor: Callable[[Progress], None] | None) -> None:
        self.unit, self.monitor, self.started = unit, monitor, time.perf_counter()
        self.history: list[Progress] = []
        self.certificate_seconds = 0.0

    def record(self, passes: int, objective: float, gap: float = math.nan) -> None:
        """Add to the history, and tell the monitor."""
        seconds, objective = time.perf_counter() - self.started, float(objective) * self.unit
        self.history.append(Progress(passes=int(passes), seconds=seconds, objective=objective, gap=gap))
        if self.monitor:
            self.monitor(self.history[-1])

    @contextmanager
    def certifying(self) -> Iterator[None]:
        """Count the time inside as the certificate's."""
        started = time.perf_counter()
        try:
            yield
        finally:
            self.certificate_seconds += time.perf_counter() - started


class Rounds:
    """Poses a problem at a point, and descends on it."""

    def __init__(self, point: Iterate, problem: Problem, log: Log | None) -> None:
        self.point, self.problem, self.log = point, problem, log
        self.negligible = len(point.design.train) * (1e-6 * point.design.units.contrast) ** max(
            point.design.loss.degree, 1
        )
        """An objective that is zero but for rounding."""
        self._active_set = ActiveSet(point, problem.gamma) if math.isfinite(problem.gamma) else None
        self.restart()

    def restart(self) -> None:
        """After the point has been given new columns."""
        self.point.pose(self.problem)
        self._done, self._turn_at = 0, 1
        self._eliminate_until = self.point.passes + _MOST_ELIMINATED if suits(self.point, self.problem) else 0
        self._elimination: Elimination | None = None

    def until(self, enough: float, pause_at: float = math.inf) -> bool:
        """Go on until a round's gain is under `enough` (True), or the passes run out or reach `pause_at`."""
        if not 0 < enough < _FINEST_ELIMINATED and self._eliminated(enough, min(pause_at, self._eliminate_until)):
            return True
        point, progress, settled = self.point, self.point.progress, False
        while point.passes_left > 0 and point.passes < pause_at:
            if self._done >= self._turn_at:
                self._turn_at = 2 * self._done + 1
                if self.problem.turnable and point.rank:
                    point.rotate()
            work = (len(point.design.train) + 16 * len(point.x)) * point.x.shape[1] * (point.steps_per_round + 2)
            rounds = min(self._turn_at - self._done, max(int(_WORK_PER_CALL / work), 1))
            rounds = math.ceil(min(rounds, (pause_at - point.passes) / point.steps_per_round))
            if self._active_set:
                affordable = _SHRINKING_ROUNDS * enough * abs(progress["objective"]) + self.negligible
                if self._active_set.scan() <= affordable and settled:
                    return True
                self._active_set.renew()
                rounds = min(rounds, 1 + self._done // 16, _ROUNDS_PER_SCAN)
            point.descend(rounds, enough)
            self._done += rounds
            if self.log:
                self.log.record(point.passes, progress["objective"])
            exact = point.penalty == 0 and abs(progress["objective"]) < self.negligible / 100
            settled = enough > 0 and (progress["gain"] < enough or exact)
            if self._beyond_float32(enough):
                point.resize(point.rank, np.float64)
                point.pose(self.problem)
                settled = False
            elif settled and not self._active_set:
                return True
        return False

    def _eliminated(self, enough: float, pause_at: float) -> bool:
        point, settled = self.point, False
        if point.passes_left <= 0 or point.passes >= pause_at:
            return False
        if not (self._elimination and self._elimination.is_current):
            self._elimination = Elimination(point, self.problem)
        while not settled and point.passes_left > 0 and point.passes < pause_at:
            self._elimination.round(enough)
            if self.log:
                self.log.record(point.passes, point.progress["objective"])
            settled = bool(point.progress["gain"] < enough)
        self._elimination.write()
        return settled

    def _beyond_float32(self, enough: float) -> bool:
        """Whether single precision can no longer see the progress that is asked for."""
        design = self.point.design
        mean_loss = abs(self.point.progress["objective"]) / len(design.train)
        tiny = 0 < enough < 1e-9 or 0 < mean_loss < 1e-2 ** max(design.loss.degree, 1.5)
        return bool(tiny and self.point.x.dtype == np.float32)

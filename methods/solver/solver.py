"""The solver's outer loop: where to start, when to certify, when to grow the rank, and when to stop."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..kernels.arrays import Array, padded
from ..objective.problem import Goal, Problem, Status
from ..support.progress import Progress
from ..support.threads import ThreadPool
from .certificate import Certificate
from .design import Design
from .iterate import Iterate
from .rounds import Log, Rounds
from .solution import Solution, solution

_ROUND_SHARE = 0.1
"""About the share of the remaining error that one round removes."""

_NEW_COLUMNS = 0.1
"""The strength of columns that are added or revived, relative to those in use."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    solution: Solution
    status: Status
    log: Log
    """Its last record is the solution's."""
    row_ridge: Array


class Solver:
    """Solves problems on one design, each from where the last one ended."""

    def __init__(self, design: Design, *, offsets: bool, rank: int, seed: int, pool: ThreadPool) -> None:
        self.design = design
        self.point = Iterate(design, offsets, min(rank, design.short), np.float32, pool)
        self.rng = np.random.default_rng(seed)
        self.warm = False
        noise = math.sqrt(len(design.train) * min(design.loss.curvature, 1))
        self.typical_penalty = noise * (design.long**0.5 + design.short**0.5)
        """About the penalty at which pure noise gives X = 0."""

    def place(self, long: tuple[Array, Array], short: tuple[Array, Array]) -> None:
        """Start from each side's factors and offsets, given in the user's units for every code."""
        point, scale = self.point, self.design.units.scale
        for side, (factors, offsets) in enumerate((long, short)):
            rows, codes, kept = point.sides[side], self.design.codes[side], min(factors.shape[1], point.rank)
            point.factors[rows, :kept] = factors[codes, :kept] / math.sqrt(scale)
            if point.first:
                point.x[rows, side] = offsets[codes] / scale
        self.warm, point.now["penalty"] = True, self.typical_penalty / 4

    def branch(self, rank: int = 0) -> "Solver":
        """Another solver at the same point, with room for `rank` directions if that is more."""
        other = copy.copy(self)
        other.point = self.point.copy(min(max(rank, self.point.rank), self.design.short))
        return other

    def zero_penalty(self, problem: Problem) -> float:
        """A penalty that is large enough to give X = 0, and not far above the least such. The factors start afresh."""
        point, problem = self.point, replace(problem, penalty=1.0, radius=None, gamma=math.inf)
        point.factors[:], self.warm = 0, False
        point.now["passes"], point.now["max_passes"], point.now["remembered"] = 0, 60, 0
        Rounds(point, problem, None).until(1e-6)
        return 1.01 * Certificate(point, problem).largest_singular_value(self.rng) or self.typical_penalty

    def approach(self, problem: Problem, tol: float, max_passes: int) -> None:
        """Get to within about `tol` of a stationary point, with no certificate and no result."""
        self._begin(problem, max_passes, None).until(tol * _ROUND_SHARE)

    def solve(
        self,
        problem: Problem,
        goal: Goal,
        monitor: Callable[[Progress], None] | None = None,
        then: Callable[[Iterate, Problem], Problem] | None = None,
    ) -> Outcome:
        """`then` derives, from a rough solution of `problem`, a second problem to solve in its place."""
        log, now = Log(self.design.units.objective, monitor), self.point.now
        rounds = self._begin(problem, goal.max_passes // 2 if then else goal.max_passes, log)
        if goal.grow:
            self._widen(rounds)
        if then:
            rounds.until(3 * goal.tol * _ROUND_SHARE)
            problem, now["max_passes"], now["remembered"] = then(self.point, problem), goal.max_passes, 0
            rounds = Rounds(self.point, problem, log)
        if goal.tol > 0 and goal.certify:
            answer, status, gap = self._certified(rounds, goal, log)
        else:
            status = Status.STATIONARY if rounds.until(goal.tol * _ROUND_SHARE) else Status.BUDGET
            answer, gap = solution(self.point, problem), math.nan
        log.record(self.point.now["passes"], answer.objective, gap)
        return Outcome(solution=answer, status=status, log=log, row_ridge=self.point.row_ridge())

    def _begin(self, problem: Problem, max_passes: int, log: Log | None) -> Rounds:
        point, now, warm = self.point, self.point.now, self.warm
        now["passes"], now["max_passes"], now["remembered"], self.warm = 0, max_passes, 0, True
        if not warm:
            point.seed(0, 0.0 if self.design.units.constant else 1.0, self.rng)
            now["penalty"], stage = self.typical_penalty / 4, self.typical_penalty / 8
            # Under a weak penalty the factors would fit the data at once, and then shed rank very slowly.
            while problem.radius is None and stage > max(4 * problem.penalty, 1e-8 * self.typical_penalty):
                Rounds(point, replace(problem, penalty=stage), log).until(1e-3)
                self._revive()
                stage /= 4
        rounds = Rounds(point, problem, log)
        if warm and problem.turnable:
            self._revive()
        return rounds

    def _certified(self, rounds: Rounds, goal: Goal, log: Log) -> tuple[Solution, Status, float]:
        """Descend ever further between certificates, until the gap meets `tol` or only wider factors would help."""
        point, now = self.point, self.point.now
        patient = len(self.design.train) * point.x.shape[1] < 1e6
        enough, before, stalls, pause_at = goal.tol / 100, math.inf, 0, math.inf
        while True:
            stationary = rounds.until(enough, pause_at)
            answer, spent = solution(point, rounds.problem), now["passes"] >= goal.max_passes
            if answer.objective <= rounds.negligible and now["penalty"] * answer.norm == 0:
                return answer, Status.OPTIMAL, 0.0
            with log.certifying():
                gap = Certificate(point, rounds.problem).gap(answer.objective, goal.tol, self.rng)
                stuck = False
                if stationary and gap.high > goal.tol:
                    stalls = stalls + 1 if gap.low > 0.8 * before else 0
                    # What descent has left undone shows in the gap as about the square root of its progress.
                    unexplained = gap.low > 10 * math.sqrt(enough) and not (patient or goal.grow)
                    stuck = unexplained or stalls > (1 if patient and not goal.grow else 0)
                    stuck = stuck and self.could_grow() and not point.spare()
                capped = stuck and not goal.grow
                if gap.high <= goal.tol or ((spent or capped) and gap.settled() <= goal.tol):
                    return answer, Status.OPTIMAL, gap.high
                # With nothing to hold the norm, the slopes must vanish exactly for a dual point to be worth anything.
                hopeless = stalls > 2 and gap.low > 10 * goal.tol and (rounds.problem.radius is None or enough < 1e-13)
                if hopeless and now["penalty"] == 0:
                    return answer, Status.STATIONARY, gap.high
                if spent or capped:
                    return answer, Status.RANK_LIMITED if capped else Status.BUDGET, gap.high
            log.record(now["passes"], answer.objective)
            # A narrow miss is looked at again soon, whether or not the descent has slowed by then.
            pause_at = 1.25 * now["passes"] + 5 if gap.low < 4 * goal.tol else math.inf
            if stuck:
                self._grow(rounds)
                self._widen(rounds)
                before, stalls = math.inf, 0
            elif stationary:
                if stalls > 2 and self._revive():
                    stalls = 0
                before, wanted = gap.low, (0.5 * goal.tol / max(gap.low, 1e-100)) ** 2
                enough = max(min(enough, float(now["progress"])) * min(max(wanted, 0.01), 0.2), 1e-17)

    def _revive(self) -> bool:
        if spare := 0 if self.design.units.constant else self.point.spare():
            self.point.seed(self.point.rank - spare, _NEW_COLUMNS * self.point.typical_length(), self.rng)
        return spare > 0

    def could_grow(self) -> bool:
        """Whether the matrix has room for more directions."""
        return 0 < self.point.rank < self.design.short

    def _widen(self, rounds: Rounds) -> None:
        """Grow the rank for as long as a rough fit makes real use of every column."""
        now = self.point.now
        while self.could_grow() and now["passes"] + 60 < now["max_passes"]:
            rounds.until(1e-5, pause_at=now["passes"] + 60)
            if self.point.spare(share=2e-3):
                return
            self._grow(rounds)

    def _grow(self, rounds: Rounds) -> None:
        point, rank = self.point, self.point.rank
        point.resize(min(padded(3 * point.x.shape[1] // 2) - point.first, self.design.short), point.x.dtype)
        rounds.restart()
        point.seed(rank, _NEW_COLUMNS * point.typical_length(), self.rng)

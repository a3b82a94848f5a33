"""The solver's outer loop: where to start, when to certify, when to grow the rank, and when to stop."""

import copy
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..kernels.arrays import Array, padded
from ..objective.problem import Goal, Problem, Status
from ..support.progress import Progress
from ..support.threads import ThreadPool
from .certificate import Certificate, Gap
from .continuation import come_down
from .correction import is_correctable
from .design import Design
from .iterate import Iterate
from .rounds import Log, Rounds
from .schedule import Schedule
from .solution import Solution, solution

_ROUND_SHARE = 0.1
"""About the share of the remaining error that one round removes."""

IN_REAL_USE = 2e-3
"""The strength, relative to the strongest, from which a direction is more than a remnant."""
_GONE = 1e-6
"""The like that single precision can just tell from none."""

_ROUGH_PASSES, _ROUGH_GAIN = 60, 1e-5
"""A descent that shows which directions are in use ends at either."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    """What a solve gives, in the solver's units."""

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
        self.warm, point.penalty = True, self.typical_penalty / 4

    def branch(self, rank: int = 0) -> Solver:
        """Another solver at the same point. A `rank` makes room for more directions, or keeps only the strongest."""
        other = copy.copy(self)
        if 0 < rank < self.point.rank:
            self.point.rotate()
        other.point = self.point.copy(min(rank or self.point.rank, self.design.short))
        return other

    def zero_penalty(self, problem: Problem) -> float:
        """A penalty that is large enough to give X = 0, and not far above the least such. The factors start afresh."""
        point, problem = self.point, replace(problem, penalty=1.0, radius=None, gamma=math.inf)
        point.factors[:], self.warm = 0, False
        point.begin(_ROUGH_PASSES)
        Rounds(point, problem, None).until(1e-6)
        return 1.01 * Certificate(point, problem).largest_singular_value(self.rng) or self.typical_penalty

    def approach(self, problem: Problem, tol: float, max_passes: int, pauses: Iterable[float] = (math.inf,)) -> None:
        """Get to within about `tol` of a stationary point, with no certificate and no result.

        The descent pauses at each count of passes in `pauses`, and ends early if there is no next one.
        """
        rounds = self._begin(problem, max_passes, None)
        for pause in pauses:
            if rounds.until(tol * _ROUND_SHARE, pause) or self.point.passes_left <= 0:
                break

    def solve(
        self,
        problem: Problem,
        goal: Goal,
        monitor: Callable[[Progress], None] | None = None,
        then: Callable[[Iterate, Problem], Problem] | None = None,
    ) -> Outcome:
        """`then` derives, from a rough solution of `problem`, a second problem to solve in its place."""
        point, log = self.point, Log(self.design.units.objective, monitor)
        rounds = self._begin(problem, goal.max_passes // 2 if then else goal.max_passes, log, goal.rank_is_constraint)
        if goal.grow:
            self._grow_while_used(rounds)
        if then:
            rounds.until(3 * goal.tol * _ROUND_SHARE)
            problem = then(point, problem)
            point.begin(goal.max_passes, point.passes)
            rounds = Rounds(point, problem, log)
        if goal.tol > 0 and goal.certify:
            answer, status, gap = self._certified(rounds, goal, log)
        else:
            status = Status.STATIONARY if rounds.until(goal.tol * _ROUND_SHARE) else Status.BUDGET
            answer, gap = solution(point, problem), math.nan
        log.record(point.passes, answer.objective, gap)
        return Outcome(solution=answer, status=status, log=log, row_ridge=point.row_ridge())

    def could_grow(self) -> bool:
        """Whether the matrix has room for more directions."""
        return 0 < self.point.rank < self.design.short

    def _begin(self, problem: Problem, max_passes: int, log: Log | None, rank_is_constraint: bool = False) -> Rounds:
        point, warm, self.warm = self.point, self.warm, True
        point.begin(max_passes)
        if not warm:
            point.seed(0, 0.0 if self.design.units.constant else 1.0, self.rng)
            point.penalty = self.typical_penalty / 4
            problem = come_down(point, problem, self.typical_penalty, self.rng, log, rank_binds=rank_is_constraint)
        rounds = Rounds(point, problem, log)
        if warm and problem.turnable:
            point.revive(self.rng)
        return rounds

    def _certified(self, rounds: Rounds, goal: Goal, log: Log) -> tuple[Solution, Status, float]:
        """Descend, certify, and stop if the gap allows. If not, grow the rank where that is to blame, or descend on."""
        point, correctable = self.point, is_correctable(self.point, rounds.problem)
        schedule = Schedule(goal, len(self.design.train) * point.x.shape[1], early=correctable)
        while True:
            stationary = rounds.until(schedule.enough, schedule.pause_at)
            roomy = correctable and point.has_spare()
            if not roomy and schedule.postpone(float(point.progress["gain"])):
                continue
            answer = solution(point, rounds.problem)
            if answer.objective <= rounds.negligible and point.penalty * answer.norm == 0:
                return answer, Status.OPTIMAL, 0.0
            with log.certifying():
                certificate = Certificate(point, rounds.problem)
                gap = certificate.gap(answer.objective, goal.tol, self.rng)
                if correctable and gap.high > goal.tol and (schedule.explains(gap.low) or roomy):
                    if not roomy:
                        schedule.expect_less_than(gap.low)
                    gap = certificate.corrected(gap, answer.objective, goal.tol, self.rng)
                too_narrow = False
                if stationary and gap.high > goal.tol:
                    schedule.count_miss(gap.low)
                    too_narrow = schedule.blames_rank(gap.low) and self.could_grow() and not self._has_room(schedule)
                if status := self._verdict(rounds.problem, gap, schedule, at_cap=too_narrow and not goal.grow):
                    return answer, status, gap.high
            log.record(point.passes, answer.objective)
            schedule.plan_pause(gap.low, point.passes)
            if too_narrow:
                self._grow(rounds)
                self._grow_while_used(rounds)
                schedule.restart()
            elif stationary:
                if schedule.is_stuck and point.revive(self.rng):
                    schedule.restart()
                schedule.tighten(gap.low, float(point.progress["gain"]))

    def _has_room(self, schedule: Schedule) -> bool:
        """Whether a direction has died. One that outlasts several descents, each finer than the last, is only weak."""
        return bool(self.point.spare(_GONE) if schedule.stalls > 1 else self.point.spare())

    def _verdict(self, problem: Problem, gap: Gap, schedule: Schedule, *, at_cap: bool) -> Status | None:
        """Why to stop, or None to go on. Before giving up, the gap is narrowed as far as it will go."""
        tol, must_stop = schedule.goal.tol, at_cap or self.point.passes_left <= 0
        if gap.high <= tol or (must_stop and gap.settled() <= tol):
            return Status.OPTIMAL
        if self.point.penalty == 0 and schedule.is_hopeless(gap.low, has_radius=problem.radius is not None):
            return Status.STATIONARY
        return None if not must_stop else Status.RANK_LIMITED if at_cap else Status.BUDGET

    def _grow_while_used(self, rounds: Rounds) -> None:
        """Grow the rank for as long as a rough fit makes real use of every column."""
        while self.could_grow() and self.point.passes_left > _ROUGH_PASSES:
            rounds.until(_ROUGH_GAIN, pause_at=self.point.passes + _ROUGH_PASSES)
            if self.point.spare(IN_REAL_USE):
                return
            self._grow(rounds)

    def _grow(self, rounds: Rounds) -> None:
        """By about a half, up to a whole vector."""
        point, rank = self.point, self.point.rank
        point.resize(min(padded(3 * point.x.shape[1] // 2) - point.first, self.design.short), point.x.dtype)
        rounds.restart()
        point.sow(rank, self.rng)

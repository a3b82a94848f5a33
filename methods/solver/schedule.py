"""How far to descend between certificates, and what a gap that has stopped falling means."""

import math

from ..objective.problem import Goal

_FIRST_SHARE, _EARLY_SHARE = 0.01, 0.05
"""The first descent goes on until a round gains less than the first share of `tol`. The second will do where the rank
leaves room and the dual point can be corrected."""
_TIGHTENING = 0.01, 0.2
"""Each later one asks for a gain that is smaller by a factor in this range."""
_ROUNDING, _FINEST = 1e-13, 1e-17
"""Gains at which float64 starts to blur, and at which it sees nothing."""

_STALL = 0.8
"""A gap that is above this share of the last one has stalled."""
_MANY_STALLS = 3
_UNEXPLAINED = 10
"""What descent has left undone shows in the gap as about the root of its last gain: not as this many times that."""
_NARROW_MISS, _WIDE_MISS = 4, 10
"""Multiples of `tol`."""
_SMALL_WORK = 1e6
"""Cells times width, under which a further descent costs so little that it is always tried."""


class Schedule:
    """A descent is to go on until a round gains less than `enough`, or the passes reach `pause_at`.

    Gaps given to it are the lower ends of their intervals.
    """

    def __init__(self, goal: Goal, work_per_pass: int, *, early: bool) -> None:
        self.goal, self.is_small = goal, work_per_pass < _SMALL_WORK
        self.enough, self.pause_at = goal.tol * (_EARLY_SHARE if early else _FIRST_SHARE), math.inf
        self.restart()

    def postpone(self, last_gain: float) -> bool:
        """Give up an early certificate, and say whether there is any further to descend."""
        before, self.enough = self.enough, min(self.enough, self.goal.tol * _FIRST_SHARE)
        return self.enough < before and self.enough <= last_gain

    def restart(self) -> None:
        """Forget the gaps so far, which were those of a smaller rank."""
        self.last_gap, self.stalls = math.inf, 0

    def expect_less_than(self, gap: float) -> None:
        """A wide gap that a correction does not narrow has stalled, just as if a further descent had not."""
        if gap > _WIDE_MISS * self.goal.tol:
            self.last_gap = min(self.last_gap, gap)

    def count_miss(self, gap: float) -> None:
        """Note a gap above `tol` at a stationary point."""
        self.stalls = self.stalls + 1 if gap > _STALL * self.last_gap else 0

    def blames_rank(self, gap: float) -> bool:
        """Whether more descent at this rank is unlikely to close the gap. Growing in vain costs more than waiting."""
        if self.goal.grow:
            return self.stalls > 0
        if self.is_small:
            return self.stalls > 1
        return self.stalls > 0 or not self.explains(gap)

    def explains(self, gap: float) -> bool:
        """Whether what the descent has left undone can account for this gap."""
        return gap <= _UNEXPLAINED * math.sqrt(self.enough)

    @property
    def is_stuck(self) -> bool:
        return self.stalls >= _MANY_STALLS

    def is_hopeless(self, gap: float, has_radius: bool) -> bool:
        """For a norm that nothing holds: the slopes must then vanish exactly for a dual point to be worth anything."""
        return self.is_stuck and gap > _WIDE_MISS * self.goal.tol and (not has_radius or self.enough < _ROUNDING)

    def plan_pause(self, gap: float, passes: int) -> None:
        """A narrow miss is looked at again after a quarter more passes, whether or not the descent has slowed."""
        self.pause_at = 1.25 * passes + 5 if gap < _NARROW_MISS * self.goal.tol else math.inf

    def tighten(self, gap: float, last_gain: float) -> None:
        """Aim the next descent at half of `tol`. The gap falls as the root of the gain."""
        self.last_gap, wanted = gap, (0.5 * self.goal.tol / max(gap, 1e-100)) ** 2
        self.enough = max(min(self.enough, last_gain) * min(max(wanted, _TIGHTENING[0]), _TIGHTENING[1]), _FINEST)

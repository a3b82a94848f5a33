"""What counts as a regression."""

import enum
import math
import statistics
from dataclasses import dataclass

SLOWDOWN_LIMIT = 1.25
"""The most that a workload may take, as a multiple of the reference's time."""

RISK = 0.005
"""The most probability with which each end of an interval may miss the true median."""

OVERALL_GROWTH_LIMITS = {"descent": 1.1, "passes": 1.25}
"""On geometric means over the cases, in which single cases' jumps average out."""


class Verdict(enum.StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True, kw_only=True)
class Ratio:
    """Our time over the reference's: the median over pairs of runs, and an interval for it."""

    median: float
    low: float
    high: float
    limit: float = SLOWDOWN_LIMIT

    @classmethod
    def of(cls, seconds, reference_seconds, limit=SLOWDOWN_LIMIT):
        """The sign test's interval, which assumes nothing of the noise's shape and ignores a few stalls of any size."""
        ratios = sorted(ours / theirs for ours, theirs in zip(seconds, reference_seconds, strict=True))
        size = len(ratios)
        rank = sum(sum(math.comb(size, i) for i in range(k + 1)) <= RISK * 2**size for k in range(size))
        low, high = (ratios[rank - 1], ratios[-rank]) if rank else (0.0, math.inf)
        return cls(median=statistics.median(ratios), low=low, high=high, limit=limit)

    @property
    def verdict(self):
        if self.low > self.limit:
            return Verdict.FAIL
        return Verdict.PASS if self.high <= self.limit else Verdict.INCONCLUSIVE

    def __str__(self):
        return f"{self.verdict}: {self.median:.2f} times the reference's time ({self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True, kw_only=True)
class Figures:
    error: float
    objective: float
    descent: int
    """Passes with no certificate, tuning included. They are steady, since progress falls smoothly to its threshold."""
    passes: int
    """Passes of the fit itself. They jump, since a certificate that narrowly fails buys a whole further descent."""
    status: str


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """Relative and on both sides for error and objective, since a lower objective is another problem's.

    `descent` and `passes` are the factors by which those may grow.
    """

    error: float
    objective: float
    descent: float = 1.3
    passes: float = 4.0

    def breaches(self, old, new):
        """The names of the figures that moved too far. A NaN has."""
        held = {
            "error": abs(new.error - old.error) <= self.error * old.error,
            "objective": abs(new.objective - old.objective) <= self.objective * old.objective,
            "descent": new.descent <= self.descent * old.descent,
            "passes": new.passes <= self.passes * old.passes,
            "status": new.status == old.status,
        }
        return [name for name, within in held.items() if not within]


def overall_growth(count, pairs):
    """The geometric mean of a count's new value over its old, from (old, new) figures."""
    return statistics.geometric_mean(max(getattr(new, count), 1) / max(getattr(old, count), 1) for old, new in pairs)

"""The one optimisation problem, and what is asked of and told about its solution."""

import enum
import math
from dataclasses import dataclass

from ..kernels.arrays import Array
from .weights import WeightSet


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """Minimise `sum of loss(y, mean + u_i + v_j + X_ij) + penalty * ||X|| + ridges . (|u|^2, |v|^2) / 2`.

    With a `radius`, `||X|| <= radius` replaces the penalty. Always `|X_ij| <= gamma`. The data, the loss and the mean
    are a `Design`'s, and so are the units and the order of the two sides.
    """

    sets: tuple[WeightSet, WeightSet]
    penalty: float = 0.0
    radius: float | None = None
    gamma: float = math.inf
    ridges: tuple[float, ...] = ()
    """One for each side's offsets, or none if there are no offsets."""
    direction_weights: Array | None = None
    """A weight for each column of the factors in their rows' squared lengths. With these the problem is not convex."""
    direction_sizes: Array | None = None
    """Those columns' expected strengths, if they are far apart. They change no solution, only the way to it."""
    frozen: int | None = None
    """A side whose factors and offsets stay as they are."""

    @property
    def turnable(self) -> bool:
        """Whether the factors' columns may be mixed, or filled afresh."""
        return self.direction_weights is None and self.direction_sizes is None and self.frozen is None


@dataclass(frozen=True, kw_only=True)
class Goal:
    """When a solve is to stop."""

    tol: float
    max_passes: int
    certify: bool = True
    grow: bool = False
    """Whether the rank may grow."""
    rank_is_constraint: bool = False
    """Whether the rank is meant to bind, so that a weak penalty leaves local minima to get past."""


class Status(enum.StrEnum):
    """Why a fit stopped."""

    OPTIMAL = "optimal"
    """The duality gap is at most `tol`."""
    RANK_LIMITED = "rank_limited"
    """Stationary at the rank cap, with a gap above `tol`."""
    BUDGET = "budget"
    """Out of passes."""
    STATIONARY = "stationary"
    """No longer improving, where no certificate was asked for or none exists."""
    FINISHED = "finished"
    """The method is no optimiser, and says nothing more."""


class ConvergenceWarning(UserWarning):
    """A fit ran out of passes."""

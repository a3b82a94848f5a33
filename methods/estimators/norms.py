"""The named estimators. Each is a choice of weight set, loss and form over the one solver.

Equation numbers are those of Foygel, Srebro and Salakhutdinov (2012), and for the 1-bit estimators of Mai,
"Misclassification excess risk bounds for 1-bit matrix completion". p stands for the marginals, and
p~ = (1 - zeta) p + zeta / n for the smoothed marginals.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from ..kernels.arrays import Array
from ..objective.losses import LossName
from ..objective.weights import WeightSet
from ..support.checks import Positive, Share, interval
from .norm_method import EntryBound, NormMethod, Power
from .selection import Ladder

_ZETAS = Ladder((0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1.0), 0.5)
_TAUS = Ladder((0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0), 0.0)


def _uniform(marginals: Array) -> Array:
    return np.full(len(marginals), 1 / len(marginals))


@dataclass(frozen=True, kw_only=True)
class TraceNorm(NormMethod):
    """Uniform weights: the nuclear norm over sqrt(nm)."""

    name = "trace"

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return WeightSet.fixed(_uniform(marginals))


@dataclass(frozen=True, kw_only=True)
class WeightedTraceNorm(NormMethod):
    """The weights are p."""

    name = "weighted"

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return WeightSet.fixed(marginals)


@dataclass(frozen=True, kw_only=True)
class MaxNorm(NormMethod):
    """Any weights: the norm is the least product of the factors' longest rows."""

    name = "max"

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return WeightSet.capped(np.ones(len(marginals)))


@dataclass(frozen=True, kw_only=True)
class _Smoothing(NormMethod):
    ladders: ClassVar = {"zeta": _ZETAS}

    zeta: Share | None = None

    def smoothed(self, marginals: Array) -> Array:
        assert self.zeta is not None
        return (1 - self.zeta) * marginals + self.zeta / len(marginals)


@dataclass(frozen=True, kw_only=True)
class SmoothedTraceNorm(_Smoothing):
    """The weights are p~."""

    name = "smoothed"

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return WeightSet.fixed(self.smoothed(marginals))


@dataclass(frozen=True, kw_only=True)
class LocalMax(_Smoothing):
    """Set (7): `r <= p~^(1 - tau)`, from the smoothed trace norm at tau = 0 to the max norm at tau = 1."""

    name = "localmax"
    ladders: ClassVar = {"zeta": _ZETAS, "tau": _TAUS}

    tau: Share | None = None

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        assert self.tau is not None
        return WeightSet.capped(self.smoothed(marginals) ** (1 - self.tau))


@dataclass(frozen=True, kw_only=True)
class AdaptiveNorm(LocalMax):
    """Local max with a tuned second stage. It is not convex, so it has no gap."""

    name = "adaptive"
    usual_rank = 62

    power: Power | None = None
    relief: Positive | None = None
    certify: bool = False


@dataclass(frozen=True, kw_only=True)
class MultiplicativeCaps(_Smoothing):
    """Set (6): `r <= factor * p~`. The paper calls the factor gamma; an infinite one gives the max norm."""

    name = "capped"
    ladders: ClassVar = {"zeta": _ZETAS, "factor": Ladder((1.0, 1.5, 2.5, 5.0, 10.0, 30.0, 100.0, math.inf), 1.0)}

    factor: Annotated[float, interval(1, bounds="[]")] | None = None

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        assert self.factor is not None
        return WeightSet.capped(
            np.ones(len(marginals)) if math.isinf(self.factor) else self.factor * self.smoothed(marginals)
        )


@dataclass(frozen=True, kw_only=True)
class UniformCaps(NormMethod):
    """Set (5): `r <= cap`, or `r <= 1 / n` on a side for which that is larger."""

    name = "uniform_caps"
    ladders: ClassVar = {"cap": Ladder(tuple(3.0**-power for power in range(13)), 3.0**-5)}

    cap: Annotated[float, interval(0, 1, "(]")] | None = None

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        assert self.cap is not None
        return WeightSet.capped(np.maximum(self.cap, _uniform(marginals)))


@dataclass(frozen=True, kw_only=True)
class LowerBounded(NormMethod):
    """Proposition 1: `r >= t / (1 + (n - 1) t)`, from the max norm at t = 0 to the trace norm at t = 1."""

    name = "floored"
    ladders: ClassVar = {"t": Ladder((*(4.0**-power for power in range(10)), 0.0), 4.0**-4)}

    t: Share | None = None

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        assert self.t is not None
        return WeightSet.between(self.t / (1 + (len(marginals) - 1) * self.t), np.ones(len(marginals)))


@dataclass(frozen=True, kw_only=True)
class SmoothingSegment(NormMethod):
    """Section 2.2: the weights are p~ for any zeta."""

    name = "segment"

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return WeightSet.line(_uniform(marginals), marginals)


@dataclass(frozen=True, kw_only=True)
class CustomWeights(NormMethod):
    """Your own weight sets, in the order of the id tables: set (8), for one, is `WeightSet.capped(caps)`."""

    name = "custom"

    row_weights: WeightSet
    col_weights: WeightSet

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return self.col_weights if side else self.row_weights


@dataclass(frozen=True, kw_only=True)
class _OneBit(NormMethod):
    loss: LossName = "logistic"
    gamma: EntryBound | None = None


@dataclass(frozen=True, kw_only=True)
class OneBitTraceConstrained(_OneBit, TraceNorm):
    """Equation (2), with `radius = gamma * sqrt(r)`."""

    name = "onebit_trace"
    form = "radius"


@dataclass(frozen=True, kw_only=True)
class OneBitMaxConstrained(_OneBit, MaxNorm):
    """Equation (3), with `radius = gamma * sqrt(r)`."""

    name = "onebit_max"
    form = "radius"


@dataclass(frozen=True, kw_only=True)
class OneBitPenalized(_OneBit, TraceNorm):
    """Equation (4) with the negative log-likelihood, and `penalty = s * lambda * sqrt(nm)` for s observations."""

    name = "onebit_penalized"


@dataclass(frozen=True, kw_only=True)
class OneBitLocalMax(LocalMax):
    """The logistic loss with set (7), which neither paper has."""

    name = "onebit_localmax"

    loss: LossName = "logistic"

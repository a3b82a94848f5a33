"""The named estimators. Each is a choice of weight set, loss and form over the one solver.

The papers are Foygel, Srebro and Salakhutdinov (2012), "Matrix reconstruction with the local max norm", and Mai,
"Misclassification excess risk bounds for 1-bit matrix completion".
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from ..kernels.arrays import Array
from ..objective.losses import LossName
from ..objective.weights import WeightSet
from ..support.checks import Positive, Share, interval
from ..tuning.climbing import Ladder
from .docstrings import documented
from .norm_method import NormMethod
from .norm_problem import EntryBound, Power

_ZETAS = Ladder((0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1.0), 0.5)
_TAUS = Ladder((0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0), 0.0)


def _uniform(marginals: Array) -> Array:
    return np.full(len(marginals), 1 / len(marginals))


@documented
@dataclass(frozen=True, kw_only=True)
class TraceNorm(NormMethod):
    """The trace norm: `r = 1 / n`, which gives the nuclear norm over sqrt(nm)."""

    name = "trace"

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return WeightSet.fixed(_uniform(marginals))


@documented
@dataclass(frozen=True, kw_only=True)
class WeightedTraceNorm(NormMethod):
    """The weighted trace norm: `r = p`, so that each row is charged by how often it is observed."""

    name = "weighted"

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return WeightSet.fixed(marginals)


@documented
@dataclass(frozen=True, kw_only=True)
class MaxNorm(NormMethod):
    """The max norm: any weights. It is the least product of the lengths of the two factors' longest rows."""

    name = "max"

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return WeightSet.capped(np.ones(len(marginals)))


@dataclass(frozen=True, kw_only=True)
class _Smoothing(NormMethod):
    """A norm that is built on the smoothed marginals.

    Parameters:
        zeta: The smoothing in `p~ = (1 - zeta) p + zeta / n`, from 0 to 1.
    """

    ladders: ClassVar = {"zeta": _ZETAS}

    zeta: Share | None = None

    def smoothed(self, marginals: Array) -> Array:
        assert self.zeta is not None
        return (1 - self.zeta) * marginals + self.zeta / len(marginals)


@documented
@dataclass(frozen=True, kw_only=True)
class SmoothedTraceNorm(_Smoothing):
    """The smoothed trace norm: `r = p~`, between the weighted trace norm and the plain one."""

    name = "smoothed"

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return WeightSet.fixed(self.smoothed(marginals))


@documented
@dataclass(frozen=True, kw_only=True)
class LocalMax(_Smoothing):
    """The local max norm: `r <= p~^(1 - tau)`, which is set (7) of Foygel, Srebro and Salakhutdinov.

    Parameters:
        tau: From the smoothed trace norm at 0 to the max norm at 1.
    """

    name = "localmax"
    ladders: ClassVar = {"zeta": _ZETAS, "tau": _TAUS}

    tau: Share | None = None

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        assert self.tau is not None
        return WeightSet.capped(self.smoothed(marginals) ** (1 - self.tau))


@documented
@dataclass(frozen=True, kw_only=True)
class AdaptiveNorm(LocalMax):
    """The local max norm, `r <= p~^(1 - tau)`, with a tuned second stage that shrinks strong directions less.

    It is not convex, so it has no gap. Its usual rank is 62.
    """

    name = "adaptive"
    usual_rank = 62

    power: Power | None = None
    relief: Positive | None = None
    certify: bool = False


@documented
@dataclass(frozen=True, kw_only=True)
class MultiplicativeCaps(_Smoothing):
    """A local max norm with `r <= factor * p~`, which is set (6) of Foygel, Srebro and Salakhutdinov.

    Parameters:
        factor: Their gamma. From the smoothed trace norm at 1 to the max norm at infinity.
    """

    name = "capped"
    ladders: ClassVar = {"zeta": _ZETAS, "factor": Ladder((1.0, 1.5, 2.5, 5.0, 10.0, 30.0, 100.0, math.inf), 1.0)}

    factor: Annotated[float, interval(1, bounds="[]")] | None = None

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        assert self.factor is not None
        return WeightSet.capped(
            np.ones(len(marginals)) if math.isinf(self.factor) else self.factor * self.smoothed(marginals)
        )


@documented
@dataclass(frozen=True, kw_only=True)
class UniformCaps(NormMethod):
    """A local max norm with `r <= max(cap, 1 / n)`, which is set (5) of Foygel, Srebro and Salakhutdinov.

    Parameters:
        cap: From the trace norm near 0 to the max norm at 1.
    """

    name = "uniform_caps"
    ladders: ClassVar = {"cap": Ladder(tuple(3.0**-power for power in range(13)), 3.0**-5)}

    cap: Annotated[float, interval(0, 1, "(]")] | None = None

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        assert self.cap is not None
        return WeightSet.capped(np.maximum(self.cap, _uniform(marginals)))


@documented
@dataclass(frozen=True, kw_only=True)
class LowerBounded(NormMethod):
    """A local max norm with `r >= t / (1 + (n - 1) t)`: Proposition 1 of Foygel, Srebro and Salakhutdinov.

    Parameters:
        t: From the max norm at 0 to the trace norm at 1.
    """

    name = "floored"
    ladders: ClassVar = {"t": Ladder((*(4.0**-power for power in range(10)), 0.0), 4.0**-4)}

    t: Share | None = None

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        assert self.t is not None
        return WeightSet.between(self.t / (1 + (len(marginals) - 1) * self.t), np.ones(len(marginals)))


@documented
@dataclass(frozen=True, kw_only=True)
class SmoothingSegment(NormMethod):
    """The largest smoothed trace norm: `r = (1 - zeta) p + zeta / n` for any zeta from 0 to 1."""

    name = "segment"

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return WeightSet.line(_uniform(marginals), marginals)


@documented
@dataclass(frozen=True, kw_only=True)
class CustomWeights(NormMethod):
    """A norm with weight sets of your own, in the order of the id tables.

    Parameters:
        row_weights: The admissible r, such as `WeightSet.fixed(weights)` or `WeightSet.capped(caps)`.
        col_weights: The admissible c.

    Example:
        >>> import numpy as np
        >>> from mcbench.methods import CustomWeights, WeightSet
        >>> rows, cols = WeightSet.capped(np.full(9, 0.2)), WeightSet.fixed(np.full(7, 1 / 7))
        >>> str(CustomWeights(row_weights=rows, col_weights=cols, penalty=1).fit(np.eye(9, 7)).status)
        'optimal'
    """

    name = "custom"

    row_weights: WeightSet
    col_weights: WeightSet

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        return self.col_weights if side else self.row_weights


@dataclass(frozen=True, kw_only=True)
class _OneBit(NormMethod):
    """A norm with the logistic loss and a tuned entry bound.

    Example:
        >>> import numpy as np
        >>> from mcbench.methods import _OneBit
        >>> votes = np.outer([1.0, -1] * 6, [1, 1, -1, -1] * 3)
        >>> votes[0, 0] = np.nan
        >>> _OneBit(certify=False).fit(votes).predict_proba([0], [0]).item() > 0.7
        True
    """

    loss: LossName = "logistic"
    gamma: EntryBound | None = None


@documented
@dataclass(frozen=True, kw_only=True)
class OneBitTraceConstrained(_OneBit, TraceNorm):
    """Labels under a radius on the trace norm, `r = 1 / n`: Mai's (2), with `radius = gamma * sqrt(rank)`."""

    name = "onebit_trace"
    form = "radius"


@documented
@dataclass(frozen=True, kw_only=True)
class OneBitMaxConstrained(_OneBit, MaxNorm):
    """Labels under a radius on the max norm, of any weights: Mai's (3), with `radius = gamma * sqrt(rank)`."""

    name = "onebit_max"
    form = "radius"


@documented
@dataclass(frozen=True, kw_only=True)
class OneBitPenalized(_OneBit, TraceNorm):
    """Labels under a penalty on the trace norm, `r = 1 / n`: Mai's (4), with `penalty = s * lambda * sqrt(nm)`."""

    name = "onebit_penalized"


@documented
@dataclass(frozen=True, kw_only=True)
class OneBitLocalMax(_OneBit, LocalMax):
    """Labels under a penalty on the local max norm, `r <= p~^(1 - tau)`, which neither paper has."""

    name = "onebit_localmax"

    gamma: EntryBound | None = math.inf

"""Matrix completion by norm regularisation: observations, estimators and their fits."""

if __name__ != "mcbench.methods":
    # Numba's disk cache records module names, so a second name for this package would poison it.
    raise ImportError("import this package as mcbench.methods")

from .data.observations import Observations
from .estimators.base import LossMethod, Method, Predictor
from .estimators.baselines import Mean, Offsets
from .estimators.matrix_norm import NormBounds, matrix_norm
from .estimators.norm_method import NormMethod
from .estimators.norms import (
    AdaptiveNorm,
    CustomWeights,
    LocalMax,
    LowerBounded,
    MaxNorm,
    MultiplicativeCaps,
    OneBitLocalMax,
    OneBitMaxConstrained,
    OneBitPenalized,
    OneBitTraceConstrained,
    SmoothedTraceNorm,
    SmoothingSegment,
    TraceNorm,
    UniformCaps,
    WeightedTraceNorm,
)
from .estimators.warming import warm_up
from .model.fit import Fit, Trial
from .objective.problem import ConvergenceWarning, Progress, Status
from .objective.weights import WeightSet

METHODS: dict[str, type[LossMethod]] = {
    method.name: method
    for method in (
        Mean,
        Offsets,
        TraceNorm,
        WeightedTraceNorm,
        SmoothedTraceNorm,
        MaxNorm,
        LocalMax,
        MultiplicativeCaps,
        UniformCaps,
        LowerBounded,
        SmoothingSegment,
        AdaptiveNorm,
        OneBitTraceConstrained,
        OneBitMaxConstrained,
        OneBitPenalized,
        OneBitLocalMax,
    )
}
"""Each method by its name in configuration."""

__all__ = [
    "METHODS",
    "AdaptiveNorm",
    "ConvergenceWarning",
    "CustomWeights",
    "Fit",
    "LocalMax",
    "LowerBounded",
    "MaxNorm",
    "Mean",
    "Method",
    "MultiplicativeCaps",
    "NormBounds",
    "NormMethod",
    "Observations",
    "Offsets",
    "OneBitLocalMax",
    "OneBitMaxConstrained",
    "OneBitPenalized",
    "OneBitTraceConstrained",
    "Predictor",
    "Progress",
    "SmoothedTraceNorm",
    "SmoothingSegment",
    "Status",
    "TraceNorm",
    "Trial",
    "UniformCaps",
    "WeightSet",
    "WeightedTraceNorm",
    "matrix_norm",
    "warm_up",
]

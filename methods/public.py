"""The names that `mcbench.methods` offers."""

from .data.observations import Observations
from .estimators.base import LossMethod, Method, Predictor
from .estimators.baselines import Mean, Offsets
from .estimators.bayes import Bayes
from .estimators.low_rank import RankConstrained
from .estimators.matrix_norm import NormBounds, matrix_norm
from .estimators.most_rated import MostRated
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
from .model.fit import Fit
from .objective.problem import ConvergenceWarning, Status
from .objective.weights import WeightSet
from .support.errors import InputError
from .support.progress import Progress, Trial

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
        RankConstrained,
        Bayes,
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
    "Bayes",
    "ConvergenceWarning",
    "CustomWeights",
    "Fit",
    "InputError",
    "LocalMax",
    "LossMethod",
    "LowerBounded",
    "MaxNorm",
    "Mean",
    "Method",
    "MostRated",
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
    "RankConstrained",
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

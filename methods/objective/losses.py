"""The losses, as the solver and the tuner see them. Their arithmetic is in `kernels/losses.py`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from ..kernels import losses as compiled
from ..kernels.arrays import Array, padded

LossName = Literal["squared", "absolute", "logistic", "probit", "hinge"]


def _special(name: str) -> Callable[[Array], Array]:
    def link(margins: Array) -> Array:
        import scipy.special

        return np.asarray(getattr(scipy.special, name)(margins))

    return link


@dataclass(frozen=True, kw_only=True)
class Loss:
    """A loss, with the constants that go with it. `kind` is its number in the kernels."""

    name: LossName
    kind: int
    degree: int
    """Scaling values and predictions by c scales the loss by c^degree. 0 for the 1-bit losses."""
    curvature: float
    """A bound on the second derivative; for a loss with a kink, the stiffness that its smoothed form starts with."""
    ridge: float
    """The default ridge on the offsets, for values of unit scale."""
    smooth: bool = True
    """False for a loss with a kink, which the solver gives a multiplier for each cell."""
    best_constant: Callable[[Array], float]
    link: Callable[[Array], Array] | None = None
    link_variance: float = 1.0
    """That of the normal distribution function which is most like the link."""

    @property
    def binary(self) -> bool:
        return self.degree == 0

    def blurring(self, variances: Array) -> Array:
        """What to divide a normal margin by, for its link to be about the mean of the link over these `variances`."""
        return np.sqrt(1 + variances / self.link_variance)

    def total(self, predictions: Array, values: Array) -> float:
        """The summed loss, in float64. 1-bit labels are positive where their value is."""
        size = len(values)
        buffers = np.zeros((3, padded(size)))
        buffers[0, :size] = predictions
        buffers[1, :size] = np.where(values > 0, 1.0, -1.0) if self.binary else values
        return compiled.exact_loss(self.kind, buffers[0], buffers[1], buffers[2], size)

    def score(self, total: float, size: int) -> float:
        """What tuning minimises: RMSE for the squared loss, otherwise the mean loss."""
        return math.sqrt(2 * total / size) if self.kind == compiled.SQUARED else total / size

    def error(self, predictions: Array, values: Array) -> float:
        """The `score` of these predictions."""
        return self.score(self.total(predictions, values), len(values))


def _positive(values: Array) -> float:
    return float(np.count_nonzero(values > 0) / len(values))


def _mean(values: Array) -> float:
    # Rounding could put the mean of constant values beside them.
    return float(np.clip(values.mean(), values.min(), values.max()))


LOSSES: dict[str, Loss] = {
    loss.name: loss
    for loss in (
        Loss(name="squared", kind=compiled.SQUARED, degree=2, curvature=1.0, ridge=5.0, best_constant=_mean),
        Loss(
            name="absolute",
            kind=compiled.ABSOLUTE,
            degree=1,
            curvature=6.0,
            smooth=False,
            ridge=5.0,
            best_constant=lambda values: float(np.median(values)),
        ),
        Loss(
            name="logistic",
            kind=compiled.LOGISTIC,
            degree=0,
            curvature=0.25,
            ridge=1.25,
            best_constant=lambda values: math.log(_positive(values) / (1 - _positive(values))),
            link=_special("expit"),
            link_variance=8 / math.pi,
        ),
        Loss(
            name="probit",
            kind=compiled.PROBIT,
            degree=0,
            curvature=1.0,
            ridge=3.5,
            best_constant=lambda values: NormalDist().inv_cdf(_positive(values)),
            link=_special("ndtr"),
        ),
        Loss(
            name="hinge",
            kind=compiled.HINGE,
            degree=0,
            curvature=3.0,
            smooth=False,
            ridge=2.5,
            best_constant=lambda values: 2 * _positive(values) - 1,
        ),
    )
}

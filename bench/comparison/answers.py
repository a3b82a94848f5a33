"""Asking any model about cells. An answer of the wrong shape or range is refused here, before anything is scored."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...methods import Observations
from ...methods.kernels.arrays import Array

LEVEL = 0.9
"""Of the intervals that a comparison scores."""


class Pairs(NamedTuple):
    """Cells without values, by the user's ids."""

    rows: Array
    cols: Array


type Cells = Observations | Pairs


def predictions(predict: Callable[[Array, Array], Any], cells: Cells) -> Array:
    """What `predict` says of the cells, refused unless it is one finite number for each."""
    rows = cells.rows
    return _finite(predict(rows, cells.cols), len(rows), "predictions")


def offers_probabilities(model: Any) -> bool:
    """Whether the model has `predict_proba`, and does not disown it by `has_probabilities`."""
    return bool(getattr(model, "has_probabilities", hasattr(model, "predict_proba")))


def offers(model: Any, call: str) -> bool:
    """Whether the model has `predict_interval` or `predict_std`, and does not disown it by `has_intervals`."""
    return hasattr(model, call) and bool(getattr(model, "has_intervals", True))


def probabilities(model: Any, cells: Cells) -> Array | None:
    """The chance of the positive class in each cell, if the model gives one."""
    if not offers_probabilities(model):
        return None
    chances = predictions(model.predict_proba, cells)
    if chances.min() < 0 or chances.max() > 1:
        raise ValueError(f"predict_proba gave values from {chances.min():g} to {chances.max():g}, outside 0 to 1")
    return chances


def intervals(model: Any, cells: Cells, level: float = LEVEL) -> tuple[Array, Array] | None:
    """The lower and the upper ends of an interval for a new observation of each cell, if the model gives them."""
    if not offers(model, "predict_interval"):
        return None
    rows = cells.rows
    ends = model.predict_interval(rows, cells.cols, level)
    if not hasattr(ends, "__len__") or len(ends) != 2:
        raise ValueError("predict_interval must return two arrays: the lower ends and the upper ends")
    low, high = (_finite(side, len(rows), "ends of intervals") for side in ends)
    if backward := np.count_nonzero(low > high):
        raise ValueError(f"{backward} of {len(rows)} intervals have their lower end above their upper end")
    return low, high


def deviations(model: Any, cells: Cells) -> Array | None:
    """The standard deviation of each cell's true entry, if the model gives one."""
    if not offers(model, "predict_std"):
        return None
    rows = cells.rows
    found = _finite(model.predict_std(rows, cells.cols), len(rows), "standard deviations")
    if found.min() < 0:
        raise ValueError(f"predict_std gave {found.min():g}, which is below 0")
    return found


def _finite(answer: Any, count: int, what: str) -> Array:
    numbers = np.asarray(answer, dtype=float)
    if numbers.shape != (count,):
        raise ValueError(f"{count} {what} were asked for, and an array of shape {numbers.shape} came back")
    if bad := np.count_nonzero(~np.isfinite(numbers)):
        raise ValueError(f"{bad} of {count} {what} are NaN or infinite")
    return numbers

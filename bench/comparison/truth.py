"""A model's error against the true matrix of synthetic data, and the floor to compare it with."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...datasets.lowrank import LowRank
from ...datasets.truth import Truth
from ...methods import Observations
from ...methods.kernels.arrays import Array
from ...methods.model.factors import Factors
from .metrics import PROBABILITY_FLOOR


def truth_metrics(truth: Truth, model: Any, gives_margins: bool, train: Observations) -> dict[str, float]:
    """`true_mse` and `oracle_mse` for a model that was fitted to `train`. One that has no meaning is left out."""
    found = {"true_mse": true_mse(truth, model, gives_margins), "oracle_mse": truth.oracle_mse(len(train))}
    return {name: value for name, value in found.items() if not math.isnan(value)}


def true_mse(truth: Truth, model: Any, gives_margins: bool) -> float:
    """The mean squared error of a model's estimate of the true matrix, over all cells. Nothing is clipped.

    From labels, the estimate is the entry at which the data's link gives the model's probability. If the model has the
    data's link and noise, that is its margin. The error is NaN where there is no estimate: for a model of labels that
    gives no probabilities, for a regression on labels, and for labels without noise.
    """
    is_factors = getattr(type(model), "predict", None) is Factors.predict
    if gives_margins != (truth.link is not None):
        return math.nan
    if truth.link is None:
        return _between_factors(truth, model, 1.0) if is_factors else _over_cells(truth, model.predict)
    if truth.noise == 0 or not getattr(model, "has_probabilities", hasattr(model, "predict_proba")):
        return math.nan
    if is_factors and model.loss == truth.link:
        return _between_factors(truth, model, truth.noise / model.noise)

    def entries(rows: Array, cols: Array) -> Array:
        return truth.entries_for(np.clip(model.predict_proba(rows, cols), PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR))

    return _over_cells(truth, entries)


def _over_cells(truth: Truth, estimate: Callable[[Array, Array], Any]) -> float:
    total, count = 0.0, 0
    for rows, cols in truth.cells():
        entries = truth.matrix.at(rows, cols)  # first, since a model is free to alter its arguments
        errors = np.asarray(estimate(rows, cols), dtype=float).reshape(len(entries)) - entries
        if not np.isfinite(errors).all():
            raise ValueError("some predictions for the cells of the true matrix are NaN or infinite")
        total, count = total + float(errors @ errors), count + len(errors)
    return total / count


def _between_factors(truth: Truth, model: Factors, scale: float) -> float:
    """The error of `threshold + scale * model`. It is itself of low rank, so no cell need be visited."""
    rows, cols = model.positions(*map(np.arange, truth.matrix.shape))
    left, right = (
        np.c_[offsets, factors][codes] * (codes >= 0)[:, None]
        for offsets, factors, codes in (
            (model.row_offsets, model.row_factors, rows),
            (model.col_offsets, model.col_factors, cols),
        )
    )
    left *= scale
    left[:, 0] += truth.threshold + scale * model.mean
    return LowRank(
        row_factors=np.c_[left[:, 0], np.full(len(left), scale), left[:, 1:], -truth.matrix.row_factors],
        col_factors=np.c_[np.ones(len(right)), right, truth.matrix.col_factors],
    ).mean_square()

"""What a report knows of each metric: its name, its direction, and how it pools over test entries."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_NAMES = {
    "rmse": "RMSE",
    "scaled_rmse": "scaled RMSE",
    "mae": "MAE",
    "log_loss": "log loss",
    "auc": "AUC",
    "scaled_mae": "scaled MAE",
    "error_rate": "error rate",
    "true_mse": "true MSE",
    "oracle_mse": "oracle MSE",
    "oracle_ratio": "true / oracle",
    "precision_at_10": "precision@10",
    "recall_at_10": "recall@10",
    "ndcg_at_10": "NDCG@10",
    "coverage_at_10": "coverage@10",
    "interval_coverage": "interval coverage",
    "interval_width": "interval width",
}
RANKING_METRICS = ("ndcg_at_10", "precision_at_10", "recall_at_10", "coverage_at_10")
INTERVAL_METRICS = ("interval_coverage", "interval_width")
INTERVAL_LEVEL = 0.9
_ROOTS = ("rmse", "scaled_rmse")
"""The metrics that are the square root of a mean loss."""


def metric_name(metric: str) -> str:
    """The metric as a report writes it."""
    return _NAMES.get(metric, metric)


def sign(metric: str) -> int:
    """The factor that turns the metric into one where lower is better."""
    return -1 if metric in ("accuracy", "auc", *RANKING_METRICS) else 1


def better(metric: str) -> str:
    """Which way the metric improves, in words."""
    return "lower is better" if sign(metric) > 0 else "higher is better"


def score_label(metric: str) -> str:
    """The label of an axis of test scores."""
    return f"test {metric_name(metric)} ({better(metric)})"


def from_mean_loss(metric: str, mean_loss: ArrayLike) -> NDArray[np.float64]:
    """The metric, given the mean of its per-entry loss."""
    values = np.asarray(mean_loss, dtype=np.float64)
    return np.sqrt(np.maximum(values, 0.0)) if metric in _ROOTS else values


def to_mean_loss(metric: str, value: float) -> float:
    """The mean of the per-entry loss, given the metric."""
    return value**2 if metric in _ROOTS else value

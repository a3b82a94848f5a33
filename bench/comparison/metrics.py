"""The scores of predictions on a test set. Every method goes through these, with the same clipping."""

from dataclasses import dataclass

import numpy as np

from ...methods.kernels.arrays import Array
from ...reports.metrics import from_mean_loss
from ...reports.records import Blocks, CalibrationBin, FrequencyBin

PROBABILITY_FLOOR = 1e-12
"""Probabilities are kept this far from 0 and 1, so that one confident miss leaves the log loss finite."""

CALIBRATION_BINS = 10
ROW_BLOCKS = 64


@dataclass(frozen=True, kw_only=True)
class Scores:
    """The loss of each test entry, by metric. Under "rmse" and "scaled_rmse" it is the squared error."""

    losses: dict[str, Array]
    auc: float | None = None
    calibration: tuple[CalibrationBin, ...] = ()

    def overall(self) -> dict[str, float]:
        """Each metric over the whole test set."""
        means = {name: float(from_mean_loss(name, loss.mean())) for name, loss in self.losses.items()}
        return means if self.auc is None else {**means, "auc": self.auc}

    def by_frequency(self, row_counts: Array, col_counts: Array) -> tuple[FrequencyBin, ...]:
        """Scores by the training count of each entry's row, then column: 0, 1 to 3, 4 to 15 and so on."""
        bins = []
        for is_row, counts in ((True, row_counts), (False, col_counts)):
            levels = (np.frexp(counts)[1] + 1) // 2
            sizes, sums = self._grouped(levels, 0)
            bins += [
                FrequencyBin(
                    axis="row" if is_row else "column",
                    low=4**level // 4,
                    high=4**level - 1,
                    count=sizes[level],
                    metrics={name: float(from_mean_loss(name, sums[name][level] / sizes[level])) for name in sums},
                )
                for level in np.flatnonzero(sizes).tolist()
            ]
        return tuple(bins)

    def blocks(self, row_codes: Array) -> Blocks:
        """Sums over groups of whole rows, since errors within a row are not independent."""
        sizes, sums = self._grouped(row_codes % ROW_BLOCKS, ROW_BLOCKS)
        return Blocks(counts=tuple(sizes), sums={name: tuple(total) for name, total in sums.items()})

    def _grouped(self, groups: Array, least: int) -> tuple[Array, dict[str, Array]]:
        sums: dict[str, Array] = {name: np.bincount(groups, loss, least) for name, loss in self.losses.items()}
        return np.bincount(groups, minlength=least), sums


def score_values(
    values: Array,
    predicted: Array,
    value_range: tuple[float, float] | None,
    weights: Array | None = None,
    intervals: tuple[Array, Array] | None = None,
) -> Scores:
    """RMSE and MAE, after clipping the predictions to the scale if there is one.

    Given `weights`, which are one over the deviation of each entry's column, also the RMSE of the weighted errors.
    Given the ends of `intervals`, which are clipped too, also the share that hold their value, ends included, and their
    mean width, which is in deviations if there are weights.
    """

    def clipped(numbers: Array) -> Array:
        return numbers if value_range is None else np.clip(numbers, *value_range)

    errors = clipped(predicted) - values
    losses = {"rmse": errors**2, "mae": np.abs(errors)}
    if weights is not None:
        losses["scaled_rmse"] = (errors * weights) ** 2
    if intervals is not None:
        low, high = map(clipped, intervals)
        losses["interval_coverage"] = ((low <= values) & (values <= high)).astype(float)
        losses["interval_width"] = high - low if weights is None else (high - low) * weights
    return Scores(losses=losses)


def score_labels(positive: Array, margins: Array, probabilities: Array | None) -> Scores:
    """Accuracy and AUC of the margins; log loss and calibration if there are probabilities. A zero margin says yes."""
    losses = {"accuracy": ((margins >= 0) == positive).astype(float)}
    if probabilities is None:
        return Scores(losses=losses, auc=auc(positive, margins))
    given = np.where(positive, probabilities, 1 - probabilities)
    losses["log_loss"] = -np.log(np.maximum(given, PROBABILITY_FLOOR))
    return Scores(losses=losses, auc=auc(positive, margins), calibration=_calibration(positive, probabilities))


def auc(positive: Array, margins: Array) -> float:
    """The chance that a positive entry scores above a negative one, a tie counting half. NaN for one class."""
    level = np.unique(margins, return_inverse=True)[1]
    ups, downs = np.bincount(level, positive), np.bincount(level, ~positive)
    pairs = ups.sum() * downs.sum()
    return float(ups @ (np.cumsum(downs) - downs / 2) / pairs) if pairs else float("nan")


def _calibration(positive: Array, probabilities: Array) -> tuple[CalibrationBin, ...]:
    bins = np.minimum((probabilities * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    sizes, said, seen = np.bincount(bins), np.bincount(bins, probabilities), np.bincount(bins, positive)
    return tuple(
        CalibrationBin(predicted=said[b] / sizes[b], observed=seen[b] / sizes[b], count=sizes[b])
        for b in np.flatnonzero(sizes)
    )

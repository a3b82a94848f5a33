"""How well a model that was fitted to all the data can be expected to predict."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ...datasets.dataset import Dataset
from ...datasets.triples import counted
from ...methods import Fit, Observations
from ...methods.data.ids import locate
from ...methods.objective.losses import LOSSES
from ...methods.support.errors import InputError
from ...methods.tuning.folds import folds
from ...methods.tuning.tuned import Choice
from ..comparison.evaluation import fit_with_progress
from ..execution import display

_SCORES = {"squared": "RMSE", "absolute": "MAE", "logistic": "log loss", "probit": "log loss", "hinge": "hinge loss"}


def held_out_error(
    fit: Fit, method: Any, choice: Choice | None, dataset: Dataset, share: float | None, seed: int
) -> str:
    """A sentence with the error on the test file, or else tuning's, or else that of a fit without `share` of the data.

    Only the last costs a fit, and is skipped if `share` is None.
    """
    if dataset.from_test_file is not None:
        return _error([(fit, dataset.observations.take(dataset.from_test_file))], dataset, "of the test file")
    if trials := choice.trials if choice else fit.trials:
        scaled = choice.metric.startswith("scaled") if choice else fit.col_scales is not None
        name = "error rate" if choice and choice.metric == "error_rate" else _SCORES[fit.loss]
        best = f"{min(trial.score for trial in trials):.4g}{' column deviations' * scaled}"
        return f"Held-out {name} {best}, the best of tuning's {counted(len(trials), 'candidate')}"
    if share is None:
        return "No held-out error: nothing was tuned, and task.holdout is null"
    if dataset.training.group_count < 2:
        return "No held-out error: one cell cannot be split"
    try:
        with display.activity(f"Fitting without {share:.0%} of {dataset.name}, for a held-out error"):
            parts = [(fit_with_progress(method, part), held) for part, held in folds(dataset.training, share, seed)]
    except InputError as error:  # as when the rest has one class alone
        return f"No held-out error, since a part of the data could not be fitted: {error}"
    refits = "a second fit" if len(parts) == 1 else f"{len(parts)} further fits"
    return _error(parts, dataset, f"left out of {refits}")


def _error(parts: Iterable[tuple[Fit, Observations]], dataset: Dataset, whose: str) -> str:
    """Of predictions as the tasks write them, in column deviations where a comparison would use those."""
    scales, predicted, values = None if dataset.binary else dataset.column_scales, [], []
    for fit, held in parts:
        rows, cols = locate(fit.row_ids, held.rows, "rows"), locate(fit.col_ids, held.cols, "cols")
        entries = fit.predict_at(rows, cols)
        if fit.binary:
            entries /= fit.noise
        else:
            entries = replace(fit, value_range=dataset.value_range).in_units(entries, cols)
        weights = 1.0 if scales is None else scales.inverses[locate(dataset.observations.col_ids, held.cols, "cols")]
        predicted.append(entries * weights)
        values.append(held.values * weights)
    truth, unit = np.concatenate(values), " column deviations" * (scales is not None)
    error = LOSSES[fit.loss].error(np.concatenate(predicted), truth)
    return f"Held-out {_SCORES[fit.loss]} {error:.4g}{unit}, on {counted(len(truth), 'observation')} {whose}"

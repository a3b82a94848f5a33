"""How well a model that was fitted to all the data can be expected to predict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...datasets.dataset import Dataset
from ...methods import Bayes, Fit, Observations
from ...methods.data.ids import locate
from ...methods.objective.losses import LOSSES
from ...methods.support.errors import InputError
from ...methods.support.wording import counted
from ...methods.tuning.folds import folds
from ...methods.tuning.tuned import Choice
from ..comparison.evaluation import fit_with_progress
from ..comparison.metrics import score_labels
from ..execution import display

_SCORES = {"squared": "RMSE", "absolute": "MAE", "logistic": "log loss", "probit": "log loss", "hinge": "hinge loss"}
_ENOUGH_STEPS = 120
_LARGE = 300_000
"""Observations from which a second chain of full length is a noticeable wait."""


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
    method = _shortened(method, fit)
    try:
        with display.activity(f"Fitting without {share:.0%} of {dataset.name}, for a held-out error"):
            parts = [(fit_with_progress(method, part), held) for part, held in folds(dataset.training, share, seed)]
    except InputError as error:  # as when the rest has one class alone
        return f"No held-out error, since a part of the data could not be fitted: {error}"
    refits = "a second fit" if len(parts) == 1 else f"{len(parts)} further fits"
    return _error(parts, dataset, f"left out of {refits}")


def _shortened(method: Any, fit: Fit) -> Any:
    """On large data, a sampler with a quarter of its steps and the width that `fit` found, which errs little more.

    Tables of mixed units need the whole chain.
    """
    if not isinstance(method, Bayes) or fit.row_counts.sum() < _LARGE or fit.col_scales is not None:
        return method
    steps = min(fit.params["steps"], max(fit.params["steps"] // 4, _ENOUGH_STEPS))
    return replace(method, steps=steps, rank=fit.params["rank"], standardize=False)


def _error(parts: Sequence[tuple[Fit, Observations]], dataset: Dataset, whose: str) -> str:
    loss, count = LOSSES[parts[0][0].loss], sum(len(held) for _, held in parts)
    error = loss.score(sum(_total_loss(fit, held, dataset) for fit, held in parts), count)
    unit = " column deviations" * (not loss.binary and dataset.column_scales is not None)
    return f"Held-out {_SCORES[loss.name]} {error:.4g}{unit}, on {counted(count, 'observation')} {whose}"


def _total_loss(fit: Fit, held: Observations, dataset: Dataset) -> float:
    """Of predictions as the tasks write them, in column deviations where a comparison would use those."""
    rows = locate(fit.row_ids, held.row_ids, "rows")[held.row_codes]
    cols = locate(fit.col_ids, held.col_ids, "cols")[held.col_codes]
    entries, loss = fit.predict_at(rows, cols), LOSSES[fit.loss]
    if fit.has_probabilities:
        return float(score_labels(held.values > 0, entries, fit.probabilities_at(rows, cols)).losses["log_loss"].sum())
    if fit.binary:
        return loss.total(entries / fit.noise, held.values)
    entries, scales = replace(fit, value_range=dataset.value_range).in_units(entries, cols), dataset.column_scales
    places = locate(dataset.observations.col_ids, held.col_ids, "cols")
    weights = 1.0 if scales is None else scales.inverses[places][held.col_codes]
    return loss.total(entries * weights, held.values * weights)

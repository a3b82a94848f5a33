"""One method on one split: fit, predict, score. The harness does the timing and the scoring, never the method."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...datasets.dataset import Dataset
from ...datasets.splits import Split
from ...methods import Observations
from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ...reports.records import Progress, Result, Trial
from ..config.components import Spec
from ..execution import display
from .fitting import FitRecord, recorded, timed
from .metrics import Scores, score_labels, score_values
from .truth import truth_metrics

_TUNING_METRICS = {"squared": "rmse", "absolute": "mae", "logistic": "log_loss", "probit": "log_loss", "hinge": "hinge"}

_loaded: list[tuple[Spec, Dataset]] = []
"""The last data set read. Units come ordered by data set, and two large ones may not fit in memory."""


def load(source: Spec) -> Dataset:
    """Read a data set, and keep it for the units that follow."""
    _loaded.clear()
    _loaded.append((source.unlabelled(), source.build().load()))
    return _loaded[0][1]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The unit of work of a comparison. The fingerprints put the data and its split into the store's key."""

    method: Spec
    source: Spec
    fingerprint: str
    split_fingerprint: str
    seed: int
    draw: int | None = None
    """The source's own seed, if it is drawn afresh for each repeat. The fingerprints are then those of draw 0."""
    held_out: bool = True
    """Whether to hold out a test set, or to fit every observation."""
    build: str = ""
    """How a peer's library was built, which its version alone does not say."""
    label: str = field(default="", compare=False)

    @property
    def foreign(self) -> bool:
        """Whether the method is a peer or a plug-in."""
        return self.method.is_foreign

    def run(self, threads: int) -> Result:
        source = self.source.with_options({"seed": self.draw}) if self.draw else self.source
        kept = (data for loaded, data in _loaded if loaded == source and self._is_planned(data))
        dataset = next(kept, None) or load(source)
        if not self._is_planned(dataset):
            raise InputError(f"the data of {self.source.name} has changed since the run began")
        method = self.method.with_defaults(seed=self.seed, threads=threads).build()
        return evaluate(method, self.method.name, dataset, self.seed, held_out=self.held_out)

    def _is_planned(self, dataset: Dataset) -> bool:
        found = dataset.fingerprint, dataset.split_fingerprint
        return bool(self.draw) or found == (self.fingerprint, self.split_fingerprint)


def fit_with_progress(method: Any, train: Observations) -> Any:
    """Fit, with tuning and the gap shown on the live line if the method takes a monitor."""
    watched = "monitor" in inspect.signature(method.fit).parameters
    return method.fit(train, monitor=_show_progress) if watched else method.fit(train)


def _show_progress(step: Any) -> None:
    if hasattr(step, "score"):
        tried = ", ".join(f"{key} {value:.3g}" for key, value in step.params.items())
        display.detail(f"tuning, {tried}: {step.score:.4f}")
    elif math.isfinite(step.gap):
        display.detail(f"pass {step.passes}, gap {step.gap:.1e}")


def evaluate(method: Any, name: str, dataset: Dataset, seed: int, *, held_out: bool = True) -> Result:
    """Fit the training part of the split that `seed` gives, and score the predictions for its test part.

    With nothing `held_out`, all the observations are fitted, and the only metrics are those against the truth.
    """
    split = dataset.split(seed) if held_out else None
    # The training set is the method's own copy, which it is free to alter.
    train = split.train if split else dataset.observations.take(np.ones(len(dataset.observations), bool))
    counts = train.row_counts.copy(), train.col_counts.copy()
    model, record = recorded(lambda: fit_with_progress(method, train), method)
    result = _fitted(model, record, dataset=dataset.name, method=name, seed=seed, n_train=len(train))
    result = _tested(result, model, method.binary, dataset, split, counts) if split else result
    if dataset.truth is None:
        return result
    return replace(result, metrics=result.metrics | truth_metrics(dataset.truth, model, method.binary, train))


def _fitted(model: Any, record: FitRecord, **names: Any) -> Result:
    """A result with what the fit says of itself."""
    factors = getattr(model, "row_factors", None)
    return Result(
        **names,
        status=record.status,
        fit_seconds=record.seconds,
        compile_seconds=record.compile_seconds,
        params={key: _scalar(value) for key, value in getattr(model, "params", {}).items()},
        objective=record.objective,
        gap=record.gap,
        passes=record.passes,
        rank=None if factors is None else factors.shape[1],
        tuning_metric=_TUNING_METRICS.get(str(getattr(model, "loss", "")), "score"),
        trials=tuple(Trial(params=t.params, score=t.score, passes=t.passes) for t in getattr(model, "trials", ())),
        history=tuple(
            Progress(passes=step.passes, seconds=step.seconds, objective=step.objective, gap=step.gap)
            for step in getattr(model, "history", ())
        ),
    )


def _tested(
    result: Result, model: Any, gives_margins: bool, dataset: Dataset, split: Split, counts: tuple[Array, Array]
) -> Result:
    """The result with its scores on the test set. `counts` are the training observations of each row and column."""
    test = split.test
    row_counts, col_counts = counts[0][test.row_codes], counts[1][test.col_codes]
    with timed() as predicting:
        predicted = predictions(model.predict, test)
    scores = _score(model, gives_margins, dataset, split, predicted)
    return replace(
        result,
        n_test=len(test),
        n_unseen=int(np.count_nonzero((row_counts == 0) | (col_counts == 0))),
        metrics=scores.overall(),
        predict_seconds=predicting.seconds,
        compile_seconds=result.compile_seconds + predicting.compile_seconds,
        calibration=scores.calibration,
        by_frequency=scores.by_frequency(row_counts, col_counts),
        blocks=scores.blocks(test.row_codes),
    )


def predictions(predict: Callable[[Array, Array], Any], cells: Observations) -> Array:
    """What `predict` says of the cells, refused unless it is one finite number for each."""
    predicted = np.asarray(predict(cells.rows, cells.cols), dtype=float)
    if predicted.shape != (len(cells),):
        raise ValueError(f"{len(cells)} predictions were asked for, and an array of shape {predicted.shape} came back")
    if bad := np.count_nonzero(~np.isfinite(predicted)):
        raise ValueError(f"{bad} of {len(cells)} predictions are NaN or infinite")
    return predicted


def probabilities(model: Any, cells: Observations) -> Array | None:
    """The chance of the positive class in each cell, if the model gives one."""
    if not getattr(model, "has_probabilities", hasattr(model, "predict_proba")):
        return None
    chances = predictions(model.predict_proba, cells)
    if chances.min() < 0 or chances.max() > 1:
        raise ValueError(f"predict_proba gave values from {chances.min():g} to {chances.max():g}, outside 0 to 1")
    return chances


def _score(model: Any, gives_margins: bool, dataset: Dataset, split: Split, predicted: Array) -> Scores:
    values = split.test.values
    if not dataset.binary:
        scales = dataset.column_scales
        weights = None if scales is None else scales.inverses[split.test.col_codes]
        return score_values(values, predicted, dataset.value_range, weights)
    if gives_margins:
        return score_labels(values > 0, predicted, probabilities(model, split.test))
    midpoint = (min(dataset.observations.values.min(), 0) + 1) / 2  # a regression on the labels, 0/1 or -1/+1
    return score_labels(values > 0, predicted - midpoint, None)


def _scalar(value: Any) -> Any:
    return value if value is None or np.isscalar(value) else str(value)

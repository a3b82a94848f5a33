"""One method on one split: fit, predict, score. The harness does the timing and the scoring, never the method."""

import inspect
import math
import warnings
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...datasets.dataset import Dataset
from ...datasets.splits import Split
from ...methods import ConvergenceWarning, Observations
from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ...methods.tuning.tuned import Choice, Tuned
from ...reports.records import Progress, Result, Trial
from ..config.components import Spec
from ..execution import display
from .answers import intervals, predictions, probabilities
from .fitting import recorded, timed
from .metrics import Scores, score_labels, score_values
from .ranking import RankingTest, ranks_only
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
    ranked: bool = True
    """Whether to score top-10 lists, if the data suit them."""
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
        with warnings.catch_warnings():
            if not self.held_out:  # a study makes hundreds of hard fits, and counts those that run out of passes
                warnings.simplefilter("ignore", ConvergenceWarning)
            return evaluate(method, self.method.name, dataset, self.seed, held_out=self.held_out, ranked=self.ranked)

    def _is_planned(self, dataset: Dataset) -> bool:
        found = dataset.fingerprint, dataset.split_fingerprint
        return bool(self.draw) or found == (self.fingerprint, self.split_fingerprint)


def fit_with_progress(method: Any, train: Observations) -> Any:
    """Fit, with tuning and the gap shown on the live line if the method takes a monitor."""
    method = choice.method if (choice := choose_with_progress(method, train)) else method
    watched = "monitor" in inspect.signature(method.fit).parameters
    return method.fit(train, monitor=_show_progress) if watched else method.fit(train)


def choose_with_progress(method: Any, train: Observations) -> Choice | None:
    """The outcome of a method's `tune:` block, if it has one."""
    return method.choose(train, _show_progress) if isinstance(method, Tuned) else None


def _show_progress(step: Any) -> None:
    if hasattr(step, "score"):
        tried = ", ".join(f"{key} {value:.3g}" for key, value in step.params.items())
        display.detail(f"tuning, {tried}: {step.score:.4f}")
    elif math.isfinite(step.gap):
        display.detail(f"pass {step.passes}, gap {step.gap:.1e}")


def evaluate(
    method: Any, name: str, dataset: Dataset, seed: int, *, held_out: bool = True, ranked: bool = True
) -> Result:
    """Fit the training part of the split that `seed` gives, and score the predictions for its test part.

    With nothing `held_out`, all the observations are fitted, and the only metrics are those against the truth.
    """
    split = dataset.split(seed) if held_out else None
    # All that is read of the training set is read first: it is the method's own copy, which it is free to alter.
    train = split.train if split else dataset.observations.take(np.ones(len(dataset.observations), bool))
    test = _Test.of(dataset, split, ranked) if split else None
    method = replace(method, one_unit=dataset.one_unit) if isinstance(method, Tuned) else method
    model, result = _fitted(method, train, dataset=dataset.name, method=name, seed=seed, n_train=len(train))
    result = test.scored(result, method, model) if test else result
    if dataset.truth is None or ranks_only(method):
        return result
    return replace(result, metrics=result.metrics | truth_metrics(dataset.truth, model, method.binary, train))


def _fitted(method: Any, train: Observations, /, **names: Any) -> tuple[Any, Result]:
    """The model, and a result with what its fit cost and says of itself."""
    choice, tuning = recorded(partial(choose_with_progress, method, train), method)
    model, record = recorded(partial(fit_with_progress, choice.method if choice else method, train))
    factors, trials = getattr(model, "row_factors", None), getattr(model, "trials", ())
    history = tuple(
        Progress(passes=step.passes, seconds=step.seconds, objective=step.objective, gap=step.gap)
        for step in getattr(model, "history", ())
    )
    last = getattr(model, "final_seconds", history[-1].seconds if history else math.nan)
    if last > record.seconds:  # the model's own clock has run on while Numba compiled
        last = max(last - record.compile_seconds, 0)
    params = {**getattr(model, "params", {}), **(choice.params if choice else {})}
    return model, Result(
        **names,
        status=record.status,
        fit_seconds=record.seconds + (tuning.seconds if choice else 0),
        final_seconds=min(last, record.seconds) if len(trials) else record.seconds,
        compile_seconds=tuning.compile_seconds + record.compile_seconds,
        params={key: _scalar(value) for key, value in params.items()},
        objective=record.objective,
        gap=record.gap,
        passes=record.passes,
        rank=None if factors is None else factors.shape[1],
        tuning_metric=choice.metric if choice else _TUNING_METRICS.get(str(getattr(model, "loss", "")), "score"),
        trials=choice.trials
        if choice
        else tuple(Trial(params=t.params, score=t.score, passes=t.passes) for t in trials),
        at_edge=(*(choice.at_edge if choice else ()), *getattr(model, "at_edge", ())),
        history=history,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class _Test:
    """A test set, with the training counts of each entry's row and column, and its top-10 lists if it has any."""

    dataset: Dataset
    cells: Observations
    row_counts: Array
    col_counts: Array
    lists: RankingTest | None

    @classmethod
    def of(cls, dataset: Dataset, split: Split, ranked: bool) -> _Test:
        train, test = split.train, split.test
        rows, cols = train.row_counts[test.row_codes], train.col_counts[test.col_codes]
        lists = RankingTest.of(dataset, split) if ranked else None
        return cls(dataset=dataset, cells=test, row_counts=rows, col_counts=cols, lists=lists)

    def scored(self, result: Result, method: Any, model: Any) -> Result:
        unseen = int(np.count_nonzero((self.row_counts == 0) | (self.col_counts == 0)))
        result = replace(result, n_test=len(self.cells), n_unseen=unseen)
        if not ranks_only(method):
            with timed() as predicting:
                predicted = predictions(model.predict, self.cells)
            scores = self._scores(model, method.binary, predicted)
            result = replace(
                result,
                metrics=scores.overall(),
                predict_seconds=predicting.seconds,
                compile_seconds=result.compile_seconds + predicting.compile_seconds,
                calibration=scores.calibration,
                by_frequency=scores.by_frequency(self.row_counts, self.col_counts),
                blocks=scores.blocks(self.cells.row_codes),
            )
        return replace(result, metrics=result.metrics | self.lists.score(model)) if self.lists else result

    def _scores(self, model: Any, gives_margins: bool, predicted: Array) -> Scores:
        dataset, values = self.dataset, self.cells.values
        if not dataset.binary:
            scales = dataset.column_scales
            weights = None if scales is None else scales.inverses[self.cells.col_codes]
            return score_values(values, predicted, dataset.value_range, weights, intervals(model, self.cells))
        if gives_margins:
            return score_labels(values > 0, predicted, probabilities(model, self.cells))
        midpoint = (min(dataset.observations.values.min(), 0) + 1) / 2  # a regression on the labels, 0/1 or -1/+1
        return score_labels(values > 0, predicted - midpoint, None)


def _scalar(value: Any) -> Any:
    return value if value is None or np.isscalar(value) else str(value)

"""Any method, with options that are chosen on the folds and by the search that our own estimators use."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.columns import ColumnScales
from ..data.observations import Observations
from ..kernels.arrays import Array
from ..support.errors import InputError
from ..support.progress import Monitor, Trial
from ..support.threads import thread_limit
from .folds import HOLDOUT, Folds, folds
from .search import Params, race
from .space import Space

BUDGET = 30
"""The usual number of candidates."""

_FLOOR = 1e-12
"""Of a probability, so that one confident miss leaves the log loss finite."""


@dataclass(frozen=True, kw_only=True)
class Choice:
    """The outcome of tuning: the `method` with the chosen `params`, not yet fitted, and how they were found.

    `metric` names the trials' scores. In a trial's `params`, a value that is no number shows as `"name=value": 1`.
    `at_edge` names the options whose choice is an end of their range or list.
    """

    method: Any
    params: dict[str, Any]
    trials: tuple[Trial, ...]
    metric: str
    at_edge: tuple[str, ...]

    def __str__(self) -> str:
        return ", ".join(
            f"{name} {format(value, '.4g') if isinstance(value, float) else value}"
            + " (on the edge of its range)" * (name in self.at_edge)
            for name, value in self.params.items()
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Tuned:
    """The best of the methods that `make` gives for the options in `space`, found in at most `budget` trials.

    Its other attributes, such as `binary`, are those of the first candidate, `start`.
    """

    make: Callable[[Mapping[str, Any]], Any]
    start: Any
    space: Space
    budget: int = BUDGET
    holdout: float = HOLDOUT
    seed: int = 0
    one_unit: bool = False
    """Whether all columns are known to be in one unit. If not, and their spreads differ, errors are in deviations."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "start":
            raise AttributeError(name)
        return getattr(self.start, name)

    def fit(self, train: Observations) -> Any:
        """The chosen method's own model of all of `train`."""
        return self.choose(train).method.fit(train)

    def choose(self, train: Observations, monitor: Monitor | None = None) -> Choice:
        """A candidate that raises or predicts NaN loses, with a warning. If all do, the first error is raised."""
        with thread_limit(getattr(self.start, "threads", None)):
            parts = folds(train, self.holdout, self.seed)
        scales = None if self.one_unit or self.start.binary else ColumnScales.if_unlike(train)
        failures: list[tuple[dict[str, Any], Exception]] = []
        metrics: list[str] = []

        def measure(point: Params) -> float:
            try:
                metric, score = _validated(self.make(self.space.options(point)), parts, scales)
            except Exception as error:  # a user's solver may raise anything at the end of a range
                failures.append((self.space.options(point), error))
                return math.inf
            metrics.append(metric)
            if monitor:
                monitor(self._shown(Trial(params=point, score=score)))
            return score

        starts, axes = self.space.starts(self.budget)
        trials = race(measure, starts, self.budget, axes)
        if not metrics:
            raise failures[0][1]
        if len(set(metrics)) > 1:
            raise InputError(f"tuning cannot compare candidates scored by {' and '.join(sorted(set(metrics)))}")
        if failures:
            options, error = failures[0]
            count = f"{len(failures)} of {len(trials)} candidates failed in tuning"
            warnings.warn(f"{count}, such as {options}: {type(error).__name__}: {error}", stacklevel=2)
        best = min(trials, key=lambda trial: trial.score).params
        return Choice(
            method=self.make(params := self.space.options(best)),
            params=params,
            trials=tuple(map(self._shown, trials)),
            metric=metrics[0],
            at_edge=tuple(name for name, axis in self.space.axes.items() if axis.is_edge(best[name])),
        )

    def _shown(self, trial: Trial) -> Trial:
        options = self.space.options(trial.params).items()
        params = dict((key, at) if isinstance(at, int | float) else (f"{key}={at}", 1) for key, at in options)
        return Trial(params=params, score=trial.score)


def _validated(method: Any, parts: Folds, scales: ColumnScales | None) -> tuple[str, float]:
    """The name of a method's error over the held-out parts, and that error."""
    metric, losses = "", []
    for part, held in parts:
        model = method.fit(part.take(np.ones(len(part), bool)))  # a copy, so that no candidate can alter another's data
        metric, loss = _losses(method, model, held, scales)
        losses.append(loss)
    mean = float(np.concatenate(losses).mean())
    return metric, math.sqrt(mean) if metric.endswith("rmse") else mean


def _losses(method: Any, model: Any, held: Observations, scales: ColumnScales | None) -> tuple[str, Array]:
    """Margins without probabilities have no known scale, so only their signs can be judged."""
    if method.binary and getattr(model, "has_probabilities", hasattr(model, "predict_proba")):
        chances = _asked(model.predict_proba, held)
        return "log_loss", -np.log(np.maximum(np.where(held.values > 0, chances, 1 - chances), _FLOOR))
    predicted = _asked(model.predict, held)
    if method.binary:
        return "error_rate", (predicted >= 0) != (held.values > 0)
    misses = (predicted - held.values) * (1 if scales is None else scales.inverses[held.col_codes])
    metric, losses = ("mae", np.abs(misses)) if getattr(method, "loss", "") == "absolute" else ("rmse", misses**2)
    return metric if scales is None else f"scaled_{metric}", losses


def _asked(predict: Callable[[Array, Array], Any], held: Observations) -> Array:
    answers = np.asarray(predict(held.rows.copy(), held.cols.copy()), dtype=float)
    if answers.shape != (len(held),) or not np.isfinite(answers).all():
        raise ValueError(f"{len(held)} predictions were asked for, and what came back is not as many finite numbers")
    return answers

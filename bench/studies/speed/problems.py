"""The data of the races, and our own side of them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ....datasets.named import Named
from ....methods import Fit, Observations
from ...comparison.fitting import FitRecord
from ...peers.factors import Triples
from .objective import Objective
from .race import Conditions, Settings, medians
from .results import Measurement


def load(name: str, threshold: float | None = None) -> Observations:
    """A named data set, as labels if a threshold is given."""
    return Named(name=name, threshold=threshold).load().observations


def compact(data: Observations) -> Observations:
    """Without empty rows and columns. Raw triples cannot show them, and they would change the norm's weights."""
    return Observations(data.rows, data.cols, data.values)


def raw(data: Observations) -> Triples:
    """In random order, so that everybody's time includes arranging them."""
    return Triples.of(data, np.random.default_rng(0).permutation(len(data)))


def fit(method: Any, train: Triples) -> Fit:
    """Our fit from raw triples, so that its time includes building `Observations`."""
    result: Fit = method.fit(Observations(train.rows, train.cols, train.values))
    return result


def by_passes(method: Any, train: Triples) -> Callable[[Settings, int], Fit]:
    """Our method as an entrant's `solve`, whose steps are passes."""
    return lambda settings, passes: fit(replace(method, **settings, tol=0, max_passes=passes), train)


def suboptimality(
    method: Any, objective: Objective, data: Observations, conditions: Conditions, passes: int = 1000
) -> Callable[[Any], float]:
    """The relative distance from the optimum, which is taken from a fit of very many passes."""
    key = ("optimum", data.fingerprint(), objective.penalty, objective.zeta_tau, method, passes)
    optimum = conditions.remembered(key, lambda: objective(by_passes(method, objective.train)({}, passes)))

    def error(result: Any) -> float:
        excess = objective(result) / optimum - 1
        if excess < -1e-5:
            raise ValueError(f"a fit is {-excess:.1e} below the reference optimum, so that is none; try fresh=true")
        return excess

    return error


def self_stopped(method: Any, train: Triples, conditions: Conditions) -> tuple[Fit, FitRecord]:
    """What a user waits for, who cannot see the error that a race stops at: a fit that stops by itself."""
    [found] = medians([lambda: fit(method, train)], conditions)
    return found


def beside(
    name: str, method: Any, train: Triples, conditions: Conditions, error: Callable[[Fit], float]
) -> Measurement:
    """The time of a fit that stops by itself, with its test `error`, to stand beside a race to a peer's error."""
    result, record = self_stopped(method, train, conditions)
    timed = fit_time(f"for {name} to stop by itself", record)
    return replace(timed, note=f"test error {error(result):.4f}; {timed.note}")


def fit_time(what: str, record: FitRecord, target: float | None = None) -> Measurement:
    """The time of one of our fits, with how it ended."""
    gap = f", gap {record.gap:.1e}" if math.isfinite(record.gap) else ""
    note = f"{record.status}{gap}, {record.passes} passes"
    return Measurement(what=f"seconds {what}", value=record.seconds, at_most=target, note=note)

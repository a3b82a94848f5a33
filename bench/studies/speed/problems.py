"""The data of the races, and our own side of them."""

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


def certified(method: Any, train: Triples, tol: float, conditions: Conditions) -> tuple[Measurement, ...]:
    """What a user waits for, who cannot know the actual error: the time until the solver stops by itself."""
    [(result, record)] = medians([lambda: fit(replace(method, tol=tol), train)], conditions)
    share = result.certificate_seconds / record.seconds
    return (
        fit_time(f"with tol={tol:g}", record),
        Measurement(what="the certificate's share of that", value=share, at_most=0.25),
    )


def fit_time(what: str, record: FitRecord, target: float | None = None) -> Measurement:
    """The time of one of our fits, with how it ended."""
    note = f"{record.status}, gap {record.gap:.1e}, {record.passes} passes"
    return Measurement(what=f"seconds {what}", value=record.seconds, at_most=target, note=note)

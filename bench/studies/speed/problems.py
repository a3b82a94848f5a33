"""The data of the races, and our own side of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ....datasets.named import Named
from ....methods import Fit, Observations
from ...peers.factors import Triples
from .findings import Figure
from .objective import Objective
from .race import Conditions, Settings, medians


def load(name: str, threshold: float | None = None) -> Observations:
    return Named(name=name, threshold=threshold).load().observations


def compact(data: Observations) -> Observations:
    """Without empty rows and columns. Raw triples cannot show them, and they would change the norm's weights."""
    return Observations(data.rows, data.cols, data.values)


def raw(data: Observations) -> Triples:
    """In random order, so that everybody's time includes arranging them."""
    return Triples.of(data, np.random.default_rng(0).permutation(len(data)))


def fit(method: Any, train: Triples) -> Fit:
    result: Fit = method.fit(Observations(train.rows, train.cols, train.values))
    return result


def by_passes(method: Any, train: Triples) -> Callable[[Settings, int], Fit]:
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
            raise ValueError(f"a fit is {-excess:.1e} below the reference optimum, so that is none; try --fresh")
        return excess

    return error


def certified(method: Any, train: Triples, tol: float, conditions: Conditions) -> tuple[Figure, ...]:
    """What a user waits for, who cannot know the actual error: the time until the solver stops by itself."""
    [(seconds, result)] = medians([lambda: fit(replace(method, tol=tol), train)], conditions)
    note = f"{result.status}, gap {result.gap:.1e}, {result.passes} passes"
    return (
        Figure(what=f"seconds with tol={tol:g}", value=seconds, note=note),
        Figure(what="the certificate's share of that", value=result.certificate_seconds / seconds, at_most=0.25),
    )

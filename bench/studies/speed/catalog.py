"""Every race by name, with its target."""

import warnings
from collections.abc import Callable
from functools import partial

from ....methods import warm_up
from . import accuracy, convergence, costs
from .convergence import trace
from .findings import Finding
from .race import Conditions, timed

RACES: dict[str, Callable[[Conditions], Finding]] = {
    "trace-100k": partial(trace, dataset="ml100k", ridge=15, rank=64, target=5, in_r=True, cg_steps=2),
    "trace-1m-128": partial(trace, dataset="ml1m", ridge=20, rank=128, target=3, in_r=True),
    "trace-1m-256": partial(trace, dataset="ml1m", ridge=20, rank=256, target=3, in_r=True),
    "trace-10m": partial(trace, dataset="ml10m", ridge=15, rank=32, target=8, in_r=False),
    "rmse-10m": partial(accuracy.rmse, dataset="ml10m"),
    "logistic-1m": partial(accuracy.log_loss, dataset="ml1m"),
    "max-120": partial(convergence.max_norm, size=120, target=100),
    "norms-100k": partial(convergence.norms, dataset="ml100k", rank=64),
    "norms-1m": partial(convergence.norms, dataset="ml1m", rank=32),
    "pass-10m": partial(costs.passes, dataset="ml10m"),
    "memory-10m": partial(costs.memory, dataset="ml10m"),
    "onebit-100k": partial(costs.one_bit, dataset="ml100k", seconds=2),
    "onebit-1m": partial(costs.one_bit, dataset="ml1m", seconds=None),
    "netflix": costs.netflix,
}


def compile_seconds() -> float:
    return timed(warm_up)[0]


def run(name: str, conditions: Conditions) -> Finding:
    warm_up()
    with warnings.catch_warnings():
        # Stopping a solver early is the point here, and a fit's status is reported where it matters.
        warnings.simplefilter("ignore", UserWarning)
        return RACES[name](conditions)

"""The one way to time a fit and to record it. Comparisons, reproductions, rate checks and races all use it."""

import math
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from numba.core import event

from ...methods import ConvergenceWarning, Fit, Observations, warm_up
from ...methods.estimators.base import LossMethod
from ...methods.tuning.tuned import Tuned


@dataclass(kw_only=True)
class Timing:
    """`seconds` of wall time and `cpu_seconds` over all threads both leave out `compile_seconds`."""

    seconds: float = 0.0
    cpu_seconds: float = 0.0
    compile_seconds: float = 0.0


@dataclass(kw_only=True)
class FitRecord(Timing):
    """What a fit cost, tuning included, and how it ended. The defaults are for a model that does not say."""

    status: str = "finished"
    passes: int | None = None
    objective: float = math.nan
    gap: float = math.nan
    tuning_fits: int = 0
    tuning_passes: int = 0


@contextmanager
def timed() -> Iterator[Timing]:
    """Time a block. What Numba spends in it on compiling, or on reading its cache, is kept apart."""
    timing, wall, cpu = Timing(), time.perf_counter(), time.process_time()
    with event.install_timer("numba:compiler_lock", partial(setattr, timing, "compile_seconds")):
        yield timing
    timing.seconds = time.perf_counter() - wall - timing.compile_seconds
    timing.cpu_seconds = max(time.process_time() - cpu - timing.compile_seconds, 0.0)


def recorded[Model](fit: Callable[[], Model], method: object = None) -> tuple[Model, FitRecord]:
    """The model that `fit` returns, and its record. If `method` is given, loading its code counts as compiling."""
    with timed() as loading:
        if isinstance(method.start if isinstance(method, Tuned) else method, LossMethod):
            warm_up()
        elif hasattr(method, "warm_up"):
            method.warm_up()
    with timed() as fitting:
        model = fit()
    trials = getattr(model, "trials", ())
    return model, FitRecord(
        seconds=fitting.seconds,
        cpu_seconds=fitting.cpu_seconds,
        compile_seconds=loading.seconds + loading.compile_seconds + fitting.compile_seconds,
        status=str(getattr(model, "status", FitRecord.status)),
        passes=getattr(model, "passes", None),
        objective=getattr(model, "objective", math.nan),
        gap=getattr(model, "gap", math.nan),
        tuning_fits=len(trials),
        tuning_passes=sum(trial.passes for trial in trials),
    )


def recorded_fit(method: Any, train: Observations, **options: Any) -> tuple[Fit, FitRecord]:
    """A fit for a study, which counts the fits that run out of passes and wants no warning for each."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return recorded(partial(method.fit, train, **options), method)


def recorded_path(method: Any, train: Observations, penalties: Iterable[float]) -> Iterator[tuple[Fit, FitRecord]]:
    """The same for each fit of `method.path`."""
    fits = method.path(train, penalties)
    while True:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fit, record = recorded(lambda: next(fits, None), method)
        if fit is None:
            return
        yield fit, record

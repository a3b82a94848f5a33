"""What our own fits cost in time and memory. Each runs in a new process, so that the peak memory is its own."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ....datasets.named import NETFLIX_RATINGS
from ....datasets.synthetic import Synthetic
from ....methods import (
    NormMethod,
    Observations,
    OneBitMaxConstrained,
    OneBitPenalized,
    OneBitTraceConstrained,
    SmoothedTraceNorm,
    TraceNorm,
)
from ....methods.support.threads import ThreadPool
from ...comparison.fitting import recorded_fit
from .problems import fit_time, load
from .race import Conditions, medians
from .results import Measurement, RaceResult

NETFLIX_SHAPE = 480_189, 17_770, NETFLIX_RATINGS


def synthetic_ratings(rows: int, cols: int, size: int) -> Observations:
    """As noisy and as unevenly observed as real ones."""
    design = Synthetic(rows=rows, cols=cols, size=size, rank=10, scale=0.5, noise=0.8, sampling="skewed", skew=0.5)
    return design.read().observations


def peak(target: float) -> Measurement:
    """The most memory that this process has held, against a target in GB."""
    if sys.platform == "win32":
        import psutil

        gigabytes = psutil.Process().memory_info().peak_wset / 1e9
    else:
        import resource

        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Measurement(what="peak GB of the process", value=gigabytes, at_most=target, note="loading the data included")


def one_pass(method: NormMethod, data: Observations) -> Callable[[], None]:
    """The loss and both gradients, at the point that a short fit has reached."""
    solver = method.solver(design := method.design(data), ThreadPool(method.threads))
    solver.approach(method.problem(design), tol=0, max_passes=10)
    return solver.point.evaluate


def passes(conditions: Conditions, *, dataset: str) -> RaceResult:
    """A pass at rank 32, alone and with the solver's work around it (a long fit less a short one)."""
    ratings = load(dataset)
    penalty, per_entry = 15 * math.sqrt(math.prod(ratings.shape)), 1e9 / len(ratings)
    method = TraceNorm(penalty=penalty, rank=32, offsets="mean", tol=0, threads=conditions.threads)
    on_labels = replace(method, loss="logistic", penalty=penalty / 2)
    alone = [one_pass(method, ratings), one_pass(on_labels, ratings.binarized(4))]
    squared, logistic = (record.seconds for _, record in medians(alone, conditions))
    fits = [partial(replace(method, max_passes=passes).fit, ratings) for passes in (10, 40)]
    short, long = (record.seconds for _, record in medians(fits, conditions))
    return RaceResult(
        measurements=(
            Measurement(what="ns an entry of a pass at rank 32", value=squared * per_entry, at_most=2.5),
            Measurement(what="logistic pass over squared", value=logistic / squared, at_most=2),
            Measurement(
                what="ns an entry of a whole step", value=(long - short) / 30 * per_entry, note="40 passes less 10"
            ),
        )
    )


def usual_fit(data: Observations, threads: int) -> SmoothedTraceNorm:
    """A method with nothing to tune, at about the penalty that suits large sets of ratings."""
    return SmoothedTraceNorm(zeta=0.3, penalty=0.04 * len(data), rank=32, offsets="mean", threads=threads)


def _whole_fit(data: Observations, conditions: Conditions) -> tuple[float, int, Measurement]:
    """Nanoseconds an entry and passes of a fit at the default tolerance, with its certificate."""
    fit, record = recorded_fit(usual_fit(data, conditions.threads), data)
    seconds = record.seconds
    note = f"{fit.status}, {fit.passes} passes, {fit.certificate_seconds / seconds:.0%} in the certificate"
    measurement = Measurement(what=f"seconds for {len(data):,} ratings at rank 32", value=seconds, note=note)
    return 1e9 * seconds / len(data), fit.passes, measurement


def memory(conditions: Conditions, *, dataset: str) -> RaceResult:
    """The time and the peak memory of a whole fit."""
    *_, seconds = _whole_fit(load(dataset), conditions)
    return RaceResult(measurements=(seconds, peak(1)))


def netflix(conditions: Conditions) -> RaceResult:
    """Synthetic ratings of the Netflix Prize's shape and number, against MovieLens-10M."""
    small, small_passes, small_seconds = _whole_fit(load("ml10m"), conditions)
    large, large_passes, large_seconds = _whole_fit(synthetic_ratings(*NETFLIX_SHAPE), conditions)
    measurements = (
        Measurement(what="time an entry over that at 10M", value=large / small, at_most=2),
        Measurement(what="the same for one pass", value=large / large_passes / (small / small_passes)),
    )
    return RaceResult(measurements=(small_seconds, large_seconds, *measurements, peak(6)))


def one_bit(conditions: Conditions, *, dataset: str, seconds: float | None) -> RaceResult:
    """The three estimators as their paper defines them, with an entry bound low enough to be active."""
    data = load(dataset, threshold=4)
    shared: dict[str, Any] = {"gamma": 2.0, "offsets": "none", "threads": conditions.threads}
    methods = (
        OneBitTraceConstrained(radius=1.5, **shared),
        OneBitMaxConstrained(radius=2.5, **shared),
        OneBitPenalized(penalty=6 * math.sqrt(math.prod(data.shape)), **shared),
    )
    if seconds is None:  # only the memory has a target
        conditions = replace(conditions, repeats=1)
    fits = medians([partial(method.fit, data) for method in methods], conditions)
    times = (fit_time(f"for {fit.method}", record, seconds) for fit, record in fits)
    return RaceResult(measurements=(*times, peak(1)))

"""What a user waits for: default fits, with their tuning. Each target is a ratio of two times from one run."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ....datasets.synthetic import Synthetic
from ....methods.estimators.base import ScaledMethod
from ....methods.objective.losses import LOSSES
from ...comparison.fitting import FitRecord, recorded_fit
from .problems import load
from .race import Conditions, medians
from .results import Measurement, RaceResult

type Estimators = Sequence[type[ScaledMethod]]
type Shape = tuple[int, int]

_SEEN = 0.3
"""The share of a synthetic table's cells that are observed."""


def _ratio(what: str, slow: FitRecord, quick: FitRecord, at_most: float | None) -> Measurement:
    note = f"{slow.seconds:.3g} s against {quick.seconds:.3g} s"
    return Measurement(what=what, value=slow.seconds / quick.seconds, at_most=at_most, note=note)


def tall_table(
    conditions: Conditions, *, methods: Estimators, tall: Shape = (40_000, 25), square: Shape = (1000, 1000)
) -> RaceResult:
    """Default fits of two tables with as many observations, of rank 3 and with noise .2."""
    tables = [
        Synthetic(rows=rows, cols=cols, size=round(_SEEN * math.prod(square)), rank=3, noise=0.2).read().observations
        for rows, cols in (tall, square)
    ]
    shapes = " over ".join(f"{rows:,} x {cols:,}" for rows, cols in (tall, square))
    measurements = []
    for kind in methods:
        method, name = kind(threads=conditions.threads), kind.name
        (_, slow), (_, quick) = medians([partial(method.fit, table) for table in tables], conditions)
        measurements.append(_ratio(f"time of {name} on {shapes}", slow, quick, at_most=5))
    return RaceResult(measurements=tuple(measurements))


def tuning(conditions: Conditions, *, dataset: str, methods: Estimators, at_most: float | None = None) -> RaceResult:
    """Default fits of nine tenths of the data, against a fit from nothing with the parameters that each chose."""
    train, test = load(dataset).split(0.1)
    measurements = []
    for kind in methods:
        method, name = kind(threads=conditions.threads), kind.name
        final = replace(method, **recorded_fit(method, train)[0].params)
        (fit, tuned), (_, alone) = medians([partial(one.fit, train) for one in (method, final)], conditions)
        error = LOSSES["squared"].error(fit.predict(test.rows, test.cols), test.values)
        note = f"test RMSE {error:.4f}; {tuned.tuning_fits} candidates in {tuned.tuning_passes} passes"
        measurements += [
            Measurement(what=f"seconds for {name} with its tuning", value=tuned.seconds, note=note),
            _ratio(f"time of {name} with its tuning over that of its final fit", tuned, alone, at_most),
        ]
    return RaceResult(measurements=tuple(measurements))

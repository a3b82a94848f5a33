"""What a fit tells of itself as it goes. A report stores the same records."""

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One candidate that tuning tried. `score` is its held-out RMSE, or its mean loss if that is not squared."""

    params: dict[str, float]
    score: float
    passes: int = 0


@dataclass(frozen=True, kw_only=True)
class Progress:
    """Where a fit stood. Before the last record, `objective` is a running estimate. `gap` is NaN if not computed."""

    passes: int
    seconds: float
    objective: float
    gap: float = math.nan


type Monitor = Callable[[Trial | Progress], None]

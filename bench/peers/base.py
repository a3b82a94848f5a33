"""What makes a peer an ordinary method: users' ids, checks, and the one tuning search that all of them get."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from itertools import islice, product
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from ...datasets.dataset import require_count, require_number
from ...methods import Observations, Offsets
from ...methods.data.ids import locate
from ...methods.data.labels import require_two_classes
from ...methods.kernels.arrays import Array
from ...reports.records import Trial
from .factors import Triples

Settings = dict[str, float]
"""Options of a peer by name. A bool selects a variant, an int counts epochs, and a float is any other parameter."""
Entries = Callable[[Array, Array], Array]
"""A fitted matrix: values, or log-odds, at row and column positions, where -1 is one without data."""
Scored = tuple[Settings, float]
"""Settings and their validation error."""


def compass_search(score: Callable[[Settings], float], start: Settings) -> Iterator[Scored]:
    """Yield each trial of a search over the positive numbers in `start`, by factors of 2 and then finer ones.

    A parameter moves for as long as that helps. Whole numbers, which count epochs, stay whole and grow 16-fold at most:
    on data that is nearly separable every doubling helps a little, and would take twice as long.
    """
    numbers = [name for name, value in start.items() if not isinstance(value, bool)]
    tried: set[tuple[float, ...]] = set()

    def is_new(point: Settings) -> bool:
        key = tuple(round(math.log2(point[name]), 9) for name in numbers)
        new = key not in tried
        tried.add(key)
        return new

    def error_at(point: Settings) -> float:
        error = score(point)
        return math.inf if math.isnan(error) else error

    is_new(start)
    best, least = start, error_at(start)
    yield best, least
    for step, name in product((2.0, 2.0**0.5, 2.0**0.25, 2.0**0.125), numbers):
        for factor in (step, 1 / step):
            while True:
                value = best[name] * factor
                if isinstance(start[name], int):
                    value = min(max(round(value), 1), 16 * start[name])
                if not is_new(moved := best | {name: value}):
                    break
                error = error_at(moved)
                yield moved, error
                if error >= least:
                    break
                best, least = moved, error


def search(score: Callable[[Settings], float], variants: Sequence[Settings], budget: int) -> list[Scored]:
    """Make at most `budget` trials, which successive halving shares between a compass search from each variant.

    Variants are compared only once each has had some tuning, because a first guess may suit one better than another.
    Each round has an equal part of what is left of the budget, and the better half of the variants go on to the next.
    A budget below the number of variants tries the first ones.
    """
    searches = [compass_search(score, start) for start in variants]
    least = dict.fromkeys(range(len(variants)), math.inf)
    remaining = list(least)
    trials: list[Scored] = []
    for rounds_left in range(math.ceil(math.log2(len(variants))) + 1, 0, -1):
        share = max((budget - len(trials)) // (rounds_left * len(remaining)), 1)
        for variant in remaining:
            for settings, error in islice(searches[variant], min(share, budget - len(trials))):
                trials.append((settings, error))
                least[variant] = min(least[variant], error)
        remaining = sorted(remaining, key=least.__getitem__)[: math.ceil(len(remaining) / 2)]
    return trials


def spread_of(values: Array) -> float:
    """The standard deviation, or 1 if the values are all the same."""
    return float(values.std()) or 1.0


def fit_residuals(train: Triples, solve: Callable[[Triples], Entries]) -> Entries:
    """Fit the `offsets` baseline, and add what `solve` fits to its residuals. For a library that has no offsets."""
    ids = (np.arange(size) for size in train.shape)
    offsets = Offsets(threads=1).fit(Observations.from_codes(train.rows, train.cols, train.values, *ids))
    rest = solve(replace(train, values=train.values - offsets.predict(train.rows, train.cols)))
    return lambda rows, cols: offsets.predict(rows, cols) + rest(rows, cols)


def validation_error(predicted: Array, values: Array, binary: bool) -> float:
    """RMSE, or the log loss of log-odds."""
    if binary:
        return float(np.logaddexp(0.0, np.where(values > 0, -predicted, predicted)).mean())
    return float(np.sqrt(np.mean((predicted - values) ** 2)))


@dataclass(frozen=True, kw_only=True, eq=False)
class PeerFit:
    """A fitted peer, which answers by the user's ids."""

    entries: Entries
    train: Observations
    params: dict[str, Any]
    trials: tuple[Trial, ...] = ()

    def predict(self, rows: Any, cols: Any) -> Array:
        rows, cols = locate(self.train.row_ids, rows, "rows"), locate(self.train.col_ids, cols, "cols")
        if len(rows) != len(cols):
            raise ValueError(f"rows and cols differ in length: {len(rows)} and {len(cols)}")
        # A library leaves the factors of an empty row at their random start, or NaN.
        rows[self.train.row_counts[rows] == 0] = -1
        cols[self.train.col_counts[cols] == 0] = -1
        return self.entries(rows, cols)


class BinaryPeerFit(PeerFit):
    def predict_proba(self, rows: Any, cols: Any) -> Array:
        return np.asarray(expit(self.predict(rows, cols)))


def _allows(variant: Settings, fixed: Settings) -> bool:
    """Whether every option that the user fixed takes effect in this variant."""
    return all(
        name in variant and (variant[name] == value or not isinstance(variant[name], bool))
        for name, value in fixed.items()
    )


@dataclass(frozen=True, kw_only=True)
class Peer(ABC):
    """Options left as None are chosen with `budget` fits, scored on a `holdout` fraction of the training data."""

    rank: int
    budget: int = 10
    holdout: float = 0.1
    threads: int | None = None
    seed: int = 0

    binary: ClassVar[bool] = False
    module: ClassVar[str]
    package: ClassVar[str]

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None:
                continue
            if name in ("rank", "budget", "threads", "seed", "epochs"):
                require_count(name, value, 0 if name == "seed" else 1)
            elif not isinstance(value, bool):
                require_number(name, value, 0)
                if name == "step" and value == 0:
                    raise ValueError("step must be above 0")
        if not 0 < self.holdout < 1:
            raise ValueError(f"holdout must be between 0 and 1, not {self.holdout}")

    @abstractmethod
    def variants(self, train: Observations) -> list[Settings]:
        """The variants that suit `train`, the simplest first, each with the values at which its tuning starts.

        The keys are names of fields. A variant leaves out the parameters that mean nothing in it.
        """

    @abstractmethod
    def solve(self, train: Triples, settings: Settings) -> Entries:
        """One fit by the library."""

    def unavailable(self) -> str | None:
        """Why this peer cannot run here, if it cannot."""
        return None if find_spec(self.module) else f"{self.package} is not installed (see docs/peers.md)"

    def build(self) -> str:
        """Which version of the library runs."""
        return f"{self.package} {version(self.package)}"

    def warm_up(self) -> None:
        import_module(self.module)

    def fit(self, train: Observations, *, validation: Observations | None = None) -> PeerFit:
        """Tune, then fit all of `train`. Given `validation`, tuning holds nothing out."""
        if reason := self.unavailable():
            raise ValueError(reason)
        if self.binary:
            require_two_classes(train.values)
        variants = self.variants(train)
        fixed = {name: value for name, value in vars(self).items() if value is not None}
        fixed = {name: value for name, value in fixed.items() if any(name in variant for variant in variants)}
        allowed = [variant for variant in variants if _allows(variant, fixed)]
        if not allowed:
            given = ", ".join(f"{name}={value}" for name, value in fixed.items())
            raise ValueError(f"{type(self).__name__} has no variant that takes all of {given} (see docs/peers.md)")
        starts = [{name: value for name, value in variant.items() if name not in fixed} for variant in allowed]
        is_open = len(starts) > 1 or any(not isinstance(value, bool) for value in starts[0].values())
        if not is_open or train.group_count < 2:
            return self._fit_once(train, fixed | starts[0], ())
        part, held = train.split(self.holdout, self.seed) if validation is None else (train, validation)

        def score(point: Settings) -> float:
            predicted = self._fit_once(part, fixed | point, ()).predict(held.rows, held.cols)
            return validation_error(predicted, held.values, self.binary)

        scored = search(score, starts, self.budget)
        best, _ = min(scored, key=lambda trial: trial[1])
        return self._fit_once(train, fixed | best, tuple(Trial(params=point, score=error) for point, error in scored))

    def _fit_once(self, train: Observations, settings: Settings, trials: tuple[Trial, ...]) -> PeerFit:
        kind = BinaryPeerFit if self.binary else PeerFit
        params = {"rank": self.rank, **settings, "build": self.build()}
        return kind(entries=self.solve(Triples.of(train), settings), train=train, params=params, trials=trials)

"""What makes a peer an ordinary method: users' ids, checks, and tuning by the search that our own methods use."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from ...methods import Observations, Offsets
from ...methods.data.ids import locate
from ...methods.data.labels import require_two_classes
from ...methods.kernels.arrays import Array
from ...methods.objective.losses import LOSSES
from ...methods.support.checks import Checked, Count, ProperShare, Seed
from ...methods.support.errors import InputError
from ...methods.support.progress import Trial
from ...methods.tuning.folds import HOLDOUT, folds
from ...methods.tuning.search import race, unbracketed
from .factors import Triples

Settings = dict[str, float]
"""Options of a peer by name. A bool selects a variant, an int counts epochs, and a float is any other parameter."""
Entries = Callable[[Array, Array], Array]
"""A fitted matrix: values, or log-odds, at row and column positions, where -1 is one without data."""


def spread_of(values: Array) -> float:
    """The standard deviation, or 1 if the values are all the same."""
    return float(values.std()) or 1.0


def fit_residuals(train: Triples, solve: Callable[[Triples], Entries]) -> Entries:
    """Fit the `offsets` baseline, and add what `solve` fits to its residuals. For a library that has no offsets."""
    ids = (np.arange(size) for size in train.shape)
    offsets = Offsets(threads=1).fit(Observations.from_codes(train.rows, train.cols, train.values, *ids))
    rest = solve(replace(train, values=train.values - offsets.predict(train.rows, train.cols)))
    return lambda rows, cols: offsets.predict(rows, cols) + rest(rows, cols)


@dataclass(frozen=True, kw_only=True, eq=False)
class PeerFit:
    """A fitted peer, which answers by the user's ids."""

    entries: Entries
    train: Observations
    params: dict[str, Any]
    trials: tuple[Trial, ...] = ()
    final_seconds: float = 0.0
    """The library's last fit, without the tuning."""

    @property
    def at_edge(self) -> tuple[str, ...]:
        """The options that were still improving when the search ended."""
        return unbracketed(self.trials) if self.trials else ()

    def predict(self, rows: Any, cols: Any) -> Array:
        """A value, or a margin, for each pair of ids."""
        rows, cols = locate(self.train.row_ids, rows, "rows"), locate(self.train.col_ids, cols, "cols")
        if len(rows) != len(cols):
            raise InputError(f"rows and cols differ in length: {len(rows)} and {len(cols)}")
        # A library leaves the factors of an empty row at their random start, or NaN.
        rows[self.train.row_counts[rows] == 0] = -1
        cols[self.train.col_counts[cols] == 0] = -1
        return self.entries(rows, cols)


class BinaryPeerFit(PeerFit):
    """A fitted peer whose predictions are log-odds."""

    def predict_proba(self, rows: Any, cols: Any) -> Array:
        """The probability of the positive label."""
        return np.asarray(expit(self.predict(rows, cols)))


def _allows(variant: Settings, fixed: Settings) -> bool:
    """Whether every option that the user fixed takes effect in this variant."""
    return all(
        name in variant and (variant[name] == value or not isinstance(variant[name], bool))
        for name, value in fixed.items()
    )


@dataclass(frozen=True, kw_only=True)
class Peer(Checked, ABC):
    """Options left as None are chosen in `budget` trials, on the folds that our own methods are tuned on."""

    rank: Count
    budget: Count = 10
    holdout: ProperShare = HOLDOUT
    threads: Count | None = None
    seed: Seed = 0

    binary: ClassVar[bool] = False
    module: ClassVar[str]
    package: ClassVar[str]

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
        """Import the library, which a timed fit should not pay for."""
        import_module(self.module)

    def fit(self, train: Observations, *, validation: Observations | None = None) -> PeerFit:
        """Tune, then fit all of `train`. Given `validation`, tuning holds nothing out."""
        if reason := self.unavailable():
            raise InputError(reason)
        if self.binary:
            require_two_classes(train.values)
        variants = self.variants(train)
        fixed = {name: value for name, value in vars(self).items() if value is not None}
        fixed = {name: value for name, value in fixed.items() if any(name in variant for variant in variants)}
        allowed = [variant for variant in variants if _allows(variant, fixed)]
        if not allowed:
            given = ", ".join(f"{name}={value}" for name, value in fixed.items())
            raise InputError(f"{type(self).__name__} has no variant that takes all of {given} (see docs/peers.md)")
        starts = [{name: value for name, value in variant.items() if name not in fixed} for variant in allowed]
        is_open = len(starts) > 1 or any(not isinstance(value, bool) for value in starts[0].values())
        if not is_open or train.group_count < 2:
            return self._fit_once(train, fixed | starts[0], ())
        parts, loss = (
            folds(train, self.holdout, self.seed, validation),
            LOSSES["logistic" if self.binary else "squared"],
        )
        values = np.concatenate([held.values for _, held in parts])

        def measure(point: Settings) -> float:
            fits = ((self._fit_once(part, fixed | point, ()), held) for part, held in parts)
            return loss.error(np.concatenate([fit.predict(held.rows, held.cols) for fit, held in fits]), values)

        trials = race(measure, starts, self.budget)
        return self._fit_once(train, fixed | min(trials, key=lambda trial: trial.score).params, tuple(trials))

    def _fit_once(self, train: Observations, settings: Settings, trials: tuple[Trial, ...]) -> PeerFit:
        kind = BinaryPeerFit if self.binary else PeerFit
        params = {"rank": self.rank, **settings, "build": self.build()}
        started = time.perf_counter()
        entries = self.solve(Triples.of(train), settings)
        return kind(
            entries=entries, train=train, params=params, trials=trials, final_seconds=time.perf_counter() - started
        )

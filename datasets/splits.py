"""Ways to hold out a test set.

Each one picks positions among sorted observations, so the order of a file's lines never matters.
"""

import hashlib
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..methods.data.observations import Observations
from ..methods.kernels.arrays import Array
from ..methods.support.errors import InputError

_STREAM = 0x5EED
"""Keeps a split's random numbers apart from those of a method that is given the same seed."""


@dataclass(frozen=True, kw_only=True)
class Split:
    """Training and test observations, with the same id tables."""

    train: Observations
    test: Observations


class Splitter(Protocol):
    """A way to hold out a test set for each seed."""

    @property
    def count(self) -> int | None:
        """Seeds 0 to count - 1 give different test sets with no observation in common. None for random splits."""

    @property
    def description(self) -> str:
        """A few words for a report."""

    def __call__(self, observations: Observations, seed: int) -> Split: ...


def fingerprint(splitter: Splitter) -> str:
    """SHA-256 of all the fields of a splitter, which decide its splits of given observations."""
    digest = hashlib.sha256(type(splitter).__name__.encode())
    for value in vars(splitter).values():
        for part in value if isinstance(value, tuple) else [value]:
            digest.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()


def _divide(observations: Observations, held: Array) -> Split:
    return Split(train=observations.take(~held), test=observations.take(held))


@dataclass(frozen=True, kw_only=True)
class RandomSplit:
    """A random share of the observations. Their `groups` stay together, unless they are `independent` draws."""

    test_fraction: float
    independent: bool = False
    count = None

    @property
    def description(self) -> str:
        return f"random, {self.test_fraction:.0%} for test"

    def __call__(self, observations: Observations, seed: int) -> Split:
        train, test = observations.split(self.test_fraction, [_STREAM, seed], independent=self.independent)
        return Split(train=train, test=test)


@dataclass(frozen=True, kw_only=True)
class KFold:
    """Seeds 0 to count - 1 are the folds of one shuffle, the next `count` seeds those of another, and so on.

    The observations' `groups` stay together, unless they are `independent` draws.
    """

    count: int
    independent: bool = False

    @property
    def description(self) -> str:
        return f"{self.count} folds"

    def require_enough(self, observations: Observations) -> int:
        """The number of observations, or of groups, to share out. It is refused if a fold would be empty."""
        size = len(observations) if self.independent else observations.group_count
        if size < self.count:
            raise InputError(f"{size} distinct observations cannot be split into {self.count} folds")
        return size

    def __call__(self, observations: Observations, seed: int) -> Split:
        groups, size = None if self.independent else observations.groups, self.require_enough(observations)
        shuffle, fold = divmod(seed, self.count)
        folds = np.resize(np.arange(self.count, dtype=np.int32), size)
        np.random.default_rng([_STREAM, shuffle]).shuffle(folds)
        return _divide(observations, (folds if groups is None else folds[groups]) == fold)


@dataclass(frozen=True, kw_only=True, eq=False)
class BlockSplit:
    """The late columns of some rows, as when units drop out of a panel. `order` lists the columns from early to late.

    The late columns are the fewest that hold the square root of `test_fraction` of the observations. Rows are drawn
    until the test set is nearest to `test_fraction`. No row or column loses its last training observation.
    """

    test_fraction: float
    order: Array
    count = None

    @property
    def description(self) -> str:
        return f"the late columns of some rows, {self.test_fraction:.0%} for test"

    def __call__(self, observations: Observations, seed: int) -> Split:
        turns, never = self._turns(observations, seed), observations.shape[0]
        sizes = np.cumsum(np.bincount(turns, minlength=never)[:never])
        if not sizes[-1]:
            raise InputError("split=block can hide nothing here without emptying a row or a column; use split=random")
        misses = np.where(sizes > 0, np.abs(sizes - self.test_fraction * len(observations)), np.inf)
        return _divide(observations, turns <= misses.argmin())

    def _turns(self, observations: Observations, seed: int) -> Array:
        """For each observation, how many rows are drawn before it is hidden: all of them, if it never is."""
        rows, cols, (never, n_cols) = observations.row_codes, observations.col_codes, observations.shape
        from_the_end = np.cumsum(observations.col_counts[self.order[::-1]])
        first_late = n_cols - 1 - np.searchsorted(from_the_end, self.test_fraction**0.5 * len(observations))
        places = np.argsort(self.order).astype(np.int32)[cols]
        late = (places >= first_late) & (places > _least(places, rows))
        draw = np.random.default_rng([_STREAM, seed]).permutation(never).astype(np.int32)
        turns = np.where(late, draw[rows], never)
        groups = observations.groups
        if groups is not None:
            turns = _least(turns, groups)
        turns[turns == -_least(-turns, cols)] = never  # the last of each column
        return turns if groups is None else -_least(-turns, groups)


def _least(values: Array, keys: Array) -> Array:
    """For each value, the least of those that have the same key."""
    least = np.full(int(keys.max()) + 1, values.max())
    np.minimum.at(least, keys, values)
    return np.asarray(least[keys])


@dataclass(frozen=True, kw_only=True, eq=False)
class GivenSplit:
    """Fixed, disjoint test sets, as masks over the observations. Seeds go through them in turn."""

    masks: tuple[Array, ...]
    basis: str = "a given test set"

    @property
    def count(self) -> int:
        return len(self.masks)

    @property
    def description(self) -> str:
        return self.basis if self.count == 1 else f"{self.count} folds"

    def __call__(self, observations: Observations, seed: int) -> Split:
        return _divide(observations, self.masks[seed % self.count])


def by_time(times: Array | None, test_fraction: float) -> GivenSplit:
    """Hold out the latest observations. Equal times stay on one side, so the fraction may not be met exactly."""
    if times is None:
        raise InputError("split=time needs timestamps, and this data has none; dataset.time names a file's column")
    if times.min() == times.max():
        raise InputError("split=time cannot order this data: all timestamps are equal; use split=random or kfold")
    cut = np.quantile(times, 1 - test_fraction, method="higher")
    candidates = [held for held in (times >= cut, times > cut) if 0 < held.sum() < len(times)]
    return GivenSplit(masks=(min(candidates, key=lambda held: abs(held.mean() - test_fraction)),), basis="by time")

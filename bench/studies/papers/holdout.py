"""Random splits of real ratings into training, validation and test sets of given sizes."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from ....datasets.dataset import Source
from ....methods import Observations
from ....methods.support.checks import Checked, Count
from ....methods.support.errors import InputError
from ...execution.context import Context

_STREAM = 0x9A9E
"""Keeps a split's random numbers apart from those of a method that is given the same seed."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Parts:
    """`known` is the training and the validation set together."""

    known: Observations
    train: Observations
    validation: Observations
    test: Observations
    value_range: tuple[float, float] | None


@dataclass(frozen=True, kw_only=True)
class Holdout:
    """One split, described so that another process can make it."""

    source: Source = field(hash=False)
    fingerprint: str
    size: int
    validation: int
    test: int
    seed: int

    @property
    def label(self) -> str:
        return f"{self.source.name}, seed {self.seed}"

    @property
    def overlap(self) -> float:
        """n_test / n_train, by which repeated splits are corrected."""
        return self.test / (self.size - self.validation - self.test)

    def parts(self) -> Parts:
        """Read the data and split it."""
        return _parts(self)


@dataclass(frozen=True, kw_only=True)
class OnRatings(Checked):
    """A study of a named data set, or of the copy at `path`, with so many ratings for validation and for the test."""

    dataset: str
    path: str | None = None
    validation: Count
    test: Count

    def holdouts(self, context: Context, count: int) -> list[Holdout]:
        """`count` splits, with seeds from the run's up."""
        source = context.source(self.dataset, **({} if self.path is None else {"path": self.path}))
        data = source.load()
        size, held = len(data.observations), self.validation + self.test
        if data.binary or held >= size:
            has = f"{size:,} {'labels' if data.binary else 'ratings'}"
            raise InputError(f"this study needs more than validation + test = {held:,} ratings; {data.name} has {has}")
        first = Holdout(
            source=source, fingerprint=data.fingerprint, size=size, validation=self.validation, test=self.test, seed=0
        )
        return [replace(first, seed=context.seed + number) for number in range(count)]


@lru_cache(1)
def _parts(holdout: Holdout) -> Parts:
    """Units come ordered by split, so that the last one is all that needs keeping."""
    data = holdout.source.load()
    if data.fingerprint != holdout.fingerprint:
        raise InputError(f"the data of {data.name} has changed since the run began")
    known, test = data.observations.split(holdout.test / holdout.size, [_STREAM, holdout.seed, 0])
    train, validation = known.split(holdout.validation / len(known), [_STREAM, holdout.seed, 1])
    return Parts(known=known, train=train, validation=validation, test=test, value_range=data.value_range)

"""What the studies of a run's own methods share: which methods and seeds they take, and the errors that come back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...methods.kernels.arrays import Array
from ...methods.support.checks import Checked, Count
from ...methods.support.errors import InputError
from ...reports.records import Result
from ..comparison.contest import Contest
from ..config.components import LABEL, Spec


@dataclass(frozen=True, kw_only=True)
class ListedStudy(Checked):
    """A study of the run's `methods`, with a fresh matrix and sample for each of the run's `repeats`.

    An experiment that also compares methods can give the study its own: `methods` maps names to their options.
    """

    methods: dict[str, dict[str, Any]] = field(default_factory=dict)
    repeats: Count | None = None

    def check(self, contest: Contest) -> None:
        """Refuse methods or a number of repeats that the study cannot take."""
        if not (methods := self.entrants(contest)):
            raise InputError("there is no method to test; list some, as in methods=[lowrank,trace]")
        names: dict[str, str] = {}
        for method in methods:
            method.build()
            if names.setdefault(shown := method.label or method.name, method.name) != method.name:
                raise InputError(f"methods {names[shown]} and {method.name} are both called {shown}; change a label")

    def entrants(self, contest: Contest) -> list[Spec]:
        """The methods to test."""
        own = [
            contest.catalog("method", name).with_options(each, shown=LABEL not in each)
            for name, each in self.methods.items()
        ]
        return own or list(contest.methods)

    def seeds(self, contest: Contest) -> range:
        """One for each repeat."""
        return range(contest.seed, contest.seed + (self.repeats or contest.repeats or 1))


def true_errors(results: Sequence[Result]) -> Array:
    """The `true_mse` of each result. It is NaN for one that crashed or has none."""
    return np.array([result.metrics.get("true_mse", np.nan) for result in results])

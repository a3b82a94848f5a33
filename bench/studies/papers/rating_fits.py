"""The fits behind the local max paper's experiment on ratings, as units of work."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ....methods import Fit, LocalMax
from ....methods.tuning.search import bracket
from ....reports.records import Blocks
from ....reports.statistics import Estimate, leave_one_out, over_rows
from ...comparison.fitting import recorded_fit, recorded_path
from ...comparison.metrics import Scores, score_values
from .cost import Cost
from .holdout import Holdout, Parts

_FARTHEST = 64
"""Steps that a search may take from its start."""


class Cell(NamedTuple):
    """One local max norm of the paper's grid."""

    zeta: float
    tau: float

    @property
    def method(self) -> str:
        """The name of the norm that this cell gives."""
        if self.tau > 0:
            return "max" if self.tau == 1 else "localmax"
        return {0.0: "weighted", 1.0: "trace"}.get(self.zeta, "smoothed")

    @property
    def label(self) -> str:
        shown = {"smoothed": f" ({self.zeta:g})", "localmax": f" ({self.zeta:g}, {self.tau:g})"}
        return self.method + shown.get(self.method, "")


@dataclass(frozen=True, kw_only=True)
class Scored:
    """The RMSEs of one fit. Only `clipped` clips predictions to the scale; `blocks` holds `test` by groups of rows."""

    penalty: float
    passes: int
    validation: float
    test: float
    clipped: float
    blocks: Blocks

    @classmethod
    def of(cls, fit: Fit, parts: Parts) -> Scored:
        """Score a fit on the validation and the test set."""
        held, predicted = (fit.predict_at(part.row_codes, part.col_codes) for part in (parts.validation, parts.test))
        test = score_values(parts.test.values, predicted, None)
        return cls(
            penalty=fit.params["penalty"],
            passes=fit.passes,
            validation=_rmse(score_values(parts.validation.values, held, None)),
            test=_rmse(test),
            clipped=_rmse(score_values(parts.test.values, predicted, parts.value_range)),
            blocks=test.blocks(parts.test.row_codes),
        )

    def minus(self, other: Scored) -> Estimate:
        """The difference in test RMSE on one split, with a jackknife error over its rows."""
        ours, theirs = (leave_one_out([scored.blocks], "rmse") for scored in (self, other))
        return over_rows([self.test - other.test], ours - theirs)


def _rmse(scores: Scores) -> float:
    return scores.overall()["rmse"]


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """The fits of one cell on one split."""

    fits: tuple[Scored, ...]
    cost: Cost

    @property
    def best(self) -> Scored:
        """The fit with the lowest validation error."""
        return min(self.fits, key=lambda scored: scored.validation)


@dataclass(frozen=True, kw_only=True)
class Tuned:
    """One cell, with the penalty that the library's tuner finds on the validation set."""

    data: Holdout
    method: LocalMax

    @property
    def label(self) -> str:
        method = self.method
        what = f"{type(self).__name__.lower()}, zeta {method.zeta:g}, tau {method.tau:g}, offsets {method.offsets}"
        return f"{self.data.label}: {what}"

    def run(self, threads: int) -> Candidates:
        parts, cost = self.data.parts(), Cost()
        fits = tuple(self.scored(replace(self.method, threads=threads), parts, cost))
        return Candidates(fits=fits, cost=cost)

    def scored(self, method: LocalMax, parts: Parts, cost: Cost) -> Iterator[Scored]:
        """Make the fits, and add them to `cost`."""
        yield Scored.of(cost.count(recorded_fit(method, parts.train, validation=parts.validation)), parts)


@dataclass(frozen=True, kw_only=True)
class Lattice(Tuned):
    """Penalties 2^(k / density) near the method's, until `reach` on each side of the best are worse on validation."""

    density: int
    reach: int

    def scored(self, method: LocalMax, parts: Parts, cost: Cost) -> Iterator[Scored]:
        assert method.penalty is not None
        start, found = round(self.density * math.log2(method.penalty)) + self.reach, dict[int, Scored]()
        asked: list[float] = []
        fits = recorded_path(method, parts.train, iter(asked.pop, None))

        def validation_error(step: int) -> float:
            asked.append(2 ** ((start + step) / self.density))
            found[step] = Scored.of(cost.count(next(fits)), parts)
            return found[step].validation

        bracket(validation_error, reach=self.reach, farthest=_FARTHEST)
        return (found[step] for step in sorted(found))


@dataclass(frozen=True, kw_only=True)
class Stopped(Tuned):
    """One descent from a cold start, seen after each number of passes. Runs repeat exactly, so each is run anew."""

    passes: tuple[int, ...]

    def scored(self, method: LocalMax, parts: Parts, cost: Cost) -> Iterator[Scored]:
        for passes in self.passes:
            yield Scored.of(cost.count(recorded_fit(replace(method, tol=0, max_passes=passes), parts.train)), parts)
        cost.capped = 0  # stopping early is the point here

"""The method interface, and the parameters and steps that all of our methods share."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Annotated, Any, ClassVar, Protocol, runtime_checkable

import numpy as np

from ..data.columns import ColumnScales, sign_limits
from ..data.observations import Observations
from ..data.seen import Seen
from ..kernels.arrays import Array
from ..model.fit import Fit
from ..model.matching import checksum
from ..model.standard_form import in_users_units
from ..objective.losses import LOSSES, LossName
from ..objective.problem import ConvergenceWarning, Status
from ..solver.design import Design, Units
from ..solver.effects import Effects
from ..solver.solver import Outcome
from ..support.checks import Checked, Count, Positive, Seed, interval
from ..support.errors import InputError
from ..support.progress import Monitor, Trial
from ..support.threads import serial_blas, thread_limit
from ..tuning.errors import NO_ERRORS, Errors
from ..tuning.folds import HOLDOUT, folds, pools

Tolerance = Annotated[float, interval(0, 1)]


@runtime_checkable
class Predictor(Protocol):
    """What a method's `fit` returns."""

    def predict(self, rows: Any, cols: Any) -> Array:
        """A value for each pair of ids; from a binary method, a margin. Add `predict_proba` for probabilities."""


@runtime_checkable
class Method(Protocol):
    """All that the harness asks of a method."""

    @property
    def binary(self) -> bool:
        """Whether it is fitted to two-class labels."""

    def fit(self, train: Observations) -> Predictor: ...


@dataclass(frozen=True, kw_only=True)
class LossMethod(Checked):
    """A method that minimises a loss.

    Parameters:
        loss: "squared" or "absolute" for values; "logistic", "probit" or "hinge" for two-class labels.
        noise: The scale of a 1-bit loss: margins are divided by it.
        threads: The most that are used; by default the job's cores. The result does not depend on it.
        seed: Of the random start and of tuning's folds.
    """

    name: ClassVar[str]

    loss: LossName = "squared"
    noise: Positive = 1.0
    threads: Count | None = None
    seed: Seed = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.noise != 1 and not self.binary:
            raise InputError(
                f"noise is the scale of a 1-bit link, and has no meaning with the {self.loss} loss; "
                "name such a loss too, as in loss=logistic"
            )

    @property
    def binary(self) -> bool:
        """Whether it is fitted to two-class labels."""
        return LOSSES[self.loss].binary

    @contextmanager
    def on_its_threads(self) -> Iterator[None]:
        """Hold all the work in a block to `threads`, none of which is BLAS's."""
        with serial_blas(), thread_limit(self.threads):
            yield

    def _describe(self, train: Observations, units: Units, **resolved: Any) -> dict[str, Any]:
        """The fields of a `Fit` that do not depend on the solution."""
        values = {field.name: getattr(self, field.name) for field in fields(self)} | resolved
        return {
            "method": self.name,
            "params": {name: value for name, value in values.items() if isinstance(value, str | float | int | None)},
            "loss": self.loss,
            "noise": float(self.noise),
            "threads": self.threads,
            "mean": units.mean,
            "spread": 0.0 if units.constant else units.scale,
            "checksum": checksum(train, np.arange(train.shape[0]), np.arange(train.shape[1]), self.binary),
            "seen": Seen.of(train),
            "limits": None if self.binary else sign_limits(train, by_column=bool(values.get("standardize"))),
            "labels": (-1 if self.binary and train.values.min() < 0 else 0, 1),
            **{name: getattr(train, name) for name in ("row_ids", "col_ids", "row_counts", "col_counts")},
        }


@dataclass(frozen=True, kw_only=True)
class ScaledMethod(LossMethod):
    """A method that can put columns in different units on one scale.

    Parameters:
        standardize: Whether to fit each column in deviations from its mean. If None, where that predicts better.
    """

    standardize: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.standardize and self.binary:
            raise InputError(f"labels have no units, so standardize has no meaning with the {self.loss} loss")

    def unlike_columns(self, train: Observations) -> ColumnScales | None:
        """The columns' scales, if they may be in different units and `standardize` leaves open what to do."""
        return ColumnScales.if_unlike(train) if self.standardize is None and not self.binary else None

    def fit(self, train: Any, *, monitor: Monitor | None = None) -> Fit:
        """Fit observations, a matrix or a frame."""
        raise NotImplementedError

    def standardizing_wins(self, train: Observations, scales: ColumnScales) -> bool:
        """Whether standardised columns, which have these `scales`, predict held-out cells better."""
        parts, loss = folds(train, HOLDOUT, self.seed), LOSSES[self.loss]
        across, [within, *_] = pools(parts, self.threads)

        def errors(standardize: bool, fold: tuple[Observations, Observations]) -> Errors:
            (part, held), method = fold, replace(self, standardize=standardize, threads=within.size)
            return Errors.of(loss, method.fit(part).predict_at(held.row_codes, held.col_codes), held, scales)

        raw, standardized = (sum(across.map(partial(errors, way), parts), NO_ERRORS) for way in (False, True))
        return standardized.beats(raw, loss)


@dataclass(frozen=True, kw_only=True)
class SolvedMethod(ScaledMethod):
    """A method that runs the solver.

    Parameters:
        offset_penalty: The ridge on the rows' effects u, and on the columns' unless they have their own. If None,
            each side's is the noise variance over the variance of its effects.
        col_offset_penalty: The ridge on the columns' effects v.
        tol: The relative duality gap to stop at. 0 makes `max_passes` passes.
        max_passes: The most passes over the data that the final fit may make.
    """

    offset_penalty: Positive | None = None
    col_offset_penalty: Positive | None = None
    tol: Tolerance = 1e-3
    max_passes: Count = 5000

    def estimated_ridges(self, effects: Effects, noise: float = math.inf) -> dict[str, Any]:
        """Values for those of the two ridges that are unset. See `Effects.ridges`."""
        found = effects.ridges(noise) if self.offset_penalty is None else {}
        return {name: ridge for name, ridge in found.items() if getattr(self, name) is None}

    def ridges(self, units: Units) -> tuple[float, float]:
        """The rows' and the columns', in the solver's units. If still unset, the loss's usual one."""
        rows = units.loss.ridge if self.offset_penalty is None else self.offset_penalty / units.ridge
        return rows, rows if self.col_offset_penalty is None else self.col_offset_penalty / units.ridge

    def result(self, design: Design, outcome: Outcome, trials: tuple[Trial, ...] = (), gamma: float = math.inf) -> Fit:
        """The solver's outcome in the user's terms."""
        answer, last, units = outcome.solution, outcome.log.history[-1], design.units
        if outcome.status is Status.BUDGET:
            reached = "no certificate" if np.isnan(last.gap) else f"a gap of {last.gap:.2g}"
            message = f"{self.name} used all {last.passes} passes, ending with {reached} at tol={self.tol:g}"
            warnings.warn(f"{message}; raise max_passes to go further", ConvergenceWarning, stacklevel=3)
        row_factors, col_factors = design.oriented(
            *(answer.x[:, answer.columns].take(places[:-1], axis=0) for places in design.places)
        )
        row_factors *= units.scale**0.5
        col_factors *= units.scale**0.5
        offsets = [
            answer.x[places[:-1], side] * units.scale * bool(answer.columns.start)
            for side, places in enumerate(design.places)
        ]
        row_offsets, col_offsets = design.oriented(*offsets)
        ridge = self.offset_penalty or units.loss.ridge * units.ridge
        fit = Fit(
            **self._describe(design.given, units, offset_penalty=ridge, standardize=design.scales is not None),
            row_offsets=row_offsets,
            col_offsets=col_offsets,
            row_factors=row_factors,
            col_factors=col_factors,
            objective=last.objective,
            gap=last.gap,
            status=outcome.status,
            passes=last.passes,
            norm=answer.norm * units.scale,
            row_ridge=outcome.row_ridge * units.penalty,
            offset_ridge=ridge if answer.columns.start else math.inf,
            entry_bound=gamma,
            certificate_seconds=outcome.log.certificate_seconds,
            history=tuple(outcome.log.history),
            trials=trials,
        )
        return fit if design.scales is None else in_users_units(fit, design.scales)

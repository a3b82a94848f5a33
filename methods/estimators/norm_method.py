"""What every norm-regularised estimator does: tune what is unset, and solve."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.ids import locate
from ..data.inputs import as_observations
from ..data.observations import Observations
from ..model.fit import Fit
from ..model.standard_form import standard_form
from ..solver.design import Design
from ..solver.solver import Solver
from ..support.errors import InputError
from ..support.progress import Monitor
from ..support.threads import ThreadPool
from .norm_problem import NormProblem
from .selection import Chosen, tune


@dataclass(frozen=True, kw_only=True)
class NormMethod(NormProblem):
    """Completion under a norm, which a subclass names by its `weight_set`.

    Example:
        >>> import numpy as np
        >>> from mcbench.methods import NormMethod
        >>> table = np.outer(np.arange(1.0, 13), np.arange(1.0, 9))
        >>> table[3, 2] = np.nan
        >>> round(NormMethod().fit(table).predict([3], [2]).item())
        12
    """

    def fit(
        self, train: Any, *, validation: Any = None, start: Fit | None = None, monitor: Monitor | None = None
    ) -> Fit:
        """Tune what is unset, on `validation` if that is given, then fit all of `train`, from `start` if given."""
        with self.on_its_threads():
            train, pool = as_observations(train), ThreadPool(self.threads)
            chosen = self._tuned(train, validation, monitor)
            method, design = chosen.method, chosen.design
            solver = method.solver(design, pool)
            if start is not None:
                _resume(solver, start)
            elif chosen.start is not None:
                solver.place(*design.oriented(*chosen.start))
            return method.result(design, method.solve(solver, monitor), chosen.trials, method.gamma or math.inf)

    def path(self, train: Any, penalties: Iterable[float] | None = None) -> Iterator[Fit]:
        """A fit for each penalty, each from the last. By default 12, falling by sqrt(2) from one that gives X = 0."""
        if self.radius is not None:
            raise InputError("a path runs over penalties, so it takes no radius")
        with self.on_its_threads():
            design, pool = self.design(train), ThreadPool(self.threads)
            method = replace(self, penalty=1.0)._posed(design)
            if method.unset():
                chosen = replace(method, penalty=None)._tuned(design.given)
                method, design = chosen.method, chosen.design
            solver = method.solver(design, pool)
            if penalties is None:
                largest = solver.zero_penalty(method.problem(design)) * design.units.penalty
                penalties = largest * 2 ** (-np.arange(12) / 2)
        for penalty in penalties:
            with self.on_its_threads():
                step = replace(method, penalty=float(penalty))
                fit = step.result(design, step.solve(solver), gamma=step.gamma or math.inf)
            yield fit

    def _posed(self, design: Design) -> NormMethod:
        """With the usual values for what follows the data only while the penalty or radius is tuned."""
        return replace(
            self,
            rank=self.rank or (None if self.constrains_rank else self.usual_rank),
            standardize=bool(self.standardize),
            offset_penalty=self.offset_penalty or design.loss.ridge * design.units.ridge,
        )

    def _tuned(self, train: Observations, validation: Any = None, monitor: Monitor | None = None) -> Chosen[NormMethod]:
        """With all that is unset chosen, by tuning where that is called for."""
        design = self.design(train)
        method = self if self.form in self.unset() else self._posed(design)
        if not method.unset():
            return Chosen(method=method, design=design)
        return tune(method, design, None if validation is None else as_observations(validation), monitor)


def _resume(solver: Solver, start: Fit) -> None:
    design = solver.design
    if (design.scales is None) != (start.col_scales is None):
        return  # one of the two models fits the widest columns alone, so the other is no better a start than noise
    if design.scales is not None:
        start = standard_form(start)[0]
    found = locate(start.row_ids, design.train.row_ids, "rows"), locate(start.col_ids, design.train.col_ids, "cols")
    if min(codes.max() for codes in found) < 0:
        raise InputError("the fit to start from shares no rows or no columns with these observations")
    sides = zip((start.row_factors, start.col_factors), (start.row_offsets, start.col_offsets), found, strict=True)
    taken = [
        (factors[codes] * (codes >= 0)[:, None], offsets[codes] * (codes >= 0)) for factors, offsets, codes in sides
    ]
    if (
        max(np.abs(factors).max(initial=0) ** 2 + np.abs(offsets).max() for factors, offsets in taken)
        > 1e4 * design.units.scale
    ):
        raise InputError("the fit to start from has far larger values than these observations; is it in other units?")
    solver.place(*design.oriented(*taken))

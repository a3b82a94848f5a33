"""The rank-constrained estimator, which most papers on matrix completion have as a rival."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.columns import ColumnScales
from ..data.inputs import as_observations
from ..data.observations import Observations
from ..model.fit import Fit
from ..model.standard_form import standard_form
from ..solver.continuation import EXACT, oversampling
from ..solver.effects import Effects
from ..solver.singular import singular_turns
from ..support.checks import Count
from ..support.progress import Monitor
from ..support.threads import ThreadPool
from .docstrings import documented
from .norms import SmoothedTraceNorm

_LEAST_OVERSAMPLING = 1.05
"""With fewer observations a degree of freedom, noise could be fitted exactly too."""
_MOSTLY_EXPLAINED = 0.9
"""If tuning leaves more than this share of its first error, the data is not free of noise."""


@documented
@dataclass(frozen=True, kw_only=True)
class RankConstrained(SmoothedTraceNorm):
    """Factors of a given width with a ridge on them: the objective of alternating least squares.

    Data that a matrix of the rank fits exactly gets no ridge, and is recovered from very few observations.

    Objective:
        minimise  sum of loss(y, mean + u_i + v_j + A_i . B_j)
                  +  penalty * (sum of p~_i |A_i|^2 + sum of q~_j |B_j|^2) / 2
                  +  (offset_penalty * |u|^2 + col_offset_penalty * |v|^2) / 2

        p~ and q~ are the rows' and the columns' smoothed shares of the observations. An unset rank, penalty or zeta
        is tuned on held-out training data. The problem is not convex, so there is no gap.

    Parameters:
        rank: The width of A and B.
        penalty: The ridge. With zeta = 1, each of n rows has `penalty / n`.

    Example:
        >>> import numpy as np
        >>> from mcbench.methods import RankConstrained
        >>> table = np.outer(np.arange(1.0, 13), np.arange(1.0, 9))
        >>> table[3, 2] = np.nan
        >>> round(RankConstrained(rank=1, offsets="none").fit(table).predict([3], [2]).item(), 3)
        12.0
    """

    name = "lowrank"
    constrains_rank = True

    rank: Count | None = None
    certify: bool = False

    def fit(
        self, train: Any, *, validation: Any = None, start: Fit | None = None, monitor: Monitor | None = None
    ) -> Fit:
        """As for every norm, but an exact fit needs no tuning, for which a scarce sample could spare nothing."""
        with self.on_its_threads():
            train = as_observations(train)
            may_be_exact = self.loss == "squared" and (self.penalty, self.radius, self.gamma) == (None, None, math.inf)
            if may_be_exact and self.rank and (exact := self._exact_fit(train, monitor)):
                return exact
            fit = super().fit(train, validation=validation, start=start, monitor=monitor)
            if may_be_exact and not self.rank and _held_out_error(fit) < _MOSTLY_EXPLAINED * fit.trials[0].score:
                # Without noise, spare directions do so little harm that tuning may keep some.
                for rank in sorted({_telling_rank(fit), fit.params["rank"]}):
                    found = replace(self, rank=rank, standardize=fit.params["standardize"])
                    if exact := found._exact_fit(train, monitor):
                        return replace(found._least_exact(exact, train, monitor), trials=fit.trials)
            return fit

    def _least_exact(self, exact: Fit, train: Observations, monitor: Monitor | None) -> Fit:
        """The exact fit of the lowest rank, from one of any."""
        rank = exact.params["rank"] - 1
        lower = replace(self, rank=rank)._exact_fit(train, monitor) if rank else None
        return self._least_exact(lower, train, monitor) if lower else exact

    def _exact_fit(self, train: Observations, monitor: Monitor | None) -> Fit | None:
        """The fit with no ridge, if it leaves nothing of any column although it has too few parameters for noise."""
        assert self.rank is not None
        design = self.design(train)
        if oversampling(design, self.rank + (self.offsets == "both")) < _LEAST_OVERSAMPLING:
            return None
        ridges = self.estimated_ridges(Effects.of(design), noise=0.0) if self.offsets == "both" else {}
        method = replace(self, penalty=0.0, zeta=1.0 if self.zeta is None else self.zeta, **ridges)
        outcome = replace(method, tol=0.5).solve(method.solver(design, ThreadPool(self.threads)), monitor)
        residual = math.sqrt(2 * outcome.solution.loss / len(train))
        spreads = ColumnScales.of(design.train).telling_deviations
        narrowest = spreads.min(where=spreads > 0, initial=math.inf) / design.units.scale
        return method.result(design, outcome) if residual <= min(10 * EXACT, 0.01 * narrowest) else None


def _held_out_error(fit: Fit) -> float:
    return min(trial.score for trial in fit.trials)


def _telling_rank(fit: Fit) -> int:
    """How many of a tuned fit's directions add more to an entry than its held-out error is; at least one."""
    model = fit if fit.col_scales is None else standard_form(fit)[0]
    grams = (factors.T @ factors / len(factors) for factors in (model.row_factors, model.col_factors))
    strengths = singular_turns(next(grams), next(grams), model.row_factors.shape[1])[2]
    return max(int(np.count_nonzero(strengths > _held_out_error(fit))), 1)

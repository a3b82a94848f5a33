"""The Bayesian estimator."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np

from ..data.inputs import as_observations
from ..data.observations import Observations
from ..kernels.arrays import Array
from ..model.fit import Fit
from ..model.standard_form import in_users_units
from ..objective.losses import LOSSES
from ..sampler.sampler import sample, target
from ..solver.design import Design
from ..support.checks import Count, at_least
from ..support.progress import Monitor
from ..support.threads import ThreadPool, serial_blas, thread_limit
from .base import ScaledMethod
from .docstrings import documented
from .noise_shape import noise_shape
from .posterior import model_fields

_LARGE = 300_000
"""Observations, beyond which the rank starts at 62 and not 30."""
_PER_FEATURE = 3000
"""Observations for each direction of the pattern that the prior uses, from 128 to 512 of them."""
_LABEL_WORTH = 0.25
"""About what a label tells, where a value tells 1."""
_OTHER_UNITS = 30
"""Columns whose deviations are this far apart are standardised with no trial. Each keeps a noise level of its own."""
_TRIAL_STEPS = 100
"""Of the chains that decide whether to standardise."""
_COPIES = 0.95
"""The share of repeated labels that must agree for them to be copies, and not independent answers."""


@documented
@dataclass(frozen=True, kw_only=True)
class Bayes(ScaledMethod):
    """The posterior mean of a factor model, with intervals. It has nothing to tune.

    The prior learns how strong each direction is, how noisy each row and each column is, and what the pattern of
    observed cells says about a row or a column. The posterior is sampled by Langevin steps, each one pass.

    Objective:
        minimise  the posterior expectation of (prediction - (mean + u_i + v_j + A_i . B_j))^2

    Parameters:
        loss: "squared" for values with normal noise; "logistic" or "probit" for two-class labels.
        rank: The width of A and B. By default 30, or 62 on large data, and more if all of it is in use.
        model_rank: The directions of the posterior mean that the model keeps. By default `rank` if that is given, and
            otherwise twice the chain's.
        steps: The chain's length. By default 1,500 on small data, falling to 240 on large. The burn-in goes on
            beyond its fifth of them for as long as the noise falls.
        pattern: Whether the prior uses which cells were observed. If False, it uses ids and values alone.
        seed: Of the chain.

    Example:
        >>> import numpy as np
        >>> from mcbench.methods import Bayes
        >>> rng = np.random.default_rng(0)
        >>> table = np.outer(np.arange(1.0, 13), np.arange(1.0, 9)) + rng.normal(0, 0.3, (12, 8))
        >>> table[3, 2] = np.nan
        >>> low, high = Bayes().fit(table).predict_interval([3], [2], 0.99)
        >>> bool(10 < low[0] < 12 < high[0] < 14)
        True
    """

    name = "bayes"

    loss: Literal["squared", "logistic", "probit"] = "squared"
    rank: Count | None = None
    model_rank: Count | None = None
    steps: Annotated[int, at_least(16)] | None = None
    pattern: bool = True

    def fit(self, train: Any, *, monitor: Monitor | None = None) -> Fit:
        """Fit observations, a matrix or a frame. `monitor` gets a `Progress` now and then."""
        with thread_limit(self.threads):
            return self._fit(as_observations(train), monitor)

    def _fit(self, train: Observations, monitor: Monitor | None) -> Fit:
        cells, repeat_variances = _distinct(train, self.binary)
        standardize = self._standardizes(cells)
        rank, features = 62 if len(cells) > _LARGE else 30, min(max(len(cells) // _PER_FEATURE, 128), 512)
        steps = self.steps or _usual_steps(len(cells) * (_LABEL_WORTH if self.binary else 1))
        features = min(features, 2 * steps)  # or finding them would take longer than a short chain does
        with serial_blas():
            design = Design.of(cells, LOSSES[self.loss], centred=True, noise=self.noise, standardize=standardize)
            pool = ThreadPool(self.threads)
            goal = target(design, features * self.pattern, self.seed, pool)
            posterior, passes = sample(
                goal,
                self.rank or rank,
                steps,
                adapt=not self.rank,
                model_rank=self.model_rank or self.rank,
                seed=self.seed,
                pool=pool,
                monitor=monitor,
            )
            kept = posterior.sides[0].shape[1] - 1
            described = self._describe(
                train, design.units, rank=posterior.rank, model_rank=kept, steps=steps, standardize=standardize
            )
            fit = Fit(**described | model_fields(design, posterior), row_ridge=np.zeros((2, kept)), passes=passes)
        fit = fit if design.scales is None else in_users_units(fit, design.scales)
        fit = fit if self.binary else replace(fit, noise_shape=noise_shape(fit, cells))
        return fit if repeat_variances is None else _with_noise_added(fit, repeat_variances)

    def _standardizes(self, cells: Observations) -> bool:
        if not (scales := self.unlike_columns(cells)):
            return bool(self.standardize)
        spreads = scales.telling_deviations
        far_apart = spreads.max(initial=0) > _OTHER_UNITS * spreads.min(where=spreads > 0, initial=math.inf)
        return bool(far_apart) or replace(self, steps=_TRIAL_STEPS).standardizing_wins(cells, scales)


def _usual_steps(values: float) -> int:
    """The more values there are, the sooner a longer chain stops gaining."""
    return int(min(max(750 * math.sqrt(100_000 / values), 240), 1500))


def _distinct(train: Observations, binary: bool) -> tuple[Observations, Array | None]:
    """One observation of each cell, so that copies do not pass for evidence; and by column, the variance averaged away.

    Values become their cell's mean. Labels that disagree are independent answers, and all stay.
    """
    fresh, cols, values = train.first_of_each_cell(), train.col_codes, train.values
    if fresh.all():
        return train, None
    if binary:
        agree = (values[1:] == values[:-1])[~fresh[1:]]
        return train.take(fresh) if agree.mean() >= _COPIES else train, None
    cell = np.cumsum(fresh) - 1
    means = np.bincount(cell, values) / np.bincount(cell)
    lost = np.bincount(cols, (values - means[cell]) ** 2, train.shape[1]) / np.maximum(train.col_counts, 1)
    return train.take(fresh).with_values(means), lost


def _with_noise_added(fit: Fit, by_column: Array) -> Fit:
    assert fit.row_variances is not None
    assert fit.col_variances is not None
    variances = fit.col_variances.copy()
    variances[:, 2] += np.append(by_column, by_column.mean()) / fit.row_variances[-1, 2]
    return replace(fit, col_variances=variances)

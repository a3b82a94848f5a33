"""The noise sweep of Davenport, Plan, van den Berg and Wootters (2014), for both constrained 1-bit estimators."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Annotated, Any

import numpy as np

from ....datasets.lowrank import LowRank
from ....datasets.sampling import Sampling
from ....datasets.synthetic import observe
from ....methods import Fit, OneBitMaxConstrained, OneBitTraceConstrained
from ....methods.estimators.base import Tolerance
from ....methods.kernels.arrays import Array
from ....methods.support.checks import Checked, Count, Finite, at_least, interval
from ....reports.statistics import over_splits
from ....reports.studies import LinePlot, Series, Study, Table, Verdict
from ...comparison.fitting import recorded_fit
from ...execution.context import Context
from ..evidence import below_zero, curve, jointly, line_plot
from ..options import Repeats, require_axis
from .cost import Cost, cost_table

Estimator = OneBitTraceConstrained | OneBitMaxConstrained

LOG_SIGMAS = (-2.0, -1.5, -1.0, -0.75, -0.5, -0.25, 0.0)
PUBLISHED = {
    "onebit_trace": dict(zip(LOG_SIGMAS, (0.740, 0.471, 0.202, 0.149, 0.125, 0.213, 0.475), strict=True)),
    "onebit_max": dict(zip(LOG_SIGMAS, (0.837, 0.428, 0.125, 0.093, 0.106, 0.388, 0.600), strict=True)),
}
_SOURCES = (
    "The published trace figures are those cached with the authors' code. The max figures are read from a plot of Cai "
    "and Zhou (2013), who used factors of width 2; it is not certain that they are squared."
)


@dataclass(frozen=True, kw_only=True)
class Errors:
    """Squared relative errors of the estimate cut to rank 1, and of the whole of it."""

    truncated: float
    whole: float
    cost: Cost


def leading_part(fit: Fit) -> Array:
    """The best approximation of rank 1 to the fit's X."""
    (left, left_core), (right, right_core) = np.linalg.qr(fit.row_factors), np.linalg.qr(fit.col_factors)
    turn_left, values, turn_right = np.linalg.svd(left_core @ right_core.T)
    return np.outer(values[0] * left @ turn_left[:, 0], right @ turn_right[0])


@dataclass(frozen=True, kw_only=True)
class Recovery:
    """One matrix, observed and estimated at the method's noise. A seed gives the same cells at every noise."""

    size: int
    observed: float
    method: Estimator
    seed: int

    @property
    def label(self) -> str:
        return f"noise sweep, {self.method.name}, sigma {self.method.noise:.3g}, seed {self.seed}"

    def run(self, threads: int) -> Errors:
        rng, shape = np.random.default_rng([self.seed, 2014]), (self.size, self.size)
        truth, cells = LowRank.draw(shape, 1, rng, "uniform").bounded(1.0), round(self.observed * self.size**2)
        train = observe(truth, Sampling.uniform(shape), cells, rng, noise=self.method.noise, link="probit")
        cost = Cost()
        fit = cost.count(recorded_fit(replace(self.method, threads=threads), train))
        signal = truth.dense()
        truncated, whole = (
            float(np.sum((estimate - signal) ** 2) / np.sum(signal**2))
            for estimate in (leading_part(fit), fit.row_factors @ fit.col_factors.T)
        )
        return Errors(truncated=truncated, whole=whole, cost=cost)


@dataclass(frozen=True, kw_only=True)
class NoiseSweep(Checked):
    """Both estimators on `trials` square matrices, of which the share `observed` is seen at each noise."""

    size: Annotated[int, at_least(2)] = 500
    observed: Annotated[float, interval(0, 1, "(]")] = 0.15
    log_sigmas: tuple[Finite, ...] = LOG_SIGMAS
    trials: Repeats = 15
    rank: Count = 30
    tol: Tolerance = 1e-3
    max_passes: Count = 5000

    def __post_init__(self) -> None:
        super().__post_init__()
        require_axis("log_sigmas", self.log_sigmas)

    def methods(self) -> list[Estimator]:
        """Each estimator at each noise."""
        kinds: list[type[Estimator]] = [OneBitTraceConstrained, OneBitMaxConstrained]
        stopping: dict[str, Any] = {"rank": self.rank, "tol": self.tol, "max_passes": self.max_passes, "certify": False}
        return [
            kind(loss="probit", noise=10**log_sigma, radius=1.0, gamma=1.0, offsets="none", **stopping)
            for kind, log_sigma in product(kinds, self.log_sigmas)
        ]

    def run(self, context: Context) -> Sequence[Study]:
        units = [
            Recovery(size=self.size, observed=self.observed, method=method, seed=seed)
            for seed, method in product(range(context.seed, context.seed + self.trials), self.methods())
        ]
        results = context.run(units, spread=True)
        both = np.array([(result.truncated, result.whole) for result in results])
        # Each is by estimator, noise and trial.
        truncated, whole = both.reshape(self.trials, len(PUBLISHED), -1, 2).transpose(3, 1, 2, 0)
        errors = dict(zip(PUBLISHED, truncated, strict=True))
        table = Table(
            title="Noise sweep",
            columns=("estimator", "log10 sigma", "published", "squared error", "95% margin", "not truncated"),
            rows=tuple(
                (name, log_sigma, PUBLISHED[name].get(log_sigma, math.nan), cut.mean(), over_splits(cut).margin, uncut)
                for name, cuts, uncuts in zip(PUBLISHED, truncated, whole.mean(axis=2), strict=True)
                for log_sigma, cut, uncut in zip(self.log_sigmas, cuts, uncuts, strict=True)
            ),
            note=f"Squared error relative to the matrix's squared norm. {_SOURCES}",
            digits=(1, 2, 3, 3, 1, 3),
        )
        study = Study(
            title="1-bit noise sweep",
            finding=" ".join(self._lowest(name, values) for name, values in errors.items()),
            protocol=f"Davenport, Plan, van den Berg and Wootters (2014). A {self.size} x {self.size} matrix of rank 1 "
            f"has uniform factors and a largest entry of 1; {self.observed:.0%} of its signs are seen through a probit "
            f"link of known noise sigma. Both estimators have radius 1, entry bound 1 and width {self.rank}, and are "
            f"cut to rank 1. Nothing is tuned. There are {self.trials} trials.",
            verdicts=tuple(self._verdict(name, values) for name, values in errors.items()),
            tables=(table, cost_table(result.cost for result in results)),
            figures=(self._plot(errors),),
        )
        return [study]

    def _lowest(self, name: str, errors: Array) -> str:
        means, published = errors.mean(axis=1), PUBLISHED[name]
        theirs = min(published, key=published.__getitem__)
        return (
            f"Lowest squared error of {name}: published {published[theirs]:.3f} at log10 sigma {theirs:g}; "
            f"here {means.min():.3f} at {self.log_sigmas[means.argmin()]:g}."
        )

    def _verdict(self, name: str, errors: Array) -> Verdict:
        middle = len(errors) // 2  # fixed beforehand: picking the lowest point would favour the claim
        outcomes = below_zero([over_splits(errors[middle] - errors[end]) for end in (0, -1)])
        points = (f"{errors[at].mean():.3f} at log10 sigma {self.log_sigmas[at]:g}" for at in (0, middle, -1))
        claim = f"Too little noise hurts {name}, as too much does"
        return Verdict(claim=claim, outcome=jointly(outcomes), evidence=", ".join(points))

    def _plot(self, errors: dict[str, Array]) -> LinePlot:
        published = partial(Series, label="published", x=LOG_SIGMAS, style="reference")
        panels = {
            name: (curve(name, self.log_sigmas, values), published(y=tuple(PUBLISHED[name].values())))
            for name, values in errors.items()
        }
        caption = f"Means with 95% intervals. {_SOURCES}"
        return line_plot("Error against the noise", "log10 sigma", "squared relative error", panels, caption=caption)

"""The fits whose accuracy is held, and how one is measured."""

import math
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from mcbench import methods as m

from .problems import split
from .verdicts import Figures, Tolerance

SEEDS = range(3)

# A convex problem has one optimal value, and both the baseline and the run are certified to be within 1e-4 of it.
CERTIFIED = Tolerance(error=1e-3, objective=1e-4)
# Where many rows get no weight, the optimum has many minimisers, which differ on the unobserved cells.
NOT_UNIQUE = replace(CERTIFIED, error=5e-3)
# At a rank cap, or in the second stage, rounding can lead to another stationary point.
NONCONVEX = Tolerance(error=2e-3, objective=2e-3)
# Near its best the validation score is flat, so the chosen penalty can jump. The objective follows; the error hardly.
TUNED = Tolerance(error=1e-2, objective=0.2, descent=1.5)
# Rounding sends a chain another way. It has no objective.
SAMPLED = Tolerance(error=3e-3, objective=0)


@dataclass(frozen=True)
class Case:
    data: str
    method: m.LossMethod
    tolerance: Tolerance

    def measure(self, seeds=SEEDS):
        """Means over a few random starts."""
        train, test = split(self.data)
        methods = [replace(self.method, seed=seed, threads=1) for seed in seeds]
        fits = descents = [method.fit(train) for method in methods]
        if getattr(self.method, "certify", False):
            descents = [replace(method, certify=False).fit(train) for method in methods]
        return Figures(
            error=fmean(_error(fit, *test) for fit in fits),
            objective=fmean(np.nan_to_num(fit.objective).item() for fit in fits),
            descent=round(fmean(fit.passes + sum(trial.passes for trial in fit.trials) for fit in descents)),
            passes=round(fmean(fit.passes for fit in fits)),
            status="/".join(sorted({fit.status for fit in fits})),
        )

    def is_sound(self, figures):
        """Whether figures are fit to be a baseline: a tolerance that rests on a certificate needs one."""
        certified = self.tolerance in (CERTIFIED, NOT_UNIQUE)
        return figures.status == "optimal" if certified else "budget" not in figures.status


def _error(fit, rows, cols, values):
    """Continuous in the predictions, which a count of wrong labels is not."""
    predicted = fit.predict(rows, cols)
    if fit.loss == "squared":
        return math.sqrt(np.mean((predicted - values) ** 2))
    if fit.loss == "absolute":
        return np.mean(np.abs(predicted - values))
    if fit.loss == "hinge":
        return np.mean(np.maximum(1 - (2 * values - 1) * predicted, 0))
    return -np.mean(np.log(np.abs(1 - values - fit.predict_proba(rows, cols))))


def _certified(data, method, tolerance=CERTIFIED):
    """With room for the optimum's rank, so that the cap does not make the problem non-convex."""
    return Case(data, replace(method, tol=1e-4, rank="auto" if method.rank == "auto" else 62), tolerance)


CASES = {
    "mean": Case("values", m.Mean(), CERTIFIED),
    "offsets": Case("values", m.Offsets(), CERTIFIED),
    "trace": _certified("values", m.TraceNorm(penalty=350)),
    "weighted": _certified("values", m.WeightedTraceNorm(penalty=350)),
    "smoothed": _certified("values", m.SmoothedTraceNorm(zeta=0.5, penalty=350)),
    "max": _certified("values", m.MaxNorm(penalty=250), NOT_UNIQUE),
    "localmax": _certified("values", m.LocalMax(zeta=0.2, tau=0.2, penalty=300)),
    "capped": _certified("values", m.MultiplicativeCaps(zeta=0.5, factor=2.5, penalty=300)),
    "uniform_caps": _certified("values", m.UniformCaps(cap=0.04, penalty=300), NOT_UNIQUE),
    "floored": _certified("values", m.LowerBounded(t=0.05, penalty=300)),
    "segment": _certified("values", m.SmoothingSegment(penalty=350)),
    "adaptive": Case("values", m.AdaptiveNorm(zeta=0.5, tau=0, power=0.45, relief=0.85, penalty=350), NONCONVEX),
    "lowrank": Case("values", m.RankConstrained(rank=3, zeta=0.5, penalty=60), NONCONVEX),
    "bayes": Case("movielens", m.Bayes(steps=300), SAMPLED),
    "onebit_trace": _certified("labels", m.OneBitTraceConstrained(radius=1.5, gamma=2)),
    "onebit_max": _certified("labels", m.OneBitMaxConstrained(radius=2, gamma=1.5), NOT_UNIQUE),
    "onebit_penalized": _certified("labels", m.OneBitPenalized(penalty=280, gamma=2)),
    "onebit_localmax": _certified("labels", m.OneBitLocalMax(zeta=0.2, tau=0.2, penalty=250)),
    "probit": _certified("labels", m.TraceNorm(loss="probit", penalty=450)),
    "absolute": _certified("values", m.TraceNorm(loss="absolute", penalty=560)),
    "hinge": _certified("labels", m.TraceNorm(loss="hinge", penalty=580)),
    "entry_bound": _certified("values", m.TraceNorm(penalty=350, gamma=2)),
    "radius": _certified("values", m.LocalMax(zeta=0.2, tau=0.2, radius=2)),
    "auto_rank": _certified("large", m.SmoothedTraceNorm(zeta=0.5, penalty=1800, rank="auto")),
    "tall": _certified("tall", m.SmoothedTraceNorm(zeta=0.5, penalty=1200)),
    "tall_localmax": _certified("tall", m.LocalMax(zeta=0.5, tau=0.1, penalty=800), NOT_UNIQUE),
    "movielens": Case("movielens", m.LocalMax(zeta=0.5, tau=0.05, penalty=15_000), NONCONVEX),
    "tuned_smoothed": Case("movielens", m.SmoothedTraceNorm(certify=False), TUNED),
    "tuned_localmax": Case("values", m.LocalMax(certify=False), TUNED),
    "tuned_adaptive": Case("values", m.AdaptiveNorm(), TUNED),
    "tuned_onebit": Case("labels", m.OneBitLocalMax(certify=False), TUNED),
}

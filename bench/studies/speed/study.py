"""Every race by name, with its target, and the study that runs them."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ....methods import AdaptiveNorm, Bayes, LocalMax, SmoothedTraceNorm, warm_up
from ....methods.support.checks import Checked, Count
from ....reports.studies import Study
from ...config.components import require_known
from ...execution.context import Context
from ...execution.units import Failure
from . import accuracy, convergence, costs, sampling, scaling, waits, waits_top
from .convergence import trace
from .race import Conditions
from .results import RaceResult, report

RACES: dict[str, Callable[[Conditions], RaceResult]] = {
    "trace-100k": partial(
        trace, dataset="ml100k", ridge=15, rank=64, target=5, in_r=True, cg_steps=2, certifiable=True
    ),
    "trace-1m-128": partial(trace, dataset="ml1m", ridge=20, rank=128, target=3, in_r=True),
    "trace-1m-256": partial(trace, dataset="ml1m", ridge=20, rank=256, target=3, in_r=True, certifiable=True),
    "trace-10m": partial(trace, dataset="ml10m", ridge=15, rank=32, target=8, in_r=False),
    "rmse-10m": partial(accuracy.rmse, dataset="ml10m"),
    "logistic-1m": partial(accuracy.log_loss, dataset="ml1m"),
    "myfm-1m": partial(sampling.against_myfm, dataset="ml1m"),
    "smurff-1m": partial(sampling.against_smurff, dataset="ml1m"),
    "bayes-100k": partial(sampling.alone, dataset="ml100k", seconds=1, split="official"),
    "bayes-1m": partial(sampling.alone, dataset="ml1m", seconds=6, test_fraction=0.1),
    "bayes-10m": partial(sampling.alone, dataset="ml10m", seconds=60, test_fraction=0.1),
    "max-120": partial(convergence.max_norm, size=120, target=100),
    "norms-100k": partial(convergence.norms, dataset="ml100k", rank=64),
    "norms-1m": partial(convergence.norms, dataset="ml1m", rank=32),
    "pass-10m": partial(costs.passes, dataset="ml10m"),
    "memory-10m": partial(costs.memory, dataset="ml10m"),
    "onebit-100k": partial(costs.one_bit, dataset="ml100k", seconds=2),
    "onebit-1m": partial(costs.one_bit, dataset="ml1m", seconds=None),
    "netflix": costs.netflix,
    "threads-10m": partial(scaling.threads, data="ml10m"),
    "threads-25m": partial(scaling.threads, data=(162_541, 59_047, 25_000_095)),
    "threads-netflix": partial(scaling.threads, data=costs.NETFLIX_SHAPE),
    "top-1m": partial(waits_top.top, dataset="ml1m"),
    "tall-table": partial(waits.tall_table, methods=(LocalMax, AdaptiveNorm, Bayes)),
    "tuning-1m": partial(waits.tuning, dataset="ml1m", methods=(AdaptiveNorm, SmoothedTraceNorm), at_most=6),
    "tuning-10m": partial(waits.tuning, dataset="ml10m", methods=(AdaptiveNorm, SmoothedTraceNorm)),
}


@dataclass(frozen=True, kw_only=True)
class Race:
    """One race as a unit of work. With no `name`, it only compiles the kernels."""

    name: str | None
    conditions: Conditions

    foreign = True
    """It gets a new process, so that it inherits no other race's memory or threads."""

    @property
    def label(self) -> str:
        return f"race {self.name}" if self.name else "compiling kernels, which no time includes"

    def run(self, threads: int) -> RaceResult:
        warm_up()
        # Stopping a solver early is the point here, and a fit's status is reported where it matters.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return RACES[self.name](self.conditions) if self.name else RaceResult()


@dataclass(frozen=True, kw_only=True)
class Speed(Checked):
    """Runs the `races` that are named, or all of them. A time is the median of at most `repeats` runs."""

    races: tuple[str, ...] = ()
    repeats: Count = 9

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.races:
            require_known("race", name, RACES)

    def run(self, context: Context) -> Sequence[Study]:
        conditions = Conditions(store=context.store, fresh=context.fresh, threads=context.threads, repeats=self.repeats)
        always_run = replace(context, fresh=True)  # a stored time says nothing of the machine as it is now

        def run(name: str | None) -> RaceResult:
            [result] = always_run.attempt([Race(name=name, conditions=conditions)])
            return RaceResult(failure=result.cause) if isinstance(result, Failure) else result

        run(None)  # or the compiler's memory would count in the first race's peak
        return [report({name: run(name) for name in dict.fromkeys(self.races or RACES)})]

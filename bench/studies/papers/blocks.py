"""The example of Salakhutdinov and Srebro (2010) in which uneven sampling defeats the unweighted trace norm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ....datasets.lowrank import LowRank
from ....datasets.sampling import Sampling
from ....datasets.synthetic import observe
from ....methods import Fit, TraceNorm, WeightedTraceNorm
from ....methods.estimators.base import Tolerance
from ....methods.support.checks import Checked, Count, at_least
from ....methods.support.errors import InputError
from ....reports.statistics import over_splits
from ....reports.studies import LinePlot, Study, Table, Verdict
from ...comparison.fitting import recorded_path
from ...execution.context import Context
from ..evidence import below_zero, curve, line_plot, signed
from ..options import Repeats
from .cost import Cost, cost_table

RANK, NOISE = 2, 1.0
PUBLISHED = {"weighted": 0.4301, "trace": 0.4981}


@dataclass(frozen=True, kw_only=True)
class Errors:
    """Along the penalties: the squared error on a validation sample, and the exact excess error in each block."""

    validation: tuple[float, ...]
    small: tuple[float, ...]
    large: tuple[float, ...]
    cost: Cost

    @property
    def chosen(self) -> int:
        """The position of the penalty that is best on validation."""
        return int(np.argmin(self.validation))

    def excess(self, step: int) -> float:
        """The excess error under the sampling distribution, at one penalty."""
        return (self.small[step] + self.large[step]) / 2


def block_error(fit: Fit, truth: LowRank, block: slice) -> float:
    """The mean squared error over a diagonal block, from the Gram matrices of the difference's factors."""
    left = np.hstack([fit.row_factors[block], -truth.row_factors[block]])
    right = np.hstack([fit.col_factors[block], truth.col_factors[block]])
    return float(np.sum((left.T @ left) * (right.T @ right))) / (len(left) * len(right))


@dataclass(frozen=True, kw_only=True)
class PenaltyPath:
    """One draw of the data, and one norm along all the penalties."""

    design: TwoBlocks
    method: TraceNorm | WeightedTraceNorm
    seed: int

    @property
    def label(self) -> str:
        return f"two blocks, {self.method.name}, seed {self.seed}"

    def run(self, threads: int) -> Errors:
        design, rng = self.design, np.random.default_rng([self.seed, 2010])
        truth = LowRank.draw((design.size, design.size), RANK, rng)
        sampling = Sampling.two_blocks(truth.shape, (design.small, design.small))
        train, held = (observe(truth, sampling, design.samples, rng, noise=NOISE, replace=True) for _ in range(2))
        rows, cost = [], Cost()
        for fit in map(cost.count, recorded_path(replace(self.method, threads=threads), train, design.penalties)):
            misses = fit.predict_at(held.row_codes, held.col_codes) - held.values
            blocks = (block_error(fit, truth, block) for block in (np.s_[: design.small], np.s_[design.small :]))
            rows.append((float(np.mean(misses**2)), *blocks))
        validation, small, large = zip(*rows, strict=True)
        return Errors(validation=validation, small=small, large=large, cost=cost)


@dataclass(frozen=True, kw_only=True)
class TwoBlocks(Checked):
    """A square matrix of side `size`, whose small block has side `small`."""

    size: int = 5000
    small: Annotated[int, at_least(RANK)] = 300
    samples: Annotated[int, at_least(2)] = 140_000
    rank: Count = 30
    trials: Repeats = 5
    tol: Tolerance = 1e-4
    max_passes: Count = 300

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.small >= self.size:
            raise InputError(f"small must be less than size = {self.size}, not {self.small}")

    @property
    def penalties(self) -> list[float]:
        """Four to a halving, from twice to a sixteenth of the penalty at which even, pure noise gives X = 0."""
        return [4 * NOISE * (self.samples * self.size) ** 0.5 * 2 ** (-step / 4) for step in range(21)]

    def methods(self) -> list[TraceNorm | WeightedTraceNorm]:
        """The weighted trace norm, then the unweighted one."""
        return [
            kind(rank=self.rank, offsets="none", certify=False, tol=self.tol, max_passes=self.max_passes)
            for kind in (WeightedTraceNorm, TraceNorm)
        ]

    def run(self, context: Context) -> Sequence[Study]:
        seeds = range(context.seed, context.seed + self.trials)
        units = [PenaltyPath(design=self, method=method, seed=seed) for method in self.methods() for seed in seeds]
        results = context.run(units, spread=True)
        runs = {"weighted": results[: self.trials], "trace": results[self.trials :]}
        chosen = {name: np.array([run.excess(run.chosen) for run in trials]) for name, trials in runs.items()}
        difference = over_splits(chosen["weighted"] - chosen["trace"])
        evidence = (
            f"weighted {chosen['weighted'].mean():.4f}, unweighted {chosen['trace'].mean():.4f}: "
            f"a difference of {signed(difference)}"
        )
        table = Table(
            title="Two blocks",
            columns=("norm", "published", "excess error", "95% margin", "small block", "large block", "penalty"),
            rows=tuple(
                (name, PUBLISHED[name], chosen[name].mean(), over_splits(chosen[name]).margin, *self._parts(trials))
                for name, trials in runs.items()
            ),
            note="Squared error against the signal under the sampling distribution, at the penalty chosen on "
            "validation. The published figures are the lowest along the path, at the default sizes.",
            digits=(1, 4, 4, 2, 3, 3, 3),
        )
        claim = "The weighted trace norm has a lower excess error than the unweighted one"
        study = Study(
            title="Two blocks",
            finding=f"Published excess error: weighted {PUBLISHED['weighted']}, unweighted {PUBLISHED['trace']}. "
            f"Here: {evidence}.",
            protocol=f"Salakhutdinov and Srebro (2010). A {self.size} x {self.size} matrix of rank {RANK} has entries "
            f"of variance 1 and noise of variance {NOISE:g}. Each of {self.samples:,} independent samples falls with "
            f"equal chance in its first {self.small} rows and columns or in the block opposite. A second such sample "
            f"chooses the penalty. Fits have width {self.rank}; there are {self.trials} trials.",
            verdicts=(Verdict(claim=claim, outcome=below_zero([difference])[0], evidence=evidence),),
            tables=(table, cost_table(result.cost for result in results)),
            figures=(self._plot(runs),),
        )
        return [study]

    def _parts(self, trials: list[Errors]) -> list[float]:
        parts = [(run.small[run.chosen], run.large[run.chosen], self.penalties[run.chosen]) for run in trials]
        return list(np.mean(parts, axis=0))

    def _plot(self, runs: dict[str, list[Errors]]) -> LinePlot:
        # By trial, block and penalty.
        errors = {name: np.array([(run.small, run.large) for run in trials]) for name, trials in runs.items()}
        shares = {"both blocks": (0.5, 0.5), "small block": (1.0, 0.0), "large block": (0.0, 1.0)}
        panels = {
            title: [curve(name, self.penalties, (np.array(share) @ values).T) for name, values in errors.items()]
            for title, share in shares.items()
        }
        title, caption = "Excess error in the two blocks", "Means over the trials, with 95% intervals."
        return line_plot(title, "penalty", "excess squared error", panels, log_x=True, caption=caption)

"""The simulation of Foygel, Srebro and Salakhutdinov (2012): five norms on small noisy matrices of low rank."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ....datasets.lowrank import LowRank
from ....methods import LocalMax, Observations
from ....methods.estimators.base import Tolerance
from ....methods.kernels.arrays import Array
from ....methods.support.checks import Checked, Count
from ....methods.support.errors import InputError
from ....reports.statistics import over_splits
from ....reports.studies import Grid, HeatMap, LinePlot, Panel, Study, Table, Verdict
from ...comparison.fitting import recorded_path
from ...execution.context import Context
from ..evidence import below_zero, curve, jointly
from ..options import Counts, Positives, Repeats
from .cost import Cost, cost_table

NOISE, CELLS_PER_PARAMETER, WIDTH = 0.3, 3, 8

FAMILIES = {
    "max": np.s_[:, -1:],
    "trace": np.s_[-1:, :1],
    "weighted": np.s_[:1, :1],
    "smoothed": np.s_[:, :1],
    "localmax": np.s_[:, :],
}
"""The part of the zeta-by-tau grid from which each method may choose."""
*RIVALS, _ = FAMILIES


@dataclass(frozen=True, kw_only=True)
class Surface:
    """Squared errors by zeta, then tau, each cell at the lambda that is best on validation."""

    validation: list[list[float]]
    test: list[list[float]]
    cost: Cost

    def error(self, method: str) -> float:
        """The test error of the cell that `method` chooses on validation."""
        validation, test = (np.array(errors)[FAMILIES[method]] for errors in (self.validation, self.test))
        return float(test.flat[validation.argmin()])


@dataclass(frozen=True, kw_only=True)
class Draw:
    """One random matrix, fitted over the whole grid."""

    size: int
    rank: int
    seed: int
    grid: tuple[float, ...]
    lambdas: tuple[float, ...]
    method: LocalMax

    @property
    def label(self) -> str:
        return f"simulation, n {self.size}, rank {self.rank}, seed {self.seed}"

    def sample(self) -> tuple[Array, Array, list[Array]]:
        """The flattened signal and noisy matrix, and the positions for training, validation and test."""
        rng = np.random.default_rng([self.seed, self.size, self.rank])
        signal = LowRank.draw((self.size, self.size), self.rank, rng, "sphere").dense().ravel()
        noisy, cells = signal + NOISE * rng.standard_normal(signal.size), CELLS_PER_PARAMETER * self.rank * self.size
        return signal, noisy, np.split(rng.permutation(signal.size), [cells, 2 * cells])

    def run(self, threads: int) -> Surface:
        signal, noisy, (seen, held, unseen) = self.sample()
        ids, answers = np.arange(self.size), noisy[held]
        train = Observations.from_codes(*np.divmod(seen, self.size), noisy[seen], ids, ids)
        penalties = [value / 2 for value in sorted(self.lambdas, reverse=True)]  # the paper's loss is not halved
        validation, test = np.empty((2, len(self.grid), len(self.grid)))
        cost = Cost()
        for (i, zeta), (j, tau) in product(enumerate(self.grid), repeat=2):
            fits = map(cost.count, recorded_path(replace(self.method, zeta=zeta, tau=tau), train, penalties))
            matrices = ((fit.row_factors @ fit.col_factors.T).ravel() for fit in fits)
            scored = ((np.mean((matrix[held] - answers) ** 2), matrix) for matrix in matrices)
            validation[i, j], best = min(scored, key=lambda pair: pair[0])
            test[i, j] = np.mean((best - signal)[unseen] ** 2)
        return Surface(validation=validation.tolist(), test=test.tolist(), cost=cost)


Results = dict[tuple[int, int], list[Surface]]
"""The trials of each rank and size."""


@dataclass(frozen=True, kw_only=True)
class Simulation(Checked):
    """zeta and tau each go from 0 to 1 in `steps` steps. The defaults are the paper's, but for the stopping rule."""

    sizes: Counts = (30, 60, 120, 240)
    ranks: Counts = (2, 4)
    trials: Repeats = 50
    steps: Count = 10
    lambdas: Positives = tuple(2.0**power for power in range(1, 11))
    tol: Tolerance = 1e-4
    max_passes: Count = 300

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.sizes) <= (least := 2 * CELLS_PER_PARAMETER * max(self.ranks)):
            raise InputError(f"sizes must exceed {least}, or training and validation leave no cell for the test")

    @property
    def grid(self) -> tuple[float, ...]:
        """The values of zeta, and of tau."""
        return tuple(step / self.steps for step in range(self.steps + 1))

    def run(self, context: Context) -> Sequence[Study]:
        method = LocalMax(
            rank=WIDTH, offsets="none", certify=False, threads=1, tol=self.tol, max_passes=self.max_passes
        )
        draws = [
            Draw(size=size, rank=rank, seed=seed, grid=self.grid, lambdas=self.lambdas, method=method)
            for seed in range(context.seed, context.seed + self.trials)
            for rank, size in product(sorted(set(self.ranks)), sorted(set(self.sizes)))
        ]
        results: Results = {}
        for draw, surface in zip(draws, context.run(draws, spread=True), strict=True):
            results.setdefault((draw.rank, draw.size), []).append(surface)
        return [self.study(results)]

    def study(self, results: Results) -> Study:
        """The verdict, tables and figures of the trials."""
        errors = {
            setting: {method: np.array([trial.error(method) for trial in trials]) for method in FAMILIES}
            for setting, trials in results.items()
        }
        pairs = list(product(errors, RIVALS))
        differences = [over_splits(errors[setting]["localmax"] - errors[setting][rival]) for setting, rival in pairs]
        outcomes = below_zero(differences)
        lowest = sum(min(FAMILIES, key=lambda method: row[method].mean()) == "localmax" for row in errors.values())
        evidence = (
            f"local max has the lowest mean error in {lowest} of {len(errors)} settings. Of its {len(pairs)} paired "
            f"comparisons it clearly wins {outcomes.count('consistent')} and clearly loses {outcomes.count('violated')}"
        )
        claim = "Local max has the lowest error in every setting"
        means = Table(
            title="Simulation errors",
            columns=("rank", "n", *FAMILIES, "published for max"),
            rows=tuple(
                (rank, size, *(float(row[method].mean()) for method in FAMILIES), _published_max(rank, size))
                for (rank, size), row in errors.items()
            ),
            note="Mean squared error against the signal. The paper plots its errors, and states only this bound.",
        )
        paired = Table(
            title="Simulation differences",
            columns=("rank", "n", "against", "local max minus it", "95% margin", "local max is lower"),
            rows=tuple(
                (*setting, rival, difference.value, difference.margin, outcome)
                for (setting, rival), difference, outcome in zip(pairs, differences, outcomes, strict=True)
            ),
            note="Paired by trial. The verdicts have Holm's correction over the whole table.",
            digits=2,
        )
        return Study(
            title="Local max simulation",
            finding=f"Published: local max has the lowest error in every setting. Here {evidence}.",
            protocol=self._protocol(),
            verdicts=(Verdict(claim=claim, outcome=jointly(outcomes), evidence=evidence),),
            tables=(means, paired, cost_table(trial.cost for trials in results.values() for trial in trials)),
            figures=(_differences_plot(errors), self._surfaces_plot(results)),
        )

    def _protocol(self) -> str:
        return (
            f"Foygel, Srebro and Salakhutdinov (2012). Y = UV' + {NOISE} Z is n x n, with the rows of U and V uniform "
            f"on the unit sphere of R^k. 3kn cells train, 3kn validate and the rest test; {self.trials} trials. Each "
            f"method chooses on validation among its part of a grid of {len(self.grid)} zetas, {len(self.grid)} taus "
            f"and {len(self.lambdas)} lambdas. Fits have width {WIDTH}, start from the next larger lambda, and stop at "
            f"tol {self.tol:g} or {self.max_passes} passes. Test error is against UV'; against Y add {NOISE**2:g}."
        )

    def _surfaces_plot(self, results: Results) -> HeatMap:
        return HeatMap(
            title="Simulation error by zeta and tau",
            x_label="tau",
            y_label="zeta",
            value_label="squared error",
            panels=tuple(
                Grid(
                    title=f"rank {rank}, n = {size}",
                    x=self.grid,
                    y=self.grid,
                    values=np.mean([trial.test for trial in trials], axis=0).tolist(),
                )
                for (rank, size), trials in results.items()
            ),
            caption="Mean test error, with lambda chosen on validation in each cell and trial.",
        )


def _published_max(rank: int, size: int) -> str:
    return "above 0.20" if rank == 4 and size in (60, 120, 240) else ""


def _differences_plot(errors: dict[tuple[int, int], dict[str, Array]]) -> LinePlot:
    panels = []
    for rank in dict.fromkeys(rank for rank, _ in errors):
        rows = {size: row for (of_rank, size), row in errors.items() if of_rank == rank}
        differences = {method: [row[method] - row["localmax"] for row in rows.values()] for method in FAMILIES}
        curves = [curve(method, range(len(rows)), trials) for method, trials in differences.items()]
        panels.append(Panel(title=f"rank {rank}", series=tuple(curves), x_names=tuple(map(str, rows))))
    return LinePlot(
        title="Simulation error beside local max",
        x_label="n",
        y_label="squared error minus local max's",
        panels=tuple(panels),
        caption="Paired differences with 95% intervals. The published claim is that every other curve is above zero.",
    )

"""The table of Foygel, Srebro and Salakhutdinov (2012) on MovieLens-10M and Netflix."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

from ....methods import LocalMax
from ....methods.estimators.base import Tolerance
from ....methods.support.checks import Count
from ....methods.support.errors import InputError
from ....reports.studies import Grid, HeatMap, Study, Table, Verdict
from ...execution.context import Context
from ..evidence import below_zero, signed
from .cost import cost_table
from .holdout import OnRatings
from .rating_fits import Cell, Scored, Tuned

TRACE, MAX = Cell(1.0, 0.0), Cell(1.0, 1.0)
PAPERS_LOCAL_MAX, PAPERS_SMOOTHED = Cell(0.05, 0.05), Cell(0.1, 0.0)
"""The paper's best cell on MovieLens, and its best with tau = 0."""

PUBLISHED_CELLS = {"ml10m": {TRACE: 0.7997, Cell(0.0, 0.0): 0.7852, PAPERS_SMOOTHED: 0.7831, PAPERS_LOCAL_MAX: 0.7822}}
"""The uniform and the weighted trace norm are from Foygel, Salakhutdinov, Shamir and Srebro (2011)."""
PUBLISHED_BEST = {
    "ml10m": {"localmax": 0.7822, "smoothed": 0.7831, "weighted": 0.7852, "trace": 0.7997},
    "netflix": {"localmax": 0.9090, "smoothed": 0.9096},
}


@dataclass(frozen=True, kw_only=True)
class PapersRatings(OnRatings):
    """The paper's data and width, and our stopping rule."""

    dataset: str = "ml10m"
    validation: Count = 100_000
    test: Count = 1_000_000
    rank: Count = 30
    tol: Tolerance = 1e-4
    max_passes: Count = 300

    def method(self, cell: Cell) -> LocalMax:
        """The paper's estimator for one cell, with its penalty left to tuning."""
        stopping = LocalMax(rank=self.rank, tol=self.tol, max_passes=self.max_passes, certify=False)
        return replace(stopping, zeta=cell.zeta, tau=cell.tau, offsets="mean")

    def protocol(self) -> str:
        """What the studies on ratings have in common, for the report."""
        return (
            f"{self.dataset} is split at random, with {self.validation:,} ratings for validation and {self.test:,} for "
            f"the test. Fits have width {self.rank}, and stop at tol {self.tol:g} or {self.max_passes} passes; the "
            "paper used SGD. Every choice is made on validation. Predictions are not clipped unless that is said."
        )


@dataclass(frozen=True, kw_only=True)
class RatingsTable(PapersRatings):
    """The paper's grid of `zetas` and `taus`, on one split."""

    zetas: tuple[float, ...] = (0.0, 0.05, 0.1, 0.15, 0.2)
    taus: tuple[float, ...] = (0.0, 0.05, 0.1)

    def __post_init__(self) -> None:
        super().__post_init__()
        for cell in self.cells:
            self.method(cell)
        if not {"localmax", "smoothed"} <= {cell.method for cell in self.cells}:
            raise InputError("the grid needs a zeta strictly between 0 and 1, and among its taus 0 and another such")

    @property
    def cells(self) -> list[Cell]:
        """The grid, then the max norm and the uniform trace norm."""
        return list(dict.fromkeys([*(Cell(*pair) for pair in product(self.zetas, self.taus)), MAX, TRACE]))

    def run(self, context: Context) -> Sequence[Study]:
        (data,) = self.holdouts(context, 1)
        results = context.run([Tuned(data=data, method=self.method(cell)) for cell in self.cells])
        scores = {cell: result.best for cell, result in zip(self.cells, results, strict=True)}
        chosen: dict[str, Cell] = {}
        for cell in sorted(scores, key=lambda cell: scores[cell].validation):
            chosen.setdefault(cell.method, cell)

        edge = scores[chosen["localmax"]].minus(scores[chosen["smoothed"]])
        ours = ", ".join(f"{chosen[name].label} {scores[chosen[name]].test:.4f}" for name in ("localmax", "smoothed"))
        evidence = f"{ours}: a difference of {signed(edge)}"
        published = PUBLISHED_BEST.get(self.dataset)
        theirs = (
            f"Published test RMSE: local max {published['localmax']:.4f}, smoothed {published['smoothed']:.4f}."
            if published
            else "Nothing is published for this data."
        )
        claim = "The best local max norm with tau > 0 has a lower test RMSE than the best smoothed trace norm"
        study = Study(
            title=f"Local max on {self.dataset}",
            finding=f"{theirs} Here: {evidence}.",
            protocol=f"Foygel, Srebro and Salakhutdinov (2012). {self.protocol()} The mean is removed, there are no "
            "other offsets, and each cell has its own penalty. The interval is over the rows of this one split.",
            verdicts=(Verdict(claim=claim, outcome=below_zero([edge])[0], evidence=evidence),),
            tables=(self._norms(chosen, scores), self._cells(scores), cost_table(result.cost for result in results)),
            figures=(self._heat_map(scores),),
        )
        return [study]

    def _norms(self, chosen: dict[str, Cell], scores: dict[Cell, Scored]) -> Table:
        published = PUBLISHED_BEST.get(self.dataset, {})
        netflix = " The paper's split of Netflix is not ours: compare differences, not levels."
        return Table(
            title="Ratings by norm",
            columns=("norm", "published RMSE", "test RMSE", "clipped"),
            rows=tuple(
                (cell.label, published.get(name, math.nan), scores[cell].test, scores[cell].clipped)
                for name, cell in chosen.items()
            ),
            note="Each norm at the (zeta, tau) that is best on validation." + netflix * (self.dataset == "netflix"),
        )

    def _cells(self, scores: dict[Cell, Scored]) -> Table:
        published = PUBLISHED_CELLS.get(self.dataset, {})
        return Table(
            title="Ratings by cell",
            columns=("norm", "zeta", "tau", "penalty", "validation RMSE", "test RMSE", "clipped", "published RMSE"),
            rows=tuple(
                (cell.method, *cell, fit.penalty, fit.validation, fit.test, fit.clipped, published.get(cell, math.nan))
                for cell, fit in scores.items()
            ),
            note="The paper's lambda is twice the penalty.",
            digits=(1, 2, 2, 3, 4, 4, 4, 4),
        )

    def _heat_map(self, scores: dict[Cell, Scored]) -> HeatMap:
        def grid(title: str, value: Callable[[Scored], float]) -> Grid:
            values = tuple(tuple(value(scores[Cell(zeta, tau)]) for tau in self.taus) for zeta in self.zetas)
            return Grid(title=title, x=self.taus, y=self.zetas, values=values)

        return HeatMap(
            title="Ratings error by zeta and tau",
            x_label="tau",
            y_label="zeta",
            value_label="RMSE",
            panels=(grid("validation", lambda fit: fit.validation), grid("test", lambda fit: fit.test)),
        )

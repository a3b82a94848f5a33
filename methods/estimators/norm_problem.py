"""The parameters that every norm-regularised estimator has, and the problem that they pose."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from ..data.inputs import as_observations
from ..kernels.arrays import Array
from ..objective.losses import LOSSES
from ..objective.problem import Goal, Problem
from ..objective.weights import WeightSet
from ..solver.design import Design
from ..solver.second_stage import second_stage
from ..solver.solver import Outcome, Solver
from ..support.checks import Count, NonNegative, Positive, interval
from ..support.errors import InputError
from ..support.progress import Monitor
from ..support.threads import ThreadPool
from ..tuning.climbing import Ladder
from ..tuning.folds import HOLDOUT
from .base import SolvedMethod

EntryBound = Annotated[float, interval(0, bounds="(]")]
Power = Annotated[float, interval(0, 2, "[]")]


@dataclass(frozen=True, kw_only=True)
class NormProblem(SolvedMethod):
    """The problem that a norm's parameters pose on a design, and its solution once none of them is unset.

    Objective:
        minimise  sum of loss(y, mean + u_i + v_j + X_ij)  +  penalty * ||X||
                  +  (offset_penalty * |u|^2 + col_offset_penalty * |v|^2) / 2

        ||X|| is the largest nuclear norm of diag(r)^1/2 X diag(c)^1/2 over the admissible weights r of the rows, and
        likewise c of the columns, each summing to 1. Of a side's n rows, p are the shares of the observations.

        Tuning on held-out training data chooses the penalty or radius, and those of the norm's own parameters, `gamma`,
        `power`, `relief` and `rank` that are None. But beside a given `penalty` or `radius`, an unset `rank` is the
        usual one, so is an unset `offset_penalty` (5 for the squared loss), and nothing is standardised unasked.

    Parameters:
        penalty: The weight of the norm.
        radius: The limit `||X|| <= radius`, in place of the penalty.
        gamma: The limit `|X_ij| <= gamma` on every cell, observed or not.
        rank: A cap on the factors' width. Tuning grows it from the usual 30; "auto" until the fit is certified.
        offsets: "both" for the mean, u and v; "mean" for the mean alone; or "none".
        marginals: The rows' and the columns' true p, in the order of the id tables. By default, those observed.
        power: Above 0, a second stage charges each direction in proportion to its strength to the minus `power`.
        relief: The factor on all of that stage's charges. A second stage is not convex, and so has no gap.
        holdout: The share of the training data that tuning scores on.
        budget: The most candidates that tuning may try. By default it goes on until none is better.
        certify: If False, stop within about `tol` of a stationary point, with no certificate.
    """

    form: ClassVar[Literal["penalty", "radius"]] = "penalty"
    """What is tuned when neither is given."""
    ladders: ClassVar[dict[str, Ladder]] = {}
    """The values that tuning may give the subclass's own parameters."""
    usual_rank: ClassVar[int] = 30
    """The rank that growth starts from."""
    constrains_rank: ClassVar[bool] = False
    """Whether the rank is a part of the model, which tuning may lower too, and not just room for the solver."""

    penalty: NonNegative | None = None
    radius: NonNegative | None = None
    gamma: EntryBound | None = math.inf
    rank: Count | Literal["auto"] | None = None
    offsets: Literal["none", "mean", "both"] = "both"
    marginals: tuple[Any, Any] | None = None
    power: Power | None = 0.0
    relief: Positive | None = 1.0
    holdout: Annotated[float, interval(0, 0.5, "(]")] = HOLDOUT
    budget: Count | None = None
    certify: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.penalty is not None and self.radius is not None:
            raise InputError("give a penalty or a radius, not both")
        constrained = self.radius is not None or (self.penalty is None and self.form == "radius")
        if constrained and (self.power, self.relief) != (0, 1):
            raise InputError("a second stage (power, relief) would leave the radius behind; give a penalty instead")

    def weight_set(self, marginals: Array, side: int) -> WeightSet:
        """The admissible weights of the rows (side 0) or the columns (side 1)."""
        raise NotImplementedError

    def unset(self) -> list[str]:
        """The parameters that are left to tuning."""
        strength = [self.form] if self.penalty is None and self.radius is None else []
        names = (*self.ladders, "gamma", "power", "relief", *["rank"] * self.constrains_rank)
        return strength + [name for name in names if getattr(self, name) is None]

    def unused_options(self) -> dict[str, str]:
        """Why each parameter that the others leave without effect has none. `fit.params` may still hold it."""
        unused = {} if self.unset() else dict.fromkeys(("holdout", "budget"), "nothing is left to tune")
        if self.offsets != "both":
            unused |= dict.fromkeys(("offset_penalty", "col_offset_penalty"), f"offsets={self.offsets} fits no effects")
        return unused

    def design(self, train: Any) -> Design:
        """The training data as the solver wants it."""
        centred, standardize = self.offsets != "none", bool(self.standardize)
        return Design.of(
            as_observations(train), LOSSES[self.loss], centred=centred, noise=self.noise, standardize=standardize
        )

    def solver(self, design: Design, pool: ThreadPool) -> Solver:
        """A solver that has yet to start."""
        rank = 0 if self.radius == 0 else self.rank if isinstance(self.rank, int) else self.usual_rank
        return Solver(design, offsets=self.offsets == "both", rank=rank, seed=self.seed, pool=pool)

    def problem(self, design: Design) -> Problem:
        """In the solver's units, once nothing is unset."""
        train, units = design.train, design.units
        sets = design.oriented(*self.weight_sets(train.row_counts, train.col_counts))
        return Problem(
            sets=(sets[0].restricted(design.codes[0]), sets[1].restricted(design.codes[1])),
            penalty=(self.penalty or 0.0) / units.penalty,
            radius=None if self.radius is None else self.radius / units.scale,
            gamma=(self.gamma or math.inf) / units.scale,
            ridges=design.oriented(*self.ridges(units)) if self.offsets == "both" else (),
        )

    def weight_sets(self, row_counts: Array, col_counts: Array) -> list[WeightSet]:
        """For the rows and for the columns, given how often each was observed."""
        sets = []
        for side, (name, counts) in enumerate((("rows", row_counts), ("columns", col_counts))):
            marginals = counts / counts.sum() if self.marginals is None else WeightSet.fixed(self.marginals[side]).low
            sets.append(self.weight_set(marginals, side))
            if not len(marginals) == len(sets[-1]) == len(counts):
                raise InputError(f"marginals and weights need one entry for each of the {len(counts)} {name}")
        return sets

    def solve(self, solver: Solver, monitor: Monitor | None = None) -> Outcome:
        """The final fit, from wherever the solver stands."""
        stage = self.second_stage()
        certify = self.certify and not stage
        goal = Goal(
            tol=self.tol,
            max_passes=self.max_passes,
            certify=certify,
            grow=self.rank == "auto",
            rank_is_constraint=self.constrains_rank,
        )
        return solver.solve(self.problem(solver.design), goal, monitor, then=stage)

    def second_stage(self) -> partial[Problem] | None:
        """If there is one, the function that derives its problem from a solution of the first."""
        power, relief = self.power or 0.0, self.relief or 1.0
        return None if (power, relief) == (0, 1) else partial(second_stage, power=power, relief=relief)

"""Coming down to a weak penalty in stages. Started under it, the factors would fit the data at once, and then shed
rank very slowly, or stay in a local minimum if the rank binds.

Against those minima, each stage charges a direction less the stronger it has become, as by the logarithm of the
determinant that MatrixIRLS minimises (Kümmerle and Mayrink Verdun 2021). Directions then enter one at a time, each
once the stronger ones are accurate enough to show it, however far apart their strengths are.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import squares
from ..objective.problem import Problem
from .design import Design
from .iterate import Iterate
from .rounds import Log, Rounds

EXACT = 1e-7
"""A root mean squared residual, for values of unit spread, that counts as none."""

_WEAK = 0.01
"""A share of the typical penalty that holds back no noise to speak of."""
_SCARCE = 3.0
"""Observations a degree of freedom, under which every stage must be short and be solved well."""
_KNEE = 3.0
"""A direction's charge is halved when it is this many times as strong as the penalty's shrinkage."""
_DEAD = 0.03
"""Under this share of that shrinkage, a direction is started afresh."""
_NOISY = 4.0
"""A residual this many times the noise that the penalty holds back will not go away."""


class _Pace(NamedTuple):
    """The first stage's share of the typical penalty, the factor by which it falls, and where each stage ends."""

    first: float
    fall: float
    gain: float
    passes: float


_PLAIN, _BRISK, _CAREFUL = _Pace(1 / 8, 0.25, 1e-3, math.inf), _Pace(1, 0.4, 1e-3, 200), _Pace(1, 0.7, 1e-5, 200)


def oversampling(design: Design, width: int) -> float:
    """Distinct observations over a bound on the degrees of freedom that they can settle, in factors of this width.

    The usual count takes off the width's square, which is too much where a block is missing.
    """
    return design.train.group_count / float(np.minimum(design.counts, width).sum())


def come_down(
    point: Iterate, problem: Problem, typical: float, rng: np.random.Generator, log: Log | None, *, rank_binds: bool
) -> Problem:
    """From near the penalty `typical`, at which noise of unit spread gives X = 0, to near that of `problem`.

    Returns the problem to go on with, which may have been given the directions' strengths for its preconditioner.
    """
    if problem.radius is not None:
        return problem
    nearly_exact = problem.penalty < _WEAK * typical and point.design.loss.name == "squared"
    reweighted = rank_binds and nearly_exact and math.isinf(problem.gamma)
    pace = _PLAIN if not reweighted else _CAREFUL if oversampling(point.design, point.rank) < _SCARCE else _BRISK
    last = problem.penalty if reweighted else max(problem.penalty / pace.fall, 1e-8 * typical)
    stage, penalty = problem, pace.first * typical
    while penalty > last and point.passes_left > 0:
        Rounds(point, replace(stage, penalty=penalty), log).until(pace.gain, pause_at=point.passes + pace.passes)
        held_back, penalty = penalty / typical, penalty * pace.fall
        if not reweighted:
            point.revive(rng)
        elif penalty > last and EXACT < _residual(point, problem) < _NOISY * held_back:
            stage = _reweighted(point, problem, penalty / len(point.design.train), rng)
        else:
            break
    return replace(problem, direction_sizes=stage.direction_sizes)


def _residual(point: Iterate, problem: Problem) -> float:
    """The root mean square."""
    ridge = sum(ridge * squares(point.x[point.sides[side], side]) for side, ridge in enumerate(problem.ridges))
    return math.sqrt(max(2 * point.progress["data_value"] - ridge, 0) / len(point.design.train))


def _reweighted(point: Iterate, problem: Problem, shrinkage: float, rng: np.random.Generator) -> Problem:
    """The next stage, whose penalty takes about `shrinkage` off a direction's strength."""
    strengths = point.balance()
    if dead := np.count_nonzero(strengths < _DEAD * shrinkage):
        point.seed(point.rank - int(dead), _DEAD * shrinkage * point.rank, rng)
    return replace(
        problem,
        direction_weights=1 / (1 + strengths / (_KNEE * shrinkage)),
        direction_sizes=(strengths + shrinkage) / (strengths[0] + shrinkage),
    )

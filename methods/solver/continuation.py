"""Reaching a fit of fixed rank under little or no penalty, past the local minima that a direct descent ends in.

The penalty falls in stages. In each, a direction is charged less the stronger it has become, as by the logarithm of
the determinant that MatrixIRLS minimises (Kümmerle and Mayrink Verdun 2021). Directions then enter one at a time,
each once the stronger ones are accurate enough to show it, however far apart their strengths are.
"""

import math
from dataclasses import replace

import numpy as np

from ..kernels.arrays import squares
from ..objective.problem import Problem
from .design import Design
from .iterate import Iterate
from .rounds import Log, Rounds

EXACT = 1e-7
"""A root mean squared residual, for values of unit spread, that counts as none."""

_SCARCE = 3.0
"""Observations a degree of freedom, under which every stage must be short and be solved well."""
_CAREFUL, _BRISK = (0.7, 1e-5), (0.4, 1e-3)
"""The factor by which the penalty falls, and the gain of a round at which a stage ends."""
_STAGE_PASSES = 200
_KNEE = 3.0
"""A direction's charge is halved when it is this many times as strong as the penalty's shrinkage."""
_DEAD = 0.03
"""Under this share of that shrinkage, a direction is started afresh."""
_NOISY = 4.0
"""A residual this many times the noise that the penalty holds back will not go away."""


def oversampling(design: Design, width: int) -> float:
    """Distinct observations over a bound on the degrees of freedom that they can settle, in factors of this width.

    The usual count takes off the width's square, which is too much where a block is missing.
    """
    return design.train.group_count / float(np.minimum(design.counts, width).sum())


def come_down(point: Iterate, problem: Problem, start: float, rng: np.random.Generator, log: Log | None) -> Problem:
    """From the penalty `start`, at which noise of unit spread gives X = 0, to near that of a squared-loss `problem`.

    Returns the problem, with the directions' strengths for its preconditioner.
    """
    size = len(point.design.train)
    fall, gain = _CAREFUL if oversampling(point.design, point.rank) < _SCARCE else _BRISK
    penalty, stage = start, replace(problem, penalty=start)
    while point.passes_left > 0:
        Rounds(point, stage, log).until(gain, pause_at=point.passes + _STAGE_PASSES)
        ridge = sum(ridge * squares(point.x[point.sides[side], side]) for side, ridge in enumerate(problem.ridges))
        residual = math.sqrt(max(2 * point.progress["data_value"] - ridge, 0) / size)
        penalty *= fall
        if penalty <= problem.penalty or not EXACT < residual < _NOISY * penalty / (fall * start):
            break
        strengths, shrinkage = point.balance(), penalty / size
        if dead := np.count_nonzero(strengths < _DEAD * shrinkage):
            point.seed(point.rank - int(dead), _DEAD * shrinkage * point.rank, rng)
        stage = replace(
            problem,
            penalty=penalty,
            direction_weights=1 / (1 + strengths / (_KNEE * shrinkage)),
            direction_sizes=(strengths + shrinkage) / (strengths[0] + shrinkage),
        )
    return replace(problem, direction_sizes=stage.direction_sizes)

"""A second stage that shrinks a fit's strong directions less than its weak ones."""

from dataclasses import replace

import numpy as np

from ..objective.problem import Problem
from .iterate import Iterate


def second_stage(point: Iterate, first: Problem, power: float, relief: float) -> Problem:
    """The problem to go on with from a point that solves `first`.

    Direction k, of weighted singular value s_k, is charged `relief * (s_k / pivot)^-power` times the penalty. The
    pivot, `sum(s^2) / sum(s)`, makes the best relief nearly independent of the power and of the rank.
    """
    strengths = np.maximum(point.rotate(), 1e-12)
    ratios = strengths * strengths.sum() / (strengths @ strengths)
    # Without a limit, the charge on directions that have died would make the problem stiff to no purpose.
    weights = relief * np.minimum(ratios**-power, 8.0)
    return replace(first, direction_weights=weights)

"""A point near the solver's, whose slopes make a far better dual point than the solver's own.

At a solution X = U S V', with U and V orthonormal under the weights, the slopes G obey -U'GV = penalty I and have no
larger singular value. Descent on the factors is slowest to settle just this, since a weak direction hardly changes the
objective. But a dual point is scaled by its largest singular value, so every direction pays for the worst one.

Here U and V are held fixed, with the directions added that X would take on next, and S is solved for. The slopes at
any point give a true bound, so nothing in this module has to be accurate for the certificate to hold.
"""

import math

import numpy as np

from ..kernels import workspace
from ..kernels.arrays import LANES, Array
from ..objective.problem import Problem
from .iterate import Iterate
from .singular import singular_turns
from .spectral import Gram

_REMNANT = 1e-6
"""The share of the strongest direction under which one is left out."""
_WIDEST_MARGIN = 0.015
"""Weak directions are aimed up to this share under the penalty, which costs little and covers their vectors' errors."""
_FILTER_EDGE, _FILTER_DEGREE = 0.97, 18
"""New directions are sought above this share of the penalty, with so many products."""
_MARGINS, _CLOSE_ENOUGH = 0.12, 0.3
"""Shares of the slack: what the margins may cost, and what the last step but one may leave."""
_MOST_STEPS = 12


def is_correctable(point: Iterate, problem: Problem) -> bool:
    """Multipliers for cells, and weights that can fall to zero, lag in ways that S does not reach."""
    boxed = any(weight_set.shape == workspace.BOX for weight_set in problem.sets)
    return point.rank > 0 and point.design.loss.smooth and math.isinf(problem.gamma) and not boxed


def corrected(
    point: Iterate, problem: Problem, weights: Array, slack: float, rng: np.random.Generator
) -> tuple[Iterate, Array] | None:
    """A copy of `point`, which holds its slopes, whose dual under `weights` is to lose less than `slack`.

    With it come the directions on the short side, times the weights' roots. None if X lacks more than can be added.
    """
    if not (found := _directions(point, weights, rng)):
        return None
    left, strengths, right = found
    other, penalty = point.copy(len(strengths)), point.penalty
    other.pose(problem)
    (long, short), counts = other.sides, point.design.counts
    other.factors[long] = left
    gradient = other.work.vectors[workspace.GRADIENT, short, other.columns]
    # About the loss's curvature along each direction, were rows and columns sampled independently.
    sizes = np.sqrt((counts[long] @ np.square(left)) * (counts[short] @ np.square(right)) / len(point.design.train))
    steps = penalty / (point.design.loss.curvature * np.outer(sizes, sizes))
    margins = np.minimum(_MARGINS * slack / (penalty * len(strengths) * strengths + 1e-100), _WIDEST_MARGIN)
    target, weak = np.diag(1 - margins), np.ix_(*[margins == _WIDEST_MARGIN] * 2)

    def place(core: Array) -> None:
        other.factors[short] = right @ core.astype(right.dtype)

    place(core := np.diag(strengths))
    stepped, residuals = np.empty((2, _MOST_STEPS, core.size))
    for step in range(_MOST_STEPS):
        other.evaluate()
        product = (right.T @ gradient).astype(float)
        pulls = (product + product.T) / (-2 * penalty)
        if step == 0:  # what lies under the margin already stays there
            values, turn = np.linalg.eigh(pulls[weak])
            target[weak] = (turn * np.minimum(values, 1 - _WIDEST_MARGIN)) @ turn.T
        stepped[step], residuals[step] = (core + steps * (pulls - target)).ravel(), (pulls - target).ravel()
        place(core := (_shares(residuals[: step + 1]) @ stepped[: step + 1]).reshape(core.shape))
        if penalty * strengths @ (np.linalg.eigvalsh(pulls).max(initial=1) - pulls.diagonal()) < _CLOSE_ENOUGH * slack:
            break
    return other, right * np.sqrt(weights[short])[:, None]


def _shares(residuals: Array) -> Array:
    """Anderson's extrapolation: the shares, summing to 1, that mix the residuals to the shortest."""
    gram = residuals @ residuals.T
    shares = np.linalg.solve(gram + np.diag(1e-8 * gram.diagonal() + 1e-100), np.ones(len(gram)))
    return np.asarray(shares / shares.sum())


def _directions(point: Iterate, weights: Array, rng: np.random.Generator) -> tuple[Array, Array, Array] | None:
    """U, the diagonal of S, and V: the directions that X has, and those that it lacks but is close to taking on."""
    dtype = point.x.dtype
    roots = [np.sqrt(weights[rows]).astype(dtype)[:, None] for rows in point.sides]
    scaled = [point.factors[rows] * root for rows, root in zip(point.sides, roots, strict=True)]
    left_gram, right_gram = ((side.T @ side).astype(float) for side in scaled)
    *turns, strengths = singular_turns(left_gram, right_gram, point.rank)
    strengths = strengths[: np.count_nonzero(strengths > _REMNANT * strengths.max(initial=1e-3))]
    left, right = (
        side @ (turn[:, : len(strengths)] / np.sqrt(strengths)).astype(dtype)
        for side, turn in zip(scaled, turns, strict=True)
    )
    if room := min(len(right) - len(strengths), LANES):
        gram, edge, block = Gram(point, weights), _FILTER_EDGE * point.penalty, np.zeros((len(right), LANES), dtype)
        block[:, :room] = _beyond(
            right, gram.filtered(rng.standard_normal(block.shape), edge, _FILTER_DEGREE)[:, :room]
        )
        images = gram.images(block)
        images -= left @ (left.T @ images)
        values, turn = np.linalg.eigh((images.T @ images).astype(float))
        if values[len(values) // 4] > point.penalty**2:  # the last few are found least well
            return None
        values, turn = values[values > edge**2], turn[:, values > edge**2]
        left = np.hstack([left, images @ (turn / -np.sqrt(values))], dtype=dtype)
        right, strengths = np.hstack([right, block @ turn], dtype=dtype), np.append(strengths, np.zeros(len(values)))
    return left / roots[0], strengths, right / roots[1]


def _beyond(basis: Array, block: Array) -> Array:
    """An orthonormal basis of what `block` has outside an orthonormal `basis`."""
    block = (block / np.abs(block).max()).astype(basis.dtype)
    for _ in range(2):
        block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
    return block

"""A lower bound on the optimum, from the loss's slopes and the multipliers at the current point.

For slopes g, multipliers z of the entry bound, and any admissible weights, let sigma be the largest singular value of
the weighted matrix of g + z. Then theta (g, z) is a dual point for each theta from 0 to min(1, penalty / sigma).
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..kernels import arrays, products, workspace
from ..kernels.arrays import Array
from ..kernels.workspace import BOX
from ..objective.problem import Problem
from .correction import corrected
from .iterate import Iterate
from .spectral import DENSE_UP_TO, Gram

_JUST_UNDER = 0.95
"""The share of `tol` that a corrected gap is tested against."""
_CORRECTABLE = 2.0
"""Slopes whose singular value is this many times the penalty are too far from a solution's to be corrected."""


class Certificate:
    """Making one takes a pass. It is good until the point moves."""

    def __init__(self, point: Iterate, problem: Problem) -> None:
        self.point, self.problem = point, problem
        self._liftable = any(weight_set.shape == BOX for weight_set in problem.sets)
        point.evaluate()
        design, x, gradient = point.design, point.x, point.work.vectors[workspace.GRADIENT]
        long, slopes = point.sides[0], point.work.observed.slopes
        squares = sum(float(block @ block) for block in np.array_split(slopes, len(slopes) // 4096 + 1))

        # The dual's value is theta * linear - theta^2 * quadratic, less theta * radius * sigma.
        value, self.quadratic = (
            float(point.progress["data_value"] + point.progress["loss_drift"] + point.progress["bound_drift"]),
            0.0,
        )
        for side, ridge in enumerate(problem.ridges):
            value -= ridge * arrays.squares(x[point.sides[side], side]) / 2
            self.quadratic += arrays.squares(gradient[point.sides[side], side]) / (2 * ridge)
        # By Fenchel's equality, -conjugate(g) = loss(x) - g x.
        self.linear = value - float(np.einsum("ik,ik->i", gradient[long], x[long]).sum(dtype=float))
        if design.loss.smooth:  # the conjugate is then strongly convex, and 0 at 0
            self.linear += squares / (2 * design.loss.curvature)
            self.quadratic += squares / (2 * design.loss.curvature)
        self.linear -= 4 * float(np.finfo(x.dtype).eps) * (abs(value) + math.sqrt(squares * len(design.train)))

    def dual(self, sigma: float) -> float:
        """The lower bound, given an upper bound on the singular value."""
        if not math.isfinite(sigma):
            return 0.0
        if self.problem.radius is None:
            linear, most = self.linear, min(1.0, self.problem.penalty / sigma) if sigma > 0 else 1.0
        else:
            linear, most = self.linear - self.problem.radius * sigma, 1.0
        if linear <= 0:
            return 0.0
        theta = min(most, linear / (2 * self.quadratic)) if self.quadratic > 0 else most
        return theta * linear - theta**2 * self.quadratic

    @cached_property
    def _needs(self) -> Array:
        """How each side should share out spare weight: half evenly, half by the length of each row's slopes."""
        point, centres = self.point, self.point.centres
        squares = np.full(len(centres), 1e-200)
        for cells in (point.work.observed, point.work.bounded):
            products.square_sums(cells, 1 / (centres + point.weights), squares)
        lengths = [np.sqrt(squares[rows]) for rows in point.sides]
        return np.asarray((centres + np.concatenate([side / side.sum() for side in lengths])) / 2)

    def _lifted(self, lift: float) -> Array:
        """The solver's weights, with a share `lift` of them moved to those near zero.

        A row of no weight has slopes of zero at a solution, but only in the limit.
        """
        floors = lift * self._needs if self._liftable else self.point.weights
        sides = zip(self.problem.sets, self.point.sides, strict=True)
        return np.concatenate([s.lifted(self.point.weights[rows], floors[rows]) for s, rows in sides])

    def largest_singular_value(self, rng: np.random.Generator) -> float:
        """An upper bound on sigma within a few per cent, under weights that follow the slopes."""
        bounds = Gram(self.point, self._lifted(1.0)).bounds(rng)
        return next(high for low, high in bounds if high <= 1.05 * low + 1e-50)

    def gap(self, objective: float, tol: float, rng: np.random.Generator) -> Gap:
        """Bound the gap well enough to tell whether it meets `tol`."""
        lift = tol / 2
        best = Gap(self, objective, self._lifted(lift), tol, rng)
        while self._liftable and best.high > tol and best.low > 4 * lift and lift < 1:
            lift = max(3 * lift, math.sqrt(lift * best.low))
            before, other = best, Gap(self, objective, self._lifted(lift), tol, rng)
            best = other if other.sigma < best.sigma or other.high <= tol else best
            if best.low > 0.9 * before.low and best.sigma > 0.9 * before.sigma:
                break
        return best

    def corrected(self, gap: Gap, objective: float, tol: float, rng: np.random.Generator) -> Gap:
        """The better of `gap` and that of a corrected point."""
        point, problem = self.point, self.problem
        if gap.sigma >= _CORRECTABLE * point.penalty:
            return gap
        try:
            found = corrected(point, problem, gap.weights, tol * objective, rng)
        except MemoryError:  # further descent closes the gap too
            found = None
        if found is None:
            return gap
        other = Gap(Certificate(found[0], problem), objective, gap.weights, tol, rng, leading=found[1])
        return other if other.high <= tol or other.high < gap.high else gap

    def largest_allowed(self, bound: float) -> float:
        """A sigma, up to twice the penalty and nearly as large as can be, whose dual is at least `bound`; or else 0."""
        sigma, step = 0.0, self.point.penalty
        for _ in range(50):
            sigma, step = sigma + step * (self.dual(sigma + step) >= bound), step / 2
        return sigma


class Gap:
    """An interval that holds the relative gap of one dual point. `high` is the certified end."""

    def __init__(
        self,
        certificate: Certificate,
        objective: float,
        weights: Array,
        tol: float,
        rng: np.random.Generator,
        leading: Array | None = None,
    ) -> None:
        """Narrow it until it lies under `tol`, or its lower end has come to rest too high for that.

        Given the `leading` singular vectors, it is quicker to ask first whether the gap is just under `tol`.
        """
        self._certificate, self._objective, self.weights = certificate, objective, weights
        self._bounds: Iterator[tuple[float, float]] = iter([(0.0, 0.0)])
        if certificate.problem.radius != 0:
            gram = Gram(certificate.point, weights)
            self._bounds = gram.bounds(rng)
            if leading is not None and gram.size > DENSE_UP_TO:
                sigma = certificate.largest_allowed(objective * (1 - _JUST_UNDER * tol))
                if sigma and gram.is_under(sigma, leading, rng):
                    self._bounds = iter([(0.0, sigma)])
        before = 0.0
        while self._narrow() and self.high > tol:
            # Under `tol`, the lower end may be at rest only because sigma has yet to reach the penalty.
            if 0.9 * tol < self.low < 1.1 * before and (self.low > tol or self.high < 2 * tol):
                break
            before = self.low

    def _narrow(self) -> bool:
        if bounds := next(self._bounds, None):
            self.sigma = bounds[0]
            self.low, self.high = (max(1 - self._certificate.dual(s) / self._objective, 0.0) for s in bounds)
        return bounds is not None

    def settled(self) -> float:
        """The certified gap, once that is near the least that this dual point can give."""
        while self.high > 1.25 * self.low + 1e-12 and self._narrow():
            pass
        return self.high

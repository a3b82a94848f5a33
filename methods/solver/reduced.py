"""The objective as a function of the short side alone, once each row of the long side has been solved for.

The unknowns are one vector: the short side's offsets and factors, and the logarithm of the level, which is the squared
length of the long side's rows whose weights are strictly inside their bounds. The short side's factors are held
multiplied by the level's root, so that those rows have the length 1 and do not feel the level at all.

The long side's weights are exact at every point. The short side's are multipliers, as in `kernels/weights.py`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..kernels import rows, workspace
from ..kernels.arrays import LANES, Array, aligned_zeros
from ..objective.problem import Problem
from .iterate import Iterate

_LEAST_RIDGE = 1e-7
"""Of a row with no weight, for entries of unit size. Under it, rounding would hide the row's length."""
_GROUPS_PER_PART = 320
_STIFFNESS = 1.5
"""How much harder the short side's weights hold a row's length than the loss does."""


class Pass(NamedTuple):
    """What one pass over the rows gives."""

    value: float
    ridge_sum: float
    outer: Array
    """The sum over the rows of their residuals' outer product over their ridge."""
    residual_sums: Array


class Reduced:
    """For the squared loss and a penalty. It takes its start from `point`, and `write` gives a point back."""

    def __init__(self, point: Iterate, problem: Problem) -> None:
        self.point, self.problem, self.batches = point, problem, point.design.batches
        long, short = point.sides
        self.real = self.batches.rows >= 0
        self.rows = self.batches.rows[self.real]
        self.charges = np.ones(point.rank) if problem.direction_weights is None else problem.direction_weights
        self.shared, self.offset_ridge = (1 / problem.ridges[0], problem.ridges[1]) if problem.ridges else (0.0, 0.0)
        own = problem.sets[0]
        self.moving = own.shape == workspace.BOX
        bounds = (own.low, own.high) if self.moving else (own.centre, own.centre)
        self.mass = own.mass if self.moving else float(own.centre.sum())
        self.low, self.high, weights = (self._batched(side) for side in (*bounds, point.weights[long]))
        self.anchors, self.stiffness = point.weights[short].copy(), 0.0

        factors, lengths = point.factors[short].astype(float), point.by_row[workspace.LENGTH, long]
        inside = lengths[(point.weights[long] > 1e-3 * own.centre) & (point.weights[long] < 0.999 * own.high)]
        level = float(np.median(inside)) if self.moving and inside.any() else 0.0
        level = max(level or float(np.square(factors).sum()) / len(factors), 1e-6) if self.moving else 1.0
        offsets = point.x[short, 1] if point.first else np.zeros(len(factors))
        self.start = np.append(np.column_stack([offsets, factors * math.sqrt(level)]), math.log(level))
        low, high = np.full((2, len(weights)), np.inf)
        self.solved = rows.Solved(low, high, weights * problem.penalty * level, np.empty(len(self.batches.cols)))
        self._level, self._floor = math.nan, _LEAST_RIDGE * level * self.moving
        cells = np.diff(self.batches.starts) // LANES
        longest = np.maximum.reduceat(cells, np.arange(0, len(cells), _GROUPS_PER_PART))
        self._spaces = [aligned_zeros((4, most**2 * LANES), float) for most in longest]

    def _batched(self, by_row: Array) -> Array:
        return np.asarray(by_row[self.batches.rows] * self.real)

    def parts(self, unknowns: Array) -> tuple[Array, Array, float]:
        """The offsets, the factors and the level."""
        table = unknowns[:-1].reshape(len(self.anchors), -1)
        return table[:, 0], table[:, 1:], math.exp(unknowns[-1])

    def _over_groups[R](self, function: Callable[[slice], R]) -> list[R]:
        return self.point.pool.ranges(function, len(self.batches.starts) - 1, _GROUPS_PER_PART)

    def sweep(self, unknowns: Array, accuracy: float) -> Pass:
        """Solve every row, its ridge to a relative `accuracy`."""
        (offsets, factors, level), solved, size = self.parts(unknowns), self.solved, len(self.anchors)
        if level != self._level:
            self._level, scale, capped = level, self.problem.penalty * level, solved.ridges >= solved.high
            np.maximum(self.low * scale, self._floor * level + 1e-100, out=solved.low)
            np.maximum(self.high * scale, solved.low, out=solved.high)
            np.copyto(solved.ridges, solved.high, where=capped)
        products, shifts = np.zeros((size + 1, size + 1)), np.append(offsets, 0.0)
        products[:size, :size] = factors / self.charges @ factors.T

        def part(groups: slice) -> tuple[float, Array]:
            space, sums = self._spaces[groups.start // _GROUPS_PER_PART], np.zeros((size + 2, size + 1))
            span = groups.start, groups.stop
            return rows.solve_rows(
                self.batches, solved, *span, products, shifts, self.shared, accuracy, space, sums
            ), sums

        values, parts = zip(*self._over_groups(part), strict=True)
        sums = np.sum(parts, axis=0)[:, :size]
        return Pass(math.fsum(values), float(solved.ridges.sum()), sums[:size] + sums[:size].T, sums[-1])

    def lengths(self, unknowns: Array) -> Array:
        """The squared lengths of the short side's rows."""
        _, factors, level = self.parts(unknowns)
        return np.asarray(np.square(factors) @ self.charges / level)

    def weights(self, lengths: Array) -> tuple[Array, float]:
        """The member of the short side's set that is nearest to `anchors + stiffness * lengths`, and its level."""
        own, wanted = self.problem.sets[1], self.anchors + self.stiffness * lengths
        if not self.stiffness:
            return self.anchors, 0.0
        shifts = np.sort(np.concatenate([wanted - own.high, wanted - own.low]))
        masses = np.clip(wanted - shifts[:, None], own.low, own.high).sum(axis=1)
        shift = max(float(np.interp(-own.mass, -masses, shifts)), 0)
        return np.clip(wanted - shift, own.low, own.high), shift / self.stiffness

    def objective(self, unknowns: Array, swept: Pass) -> tuple[float, float, Array]:
        """The value, the multipliers' drift that has been taken off it, and the gradient."""
        (offsets, factors, level), penalty = self.parts(unknowns), self.problem.penalty
        weights, _ = self.weights(lengths := self.lengths(unknowns))
        drift = penalty * np.square(weights - self.anchors).sum() / (4 * self.stiffness) if self.stiffness else 0.0
        long, short = penalty * level * self.mass / 2, penalty * (weights @ lengths) / 2
        value = swept.value + long + short - drift + self.offset_ridge * (offsets @ offsets) / 2
        pulled = swept.outer @ factors / self.charges
        table = np.column_stack(
            [
                self.offset_ridge * offsets - swept.residual_sums,
                np.outer(weights, self.charges * (penalty / level)) * factors - pulled,
            ]
        )
        by_level = (np.vdot(pulled, factors) - swept.ridge_sum) / 2 + long - short
        return float(value), float(drift), np.append(table, by_level)

    def data_value(self, unknowns: Array, swept: Pass) -> float:
        """The loss and the offsets' ridges."""
        offsets, factors, _ = self.parts(unknowns)
        charged = np.vdot(swept.outer @ factors / self.charges, factors)
        return float(swept.value + (swept.ridge_sum - charged + self.offset_ridge * (offsets @ offsets)) / 2)

    def anchor(self, unknowns: Array) -> None:
        """Renew the multipliers."""
        self.anchors = self.weights(self.lengths(unknowns))[0]

    def preconditioner(self, unknowns: Array, swept: Pass) -> Callable[[Array], Array]:
        """An approximate inverse of the Hessian, just after `anchor`. The multipliers' stiffness is set to match.

        With E the mean of the rows' inverse matrices, the Hessian is about E x B' outer B + outer x B'EB for factors B,
        and E for the offsets. Those are nearly diagonal in the eigenvectors of E and the principal axes of B.
        """
        (_, factors, level), design, penalty = self.parts(unknowns), self.point.design, self.problem.penalty
        weights = self.anchors
        ridge, seen = swept.ridge_sum / design.long, np.sqrt(design.counts[design.long :] / design.long)[:, None]
        plain = factors / np.sqrt(self.charges)
        sizes, basis = np.linalg.eigh(seen * (plain @ plain.T / ridge + self.shared) * seen.T)
        free = 1 / (1 + np.maximum(sizes, 0))
        turned = basis.T @ (seen * plain)
        axes = np.eye(len(self.charges) + 1)
        if self.problem.direction_weights is None:
            axes[1:, 1:] = np.linalg.eigh(turned.T @ turned)[1]
        basis, plain, turned = basis / seen, plain @ axes[1:, 1:], turned @ axes[1:, 1:]
        along_basis, along_axes = (np.abs(np.einsum("jk,jk->k", v, swept.outer @ v)) for v in (basis, plain))
        data = (np.outer(free, along_axes) + np.outer(along_basis, free @ np.square(turned))) / (ridge * self.charges)
        norm = np.outer((weights + self.problem.sets[1].centre) / 2 @ np.square(basis), self.charges) * penalty / level
        by_offset = bool(self.shared) / (design.long * free + self.offset_ridge * np.square(basis).sum(axis=0))
        inverse = np.column_stack([by_offset, 1 / (data + norm)])
        by_level = self.moving / (penalty * level * self.mass)

        def solve(tables: Array) -> Array:
            return np.asarray(basis @ (basis.T @ tables @ axes * inverse) @ axes.T)

        own, held, yielded = self.problem.sets[1], np.zeros((0, inverse.size)), np.zeros((0, inverse.size))
        if own.shape == workspace.BOX:  # Woodbury's formula, for the curvature that the weights add
            slopes = np.zeros((len(weights), *inverse.shape))
            slopes[*np.diag_indices(len(weights)), 1:] = 2 * factors * self.charges / level
            yielded, slopes = solve(slopes).reshape(len(weights), -1), slopes.reshape(len(weights), -1)
            give = yielded @ slopes.T
            self.stiffness = 2 * _STIFFNESS / (penalty * max(give.diagonal().mean(), 1e-12 / penalty))
            inside = ((weights > own.low) & (weights < own.high)).astype(float)
            added = (np.diag(inside) - np.outer(inside, inside) / max(inside.sum(), 1)) * penalty * self.stiffness / 2
            held = np.linalg.solve(np.eye(len(give)) + added @ give, added) @ yielded

        def precondition(vector: Array) -> Array:
            table = solve(vector[:-1].reshape(inverse.shape)).ravel() - (held @ vector[:-1]) @ yielded
            return np.append(table, by_level * vector[-1])

        return precondition

    def write(self, unknowns: Array) -> None:
        """Give the point these unknowns, and the rows and weights that their sweep, which was the last, found."""
        (offsets, factors, level), point = self.parts(unknowns), self.point
        short, width = point.sides[1], point.x.shape[1]
        weights, short_level = self.weights(self.lengths(unknowns))
        if self.problem.turnable:  # to the principal axes, strongest first, as the usual descent leaves them
            factors = factors @ np.linalg.eigh(factors.T * weights @ factors)[1][:, ::-1]
        table = aligned_zeros((len(factors) + 1, width), float)
        table[:-1, point.columns] = factors / self.charges * math.sqrt(level)

        def part(groups: slice) -> None:
            span, space = (groups.start, groups.stop), aligned_zeros(((width + 2) * LANES,), float)
            rows.recover_rows(self.batches, self.solved, *span, table, self.shared, space, point.x)

        self._over_groups(part)
        point.factors[short] = factors / math.sqrt(level)
        if point.first:
            point.x[short, 1] = offsets
        if self.moving:
            ridges, solved = self.solved.ridges, self.solved
            inside = np.where(ridges < solved.high, ridges / (self.problem.penalty * level), self.high)
            point.weights[self.rows] = np.where(ridges > solved.low, inside, self.low)[self.real]
        point.weights[short] = weights
        point.moved((level, short_level))

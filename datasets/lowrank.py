"""True matrices of low rank, held as factors."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

import numpy as np

from ..methods.kernels.arrays import Array
from ..methods.support.checks import Count, checked, interval
from ..methods.support.errors import InputError

Factors = Literal["gaussian", "sphere", "uniform", "signs", "hard"]
Condition = Annotated[float, interval(1)]

_BLOCK = 1 << 18


@dataclass(frozen=True, kw_only=True, eq=False)
class LowRank:
    """The matrix `row_factors @ col_factors.T`."""

    row_factors: Array
    col_factors: Array

    @classmethod
    def draw(cls, shape: tuple[int, int], rank: int, rng: np.random.Generator, factors: str = "gaussian") -> Self:
        """A random matrix. `factors` is one of:

        gaussian: normal factors, scaled so that entries have variance 1.
        sphere: each row of both factors is uniform on the unit sphere, so the max norm is at most 1.
        uniform: factors uniform on [-1/2, 1/2].
        signs: each row is one of `rank` patterns of -1 and +1, so every entry is a margin of 1 away from zero.
        hard: the signs over sqrt(rank). Their max norm is at most 1, and at some rank they are hardest in that ball.
        """
        factors, rank = checked("factors", factors, Factors), checked("rank", rank, Count)
        if rank > min(shape):
            raise InputError(f"a {shape[0]} x {shape[1]} matrix cannot have rank {rank}")
        sides: list[Array]
        if factors in ("signs", "hard"):
            patterns = np.eye(rank)[rng.permutation(shape[0]) % rank] * rng.choice([-1.0, 1.0], (shape[0], 1))
            patterns /= math.sqrt(rank) if factors == "hard" else 1
            sides = [patterns, rng.choice([-1.0, 1.0], (shape[1], rank))]
        elif factors == "uniform":
            sides = [rng.uniform(-0.5, 0.5, (size, rank)) for size in shape]
        else:
            sides = [rng.standard_normal((size, rank)) for size in shape]
            for side in sides:
                side /= np.linalg.norm(side, axis=1, keepdims=True) if factors == "sphere" else rank**0.25
        return cls(row_factors=sides[0], col_factors=sides[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_factors), len(self.col_factors)

    def at(self, rows: Array, cols: Array) -> Array:
        """The entries at these positions."""
        entries = np.empty(len(rows))
        for part in chunks(len(rows), _BLOCK // self.row_factors.shape[1] + 1):
            left, right = self.row_factors.take(rows[part], axis=0), self.col_factors.take(cols[part], axis=0)
            np.einsum("ek,ek->e", left, right, out=entries[part])
        return entries

    def dense(self) -> Array:
        """The whole matrix."""
        return np.asarray(self.row_factors @ self.col_factors.T)

    def mean_square(self) -> float:
        """Of all entries. Triangular factors keep the precision that Gram matrices would lose where terms cancel."""
        core = _triangle(self.row_factors) @ _triangle(self.col_factors).T
        return float(np.vdot(core, core)) / math.prod(self.shape)

    def conditioned(self, condition: float) -> Self:
        """With the same row and column spaces, and entries of mean square 1.

        The singular values are evenly spaced in the logarithm, and the largest is `condition` times the smallest.
        """
        rank = self.row_factors.shape[1]
        if checked("condition", condition, Condition) > 1 and rank == 1:
            raise InputError(f"a matrix of rank 1 has condition number 1, not {condition:g}")
        values = np.geomspace(1, 1 / condition, rank)
        values *= math.sqrt(math.prod(self.shape)) / np.linalg.norm(values)
        left, right = (np.linalg.qr(side).Q * np.sqrt(values) for side in (self.row_factors, self.col_factors))
        return replace(self, row_factors=left, col_factors=right)

    def scaled(self, factor: float) -> Self:
        """With every entry multiplied by `factor`."""
        return replace(self, row_factors=self.row_factors * factor)

    def bounded(self, gamma: float) -> Self:
        """Scaled so that the largest entry, in absolute value, is `gamma`."""
        parts = chunks(self.shape[0], _BLOCK // self.shape[1] + 1)
        return self.scaled(gamma / max(np.abs(self.row_factors[part] @ self.col_factors.T).max() for part in parts))


def _triangle(factors: Array) -> Array:
    """The R of a QR decomposition, found a block of rows at a time."""
    triangle = factors[:0]
    for part in chunks(len(factors), 1 << 14):
        triangle = np.linalg.qr(np.vstack([triangle, factors[part]]), mode="r")
    return triangle


def chunks(length: int, step: int = _BLOCK) -> Iterator[slice]:
    """Slices that cover `length` entries, so that temporary arrays stay small."""
    return (slice(start, min(start + step, length)) for start in range(0, length, step))

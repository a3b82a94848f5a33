"""True matrices of low rank, held as factors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ..methods.kernels.arrays import Array
from ..methods.support.checks import Count, checked
from ..methods.support.errors import InputError

Factors = Literal["gaussian", "sphere", "uniform", "signs"]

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
        """
        factors, rank = checked("factors", factors, Factors), checked("rank", rank, Count)
        if rank > min(shape):
            raise InputError(f"a {shape[0]} x {shape[1]} matrix cannot have rank {rank}")
        sides: list[Array]
        if factors == "signs":
            patterns = np.eye(rank)[rng.permutation(shape[0]) % rank] * rng.choice([-1.0, 1.0], (shape[0], 1))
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

    def scaled(self, factor: float) -> Self:
        """With every entry multiplied by `factor`."""
        return replace(self, row_factors=self.row_factors * factor)

    def bounded(self, gamma: float) -> Self:
        """Scaled so that the largest entry, in absolute value, is `gamma`."""
        parts = chunks(self.shape[0], _BLOCK // self.shape[1] + 1)
        return self.scaled(gamma / max(np.abs(self.row_factors[part] @ self.col_factors.T).max() for part in parts))


def chunks(length: int, step: int = _BLOCK) -> Iterator[slice]:
    """Slices that cover `length` entries, so that temporary arrays stay small."""
    return (slice(start, min(start + step, length)) for start in range(0, length, step))

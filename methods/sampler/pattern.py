"""Features of the pattern of observed cells: who rated what says much about how they rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.arrays import Array

_POWER_STEPS = 2
_DEPENDENT = 1e-5
"""The share of its squared length that must be left of a feature once the others are taken out."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Features:
    """An orthonormal `basis` over one side's rows, and how to extend it to any other row.

    A row that has seen the c columns J has the features
    `constant + log(1 + c) * by_count + sum of by_column[J] / sqrt(c)`.
    """

    basis: Array
    constant: Array
    by_count: Array
    by_column: Array

    @classmethod
    def of(cls, pattern: Any, size: int, rng: np.random.Generator) -> Features:
        """A constant, the log of the count, and `size` leading left singular vectors of a sparse matrix of ones.

        Its rows are scaled by one over the root of their counts.
        """
        counts = np.asarray(pattern.sum(axis=1), float)[:, None]
        scales = (counts**-0.5).astype(np.float32)
        right = rng.standard_normal((pattern.shape[1], size), np.float32)
        for _ in range(_POWER_STEPS):
            right = _orthonormal(pattern.T @ (pattern @ right * scales**2))
        left = pattern @ right * scales
        turn = np.linalg.eigh(_gram(left))[1][:, ::-1]
        raw = np.c_[np.ones(len(left)), np.log1p(counts), left @ turn]
        mix = _gram_schmidt(raw.T @ raw)
        basis = (raw @ mix).astype(np.float32)
        return cls(basis=basis, constant=mix[0], by_count=mix[1], by_column=right @ (turn @ mix[2:]).astype(np.float32))

    @classmethod
    def level(cls, rows: int, cols: int) -> Features:
        """The constant alone."""
        constant = np.full(1, rows**-0.5)
        basis = np.tile(constant.astype(np.float32), (rows, 1))
        return cls(basis=basis, constant=constant, by_count=np.zeros(1), by_column=np.zeros((cols, 1)))


def _gram(vectors: Array) -> Array:
    return np.asarray(vectors.T @ vectors, float)


def _orthonormal(vectors: Array) -> Array:
    """A basis of their span. QR, since their lengths along it are too far apart for a Gram matrix in float32."""
    return np.asarray(np.linalg.qr(vectors)[0])


def _gram_schmidt(gram: Array) -> Array:
    """The mixtures of some vectors that are orthonormal, taken in order. A vector that adds nothing is left out."""
    mix = np.zeros((len(gram), 0))
    for index, unit in enumerate(np.eye(len(gram))):
        along = gram[index] @ mix
        if (rest := gram[index, index] - along @ along) > _DEPENDENT * max(gram[index, index], 1):
            mix = np.c_[mix, (unit - mix @ along) / np.sqrt(rest)]
    return mix

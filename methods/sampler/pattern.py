"""Features of the pattern of observed cells: who rated what says much about how they rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.arrays import Array

_POWER_STEPS = 2
_BLOCK = 4096
"""Rows that are held in double precision at a time."""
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
            left = pattern @ right
            left *= scales**2
            right = _spread_out(pattern.T @ left)
        left = pattern @ right
        left *= scales
        spans = [slice(start, start + _BLOCK) for start in range(0, len(left), _BLOCK)]

        def raw(span: slice) -> Array:
            return np.column_stack([np.ones_like(counts[span]), np.log1p(counts[span]), left[span]])

        gram, turn = np.sum([block.T @ block for block in map(raw, spans)], axis=0), np.eye(size + 2)
        turn[2:, 2:] = np.linalg.eigh(gram[2:, 2:])[1][:, ::-1]
        mix = turn @ _gram_schmidt(turn.T @ gram @ turn)
        basis = np.vstack([(raw(span) @ mix).astype(np.float32) for span in spans])
        return cls(basis=basis, constant=mix[0], by_count=mix[1], by_column=right @ mix[2:].astype(np.float32))

    @classmethod
    def level(cls, rows: int, cols: int) -> Features:
        """The constant alone."""
        constant = np.full(1, rows**-0.5)
        basis = np.tile(constant.astype(np.float32), (rows, 1))
        return cls(basis=basis, constant=constant, by_count=np.zeros(1), by_column=np.zeros((cols, 1)))


def _spread_out(vectors: Array) -> Array:
    """Nearly orthonormal vectors with the same span, as far as single precision resolves it."""
    values, axes = np.linalg.eigh(np.asarray(vectors.T @ vectors, float))
    return np.asarray(vectors @ (axes / np.sqrt(np.abs(values) + 1e-7 * values.max(initial=0))).astype(np.float32))


def _gram_schmidt(gram: Array) -> Array:
    """The mixtures of some vectors that are orthonormal, taken in order. A vector that adds nothing is left out."""
    mixes, found = np.zeros_like(gram), 0
    for index, unit in enumerate(np.eye(len(gram))):
        along = mixes[:found] @ gram[index]
        if (rest := gram[index, index] - along @ along) > _DEPENDENT * max(gram[index, index], 1):
            mixes[found], found = (unit - along @ mixes[:found]) / np.sqrt(rest), found + 1
    return mixes[:found].T

"""Features of the pattern of observed cells: who rated what says much about how they rate."""

from dataclasses import dataclass

import numpy as np

from ..kernels import products
from ..kernels.arrays import LANES, Array, aligned_zeros
from ..solver.design import Design
from ..support.memory import require_memory
from ..support.threads import ThreadPool

_PATTERN_POWER = 1 / 3
"""An observed cell counts as 1 over its row's count times its column's, to this power."""
COUNT_POWER = 1 / 2
"""A row's features are sums over its cells, divided by this power of their number, so that chance moves all alike."""
_POWER_STEPS = 2
_BLOCK = 2048
"""Rows that are held in double precision at a time."""
_DEPENDENT = 1e-5
"""The share of its squared length that must be left of a feature once the others are taken out."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Features:
    """An orthonormal `basis` over one side's rows, and how to extend it to any other row.

    A row that has seen the c columns J has the features
    `[1, log(1 + c), sum of (sources * scales)[J] / c^COUNT_POWER] @ mix`.
    """

    basis: Array
    sources: Array
    scales: Array
    mix: Array


def features(design: Design, size: int | None, rng: np.random.Generator, pool: ThreadPool) -> list[Features]:
    """For the long and the short side: a constant, the log of the count, and about `size` leading singular vectors of
    the scaled pattern. With None, the constant alone.
    """
    pattern = _Pattern(design, pool)
    if size is None:
        return [pattern.level(side) for side in (0, 1)]
    require_memory(8 * size * len(design.counts), "the features of the pattern", "set pattern to false")
    vectors = rng.standard_normal((design.short, size), np.float32)
    for _ in range(_POWER_STEPS):
        vectors = _spread_out(pattern.times(1, pattern.times(0, vectors)))
    long = pattern.features(0, vectors)
    return [long, pattern.features(1, long.basis)]


class _Pattern:
    """The sparse matrix of the observed cells, scaled by `_PATTERN_POWER`."""

    def __init__(self, design: Design, pool: ThreadPool) -> None:
        cells, self.pool = design.cells(np.float32), pool
        self.cells = cells._replace(slopes=np.ones(len(cells.values), np.float32))
        self.counts = np.split(design.counts.astype(float), [design.long])
        self.scales = [(side**-_PATTERN_POWER).astype(np.float32)[:, None] for side in self.counts]

    def times(self, side: int, vectors: Array) -> Array:
        """The product with vectors over the other side, which is vectors over this one."""
        cells, (scales, their_scales) = self.cells, (self.scales[side], self.scales[1 - side])
        result = np.empty((len(scales), vectors.shape[1]), np.float32)

        def strip(span: slice) -> None:
            given, width = aligned_zeros((len(vectors), LANES), np.float32), span.stop - span.start
            np.multiply(vectors[:, span], their_scales, out=given[:, :width])
            sums = aligned_zeros((cells.copies if side else 1, len(scales), LANES), np.float32)
            if side:
                products.scatter(cells, 0, cells.blocks, given, np.ones(len(given), np.float32), sums)
            else:
                products.gather(cells, 0, cells.blocks, given, sums[0])
            np.multiply(sums.sum(axis=0)[:, :width], scales, out=result[:, span])

        self.pool.ranges(strip, vectors.shape[1], LANES)
        return result

    def features(self, side: int, sources: Array) -> Features:
        """From the product with `sources`, strongest direction first."""
        counts, sums = self.counts[side], self.times(side, sources)
        sums *= (counts ** (_PATTERN_POWER - COUNT_POWER)).astype(np.float32)[:, None]

        def raw(span: slice) -> Array:
            return np.column_stack([np.ones_like(counts[span]), np.log1p(counts[span]), sums[span]])

        def square(span: slice) -> Array:
            return np.asarray((block := raw(span)).T @ block)

        gram, turn = np.sum(self.pool.ranges(square, len(sums), _BLOCK), axis=0), np.eye(2 + sums.shape[1])
        turn[2:, 2:] = np.linalg.eigh(gram[2:, 2:])[1][:, ::-1]
        mix = turn @ _gram_schmidt(turn.T @ gram @ turn)
        basis = np.empty((len(sums), mix.shape[1]), np.float32)
        self.pool.ranges(lambda span: np.copyto(basis[span], raw(span) @ mix), len(sums), _BLOCK)
        return Features(basis=basis, sources=sources, scales=self.scales[1 - side], mix=mix)

    def level(self, side: int) -> Features:
        """The constant alone."""
        rows, scales = len(self.counts[side]), self.scales[1 - side]
        basis, mix = np.full((rows, 1), rows**-0.5, np.float32), np.array([[rows**-0.5], [0]])
        return Features(basis=basis, sources=scales[:, :0], scales=scales, mix=mix)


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

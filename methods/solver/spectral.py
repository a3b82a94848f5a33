"""Bounds on the largest singular value of diag(r)^-1/2 G diag(c)^-1/2, for the sparse gradient G."""

import math
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from ..kernels import products
from ..kernels.arrays import LANES, Array, aligned_zeros, padded
from .iterate import Iterate

FAILURE_PROBABILITY = 1e-9
_CHI_SQUARED_QUANTILE = 0.5823
"""A chi-squared variable with `LANES` degrees of freedom is below this with less than `FAILURE_PROBABILITY`."""

DENSE_UP_TO = 256
_MOST_STEPS, _MOST_DEFLATED_REPORTS = 2000, 20
_WORTH_THREADS = 200_000
"""The cells from which a product is shared out."""


class Gram:
    """M = H'H on the short side, where H is the weighted gradient."""

    def __init__(self, point: Iterate, weights: Array) -> None:
        self.pool, self.size, dtype = point.pool, point.design.short, point.x.dtype
        self.parts = [cells for cells in (point.work.observed, point.work.bounded) if cells.blocks]
        long, short = (weights[side] for side in point.sides)
        self.unit = 1 / float(long.mean() * short.mean())
        self.row_scales = (long.mean() / long).astype(dtype)
        self.col_scales = np.sqrt(short.mean() / short)[:, None]
        self.left, self.right = (aligned_zeros((len(side), LANES), dtype) for side in (long, short))
        self.rights = aligned_zeros((self.parts[0].copies, *self.right.shape), dtype)
        self.rounding = 1 + (64 + math.sqrt(point.design.counts.max())) * float(np.finfo(dtype).eps)

    def _over_blocks(self, product: Callable[..., None], *arrays: Array) -> None:
        def some(blocks: slice) -> None:
            for cells in self.parts:
                product(cells, blocks.start, blocks.stop, *arrays)

        blocks = self.parts[0].blocks
        if len(self.parts[0].cols) > _WORTH_THREADS:
            self.pool.ranges(some, blocks, -(-blocks // self.pool.size))
        else:
            some(slice(0, blocks))

    def _gather(self, vectors: Array) -> None:
        np.multiply(vectors, self.col_scales, out=self.right, casting="same_kind")
        self.left.fill(0)
        self._over_blocks(products.gather, self.right, self.left)

    def images(self, vectors: Array) -> Array:
        """H vectors, for `LANES` vectors."""
        self._gather(vectors)
        return np.asarray(self.left * np.sqrt(self.row_scales * self.unit)[:, None])

    def times(self, vectors: Array) -> Array:
        """M vectors / unit, for `LANES` vectors."""
        self._gather(vectors)
        self.rights.fill(0)
        self._over_blocks(products.scatter, self.left, self.row_scales, self.rights)
        return np.asarray(self.rights.sum(axis=0) * self.col_scales)

    def filtered(self, vectors: Array, edge: float, degree: int) -> Array:
        """A Chebyshev polynomial of M times `LANES` vectors. It favours the singular values above `edge`."""
        scale = 2 * self.unit / edge**2
        before, vectors = vectors, scale * self.times(vectors) - vectors
        for _ in range(degree - 1):
            before, vectors = vectors, 2 * (scale * self.times(vectors) - vectors) - before
        return vectors

    def bounds(self, rng: np.random.Generator) -> Iterator[tuple[float, float]]:
        """Ever closer lower and upper bounds on the singular value."""
        for low, high in self._dense() if self.size <= DENSE_UP_TO else self._lanczos(self.times, rng):
            yield math.sqrt(abs(low) * self.unit), math.sqrt(abs(high) * self.unit) * self.rounding

    def is_under(self, sigma: float, leading: Array, rng: np.random.Generator) -> bool:
        """True only if the singular value is under `sigma`. This is quick if `leading` spans all vectors near the top.

        In a basis that starts with them, M = [A R'; R C] is under t just if A is, and C + R (t - A)^-1 R' is too. The
        cluster at the top, which Lanczos needs a hundred steps to resolve, is then all in the small matrix A.
        """
        top, leading = (sigma / self.rounding) ** 2 / self.unit, leading.astype(float)
        try:
            basis = leading @ np.linalg.inv(np.linalg.cholesky(leading.T @ leading, upper=True))
            inner = basis.T @ (images := self._times_any(basis))
            room = np.linalg.cholesky(top * np.eye(len(inner)) - (inner + inner.T) / 2, upper=True)
        except np.linalg.LinAlgError:
            return False
        if np.abs(basis.T @ basis - np.eye(len(inner))).max(initial=0) > 1e-12:
            return False
        coupling = (images - basis @ inner) @ np.linalg.inv(room)

        def complement(vectors: Array) -> Array:
            product = self.times(vectors - basis @ (basis.T @ vectors))
            return np.asarray(product - basis @ (basis.T @ product) + coupling @ (coupling.T @ vectors))

        for low, high in islice(self._lanczos(complement, rng), _MOST_DEFLATED_REPORTS):
            if not low <= top <= high * self.rounding**2:
                return high * self.rounding**2 < top
        return False

    def _times_any(self, vectors: Array) -> Array:
        """As `times`, for any number of vectors."""
        whole = np.zeros((self.size, padded(vectors.shape[1])))
        whole[:, : vectors.shape[1]] = vectors
        for first in range(0, whole.shape[1], LANES):
            whole[:, first : first + LANES] = self.times(whole[:, first : first + LANES])
        return whole[:, : vectors.shape[1]]

    def _dense(self) -> Iterator[tuple[float, float]]:
        top = float(np.linalg.eigvalsh(self._times_any(np.eye(self.size)))[-1])
        yield top, top

    def _lanczos(self, times: Callable[[Array], Array], rng: np.random.Generator) -> Iterator[tuple[float, float]]:
        """`LANES` independent Lanczos runs from Gaussian starts z.

        Ritz values bound the top eigenvalue t from below only. But the Lanczos polynomials p_j are orthonormal, so the
        start's component along the top eigenvector v obeys (z . v)^2 <= |z|^2 / sum_j p_j(t)^2, which falls as t grows.
        Summed over the runs the left side is chi-squared, and hardly ever small: that bounds t from above, however the
        top of the spectrum clusters.
        """
        vectors, before = rng.standard_normal((self.size, LANES)), np.zeros((self.size, LANES))
        start_lengths = np.einsum("ik,ik->k", vectors, vectors)
        vectors /= np.sqrt(start_lengths)
        diagonal, off_diagonal = np.zeros((2, _MOST_STEPS, LANES))
        report = 4
        for step in range(_MOST_STEPS):
            following = times(vectors)
            products.lanczos_step(following, vectors, before, diagonal, off_diagonal, step)
            before, vectors = vectors, following
            if step + 1 == report:
                report += max(2, report // 8)
                runs = diagonal[: step + 1], off_diagonal[: step + 1], start_lengths
                yield (
                    products.first_point_beyond(*runs, math.inf),
                    products.first_point_beyond(*runs, _CHI_SQUARED_QUANTILE),
                )

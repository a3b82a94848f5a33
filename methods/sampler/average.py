"""The mean of many products of factors, held as one product."""

from typing import Any

import numpy as np

from ..kernels.arrays import Array
from ..solver.singular import singular_turns
from .chain import Chain

_SMALL = 1 << 18
"""Entries of the factors, up to which double precision costs nothing to speak of."""


class Average:
    """The posterior mean of the matrix. Each side has one more row, for an id with no observations.

    The mean of the products is cut to `rank` directions as it grows, by a singular value decomposition that weights
    rows by their counts. The product of the mean factors would lose what a slow turning of the factors averages away.
    """

    def __init__(self, chain: Chain, rank: int, precise: bool) -> None:
        self.chain, self.rank, self.count = chain, rank, 0
        self.dtype: Any = np.float64 if precise or chain.x.size <= _SMALL else np.float32
        counts = [chain.design.counts[rows] for rows in chain.sides]
        counts = [np.append(side, np.count_nonzero(side == 1) + 1) for side in counts]  # new ids come about that often
        self._roots = [np.sqrt(side / side.sum()).astype(self.dtype)[:, None] for side in counts]
        self._offsets = [np.zeros(len(side)) for side in counts]
        self._factors: list[Array] = [np.zeros((len(side), 0), self.dtype) for side in counts]

    def add(self, x: Array, unseen: list[Array]) -> None:
        """Take in one point of the chain, and the two sides' rows for unseen ids."""
        chain, self.count = self.chain, self.count + 1

        def joined(side: int) -> Array:
            rows = np.vstack([x[chain.sides[side]], unseen[side]], dtype=self.dtype)
            self._offsets[side] += rows[:, side]
            return np.hstack([self._factors[side], rows[:, chain.columns] * self._roots[side]])

        self._factors = self._strongest(chain.each(joined, (0, 1)))

    def sides(self) -> list[Array]:
        """For each side, the offsets and then the factors."""
        return [
            np.hstack([offsets[:, None] / self.count, factors / (roots * self.count**0.5)], dtype=self.dtype)
            for offsets, factors, roots in zip(self._offsets, self._factors, self._roots, strict=True)
        ]

    def cut(self, sides: list[Array]) -> list[Array]:
        """Offsets and factors, as `sides` gives them, with at most `rank` directions and in double precision."""
        strongest = self._strongest([side[:, 1:] * roots for side, roots in zip(sides, self._roots, strict=True)])
        return [
            np.hstack([side[:, :1], factors / roots], dtype=float)
            for side, factors, roots in zip(sides, strongest, self._roots, strict=True)
        ]

    def _strongest(self, factors: list[Array]) -> list[Array]:
        left, right = self.chain.each(lambda side: np.asarray(side.T @ side, float), factors)
        turns = singular_turns(left, right, self.rank)
        return self.chain.each(lambda side: factors[side] @ turns[side].astype(self.dtype), (0, 1))

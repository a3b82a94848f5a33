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

    The mean of the products is cut to the chain's rank as it grows, by a singular value decomposition that weights
    rows by their counts. The product of the mean factors would lose what a slow turning of the factors averages away.
    """

    def __init__(self, chain: Chain, precise: bool) -> None:
        self.chain, self.count = chain, 0
        self.dtype: Any = np.float64 if precise or chain.x.size <= _SMALL else np.float32
        counts = [np.append(chain.design.counts[rows], 1) for rows in chain.sides]
        self._roots = [np.sqrt(side / side.sum()).astype(self.dtype)[:, None] for side in counts]
        self._offsets = [np.zeros(len(side)) for side in counts]
        self._factors: list[Array] = [np.zeros((len(side), 0), self.dtype) for side in counts]

    def add(self, x: Array, unseen: list[Array]) -> None:
        """Take in one point of the chain, and the two sides' rows for unseen ids."""
        chain, self.count = self.chain, self.count + 1

        def joined(side: int) -> tuple[Array, Array]:
            rows = np.vstack([x[chain.sides[side]], unseen[side]], dtype=self.dtype)
            self._offsets[side] += rows[:, side]
            both = np.hstack([self._factors[side], rows[:, chain.columns] * self._roots[side]])
            return both, np.asarray(both.T @ both, float)

        (left, left_gram), (right, right_gram) = chain.each(joined, (0, 1))
        turns = singular_turns(left_gram, right_gram, chain.rank)
        self._factors = chain.each(lambda side: (left, right)[side] @ turns[side].astype(self.dtype), (0, 1))

    def sides(self) -> list[Array]:
        """For each side, the offsets and then the factors."""
        return [
            np.c_[offsets / self.count, factors / (roots * np.sqrt(self.count))]
            for offsets, factors, roots in zip(self._offsets, self._factors, self._roots, strict=True)
        ]

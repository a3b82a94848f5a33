"""Distributions over a matrix's cells, and samples from them that never need an array of the matrix's size."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from ..methods.kernels.arrays import Array
from ..methods.support.checks import Count, NonNegative, at_least, checked
from ..methods.support.errors import InputError
from .lowrank import chunks

MinCount = Annotated[int, at_least(0)]

_BATCH = 1 << 20
_DENSE = 4
"""A sample of more than one cell in this many may as well rank all the cells."""
_REDRAWS, _REDRAWN_CELLS = 100, 10_000_000
"""The most samples, and the most cells in all, that are drawn in search of one that covers every row and column."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Sampling:
    """Cell (i, j) has probability `sum over k of row_shares[k, i] * col_shares[k, j]`.

    It is a mixture of product distributions. Each row of `col_shares` sums to 1, and so does all of `row_shares`.
    """

    row_shares: Array
    col_shares: Array

    @classmethod
    def uniform(cls, shape: tuple[int, int]) -> Self:
        """Every cell is as likely as any other."""
        return cls.skewed(shape, 0)

    @classmethod
    def skewed(cls, shape: tuple[int, int], skew: float = 1.0) -> Self:
        """The i-th row, and the i-th column, has a weight of i ** -skew."""
        checked("skew", skew, NonNegative)
        rows, cols = (np.arange(1.0, checked("each side", size, Count) + 1) ** -skew for size in shape)
        return cls(row_shares=rows[None] / rows.sum(), col_shares=cols[None] / cols.sum())

    @classmethod
    def two_blocks(cls, shape: tuple[int, int], small: tuple[int, int], share: float = 0.5) -> Self:
        """`share` of the mass is uniform on the top-left block of shape `small`, the rest on the block opposite."""
        if not all(0 < part < size for part, size in zip(small, shape, strict=True)) or not 0 < share < 1:
            raise InputError(f"the small block {small} must lie inside {shape}, and its share {share} inside (0, 1)")
        inside = [np.arange(size) < part for part, size in zip(small, shape, strict=True)]
        rows, cols = (np.array([mask / mask.sum(), ~mask / (~mask).sum()]) for mask in inside)
        return cls(row_shares=rows * [[share], [1 - share]], col_shares=cols)

    @property
    def shape(self) -> tuple[int, int]:
        return self.row_shares.shape[1], self.col_shares.shape[1]

    @property
    def row_marginals(self) -> Array:
        """The probability of each row."""
        return np.asarray(self.row_shares.sum(axis=0))

    @property
    def col_marginals(self) -> Array:
        """The probability of each column."""
        return np.asarray(self.row_shares.sum(axis=1) @ self.col_shares)

    def probabilities(self) -> Array:
        """The probability of each cell, as a matrix."""
        return np.asarray(self.row_shares.T @ self.col_shares)

    def draw(
        self, size: int, rng: np.random.Generator, replace: bool = False, min_count: int = 0
    ) -> tuple[Array, Array]:
        """The rows and columns of `size` cells, sorted by row and then column.

        Without replacement these are the first `size` distinct cells of an independent stream. Likely cells can then
        come only once, so under heavy skew the sample's marginals are flatter than the true ones.

        A sample that has fewer than `min_count` cells in some row or column is drawn again, up to 100 times. If the
        last falls short too, cells are moved into those rows and columns from ones that have some to spare.
        """
        size, min_count = checked("the sample's size", size, Count), checked("min_count", min_count, MinCount)
        if not min_count:
            return self._draw(size, rng, replace)
        if size < (needed := min_count * max(self.shape)):
            raise InputError(f"min_count={min_count} takes at least {needed:,} observations, and the size is {size:,}")
        for _ in range(min(_REDRAWS, _REDRAWN_CELLS // size + 1)):
            rows, cols = cells = self._draw(size, rng, replace)
            counts = (np.bincount(side, minlength=length) for side, length in zip(cells, self.shape, strict=True))
            if all(each.min() >= min_count for each in counts):
                return cells
        if len(self.col_shares) > 1:
            raise InputError(f"no sample of these blocks has min_count={min_count} cells in each row and column")
        _top_up(rows, cols, self.shape, min_count, rng, replace)
        _top_up(cols, rows, self.shape[::-1], min_count, rng, replace)
        order = np.lexsort((cols, rows))
        return rows[order], cols[order]

    def _draw(self, size: int, rng: np.random.Generator, replace: bool) -> tuple[Array, Array]:
        keys = np.empty(size, np.int64)
        if replace:
            self._fill(keys, rng)
        elif self.shape[0] * self.shape[1] <= max(_DENSE * size, 1 << 16):
            keys[:] = self._earliest(size, rng)
        else:
            self._fill_distinct(keys, rng)
        keys.sort()
        rows, cols = np.empty(size, np.int32), np.empty(size, np.int32)
        for part in chunks(size):
            rows[part], cols[part] = np.divmod(keys[part], self.shape[1])
        return rows, cols

    def _fill(self, keys: Array, rng: np.random.Generator) -> None:
        """Independent draws, in no useful order, as row * columns + column."""
        for part in chunks(len(keys), 4 * _BATCH):
            batch, start = keys[part], 0
            counts = rng.multinomial(len(batch), self.row_shares.ravel()).reshape(self.row_shares.shape)
            for row_counts, col_shares in zip(counts, self.col_shares, strict=True):
                size = int(row_counts.sum())
                cols = np.repeat(np.arange(self.shape[1]), rng.multinomial(size, col_shares))
                rng.shuffle(cols)
                batch[start : start + size] = np.repeat(np.arange(self.shape[0]) * self.shape[1], row_counts) + cols
                start += size

    def _earliest(self, size: int, rng: np.random.Generator) -> Array:
        """In a stream, each cell first arrives after an exponential wait whose rate is its probability."""
        waits = self.probabilities().ravel()
        if size > (possible := np.count_nonzero(waits)):
            raise InputError(f"{size:,} distinct cells cannot be drawn from {possible:,}; sample with replacement")
        for part in chunks(len(waits)):
            waits[part] /= -rng.standard_exponential(part.stop - part.start)
        return np.argpartition(waits, size - 1)[:size]

    def _fill_distinct(self, keys: Array, rng: np.random.Generator) -> None:
        """`keys[:held]` are the sorted cells so far. Each round draws more, and keeps the new ones."""
        held, drawn, rate = 0, 0, 1.0
        while missing := len(keys) - held:
            if drawn > 50 * len(keys) + 16 * _BATCH:
                raise InputError(
                    f"the sampling is too concentrated to give {len(keys):,} distinct cells; sample with replacement"
                )
            # A large round is drawn in place. Near the end most draws may be repeats, so a small one draws extra.
            in_place = missing > _BATCH
            batch = keys[held:] if in_place else np.empty(min(int(1.2 * missing / rate) + 64, 2 * _BATCH), np.int64)
            self._fill(batch, rng)
            if in_place:
                batch.sort()
                fresh = _move_new_to_front(batch, keys[:held])
            else:
                cells, arrivals = np.unique(rng.permutation(batch), return_index=True)
                is_new = ~_among(cells, keys[:held])
                fresh = int(is_new.sum())
                keys[held : held + fresh] = np.sort(cells[is_new][np.argsort(arrivals[is_new])[:missing]])
            held, drawn, rate = min(held + fresh, len(keys)), drawn + len(batch), (fresh + 1) / len(batch)
            keys[:held].sort(kind="stable")  # two sorted runs, which this merges in linear time


def _top_up(
    rows: Array, cols: Array, shape: tuple[int, int], least: int, rng: np.random.Generator, replace: bool
) -> None:
    """Move random cells, each within its column, from rows that have more than `least` to rows that have fewer."""
    while (counts := np.bincount(rows, minlength=shape[0])).min() < least:
        targets = np.repeat(np.arange(shape[0]), np.maximum(least - counts, 0))
        by_row = np.argsort(rows + rng.random(len(rows)))
        spare = by_row[np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts) >= least]
        moved = rng.choice(spare, len(targets), replace=False)
        if not replace:  # a move to a cell that is taken waits for the next round
            keys, first = np.unique(targets * shape[1] + cols[moved], return_index=True)
            free = first[~_among(keys, np.sort(rows.astype(np.int64) * shape[1] + cols))]
            moved, targets = moved[free], targets[free]
        rows[moved] = targets


def _among(cells: Array, held: Array) -> Array:
    if not len(held):
        return np.zeros(len(cells), bool)
    return np.asarray(held.take(np.searchsorted(held, cells), mode="clip") == cells)


def _move_new_to_front(cells: Array, held: Array) -> int:
    """Keep one of each of the sorted `cells` that is not in `held`, and say how many that is."""
    kept, previous = 0, -1
    for part in chunks(len(cells)):
        block = cells[part]
        fresh = block[(np.diff(block, prepend=previous) != 0) & ~_among(block, held)]
        previous = block[-1]
        cells[kept : kept + len(fresh)] = fresh
        kept += len(fresh)
    return kept

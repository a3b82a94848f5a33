"""The bound |X_ij| <= gamma on every cell, held by multipliers on the few cells that are near it."""

import numpy as np

from ..kernels.arrays import Array
from ..kernels.sweep import Cells
from ..kernels.workspace import LENGTH
from .design import tile
from .iterate import Iterate, with_slopes

_BLOCK = 1 << 17
"""Cells of X that one thread holds at a time."""

_NEAR = 0.85
"""Cells above this share of the bound are watched."""


_FIRMNESS = 12.0, 60.0
"""The range that the bound's stiffness settles in, relative to how hard the data hold a cell."""


def _blocks(point: Iterate, factors: Array, floor: float) -> tuple[Array, Array, list[tuple[Array, int]]]:
    """Blocks of X that hold every entry above `floor`; |X_ij| <= |A_i| |B_j| rules out the rest.

    Returns the short side by falling length, its factors, and for each block its rows and how many of those it needs.
    """
    lengths = np.sqrt(np.einsum("ik,ik->i", factors, factors))
    rows, cols = (side.start + np.argsort(-lengths[side]) for side in point.sides)
    needed = np.searchsorted(-lengths[cols], -floor * (1 - 1e-5) / np.maximum(lengths[rows], 1e-30))
    blocks, start = [], 0
    while start < len(rows) and needed[start]:
        stop = start + max(_BLOCK // int(needed[start]), 8)
        blocks.append((rows[start:stop], int(needed[start])))
        start = stop
    return cols, factors[cols], blocks


def shrink_rows(point: Iterate, factors: Array, gamma: float) -> None:
    """Scale down each row of the long side just enough to meet the bound."""
    _, short, blocks = _blocks(point, factors, gamma)

    def shrink(block: tuple[Array, int]) -> None:
        entries = factors[block[0]] @ short[: block[1]].T
        factors[block[0]] *= gamma / np.abs(entries, out=entries).max(axis=1, initial=gamma, keepdims=True)

    point.pool.map(shrink, blocks)


class ActiveSet:
    """Keeps the list of cells that carry the bound, through one solve. A cell's key is row * size + column."""

    def __init__(self, point: Iterate, gamma: float) -> None:
        self.point, self.gamma, self.size = point, gamma, len(point.x)
        self.budget = len(point.design.train) + self.size * point.rank + 200_000
        self.crowding = np.zeros(self.size)
        self.firmness = 0.3

    def scan(self) -> float:
        """Find the largest cells near the bound or past it. Returns about what `shrink_rows` would now cost."""
        point, factors, gamma = self.point, self.point.factors, self.gamma
        cols, short, blocks = _blocks(point, factors, _NEAR * gamma)
        scanned, excess = sum(len(rows) * needed for rows, needed in blocks), np.zeros(self.size)

        def near(block: tuple[Array, int]) -> tuple[Array, Array]:
            rows, needed = block
            entries = factors[rows] @ short[:needed].T
            excess[rows] = np.abs(entries, out=entries).max(axis=1, initial=gamma) / gamma - 1
            found = np.flatnonzero(entries > _NEAR * gamma)
            allowed = self.budget * entries.size // scanned + len(rows)
            if len(found) > allowed:
                found = found[np.argpartition(-entries.ravel()[found], allowed)[:allowed]]
            return rows[found // needed] * self.size + cols[found % needed], entries.ravel()[found] > gamma

        found = point.pool.map(near, blocks)
        self._near, self._past = [keys for keys, _ in found], [keys[past] for keys, past in found]
        rows, cols = _positions(point.work.bounded)
        self._watched = rows * self.size + cols
        self._active = np.flatnonzero(point.work.bounded.slopes[: len(rows)])
        self._multipliers = point.work.bounded.slopes[self._active]
        # The loss pulls on a row as hard as the norm and the bound hold it back.
        held = gamma * np.bincount(rows[self._active], np.abs(self._multipliers), self.size)
        held += 0.01 * point.design.counts  # and a little even if neither has taken hold yet
        return float(excess @ (held + point.penalty * point.weights * point.by_row[LENGTH]))

    def renew(self) -> None:
        """Put the last scan's cells in force, beside those with a multiplier."""
        point, design, size = self.point, self.point.design, self.size
        held = self._watched[self._active]
        # A cell that has been near the bound tends to come back, so it stays until things calm down or room runs out.
        room = 8 * (sum(map(len, self._near)) + size) if point.progress["gain"] < 1e-3 else self.budget
        keys = np.sort(
            np.concatenate([held if len(self._watched) > min(room, self.budget) else self._watched, *self._near])
        )
        keys = keys[np.diff(keys, prepend=-1) > 0]
        multipliers = np.zeros(len(keys))
        multipliers[np.searchsorted(keys, held)] = self._multipliers

        places = np.arange(size, dtype=np.int32)
        blocks = np.concatenate([np.zeros(design.long, np.int32), design.short_blocks])
        triples = (keys // size).astype(np.int32), (keys % size).astype(np.int32), multipliers
        cells = with_slopes(tile(triples, (places, places, blocks), design.row_bounds, point.x.dtype), multipliers=True)
        cells.slopes[:] = cells.values
        give, (rows, cols) = self._give(held), _positions(cells)
        cells.values[: len(rows)] = 1 / (give[rows] + give[cols])
        point.bound(cells)

    def _give(self, held: Array) -> Array:
        """How easily each row yields to the bound: the more so the fewer observations and the more active cells it has.

        A cell's stiffness is one over its row's give plus its column's. It starts low, since the first violations are
        large. Later it rises while the multipliers lag behind the descent, and falls when it is the other way round.
        """
        progress, design = self.point.progress, self.point.design
        lagging = progress["gain"] < 0.1 and progress["bound_drift"] > 0.3 * progress["decrease"]
        least = min(1.15 * self.firmness, _FIRMNESS[0])
        self.firmness = min(max(self.firmness * (1.2 if lagging else 1 / 1.2), least), _FIRMNESS[1])
        self.crowding *= 0.7
        for active in (held, np.concatenate([held[:0], *self._past])):
            counts = np.bincount(np.concatenate(np.divmod(active, self.size)), minlength=self.size)
            self.crowding = np.maximum(self.crowding, counts)
        return np.asarray((self.crowding + 5) / (design.counts + 5) / (self.firmness * min(design.loss.curvature, 1)))


def _positions(cells: Cells) -> tuple[Array, Array]:
    rows = np.repeat(cells.segment_rows.astype(np.int64), np.diff(cells.segment_starts))
    return rows, cells.cols[: len(rows)]

"""Each row's best columns, scored and selected in one pass.

Columns come in tiles that fit the first-level cache: `tiles[t]` has `TILE` offsets, then the factors' lengths, then
the factors, transposed. A row skips a tile where Cauchy-Schwarz shows that nothing can enter its list. Every score is
summed in the same order, in float64, so equal columns tie exactly wherever they stand.
"""

import numpy as np

from .arrays import LANES, Array
from .jit import helper, inlined, kernel
from .simd import Pointer, Vector, at, load, scratch, store, total, where, zeros

TILE = 4 * LANES
"""As many columns as a word has bits."""


@kernel
def mark(starts: Array, stops: Array, seen: Array, places: Array, taken: Array) -> None:
    """Set the bit of each column that a row has seen. `taken` has a word for each tile and row."""
    for row in range(len(starts)):
        for e in range(starts[row], stops[row]):
            place = places[seen[e]]
            taken[place // TILE, row] |= np.int64(1) << (place % TILE)


@inlined
def _worse(score: float, col: int, other_score: float, other_col: int) -> bool:
    return (score < other_score) | ((score == other_score) & (col > other_col))


@helper
def _replace_worst(scores: Pointer, cols: Pointer, size: int, score: float, col: int) -> None:
    """In a heap that has its worst entry first."""
    parent, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += _worse(scores[child + 1], cols[child + 1], scores[child], cols[child])
        if not _worse(scores[child], cols[child], score, col):
            break
        scores[parent], cols[parent] = scores[child], cols[child]
        parent, child = child, 2 * child + 1
    scores[parent], cols[parent] = score, col


@inlined
def _reaching(values: Vector, least: float) -> Vector:
    return where(values < least, zeros(values), 1.0)


@kernel
def select(left: Array, lengths: Array, tiles: Array, order: Array, taken: Array, scores: Array, cols: Array) -> None:
    """Fill `scores` and `cols`, which come as -inf and -1, best first. `order` has the column at each place."""
    (rows, width), size, found = left.shape, scores.shape[1], scratch(left)
    for t in range(len(tiles)):
        tile = at(tiles, t * (width + 2) * TILE)
        for row in range(rows):
            heap, heap_cols = at(scores, row * size), at(cols, row * size)
            hopeful = zeros(left)
            for lane in range(0, TILE, LANES):
                hopeful += _reaching(load(tile, lane) + load(tile, TILE + lane) * lengths[row], heap[0])
            if total(hopeful) == 0:
                continue
            a = b = c = d = zeros(left)
            for k in range(width):
                factors, weight = at(tile, (k + 2) * TILE), left[row, k]
                a += load(factors, 0) * weight
                b += load(factors, LANES) * weight
                c += load(factors, 2 * LANES) * weight
                d += load(factors, 3 * LANES) * weight
            store(found, 0, a + load(tile, 0))
            store(found, LANES, b + load(tile, LANES))
            store(found, 2 * LANES, c + load(tile, 2 * LANES))
            store(found, 3 * LANES, d + load(tile, 3 * LANES))
            for first in range(0, TILE, LANES):
                if total(_reaching(load(found, first), heap[0])) == 0:
                    continue
                for lane in range(first, first + LANES):
                    col = order[t * TILE + lane]
                    if _worse(heap[0], heap_cols[0], found[lane], col) & ((taken[t, row] >> lane) & 1 == 0):
                        _replace_worst(heap, heap_cols, size, found[lane], col)
    for row in range(rows):
        heap, heap_cols = at(scores, row * size), at(cols, row * size)
        for last in range(size - 1, 0, -1):
            score, col = heap[last], heap_cols[last]
            heap[last], heap_cols[last] = heap[0], heap_cols[0]
            _replace_worst(heap, heap_cols, last, score, col)

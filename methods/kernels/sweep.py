"""One pass over the observed cells: the loss, and its gradient in both factors.

Both factors are rows of one array `x`, the long side's first. The cells are cut into tiles, and a tile into
segments that each lie in one row. A tile's column factors stay in cache.

A pass has one phase for each column block, and in a phase every row block works on one tile. Row blocks that meet in a
column block add to separate copies of its gradient. So every sum has one order, however many threads there are.
"""

from typing import NamedTuple

from .arrays import LANES, Array
from .jit import helper, inlined
from .losses import apply_loss
from .simd import Pointer, Vector, at, load, scratch, store, totals, zeros, zeros_2, zeros_4

type Outputs = tuple[Pointer, Pointer]
"""Where the long and the short side's gradients go. Both are indexed like `x`."""

LONGEST_SEGMENT = 256

_USUAL_WIDTH = 32
"""That of the default rank. Given as a constant, it has the compiler unroll the loops over the width."""


class Cells(NamedTuple):
    """Arrays with an element for each cell are padded by `LANES`, since kernels read whole vectors."""

    blocks: int
    """Row blocks, which is how many threads a pass can use. Tile `c * blocks + r` is column block c of row block r."""
    copies: int
    """Of the short side's gradient. Row block r adds to copy `r % copies`. Column blocks number blocks / copies."""
    base: float
    """A constant that is added to every entry."""
    tile_starts: Array
    """Each tile's first segment."""
    segment_starts: Array
    segment_rows: Array
    cols: Array
    values: Array
    slopes: Array
    """The loss's slope at the last pass that was asked to keep it."""
    anchors: Array
    """The multipliers of a loss that has them, or the cells' weights."""


@inlined
def _dots(x: Pointer, row: Pointer, width: int, cols: Pointer, size: int, entries: Pointer) -> None:
    """Entries of one row, four at a time. Up to three too many are written, for the next segment to overwrite."""
    for e in range(0, size, 4):
        b0, b1 = at(x, cols[e] * width), at(x, cols[e + 1] * width)
        b2, b3 = at(x, cols[e + 2] * width), at(x, cols[e + 3] * width)
        a = load(row, 0)
        d0, d1, d2, d3 = a * load(b0, 0), a * load(b1, 0), a * load(b2, 0), a * load(b3, 0)
        k = LANES
        while k < width:
            a = load(row, k)
            d0, d1, d2, d3 = d0 + a * load(b0, k), d1 + a * load(b1, k), d2 + a * load(b2, k), d3 + a * load(b3, k)
            k += LANES
        store(entries, e, totals(d0, d1, d2, d3))


@inlined
def _strip(
    x: Pointer, outs: Outputs, k: int, row: int, width: int, cols: Pointer, size: int, slopes: Pointer, gathered: Vector
) -> None:
    """Both gradients of one segment, over the factor columns from `k` on that `gathered` (zeros) has room for."""
    x, row_out, col_out = at(x, k), at(outs[0], k), at(outs[1], k)
    a = load(x, row, gathered)
    for e in range(size):
        col, slope = cols[e] * width, slopes[e]
        gathered += load(x, col, a) * slope
        store(col_out, col, load(col_out, col, a) + a * slope)
    store(row_out, row, load(row_out, row, a) + gathered)


@inlined
def _spread(x: Pointer, outs: Outputs, row: int, width: int, cols: Pointer, size: int, slopes: Pointer) -> None:
    k = 0
    while k + 4 * LANES <= width:
        _strip(x, outs, k, row, width, cols, size, slopes, zeros_4(x))
        k += 4 * LANES
    if k + 2 * LANES <= width:
        _strip(x, outs, k, row, width, cols, size, slopes, zeros_2(x))
        k += 2 * LANES
    if k < width:
        _strip(x, outs, k, row, width, cols, size, slopes, zeros(x))


EVERY_CELL, ACTIVE_CELLS, WEIGHTED_CELLS = -1, -2, -3
"""In place of a loss: the slope is `setting` on all cells, the value on those with a multiplier, or each cell's weight.
Given squared factors, the pass then yields the diagonal of the Hessian."""


@inlined
def _all_dots(cells: Cells, first: int, stop: int, x: Pointer, width: int, entries: Pointer) -> None:
    starts, rows = at(cells.segment_starts, 0), at(cells.segment_rows, 0)
    for s in range(first, stop):
        e = starts[s]
        _dots(x, at(x, rows[s] * width), width, at(cells.cols, e), starts[s + 1] - e, at(entries, e - starts[first]))


@inlined
def _all_spreads(cells: Cells, first: int, stop: int, x: Pointer, outs: Outputs, width: int, slopes: Pointer) -> None:
    starts, rows = at(cells.segment_starts, 0), at(cells.segment_rows, 0)
    for s in range(first, stop):
        e = starts[s]
        _spread(x, outs, rows[s] * width, width, at(cells.cols, e), starts[s + 1] - e, at(slopes, e - starts[first]))


@helper
def sweep_tile(
    cells: Cells, tile: int, x: Pointer, outs: Outputs, width: int, kind: int, setting: float, keep: bool
) -> tuple[float, float]:
    """Add one tile's gradient to `outs`, and return its loss and drift."""
    starts, buffer = at(cells.segment_starts, 0), scratch(x)
    # Segments go in batches, whose column factors are still in the first-level cache when they are read again.
    batch = min(LONGEST_SEGMENT, 4096 // width)
    loss = drift = 0.0
    first, last = cells.tile_starts[tile], cells.tile_starts[tile + 1]
    while first < last:
        origin, stop = starts[first], first + 1
        while stop < last and starts[stop + 1] - origin <= batch:
            stop += 1
        size, values, anchors = starts[stop] - origin, at(cells.values, origin), at(cells.anchors, origin)
        if kind >= 0:
            if width == _USUAL_WIDTH:
                _all_dots(cells, first, stop, x, _USUAL_WIDTH, buffer)
            else:
                _all_dots(cells, first, stop, x, width, buffer)
            sums = apply_loss(kind, setting, cells.base, buffer, values, anchors, size)
            loss, drift = loss + sums[0], drift + sums[1]
            if keep:
                kept = at(cells.slopes, origin)
                for e in range(size):
                    kept[e] = buffer[e]
        elif kind == WEIGHTED_CELLS:
            for e in range(size):
                buffer[e] = anchors[e]
        else:
            for e in range(size):
                buffer[e] = setting if kind == EVERY_CELL else values[e] if anchors[e] != 0 else 0.0
        if width == _USUAL_WIDTH:
            _all_spreads(cells, first, stop, x, outs, _USUAL_WIDTH, buffer)
        else:
            _all_spreads(cells, first, stop, x, outs, width, buffer)
        first = stop
    return loss, drift

"""Products with the sparse gradient G, and entries of the product of two factors."""

import math

from .arrays import LANES, Array
from .jit import kernel
from .simd import at, load, root, store, total, where, zeros
from .sweep import Cells


@kernel
def gather(cells: Cells, first_block: int, stop_block: int, right: Array, left: Array) -> None:
    """left += G right, over some row blocks. Both are `LANES` wide."""
    starts, cols, slopes = at(cells.segment_starts, 0), at(cells.cols, 0), at(cells.slopes, 0)
    factors = at(right, -len(left) * LANES)  # columns are numbered after the rows
    for block in range(cells.blocks // cells.copies):
        tiles = at(cells.tile_starts, block * cells.blocks)
        for s in range(tiles[first_block], tiles[stop_block]):
            even, odd = load(left, cells.segment_rows[s] * LANES), zeros(left)
            e, stop = starts[s], starts[s + 1]
            while e + 1 < stop:
                even += load(factors, cols[e] * LANES) * slopes[e]
                odd += load(factors, cols[e + 1] * LANES) * slopes[e + 1]
                e += 2
            if e < stop:
                even += load(factors, cols[e] * LANES) * slopes[e]
            store(left, cells.segment_rows[s] * LANES, even + odd)


@kernel
def scatter(cells: Cells, first_part: int, stop_part: int, left: Array, scales: Array, rights: Array) -> None:
    """Add G' diag(scales) left to the `cells.copies` arrays of `rights`, whose sum is the product.

    It has `cells.blocks` parts, each of which is one column block of one copy.
    """
    starts, cols, slopes = at(cells.segment_starts, 0), at(cells.cols, 0), at(cells.slopes, 0)
    for part in range(first_part, stop_part):
        block, copy = part // cells.copies, part % cells.copies
        factors = at(rights, (copy * rights.shape[1] - len(left)) * LANES)
        for tile in range(block * cells.blocks + copy, (block + 1) * cells.blocks, cells.copies):
            for s in range(cells.tile_starts[tile], cells.tile_starts[tile + 1]):
                row = cells.segment_rows[s]
                a = load(left, row * LANES) * scales[row]
                for e in range(starts[s], starts[s + 1]):
                    store(factors, cols[e] * LANES, load(factors, cols[e] * LANES) + a * slopes[e])


@kernel
def square_sums(cells: Cells, weights: Array, sums: Array) -> None:
    """Add to each row's and each column's sum its squared slopes, divided by the other side's weights."""
    for s in range(len(cells.segment_rows)):
        row, along = cells.segment_rows[s], 0.0
        for e in range(cells.segment_starts[s], cells.segment_starts[s + 1]):
            square = cells.slopes[e] * cells.slopes[e]
            along += square * weights[cells.cols[e]]
            sums[cells.cols[e]] += square * weights[row]
        sums[row] += along


@kernel
def entries(left: Array, right: Array, rows: Array, cols: Array, out: Array) -> None:
    """out[e] = left[rows[e]] . right[cols[e]], for padded factors."""
    width = left.shape[1]
    for e in range(len(rows)):
        dot = zeros(left)
        for k in range(0, width, LANES):
            dot += load(left, rows[e] * width + k) * load(right, cols[e] * width + k)
        out[e] = total(dot)


@kernel
def lengths(x: Array, charges: Array, out: Array) -> None:
    """out[i] = charges . x[i]^2, for padded factors."""
    width = x.shape[1]
    for row in range(len(out)):
        length = zeros(x)
        for k in range(0, width, LANES):
            length += load(x, row * width + k) * load(x, row * width + k) * load(charges, k)
        out[row] = total(length)


@kernel
def scale_rows(x: Array, marks: Array, scales: Array) -> None:
    """Multiply each row of padded factors by its scale, in the columns where `marks` is 1 and not 0."""
    width = x.shape[1]
    for row in range(len(scales)):
        for k in range(0, width, LANES):
            entry = load(x, row * width + k)
            store(x, row * width + k, where(load(marks, k) < 0.5, entry, entry * scales[row]))


@kernel
def first_point_beyond(diagonal: Array, off_diagonal: Array, start_lengths: Array, allowed: float) -> float:
    """The least t above the Ritz values of `LANES` Lanczos runs (columns) at which the sum over the runs of
    `start_length / sum of squared Lanczos polynomials` is under `allowed`. See `spectral.py`.
    """
    low, high = 0.0, -1.0
    t = max(diagonal[0, 0], 1e-300)
    while t < 1e300 and (high < 0 or high - low > 1e-12 * high + 1e-300):
        before = coupling = crossings = zeros(diagonal)
        value = squares = zeros(diagonal) + 1.0
        for e in range(0, diagonal.size, LANES):
            following = (t - load(diagonal, e)) * value - coupling * before
            coupling = load(off_diagonal, e)
            before, value = value, following / coupling
            crossings += where(value < 1e-300, 1.0, zeros(value))
            squares += value * value
            shrink = where(squares < 1e60, zeros(value) + 1.0, 1e30 / root(squares))  # far beyond mattering
            before, value, squares = before * shrink, value * shrink, squares * shrink * shrink
        share, beyond = total(load(start_lengths, 0) / squares), total(crossings) == 0
        low, high = (low, t) if beyond and share < allowed else (t, high)
        t = 2 * t if high < 0 else (low + high) / 2
    return math.inf if high < 0 else high


@kernel
def lanczos_step(
    product: Array, vectors: Array, before: Array, diagonal: Array, off_diagonal: Array, step: int
) -> None:
    """Turn `product`, the operator times `vectors`, into the next Lanczos vectors of `LANES` runs."""
    coupling = load(off_diagonal, max(step - 1, 0) * LANES)
    along = length = zeros(product)
    for e in range(0, product.size, LANES):
        rest = load(product, e) - load(before, e) * coupling
        store(product, e, rest)
        along += rest * load(vectors, e)
    for e in range(0, product.size, LANES):
        rest = load(product, e) - load(vectors, e) * along
        store(product, e, rest)
        length += rest * rest
    length = root(length) + 1e-100  # a run that has exhausted its space goes on with zeros
    for e in range(0, product.size, LANES):
        store(product, e, load(product, e) / length)
    store(diagonal, step * LANES, along)
    store(off_diagonal, step * LANES, length)

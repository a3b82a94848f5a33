"""The squared loss's best factors and offset for each row of the long side, given the short side.

A row with k cells, values z and ridge p has the residuals `(I + 1 1' / ridge + K / p)^-1 z`, where K holds the products
of its k columns' factors. So the work depends on k and not on the rank. Each lane of a vector solves one row.
"""

from typing import NamedTuple

from .arrays import LANES, Array
from .jit import inlined, kernel
from .simd import Pointer, Vector, at, clip, load, magnitude, root, store, total, where, zeros

_MOST_NEWTON_STEPS = 20


class Batches(NamedTuple):
    """Rows in groups of `LANES` that have equally many cells. A group's cells go across its rows first."""

    starts: Array
    """Each group's first cell."""
    rows: Array
    """-1 for those that fill a group. Their cells have the value 0, in a column after the last."""
    cols: Array
    """Counted from the short side's first."""
    values: Array


class Solved(NamedTuple):
    """What is known of each row and each cell, in the order of `Batches`."""

    low: Array
    high: Array
    ridges: Array
    residuals: Array


@inlined
def _factorise(products: Pointer, scale: Vector, shared: float, size: int, lower: Pointer) -> None:
    """L D L' of `I + shared + scale * products`, with 1 / D on the diagonal and D L' above it."""
    for a in range(size):
        for b in range(a + 1):
            entry = load(products, (a * size + b) * LANES) * scale + (shared + (a == b))
            for c in range(b):
                entry -= load(lower, (a * size + c) * LANES) * load(lower, (c * size + b) * LANES)
            if b < a:
                store(lower, (b * size + a) * LANES, entry)
                store(lower, (a * size + b) * LANES, entry * load(lower, (b * size + b) * LANES))
            else:
                store(lower, (a * size + a) * LANES, 1.0 / entry)


@inlined
def _forward(lower: Pointer, size: int, given: Pointer, out: Pointer) -> Vector:
    """out = L^-1 given. Returns out' D^-1 out."""
    form = zeros(lower)
    for a in range(size):
        entry = load(given, a * LANES)
        for b in range(a):
            entry -= load(lower, (a * size + b) * LANES) * load(out, b * LANES)
        store(out, a * LANES, entry)
        form += entry * entry * load(lower, (a * size + a) * LANES)
    return form


@inlined
def _backward(lower: Pointer, size: int, out: Pointer) -> Vector:
    """out = (D L')^-1 out. Returns its sum."""
    summed = zeros(lower)
    for a in range(size - 1, -1, -1):
        entry = load(out, a * LANES) * load(lower, (a * size + a) * LANES)
        for b in range(a + 1, size):
            entry -= load(lower, (b * size + a) * LANES) * load(out, b * LANES)
        store(out, a * LANES, entry)
        summed += entry
    return summed


@kernel
def solve_rows(
    batches: Batches,
    solved: Solved,
    first: int,
    stop: int,
    products: Array,
    offsets: Array,
    shared: float,
    accuracy: float,
    space: Array,
    sums: Array,
) -> float:
    """Solve some groups, and return the sum of their rows' least values, less half of their ridges.

    Within its bounds, a row's ridge p is the one that gives its factors the length 1, found to a relative `accuracy` by
    Newton's method from the last one (Moré and Sorensen 1983). `shared` is one over the ridge of the rows' offsets.
    `sums` gains the residuals in its last row, and one triangle of their products over p in the others.
    """
    width, value = len(products), zeros(products)
    gathered, lower, values, fitted = at(space[0], 0), at(space[1], 0), at(space[2], 0), at(space[3], 0)
    table, out = at(products, 0), at(sums, 0)
    for group in range(first, stop):
        start = batches.starts[group]
        size = (batches.starts[group + 1] - start) // LANES
        cols, residuals = at(batches.cols, start), at(solved.residuals, start)
        for a in range(size):
            for lane in range(LANES):
                col = cols[a * LANES + lane]
                values[a * LANES + lane] = batches.values[start + a * LANES + lane] - offsets[col]
                for b in range(a + 1):
                    gathered[(a * size + b) * LANES + lane] = table[col * width + cols[b * LANES + lane]]
        low, high = load(solved.low, group * LANES), load(solved.high, group * LANES)
        ridge, form = clip(load(solved.ridges, group * LANES), low, high), zeros(products)
        too_large = zeros(products) + 1e100
        for step in range(_MOST_NEWTON_STEPS + 1):
            _factorise(gathered, 1.0 / ridge, shared, size, lower)
            form = _forward(lower, size, values, residuals)
            offset, along = _backward(lower, size, residuals) * shared, zeros(products)
            if step == _MOST_NEWTON_STEPS or total(high - low) == 0:
                break
            for e in range(0, size * LANES, LANES):
                store(fitted, e, load(values, e) - load(residuals, e) - offset)
                along += load(fitted, e) * load(residuals, e)
            rate = magnitude(along - _forward(lower, size, fitted, fitted)) + 1e-200
            better = ridge + ridge * (root(magnitude(along) / ridge) - 1.0) * (magnitude(along) / rate)
            # At a tiny ridge the rate is mostly rounding, and a step from there could lead back to where it came from.
            too_large = where(along < ridge, ridge, too_large)
            better = clip(where(better < too_large, better, root(ridge * too_large)), low, high)
            allowed = where(low < better, where(better < high, ridge * accuracy, 0.0), 0.0)  # a bound is met exactly
            if total(where(allowed < magnitude(better - ridge), 1.0, zeros(products))) == 0:
                form += (along / ridge - 1.0) * (better - ridge) * 0.5  # what the step would have added
                break
            ridge = better
        store(solved.ridges, group * LANES, ridge)
        value += form - ridge
        for a in range(size):
            store(fitted, 0, load(residuals, a * LANES) / ridge)
            for lane in range(LANES):
                col, scaled = cols[a * LANES + lane], fitted[lane]
                out[width * width + col] += residuals[a * LANES + lane]
                out[col * width + col] += scaled * residuals[a * LANES + lane] / 2
                for b in range(a):
                    out[col * width + cols[b * LANES + lane]] += scaled * residuals[b * LANES + lane]
    summed: float = total(value) / 2
    return summed


@kernel
def recover_rows(
    batches: Batches, solved: Solved, first: int, stop: int, short: Array, shared: float, space: Array, x: Array
) -> None:
    """Write the rows of `x` that `solve_rows` last found: `short`' residuals / p, and any offset in column 0."""
    width = x.shape[1]
    scales, offsets, rows = at(space, 0), at(space, LANES), at(space, 2 * LANES)
    for group in range(first, stop):
        start, end = batches.starts[group], batches.starts[group + 1]
        store(scales, 0, 1.0 / load(solved.ridges, group * LANES))
        summed = zeros(short)
        for e in range(start, end, LANES):
            summed += load(solved.residuals, e)
        store(offsets, 0, summed * shared)
        for k in range(0, width, LANES):
            for lane in range(0, LANES, 2):  # two rows at a time, whose sums do not wait for each other
                even = odd = zeros(short)
                for e in range(start + lane, end, LANES):
                    even += load(short, batches.cols[e] * width + k) * solved.residuals[e]
                    odd += load(short, batches.cols[e + 1] * width + k) * solved.residuals[e + 1]
                store(rows, lane * width + k, even * scales[lane])
                store(rows, (lane + 1) * width + k, odd * scales[lane + 1])
        for lane in range(LANES):
            row = batches.rows[group * LANES + lane]
            if row >= 0:
                given, out = at(rows, lane * width), at(x, row * width)
                if shared:
                    given[0], given[1] = offsets[lane], 1.0
                for k in range(width):
                    out[k] = given[k]

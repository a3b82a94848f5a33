"""The vector work of preconditioned L-BFGS, on one chunk of the factors' rows at a time.

The two-loop recursion runs on dot products alone (see `descent.py`), so a step reads the history three times.
"""

from .arrays import LANES
from .jit import helper, inlined
from .simd import Pointer, at, load, magnitude, store, total, where, zeros
from .workspace import (
    ANCHOR,
    BOX,
    CHANGES,
    COLUMN_FIELDS,
    COUNT,
    CURVATURE,
    FACTOR,
    FIRST_LOOP,
    FREE,
    GRADIENT,
    HIGH,
    INVERSE,
    LENGTH,
    LOW,
    MIX,
    NORM,
    PAIRS,
    PARTIAL_SUMS,
    PER_SIZE,
    PULL,
    RIDGE,
    SIZE,
    SPARE,
    STEPS,
    STIFFNESS,
    WEIGHT,
    Workspace,
    X,
)

_NEGLIGIBLE = 1e-10
"""Entries of a dying factor column are set to zero below this, before their products become slow subnormal numbers."""


@inlined
def chunk(work: Workspace, part: int) -> tuple[int, int, int, int, Pointer]:
    """Its first row and last plus one, the width, the distance between slots, and its start in slot 0."""
    _, rows, width = work.vectors.shape
    first = part * work.settings[0].chunk_rows
    return first, min(first + work.settings[0].chunk_rows, rows), width, rows * width, at(work.vectors, first * width)


@inlined
def _dots(history: Pointer, stride: int, other: Pointer, size: int, sums: Pointer) -> None:
    d0 = d1 = d2 = d3 = zeros(other)
    for k in range(0, size, LANES):
        v = load(other, k)
        d0, d1 = d0 + v * load(history, k), d1 + v * load(history, k + stride)
        d2, d3 = d2 + v * load(history, k + 2 * stride), d3 + v * load(history, k + 3 * stride)
    sums[0], sums[1], sums[2], sums[3] = total(d0), total(d1), total(d2), total(d3)


@inlined
def _mix(out: Pointer, base: Pointer, scale: float, history: Pointer, stride: int, mix: Pointer, size: int) -> None:
    """out = scale * base - sum of mix[i] * history[i]. `out` may be one of the inputs."""
    m0, m1, m2, m3 = mix[0], mix[1], mix[2], mix[3]
    for k in range(0, size, LANES):
        v = load(base, k) * scale - load(history, k) * m0 - load(history, k + stride) * m1
        store(out, k, v - load(history, k + 2 * stride) * m2 - load(history, k + 3 * stride) * m3)


@helper
def move(work: Workspace, part: int, fresh: bool) -> None:
    """Move along a `fresh` step, or scale the last one by `factor`; then get ready for a pass. Sums: the ridge."""
    first, stop, width, stride, x = chunk(work, part)
    arguments = work.arguments[0]
    lengths = at(work.by_row, LENGTH * work.by_row.shape[1])
    step, target = at(x, (STEPS + work.memory[0].newest) * stride), at(x, arguments.target * stride)
    size, ridge = (stop - first) * width, zeros(x)
    if fresh:
        mix = at(work.history, MIX * PAIRS)
        _mix(step, at(x, SPARE * stride), -arguments.factor, at(x, STEPS * stride), stride, mix, size)
    factor = 1.0 if fresh else arguments.factor
    advance, long = 1.0 if fresh else factor - 1, work.settings[0].long
    for row in range(first, stop):
        columns = at(work.by_column, (row >= long) * COLUMN_FIELDS * width)
        length = zeros(x)
        for k in range(0, width, LANES):
            e = (row - first) * width + k
            s = load(step, e)
            v = load(x, e) + s * advance
            v = where(magnitude(v) < _NEGLIGIBLE, 0.0, v)
            store(x, e, v)
            store(step, e, s * factor)
            store(target, e, zeros(x))
            length += v * v * load(columns, NORM * width + k)
            ridge += v * v * load(columns, RIDGE * width + k)
        lengths[row] = total(length)
    work.sums[part, 0] = total(ridge) / 2


@helper
def copy_factors(work: Workspace, part: int, squared: bool) -> None:
    """Put in the spare slot x without its offsets; or x squared, clearing the slot where curvature is summed."""
    first, stop, width, stride, x = chunk(work, part)
    for e in range(0, (stop - first) * width, width):
        for k in range(0, width, LANES):
            v = load(x, e + k)
            store(x, SPARE * stride + e + k, v * (v if squared else load(work.by_column, FACTOR * width + k)))
            if squared:
                store(x, CURVATURE * stride + e + k, zeros(x))


@inlined
def _blur(work: Workspace, row: int, diagonal: Pointer, width: int) -> float:
    """A little over the curvature of one of the row's cells, which is added to its diagonal.

    A row with few cells has a Hessian of low rank, whose largest eigenvalue the diagonal alone falls far short of.
    """
    trace = zeros(diagonal)
    for k in range(0, width, LANES):
        trace += load(diagonal, k) * load(work.by_column, PER_SIZE * width + k)
    blur: float = 1.5 * total(trace) / work.by_row[COUNT, row]
    return blur


@helper
def stiffen(work: Workspace, part: int) -> None:
    """Start a round: anchor the weights, and tie them as hard as the loss holds each row. Sums: x' D x."""
    first, stop, width, stride, x = chunk(work, part)
    settings, multipliers = work.settings[0], work.multipliers[0]
    by_row = work.by_row
    penalty = max(multipliers.penalty, 0.1 * multipliers.penalty_stiffness * settings.radius, 1e-12)
    held = 0.0
    for row in range(first, stop):
        a, diagonal = at(x, (row - first) * width), at(x, CURVATURE * stride + (row - first) * width)
        along = zeros(x)
        for k in range(0, width, LANES):
            along += load(a, k) * load(a, k) * load(diagonal, k) * load(work.by_column, FACTOR * width + k)
        length, weight = by_row[LENGTH, row], by_row[WEIGHT, row]
        curvature = total(along) / (length + 1e-30) + _blur(work, row, diagonal, width)
        mean_length = max(work.sides[int(row >= settings.long)].mean_length, 1e-4)
        by_row[ANCHOR, row] = weight
        by_row[STIFFNESS, row] = ((curvature + 1e-12) / penalty + weight) / (2 * mean_length)
        held += (curvature + multipliers.penalty * weight) * length
    work.sums[part, 0] = held


@helper
def invert(work: Workspace, part: int) -> None:
    """From the loss's curvature and the weights, the inverse of the diagonal preconditioner."""
    first, stop, width, stride, x = chunk(work, part)
    for row in range(first, stop):
        columns, a = (
            at(work.by_column, (row >= work.settings[0].long) * COLUMN_FIELDS * width),
            at(x, (row - first) * width),
        )
        blur, pull = (
            _blur(work, row, at(a, CURVATURE * stride), width),
            work.multipliers[0].penalty * work.by_row[WEIGHT, row],
        )
        for k in range(0, width, LANES):
            diagonal = load(a, CURVATURE * stride + k) + load(columns, SIZE * width + k) * blur + 1e-9
            diagonal += load(columns, NORM * width + k) * pull + load(columns, RIDGE * width + k)
            store(a, INVERSE * stride + k, load(columns, FREE * width + k) / diagonal)


@helper
def gradient(work: Workspace, part: int, after_pass: bool) -> None:
    """Complete the gradient that a pass left in the target slot, or bring it up to new weights. Sums: steps . gradient.

    A target other than the gradient's own slot is left holding the change in the gradient.
    """
    first, stop, width, stride, x = chunk(work, part)
    by_row = work.by_row
    g, target = at(x, GRADIENT * stride), at(x, work.arguments[0].target * stride)
    penalty, long, ridged = work.multipliers[0].penalty, work.settings[0].long, 1.0 if after_pass else 0.0
    for row in range(first, stop):
        columns = at(work.by_column, (row >= long) * COLUMN_FIELDS * width)
        pull = penalty * by_row[WEIGHT, row]
        extra = pull if after_pass else pull - by_row[PULL, row]
        by_row[PULL, row] = pull
        for k in range(0, width, LANES):
            e = (row - first) * width + k
            own = load(columns, NORM * width + k) * extra + load(columns, RIDGE * width + k) * ridged
            new = load(target, e) + own * load(x, X * stride + e)
            store(target, e, new - load(g, e))
            store(g, e, new)
    _dots(at(x, STEPS * stride), stride, g, (stop - first) * width, at(work.sums, part * PARTIAL_SUMS))


@helper
def precondition(work: Workspace, part: int) -> None:
    """The middle of the recursion: spare = H0 (gradient - mixed changes).

    Sums: changes . spare, gradient . spare, and y' H0 y for the newest change y. H0 is the inverse of the diagonal
    plus, for a row whose weight is strictly inside its bounds, the rank-one curvature that the weight adds.
    """
    first, stop, width, stride, x = chunk(work, part)
    by_row = work.by_row
    size, sums = (stop - first) * width, at(work.sums, part * PARTIAL_SUMS)
    g, r, inverse = at(x, GRADIENT * stride), at(x, SPARE * stride), at(x, INVERSE * stride)
    y = at(x, (CHANGES + work.memory[0].newest) * stride)
    _mix(r, g, 1.0, at(x, CHANGES * stride), stride, at(work.history, FIRST_LOOP * PAIRS), size)
    g_r = y_y = zeros(x)
    correction = 0.0
    for row in range(first, stop):
        base, shift = (row - first) * width, 0.0
        weight = by_row[WEIGHT, row]
        if work.sides[int(row >= work.settings[0].long)].shape == BOX and by_row[LOW, row] < weight < by_row[HIGH, row]:
            a_a = a_r = a_y = zeros(x)
            for k in range(0, width, LANES):
                a = load(x, base + k) * load(work.by_column, NORM * width + k)
                scaled = a * load(inverse, base + k)
                a_a, a_r, a_y = a_a + scaled * a, a_r + scaled * load(r, base + k), a_y + scaled * load(y, base + k)
            added = 2 * work.multipliers[0].penalty * by_row[STIFFNESS, row]
            gain = added / (1 + added * total(a_a))
            shift = gain * total(a_r)
            correction += gain * total(a_y) * total(a_y)
        for k in range(0, width, LANES):
            e = base + k
            v = load(r, e)
            if shift != 0:
                v -= load(x, e) * load(work.by_column, NORM * width + k) * shift
            v *= load(inverse, e)
            store(r, e, v)
            g_r, y_y = g_r + v * load(g, e), y_y + load(y, e) * load(y, e) * load(inverse, e)
    _dots(at(x, CHANGES * stride), stride, r, size, sums)
    sums[PAIRS], sums[PAIRS + 1] = total(g_r), total(y_y) - correction

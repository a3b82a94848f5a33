"""Each loss and its slope, on vectors of entries.

A loss with a kink is replaced by `max over g of g x - conjugate(g) - (g - anchor)^2 / (2 stiffness)`, where the anchor
is the entry's multiplier from the last round. The last term is returned too, as `drift`: it vanishes at a solution.
"""

import math

from .arrays import LANES, Array
from .elementary import erfcx, exp_minus, log, log1p
from .jit import helper, inlined, kernel
from .simd import Pointer, Vector, at, clip, lane_numbers, load, magnitude, store, total, where, zeros

SQUARED, LOGISTIC, PROBIT, ABSOLUTE, HINGE, BOUND, WEIGHTED = range(7)
"""The `setting` of `ABSOLUTE` and `HINGE`, which have a kink, is their stiffness. `BOUND` is the
constraint |x| <= setting and has each cell's stiffness in place of a value. `WEIGHTED` is the squared loss with each
cell's weight in place of an anchor."""


@inlined
def _logistic(x: Vector, y: Vector) -> tuple[Vector, Vector]:
    margin = x * y
    tail = exp_minus(magnitude(margin))
    wrong = margin < 0.0
    return log1p(tail) - where(wrong, margin, 0.0), y * where(wrong, -1.0, 0.0 - tail) / (tail + 1.0)


@inlined
def _probit(x: Vector, y: Vector) -> tuple[Vector, Vector]:
    margin = x * y
    exponent = margin * margin * 0.5
    scaled_tail = erfcx(magnitude(margin) * math.sqrt(0.5)) * 0.5
    density = exp_minus(exponent)
    tail = scaled_tail * density
    wrong = margin < 0.0
    hazard = where(wrong, 1.0, density) / where(wrong, scaled_tail, 1.0 - tail)
    value = where(wrong, exponent - log(scaled_tail), 0.0 - log1p(0.0 - tail))
    return value, y * hazard * (-1 / math.sqrt(2 * math.pi))


@inlined
def _drift(slope: Vector, anchor: Vector, stiffness: Vector) -> Vector:
    return (slope - anchor) * (slope - anchor) * 0.5 / stiffness


@inlined
def _kinked(kind: int, x: Vector, y: Vector, anchor: Vector, setting: float) -> tuple[Vector, Vector, Vector]:
    """g x - conjugate(g), the slope g, and the drift."""
    if kind == BOUND:
        pushed = x + anchor / y
        slope = (pushed - clip(pushed, -setting, setting)) * y
        return slope * x - magnitude(slope) * setting, slope, _drift(slope, anchor, y)
    slope = anchor + (x - y) * setting
    slope = clip(slope, -1.0, 1.0) if kind == ABSOLUTE else y * clip(y * slope, -1.0, 0.0)
    return slope * (x - y), slope, _drift(slope, anchor, zeros(x) + setting)


@helper
def apply_loss(
    kind: int, setting: float, base: float, entries: Pointer, values: Pointer, anchors: Pointer, size: int
) -> tuple[float, float]:
    """Overwrite `entries` with the slopes at `base + entries`, and return the sums of the loss and of the drift.

    All three buffers are read, and `entries` written, up to the next multiple of `LANES`.
    """
    loss = drift = zeros(entries)
    for e in range(0, size, LANES):
        x, y = load(entries, e) + base, load(values, e)
        real = lane_numbers(x) < size - e
        if kind == SQUARED:
            slope = x - y
            value = slope * slope * 0.5
        elif kind == WEIGHTED:
            slope = (x - y) * load(anchors, e)
            value = slope * (x - y) * 0.5
        elif kind == LOGISTIC:
            value, slope = _logistic(x, y)
        elif kind == PROBIT:
            value, slope = _probit(x, y)
        else:
            value, slope, moved = _kinked(kind, x, y, load(anchors, e), setting)
            value -= moved
            drift += where(real, moved, 0.0)
        loss += where(real, value, 0.0)
        store(entries, e, slope)
    return total(loss), total(drift)


@kernel
def exact_loss(kind: int, entries: Array, values: Array, anchors: Array, size: int) -> float:
    """The unsmoothed loss, summed. `anchors` are zeros."""
    return apply_loss(kind, 1e150, 0.0, at(entries, 0), at(values, 0), at(anchors, 0), size)[0]

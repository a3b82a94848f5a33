"""A step of preconditioned kinetic Langevin dynamics (BAOAB), on one chunk of the factors' rows at a time."""

import math
from typing import Any

from llvmlite import ir

from .arrays import LANES, Array
from .jit import helper, kernel
from .simd import Emitter, at, clip, load, primitive, same, store, total, zeros
from .sweep import Cells
from .vectors import chunk
from .workspace import COLUMN_FIELDS, GRADIENT, PRIOR_MEAN, REACH, RIDGE, SUM, VELOCITY, Workspace

_STRONGEST = 6.0
"""A limit on the whitened force and velocity, which are standard normal or less once the chain has settled."""


@primitive(same)
def _noise(emit: Emitter, like: Any, key: Any, position: Any) -> Any:
    """Independent numbers of mean 0 and variance 1, as a hash of a 64-bit `key` and of each lane's position.

    Each is the sum of four random bytes. A velocity adds up many of them, and so is normal for all purposes.
    """
    build, word = emit.builder, ir.IntType(32)
    words = ir.VectorType(word, like.type.count)

    def constant(value: int) -> Any:
        return ir.Constant(words, [value] * words.count)

    def spread(value: Any) -> Any:
        blank = ir.Constant(words, None)
        return emit.pick(build.insert_element(blank, build.trunc(value, word), word(0)), blank, [0] * words.count)

    bits = build.add(build.add(spread(position), ir.Constant(words, list(range(words.count)))), spread(key))
    bits = build.mul(build.xor(bits, build.lshr(bits, constant(16))), constant(0x7FEB352D))
    bits = build.xor(bits, spread(build.lshr(key, key.type(32))))
    bits = build.mul(build.xor(bits, build.lshr(bits, constant(15))), constant(0x846CA68B))
    bits = build.xor(bits, build.lshr(bits, constant(16)))
    pairs = build.add(*(build.and_(half, constant(0x00FF00FF)) for half in (bits, build.lshr(bits, constant(8)))))
    sums = build.add(build.and_(pairs, constant(0xFFFF)), build.lshr(pairs, constant(16)))
    scale = ir.Constant(like.type, [math.sqrt(3 / (256**2 - 1))] * words.count)
    return build.fmul(build.sitofp(build.sub(sums, constant(510)), like.type), scale)


@helper
def advance(work: Workspace, part: int) -> None:
    """Step from the data's gradient, which is then cleared for the next pass. Sums: the squared velocities.

    The slot `SUM` gathers `x - reach^2 gradient`, which is about each coordinate's mean given all the others.

    A step's kick is the second half of the last step's and the first half of its own. The priors are drawn anew
    between runs of steps, so there the prior's two halves are given apart. Merged, they would heat the chain.
    """
    first, stop, width, stride, x = chunk(work, part)
    dynamics = work.dynamics[0]
    step, kept, key = dynamics.step, dynamics.persistence, dynamics.key
    fresh, heat = math.sqrt(1 - kept * kept), zeros(x)
    owed, due = 0.5 * dynamics.opening, 0.5 * dynamics.closing * step
    for row in range(first, stop):
        precisions = at(work.by_column, ((row >= work.settings[0].long) * COLUMN_FIELDS + RIDGE) * width)
        for k in range(0, width, LANES):
            e = (row - first) * width + k
            here, reach = load(x, e), load(x, REACH * stride + e)
            mean, stiffness = load(x, PRIOR_MEAN * stride + e), load(precisions, k) * reach
            pull = stiffness * (here - mean)
            force = clip(reach * load(x, GRADIENT * stride + e) + pull, -_STRONGEST, _STRONGEST)
            kicked = clip(load(x, VELOCITY * stride + e) - (force - pull * owed) * step, -_STRONGEST, _STRONGEST)
            velocity = kicked * kept + _noise(here, key, row * width + k) * fresh
            there = here + reach * (kicked + velocity) * (step / 2)
            store(x, e, there)
            store(x, VELOCITY * stride + e, velocity - stiffness * (there - mean) * due)
            store(x, SUM * stride + e, load(x, SUM * stride + e) + here - reach * force)
            store(x, GRADIENT * stride + e, zeros(x))
            heat += velocity * velocity
    work.sums[part, 0] = total(heat)


@kernel
def weigh_cells(cells: Cells, first: int, stop: int, levels: Array) -> None:
    """Give each cell of some segments the product of its row's and its column's level as its weight."""
    cols, weights = at(cells.cols, 0), at(cells.anchors, 0)
    for s in range(first, stop):
        level = levels[cells.segment_rows[s]]
        for e in range(cells.segment_starts[s], cells.segment_starts[s + 1]):
            weights[e] = level * levels[cols[e]]

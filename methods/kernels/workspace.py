"""The layout of the solver's memory, which Python allocates and the kernels work in."""

from typing import NamedTuple

import numpy as np

from .arrays import Array
from .sweep import Cells

PAIRS = 4
"""Steps that L-BFGS remembers. `vectors.py` is unrolled for this number."""

# Slots of `Workspace.vectors`. The slots before INVERSE turn with the factors.
X, GRADIENT, STEPS, CHANGES = 0, 1, 2, 2 + PAIRS
INVERSE, CURVATURE, SPARE, SLOTS = range(CHANGES + PAIRS, CHANGES + PAIRS + 4)
# The sampler has no history, and uses those slots for its own. REACH is the root of its inverse preconditioner.
VELOCITY, PRIOR_MEAN, REACH, SUM = range(STEPS, STEPS + 4)

# Rows of `Workspace.by_row`: the weight set's bounds, the weight r, its value r0 at the start of the round, the
# stiffness sigma that ties the two, the squared length q of the factor's row, and penalty * r as the gradient holds it.
LOW, HIGH, WEIGHT, ANCHOR, STIFFNESS, LENGTH, PULL, COUNT, ROW_FIELDS = range(9)

# Rows of `Workspace.by_column[side]`: a column's weight in q, its ridge, 1 if it may move, and 1 if it is part of X.
# SIZE is how large a column of X is expected to be next to the others, in squares, and PER_SIZE its inverse.
NORM, RIDGE, FREE, FACTOR, SIZE, PER_SIZE, COLUMN_FIELDS = range(7)

# Shapes of weight set: one point; LOW <= r <= HIGH with a limited sum; the segment from LOW to HIGH.
POINT, BOX, SEGMENT = range(3)

SIDE = np.dtype([("shape", "i8"), ("mass", "f8"), ("level", "f8"), ("mean_length", "f8")], align=True)

# Python writes these, and the kernels only read them.
SETTINGS = np.dtype(
    [
        ("long", "i8"),  # rows of `x` that belong to the long side
        ("chunk_rows", "i8"),  # rows that one thread takes at a time
        ("loss", "i8"),
        ("kinked", "?"),  # whether the loss has a multiplier for each cell
        ("gamma", "f8"),
        ("constrained", "?"),  # by the radius, and not penalised
        ("radius", "f8"),
        ("steps_per_round", "i8"),
        ("max_passes", "i8"),
        ("enough", "f8"),  # the gain of a round at which to return to Python
    ],
    align=True,
)

# The multipliers that are single numbers. A given penalty, and a smooth loss's curvature, stay as Python set them.
MULTIPLIERS = np.dtype(
    [
        ("penalty", "f8"),
        ("penalty_anchor", "f8"),
        ("penalty_stiffness", "f8"),
        ("curvature", "f8"),  # of the loss; for one with a kink, its stiffness
    ],
    align=True,
)

# Where the descent stands. A drift is what the multipliers have yet to settle, and vanishes at a solution.
PROGRESS = np.dtype(
    [
        ("passes", "i8"),
        ("data_value", "f8"),  # loss, entry bound and ridge
        ("loss_drift", "f8"),
        ("bound_drift", "f8"),
        ("norm_value", "f8"),
        ("norm_drift", "f8"),
        ("objective", "f8"),
        ("decrease", "f8"),  # over the last round
        ("gain", "f8"),  # the last round's decrease and drift, relative to the objective
        ("least_gain", "f8"),
    ],
    align=True,
)

# What L-BFGS knows, and how much of that still holds.
MEMORY = np.dtype(
    [
        ("newest", "i8"),
        ("remembered", "i8"),
        ("stale", "?"),  # the gradient is not that of `x`
        ("curvature_due", "i8"),  # the pass at which to measure the curvature again
    ],
    align=True,
)

# Of the task that is posted. Only the kernels use them.
ARGUMENTS = np.dtype([("target", "i8"), ("phase", "i8"), ("keep", "?"), ("factor", "f8")], align=True)

# Of the sampler's Langevin steps.
DYNAMICS = np.dtype(
    [
        ("step", "f8"),
        ("persistence", "f8"),  # the share of the velocity that a step keeps
        ("key", "i8"),  # of the next step's random numbers
        ("heat", "f8"),  # the sum of the squared velocities
        ("opening", "?"),  # whether the next step is the first of its run
        ("closing", "?"),  # and whether it is the last
    ],
    align=True,
)

RECORDS = SETTINGS, MULTIPLIERS, PROGRESS, MEMORY, ARGUMENTS, DYNAMICS

# Rows of `Workspace.history`, after PAIRS rows that hold step i . change j.
STEP_DOTS, FIRST_LOOP, MIX, HISTORY_ROWS = range(PAIRS, PAIRS + 4)

PARTIAL_SUMS = 8


class Workspace(NamedTuple):
    """The first six hold one of the `RECORDS` each."""

    settings: Array
    multipliers: Array
    progress: Array
    memory: Array
    arguments: Array
    dynamics: Array
    sides: Array
    vectors: Array
    """(SLOTS, rows, width). With offsets, a row of `x` starts (u, 1) on the long side and (1, v) on the short one."""
    copies: Array
    """(`Cells.copies` - 1, short side, width): further copies of the short side's gradient. Zero between passes."""
    by_row: Array
    by_column: Array
    history: Array
    sums: Array
    """Each part's partial sums, which the leader adds in order."""
    observed: Cells
    bounded: Cells
    """The cells at or near the entry bound."""

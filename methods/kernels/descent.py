"""Rounds of the method of multipliers, each a few steps of preconditioned L-BFGS on both factors at once."""

import numpy as np

from . import tasks
from .arrays import Array
from .jit import helper, inlined, kernel
from .losses import ABSOLUTE
from .state import CHANGES, FIRST_LOOP, GRADIENT, MIX, PAIRS, STEP_DOTS, Workspace
from .sweep import Cells
from .tasks import share
from .weights import mean_length, weigh

_TRIES = 8
_STIFFEST = 50.0
_SWINGING, _STEADYING = 10.0, 5
"""After the weights have moved this many times more than in the calmest round, a round is this many times longer."""


@helper
def _add_up(work: Workspace, parts: int, index: int) -> float:
    value = 0.0
    for part in range(parts):
        value += work.sums[part, index]
    return value


@inlined
def _chunks(work: Workspace) -> int:
    chunks: int = -(-work.vectors.shape[1] // work.scalars[0].chunk_rows)
    return chunks


@helper
def _sweep(work: Workspace, board: Array, task: int, blocks: int) -> tuple[float, float]:
    value = drift = 0.0
    for phase in range(blocks):
        work.scalars[0].phase = phase
        share(work, board, task, blocks)
        value, drift = value + _add_up(work, blocks, 0), drift + _add_up(work, blocks, 1)
    return value, drift


@helper
def _evaluate(work: Workspace, board: Array, moving: int, factor: float, target: int) -> None:
    """Move, and make one pass that leaves the data's gradient in the slot `target`."""
    now, chunks = work.scalars[0], _chunks(work)
    now.factor, now.target = factor, target
    share(work, board, moving, chunks)
    ridge = _add_up(work, chunks, 0)
    loss, now.loss_drift = _sweep(work, board, tasks.LOSS, work.observed.blocks)
    if work.bounded.blocks:
        share(work, board, tasks.STRIP_OFFSETS, chunks)
    bound, now.bound_drift = _sweep(work, board, tasks.ENTRY_BOUND, work.bounded.blocks)
    now.data_value = ridge + loss + bound
    now.passes += 1


@helper
def _anchor(cells: Cells) -> None:
    for e in range(len(cells.anchors)):
        cells.anchors[e] = cells.slopes[e]


@helper
def _direction(work: Workspace, board: Array) -> tuple[float, float]:
    """The two-loop recursion. Returns the scale of H0, and the objective's slope along the step."""
    now, table, chunks = work.scalars[0], work.history, _chunks(work)
    for i in range(PAIRS):
        table[FIRST_LOOP, i] = table[MIX, i] = 0.0
    for age in range(now.remembered):
        i = (now.newest - age) % PAIRS
        dot = table[STEP_DOTS, i]
        for j in range(PAIRS):
            dot -= table[FIRST_LOOP, j] * table[i, j]
        table[FIRST_LOOP, i] = dot / table[i, i]
    share(work, board, tasks.PRECONDITION, chunks)
    scale = table[now.newest, now.newest] / _add_up(work, chunks, PAIRS + 1) if now.remembered else 1.0
    scale = min(max(scale, 1e-3), 1e3) if scale > 0 else 1.0
    slope = -scale * _add_up(work, chunks, PAIRS)
    for age in range(now.remembered - 1, -1, -1):
        i = (now.newest - age) % PAIRS
        dot = scale * _add_up(work, chunks, i)
        for j in range(PAIRS):
            dot += table[MIX, j] * table[j, i]
        table[MIX, i] = table[FIRST_LOOP, i] - dot / table[i, i]
        slope -= table[MIX, i] * table[STEP_DOTS, i]
    return scale, slope


@helper
def _remember(work: Workspace, slope: float) -> None:
    """Record the newest pair's dot products, which are differences of those with the gradient."""
    now, table = work.scalars[0], work.history
    new = now.newest
    table[STEP_DOTS, new] = slope
    for i in range(PAIRS):
        dot = _add_up(work, _chunks(work), i)
        table[i, new], table[STEP_DOTS, i] = dot - table[STEP_DOTS, i], dot
    if table[new, new] > -1e-3 * slope:
        now.remembered = min(now.remembered + 1, PAIRS)
    else:  # no curvature to learn from; the oldest pair is overwritten all the same
        now.newest, now.remembered = (new - 1) % PAIRS, min(now.remembered, PAIRS - 1)


@kernel
def descend(work: Workspace, board: Array, rounds: int) -> None:
    """Lead `rounds` rounds, or fewer if one makes less than `enough` progress or the passes run out.

    With no rounds, make one pass that leaves the data's gradient, and the slopes. With fewer still, be a worker.
    """
    chunks = _chunks(work)
    now = work.scalars[0]
    if rounds < 0:
        share(work, board, 0, 0)
        return
    has_multipliers = now.loss >= ABSOLUTE or work.bounded.blocks > 0
    noise = 4 * np.finfo(work.vectors.dtype).eps
    now.keep = rounds == 0 or now.loss >= ABSOLUTE
    if rounds == 0:
        _evaluate(work, board, tasks.SHRINK, 1.0, GRADIENT)
        now.stale = True
    for _ in range(rounds):
        if now.passes >= now.max_passes:
            return
        after_pass = has_multipliers or now.stale
        if after_pass:
            _anchor(work.observed)
            _anchor(work.bounded)
            _evaluate(work, board, tasks.SHRINK, 1.0, GRADIENT)
            now.stale = False
        work.sides[0].mean_length = mean_length(work.by_row, 0, now.long)
        work.sides[1].mean_length = mean_length(work.by_row, now.long, work.by_row.shape[1])
        if now.passes >= now.curvature_due:
            now.curvature_due = now.passes + min(2 * now.passes, 40)
            share(work, board, tasks.SQUARE, chunks)
            _sweep(work, board, tasks.LOSS_CURVATURE, work.observed.blocks)
            _sweep(work, board, tasks.BOUND_CURVATURE, work.bounded.blocks)
        share(work, board, tasks.STIFFEN, chunks)
        if now.radius >= 0:
            norm = max((work.sides[0].mean_length + work.sides[1].mean_length) / 2, 1e-12)
            held = _add_up(work, chunks, 0) / norm + 1e-12
            now.penalty_anchor, now.penalty_stiffness = now.penalty, held / (4 * max(norm, now.radius))
        weigh(work)
        share(work, board, tasks.INVERT, chunks)
        now.target = GRADIENT
        share(work, board, tasks.GRADIENT_AFTER_PASS if after_pass else tasks.REWEIGH, chunks)
        for i in range(PAIRS):
            work.history[STEP_DOTS, i] = _add_up(work, chunks, i)

        rise = 0.0
        start = value = now.data_value + now.norm_value
        # Weights that are renewed before the descent has caught up with them can swing ever wider.
        swinging = now.norm_drift > _SWINGING * max(now.least_progress, 1e-4) * abs(now.objective)
        steps = now.steps_per_round * (_STEADYING if swinging else 1)
        for step in range(1, 3 * steps + 1):
            if now.passes >= now.max_passes:
                return
            scale, slope = _direction(work, board)
            if not slope < 0 and now.remembered:
                now.remembered = 0
                scale, slope = _direction(work, board)
            now.newest = (now.newest + 1) % PAIRS
            moving, factor = tasks.STEP, scale
            for tries in range(1, _TRIES + 2):
                _evaluate(work, board, moving, factor, CHANGES + now.newest)
                weigh(work)
                rise = now.data_value + now.norm_value - value
                if rise <= 1e-4 * slope + noise * abs(value) or factor == 0:
                    break
                moving, factor = tasks.SHRINK, -slope / (2 * (rise - slope))
                factor = min(factor, 0.5) if factor > 0.1 else 0.1
                if tries == _TRIES or now.passes >= now.max_passes:
                    factor, now.remembered = 0.0, 0
                    now.passes -= 1  # going back is not a pass of the budget
                slope *= factor
            value = now.data_value + now.norm_value
            share(work, board, tasks.GRADIENT_AFTER_PASS, chunks)
            _remember(work, slope)
            # Cells' multipliers that are renewed before the descent has caught up with them oscillate.
            drift = now.loss_drift + now.bound_drift + now.norm_drift
            if step >= steps and (not has_multipliers or -rise <= 0.3 * drift):
                break
        now.decrease = abs(start - value)
        now.progress = (now.decrease + now.loss_drift + now.bound_drift + now.norm_drift) / max(
            abs(now.objective), 1e-300
        )
        if now.progress < now.enough:
            return
        # At a rank cap the multipliers of a kinked loss can cycle, unless it is stiff enough.
        now.least_progress = min(now.least_progress, now.progress)
        if now.loss >= ABSOLUTE and now.progress > now.least_progress and now.curvature < _STIFFEST:
            now.curvature *= 1.05

"""Rounds of the method of multipliers, each a few steps of preconditioned L-BFGS on both factors at once."""

import numpy as np

from . import tasks
from .arrays import Array
from .jit import helper, inlined, kernel, spliced
from .sweep import Cells
from .tasks import share
from .weights import mean_length, weigh
from .workspace import CHANGES, CURVATURE, FIRST_LOOP, GRADIENT, MIX, PAIRS, STEP_DOTS, Workspace

DESCEND, EVALUATE, ASSIST, SAMPLE, MEASURE = range(5)
"""A thread's role. It leads some rounds, or fewer if one gains less than `enough` or the passes run out; or it leads
one pass, not counted, that leaves the data's gradient and the slopes; or it helps the leader until the board closes.
For the sampler, it leads some Langevin steps, or a pass that leaves the diagonal of the Hessian."""

_TRIES, _ARMIJO = 8, 1e-4
"""Of the line search: its most passes, and the share of the predicted fall that a step must achieve."""
_CURVATURE_EVERY = 40
"""Passes between measurements of the preconditioner's curvature, once the first ones are over."""
_CAUGHT_UP = 0.3
"""The descent has caught up with the cells' multipliers when a step falls by less than this share of their drift."""
_SWINGING, _CALM, _STEADYING = 10.0, 1e-4, 5
"""If the weights drift this many times the least gain so far, or than a calm one, a round is this many times longer."""
_STIFFENING, _STIFFEST = 1.05, 50.0


@helper
def _add_up(work: Workspace, parts: int, index: int) -> float:
    value = 0.0
    for part in range(parts):
        value += work.sums[part, index]
    return value


@inlined
def _chunks(work: Workspace) -> int:
    chunks: int = -(-work.vectors.shape[1] // work.settings[0].chunk_rows)
    return chunks


@helper
def _sweep(work: Workspace, board: Array, task: int, cells: Cells, target: int) -> tuple[float, float]:
    """Make a pass that adds to the slot `target`, and give its loss and drift."""
    value = drift = 0.0
    work.arguments[0].target = target
    for phase in range(cells.blocks // cells.copies):
        work.arguments[0].phase = phase
        share(work, board, task, cells.blocks)
        value, drift = value + _add_up(work, cells.blocks, 0), drift + _add_up(work, cells.blocks, 1)
    if cells.copies > 1:
        share(work, board, tasks.MERGE, -(-work.copies.shape[1] // work.settings[0].chunk_rows))
    return value, drift


@helper
def _evaluate(work: Workspace, board: Array, moving: int, factor: float, target: int) -> None:
    """Move, and make one pass that leaves the data's gradient in the slot `target`."""
    progress, arguments = work.progress[0], work.arguments[0]
    chunks = _chunks(work)
    arguments.factor, arguments.target = factor, target
    share(work, board, moving, chunks)
    ridge = _add_up(work, chunks, 0)
    loss, progress.loss_drift = _sweep(work, board, tasks.LOSS, work.observed, target)
    if work.bounded.blocks:
        share(work, board, tasks.STRIP_OFFSETS, chunks)
    bound, progress.bound_drift = _sweep(work, board, tasks.ENTRY_BOUND, work.bounded, target)
    progress.data_value = ridge + loss + bound
    progress.passes += 1


@helper
def _anchor(cells: Cells) -> None:
    for e in range(len(cells.anchors)):
        cells.anchors[e] = cells.slopes[e]


@helper
def _direction(work: Workspace, board: Array) -> tuple[float, float]:
    """The two-loop recursion. Returns the scale of H0, and the objective's slope along the step."""
    memory = work.memory[0]
    table, chunks = work.history, _chunks(work)
    for i in range(PAIRS):
        table[FIRST_LOOP, i] = table[MIX, i] = 0.0
    for age in range(memory.remembered):
        i = (memory.newest - age) % PAIRS
        dot = table[STEP_DOTS, i]
        for j in range(PAIRS):
            dot -= table[FIRST_LOOP, j] * table[i, j]
        table[FIRST_LOOP, i] = dot / table[i, i]
    share(work, board, tasks.PRECONDITION, chunks)
    scale = table[memory.newest, memory.newest] / _add_up(work, chunks, PAIRS + 1) if memory.remembered else 1.0
    scale = min(max(scale, 1e-3), 1e3) if scale > 0 else 1.0
    slope = -scale * _add_up(work, chunks, PAIRS)
    for age in range(memory.remembered - 1, -1, -1):
        i = (memory.newest - age) % PAIRS
        dot = scale * _add_up(work, chunks, i)
        for j in range(PAIRS):
            dot += table[MIX, j] * table[j, i]
        table[MIX, i] = table[FIRST_LOOP, i] - dot / table[i, i]
        slope -= table[MIX, i] * table[STEP_DOTS, i]
    return scale, slope


@helper
def _remember(work: Workspace, slope: float) -> None:
    """Record the newest pair's dot products, which are differences of those with the gradient."""
    memory = work.memory[0]
    table = work.history
    new = memory.newest
    table[STEP_DOTS, new] = slope
    for i in range(PAIRS):
        dot = _add_up(work, _chunks(work), i)
        table[i, new], table[STEP_DOTS, i] = dot - table[STEP_DOTS, i], dot
    if table[new, new] > -1e-3 * slope:
        memory.remembered = min(memory.remembered + 1, PAIRS)
    else:  # no curvature to learn from; the oldest pair is overwritten all the same
        memory.newest, memory.remembered = (new - 1) % PAIRS, min(memory.remembered, PAIRS - 1)


@spliced
def _renew(work: Workspace, board: Array, has_cell_multipliers: bool) -> None:
    """Start a round: anchor every multiplier, and bring the preconditioner and the gradient up to date."""
    settings, multipliers, progress = work.settings[0], work.multipliers[0], work.progress[0]
    memory = work.memory[0]
    chunks = _chunks(work)
    after_pass = has_cell_multipliers or memory.stale
    if after_pass:
        _anchor(work.observed)
        _anchor(work.bounded)
        _evaluate(work, board, tasks.SHRINK, 1.0, GRADIENT)
        memory.stale = False
    work.sides[0].mean_length = mean_length(work.by_row, 0, settings.long)
    work.sides[1].mean_length = mean_length(work.by_row, settings.long, work.by_row.shape[1])
    if progress.passes >= memory.curvature_due:
        memory.curvature_due = progress.passes + min(2 * progress.passes, _CURVATURE_EVERY)
        share(work, board, tasks.SQUARE, chunks)
        _sweep(work, board, tasks.LOSS_CURVATURE, work.observed, CURVATURE)
        _sweep(work, board, tasks.BOUND_CURVATURE, work.bounded, CURVATURE)
    share(work, board, tasks.STIFFEN, chunks)
    if settings.constrained:
        norm = max((work.sides[0].mean_length + work.sides[1].mean_length) / 2, 1e-12)
        held = _add_up(work, chunks, 0) / norm + 1e-12
        multipliers.penalty_anchor, multipliers.penalty_stiffness = (
            multipliers.penalty,
            held / (4 * max(norm, settings.radius)),
        )
    weigh(work)
    share(work, board, tasks.INVERT, chunks)
    work.arguments[0].target = GRADIENT
    share(work, board, tasks.GRADIENT_AFTER_PASS if after_pass else tasks.REWEIGH, chunks)
    for i in range(PAIRS):
        work.history[STEP_DOTS, i] = _add_up(work, chunks, i)


@spliced
def _step(work: Workspace, board: Array) -> float:
    """One step of L-BFGS, shortened until the value falls enough, or else taken back. Returns by how much it fell."""
    progress, memory = work.progress[0], work.memory[0]
    value, rise = progress.data_value + progress.norm_value, 0.0
    rounding = 4 * np.finfo(work.vectors.dtype).eps * abs(value)
    scale, slope = _direction(work, board)
    if not slope < 0 and memory.remembered:
        memory.remembered = 0
        scale, slope = _direction(work, board)
    memory.newest = (memory.newest + 1) % PAIRS
    moving, factor = tasks.STEP, scale
    for tries in range(1, _TRIES + 2):
        _evaluate(work, board, moving, factor, CHANGES + memory.newest)
        weigh(work)
        rise = progress.data_value + progress.norm_value - value
        if rise <= _ARMIJO * slope + rounding or factor == 0:
            break
        moving, factor = tasks.SHRINK, -slope / (2 * (rise - slope))  # the vertex of the parabola
        factor = min(factor, 0.5) if factor > 0.1 else 0.1
        if tries == _TRIES or progress.passes >= work.settings[0].max_passes:
            factor, memory.remembered = 0.0, 0
            progress.passes -= 1  # going back is not a pass of the budget
        slope *= factor
    share(work, board, tasks.GRADIENT_AFTER_PASS, _chunks(work))
    _remember(work, slope)
    return -rise


@spliced
def _round(work: Workspace, board: Array) -> bool:
    """Renew the multipliers, take a few steps, and record the gain. False if the passes ran out on the way."""
    settings, progress = work.settings[0], work.progress[0]
    has_cell_multipliers = settings.kinked or work.bounded.blocks > 0
    _renew(work, board, has_cell_multipliers)
    start = progress.data_value + progress.norm_value
    # Multipliers that are renewed before the descent has caught up with them oscillate.
    swinging = progress.norm_drift > _SWINGING * max(progress.least_gain, _CALM) * abs(progress.objective)
    steps = settings.steps_per_round * (_STEADYING if swinging else 1)
    for step in range(1, 3 * steps + 1):
        if progress.passes >= settings.max_passes:
            return False
        fall = _step(work, board)
        drift = progress.loss_drift + progress.bound_drift + progress.norm_drift
        if step >= steps and (not has_cell_multipliers or fall <= _CAUGHT_UP * drift):
            break
    progress.decrease = abs(start - (progress.data_value + progress.norm_value))
    unsettled = progress.decrease + progress.loss_drift + progress.bound_drift + progress.norm_drift
    progress.gain = unsettled / max(abs(progress.objective), 1e-300)
    return True


@spliced
def _sample(work: Workspace, board: Array, steps: int) -> None:
    """Each step is one pass. The last leaves its slopes, from which the noise is drawn."""
    dynamics, arguments = work.dynamics[0], work.arguments[0]
    dynamics.heat = 0.0
    for step in range(steps):
        dynamics.opening = step == 0
        dynamics.closing = arguments.keep = step == steps - 1
        _sweep(work, board, tasks.LOSS, work.observed, GRADIENT)
        share(work, board, tasks.ADVANCE, _chunks(work))
        dynamics.heat += _add_up(work, _chunks(work), 0)
        dynamics.key = dynamics.key * 6364136223846793005 + 1442695040888963407  # Knuth's generator


@kernel
def run(work: Workspace, board: Array, role: int, rounds: int) -> None:
    """Play one `role`. They share one entry point, because each further one would compile all the tasks again."""
    settings, multipliers, progress = work.settings[0], work.multipliers[0], work.progress[0]
    if role == ASSIST:
        share(work, board, tasks.ANY_TASK, 0)
        return
    if role == SAMPLE:
        _sample(work, board, rounds)
        return
    if role == MEASURE:
        share(work, board, tasks.SQUARE, _chunks(work))
        _sweep(work, board, tasks.LOSS_CURVATURE, work.observed, CURVATURE)
        return
    work.arguments[0].keep = role == EVALUATE or settings.kinked
    if role == EVALUATE:
        _evaluate(work, board, tasks.SHRINK, 1.0, GRADIENT)
        progress.passes, work.memory[0].stale = progress.passes - 1, True
        return
    for _ in range(rounds):
        if progress.passes >= settings.max_passes or not _round(work, board) or progress.gain < settings.enough:
            return
        # At a rank cap the multipliers of a kinked loss can cycle, unless it is stiff enough.
        progress.least_gain = min(progress.least_gain, progress.gain)
        if settings.kinked and progress.gain > progress.least_gain and multipliers.curvature < _STIFFEST:
            multipliers.curvature *= _STIFFENING

"""The tasks that threads share, each in parts whose results do not depend on who does them."""

from .arrays import Array
from .board import claim, finish, finished, give_way, is_open, post
from .jit import helper, inlined
from .langevin import advance
from .losses import BOUND, WEIGHTED
from .simd import at
from .sweep import ACTIVE_CELLS, EVERY_CELL, WEIGHTED_CELLS, sweep_tile
from .vectors import copy_factors, gradient, invert, move, precondition, stiffen
from .workspace import CURVATURE, SPARE, Workspace, X

# On tiles
LOSS, LOSS_CURVATURE, ENTRY_BOUND, BOUND_CURVATURE = range(4)
# On chunks of rows
STEP, SHRINK, STRIP_OFFSETS, SQUARE, STIFFEN, INVERT, GRADIENT_AFTER_PASS, REWEIGH, PRECONDITION, ADVANCE = range(4, 14)
ANY_TASK = -1


@inlined
def _sweep(work: Workspace, task: int, part: int) -> None:
    settings, multipliers, arguments = work.settings[0], work.multipliers[0], work.arguments[0]
    stride = work.vectors.shape[1] * work.vectors.shape[2]
    if task == LOSS:
        source, target, kind, setting = X, arguments.target, settings.loss, multipliers.curvature
    elif task == LOSS_CURVATURE:
        source, target, kind, setting = SPARE, CURVATURE, EVERY_CELL, multipliers.curvature
        kind = WEIGHTED_CELLS if settings.loss == WEIGHTED else kind
    elif task == ENTRY_BOUND:
        source, target, kind, setting = SPARE, arguments.target, BOUND, settings.gamma
    else:
        source, target, kind, setting = SPARE, CURVATURE, ACTIVE_CELLS, 0.0
    cells = work.observed if task == LOSS or task == LOSS_CURVATURE else work.bounded
    tile = (part + arguments.phase) % cells.blocks * cells.blocks + part
    x, out = at(work.vectors, source * stride), at(work.vectors, target * stride)
    keep = arguments.keep or task == ENTRY_BOUND
    work.sums[part, 0], work.sums[part, 1] = sweep_tile(cells, tile, x, out, work.vectors.shape[2], kind, setting, keep)


@helper
def share(work: Workspace, board: Array, task: int, parts: int) -> None:
    """Post a task and help with it until it is done. For `ANY_TASK`, post nothing and help until the board closes."""
    leading = task != ANY_TASK
    if leading:
        post(board, task, parts)
    while finished(board) < parts if leading else is_open(board):
        # Working from opposite ends keeps most rows in one core's cache from task to task.
        task, part = claim(board, not leading)
        if part < 0:
            give_way(board)
            continue
        if task == STEP or task == SHRINK:
            move(work, part, task == STEP)
        elif task == STRIP_OFFSETS or task == SQUARE:
            copy_factors(work, part, task == SQUARE)
        elif task == STIFFEN:
            stiffen(work, part)
        elif task == INVERT:
            invert(work, part)
        elif task == GRADIENT_AFTER_PASS or task == REWEIGH:
            gradient(work, part, task == GRADIENT_AFTER_PASS)
        elif task == PRECONDITION:
            precondition(work, part)
        elif task == ADVANCE:
            advance(work, part)
        else:
            _sweep(work, task, part)
        finish(board, 1)

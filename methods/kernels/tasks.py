"""The tasks that threads share, each in parts whose results do not depend on who does them."""

from .arrays import LANES, Array
from .board import claim, finish, finished, give_way, is_open, post
from .jit import helper, inlined
from .langevin import advance
from .losses import BOUND, WEIGHTED
from .simd import at, load, store, zeros
from .sweep import ACTIVE_CELLS, EVERY_CELL, WEIGHTED_CELLS, sweep_tile
from .vectors import copy_factors, gradient, invert, move, precondition, stiffen
from .workspace import SPARE, Workspace, X

# On tiles
LOSS, LOSS_CURVATURE, ENTRY_BOUND, BOUND_CURVATURE = range(4)
# On chunks of rows
STEP, SHRINK, STRIP_OFFSETS, SQUARE, STIFFEN, INVERT, GRADIENT_AFTER_PASS, REWEIGH, PRECONDITION, ADVANCE = range(4, 14)
# On chunks of the short side's rows
MERGE = 32
ANY_TASK = -1


@inlined
def _sweep(work: Workspace, task: int, part: int) -> None:
    settings, multipliers, arguments = work.settings[0], work.multipliers[0], work.arguments[0]
    stride = work.vectors.shape[1] * work.vectors.shape[2]
    if task == LOSS:
        source, kind, setting = X, settings.loss, multipliers.curvature
    elif task == LOSS_CURVATURE:
        source, kind, setting = SPARE, EVERY_CELL, multipliers.curvature
        kind = WEIGHTED_CELLS if settings.loss == WEIGHTED else kind
    elif task == ENTRY_BOUND:
        source, kind, setting = SPARE, BOUND, settings.gamma
    else:
        source, kind, setting = SPARE, ACTIVE_CELLS, 0.0
    cells = work.observed if task == LOSS or task == LOSS_CURVATURE else work.bounded
    tile = (part // cells.copies + arguments.phase) * cells.blocks % (len(cells.tile_starts) - 1) + part
    x, out = at(work.vectors, source * stride), at(work.vectors, arguments.target * stride)
    copy, (_, short, width) = part % cells.copies, work.copies.shape
    outs = out, at(work.copies, ((copy - 1) * short - settings.long) * width) if copy else out
    keep = arguments.keep or task == ENTRY_BOUND
    work.sums[part, 0], work.sums[part, 1] = sweep_tile(cells, tile, x, outs, width, kind, setting, keep)


@inlined
def _merge(work: Workspace, part: int, target: int) -> None:
    """Move the copies of one chunk of the short side's gradient into the slot `target`."""
    copies, short, width = work.copies.shape
    first, rows = part * work.settings[0].chunk_rows, work.vectors.shape[1]
    out = at(work.vectors, (target * rows + work.settings[0].long + first) * width)
    for copy in range(copies):
        source = at(work.copies, (copy * short + first) * width)
        for k in range(0, min(work.settings[0].chunk_rows, short - first) * width, LANES):
            store(out, k, load(out, k) + load(source, k))
            store(source, k, zeros(out))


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
        elif task == MERGE:
            _merge(work, part, work.arguments[0].target)
        else:
            _sweep(work, task, part)
        finish(board, 1)

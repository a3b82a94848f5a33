"""A job board through which threads share work without leaving compiled code.

The leader posts a task and a number of parts in one word; any thread, the leader too, claims a free part. The leader
waits only for parts that were claimed, so a worker that the system has not scheduled holds nobody up.
"""

import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .arrays import Array
from .jit import inlined
from .simd import Emitter, nothing, primitive

BOARD_SIZE = 16
POSTED, FINISHED = 0, 8
"""Positions on the board, a cache line apart."""
CLOSED = -1

_BITS = 24
_MASK = (1 << _BITS) - 1


@primitive(lambda *_: types.int64)
def _read(emit: Emitter, board: Any, position: Any) -> Any:
    return emit.builder.load_atomic(emit.address(board, position), "acquire", 8)


@primitive(nothing)
def _write(emit: Emitter, board: Any, position: Any, value: Any) -> None:
    emit.builder.store_atomic(value, emit.address(board, position), "release", 8)


@primitive(nothing)
def _add(emit: Emitter, board: Any, position: Any, value: Any) -> None:
    emit.builder.atomic_rmw("add", emit.address(board, position), value, "acq_rel")


@primitive(lambda *_: types.boolean)
def _swap(emit: Emitter, board: Any, position: Any, old: Any, new: Any) -> Any:
    outcome = emit.builder.cmpxchg(emit.address(board, position), old, new, "acq_rel", "acquire")
    return emit.builder.extract_value(outcome, 1)


@primitive(nothing)
def give_way(emit: Emitter, board: Any) -> None:
    """Let another thread have this core, if one is waiting for it."""
    name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
    function = cgutils.get_or_insert_function(emit.builder.module, ir.FunctionType(ir.IntType(32), []), name)
    emit.builder.call(function, [])


@inlined
def post(board: Array, task: int, parts: int) -> None:
    """Offer a task's parts to all threads. The last task must be finished."""
    _write(board, FINISHED, 0)
    _write(board, POSTED, (task << 2 * _BITS) | (parts << _BITS))


@inlined
def claim(board: Array, last: bool) -> tuple[int, int]:
    """The posted task and its first or `last` free part, which is now the caller's; or -1 when none is left."""
    while True:
        word = _read(board, POSTED)
        start, stop = word & _MASK, (word >> _BITS) & _MASK
        if start >= stop:
            return 0, -1
        if _swap(board, POSTED, word, word - (1 << _BITS) if last else word + 1):
            return word >> 2 * _BITS, stop - 1 if last else start


@inlined
def finish(board: Array, parts: int) -> None:
    _add(board, FINISHED, parts)


@inlined
def finished(board: Array) -> int:
    parts: int = _read(board, FINISHED)
    return parts


@inlined
def is_open(board: Array) -> bool:
    word: int = _read(board, POSTED)
    return word != CLOSED

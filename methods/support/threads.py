"""Threads. Kernels are serial and release the GIL, which is safe beside users' own threads and across a fork."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

from .limits import count_in, cpu_quota

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def usable_cores() -> int:
    """The cores that this process may use: those of the machine, or fewer in a container or a Slurm job."""
    return math.ceil(min(os.process_cpu_count() or 1, cpu_quota(), count_in("SLURM_CPUS_PER_TASK")))


def default_threads() -> int:
    """What `threads=None` means: the `thread_limit` in force, or else what the environment asks for, or all cores.

    joblib sets both variables in its workers, so that each fit of a parallel search takes its share of the cores.
    """
    return int(min(usable_cores(), _limit.get() or min(map(count_in, ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")))))


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    """Pass `threads` on to the work in this block that has no such option, like sorting `Observations`."""
    token = _limit.set(threads or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


class ThreadPool:
    """The calling thread and up to `threads - 1` workers, which start when first needed."""

    def __init__(self, threads: int | None) -> None:
        self.size = min(threads, usable_cores()) if threads else default_threads()
        self._workers = ThreadPoolExecutor(max(self.size - 1, 1), "mcbench")

    def map[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """The results in order. The calling thread works too, and each item's `thread_limit` is its share."""
        queue = list(enumerate(items))[::-1]
        results: list[Any] = [None] * len(queue)
        share = max(self.size // max(len(queue), 1), 1)

        def drain() -> None:
            try:
                while True:
                    try:
                        index, item = queue.pop()
                    except IndexError:
                        return
                    with thread_limit(share):
                        results[index] = function(item)
            finally:
                queue.clear()  # after an error or Ctrl-C, nobody starts another item

        workers = [self._workers.submit(drain) for _ in range(min(self.size, len(queue)) - 1)]
        drain()
        for worker in workers:
            if not worker.cancel():
                worker.result()
        return results

    def ranges[R](self, function: Callable[[slice], R], size: int, step: int) -> list[R]:
        """Map over slices of a fixed length, so that the results do not depend on the number of threads."""
        return self.map(function, [slice(start, min(start + step, size)) for start in range(0, size, step)])

    def start(self, function: Callable[[], object], count: int) -> None:
        """Have `count` workers, or as many as there are, each call `function`. Nobody waits for them."""
        for _ in range(min(self.size - 1, count)):
            self._workers.submit(function)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy brings a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


_limits: list[Any] = []
_limits_lock = Lock()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread: its sums vary with the thread count, and its idle threads spin on our cores.

    The setting is the process's, so the first fit in makes it and the last one out restores it.
    """
    with _limits_lock:
        _limits.append(_limits[0] if _limits else _blas().limit(limits=1))
        _hand_over()
    try:
        yield
    finally:
        with _limits_lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()
                _hand_over()


def _hand_over() -> None:
    """Once a thread has set OpenBLAS's limit, threadpoolctl ignores all others until that thread leaves a `with`."""
    with _blas().limit():
        pass

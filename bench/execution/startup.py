"""What makes the command's own process start and end sooner. In a user's process, nothing here takes effect."""

import atexit
import gc

_usual_thresholds: list[tuple[int, int, int]] = []


def begin() -> None:
    """Call before the imports. Searching their objects for cycles would take a quarter of a short command's time."""
    _usual_thresholds.append(gc.get_threshold())
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def finish() -> None:
    """Collect as usual from now on, since a cycle may hold large arrays, but pass over all that is loaded."""
    if _usual_thresholds:
        gc.freeze()
        gc.set_threshold(*_usual_thresholds.pop())

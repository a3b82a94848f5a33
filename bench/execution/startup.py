"""What makes a process of our own start and end sooner. The library leaves its user's process alone."""

import atexit
import gc


def collect_rarely() -> None:
    """Imports make some 200,000 objects that never die, and searching them for cycles takes a quarter of a short run.

    It must come before those imports.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

"""Child processes: for other people's code, whose segmentation fault must not end the run, and for small units.

Each is a plain subprocess, because `multiprocessing` cannot start one from inside every launcher's workers.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from .notices import show_warnings_as_lines
from .store import Entry
from .units import Failure, WorkItem

_POLL_SECONDS = 0.25


class Worker:
    """A child process that runs one item at a time. It starts at first use, and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, item: WorkItem) -> Entry | Failure:
        """The item's outcome, which is a failure if the process dies."""
        if self._process is None:
            command = [sys.executable, "-m", __name__, str(os.getpid())]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            pickle.dump(item, process.stdin)
            process.stdin.flush()
            outcome: Entry | Failure = pickle.load(process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:  # a broken pipe is a plain OSError on Windows
            status = process.wait()
            self.close()
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return Failure(label=item.label, cause=f"its process died ({how}): a native crash, or out of memory")
        return outcome

    def close(self) -> None:
        """End the process, whatever it is doing."""
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:
                process.kill()


def _serve(parent: int) -> None:
    """No thread may wait on standard input during an item: on Windows, loading SciPy would then hang."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent answers Ctrl-C
    items, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a method prints must not mix with the answers
    sys.stdout = sys.stderr
    show_warnings_as_lines()
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    while items.peek(1):
        pickle.dump(pickle.load(items).run_in_worker(), answers)
        answers.flush()


def _end_with(parent: int) -> None:
    """End this process, whatever it is doing, once the parent has ended, even by SIGKILL."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))

"""Child processes: for other people's code, whose segmentation fault must not end the run, and for small units.

Each is a plain subprocess, because `multiprocessing` cannot start one from inside every launcher's workers.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from .notices import show_warnings_as_lines
from .store import Entry
from .units import Failure, WorkItem


class Worker:
    """A child process that runs one item at a time. It starts at first use, and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, item: WorkItem) -> Entry | Failure:
        """The item's outcome, which is a failure if the process dies."""
        if self._process is None:
            command = [sys.executable, "-m", __name__]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            pickle.dump(item, process.stdin)
            process.stdin.flush()
            outcome: Entry | Failure = pickle.load(process.stdout)
        except EOFError, BrokenPipeError, pickle.UnpicklingError:
            status = process.wait()
            self.close()
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return Failure(label=item.label, cause=f"its process died ({how}): a native crash, or out of memory")
        return outcome

    def close(self) -> None:
        """End the process, whatever it is doing."""
        process, self._process = self._process, None
        if process is not None:
            with suppress(BrokenPipeError), process:
                process.kill()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent answers Ctrl-C
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a method prints must not mix with the answers
    sys.stdout = sys.stderr
    show_warnings_as_lines()
    items: queue.SimpleQueue[WorkItem] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(items,), daemon=True).start()
    while True:
        pickle.dump(items.get().run_in_worker(), answers)
        answers.flush()


def _listen(items: queue.SimpleQueue[WorkItem]) -> None:
    """The pipe closes when the parent ends, even by SIGKILL, and then this process ends too, whatever it is doing."""
    try:
        with open(0, "rb", closefd=False) as pipe:
            while True:
                items.put(pickle.load(pipe))
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()

"""What a user waits for when the work itself takes no time: a whole process that ranks with a saved model."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from ....methods import TraceNorm
from .problems import load
from .race import Conditions, medians
from .results import Measurement, RaceResult


def top(conditions: Conditions, *, dataset: str) -> RaceResult:
    """`task=top` for every row, against a process that only imports Numba, which it cannot do without."""
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.npz")
        TraceNorm(threads=conditions.threads).fit(load(dataset)).save(model)
        task = "task=top", f"task.model={model}", f"output={folder}", f"threads={conditions.threads}"
        commands = [sys.executable, "-m", "bench", *task], [sys.executable, "-c", "import numba"]
        works = [partial(subprocess.run, command, check=True, capture_output=True) for command in commands]
        works[0]()  # compiles the ranking's kernels off the clock
        (_, ranking), (_, importing) = medians(works, conditions)
    return RaceResult(
        measurements=(
            Measurement(what="seconds for task=top as a whole process", value=ranking.seconds),
            Measurement(
                what="time of that process over one that imports Numba",
                value=ranking.seconds / importing.seconds,
                at_most=3,
            ),
        )
    )

"""Time and peak memory of using a model: python tests/benchmarks/predicting.py [DATASET ...] [method.KEY=VALUE ...]

Each data set is fitted once. Then as many pairs are predicted as it has ratings, and every row gets its top 10:
from Python, with the memory that the call allocates, and as whole commands, start-up and files included.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

SPAWN = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""
"""A child's peak counts the memory of the process that forked it, so a small one stands between."""


def command(*arguments):
    started = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", SPAWN, sys.executable, "-m", "bench", *arguments])
    return time.perf_counter() - started, int(peak)


def call(function):
    """The least of three times. Tracing slows a call, so memory comes from one more."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak


def measure(name, options, folder):
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv
    from mcbench.methods import Fit

    command("task=fit", "task.holdout=null", f"dataset={name}", *options, f"output={folder}")
    fit = Fit.load(path := folder / "model.npz")
    size, rng = int(fit.row_counts.sum()), np.random.default_rng(0)
    rows, cols = rng.choice(fit.row_ids, size), rng.choice(fit.col_ids, size)
    pyarrow.csv.write_csv(pa.table({"row": rows, "col": cols}), pairs := folder / "pairs.csv")
    cells = len(fit.row_ids) * len(fit.col_ids)
    print(f"\n{name}: {size:,} ratings, {fit}, {path.stat().st_size / 1e6:.0f} MB on disk, {os.cpu_count()} cores")
    print(f"{'':14}{'seconds':>10}{'peak MB':>10}{'ns each':>10}")
    shared = f"task.model={path}", f"output={folder}"
    for step, count, unit, run in (
        ("Fit.load", size, "rating", lambda: call(lambda: Fit.load(path))),
        ("Fit.predict", size, "pair", lambda: call(lambda: fit.predict(rows, cols))),
        ("Fit.top_n", cells, "cell", lambda: call(fit.top_n)),
        ("task=predict", size, "pair", lambda: command("task=predict", f"task.pairs={pairs}", *shared)),
        ("task=top", cells, "cell", lambda: command("task=top", *shared)),
    ):
        seconds, peak = run()
        print(f"{step:14}{seconds:10.3f}{peak / 1e6:10.0f}{seconds / count * 1e9:10.2f} {unit}", flush=True)


if __name__ == "__main__":
    overrides = [argument for argument in sys.argv[1:] if "=" in argument]
    for dataset in [argument for argument in sys.argv[1:] if "=" not in argument] or ["ml1m", "ml10m"]:
        with tempfile.TemporaryDirectory() as temporary:
            measure(dataset, overrides, Path(temporary))

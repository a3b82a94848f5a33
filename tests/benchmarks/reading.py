"""Time and peak memory of reading ratings: python tests/benchmarks/reading.py [SIZE ...] [NAMED_SET ...] [10x20000 ...]

Each figure comes from a new process, after a small load that pays for the imports and the kernels. For a shape, a table
is timed beside its transpose, in processor time: a wide CSV file should take at most 3 times as long as a tall one.
"""

import io
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from timeit import repeat

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from mcbench.bench.cli import run
from mcbench.datasets.file import FileSource
from mcbench.datasets.named import Named
from mcbench.datasets.synthetic import Synthetic


def design(size):
    """As many ratings a row and a column as the Netflix Prize data has."""
    return Synthetic(rows=size // 209 + 500, cols=17_770, size=size, sampling="skewed", skew=0.5)


def write(size, folder):
    ratings = design(size).load().observations
    stars = np.clip(np.round(2 * ratings.values + 7) / 2, 0.5, 5)
    table = pa.table({"user": ratings.rows, "item": ratings.cols, "rating": stars})
    table = table.take(np.random.default_rng(0).permutation(size))
    pyarrow.csv.write_csv(table, folder / "ratings.csv")
    pyarrow.csv.write_csv(table[:1000], folder / "small.csv")
    pyarrow.parquet.write_table(table, folder / "ratings.parquet")
    table.to_pandas().to_json(folder / "ratings.jsonl", orient="records", lines=True)


def measure(label, source, folder):
    FileSource(path=folder / "small.csv").load()
    started = time.perf_counter()
    size = len(source.load().observations)
    seconds = time.perf_counter() - started
    # Linux only. Unlike `ru_maxrss`, this peak does not carry over from the parent.
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    print(f"{label:<20}{size:>13,} ratings{seconds:>8.2f} s{peak:>8.0f} MiB", flush=True)


def fill(path):
    arguments = "task=fill", "method=offsets", "threads=1", "dataset=file", f"dataset.path={path}", f"output={path}.out"
    with redirect_stdout(io.StringIO()):
        assert run(arguments) == 0


def measure_shape(rows, cols, folder):
    import pandas as pd

    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 2)) @ rng.normal(size=(2, cols)) + rng.normal(0, 0.3, (rows, cols))
    frame = pd.DataFrame(np.where(rng.random((rows, cols)) < 0.7, values.round(3), np.nan))
    frame = frame.add_prefix("s", axis=0).add_prefix("g", axis=1)
    writers = {
        "csv": pd.DataFrame.to_csv,
        "parquet": pd.DataFrame.to_parquet,
        "jsonl": lambda table, path: table.reset_index(names="id").to_json(path, orient="records", lines=True),
    }
    if max(rows, cols) < 2**14:
        writers["xlsx"] = pd.DataFrame.to_excel
    print(f"{'':20}{f'{rows} x {cols}':>14}{'transposed':>14}{'ratio':>8}")
    for kind, writer in writers.items():
        paths = folder / f"wide.{kind}", folder / f"tall.{kind}"
        for table, path in zip((frame, frame.T), paths, strict=True):
            writer(table, path)
        steps = {"read": lambda path: FileSource(path=path).load()} | ({"task=fill": fill} if kind == "csv" else {})
        for name, step in steps.items():
            wide, tall = (
                min(repeat(partial(step, path), timer=time.process_time, repeat=3, number=1)) for path in paths
            )
            print(f"{f'{kind}, {name}':20}{wide:>12.2f} s{tall:>12.2f} s{wide / tall:>8.1f}", flush=True)


def main(arguments):
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        folder = Path(name)
        write(1000, folder)
        for argument in arguments:
            if shape := re.fullmatch(r"(\d+)x(\d+)", argument):
                pool.submit(measure_shape, *map(int, shape.groups()), folder).result()
                continue
            if argument.isdigit():
                pool.submit(write, int(argument), folder).result()
                sources = {kind: FileSource(path=folder / f"ratings.{kind}") for kind in ("csv", "parquet", "jsonl")}
                sources["synthetic"] = design(int(argument))
            else:
                sources = {f"{argument}, {state}": Named(name=argument) for state in ("parsed", "cached")}
            for label, source in sources.items():
                pool.submit(measure, label, source, folder).result()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MCBENCH_CACHE"] = cache
        main(sys.argv[1:] or ["1000000", "10000000", "10x20000"])

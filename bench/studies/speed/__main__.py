"""Time mcbench beside the peers that are installed, and write a report."""

import argparse
import multiprocessing
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from ....reports import markup
from ....reports.folder import write_report
from ....reports.records import Report
from ....reports.spreadsheet import write_csv
from ...execution import display
from ...execution.output import DEFAULT_ROOT, Output
from ...execution.provenance import environment
from ...execution.store import Store
from . import catalog
from .findings import Finding, figures_table, study
from .race import Conditions

T = TypeVar("T")

PROTOCOL = (
    "Each time runs from triples in random order to factors, with compiling left out, and is the median of repeats "
    "taken in turns. Every solver does the least work that reaches the goal. Errors are computed from the factors in "
    "float64, off the clock. softImpute runs once, on R's own clock."
)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m mcbench.bench.speed", description=__doc__)
    parser.add_argument("races", nargs="*", metavar="RACE", help=f"all by default: {', '.join(catalog.RACES)}")
    parser.add_argument("--output", help="the folder for the report; a new one under outputs/ by default")
    parser.add_argument("--store", type=Path, default=DEFAULT_ROOT / "speed-store", help="optima and peers' settings")
    parser.add_argument("--fresh", action="store_true", help="find again what the store has")
    parser.add_argument("--threads", type=int, default=Conditions.threads)
    parser.add_argument("--repeats", type=int, default=Conditions.repeats, help="at most; a slow fit gets three")
    parser.add_argument("--no-avx512", action="store_true", help="compile our kernels for AVX2; peers stay as built")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.races if name not in catalog.RACES]:
        parser.error(f"there is no race {unknown[0]!r}; choose from {', '.join(catalog.RACES)}")
    if min(options.threads, options.repeats) < 1:
        parser.error("--threads and --repeats must be at least 1")
    return options


def _in_new_process(work: Callable[..., T], *arguments: Any) -> T:
    """So that no race inherits another's memory or threads, and each reads the compiler's settings afresh."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main(arguments: Sequence[str] | None = None) -> int:
    """The status is 1 if a race could not be run. A missed target is a result, and no error."""
    options = _parse(arguments)
    output = Output(options.output)
    try:
        output.claim()
    except (ValueError, OSError) as error:
        display.complain(str(error))
        return 2
    if options.no_avx512:
        os.environ.update(NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2,+fma")
    store = Store(options.store)
    conditions = Conditions(store=store, threads=options.threads, repeats=options.repeats, fresh=options.fresh)
    origin = replace(
        environment(),
        command=shlex.join(
            ["python", "-m", "mcbench.bench.speed", *(sys.argv[1:] if arguments is None else arguments)]
        ),
        created=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        threads=options.threads,
        compile_seconds=_in_new_process(catalog.compile_seconds),
    )
    display.say(f"{origin.cpu}. Compiling or loading kernels took {origin.compile_seconds:.1f} s, which is left out.")
    findings, status = {}, 0
    for name in dict.fromkeys(options.races or catalog.RACES):
        try:
            findings[name] = _in_new_process(catalog.run, name, conditions)
        except Exception as error:  # the other races' minutes must not be lost
            findings[name], status = Finding(failure=f"{type(error).__name__}: {error}"), 1
        table = figures_table({name: findings[name]})
        display.table(name, table.columns[1:], [row[1:] for row in markup.cells(table)])
    summary = study(findings, PROTOCOL)

    def write(folder: Path) -> None:
        write_csv(folder / "speed.csv", summary.tables[0].columns, summary.tables[0].rows)
        write_report(Report(title="mcbench beside its peers", studies=(summary,), provenance=(origin,)), folder)

    output.publish(write)
    display.say(
        f"\n{summary.finding}\nResults: {output.folder / 'speed.csv'}\nReport:  {output.folder / 'report.html'}"
    )
    return status


if __name__ == "__main__":
    sys.exit(main())

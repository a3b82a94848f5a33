"""What the fits of a reproduction cost, and how many of them met the cap on passes."""

import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass

from ....methods import ConvergenceWarning, Fit, Status, warm_up
from ....reports.studies import Table


@dataclass(kw_only=True)
class Cost:
    fits: int = 0
    passes: int = 0
    capped: int = 0
    cpu_seconds: float = 0.0

    def count(self, fit: Fit) -> Fit:
        """Add a fit and the trials that tuned it."""
        self.fits += 1 + len(fit.trials)
        self.passes += fit.passes + sum(trial.passes for trial in fit.trials)
        self.capped += fit.status is Status.BUDGET
        return fit


@contextmanager
def metered() -> Iterator[Cost]:
    """Times the block, compilation apart. Fits that meet the cap are counted, so each need not warn."""
    warm_up()
    cost, started = Cost(), time.process_time()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield cost
    cost.cpu_seconds = time.process_time() - started


def cost_table(costs: Iterable[Cost]) -> Table:
    return Table(
        title="Cost",
        columns=("fits", "passes", "fits stopped by the cap", "CPU seconds"),
        rows=(tuple(map(sum, zip(*map(astuple, costs), strict=True))),),
        note="CPU time is summed over threads and processes, and leaves out compilation and reading data.",
        digits=3,
    )

"""What the fits of a reproduction cost, and how many of them met the cap on passes."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

from ....methods import Fit, Status
from ....reports.studies import Table
from ...comparison.fitting import FitRecord


@dataclass(kw_only=True)
class Cost:
    """Totals of the fits' records, which are too many to store one by one."""

    fits: int = 0
    passes: int = 0
    capped: int = 0
    cpu_seconds: float = 0.0

    def count(self, recorded: tuple[Fit, FitRecord]) -> Fit:
        """Add the record of a fit and of its tuning, and hand on the fit."""
        fit, record = recorded
        self.fits += 1 + record.tuning_fits
        self.passes += (record.passes or 0) + record.tuning_passes
        self.capped += record.status == Status.BUDGET
        self.cpu_seconds += record.cpu_seconds
        return fit


def cost_table(costs: Iterable[Cost]) -> Table:
    """The sum of the costs, as the last table of a reproduction."""
    return Table(
        title="Cost",
        columns=("fits", "passes", "fits stopped by the cap", "CPU seconds"),
        rows=(tuple(map(sum, zip(*map(astuple, costs), strict=True))),),
        note="CPU time is that of fitting, summed over threads and processes. It leaves out compilation.",
        digits=3,
        folded=True,
    )

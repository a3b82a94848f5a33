"""The columns that say how sure a model is of its predictions."""

from dataclasses import dataclass

import numpy as np

from ...methods import Fit
from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ...reports import spreadsheet
from ..comparison.answers import offers
from ..comparison.job import Job
from ..execution import display
from .foreign import original


@dataclass(frozen=True)
class Uncertainty:
    """`low` and `high`, between which a new observation falls with the chance `level`, and `std`, of the true entry.

    A model gets those that it has, and none if `level` is None. Labels have no interval, and their `std` is that of
    the margin.
    """

    fit: Fit
    level: float | None

    @property
    def names(self) -> list[str]:
        """The headings of the columns."""
        if self.level is None:
            return []
        model = original(self.fit)
        has_ends = offers(model, "predict_interval") and not self.fit.binary
        return ["low", "high"] * has_ends + ["std"] * offers(model, "predict_std")

    @property
    def meaning(self) -> str:
        """What the columns hold, for the terminal."""
        ends = [f"low to high is a {100 * self.level:g}% interval for a new observation"] if self.level else []
        entry = "margin" if self.fit.binary else "entry"
        parts = ends * ("low" in self.names) + [f"std is that of the true {entry}"] * ("std" in self.names)
        return "; ".join(parts)

    def cells(self, rows: Array, cols: Array) -> list[spreadsheet.Cells]:
        """The columns that `names` names, for pairs of the model's positions. Ends are clipped as predictions are."""
        fit, names, columns = self.fit, self.names, []
        if self.level is not None and "low" in names:
            columns += [fit.in_units(ends, cols) for ends in fit.interval_at(rows, cols, self.level)]
        if "std" in names:
            columns.append(fit.std_at(rows, cols))
        return [spreadsheet.blanked(spreadsheet.numbers(column), np.isnan(column)) for column in columns]


def uncertainty(job: Job, fit: Fit, level: float | None) -> Uncertainty:
    """The columns of uncertainty that the model has. A level that was asked for in vain is refused or remarked on."""
    found = Uncertainty(fit, level)
    if level is not None and "task.level" in job.settings.typed and "low" not in found.names:
        reason = "labels have no intervals" if fit.binary else f"{fit.method} gives no intervals, as method=bayes does"
        if job.settings.task.options.get("model") is not None:
            raise InputError(f"task.level has no effect: {reason}")
        display.say(f"task.level has no effect: {reason}")  # the fit is done, and its predictions are worth having
    return found

"""What a race found, and the report of several."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from ....reports.studies import LinePlot, Series, Study, Table
from ..evidence import line_plot
from .race import Outcome

_PROTOCOL = (
    "Each time runs from triples in random order to factors, with compiling left out, and is the median of repeats "
    "taken in turns. Every solver does the least work that reaches the goal. Errors are computed from the factors in "
    "float64, off the clock. softImpute runs once, on R's own clock. myFM and SMURFF run once, and the error at "
    "which they end is the goal."
)


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """A value, with its target if it has one. NaN, for a goal that was never reached, misses any target."""

    what: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    @property
    def target(self) -> str:
        """The target in words, or nothing."""
        if self.at_least is not None:
            return f"at least {self.at_least:g}"
        return "" if self.at_most is None else f"at most {self.at_most:g}"

    @property
    def verdict(self) -> str:
        """Whether the target is met or missed, or nothing if there is none."""
        low = -math.inf if self.at_least is None else self.at_least
        high = math.inf if self.at_most is None else self.at_most
        return self.target and ("met" if low <= self.value <= high else "missed")


@dataclass(frozen=True, kw_only=True)
class RaceResult:
    """`error` names what the outcomes' errors measure. `skipped` gives the reason for each peer that did not run."""

    measurements: tuple[Measurement, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    error: str = "relative objective error"
    skipped: tuple[str, ...] = ()
    failure: str = ""


def _targets_table(results: Mapping[str, RaceResult]) -> Table:
    rows = []
    for name, result in results.items():
        rows += [(name, each.what, each.value, each.target, each.verdict, each.note) for each in result.measurements]
        rows += [(name, reason, math.nan, "", "skipped", "") for reason in result.skipped]
        if result.failure:
            rows.append((name, result.failure, math.nan, "", "failed", ""))
    columns = ("race", "figure", "measured", "target", "verdict", "note")
    return Table(title="Targets", columns=columns, rows=tuple(rows), file="speed.csv")


def _timings_table(results: Mapping[str, RaceResult]) -> Table:
    rows = tuple(
        (
            name,
            outcome.name,
            " ".join(f"{key}={value:.4g}" for key, value in outcome.settings.items()),
            outcome.typical.steps,
            outcome.typical.seconds,
            min(run.seconds for run in outcome.runs),
            max(run.seconds for run in outcome.runs),
            len(outcome.runs),
            outcome.typical.error,
            outcome.test_error,
            outcome.reached,
        )
        for name, result in results.items()
        for outcome in result.outcomes
    )
    columns = "race,entrant,settings,steps,median s,fastest s,slowest s,runs,error,test error,reached goal"
    return Table(title="Timings", columns=tuple(columns.split(",")), rows=rows, folded=True)


def report(results: Mapping[str, RaceResult]) -> Study:
    """The targets, the timings and the plots of all the races. A missed target is a result, and no failure."""
    verdicts = [(name, each.verdict) for name, one in results.items() for each in one.measurements if each.verdict]
    missed = [name for name, verdict in verdicts if verdict == "missed"]
    finding = f"{len(verdicts) - len(missed)} of {len(verdicts)} targets were met."
    if missed:
        finding += f" Missed in: {', '.join(dict.fromkeys(missed))}."
    if skipped := dict.fromkeys(reason for one in results.values() for reason in one.skipped):
        finding += f" Skipped: {'; '.join(skipped)}."
    if failed := [name for name, one in results.items() if one.failure]:
        finding += f" Could not be run: {', '.join(failed)}."
    raced = {name: one for name, one in results.items() if one.outcomes}
    plots = tuple(_plot(error, raced) for error in dict.fromkeys(one.error for one in raced.values()))
    tables = (_targets_table(results), *([_timings_table(raced)] if raced else []))
    return Study(title="Speed", finding=finding, protocol=_PROTOCOL, tables=tables, figures=plots)


def _plot(error: str, raced: Mapping[str, RaceResult]) -> LinePlot:
    panels = {name: map(_series, result.outcomes) for name, result in raced.items() if result.error == error}
    title = f"{error[0].upper()}{error[1:]} against time"
    caption = "Each point is a whole fit from raw triples. The last one is the median time to the goal."
    return line_plot(title, "seconds", error, panels, log_x=True, log_y=error == RaceResult.error, caption=caption)


def _series(outcome: Outcome) -> Series:
    points = (*outcome.curve, outcome.typical)
    return Series(label=outcome.name, x=tuple(p.seconds for p in points), y=tuple(p.error for p in points))

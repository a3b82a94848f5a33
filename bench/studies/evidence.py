"""Estimates as evidence on a claim: verdicts, phrases and plots."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from ...reports.statistics import ALPHA, Estimate, holm, over_splits
from ...reports.studies import LinePlot, Panel, Series

Outcome = Literal["consistent", "violated", "inconclusive"]


def below_zero(differences: Sequence[Estimate]) -> list[Outcome]:
    """For each difference, the verdict on the claim that it is negative, with Holm's correction over all of them."""
    adjusted = holm([difference.p_value for difference in differences])
    return [
        ("consistent" if difference.value < 0 else "violated") if p_value < ALPHA else "inconclusive"
        for difference, p_value in zip(differences, adjusted, strict=True)
    ]


def jointly(outcomes: Sequence[Outcome]) -> Outcome:
    """The verdict on the claim that all of several claims hold."""
    return "violated" if "violated" in outcomes else "inconclusive" if "inconclusive" in outcomes else "consistent"


def signed(estimate: Estimate, decimals: int = 4) -> str:
    """A difference with its 95% interval, if it has one."""
    margin = f" ± {estimate.margin:.{decimals}f}" if estimate.df else ""
    return f"{estimate.value:+z.{decimals}f}{margin}"


def curve(label: str, x: Iterable[float], trials: Iterable[ArrayLike], method: str = "") -> Series:
    """The mean of the trials at each x, as a line with 95% intervals."""
    means = [over_splits(values) for values in trials]
    low, high = (tuple(mean.value + side * mean.margin for mean in means) for side in (-1, 1))
    return Series(label=label, x=tuple(x), y=tuple(mean.value for mean in means), low=low, high=high, method=method)


def line_plot(title: str, x: str, y: str, panels: Mapping[str, Iterable[Series]], **options: Any) -> LinePlot:
    """A figure with the axis labels `x` and `y`, from the lines of each panel by its title."""
    facets = tuple(Panel(title=name, series=tuple(lines)) for name, lines in panels.items())
    return LinePlot(title=title, x_label=x, y_label=y, panels=facets, **options)

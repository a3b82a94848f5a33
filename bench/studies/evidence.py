"""Estimates as evidence on a claim: verdicts, phrases and curves."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

from ...methods.support.checks import at_least
from ...reports.statistics import ALPHA, Estimate, holm
from ...reports.studies import Series

Outcome = Literal["consistent", "violated", "inconclusive"]
Repeats = Annotated[int, at_least(2)]
"""A number of trials or splits that is enough for an interval."""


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
    return f"{estimate.value:+.{decimals}f}{margin}"


def curve(label: str, x: Iterable[float], estimates: Sequence[Estimate], method: str = "") -> Series:
    """Estimates as a line, with their 95% intervals if they have any."""
    y = tuple(estimate.value for estimate in estimates)
    bounded = [estimate for estimate in estimates if estimate.df]
    low, high = (tuple(estimate.value + side * estimate.margin for estimate in bounded) for side in (-1, 1))
    return Series(label=label, x=tuple(x), y=y, low=low, high=high, method=method)

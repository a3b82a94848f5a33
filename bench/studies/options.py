"""The checks that several studies' options share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

from pydantic import Field

from ...methods.support.checks import Count, Positive, at_least
from ...methods.support.errors import InputError

Repeats = Annotated[int, at_least(2)]
"""A number of trials or splits that is enough for an interval."""
Counts = Annotated[tuple[Count, ...], Field(description="a list of positive whole numbers", min_length=1)]
Positives = Annotated[tuple[Positive, ...], Field(description="a list of positive numbers", min_length=1)]


def require_axis(name: str, values: Sequence[float]) -> None:
    """Refuse points along which no curve's shape can be judged."""
    if len(values) < 3 or any(low >= high for low, high in pairwise(values)):
        raise InputError(f"{name} must be three or more numbers in increasing order, not {list(values)}")

"""Build a table column by column."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..schema import Value
from ..statistics import Estimate
from ..studies import Table


@dataclass(frozen=True)
class Column:
    """One column, with significant `digits` or fixed `decimals`. A `margin` is the ± of the column before it."""

    name: str
    values: Sequence[Value]
    digits: int = 4
    decimals: int | None = None
    margin: bool = False
    bold: Sequence[int] = ()


def table_of(title: str, columns: Iterable[Column], note: str = "", *, folded: bool = False) -> Table:
    """A table from its columns, without those that are blank throughout."""
    kept = [column for column in columns if not all(map(_blank, column.values))]
    return Table(
        title=title,
        columns=tuple(column.name for column in kept),
        rows=tuple(zip(*(column.values for column in kept), strict=True)),
        digits=tuple(column.digits for column in kept),
        decimals={index: column.decimals for index, column in enumerate(kept) if column.decimals is not None},
        margins=tuple(index for index, column in enumerate(kept) if column.margin),
        bold=tuple((row, index) for index, column in enumerate(kept) for row in column.bold),
        note=note,
        folded=folded,
    )


def _blank(value: Value) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def names_in(collections: Iterable[Iterable[str]]) -> list[str]:
    """Each name once, in the order of first appearance."""
    return list(dict.fromkeys(name for collection in collections for name in collection))


def decimals_for(values: Iterable[float]) -> int | None:
    """One count of decimals for a column of scores, or None if the smallest needs an exponent.

    It is four for scores from 0.01 to 10, so that most tables have the same throughout.
    """
    smallest = min((abs(value) for value in values if value and math.isfinite(value)), default=1.0)
    exponent = math.floor(math.log10(smallest))
    return None if exponent < -4 else max(0, 3 - exponent) if exponent > 0 else max(4, 2 - exponent)


def score_column(name: str, values: Sequence[float]) -> Column:
    """Scores with one count of decimals."""
    return Column(name, values, 3, decimals_for(values))


def with_margins(name: str, estimates: Sequence[Estimate | None], bold: Sequence[int] = ()) -> tuple[Column, Column]:
    """Scores and the half widths of their intervals, which are displayed together."""
    values = [estimate.value if estimate else math.nan for estimate in estimates]
    margins = [estimate.margin if estimate else math.nan for estimate in estimates]
    decimals = decimals_for(values)
    return Column(name, values, 3, decimals, bold=bold), Column(f"{name} ±", margins, 2, decimals, margin=True)

"""The scale of a file's values, and values that do not belong on it: codes like 99 or -1, and slips of the hand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...methods.kernels.arrays import Array

MIN_VALUES = 50
"""Fewer values than this can show any pattern by chance."""
FAR = 2
"""Values that lie this many times the others' range beyond it are taken to be of another kind."""

_SCALE_STEPS = 21
"""The most distinct values that are taken for a rating scale: 0 to 10 in halves."""
_SAMPLE = 100_000
"""The most values that are sorted to see what the rest are like."""
_MIN_PER_COLUMN = 10
"""A column with fewer values does not show its unit."""
_UNLIKE = 5
"""Columns whose spreads differ by this factor are taken to be in different units."""
_MOST_COLUMNS = 1000
"""A matrix with more columns is judged only as a whole."""
_CHANCE = 1e-4
"""How often a file of honest values with a heavy tail may be suspected of a slip."""
_CODE = re.compile(r"-[1-9]|9|-?(9+[5-9]|77+|88+)")
"""The numbers that surveys and instruments write for no value."""


def distinct_values(values: Array) -> Array:
    """The distinct values of a sample, in order, with the lowest and the highest of all."""
    return np.unique(np.r_[values[:: len(values) // _SAMPLE + 1], values.min(), values.max()])


def is_scale(values: Array) -> bool:
    """Whether there are a few distinct values, each used again and again."""
    return len(distinct_values(values)) <= min(_SCALE_STEPS, len(values) / 3)


def in_different_units(cols: Array, values: Array) -> bool:
    """Whether the columns lie far apart or differ widely in spread. A few outliers do not make them so."""
    cols, values = cols[:_SAMPLE], values[:_SAMPLE]
    counts = np.bincount(cols)
    starts, lasts = (np.cumsum(counts) - counts)[counts >= _MIN_PER_COLUMN], counts[counts >= _MIN_PER_COLUMN] - 1
    ranked = values[np.lexsort((values, cols))]
    lows, highs = ranked[starts], ranked[starts + lasts]
    if not (varied := highs > lows).any():
        return False
    if lows.max() - highs.min() > FAR * np.median((highs - lows)[varied]):
        return True
    trimmed = (lasts + 1) // 10
    spreads = ranked[starts + lasts - trimmed] - ranked[starts + trimmed]
    spreads = spreads[spreads > 0]
    return bool(len(spreads) and spreads.max() > _UNLIKE * spreads.min() and not is_scale(values))


@dataclass(frozen=True, eq=False)
class Outliers:
    """Distinct values that do not belong `among` the others: those of the column at position `col`, or all."""

    values: Array
    among: Array
    col: int | None = None


def find_outliers(cols: Array, values: Array, mixed_units: bool) -> Outliers | None:
    """The first values that seem not to belong. Columns in `mixed_units` are each judged by their own values."""
    if len(values) < MIN_VALUES:
        return None
    return next((outliers for outliers in _candidates(cols, values, mixed_units) if len(outliers.values)), None)


def _candidates(cols: Array, values: Array, mixed_units: bool) -> Iterator[Outliers]:
    if not mixed_units:
        yield Outliers(_beyond_a_gap(values), values)
        yield Outliers(_code_at_an_end(values), values)
    elif len(counts := np.bincount(cols)) <= _MOST_COLUMNS:
        by_column = values[np.argsort(cols.astype(np.int16), kind="stable")]
        for col, column in enumerate(np.split(by_column, np.cumsum(counts)[:-1])):
            if len(column) >= _MIN_PER_COLUMN:
                # Doses of 0, 1, 2 and 50 are a measurement's right, so a gap counts only if codes lie beyond it.
                if all(map(_is_code, beyond := _beyond_a_gap(column))):
                    yield Outliers(beyond, column, col)
                yield Outliers(_code_at_an_end(column), column, col)
                yield Outliers(_beyond_the_tail(column, _CHANCE / len(counts)), column, col)
    if mixed_units or not is_scale(values):
        yield Outliers(_beyond_the_tail(values, _CHANCE), values)


def _is_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.15g}"))


def _beyond_a_gap(values: Array) -> Array:
    """Up to three distinct values far from the others, like 99, or 45 for 4.5.

    Off a scale they have to come several times, since the largest of some counts may lie anywhere.
    """
    distinct = distinct_values(values)
    if len(distinct) < 3:
        return np.empty(0)
    cut = int(np.diff(distinct).argmax()) + 1
    outliers, rest = sorted((distinct[:cut], distinct[cut:]), key=lambda side: (len(side), -abs(side[0])))
    if len(outliers) > 3 or distinct[cut] - distinct[cut - 1] <= FAR * (rest[-1] - rest[0]):
        return np.empty(0)
    return outliers if is_scale(values) or np.isin(values, outliers).sum() >= 3 * len(outliers) else np.empty(0)


def _code_at_an_end(values: Array) -> Array:
    """A code that comes several times, near the others: the only negative value, or 9 above a scale of 1 to 5."""
    distinct = distinct_values(values)
    if len(distinct) < 5:
        return np.empty(0)
    lowest, highest, steps = distinct[0], distinct[-1], np.diff(distinct)
    if lowest < 0 <= distinct[1] and _is_code(lowest) and 3 <= (values == lowest).sum() == (values < 0).sum():
        code, next_up, above = (np.count_nonzero(values == value) for value in distinct[:3])
        is_a_tail = steps[0] <= steps[1] and code < next_up < above * 0.8  # as of scores that now and then fall below 0
        return np.empty(0) if is_a_tail else distinct[:1]
    if _is_code(highest) and steps[-1] > 2 and (steps[:-1] <= 1).all() and is_scale(values):
        return distinct[-1:] if (values == highest).sum() >= 3 else np.empty(0)
    return np.empty(0)


def _beyond_the_tail(values: Array, chance: float) -> Array:
    """Up to three values that lie much farther out than the tail of the others explains.

    In a Pareto tail the logarithm of the ratio between successive distances from the centre is exponential. Its mean is
    estimated from the next distances (Hill's estimator), so that the heavier the tail, the more is let through.
    """
    centre = np.median(values[:: len(values) // _SAMPLE + 1])
    distances = values - centre
    np.abs(distances, out=distances)
    tail = min(24, len(values) // 2 + 2)
    distances.partition(-tail)
    farthest = np.sort(distances[-tail:])[::-1]
    steps = -np.diff(np.log(farthest[farthest > 0]))
    for count in range(min(3, len(steps) - 4), 0, -1):
        others = steps[count:]
        heaviness = max(float(np.mean(others * np.arange(1, len(others) + 1))), 0.25)
        if steps[count - 1] > heaviness * len(others) * (chance ** (-1 / len(others)) - 1):
            return np.unique(values[np.abs(values - centre) >= farthest[count - 1]])
    return np.empty(0)

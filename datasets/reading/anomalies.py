"""Signs that a matrix which reads without a fault holds more than values: ids, times, totals, or zeros for blanks."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from string import digits

import numpy as np

from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from .names import names_a_time, names_an_id, suggests_an_id
from .options import Format
from .outliers import FAR, MIN_VALUES, in_different_units

_TOTALS = ("total", "totals", "grand total")
_SUMMARIES = (*_TOTALS, "sum", "mean", "average")
_TIMESTAMPS = ((19000101, 21000101), *((6e8 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)))
"""Dates written like 20240131, and the years 1989 to 2039 as Unix times, from seconds to nanoseconds."""


def are_timestamps(values: Array | list[float]) -> bool:
    """Whether these numbers all lie where dates or Unix times do."""
    return len(values) > 0 and any(first <= np.min(values) and np.max(values) <= last for first, last in _TIMESTAMPS)


def are_serial_numbers(values: Array) -> bool:
    """Whether these are distinct whole numbers, in a range so narrow that measurements would have had ties."""
    if len(values) < 10 or values.min() < 0 or (values % 1).any() or len(np.unique(values)) < len(values):
        return False
    expected_ties = len(values) ** 2 / (2 * (np.ptp(values) + 1))
    return bool(expected_ties >= min(7, len(values) / 2))


def have_one_length(values: Array) -> bool:
    """Whether these whole numbers all have the same number of digits, six or more, as account numbers do."""
    return bool(len(values) and values.min() >= 1e5 and len(f"{values.min():.0f}") == len(f"{values.max():.0f}"))


def matrix_anomalies(
    labels: list[str], names: list[str], rows: Array, cols: Array, values: Array, remedy: Callable[[int], str]
) -> Iterator[str]:
    """Each anomaly with its remedy. `rows` are the values' positions in `labels`, and `cols` those in `names`.

    `remedy` says how to take the column at a position out of the values.
    """
    row_ids, named = list(dict.fromkeys(filter(None, labels))), [at for at, name in enumerate(names) if name]
    if row_ids and row_ids[-1].lower() in _SUMMARIES:
        yield f"the last row, {row_ids[-1]!r}, looks like a summary of the others; remove it"
    elif (total := _total(rows, cols, values)) is not None:
        yield f"the row {labels[total]!r} is the sum of the others; remove it"
    if totals := [at for at in named if names[at].lower() in (_SUMMARIES if at == named[-1] else _TOTALS)]:
        yield f"the column {names[totals[-1]]!r} looks like a summary of the others; {remedy(totals[-1])}"
    elif (total := _total(cols, rows, values)) is not None:
        yield f"the column {names[total]!r} is the sum of the others; {remedy(total)}"
    if len(values) >= MIN_VALUES:
        for at, kind in _ids_and_times(names, int(np.count_nonzero(np.bincount(rows))), cols, values):
            yield f"the column {names[at]!r} looks like {kind}; {remedy(at)}"


def zeros_for_blanks(shape: tuple[int, int], cols: Array, values: Array, options: Format) -> Iterator[str]:
    """The anomaly, if it is so, that a matrix has no blanks and many zeros."""
    if len(values) < max(shape[0] * shape[1], MIN_VALUES) or values.min() != 0:
        return
    if (zeros := np.mean(values == 0)) > 1 / 3 and (values[values > 0] != 1).any():
        # Among measurements, columns of 0 and 1 say no and yes.
        answers = np.bincount(cols[(values == 0) | (values == 1)], minlength=shape[1]) == shape[0]
        if answers.mean() <= 0.2 or not in_different_units(cols, values):
            missing = options.adding("missing", 0)
            yield f"no cell is blank and {zeros:.0%} are 0; if 0 stands for no value, set {missing}"


def as_notes(anomalies: Iterable[str], options: Format) -> tuple[str, ...]:
    """Refuse a matrix that has anomalies, unless its layout was given. Then they are only noted."""
    if (found := list(anomalies)) and options.layout is None:
        raise InputError(f"{found[0]}, or set dataset.layout=wide to read it as it is")
    return tuple(f"Read as it is, although {anomaly.partition('; ')[0]}" for anomaly in found)


def _total(lines: Array, across: Array, values: Array) -> int | None:
    """The row or column whose values are the sums of the others'. `across` gives each value's place along it."""
    sums, counts = np.bincount(across, values), np.bincount(across)
    halves = np.where((counts > 2) & (sums != 0), sums / 2, np.nan)[across]
    agrees = np.abs(values - halves) <= 2e-4 * np.abs(halves)
    if agrees.sum() < 5:
        return None
    # Values may have been blanked after they were summed, so the fullest places are also judged alone.
    for judged in (~np.isnan(halves), ~np.isnan(halves) & (counts == counts.max())[across]):
        hits, tries = (np.bincount(lines[chosen], minlength=lines.max() + 1) for chosen in (agrees & judged, judged))
        # Two large columns that are equal are each half of the sum too.
        if len(found := np.flatnonzero((hits >= 5) & (hits > 0.9 * tries))) == 1:
            return int(found[0])
    return None


def _ids_and_times(names: list[str], height: int, cols: Array, values: Array) -> Iterator[tuple[int, str]]:
    """Numbers that label a row would be fitted, and scored, as if they had been measured."""
    counts = np.bincount(cols, minlength=len(names))
    lows, highs = np.full(len(names), np.inf), np.full(len(names), -np.inf)
    np.minimum.at(lows, cols, values)
    np.maximum.at(highs, cols, values)
    usual_low, usual_high = np.median(lows[counts > 0]), np.median(highs[counts > 0])
    odd = highs > usual_high + FAR * (usual_high - usual_low)
    could_be_ids = (counts == height) & (highs - lows >= height - 1) & (lows >= 0) & (lows == np.floor(lows))
    has_blanks = len(values) < 0.95 * height * np.count_nonzero(counts)
    stems = Counter(name.rstrip(digits) for name in names)

    def holds_ids(at: int, column: Array) -> bool:
        if names_an_id(names[at]) or len(np.unique(column)) < height:
            return names_an_id(names[at])
        if suggests_an_id(names[at]):
            return True
        # One of q1, q2, q3 is what the others are, and so is one of several rankings.
        has_peers = stems[names[at].rstrip(digits)] > 2 or (highs == highs[at]).sum() > 2
        if not has_peers and (are_serial_numbers(column) or (has_blanks and have_one_length(column))):
            return True
        # Distinct whole numbers may be incomes, but hardly if all other columns share a smaller scale.
        alone = odd[at] and odd.sum() == 1 and len(names) > 4
        return bool(alone and not in_different_units(cols[cols != at], values[cols != at]))

    suspects, may_be_named = could_be_ids | ((lows > 1e7) & (counts > 0)), odd | (counts == height)
    by_column, ends = None, np.cumsum(counts)
    for at, (name, suspect, by_name) in enumerate(zip(names, suspects.tolist(), may_be_named.tolist(), strict=True)):
        if suspect or (by_name and names_an_id(name)):
            by_column = values[np.argsort(cols, kind="stable")] if by_column is None else by_column
            column = by_column[ends[at] - counts[at] : ends[at]]
            if (column % 1).any() and not names_a_time(name):
                continue
            if are_timestamps(column) and (names_a_time(name) or odd[at]):
                yield at, "timestamps"
            elif not names_a_time(name) and holds_ids(at, column):
                yield at, "ids"

"""Linear-time coding, sorting, summing and tiling of observations."""

import numpy as np

from .arrays import Array
from .jit import kernel


@kernel
def is_sorted(rows: Array, cols: Array, values: Array) -> bool:
    """Whether the triples are in lexicographic order."""
    for e in range(1, len(rows)):  # noqa: SIM110  (Numba has no generator expressions)
        if (rows[e], cols[e], values[e]) < (rows[e - 1], cols[e - 1], values[e - 1]):
            return False
    return True


@kernel
def count(codes: Array, counts: Array) -> None:
    """`np.bincount` without its 64-bit copy of `codes`."""
    for code in codes:
        counts[code] += 1


@kernel
def moments(codes: Array, values: Array, firsts: Array, sums: Array, squares: Array) -> None:
    """Sums and squares by code, about each code's first value, which a large mean cannot round away.

    `firsts` comes as NaN, and the other two as zeros.
    """
    for e in range(len(codes)):
        code = codes[e]
        if firsts[code] != firsts[code]:
            firsts[code] = values[e]
        shifted = values[e] - firsts[code]
        sums[code] += shifted
        squares[code] += shifted * shifted


@kernel
def residual_sums(
    codes: Array, own: Array, other_codes: Array, other: Array, values: Array, mean: float, scale: float, sums: Array
) -> float:
    """Add up by code what two sides' offsets leave of the centred, scaled values, and return its sum of squares."""
    squares = 0.0
    for e in range(len(codes)):
        code = np.uint32(codes[e])
        residual = (values[e] - mean) * scale - own[code] - other[np.uint32(other_codes[e])]
        sums[code] += residual
        squares += residual * residual
    return squares


@kernel
def weighted_sums(codes: Array, other_codes: Array, values: Array, weights: Array, sums: Array) -> None:
    """Add up by code each value times the weight of its other code."""
    for e in range(len(codes)):
        sums[np.uint32(codes[e])] += values[e] * weights[np.uint32(other_codes[e])]


@kernel
def mark(ids: Array, lowest: int, present: Array) -> None:
    """Set `present` for each id, counting from `lowest`."""
    for value in ids:
        present[value - lowest] = 1


@kernel
def look_up(ids: Array, lowest: int, table: Array, codes: Array) -> None:
    """Write each id's entry of `table`, counting from `lowest`."""
    for e in range(len(ids)):
        codes[e] = table[ids[e] - lowest]


@kernel
def group(keys: Array, others: Array, values: Array, cursor: Array, out_others: Array, out_values: Array) -> None:
    """Stable counting sort by key. `cursor` holds each key's first position, and ends at its last plus one."""
    for e in range(len(keys)):
        position = cursor[keys[e]]
        cursor[keys[e]] = position + 1
        out_others[position] = others[e]
        out_values[position] = values[e]


@kernel
def count_runs(rows: Array, cols: Array, row_places: Array, col_offsets: Array, counts: Array) -> None:
    """Count the cells of each run: one row within one column block."""
    for e in range(len(rows)):
        counts[col_offsets[cols[e]] + row_places[rows[e]]] += 1


@kernel
def cut_segments(counts: Array, long: int, longest: int, starts: Array, rows: Array, firsts: Array) -> int:
    """Cut runs into segments, and count them. `counts` becomes each run's first cell, `firsts` its first segment."""
    segment = position = row = 0
    for run in range(len(counts)):
        stop = position + counts[run]
        counts[run], firsts[run] = position, segment
        while position < stop:
            starts[segment], rows[segment] = position, row
            segment, position = segment + 1, min(position + longest, stop)
        row = row + 1 if row + 1 < long else 0
    starts[segment], firsts[len(counts)] = position, segment
    return segment


@kernel
def fill_runs(
    cells: tuple[Array, Array, Array],
    places: tuple[Array, Array, Array],
    shift: float,
    scale: float,
    cursor: Array,
    out_cols: Array,
    out_values: Array,
) -> None:
    """Put each cell's column and its value, shifted and scaled, into its run."""
    (rows, cols, values), (row_places, col_places, col_offsets) = cells, places
    for e in range(len(rows)):
        run = col_offsets[cols[e]] + row_places[rows[e]]
        position = cursor[run]
        cursor[run] = position + 1
        out_cols[position], out_values[position] = col_places[cols[e]], (values[e] - shift) * scale

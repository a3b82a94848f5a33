"""Rows of the factors from their exact normal distribution given the other side."""

import math
from typing import NamedTuple

from .arrays import Array
from .jit import kernel
from .simd import at


class RowCells(NamedTuple):
    """Every row's cells, for the rows of both sides. Row i has those from `starts[i]` to the next start."""

    starts: Array
    others: Array
    """The row of the factors that the other side has for each cell."""
    values: Array


@kernel
def draw_rows(
    cells: RowCells,
    rows: Array,
    free: Array,
    levels: Array,
    precisions: Array,
    prior_means: Array,
    deviates: Array,
    space: Array,
    x: Array,
) -> None:
    """Set the `free` columns of some `rows` of one side to their mean plus `L'^-1 deviates`, for the precision L L'.

    A cell's precision is the product of its two `levels`. The other side's offset is in the column of `x` that is
    not free, of the first two. `space` has two more rows than columns, and one column for each free one.
    """
    size, fixed = len(free), 1 - free[0]
    lower, solved, other = at(space, 0), at(space, size * size), at(space, size * size + size)
    for place in range(len(rows)):
        row = rows[place]
        for a in range(size):
            for b in range(a):
                lower[a * size + b] = 0.0
            lower[a * size + a] = precisions[free[a]]
            solved[a] = lower[a * size + a] * prior_means[row, free[a]]
        for e in range(cells.starts[row], cells.starts[row + 1]):
            col = cells.others[e]
            weight, value = levels[row] * levels[col], cells.values[e] - x[col, fixed]
            for a in range(size):
                other[a] = x[col, free[a]]
                scaled = weight * other[a]
                solved[a] += scaled * value
                for b in range(a + 1):
                    lower[a * size + b] += scaled * other[b]
        for a in range(size):  # Cholesky's factorisation, and the forward substitution with it
            for b in range(a + 1):
                entry = lower[a * size + b]
                for c in range(b):
                    entry -= lower[a * size + c] * lower[b * size + c]
                if b < a:
                    lower[a * size + b] = entry / lower[b * size + b]
                    solved[a] -= lower[a * size + b] * solved[b]
                else:
                    lower[a * size + a] = math.sqrt(max(entry, precisions[free[a]]))
            solved[a] /= lower[a * size + a]
        for a in range(size):
            solved[a] += deviates[place, a]
        for a in range(size - 1, -1, -1):
            solved[a] /= lower[a * size + a]
            for b in range(a):
                solved[b] -= lower[a * size + b] * solved[a]
            x[row, free[a]] = solved[a]

"""The cells of a tall table, laid out for `kernels/rows.py`."""

import numpy as np

from ..kernels.arrays import LANES, Array
from ..kernels.rows import Batches


def row_batches(rows: Array, cols: Array, values: Array, short: int) -> Batches:
    """From each cell's row of the long side, of which none is empty, and its column among `short`."""
    counts = np.bincount(rows)
    by_count = np.argsort(counts, kind="stable")
    sizes, many = np.unique(counts, return_counts=True)
    groups = -(-many // LANES)
    starts = np.append(0, np.cumsum(np.repeat(sizes, groups)) * LANES)
    filled = groups * LANES - many
    slots = np.empty(len(counts), np.int64)
    slots[by_count] = np.arange(len(counts)) + np.repeat(np.cumsum(filled) - filled, many)

    order = np.argsort(rows, kind="stable")
    firsts = starts[slots // LANES] + slots % LANES - (np.cumsum(counts) - counts) * LANES
    places = np.repeat(firsts, counts) + np.arange(len(rows)) * LANES
    batches = Batches(
        starts, np.full(groups.sum() * LANES, -1), np.full(starts[-1], short, np.uint32), np.zeros(starts[-1])
    )
    batches.rows[slots], batches.cols[places], batches.values[places] = (
        np.arange(len(counts)),
        cols[order],
        values[order],
    )
    return batches

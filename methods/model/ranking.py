"""Each row's best columns, found in blocks of rows: the whole matrix is never held."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..kernels.arrays import Array, aligned_zeros
from ..kernels.ranking import TILE, mark, select
from ..support.checks import Count, checked
from ..support.errors import InputError
from ..support.memory import require_memory
from .factors import Factors

if TYPE_CHECKING:
    import pandas as pd

_BLOCK = 256

_MARGIN = 1 + 1e-9
"""Keeps a bound above the score that it bounds, in spite of rounding."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking:
    """One entry for each recommendation: row after row, best first. Codes are positions in the id tables."""

    row_ids: Array
    col_ids: Array
    row_codes: Array
    col_codes: Array
    ranks: Array
    """From 1."""
    scores: Array
    """What `Fit.predict` gives for these cells."""

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def rows(self) -> Array:
        """The row id of each recommendation."""
        return self.row_ids[self.row_codes]

    @property
    def cols(self) -> Array:
        """The column id of each recommendation."""
        return self.col_ids[self.col_codes]

    def to_frame(self) -> pd.DataFrame:
        """With the columns row, rank, col and score."""
        import pandas as pd

        return pd.DataFrame({"row": self.rows, "rank": self.ranks, "col": self.cols, "score": self.scores})


def eligible(fit: Factors, min_count: int) -> Array:
    """The mask of the columns that may be recommended. Nothing is known of one without observations."""
    if checked("min_count", min_count, Count) > (most := fit.col_counts.max()):
        raise InputError(f"min_count={min_count} leaves no column to recommend: the most observed one has {most}")
    return np.asarray(fit.col_counts >= min_count)


class ColumnTiles:
    """A model's columns, laid out for the kernel. Likely winners come first, so that most of the rest are skipped."""

    def __init__(self, fit: Factors, min_count: int = 1) -> None:
        count, width = fit.col_factors.shape
        lengths, typical = np.linalg.norm(fit.col_factors, axis=1), fit.row_factors.std() if width else 0.0
        offsets = np.where(eligible(fit, min_count), fit.col_offsets, -np.inf)
        order = np.argsort(-(offsets + 2 * typical * lengths), kind="stable")
        columns = np.pad(np.c_[offsets, lengths, fit.col_factors][order], ((0, -count % TILE), (0, 0)))
        columns[count:, 0] = -np.inf
        self.tiles = aligned_zeros((len(columns) // TILE, width + 2, TILE), np.float64)
        self.tiles[:] = columns.reshape(-1, TILE, width + 2).transpose(0, 2, 1)
        self.order = np.pad(order, (0, -count % TILE)).astype(np.int32)
        self.places = np.argsort(order).astype(np.int32)


def best(fit: Factors, columns: ColumnTiles, codes: Array, n: int) -> Ranking:
    """For the rows at `codes`, which also serve as their ids; -1 is a row that the model does not know."""
    n = min(checked("n", n, Count), len(fit.col_ids))
    require_memory(48 * len(codes) * n, f"the top {n:,} of {len(codes):,} rows", "ask for fewer rows")
    scores, cols = np.full((len(codes), n), -np.inf), np.full((len(codes), n), -1, np.int32)

    def block(span: slice) -> None:
        rows, known = codes[span], codes[span] >= 0
        taken = np.zeros((len(columns.tiles), len(rows)), np.int64)
        if (seen := fit.seen) is not None:
            mark(seen.starts[rows] * known, seen.starts[rows + 1], seen.cols, columns.places, taken)
        left = np.ascontiguousarray(fit.row_factors[rows] * known[:, None])
        select(
            left, np.linalg.norm(left, axis=1) * _MARGIN, columns.tiles, columns.order, taken, scores[span], cols[span]
        )
        scores[span] += (fit.mean + fit.row_offsets[rows] * known)[:, None]

    fit.pool().ranges(block, len(codes), _BLOCK)
    filled = cols >= 0
    rows, places = np.nonzero(filled)
    return Ranking(
        row_ids=codes,
        col_ids=fit.col_ids,
        row_codes=rows,
        col_codes=cols[filled],
        ranks=places + 1,
        scores=scores[filled],
    )

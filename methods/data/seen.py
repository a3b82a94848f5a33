"""Which cells were observed, without their values: what a ranking must leave out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.arrays import Array
from .observations import Observations


@dataclass(frozen=True, kw_only=True, eq=False)
class Seen:
    """Row i has seen the columns `cols[starts[i]:starts[i + 1]]`."""

    starts: Array
    cols: Array

    @classmethod
    def of(cls, cells: Observations) -> Seen:
        """Shares the observations' memory."""
        return cls(starts=np.r_[0, np.cumsum(cells.row_counts)], cols=cells.col_codes)

    @classmethod
    def nothing(cls) -> Seen:
        return cls(starts=np.zeros(1, np.int64), cols=np.zeros(0, np.int32))

    def fits(self, rows: int, cols: int) -> bool:
        """Whether it describes a matrix of this shape. The ranking kernel checks no bounds."""
        starts, seen = self.starts, self.cols
        if starts.dtype != np.int64 or starts.shape != (rows + 1,) or seen.dtype != np.int32 or seen.ndim != 1:
            return False
        in_order = starts[0] == 0 and starts[-1] == len(seen) and (starts[1:] >= starts[:-1]).all()
        return bool(in_order and (len(seen) == 0 or seen.view(np.uint32).max() < cols))

    def joined(self, rows: Array, cols: Array, shape: tuple[int, int]) -> Seen:
        """With more cells, given by their positions, in a matrix that may have more rows."""
        from scipy.sparse import csr_array

        starts = np.pad(self.starts, (0, shape[0] + 1 - len(self.starts)), mode="edge")
        old: Any = csr_array((np.ones(len(self.cols), bool), self.cols, starts), shape)
        both = old + csr_array((np.ones(len(rows), bool), (rows, cols)), shape)
        return Seen(starts=both.indptr.astype(np.int64), cols=both.indices.astype(np.int32, copy=False))

"""What a method's `fit` returns: a model, all that can be done with it, and the record of how it was made."""

import math
import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..data.ids import as_ids
from ..data.inputs import as_observations
from ..kernels.arrays import Array
from ..objective.problem import Status
from ..support.errors import InputError
from ..support.progress import Progress, Trial
from ..support.threads import thread_limit
from . import filling, folding, storage
from .factors import Factors, require_positions
from .ranking import ColumnTiles, Ranking, best


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Diagnostics:
    """What a solver reports of its answer. No use of a model reads them, and a method without them leaves them out."""

    objective: float = math.nan
    gap: float = math.nan
    """(objective - dual bound) / objective, or NaN without a certificate."""
    status: Status = Status.FINISHED
    passes: int = 0
    norm: float = 0.0
    """The norm term of these factors: an upper bound on the norm of their product, which it equals at a solution.
    After a second stage, it includes that stage's weights."""
    certificate_seconds: float = 0.0
    history: tuple[Progress, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit(Factors, Diagnostics):
    """The completed matrix `mean + row_offsets[i] + col_offsets[j] + row_factors[i] . col_factors[j]`.

    It has the fields of `Factors` and of `Diagnostics`, and those that say which method made it.
    """

    method: str
    params: dict[str, Any]
    """The method's parameters, the tuned ones filled in."""
    trials: tuple[Trial, ...] = ()

    def __repr__(self) -> str:
        shape = f"{len(self.row_ids):,} x {len(self.col_ids):,}, width {self.row_factors.shape[1]}"
        return f"Fit({self.method}, {shape}, {self.status}, objective {self.objective:.6g}, gap {self.gap:.2g})"

    def top_n(
        self, n: int = 10, rows: Any = None, *, exclude: Any = None, include_seen: bool = False, min_count: int = 1
    ) -> Ranking:
        """The `n` best columns for each of `rows` (by default all), of those that the row has not seen.

        `exclude` has further observations to leave out, and a column needs `min_count` training observations. Ties go
        to the column that is first in `col_ids`, and a row with fewer than `n` columns left gets fewer.
        """
        fit = replace(self, seen=None) if include_seen else self
        if exclude is not None:
            with thread_limit(self.threads):
                exclude = as_observations(exclude)
            self.positions(exclude.row_ids, exclude.col_ids)
            fit = fit.having_seen(exclude)
        elif self.seen is None and not include_seen:
            raise InputError("this model does not hold what was seen: pass that as exclude, or set include_seen=True")
        ids = self.row_ids if rows is None else as_ids(rows, "rows")
        codes = np.arange(len(ids)) if rows is None else fit.positions(ids, self.col_ids[:1])[0]
        return replace(fit.top_n_at(n, codes, min_count), row_ids=ids)

    def top_n_at(self, n: int, row_codes: Array, min_count: int = 1) -> Ranking:
        """`top_n` by positions, leaving out the cells in `seen` if there are any."""
        require_positions(row_codes, self.row_ids)
        if min_count not in self._columns:
            self._columns[min_count] = ColumnTiles(self, min_count)
        return best(self, self._columns[min_count], row_codes, n)

    def complete(self, matrix: Any) -> Any:
        """A copy of `matrix` with its observed cells kept, and the others predicted `in_units`.

        A wide DataFrame, whose index and columns are the ids, gives a DataFrame. An array with NaN or a sparse matrix,
        whose ids are positions, gives an array; so do `Observations`, in the order of their id tables.

        Rows that the model lacks are folded in. So are rows that have a number and no id, unless they are the training
        data. Labels are filled in as the matrix writes them.
        """
        with thread_limit(self.threads):
            return filling.complete(self, matrix)

    def fold_in(self, new: Any) -> Fit:
        """This model with rows added from their observations, the columns held fixed. Known rows are fitted afresh."""
        with thread_limit(self.threads):
            return folding.fold_in(self, as_observations(new))

    def save(self, path: str | os.PathLike[str]) -> None:
        """To exactly this path, in one step: a failure leaves what was there."""
        storage.save(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Fit:
        """Open a file that `save` wrote, in this release or an earlier one."""
        return storage.load(Fit, path)

    @cached_property
    def _columns(self) -> dict[int, ColumnTiles]:
        """For each `min_count` that has been asked for."""
        return {}

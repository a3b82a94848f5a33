"""A fitted model."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.ids import as_ids, extend, is_text, locate
from ..data.inputs import as_observations
from ..data.observations import Observations
from ..data.seen import Seen
from ..kernels import products
from ..kernels.arrays import Array, aligned_zeros, padded
from ..objective.losses import LOSSES, LossName
from ..objective.problem import Status
from ..support.checks import checked
from ..support.errors import InputError
from ..support.progress import Progress, Trial
from ..support.threads import ThreadPool

if TYPE_CHECKING:
    from .ranking import Ranking, Shelf

_MANY = 20
"""So many pairs without one known id are taken for a mistake."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit:
    """The completed matrix `mean + row_offsets[i] + col_offsets[j] + row_factors[i] . col_factors[j]`.

    Arrays are in the user's units and in the order of `row_ids` and `col_ids`.
    """

    method: str
    params: dict[str, Any]
    """The method's parameters, the tuned ones filled in."""
    loss: str
    noise: float
    row_ids: Array
    col_ids: Array
    row_counts: Array
    col_counts: Array
    mean: float
    row_offsets: Array
    col_offsets: Array
    row_factors: Array
    col_factors: Array
    objective: float
    gap: float = math.nan
    """(objective - dual bound) / objective, or NaN without a certificate."""
    status: Status
    passes: int = 0
    norm: float = 0.0
    """The norm term of these factors: an upper bound on the norm of their product, which it equals at a solution.
    After a second stage, it includes that stage's weights."""
    row_ridge: Array = field(default_factory=lambda: np.zeros((2, 0)))
    """What the norm charges a row with c observations: the ridge `row_ridge[0] + c * row_ridge[1]` on its factors."""
    certificate_seconds: float = 0.0
    history: tuple[Progress, ...] = ()
    trials: tuple[Trial, ...] = ()
    seen: Seen | None = None
    """The cells that `top_n` leaves out. Set it to None before sharing a model that must not tell who rated what."""
    value_range: tuple[float, float] | None = None
    """The scale that `in_units` clips to."""
    limits: Array | None = None
    """Failing that, the lowest and the highest value for each column: they keep to the signs that the data had."""
    col_scales: Array | None = None
    """If the columns were standardised, their deviations. The first factor is then the rows' effect, and `objective`,
    `norm` and the penalties are in deviations."""
    labels: tuple[int, int] | tuple[str, str] = (0, 1)
    """For a 1-bit loss, how the data wrote the negative and the positive class."""
    threshold: float | None = None
    """Where ratings were cut into those labels, if they were."""

    def __post_init__(self) -> None:
        """The kernels check no bounds, so a model whose parts disagree must not come to be."""
        checked("loss", self.loss, LossName)
        rows, cols, width = len(self.row_ids), len(self.col_ids), self.row_factors.shape[-1]
        shapes: dict[str, tuple[int, ...]] = {"row_ridge": (2, width)}
        for side, size in (("row", rows), ("col", cols)):
            shapes |= {f"{side}_{part}": (size,) for part in ("ids", "counts", "offsets")}
            shapes[f"{side}_factors"] = (size, width)
        optional = {"limits": (2, cols), "col_scales": (cols,)}
        shapes |= {name: shape for name, shape in optional.items() if getattr(self, name) is not None}
        for name, shape in shapes.items():
            array = getattr(self, name)
            if array.shape != shape or not shape[0]:
                raise InputError(f"{name} has shape {array.shape} in a model of {rows} x {cols} and width {width}")
            if name.endswith(("offsets", "factors")) and array.dtype != np.float64:
                raise InputError(f"{name} must be float64, not {array.dtype}")
        if self.seen is not None and not self.seen.fits(rows, cols):
            raise InputError(f"the seen cells are not those of a model of {rows} x {cols}")

    def __repr__(self) -> str:
        shape = f"{len(self.row_ids):,} x {len(self.col_ids):,}, width {self.row_factors.shape[1]}"
        return f"Fit({self.method}, {shape}, {self.status}, objective {self.objective:.6g}, gap {self.gap:.2g})"

    @property
    def binary(self) -> bool:
        return LOSSES[self.loss].binary

    @property
    def has_probabilities(self) -> bool:
        return LOSSES[self.loss].link is not None

    def predict(self, rows: Any, cols: Any) -> Array:
        """Entries of the completed matrix, unclipped: for a 1-bit loss, margins. An unseen id adds no term."""
        return self.predict_at(*self.positions(rows, cols))

    def predict_at(self, row_codes: Array, col_codes: Array) -> Array:
        """`predict` by positions in the id tables, with -1 for an id that they lack."""
        self._require_pairs(row_codes, col_codes)
        row_codes, col_codes = (codes.astype(np.int32, copy=False) for codes in (row_codes, col_codes))
        (left, right), out = self._padded, np.empty(len(row_codes))

        def block(span: slice) -> None:
            products.entries(left, right, row_codes[span] + 1, col_codes[span] + 1, out[span])

        self.pool().ranges(block, len(out), 1 << 16)
        return np.add(out, self.mean, out=out)

    def block_at(self, row_codes: Array, col_codes: Array) -> Array:
        """`predict_at` for each of these rows with each of these columns, as a matrix."""
        left, right = (side[:, : 2 + self.row_factors.shape[1]] for side in self._padded)
        block: Array = left[row_codes + 1] @ right[col_codes + 1].T
        block += self.mean
        return block

    def in_units(self, predictions: Array, col_codes: Array | None = None) -> Array:
        """Predictions as data: margins become 1 and 0 (or -1), and other values are clipped.

        They are clipped to `value_range`, or else to the `limits` of the columns at `col_codes`, which run along the
        last axis. Without those, and for the position -1, the widest limits hold.
        """
        if self.binary:
            return np.where(predictions >= 0, 1.0, -1.0 if self.labels[0] == -1 else 0.0)
        if self.value_range is not None:
            return np.clip(predictions, *self.value_range)
        if self.limits is None:
            return predictions
        lowest, highest = np.c_[self.limits, [self.limits[0].min(), self.limits[1].max()]]
        codes = -1 if col_codes is None else col_codes
        return np.clip(predictions, lowest[codes], highest[codes])

    def predict_proba(self, rows: Any, cols: Any) -> Array:
        """The probability of the positive label."""
        return self.probabilities(self.predict(rows, cols))

    def probabilities(self, margins: Array) -> Array:
        """The link, applied to predictions."""
        link = LOSSES[self.loss].link
        if link is None:
            raise InputError(f"the {self.loss} loss gives no probabilities; fit with the logistic or probit loss")
        return link(margins / self.noise)

    def unseen(self, rows: Any, cols: Any) -> Array:
        """Which pairs have a row or a column that had no observation in training."""
        return self.unseen_at(*self.positions(rows, cols))

    def unseen_at(self, row_codes: Array, col_codes: Array) -> Array:
        self._require_pairs(row_codes, col_codes)
        return np.asarray(self.unseen_rows[row_codes] | self.unseen_cols[col_codes])

    @cached_property
    def unseen_rows(self) -> Array:
        """A mask by position, with a last entry for -1."""
        return np.asarray(np.append(self.row_counts, 0) == 0)

    @cached_property
    def unseen_cols(self) -> Array:
        return np.asarray(np.append(self.col_counts, 0) == 0)

    def top_n(self, n: int = 10, rows: Any = None, *, exclude: Any = None, include_seen: bool = False) -> Ranking:
        """The `n` best columns for each of `rows` (by default all), of those that the row has not seen.

        `exclude` has further observations to leave out. Ties go to the column that is first in `col_ids`, and a row
        with fewer than `n` columns left gets fewer.
        """
        fit = replace(self, seen=None) if include_seen else self
        if exclude is not None:
            exclude = as_observations(exclude)
            self.positions(exclude.row_ids, exclude.col_ids)
            fit = fit.having_seen(exclude)
        elif self.seen is None and not include_seen:
            raise InputError("this model does not hold what was seen: pass that as exclude, or set include_seen=True")
        ids = self.row_ids if rows is None else as_ids(rows, "rows")
        codes = np.arange(len(ids)) if rows is None else fit.positions(ids, self.col_ids[:1])[0]
        return replace(fit.top_n_at(n, codes), row_ids=ids)

    def top_n_at(self, n: int, row_codes: Array) -> Ranking:
        """`top_n` by positions, leaving out the cells in `seen` if there are any."""
        from .ranking import best

        _require_positions(row_codes, self.row_ids)
        return best(self, self._shelf, row_codes, n)

    def complete(self, matrix: Any) -> Any:
        """A copy of `matrix` with its observed cells kept, and the others predicted `in_units`.

        A wide DataFrame, whose index and columns are the ids, gives a DataFrame. An array with NaN or a sparse matrix,
        whose ids are positions, gives an array; so do `Observations`, in the order of their id tables.

        Rows that the model lacks are folded in. So are rows that have a number and no id, unless they are the training
        data. Labels are filled in as the matrix writes them.
        """
        from .filling import complete

        return complete(self, matrix)

    def fold_in(self, new: Any) -> Fit:
        """This model with rows added from their observations, the columns held fixed. Known rows are fitted afresh."""
        from .folding import fold_in

        return fold_in(self, as_observations(new))

    def save(self, path: str | os.PathLike[str]) -> None:
        """To exactly this path, in one step: a failure leaves what was there."""
        from .storage import save

        save(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Fit:
        from .storage import load

        return load(path)

    def pool(self) -> ThreadPool:
        return ThreadPool(self.params.get("threads"))

    def positions(self, rows: Any, cols: Any) -> tuple[Array, Array]:
        """Positions in the id tables, and -1 for other ids. Ids that cannot be meant for this model are refused."""
        rows, cols = as_ids(rows, "rows"), as_ids(cols, "cols")
        codes = locate(self.row_ids, rows, "rows"), locate(self.col_ids, cols, "cols")
        strangers = [len(side) > 0 and side.max() < 0 for side in codes]
        for name, given, known, strange in zip(
            ("row", "column"), (rows, cols), (self.row_ids, self.col_ids), strangers, strict=True
        ):
            if strange and (is_text(given) != is_text(known) or (all(strangers) and len(given) >= _MANY)):
                example, model = (repr(ids[:1].tolist()[0]) for ids in (given, known))
                raise InputError(
                    f"no {name} id is known to the model: these are like {example} and the model's like {model}. "
                    "Check their type (int against str), and that rows and columns are not swapped."
                )
        return codes

    def having_seen(self, cells: Observations) -> Fit:
        """With these cells marked as seen. Rows that are new come with no offset or factor."""
        row_ids, rows = extend(self.row_ids, cells.row_ids)
        rows, cols = rows[cells.row_codes], locate(self.col_ids, cells.col_ids, "cols")[cells.col_codes]
        seen, added = self.seen or Seen.nothing(), (0, len(row_ids) - len(self.row_ids))
        return replace(
            self,
            row_ids=row_ids,
            row_counts=np.pad(self.row_counts, added),
            row_offsets=np.pad(self.row_offsets, added),
            row_factors=np.pad(self.row_factors, (added, (0, 0))),
            seen=seen.joined(rows[cols >= 0], cols[cols >= 0], (len(row_ids), len(self.col_ids))),
        )

    def _require_pairs(self, row_codes: Array, col_codes: Array) -> None:
        _require_positions(row_codes, self.row_ids)
        _require_positions(col_codes, self.col_ids)
        if len(row_codes) != len(col_codes):
            raise InputError(f"rows and cols differ in length: {len(row_codes)} and {len(col_codes)}")

    @cached_property
    def _shelf(self) -> Shelf:
        from .ranking import Shelf

        return Shelf(self)

    @cached_property
    def _padded(self) -> tuple[Array, Array]:
        """Factors with the offsets as two more columns, after a first row that stands for every unknown id."""
        sides = []
        for index, (offsets, factors) in enumerate(
            ((self.row_offsets, self.row_factors), (self.col_offsets, self.col_factors))
        ):
            side = aligned_zeros((len(factors) + 1, padded(factors.shape[1] + 2)), np.float64)
            side[1:, index], side[:, 1 - index], side[1:, 2 : 2 + factors.shape[1]] = offsets, 1, factors
            sides.append(side)
        return sides[0], sides[1]


def _require_positions(codes: Array, ids: Array) -> None:
    if codes.ndim != 1 or (len(codes) and not -1 <= codes.min() <= codes.max() < len(ids)):
        raise InputError(f"positions must be a one-dimensional array of integers from -1 to {len(ids) - 1}")

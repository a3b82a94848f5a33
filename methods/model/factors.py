"""A completed matrix, held as factors over the user's ids."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from ..data.ids import IdIndex, as_ids, extend, is_text, locate
from ..data.observations import Observations
from ..data.seen import Seen
from ..kernels import products
from ..kernels.arrays import Array, aligned_zeros, padded
from ..objective.losses import LOSSES, LossName
from ..support.checks import ProperShare, checked
from ..support.errors import InputError
from ..support.threads import ThreadPool
from .new_rows import RowPrior

_MANY = 20
"""So many pairs without one known id are taken for a mistake."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Factors:
    """The completed matrix `mean + row_offsets[i] + col_offsets[j] + row_factors[i] . col_factors[j]`.

    Arrays are in the user's units and in the order of `row_ids` and `col_ids`. It owes nothing to how it was fitted.
    """

    row_ids: Array
    col_ids: Array
    row_counts: Array
    col_counts: Array
    mean: float
    row_offsets: Array
    col_offsets: Array
    row_factors: Array
    col_factors: Array
    seen: Seen | None = None
    """The cells that `top_n` leaves out. Set it to None before sharing a model that must not tell who rated what."""
    threads: int | None = None

    # What the entries mean
    loss: str
    noise: float
    value_range: tuple[float, float] | None = None
    """The scale that `in_units` clips to."""
    limits: Array | None = None
    """Failing that, the lowest and the highest value for each column: they keep to the signs that the data had."""
    labels: tuple[int, int] | tuple[str, str] = (0, 1)
    """For a 1-bit loss, how the data wrote the negative and the positive class."""
    threshold: float | None = None
    """Where ratings were cut into those labels, if they were."""

    # What intervals need
    row_variances: Array | None = None
    col_variances: Array | None = None
    """Three numbers for each id, and a last line for ids with no observations. With (a, b, c) for a row and (d, e, f)
    for a column, their entry has the variance `a * e + b * d`, and the noise on it the variance `c * f`."""
    noise_shape: Array | None = None
    """Two lines of quantiles of a noise's size, in deviations: as if it were normal, and as it is."""
    blur: float = 1.0
    """For labels, the share of a margin's variance that moves its probability towards a half."""

    # What folding in needs
    col_scales: Array | None = None
    """If the columns were standardised, their deviations. The first factor is then the rows' effect, and the
    objective and the next five fields are in deviations."""
    row_ridge: Array = field(default_factory=lambda: np.zeros((2, 0)))
    """What the norm charges a row with c observations: the ridge `row_ridge[0] + c * row_ridge[1]` on its factors."""
    offset_ridge: float | None = None
    """The ridge on a row's offset: infinite if rows have none."""
    row_prior: RowPrior | None = None
    """What a Bayesian model has in place of those ridges. With neither, no row can be folded in."""
    entry_bound: float = math.inf
    spread: float = 0.0
    """Of the training values, by which data on another scale is told. 0 if it is not known."""
    checksum: float | None = None
    """Of the training values, by which they are told from other rows with the same numbers and blanks."""

    def __post_init__(self) -> None:
        """The kernels check no bounds, so a model whose parts disagree must not come to be."""
        checked("loss", self.loss, LossName)
        rows, cols, width = len(self.row_ids), len(self.col_ids), self.row_factors.shape[-1]
        shapes: dict[str, tuple[int, ...]] = {"row_ridge": (2, width)}
        for side, size in (("row", rows), ("col", cols)):
            shapes |= {f"{side}_{part}": (size,) for part in ("ids", "counts", "offsets")}
            shapes[f"{side}_factors"] = (size, width)
        optional = {"limits": (2, cols), "col_scales": (cols,)}
        optional |= {"row_variances": (rows + 1, 3), "col_variances": (cols + 1, 3)}
        shapes |= {name: shape for name, shape in optional.items() if getattr(self, name) is not None}
        for name, shape in shapes.items():
            array = getattr(self, name)
            if array.shape != shape or not shape[0]:
                raise InputError(f"{name} has shape {array.shape} in a model of {rows} x {cols} and width {width}")
            if name.endswith(("offsets", "factors")) and array.dtype != np.float64:
                raise InputError(f"{name} must be float64, not {array.dtype}")
        if self.seen is not None and not self.seen.fits(rows, cols):
            raise InputError(f"the seen cells are not those of a model of {rows} x {cols}")
        if self.row_prior is not None and not self.row_prior.fits(cols, width + (self.col_scales is None)):
            raise InputError(f"the rows' prior is not that of a model of {cols} columns and width {width}")

    @property
    def binary(self) -> bool:
        """Whether the entries are margins for two-class labels."""
        return LOSSES[self.loss].binary

    @property
    def has_probabilities(self) -> bool:
        """Whether the loss has a link."""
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
        return self.probabilities_at(*self.positions(rows, cols))

    def probabilities_at(self, row_codes: Array, col_codes: Array) -> Array:
        """`predict_proba` by positions. An uncertain margin gives a probability nearer to a half."""
        margins = self.predict_at(row_codes, col_codes)
        if self.has_intervals:
            variances = self.blur * (self.std_at(row_codes, col_codes) / self.noise) ** 2
            margins /= LOSSES[self.loss].blurring(variances)
        return self.probabilities(margins)

    def probabilities(self, margins: Array) -> Array:
        """The link, applied to predictions."""
        link = LOSSES[self.loss].link
        if link is None:
            raise InputError(f"the {self.loss} loss gives no probabilities; fit with the logistic or probit loss")
        return link(margins / self.noise)

    @property
    def has_intervals(self) -> bool:
        """Whether the model knows its uncertainty, as those of `Bayes` do."""
        return self.row_variances is not None and self.col_variances is not None

    def predict_std(self, rows: Any, cols: Any) -> Array:
        """The posterior standard deviation of each true entry, or margin. The noise of an observation is left out."""
        return self.std_at(*self.positions(rows, cols))

    def std_at(self, row_codes: Array, col_codes: Array) -> Array:
        """`predict_std` by positions."""
        return np.sqrt(self.variances_at(row_codes, col_codes)[0])

    def predict_interval(self, rows: Any, cols: Any, level: float = 0.9) -> tuple[Array, Array]:
        """The low and the high ends, unclipped, between which a new observation of each cell falls with this chance.

        For labels, the interval is that of the true margin.
        """
        return self.interval_at(*self.positions(rows, cols), level)

    def interval_at(self, row_codes: Array, col_codes: Array, level: float = 0.9) -> tuple[Array, Array]:
        """`predict_interval` by positions."""
        reach = NormalDist().inv_cdf(0.5 + checked("level", level, ProperShare) / 2)
        entries, noise = self.variances_at(row_codes, col_codes)
        half = reach * np.sqrt(total := entries + noise)
        if self.noise_shape is not None:
            # In a sum with a normal entry, the noise's kurtosis fades as the square of its share of the variance.
            normal, own = self.noise_shape
            half += np.interp(reach, normal, own - normal) * (noise / (total + 1e-300)) ** 2 * np.sqrt(total)
        centres = self.predict_at(row_codes, col_codes)
        return centres - half, centres + half

    def unseen(self, rows: Any, cols: Any) -> Array:
        """Which pairs have a row or a column that had no observation in training."""
        return self.unseen_at(*self.positions(rows, cols))

    def unseen_at(self, row_codes: Array, col_codes: Array) -> Array:
        """`unseen` by positions."""
        self._require_pairs(row_codes, col_codes)
        return np.asarray(self.unseen_rows[row_codes] | self.unseen_cols[col_codes])

    @cached_property
    def unseen_rows(self) -> Array:
        """A mask by position, with a last entry for -1."""
        return np.asarray(np.append(self.row_counts, 0) == 0)

    @cached_property
    def unseen_cols(self) -> Array:
        """As `unseen_rows`."""
        return np.asarray(np.append(self.col_counts, 0) == 0)

    def pool(self) -> ThreadPool:
        """The threads that predictions may use."""
        return ThreadPool(self.threads)

    def positions(self, rows: Any, cols: Any) -> tuple[Array, Array]:
        """Positions in the id tables, and -1 for other ids. Ids that cannot be meant for this model are refused."""
        rows, cols = as_ids(rows, "rows"), as_ids(cols, "cols")
        codes = self._indexes[0].locate(rows, "rows"), self._indexes[1].locate(cols, "cols")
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

    def having_seen(self, cells: Observations) -> Self:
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
            row_variances=self.variances_of_rows(np.pad(np.arange(len(self.row_ids)), added, constant_values=-1)),
            seen=seen.joined(rows[cols >= 0], cols[cols >= 0], (len(row_ids), len(self.col_ids))),
        )

    def variances_of_rows(self, row_codes: Array) -> Array | None:
        """The `row_variances` of a model whose rows are these, with -1 for one that has no observations."""
        return None if self.row_variances is None else self.row_variances[np.append(row_codes, -1)]

    def variances_at(self, row_codes: Array, col_codes: Array) -> tuple[Array, Array]:
        """The variances of the entries at these positions, and of the noise on them."""
        if self.row_variances is None or self.col_variances is None:
            raise InputError("this model has no intervals; fit one with Bayes(), or method=bayes")
        self._require_pairs(row_codes, col_codes)
        rows, cols = self.row_variances.take(row_codes, axis=0), self.col_variances.take(col_codes, axis=0)
        return rows[:, 0] * cols[:, 1] + rows[:, 1] * cols[:, 0], rows[:, 2] * cols[:, 2]

    def _require_pairs(self, row_codes: Array, col_codes: Array) -> None:
        require_positions(row_codes, self.row_ids)
        require_positions(col_codes, self.col_ids)
        if len(row_codes) != len(col_codes):
            raise InputError(f"rows and cols differ in length: {len(row_codes)} and {len(col_codes)}")

    @cached_property
    def _indexes(self) -> tuple[IdIndex, IdIndex]:
        return IdIndex(self.row_ids), IdIndex(self.col_ids)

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


def require_positions(codes: Array, ids: Array) -> None:
    """Refuse what is neither a position in `ids` nor -1. The kernels check no bounds."""
    if codes.ndim != 1 or (len(codes) and not -1 <= codes.min() <= codes.max() < len(ids)):
        raise InputError(f"positions must be a one-dimensional array of integers from -1 to {len(ids) - 1}")

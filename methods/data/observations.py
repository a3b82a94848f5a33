"""Observed cells of a matrix, in an order that does not depend on how they were given."""

import hashlib
from collections.abc import Hashable
from functools import cached_property
from operator import length_hint
from typing import Any

import numpy as np

from ..kernels import indexing
from ..kernels.arrays import Array
from ..support.errors import InputError
from ..support.threads import ThreadPool, default_threads
from . import labels
from .ids import checked_codes, encode, extend, used_positions

MAX_OBSERVATIONS = 2**31 - 1024
"""Positions are 32-bit."""

_MIRRORED = 0.8
"""The correlation between a matrix and its transpose from which one is taken to give the other away."""
_MIRROR_SAMPLE, _LEAST_MIRRORS = 10_000, 20
"""The cells whose mirror images are looked for, and how many must be found for that correlation to mean anything."""


class Observations:
    """Triples (row id, column id, value). Ids are the user's own, of any hashable type.

    The triples are kept sorted by (row code, column code, value), where a code is a position in `row_ids` or `col_ids`.
    A cell given twice is two observations. Booleans and yes/no words are held as 1 and 0.
    """

    row_ids: Array
    col_ids: Array
    row_codes: Array
    col_codes: Array
    values: Array

    def __init__(self, rows: Any, cols: Any, values: Any) -> None:
        sides = _pool(length_hint(values)).map(lambda side: encode(*side), [(rows, "rows"), (cols, "cols")])
        (row_ids, row_codes), (col_ids, col_codes) = sides
        self._arrange(row_codes, col_codes, values, row_ids, col_ids)

    @classmethod
    def from_codes(
        cls,
        row_codes: Any,
        col_codes: Any,
        values: Any,
        row_ids: Any,
        col_ids: Any,
        *,
        copy: bool = True,
        drop_unused: bool = False,
    ) -> Observations:
        """From positions in tables of distinct ids. An id that no code refers to is an empty row or column.

        Those count towards the matrix's size, and take room in a model. With `drop_unused` they are left out, so that
        they cost nothing and are unseen ids; the codes are then positions among the rest.

        Without `copy`, int32 codes and float64 values are adopted, and must be left alone from then on.
        """
        row_ids, rows = checked_codes(row_ids, row_codes, "row", drop_unused)
        col_ids, cols = checked_codes(col_ids, col_codes, "col", drop_unused)
        self = cls.__new__(cls)
        rows, cols = (np.array(codes, np.int32, copy=copy or None, order="C") for codes in (rows, cols))
        self._arrange(rows, cols, values, row_ids, col_ids, copy)
        return self

    @classmethod
    def from_matrix(cls, matrix: Any) -> Observations:
        """From a dense array with NaN (or a mask) for missing, or the stored entries of a SciPy sparse matrix.

        Ids are positions. If most rows of a sparse matrix are empty, and over 100,000 are, `row_ids` leaves those out,
        and likewise `col_ids`: they are then unseen ids, and do not count towards the matrix's size.
        """
        if hasattr(matrix, "tocoo"):
            if matrix.format in ("bsr", "dia"):
                raise InputError(
                    f"the {matrix.format} format pads with zeros, which would count as observations; use COO or CSR"
                )
            if len(shape := matrix.shape) != 2:
                raise InputError(f"a matrix must be two-dimensional, not of shape {shape}")
            cells = matrix.tocoo()
            (row_ids, rows), (col_ids, cols) = map(used_positions, (cells.row, cells.col), shape, strict=True)
            return cls.from_codes(rows, cols, cells.data, row_ids, col_ids)
        dense = labels.as_matrix(matrix)
        rows, cols = np.nonzero(~np.isnan(dense))
        return cls.from_codes(rows, cols, dense[rows, cols], *map(np.arange, dense.shape))

    @classmethod
    def from_frame(cls, frame: Any, row: Hashable, col: Hashable, value: Hashable) -> Observations:
        """From three named columns of a long DataFrame. A line with no value is no observation."""
        for name in (row, col, value):
            if name not in frame.columns:
                raise InputError(f"the frame has no column {name!r}; it has {list(frame.columns)}")
        if (blank := frame[value].isna()).any():
            frame = frame[~blank]
        return cls(frame[row], frame[col], frame[value])

    @classmethod
    def from_wide(cls, frame: Any) -> Observations:
        """From a DataFrame with missing values where nothing was observed. Ids are its index and column names."""
        for name, ids in (("index", frame.index), ("columns", frame.columns)):
            if ids.has_duplicates:
                raise InputError(f"the frame's {name} holds {ids[ids.duplicated()][0]!r} twice; ids must be distinct")
        cells = cls.from_matrix(frame)
        (row_ids, row_codes), (col_ids, col_codes) = encode(frame.index, "the index"), encode(frame.columns, "columns")
        return cls.from_codes(row_codes[cells.row_codes], col_codes[cells.col_codes], cells.values, row_ids, col_ids)

    def _arrange(self, rows: Array, cols: Array, raw: Any, row_ids: Array, col_ids: Array, copy: bool = True) -> None:
        values = labels.as_numbers(raw)
        if not len(rows) == len(cols) == len(values):
            raise InputError(f"rows, cols and values differ in length: {len(rows)}, {len(cols)} and {len(values)}")
        if len(values) == 0:
            raise InputError("there are no observations: the set is empty")
        if len(values) > MAX_OBSERVATIONS:
            raise InputError(f"{len(values):,} observations are more than the limit of {MAX_OBSERVATIONS:,}")
        values = np.require(values, requirements=["C", "W"])
        if not indexing.is_sorted(rows, cols, values):
            cols, rows, values = grouped(cols, rows, values, len(col_ids))
            rows, cols, values = grouped(rows, cols, values, len(row_ids))
            copy = False
            if not indexing.is_sorted(rows, cols, values):
                _sort_repeats(rows, cols, values)
        values = np.add(values, 0.0, out=None if copy else values)  # one sign of zero
        self.row_ids, self.col_ids = row_ids, col_ids
        self.row_codes, self.col_codes, self.values = rows, cols, values

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"Observations({self.shape[0]:,} x {self.shape[1]:,}, {len(self):,} observed)"

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of row ids and of column ids, with those that have no observation."""
        return len(self.row_ids), len(self.col_ids)

    @property
    def rows(self) -> Array:
        """The row id of each observation."""
        return self.row_ids[self.row_codes]

    @property
    def cols(self) -> Array:
        """The column id of each observation."""
        return self.col_ids[self.col_codes]

    @cached_property
    def row_counts(self) -> Array:
        """How many observations each row has, in the order of `row_ids`."""
        return _counts(self.row_codes, self.shape[0])

    @cached_property
    def col_counts(self) -> Array:
        """The same for `col_ids`."""
        return _counts(self.col_codes, self.shape[1])

    @cached_property
    def is_binary(self) -> bool:
        """Whether the values are all 0 or 1, or all -1 or +1."""
        return labels.is_binary(self.values)

    def take(self, chosen: Any) -> Observations:
        """The observations picked by a mask or by positions. The id tables, and so the shape, stay."""
        return self._like(self.row_codes[chosen], self.col_codes[chosen], self.values[chosen])

    @cached_property
    def groups(self) -> Array | None:
        """A number from 0 up for each observation, shared by those that give each other away. None if no two do.

        The observations of one cell are a group. In a (skew-)symmetric matrix, those of its mirror image join them.
        """
        if (unordered := self._unordered_pairs()) is not None:
            return np.unique(unordered, return_inverse=True)[1]
        first = self.first_of_each_cell()
        return None if first.all() else np.cumsum(first) - 1

    def first_of_each_cell(self) -> Array:
        """A mask that leaves out the repeats of a cell, which follow its first observation."""
        rows, cols = self.row_codes, self.col_codes
        return np.append(True, (cols[1:] != cols[:-1]) | (rows[1:] != rows[:-1]))

    @property
    def group_count(self) -> int:
        """How many `groups` there are, counting an observation that stands alone as one."""
        return len(self) if self.groups is None else int(self.groups.max()) + 1

    def divided(self, held: Array) -> tuple[Observations, Observations]:
        """The rest, and the observations of the groups that are `held`: a mask of `group_count` entries."""
        held = held if self.groups is None else held[self.groups]
        return self.take(~held), self.take(held)

    def split(
        self, fraction: float, seed: int | list[int] = 0, *, independent: bool = False
    ) -> tuple[Observations, Observations]:
        """The rest, and a random `fraction` (at least one) of the `groups`.

        If the observations of a cell are `independent` draws, they may fall on both sides.
        """
        if not 0 < fraction < 1:
            raise InputError(f"the fraction to hold out must be between 0 and 1, not {fraction}")
        if (count := len(self) if independent else self.group_count) < 2:
            raise InputError("one observation cannot be split, nor can the observations of one cell")
        size = min(max(round(fraction * count), 1), count - 1)
        held = np.zeros(count, bool)
        held[np.random.default_rng(seed).choice(count, size, replace=False, shuffle=False)] = True
        return (self.take(~held), self.take(held)) if independent else self.divided(held)

    def binarized(self, threshold: float) -> Observations:
        """Labels 1 where the value is at least `threshold`, else 0."""
        return self.with_values(self.values >= threshold)

    def with_values(self, values: Array) -> Observations:
        """The same cells with other values, which are adopted."""
        return self._like(self.row_codes, self.col_codes, values)

    def recoded(self, row_ids: Array, col_ids: Array) -> Observations:
        """The same observations over other id tables. Ids that those lack are added at their ends."""
        (row_ids, rows), (col_ids, cols) = extend(row_ids, self.row_ids), extend(col_ids, self.col_ids)
        return self.from_codes(rows[self.row_codes], cols[self.col_codes], self.values, row_ids, col_ids)

    def fingerprint(self) -> str:
        """SHA-256 of the ids, as text, and the sorted triples."""
        digest = hashlib.sha256(repr([list(map(str, ids.tolist())) for ids in (self.row_ids, self.col_ids)]).encode())
        for array, dtype in ((self.row_codes, "<i4"), (self.col_codes, "<i4"), (self.values, "<f8")):
            digest.update(np.ascontiguousarray(array, dtype).data)
        return digest.hexdigest()

    def _unordered_pairs(self) -> Array | None:
        """A key that a cell shares with its mirror image, if a sample of such pairs shows that one tells the other.

        That is so in a symmetric or skew-symmetric matrix, with or without blanks, and in labels cut from one.
        """
        if (places := _mirror_places(self)) is None:
            return None
        rows, cols = places[0][self.row_codes], places[1][self.col_codes]
        size = int(max(side.max() for side in places)) + 1
        keys, probes = rows * size + cols, np.flatnonzero(rows != cols)[:: len(self) // _MIRROR_SAMPLE + 1]
        order, wanted = np.argsort(keys, kind="stable"), cols[probes] * size + rows[probes]
        mirrors = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(self) - 1)]
        found = keys[mirrors] == wanted
        if not found.any() or found.sum() < min(_LEAST_MIRRORS, len(probes) / 2):
            return None
        own, mirrored = (side - side.mean() for side in (self.values[probes[found]], self.values[mirrors[found]]))
        if abs(own @ mirrored) < _MIRRORED * np.linalg.norm(own) * np.linalg.norm(mirrored):
            return None
        return np.asarray(np.minimum(rows, cols) * size + np.maximum(rows, cols))

    def _like(self, rows: Array, cols: Array, values: Array) -> Observations:
        other = Observations.__new__(Observations)
        other._arrange(rows, cols, values, self.row_ids, self.col_ids, copy=False)
        return other


def _mirror_places(cells: Observations) -> tuple[Array, Array] | None:
    """Numbers for the rows and the columns that agree where they stand for the same thing, if nearly all may do so.

    Two sides are matched by their ids, or else in order, leaving out what is empty.
    """
    used = cells.row_counts > 0, cells.col_counts > 0
    fewer, more = sorted(map(np.count_nonzero, used))
    if fewer < 0.8 * more:
        return None
    ids, cols = extend(cells.row_ids, cells.col_ids)
    if len(ids) <= 1.25 * max(cells.shape):
        return np.arange(cells.shape[0]), cols.astype(np.int64)
    return (np.cumsum(used[0]) - 1, np.cumsum(used[1]) - 1) if fewer == more else None


def _counts(codes: Array, size: int) -> Array:
    counts = np.zeros(size, np.int64)
    indexing.count(codes, counts)
    return counts


def _pool(size: int) -> ThreadPool:
    """Arranging many triples waits on memory, which a few threads hide."""
    return ThreadPool(min(4, default_threads()) if size > 500_000 else 1)


def grouped(keys: Array, others: Array, values: Array, size: int) -> tuple[Array, Array, Array]:
    """The triples in the order of their `keys`, which are under `size`. Each thread places one stretch, stably."""
    pool = _pool(len(keys))
    stretches = list(zip(*(np.array_split(array, pool.size) for array in (keys, others, values)), strict=True))
    counts = np.array(pool.map(lambda stretch: _counts(stretch[0], size), stretches))
    cursors = np.cumsum(counts.T).reshape(size, -1).T - counts
    out = np.empty_like(others), np.empty_like(values)
    jobs = [(*stretch, cursor.copy(), *out) for stretch, cursor in zip(stretches, cursors, strict=True)]
    pool.map(lambda job: indexing.group(*job), jobs)
    return np.repeat(np.arange(size, dtype=np.int32), counts.sum(axis=0)), *out


def _sort_repeats(rows: Array, cols: Array, values: Array) -> None:
    repeats = (rows[1:] == rows[:-1]) & (cols[1:] == cols[:-1])
    tied = np.flatnonzero(np.r_[repeats, False] | np.r_[False, repeats])
    values[tied] = values[tied[np.lexsort((values[tied], cols[tied], rows[tied]))]]

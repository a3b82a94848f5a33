"""From triples in a file's order to observations: repeated cells, and test sets that come apart."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..methods.data.observations import Observations
from ..methods.kernels.arrays import Array
from ..methods.support.errors import InputError
from ..methods.support.wording import counted
from .dataset import About, Contents


class Ids(NamedTuple):
    """A column of ids, as the `distinct` ones and each entry's position among them."""

    distinct: Array
    codes: Array

    def entries(self) -> Array:
        """The id of each entry."""
        return np.asarray(self.distinct[self.codes])

    def filled(self) -> Array:
        """Which entries are not blank."""
        return np.asarray((self.distinct != "")[self.codes])

    def take(self, chosen: Array) -> Ids:
        """The chosen entries. Other ids go, so that every layout of the same ratings gives the same matrix."""
        codes, used = self.codes[chosen], np.zeros(len(self.distinct), bool)
        used[codes] = True
        return Ids(self.distinct[used], codes if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[codes])


@dataclass(frozen=True, kw_only=True, eq=False)
class Triples:
    """A file's values and their cells, in the file's order.

    `times` reads the timestamps, which few runs need. `options_used` names the reader's options that had a say, other
    than those for times.
    """

    rows: Ids
    cols: Ids
    values: Array
    times: Callable[[], Array] | None = None
    numbering: str = ""
    """For a wide table with a column of row ids, the settings that number its lines instead."""
    numbered_lines: int | None = None
    """How many lines there are, if this is a wide table with no column of row ids."""
    options_used: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    about: About = field(default_factory=About)

    def observations(self, chosen: Array | slice = slice(None), values: Array | None = None) -> Observations:
        """The `chosen` cells, with their own values or the given ones."""
        (row_ids, rows), (col_ids, cols) = self.rows, self.cols
        values = self.values[chosen] if values is None else values
        return Observations.from_codes(rows[chosen], cols[chosen], values, row_ids, col_ids, copy=False)

    def order(self) -> Array:
        """The stable order by cell. Positions stand in as values, since observations are sorted in linear time."""
        return self.observations(values=np.arange(len(self.values), dtype=np.float64)).values.astype(np.int32)


def blanks_note(count: int) -> tuple[str, ...]:
    """The note on so many blank values, if there are any."""
    return (f"Missing: {counted(count, 'blank value')}",) if count else ()


def _follows_same_cell(rows: Array, cols: Array) -> Array:
    return np.asarray(np.r_[False, (rows[1:] == rows[:-1]) & (cols[1:] == cols[:-1])])


def deduplicate(triples: Triples, repeats: str = "refuse", timed: bool = False) -> Contents:
    """One observation a cell, with its latest time if `timed`. `last` goes by time if there is one, else by line."""
    if not timed:
        observations = triples.observations()
        if not _follows_same_cell(observations.row_codes, observations.col_codes).any():
            return Contents(observations=observations, notes=triples.notes, about=triples.about)
        del observations
    order = triples.order()
    repeated = _follows_same_cell(triples.rows.codes[order], triples.cols.codes[order])
    times = triples.times() if triples.times and (timed or repeats == "last") else None
    kept = order[~repeated]
    values, notes = triples.values[kept], triples.notes
    if repeated.any():
        involved = np.flatnonzero(repeated | np.r_[repeated[1:], False])
        cells, lines = (np.cumsum(~repeated, dtype=np.int32) - 1)[involved], order[involved]
        if times is not None:
            lines = lines[np.lexsort((times[lines], cells))]
        distinct, starts, sizes = np.unique(cells, return_index=True, return_counts=True)
        kept[distinct] = lines[starts + sizes - 1]
        ranked = triples.values[lines][np.lexsort((triples.values[lines], cells))]
        lowest, highest = ranked[starts], ranked[starts + sizes - 1]
        conflicts = lowest != highest
        if conflicts.any() and repeats == "refuse":
            example = int(conflicts.argmax())
            row, col = (ids.distinct[ids.codes[kept[distinct[example]]]] for ids in (triples.rows, triples.cols))
            raise InputError(
                f"conflicting values in {counted(conflicts.sum(), 'repeated cell')}: row {row!r}, column {col!r} has "
                f"both {lowest[example]:.15g} and {highest[example]:.15g}; {_remedy(triples, conflicts, len(kept))}"
            )
        merged = np.add.reduceat(ranked, starts) / sizes if repeats == "mean" else triples.values[kept[distinct]]
        values[distinct] = np.where(conflicts, merged, lowest)
        if identical := int((sizes[~conflicts] - 1).sum()):
            notes += (f"Dropped {counted(identical, 'identical repeat')}",)
        if conflicts.any():
            notes += (f"Took the {repeats} value in {counted(conflicts.sum(), 'cell')} with conflicting repeats",)
    kept_times = times[kept] if timed and times is not None else None
    return Contents(observations=triples.observations(kept, values), times=kept_times, notes=notes, about=triples.about)


def _remedy(triples: Triples, conflicts: Array, cells: int) -> str:
    if triples.numbering:
        return f"to keep each line as a row, set {triples.numbering} (dataset.repeats would merge lines of one id)"
    remedy = "set dataset.repeats=last or dataset.repeats=mean"
    # Repeats all over the file come from a wrong choice of columns, which merging them would hide.
    if triples.notes and conflicts.sum() > 10 + cells / 4:
        return f"check how it was read ({triples.notes[0]}), and only if that is right {remedy}"
    return remedy


def cell_keys(observations: Observations) -> Array:
    """One number for each cell, in the observations' order, and so ascending."""
    return observations.row_codes.astype(np.int64) * observations.shape[1] + observations.col_codes


def with_test_set(
    train: Observations, test: Observations, symmetric: bool = False
) -> tuple[Observations, Array, tuple[str, ...]]:
    """Both sets as one, the mask of the test set in it, and notes. They share id tables and repeat no cell.

    A test cell that is also a training cell is left out: to predict it would be to recall it. So is the mirror image of
    a training cell if the matrix is `symmetric`, in which case its rows and columns have one id table.
    """
    fresh = ~np.isin(cell_keys(test), cell_keys(train), assume_unique=True)
    if symmetric:
        fresh &= ~np.isin(test.col_codes.astype(np.int64) * test.shape[1] + test.row_codes, cell_keys(train))
    if not fresh.any():
        raise InputError("every cell of the test set is also in the training set, so nothing is left to test on")
    both = Triples(
        rows=Ids(train.row_ids, np.r_[train.row_codes, test.row_codes[fresh]]),
        cols=Ids(train.col_ids, np.r_[train.col_codes, test.col_codes[fresh]]),
        values=np.r_[train.values, test.values[fresh]],
    )
    order, shared = both.order(), int((~fresh).sum())
    notes = (f"Left out of the test set: {counted(shared, 'cell')} also in the training set",) if shared else ()
    return both.observations(order), order >= len(train), notes

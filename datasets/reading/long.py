"""A long table, with an observation on each line: which columns hold the ids and the values, and reading them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ..advice import setting
from ..dataset import About
from ..triples import Ids, Triples, blanks_note
from .anomalies import are_timestamps
from .body import Body
from .cells import ValueReader, coded, gather_ids, read_times
from .head import Head
from .names import usual_columns
from .options import Format


@dataclass(frozen=True, kw_only=True)
class Long(Body):
    """`columns` maps row, col, and where there are any value and time, to positions."""

    columns: dict[str, int]

    def read_ids(self) -> tuple[Ids, Ids]:
        """The row ids and the column ids of the lines that are not empty."""
        self.require_data()
        batches = self.batches([self.columns["row"]], [self.columns["col"]])
        rows, cols = (gather_ids(list(chunks)) for chunks in zip(*(map(coded, b) for b in batches), strict=True))
        filled = rows.filled() | cols.filled()
        self.require_ids(filled, row=rows.filled(), column=cols.filled())
        return rows.take(filled), cols.take(filled)

    def read(self, options: Format) -> Triples:
        """The lines that have a value."""
        self.require_data()
        reader, line = ValueReader(options), 0
        row_chunks, col_chunks, value_chunks = [], [], []
        columns = [self.columns[role] for role in ("row", "col", "value")]
        for row_cells, col_cells, value_cells in self.batches(*zip(columns)):
            row_chunks.append(coded(row_cells))
            col_chunks.append(coded(col_cells))
            value_chunks.append(reader.read(value_cells, self.locator(line)))
            line += len(value_cells)
        reader.finish()
        rows, cols, values = gather_ids(row_chunks), gather_ids(col_chunks), np.concatenate(value_chunks)
        del row_chunks, col_chunks, value_chunks
        pa.default_memory_pool().release_unused()
        rated, blanks = ~np.isnan(values), 0
        if not rated.all() or "" in rows.distinct or "" in cols.distinct:
            has_row, has_col = rows.filled(), cols.filled()
            self.require_ids(rated, row=has_row, column=has_col)
            blanks = int((~rated & has_row & has_col).sum())
            rows, cols, values = rows.take(rated), cols.take(rated), values[rated]
        names = [repr(self.head.first[at]) if self.has_header else f"field {at + 1}" for at in columns]
        described = "Long table: rows from {}, columns from {}, values from {}".format(*names)
        return Triples(
            rows=rows,
            cols=cols,
            values=values,
            times=partial(self._read_times, options, rated) if "time" in self.columns else None,
            options_used=self.options_used(reader) | {"col", "value"},
            notes=self.notes(described, reader) + blanks_note(blanks),
            about=About(labels=reader.labels),
        )

    def _read_times(self, options: Format, rated: Array) -> Array:
        cells = pa.chunked_array([batch[0] for batch in self.batches([self.columns["time"]])]).filter(rated)
        return read_times(cells, options.time_format, lambda at: self.locator()(np.flatnonzero(rated)[at]))


def long_layout(head: Head, options: Format, roles: tuple[str, ...]) -> Long:
    """The columns that have these `roles`: by the options, else by usual names, else by position."""
    has_header = head.is_named or (_looks_like_names(head, roles) if options.header is None else options.header)
    names = head.first if has_header else None
    given = {role: getattr(options, role) for role in ("row", "col", "value", "time")}
    columns = {role: head.chosen(role, at, has_header) for role, at in given.items() if at is not None}
    if len(set(columns.values())) < len(columns):
        raise InputError("dataset.row, dataset.col, dataset.value and dataset.time must be different columns")
    ignored = head.ignored(options, has_header)
    if both := [role for role, column in columns.items() if column in ignored]:
        raise InputError(f"dataset.{both[0]} and dataset.ignore name the same column")
    for role, column in usual_columns(["" if at in ignored else name for at, name in enumerate(names or [])]).items():
        if role not in columns and column not in columns.values():
            columns[role] = head.chosen(role, head.first[column], has_header)
    unset = [role for role in roles if role not in columns]
    taken = {*columns.values(), *ignored}
    free = [column for column in range(head.width) if column not in taken]
    if names and len(free) > len(unset):
        free = [column for column in free if not head.numbers_lines(column)]
    if "value" in unset:
        # Ids may be of any size, so only the columns after theirs are suspected.
        stamps = [at for at in free[len(unset) - 1 :] if are_timestamps(head.column(at).values)]
        free = [at for at in free if at not in stamps]
        if stamps:
            columns.setdefault("time", stamps[0])
        if "time" in columns and len(free) == len(unset) - 1:
            number = columns["time"] + 1
            raise InputError(
                f"there are ids and times (column {number}) but no values. A log of clicks or purchases needs a column "
                f"of values, with negative examples; if that column holds values, set dataset.value={number}"
            )
    if len(free) > len(unset) and unset == ["value"]:
        free = [column for column in free if not head.column(column).is_text] or free
    by_position = not columns.keys() & set(roles) or not names
    by_position |= options.value is not None and unset == ["row", "col"] and free[:2] == [0, 1]
    if names and len(unset) == 3:
        # Names that we do not know may call any of several columns of numbers the value.
        numeric = [at for at in free[2:] if head.column(at).may_be_values]
        if len(numeric) > 1:
            raise InputError(
                f"cannot tell which of the columns {[names[at] for at in numeric[:12]]} holds the value; "
                f"name it, as in {setting('dataset.value', head.choice(numeric[0], has_header))}, "
                "or set dataset.layout=wide if they all hold values"
            )
    if unset and (len(free) < len(unset) or (len(free) > len(unset) and not by_position)):
        role, varied = unset[0], [at for at in free[:50] if len(set(head.column(at).cells)) > 1]
        example = f", as in {setting(f'dataset.{role}', head.choice(varied[0], has_header))}" if varied else ""
        could_be_wide = "value" in roles and not columns.keys() & {"col", "value"}
        raise InputError(
            f"cannot tell which of the columns {head.first[:12]} holds the {role}{' id' * (role != 'value')}; "
            f"set dataset.{role} to a name or a number from 1{example}{', or dataset.layout=wide' * could_be_wide}"
        )
    columns |= zip(unset, free, strict=False)
    if not names and head.width == 4 and 3 not in columns.values() and head.column(3).may_be_times:
        columns.setdefault("time", 3)
    return Long(head=head, has_header=has_header, columns=columns)


def _looks_like_names(head: Head, roles: tuple[str, ...]) -> bool:
    """Whether a long table's first row is a header, although its names are not usual ones."""
    if any(head.first[side] and head.first[side] in head.column(side).cells for side in (0, 1)):
        return False
    if head.first == list(map(str, range(head.width))) and head.width > 2 and len(head.below) > 10:
        return True  # pandas numbers the columns that have no names
    columns = zip(head.first, map(head.column, range(head.width)), strict=True)
    numeric = [(cell, column) for cell, column in columns if column.values and not column.is_text]
    if not numeric:
        return "value" in roles and all(map(head.is_word, head.first))
    # Over numbers `y` is a name, and over yes and no it is an answer.
    named = [head.is_word(cell) or (cell.lower() == "y" and not column.filled[0].isalpha()) for cell, column in numeric]
    return 2 * sum(named) > sum(bool(cell) for cell, _ in numeric)

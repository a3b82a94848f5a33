"""Which cells of a wide table are ids and which are values."""

from dataclasses import dataclass

import numpy as np

from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from .doubts import are_serial_numbers, are_timestamps, have_one_length
from .head import Column, Head
from .names import chosen_column, names_a_time, names_an_id, simplified, suggests_an_id, usual_columns
from .options import Format
from .strays import in_different_units


@dataclass(frozen=True, kw_only=True)
class Wide:
    """One row a line. `labels` is the column of row ids, `columns` those of values, `remarks` the rest."""

    has_header: bool
    labels: int | None
    columns: list[int]
    remarks: list[int]


def wide_layout(head: Head, options: Format) -> Wide:
    """Where a matrix has its ids, and which of its columns hold values."""
    has_header = head.is_named or (_has_column_ids(head) if options.header is None else options.header)
    named = usual_columns(head.first).get("row") if has_header and options.row_labels is not False else None
    labels: int | None
    if options.row is not None:
        labels = chosen_column("row", options.row, head.first if has_header else None, head.width)
    elif named is not None and head.column(named).is_unique and not head.column(named).is_measured:
        labels = named
    else:
        labels = (
            0
            if (_has_row_ids(head, has_header, options) if options.row_labels is None else options.row_labels)
            else None
        )
    others = sorted(set(range(head.width)) - {labels} - head.ignored(options, has_header))
    if labels and has_header and not head.first[0] and head.column(0).is_unique:
        others = [column for column in others if column]  # the line numbers that R and pandas write
    if not others:
        raise InputError("no column is left to hold values")
    remarks = [column for column in others if has_header and _is_remark(head, column)]
    if len(remarks) >= len(others) - 1:
        remarks = []  # the values themselves are words, and the first of them will be refused
    columns = sorted(set(others) - set(remarks))
    return Wide(has_header=has_header, labels=labels, columns=columns, remarks=remarks)


def _is_remark(head: Head, column: int) -> bool:
    """Whether a matrix's column holds text and nothing else. A spreadsheet's errors, like #DIV/0!, are not remarks."""
    cells = (row[column] for row in head.below if column < len(row) and row[column].lower() not in head.blanks)
    first = next(cells, "#")
    return first[0] != "#" and head.is_word(first) and all(map(head.is_word, cells))


def _scale(head: Head) -> tuple[float, float]:
    """The range of some values that are neither in the first row nor in the first column."""
    values = [value for index in range(1, min(head.width, 50)) for value in head.column(index, 200).values]
    return min(values, default=0), max(values, default=0)


def _has_mixed_units(head: Head) -> bool:
    """Whether the columns after the first are in different units."""
    columns = [head.column(index, 200).values for index in range(1, min(head.width, 50))]
    cols = np.repeat(np.arange(len(columns)), list(map(len, columns)))
    return in_different_units(cols, np.array([value for column in columns for value in column]))


def _is_calendar(numbers: Array) -> bool:
    return are_timestamps(numbers) or (len(numbers) > 5 and 1000 < numbers[0] < numbers[-1] < 2200)


def _are_ids(cells: list[str], head: Head, option: str) -> bool:
    """Whether these numbers along an edge of the matrix are ids and not values."""
    edge = Column(["" if cell.lower() in head.blanks else cell for cell in cells])
    if edge.has_gaps or edge.is_measured or not edge.is_unique or not edge.values:
        return False
    lowest, highest = _scale(head)
    counting = edge.values in ([*range(len(cells))], [*range(1, len(cells) + 1)])
    if (counting and len(cells) > 5) or 2 * sum(not lowest <= value <= highest for value in edge.values) > len(cells):
        return True
    raise InputError(
        f"the first {'row' if option == 'header' else 'column'} ({', '.join(cells[:4])}, ...) may hold ids or values; "
        f"set dataset.{option}=true if they are ids, else dataset.{option}=false"
    )


def _has_column_ids(head: Head) -> bool:
    corner, *rest = head.first
    first = head.column(0)
    filled = [cell for cell in rest if cell]
    if 2 * sum(map(head.is_word, filled)) > len(filled) or (not corner and first.is_text):
        return True
    if head.is_word(corner) and (not first.is_text or "row" in usual_columns([corner])):
        return True
    if not corner and not first.has_gaps and first.is_unique and len(set(filled)) == len(rest):
        return True
    return _are_ids(rest if head.is_word(corner) else head.first, head, "header")


def _has_row_ids(head: Head, has_header: bool, options: Format) -> bool:
    corner, first = head.first[0], head.column(0)
    if has_header and (not corner or simplified(corner) in ("id", "name") or "row" in usual_columns([corner])):
        return True
    if first.is_text:
        # A few words that come again and again, like species, say what kind each row is and not which.
        is_kind = len(first.cells) > 10 and len(set(first.cells)) <= len(first.cells) / 2
        return not (is_kind and has_header and options.repeats == "refuse" and not names_an_id(corner))
    if has_header and head.is_word(corner) and not any(map(head.is_word, head.first[1:])):
        return True
    if has_header and head.is_word(corner) and first.is_unique and not (first.has_gaps or first.is_measured):
        numbers = np.array(first.values)
        if names_an_id(corner) or (names_a_time(corner) and (np.diff(numbers) > 0).all() and _is_calendar(numbers)):
            return True
        may_be_ids = suggests_an_id(corner) or are_serial_numbers(numbers) or have_one_length(numbers)
        if not may_be_ids and _has_mixed_units(head):
            return False  # beside columns in all sorts of units, a size of its own is no sign of ids
    return _are_ids(first.cells if has_header else [corner, *first.cells], head, "row_labels")

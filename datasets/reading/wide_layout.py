"""Which cells of a wide table are ids, and which are values."""

import numpy as np

from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from .anomalies import are_serial_numbers, are_timestamps, have_one_length
from .head import Head
from .names import names_a_time, names_an_id, simplified, suggests_an_id, usual_columns
from .options import Format
from .outliers import in_different_units
from .wide import Wide


def wide_layout(head: Head, options: Format) -> Wide:
    """Where a matrix has its ids, and which of its columns hold values."""
    has_header = head.is_named or (_has_column_ids(head) if options.header is None else options.header)
    ids = _id_column(head, has_header, options)
    others = sorted(set(range(head.width)) - {ids} - head.ignored(options, has_header))
    if ids and has_header and not head.first[0] and head.numbers_lines(0):
        others = [column for column in others if column]
    if not others:
        raise InputError("no column is left to hold values")
    texts = _text_columns(head, others) if has_header else []
    if len(texts) >= len(others) - 1:
        texts = []  # the values themselves are words, and the first of them will be refused
    columns = sorted(set(others) - set(texts))
    if ids is None and options.row_labels is None:
        ids = next((at for at in texts if _names_rows(head, at)), None)
        texts = [at for at in texts if at != ids]
    return Wide(head=head, has_header=has_header, id_column=ids, columns=columns, text_columns=texts)


def _id_column(head: Head, has_header: bool, options: Format) -> int | None:
    if options.row is not None:
        return head.chosen("row", options.row, has_header)
    named = head.usual.get("row") if has_header and options.row_labels is not False else None
    if named is not None and head.column(named).is_unique and not head.column(named).is_measured:
        return named
    has_ids = _has_row_ids(head, has_header, options) if options.row_labels is None else options.row_labels
    return 0 if has_ids else None


def _names_rows(head: Head, at: int) -> bool:
    """Whether a column of text holds the rows' ids, although it does not come first."""
    name, column = head.first[at], head.column(at)
    return (simplified(name) in ("", "name") or names_an_id(name)) and column.is_unique and not column.has_gaps


def _text_columns(head: Head, columns: list[int]) -> list[int]:
    """Those of the columns that hold text and nothing else. A spreadsheet's errors, like #DIV/0!, are not text."""
    blank, texts = columns, set[int]()
    for row in head.below:
        filled = {at for at in (*blank, *texts) if at < len(row) and row[at].lower() not in head.blanks}
        words = {at for at in filled if head.is_word(row[at]) and (at in texts or row[at][0] != "#")}
        blank, texts = [at for at in blank if at not in filled], (texts - filled) | words
    return sorted(texts)


def _inner_values(head: Head) -> tuple[Array, Array]:
    """The columns and the values of some cells that are neither in the first row nor in the first column."""
    columns = [head.column(index, 200).values for index in range(1, min(head.width, 50))]
    cols = np.repeat(np.arange(len(columns)), list(map(len, columns)))
    return cols, np.array([value for column in columns for value in column])


def _is_calendar(numbers: Array) -> bool:
    return are_timestamps(numbers) or (len(numbers) > 5 and 1000 < numbers[0] < numbers[-1] < 2200)


def _are_ids(cells: list[str], head: Head, option: str) -> bool:
    """Whether these numbers along an edge of the matrix are ids and not values."""
    edge = head.as_column(cells)
    if edge.has_gaps or edge.is_measured or not edge.is_unique or not edge.values:
        return False
    _, inner = _inner_values(head)
    lowest, highest = min(inner, default=0), max(inner, default=0)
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
    if (not corner and first.is_text) or 2 * sum(map(head.is_word, filled[:1000])) > len(filled[:1000]):
        return True
    if head.below and all(cell.endswith("%") for cell in filled) and not any("%" in cell for cell in head.below[0]):
        return bool(filled)  # quantiles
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
        if not may_be_ids and in_different_units(*_inner_values(head)):
            return False  # beside columns in all sorts of units, a size of its own is no sign of ids
    return _are_ids(first.cells if has_header else [corner, *first.cells], head, "row_labels")

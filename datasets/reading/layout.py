"""Whether a table is long or wide, and which columns of a long one hold the ids and the values."""

from dataclasses import dataclass

import numpy as np

from ...methods.support.errors import InputError
from .doubts import are_timestamps
from .head import Column, Head
from .names import chosen_column, simplified, usual_columns
from .options import Format
from .wide import Wide, wide_layout

_EARLIEST_TIMESTAMP = 1e8
"""Seconds since 1970: the spring of 1973."""


@dataclass(frozen=True, kw_only=True)
class Long:
    """One observation a line. `columns` maps row, col, and where there are any value and time, to positions."""

    has_header: bool
    columns: dict[str, int]


def find_layout(head: Head, options: Format) -> Long | Wide:
    is_long = options.layout == "long" if options.layout else _is_long(head, options)
    return long_layout(head, options, ("row", "col", "value")) if is_long else wide_layout(head, options)


def _is_long(head: Head, options: Format) -> bool:
    usual = usual_columns(head.first).keys() if head.is_named else set()
    if options.col is not None or options.value is not None or usual >= {"row", "col"}:
        return True
    if _is_table_of_measurements(head, options):
        return False
    if len(usual - {"time"}) >= 2:
        return True
    if options.row_labels is not None:
        return False
    first, second = head.column(0), head.column(1)
    if (at := _values_before_ids(head)) is not None:
        raise InputError(
            f"this may be a long table with its values in column {at + 1}, or a matrix; "
            f"set dataset.value={at + 1} or dataset.layout=wide"
        )
    if second.is_text:
        # Unless it is a matrix that describes each row, by a name say, before its many values.
        numeric = sum(not head.column(column, 200).is_text for column in range(2, min(head.width, 12)))
        return not (first.is_unique and numeric > 3)
    if first.is_measured or second.is_measured:
        return False
    # One line with a missing id is a fault in a long table, and not the mark of a matrix.
    gaps = max(column.cells.count("") for column in (first, second) if not column.is_text)
    if gaps > max(1, len(head.below) // 20) or (second.has_gaps and first.is_unique):
        return False
    has_names = head.is_named or not head.first[0] or all(map(head.is_word, head.first[1:]))
    if has_names and first.is_unique and _hides_long_table(head):
        raise _undecided(head)
    if head.width == 3:
        return not (first.is_unique and not head.first[0] and len(head.below) > 1)
    if (head.width == 4 and (_is_time(head.column(3)) or are_timestamps(np.array(head.column(2).values)))) or (
        first.is_text and not first.is_unique
    ):
        return True
    pairs = list(zip(first.cells, second.cells, strict=True))
    if (first.is_unique and (has_names or first.is_text)) or len(set(pairs)) < 0.8 * len(pairs) or head.width > 12:
        return False
    if has_names and not first.is_unique and len(set(first.values + second.values)) > 12:
        return True
    raise _undecided(head)


def _is_table_of_measurements(head: Head, options: Format) -> bool:
    """Whether a header names many columns of numbers, and no two columns on the left could be a long table's ids."""
    if options.header is False or not all(map(head.is_word, filter(None, head.first[:12]))):
        return False
    ignored = head.ignored(options, has_header=True)
    kept = [at for at in range(head.width) if at not in ignored][:12]
    columns = [column for at in kept if not _is_line_number(head.first[at], column := head.column(at))]
    if sum(bool(column.values) and not (column.is_text or _is_time(column)) for column in columns[2:]) < 3:
        return False
    named = [head.column(at) for role, at in usual_columns(head.first).items() if role in ("row", "col")]
    if any(not column.is_measured and len(set(column.cells)) < 0.6 * len(column.cells) for column in named):
        return False
    first, second = columns[:2]
    if first.is_measured or second.is_measured:
        return True
    lines = len(head.below)
    if lines <= 10 or len(set(zip(first.cells, second.cells, strict=True))) < 0.9 * lines:
        return lines > 10 and len(columns) >= 5
    # The top of a long file may show each id once, but a whole one has several values for each.
    ids = [first] if second.is_text or len(columns) < 7 else [first, second]
    return head.is_whole and any(len(set(column.cells)) > 0.6 * lines for column in ids)


def _values_before_ids(head: Head) -> int | None:
    """Of three columns, the first or second if it alone can hold values and the others name a new cell on each line."""
    if head.width != 3 or len(head.below) <= 10:
        return None
    columns = [head.column(at) for at in range(3)]
    measured = [at for at, column in enumerate(columns) if column.is_measured]
    if measured not in ([0], [1]):
        return None
    rows, cols = (column for column in columns if not column.is_measured)
    distinct = len(set(zip(rows.cells, cols.cells, strict=True))) > 0.9 * len(head.below)
    return measured[0] if distinct and not (rows.is_unique or cols.is_unique) else None


def _hides_long_table(head: Head) -> bool:
    """Whether what looks like a narrow matrix may be a long table: of one line a row, or with its lines numbered."""
    if head.width == 3:
        return bool(head.first[0]) and len(head.below) > 2 * len(set(head.column(1).cells))
    pairs = {tuple(row[1:3]) for row in head.below}
    return head.width <= 6 and len(pairs) == len(head.below) > 10 and not head.column(1).is_unique


def _undecided(head: Head) -> InputError:
    return InputError(
        f"{head.width} columns of numbers may be a long table (row, column, value, ...) or a matrix; "
        "set dataset.layout=long or dataset.layout=wide"
    )


def _is_time(column: Column) -> bool:
    if column.is_text:
        return all(cell[0].isdigit() for cell in column.filled)
    return bool(column.values) and (min(column.values) > _EARLIEST_TIMESTAMP or not any(column.values))


def long_layout(head: Head, options: Format, roles: tuple[str, ...]) -> Long:
    has_header = head.is_named or (_looks_like_names(head, roles) if options.header is None else options.header)
    names = head.first if has_header else None
    given = {role: getattr(options, role) for role in ("row", "col", "value", "time")}
    columns = {role: chosen_column(role, at, names, head.width) for role, at in given.items() if at is not None}
    if len(set(columns.values())) < len(columns):
        raise InputError("dataset.row, dataset.col, dataset.value and dataset.time must be different columns")
    ignored = head.ignored(options, has_header)
    if both := [role for role, column in columns.items() if column in ignored]:
        raise InputError(f"dataset.{both[0]} and dataset.ignore name the same column")
    for role, column in usual_columns(["" if at in ignored else name for at, name in enumerate(names or [])]).items():
        if role not in columns and column not in columns.values():
            columns[role] = chosen_column(role, head.first[column], names, head.width)
    unset = [role for role in roles if role not in columns]
    taken = {*columns.values(), *ignored}
    free = [column for column in range(head.width) if column not in taken]
    if names and len(free) > len(unset):
        free = [column for column in free if not _is_line_number(names[column], head.column(column))]
    if "value" in unset:
        # Ids may be of any size, so only the columns after theirs are suspected.
        stamps = [at for at in free[len(unset) - 1 :] if are_timestamps(np.array(head.column(at).values))]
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
        numeric = [
            at for at in free[2:] if (cells := head.column(at)).values and not (cells.is_text or _is_time(cells))
        ]
        if len(numeric) > 1:
            raise InputError(
                f"cannot tell which of the columns {[names[at] for at in numeric[:12]]} holds the value; "
                "set dataset.value to a name or a number from 1, or dataset.layout=wide if they all hold values"
            )
    if unset and (len(free) < len(unset) or (len(free) > len(unset) and not by_position)):
        raise InputError(
            f"cannot tell which of the columns {head.first[:12]} holds the {unset[0]}{' id' * (unset[0] != 'value')}; "
            f"set dataset.{unset[0]} to a name or a number from 1{', or dataset.layout=wide' * ('value' in roles)}"
        )
    columns |= zip(unset, free, strict=False)
    if not names and head.width == 4 and 3 not in columns.values() and _is_time(head.column(3)):
        columns.setdefault("time", 3)
    return Long(has_header=has_header, columns=columns)


def _is_line_number(name: str, column: Column) -> bool:
    return simplified(name) in ("", "id", "index", "unnamed0", "rownames") and column.is_unique


def _looks_like_names(head: Head, roles: tuple[str, ...]) -> bool:
    """Whether a long table's first row is a header, although its names are not usual ones."""
    if any(head.first[side] and head.first[side] in head.column(side).cells for side in (0, 1)):
        return False
    if head.first == list(map(str, range(head.width))) and head.width > 2 and len(head.below) > 10:
        return True  # pandas numbers the columns that have no names
    columns = map(head.column, range(head.width))
    numeric = [(cell, column) for cell, column in zip(head.first, columns, strict=True) if column.values]
    numeric = [(cell, column) for cell, column in numeric if not column.is_text]
    if not numeric:
        return "value" in roles and all(map(head.is_word, head.first))
    # Over numbers `y` is a name, and over yes and no it is an answer.
    named = [head.is_word(cell) or (cell.lower() == "y" and not column.filled[0].isalpha()) for cell, column in numeric]
    return 2 * sum(named) > sum(bool(cell) for cell, _ in numeric)

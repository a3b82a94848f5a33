"""Whether a table is long or wide."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...methods.support.errors import InputError
from .anomalies import are_timestamps
from .cells import peek_value
from .head import Head
from .long import Long, long_layout
from .names import suggests_an_id
from .options import Format
from .outliers import is_scale
from .wide import Wide
from .wide_layout import wide_layout


def find_layout(head: Head, options: Format) -> Long | Wide:
    """The layout that the options give, or else the one that the top of the table shows.

    A number in `missing` may also be an id, so it counts as a blank only if the layout cannot be told otherwise.
    """
    if codes := {text for text in head.blanks if peek_value(text, {}) is not None}:
        with suppress(InputError):
            return replace(find_layout(replace(head, blanks=head.blanks - codes), options), head=head)
    is_long = options.layout == "long" if options.layout else _is_long(head, options)
    return long_layout(head, options, ("row", "col", "value")) if is_long else wide_layout(head, options)


def _is_long(head: Head, options: Format) -> bool:
    usual = head.usual.keys() if head.is_named else set()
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
        raise undecided(head.width)
    if head.width == 3:
        if has_names and head.first[0] and _may_be_three_measurements(head):
            raise undecided(head.width)
        return not (first.is_unique and not head.first[0] and len(head.below) > 1)
    has_times = head.width == 4 and (head.column(3).may_be_times or are_timestamps(head.column(2).values))
    if has_times or (first.is_text and not first.is_unique):
        return True
    pairs = list(zip(first.cells, second.cells, strict=True))
    if (first.is_unique and (has_names or first.is_text)) or len(set(pairs)) < 0.8 * len(pairs) or head.width > 12:
        return False
    if has_names and not first.is_unique and len(set(first.values + second.values)) > 12:
        return True
    raise undecided(head.width)


def _is_table_of_measurements(head: Head, options: Format) -> bool:
    """Whether a header names many columns of numbers, and no two columns on the left could be a long table's ids."""
    if options.header is False or not all(map(head.is_word, filter(None, head.first[:12]))):
        return False
    ignored = head.ignored(options, has_header=True)
    kept = [at for at in range(min(head.width, 12 + len(ignored))) if at not in ignored][:12]
    columns = [head.column(at) for at in kept if not head.numbers_lines(at)]
    if sum(column.may_be_values for column in columns[2:]) < 3:
        return False
    named = [head.column(at) for role, at in head.usual.items() if role in ("row", "col")]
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
    return head.table.is_whole and any(len(set(column.cells)) > 0.6 * lines for column in ids)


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


def _may_be_three_measurements(head: Head) -> bool:
    """Like age, height and weight: as a long table it would have no scale, and under three values for each id."""
    *sides, values = map(head.column, range(3))
    if len(head.below) <= 10 or not head.table.is_whole or not values.may_be_values:
        return False
    named = head.usual or any(map(suggests_an_id, head.first[:2]))
    sparse = all(not side.is_text and 3 * len(set(side.cells)) > len(head.below) for side in sides)
    return sparse and not named and not is_scale(np.array(values.values))


def _hides_long_table(head: Head) -> bool:
    """Whether what looks like a narrow matrix may be a long table: of one line a row, or with its lines numbered."""
    if head.width == 3:
        return bool(head.first[0]) and len(head.below) > 2 * len(set(head.column(1).cells))
    pairs = {tuple(row[1:3]) for row in head.below}
    return head.width <= 6 and len(pairs) == len(head.below) > 10 and not head.column(1).is_unique


def undecided(width: int) -> InputError:
    """The refusal of a table whose layout cannot be told."""
    return InputError(
        f"{width} columns of numbers may be a long table (row, column, value, ...) or a matrix; "
        "set dataset.layout=long or dataset.layout=wide"
    )

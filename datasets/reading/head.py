"""The top of a table: where it starts below any title, and what its columns look like."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ...methods.support.errors import InputError
from .cells import peek_value
from .names import chosen_column, simplified, usual_columns
from .options import Format, folded
from .tables import Table
from .words import shared_answers

TITLE_ROWS = 40
"""How far down a header is looked for."""

_EARLIEST_TIMESTAMP = 1e8
"""Seconds since 1970: the spring of 1973."""


@dataclass(frozen=True)
class Column:
    """The cells of a column below the table's first row, with blanks and missing-value words as "".

    `filled` are the cells that are not blank, and `values` the numbers among those.
    """

    cells: list[str]
    words: Mapping[str, float]

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @cached_property
    def values(self) -> list[float]:
        numbers = {cell: peek_value(cell, self.words) for cell in set(self.filled)}
        return [value for value in map(numbers.get, self.filled) if value is not None]

    @property
    def is_text(self) -> bool:
        """A stray bad value does not make a column text."""
        return 2 * len(self.values) < len(self.filled)

    @property
    def has_gaps(self) -> bool:
        """Whether some cell is blank."""
        return len(self.filled) < len(self.cells)

    @property
    def is_unique(self) -> bool:
        """Whether no text comes twice."""
        return len(set(self.filled)) == len(self.filled)

    @property
    def is_measured(self) -> bool:
        """Whether it holds what ids do not: fractions, negative numbers or yes and no."""
        answers = bool(self.filled) and all(cell.isalpha() or folded(cell) in self.words for cell in self.filled)
        return not self.is_text and (answers or any(value % 1 or value < 0 for value in self.values))

    @property
    def may_be_times(self) -> bool:
        """Whether it holds text that starts with a digit, as dates do, very large numbers, or only zeros."""
        if self.is_text:
            return all(cell[0].isdigit() for cell in self.filled)
        return bool(self.values) and (min(self.values) > _EARLIEST_TIMESTAMP or not any(self.values))

    @property
    def may_be_values(self) -> bool:
        """Whether it holds numbers that are not times."""
        return bool(self.values) and not (self.is_text or self.may_be_times)


@dataclass(frozen=True, kw_only=True)
class Head:
    """`first` is the table's first row, which may be a header. It is record `start`, and `below` are the next ones."""

    table: Table
    start: int
    first: list[str]
    below: list[list[str]]
    width: int
    blanks: frozenset[str]
    words: Mapping[str, float]
    """The texts other than numbers that are values."""
    is_named: bool
    """Whether `first` is known to be a header, from the format, the options or usual names."""

    def column(self, index: int, rows: int | None = None) -> Column:
        """The column at `index`, or only its first `rows` cells."""
        if (index, rows) not in self._columns:
            cells = [row[index] if index < len(row) else "" for row in self.below[:rows]]
            self._columns[index, rows] = self.as_column(cells)
        return self._columns[index, rows]

    def as_column(self, cells: list[str]) -> Column:
        """Any cells of this table as a column."""
        return Column(["" if cell.lower() in self.blanks else cell for cell in cells], self.words)

    @cached_property
    def _columns(self) -> dict[tuple[int, int | None], Column]:
        return {}

    @cached_property
    def usual(self) -> dict[str, int]:
        """The column that each role's usual name picks, if the first row is a header."""
        return usual_columns(self.first)

    def choice(self, index: int, has_header: bool) -> str | int:
        """How an option can give this column: by its name if that is plain, and otherwise by its number."""
        name = self.first[index]
        return (
            name
            if has_header and 0 < len(name) < 60 and name.isprintable() and self.first.count(name) == 1
            else index + 1
        )

    def chosen(self, option: str, choice: str | int, has_header: bool) -> int:
        """The position of a column that the user gave as this `option`."""
        return chosen_column(option, choice, self.first if has_header else None, self.width)

    def ignored(self, options: Format, has_header: bool) -> set[int]:
        """The positions of the columns that the user leaves out."""
        return {self.chosen("ignore", choice, has_header) for choice in options.listed("ignore")}

    def numbers_lines(self, index: int) -> bool:
        """Whether a column below a header holds the line numbers that R and pandas write."""
        is_unnamed = simplified(self.first[index]) in ("", "id", "index", "unnamed0", "rownames")
        return is_unnamed and self.column(index).is_unique

    def is_word(self, cell: str) -> bool:
        """Whether a cell is neither a blank nor a value."""
        return cell.lower() not in self.blanks and peek_value(cell, self.words) is None


def find_head(table: Table, options: Format, least_width: int) -> Head:
    """The top of a table that has at least `least_width` columns."""
    rows = [(record, list(map(str.strip, row))) for record, row in enumerate(table.head)]
    rows = [(record, row) for record, row in rows if any(row)]
    if not rows:
        raise InputError("the file is empty")
    usual_length = Counter(len(row) for _, row in rows[len(rows) // 3 :]).most_common(1)[0][0]
    top = [row for _, row in rows[:TITLE_ROWS]]
    named = 0 if table.has_names else None if options.header is False else _named_row(top, options, least_width)
    position = _first_table_row(top, usual_length, least_width) if named is None else named
    (start, first), below = rows[position], [row for _, row in rows[position + 1 :]]
    if first[0] in ("#", "%") and len(first) == usual_length + 1:
        first = first[1:]
    lengths = {len(row) for row in below}
    if table.short_header and lengths == {len(first) + 1} and any(row[-1] for row in below):
        first = ["", *first]
    # Nameless columns at the right count only if every line has them, as after a trailing separator.
    width = max(len(first), usual_length if named is None and len(lengths) > 1 else 0)
    while width and not any(row[width - 1] for row in (first, *below) if len(row) >= width):
        width -= 1
    if width < least_width:
        fields = [field[:40] for field in first[:width]]
        raise InputError(
            f"{table.where(start)} has {width} field{'s' * (width != 1)}, {fields}, where at least "
            f"{least_width} are needed: a row id, a column id{' and a value' * (least_width > 2)}. "
            "If they are there, set dataset.separator"
        )
    head = Head(
        table=table,
        start=start,
        first=[*first, *[""] * width][:width],
        below=below,
        width=width,
        blanks=frozenset(options.blanks),
        words={word: number for word, number in options.vocabulary.items() if peek_value(word, {}) is None},
        is_named=named is not None or options.header is True,
    )
    return head if options.words else _with_answers(head)


def _with_answers(head: Head) -> Head:
    """A matrix of words, like Agree and Disagree, is laid out as if they were values, so that it is asked for those."""
    columns = [head.column(index, 100) for index in range(1, min(head.width, 50))]
    texts = [set(map(folded, column.filled)) for column in columns if column.is_text]
    answers = shared_answers(texts, sum(column.may_be_values for column in columns))
    return replace(head, words={**dict.fromkeys(answers, 1.0), **head.words}) if answers else head


def _named_row(rows: list[list[str]], options: Format, least_width: int) -> int | None:
    given = {simplified(name) for name in (options.row, options.col, options.value) if isinstance(name, str)}
    given = {name for name in given if not name.isdecimal()}
    numeric_rows = 0
    for position, row in enumerate(rows):
        if sum(map(bool, row)) < least_width:
            continue
        if given <= set(map(simplified, row)) if given else len(usual_columns(row).keys() - {"time"}) >= 2:
            return position
        numeric_rows += any(peek_value(cell) is not None for cell in row[2:100]) and not row[0].startswith("#")
        if numeric_rows == 2:
            break  # data has begun, and ids further down may be words like "user"
    return None


def _first_table_row(rows: list[list[str]], usual_length: int, least_width: int) -> int:
    """The row below the last that can only be a title, a comment or a `key, value` remark."""
    fullest = max(sum(map(bool, row)) for row in rows[len(rows) // 3 :])
    start = 0
    for position, row in enumerate(rows[:-1]):
        filled = [cell for cell in row if cell]
        if row[0][:1] in ("#", "%") and len(row) not in (usual_length, usual_length + 1):
            start = position + 1
        elif len(filled) >= min(fullest, 3) or (not row[0] and len(filled) == fullest - 1 >= least_width - 1):
            break
        elif peek_value(filled[0]) is None and (len(filled) == 1 or peek_value(filled[-1]) is None):
            start = position + 1
    return start

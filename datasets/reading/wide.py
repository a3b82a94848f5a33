"""A wide table, with a row on each line: which cells are ids and which are values, and reading them."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ..dataset import About
from ..triples import Grid, Triples, blanks_note
from .anomalies import are_serial_numbers, are_timestamps, have_one_length, matrix_anomalies
from .body import Body
from .cells import ValueReader, as_text, id_table
from .head import Column, Head
from .names import names_a_time, names_an_id, simplified, suggests_an_id, usual_columns
from .options import Format
from .outliers import in_different_units


@dataclass(frozen=True, kw_only=True)
class Wide(Body):
    """The positions of the column of row ids, if there is one, of the `columns` of values, and of those of text."""

    id_column: int | None
    columns: list[int]
    text_columns: list[int]

    def read(self, options: Format) -> Triples:
        """The cells that have a value."""
        head, reader, numbered = self.head, ValueReader(options), self.id_column is None
        sample = head.below[:100] or [head.first]
        self.require_data(sum(cell.lower() not in head.blanks for row in sample for cell in row) / len(sample))
        header = id_table([head.first[at] if self.has_header else str(n) for n, at in enumerate(self.columns, 1)])
        names = header.entries().tolist()
        texts, rows, cols, values = self._read_cells(reader, names)
        lines = id_table(texts)
        self.require_ids(np.bincount(rows, minlength=len(texts)) > 0, row=lines.filled())
        if (nameless := ~header.filled()[cols]).any():
            place = self.locator()(rows[nameless.argmax()])
            raise InputError(f"{place} has a value in a column with no name in the header")
        for name, count in Counter(filter(None, names)).most_common(1):
            if count > 1:
                raise InputError(f"{count} columns are named {name!r}; rename them, or set dataset.header=false")
        labels = lines.entries().tolist()
        anomalies = list(matrix_anomalies(labels, names, rows, cols, values))
        if anomalies and options.layout is None:
            raise InputError(f"{anomalies[0]}, or set dataset.layout=wide to read it as it is")
        notes = self.notes(self._described()) + blanks_note(lines.filled().sum() * header.filled().sum() - len(values))
        used = {"row_labels"} if options.row is None or options.row_labels else set()
        return Triples(
            rows=lines.take(rows),
            cols=header.take(cols),
            values=values,
            grid=partial(self._read_grid, labels, names),
            numbered_lines=len(labels) if numbered else None,
            options_used=self.options_used(reader) | used,
            notes=(*notes, *(f"Read as it is, although {anomaly}" for anomaly in anomalies)),
            about=About(labels=reader.labels, numbered_rows=numbered),
        )

    def _read_cells(self, reader: ValueReader, names: list[str]) -> tuple[list[str], Array, Array, Array]:
        """Each line's id, and for each value its line, its position in `columns`, and itself."""
        ids: list[str] = []
        chunks = []
        for batch in self.batches(self.columns if self.id_column is None else [*self.columns, self.id_column]):
            line, height = len(ids), len(batch[0])
            numbers = map(str, range(line + 1, line + height + 1))
            ids += numbers if self.id_column is None else as_text(batch.pop()).to_pylist()
            alike = len({cells.type for cells in batch}) == 1
            cells = pa.concat_arrays(batch if alike else list(map(as_text, batch)))
            block = reader.read(cells, partial(self._place, line, height, names)).reshape(-1, height).T
            rows, cols = np.nonzero(~np.isnan(block))
            chunks.append(((rows + line).astype(np.int32), cols.astype(np.int32), block[rows, cols]))
        reader.finish()
        rows, cols, values = map(np.concatenate, zip(*chunks, strict=True))
        return ids, rows, cols, values

    def _place(self, line: int, height: int, names: list[str], position: int) -> str:
        """Of a cell in a batch whose columns were laid end to end."""
        return f"{self.locator(line)(position % height)}, column {names[position // height]!r}"

    def _described(self) -> str:
        rows = "numbered from 1" if self.id_column is None else "named in the file"
        cols = "named in the header" if self.has_header else "numbered from 1"
        texts = ", ".join(repr(self.head.first[at]) for at in self.text_columns[:10])
        return f"Wide matrix: rows {rows}, columns {cols}" + (texts and f"; left out, as text: {texts}")

    def _read_grid(self, labels: list[str], names: list[str]) -> Grid:
        """`labels` are the ids of the lines and `names` those of `columns`. A repeated row has its first line."""
        lines: dict[str, int] = {}
        for line, label in enumerate(labels):
            if label:
                lines.setdefault(label, line)
        fitted = {column for column, name in zip(self.columns, names, strict=True) if name}
        rest = sorted(set(range(self.head.width)) - fitted - {self.id_column})
        batches = self.batches(rest) if rest else ()
        texts = (pa.chunked_array(map(as_text, chunks)).to_numpy() for chunks in zip(*batches, strict=True))
        headers = self.head.first if self.has_header else [""] * self.head.width
        return Grid(
            corner="" if self.id_column is None else headers[self.id_column],
            row_ids=np.array(list(lines), object),
            col_ids=np.array(list(filter(None, names)), object),
            others=tuple((at, headers[at], text[list(lines.values())]) for at, text in zip(rest, texts, strict=True)),
            label_position=self.id_column,
            has_header=self.has_header,
        )


def wide_layout(head: Head, options: Format) -> Wide:
    """Where a matrix has its ids, and which of its columns hold values."""
    has_header = head.is_named or (_has_column_ids(head) if options.header is None else options.header)
    ids = _id_column(head, has_header, options)
    others = sorted(set(range(head.width)) - {ids} - head.ignored(options, has_header))
    if ids and has_header and not head.first[0] and head.numbers_lines(0):
        others = [column for column in others if column]
    if not others:
        raise InputError("no column is left to hold values")
    texts = [column for column in others if has_header and _is_all_text(head, column)]
    if len(texts) >= len(others) - 1:
        texts = []  # the values themselves are words, and the first of them will be refused
    columns = sorted(set(others) - set(texts))
    return Wide(head=head, has_header=has_header, id_column=ids, columns=columns, text_columns=texts)


def _id_column(head: Head, has_header: bool, options: Format) -> int | None:
    if options.row is not None:
        return head.chosen("row", options.row, has_header)
    named = usual_columns(head.first).get("row") if has_header and options.row_labels is not False else None
    if named is not None and head.column(named).is_unique and not head.column(named).is_measured:
        return named
    has_ids = _has_row_ids(head, has_header, options) if options.row_labels is None else options.row_labels
    return 0 if has_ids else None


def _is_all_text(head: Head, column: int) -> bool:
    """Whether a matrix's column holds text and nothing else. A spreadsheet's errors, like #DIV/0!, are not text."""
    cells = (row[column] for row in head.below if column < len(row) and row[column].lower() not in head.blanks)
    first = next(cells, "#")
    return first[0] != "#" and head.is_word(first) and all(map(head.is_word, cells))


def _inner_values(head: Head) -> tuple[Array, Array]:
    """The columns and the values of some cells that are neither in the first row nor in the first column."""
    columns = [head.column(index, 200).values for index in range(1, min(head.width, 50))]
    cols = np.repeat(np.arange(len(columns)), list(map(len, columns)))
    return cols, np.array([value for column in columns for value in column])


def _is_calendar(numbers: Array) -> bool:
    return are_timestamps(numbers) or (len(numbers) > 5 and 1000 < numbers[0] < numbers[-1] < 2200)


def _are_ids(cells: list[str], head: Head, option: str) -> bool:
    """Whether these numbers along an edge of the matrix are ids and not values."""
    edge = Column(["" if cell.lower() in head.blanks else cell for cell in cells])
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
        if not may_be_ids and in_different_units(*_inner_values(head)):
            return False  # beside columns in all sorts of units, a size of its own is no sign of ids
    return _are_ids(first.cells if has_header else [corner, *first.cells], head, "row_labels")

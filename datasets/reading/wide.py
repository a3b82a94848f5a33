"""Reading a wide table, which has a row of the matrix on each line."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress

import numpy as np

from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ...methods.support.wording import counted
from ..advice import setting
from ..dataset import About, Grid
from ..triples import Ids, Triples, blanks_note
from .anomalies import as_notes, matrix_anomalies, zeros_for_blanks
from .body import Body
from .cells import ValueReader, as_text, id_table
from .names import names_a_time
from .options import Format

_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+")


@dataclass(frozen=True, kw_only=True)
class Wide(Body):
    """The positions of the column of row ids, if there is one, of the `columns` of values, and of those of text."""

    id_column: int | None
    columns: list[int]
    text_columns: list[int]

    def read(self, options: Format) -> Triples:
        """The cells that have a value."""
        head, reader, numbered = self.head, ValueReader(options, len(self.columns)), self.id_column is None
        sample = [cell for row in head.below[: 5000 // head.width + 1] or [head.first] for cell in row]
        self.require_data(head.width * sum(cell.lower() not in head.blanks for cell in sample) / len(sample))
        header = id_table([head.first[at] if self.has_header else str(n) for n, at in enumerate(self.columns, 1)])
        names = header.entries().tolist()
        rest = sorted({*range(head.width)} - {self.id_column, *compress(self.columns, names)})
        texts, others, rows, cols, values = self._read_cells(reader, names, rest)
        lines = id_table(texts)
        labels, shape = lines.entries().tolist(), (int(lines.filled().sum()), int(header.filled().sum()))
        repeats = shape[0] - np.count_nonzero(lines.distinct != "")
        if repeats and self.id_column is not None and self._only_dates_lines(self.id_column, options):
            return replace(self, id_column=None, text_columns=[self.id_column, *self.text_columns]).read(options)
        self.require_ids(np.bincount(rows, minlength=len(texts)) > 0, row=lines.filled())
        if (nameless := ~header.filled()[cols]).any():
            place, at = self.locator()(rows[nameless.argmax()]), self.columns[cols[nameless.argmax()]]
            raise InputError(
                f"{place} has a value in a column with no name in the header; "
                f"name it, or set {options.adding('ignore', at + 1)} to leave it out"
            )
        for name, count in Counter(filter(None, names)).most_common(1):
            if count > 1:
                advice = "rename them" if head.is_word(name) else "rename them, or set dataset.header=false"
                raise InputError(f"{count} columns are named {name!r}; {advice}")
        anomalies = matrix_anomalies(labels, names, rows, cols, values, partial(self._leaving_out, options))
        doubts = as_notes(chain(anomalies, zeros_for_blanks(shape, cols, values, options)), options)
        merged = [f"Merged {counted(int(repeats), 'line')} with an earlier one of the same id"] * bool(repeats)
        used = {"row_labels"} if options.row is None or options.row_labels else set()
        return Triples(
            rows=lines.take(rows),
            cols=header.take(cols),
            values=values,
            numbering=self._numbering(options),
            numbered_lines=len(labels) if numbered else None,
            options_used=self.options_used(reader) | used,
            notes=(
                *self.notes(self._described(), reader),
                *blanks_note(math.prod(shape) - len(values)),
                *merged,
                *doubts,
            ),
            about=About(labels=reader.labels, numbered_rows=numbered, grid=self._grid(lines, names, rest, others)),
        )

    def _read_cells(
        self, reader: ValueReader, names: list[str], rest: list[int]
    ) -> tuple[list[str], Array, Array, Array, Array]:
        """Each line's id, the text of the `rest` of the columns, and the values after their lines and places."""
        ids: list[str] = []
        chunks, texts = [], []
        singles = rest if self.id_column is None else [*rest, self.id_column]
        for cells, *more in self.batches(self.columns, *zip(singles)):
            line, height = len(ids), len(cells) // len(self.columns)
            numbers = map(str, range(line + 1, line + height + 1))
            ids += numbers if self.id_column is None else as_text(more.pop()).to_pylist()
            texts.append(np.array([as_text(column).to_pylist() for column in more], object).reshape(-1, height))
            block = reader.read(cells, partial(self._place, line, height, names)).reshape(-1, height).T
            rows, cols = np.nonzero(~np.isnan(block))
            chunks.append(((rows + line).astype(np.int32), cols.astype(np.int32), block[rows, cols]))
        reader.finish()
        rows, cols, values = map(np.concatenate, zip(*chunks, strict=True))
        return ids, np.hstack(texts), rows, cols, values

    def _only_dates_lines(self, column: int, options: Format) -> bool:
        """Whether a column that was taken for ids holds times. Two answers sent in one second are still two rows."""
        if options.row is not None or options.row_labels or options.repeats != "refuse" or not self.has_header:
            return False
        cells = self.head.column(column).filled
        return names_a_time(self.head.first[column]) or all(map(_DATE.match, cells))

    def _leaving_out(self, options: Format, position: int) -> str:
        """Advice on one of the `columns` that holds no values."""
        at, head = self.columns[position], self.head
        choice, column = head.choice(at, self.has_header), head.column(at)
        could_name_rows = self.id_column is None and options.row_labels is None and column.is_unique
        could_name_rows &= not (column.has_gaps or column.is_measured)
        as_ids = f", or {setting('dataset.row', choice)} to name the rows by it" if could_name_rows else ""
        return f"set {options.adding('ignore', choice)} to leave it out{as_ids}"

    def _numbering(self, options: Format) -> str:
        if self.id_column is None:
            return ""
        ignore = options.adding("ignore", self.head.choice(self.id_column, self.has_header))
        return f"dataset.row_labels=false {ignore}{' dataset.row=null' * (options.row is not None)}"

    def _place(self, line: int, height: int, names: list[str], position: int) -> str:
        """Of a cell in a batch whose columns were laid end to end."""
        return f"{self.locator(line)(position % height)}, column {names[position // height]!r}"

    def _described(self) -> str:
        rows = "numbered from 1" if self.id_column is None else "named in the file"
        cols = "named in the header" if self.has_header else "numbered from 1"
        texts = ", ".join(repr(self.head.first[at]) for at in self.text_columns[:10])
        return f"Wide matrix: rows {rows}, columns {cols}" + (texts and f"; left out, as text: {texts}")

    def _grid(self, lines: Ids, names: list[str], rest: list[int], texts: Array) -> Grid:
        """`names` are the ids of `columns`, and `texts` the cells of the `rest`. A repeated row has its first line."""
        firsts = np.sort(np.unique(lines.codes, return_index=True)[1][lines.distinct != ""])
        headers = self.head.first if self.has_header else [""] * self.head.width
        return Grid(
            corner="" if self.id_column is None else headers[self.id_column],
            row_ids=lines.entries()[firsts],
            col_ids=np.array(list(filter(None, names)), object),
            others=tuple((at, headers[at], text[firsts]) for at, text in zip(rest, texts, strict=True)),
            label_position=self.id_column,
            has_header=self.has_header,
        )

"""Rows and columns of cells, from a workbook or a Parquet file, and what all tables share."""

import glob
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, chain, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ...methods.data.arrow import from_numpy, strings
from ...methods.support.errors import InputError
from ...methods.support.threads import default_threads
from ..advice import setting
from ..errors import refusing
from .cells import as_text
from .options import Format

if TYPE_CHECKING:
    import duckdb

type Groups = Sequence[Sequence[int]]
"""Positions of columns. A group comes as one array, with its columns end to end, so that many columns cost little."""

HEAD_ROWS = 2000
"""The rows that a file's layout is worked out from. Of long rows there are fewer, down to the next number."""
LEAST_HEAD_ROWS = 6

BATCH_CELLS = 1 << 21

_BAD_PARQUET = "the Parquet file cannot be read"


class Table(ABC):
    """`head` holds the first records as text, and `records` estimates how many there are in all."""

    head: list[list[str]]
    records: float
    has_names = False
    """Whether the format itself says that the first record names the columns."""
    short_header = False
    """Whether a header that is one field short may be R's way of leaving the row names' column unnamed."""
    first_row = 0
    """The number that the user's editor gives the first record."""
    notes: tuple[str, ...] = ()
    options_used: frozenset[str]
    """The options that have a say in how this format is cut into cells."""

    @property
    def is_whole(self) -> bool:
        """Whether `head` holds every record."""
        return self.records <= len(self.head) + 1

    @abstractmethod
    def batches(self, start: int, width: int, groups: Groups) -> Iterator[list[pa.Array]]:
        """An array for each group, from record `start` on, of a table that is `width` columns wide."""

    def where(self, record: int) -> str:
        """The place of a record, as the user's editor numbers it."""
        return f"row {record + self.first_row}"


def batch_rows(columns: int) -> int:
    """How many lines of so many columns to read at a time."""
    return max(BATCH_CELLS // columns, 1)


def head_rows(columns: int) -> int:
    """How many lines of so many columns a layout is worked out from."""
    return min(max(200_000 // max(columns, 1), LEAST_HEAD_ROWS), HEAD_ROWS)


def grouped(cells: pa.Array, width: int, groups: Groups) -> list[pa.Array]:
    """The groups' arrays, from the `cells` of whole lines, one line after another."""
    return [cells.take(from_numpy(np.add.outer(group, np.arange(0, len(cells), width)))) for group in groups]


def joined(columns: Iterable[pa.Array], groups: Groups) -> list[pa.Array]:
    """The groups' arrays, from their `columns` in turn. Numbers stay numbers unless their group has text."""
    columns, arrays = iter(columns), []
    for group in groups:
        parts = list(islice(columns, len(group)))
        if len(kinds := {part.type for part in parts}) > 1:
            exact = all(kind == pa.float64() or pa.types.is_integer(kind) for kind in kinds)
            parts = [part.cast(pa.float64(), safe=False) if exact else as_text(part) for part in parts]
        arrays.append(pa.concat_arrays(parts) if len(parts) > 1 else parts[0])
    return arrays


@contextmanager
def scratch_database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path, str]]:
    """DuckDB, a temporary file to write for it, and the pattern by which it finds that file."""
    import duckdb

    with (
        tempfile.TemporaryDirectory() as folder,
        duckdb.connect(config={"temp_directory": folder, "threads": default_threads()}) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        yield database, (body := Path(folder, "body")), glob.escape(str(body))


class Workbook(Table):
    """The `Table` on one sheet of a workbook. A hidden sheet is read only if it is asked for."""

    options_used = frozenset({"sheet", "header"})

    def __init__(self, path: Path, options: Format, least_width: int) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        try:
            with path.open("rb") as stream:
                book = CalamineWorkbook.from_filelike(stream)
            listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            names = [sheet.name for sheet in listed]
            if options.sheet is None:
                names = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible] or names
            elif str(options.sheet) in names:
                names = [str(options.sheet)]
            else:
                raise InputError(f"there is no sheet {options.sheet!r}; the sheets are {names}")
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        except CalamineError as error:
            raise InputError(f"the workbook cannot be read: {error}") from None
        if not (sheets := [sheet for sheet in sheets if sheet.width >= least_width] or sheets[:1]):
            raise InputError("the workbook has no sheet of cells")
        if len(sheets) > 1:
            choices = " or ".join(setting("dataset.sheet", sheet.name) for sheet in sheets[:8])
            raise InputError(f"{len(sheets)} sheets hold tables; set {choices}")
        self._rows = sheets[0].to_python()
        self.first_row = (sheets[0].start or (0, 0))[0] + 1
        self.head = [list(map(_cell_text, row)) for row in self._rows[: head_rows(sheets[0].width)]]
        self.records = float(len(self._rows))
        self.notes = (f"Sheet: {sheets[0].name}",)

    def batches(self, start: int, width: int, groups: Groups) -> Iterator[list[pa.Array]]:
        for rows in batched(islice(self._rows, start, None), batch_rows(sum(map(len, groups))), strict=False):
            columns = ((row[column] for column in group for row in rows) for group in groups)
            yield [strings(map(_cell_text, cells)) for cells in columns]


def _cell_text(cell: object) -> str:
    """A workbook holds the id 7 as the number 7.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


class Parquet(Table):
    """The `Table` in a Parquet file, without any nested columns."""

    has_names = True

    def __init__(self, path: Path, options: Format) -> None:
        import pyarrow.parquet

        self.options_used = frozenset({"header"} if options.header else ())
        with refusing(_BAD_PARQUET, pa.ArrowException):
            self._file = pyarrow.parquet.ParquetFile(path)
            schema = self._file.schema_arrow
            # pandas stores a frame's index after its columns.
            index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
        self._names = index + [f.name for f in schema if f.name not in index and not pa.types.is_nested(f.type)]
        self.records = float(self._file.metadata.num_rows + 1)
        self.head = [["" if name.startswith("__index_level_") else name for name in self._names]]
        rows = head_rows(len(self._names))
        # Each column of each batch has a fixed cost, so a small file is read once, as a whole.
        is_small = self.records * len(self._names) <= BATCH_CELLS
        top = next(self._read(int(self.records) if is_small else rows, self._names), [])
        self._whole = top if top and len(top[0]) == self.records - 1 else None
        if top:
            runs = [list(run) for _, run in groupby(top, lambda cells: cells.type)]
            texts = (as_text(pa.concat_arrays([cells[:rows] for cells in run])) for run in runs)
            cells = list(chain.from_iterable(text.to_pylist() for text in texts))
            height = len(cells) // len(top)
            self.head += [cells[line::height] for line in range(height)]

    def batches(self, start: int, width: int, groups: Groups) -> Iterator[list[pa.Array]]:
        columns = list(chain.from_iterable(groups))
        if self._whole is not None:
            return iter([joined((self._whole[column] for column in columns), groups)])
        names = [self._names[column] for column in columns]
        return (joined(batch, groups) for batch in self._read(max(batch_rows(len(names)), 1000), names))

    def _read(self, rows: int, names: list[str]) -> Iterator[list[pa.Array]]:
        with refusing(_BAD_PARQUET, pa.ArrowException, KeyError):
            for batch in self._file.iter_batches(rows, columns=names, use_threads=default_threads() > 1):
                yield batch.columns if batch.schema.names == names else batch.select(names).columns

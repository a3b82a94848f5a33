"""Rows and columns of cells, from a workbook or a Parquet file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa

from ...methods.support.errors import InputError
from ..errors import refusing
from .cells import as_text
from .options import Format

HEAD_ROWS = 2000
"""The rows that a file's layout is worked out from."""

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
    def batches(self, start: int, width: int, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        """The chosen columns, from record `start` on, of a table that is `width` columns wide."""

    def where(self, record: int) -> str:
        """The place of a record, as the user's editor numbers it."""
        return f"row {record + self.first_row}"


def batch_rows(columns: Sequence[int]) -> int:
    """How many lines of these columns to read at a time."""
    return max(BATCH_CELLS // len(columns), 1)


class Workbook(Table):
    """The `Table` on one sheet of a workbook."""

    options_used = frozenset({"sheet", "header"})

    def __init__(self, path: Path, options: Format, least_width: int) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            with path.open("rb") as stream:
                book = CalamineWorkbook.from_filelike(stream)
            names = book.sheet_names
            if options.sheet is not None:
                if str(options.sheet) not in names:
                    raise InputError(f"there is no sheet {options.sheet!r}; the sheets are {names}")
                names = [str(options.sheet)]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        except CalamineError as error:
            raise InputError(f"the workbook cannot be read: {error}") from None
        sheets = [sheet for sheet in sheets if sheet.width >= least_width] or sheets[:1]
        if len(sheets) > 1:
            raise InputError(f"the sheets {[sheet.name for sheet in sheets]} all hold tables; set dataset.sheet")
        self._rows = sheets[0].to_python()
        self.first_row = (sheets[0].start or (0, 0))[0] + 1
        self.head = [[_cell_text(cell) for cell in row] for row in self._rows[:HEAD_ROWS]]
        self.records = float(len(self._rows))
        self.notes = (f"Sheet: {sheets[0].name}",)

    def batches(self, start: int, width: int, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        rows = islice(self._rows, start, None)
        while batch := list(islice(rows, batch_rows(columns))):
            yield [pa.array([_cell_text(row[column]) for row in batch], pa.string()) for column in columns]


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
        rows = min(HEAD_ROWS, batch_rows(range(8 * len(self._names) + 1)))
        for batch in islice(self._read(rows, self._names), 1):
            self.head += map(list, zip(*(as_text(cells).to_pylist() for cells in batch), strict=True))

    def batches(self, start: int, width: int, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        return self._read(batch_rows(columns), [self._names[column] for column in columns])

    def _read(self, rows: int, names: list[str]) -> Iterator[list[pa.Array]]:
        with refusing(_BAD_PARQUET, pa.ArrowException, KeyError):
            for batch in self._file.iter_batches(rows, columns=names):
                yield [batch[name] for name in names]

"""The body of a long or wide table, read in batches."""

from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa

from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ..memory import require_room
from ..triples import Grid, Triples, counted
from .cells import Locator, ValueReader, as_text, clean_id, coded, gather_ids, id_table, read_times
from .doubts import matrix_doubts
from .head import Head
from .layout import Long
from .options import Format
from .tables import Table
from .wide import Wide


def _locator(table: Table, start: int, columns: list[str] | None = None, height: int = 0) -> Locator:
    """For the cells of one column from record `start` on, or those of several that were laid end to end."""
    if columns is None:
        return lambda position: table.where(start + position)
    return lambda position: f"{table.where(start + position % height)}, column {columns[position // height]!r}"


def _notes(table: Table, head: Head, layout: str, blanks: int) -> tuple[str, ...]:
    titles = sum(any(map(str.strip, row)) for row in table.head[: head.start])
    skipped = (f"Skipped {counted(titles, 'line')} above the table",) if titles else ()
    return (layout, *table.notes, *skipped, *((f"Missing: {counted(blanks, 'blank value')}",) if blanks else ()))


def _used(ids: Array, codes: Array) -> tuple[Array, Array]:
    """Without the ids that have no value, so that every layout of the same ratings gives the same matrix."""
    present = np.zeros(len(ids), bool)
    present[codes] = True
    return (ids, codes) if present.all() else (ids[present], (np.cumsum(present, dtype=np.int32) - 1)[codes])


def read_ids(table: Table, head: Head, layout: Long) -> tuple[Array, Array, Array, Array]:
    """Row ids, row codes, column ids and column codes of the lines of a table of pairs."""
    start = head.start + layout.has_header
    _require_rows(head, layout.has_header)
    require_room(table.records, "the file")
    batches = table.batches(start, head.width, [layout.columns["row"], layout.columns["col"]])
    row_chunks, col_chunks = zip(*(map(coded, batch) for batch in batches), strict=True)
    (row_ids, rows), (col_ids, cols) = gather_ids(list(row_chunks)), gather_ids(list(col_chunks))
    filled = (row_ids != "")[rows] | (col_ids != "")[cols]
    _require_ids(filled, _locator(table, start), row=(row_ids != "")[rows], column=(col_ids != "")[cols])
    return *_used(row_ids, rows[filled]), *_used(col_ids, cols[filled])


def _require_rows(head: Head, has_header: bool) -> None:
    if has_header and not head.below:
        raise InputError("there is a header and no data below it")


def _require_ids(needed: Array, where: Locator, **has_id: Array) -> None:
    for side, present in has_id.items():
        if (lacking := needed & ~present).any():
            raise InputError(f"{where(int(lacking.argmax()))} has no {side} id; fill it in or remove the line")


def read_long(table: Table, head: Head, layout: Long, options: Format) -> Triples:
    start = record = head.start + layout.has_header
    _require_rows(head, layout.has_header)
    require_room(table.records, "the file")
    reader = ValueReader(options)
    row_chunks, col_chunks, value_chunks = [], [], []
    columns = [layout.columns[role] for role in ("row", "col", "value")]
    for row_cells, col_cells, value_cells in table.batches(start, head.width, columns):
        row_chunks.append(coded(row_cells))
        col_chunks.append(coded(col_cells))
        value_chunks.append(reader.read(value_cells, _locator(table, record)))
        record += len(value_cells)
    reader.finish()
    (row_ids, rows), (col_ids, cols) = gather_ids(row_chunks), gather_ids(col_chunks)
    values = np.concatenate(value_chunks)
    del row_chunks, col_chunks, value_chunks
    pa.default_memory_pool().release_unused()
    rated, blanks = ~np.isnan(values), 0
    if not rated.all() or "" in row_ids or "" in col_ids:
        has_row, has_col = (row_ids != "")[rows], (col_ids != "")[cols]
        _require_ids(rated, _locator(table, start), row=has_row, column=has_col)
        blanks = int((~rated & has_row & has_col).sum())
        (row_ids, rows), (col_ids, cols) = _used(row_ids, rows[rated]), _used(col_ids, cols[rated])
        values = values[rated]
    names = [repr(head.first[column]) if layout.has_header else f"field {column + 1}" for column in columns]
    times = partial(_read_times, table, head, layout, options, rated) if "time" in layout.columns else None
    notes = _notes(table, head, "Long table: rows from {}, columns from {}, values from {}".format(*names), blanks)
    return Triples(
        rows=rows,
        cols=cols,
        values=values,
        row_ids=row_ids,
        col_ids=col_ids,
        times=times,
        options_used=table.options_used | reader.options_used | {"layout", "ignore", "row", "col", "value"},
        notes=notes,
        labels=reader.labels,
    )


def _read_times(table: Table, head: Head, layout: Long, options: Format, rated: Array) -> Array:
    start = head.start + layout.has_header
    cells = pa.chunked_array([batch[0] for batch in table.batches(start, head.width, [layout.columns["time"]])])
    return read_times(
        cells.filter(rated), options.time_format, lambda position: table.where(start + np.flatnonzero(rated)[position])
    )


def read_wide(table: Table, head: Head, layout: Wide, options: Format) -> Triples:
    start = record = head.start + layout.has_header
    _require_rows(head, layout.has_header)
    sample = head.below[:100] or [head.first]
    density = np.mean([sum(cell.lower() not in head.blanks for cell in row) for row in sample])
    require_room(table.records * float(density), "the file")
    numbered = map(str, range(1, len(layout.columns) + 1))
    names = [clean_id(head.first[column]) for column in layout.columns] if layout.has_header else list(numbered)
    label_column = [] if layout.labels is None else [layout.labels]
    labels: list[str] = []
    reader, chunks = ValueReader(options), []
    for batch in table.batches(start, head.width, layout.columns + label_column):
        height = len(batch[0])
        if label_column:
            labels += map(clean_id, as_text(batch.pop()).to_pylist())
        alike = len({cells.type for cells in batch}) == 1
        cells = pa.concat_arrays(batch if alike else list(map(as_text, batch)))
        block = reader.read(cells, _locator(table, record, names, height)).reshape(-1, height).T
        rows, cols = np.nonzero(~np.isnan(block))
        chunks.append(((rows + record - start).astype(np.int32), cols.astype(np.int32), block[rows, cols]))
        record += height
    reader.finish()
    rows, cols, values = map(np.concatenate, zip(*chunks, strict=True))
    del chunks
    if not label_column:
        labels = list(map(str, range(1, record - start + 1)))
    has_row, has_col = np.array(labels, object) != "", np.array(names, object) != ""
    _require_ids(np.bincount(rows, minlength=len(labels)) > 0, _locator(table, start), row=has_row)
    if (nameless := ~has_col[cols]).any():
        position = nameless.argmax()
        raise InputError(f"{table.where(start + rows[position])} has a value in a column with no name in the header")
    (row_ids, row_codes), (col_ids, col_codes) = id_table(labels), id_table(names)
    labels, names = row_ids[row_codes].tolist(), col_ids[col_codes].tolist()
    _require_distinct_columns(names)
    doubts = list(matrix_doubts(labels, names, rows, cols, values))
    if doubts and options.layout is None:
        raise InputError(f"{doubts[0]}, or set dataset.layout=wide to read it as it is")
    (row_ids, rows), (col_ids, cols) = _used(row_ids, row_codes[rows]), _used(col_ids, col_codes[cols])
    described = (
        f"Wide matrix: rows {'named in the file' if label_column else 'numbered from 1'}, "
        f"columns {'named in the header' if layout.has_header else 'numbered from 1'}"
    )
    if layout.remarks:
        described += f"; left out, as text: {', '.join(repr(head.first[column]) for column in layout.remarks[:10])}"
    notes = _notes(table, head, described, int(has_row.sum() * has_col.sum()) - len(values))
    notes += tuple(f"Read as it is, although {doubt}" for doubt in doubts)
    used = {"layout", "ignore", "row", *(["row_labels"] if options.row is None or options.row_labels else [])}
    return Triples(
        rows=rows,
        cols=cols,
        values=values,
        row_ids=row_ids,
        col_ids=col_ids,
        grid=partial(_read_grid, table, head, layout, labels, names),
        numbered_rows=layout.labels is None,
        numbered_cols=not layout.has_header,
        numbered_lines=None if label_column else len(labels),
        options_used=table.options_used | reader.options_used | used,
        notes=notes,
        labels=reader.labels,
    )


def _read_grid(table: Table, head: Head, layout: Wide, labels: list[str], names: list[str]) -> Grid:
    """`labels` are the ids of the lines and `names` those of `layout.columns`. A repeated row has its first line."""
    lines: dict[str, int] = {}
    for line, label in enumerate(labels):
        if label:
            lines.setdefault(label, line)
    fitted = {column for column, name in zip(layout.columns, names, strict=True) if name}
    left_out = sorted(set(range(head.width)) - fitted - {layout.labels})
    batches = table.batches(head.start + layout.has_header, head.width, left_out) if left_out else ()
    texts = (pa.chunked_array(map(as_text, chunks)).to_numpy() for chunks in zip(*batches, strict=True))
    headers = head.first if layout.has_header else [""] * head.width
    return Grid(
        corner="" if layout.labels is None else headers[layout.labels],
        row_ids=np.array(list(lines), object),
        col_ids=np.array(list(filter(None, names)), object),
        others=tuple((at, headers[at], text[list(lines.values())]) for at, text in zip(left_out, texts, strict=True)),
        label_position=layout.labels,
        has_header=layout.has_header,
        numbered_rows=layout.labels is None,
        numbered_cols=not layout.has_header,
    )


def _require_distinct_columns(names: list[str]) -> None:
    for name, count in Counter(filter(None, names)).most_common(1):
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}; rename them, or set dataset.header=false")

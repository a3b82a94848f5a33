"""JSON with an object for each line of a table, one after another or in a list. DuckDB reads the body."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...methods.data.arrow import from_numpy, strings, to_numpy
from ...methods.support.errors import InputError
from .options import Format
from .streams import BLOCK, LONGEST_RECORD, open_text, unpacked_size
from .tables import HEAD_ROWS, LEAST_HEAD_ROWS, Groups, Table, batch_rows, grouped, scratch_database

_BETWEEN = re.compile(r"[\s,\[\]]*")
JSON_ADVICE = "write an object for each line of the table, as pandas does with to_json(orient='records', lines=True)"


class JsonLines(Table):
    """The `Table` in a file of JSON objects. Its columns are their keys, without those of nested values."""

    has_names = True

    def __init__(self, path: Path, options: Format, encoding: str) -> None:
        self._path, self._encoding = path, encoding
        self.options_used = frozenset({"encoding", *["header"] * bool(options.header)})
        with open_text(path, encoding) as text:
            sample = text.read(BLOCK)
            while len(objects := _objects(sample)[0]) < LEAST_HEAD_ROWS and len(sample) < LONGEST_RECORD:
                if not (more := text.read(len(sample))):
                    break
                sample += more
        objects, length = _objects(sample)
        if not objects:
            raise InputError(f"this is not valid JSON from its first record on; {JSON_ADVICE}")
        self._nested = {key for record in objects for key, cell in record.items() if isinstance(cell, dict | list)}
        self._names = list(dict.fromkeys(key for record in objects for key in record if key not in self._nested))
        if len(self._names) < 2:
            raise InputError(f"this JSON holds nested objects or lists, and no table; {JSON_ADVICE}")
        self.head = [self._names, *([_text(record.get(key)) for key in self._names] for record in objects)]
        self.records = 1 + len(objects) * max(unpacked_size(path) / len(sample[:length].encode(encoding)), 1)
        is_list, one_a_line = sample.lstrip().startswith("["), re.match(r"\s*\{.*\} *(\n|$)", sample)
        self._format: Any = "array" if is_list else "newline_delimited" if one_a_line else "unstructured"

    def where(self, record: int) -> str:
        return f"record {max(record, 1)}"

    def batches(self, start: int, width: int, groups: Groups) -> Iterator[list[pa.Array]]:
        import duckdb

        keys = [self._names[column] for group in groups for column in group]
        # A matrix is read as maps, which cost nothing for each column, and show keys that the head lacks.
        as_maps = len(keys) > len(groups) or len(set(map(str.lower, filter(None, keys)))) < len(keys)
        with scratch_database() as (database, body, pattern):
            with open_text(self._path, self._encoding) as text, body.open("w", encoding="utf-8") as out:
                shutil.copyfileobj(text, out, BLOCK)
            try:
                relation = database.read_json(
                    pattern,
                    format=self._format,
                    hive_partitioning=False,
                    records="false" if as_maps else "true",
                    columns={"cells": "MAP(VARCHAR, VARCHAR)"} if as_maps else dict.fromkeys(keys, "VARCHAR"),
                    maximum_object_size=min(max(body.stat().st_size, BLOCK), LONGEST_RECORD),
                )
                for batch in relation.to_arrow_reader(batch_rows(width if as_maps else len(keys))):
                    yield self._spread(batch[0], groups) if as_maps else batch.columns
            except (duckdb.Error, OSError, pa.ArrowException) as error:
                fault = re.search(r"in (?:line|record/value) \d+: .*", str(error))
                raise InputError(f"the JSON is faulty {fault[0].strip()[:200] if fault else 'or cut short'}") from None

    def _spread(self, maps: pa.MapArray, groups: Groups) -> list[pa.Array]:
        """The groups' cells, with a null where an object lacks a key."""
        width, offsets = len(self._names), to_numpy(maps.offsets)
        keys, cells = (part[offsets[0] : offsets[-1]] for part in (maps.keys, maps.items))
        columns = pc.index_in(keys, strings([*self._names, *self._nested]))
        if columns.null_count:
            key = keys.filter(columns.is_null())[0].as_py()
            raise InputError(f"the key {key!r} first comes far down the file; add it to the first record, as null")
        lines, columns = np.repeat(np.arange(len(maps)), np.diff(offsets)), to_numpy(columns)
        places = np.full(len(maps) * width, len(cells))
        places[(lines * width + columns)[columns < width]] = np.flatnonzero(columns < width)
        return grouped(pa.concat_arrays([cells, pa.nulls(1, cells.type)]).take(from_numpy(places)), width, groups)


def _objects(sample: str) -> tuple[list[dict[str, Any]], int]:
    """The whole objects at the start of a text, with numbers as they are written, and the length that they take."""
    decoder, objects, end = json.JSONDecoder(parse_float=str, parse_int=str), list[dict[str, Any]](), 0
    while len(objects) < HEAD_ROWS and (between := _BETWEEN.match(sample, end)):
        try:
            record, end = decoder.raw_decode(sample, between.end())
        except json.JSONDecodeError, RecursionError:
            return objects, between.end()
        objects += [record] * isinstance(record, dict)
    return objects, end


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell)

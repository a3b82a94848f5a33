"""Separated text. DuckDB reads the body with every choice made for it, and the `csv` module a small or a wide one.

DuckDB's own sniffer is not used: it takes any lines above a longer one for a title, and would drop them unseen.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched, chain, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from ...methods.data.arrow import strings
from ...methods.support.errors import InputError
from ..errors import first_line
from .options import Format
from .streams import BLOCK, LONGEST_RECORD, open_text, unpacked_size
from .tables import HEAD_ROWS, LEAST_HEAD_ROWS, Groups, Table, batch_rows, grouped, joined, scratch_database

MANY_COLUMNS = 500
"""From this width on, DuckDB's fixed cost for each column outweighs its speed."""

SEPARATORS = {"::": "::", "tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
"""By name, and in order of preference: the later ones are the likelier to occur inside a field."""

_UNIT = "\x1f"
"""Stands in for a separator of several characters, which the `csv` module does not take."""

_END = "\x04end"
"""Fills a last line of our own. DuckDB silently drops all that follows an unclosed quotation mark, and so this too."""

_SPACES = re.compile(r"\n[ \t]+$", re.MULTILINE)

_UNCLOSED = "line {} has a quotation mark that is not closed"


class Delimited(Table):
    """The `Table` in a file of text."""

    options_used = frozenset({"separator", "encoding", "header"})

    def __init__(self, path: Path, options: Format, encoding: str) -> None:
        self._path, self._encoding = path, encoding
        with open_text(path, encoding) as text:
            lines = _top(_lines(text))
        given = (options.separator or "").replace("\\t", "\t")
        self._separator = SEPARATORS.get(given, given) or _find_separator(lines)
        # Writers of tabs and `::` seldom quote, so there a field may merely begin with a quotation mark.
        self._quoted = self._separator not in ("\t", "::") or not any(
            re.search(r'(?:^|\t|::)"(?:[^"]|"")*+"(?!\t|::| *$)', line) for line in lines if '"' in line
        )
        self.head, size = [], 0
        with open_text(path, encoding) as text:
            for _, fields, written in islice(_records(_lines(text), self._separator, self._quoted), HEAD_ROWS):
                self.head.append(fields)
                if (size := size + len(written)) > BLOCK and len(self.head) >= LEAST_HEAD_ROWS:
                    break
            sample = "".join(lines)
            is_whole = not text.read(BLOCK).strip("\n")
        share = size * len(sample.encode(encoding)) / max(len(sample), 1) / max(unpacked_size(path), 1)
        self.records = len(self.head) if is_whole else max(len(self.head) / share, len(self.head) + 2)
        self.short_header = self._separator != ","
        self.notes = () if encoding == "utf_8" else (f"Encoding: {encoding}",)

    def batches(self, start: int, width: int, groups: Groups) -> Iterator[list[pa.Array]]:
        read = self._by_rows if self._prefers_rows(width) else self._by_columns
        return read(start, width, groups)

    def _prefers_rows(self, width: int) -> bool:
        """DuckDB takes longer to start than a small file takes to read."""
        return self.is_whole or width >= MANY_COLUMNS

    def _by_rows(self, start: int, width: int, groups: Groups) -> Iterator[list[pa.Array]]:
        # The `csv` module would let a stray mark swallow the lines up to the next one.
        mark = re.escape(self._separator)
        field = rf'(?> *"(?:[^"]++|"")*+" *(?={mark}|$)|(?! *")(?:(?!{mark}).)*)'
        well_quoted = re.compile(rf"{field}(?:{mark}{field})*+\n?")
        with open_text(self._path, self._encoding) as text:
            records = islice(_records(_lines(text), self._separator, self._quoted), start, None)
            for batch in batched(records, batch_rows(8 * width), strict=False):
                cells: list[str] = []
                for line, fields, written in batch:
                    if self._quoted and '"' in written and not well_quoted.fullmatch(written):
                        raise InputError(_UNCLOSED.format(line))
                    if any(map(str.strip, fields[width:])):
                        raise self._too_long(line, width)
                    cells += chain(fields[:width], [""] * (width - len(fields)))
                array = strings(cells)  # with nulls for blanks, as DuckDB has, it can be cast to numbers at once
                array = pc.if_else(pc.binary_length(array).cast(pa.bool_()), array, pa.nulls(1, pa.string())[0])
                yield grouped(array, width, groups)

    def _by_columns(self, start: int, width: int, groups: Groups) -> Iterator[list[pa.Array]]:
        import duckdb

        # One column more than any line of the head has, so that a line that runs over is seen.
        total, columns = max(width, *map(len, self.head[start:])) + 1, list(chain.from_iterable(groups))
        spare = ", ".join(f"nullif(trim(c{column}), '')" for column in range(width, total))
        selection = ", ".join([*(f"c{column}" for column in columns), f"coalesce({spare})"])
        skipped = self._line(start) - 1
        with scratch_database() as (database, body, pattern):
            has_quotes, longest = self._write_body(body, skipped, total)
            try:
                relation = database.read_csv(
                    pattern,
                    hive_partitioning=False,  # or a folder named c0=x would replace the first column
                    auto_detect=False,
                    header=False,
                    columns={f"c{column}": "VARCHAR" for column in range(total)},
                    sep=self._separator,
                    quotechar='"' if has_quotes else "",
                    escapechar='"' if has_quotes else "",
                    null_padding=True,
                    parallel=not has_quotes,  # DuckDB cannot both pad and share out lines if fields may hold newlines
                    max_line_size=max(8 * BLOCK, 2 * longest),
                )
                for batch in relation.select(selection).to_arrow_reader(batch_rows(len(columns))):
                    *chosen, beyond = batch.columns
                    ended = beyond[-1].as_py() == _END
                    length = len(beyond) - ended
                    if beyond.null_count < length:
                        raise self._too_long(self._line(start + pc.index(beyond.is_valid(), True).as_py()), width)
                    start += length
                    if length:
                        yield joined((cells[:length] for cells in chosen), groups)
                    if ended:
                        return
            except (duckdb.Error, OSError, pa.ArrowException) as error:
                if not (line := re.search(r"CSV Error on Line: (\d+)", str(error))):
                    raise InputError(first_line(error)) from None
                if "Expected Number of Columns" in str(error):
                    raise self._too_long(skipped + int(line[1]), width) from None
        # DuckDB has stopped at a quotation mark, or at a quoted field too long for it. This tells which.
        yield from self._by_rows(start, width, groups)

    def where(self, record: int) -> str:
        return f"line {self._line(record)}"

    def _line(self, record: int) -> int:
        with open_text(self._path, self._encoding) as text:
            return next(islice(_records(_lines(text), self._separator, self._quoted), record, None), (0,))[0]

    def _too_long(self, line: int, width: int) -> InputError:
        return InputError(
            f"line {line} has more than the table's {width} fields. A field that holds the separator "
            f"{self._separator!r}, as a decimal comma may, must be in quotes; or set dataset.separator"
        )

    def _write_body(self, body: Path, skipped: int, fields: int) -> tuple[bool, int]:
        """Write the lines below the header as plain UTF-8. Returns whether they quote, and the longest one's size."""
        has_quotes, longest = False, 0
        with open_text(self._path, self._encoding) as text, body.open("wb") as out:
            for _ in range(skipped):
                text.readline()
            while block := text.read(BLOCK) + text.readline():
                has_quotes |= '"' in block
                longest = max(longest, out.write(self._tidied(block).encode()))
            out.write(f"\n{self._separator.join([_END] * fields)}\n".encode())
        return has_quotes and self._quoted, longest

    def _tidied(self, block: str) -> str:
        """Whole lines as DuckDB needs them: it passes over an empty line, but not over one of spaces.

        Such a line within a quoted field loses its spaces too.
        """
        if self._separator == " ":
            block = _squeezed(block)
        return _SPACES.sub(lambda line: line[0] if self._separator in line[0] else "\n", f"\n{block}")[1:]


def _lines(text: IO[str]) -> Iterator[str]:
    number = 0
    while line := text.readline(LONGEST_RECORD):
        number += 1
        if len(line) == LONGEST_RECORD:
            raise InputError(f"line {number} is longer than the limit of {LONGEST_RECORD:,} characters")
        yield line


def _top(lines: Iterable[str]) -> list[str]:
    """The lines that the separator is told from."""
    top, size = [], 0
    for line in islice(lines, HEAD_ROWS):
        top.append(line)
        if (size := size + len(line)) > BLOCK and len(top) >= LEAST_HEAD_ROWS:
            break
    return top


def _squeezed(text: str) -> str:
    """Aligned columns with one space between them."""
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def _records(lines: Iterable[str], separator: str, quoted: bool = True) -> Iterator[tuple[int, list[str], str]]:
    """Each record's first line, its fields and its text. A line that looks empty is no record."""
    record: list[str] = []

    def feed() -> Iterator[str]:
        for text in lines:
            record.append(text)
            text = _squeezed(text) if separator == " " else text
            yield text.replace(separator, _UNIT) if len(separator) > 1 else text
        if record:
            raise InputError(_UNCLOSED.format(line))

    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    delimiter = separator if len(separator) == 1 else _UNIT
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    line = 1
    try:
        for fields in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, quoting=quoting):
            if len(fields) > 1 or record[0].strip(" \t\n"):
                yield line, fields, "".join(record)
            line += len(record)
            record.clear()
    except csv.Error:
        raise InputError(_UNCLOSED.format(line)) from None


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of fields."""
    lines = [line for line in lines if line.strip()][:200]
    text = "".join(lines)

    def regularity(separator: str) -> tuple[bool, bool, float]:
        widths = []
        with suppress(InputError):  # the sample may end inside a quoted field
            for _, fields, _ in _records(lines if separator in text else (), separator):
                widths.append(len(fields))
        counts = Counter(widths[len(widths) // 3 :] or [1])  # titles are at the top
        width, count = max(counts.items(), key=lambda item: item[::-1])
        return width >= 2, width >= 3, count / counts.total() if width >= 2 else 0.0

    scores = {separator: regularity(separator) for separator in SEPARATORS.values()}
    # Names hold spaces, so spaces compete only with commas that could all be decimal ones.
    if any(scores[separator][0] for separator in scores if separator not in ", ") or (
        scores[","][0] and re.search(r"\D,|,\D|,\d+,", "".join(lines[len(lines) // 3 :]))
    ):
        del scores[" "]
    return max(scores, key=scores.__getitem__)

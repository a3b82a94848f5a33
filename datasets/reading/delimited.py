"""Separated text. DuckDB reads the body with every choice made for it.

Its own sniffer is not used: it takes any lines above a longer one for a title, and would drop them unseen.
"""

import csv
import glob
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from ...methods.support.errors import InputError
from ..errors import first_line
from .options import Format
from .streams import BLOCK, find_encoding, open_text, unpacked_size
from .tables import HEAD_ROWS, Table, batch_rows

SEPARATORS = {"::": "::", "tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
"""By name, and in order of preference: the later ones are the likelier to occur inside a field."""

_UNIT = "\x1f"
"""Stands in for a separator of several characters, which the `csv` module does not take."""

_END = "\x04end"
"""Fills a last line of our own. DuckDB silently drops all that follows an unclosed quotation mark, and so this too."""

_UNCLOSED = "line {} has a quotation mark that is not closed"


class Delimited(Table):
    """The `Table` in a file of text."""

    options_used = frozenset({"separator", "encoding", "header"})

    def __init__(self, path: Path, options: Format) -> None:
        self._path, self._encoding = path, options.encoding or find_encoding(path)
        with open_text(path, self._encoding) as text:
            sample = text.read(BLOCK) + text.readline(8 * BLOCK)
        if "\0" in sample[:64]:
            raise InputError(
                "this is not a table of text; if it is UTF-16 with no mark, set dataset.encoding=utf-16-le"
            )
        lines = [f"{line}\n" for line in sample.split("\n", HEAD_ROWS)[:HEAD_ROWS]]
        given = (options.separator or "").replace("\\t", "\t")
        self._separator = SEPARATORS.get(given, given) or _find_separator(lines)
        # Writers of tabs and `::` seldom quote, so there a field may merely begin with a quotation mark.
        self._quoted = self._separator not in ("\t", "::") or not any(
            re.search(r'(?:^|\t|::)"(?:[^"]|"")*+"(?!\t|::| *$)', line) for line in lines
        )
        self.head = [fields for _, fields in _records(lines, self._separator, self._quoted)]
        self.records = len(self.head) * max(unpacked_size(path) / len("".join(lines).encode(self._encoding)), 1)
        self.short_header = self._separator != ","
        self.notes = () if self._encoding == "utf_8" else (f"Encoding: {self._encoding}",)

    def batches(self, start: int, width: int, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        # One column more than any line of the head has, so that a line that runs over is seen.
        total = max(width, *map(len, self.head[start:])) + 1
        spare = ", ".join(f"nullif(trim(c{column}), '')" for column in range(width, total))
        selection = ", ".join([*(f"c{column}" for column in columns), f"coalesce({spare})"])
        skipped = self._line(start) - 1
        with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"temp_directory": folder}) as database:
            body = Path(folder, "body.csv")
            has_quotes = self._write_body(body, skipped, total) and self._quoted
            database.execute("SET enable_progress_bar = false")
            try:
                relation = database.read_csv(
                    glob.escape(str(body)),
                    hive_partitioning=False,  # or a folder named c0=x would replace the first column
                    auto_detect=False,
                    header=False,
                    columns={f"c{column}": "VARCHAR" for column in range(total)},
                    sep=self._separator,
                    quotechar='"' if has_quotes else "",
                    escapechar='"' if has_quotes else "",
                    null_padding=True,
                    parallel=not has_quotes,  # DuckDB cannot both pad and share out lines if fields may hold newlines
                    max_line_size=8 * BLOCK,
                )
                for batch in relation.select(selection).to_arrow_reader(batch_rows(columns)):
                    *chosen, beyond = batch.columns
                    ended = beyond[-1].as_py() == _END
                    length = len(beyond) - ended
                    if beyond.null_count < length:
                        raise self._too_long(self._line(start + pc.index(beyond.is_valid(), True).as_py()), width)
                    start += length
                    if length:
                        yield [cells[:length] for cells in chosen]
                    if ended:
                        return
            except (duckdb.Error, OSError, pa.ArrowException) as error:
                if not (line := re.search(r"CSV Error on Line: (\d+)", str(error))):
                    raise InputError(first_line(error)) from None
                if "Expected Number of Columns" in str(error):
                    raise self._too_long(skipped + int(line[1]), width) from None
                raise InputError(_UNCLOSED.format(skipped + int(line[1]))) from None
        with open_text(self._path, self._encoding) as text:
            raise InputError(_UNCLOSED.format(max(number for number, _ in _records(text, self._separator))))

    def where(self, record: int) -> str:
        return f"line {self._line(record)}"

    def _line(self, record: int) -> int:
        with open_text(self._path, self._encoding) as text:
            return next(islice(_records(text, self._separator, self._quoted), record, None), (0, None))[0]

    def _too_long(self, line: int, width: int) -> InputError:
        return InputError(
            f"line {line} has more than the table's {width} fields. A field that holds the separator "
            f"{self._separator!r}, as a decimal comma may, must be in quotes; or set dataset.separator"
        )

    def _write_body(self, body: Path, skipped: int, fields: int) -> bool:
        """Write the lines below the header as plain UTF-8, and say whether they hold a quotation mark."""
        has_quotes = False
        with open_text(self._path, self._encoding) as text, body.open("w", encoding="utf-8", newline="") as out:
            for _ in range(skipped):
                text.readline()
            while block := text.read(BLOCK) + text.readline():
                has_quotes |= '"' in block
                out.write(_squeezed(block) if self._separator == " " else block)
            out.write(f"\n{self._separator.join([_END] * fields)}\n")
        return has_quotes


def _squeezed(text: str) -> str:
    """Aligned columns with one space between them."""
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def _records(lines: Iterable[str], separator: str, quoted: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each record with its first line's number. Empty lines are no records, as for DuckDB."""
    if separator == " ":
        lines = map(_squeezed, lines)
    elif len(separator) > 1:
        lines = (line.replace(separator, _UNIT) for line in lines)
    reader = csv.reader(
        lines,
        delimiter=separator if len(separator) == 1 else _UNIT,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for fields in reader:
            if fields:
                yield line, fields
            line = reader.line_num + 1
    except csv.Error:  # an endless field after an unclosed quotation mark, which `batches` reports
        yield line, []


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of fields."""
    lines = [line for line in lines if line.strip()][:200]

    def regularity(separator: str) -> tuple[bool, bool, float]:
        widths = [len(fields) for _, fields in _records(lines, separator)]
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

"""Telling a file's format from its first bytes, since its name may be wrong, and reading it."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from ...methods.support.errors import InputError
from ..errors import DAMAGED_ARCHIVE, first_line, refusing
from ..triples import Triples
from .delimited import Delimited
from .foreign import refuse_foreign
from .head import Head, find_head
from .json_lines import JSON_ADVICE, JsonLines
from .layout import find_layout
from .options import Format
from .streams import ZIP, find_encoding, open_bytes, open_text
from .tables import Parquet, Table, Workbook

_MATLAB_VERSIONS = (b"\0\1IM", b"\1\0MI", b"\0\2IM", b"\2\0MI")
"""The end of the header of versions 5 to 7, and of 7.3, in either byte order."""


@contextmanager
def naming_errors(given: str | PathLike[str]) -> Iterator[Path]:
    """The file's path. Whatever is wrong with the file comes out as one line that starts with it."""
    path = Path(given).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file" if path.exists() else f"there is no file {path.absolute()}")
    try:
        yield path
    except InputError as error:
        raise type(error)(f"{path}: {' '.join(str(error).splitlines())}") from None
    except (OSError, *DAMAGED_ARCHIVE) as error:
        raise OSError(f"{path} cannot be read, or is damaged or cut short: {first_line(error)}") from None


def _format(path: Path) -> str:
    with path.open("rb") as raw:
        start = raw.read(128)
    if start.startswith(ZIP):
        with refusing("the archive cannot be read", NotImplementedError), zipfile.ZipFile(path) as archive:
            names = archive.namelist()
        if "word/document.xml" in names:
            raise InputError("this is a Word document, which mcbench does not read; paste the table into a workbook")
        if "[Content_Types].xml" in names or "mimetype" in names:
            return "workbook"
        if all(name.endswith(".npy") for name in names):
            return "NumPy"
    for magic, name in ((b"PAR1", "Parquet"), (b"\xd0\xcf\x11\xe0", "workbook"), (b"\x93NUMPY", "NumPy")):
        if start.startswith(magic):
            return name
    # Version 4 has no header, so there alone the name has a say.
    if start[124:] in _MATLAB_VERSIONS or (path.suffix.lower() == ".mat" and b"\0\0" in start[:4]):
        return "MATLAB"
    with open_bytes(path) as stream:
        start = stream.read(4096)
    refuse_foreign(start)
    return "Matrix Market" if start[:14].lower() == b"%%matrixmarket" else "text"


def _text_table(path: Path, options: Format) -> Table:
    encoding = options.encoding or find_encoding(path)
    with open_text(path, encoding) as text:
        start = text.read(1024)
    if "\0" in start:
        if options.encoding is None and (wide := re.match(r"((?:[^\0]\0){4})|(?:\0[^\0]){4}", start)):
            order = "le" if wide[1] else "be"
            raise InputError(f"this is not a table of text; if it is UTF-16, set dataset.encoding=utf-16-{order}")
        raise InputError("this is not text, nor a format that mcbench reads; export the table as CSV, Parquet or xlsx")
    if json := re.match(r'\s*((?://|#|```).*\s+)?(\[\s*)?\{\s*"[^"]*"\s*:', start):
        if json[1]:
            raise InputError(f"JSON has no comments; remove {json[1].strip()[:40]!r} and any line like it")
        return JsonLines(path, options, encoding)
    if re.match(r"\s*(\[\s*\[|\{\s*'[^']*'\s*:)", start):
        raise InputError(f"these are nested lists or Python's dictionaries, which mcbench does not read; {JSON_ADVICE}")
    return Delimited(path, options, encoding)


def read_head(path: Path, options: Format, least_width: int) -> Head:
    """The top of the table in a file, which must have at least `least_width` columns."""
    match _format(path):
        case "text":
            table = _text_table(path, options)
        case "workbook":
            table = Workbook(path, options, least_width)
        case "Parquet":
            table = Parquet(path, options)
        case other:
            raise InputError(f"a table is needed here (text, JSON, Parquet or a workbook), and this is a {other} file")
    return find_head(table, options, least_width)


def read_triples(path: Path, options: Format) -> Triples:
    """A file's values and their cells, in the file's order."""
    if (kind := _format(path)) in ("NumPy", "MATLAB", "Matrix Market"):
        from .matrices import read_matlab, read_numpy  # with SciPy's readers, which a table does not need
        from .matrix_market import read_matrix_market

        triples = {"NumPy": read_numpy, "MATLAB": read_matlab}.get(kind, read_matrix_market)(path, options)
    else:
        triples = find_layout(read_head(path, options, 2 if options.layout == "wide" else 3), options).read(options)
    if not len(triples.values):
        raise InputError("there are no values: every one is blank")
    return triples

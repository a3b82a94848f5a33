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
from .head import Head, find_head
from .layout import find_layout
from .options import Format
from .streams import ZIP, open_bytes
from .tables import Parquet, Table, Workbook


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
        start = raw.read(8)
    if start.startswith(ZIP):
        with refusing("the archive cannot be read", NotImplementedError), zipfile.ZipFile(path) as archive:
            names = archive.namelist()
        if "[Content_Types].xml" in names or "mimetype" in names:
            return "workbook"
        if all(name.endswith(".npy") for name in names):
            return "numpy"
    for magic, name in ((b"PAR1", "parquet"), (b"\xd0\xcf\x11\xe0", "workbook"), (b"\x93NUMPY", "numpy")):
        if start.startswith(magic):
            return name
    with open_bytes(path) as stream:
        start = stream.read(64)
    if re.match(rb'%PDF-|\s*(\[\s*)?\{\s*"[^"]*"\s*:', start):
        kind = "PDF" if start.startswith(b"%") else "JSON"
        raise InputError(f"this is {kind}, which cannot be read; save the table as CSV, Parquet or xlsx")
    return "matrix market" if start[:14].lower() == b"%%matrixmarket" else "text"


def read_head(path: Path, options: Format, least_width: int) -> Head:
    """The top of the table in a file, which must have at least `least_width` columns."""
    table: Table
    match _format(path):
        case "text":
            table = Delimited(path, options)
        case "workbook":
            table = Workbook(path, options, least_width)
        case "parquet":
            table = Parquet(path, options)
        case other:
            raise InputError(f"a table is needed here (text, Parquet or a workbook), and this is a {other} file")
    return find_head(table, options, least_width)


def read_triples(path: Path, options: Format) -> Triples:
    """A file's values and their cells, in the file's order."""
    if (kind := _format(path)) in ("numpy", "matrix market"):
        from .matrices import read_numpy
        from .matrix_market import read_matrix_market

        triples = (read_numpy if kind == "numpy" else read_matrix_market)(path, options)
    else:
        triples = find_layout(read_head(path, options, 2 if options.layout == "wide" else 3), options).read(options)
    if not len(triples.values):
        raise InputError("there are no values: every one is blank")
    return triples

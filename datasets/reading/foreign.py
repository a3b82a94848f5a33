"""Formats that are not read: naming them, and saying what to export instead."""

import re

from ...methods.support.errors import InputError

_TABLE = "export the table as CSV, Parquet or xlsx"
_PANDAS = 'convert it in Python, with pandas.{}(FILE).to_csv("table.csv", index=False)'
_R = 'in R, {}, and export it with write.csv(x, "table.csv")'

_FOREIGN = (
    (rb"RD[XAB][23]\n", "R data (.rda or .RData)", _R.format("load() it, call the table x")),
    (
        rb"[XB]\n(\0\0\0[\x02\x03]|[\x02\x03]\0\0\0)|A\n[23]\n\d+\n",
        "R data (.rds)",
        _R.format("set x <- readRDS(FILE)"),
    ),
    (
        rb"([ \d]{3}[ \d]{4}\d[ \d]{4}[A-Z][^\n,;\t]{23}\d{8,} *\r?(\n|\Z)){2}|[ \d]{12}[A-Z][^\n,;\t]{23}\d{400}",
        "a Voteview .ord file",
        "export the members' votes as CSV on voteview.com: a file like S111_votes.csv, which dataset=voteview reads",
    ),
    (rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\0", "Stata data (.dta)", _PANDAS.format("read_stata")),
    (rb"\$FL[23]@", "SPSS data (.sav)", "in SPSS, save it as CSV"),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "SAS data", _PANDAS.format("read_sas")),
    (rb"ARROW1\0|FEA1", "an Arrow or Feather file", _PANDAS.format("read_feather")),
    (rb"\x80[\x02-\x05]", "a Python pickle", f"in the program that wrote it, {_TABLE}"),
    (rb"\x89HDF\r\n|CDF[\x01\x02\x05]", "an HDF5 or netCDF file", f"save the matrix with numpy.save, or {_TABLE}"),
    (rb"SQLite format 3\0", "an SQLite database", _TABLE),
    (rb"(?i)(\s*%[^\n]*\n)*\s*@relation\s", "a Weka ARFF file", "in Weka, save it as CSV"),
    (rb"# Created by Octave", "Octave's text format", "in Octave, save it with save -v7"),
    (rb"%PDF-", "PDF", _TABLE),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)\b", "HTML or XML", f"{_TABLE}, or download it again"),
    (rb"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with git lfs pull"),
    (rb"(?s)7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]", "a 7z, rar or tar archive", "unpack the file to read"),
    (rb"PAR1|\x93NUMPY|MATLAB \d\.\d MAT|PK\x03\x04", "a packed binary file", "unpack it"),
)
"""How each starts once it is unpacked, its name, and the remedy."""


def refuse_foreign(start: bytes) -> None:
    """Refuse a file that starts like one of these formats."""
    for pattern, name, remedy in _FOREIGN:
        if re.match(pattern, start):
            raise InputError(f"this is {name}, which mcbench does not read; {remedy}")

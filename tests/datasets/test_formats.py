"""MATLAB files of each version, and formats that are named and refused."""

import gzip
import io
import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from mcbench.datasets.file import FileSource
from mcbench.methods.support.errors import InputError

HDF5 = Path(__file__).with_name("version-7.3.mat")
"""The dense `M`, compressed; the sparse `Problem.A`, without its zero; and some text."""
FRAME = pd.DataFrame({"user": [1, 2], "item": [1, 1], "rating": [4.0, 5.0]})


def triples(path, **options):
    cells = FileSource(path=path, **options).load().observations
    return list(zip(cells.rows, cells.cols, cells.values, strict=True))


def test_version_7_3_has_dense_and_sparse_matrices():
    stored = [("1", "1", 1.5), ("2", "2", -2), ("2", "3", 3)]
    assert triples(HDF5, variable="Problem.A") == stored
    assert triples(HDF5, variable="M") == sorted([*stored, ("1", "3", 0)])
    with pytest.raises(InputError, match=r"2 matrices; set dataset.variable=M \(2 x 3\) or dataset.variable=Problem.A"):
        triples(HDF5)
    with pytest.raises(InputError, match="no numeric variable 'title'"):
        triples(HDF5, variable="title")


def test_version_4_is_told_by_its_name(tmp_path):
    scipy.io.savemat(tmp_path / "old.mat", {"M": np.array([[1, np.nan], [np.nan, 2]])}, format="4")
    assert triples(tmp_path / "old.mat") == [("1", "1", 1), ("2", "2", 2)]


def written(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table ratings (user, item, rating)")
        return connection.serialize()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HDF5.read_bytes()[:1500], "MATLAB file cannot be read"),
        (written(lambda stream: scipy.io.savemat(stream, {"M": np.eye(9)}))[:300], "MATLAB file cannot be read"),
        (written(lambda stream: scipy.io.savemat(stream, {"text": "abc"})), "no numeric matrix.*writetable"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), r"R data \(.rda.*write.csv"),
        (gzip.compress(b"X\n\0\0\0\3\0\4\4\1"), r"R data \(.rds.*readRDS"),
        (
            b"1119991199 0USA     10000OBAMA      9911691966\r\n1114970041 0ALABAMA 20001SESSIONS   6611191161\r\n",
            r"Voteview \.ord.*CSV",
        ),
        (written(FRAME.to_stata), "Stata.*read_stata"),
        (written(lambda stream: FRAME.to_stata(stream, version=118)), "Stata"),
        (written(FRAME.to_feather), "Feather"),
        (pickle.dumps([1, 2]), "pickle.*export the table as CSV"),
        (HDF5.read_bytes()[512:], "HDF5"),
        (database(), "SQLite"),
        (FRAME.to_html().encode(), "HTML"),
        (gzip.compress(FRAME.to_parquet()), "unpack it"),
        (bytes(40) + b"\1\2\3", "not text, nor a format that mcbench reads"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named_with_a_way_out(content, message, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        triples(tmp_path / "file")

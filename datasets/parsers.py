"""The layouts of the named sets. Each function reads a copy: an archive, its unpacked folder, or a single file."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path, PurePath
from typing import IO

import numpy as np

from ..methods.data.ids import encode, locate
from ..methods.data.observations import Observations
from ..methods.kernels.arrays import Array
from ..methods.support.errors import InputError
from ..methods.support.wording import counted
from .dataset import Contents
from .errors import refusing
from .memory import require_room
from .store import files_of
from .triples import Ids, Triples, cell_keys, deduplicate, with_test_set


def _members(copy: Path, *patterns: str) -> Iterator[IO[bytes]]:
    if copy.is_file() and copy.suffix.lower() == ".zip":
        with zipfile.ZipFile(copy) as archive:
            for name in sorted(archive.namelist()):
                if any(fnmatch(PurePath(name).name, pattern) for pattern in patterns):
                    with archive.open(name) as member:
                        yield member
    else:
        for path in files_of(copy, patterns):
            with path.open("rb") as stream:
                yield stream


@contextmanager
def _member(copy: Path, *patterns: str) -> Iterator[IO[bytes]]:
    members = _members(copy, *patterns)
    if (stream := next(members, None)) is None:
        raise InputError(f"it has no {' or '.join(patterns)}")
    yield stream


def _columns(stream: IO[bytes], delimiter: str, types: dict[str, str], names: str = "") -> list[Array]:
    """Typed columns of a known layout, which need none of the file reader's tolerance."""
    import pyarrow.csv  # a set that comes from the cache does not wait for it

    with refusing("its table", KeyError):
        table = pyarrow.csv.read_csv(
            stream,
            pyarrow.csv.ReadOptions(column_names=names.split()),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[]),
        )
    return [column.to_numpy() for column in table.columns]


def _ratings(rows: Array, cols: Array, values: Array, times: Array | None = None) -> Contents:
    import pyarrow

    triples = Triples(rows=Ids(*encode(rows, "rows")), cols=Ids(*encode(cols, "cols")), values=values)
    pyarrow.default_memory_pool().release_unused()
    return deduplicate(triples) if times is None else deduplicate(replace(triples, times=lambda: times), timed=True)


def movielens(member: str, delimiter: str, names: str, copy: Path, timed: bool) -> Contents:
    """A file of ratings. `names` are those of its fields, or "" if it has a header."""
    types = {"userId": "int32", "movieId": "int32", "rating": "float64"} | ({"timestamp": "int64"} if timed else {})
    with _member(copy, member) as stream:
        return _ratings(*_columns(stream, delimiter, types, names))


# The separator `::` is read as two colons with an empty field between them.
movielens_dat = partial(movielens, "ratings.dat", ":", "userId _1 movieId _2 rating _3 timestamp")
movielens_csv = partial(movielens, "ratings.csv", ",", "")


def movielens_100k(copy: Path, timed: bool) -> Contents:
    """MovieLens 100K, with its official splits."""
    names = "userId movieId rating timestamp"
    contents = movielens("u.data", "\t", names, copy, timed)
    ratings = contents.observations

    def held(split: str) -> Array:
        with _member(copy, f"{split}.test") as stream:
            users, movies = _columns(stream, "\t", {"userId": "int32", "movieId": "int32"}, names)
        rows, cols = locate(ratings.row_ids, users, "users"), locate(ratings.col_ids, movies, "movies")
        mask = np.isin(cell_keys(ratings), rows.astype(np.int64) * ratings.shape[1] + cols)
        if mask.sum() != len(users):
            raise InputError(f"{split}.test has ratings that u.data lacks")
        return mask

    if copy.is_file() and copy.suffix.lower() != ".zip":
        raise InputError("give the archive or its folder, which hold the official splits too")
    splits = {"official": ("u1", "u2", "u3", "u4", "u5"), "ua": ("ua",), "ub": ("ub",)}
    test_sets = {name: np.array([held(split) for split in folds]) for name, folds in splits.items()}
    if (test_sets["official"].sum(axis=0) != 1).any():
        raise InputError("u1.test to u5.test do not divide the ratings between them")
    return replace(contents, test_sets=test_sets)


def _with_official_split(train: Observations, test: Observations) -> Contents:
    observations, held, notes = with_test_set(train, test)
    return Contents(observations=observations, test_sets={"official": held[None]}, notes=notes)


def coat(copy: Path, timed: bool) -> Contents:
    """Two dense matrices with 0 for no rating, of which the second is the official test set."""

    def ratings(member: str) -> Observations:
        with _member(copy, member) as stream, refusing(member):
            matrix = np.loadtxt(stream)
        return Observations.from_matrix(np.where(matrix == 0, np.nan, matrix))

    return _with_official_split(ratings("train.ascii"), ratings("test.ascii"))


def monti(copy: Path, timed: bool) -> Contents:
    """A MATLAB 7.3 file with a dense matrix `M`, and the masks `Otraining` and `Otest` of the published split."""
    from .reading.matlab import matlab_variables

    with _member(copy, "*.mat") as stream:
        variables = matlab_variables(stream.read())
    with refusing("it lacks a matrix", KeyError):
        loaders = [variables[name][1] for name in ("M", "Otraining", "Otest")]
    matrix, train, test = (load() for load in loaders)
    if not matrix.shape == train.shape == test.shape:
        raise InputError("its masks do not have the shape of its matrix")
    parts = (Observations.from_matrix(np.where(mask != 0, matrix, np.nan)) for mask in (train, test))
    return _with_official_split(*parts)


def jester(copy: Path, timed: bool) -> Contents:
    """A row for each user: a count of their ratings, and then the ratings, with 99 for none."""
    from python_calamine import CalamineError, CalamineWorkbook

    with _member(copy, "jester-data-1.xls", "jester-data-1.csv") as stream, refusing("its table", CalamineError):
        if stream.name.lower().endswith(".csv"):
            table = np.loadtxt(stream, delimiter=",", ndmin=2)
        else:
            book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
            table = np.array(book.get_sheet_by_index(0, load_merged_cells=False).to_python(), float, ndmin=2)
    # Ratings have two decimals, which a workbook holds only approximately.
    matrix = table[:, 1:].round(2)
    rows, cols = np.nonzero(matrix != 99)
    return _ratings(rows + 1, cols + 1, matrix[rows, cols])


def voteview(copy: Path, timed: bool) -> Contents:
    """Members by roll calls. Cast codes 1 to 3 are yea and 4 to 6 nay. Roll calls are numbered in order of time."""
    with _member(copy, "*_votes.csv") as stream:
        # Some files write whole numbers as 1.0.
        columns = _columns(stream, ",", dict.fromkeys(("icpsr", "rollnumber", "cast_code"), "float64"))
    members, roll_calls, casts = (column.astype(np.int64) for column in columns)
    voted = (casts >= 1) & (casts <= 6)
    members, roll_calls = members[voted], roll_calls[voted]
    contents = _ratings(members, roll_calls, (casts[voted] <= 3).astype(float), roll_calls if timed else None)
    note = f"Missing: {counted(int((~voted).sum()), 'vote')} neither yea nor nay"
    return replace(contents, notes=(*contents.notes, note))


NETFLIX_FILES = ("mv_*.txt", "combined_data_*.txt")


def _movie_number(text: bytes) -> int:
    with refusing("a movie's number"):
        return int(text)


def netflix(copy: Path, timed: bool) -> Contents:
    """A line `MOVIE:` is followed by that movie's lines `user,rating,date`."""
    types = {"user": "int32", "rating": "int8"} | ({"date": "date32"} if timed else {})
    parts, total = [], 0
    for stream in _members(copy, *NETFLIX_FILES):
        # Only a movie's line has a colon, so each piece is the ratings of one movie and the number of the next.
        first, *pieces = stream.read().split(b":")
        movie = _movie_number(first)
        for position, piece in enumerate(pieces, 1):
            lines, _, following = (piece, b"", b"0") if position == len(pieces) else piece.rpartition(b"\n")
            if lines.strip():
                users, ratings, *dates = _columns(io.BytesIO(lines), ",", types, "user rating date")
                days = (date.astype(np.int32) for date in dates)
                parts.append([users, np.full(len(users), movie, np.int32), ratings, *days])
                total += len(users)
            movie = _movie_number(following)
        require_room(total, "the Netflix data")
    if not parts:
        raise InputError(f"it has no ratings in files named {' or '.join(NETFLIX_FILES)}")
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    del parts
    return _ratings(*columns)

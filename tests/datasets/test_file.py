"""Every way of saving the same ratings gives the same observations, and a fault gets a message that names it."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import tempfile
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse
import xlwt
from mcbench.datasets.file import FileSource, read_pairs
from mcbench.datasets.reading import delimited, long, streams, tables
from mcbench.methods.support.errors import InputError

RATINGS = {
    ("007", "Amélie"): 4.5,
    ("007", "Up"): 0.0,
    ("7", "Up"): -1.5,
    ("7", "Heat, The"): 3.0,
    ("NA", "Amélie"): 2.0,
    ("NA", "Heat, The"): 1.0,
    ("12345678901234567890", "Up"): 5.0,
    ("Zoë", "Up"): 2.5,
}
LONG = pd.DataFrame([(*cell, value) for cell, value in RATINGS.items()], columns=["user", "item", "rating"])
WIDE = LONG.pivot(index="user", columns="item", values="rating")
CSV = LONG.to_csv(index=False, lineterminator="\n")


def cells(observations):
    return dict(zip(zip(observations.rows, observations.cols, strict=True), observations.values, strict=True))


@pytest.fixture
def save(tmp_path):
    def save(content, name="ratings, é (1) [x].csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def load(save):
    return lambda content, **options: FileSource(path=save(content), **options).load()


def as_if_large(monkeypatch, large=True):
    """Text goes to DuckDB, or else to the `csv` module."""
    monkeypatch.setattr(delimited.Delimited, "_prefers_rows", lambda *_: not large)


def written(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def zipped(stream):
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.csv", CSV)


def old_workbook(stream):
    sheet = (book := xlwt.Workbook()).add_sheet("ratings")
    for (row, col), cell in np.ndenumerate(np.vstack([LONG.columns, LONG])):
        sheet.write(row, col, cell)
    book.save(stream)


SAVED = {
    "clean": CSV,
    "tabs": LONG.to_csv(index=False, sep="\t"),
    "pipes": LONG.to_csv(index=False, sep="|"),
    "spaces, as R writes": "user item rating\n" + LONG.to_csv(sep=" ", header=False),
    "double colons": "".join(f"{row}::{col}::{value}::978300760\n" for (row, col), value in RATINGS.items()),
    "decimal commas": LONG.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": LONG.to_csv(index=False, decimal=","),
    "spaces around quotes": "".join(f'"{row}" , "{col}" ,{value}\n' for (row, col), value in RATINGS.items()),
    "space after separator": "".join(f'{row}, "{col}", {value}\n' for (row, col), value in RATINGS.items()),
    **{encoding: CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "decomposed accents": unicodedata.normalize("NFD", CSV),
    "crlf": CSV.replace("\n", "\r\n"),
    "mixed line ends": CSV.replace("\n", "\r", 3),
    "title": "Film ratings, spring\nExported,2024-01-01\n\n" + CSV,
    "title and unusual names": "Film ratings,,\n,,\n" + CSV.replace("user,item,rating", "who,what,mark"),
    "title like a header": "User, rating\nRatings,spring,2024\n" + CSV,
    "no header": LONG.to_csv(index=False, header=False),
    "letter case and order": LONG.iloc[::-1, ::-1].to_csv(index=False, header=["RATING", "Movie ID", "User_Id"]),
    "empty rows": CSV.replace("\n7,", "\n\n,,\n  \n7,") + ",,\n",
    "extra columns": LONG.assign(note="a\nb; c", weight=2).to_csv(),
    "trailing separator": CSV.replace("\n", ",\n"),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zstd": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "zip": written(zipped),
    "parquet": LONG.to_parquet(),
    "parquet of categories": LONG.astype("category").to_parquet(),
    "xlsx": written(lambda stream: LONG.to_excel(stream, index=False, startrow=2, startcol=1)),
    "xls": written(old_workbook),
    "json lines": LONG.to_json(orient="records", lines=True),
    "json list": LONG.to_json(orient="records", indent=2).encode("utf-16"),
    "json with reviews": gzip.compress(
        LONG.set_axis(["reviewerID", "asin", "overall"], axis=1)
        .assign(vote="2", helpful=[[0, 1]] * 8, style=[{"Size": "L"}, None] * 4, text='"so",\nso')
        .to_json(orient="records", lines=True)
        .encode()
    ),
    "wide json": "\n".join(row.dropna().to_json() for _, row in WIDE.reset_index().iterrows()),
    "percentages": LONG.assign(rating=LONG.rating.map("{}%".format)).to_csv(index=False),
    "wide percentages": WIDE.map(lambda value: f"{value} %".replace(".", ","), "ignore").to_csv(sep=";"),
    "wide": WIDE.to_csv(),
    "wide with no corner": WIDE.rename_axis(None).to_csv(sep=";", decimal=",", na_rep="NA"),
    "wide with a title and remarks": "Ratings\n\n" + WIDE.assign(remarks="seen").to_csv(),
    "wide with ids last": WIDE.reset_index().iloc[:, ::-1].to_csv(index=False),
    "wide parquet": WIDE.to_parquet(),
    "wide xlsx": written(WIDE.to_excel),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(kind, load, monkeypatch):
    dataset, clean = load(SAVED[kind]), load(CSV)
    as_if_large(monkeypatch)
    assert cells(dataset.observations) == cells(load(SAVED[kind]).observations) == RATINGS
    assert dataset.fingerprint == clean.fingerprint
    assert cells(dataset.split(3).test) == cells(clean.split(3).test)


@pytest.mark.parametrize("kind", ["clean", "wide", "parquet", "xlsx", "json lines", "wide json"])
@pytest.mark.parametrize("large", [False, True])
def test_batches_join_up(kind, large, load, monkeypatch):
    as_if_large(monkeypatch, large)
    monkeypatch.setattr(tables, "BATCH_CELLS", 9)
    assert cells(load(SAVED[kind]).observations) == RATINGS


@pytest.mark.parametrize("name", ["郝仓", "Вули", "👨‍💻 ✅", "17 ℃ №", "#1", "'a", "=1+1", "Ã©"])
def test_ids_keep_their_spelling(name, load):
    assert set(load(f"user,item,rating\n{name},a,1\nb,a,2\n").observations.row_ids) == {name, "b"}


@pytest.mark.parametrize(("kind", "name"), [("clean", "ratings.csv.gz"), ("xz", "ratings.bz2")])
def test_compression_is_told_from_the_content_and_not_the_name(kind, name, save):
    assert cells(FileSource(path=save(SAVED[kind], name)).load().observations) == RATINGS


@pytest.mark.parametrize("kind", ["gzip", "bzip2", "xz", "zstd", "zip"])
def test_a_damaged_archive_is_refused(kind, load):
    with pytest.raises((InputError, OSError), match="damaged"):
        load(SAVED[kind][:45] + bytes(20) + SAVED[kind][65:])


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)], ids=["plain", "gzip"])
def test_a_large_files_size_is_estimated_from_its_start(pack, save):
    data = np.random.default_rng(0).integers(48, 58, 9_000_000, np.uint8).tobytes()
    assert streams.unpacked_size(save(pack(data))) == pytest.approx(len(data), rel=0.03)


@pytest.mark.parametrize("large", [False, True])
def test_a_fault_in_a_later_batch_has_its_own_line(large, load, monkeypatch):
    as_if_large(monkeypatch, large)
    monkeypatch.setattr(tables, "BATCH_CELLS", 9)
    with pytest.raises(InputError, match="line 10: the value 'good'"):
        load(CSV + "x,y,good\n")
    with pytest.raises(InputError, match="line 7, column 'Up': the value 'good'"):
        load(WIDE.to_csv() + "x,1,2,good\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value_range": 5}, r"value_range must be \[lowest,highest\], not 5"),
        ({"value_range": [5, 1]}, r"value_range must be \[lowest,highest\]"),
        ({"ignore": [[1]]}, "ignore must be a column or a list of them"),
        ({"encoding": "hex"}, "encoding must be a codec like"),
        ({"separator": '"'}, "separator cannot be"),
        ({"split": "time"}, r"needs timestamps.*dataset\.time"),
    ],
)
def test_a_bad_option_is_refused(options, message, load):
    with pytest.raises(InputError, match=message):
        load(CSV, **options)


def test_an_accent_far_down_decides_the_encoding(load):
    text = "".join(f"{row},a film with a long title,1\n" for row in range(40_000)) + "1,Léon,2\n"
    assert "Léon" in load(text.encode("cp1252")).observations.col_ids


MATRIX = np.array([[1.5, np.nan, 0.0], [np.nan, -2.0, 3.0]])
ROWS, COLS = np.nonzero(~np.isnan(MATRIX))
SPARSE = scipy.sparse.coo_array((MATRIX[ROWS, COLS], (ROWS, COLS)))


@pytest.mark.parametrize(
    ("write", "base"),
    [
        (lambda stream: scipy.io.mmwrite(stream, SPARSE), 1),
        (lambda stream: scipy.sparse.save_npz(stream, SPARSE.tocsr()), 0),
        (lambda stream: np.savez(stream, ratings=MATRIX), 0),
        (lambda stream: np.savez(stream, rows=ROWS, cols=COLS, values=SPARSE.data), 0),
        (lambda stream: np.save(stream, MATRIX), 0),
        (lambda stream: np.savetxt(stream, MATRIX), 1),
        (lambda stream: scipy.io.savemat(stream, {"M": MATRIX, "n": 2, "title": "x"}, do_compression=True), 1),
        (lambda stream: scipy.io.savemat(stream, {"Problem": {"A": SPARSE.tocsc(), "id": 3}}), 1),
        (lambda stream: scipy.io.savemat(stream, {"user": ROWS + 1.0, "item": COLS + 1.0, "rating": SPARSE.data}), 1),
    ],
)
def test_matrices_have_positions_for_ids(write, base, load):
    expected = {(str(row + base), str(col + base)): MATRIX[row, col] for row, col in zip(ROWS, COLS, strict=True)}
    assert cells(load(written(write)).observations) == expected


@pytest.mark.parametrize("folder", ["c0=x", "a[1]*?"])
def test_the_name_of_the_temporary_folder_means_nothing(folder, load, tmp_path, monkeypatch):
    as_if_large(monkeypatch)
    (tmp_path / folder).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / folder))
    assert cells(load(CSV).observations) == RATINGS


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CSV, {"sheet": "a"}),
        (CSV, {"row_labels": True}),
        (CSV, {"time_format": "%Y", "repeats": "last"}),
        (LONG.assign(when=5).to_csv(), {"time": "when"}),
        (SAVED["wide"], {"value": "Up", "layout": "wide"}),
        (SAVED["wide"], {"row_labels": False, "row": "user"}),
        (SAVED["parquet"], {"separator": "tab"}),
        (SAVED["parquet"], {"header": False}),
        (SAVED["parquet"], {"decimal": "comma"}),
        (SAVED["xlsx"], {"encoding": "cp1251"}),
        (written(lambda stream: scipy.io.mmwrite(stream, SPARSE)), {"row": 2}),
        (written(lambda stream: scipy.io.mmwrite(stream, SPARSE)), {"value": 1}),
        (written(lambda stream: np.save(stream, MATRIX)), {"ignore": [1]}),
        (written(lambda stream: np.save(stream, MATRIX)), {"variable": "M"}),
        (CSV, {"words": ["low", "high"]}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "file",
)
def test_an_option_with_nothing_to_act_on_is_refused(content, options, load):
    with pytest.raises(InputError, match=rf"dataset\.{next(iter(options))}=.* would have no effect: \w"):
        load(content, **options)


def test_an_option_may_serve_only_the_test_file(load, save):
    dataset = load(SAVED["parquet"], test_path=save("user~item~rating\n7~Amélie~1\n", "test.txt"), separator="~")
    assert cells(dataset.split().test) == {("7", "Amélie"): 1}


def test_pairs_refuse_an_option_of_another_format(save):
    with pytest.raises(InputError, match="sheet=a would have no effect"):
        read_pairs(save(CSV), sheet="a")


@pytest.mark.parametrize(
    ("known", "given", "found"),
    [
        (["101.0", "102.0"], ["101", "103"], ["101.0", "103"]),
        ([101, 100_000], ["101.0", "1e+05"], [101, 100_000]),
        (["1", "1.0", "1.1", "7"], ["1.0", "1", "1.10", "007", "07.0"], ["1.0", "1", "1.10", "007", "07.0"]),
        (["1"], ["1.0", "1", "1.1"], ["1.0", "1", "1.1"]),
    ],
)
def test_a_whole_number_finds_its_float_spelling_and_no_other(known, given, found, save):
    path = save("user,item\n" + "".join(f"a,{text}\n" for text in given))
    assert list(read_pairs(path, col_ids=np.array(known, object)).cols) == found


@pytest.mark.parametrize(
    ("given", "ids"),
    [
        (["101.0", "102.0"], {"101.0", "102.0"}),
        (["101.0", "102.0", "101"], {"101", "102"}),
        (["1.0", "1", "1.1", "1.10"], {"1.0", "1", "1.1", "1.10"}),
        (["007", "7", "8.0"], {"007", "7", "8.0"}),
    ],
)
def test_ids_are_respelled_only_if_whole_numbers_come_in_two_spellings(given, ids, load):
    text = "user,item,rating\n" + "".join(f"u{line},{item},1\n" for line, item in enumerate(given))
    assert set(load(text).observations.col_ids) == ids


def test_gaps_between_ids_cost_nothing(load):
    text = "%%MatrixMarket matrix coordinate real general\n900000000000 5 2\n1 1 2\n900000000000 5 3\n"
    assert load(text).observations.shape == (2, 2)
    assert load(text).grid.row_ids.tolist() == ["1", "900000000000"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV + "\nx,y,good\n", r"line 11: the value 'good'"),
        (CSV + "x,y,-inf\n", r"line 10: the value '-inf'"),
        (CSV + "x,y,1e999\n", r"line 10: .*not finite"),
        ("1,1,oops\n1,2,3\n2,1,3\n", r"line 1: the value 'oops'"),
        (CSV + "x,y,3,5\n", r"line 10 has more than the table's 3 fields"),
        (CSV + "a,b,1\n" * 3000 + "x,y,3,5,6,7\n", r"line 3010 has more than"),
        (CSV + 'x,"y,3\na,b,1\n', r"line 10 has a quotation mark"),
        (CSV + 'x,"y,3\n' + "a,b,1\n" * 30_000, r"line 10 has a quotation mark"),
        (CSV + 'x,"y,3\na,"b",1\n', r"line 10 has a quotation mark"),
        (CSV + 'x,y,"3\na,b,1\n', r"line 10"),
        (CSV + '"x,y,3\na,b,1\n', r"line 10 has a quotation mark"),
        (CSV + "Total,,16.5\n", r"line 10 has no column id"),
        (CSV + "7,Up,2\n", r"row '7', column 'Up' has both -1.5 and 2.*repeats=last.*repeats=mean"),
        ("user;item;rating\na;b;1,234\nb;b;2\n", r"line 2: '1,234'.*dataset.decimal"),
        ("user;item;rating\na;b;1.234\nb;b;2,5\n", r"line 2: '1.234'.*dataset.decimal"),
        ("user,item,a,b\nx,y,1,2\n", "set dataset.value"),
        ("user,item,rating,rating\nx,y,1,2\n", "several columns are named"),
        ("1,2,3,4,5\n2,3,4,5,1\n1,4,2,2,2\n", "dataset.layout"),
        ("name,a,b\n" + "".join(f"n{row},{row % 3},1\n" for row in range(20)), "dataset.layout"),
        (",a,b,c\n" + "".join(f"{line},{line // 4},{line % 4},1\n" for line in range(20)), "dataset.layout"),
        (WIDE.to_csv() + "Total,1,2,3\n", "looks like a summary"),
        (WIDE.to_csv() + "x,1,?,3\n", r"line 7, column 'Heat, The': the value '\?'"),
        ("user,item\na,b\n", "2 fields"),
        ("user,item,rating\n", "no data"),
        ("user,item,rating\na,b,\n", "no values"),
        ("", "empty"),
        (SAVED["json lines"] + '{"user": "x", "item": "y", "rating": "good"}', "record 9: the value 'good'"),
        (SAVED["json lines"] + '{"item": "y", "rating": 1}', "record 9 has no row id"),
        (SAVED["json lines"][:-9], r"the JSON is faulty in line \d"),
        ("".join(f'{{"user":"u{n}","a":1,"b":null,"c":2}}\n' for n in range(2001)) + '{"d":1}', "the key 'd'"),
        ("// ratings\n" + SAVED["json lines"], "JSON has no comments"),
        (LONG.to_json(), "nested objects.*orient='records'"),
        (LONG.to_json(orient="values"), "nested lists.*orient='records'"),
        (bytes(range(256)), "not .*text"),
        (gzip.compress(CSV.encode())[:-20], "cut short"),
        (SAVED["xlsx"][:900], "cut short"),
        (SAVED["parquet"][:900], "[Pp]arquet"),
        (SAVED["parquet"][:4] + bytes(40) + SAVED["parquet"][44:], "cannot be read"),
        (LONG.assign(user=b"\xff").to_parquet(), "cannot be read as text"),
        (LONG.to_parquet(compression=None).replace("Zoë".encode(), b"Zo\xff\xff"), "cannot be read"),
        (written(lambda stream: np.save(stream, MATRIX))[:-8], "NumPy file cannot be read"),
        (written(lambda stream: np.savez(stream, MATRIX.astype(object))), "NumPy file cannot be read"),
        (written(lambda stream: np.savez(stream, format="csr", shape=[2, 2])), "NumPy file cannot be read"),
        ("%%MatrixMarket matrix sideways real general\n", "Matrix Market file cannot be read"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 5\n", "Matrix Market file cannot be read"),
        ("%%MatrixMarket matrix coordinate real general\n9 9 2000000000\n", "the limit is 1,000,000,000"),
    ],
    ids=lambda value: repr(value)[-30:] if isinstance(value, str) else "bytes",
)
def test_a_fault_gets_one_line_that_names_it(content, message, load, monkeypatch):
    for large in (False, True):
        as_if_large(monkeypatch, large)
        with pytest.raises((InputError, OSError), match=message) as caught:
            load(content)
        assert "\n" not in str(caught.value)
        assert "ratings, é" in str(caught.value)


@pytest.mark.parametrize(
    ("remark", "line"),
    [
        ("x" * 140_000, 0),
        ('"' + "so, so\n" * 30_000 + '"', 0),
        ("x" * 9_000_000, 2500),
        ('"' + ("x" * 999 + "\n") * 9000 + '"', 2500),
    ],
    ids=["140 kB", "many lines", "9 MB far down", "9 MB in many lines"],
)
def test_a_field_may_be_very_long(remark, line, load):
    lines = [f"{row},{row % 7},{row % 5},{remark if row == line else ''}" for row in range(2600)]
    assert len(load("\n".join(["user,item,rating,remark", *lines])).observations) == 2600


def test_a_line_past_the_limit_is_named(load, monkeypatch):
    monkeypatch.setattr(delimited, "LONGEST_RECORD", 100)
    with pytest.raises(InputError, match="line 10 is longer than the limit of 100"):
        load(CSV + "x" * 200)


@pytest.mark.parametrize("write", ["to_csv", "to_parquet"])
def test_a_table_of_many_columns_is_its_transpose(write, load):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice([1, 2.5, 4, np.nan], (4, 700))).add_prefix("gene ").add_prefix("s, ", axis=0)
    wide, tall = (cells(load(getattr(table, write)()).observations) for table in (frame, frame.T))
    assert wide == {cell[::-1]: value for cell, value in tall.items()} == frame.stack().dropna().to_dict()


def test_a_bug_in_the_reader_is_not_blamed_on_the_file(load, monkeypatch):
    monkeypatch.setattr(long, "gather_ids", lambda _: int("a bug"))
    with pytest.raises(ValueError, match=r"^invalid literal") as caught:
        load(CSV)
    assert not isinstance(caught.value, InputError)


@pytest.mark.filterwarnings("error")
def test_days_need_no_year_and_may_be_leap_days(load):
    dataset = load("user,item,rating,date\na,x,1,01/03\nb,x,2,29/02\nb,y,3,30/01\n", split="time", time_format="%d/%m")
    assert dataset.split().test.values.tolist() == [1]


@pytest.mark.parametrize("form", ["%Q", "%d %d"])
def test_a_time_format_that_is_none_is_refused(form, load):
    with pytest.raises(InputError, match="time_format cannot be used"):
        load(LONG.assign(date="1 1").to_csv(index=False), split="time", time_format=form)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("user;item;rating\na;b;1,234\n", {"decimal": "comma"}, {("a", "b"): 1.234}),
        ("user;item;rating\na;b;1,234\n", {"decimal": "point"}, {("a", "b"): 1234}),
        ("user;item;rating\na;b;1.234,5\n", {"decimal": "comma"}, {("a", "b"): 1234.5}),
        ("p,q,s,t\nx,y,1,2\n", {"row": "Q", "col": 1, "value": "t"}, {("y", "x"): 2}),
        ("user,item,rating\na,b,99.0\na,c,-\na,d,1\n", {"missing": [99, "-"]}, {("a", "d"): 1}),
        ("user,item,rating\nя,b,1\n".encode("cp1251"), {"encoding": "cp1251"}, {("я", "b"): 1}),
        ("1,2\n,4\n", {"layout": "wide", "header": False}, {("1", "1"): 1, ("1", "2"): 2, ("2", "2"): 4}),
        ("a,b,None\na,c,a LOT\n", {"words": ["none", "some", "A lot"]}, {("a", "b"): 1, ("a", "c"): 3}),
        ("a,b,Tre\u0300s\u00a0bien\n", {"words": ["mal", "très bien"]}, {("a", "b"): 2}),
        ("a,b,c,\n1.5,,,p\n,2.5,,q\n", {"layout": "wide"}, {("p", "a"): 1.5, ("q", "b"): 2.5}),
        ("a,b,yes\na,c,abstain\n", {"words": {"abstain": 0.5}}, {("a", "b"): 1, ("a", "c"): 0.5}),
        ("a,b,1\na,c,6\na,d,9\n", {"words": [(6, 0)], "missing": 9}, {("a", "b"): 1, ("a", "c"): 0}),
        (",5%,50%\n1,2.5,3\n", {"layout": "wide"}, {("1", "5%"): 2.5, ("1", "50%"): 3}),
        ("a,b,1\na,b,4\na,b,1\n", {"repeats": "mean"}, {("a", "b"): 2}),
        ("a,b,4\na,b,1\n", {"repeats": "last"}, {("a", "b"): 1}),
        ("user,item,rating,time\na,b,4,9\na,b,1,8\n", {"repeats": "last"}, {("a", "b"): 4}),
    ],
)
def test_options_settle_what_is_open(content, options, expected, load):
    assert cells(load(content, **options).observations) == expected


def test_blanks_and_identical_repeats_are_counted(load):
    dataset = load(CSV + "x,Up,\ny,Up,NA\nz,Up\n7,Up,-1.50\n")
    assert cells(dataset.observations) == RATINGS
    assert {"Missing: 3 blank values", "Dropped 1 identical repeat"} <= set(dataset.notes)


def test_words_are_labels(load):
    dataset = load("ann,q1,Yes\nann,q2,No\nbob,q1,No\n")
    assert (dataset.binary, dataset.labels, dataset.observations.values.tolist()) == (True, ("No", "Yes"), [1, 0, 0])
    assert load("ann,q1,Up\nann,q2,Down\n", words={"up": 1, "down": -1}).labels == ("Down", "Up")


def test_several_tables_in_a_workbook_need_a_choice(load):
    with pd.ExcelWriter(stream := io.BytesIO()) as book:
        LONG[:2].to_excel(book, sheet_name="old")
        LONG.to_excel(book, sheet_name="new")
    with pytest.raises(InputError, match=r"dataset\.sheet"):
        load(stream.getvalue())
    assert cells(load(stream.getvalue(), sheet="new").observations) == RATINGS


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_if_it_is_named(state, load):
    with pd.ExcelWriter(stream := io.BytesIO()) as book:
        LONG.to_excel(book, sheet_name="shown")
        LONG[:2].to_excel(book, sheet_name="lookup")
        book.sheets["lookup"].sheet_state = state
    assert cells(load(stream.getvalue()).observations) == RATINGS
    assert len(load(stream.getvalue(), sheet="lookup").observations) == 2


def test_what_cannot_fit_is_refused_before_it_is_read(load, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: type("Memory", (), {"available": 100_000}))
    with pytest.raises(InputError, match="GB of memory"):
        load(gzip.compress(CSV.encode() + b"a,b,1\n" * 1_000_000 + b"a,b,bad\n"))


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%Y%m%d"])
def test_a_split_by_time_tests_on_the_latest(form, load):
    dates = pd.date_range("2023-11-01", periods=8, freq="17D").strftime(form)
    dataset = load(LONG.assign(date=dates)[::-1].to_csv(index=False), split="time", test_fraction=0.25)
    assert set(cells(dataset.split().test)) == set(list(RATINGS)[-2:])


def test_times_follow_their_ratings_past_blanks_and_repeats(load):
    text = "user,item,rating,time\nz,z,,1\na,a,1,9\nb,a,2,2\na,b,3,3\nb,b,4,4\na,a,3,1\n"
    assert cells(load(text, split="time", repeats="mean").split().test) == {("a", "a"): 2}
    with pytest.raises(InputError, match="line 5: 'soon' is not a time"):
        load(text.replace("3,3", "3,soon"), split="time", repeats="mean")


@pytest.mark.parametrize(
    ("times", "message"),
    [([5] * 8, "all timestamps are equal"), (["01/02/2024", "02/01/2024"] * 4, "day or the month"), ("", "line 2")],
)
def test_times_that_give_no_order_are_refused(times, message, load):
    with pytest.raises(InputError, match=message):
        load(LONG.assign(date=times).to_csv(index=False), split="time")


def test_a_test_file_is_the_test_set_without_the_training_cells(load, save):
    split = load(CSV, test_path=save("user;item;rating\n7;Up;1\n7;Jaws;2\n0;Up;3\n", "test.csv")).split()
    assert (cells(split.train), cells(split.test)) == (RATINGS, {("7", "Jaws"): 2, ("0", "Up"): 3})


def test_a_grid_keeps_the_order_and_the_empty_lines(save):
    grid = FileSource(path=save("name,z,b,a\nbob,1,,2\nal,,,\nann,,,3\n")).grid()
    assert (grid.corner, list(grid.row_ids), list(grid.col_ids)) == ("name", ["bob", "al", "ann"], ["z", "b", "a"])
    assert (grid.others, grid.label_position, grid.has_header) == ((), 0, True)
    assert FileSource(path=save(CSV)).grid() is None


def test_a_grid_has_the_columns_that_were_left_out(save, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_CELLS", 6)
    text = 'pool,a,user,,zip,b\n"red, dark",1,bob,,007,2\n,,,,,\n,,al,,1.50,\nblue,3,ann,,,\n'
    grid = FileSource(path=save(text), layout="wide", ignore="zip").grid()
    assert (grid.corner, grid.label_position, list(grid.row_ids)) == ("user", 2, ["bob", "al", "ann"])
    assert [(position, header, list(texts)) for position, header, texts in grid.others] == [
        (0, "pool", ["red, dark", "", "blue"]),
        (3, "", ["", "", ""]),
        (4, "zip", ["007", "1.50", ""]),
    ]


@pytest.mark.parametrize(
    ("content", "numbered"),
    [
        (WIDE.to_csv(), (False, False)),
        (WIDE.to_csv(index=False), (True, False)),
        (WIDE.set_axis(list("abcde")).to_csv(header=False), (False, True)),
        (written(lambda stream: np.save(stream, MATRIX)), (True, True)),
        (written(lambda stream: scipy.io.mmwrite(stream, SPARSE)), (True, True)),
    ],
    ids=["both named", "no id column", "no header", "npy", "sparse"],
)
def test_a_grid_says_which_sides_have_only_numbers(content, numbered, save):
    grid = FileSource(path=save(content), layout="wide").grid()
    assert FileSource(path=save(content), layout="wide").load().numbered_rows == numbered[0]
    assert (grid.label_position is None, not grid.has_header) == numbered


@pytest.mark.parametrize(
    "content",
    ["31,'=x\n9,b\n31,'=x\n", "Wanted\nitem;user;rating\n=x;31;\n\nb;9;bad\n'=x;31;\n", "who what\n31 =x\n9 b\n31 =x"],
)
def test_pairs_keep_their_order_and_find_the_models_ids(content, save):
    pairs = read_pairs(save(content), row_ids=np.array([31]), col_ids=np.array(["=x"], object))
    assert (list(pairs.rows), list(pairs.cols)) == ([31, "9", 31], ["=x", "b", "=x"])


def test_a_table_is_read_without_pandas_which_is_slow_to_import(save):
    paths = [save(SAVED[kind], kind) for kind in ("clean", "wide percentages", "wide json", "xlsx")]
    code = "from mcbench.datasets.file import FileSource; [FileSource(path=path).load() for path in sys.argv[1:]]"
    subprocess.run(
        [sys.executable, "-c", f"import sys; {code}; assert 'pandas' not in sys.modules", *paths], check=True
    )


@pytest.mark.parametrize("large", [False, True])
def test_percentages_and_bare_numbers_share_a_column_only_if_the_user_says_how(large, load, monkeypatch):
    as_if_large(monkeypatch, large)
    monkeypatch.setattr(tables, "BATCH_CELLS", 3)  # so that the two kinds are in different batches
    text = "user,item,rating\na,x,69.2%\na,y,0\nb,x,7%\nb,y,0.5\n"
    with pytest.raises(InputError, match=r"line 5: the value '0.5' is a bare number among .*percent=fraction"):
        load(text)
    assert load(text, percent="fraction").observations.values.tolist() == [0.692, 0, 0.07, 0.5]
    assert load(text, percent="points").observations.values.tolist() == [69.2, 0, 7, 0.5]
    assert load(text.replace("0.5", "-1"), missing=-1).observations.values.tolist() == [69.2, 0, 7]


def test_each_column_and_each_file_is_judged_for_its_percentages(load, save):
    text = "id,share,size,rate\na,50%,3.5,0.1\nb,20%,,0.3\nc,,1.5,0.2\n"
    assert cells(load(text).observations)["a", "share"] == 50
    with pytest.raises(InputError, match="line 3, column 'rate': the value '30%' is a percentage among bare"):
        load(text.replace("0.3", "30%"))
    with pytest.raises(InputError, match=r"has percentages and \S*test has none"):
        load(text, test_path=save("user,item,rating\nc,share,0.4\n", "test"))
    with pytest.raises(InputError, match="no value in the file has a percent sign"):
        load(CSV, percent="fraction")


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_line_of_spaces_is_no_row_and_a_line_of_separators_is_one(separator, large, load, monkeypatch):
    as_if_large(monkeypatch, large)
    text = "a,b,c\n  \n1.5,2.5,\n \n\n,,\n,3.5,0.5\n  ".replace(",", separator)
    dataset = load(text, layout="wide")
    assert cells(dataset.observations) == {("1", "a"): 1.5, ("1", "b"): 2.5, ("3", "b"): 3.5, ("3", "c"): 0.5}
    assert dataset.grid.row_ids.tolist() == ["1", "2", "3"]

"""The named sets, on small made-up copies in the official layouts and a server on loopback."""

import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import xlwt
from mcbench.datasets import download, named, parsers
from mcbench.datasets.file import FileSource
from mcbench.datasets.named import Named, Voteview
from mcbench.datasets.store import NoCopyError
from mcbench.methods import Observations
from mcbench.methods.data.columns import ColumnScales
from mcbench.methods.support.errors import InputError

TRIPLES = [(1, 10, 4.0), (1, 2, 3.5), (2, 2, 1.0), (10, 2, 5.0), (10, 10, 2.0)]
LINES = [f"{user}::{movie}::{rating}::{978300760 - time}\n" for time, (user, movie, rating) in enumerate(TRIPLES)]


def archive(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return stream.getvalue()


ARCHIVE = archive({"ml-1m/ratings.dat": "".join(LINES)})


def triples(observations):
    return list(zip(observations.rows, observations.cols, observations.values, strict=True))


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """An empty data folder and cache, and editions that have no address and expect the made-up data."""
    monkeypatch.setenv("MCBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("MCBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    editions = {name: replace(edition, url=None, fingerprint=None) for name, edition in named.EDITIONS.items()}
    editions["ml1m"] = replace(
        editions["ml1m"],
        known_hash=hashlib.sha256(ARCHIVE).hexdigest(),
        fingerprint=Observations(*map(list, zip(*TRIPLES, strict=True))).fingerprint(),
    )
    monkeypatch.setattr(named, "EDITIONS", editions)
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "PAUSES", (0, 0, 0))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            busy = self.path == "/down" or (self.path == "/busy" and self.server.requests < 3)
            page = b"\n<!DOCTYPE html><title>Log in</title>"
            body = {"/altered": ARCHIVE[::-1], "/page": page, "/json": b'{"a": 1}', "/empty": b""}.get(
                self.path, ARCHIVE
            )
            self.send_response(503 if busy else 404 if self.path == "/gone" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:50] if self.path == "/cut" else body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once(server):
    for _ in range(2):
        dataset = Named(name="ml1m", url=server.url).load()
        assert triples(dataset.observations) == sorted(TRIPLES)
        assert "Harper" in dataset.citation
    assert server.requests == 1


def test_a_busy_server_is_asked_again(server):
    assert len(Named(name="ml1m", url=server.url + "/busy").load().observations) == 5
    assert server.requests == 3


@pytest.mark.parametrize(("fault", "cause"), [("/page", "a web page"), ("/empty", "empty"), ("/json", "not the data")])
def test_what_is_not_the_data_is_not_kept_for_a_set_without_a_hash(fault, cause, server, data):
    with pytest.raises(NoCopyError, match=cause):
        Voteview(url=server.url + fault).load()
    assert not list((data.parent / "cache").iterdir())


def test_the_hash_is_not_blamed_for_a_mistyped_address_or_a_cache_that_cannot_be_written(server, data):
    with pytest.raises(NoCopyError, match="protocol"):
        Named(name="ml1m", url=server.url.replace("http", "htp")).load()
    (data.parent / "cache").rmdir()
    (data.parent / "cache").touch()
    with pytest.raises(NoCopyError, match="MCBENCH_CACHE"):
        Named(name="ml1m", url=server.url).load()
    assert server.requests == 0


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [("/cut", "broke off", 4), ("/altered", "hash", 1), ("/gone", "HTTP 404", 1), ("/down", "HTTP 503", 4)],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(fault, cause, requests, server, data):
    with pytest.raises(NoCopyError, match=f"^cannot download ml-1m.zip: [^/]*{cause}") as caught:
        Named(name="ml1m", url=server.url + fault).load()
    assert server.requests == requests
    assert f"Get {server.url}{fault} and save it as {data / 'ml-1m.zip'}" in str(caught.value)
    assert not list((data.parent / "cache").iterdir())
    assert len(Named(name="ml1m", url=server.url).load().observations) == 5


def test_a_folder_in_any_order_needs_no_network_and_splits_like_the_file(data):
    (data / "ml-1m").mkdir()
    (path := data / "ml-1m/ratings.dat").write_text("".join(LINES[::-1]))
    by_name, by_file = Named(name="ml1m").load(), FileSource(path=path).load()
    assert by_name.split(1).test.fingerprint() == by_file.split(1).test.fingerprint()
    for _ in range(2):
        assert triples(Named(name="ml1m", split="time").load().split().test) == TRIPLES[:1]


def test_the_cache_answers_until_it_is_damaged_or_the_copy_changes(data):
    calls, parse = [], parsers.movielens_dat
    named.EDITIONS["ml1m"] = replace(named.EDITIONS["ml1m"], parser=lambda *args: calls.append(1) or parse(*args))
    (data / "ml-1m.zip").write_bytes(ARCHIVE)
    first, second = Named(name="ml1m").load(), Named(name="ml1m").load()
    assert (len(calls), second.observations.fingerprint()) == (1, first.fingerprint)
    (entry,) = (data.parent / "cache/parsed").iterdir()
    entry.write_bytes(entry.read_bytes()[:-100])
    assert (Named(name="ml1m").load().fingerprint, len(calls)) == (first.fingerprint, 2)
    (data / "ml-1m.zip").write_bytes(archive({"ml-1m/ratings.dat": "".join(LINES).replace("3.5", "2.5")}))
    with pytest.raises(InputError, match="does not hold the expected data"):
        Named(name="ml1m").load()


# An archive's bytes hold the time, and test processes must agree on the names of the tests.
@pytest.mark.parametrize(
    "content", [ARCHIVE[:60], archive({"other": ""}), archive({"ratings.dat": "<html>"})], ids=lambda _: "copy"
)
def test_a_damaged_copy_is_named(content, data):
    (data / "ml-1m.zip").write_bytes(content)
    with pytest.raises(InputError, match=r"ml-1m\.zip is not a sound copy"):
        Named(name="ml1m").load()


@pytest.mark.parametrize(
    ("name", "copy", "members"),
    [
        ("ml_latest_small", "ml-latest-small.zip", {"ratings.csv": "a,b\n1,2\n"}),
        ("coat", "coat.zip", {"train.ascii": "1 x\n"}),
        ("jester", "jester-data-1.zip", {"jester-data-1.csv": "1,x\n"}),
        ("jester", "jester-data-1.zip", {"jester-data-1.xls": "<html>"}),
        ("netflix", "netflix.zip", {"mv_1.txt": "<html>"}),
    ],
)
def test_a_copy_in_another_layout_is_refused(name, copy, members, data):
    (data / copy).write_bytes(archive(members))
    with pytest.raises(InputError, match=f"{copy} is not a sound copy"):
        Named(name=name).load()


def test_a_bug_in_a_parser_is_not_blamed_on_the_copy(data, monkeypatch):
    monkeypatch.setattr(parsers, "deduplicate", lambda _: int("a bug"))
    (data / "ml-1m.zip").write_bytes(ARCHIVE)
    with pytest.raises(ValueError, match=r"^invalid literal") as caught:
        Named(name="ml1m").load()
    assert not isinstance(caught.value, InputError)


def test_the_seed_picks_an_official_fold(data):
    lines = [line.replace("::", "\t") for line in LINES]
    tests = {f"ml-100k/u{name}.test": line for name, line in zip("12345ab", lines * 2, strict=False)}
    (data / "ml-100k.zip").write_bytes(archive({"ml-100k/u.data": "".join(lines), **tests}))
    dataset = Named(name="ml100k", split="official").load()
    assert [triples(dataset.split(seed).test)[0] for seed in range(5)] == TRIPLES
    assert triples(Named(name="ml100k", split="ub").load().split().test) == [TRIPLES[1]]


def test_coat_is_not_tested_on_its_training_cells(data):
    (data / "coat.zip").write_bytes(archive({"coat/train.ascii": "1 0\n0 2\n", "coat/test.ascii": "5 3\n0 0\n"}))
    split = Named(name="coat", split="official").load().split()
    assert (triples(split.train), triples(split.test)) == ([(0, 0, 1), (1, 1, 2)], [(0, 1, 3)])


@pytest.mark.parametrize("name", ["douban", "flixster"])
def test_a_matlab_file_is_transposed_and_keeps_its_published_split(name, data):
    h5py = pytest.importorskip("h5py")
    matrices = {"M": [[5, 0, 3], [0, 1, 0]], "Otraining": [[1, 0, 0], [0, 1, 0]], "Otest": [[0, 0, 1], [0, 0, 0]]}
    with h5py.File(path := data / f"{name}.mat", "w", userblock_size=512) as file:
        file.update({key: np.array(matrix, float).T for key, matrix in matrices.items()})
    split = Named(name=name, split="official").load().split()
    assert (triples(split.train), triples(split.test)) == ([(0, 0, 5), (1, 1, 1)], [(0, 2, 3)])
    with h5py.File(path, "a") as file:
        del file["Otest"]
    for content in (path.read_bytes(), b"<html>"):
        path.write_bytes(content)
        with pytest.raises(InputError, match=f"{name}.mat is not a sound copy"):
            Named(name=name).load()


def test_ratings_are_in_one_unit_however_their_columns_spread(data):
    ratings = "\n".join(f"{1 + 4 * (row % 2)} {3 + (row % 8 == 0)}" for row in range(200))
    (data / "coat.zip").write_bytes(archive({"train.ascii": "0 1\n" + ratings, "test.ascii": "5 0\n" * 201}))
    dataset = Named(name="coat").load()
    assert ColumnScales.if_unlike(dataset.observations) is not None
    assert dataset.column_scales is None


@pytest.mark.parametrize("suffix", ["csv", "xls"])
def test_jester_drops_the_count_and_the_99s(suffix, data):
    table, stream = np.array([[1, 99, -7.82], [2, 0, 4.17]]), io.BytesIO()
    if suffix == "csv":
        np.savetxt(stream, table, delimiter=",")
    else:
        sheet = (book := xlwt.Workbook()).add_sheet("jester")
        for (row, col), value in np.ndenumerate(table):
            sheet.write(row, col, value)
        book.save(stream)
    (data / "jester-data-1.zip").write_bytes(archive({f"jester-data-1.{suffix}": stream.getvalue()}))
    for _ in ("parsed", "from the cache"):
        assert triples(Named(name="jester").load().observations) == [(1, 2, -7.82), (2, 1, 0), (2, 2, 4.17)]


def test_voteview_keeps_yeas_and_nays(data, server):
    votes = "".join(f"99,House,1,{code}.0,{code}.0,50\n" for code in (0, 1, 3, 4, 6, 7, 9))
    (data / "H099_votes.csv").write_text("congress,chamber,rollnumber,icpsr,cast_code,prob\n" + votes)
    dataset = Voteview(congress="H99", url=server.url).load()
    assert triples(dataset.observations) == [(1, 1, 1), (3, 1, 1), (4, 1, 0), (6, 1, 0)]


@pytest.mark.parametrize("combined", [False, True])
def test_netflix_in_both_layouts(combined, data):
    with pytest.raises(NoCopyError, match="combined_data"):
        Named(name="netflix").load()
    movies = ["1:\n7,3,2005-09-06\n8,4,2004-01-01\n", "2:\n", "12:\r\n7,5,2003-01-01\r\n"]
    (folder := data / "netflix/training_set").mkdir(parents=True)
    for number, text in enumerate(["".join(movies)] if combined else movies):
        (folder / f"{'combined_data' if combined else 'mv'}_{number}.txt").write_bytes(text.encode())
    split = Named(name="netflix", split="time").load().split()
    assert (triples(split.train), triples(split.test)) == ([(7, 12, 5), (8, 1, 4)], [(7, 1, 3)])

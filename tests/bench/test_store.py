import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from mcbench.bench.execution.store import Entry, Store
from mcbench.reports.records import Provenance


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_second_run_fits_nothing_and_says_where_results_came_from(bench, fits):
    first = bench("method=probe", "repeats=2", "store=shared", output="a")
    second = bench("method=probe", "repeats=3", "store=shared", output="b")
    assert [fit["seed"] for fit in fits()] == [0, 1, 2]
    assert second.rows[:6] == first.rows
    assert first.report.provenance[0].command in [run.command for run in second.report.provenance]


@pytest.mark.parametrize(
    "change", ["option", "split", "threads", "data", "code", "helper", "fresh", "damage", "digit", "format"]
)
def test_nothing_stale_is_reused(bench, workspace, fits, change):
    bench("method=probe", "threads=1")
    arguments = {"option": "method.shift=1", "split": "dataset.test_fraction=0.3", "fresh": "fresh=true"}
    appended = {"data": ("ratings.csv", "new,i1,5"), "code": ("mine/probe.py", "A = 1"), "helper": ("mine/h.py", "")}
    if change in appended:
        with open(appended[change][0], "a") as file:
            print(appended[change][1], file=file)
    for path in (workspace / "out/store").iterdir():
        text = path.read_text()
        digit = text.replace('n_train\\":', 'n_train\\":1')
        path.write_text({"damage": text[:50], "digit": digit, "format": text.replace(":", ":9", 1)}.get(change, text))
    done = bench("method=probe", f"threads={2 if change == 'threads' else 1}", arguments.get(change, "seed=0"))
    assert (done.status, len(fits())) == (0, 2)


def test_a_run_shares_its_store_and_resumes_after_sigkill(bench, workspace, fits):
    arguments = ["method=probe", "repeats=4", "dataset=file", "dataset.path=ratings.csv", "ranking=false"]
    (workspace / "mine/hang").touch()
    with subprocess.Popen([sys.executable, "-m", "bench", "-cd", "mine", "output=out", *arguments]) as process:
        try:
            wait_for(lambda: len(fits()) == 3 or process.poll() is not None)
            child = psutil.Process(fits()[-1]["pid"])
            # A second run shares the store while the first is stuck in its third fit.
            assert bench("-m", "method=probe", "seed=1,3", "store=out/store", output="beside").status == 0
        finally:
            process.kill()
    wait_for(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    (workspace / "mine/hang").unlink()

    resumed = bench(*arguments)
    assert [fit["seed"] for fit in fits()] == [0, 1, 2, 3, 2]
    assert resumed.scores == bench(*arguments, output="unbroken").scores


def test_readers_and_writers_of_one_key_never_see_half_an_entry(tmp_path):
    store = Store(tmp_path)
    entries = [Entry(label="", origin=Provenance(), seconds=0, value=letter * 200_000) for letter in "abcd"]

    def write_and_read(entry):
        store.put("key", entry)
        return store.get("key")

    with ThreadPoolExecutor(4) as pool:
        assert all(seen in entries for seen in pool.map(write_and_read, entries * 10))
    assert os.listdir(tmp_path) == ["key.json"]


@pytest.mark.parametrize(("fault", "cause"), [("raise", "probe</b> broke"), ("exit", "SystemExit"), ("nan", "NaN")])
def test_a_crash_is_recorded_and_the_others_go_on(bench, fits, fault, cause):
    done = bench("method=probe", f"method.fault={fault}", "repeats=2")
    assert done.status == 1
    assert [row["status"] == "crashed" for row in done.rows] == [False, False, True] * 2
    assert cause in done.report.results[-1].error
    assert "Traceback" in (done.folder / "errors.log").read_text()
    assert "probe" in done.err
    bench("method=probe", f"method.fault={fault}", "repeats=2")
    assert len(fits()) == 4  # a crash is tried again


def test_a_method_that_kills_its_process_is_a_crash_too(undrawn_bench):
    done = undrawn_bench("-m", "method=probe", "method.fault=die,none")
    assert done.status == 1
    assert [row["status"] for row in done.rows[2:]] == ["crashed", "finished"]
    assert ("exit status" if sys.platform == "win32" else "Killed") in done.rows[2]["error"]


def test_a_study_runs_through_the_store(bench):
    first = bench("+experiment=roots")
    assert first.report.studies[0].finding == "[(2.0, nan), (3.0, nan)]"
    broken = bench("+experiment=roots", "studies.roots.numbers=[4,-1,16]", "method=mean")
    assert broken.status == 1
    assert "root of -1.0: ValueError: negative" in broken.report.studies[0].finding
    assert len(broken.rows) == 2
    assert bench("+experiment=roots", "studies.roots.numbers=[4,9,16]").out.count(": stored") == 3


def test_small_units_spread_over_processes_with_one_thread_each(undrawn_bench, workspace):
    done = undrawn_bench("+experiment=roots", "studies.roots.spread=true", "studies.roots.numbers=[9,1,4]", "threads=2")
    assert done.report.studies[0].finding == "[(3.0, nan), (1.0, nan), (2.0, nan)]"
    workers = [path.name.split() for path in workspace.glob("worker *")]
    assert [threads for *_, threads in workers] == ["1", "1"]
    assert not any(psutil.pid_exists(int(pid)) for _, pid, *_ in workers)

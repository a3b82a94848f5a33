import errno
import shutil
from pathlib import Path

import pytest
from mcbench.bench.execution.output import unique_folder
from mcbench.reports import page


def test_runs_in_the_same_second_get_their_own_folders(tmp_path):
    assert len({unique_folder(tmp_path) for _ in range(5)}) == 5


def test_runs_with_no_output_named_share_a_store(bench, workspace, fits):
    for _ in range(2):
        assert bench("method=probe", output=None).status == 0
    assert len(list(workspace.glob("outputs/*/results.csv"))) == 2
    assert len(fits()) == 1


def test_earlier_results_and_other_files_are_kept(bench, workspace):
    (workspace / "out/figures").mkdir(parents=True)
    (workspace / "out/figures/mine.pdf").write_text("mine")
    bench("method=probe", "method.fault=raise")
    first = (workspace / "out/results.csv").read_text()
    second = bench("method=mean")
    (kept,) = workspace.glob("out/earlier/*/results.csv")
    assert kept.read_text() == first
    assert str(kept.parent.relative_to(workspace)) in second.out
    assert len(second.rows) == 2
    assert not (workspace / "out/errors.log").exists()
    assert (workspace / "out/figures/mine.pdf").read_text() == "mine"


@pytest.mark.parametrize("name", ["results.csv", "config.yaml"])
def test_a_users_file_with_one_of_our_names_is_refused_before_any_fit(bench, workspace, fits, name):
    (workspace / name).write_text("mine")
    done = bench("method=probe", output=".")
    assert (done.status, fits(), (workspace / name).read_text()) == (2, [], "mine")
    assert name in done.err


def test_a_failure_to_draw_leaves_the_last_report_in_place(bench, monkeypatch):
    first = bench("method=probe").rows
    monkeypatch.setattr(page, "render", lambda report, folder: (folder / "no/such/file").touch())
    assert bench("method=mean").rows == first


def test_a_report_is_rebuilt_without_data_code_or_fits(bench, workspace, fits):
    first = bench("method=probe").rows
    for name in ("ratings.csv", "mine/probe.py", "out/report.html", "out/results.csv"):
        (workspace / name).unlink()
    shutil.rmtree(workspace / "out/store")
    rebuilt = bench("task=report")
    assert (rebuilt.status, rebuilt.rows, len(fits())) == (0, first, 1)
    assert (workspace / "out/report.html").exists()
    assert "no report.json" in bench("task=report", output="elsewhere").err


def test_reports_merge_unless_they_disagree(bench):
    bench("method=probe", output="a")
    bench("method=mean", "repeats=2", output="b")
    bench("method=probe", "method.shift=1", output="other_settings")
    bench("method=mean", "dataset.threshold=3", output="other_data")
    merged = bench("task=report", "task.runs=[a,b]")
    assert [row["method"] + row["seed"] for row in merged.rows] == ["mean0", "offsets0", "probe0", "offsets1", "mean1"]
    assert "different results for probe" in bench("task=report", "task.runs=[a,other_settings]").err
    assert "differ in the data" in bench("task=report", "task.runs=[a,other_data]").err


@pytest.mark.parametrize("harm", [shutil.rmtree, lambda hidden: (hidden / "manifest.json").write_text("{")])
def test_a_report_is_rebuilt_without_its_list_of_files(bench, workspace, harm):
    first = bench("method=probe").rows
    harm(workspace / "out/.mcbench")
    rebuilt = bench("task=report")
    assert (rebuilt.status, rebuilt.rows) == (0, first)
    assert {"results.csv", "replay.json"} <= {path.name for path in workspace.glob("out/earlier/*/*")}


def test_a_file_that_another_program_holds_leaves_both_reports_whole(bench, workspace, monkeypatch):
    def files(folder):
        return {path.name: path.read_bytes() for path in folder.glob("*.*") if path.is_file()}

    def as_on_windows(path, target, replace=Path.replace):
        if path == Path("out/results.csv"):
            raise PermissionError(errno.EACCES, "used by another process", str(path))
        return replace(path, target)

    bench("method=probe")
    before = files(workspace / "out")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        done = bench("method=mean")
    (later,) = workspace.glob("out/later/*")
    assert (done.status, files(workspace / "out"), files(later).keys()) == (2, before, before.keys())
    assert all(str(path) in done.err for path in (Path("out/results.csv"), later.relative_to(workspace)))
    assert not list(workspace.glob("out/earlier/*"))
    assert bench("method=mean").status == 0


@pytest.mark.parametrize(
    ("full", "arguments"),
    [("out", []), (".mcbench", []), ("kept", ["store=kept"]), ("out", ["task=top"])],
)
def test_a_folder_that_cannot_be_written_is_refused_before_any_fit(bench, fits, monkeypatch, full, arguments):
    def write_bytes(path, content, write=Path.write_bytes):
        if path.parent.name == full:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    done = bench("method=probe", *arguments)
    assert (done.status, fits()) == (2, [])
    assert f"{full} (No space left on device)" in done.err

"""Repeating a run from its output folder."""

import hashlib
import json
import shutil
import sys

import pytest
from mcbench.bench.cli import run
from mcbench.reports.records import Report
from mcbench.reports.schema import from_json


@pytest.fixture
def replay(workspace, capsys):
    """The status and the section "Replay" of a replay of `out`, in a process that has forgotten the plug-in."""
    path = list(sys.path)

    def replay(*arguments):
        sys.path[:] = path
        sys.modules.pop("probe", None)
        sys.modules.pop("aid", None)
        status = run(["task=replay", f"task.path={workspace / 'out'}", f"output={workspace / 'again'}", *arguments])
        file = workspace / "again/report.json"
        return status, from_json(Report, file.read_bytes()).studies[0] if status < 2 else capsys.readouterr().err

    return replay


def differences(section):
    return {(kind, what): values for kind, what, *values in section.tables[0].rows}


def test_a_run_is_repeated_elsewhere_when_its_plug_in_and_what_that_imports_are_gone(
    bench, replay, workspace, monkeypatch
):
    (workspace / "aids").mkdir()
    (workspace / "aids/aid.py").write_text("SHIFT = 0.25\n")
    (workspace / "aids/unused.py").touch()
    sys.path.append(str(workspace / "aids"))
    probe = workspace / "mine/probe.py"
    probe.write_text(probe.read_text().replace("SHIFT = 0.0", "from aid import SHIFT"))
    first = bench("-m", "methods=[{name:probe,tune:{shift:[0,1]}}]", "seed=0,1")
    recipe = json.loads((first.folder / "replay.json").read_text())["record"]
    assert recipe["plugins"]["plugins/1-mine/probe.py"] == hashlib.sha256(probe.read_bytes()).hexdigest()
    assert [path.name for path in (first.folder / "plugins/2-aids").iterdir()] == ["aid.py"]

    for gone in ("mine", "aids"):
        shutil.rmtree(workspace / gone)
    (workspace / "elsewhere").mkdir()
    monkeypatch.chdir(workspace / "elsewhere")
    before = sorted(first.folder.rglob("*"))
    status, section = replay(f"store={first.folder / 'store'}")
    assert (status, section.tables) == (0, ())
    assert section.finding.endswith("all 6 fits agree. The data, code, versions and machine are the same.")
    assert len(next((workspace / "again").rglob("fits.log")).read_text().splitlines()) == 42  # none came from the store
    assert [path for path in sorted(first.folder.rglob("*")) if "store" not in path.parts] == [
        path for path in before if "store" not in path.parts
    ]


def test_a_replay_says_what_differs(bench, replay, workspace):
    first = bench("method=probe")
    report, kept = workspace / "out/report.json", workspace / "out/plugins/1-mine/probe.py"
    report.write_text(report.read_text().replace('"numpy":"', '"numpy":"0.'))
    (workspace / "ratings.csv").rename(workspace / "moved.csv")
    status, section = replay("dataset.path=moved.csv")
    assert (status, list(differences(section))) == (0, [("version", "numpy")])

    kept.write_text(kept.read_text().replace("SHIFT = 0.0", "SHIFT = 1.0"))
    status, section = replay("dataset.path=moved.csv")
    assert (status, "1 of 3 fits differ" in section.finding) == (1, True)
    assert ("code", "probe.py") in differences(section)
    then, now = map(float, differences(section)["result", "probe on ratings.csv, seed 0: rmse"])
    assert then == pytest.approx(first.report.results[-1].metrics["rmse"]) != now

    (workspace / "ratings.csv").write_text((workspace / "moved.csv").read_text() + "new,i1,5\n")
    status, section = replay("--config-dir", "mine")
    assert {kind for kind, _ in differences(section)} == {"data", "version", "result"}


def test_a_study_is_repeated_and_its_tables_are_compared(bench, replay, workspace):
    probe = workspace / "mine/probe.py"
    table = 'tables=[Table(title="T", columns=["x", "Seconds"], rows=[[roots[0][0], time.time()]])]'
    probe.write_text(
        probe.read_text().replace("import Study", "import Study, Table").replace("str(roots)", f'"", {table}')
    )
    bench("experiment=roots")
    assert replay()[0] == 0
    probe.write_text(probe.read_text().replace("**0.5", "**1.0"))
    status, section = replay("--config-dir", "mine")
    assert (status, differences(section)["study", "T, row 1: x"]) == (1, ["2", "4"])


def test_copies_inside_the_plug_ins_own_folder_do_not_change_its_key(bench, fits):
    for _ in range(2):
        done = bench("method=probe", output="mine/out")
    assert (len(fits()), len(list((done.folder / "plugins").rglob("*.py")))) == (1, 1)


def test_what_cannot_be_replayed_is_refused(bench, replay, workspace):
    assert "has no replay.json" in replay()[1]
    bench("method=mean")
    assert "repeats has no effect" in replay("repeats=2")[1]
    assert "that run has 0" in replay("dataset.test_path=test.csv")[1]
    assert "an output folder of its own" in replay("output=out")[1]
    (workspace / "out/replay.json").write_text("{")
    assert "not a stored Recipe" in replay()[1]


def test_the_output_keeps_what_the_plug_in_needs_and_none_of_its_neighbours(bench, workspace):
    needed = {
        "lab/__init__.py": "import importlib\nimportlib.import_module('lab.' + 'loaded')",
        "lab/loaded.py": "",
        "lab/ours.py": "from probe import Probe\ndef later():\n    from .deep import lazy\n    return 'lab/fit.R'",
        "lab/deep/lazy.py": "from .. import sibling\nimport yaml",
        "lab/sibling.py": "",
        "lab/fit.R": "source('tools.R')",
        "tools.R": "",
    }
    others = {"lab/idea.py": "", "lab/deep/plan.py": "", "lab/ours.R": "", "private.py": "import jinja2"}
    for name, text in (needed | others).items():
        (workspace / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / "mine" / name).write_text(text)
    (workspace / "mine/method/ours.yaml").write_text("_target_: lab.ours.Probe\n")
    folder = bench("method=ours").folder
    for name in ("lab", "lab.loaded", "lab.ours"):
        del sys.modules[name]
    recipe = json.loads((folder / "replay.json").read_text())["record"]
    kept = {path.relative_to(folder).as_posix() for path in folder.glob("plugins/**/*") if path.is_file()}
    assert kept == recipe["plugins"].keys() == {f"plugins/1-mine/{name}" for name in (*needed, "probe.py")}
    assert {"pyyaml", "jinja2"} & recipe["libraries"].keys() == {"pyyaml"}

"""What a process loads, which is most of what a short command takes; and a console that lacks most letters."""

import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from mcbench.bench.cli import run
from mcbench.bench.execution import display
from mcbench.bench.execution.store import Store
from mcbench.bench.studies.speed import waits_top
from mcbench.bench.studies.speed.race import Conditions
from mcbench.datasets.synthetic import Synthetic

SCIPY = {"scipy.linalg", "scipy.sparse", "scipy.special"}
PLOTTING = {"matplotlib", "seaborn", "jinja2"}
RARE = {"sklearn", "duckdb", "pooch", "h5py", "joblib"}
COMMAND = "from mcbench.bench.cli import run; assert run(sys.argv[1:]) == 0"


def loaded_by(code, *arguments):
    command = [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)", *arguments]
    return set(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split())


def test_the_library_loads_its_compiler_at_the_first_name_and_nothing_for_files_or_figures():
    code = "import mcbench.methods as m; assert 'numpy' not in sys.modules; m.Bayes, m.LocalMax"
    assert not loaded_by(code) & {*SCIPY, *PLOTTING, *RARE, "pandas", "pyarrow", "hydra"}


def test_ranking_with_a_saved_model_loads_nothing_that_it_does_not_use(bench):
    assert bench("task=fit", "method=offsets", output="model").status == 0
    assert bench("task=top", "task.model=model", "datasets=[]").status == 0  # compiling would load SciPy
    loaded = loaded_by(COMMAND, "task=top", "task.model=model", "output=out")
    assert "numba" in loaded
    assert not loaded & {*SCIPY, *PLOTTING, *RARE, "pandas", "rich", "mcbench.methods.estimators"}


@pytest.mark.parametrize("task", ["compare", "top"])
def test_a_console_in_cp1252_stops_no_run(bench, monkeypatch, task):
    ratings = Path("ratings.csv").read_text().replace("user,item,rating", "用户,товар,ocena ł")
    Path("оценки.csv").write_text(ratings, encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    done = bench(f"task={task}", "method=offsets", "dataset=file", "dataset.path=оценки.csv")
    assert done.status == 0, done.err
    assert b"\\u043e" in console.buffer.getvalue()


def test_the_speed_study_times_a_process_that_ranks(tmp_path, monkeypatch):
    def in_this_process(command, **_):
        statuses.extend([run(command[3:])] if command[1:3] == ["-m", "bench"] else [])

    statuses = []
    monkeypatch.setattr(waits_top, "subprocess", SimpleNamespace(run=in_this_process))
    monkeypatch.setattr(waits_top, "load", lambda _: Synthetic(rows=30, cols=20, size=400).read().observations)
    found = waits_top.top(Conditions(store=Store(tmp_path), threads=1, repeats=1), dataset="")
    assert (statuses, found.measurements[1].target) == ([0, 0], "at most 3")


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
@pytest.mark.parametrize("show", [lambda: run(["--help"]), lambda: display._console().print("a table") or 0])
def test_a_reader_that_has_left_is_no_error(show, monkeypatch, capsys):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert show() == 0
    assert not capsys.readouterr().err

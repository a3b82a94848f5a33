"""The tutorial's commands, on less data."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from mcbench.bench.cli import run
from mcbench.bench.execution.workers import Worker
from mcbench.reports import page
from mcbench.reports.figures.drawing import Drawing
from mcbench.reports.records import Report
from mcbench.reports.schema import from_json

DOCS = Path(__file__).parents[2] / "docs"
TEXT = (DOCS / "tutorial.md").read_text(encoding="utf-8")

FEW = "budget=2 method.sweeps=3 method.holdout=0.5 threads=1"
SMALLER = {
    "task=check": "method.budget=2 method.sweeps=3",
    "experiment=paper": f"{FEW} repeats=1 datasets=[{{name:file,path:ratings.csv,label:Stars}}]",
    "experiment=sizes": f"{FEW} repeats=1 dataset.rows=30 dataset.cols=20 -m dataset.size=200,400",
    "experiment=minimax": f"{FEW} repeats=3 studies.minimax={{rows:10,cols:10,ranks:[1,2,4],sizes:[30,40,50]}}",
    "experiment=phase": "repeats=1 threads=1 studies.phase={rows:30,cols:30,rank:2,conditions:[2],oversampling:[1,5]}",
    "task=replay": "",
}


def test_the_tutorial_shows_its_files_as_they_are():
    files = [*DOCS.glob("tutorial/*.py"), *DOCS.glob("tutorial/*/*.yaml")]
    assert [file.read_text(encoding="utf-8") in TEXT for file in files] == [True] * 4


@pytest.mark.usefixtures("workspace")
def test_its_commands_give_the_files_that_it_names(monkeypatch, request):
    request.addfinalizer(lambda: sys.modules.pop("als", None))
    monkeypatch.setattr(Worker, "run", lambda self, item: item.run())
    blank = Drawing(facets=(), keys=(), left_out=0, shifted=False)  # tests/reports judges the drawing, which is slow
    monkeypatch.setattr(page, "draw", lambda plot, looks, pdf, width: pdf.touch() or blank)
    shutil.copytree(DOCS / "tutorial", "docs/tutorial")
    commands = [shlex.split(line.replace("\\\n", "")) for line in re.findall(r"```sh\n(.*?)\n```", TEXT, re.DOTALL)]
    for command, (step, smaller) in zip(commands, SMALLER.items(), strict=True):
        assert (command[:3], step in command) == (["python", "-m", "bench"], True)
        if step == "task=replay":
            shutil.rmtree("docs")
            del sys.modules["als"]
        by_key = {argument.partition("=")[0]: argument for argument in [*command[3:], *smaller.split()]}
        assert run(list(by_key.values())) == 0, command

    named = re.findall(r"`(outputs/\S+)`", TEXT)
    assert [Path(name).is_file() for name in named] == [True] * 5
    assert "Our ALS &" in Path("outputs/paper/tables/main.tex").read_text()
    phase = from_json(Report, Path("outputs/phase/report.json").read_bytes())
    assert [result.metrics["true_mse"] < 1e-10 for result in phase.results] == [False, True]

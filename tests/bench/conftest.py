import csv
import json
import pickle
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hydra._internal.core_plugins.importlib_resources_config_source import ImportlibResourcesConfigSource
from mcbench.bench.cli import run
from mcbench.bench.execution.workers import Worker
from mcbench.reports import page
from mcbench.reports.records import Report
from mcbench.reports.schema import from_json

PROBE = '''
import json, os, sys, time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import threadpoolctl

from mcbench.bench.comparison.contest import Case
from mcbench.reports.studies import Study

SHIFT = 0.0


@dataclass(frozen=True)
class Constant:
    value: float

    def predict(self, rows, cols):
        return np.full(len(rows), self.value)


@dataclass(frozen=True, kw_only=True)
class Probe:
    """Predicts the mean plus `shift`, notes each fit in fits.log, and misbehaves on request."""

    shift: float = 0.0
    fault: str = ""
    seed: int = 0
    threads: int | None = None
    binary = False

    def unavailable(self):
        return "its library is not installed" if self.fault == "absent" else None

    def warm_up(self):
        time.sleep(0.3 if self.fault == "cold" else 0)

    def fit(self, train):
        print("fitting")
        blas = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
        note = dict(seed=self.seed, threads=self.threads, blas=blas, pid=os.getpid(), train=train.fingerprint())
        note["node"] = os.environ.get("PROBE_NODE")
        with open(Path(__file__).with_name("fits.log"), "a") as log:
            print(json.dumps(note), file=log)
        if self.fault == "raise":
            raise RuntimeError("the <b>probe</b> broke")
        if self.fault == "exit":
            sys.exit(0)
        if self.fault == "die":
            psutil.Process().kill()
        while self.seed == 2 and Path(__file__).with_name("hang").exists():
            time.sleep(0.05)
        return Constant(np.nan if self.fault == "nan" else train.values.mean() + self.shift + SHIFT)


@dataclass(frozen=True, kw_only=True)
class Root:
    number: float

    @property
    def label(self):
        return f"root of {self.number}"

    def run(self, threads: int) -> tuple[float, float]:
        if self.number < 0:
            raise ValueError("negative")
        if self.number == 13:
            psutil.Process().kill()
        Path(f"worker {os.getpid()} with {threads}").touch()
        return self.number**0.5, float("nan")


@dataclass(frozen=True, kw_only=True)
class Roots:
    numbers: tuple[float, ...]
    spread: bool = False

    def run(self, context):
        roots = context.run([Root(number=n) for n in self.numbers], spread=self.spread)
        return [Study(title="Roots", finding=str(roots))]


@dataclass(frozen=True, kw_only=True)
class Sizes:
    sizes: tuple[int, ...] = (100, 200)

    def judge(self, contest):
        small = contest.catalog("dataset", "synthetic").with_options({"rows": 20, "cols": 20})
        seeds = range(contest.seed, contest.seed + (contest.repeats or 2))
        cases = [
            Case(source=small.with_options({"size": size}), methods=contest.methods, seeds=seeds, swept={"size": size})
            for size in self.sizes
        ]
        seen = [[[(r.label, r.n_train) for r in seeds] for seeds in case] for case in contest.evaluate(cases)]
        return [Study(title="Sizes", finding=json.dumps(seen))]
'''

ROOTS = """# @package _global_
methods: []
studies:
  roots: {_target_: probe.Roots, numbers: [4, 9]}
"""


@dataclass
class Run:
    status: int
    out: str
    err: str
    folder: Path

    @property
    def rows(self):
        with open(self.folder / "results.csv", encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    @property
    def report(self):
        return from_json(Report, (self.folder / "report.json").read_bytes())

    @property
    def scores(self):
        return {(result.dataset, result.label, result.seed): result.metrics for result in self.report.results}


@pytest.fixture(scope="session", autouse=True)
def installed_configs_are_parsed_once():
    """Parsing Hydra's own files and ours again is most of a short command's time. Users' folders are read afresh."""
    load, loaded = ImportlibResourcesConfigSource.load_config, {}

    def load_config(self, config_path):
        if (key := (self.provider, self.path, config_path)) not in loaded:
            loaded[key] = pickle.dumps(load(self, config_path))
        return pickle.loads(loaded[key])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ImportlibResourcesConfigSource, "load_config", load_config)
        yield


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty working folder, but for ratings.csv and the plug-in folder `mine`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MCBENCH_DATA", str(tmp_path / "no data"))
    monkeypatch.setenv("MCBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    rng = np.random.default_rng(0)
    stars = np.clip(np.round(3 + rng.normal(size=(30, 1)) * rng.normal(size=20) + rng.normal(size=20)), 1, 5)
    lines = [f"u{row},i{col},{stars[row, col]:g}" for row, col in np.argwhere(rng.random(stars.shape) < 0.7)]
    (tmp_path / "ratings.csv").write_text("\n".join(["user,item,rating", *lines]) + "\n")
    for name, text in {
        "probe.py": PROBE,
        "method/probe.yaml": "# A constant that keeps a log\n_target_: probe.Probe\n",
        "method/absent.yaml": "_target_: probe.Probe\nfault: absent\n",
        "experiment/roots.yaml": ROOTS,
        "experiment/sizes.yaml": "# @package _global_\nmethods: [mean]\nstudies: {sizes: {_target_: probe.Sizes}}\n",
    }.items():
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / name).write_text(text)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python misses an edit of equal length within a second
    yield tmp_path
    sys.modules.pop("probe", None)


@pytest.fixture
def real_bench(workspace, capsys):
    """The command line in this process, on ratings.csv, without top-10 lists and into `out`, unless told otherwise."""

    def bench(*arguments, output="out"):
        given = {argument.lstrip("+").partition("=")[0] for argument in arguments}
        only_studies = ("experiment" in given and not given & {"method", "methods"}) or "experiment=sizes" in arguments
        reads_none = only_studies or {"task=report", "task=check", "task=replay"} & set(arguments)
        data = [] if reads_none or given & {"dataset", "datasets"} else ["dataset=file", "dataset.path=ratings.csv"]
        data += [] if reads_none or given & {"task", "ranking"} or "datasets=[]" in arguments else ["ranking=false"]
        status = run(["--config-dir", "mine", *data, *([f"output={output}"] if output else []), *arguments])
        return Run(status, *capsys.readouterr(), workspace / (output or ""))

    return bench


@pytest.fixture
def undrawn_bench(real_bench, monkeypatch):
    """The same with no figures, which take seconds."""
    monkeypatch.setattr(page, "render", lambda report, folder: "<p>not drawn</p>")
    return real_bench


@pytest.fixture
def bench(undrawn_bench, monkeypatch):
    """The same with no child process either, which takes a second to start."""
    monkeypatch.setattr(Worker, "run", lambda self, item: item.run())
    return undrawn_bench


@pytest.fixture
def fits(workspace):
    """The notes that the probe has made so far, one for each fit."""
    log = workspace / "mine" / "fits.log"
    return lambda: [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

"""Sweeps, and the size of a plan."""

import time

import pytest
from mcbench.bench.cli.composer import Composer
from mcbench.bench.comparison.plan import Plan

SMALL = "datasets: [{name: synthetic, rows: 12, cols: 10, size: 80, label: Small}]"


@pytest.fixture
def experiment(workspace):
    return lambda *lines: (workspace / "mine/experiment/e.yaml").write_text("\n".join(["# @package _global_", *lines]))


def test_an_experiments_sweep_equals_a_multirun_and_its_keys_are_columns(bench, experiment):
    experiment(SMALL, "methods: [probe]", "sweep: {dataset.size: [40, 60], method: {shift: [0, 0.5]}}")
    done = bench("experiment=e")
    rows, report = done.rows, done.report
    assert [(row["dataset.size"], row["method.shift"], row["method"]) for row in rows] == [
        (size, *rest)
        for size in ("40", "60")
        for rest in [("", "mean"), ("", "offsets"), ("0", "probe"), ("0.5", "probe")]
    ]
    assert [(data.name, data.family, data.title) for data in report.datasets] == [
        (f"synthetic (size={size})", "synthetic", "Small") for size in (40, 60)
    ]
    experiment(SMALL, "methods: [probe]")
    assert bench("experiment=e", "-m", "dataset.size=40,60", "method.shift=0,0.5").rows == rows


def test_a_typed_key_takes_the_place_of_its_sweep_and_text_is_swept_as_it_is(bench, experiment, workspace):
    (workspace / "b, [2].csv").write_text((workspace / "ratings.csv").read_text())
    sweep = "{dataset.path: [ratings.csv, 'b, [2].csv'], method: [mean, probe], seed: [1, 2]}"
    experiment("datasets: [file]", f"sweep: {sweep}")
    report = bench("experiment=e", "seed=5").report
    assert [(r.swept, r.seed) for r in report.results if r.method == "probe"] == [
        ({"dataset.path": path}, 5) for path in ("ratings.csv", "b, [2].csv")
    ]


def test_methods_and_data_sets_keep_the_order_in_which_they_are_listed(bench):
    entries = [f"{{name:synthetic,rows:12,cols:10,size:{size}}}" for size in (60, 40)]
    report = bench("methods=[probe,offsets,mean]", f"datasets=[{','.join(entries)}]").report
    assert [result.method for result in report.results] == ["probe", "offsets", "mean"] * 2
    assert [(data.n_observations, data.family) for data in report.datasets] == [(60, ""), (40, "")]


@pytest.mark.parametrize(
    ("sweep", "arguments", "words"),
    [
        ("[1, 2]", "", "sweep"),
        ("{seed: 3}", "", "needs a list of values for seed"),
        ("{seed: []}", "", "needs a list of values for seed"),
        ("{size: [3]}", "", "unknown key 'size'"),
        ("{dataset.sise: [3]}", "", "did you mean size"),
        ("{dataset.skew: [1, 2]}", "", "dataset.skew has no effect"),
        ("{output: [a, b]}", "", "output cannot be swept"),
        ("{}", "sweep.seed=[1,2]", "sweep is for an experiment's file"),
        ("{}", "-m seed=range(0,1000000000)", "more than the 10,000 points"),
        ("{}", "-m seed=range(0,200) repeats=range(1,200)", "39,800 points"),
        ("{}", "repeats=1000000000", "a run takes 1,000,000"),
        ("{}", "dataset.split=kfold dataset.folds=100000", "80 distinct observations cannot be split"),
        ("{}", "hydra/launcher=joblib hydra.launcher.n_jobs=0", "n_jobs must be"),
    ],
)
def test_a_faulty_or_endless_sweep_is_refused(bench, experiment, sweep, arguments, words):
    experiment(SMALL, f"sweep: {sweep}")
    done = bench("experiment=e", *arguments.split())
    assert (done.status, words in done.err, done.folder.exists()) == (2, True, False), done.err


def test_planning_takes_time_in_proportion_to_the_fits():
    composer = Composer(())
    settings = composer.settings(composer.compose(["dataset=synthetic", "method=trace", "repeats=5000"]), {})
    plan, started = Plan(composer.lookup), time.process_time()
    plan.add(settings)
    assert len(plan.schedule) == 15_000
    assert time.process_time() - started < 5  # about 0.1 s, and minutes if each fit is compared with each other

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml
from mcbench.bench.cli import run


def test_a_run_writes_results_config_provenance_and_report(real_bench):
    done = real_bench("+method=trace", "method.rank=2", "seed=3")
    assert done.status == 0, done.err
    assert [row["method"] for row in done.rows] == ["mean", "offsets", "trace"]
    contract = {"dataset", "method", "seed", "status", "n_train", "n_test", "n_unseen", "fit_seconds", "rmse", "mae"}
    assert contract <= set(done.rows[0])
    mean, offsets, trace = (float(row["rmse"]) for row in done.rows)
    assert trace < offsets < mean
    assert "30 x 20" in done.out
    assert "[3/3] trace" in done.out
    assert "<svg" in (page := (done.folder / "report.html").read_text(encoding="utf-8")) or "data:image" in page
    assert done.report.results[-1].trials

    (data,) = yaml.safe_load((done.folder / "config.yaml").read_text())["datasets"].values()
    assert (data["methods"][-1]["trace"]["rank"], data["methods"][-1]["trace"]["tol"]) == (2, 1e-3)
    provenance = json.loads((done.folder / "provenance.json").read_text())
    assert provenance["runs"][0]["seeds"] == [3]
    assert {"numba", "numpy", "python"} <= set(provenance["runs"][0]["versions"])
    assert list(provenance["data_fingerprints"].values()) == [done.report.datasets[0].fingerprint]


def test_a_plus_makes_no_difference(bench):
    plain = bench("method=probe", "method.shift=1", output="a")
    plus = bench("+method=probe", "+method.shift=1", output="b")
    assert plain.scores == plus.scores != bench("method=probe").scores


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("method=localmx", ["localmx", "did you mean localmax", "smoothed"]),
        ("-m method=trace,mx", ["'mx'", "did you mean max"]),
        ("methods=[trace,mx]", ["'mx'", "weighted"]),
        ("dataset=movielen", ["movielen", "insteval"]),
        ("dataset=ratings.csv", ["dataset=file dataset.path="]),
        ("methods=[trace,own]", ["--config-dir"]),
        ("--config-dir mine/method", ["the folder above"]),
        ("threshold=4", ["dataset.threshold"]),
        ("+experiment=quik", ["quick", "full"]),
        ("task=reprot", ["report"]),
        ("+method=localmax +method.typo=1", ["typo", "zeta"]),
        ("method=localmax method.zeat=1", ["did you mean zeta"]),
        ("method.zeat=1", ["did you mean zeta"]),
        ("method=trace method.zeta=0.1", ["zeta", "penalty"]),
        ("method=trace method.rank=many", ["rank", "many", "auto"]),
        ("method=trace method.rank=true", ["method.rank", "True"]),
        ("method=trace method.penalty=-1", ["penalty", "-1"]),
        ("method=trace method.loss=square", ["square", "absolute"]),
        ("dataset.thresold=4", ["did you mean threshold"]),
        ("dataset.split=folds", ["kfold"]),
        ("+sede=1", ["did you mean seed"]),
        ("metod.rank=1", ["did you mean method"]),
        ("seed=one", ["seed", "a whole number", "'one'"]),
        ("repeats=0", ["repeats", "at least 1"]),
        ("localmax", ["key=value"]),
        ("method=trace,max", ["--multirun"]),
        ("method=trace method=max", ["twice"]),
        ("method.rank=[1", ["cannot read"]),
        ("--multiruns", ["--multiruns"]),
        ("output=ratings.csv", ["is a file"]),
        ("dataset=file", ["path"]),
        ("dataset=file dataset.path=nowhere.csv", ["nowhere.csv"]),
        ("datasets=[] dataset.path=ratings.csv", ["dataset=file"]),
        ("method=onebit_max", ["dataset.threshold"]),
        ("method=absent", ["not installed"]),
        ("method=probe method._target_=probe.Prob", ["cannot import probe.Prob"]),
        ("experiment=roots studies.roots.number=[1]", ["did you mean numbers"]),
        ("experiment=roots studies.root.numbers=[1]", ["did you mean roots"]),
        ("experiment=roots dataset=insteval", ["do nothing", "studies.roots.OPTION"]),
        ("hydra/launcher=joblb", ["joblb", "basic"]),
        ("hydra/launcher=joblib +hydra.launcher.njobs=2", ["did you mean n_jobs"]),
        ("hydra.run.dir=there", ["output="]),
        ("-m seed=interval(0,1)", ["range(a,b)"]),
        ("-m seed=range(0,0)", ["empty"]),
        ("-m threads=1,2", ["threads cannot be swept"]),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(bench, workspace, arguments, words):
    done = bench(*arguments.split())
    assert done.status == 2
    assert len(done.err.splitlines()) == 1
    assert [word for word in words if word not in done.err] == [], done.err
    assert sorted(path.name for path in workspace.iterdir()) == ["mine", "ratings.csv"]


@pytest.mark.parametrize("name", ["a, b (é)=[1]", "${seed} it's 100%" + " \\ x" * (os.name != "nt"), "007"])
def test_paths_are_taken_as_typed_even_in_a_sweep(bench, workspace, name):
    shutil.copy("ratings.csv", f"{name}.csv")
    done = bench("-m", "method=mean", "seed=0,1", "dataset=file", f"dataset.path={name}.csv", output=name)
    assert done.status == 0, done.err
    assert len(done.rows) == 4


def test_help_lists_the_choices_without_loading_the_solver(workspace):
    script = "import sys; from mcbench.bench.cli import run; run(['--help', '-cd', 'mine']); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"localmax", "onebit_max", "movielens", "quick", "probe", "repeats:"} <= set(words)
    assert not {"numba", "pandas", "matplotlib"} & set(words)


def test_help_and_cfg_show_a_method(capsys):
    assert run(["method=localmax", "--help"]) == 0
    assert "method.zeta: null" in capsys.readouterr().out
    assert run(["method=localmax", "method.rank=7", "--cfg", "job"]) == 0
    assert yaml.safe_load(capsys.readouterr().out)["method"]["rank"] == 7


def test_a_sweep_makes_one_report_with_its_variants_apart(bench, fits):
    done = bench("-m", "method=probe", "method.shift=0,1", "seed=0,1")
    labels = ["mean", "offsets", "probe (shift=0)", "probe (shift=1)"]
    assert sorted((r.label, r.seed) for r in done.report.results) == [(x, seed) for x in labels for seed in (0, 1)]
    assert len({fit["train"] for fit in fits()}) == len({(fit["train"], fit["seed"]) for fit in fits()}) == 2


def test_a_sweep_over_data_keeps_the_data_sets_apart(bench):
    done = bench("-m", "method=mean", "dataset.test_fraction=0.1,0.5")
    sizes = {row["dataset"].partition(" ")[2]: int(row["n_test"]) for row in done.rows}
    assert sizes["(test_fraction=0.5)"] == pytest.approx(5 * sizes["(test_fraction=0.1)"], abs=3)


def test_every_fold_is_run(bench):
    done = bench("method=mean", "dataset.split=kfold", "dataset.folds=3")
    assert sum(r.n_test for r in done.report.results if r.method == "mean") == done.report.datasets[0].n_observations


def test_with_no_method_named_the_applicable_ones_are_compared(bench):
    norms = ["mean", "offsets", "trace", "weighted", "smoothed", "max", "localmax", "adaptive"]
    shared = ("method.rank=2", "method.penalty=5", "method.zeta=0.5", "method.tau=0.1", "method.tol=0.01")
    ratings = bench(*shared, "method.steps=16")
    assert ratings.status == 0, ratings.out
    assert [row["method"] for row in ratings.rows] == [*norms, "lowrank", "bayes"]

    labels = bench("methods=[trace,onebit_max,probe]", "method.rank=2", "method.radius=1", "dataset.threshold=4")
    assert [row["method"] for row in labels.rows] == ["mean", "offsets", "trace", "onebit_max"]
    for result in labels.report.results:
        assert set(result.metrics) == {"accuracy", "log_loss", "auc"}
        assert result.calibration


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("method=mean", "movielens"), ("method=mean method.loss=logistic", "movielens_binary")],
)
def test_default_data_suits_the_method(bench, arguments, expected):
    assert {row["dataset"] for row in bench("datasets=[]", *arguments.split()).rows} == {expected}


def test_a_one_bit_method_picks_labels(bench):
    done = bench("datasets=[]", "method=onebit_max", "method.radius=1", "method.rank=2", "method.tol=0.1")
    assert {row["dataset"] for row in done.rows} == {"movielens_binary"}


@pytest.mark.parametrize("loss", ["squared", "absolute", "logistic", "probit", "hinge"])
@pytest.mark.parametrize("form", ["penalty=20", "radius=1"])
def test_any_loss_as_a_penalty_or_a_radius(bench, loss, form):
    labels = [] if loss in ("squared", "absolute") else ["dataset.threshold=4"]
    done = bench("method=weighted", f"method.loss={loss}", f"method.{form}", "method.rank=2", *labels)
    assert done.status == 0, done.out
    result = done.report.results[-1]
    assert result.params[form.partition("=")[0]] == float(form.partition("=")[2])
    assert ("log_loss" in result.metrics) == (loss in ("logistic", "probit"))


def test_a_regression_on_labels_is_cut_halfway(bench):
    scores = {r.method: r.metrics for r in bench("method=probe", "dataset.threshold=4").report.results}
    assert scores["probe"]["accuracy"] == scores["mean"]["accuracy"] > 0.5
    assert "log_loss" not in scores["probe"]


def test_what_cannot_run_is_skipped_by_name(bench, workspace):
    (workspace / "mine/dataset").mkdir()
    for name in ("ratings", "gone"):
        (workspace / f"mine/dataset/{name}.yaml").write_text(f"defaults: [file, _self_]\npath: {name}.csv\n")
    arguments = ("datasets=[gone,ratings]", "methods=[absent,probe]")
    assert bench(*arguments).status == 2
    done = bench(*arguments, "skip_missing=true")
    assert done.status == 0, done.err
    assert [row["method"] for row in done.rows] == ["mean", "offsets", "probe"]
    assert done.report.studies[0].finding == "Not run: data set gone; method absent."


def test_compile_time_is_kept_out_of_fit_time(bench):
    result = bench("method=probe", "method.fault=cold").report.results[-1]
    assert result.compile_seconds >= 0.3


def test_a_plug_in_cannot_hide_behind_a_built_in_name(bench, workspace):
    (workspace / "mine/method/probe.yaml").rename(workspace / "mine/method/trace.yaml")
    assert "built-in method" in bench("method=trace").err


def test_names_in_a_list_need_no_quotes_and_other_advice_on_quotes_works_when_pasted(bench, capsys):
    assert run(["dataset=file", "dataset.ignore=[Size (B),Cost (USD)]", "--cfg", "job"]) == 0
    assert yaml.safe_load(capsys.readouterr().out)["dataset"]["ignore"] == ["Size (B)", "Cost (USD)"]
    advice = bench("method=probe", "method.fault=it's (odd)").err.partition("write ")[2]
    assert bench("method=probe", *shlex.split(advice)).report.results[-1].settings["fault"] == "it's (odd)"


def test_data_of_one_value_gets_one_refusal(bench, workspace, fits):
    (workspace / "ratings.csv").write_text("user,item,rating\n" + "".join(f"u{n // 7},i{n % 7},1\n" for n in range(70)))
    done = bench("methods=[probe,onebit_max]")
    assert (done.status, fits(), done.err.count("\n")) == (2, [], 1)

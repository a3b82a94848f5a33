"""A report compares like with like, and its labels say what was run."""

import json

import pytest
from mcbench.datasets.synthetic import Synthetic
from mcbench.reports.comparison import compare

SMALL = ("dataset=synthetic", "dataset.rows=20", "dataset.cols=20", "dataset.size=200")


def trained_on(draw, seed, **options):
    return Synthetic(rows=20, cols=20, size=200, seed=draw, **options).load().split(seed).train.fingerprint()


def test_each_repeat_draws_synthetic_data_afresh(bench, fits):
    done = bench(*SMALL, "method=probe", "repeats=5")
    assert [fit["train"] for fit in fits()] == [trained_on(seed, seed) for seed in range(5)]
    assert compare(done.report)[0].basis == "independent"
    bench(*SMALL, "method=probe", "seed=5", output="more")
    assert compare(bench("task=report", "task.runs=[out,more]").report)[0].seeds == tuple(range(6))


def test_a_given_seed_fixes_synthetic_data(bench, fits):
    done = bench(*SMALL, "method=probe", "repeats=2", "dataset.seed=0")
    assert [fit["train"] for fit in fits()] == [trained_on(0, 0), trained_on(0, 1)]
    assert done.report.datasets[0].resampling == "overlapping"
    bench(*SMALL, "method=probe", "seed=2", output="drawn")
    assert "differ in the data" in bench("task=report", "task.runs=[out,drawn]").err


def test_the_folds_of_synthetic_data_share_a_draw(bench, fits):
    done = bench(*SMALL, "method=probe", "repeats=3", "dataset.split=kfold", "dataset.folds=2")
    assert [fit["train"] for fit in fits()] == [trained_on(s // 2, s, split="kfold", folds=2) for s in range(3)]
    assert done.report.datasets[0].resampling == "overlapping"


def test_a_shared_option_shows_in_the_label_of_each_method_that_takes_it(bench):
    done = bench("methods=[trace,probe]", "method.rank=2", "method.penalty=5")
    assert [r.label for r in done.report.results] == ["mean", "offsets", "trace (rank=2, penalty=5)", "probe"]


def test_other_settings_or_code_on_other_seeds_are_not_merged_into_one_row(bench, workspace):
    bench("method=probe", "threads=1", output="first")
    bench("method=probe", "seed=1", "threads=2", output="same")
    bench("method=probe", "seed=1", "method.shift=1", output="shifted")
    with open("mine/probe.py", "a") as file:
        print("EDITED = True", file=file)
    bench("method=probe", "seed=1", output="edited")
    bench("method=probe", "repeats=2", output="both")
    assert len(bench("task=report", "task.runs=[first,same]").rows) == 6
    assert "they differ in shift" in bench("task=report", "task.runs=[first,shifted]").err
    assert "its code changed" in bench("task=report", "task.runs=[first,edited]").err
    assert len(bench("task=report", "task.runs=[first,both]").rows) == 6


@pytest.mark.parametrize(("shift", "status"), [(0, 0), (1, 2)])
def test_reports_that_record_no_settings_are_checked_by_their_configuration(bench, workspace, shift, status):
    bench("method=probe", output="old")
    bench("method=probe", "seed=1", f"method.shift={shift}", output="new")
    stored = json.loads((workspace / "old/report.json").read_text())
    del stored["record"]["datasets"][0]["split_fingerprint"]
    for result in stored["record"]["results"]:
        del result["settings"], result["code"]
    (workspace / "old/report.json").write_text(json.dumps(stored))
    assert bench("task=report", "task.runs=[old,new]").status == status

"""A report compares like with like, and its labels say what was run."""

import json

import pytest
from mcbench.bench.comparison.merging import merge
from mcbench.datasets.synthetic import Synthetic
from mcbench.methods import InputError
from mcbench.reports.comparison import compare
from mcbench.reports.records import DataSummary, Report, Result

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


def test_a_test_file_is_one_fixed_split_of_data_with_its_true_shape(bench, workspace):
    header, *lines = (workspace / "ratings.csv").read_text().splitlines()
    (workspace / "ratings.csv").write_text("\n".join([header, *lines[::2]]))
    (workspace / "test.csv").write_text("\n".join([header, *lines[1::2]]))
    (data,) = bench("method=mean", "dataset.test_path=test.csv").report.datasets
    assert (data.n_rows, data.n_cols, data.n_observations, data.resampling) == (30, 20, len(lines), "fixed")


def test_each_study_of_a_sweep_gets_its_own_seed(bench):
    with open("mine/probe.py", "a") as file:
        print("Roots.run = lambda self, context: [Study(title='', finding=str(context.seed))]", file=file)
    assert [study.finding for study in bench("-m", "experiment=roots", "seed=3,5").report.studies] == ["3", "5"]


def test_a_merge_prefers_a_result_to_a_crash_and_refuses_two_scores_for_one_seed():
    def report(status, **metrics):
        data = DataSummary(name="d", n_rows=1, n_cols=1, n_observations=1)
        return Report(
            datasets=[data], results=[Result(dataset="d", method="m", seed=0, status=status, metrics=metrics)]
        )

    good, crash = report("finished", rmse=1), report("crashed")
    for reports in ([good, crash], [crash, good]):
        assert merge(reports).results == good.results
    with pytest.raises(InputError, match="different results for m on d, seed 0"):
        merge([good, report("finished", rmse=1.001)])

"""Each number stands under its own heading."""

import math
from dataclasses import replace

import numpy as np
import pytest
from mcbench.reports import tables
from mcbench.reports.answer import tally
from mcbench.reports.comparison import compare
from mcbench.reports.records import Result
from mcbench.reports.statistics import holm
from mcbench.reports.studies import Study, Verdict
from scipy import stats

LEVELS = {"localmax": 0.868, "max": 0.875, "offsets": 0.885, "mean": 1.05}


def by_heading(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


@pytest.fixture(scope="module")
def report(report_of):
    """Independent draws, for which SciPy's plain t test is the reference."""
    return report_of(LEVELS, range(5), resampling="independent")


def column(report, method, read=lambda result: result.metrics["rmse"]):
    return np.array([read(result) for result in report.results if result.method == method])


def margin(values):
    return stats.ttest_1samp(values, 0).confidence_interval().high - values.mean()


def test_results_keep_to_their_columns_whatever_the_other_rows_have():
    names = "seed n_train n_test n_unseen fit_seconds predict_seconds compile_seconds objective gap passes rank"
    names += " final_seconds"
    numbers = {name: number for number, name in enumerate(names.split())}
    texts = {name: name for name in ("dataset", "method", "status", "variant", "error")}
    first = Result(**texts, **numbers, metrics={"rmse": 20, "mae": 21}, params={"b": 22, "a": 23})
    second = replace(first, metrics={"auc": 30, "mae": 31}, params={"b": 32}, swept={"dataset.size": 33})
    second = replace(second, title="Ours", at_edge=["a", "b"])
    shared = texts | numbers | {"trials": 0, "label": "", "at_edge": "", "dataset.size": None}
    extras = {"label": "Ours", "at_edge": "a b", "dataset.size": 33}
    assert by_heading(tables.results_table([first, second])) == [
        shared | {"rmse": 20, "mae": 21, "auc": None, "param_a": 23, "param_b": 22},
        shared | extras | {"rmse": None, "mae": 31, "auc": 30, "param_a": None, "param_b": 32},
    ]


def test_the_leaderboard_has_means_and_their_t_intervals(report):
    rows = by_heading(tables.leaderboard(compare(report)[0]))
    assert [row["method"] for row in rows] == list(LEVELS)
    for row in rows:
        scores, seconds = column(report, row["method"]), column(report, row["method"], lambda r: r.fit_seconds)
        assert (row["RMSE"], row["±"], row["fit (s)"]) == pytest.approx((scores.mean(), margin(scores), seconds.mean()))


def test_differences_are_paired_t_tests_with_holms_correction(report):
    rows = by_heading(tables.differences_table(compare(report)[0], all_pairs=True))
    gaps = [column(report, row["method"]) - column(report, row["against"]) for row in rows]
    assert len(rows) == 6
    assert [row["RMSE worse by"] for row in rows] == pytest.approx([gap.mean() for gap in gaps])
    assert [row["±"] for row in rows] == pytest.approx(list(map(margin, gaps)))
    corrected = holm([stats.ttest_1samp(gap, 0).pvalue for gap in gaps])
    assert [row["corrected p"] for row in rows] == pytest.approx(corrected, rel=1e-9, abs=0)


def test_the_overview_gives_the_lead_over_the_stronger_baseline(report):
    (row,) = by_heading(tables.overview(compare(report)))
    assert row["lead over baseline"] == pytest.approx(np.mean(column(report, "offsets") - column(report, "localmax")))


def test_the_solver_table_shows_the_worst_gap_of_any_seed(report_of):
    report = report_of({"max": 0.9}, range(3))
    results = [replace(result, gap=gap) for result, gap in zip(report.results, (math.nan, 0.5, 0.1), strict=True)]
    assert by_heading(tables.solver_table(compare(replace(report, results=results))[0]))[0]["gap"] == 0.5


def test_a_negative_control_is_caught_only_if_it_is_violated():
    outcomes = ("violated", "violated", "consistent", "inconclusive")
    study = Study(title="", finding="", verdicts=[Verdict(claim="c", outcome=each, control=True) for each in outcomes])
    verdicts = [row["verdict"] for row in by_heading(tables.verdicts_table(study))]
    assert verdicts == ["violated (expected)", "violated (expected)", "consistent (missed)", "inconclusive (missed)"]
    assert tally(study) == "Negative controls caught: 2 of 4."

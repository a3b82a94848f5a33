"""Each number stands under its own heading."""

import math
from dataclasses import replace

import numpy as np
import pytest
from mcbench.reports.comparison import compare
from mcbench.reports.markup import shown
from mcbench.reports.records import FrequencyBin, Report, Result, Trial
from mcbench.reports.statistics import holm
from mcbench.reports.studies import Study, Verdict
from mcbench.reports.summary import tally
from mcbench.reports.sweeps import chapters
from mcbench.reports.tables import overview, records, scores, tuning, uses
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
    assert by_heading(records.results_table([first, replace(first, is_reference=True), second])) == [
        shared | {"rmse": 20, "mae": 21, "auc": None, "param_a": 23, "param_b": 22},
        shared | extras | {"rmse": None, "mae": 31, "auc": 30, "param_a": None, "param_b": 32},
    ]


def chapter(report):
    (found,) = chapters(compare(report))
    return found


def with_results(report, **changes):
    """The report with each of the given fields set result by result."""
    rows = zip(report.results, *changes.values(), strict=True)
    return replace(report, results=[replace(old, **dict(zip(changes, new, strict=True))) for old, *new in rows])


def test_the_leaderboard_has_means_and_differences_with_their_t_intervals(report):
    rows = by_heading(scores.leaderboard(chapter(report)))
    assert [row["method"] for row in rows] == list(LEVELS)
    for row in rows[1:]:
        found = column(report, row["method"])
        gaps = found - column(report, "localmax")
        assert (row["RMSE"], row["RMSE ±"]) == pytest.approx((found.mean(), margin(found)))
        assert (row["worse by"], row["worse by ±"]) == pytest.approx((gaps.mean(), margin(gaps)))


def test_the_cost_of_tuning_is_apart_from_that_of_the_final_fit(report_of):
    report = with_results(report_of({"max": 0.9}, range(2)), fit_seconds=[3, 5], final_seconds=[0.5, 1.5])
    (details,), (solver,) = (by_heading(make(chapter(report))) for make in (scores.details_table, tuning.solver_table))
    assert (details["fit (s)"], details["final fit (s)"], solver["tuning (s)"]) == (4, 1, 3)


def test_differences_are_paired_t_tests_with_holms_correction(report):
    rows = by_heading(scores.pairs_table(compare(report)[0]))
    gaps = [column(report, row["method"]) - column(report, row["against"]) for row in rows]
    assert len(rows) == 6
    assert [row["RMSE worse by"] for row in rows] == pytest.approx([gap.mean() for gap in gaps])
    assert [row["RMSE worse by ±"] for row in rows] == pytest.approx(list(map(margin, gaps)))
    corrected = holm([stats.ttest_1samp(gap, 0).pvalue for gap in gaps])
    assert [row["Holm p"] for row in rows] == pytest.approx(corrected, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("focal", "rival", "verdict"), [("", "max", "clearly better"), ("max", "localmax", "clearly worse")]
)
def test_the_overview_gives_the_difference_from_the_strongest_rival(report, focal, rival, verdict):
    (row,) = by_heading(overview.verdicts_overview(compare(replace(report, focal=focal))))
    assert row["ahead by"] == pytest.approx(np.mean(column(report, rival) - column(report, focal or "localmax")))
    assert row["verdict"] == verdict


def test_the_main_table_keeps_the_listed_order_and_labels_and_has_the_best_in_bold(report_of):
    first = report_of({"offsets": 1.1, "trace": 0.9}, range(5), name="z")
    second = report_of({"offsets": 0.9, "mine": 0.8, "trace": 0.85}, name="a")
    results = [replace(r, title="Our ALS" * (r.method == "mine")) for r in (*first.results, *second.results)]
    report = Report(datasets=[replace(first.datasets[0], title="Zeros"), *second.datasets], results=results)
    table = overview.main_table(compare(report))
    view = shown(table)
    assert view.headings == ["method", "Zeros", "a"]
    assert [row[0] for row in view.rows] == ["offsets", "Our ALS", "trace"]
    assert view.bold == {(2, 1), (1, 2)}
    assert view.rows[1][1] == "\N{EN DASH}"
    assert view.rows[0][1].startswith(f"{column(first, 'offsets').mean():.4f} ± 0.")
    assert "Entries are from one split; for Zeros, means over 5 splits." in table.note
    assert "± is half the width of a 95% jackknife interval over the test rows; for Zeros, t interval," in table.note


def test_the_solver_table_shows_the_worst_gap_of_any_seed(report_of):
    report = with_results(report_of({"max": 0.9}, range(3)), gap=(math.nan, 0.5, 0.1))
    assert by_heading(tuning.solver_table(chapter(report)))[0]["gap"] == 0.5


def test_a_sampler_has_no_gap_and_no_tuning_to_show(report_of):
    sampler = Result(dataset="ratings", method="bayes", seed=0, status="finished", metrics={"rmse": 1}, passes=400)
    found = chapter(report_of({}, extra=[sampler]))
    table = tuning.solver_table(found)
    assert (table.columns, table.note) == (("method", "status", "final passes"), "")
    assert not tuning.choices_table(found).rows


@pytest.mark.parametrize(
    ("ranks", "chosen"),
    [
        ([5, 20, 5], "5, 20, 5"),
        ([True] * 3, "true (all seeds)"),
        (["a", None, "a"] * 4, "a (8 of 12), null (4 of 12)"),
        (range(21), "0 to 20, median 10"),
    ],
)
def test_the_choices_of_all_seeds_are_shown(ranks, chosen, report_of):
    tried = {
        "dataset": "ratings",
        "method": "mine",
        "status": "finished",
        "trials": [Trial(params={"rank": 1}, score=1)],
    }
    results = [
        Result(**tried, seed=seed, params={"rank": rank, "fixed": 1}, at_edge=["rank"] * (seed == 1))
        for seed, rank in enumerate(ranks)
    ]
    table = tuning.choices_table(chapter(report_of({}, extra=results)))
    assert table.rows == (("mine", "rank", chosen, f"1 of {len(ranks)} seeds"),)


def test_ranking_metrics_have_a_table_of_their_own(report_of):
    metrics = [
        {"rmse": 1, "mae": 1, "ndcg_at_10": 0.1, "coverage_at_10": 0.3},
        {"ndcg_at_10": 0.2, "coverage_at_10": 0.01},
    ]
    found = chapter(with_results(report_of({"max": 1, "most_rated": 1}), metrics=metrics))
    assert by_heading(uses.ranking_table(found)) == [
        {"method": "most_rated", "NDCG@10": 0.2, "coverage@10": 0.01},
        {"method": "max", "NDCG@10": 0.1, "coverage@10": 0.3},
    ]
    assert scores.details_table(found).columns == ("method", "MAE", "fit (s)", "status")


def test_intervals_are_shown_overall_and_for_rare_rows_and_columns(report_of):
    spans = [
        ("row", 4, 20, 0.5),
        ("row", 16, 180, 1),
        ("row", 64, 900, 0),
        ("column", 1, 100, 0.6),
        ("column", 4, 300, 1),
    ]
    bins = [
        FrequencyBin(
            axis=axis, low=low, high=4 * low - 1, count=n, metrics={"interval_coverage": v, "interval_width": 2 * v}
        )
        for axis, low, n, v in spans
    ]
    metrics = [{"rmse": 1, "interval_coverage": 0.91, "interval_width": 3}, {"rmse": 2}]
    table = uses.intervals_table(
        chapter(with_results(report_of({"bayes": 1, "max": 1}), metrics=metrics, by_frequency=[bins, []]))
    )
    assert table.rows == (pytest.approx(("bayes", 0.91, 3, 0.95, 1.9, 0.9, 1.8)),)
    assert "Rare rows have at most 63 training observations, and rare columns at most 15" in table.note


def test_a_negative_control_is_caught_only_if_it_is_violated():
    outcomes = ("violated", "violated", "consistent", "inconclusive")
    study = Study(title="", finding="", verdicts=[Verdict(claim="c", outcome=each, control=True) for each in outcomes])
    verdicts = [row["verdict"] for row in by_heading(records.verdicts_table(study))]
    assert verdicts == ["violated (expected)", "violated (expected)", "consistent (missed)", "inconclusive (missed)"]
    assert tally(study).startswith("Negative controls violated, as they should be: 2 of 4. A check whose")

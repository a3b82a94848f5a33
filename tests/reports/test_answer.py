"""Who is ranked, and what the report says of them."""

import math
from dataclasses import replace

import pytest
from mcbench.reports.answer import answer, overall
from mcbench.reports.comparison import compare
from mcbench.reports.markup import cells
from mcbench.reports.statistics import over_splits
from mcbench.reports.tables import leaderboard

LEVELS = {"mean": 1.05, "offsets": 0.885, "localmax": 0.868}


def text(report):
    (found,) = map(answer, compare(report))
    return " ".join([found.headline, *found.details])


def changed(report, method, seeds=range(99), **changes):
    results = [replace(r, **changes) if r.method == method and r.seed in seeds else r for r in report.results]
    return replace(report, results=results)


def test_a_clear_winner_comes_with_its_lead_certainty_and_cost(report_of):
    report = report_of(LEVELS, range(5))
    scores = {method: [r.metrics["rmse"] for r in report.results if r.method == method] for method in LEVELS}
    gaps = [worse - better for worse, better in zip(scores["offsets"], scores["localmax"], strict=True)]
    lead = over_splits(gaps, overlap=1 / 9)
    said = text(report)
    assert said.startswith(f"localmax wins, with test RMSE {sum(scores['localmax']) / 5:.4f}.")
    assert f"ahead of the offsets baseline by {lead.value:.4f}" in said
    assert f"{lead.value - lead.margin:.4f} to {lead.value + lead.margin:.4f}" in said
    assert "allow for their overlap" in said
    assert "84 tuning trials" in said
    assert "rank_limited, so it is not certified optimal" in said


def test_equal_methods_have_no_clear_difference(report_of):
    (found,) = map(answer, compare(report_of(LEVELS | {"smoothed": 0.868}, range(5))))
    assert "no clear difference from" in found.headline
    assert "wins" not in found.headline


def test_one_split_says_what_its_intervals_leave_out(report_of):
    said = text(report_of(LEVELS))
    assert "localmax wins" in said
    assert "only one split" in said
    assert "not a change of training set" in said


@pytest.mark.parametrize("splits", [2, 3, 4])
def test_a_few_splits_still_show_what_one_split_shows(report_of, splits):
    levels = LEVELS | {f"other{index}": 0.9 for index in range(9)}
    said = text(report_of(levels, range(splits)))
    assert said.startswith("localmax wins")
    assert f"only {splits} splits" in said


@pytest.mark.parametrize("damage", ["missing", "other groups"])
def test_one_split_without_paired_errors_claims_no_win(report_of, damage):
    report = report_of(LEVELS)
    blocks = None if damage == "missing" else replace(report.results[0].blocks, counts=[149, 151] * 32)
    said = text(changed(report, "offsets", blocks=blocks))
    assert "cannot be tested" in said
    assert "95%" not in said


def test_seeds_on_one_fixed_test_set_are_not_taken_for_new_splits(report_of):
    report = report_of(LEVELS, resampling="fixed")
    repeated = replace(report, results=[replace(result, seed=seed) for result in report.results for seed in range(5)])
    assert compare(repeated)[0].scores["localmax"].margin == pytest.approx(compare(report)[0].scores["localmax"].margin)
    assert "share one test set" in text(repeated)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"status": "crashed", "metrics": {}}, "localmax crashed in 1 of 3 runs"),
        ({"metrics": {"rmse": math.nan}}, "localmax has no finite RMSE on 1 of the 3 splits"),
    ],
)
def test_a_method_that_misses_a_split_is_shown_but_not_ranked(report_of, changes, reason):
    report = changed(report_of(LEVELS, range(3)), "localmax", [1], **changes)
    assert text(report).startswith("offsets wins")
    assert reason in text(report)
    last = cells(leaderboard(compare(report)[0]))[-1]
    assert last[0] == "localmax"
    assert "not ranked" in last


def test_mixed_statuses_never_read_as_optimal(report_of):
    report = changed(report_of({"trace": 0.87}, range(3)), "trace", [2], status="rank_limited")
    assert leaderboard(compare(report)[0]).rows[0][-1] == "2 optimal, 1 rank_limited"
    assert "not certified optimal" in text(report)


def test_binary_data_falls_back_on_accuracy_where_higher_is_better(report_of):
    report = report_of({"offsets": 0.58, "onebit_max": 0.55}, range(3), binary=True)
    assert compare(report)[0].metric == "log_loss"
    (comparison,) = compare(changed(report, "onebit_max", metrics={"accuracy": 0.9}))
    assert (comparison.metric, comparison.ranked[0].label) == ("accuracy", "onebit_max")
    assert comparison.behind(comparison.ranked[1]).estimate.value > 0.2


def test_variants_of_one_method_are_compared_with_each_other(report_of, result_of):
    report = report_of(LEVELS, extra=[result_of("ratings", "localmax", 0, 0.8, variant="rank=60")])
    assert text(report).startswith("No winner is named: localmax (rank=60) has test RMSE 0.8037, but it was picked")
    assert "ahead of the runner-up, localmax," in text(report)
    assert "picked on the test set" in leaderboard(compare(report)[0]).rows[0]
    assert "no winner is named" in overall(compare(report))


def test_many_data_sets_are_summed_up_by_counting(report_of):
    levels = [LEVELS, LEVELS, LEVELS | {"max": 0.7, "trace": 0.7}]
    said = overall([compare(report_of(each, range(5)))[0] for each in levels])
    assert said.startswith("localmax scores best on 2 of 3 data sets")
    assert "clearly ahead of all others on 2 of them" in said


def test_a_lead_in_percent_is_of_the_score_that_was_beaten(report_of):
    report = changed(report_of({"offsets": 2, "max": 1}), "max", metrics={"rmse": 1})
    assert "by 1.00, or 50%" in text(changed(report, "offsets", metrics={"rmse": 2}))

"""Who is ranked, and what the report says of them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from mcbench.reports.answer import answer
from mcbench.reports.comparison import compare
from mcbench.reports.markup import shown
from mcbench.reports.records import DataSummary, Report, Result
from mcbench.reports.statistics import over_splits
from mcbench.reports.summary import overall
from mcbench.reports.sweeps import chapters
from mcbench.reports.tables.scores import details_table, leaderboard
from scipy import stats

LEVELS = {"mean": 1.05, "offsets": 0.885, "localmax": 0.868}


def text(report):
    (found,) = map(answer, compare(report))
    return " ".join([found.headline, *found.details, *found.warnings])


def chapter(report):
    (found,) = chapters(compare(report))
    return found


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
    last = shown(leaderboard(chapter(report))).rows[-1]
    assert last[0] == "localmax"
    assert "not ranked" in last


def test_mixed_statuses_never_read_as_optimal(report_of):
    report = changed(report_of({"trace": 0.87}, range(3)), "trace", [2], status="rank_limited")
    assert details_table(chapter(report)).rows[0][-1] == "2 optimal, 1 rank_limited"
    assert "not certified optimal" in text(report)


def test_binary_data_falls_back_on_accuracy_where_higher_is_better(report_of):
    report = report_of({"offsets": 0.58, "onebit_max": 0.55}, range(3), binary=True)
    assert compare(report)[0].metric == "log_loss"
    (comparison,) = compare(changed(report, "onebit_max", metrics={"accuracy": 0.9}))
    assert (comparison.metric, comparison.ranked[0].label) == ("accuracy", "onebit_max")
    assert comparison.behind(comparison.ranked[1]).estimate.value > 0.2
    assert "All are compared by accuracy, since there is no log loss for onebit_max." in answer(comparison).details


def test_variants_of_one_method_are_compared_with_each_other(report_of, result_of):
    report = report_of(LEVELS, extra=[result_of("ratings", "localmax", 0, 0.8, variant="rank=60")])
    assert text(report).startswith("No winner is named: localmax (rank=60) has test RMSE 0.8037, but it was picked")
    assert "ahead of the runner-up, localmax," in text(report)
    assert "picked on the test set" in leaderboard(chapter(report)).rows[0]
    assert "no winner is named" in overall(compare(report))


def test_many_data_sets_are_summed_up_by_counting(report_of):
    levels = [LEVELS, LEVELS, LEVELS | {"max": 0.7, "trace": 0.7}]
    said = overall([compare(report_of(each, range(5)))[0] for each in levels])
    assert said.startswith("localmax scores best on 2 of 3 data sets")
    assert "clearly ahead of all others on 2 of them" in said


def test_a_lead_in_percent_is_of_the_score_that_was_beaten(report_of):
    report = changed(report_of({"offsets": 2, "max": 1}), "max", metrics={"rmse": 1})
    assert "by 1.00, or 50%" in text(changed(report, "offsets", metrics={"rmse": 2}))


def scored(gaps, **fields):
    """Independent draws, on which each method's RMSE is 1 plus its gaps."""
    data = DataSummary(name="d", n_rows=1, n_cols=1, n_observations=1, resampling="independent")
    results = [
        Result(dataset="d", method=method, seed=seed, status="finished", metrics={"rmse": 1 + gap})
        for method, values in gaps.items()
        for seed, gap in enumerate(values)
    ]
    return Report(datasets=[data], results=results, **fields)


def with_p_value(p_value, spread=0.01):
    noise = spread * np.arange(-2, 3)
    return noise + stats.t.isf(p_value / 2, 4) * stats.sem(noise)


def test_bystanders_do_not_change_a_focal_methods_verdict():
    pair = {"mine": np.zeros(5), "rival": with_p_value(0.004)}
    noise = np.random.default_rng(0).normal(0.5, 0.01, size=(6, 5))
    crowd = pair | {f"bystander{index}": values for index, values in enumerate(noise)}
    found = [compare(report)[0] for report in (scored(pair), scored(crowd), scored(crowd, focal="mine"))]
    alone, crowded, focal = (comparison.differences["mine", "rival"] for comparison in found)
    assert (alone.p_value, focal.p_value) == pytest.approx((0.004, 0.004))
    assert (crowded.verdict, focal.verdict) == ("no clear difference", "clearly worse")
    assert len(found[2].differences) == 7


def test_a_focal_method_that_is_not_the_best_gets_each_verdict_from_its_own_side():
    gaps = {"better": -with_p_value(1e-4), "mine": np.zeros(5), "level": with_p_value(0.5), "worse": with_p_value(1e-4)}
    report = changed(scored(gaps, focal="Our ALS"), "mine", title="Our ALS")
    said = text(report)
    assert said.startswith(
        "Our ALS has test RMSE 1.000: clearly worse than better; no clear difference from level; clearly better than "
        "worse. It is behind its strongest rival, better, by 0.110"
    )
    assert "the focal method's 3 pairs only: those with better, level and worse." in said
    rows = shown(leaderboard(chapter(report))).rows
    assert [row[-1] for row in rows] == ["clearly better", "focal", "no clear difference", "clearly worse"]
    assert rows[0][2] == "-0.1099 ± 0.0196"
    assert overall(compare(report)).endswith("on none of 1 data set, and clearly worse than some rival on 1.")


def test_where_the_focal_method_has_no_score_every_pair_is_tested():
    report = scored({"mine": [math.nan] * 5, "a": np.zeros(5), "b": with_p_value(0.01), "c": with_p_value(0.001)})
    assert text(replace(report, focal="mine")) == text(report)


def test_a_larger_difference_that_is_less_clear_is_explained():
    report = scored({"best": np.zeros(5), "second": with_p_value(1e-4, 0.001), "third": with_p_value(0.2, 0.1)})
    assert "third is further behind than second, yet not clearly" in text(report)
    assert "0.11 ± 0.20, against 0.011 ± 0.0020" in text(report)


@pytest.mark.parametrize(("ndcg", "wins"), [(0.156, True), (0.1, False)])
def test_the_most_rated_baseline_needs_no_rmse_and_its_win_is_told(report_of, ndcg, wins):
    popular = Result(dataset="ratings", method="most_rated", seed=0, status="finished", metrics={"ndcg_at_10": ndcg})
    report = changed(report_of(LEVELS, extra=[popular]), "localmax", metrics={"rmse": 0.8, "ndcg_at_10": 0.105})
    warning = "The most-rated baseline wins at ranking: its NDCG@10 is 0.156, against 0.105 for localmax"
    assert [said.partition(", the")[0] for said in answer(compare(report)[0]).warnings] == [warning] * wins
    assert "most_rated" not in [row[0] for row in leaderboard(chapter(report)).rows]


def test_the_edge_of_a_range_the_final_fit_and_the_floor_are_told(report_of):
    report = changed(report_of(LEVELS, range(3)), "localmax", [0, 2], at_edge=["penalty"])
    metrics = {"rmse": 0.8, "true_mse": 0.26, "oracle_mse": 0.1, "interval_coverage": 0.893}
    said = text(changed(report, "localmax", final_seconds=0.25, metrics=metrics))
    assert "edge of the range for penalty of localmax (2 of 3 fits)" in said
    assert "0.25 s for the final fit" in said
    assert "MSE 0.260, which is 2.60 times the oracle's 0.100" in said
    assert "90% intervals is 89.3% for localmax" in said
    assert "oracle" not in text(changed(report, "localmax", metrics=metrics | {"oracle_mse": 0}))


def test_a_title_keeps_only_the_options_that_tell_its_settings_apart(report_of, result_of):
    kinds = [("Small", "rank=2, ridge=1"), ("Ours", "rank=9, ridge=1"), ("Ours", "rank=9, ridge=2")]
    extra = [result_of("ratings", "als", 0, 0.7 + at / 20, title=t, variant=v) for at, (t, v) in enumerate(kinds)]
    report = report_of({}, extra=extra)
    assert list(compare(report)[0].scores) == ["Small", "Ours (ridge=1)", "Ours (ridge=2)"]
    assert text(report).startswith("Small wins")
    assert text(replace(report, focal="Ours")).startswith("No winner is named: Ours (ridge=1)")


def test_a_variant_of_the_focal_method_with_a_title_of_its_own_is_a_rival(report_of, result_of):
    ablation = result_of("ratings", "localmax", 0, 0.8, title="No offsets", variant="offsets=none")
    (comparison,) = compare(replace(report_of(LEVELS, extra=[ablation]), focal="localmax"))
    assert ([entry.label for entry in comparison.focal], len(comparison.differences)) == (["localmax"], 3)


def test_two_methods_with_one_title_stay_apart(report_of):
    report = changed(changed(report_of(LEVELS), "mean", title="Base"), "offsets", title="Base")
    assert list(compare(report)[0].scores) == ["localmax", "Base [offsets]", "Base [mean]"]


def test_a_study_s_title_for_a_method_does_not_rename_it_in_a_comparison(report_of, result_of):
    report = report_of(LEVELS)
    hard = replace(report.datasets[0], name="hard", study="minimax")
    told = result_of("hard", "localmax", 0, 0.5, title="localmax told R")
    (found,) = compare(replace(report, datasets=(*report.datasets, hard), results=(*report.results, told)))
    assert [entry.label for entry in found.ranked] == ["localmax", "offsets", "mean"]

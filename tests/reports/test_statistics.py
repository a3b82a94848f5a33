"""Intervals and tests, against SciPy and by simulating how often they are wrong."""

import math
from itertools import combinations

import numpy as np
import pytest
from mcbench.reports.comparison import compare
from mcbench.reports.figures.accuracy import scores_plot
from mcbench.reports.records import Blocks, DataSummary, Report, Result
from mcbench.reports.statistics import holm, leave_one_out, over_rows, over_splits
from scipy import stats


def test_independent_splits_give_the_ordinary_t_test():
    differences = np.random.default_rng(0).normal(0.5, 1, size=7)
    estimate, expected = over_splits(differences), stats.ttest_1samp(differences, 0)
    assert estimate.p_value == pytest.approx(expected.pvalue)
    assert (estimate.value - estimate.margin, estimate.value + estimate.margin) == pytest.approx(
        expected.confidence_interval()
    )


def test_overlap_widens_the_interval_by_nadeau_and_bengios_factor():
    scores = np.random.default_rng(0).normal(size=10)
    assert over_splits(scores, 1 / 9).margin / over_splits(scores).margin == pytest.approx(math.sqrt(1 + 10 / 9))


def equal_learners(rng, splits):
    """Test positions and paired losses of least squares on one or the other of two equally useful features."""
    features = rng.normal(size=(2, 200))
    target = features.sum(axis=0) + rng.normal(size=200)
    order = rng.random((splits, 200)).argsort(axis=1)
    train, test = order[:, 40:], order[:, :40]
    slopes = (features[:, train] * target[train]).sum(axis=2) / (features[:, train] ** 2).sum(axis=2)
    errors = (slopes[..., None] * features[:, test] - target[test]) ** 2
    return test, errors[0] - errors[1]


def test_overlap_correction_holds_the_false_positive_rate_where_the_plain_test_does_not():
    rng = np.random.default_rng(0)
    runs = [equal_learners(rng, 15)[1].mean(axis=1) for _ in range(600)]
    assert np.mean([over_splits(run).p_value < 0.05 for run in runs]) > 0.25
    assert 0.02 < np.mean([over_splits(run, 40 / 160).p_value < 0.05 for run in runs]) < 0.08


@pytest.mark.parametrize("splits", [1, 2, 4])
def test_the_jackknife_holds_the_false_positive_rate_on_a_few_overlapping_splits(splits):
    rng = np.random.default_rng(0)
    rejected = []
    for _ in range(600):
        tests, losses = equal_learners(rng, splits)
        fits = [
            Blocks(counts=np.bincount(test % 64, minlength=64), sums={"mae": np.bincount(test % 64, loss, 64)})
            for test, loss in zip(tests, losses, strict=True)
        ]
        rejected.append(over_rows(losses.mean(axis=1), leave_one_out(fits, "mae")).p_value < 0.05)
    assert 0 < np.mean(rejected) < 0.07


def test_the_jackknife_of_equal_groups_is_the_t_test_on_their_means():
    means = np.random.default_rng(0).normal(0.3, 1, size=20)
    blocks = Blocks(counts=[5] * 20 + [0], sums={"mae": [*(5 * means), 0]})
    estimate = over_rows([means.mean()], leave_one_out([blocks], "mae"))
    assert estimate.p_value == pytest.approx(stats.ttest_1samp(means, 0).pvalue)


def test_one_split_interval_covers_the_rmse_when_rows_differ_in_size_and_error():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(600):
        rows = np.repeat(np.arange(640), rng.geometric(0.1, size=640))
        squares = (rng.normal(size=640)[rows] + rng.normal(size=len(rows))) ** 2
        blocks = Blocks(counts=np.bincount(rows % 64), sums={"rmse": np.bincount(rows % 64, squares)})
        estimate = over_rows([math.sqrt(squares.mean())], leave_one_out([blocks], "rmse"))
        covered.append(abs(estimate.value - math.sqrt(2)) < estimate.margin)
    assert 0.92 < np.mean(covered) < 0.98


def test_several_fits_on_one_test_set_add_their_spread_to_its_sampling_error():
    replicates = np.random.default_rng(0).normal(size=(1, 30)) / 100
    once = over_rows([1.0], replicates)
    assert over_rows([1.0] * 5, replicates.repeat(5, axis=0)).margin == pytest.approx(once.margin)
    spread = over_rows([0.9, 1.1], replicates.repeat(2, axis=0))
    assert spread.error == pytest.approx(math.hypot(once.error, 0.1))


def test_holm_steps_down_and_counts_untestable_pairs():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.01, math.nan, 0.9]) == pytest.approx([0.03, math.nan, 1.0], nan_ok=True)


def test_differences_without_spread_prove_nothing():
    assert over_splits([0.0, 0.0]).p_value == 1
    assert math.isnan(over_splits([0.1, 0.1, 0.1]).p_value)
    assert math.isnan(over_splits([0.1]).p_value)


def test_the_best_of_equal_methods_is_rarely_called_clearly_better_than_any():
    rng = np.random.default_rng(0)
    data = DataSummary(name="null", n_rows=1, n_cols=1, n_observations=1, resampling="independent")
    ours, only_pairs_with_the_best = [], []
    for _ in range(500):
        results = [
            Result(dataset="null", method=str(method), seed=seed, status="finished", metrics={"rmse": score})
            for (method, seed), score in np.ndenumerate(rng.normal(1, 0.01, size=(10, 6)))
        ]
        (comparison,) = compare(Report(datasets=[data], results=results))
        differences = [comparison.behind(entry) for entry in comparison.ranked[1:]]
        ours.append(any(difference.clear for difference in differences))
        only_pairs_with_the_best.append(min(holm([difference.estimate.p_value for difference in differences])) < 0.05)
    assert np.mean(ours) < 0.06 < np.mean(only_pairs_with_the_best)


@pytest.mark.parametrize(("p_value", "clear"), [(0.049, True), (0.051, False)])
def test_a_difference_is_clear_at_five_percent(p_value, clear):
    noise = np.array([-2, -1, 0, 1, 2])
    gaps = noise + stats.t.isf(p_value / 2, 4) * stats.sem(noise)
    data = DataSummary(name="d", n_rows=1, n_cols=1, n_observations=1, resampling="independent")
    results = [
        Result(dataset="d", method=str(method), seed=seed, status="finished", metrics={"rmse": 10 + method * gap})
        for method in (0, 1)
        for seed, gap in enumerate(gaps)
    ]
    (difference,) = compare(Report(datasets=[data], results=results))[0].differences.values()
    assert difference.clear == clear


@pytest.mark.parametrize(("focal", "tested"), [("", 40 * 39 // 2), ("20", 39)])
def test_of_many_pairs_few_are_listed_or_drawn_and_all_are_corrected_for(focal, tested, monkeypatch):
    monkeypatch.setattr("mcbench.reports.comparison.MOST_PAIRS", 10)
    scores = np.random.default_rng(0).normal(1, 0.01, size=(40, 6)) + np.linspace(0, 0.2, 40)[:, None]
    data = DataSummary(name="d", n_rows=1, n_cols=1, n_observations=1, resampling="independent")
    results = [
        Result(dataset="d", method=str(method), seed=seed, status="finished", metrics={"rmse": score})
        for (method, seed), score in np.ndenumerate(scores)
    ]
    (found,) = compare(Report(datasets=[data], results=results, focal=focal))
    pairs = np.array([pair for pair in combinations(range(40), 2) if not focal or int(focal) in pair])
    corrected = holm(stats.ttest_rel(scores[pairs[:, 0]], scores[pairs[:, 1]], axis=1).pvalue)
    expected = dict(zip(map(frozenset, pairs.astype(str).tolist()), corrected, strict=True))
    assert (found.tested, len(found.differences)) == (tested, 39)
    for rival in found.rivals:
        assert found.behind(rival).p_value == pytest.approx(expected[frozenset((rival.label, found.reference.label))])
    plot = scores_plot(found)
    assert (len(plot.panels[0].dots), "Of 40 methods, the best 30" in plot.caption) == (30, True)

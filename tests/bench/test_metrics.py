import numpy as np
import pandas as pd
import pytest
from mcbench.bench.comparison.evaluation import evaluate
from mcbench.bench.comparison.metrics import auc, score_labels, score_values
from mcbench.datasets.bundled import Bundled
from mcbench.datasets.dataset import Dataset
from mcbench.datasets.splits import GivenSplit
from mcbench.methods import Mean, Observations
from mcbench.reports.comparison import compare
from sklearn import calibration, metrics


def test_values_are_clipped_to_the_scale_only_if_there_is_one():
    values, predicted = np.array([1.0, 5.0, 3.0]), np.array([-1.0, 9.0, 4.0])
    assert score_values(values, predicted, (1, 5)).overall() == pytest.approx({"rmse": 3**-0.5, "mae": 1 / 3})
    assert score_values(values, predicted, None).overall() == pytest.approx({"rmse": 7**0.5, "mae": 7 / 3})


def test_label_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    margins = np.round(rng.normal(0, 2, 2000)) + 0.25  # many ties
    chances = 1 / (1 + np.exp(-margins))
    positive = rng.random(2000) < chances
    scores = score_labels(positive, margins, chances)
    assert scores.overall() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(positive, margins > 0),
            "log_loss": metrics.log_loss(positive, chances),
            "auc": metrics.roc_auc_score(positive, margins),
        }
    )
    observed, predicted = calibration.calibration_curve(positive, chances, n_bins=10, strategy="uniform")
    assert [b.observed for b in scores.calibration] == pytest.approx(observed)
    assert [b.predicted for b in scores.calibration] == pytest.approx(predicted)


def test_a_certain_miss_is_finite_and_one_class_has_no_auc():
    positive, margins = np.array([True, True]), np.array([-50.0, 50.0])
    assert score_labels(positive, margins, np.array([0.0, 1.0])).overall()["log_loss"] == pytest.approx(13.8155, 1e-4)
    assert np.isnan(auc(positive, margins))


def test_error_by_frequency_and_by_block():
    scores = score_values(np.zeros(6), np.array([1.0, 2, 2, 3, 3, 4]), None)
    bins = scores.by_frequency(np.array([0, 1, 3, 4, 15, 64]), np.full(6, 16))
    assert [(b.axis, b.low, b.high, b.count, b.metrics["mae"]) for b in bins] == [
        ("row", 0, 0, 1, 1),
        ("row", 1, 3, 2, 2),
        ("row", 4, 15, 2, 3),
        ("row", 64, 255, 1, 4),
        ("column", 16, 63, 6, 2.5),
    ]
    blocks = scores.blocks(np.array([0, 0, 1, 64, 65, 2]))
    assert (blocks.counts[:4], blocks.sums["rmse"][:4]) == ((3, 2, 1, 0), (14, 13, 16, 0))


def test_a_result_counts_unseen_entries_and_scores_only_the_test_set():
    cells = Observations(list("aabbc"), list("xyxzx"), [1, 2, 3, 4, 5])
    held = np.array([True, False, False, True, True])  # (b, z) has a new column, and (c, x) a new row
    about = {"binary": False, "value_range": None, "fingerprint": "", "notes": (), "terms": "", "citation": ""}
    dataset = Dataset(name="tiny", observations=cells, splitter=GivenSplit(masks=(held,)), **about)
    result = evaluate(Mean(), "mean", dataset, seed=0)
    assert (result.n_train, result.n_test, result.n_unseen) == (2, 3, 2)
    assert result.metrics["mae"] == pytest.approx((1.5 + 1.5 + 2.5) / 3)


def test_mixed_units_are_scored_and_ranked_in_column_deviations(bench):
    done = bench("dataset=college", "method=probe", "method.shift=-2000")
    source = Bundled(table="college").load()
    cells, split = source.observations, source.split(0)
    deviations = pd.Series(cells.values).groupby(cells.cols).std()[split.test.cols].to_numpy()
    errors = (split.train.values.mean() - split.test.values) / deviations
    assert float(done.rows[0]["scaled_rmse"]) == pytest.approx(np.sqrt(np.mean(errors**2)))
    (comparison,) = compare(done.report)
    scores = {result.method: result.metrics for result in done.report.results}
    order = [entry.method for entry in comparison.ranked]
    assert scores["probe"]["rmse"] > scores["mean"]["rmse"]
    assert order.index("probe") < order.index("mean")
    assert comparison.basis == "rows"
    assert "test scaled RMSE" in done.out


@pytest.mark.parametrize("data", ["dataset=cigar", "dataset=synthetic dataset.rank=1 dataset.noise=0.1"])
def test_data_in_one_unit_has_no_scaled_score(bench, data):
    assert bench(*data.split(), "method=mean").report.results[0].metrics.keys() & {"rmse", "scaled_rmse"} == {"rmse"}


def test_a_zero_margin_says_yes_and_certainty_is_in_the_last_bin():
    scores = score_labels(np.array([True, True]), np.array([0.0, 50.0]), np.array([0.95, 1.0]))
    assert scores.overall()["accuracy"] == 1
    assert [each.count for each in scores.calibration] == [2]

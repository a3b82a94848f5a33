"""The metrics of top-10 lists and of intervals, against independent computations."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from mcbench.bench.comparison import answers, ranking
from mcbench.bench.comparison.metrics import score_values
from mcbench.bench.comparison.ranking import RankingTest
from mcbench.datasets.dataset import Dataset
from mcbench.datasets.splits import RandomSplit, Split
from mcbench.datasets.synthetic import Synthetic
from mcbench.methods import Mean, Observations, TraceNorm
from mcbench.methods.estimators.most_rated import MostRated
from sklearn.metrics import ndcg_score


def ratings(rows=60, cols=120, **about):
    """Stars from 1 to 5. Early columns are rated more often, and some of the last ones once or never."""
    rng = np.random.default_rng(0)
    stars = np.round(3 + rng.normal(size=(rows, 2)) @ rng.normal(size=(2, cols))).clip(1, 5)
    row, col = np.nonzero(rng.random((rows, cols)) < np.linspace(1.2, 0.05, cols) ** 2)
    cells = Observations([f"user {each}" for each in row], 100 + 3 * col, stars[row, col])
    about = {"value_range": (1, 5), "binary": False, "observations": cells} | about
    return Dataset(name="stars", fingerprint="", notes=(), splitter=RandomSplit(test_fraction=0.4), **about)


def dense(cells):
    matrix = np.full(cells.shape, np.nan)
    matrix[cells.row_codes, cells.col_codes] = cells.values
    return matrix


@pytest.mark.parametrize("labels", [False, True])
@pytest.mark.parametrize("own", [False, True], ids=["predict alone", "a Fit"])
def test_the_metrics_are_those_of_the_whole_matrix(own, labels, monkeypatch):
    monkeypatch.setattr(ranking, "BLOCK", 1000)
    dataset = ratings()
    train, liked = (split := dataset.split()).train, dense(split.test) >= 4
    fit = TraceNorm(penalty=3.0).fit(train)
    if labels:
        dataset = replace(dataset, observations=dataset.observations.binarized(4), binary=True, value_range=(0, 1))
    found = RankingTest.of(dataset, dataset.split()).score(fit if own else SimpleNamespace(predict=fit.predict))

    scores = fit.block_at(*map(np.arange, train.shape))
    scores[~np.isnan(dense(train)) | (train.col_counts == 0)] = -1e9
    scores, liked = scores[liked.any(axis=1)], liked[liked.any(axis=1)]
    assert liked[:, train.col_counts == 0].any()
    assert liked.sum(axis=1).max() > 10
    top = np.argsort(-scores)[:, :10]
    hits = np.take_along_axis(liked, top, 1).sum(axis=1)
    assert found == pytest.approx(
        {
            "precision_at_10": hits.mean() / 10,
            "recall_at_10": np.mean(hits / liked.sum(axis=1)),
            "ndcg_at_10": ndcg_score(liked, scores, k=10),
            "coverage_at_10": len(np.unique(top)) / np.count_nonzero(train.col_counts),
        }
    )


def test_ties_owe_nothing_to_the_order_of_the_ids():
    dataset = ratings()
    test = RankingTest.of(dataset, split := dataset.split())
    constant, popular = Mean().fit(split.train), MostRated().fit(split.train)
    by_id = test.score(SimpleNamespace(predict=lambda rows, cols: -cols))
    assert test.score(constant)["ndcg_at_10"] < 0.5 * by_id["ndcg_at_10"]
    assert test.score(popular)["ndcg_at_10"] > 0.8 * by_id["ndcg_at_10"]
    for fit in (constant, popular):
        assert test.score(fit) == test.score(SimpleNamespace(predict=fit.predict))


def test_a_row_with_few_columns_left_and_a_test_cell_that_was_seen():
    cells = Observations(["a"] * 12 + ["b"] * 12, [*range(12)] * 2, [5] * 24)
    train, test = cells.take(np.r_[0:10, 12:24]), cells.take([0, 10, 11, 12])
    scores = RankingTest.of(ratings(observations=cells), Split(train=train, test=test)).score(
        SimpleNamespace(predict=lambda rows, cols: -cols)
    )
    assert list(scores.values()) == pytest.approx([0.2, 1, 1, 2 / 12])


def test_large_data_is_scored_on_one_sample_of_rows(monkeypatch):
    monkeypatch.setattr(ranking, "LEAST_ROWS", 2)
    monkeypatch.setattr(ranking, "MOST_CELLS", 900)
    dataset, asked = ratings(), []
    model = SimpleNamespace(predict=lambda rows, cols: asked.append(rows.tolist()) or cols)
    for _ in range(2):
        RankingTest.of(dataset, dataset.split()).score(model)
    assert asked[0] == asked[1]
    assert 800 < len(asked[0]) <= 900


@pytest.mark.parametrize("options", [{"value_range": None}, {"cols": 10}, {"value_range": (1, 10)}])
def test_nothing_is_ranked_without_a_scale_or_enough_columns_or_a_liked_cell(options):
    dataset = ratings(**options)
    assert RankingTest.of(dataset, dataset.split()) is None


def test_a_synthetic_design_is_not_ranked():
    assert not ranking.can_rank(Synthetic(rows=20, cols=20, size=200, link="logistic").load())


def test_intervals_are_clipped_and_scored_in_each_bin():
    values, ends = np.array([5.0, 3, 1, 2]), (np.array([4.0, 3, 2, -1]), np.array([7.0, 4, 5, 1.5]))
    scores = score_values(values, values, (1, 5), intervals=ends)
    assert scores.overall() == {"rmse": 0, "mae": 0, "interval_coverage": 0.5, "interval_width": 5.5 / 4}
    rare, common, _ = scores.by_frequency(np.array([1, 9, 9, 9]), np.ones(4))
    assert (rare.metrics["interval_coverage"], common.metrics["interval_coverage"]) == (1, 1 / 3)
    assert (rare.metrics["interval_width"], common.metrics["interval_width"]) == (1, 1.5)
    scaled = score_values(values, values, None, np.array([1, 2, 0, 4]), ends)
    assert scaled.overall()["interval_width"] == (3 + 2 + 10) / 4


def test_intervals_are_asked_for_at_90_percent_of_the_models_that_have_them():
    cells = answers.Pairs(np.arange(3), np.arange(3))
    model = SimpleNamespace(predict_interval=lambda rows, cols, level: (rows - level, rows + level))
    assert answers.intervals(model, cells)[1].tolist() == [0.9, 1.9, 2.9]
    model.has_intervals = False
    assert answers.intervals(model, cells) is answers.intervals(SimpleNamespace(), cells) is None


def test_results_csv_has_the_intervals_of_the_methods_that_give_them(bench, workspace):
    header, *lines = (workspace / "ratings.csv").read_text().splitlines()
    (workspace / "ratings.csv").write_text("\n".join([header, *lines[60:]]))
    (workspace / "test.csv").write_text("\n".join([header, *lines[:60]]))
    with open(workspace / "mine/probe.py", "a") as file:
        file.write("Constant.predict_interval = lambda _, rows, cols, level: np.outer([0, 3.5], np.ones(len(rows)))")
    run = bench("methods=[probe,{name:bayes,steps:32,rank:2}]", "dataset.test_path=test.csv")
    found = {row["method"]: (row["interval_coverage"], row["interval_width"]) for row in run.rows}
    inside = np.mean([float(line.split(",")[2]) < 3.5 for line in lines[:60]])
    assert tuple(map(float, found["probe"])) == pytest.approx((inside, 3.5 - 1))
    assert float(found["bayes"][0]) > 0.7 < float(found["bayes"][1]) < 4
    assert found["mean"] == found["offsets"] == ("", "")

"""What the harness records of one fit, for a method whose answers are known."""

import time
from dataclasses import replace
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from mcbench.bench.comparison.evaluation import Evaluation, evaluate
from mcbench.bench.config.components import Spec
from mcbench.datasets.dataset import Dataset
from mcbench.datasets.splits import GivenSplit
from mcbench.methods import Observations


def dataset(values=(1, 2, 3, 4, 5, 5), **changes):
    """The last two cells are the test set. Their row has four training cells, and their columns none."""
    cells = Observations(list("aaaaaa"), list("uvwxyz"), values)
    about = {"binary": False, "value_range": None, "fingerprint": "", "notes": (), "terms": "", "citation": ""}
    return Dataset(name="tiny", observations=cells, splitter=GivenSplit(masks=(np.arange(6) > 3,)), **about | changes)


def constant(value, binary=False, during_fit=lambda: None, **attributes):
    def fit(train):
        during_fit()
        return SimpleNamespace(predict=lambda rows, cols: np.full(len(rows), value), **attributes)

    return SimpleNamespace(fit=fit, binary=binary)


def test_predictions_are_clipped_to_the_data_sets_scale():
    assert evaluate(constant(9), "", dataset(value_range=(1, 6)), 0).metrics == {"rmse": 1, "mae": 1}
    assert evaluate(constant(9), "", dataset(), 0).metrics == {"rmse": 4, "mae": 4}


def test_errors_are_grouped_by_the_right_side():
    result = evaluate(constant(3), "", dataset(), 0)
    assert [(each.axis, each.low) for each in result.by_frequency] == [("row", 4), ("column", 0)]
    assert max(result.blocks.counts) == 2


def test_fit_time_is_the_fit_without_its_compiling():
    compiling = []

    def work():
        started = time.perf_counter()
        numba.njit(lambda x: x + 1)(1)
        compiling.append(time.perf_counter() - started)
        time.sleep(0.1)

    started = time.perf_counter()
    result = evaluate(constant(3, during_fit=work), "", dataset(), 0)
    assert result.fit_seconds + result.compile_seconds + result.predict_seconds <= time.perf_counter() - started
    assert result.fit_seconds >= 0.1
    assert result.compile_seconds > compiling[0] / 2


@pytest.mark.parametrize(("negative", "accuracy"), [(-1, 1), (0, 0)])
def test_a_regression_is_cut_halfway_between_the_labels(negative, accuracy):
    labels = dataset([negative] * 3 + [1] * 3, binary=True)
    assert evaluate(constant(0.25), "", labels, 0).metrics["accuracy"] == accuracy


@pytest.mark.parametrize("chance", [-0.1, 1.1])
def test_a_probability_outside_0_to_1_is_not_scored(chance):
    method = constant(1, binary=True, predict_proba=lambda rows, cols: np.full(len(rows), chance))
    with pytest.raises(ValueError, match="outside 0 to 1"):
        evaluate(method, "", dataset([0, 0, 0, 1, 1, 1], binary=True), 0)


def test_data_that_changed_after_planning_is_not_scored_under_the_old_key(workspace):
    source = Spec(group="dataset", name="mine", target="mcbench.datasets.file.FileSource", options={})
    source = source.with_options({"path": "ratings.csv"})
    method, data = Spec(group="method", name="mean", target="mcbench.methods.Mean", options={}), source.build().load()
    unit = Evaluation(
        method=method, source=source, fingerprint=data.fingerprint, split_fingerprint=data.split_fingerprint, seed=0
    )
    assert unit.run(1).metrics
    with pytest.raises(ValueError, match="has changed since the run began"):
        replace(unit, fingerprint="of other data").run(1)


def test_top_lists_are_scored_beside_the_most_rated_baseline_where_the_data_suit_them(bench):
    top = {f"{name}_at_10" for name in ("precision", "recall", "ndcg", "coverage")}
    done = bench("method=probe", "ranking=true")
    results = done.report.results
    assert [row["method"] for row in done.rows] == ["mean", "offsets", "probe"]
    bench("method=most_rated", "ranking=true", output="asked")
    assert len(bench("task=report", "task.runs=[asked,out]", output="merged").rows) == 4
    assert [(result.method, set(result.metrics) ^ top) for result in results] == [
        (name, set() if name == "most_rated" else {"rmse", "mae"})
        for name in ("mean", "offsets", "most_rated", "probe")
    ]
    small = ["ranking=true", "dataset=synthetic", "dataset.rows=20", "dataset.cols=20", "dataset.size=99"]
    listed, named = bench("methods=[most_rated,mean]", *small), bench("method=most_rated", *small)
    assert [row["method"] for row in listed.rows] == ["offsets", "mean"]
    assert "Skipping method most_rated on synthetic" in listed.out
    assert (named.status, "it only ranks" in named.err) == (2, True)

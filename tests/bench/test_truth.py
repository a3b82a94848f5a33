"""The error against the true matrix, by brute force, and the floor, against estimators that know the tangent space."""

import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from mcbench.bench.comparison.truth import true_mse, truth_metrics
from mcbench.datasets.synthetic import Synthetic, observe
from mcbench.methods import Mean, Observations, TraceNorm
from scipy import linalg, stats

SMALL = {"rows": 24, "cols": 16, "rank": 2, "size": 300}
CELLS = tuple(np.indices((24, 16)).reshape(2, -1))


def fitted(loss="squared", scale=1.0, **options):
    dataset = Synthetic(**SMALL | options).load()
    return dataset.truth, TraceNorm(penalty=3.0, loss=loss, noise=scale).fit(dataset.observations)


def error(truth, estimate):
    return pytest.approx(np.mean((estimate - truth.matrix.dense().ravel()) ** 2), rel=1e-9)


def test_a_factor_model_and_one_that_only_predicts_have_the_error_of_all_cells():
    truth, fit = fitted()
    assert true_mse(truth, fit, False) == error(truth, fit.predict(*CELLS))
    assert true_mse(truth, SimpleNamespace(predict=fit.predict), False) == error(truth, fit.predict(*CELLS))


def test_a_model_with_id_tables_of_its_own():
    dataset = Synthetic(**SMALL).load()
    some = dataset.observations.take(dataset.observations.rows % 3 > 0)
    fit = TraceNorm(penalty=3.0).fit(Observations(some.rows, some.cols, some.values))
    assert true_mse(dataset.truth, fit, False) == error(dataset.truth, fit.predict(*CELLS))


def test_exact_recovery_is_measured_to_the_last_digits():
    truth, fit = fitted()
    left, right = truth.matrix.row_factors, truth.matrix.col_factors
    offsets = {"row_offsets": np.zeros(24), "col_offsets": np.zeros(16), "row_ridge": np.zeros((2, 2))}
    exact = replace(fit, mean=1e-11, row_factors=3 * left, col_factors=right / 3, **offsets)
    assert true_mse(truth, exact, False) == pytest.approx(1e-22, rel=1e-3, abs=0)


@pytest.mark.parametrize(
    ("data", "loss", "scale"),
    [
        ({"link": "logistic", "noise": 1.0}, "logistic", 1.0),
        ({"link": "logistic", "noise": 0.5}, "logistic", 2.0),
        ({"link": "probit", "noise": 0.5}, "logistic", 1.0),
        ({"threshold": 0.3, "noise": 0.7}, "probit", 1.0),
    ],
)
def test_labels_are_judged_on_the_scale_of_the_true_matrix(data, loss, scale):
    truth, fit = fitted(loss, scale, **data)
    law = stats.logistic if data.get("link") == "logistic" else stats.norm
    expected = error(truth, law.ppf(fit.predict_proba(*CELLS), data.get("threshold", 0), data["noise"]))
    assert true_mse(truth, fit, True) == expected
    assert true_mse(truth, SimpleNamespace(predict=None, predict_proba=fit.predict_proba), True) == expected


@pytest.mark.parametrize(
    ("data", "loss", "given"),
    [
        ({}, "squared", {"true_mse", "oracle_mse"}),
        ({"link": "logistic"}, "hinge", {"oracle_mse"}),
        ({"link": "logistic"}, "squared", {"oracle_mse"}),
        ({"link": "logistic", "noise": 0}, "logistic", set()),
        ({"sampling": "skewed"}, "squared", {"true_mse"}),
        ({"sampling": "two_blocks", "block": 0.3, "replace": True}, "squared", {"true_mse"}),
        ({"sampling": "skewed", "skew": 300, "replace": True}, "squared", {"true_mse"}),
        ({"link": "probit", "noise": 1e-200}, "probit", {"true_mse"}),
        ({"split": "block"}, "squared", {"true_mse"}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_what_has_no_meaning_is_left_out(data, loss, given):
    dataset, method = Synthetic(**SMALL | data).load(), Mean(loss=loss)
    train = dataset.split().train
    assert truth_metrics(dataset.truth, method.fit(train), method.binary, train).keys() == given


def test_a_prediction_that_is_not_finite_is_refused():
    model = SimpleNamespace(predict=lambda rows, cols: np.where(rows == 5, np.nan, 0))
    with pytest.raises(ValueError, match="NaN or infinite"):
        true_mse(Synthetic(**SMALL).load().truth, model, False)


def test_a_vast_matrix_is_sampled():
    truth = Synthetic(rows=100_000, cols=50_000, rank=1, size=100).load().truth
    model = SimpleNamespace(predict=lambda rows, cols: truth.matrix.at(rows, cols) + rows / 100_000)
    tracemalloc.start()
    assert true_mse(truth, model, False) == pytest.approx(1 / 3, rel=0.003)
    assert tracemalloc.get_traced_memory()[1] < 10_000_000
    tracemalloc.stop()


def test_the_floor_under_uniform_sampling():
    assert Synthetic(**SMALL, noise=0.5).load().truth.oracle_mse(240) == pytest.approx(2 * 38 * 0.25 / 240)
    assert Synthetic(**SMALL, noise=0).load().truth.oracle_mse(240) == 0


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sampling": "skewed", "skew": 1.0},
        {"link": "logistic", "noise": 0.8, "factors": "sphere"},
        {"link": "probit", "noise": 0.8, "factors": "signs"},
    ],
)
def test_the_floor_is_the_error_of_maximum_likelihood_on_the_true_tangent_space(options):
    source, rng = Synthetic(rows=12, cols=8, rank=2, size=10_000, replace=True, **options), np.random.default_rng(1)
    truth, errors = source.load().truth, []
    matrix, law = truth.matrix, stats.logistic if source.link == "logistic" else stats.norm
    basis = linalg.orth(np.c_[np.kron(matrix.row_factors, np.eye(8)), np.kron(np.eye(12), matrix.col_factors)])
    for _ in range(100):
        seen = observe(matrix, source.distribution(), 10_000, rng, noise=source.noise, link=source.link, replace=True)
        counts = np.bincount(seen.rows * 8 + seen.cols, minlength=96)
        sums, x = np.bincount(seen.rows * 8 + seen.cols, seen.values, 96) / source.noise, np.zeros(96)
        for _ in range(6 if source.link else 1):  # Fisher scoring, in units of the noise
            score, weights = sums - counts * x, counts
            if source.link:
                chance, slope = law.cdf(x), law.pdf(x)
                gain = slope / (chance * (1 - chance))
                score, weights = gain * ((sums * source.noise + counts) / 2 - counts * chance), counts * slope * gain
            x = x + basis @ np.linalg.solve(basis.T * weights @ basis, basis.T @ score)
        errors.append(np.mean((source.noise * x - matrix.dense().ravel()) ** 2))
    assert np.mean(errors) == pytest.approx(truth.oracle_mse(10_000), rel=0.08)

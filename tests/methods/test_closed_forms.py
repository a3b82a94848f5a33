"""Cases with a known answer, and limits in which one estimator becomes another."""

import math
from dataclasses import replace

import numpy as np
import pytest
from mcbench import methods as m

from .samples import low_rank, matrix_of


def thresholded(matrix, amount):
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    kept = np.maximum(values - amount, 0)
    return (left * kept) @ right, ((values - kept) ** 2).sum() / 2 + amount * kept.sum()


@pytest.mark.parametrize("shape", [(12, 7), (7, 12), (1, 9), (9, 1), (1, 1)])
def test_a_full_matrix_has_its_singular_values_thresholded(shape):
    matrix = np.random.default_rng(0).standard_normal(shape) + 1
    method = m.TraceNorm(penalty=0.8 * math.sqrt(matrix.size), offsets="none", rank=50, tol=1e-8)
    fit = method.fit(m.Observations.from_matrix(matrix))
    expected, objective = thresholded(matrix, 0.8)
    assert fit.status == "optimal"
    assert fit.objective == pytest.approx(objective, rel=1e-8)
    np.testing.assert_allclose(matrix_of(fit), expected, atol=1e-3)


@pytest.mark.parametrize("passes", [8, 25, 5000])
def test_the_lanczos_certificate_encloses_a_known_optimum_of_high_rank(passes, recwarn):
    """Too large for the dense certificate, and with the top of the spectrum clustered by the thresholding."""
    matrix = np.random.default_rng(0).standard_normal((330, 300))
    amount = float(np.linalg.svd(matrix, compute_uv=False)[40:42].mean())
    method = m.TraceNorm(penalty=amount * math.sqrt(matrix.size), offsets="none", rank="auto", max_passes=passes)
    fit = replace(method, tol=1e-4).fit(matrix)
    _, best = thresholded(matrix, amount)
    assert fit.objective * (1 - fit.gap) <= best <= fit.objective
    if passes == 5000:
        assert (fit.status, len(recwarn)) == ("optimal", 0)
        assert fit.row_factors.shape[1] > 30


@pytest.mark.parametrize("shape", [(15, 11), (11, 15)])
@pytest.mark.parametrize("ridges", [{}, {"offset_penalty": 5}, {"offset_penalty": 0.3, "col_offset_penalty": 8}])
def test_offsets_solve_the_ridge_regression(shape, ridges):
    train = low_rank(*shape, 90)
    fit = m.Offsets(tol=1e-6, **ridges).fit(train)
    assert ridges.items() <= fit.params.items()
    row = fit.params["offset_penalty"]
    ridge = np.diag(np.repeat([row, fit.params["col_offset_penalty"] or row], shape))
    design = np.c_[np.eye(shape[0])[train.row_codes], np.eye(shape[1])[train.col_codes]]
    exact = np.linalg.solve(design.T @ design + ridge, design.T @ (train.values - train.values.mean()))
    assert fit.status == "optimal"
    np.testing.assert_allclose(np.r_[fit.row_offsets, fit.col_offsets], exact, atol=1e-3)


def test_the_mean_baseline_is_the_best_constant():
    train = m.Observations([0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 0])
    assert m.Mean().fit(train).predict([0], [1]) == pytest.approx(0.75)
    assert m.Mean(loss="absolute").fit(train).predict([0], [1]) == pytest.approx(1)
    for loss in ("logistic", "probit"):
        assert m.Mean(loss=loss, noise=0.3).fit(train).predict_proba([0], [1]) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("general", "special"),
    [
        (m.LocalMax(zeta=1, tau=0), m.TraceNorm()),
        (m.LocalMax(zeta=0, tau=0), m.WeightedTraceNorm()),
        (m.LocalMax(zeta=0.3, tau=0), m.SmoothedTraceNorm(zeta=0.3)),
        (m.LocalMax(zeta=0.3, tau=1), m.MaxNorm()),
        (m.MultiplicativeCaps(zeta=0.3, factor=1), m.SmoothedTraceNorm(zeta=0.3)),
        (m.MultiplicativeCaps(zeta=0.3, factor=math.inf), m.MaxNorm()),
        (m.LowerBounded(t=1), m.TraceNorm()),
        (m.LowerBounded(t=0), m.MaxNorm()),
        (m.UniformCaps(cap=1e-9), m.TraceNorm()),
    ],
)
def test_general_norms_reduce_to_special_ones(general, special):
    train = low_rank(20, 15, 150)
    fits = [replace(method, penalty=20, tol=1e-5).fit(train) for method in (general, special)]
    assert fits[0].objective == pytest.approx(fits[1].objective, rel=2e-5)
    assert fits[0].norm > 0.1


def test_the_radius_that_a_penalty_gives_has_the_same_solution():
    train = low_rank(20, 15, 150)
    penalised = m.LocalMax(zeta=0.2, tau=0.3, penalty=20, tol=1e-6).fit(train)
    bounded = m.LocalMax(zeta=0.2, tau=0.3, radius=penalised.norm, tol=1e-6).fit(train)
    assert bounded.objective == pytest.approx(penalised.objective - 20 * penalised.norm, rel=1e-5)


@pytest.mark.parametrize("method", [m.TraceNorm(), m.WeightedTraceNorm(), m.MaxNorm(), m.LocalMax(zeta=0, tau=0.2)])
def test_a_path_starts_at_zero_and_agrees_with_cold_fits(method):
    train = low_rank(30, 20, 200, skew=1.5)
    assert train.row_counts.min() == 0
    path = list(method.path(train))
    assert not matrix_of(path[0]).any()
    assert path[0].objective == pytest.approx(m.Offsets(offset_penalty=5).fit(train).objective, rel=1e-3)
    assert path[5].norm > 0
    for fit in path[::3]:
        assert fit.status == "optimal"
        assert fit.objective == pytest.approx(
            replace(method, penalty=fit.params["penalty"]).fit(train).objective, rel=1e-3
        )


def test_a_warm_start_saves_passes():
    train = low_rank(80, 60, 2000)
    method = m.SmoothedTraceNorm(zeta=0.5, penalty=150, certify=False, tol=1e-4)
    cold = method.fit(train)
    warm = method.fit(train, start=cold)
    assert warm.objective == pytest.approx(cold.objective, rel=1e-4)
    assert warm.passes < cold.passes


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_folding_a_training_row_in_under_a_new_id_reproduces_it(loss):
    train = low_rank(40, 30, 700, binary=loss != "squared")
    fit = m.SmoothedTraceNorm(zeta=0.5, penalty=40, loss=loss, tol=1e-6).fit(train)
    row = train.take(train.row_codes == 3)
    folded = fit.fold_in(m.Observations(np.full(len(row), 99), row.cols, row.values))
    cols = np.arange(30)
    np.testing.assert_allclose(folded.predict(cols * 0 + 99, cols), fit.predict(cols * 0 + 3, cols), atol=5e-3)

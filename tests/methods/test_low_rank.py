"""The rank-constrained estimator, against the truncated SVD, the truth and the oracle's error."""

from dataclasses import replace

import numpy as np
import pytest
from mcbench.methods import Observations, RankConstrained

from .families import product, scattered
from .samples import matrix_of


def sampled(size, rank, oversampling, condition=1.0, noise=0.0, seed=0):
    """A square matrix with entries of about unit size, and a sample with `rank` cells or more in each line."""
    rng = np.random.default_rng(seed)
    left, right = (np.linalg.qr(rng.normal(size=(size, rank)))[0] for _ in range(2))
    strengths = np.geomspace(condition, 1, rank)
    truth = left * strengths @ right.T * size / np.linalg.norm(strengths)
    while True:
        rows, cols = np.divmod(rng.choice(size**2, int(oversampling * rank * (2 * size - rank)), replace=False), size)
        if min(np.bincount(side, minlength=size).min() for side in (rows, cols)) >= rank:
            return Observations(rows, cols, truth[rows, cols] + noise * rng.normal(size=len(rows))), truth


def relative_error(fit, truth):
    return np.linalg.norm(fit.block_at(*map(np.arange, truth.shape)) - truth) / np.linalg.norm(truth)


@pytest.mark.parametrize("penalty", [0.0, 0.5, 40.0])
def test_a_whole_matrix_gives_its_truncated_and_shrunk_svd(penalty):
    table = product(np.random.default_rng(0), 30, 20, 8)
    left, strengths, right = np.linalg.svd(table)
    expected = left[:, :3] * (strengths[:3] - penalty / np.sqrt(table.size)) @ right[:3]
    fit = RankConstrained(rank=3, penalty=penalty, zeta=1, offsets="none", tol=1e-10).fit(table)
    np.testing.assert_allclose(matrix_of(fit), expected, atol=1e-3)


@pytest.mark.parametrize(("oversampling", "condition"), [(1.6, 10), (1.6, 1e5), (8, 1e3)])
def test_a_scarce_noiseless_sample_is_recovered_exactly(oversampling, condition):
    train, truth = sampled(200, 5, oversampling, condition)
    fit = RankConstrained(rank=5, offsets="none", threads=1).fit(train)
    assert relative_error(fit, truth) < 1e-4
    assert (fit.params["penalty"], fit.trials, fit.status) == (0, (), "stationary")
    assert relative_error(replace(RankConstrained(), **fit.params).fit(train), truth) < 1e-4


@pytest.mark.parametrize("oversampling", [3, 8])
def test_noiseless_data_needs_no_rank(oversampling):
    train, truth = sampled(100, 3, oversampling, 3)
    fit = RankConstrained(threads=1).fit(train)
    assert fit.params["rank"] == 3
    assert relative_error(fit, truth) < 1e-4


@pytest.mark.parametrize("rank", [1, 5])
def test_the_rank_is_found_and_the_error_is_near_the_oracle_s(rank):
    train, truth = sampled(300, rank, 20, noise=0.5)
    fit = RankConstrained(threads=1).fit(train)
    assert fit.params["rank"] == fit.row_factors.shape[1] == rank
    assert relative_error(fit, truth) ** 2 < 1.2 * 0.5**2 / 20


def test_noise_is_not_fitted_exactly_where_the_rank_would_allow_it():
    table, whole = scattered(rng := np.random.default_rng(0), product(rng, 20, 20, 1), noise=1, hidden=0.5)
    fit = RankConstrained(rank=8, threads=1).fit(table)
    assert fit.params["penalty"] > 0
    assert np.std((fit.complete(table) - whole)[np.isnan(table)]) < 1.1 * whole.std()


def test_the_rank_is_tuned_beside_a_given_penalty():
    train, _ = sampled(100, 3, 10, noise=0.3)
    assert RankConstrained(penalty=5, zeta=1, threads=1).fit(train).params["rank"] == 3

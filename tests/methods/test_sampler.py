"""The Langevin chain samples the right distribution: by closed forms, and by an exact Gibbs sampler."""

import numpy as np
import pytest
from mcbench.methods import Bayes, Observations
from mcbench.methods.objective.losses import LOSSES
from mcbench.methods.sampler import pattern, priors, sampler
from mcbench.methods.sampler.chain import Chain
from mcbench.methods.sampler.stiff_rows import StiffRows
from mcbench.methods.solver.design import Design, Units
from mcbench.methods.support.threads import ThreadPool

from . import gibbs
from .families import scattered, signal
from .samples import low_rank, rmse


def chain_of(train, rank, loss="squared"):
    """With each cell's row and column in the chain."""
    design = Design(train, Units(loss=LOSSES[loss], mean=0.0, scale=1.0))
    chain = Chain(design, rank, ThreadPool(1), np.random.default_rng(0))
    return chain, design.places[0][train.row_codes], design.places[1][train.col_codes]


def draws(chain, count=4000):
    chain.precondition()
    chain.run(200, sampler.STEP)
    return np.array([(chain.run(10, sampler.STEP), chain.x.astype(float))[1] for _ in range(count)])


def assert_normal(found, mean, precision):
    covariance = np.linalg.inv(precision)
    deviations = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose((found.mean(axis=0) - mean) / deviations, 0, atol=0.12)
    np.testing.assert_allclose((np.cov(found.T) - covariance) / np.outer(deviations, deviations), 0, atol=0.12)


def test_offsets_alone_have_their_normal_posterior():
    chain, rows, cols = chain_of(train := low_rank(12, 8, 70, skew=0.3), 0)
    is_long = np.arange(len(chain.x)) < chain.design.long
    chain.precisions[0, 0], chain.precisions[1, 1], chain.prior_means[is_long, 0] = 2.0, 5.0, 0.7
    chain.weigh(levels := np.random.default_rng(1).uniform(0.5, 2, len(chain.x)))
    design, weights = np.eye(len(chain.x))[rows] + np.eye(len(chain.x))[cols], levels[rows] * levels[cols]
    precision = design.T * weights @ design + np.diag(np.where(is_long, 2.0, 5.0))
    mean = np.linalg.solve(precision, design.T @ (weights * train.values) + 2.0 * 0.7 * is_long)
    found = draws(chain)
    assert_normal(np.where(is_long, found[..., 0], found[..., 1]), mean, precision)


def test_with_the_columns_held_each_row_has_the_posterior_of_a_regression():
    chain, rows, cols = chain_of(train := low_rank(12, 8, 70), 3)
    chain.factors[chain.sides[1]] = np.random.default_rng(1).normal(size=(chain.design.short, 3))
    chain.precisions[0, chain.free[0]] = prior = np.array([1.0, 0.5, 2.0, 30.0])
    chain.weigh(np.full(len(chain.x), 2.0))
    held = chain.x[chain.sides[1]].copy()
    found = draws(chain)
    np.testing.assert_array_equal(chain.x[chain.sides[1]], held)
    for row in range(chain.design.long):
        design = chain.x[cols[rows == row]][:, chain.free[0]].astype(float)
        precision = 4 * design.T @ design + np.diag(prior)
        mean = np.linalg.solve(precision, 4 * design.T @ train.values[rows == row])
        assert_normal(found[:, row, chain.free[0]], mean, precision)


@pytest.mark.parametrize("side", [0, 1])
def test_stiff_rows_are_drawn_from_the_posterior_of_a_regression(side):
    chain, *places = chain_of(train := low_rank(12, 8, 40), 3)
    rng, own, free = np.random.default_rng(1), chain.sides[side], chain.free[side]
    chain.x[chain.sides[1 - side], chain.free[1 - side]] = rng.normal(size=4) + rng.normal(
        size=(len(chain.rare[1 - side]), 4)
    )
    chain.precisions[side, free] = prior = np.array([1.0, 0.5, 2.0, 3.0])
    chain.prior_means[own, free] = rng.normal(size=(own.stop - own.start, 4))
    chain.weigh(levels := rng.uniform(1, 30, len(chain.x)))
    chain.stiff[own], stiff = True, StiffRows(chain)
    found = np.array([(stiff.draw(), chain.x.astype(float))[1] for _ in range(2000)])
    centred = stiff.centred(chain.x.copy())
    for row in range(own.start, own.stop):
        others = places[1 - side][mine := places[side] == row]
        design, weights = chain.x[others][:, free].astype(float), levels[row] * levels[others]
        precision = design.T * weights @ design + np.diag(prior)
        pulls = design.T @ (weights * (train.values[mine] - chain.x[others, 1 - side]))
        mean = np.linalg.solve(precision, pulls + prior * chain.prior_means[row, free])
        np.testing.assert_allclose(centred[row, free], mean, atol=1e-4)
        assert_normal(found[:, row, free], mean, precision)


@pytest.mark.parametrize("loss", ["logistic", "probit"])
def test_the_offset_of_a_row_of_labels_has_the_posterior_that_quadrature_gives(loss):
    chain, rows, _ = chain_of(train := low_rank(12, 8, 70, binary=True), 0, loss)
    chain.precisions[0, 0], grid = 0.5, np.linspace(-7, 7, 1001)
    found = draws(chain)
    for row in range(chain.design.long):
        signs = 2 * train.values[rows == row] - 1
        density = LOSSES[loss].link(np.outer(grid, signs)).prod(axis=1) * np.exp(-0.5 * grid**2 / 2)
        mean = np.average(grid, weights=density)
        deviation = np.average((grid - mean) ** 2, weights=density) ** 0.5
        assert (found[:, row, 0].mean(), found[:, row, 0].std()) == pytest.approx((mean, deviation), abs=deviation / 10)


def test_the_whole_model_agrees_with_an_exact_gibbs_sampler():
    rng = np.random.default_rng(0)
    table, _ = scattered(rng, signal(rng, 30, 20, 2), noise=0.5, hidden=0.5)
    rows, cols = np.nonzero(np.isnan(table))
    exact = np.array([matrix[rows, cols] for matrix in gibbs.entries(table, 4, 0.5, 600, rng)])[100:]
    fit = Bayes(rank=4, pattern=False, standardize=False, steps=3000).fit(table)
    misses = (fit.predict(rows, cols) - exact.mean(axis=0)) / exact.std(axis=0)
    ratios = np.log(fit.predict_std(rows, cols) / exact.std(axis=0))
    assert np.sqrt(np.mean(misses**2)) < 0.15
    assert abs(ratios.mean()) < 0.08
    assert ratios.std() < 0.7 * np.log(exact.std(axis=0)).std()


@pytest.mark.parametrize("step", [1.2, 4.0])
def test_a_chain_that_diverges_is_run_again_with_a_shorter_step(step, monkeypatch):
    train, test = low_rank(60, 40, 1500).split(0.2)
    method = Bayes(rank=6, steps=400, standardize=False)
    sound = method.fit(train)
    monkeypatch.setattr(sampler, "STEP", step)
    rescued = method.fit(train)
    assert rmse(rescued, test) < 1.05 * rmse(sound, test)
    monkeypatch.setattr(sampler, "_ATTEMPTS", 1)
    with pytest.raises(ArithmeticError, match="diverged"):
        method.fit(train)


def test_labels_that_are_noise_do_not_drive_the_scale_up():
    """Nothing but the prior holds it there, so the least heat from redrawing the priors would show."""
    rng = np.random.default_rng(0)
    rows, cols = np.divmod(rng.choice(200**2, 2000, replace=False), 200)
    fit = Bayes(loss="logistic", steps=3000, threads=1).fit(Observations(rows, cols, rng.random(2000) < 0.5))
    assert np.mean(fit.predict_std(cols, rows) ** 2) < 3


def test_the_bits_depend_on_the_seed_and_not_on_the_threads():
    train = low_rank(5000, 300, 30_000, skew=0.5)
    one, two, other = (
        Bayes(steps=32, standardize=False, threads=threads, seed=seed).fit(train)
        for threads, seed in [(1, 0), (2, 0), (2, 1)]
    )
    for name in ("row_factors", "col_offsets", "row_variances"):
        np.testing.assert_array_equal(getattr(one, name), getattr(two, name))
    assert not np.array_equal(one.col_offsets, other.col_offsets)


def features_of(seen, size):
    cells = Observations.from_matrix(np.where(seen, 1.0, np.nan))
    design = Design(cells, Units(loss=LOSSES["squared"], mean=0.0, scale=1.0))
    return design, pattern.features(design, size, np.random.default_rng(0), ThreadPool(2))


def test_the_features_are_orthonormal_find_groups_and_follow_their_formula():
    groups = np.arange(1200) % 2
    seen = np.random.default_rng(0).random((1200, 90)) < np.where(groups[:, None] == np.arange(90) % 2, 0.6, 0.05)
    design, sides = features_of(seen, 20)
    seen = seen[np.ix_(*design.codes)]
    for features, codes, own in zip(sides, design.codes, (seen, seen.T), strict=True):
        basis, counts, group = features.basis, own.sum(axis=1), codes % 2
        np.testing.assert_allclose(basis.T @ basis, np.eye(basis.shape[1]), atol=1e-4)
        assert np.std(group - basis[:, :4] @ (basis[:, :4].T @ group)) < 0.25 * group.std()
        sums = own @ (features.sources * features.scales) / counts[:, None] ** pattern.COUNT_POWER
        np.testing.assert_allclose(np.c_[np.ones(len(own)), np.log1p(counts), sums] @ features.mix, basis, atol=1e-3)


def test_a_band_of_features_learns_one_share_which_is_that_of_its_effects():
    seen = np.random.default_rng(0).random((1500, 300)) < 0.1
    design, (features, _) = features_of(seen, 61)
    chain = Chain(design, 8, ThreadPool(1), rng := np.random.default_rng(0))
    phis = np.where(np.arange(63) < 31, 9.0, 0.0)
    effects = np.sqrt(phis)[:, None] * rng.normal(size=(63, 9))
    chain.x[chain.sides[0], chain.free[0]] = features.basis @ effects + rng.normal(size=(1500, 9))
    prior = priors.SidePrior(chain, 0, features, np.zeros(1500), np.ones(9))
    shares = np.mean([(prior.draw(), prior.shares)[1] for _ in range(100)], axis=0)
    assert np.ptp(shares[45:]) == 0
    np.testing.assert_allclose(shares[15:], (phis / (1 + phis))[15:], atol=0.15)


def test_a_full_pattern_has_the_constant_alone():
    assert [side.basis.shape for side in features_of(np.ones((40, 20), bool), 5)[1]] == [(40, 1), (20, 1)]


@pytest.mark.parametrize("rate", [2.0, 40.0, 1e5])
def test_a_cut_gamma_variable_has_its_exact_mean(rate):
    drawn = priors._gamma_above(0.25, np.full(20_000, 5.0), np.full(20_000, rate), np.random.default_rng(0))
    excess = np.linspace(0, 40 / rate, 100_001)
    density = (0.25 + excess) ** 4 * np.exp(-rate * excess)
    assert drawn.min() >= 0.25
    assert drawn.mean() == pytest.approx(0.25 + excess @ density / density.sum(), rel=0.01)

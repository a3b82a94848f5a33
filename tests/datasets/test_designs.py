"""Synthetic designs against the distributions that they claim."""

import tracemalloc
from typing import get_args

import numpy as np
import pytest
from mcbench.datasets import sampling as sampling_module
from mcbench.datasets.lowrank import Factors, LowRank
from mcbench.datasets.sampling import Sampling
from mcbench.datasets.synthetic import Link, Synthetic, observe
from mcbench.methods.support.errors import InputError
from scipy import stats


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("factors", get_args(Factors))
def test_a_true_matrix_has_its_rank_entries_and_bound(factors, rng):
    truth = LowRank.draw((30, 20), 3, rng, factors).bounded(2)
    dense = truth.dense()
    assert np.linalg.matrix_rank(dense) == 3
    assert np.abs(dense).max() == pytest.approx(2)
    assert (np.abs(dense).min() == pytest.approx(2)) == (factors in ("signs", "hard"))
    np.testing.assert_allclose(truth.at(*np.indices(dense.shape).reshape(2, -1)), dense.ravel())


@pytest.mark.parametrize("link", get_args(Link))
def test_labels_follow_their_link(link, rng):
    truth = LowRank(row_factors=np.full((1, 1), 0.5), col_factors=np.ones((1, 1)))
    labels = observe(truth, Sampling.uniform((1, 1)), 100_000, rng, noise=2.0, link=link, replace=True).values
    expected = (stats.logistic if link == "logistic" else stats.norm).cdf(0.25)
    assert set(labels) == {-1, 1}
    assert (labels == 1).mean() == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize(
    "law", [Sampling.uniform((6, 5)), Sampling.skewed((6, 5)), Sampling.two_blocks((6, 5), (2, 1), 0.3)]
)
def test_draws_with_replacement_follow_the_distribution(law, rng):
    counts, chances = np.zeros(law.shape), law.probabilities()
    np.add.at(counts, law.draw(50_000, rng, replace=True), 1)
    assert stats.chisquare(counts[chances > 0], 50_000 * chances[chances > 0]).pvalue > 1e-3
    np.testing.assert_allclose(chances.sum(axis=1), law.row_marginals)
    np.testing.assert_allclose(chances.sum(axis=0), law.col_marginals)


@pytest.mark.parametrize(("size", "batch"), [(40_000, 1 << 20), (8000, 1 << 20), (8000, 1000)])
def test_draws_without_replacement_match_numpys(size, batch, rng, monkeypatch):
    monkeypatch.setattr(sampling_module, "_BATCH", batch)
    law = Sampling.skewed((300, 300))
    rows, cols = law.draw(size, rng)
    assert len(rows) == size
    assert (np.diff(rows * 300 + cols) > 0).all()
    reference = np.divmod(rng.choice(90_000, size, replace=False, p=law.probabilities().ravel()), 300)
    for ours, theirs in zip((rows, cols), reference, strict=True):
        assert stats.ks_2samp(ours, theirs, method="asymp").pvalue > 1e-3


def test_the_hard_matrices_are_in_the_ball_at_every_rank():
    for rank in (1, 4, 9):
        truth = Synthetic(rows=30, cols=20, rank=rank, factors="hard", scale=2).truth()
        longest = [np.linalg.norm(side, axis=1).max() for side in (truth.row_factors, truth.col_factors)]
        assert np.prod(longest) == pytest.approx(2)
        np.testing.assert_allclose(np.abs(truth.dense()), 2 / np.sqrt(rank))


def test_the_condition_number_spaces_the_singular_values_in_the_logarithm():
    dense = Synthetic(rows=40, cols=30, rank=4, condition=1e6, scale=3).truth().dense()
    values = np.linalg.svd(dense, compute_uv=False)
    np.testing.assert_allclose(values[:5] / values[0], [1, 1e-2, 1e-4, 1e-6, 0], rtol=1e-6, atol=1e-14)
    assert np.mean(dense**2) == pytest.approx(9)


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize(("shape", "size", "least"), [((40, 30), 330, 4), ((40, 30), 160, 4), ((7, 9), 55, 6)])
@pytest.mark.parametrize("skew", [0, 1])
def test_every_row_and_column_gets_its_least_count(shape, size, least, skew, replace, rng):
    rows, cols = Sampling.skewed(shape, skew).draw(size, rng, replace, least)
    assert len(rows) == size
    assert min(np.bincount(rows, minlength=shape[0]).min(), np.bincount(cols, minlength=shape[1]).min()) >= least
    assert np.diff(rows * shape[1] + cols).min() >= (0 if replace else 1)


def test_a_least_count_leaves_the_samples_that_have_it_equally_likely(rng):
    law = Sampling.uniform((3, 3))
    _, counts = np.unique([np.ravel(law.draw(4, rng, min_count=1)) for _ in range(900)], axis=0, return_counts=True)
    assert len(counts) == 45  # of the 126 sets of four cells
    assert stats.chisquare(counts).pvalue > 1e-3


def test_a_vast_matrix_costs_only_its_sample():
    Synthetic().load()
    tracemalloc.start()
    dataset = Synthetic(rows=480_189, cols=17_770, rank=1, size=2_000_000, sampling="skewed", skew=0.5).load()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 * len(dataset.observations)


def test_values_are_the_truth_plus_noise():
    source = Synthetic(noise=0.3)
    observations = source.load().observations
    assert np.std(observations.values - source.truth().at(observations.rows, observations.cols)) == pytest.approx(
        0.3, 0.02
    )
    assert source.load().fingerprint == observations.fingerprint() != Synthetic(noise=0.3, seed=1).load().fingerprint


def test_another_seed_draws_another_true_matrix():
    assert not np.allclose(Synthetic(seed=0).truth().dense(), Synthetic(seed=1).truth().dense())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rank": 0}, "rank must be a whole number of at least 1, not 0"),
        ({"noise": np.nan}, "noise must be a non-negative number, not nan"),
        ({"link": "tanh"}, "link must be one of logistic, probit, not 'tanh'"),
        ({"replace": "no"}, "replace must be true or false, not 'no'"),
        ({"split": "time"}, "split must be one of random, kfold, block, not 'time'"),
        ({"condition": 0.5}, "condition must be a number of at least 1, not 0.5"),
        ({"condition": 10, "factors": "signs"}, "factors=signs does not leave free"),
        ({"folds": True}, "folds must be a whole number of at least 2, not True"),
    ],
)
def test_an_option_is_checked_when_the_source_is_made(options, message):
    with pytest.raises(InputError, match=message):
        Synthetic(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 200_001}, "with replacement"),
        ({"rank": 401}, "cannot have rank"),
        ({"size": 10**10}, "limit"),
        ({"rank": 1, "condition": 10}, "has condition number 1"),
        ({"min_count": 61}, "at least 30,500 observations"),
        ({"rows": 40, "cols": 40, "size": 200, "min_count": 5, "sampling": "two_blocks"}, "no sample of these blocks"),
    ],
)
def test_an_impossible_design_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Synthetic(**options).load()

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
    assert (np.abs(dense).min() == pytest.approx(2)) == (factors == "signs")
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
        ({"folds": True}, "folds must be a whole number of at least 2, not True"),
    ],
)
def test_an_option_is_checked_when_the_source_is_made(options, message):
    with pytest.raises(InputError, match=message):
        Synthetic(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"size": 200_001}, "with replacement"), ({"rank": 401}, "cannot have rank"), ({"size": 10**10}, "limit")],
)
def test_an_impossible_design_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Synthetic(**options).load()

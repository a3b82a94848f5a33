"""The cell that is asked about counts as a part of the pattern."""

import numpy as np
import pytest
from mcbench.datasets.bundled import Bundled
from mcbench.methods import Bayes, Observations
from mcbench.methods.objective.losses import LOSSES
from mcbench.methods.sampler import run, sampler
from mcbench.methods.sampler.asked_cell import _Change
from mcbench.methods.solver.design import Design, Units
from mcbench.methods.support.threads import ThreadPool

from .families import scattered, signal
from .samples import rmse


@pytest.fixture
def with_and_without(monkeypatch):
    """Two fits from one chain."""

    def fits(train):
        method = Bayes(steps=200, standardize=False, threads=1)
        with monkeypatch.context() as patch:
            patch.setattr(run, "with_asked_cell", lambda sides, *_: sides)
            without = method.fit(train)
        return method.fit(train), without

    return fits


@pytest.mark.parametrize("side", [0, 1])
def test_the_change_is_that_of_the_features_of_a_pattern_with_one_more_cell(side):
    rng = np.random.default_rng(0)
    table, _ = scattered(rng, signal(rng, 80, 50, 2), hidden=0.7)
    design = Design(Observations.from_matrix(table), Units(loss=LOSSES["squared"], mean=0.0, scale=1.0))
    pool = ThreadPool(1)
    prior = run.Run(sampler.target(design, 6, 0, pool), 2, 0.45, rng, pool, print).priors[side]
    seen, features = ~np.isnan(table[np.ix_(*design.codes)]), prior.features
    seen = seen.T if side else seen
    rows, cols = np.nonzero(~seen)
    grown = seen[rows] + np.eye(seen.shape[1])[cols]
    counts = grown.sum(axis=1, keepdims=True)
    sums = grown @ (features.sources * features.scales) / np.sqrt(counts)
    wanted = np.c_[np.ones(len(rows)), np.log1p(counts), sums] @ features.mix - features.basis[rows]
    change, each = _Change(prior), np.eye(features.basis.shape[1])
    found = change.shifts(each)[rows] + change.weights()[rows] * change.sources(each)[cols]
    np.testing.assert_allclose(found, wanted, atol=1e-3 * np.abs(wanted).max())


def test_on_real_ratings_it_gains_most_in_the_rarest_columns(with_and_without):
    train, test = Bundled(name="movielens").load().split(0).train.split(0.2)
    fit, without = with_and_without(train)
    rare = test.take(train.col_counts[test.col_codes] < 3)
    assert rmse(fit, test) < rmse(without, test) - 0.004
    assert rmse(fit, rare) < rmse(without, rare) - 0.03


def test_where_all_rows_have_one_count_it_does_not_move_the_level(with_and_without):
    """The features then cannot tell one more cell from a taste for popular columns, which here means high values."""
    rng = np.random.default_rng(0)
    tastes, popularity = rng.normal(size=(300, 1)), np.linspace(-1, 1, 200)
    keys = (1 + 0.3 * tastes) * popularity + rng.gumbel(size=(300, 200))
    table = np.where(keys >= np.sort(keys)[:, [-12]], tastes + rng.normal(0, 2, keys.shape), np.nan)
    fit, without = with_and_without(table)
    moves = np.mean(fit.complete(table) - without.complete(table), axis=0)
    assert abs(np.average(moves, weights=fit.col_counts)) < 0.01


@pytest.mark.parametrize(("seed", "shape"), [*enumerate([(8, 5)] * 4 + [(10, 300)])])
def test_a_nearly_full_table_changes_by_less_than_its_uncertainty(seed, shape, with_and_without):
    rng = np.random.default_rng(seed)
    table, whole = scattered(rng, signal(rng, *shape, 1), hidden=0.2)
    fit, without = with_and_without(table)
    cells = np.indices(np.add(shape, 1)).reshape(2, -1)  # with a new row and a new column
    moves = (fit.predict(*cells) - without.predict(*cells)) / fit.predict_std(*cells)
    assert np.sqrt(np.mean(moves**2)) < 0.5
    assert np.abs(fit.complete(table) - without.complete(table)).max() < 0.3 * whole.std()

"""Tall tables, whose long side is solved for row by row."""

from dataclasses import replace

import numpy as np
import pytest
from mcbench import methods as m
from mcbench.methods.solver import elimination, rounds
from mcbench.methods.solver.reduced import Reduced
from mcbench.methods.support.threads import ThreadPool

from . import oracle
from .samples import low_rank
from .test_against_programs import COLS, NORMS, ROWS, check

TALL = low_rank(6000, 8, 20_000, skew=0.3)


@pytest.fixture
def only_elimination(monkeypatch):
    monkeypatch.setattr(elimination, "_LEAST_LONG", 0)
    monkeypatch.setattr(elimination, "_TALL", 0)
    monkeypatch.setattr("mcbench.methods.solver.iterate.Iterate.descend", lambda *_: pytest.fail("the usual descent"))


@pytest.mark.usefixtures("only_elimination")
@pytest.mark.parametrize(("seed", "norm"), list(enumerate(sorted(NORMS.keys() - {"segment"}))))
def test_it_reaches_the_optimum_of_a_semidefinite_program(seed, norm):
    train = low_rank(ROWS, COLS, 40, seed=seed)
    method = replace(NORMS[norm], penalty=3.0, offsets=["both", "mean", "none"][seed % 3], threads=1)
    fit = method.fit(train)
    best, _ = oracle.optimum(method, train, fit.mean, fit.params["offset_penalty"])
    assert fit.status == "optimal"
    check(fit, method, train, best)
    for passes in (1, 2, 4):
        with pytest.warns(m.ConvergenceWarning):
            early = replace(method, max_passes=passes, tol=1e-7).fit(train)
        assert early.passes == passes
        check(early, method, train, best)


def test_the_gradient_is_that_of_the_value():
    method, rng = m.LocalMax(zeta=0.2, tau=0.2, penalty=300.0, rank=8, offset_penalty=2.0), np.random.default_rng(0)
    solver = method.solver(design := method.design(TALL), ThreadPool(1))
    solver.approach(problem := method.problem(design), 0.1, 5)
    reduced = Reduced(solver.point, replace(problem, direction_weights=np.linspace(0.5, 2.0, 8)))
    at = reduced.start + 0.02 * rng.standard_normal(len(reduced.start))
    reduced.preconditioner(at, reduced.sweep(at, 1e-7))

    def objective(unknowns):
        return reduced.objective(unknowns, reduced.sweep(unknowns, 1e-7))

    slopes = [(objective(at + step)[0] - objective(at - step)[0]) / 1e-3 for step in 5e-4 * np.eye(len(at))]
    np.testing.assert_allclose(objective(at)[2], slopes, rtol=1e-3, atol=2e-2)


@pytest.mark.parametrize(
    "method",
    [
        m.TraceNorm(penalty=1500.0, tol=1e-5),
        m.LocalMax(zeta=0.1, tau=0.2, penalty=500.0),
        m.AdaptiveNorm(zeta=0.5, tau=0.0, penalty=1500.0, power=0.5, relief=0.5, tol=1e-5),
    ],
    ids=lambda method: method.name,
)
def test_it_agrees_with_the_usual_descent_in_far_fewer_passes(method, monkeypatch):
    fit = replace(method, threads=1).fit(TALL)
    assert np.array_equal(replace(method, threads=2).fit(TALL).row_factors, fit.row_factors)
    wide = replace(method, threads=1).fit(m.Observations(TALL.cols, TALL.rows, TALL.values))
    monkeypatch.setattr(rounds, "suits", lambda *_: False)
    usual = replace(method, threads=1).fit(TALL)
    assert fit.status == usual.status
    assert fit.objective == pytest.approx(usual.objective, rel=1e-3)
    assert np.std(fit.predict(TALL.rows, TALL.cols) - usual.predict(TALL.rows, TALL.cols)) < 0.01
    assert max(fit.passes, wide.passes) < 0.6 * usual.passes


def test_the_usual_descent_finishes_what_is_too_fine_for_it():
    fit = m.LocalMax(zeta=0.1, tau=0.05, penalty=1500.0, tol=1e-8, threads=1).fit(low_rank(2500, 4, 8000, skew=0.1))
    assert fit.status == "optimal"


def test_a_narrow_fit_under_moving_weights_is_not_left_crawling():
    fit = m.MaxNorm(penalty=300.0, rank=3, threads=1).fit(low_rank(2500, 8, 10_000, rank=3, skew=0))
    assert fit.status == "rank_limited"


def test_constant_values_give_that_constant():
    fit = m.MaxNorm(penalty=300.0, threads=1).fit(m.Observations(TALL.rows, TALL.cols, np.full(len(TALL), 3.0)))
    assert fit.predict(TALL.rows[:5], TALL.cols[:5]).tolist() == [3.0] * 5


def test_a_noiseless_table_is_recovered_exactly():
    rng = np.random.default_rng(0)
    table = rng.standard_normal((2500, 2)) @ rng.standard_normal((2, 12))
    seen = rng.permuted(np.broadcast_to(np.arange(12) < 5, table.shape), axis=1)
    fit = m.RankConstrained(rank=2, offsets="none", threads=1).fit(np.where(seen, table, np.nan))
    assert np.abs(fit.row_factors @ fit.col_factors.T - table).max() < 1e-3

"""Legal settings at the edge of their range."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from mcbench import methods as m

from .samples import low_rank, matrix_of

RATINGS, LABELS = low_rank(12, 9, 70, skew=0.3), low_rank(12, 9, 70, skew=0.3, binary=True)


@pytest.mark.parametrize("penalty", [1e3, 1e40])
@pytest.mark.parametrize("loss", ["squared", "absolute", "hinge"])
def test_an_overwhelming_penalty_leaves_the_offsets(loss, penalty):
    train = LABELS if loss == "hinge" else RATINGS
    fit = m.MaxNorm(loss=loss, penalty=penalty, tol=1e-5).fit(train)
    assert fit.status == "optimal"
    offsets = m.Offsets(loss=loss, offset_penalty=fit.params["offset_penalty"], tol=1e-6).fit(train)
    assert fit.objective == pytest.approx(offsets.objective, rel=2e-5)


@pytest.mark.filterwarnings("ignore::mcbench.methods.ConvergenceWarning")
def test_a_tiny_objective_is_not_taken_for_zero():
    matrix = np.random.default_rng(0).standard_normal((6, 5))
    fit = m.TraceNorm(loss="absolute", penalty=1e-7, offsets="none").fit(matrix)
    assert fit.objective * (1 - fit.gap) <= 1e-7 * np.linalg.norm(matrix, "nuc") / np.sqrt(30) * (1 + 1e-9)


def test_no_penalty_under_an_entry_bound_is_stationary_at_the_clipped_matrix():
    matrix = np.random.default_rng(0).standard_normal((6, 5))
    fit = m.TraceNorm(penalty=0, gamma=0.5, offsets="none").fit(matrix)
    assert fit.status == "stationary"
    np.testing.assert_allclose(matrix_of(fit), matrix.clip(-0.5, 0.5), atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_an_infeasible_point_of_no_loss_is_not_stationary(seed):
    train = low_rank(6, 5, 12, seed=seed, binary=True, skew=0)
    method = m.TraceNorm(loss="hinge", offsets="none", radius=5, gamma=0.8, certify=False)
    best = len(train) * 0.2 + 1.6 * (pd.crosstab([train.rows, train.cols], train.values).min(axis=1).sum())
    assert method.fit(train).objective == pytest.approx(best, rel=0.02)


def test_weights_that_leave_an_observed_row_next_to_nothing_are_refused():
    starved = m.WeightSet.between(np.r_[0, np.full(11, 1 / 11)], 1)
    with pytest.raises(ValueError, match="no weight"):
        m.CustomWeights(row_weights=starved, col_weights=m.WeightSet.capped(np.ones(9)), penalty=3).fit(RATINGS)


def test_single_precision_parameters_and_marginals_are_widened():
    marginals = np.full(12, 1 / 12, np.float32), np.full(9, 1 / 9, np.float32)
    fit = m.LocalMax(zeta=np.float32(0.1), tau=0, radius=2, gamma=np.float32(0.9), marginals=marginals).fit(RATINGS)
    assert np.abs(matrix_of(fit)).max() <= float(np.float32(0.9))


@pytest.mark.parametrize("scale", [1e-60, 1e12, 1e40])
def test_folding_in_works_at_any_scale(scale):
    def folded(c):
        fit = m.WeightedTraceNorm(penalty=5 * c).fit(m.Observations(RATINGS.rows, RATINGS.cols, RATINGS.values * c))
        return fit.fold_in(m.Observations([99, 99], [0, 1], [c, -c])).predict([99] * 3, [0, 1, 2]) / c

    np.testing.assert_allclose(folded(scale), folded(1.0), atol=5e-3)


def test_folding_in_keeps_dates_as_ids():
    days = pd.Series(pd.to_datetime(RATINGS.rows, unit="D")).astype("datetime64[ns]")
    fit = m.TraceNorm(penalty=5).fit(m.Observations(days, RATINGS.cols, RATINGS.values))
    folded = fit.fold_in(m.Observations([pd.Timestamp("2020-01-01")], [0], [1.0]))
    np.testing.assert_array_equal(folded.predict(days, RATINGS.cols), fit.predict(days, RATINGS.cols))


def test_ids_with_no_order_of_their_own_are_given_one():
    ids = [frozenset([code]) for code in range(9)]
    assert list(m.Observations(ids, range(9), range(9)).row_ids) == list(
        m.Observations(ids[::-1], range(9), range(9)).row_ids
    )


def test_settings_that_would_be_ignored_or_broken_are_refused():
    with pytest.raises(ValueError, match="give a penalty"):
        m.AdaptiveNorm(radius=1)
    with pytest.raises(ValueError, match="no radius"):
        next(m.TraceNorm(radius=1).path(RATINGS))
    with pytest.raises(ValueError, match="distinct"):
        m.Observations.from_codes([0, 1], [0, 0], [1, 5], ["a", "a"], [0])
    method = m.TraceNorm(penalty=5)
    start = replace(method, penalty=5e6).fit(m.Observations(RATINGS.rows, RATINGS.cols, RATINGS.values * 1e6))
    with pytest.raises(ValueError, match="other units"):
        method.fit(RATINGS, start=start)


def test_a_row_that_is_folded_in_keeps_to_the_entry_bound():
    fit = m.TraceNorm(penalty=2, gamma=0.4).fit(RATINGS).fold_in(m.Observations([99, 99], [0, 1], [4.0, -4.0]))
    assert np.abs(matrix_of(fit)[-1]).max() == pytest.approx(0.4)


@pytest.mark.parametrize("weak", [5e-5, 2e-5])
def test_directions_that_are_very_weak_are_not_taken_for_room_in_the_rank(weak):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(size, 12)))[0] for size in (40, 30))
    matrix = left * np.r_[1, 0.3, [weak] * 10] @ right.T
    fit = m.TraceNorm(penalty=weak / 2 * matrix.size**0.5, rank=5, offsets="none").fit(matrix)
    assert fit.status == "rank_limited"
    assert fit.passes < 1500

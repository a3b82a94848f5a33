"""What users pass: odd data gives right answers, and bad data a clear error."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from mcbench import methods as m
from mcbench.methods.data.inputs import as_observations
from scipy import sparse

from .samples import low_rank, matrix_of

FIVE = [m.TraceNorm(), m.WeightedTraceNorm(), m.SmoothedTraceNorm(), m.MaxNorm(), m.LocalMax()]


@pytest.mark.parametrize(
    ("triples", "message"),
    [
        (([0, 1], [0, 1], [1, np.nan]), "position 1 holds nan"),
        (([0, 1], [0, 1], [np.inf, 1]), "position 0 holds inf"),
        (([0, 1], [0], [1, 2]), "differ in length: 2, 1 and 2"),
        (([], [], []), "empty"),
        ((["a", None], [0, 1], [1, 2]), "rows has a missing id"),
        (([0, 1], [0, 1], ["yes", "maybe"]), "'maybe'"),
        (([[0], [1]], np.zeros((2, 1)), [1, 2]), "one-dimensional"),
    ],
)
def test_bad_observations_are_refused(triples, message):
    with pytest.raises(ValueError, match=message):
        m.Observations(*triples)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"penalty": -1}, "penalty must be a non-negative number, not -1"),
        ({"penalty": math.nan}, "penalty"),
        ({"penalty": 1, "radius": 1}, "not both"),
        ({"zeta": 1.5}, r"zeta must be a number in \[0, 1\]"),
        ({"rank": 0}, "rank"),
        ({"rank": 2.5}, "rank"),
        ({"gamma": 0}, "gamma must be a positive"),
        ({"offsets": "rows"}, "none, mean, both"),
        ({"loss": "huber"}, "squared, absolute, logistic, probit, hinge"),
        ({"noise": 2}, "no meaning with the squared loss"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_parameters_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        m.LocalMax(**settings)


def test_weights_that_define_no_norm_are_refused():
    with pytest.raises(ValueError, match="sum to at least 1"):
        m.WeightSet.capped([0.2, 0.2])
    with pytest.raises(ValueError, match="each of the 2 rows"):
        m.WeightedTraceNorm(penalty=1, marginals=([1.0], [0.5, 0.5])).fit(np.eye(2))
    with pytest.raises(ValueError, match="no weight"):
        m.WeightedTraceNorm(penalty=1, marginals=([1.0, 0.0], [0.5, 0.5])).fit(np.eye(2))


def test_a_stored_zero_is_an_observation_and_repeats_are_not_summed():
    matrix = sparse.coo_array(([0.0, 2.0, 4.0], ([0, 1, 1], [0, 1, 1])), shape=(3, 2))
    cells = m.Observations.from_matrix(matrix)
    assert (cells.shape, cells.values.tolist()) == ((3, 2), [0, 2, 4])
    fit = m.TraceNorm(penalty=1e-3, offsets="none").fit(cells)
    assert fit.predict([1], [1]) == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize("method", FIVE, ids=lambda method: method.name)
def test_degenerate_matrices_give_right_and_finite_answers(method):
    constant = method.fit(np.full((4, 5), 0.1))
    assert (constant.objective, constant.gap, constant.status) == (0, 0, "optimal")
    assert constant.predict([0], [0]) == 0.1
    assert method.fit(np.array([[7.0]])).predict([0], [0]) == 7
    row = method.fit(np.array([[1.0, 2.0, np.nan, 6.0, 2.0, 1.0, 3.0]]))
    assert row.status == "optimal"
    assert 1 <= row.predict([0], [2]) <= 6

    matrix = np.outer(np.arange(1.0, 13), np.arange(9.0) - 4)
    matrix[3], matrix[:, 2] = np.nan, np.nan
    fit = method.fit(matrix)
    assert matrix_of(fit).shape == (12, 9)
    assert not matrix_of(fit)[3].any()
    assert not matrix_of(fit)[:, 2].any()
    assert fit.predict([10], [8]) == pytest.approx(44, rel=0.1)


@pytest.mark.filterwarnings("ignore::mcbench.methods.ConvergenceWarning")
def test_no_tolerance_makes_exactly_the_passes_asked_for_and_no_certificate():
    for passes in (1, 7, 400):
        fit = m.MaxNorm(penalty=5, tol=0, max_passes=passes).fit(low_rank())
        assert (fit.passes, fit.status) == (passes, "budget")
        assert math.isnan(fit.gap)


def test_a_radius_of_zero_leaves_the_offsets():
    train = low_rank()
    offsets = m.Offsets(offset_penalty=5).fit(train)
    assert m.MaxNorm(radius=0).fit(train).objective == pytest.approx(offsets.objective, rel=1e-3)


@pytest.mark.parametrize("ids", [["007", "7", "NA"], [7, "7", 7.5], [(1, 2), (1, 3), (0, 9)], [2**70, 2**70 + 1, -1]])
def test_ids_of_any_type_stay_apart(ids):
    fit = m.Offsets(offset_penalty=1e-3).fit(m.Observations(ids, ["x"] * 3, [1, 2, 6]))
    np.testing.assert_allclose(fit.predict(ids, ["x"] * 3), [1, 2, 6], atol=0.02)


@pytest.mark.parametrize("labels", [(-1, 1), (False, True), ("no", "Yes"), ("N", "Y")])
def test_labels_are_read_as_people_hold_them(labels):
    train = low_rank(binary=True)
    method = m.OneBitPenalized(penalty=3, gamma=2)
    other = m.Observations.from_codes(
        train.row_codes, train.col_codes, [labels[int(v)] for v in train.values], train.row_ids, train.col_ids
    )
    assert method.fit(other).objective == method.fit(train).objective


@pytest.mark.parametrize(
    ("values", "message"),
    [([1, 1, 1], "one class only: every label is 1"), ([0, 1, 2], "value 2"), ([-1, 0, 1], "value 0")],
)
def test_one_class_or_a_third_value_is_named(values, message):
    with pytest.raises(ValueError, match=message):
        m.OneBitMaxConstrained().fit(m.Observations([0, 1, 2], [0, 0, 0], values))


def test_probabilities_follow_the_link_and_its_noise():
    train = low_rank(binary=True)
    base = m.OneBitTraceConstrained(radius=1, gamma=1.5, tol=1e-5)
    wide = replace(base, radius=3, gamma=4.5, noise=3).fit(train)
    np.testing.assert_allclose(
        wide.predict_proba(train.rows, train.cols), base.fit(train).predict_proba(train.rows, train.cols), atol=1e-3
    )


LONG = pd.DataFrame({"user": [5, 5, 6, 8], "item": [1, 2, 1, 3], "rating": [4.0, 3.0, 2.0, 1.0]})


@pytest.mark.parametrize(
    "frame",
    [
        LONG,
        LONG[["rating", "item", "user"]].assign(timestamp=9),
        LONG.set_axis(["who", "what", "how much"], axis=1),
        pd.concat([LONG, pd.DataFrame({"user": [9], "item": [1], "rating": [np.nan]})]),
        LONG.pivot(index="user", columns="item", values="rating"),
    ],
)
def test_long_and_wide_frames_give_the_same_observations(frame):
    assert as_observations(frame).fingerprint() == m.Observations(LONG.user, LONG.item, LONG.rating).fingerprint()


@pytest.mark.parametrize(
    "table",
    [
        LONG.to_numpy(),
        np.array([(cell // 6, cell % 6, cell % 5 if cell else np.nan) for cell in range(30)]),
        LONG.assign(timestamp=9).astype(float).set_axis(list("abcd"), axis=1),
        LONG.pivot(index="user", columns="item", values="rating").reset_index(names="who"),
        pd.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 3)), columns=["q1", "q2", "q3"]),
    ],
)
def test_a_table_that_could_be_read_two_ways_is_refused(table):
    with pytest.raises(ValueError, match="from_"):
        as_observations(table)

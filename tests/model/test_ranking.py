import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from mcbench.methods import Mean, Observations


def by_sorting(fit, n, leave_out=True):
    """(row, rank, column) from the whole matrix."""
    scores, found = fit.col_offsets + fit.row_factors @ fit.col_factors.T, []
    for row, line in enumerate(scores):
        seen = set(fit.seen.cols[fit.seen.starts[row] : fit.seen.starts[row + 1]].tolist()) if leave_out else ()
        best = [col for col in np.argsort(-line, kind="stable").tolist() if col not in seen][:n]
        found += [(row, rank, col) for rank, col in enumerate(best, 1)]
    return found


def listed(top):
    return list(zip(top.rows.tolist(), top.ranks.tolist(), top.cols.tolist(), strict=True))


@pytest.mark.parametrize(("rows", "cols", "width"), [(300, 700, 5), (20, 64, 30), (20, 65, 0), (3, 1, 2), (9, 130, 70)])
@pytest.mark.parametrize("n", [1, 10, 10**9])
def test_agrees_with_sorting_the_whole_matrix(drawn, rows, cols, width, n):
    fit = drawn(rows, cols, width)
    top = fit.top_n(n)
    assert listed(top) == by_sorting(fit, n)
    np.testing.assert_allclose(top.scores, fit.predict(top.rows, top.cols), atol=1e-12)
    assert listed(fit.top_n(n, include_seen=True)) == by_sorting(fit, n, leave_out=False)


def test_a_fit_leaves_out_its_training_cells(fit, matrix):
    top = fit.top_n(100)
    assert sorted(zip(top.rows, top.cols, strict=True)) == list(map(tuple, np.argwhere(np.isnan(matrix))))
    assert list(top.to_frame().columns) == ["row", "rank", "col", "score"]


def test_ties_go_to_the_first_column_with_any_number_of_threads(drawn):
    fit = drawn(600, 200, 7)
    twins = replace(fit, col_factors=fit.col_factors[np.arange(200) % 3], col_offsets=np.zeros(200))
    one, many = (replace(twins, threads=t).top_n(80, include_seen=True) for t in (1, 4))
    assert listed(one) == listed(many)
    assert np.array_equal(one.scores, many.scores)
    for cols in one.cols.reshape(600, 80):
        assert cols[:66].tolist() == list(range(cols[0] % 3, 200, 3))[:66]
    constant = Mean().fit(Observations(list("aabb"), list("wzxy"), [1, 2, 3, 4]))
    assert listed(constant.top_n(1)) == [("a", 1, "x"), ("b", 1, "w")]


def test_differences_too_small_for_float32_decide(drawn):
    fit = replace(drawn(2, 100, 1), row_factors=np.ones((2, 1)), col_offsets=np.zeros(100))
    fit = replace(fit, col_factors=1 + 1e-12 * np.arange(100.0)[:, None])
    assert fit.top_n(3, [1], include_seen=True).cols.tolist() == [99, 98, 97]


def test_chosen_rows_keep_their_order_and_an_unknown_one_gets_the_offsets(fit):
    top = fit.top_n(2, [7, 999, 3])
    assert top.rows.tolist() == [7, 7, 999, 999, 3, 3]
    assert top.cols[2:4].tolist() == np.argsort(-fit.col_offsets)[:2].tolist()
    np.testing.assert_allclose(top.scores, fit.predict(top.rows, top.cols))
    assert len(fit.top_n(2, [])) == 0
    with pytest.raises(ValueError, match="int against str"):
        fit.top_n(2, ["7"])


def test_a_column_without_observations_is_never_recommended(method, matrix):
    fit = method.fit(np.c_[matrix, np.full(len(matrix), np.nan)])
    assert set(fit.top_n(100, include_seen=True).cols) == set(range(25))


def test_further_cells_are_left_out_for_known_and_new_rows(fit):
    before = fit.top_n(3, [5, 999]).cols.reshape(2, 3)
    more = Observations([5, 999, 5], [int(before[0, 0]), int(before[1, 0]), 777], [1, 1, 1])
    assert np.array_equal(fit.top_n(2, [5, 999], exclude=more).cols.reshape(2, 2), before[:, 1:])
    with pytest.raises(ValueError, match="int against str"):
        fit.top_n(exclude=Observations(["5"], ["1"], [1]))


def test_a_model_without_its_seen_cells_asks_for_them(fit, matrix):
    bare = replace(fit, seen=None)
    for model in (bare, bare.fold_in(Observations([99], [0], [3]))):
        with pytest.raises(ValueError, match="does not hold what was seen"):
            model.top_n()
    assert listed(bare.top_n(exclude=matrix)) == listed(fit.top_n())


def test_folding_in_adds_to_what_was_seen(fit, matrix):
    fresh = np.flatnonzero(np.isnan(matrix[4])).tolist()
    folded = fit.fold_in(Observations([4, 99, 99], [fresh[0], 2, 3], [3, 4, 5]))
    assert set(folded.top_n(100, [4]).cols) == set(fresh[1:])
    assert set(folded.top_n(100, [99]).cols) == set(range(25)) - {2, 3}
    assert set(fit.top_n(100, [4]).cols) == set(fresh)


def test_the_matrix_is_never_held(drawn):
    fit = drawn(2000, 2000, 4, density=0.01)
    fit.top_n(1, [0])
    tracemalloc.start()
    fit.top_n(5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 2000 * 8 / 10


@pytest.mark.parametrize("n", [0, -1, 2.5, True])
def test_n_must_be_a_count(fit, n):
    with pytest.raises(ValueError, match="n must be a whole number"):
        fit.top_n(n)


@pytest.mark.parametrize("position", [60, -2])
def test_positions_outside_the_model_reach_no_kernel(fit, position):
    with pytest.raises(ValueError, match="from -1 to 59"):
        fit.top_n_at(1, np.array([position]))
    with pytest.raises(ValueError, match="from -1 to 59"):
        fit.predict_at(np.array([position]), np.array([0]))


def test_a_least_count_gives_the_best_of_the_columns_that_have_it(drawn):
    fit = drawn(40, 150, 3)
    every, top = fit.top_n(150), fit.top_n(4, min_count=14)
    enough = fit.col_counts[every.col_codes] >= 14
    assert 0.2 < enough.mean() < 0.8
    for row in range(40):
        assert top.cols[top.rows == row].tolist() == every.cols[enough & (every.rows == row)][:4].tolist()

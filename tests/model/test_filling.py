import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from mcbench.methods import Fit, Observations, Offsets, TraceNorm


def test_observed_cells_stay_and_blanks_are_predicted(fit, matrix, truth):
    filled, blank = fit.complete(matrix), np.isnan(matrix)
    assert np.array_equal(filled[~blank], matrix[~blank])
    np.testing.assert_allclose(filled[blank], fit.predict(*np.nonzero(blank)))
    assert np.std((filled - truth)[blank]) < 0.3 * truth.std()


def test_arrays_sparse_matrices_and_frames_go_in_directly(method, fit, matrix):
    rows, cols = np.nonzero(~np.isnan(matrix))
    sparse = scipy.sparse.csr_array((matrix[rows, cols], (rows, cols)))
    for given in (matrix.copy(), np.ma.masked_invalid(matrix), sparse, pd.DataFrame(matrix)):
        np.testing.assert_allclose(method.fit(given).complete(given), fit.complete(matrix))
    long = pd.DataFrame({"user": rows, "item": cols, "rating": matrix[rows, cols]})
    np.testing.assert_allclose(method.fit(long).complete(Observations.from_matrix(matrix)), fit.complete(matrix))


def test_the_input_is_left_alone(fit, matrix):
    for given in (matrix.copy(), np.ma.masked_invalid(matrix), pd.DataFrame(matrix)):
        fit.complete(given)
        assert np.array_equal(np.asarray(given), matrix, equal_nan=True)


def test_a_frame_is_filled_by_its_ids_in_its_own_order(method, matrix):
    frame = pd.DataFrame(matrix).rename(index="u{}".format, columns="i{}".format)
    fit = method.fit(frame)
    part = frame.reindex(index=["u9", "stranger", "u2"], columns=["i20", "i3"])
    filled = fit.complete(part)
    pd.testing.assert_frame_equal(filled.drop("stranger"), fit.complete(frame).loc[["u9", "u2"], ["i20", "i3"]])
    np.testing.assert_allclose(filled.loc["stranger"], fit.predict(["stranger"] * 2, ["i20", "i3"]))
    with pytest.raises(ValueError, match="int against str"):
        fit.complete(matrix)


def test_only_predictions_are_clipped(fit, matrix):
    filled, blank = replace(fit, value_range=(2.5, 3.5)).complete(matrix), np.isnan(matrix)
    assert (filled[blank].min(), filled[blank].max()) == (2.5, 3.5)
    assert np.array_equal(filled[~blank], matrix[~blank])


@pytest.mark.parametrize("negative", [0, -1])
def test_labels_are_filled_in_their_own_coding(matrix, negative):
    labels = np.where(np.isnan(matrix), np.nan, np.where(matrix > 3, 1, negative))
    fit = Offsets(loss="logistic").fit(labels)
    blank = np.nonzero(np.isnan(labels))
    assert np.array_equal(fit.complete(labels)[blank], np.where(fit.predict_proba(*blank) >= 0.5, 1, negative))


def test_a_matrix_too_large_to_hold_is_refused(fit):
    with pytest.raises(MemoryError, match=r"8,000\.0 GB"):
        fit.complete(scipy.sparse.coo_array(([1.0], ([0], [0])), (10**6, 10**6)))


def people(seed, columns=12):
    """Other people each time, who answer the same questions: their table with blanks, and whole."""
    rng = np.random.default_rng(seed)
    whole = rng.normal(size=(80, 2)) @ np.random.default_rng(0).normal(size=(2, columns))
    whole += rng.normal(0, 0.1, whole.shape)
    return np.where(rng.random(whole.shape) < 0.3, np.nan, whole), whole


@pytest.mark.parametrize("kind", [np.array, pd.DataFrame])
@pytest.mark.parametrize("same_blanks", [False, True])
def test_numbered_rows_of_other_people_are_new_rows(kind, same_blanks):
    (first, _), (other, whole) = people(1), people(2)
    other = np.where(np.isnan(first), np.nan, whole) if same_blanks else other
    filled = np.asarray(TraceNorm(penalty=10).fit(first).complete(kind(other)))
    assert np.std((filled - whole)[np.isnan(other)]) < 0.25 * whole.std()


def test_a_ranked_list_of_other_people_is_not_taken_for_the_training_data():
    """Row by row their levels agree with the model's, and so do their blanks."""
    blank, level = np.isnan(people(1)[0]), np.linspace(-10, 10, 80)[:, None]
    first, other = (np.where(blank, np.nan, people(seed)[1] + level) for seed in (1, 2))
    filled = TraceNorm(penalty=10, offset_penalty=0.01).fit(first).complete(other)
    assert np.std((filled - people(2)[1] - level)[blank]) < 0.25 * people(2)[1].std()


def test_the_training_rows_with_their_values_swapped_are_other_rows():
    first, _ = people(1)
    fit, swapped = TraceNorm(penalty=10).fit(first), first.copy()
    for row in swapped:
        row[~np.isnan(row)] = row[~np.isnan(row)][::-1]
    named = pd.DataFrame(swapped).rename(index=lambda row: 1000 + row)
    np.testing.assert_allclose(fit.complete(swapped), fit.complete(named), atol=1e-9)


def test_rows_keep_being_numbered_when_a_frame_is_filtered_or_shuffled():
    (first, _), (other, _) = people(1), people(2)
    fit, order = TraceNorm(penalty=10).fit(pd.DataFrame(first)), np.random.default_rng(0).permutation(80)
    expected = fit.complete(other)
    np.testing.assert_allclose(fit.complete(pd.DataFrame(other).iloc[order[:50]]), expected[order[:50]], atol=0.02)
    np.testing.assert_array_equal(fit.complete(Observations.from_matrix(other)), expected)
    np.testing.assert_allclose(fit.complete(pd.DataFrame(first).iloc[order]), fit.complete(first)[order], atol=1e-12)


def test_named_rows_that_are_new_are_folded_in():
    (first, _), (other, whole) = people(1), people(2)
    fit = TraceNorm(penalty=10).fit(pd.DataFrame(first).rename(index="a{}".format))
    filled = fit.complete(pd.DataFrame(other).rename(index="b{}".format)).to_numpy()
    assert np.std((filled - whole)[np.isnan(other)]) < 0.25 * whole.std()


def test_a_matrix_with_no_known_column_is_refused(method, matrix):
    frame = pd.DataFrame(matrix[:8, :5]).rename(index="u{}".format, columns="i{}".format)
    with pytest.raises(ValueError, match="no column of this matrix is known"):
        method.fit(frame).complete(frame.T)


@pytest.mark.parametrize(("trained", "given"), [(0, -1), (-1, 0)])
def test_labels_are_filled_in_the_matrix_s_coding_and_not_the_model_s(matrix, trained, given):
    def coded(negative):
        return np.where(np.isnan(matrix), np.nan, np.where(matrix > 3, 1, negative))

    fit = Offsets(loss="logistic").fit(coded(trained))
    assert np.array_equal(fit.complete(coded(given)) > 0, fit.complete(coded(trained)) > 0)
    assert set(np.unique(fit.complete(coded(given)))) == {given, 1}
    with pytest.raises(ValueError, match="labels must be"):
        fit.complete(matrix)


def test_values_on_another_scale_are_refused(fit, matrix):
    with pytest.raises(ValueError, match="another scale"):
        fit.complete(20 * matrix)
    with pytest.raises(ValueError, match="another scale"):
        fit.fold_in(Observations([99] * 3, [0, 1, 2], [40, 60, 80]))


@pytest.mark.parametrize("dtype", ["datetime64[s]", "timedelta64[s]"])
def test_dates_are_not_values(fit, matrix, dtype):
    frame = pd.DataFrame(matrix)
    frame[3] = np.arange(len(frame)).astype(dtype)
    for take in (Observations.from_wide, fit.complete):
        with pytest.raises(ValueError, match="column 3 holds"):
            take(frame)
    with pytest.raises(ValueError, match="real numbers"):
        Observations.from_matrix(np.ones((3, 3), int).astype(dtype))


def test_gaps_between_raw_ids_cost_nothing(method, matrix, tmp_path):
    rows, cols = np.nonzero(~np.isnan(matrix))
    users, items = 10**9 * (rows + 1), 7 * 10**5 * cols
    raw = scipy.sparse.coo_array((matrix[rows, cols], (users, items)), shape=(10**11, 10**8))
    method.fit(raw).save(tmp_path / "model.npz")
    fit, plain = Fit.load(tmp_path / "model.npz"), method.fit(matrix)
    assert (len(fit.row_ids), len(fit.col_ids)) == matrix.shape
    assert np.array_equal(fit.predict(users, items), plain.predict(rows, cols))
    assert np.array_equal(fit.predict([5], items[:1]), plain.predict([len(matrix)], cols[:1]))
    assert np.array_equal(fit.top_n(2).cols, 7 * 10**5 * plain.top_n(2).cols)


def test_a_sparse_matrix_is_completed_with_its_gaps(method, matrix):
    rows, cols = np.nonzero(~np.isnan(matrix[:, :4]))
    raw = scipy.sparse.csr_array((matrix[rows, cols], (2000 * rows, cols)), shape=(120_000, 4))
    filled = (fit := method.fit(raw)).complete(raw)
    assert len(fit.row_ids) <= 60
    assert filled.shape == raw.shape
    used = matrix[np.unique(rows), :4]
    assert np.allclose(filled[fit.row_ids], method.fit(used).complete(used))
    assert np.array_equal(filled[1], fit.predict([1] * 4, np.arange(4)))


@pytest.mark.parametrize("dtype", [object, "str", "category"])
@pytest.mark.parametrize("width", [3, 8])
def test_a_table_of_yes_and_no_is_filled_in_its_own_words(dtype, width, matrix):
    labels = pd.DataFrame(np.where(np.isnan(matrix), np.nan, matrix > 3)[:, :width]).add_prefix("q")
    answers, method = labels.replace({0: "No", 1: "Yes"}).astype(dtype), Offsets(loss="logistic")
    assert Observations.from_wide(answers).fingerprint() == Observations.from_wide(labels).fingerprint()
    expected = method.fit(Observations.from_wide(labels)).complete(labels).replace({0: "No", 1: "Yes"})
    assert method.fit(answers).complete(answers).to_numpy().tolist() == expected.to_numpy().tolist()
    with pytest.raises(ValueError, match=r"column 'q1'.*'Maybe'"):
        Observations.from_wide(answers.assign(q1="Maybe"))


@pytest.mark.parametrize("names", [["user", "item", "rating"], ["who", "what", "mark"]])
@pytest.mark.parametrize("spell", [int, "x{}".format], ids=["numbers", "text"])
def test_a_long_frame_gets_the_call_that_completes_it(names, spell, matrix):
    rows, cols = np.nonzero(~np.isnan(matrix))
    frame = pd.DataFrame(zip(map(spell, rows), map(spell, cols), matrix[rows, cols], strict=True), columns=names)
    fit = Offsets().fit(frame)
    with pytest.raises(ValueError, match="is a long table") as caught:
        fit.complete(frame)
    filled = fit.complete(eval(re.search(r"frame\.pivot\(.*?\)", str(caught.value))[0]))
    assert filled.count().sum() == matrix.size

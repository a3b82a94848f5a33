"""With no options, the estimators are right on matrices of any shape."""

from dataclasses import replace

import numpy as np
import pytest
from mcbench import methods as m
from mcbench.methods.data.columns import ColumnScales
from mcbench.methods.objective.losses import LOSSES
from mcbench.methods.sklearn import CompletionImputer, CompletionRegressor
from mcbench.methods.tuning.errors import Errors

from .families import FAMILIES, effects, in_mixed_units, panel, product, scattered
from .samples import low_rank, rmse

NORMS = [kind for kind in m.METHODS.values() if issubclass(kind, m.NormMethod) and not kind().binary]


def error(filled, table, whole, in_deviations=False):
    misses = (filled - whole) / (whole.std(axis=0) if in_deviations else 1)
    return np.sqrt(np.mean(misses[np.isnan(table)] ** 2))


def fitted(method, table, copies=1):
    cells = m.Observations.from_matrix(table)
    return replace(method, threads=1).fit(cells.take(np.repeat(np.arange(len(cells)), copies)))


def mixed_table(seed=0):
    return FAMILIES["mixed units"](np.random.default_rng(seed))


@pytest.mark.filterwarnings("error::mcbench.methods.ConvergenceWarning")
@pytest.mark.parametrize("family", FAMILIES)
def test_no_default_fit_is_clearly_worse_than_the_column_means_or_the_offsets(family):
    """A tiny table has a handful of blanks, so there the errors of several are pooled."""
    norms, errors = [m.LocalMax(), m.AdaptiveNorm(), m.TraceNorm(), m.RankConstrained(), m.Bayes()], []
    for seed in range(6 if "tiny" in family else 1):
        table, whole = FAMILIES[family](np.random.default_rng(seed))
        fits = [fitted(method, table, 2 if family == "repeats" else 1) for method in (m.Offsets(), *norms)]
        fills = [np.nanmean(table, axis=0), *(fit.complete(table) for fit in fits)]
        errors.append([error(filled, table, whole, "units" in family) for filled in fills])
    column_means, offsets, *others = np.mean(errors, axis=0)
    assert offsets < 1.05 * column_means
    assert max(others) < 1.05 * min(column_means, offsets)


@pytest.mark.parametrize("kind", [m.Offsets, m.Bayes, *NORMS])
def test_a_missing_block_is_filled_as_well_as_by_least_squares(kind):
    table, truth = panel(np.random.default_rng(0))
    assert error(fitted(kind(), table).complete(table), table, truth) < 0.11


@pytest.mark.parametrize("kind", [m.Offsets, m.Bayes, *NORMS])
def test_a_nearly_exact_table_is_filled_nearly_exactly(kind):
    rng = np.random.default_rng(0)
    truth = np.outer(np.arange(1, 41), [1, 3, 5])
    table = truth + rng.normal(0, 0.1, truth.shape)
    table[1, 2] = table[38, 1] = np.nan
    np.testing.assert_allclose(fitted(kind(), table).complete(table), truth, atol=2)


@pytest.mark.parametrize("spreads", [(0.2, 2.0), (3.0, 0.5)])
def test_each_ridge_is_the_noise_variance_over_that_of_its_effects(spreads):
    rng = np.random.default_rng(0)
    table, _ = scattered(rng, effects(rng, 400, 300, *spreads) + product(rng, 400, 300, 2), noise=0.5, hidden=0.7)
    for method, noise in ((m.Offsets(), 1.25), (m.TraceNorm(standardize=False), 0.25)):
        params = fitted(method, table).params
        ridges = params["offset_penalty"], params["col_offset_penalty"]
        np.testing.assert_allclose(ridges, noise / np.square(spreads), rtol=0.3)


@pytest.mark.parametrize("loss", ["squared", "absolute", "logistic", "probit", "hinge"])
def test_where_there_are_no_effects_the_offsets_stay_near_zero(loss):
    rng = np.random.default_rng(0)
    table, _ = scattered(rng, np.zeros((150, 100)), noise=1, hidden=0.8)
    method = m.Offsets(loss=loss)
    table = np.sign(table) if method.binary else table
    usual = fitted(m.MaxNorm(loss=loss, radius=0), table)
    assert fitted(method, table).row_offsets.std() < usual.row_offsets.std() / 4


def test_copies_of_a_cell_do_not_pass_for_new_evidence_in_tuning():
    table, whole = FAMILIES["repeats"](np.random.default_rng(1))
    once, thrice = (error(fitted(m.TraceNorm(), table, copies).complete(table), table, whole) for copies in (1, 3))
    assert thrice < 1.02 * once


@pytest.mark.parametrize("kind", [m.Offsets, m.LocalMax])
def test_a_change_of_units_changes_the_answer_s_units_alone(kind):
    rng = np.random.default_rng(0)
    table, _ = tables = scattered(rng, product(rng, 80, 8, 1) + effects(rng, 80, 8))
    filled = fitted(kind(standardize=True), table).complete(table)
    converted, expected = in_mixed_units(rng, (tables[0], filled))
    fit = fitted(kind(), converted)
    assert fit.params["standardize"] is True
    assert error(fit.predict(*np.indices(table.shape).reshape(2, -1)).reshape(80, 8), table, expected, True) < 0.02


def test_columns_in_one_unit_are_left_alone_although_their_spreads_differ():
    """The noise is alike in all columns, so standardising would magnify it in the narrow ones."""
    rng = np.random.default_rng(0)
    table, _ = scattered(rng, effects(rng, 100, 12) + np.outer(rng.normal(size=100), np.r_[np.zeros(9), 8, 9, -7]))
    fit = fitted(m.TraceNorm(), table)
    assert {trial.params["standardize"] for trial in fit.trials} == {False, True}
    assert fit.col_scales is None


def test_one_odd_column_among_thousands_does_not_decide_on_standardising():
    counts = np.full(3000, 2.0)
    own, raw = (Errors(count=6000, loss=loss, by_column=np.array([counts] * 3)) for loss in (1.02, 1.0))
    raw.by_column[1, 0] = 7
    assert not own.beats(raw, LOSSES["squared"])
    raw.by_column[1, 0] = 70
    assert own.beats(raw, LOSSES["squared"])


@pytest.mark.parametrize(("loss", "wins"), [(0.998, False), (0.97, True)])
def test_standardising_must_win_by_more_than_chance(loss, wins):
    own, raw = (Errors(count=60, loss=total, by_column=np.full((3, 3), 20.0)) for total in (loss, 1.0))
    assert own.beats(raw, LOSSES["squared"]) == wins


def test_columns_of_a_few_values_that_lie_close_by_chance_do_not_decide_on_it():
    train, test = low_rank(10, 5000, 33_000, skew=0).split(0.1)
    fit = m.Offsets(threads=1).fit(train)
    assert ColumnScales.if_unlike(train) is not None
    assert fit.col_scales is None
    assert rmse(fit, test) < 0.95


def test_neither_ratings_nor_outliers_pass_for_other_units():
    rng = np.random.default_rng(0)
    stars = np.clip(np.round(3.5 + effects(rng, 300, 200, 0.4, 0.5) + rng.normal(0, 0.9, (300, 200))), 1, 5)
    stars[rng.random(stars.shape) > np.geomspace(1, 0.005, 200)] = np.nan
    assert ColumnScales.if_unlike(m.Observations.from_matrix(stars)) is None
    stars[0, 0] = 500
    assert ColumnScales.if_unlike(m.Observations.from_matrix(stars)) is None
    stars[:, 0] = rng.normal(40, 12, 300)
    assert ColumnScales.if_unlike(m.Observations.from_matrix(stars)) is not None


@pytest.mark.parametrize("kind", [m.Offsets, m.SmoothedTraceNorm])
def test_a_standardised_model_repeats_saves_folds_in_and_ranks(kind, tmp_path):
    table, whole = mixed_table()
    table[:, 2], cells = np.where(np.isnan(table[:, 2]), np.nan, 7.0), np.indices(table.shape).reshape(2, -1)
    fitted(kind(), table).save(tmp_path / "model")
    fit = m.Fit.load(tmp_path / "model")
    predicted = fit.predict(*cells).reshape(table.shape)
    np.testing.assert_allclose(predicted[:, 2], 7)
    np.testing.assert_array_equal(fitted(kind(**fit.params), table).predict(*cells), predicted.ravel())
    parts = fit.mean + fit.row_offsets[:, None] + fit.col_offsets + fit.row_factors @ fit.col_factors.T
    np.testing.assert_allclose(parts, predicted, rtol=1e-9)
    assert fit.top_n(1, include_seen=True).cols.tolist() == predicted.argmax(axis=1).tolist()
    train = m.Observations.from_matrix(table)
    folded = fit.fold_in(m.Observations(train.rows + 100, train.cols, train.values))
    again = folded.predict(cells[0] + 100, cells[1]).reshape(table.shape)
    assert np.abs((again - predicted) / whole.std(axis=0)).max() < 0.1


def test_a_standardised_fit_can_start_another():
    table, _ = mixed_table()
    method = m.TraceNorm(penalty=20, standardize=True, certify=False, tol=1e-5)
    cold = method.fit(m.Observations.from_matrix(table))
    warm = method.fit(m.Observations.from_matrix(table), start=cold)
    assert warm.objective == pytest.approx(cold.objective, rel=1e-4)
    assert warm.passes < cold.passes


def test_scikit_learn_gets_the_same_defaults():
    table, whole = mixed_table(1)
    imputer = CompletionImputer().fit(table[:60])
    assert error(imputer.transform(table[60:]), table[60:], whole[60:], True) < 0.75
    known, blank = np.argwhere(~np.isnan(table)), np.isnan(table)
    filled = table.copy()
    filled[blank] = CompletionRegressor().fit(known, table[~blank]).predict(np.argwhere(blank))
    np.testing.assert_allclose(filled, m.LocalMax().fit(table).complete(table), rtol=1e-6)


@pytest.mark.parametrize("given", [{"penalty": 50.0}, {"radius": 2.0}])
def test_a_given_strength_poses_the_documented_problem(given):
    fit = fitted(m.SmoothedTraceNorm(certify=False, **given), mixed_table()[0])
    assert fit.col_scales is None
    assert [fit.params[name] for name in ("offset_penalty", "col_offset_penalty", "rank")] == [5, None, 30]


@pytest.mark.parametrize(
    "method", [m.LocalMax(), m.AdaptiveNorm(), m.TraceNorm(rank="auto"), m.TraceNorm(power=None, relief=None)]
)
def test_the_rank_grows_while_that_gains_and_the_rest_is_tuned_at_it(method):
    rng = np.random.default_rng(0)
    table, whole = scattered(rng, product(rng, 300, 300, 50), noise=0, hidden=0.4)
    fit = fitted(replace(method, certify=False), table)
    assert error(fit.complete(table), table, whole) < 0.002
    assert min(fit.trials, key=lambda trial: trial.score).params["rank"] >= 62


def test_no_wider_rank_is_tried_where_the_directions_gains_have_faded():
    rng = np.random.default_rng(0)
    table, _ = scattered(rng, product(rng, 500, 500, 50), noise=0.3, hidden=0.6)
    assert max(trial.params["rank"] for trial in m.SmoothedTraceNorm(certify=False).fit(table).trials) == 62


def test_the_rank_stays_where_more_would_not_gain_or_where_it_was_given():
    train, test = low_rank(150, 120, 9000, rank=3, noise=1, skew=0.3).split(0.2)
    assert m.LocalMax().fit(train).params["rank"] == 30
    fit = m.TraceNorm(rank=1).fit(train)
    assert fit.row_factors.shape[1] == 1
    assert rmse(fit, test) > 1.1


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("kind", [m.Offsets, m.TraceNorm])
def test_no_fill_has_a_sign_that_the_data_never_has(kind, sign):
    rng = np.random.default_rng(0)
    table, _ = scattered(rng, sign * np.exp(effects(rng, 60, 20) + 0.5 * rng.normal(size=(60, 20))), noise=0)
    fit = fitted(kind(standardize=False), table)
    assert (sign * fit.predict(*np.nonzero(np.isnan(table)))).min() < 0
    assert (sign * fit.complete(table)).min() > 0
    known = np.argwhere(~np.isnan(table))
    regressor = CompletionRegressor(kind(standardize=False)).fit(known, table[~np.isnan(table)])
    assert (sign * regressor.predict(np.argwhere(np.isnan(table)))).min() > 0


def test_a_validation_set_that_shares_no_cell_s_ids_is_refused():
    train, held = low_rank(40, 30, 900).split(0.3)
    for rows, cols in ((held.rows.astype(str), held.cols.astype(str)), (held.rows + 100, held.cols)):
        with pytest.raises(ValueError, match="no validation cell"):
            m.TraceNorm().fit(train, validation=m.Observations(rows, cols, held.values))


@pytest.mark.parametrize("kind", [m.Offsets, m.SmoothedTraceNorm])
def test_gains_in_many_columns_do_not_buy_a_wild_error_in_one(kind):
    rng = np.random.default_rng(0)
    whole = 1e3 * np.outer(np.exp(rng.normal(size=40)), rng.uniform(1, 2, 15)) * rng.normal(1, 0.02, (40, 15))
    whole[:, 0] = rng.random(40) < 0.4
    table = np.where(rng.random(whole.shape) < 0.15, np.nan, whole)
    assert error(fitted(kind(), table).complete(table), table, whole, True) < 0.5


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("kind", [m.Offsets, m.TraceNorm])
def test_the_absolute_loss_does_not_take_a_whole_column_or_row_for_outliers(kind, axis):
    rng = np.random.default_rng(0)
    truth = np.zeros((40, 12))
    truth.swapaxes(0, axis)[0] = 2000
    table, whole = scattered(rng, truth, noise=1)
    assert error(fitted(kind(loss="absolute"), table).complete(table), table, whole) < 1.2


def test_one_column_or_a_validation_set_in_another_unit_is_refused():
    table, _ = mixed_table()
    fit, other = fitted(m.TraceNorm(), table), table * np.r_[100, np.ones(7)]
    train, held = m.Observations.from_matrix(table).split(0.3)
    with pytest.raises(ValueError, match="another scale than the model's: column '0'"):
        fit.complete(other)
    with pytest.raises(ValueError, match="another scale than the model's"):
        CompletionImputer(m.Offsets()).fit(table).transform(other)
    with pytest.raises(ValueError, match="another scale than the training data's"):
        m.TraceNorm().fit(train, validation=held.with_values(1000 * held.values))
    raw = m.TraceNorm(penalty=1e5, certify=False)
    assert raw.fit(train, start=fit).objective == raw.fit(train).objective


@pytest.mark.parametrize("family", ["mixed units, noiseless", "mixed units, one given twice"])
def test_an_exact_fit_of_the_widest_columns_does_not_excuse_the_others(family):
    table, whole = FAMILIES[family](np.random.default_rng(0))
    default, standardised = (fitted(m.TraceNorm(standardize=on), table).complete(table) for on in (None, True))
    assert error(default, table, whole, True) < 1.05 * error(standardised, table, whole, True) + 1e-3


def test_without_noise_the_offsets_ridges_do_not_fall_so_far_as_to_end_the_search():
    table, whole = FAMILIES["mixed units, noiseless"](np.random.default_rng(2))
    assert (
        error(fitted(m.TraceNorm(standardize=True, certify=False), table).complete(table), table, whole, True) < 0.003
    )

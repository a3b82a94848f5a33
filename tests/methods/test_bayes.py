"""The Bayesian estimator as users meet it: its errors, its intervals, and its model's uses."""

from dataclasses import replace

import numpy as np
import pytest
from mcbench.datasets.bundled import Bundled
from mcbench.methods import Bayes, Fit, InputError, Observations, Offsets
from mcbench.methods.sklearn import CompletionClassifier, CompletionImputer
from scipy.special import expit

from .families import FAMILIES, product, scattered, signal
from .samples import low_rank, rmse
from .test_low_rank import relative_error, sampled

QUICK = Bayes(steps=400, threads=1)


def covered(fit, cells, level=0.9):
    low, high = fit.predict_interval(cells.rows, cells.cols, level)
    return (low <= cells.values) & (cells.values <= high)


def by_taste(rng, rows):
    """Two kinds of people, who like other things, and mostly rate what they like. Each rates about five."""
    likes = np.where(rng.integers(2, size=(rows, 1)) == np.arange(60) % 2, 1.0, -1.0)
    whole = likes + rng.normal(0, 2, likes.shape)
    seen = rng.random(likes.shape) < np.where(likes > 0, 0.15, 0.02)
    seen[np.arange(rows), likes.argmax(axis=1)] |= ~seen.any(axis=1)
    return np.where(seen, whole, np.nan), likes


def test_on_real_ratings_intervals_cover_what_they_say_for_rare_and_for_new_ids_too():
    split = Bundled(name="movielens").load().split(0)
    train, test = split.train, split.test
    fit = QUICK.fit(train)
    inside, cols = covered(fit, test), train.col_counts[test.col_codes]
    assert 0.88 < inside.mean() < 0.92
    rare = train.row_counts[test.row_codes] < 40, (cols > 0) & (cols < 3), cols == 0
    np.testing.assert_allclose([inside[cells].mean() for cells in rare], 0.9, atol=0.05)
    assert rmse(fit, test) < rmse(Offsets().fit(train), test) - 0.03


@pytest.mark.parametrize("kind", ["uniform", "heavy"])
def test_intervals_follow_the_shape_of_the_noise(kind, tmp_path):
    whole = signal(rng := np.random.default_rng(0), 400, 100, 2)
    whole += rng.uniform(-1, 1, whole.shape) if kind == "uniform" else rng.laplace(0, 0.5, whole.shape)
    train, test = Observations.from_matrix(whole).split(0.4)
    QUICK.fit(train).save(tmp_path / "model")
    fit = Fit.load(tmp_path / "model")
    ours, normal = (
        np.abs([covered(model, test, level).mean() - level for level in (0.3, 0.5, 0.7, 0.9, 0.97)]).max()
        for model in (fit, replace(fit, noise_shape=None))
    )
    assert ours < 0.025 < 0.05 < normal


def test_the_error_is_near_the_oracle_s_and_the_deviations_are_those_of_the_errors():
    train, truth = sampled(300, 4, 20, noise=0.5)
    fit = Bayes(threads=1).fit(train)
    assert relative_error(fit, truth) ** 2 < 1.2 * 0.5**2 / 20
    rows, cols = np.indices(truth.shape).reshape(2, -1)
    assert 0.87 < np.mean(np.abs(fit.predict(rows, cols) - truth.ravel()) < 1.645 * fit.predict_std(rows, cols)) < 0.94


def test_noiseless_data_is_recovered_at_a_rank_beyond_the_first():
    table, whole = scattered(rng := np.random.default_rng(0), product(rng, 120, 120, 36), noise=0, hidden=0.2)
    fit = QUICK.fit(table)
    assert np.abs(fit.complete(table) - whole).max() < 2e-3
    again = replace(Bayes(), **fit.params).fit(table)
    np.testing.assert_array_equal(again.row_factors, fit.row_factors)


def test_the_pattern_tells_tastes_of_training_rows_and_of_new_ones():
    rng = np.random.default_rng(0)
    (table, likes), (new, new_likes) = by_taste(rng, 1500), by_taste(rng, 300)
    errors = {}
    for pattern in (False, True):
        fit = replace(QUICK, pattern=pattern, rank=6).fit(table)
        errors[pattern] = [
            np.std((fit.complete(t) - truth)[np.isnan(t)]) for t, truth in [(table, likes), (new, new_likes)]
        ]
    np.testing.assert_array_less(errors[True], 0.85 * np.array(errors[False]))


def test_the_model_keeps_twice_the_chain_s_directions_unless_a_rank_is_given():
    train = low_rank(90, 80, 2500, noise=2)
    given = [{}, {"rank": 4}, {"rank": 4, "model_rank": 9}, {"model_rank": 3}, {"model_rank": 500}]
    fits = [replace(QUICK, standardize=False, **options).fit(train) for options in given]
    assert [fit.row_factors.shape[1] for fit in fits] == [60, 4, 9, 3, np.count_nonzero(train.col_counts)]
    np.testing.assert_array_equal(replace(Bayes(), **fits[0].params).fit(train).row_factors, fits[0].row_factors)


def test_a_model_too_wide_for_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("mcbench.methods.support.memory.memory_left", lambda: 1e8)
    train, method = low_rank(3000, 3000, 30_000, skew=0), Bayes(rank=2, steps=16, standardize=False)
    assert method.fit(train).row_factors.shape[1] == 2
    with pytest.raises(InputError, match="smaller rank or model_rank"):
        replace(method, model_rank=3000).fit(train)


@pytest.mark.parametrize("units", [1, 10.0 ** np.arange(-4, 8)])
def test_rows_that_are_folded_in_are_as_accurate_and_as_well_covered_as_training_rows(units, tmp_path):
    table, whole = scattered(rng := np.random.default_rng(0), signal(rng, 600, 12, 2), hidden=0.5)
    QUICK.fit(table[:300] * units).save(tmp_path / "model")
    rows, cols = np.nonzero(~np.isnan(table[300:]))
    fit = Fit.load(tmp_path / "model").fold_in(Observations(rows + 300, cols, (table[300:] * units)[rows, cols]))
    hidden = Observations.from_matrix(np.where(np.isnan(table), whole * units, np.nan))
    misses = (fit.predict(hidden.rows, hidden.cols) - hidden.values) / (units * np.ones(12))[hidden.col_codes]
    new = hidden.rows >= 300
    assert misses[new].std() < 1.15 * misses[~new].std()
    assert 0.86 < covered(fit, hidden)[new].mean() < 0.94


def test_a_new_row_with_a_pattern_unlike_all_others_is_not_extrapolated_wildly():
    table, whole = scattered(rng := np.random.default_rng(0), signal(rng, 200, 60, 2), hidden=0.02)
    lonely = np.where(np.arange(60) == 0, whole[:50], np.nan)
    assert np.std(QUICK.fit(table[50:]).complete(lonely) - whole[:50]) < whole.std()


def test_an_unknown_id_is_less_certain_than_a_known_one_and_a_higher_level_is_wider():
    fit = QUICK.fit(low_rank(40, 30, 900, skew=0.2))
    known, new_row, new_col = fit.predict_std([0, 99, 0], [0, 0, 99])
    assert 3 * known < min(new_row, new_col)
    (low, high), (wider_low, wider_high) = (fit.predict_interval([0], [0], level) for level in (0.5, 0.99))
    assert wider_low < low < fit.predict([0], [0]) < high < wider_high
    marked = fit.having_seen(Observations([99], [0], [1.0]))
    np.testing.assert_array_equal(marked.predict_std([0, 99, 0], [0, 0, 99]), [known, new_row, new_col])


def test_intervals_are_refused_without_a_posterior_or_a_proper_level():
    train = low_rank()
    with pytest.raises(InputError, match="no intervals"):
        Offsets().fit(train).predict_std([0], [0])
    with pytest.raises(InputError, match="level must be"):
        QUICK.fit(train).predict_interval([0], [0], 90)
    with pytest.raises(InputError, match="loss must be"):
        Bayes(loss="hinge")


def test_copies_are_no_evidence_and_true_repeats_keep_their_noise():
    table, _ = FAMILIES["repeats"](rng := np.random.default_rng(0))
    for cells in (once := Observations.from_matrix(table), once.binarized(0)):
        method = replace(QUICK, loss="logistic" if cells.is_binary else "squared")
        thrice = method.fit(cells.take(np.repeat(np.arange(len(cells)), 3)))
        np.testing.assert_allclose(thrice.col_offsets, method.fit(cells).col_offsets, atol=0.15)
    rows, cols = rng.integers(20, size=(2, 4000))
    cells = Observations(rows, cols, signal(rng, 20, 20, 1)[rows, cols] + rng.normal(size=4000))
    train, test = cells.split(0.5, independent=True)
    assert 0.87 < covered(QUICK.fit(train), test).mean() < 0.93


@pytest.mark.parametrize("loss", ["logistic", "probit"])
def test_probabilities_are_calibrated_for_training_rows_and_new_ones(loss):
    """One draw's slope has a deviation of .05, so five are pooled."""
    found = []
    for rng in map(np.random.default_rng, range(5)):
        margins = 2 * product(rng, 400, 60, 3)
        labels = (rng.random(margins.shape) < expit(margins)).astype(float)
        table = np.where(rng.random(margins.shape) < 0.3, labels, np.nan)
        rows, cols = np.nonzero(~np.isnan(table[300:]))
        new = Observations(rows + 300, cols, table[300:][rows, cols])
        fit = replace(QUICK, loss=loss).fit(table[:300]).fold_in(new)
        rows, cols = np.nonzero(np.isnan(table))
        found.append([rows, fit.predict_proba(rows, cols), expit(margins)[rows, cols]])
    rows, chances, truth = np.hstack(found)
    for part in (rows < 300, rows >= 300):
        assert np.polyfit(chances[part], truth[part], 1)[0] == pytest.approx(1, abs=0.1)
        assert np.corrcoef(chances[part], truth[part])[0, 1] > 0.6


def test_nearly_separable_labels_get_probabilities_as_firm_as_they_deserve(tmp_path):
    rng = np.random.default_rng(0)
    margins = 10 * rng.normal(size=(100, 1)) * rng.normal(size=300) + 5 * rng.normal(size=300)
    labels, hidden = rng.random(margins.shape) < expit(margins), rng.random(margins.shape) < 0.3
    replace(QUICK, loss="logistic").fit(np.where(hidden, np.nan, labels)).save(tmp_path / "model.npz")
    fit = Fit.load(tmp_path / "model.npz")
    ours, blurred = (
        -np.log(np.abs(1 - labels[hidden] - model.predict_proba(*np.nonzero(hidden)))).mean()
        for model in (fit, replace(fit, blur=1.0))
    )
    best = np.logaddexp(0, -margins * (2 * labels - 1))[hidden].mean()
    assert ours < min(0.99 * blurred, 1.25 * best)


@pytest.mark.parametrize(
    "table",
    [
        [[3.0]],
        [[2.0, 2], [2, np.nan]],
        [[1.0, 2], [3, np.nan]],
        [[1.0, 2, np.nan, 4]],
        [[1.0], [2], [4]],
        [[0.0, 0], [0, np.nan]],
    ],
)
def test_the_least_of_data_gives_finite_answers_near_it(table):
    table = np.array(table)
    rows, cols = np.indices(table.shape).reshape(2, -1)
    reach = np.nanmax(table) - np.nanmin(table) + 1e-2
    for seed in range(3):
        fit = replace(QUICK, seed=seed).fit(table)
        assert np.abs(fit.predict(rows, cols) - np.nanmean(table)).max() < reach
        assert np.isfinite(fit.predict_interval(rows, cols)).all()


@pytest.mark.parametrize("skewed", [False, True])
def test_a_table_with_totals_is_filled_as_well_as_by_its_true_covariance(skewed):
    """The total settles a row's only blank. Of two blanks it settles the sum, and the intervals must show that."""
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(400, 6))
    parts = np.exp((parts + rng.normal(size=(400, 1))) / 2) if skewed else parts
    whole = np.c_[parts, parts.sum(axis=1)]
    table = np.where(blank := rng.random(whole.shape) < 0.15, np.nan, whole)
    means, covariance, best = whole.mean(axis=0), np.cov(whole.T), whole.copy()
    for row, seen in zip(best, ~blank, strict=True):
        row[:] = means + covariance[:, seen] @ np.linalg.pinv(covariance[np.ix_(seen, seen)]) @ (row - means)[seen]
    fit = Bayes(standardize=False).fit(table)
    misses, blanks = (fit.complete(table) - whole)[blank], blank.sum(axis=1)[blank.nonzero()[0]]
    assert misses[blanks == 1].std() < 0.1
    assert misses.std() < 1.05 * (best - whole)[blank].std()
    low, high = fit.predict_interval(*blank.nonzero())
    assert 0.8 < np.mean(((low < whole[blank]) & (whole[blank] < high))[blanks > 1]) < 0.97
    assert np.mean((high - low)[blanks == 1]) < 0.5 * np.mean((high - low)[blanks > 1])


def test_a_few_wild_values_in_a_narrow_table_do_not_spread_to_the_blanks():
    table, whole = scattered(rng := np.random.default_rng(0), signal(rng, 100, 12, 2))
    table[[5, 20, 70], [1, 4, 9]] = 100
    assert np.std((Bayes().fit(table).complete(table) - whole)[np.isnan(table)]) < 0.8


def test_it_works_through_scikit_learn():
    table, whole = scattered(rng := np.random.default_rng(0), signal(rng, 120, 12, 2))
    imputer = CompletionImputer(QUICK).fit(table[:80])
    assert np.std((imputer.transform(table[80:]) - whole[80:])[np.isnan(table[80:])]) < 0.5
    np.testing.assert_allclose(imputer.transform(table[80:85]), imputer.transform(table[80:])[:5])
    pairs = np.argwhere(~np.isnan(table))
    classifier = CompletionClassifier(replace(QUICK, loss="logistic")).fit(pairs, table[*pairs.T] > 0)
    hidden = np.argwhere(np.isnan(table))
    assert classifier.score(hidden, whole[*hidden.T] > 0) > 0.75


def test_the_blanks_of_a_few_huge_rows_are_not_given_ordinary_values():
    rng = np.random.default_rng(0)
    sizes = np.r_[[40.0, 25, 15], rng.lognormal(0, 0.5, 197)][:, None]
    whole = sizes * rng.lognormal(0, 0.15, (200, 8))
    table = np.where(rng.random(whole.shape) < 0.15, np.nan, whole)
    table[:3, :2] = np.nan
    filled = Bayes(steps=400).fit(table).complete(table)
    np.testing.assert_allclose(filled[:3, :2], sizes[:3] * [1, 1], rtol=0.3)

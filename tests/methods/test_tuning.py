import threading
from dataclasses import replace

import numpy as np
import pytest
from mcbench import methods as m
from mcbench.datasets.bundled import Bundled
from mcbench.methods.estimators import rough_fits, selection
from mcbench.methods.support import threads
from mcbench.methods.tuning.folds import folds

from . import oracle
from .samples import low_rank, rmse


@pytest.mark.parametrize("noise", [0.05, 0.5, 2.0])
def test_the_tuned_penalty_is_about_as_good_as_the_best_of_a_wide_grid(noise):
    train, test = low_rank(80, 60, 4000, noise=noise, skew=0.3).split(0.3)
    method = m.SmoothedTraceNorm(zeta=0.5, certify=False)
    best = min(rmse(fit, test) for fit in method.path(train, 3000 * 0.75 ** np.arange(28)))
    assert rmse(method.fit(train), test) < best * 1.03


def test_a_gain_of_the_ladders_is_kept_though_the_second_stage_was_searched_without_it(monkeypatch):
    monkeypatch.setattr(selection, "_OUTLASTING", 1.0)
    fit = m.AdaptiveNorm(rank=8, tau=0).fit(low_rank(80, 60, 1500, skew=1.0))
    one_stage = min((trial for trial in fit.trials if not trial.params["power"]), key=lambda trial: trial.score)
    assert one_stage.params["zeta"] != 0.5
    assert any(trial.params["power"] and trial.params["zeta"] == one_stage.params["zeta"] for trial in fit.trials)


def test_the_search_reaches_far_below_its_start_when_there_is_no_noise():
    train, test = low_rank(50, 40, 2000, noise=0, skew=0).split(0.2)
    fit = m.TraceNorm(certify=False).fit(train)
    assert fit.params["penalty"] < fit.trials[0].params["penalty"] / 200
    assert rmse(fit, test) < 0.02


def test_the_winner_is_refitted_on_all_the_data_and_its_parameters_reproduce_it():
    train = low_rank(40, 30, 700)
    fit = m.LocalMax().fit(train)
    best = min(fit.trials, key=lambda trial: trial.score)
    chosen = [trial for trial in fit.trials if all(trial.params[name] == fit.params[name] for name in ("zeta", "tau"))]
    assert min(trial.score for trial in chosen) == pytest.approx(best.score, rel=1e-3)  # a tie, on 560 cells
    assert fit.row_counts.sum() == len(train)
    again = m.LocalMax(**fit.params).fit(train)
    assert (again.objective, again.trials) == (pytest.approx(fit.objective), ())


def test_only_what_is_unset_is_tuned():
    fit = m.LocalMax(tau=0.2, penalty=30).fit(low_rank(40, 30, 700))
    assert {name for trial in fit.trials for name in trial.params} == {"zeta"}
    assert (fit.params["tau"], fit.params["penalty"]) == (0.2, 30)


def test_a_given_validation_set_is_scored_but_not_fitted():
    train, validation = low_rank(40, 30, 900).split(0.3)
    fit = m.TraceNorm().fit(train, validation=validation)
    assert fit.row_counts.sum() == len(train)
    assert min(trial.score for trial in fit.trials) == pytest.approx(rmse(fit, validation), rel=5e-3)


@pytest.mark.parametrize("name", ["onebit_trace", "onebit_max", "onebit_penalized", "onebit_localmax"])
def test_one_bit_estimators_tune_themselves_past_the_offsets(name):
    train, test = low_rank(50, 40, 2000, noise=0.5, binary=True, skew=0.3).split(0.25)

    def log_loss(method):
        chances = method.fit(train).predict_proba(test.rows, test.cols)
        return -np.log(np.where(test.values > 0, chances, 1 - chances)).mean()

    assert log_loss(replace(m.METHODS[name](), holdout=0.4)) < log_loss(m.Offsets(loss="logistic")) - 0.08


@pytest.mark.parametrize("method", [m.SmoothedTraceNorm(zeta=0.5), m.MaxNorm(), m.TraceNorm(loss="logistic")])
def test_a_tuned_second_stage_beats_its_first_on_a_strong_signal(method):
    train, test = low_rank(120, 90, 5000, rank=3, noise=0.7, skew=0.3, binary=method.binary).split(0.3)
    first, second = (replace(method, **stage).fit(train) for stage in ({}, {"power": None, "relief": None}))
    assert second.status == "stationary"
    assert np.isnan(second.gap)
    assert oracle.loss_value(method, test.values, second.predict(test.rows, test.cols)) < 0.99 * oracle.loss_value(
        method, test.values, first.predict(test.rows, test.cols)
    )


def test_the_second_stage_thresholds_each_singular_value_by_its_own_amount():
    matrix = np.random.default_rng(0).standard_normal((12, 8))
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    first = values - 0.5
    assert first.min() > 0
    second = np.maximum(values - 0.5 * 0.8 * (first * first.sum() / (first @ first)) ** -0.6, 0)
    settings = {"zeta": 1, "tau": 0, "power": 0.6, "relief": 0.8, "offsets": "none", "tol": 1e-9}
    fit = m.AdaptiveNorm(penalty=0.5 * np.sqrt(96), **settings).fit(matrix)
    np.testing.assert_allclose(fit.row_factors @ fit.col_factors.T, (left * second) @ right, atol=2e-3)


def test_the_max_norm_s_weights_do_not_swing_out_of_control_on_sparse_ratings():
    """On this split they do, from the start at X = 0, unless the solver steadies them."""
    train = Bundled().load().split(1).train
    scores = [trial.score for trial in m.MaxNorm(seed=1, certify=False).fit(train).trials]
    assert scores[1] < scores[0]
    assert max(scores) < 1.05 * scores[0]


def signs(seed=0):
    """Entries of one size, very unevenly sampled: here the max norm and a tight entry bound beat the trace norm."""
    rng = np.random.default_rng(seed)
    rows, cols = (rng.choice(60, 1700, p=p / p.sum()) for p in np.exp(rng.standard_normal((2, 60))))
    truth = rng.choice([-1.0, 1.0], 60)[rows] * rng.choice([-1.0, 1.0], 60)[cols]
    return m.Observations(rows, cols, truth + 0.5 * rng.standard_normal(1700)).split(0.1)


@pytest.mark.parametrize(
    ("method", "name", "start"),
    [
        (m.SmoothedTraceNorm(), "zeta", 0.5),
        (m.LocalMax(zeta=1), "tau", 0),
        (m.MultiplicativeCaps(zeta=1), "factor", 1),
        (m.UniformCaps(), "cap", 3.0**-5),
        (m.LowerBounded(), "t", 4.0**-4),
        (m.TraceNorm(gamma=None), "gamma", np.inf),
        (m.TraceNorm(power=None, relief=None), "power", 0.45),
    ],
)
def test_each_parameter_leaves_its_start_for_a_value_that_predicts_better(method, name, start):
    # That start is near the max norm already, so it takes rows of unequal size to leave it.
    train, validation = low_rank(60, 60, 1700, skew=0).split(0.1) if name == "t" else signs()
    method = replace(method, offsets="none", certify=False, rank=6)
    tuned, held = (one.fit(train, validation=validation) for one in (method, replace(method, **{name: start})))
    assert tuned.params[name] != start
    assert rmse(tuned, validation) < 0.999 * rmse(held, validation)


@pytest.mark.parametrize("holdout", [0.1, 0.5])
def test_the_penalty_grows_from_the_tuning_part_to_all_the_data_as_the_root_of_their_sizes(holdout):
    rng = np.random.default_rng(0)
    fit = m.TraceNorm(holdout=holdout, offsets="none").fit(
        rng.normal(size=(40, 2)) @ np.eye(2, 30) + rng.random((40, 30))
    )
    chosen = fit.params["penalty"] * (1 - holdout) ** 0.5
    scores = [trial.score for trial in fit.trials if trial.params["penalty"] == pytest.approx(chosen)]
    assert scores == [pytest.approx(min(trial.score for trial in fit.trials), rel=1e-3)]


@pytest.mark.parametrize(("cells", "count"), [(40, 10), (3000, 5), (20_000, 3), (60_000, 1)])
def test_small_sets_get_more_folds_which_share_no_cell(cells, count):
    train = m.Observations.from_matrix(np.arange(cells, dtype=float).reshape(-1, 10))
    pairs = folds(train, 0.1, seed=0)
    assert [(len(part), len(held)) for part, held in pairs] == [(0.9 * cells, 0.1 * cells)] * count
    assert len(np.unique([held.values for _, held in pairs])) == count * cells // 10
    assert not any(np.isin(held.values, part.values).any() for part, held in pairs)


def test_a_trial_is_scored_on_all_the_folds():
    train = low_rank(40, 30, 700)
    held = np.concatenate([held.values for _, held in folds(train, 0.1, seed=0)])
    trial = m.SmoothedTraceNorm(penalty=1e9, offsets="none").fit(train).trials[0]
    assert len(held) > 400
    assert trial.score == pytest.approx(np.sqrt(np.mean(held**2)), rel=1e-6)


def test_beside_a_given_penalty_the_rest_is_tuned_at_the_rank_that_auto_reaches():
    matrix = np.random.default_rng(0).standard_normal((60, 50))
    fit = m.SmoothedTraceNorm(penalty=100, rank="auto", certify=False).fit(matrix)
    assert fit.trials[-1].params["rank"] == fit.row_factors.shape[1] == 50


@pytest.mark.parametrize("units", [1, 10 ** np.linspace(0, 3, 12)])
@pytest.mark.parametrize("budget", [1, 2, 9])
@pytest.mark.parametrize("kind", [m.AdaptiveNorm, m.RankConstrained])
def test_tuning_keeps_to_a_budget(kind, budget, units):
    rng = np.random.default_rng(0)
    table = (rng.normal(size=(40, 2)) @ rng.choice([-1, 1], (2, 12)) + rng.normal(0, 0.3, (40, 12))) * units
    fit = kind(budget=budget).fit(table)
    assert len(fit.trials) == budget
    assert (fit.col_scales is not None) == (budget > 1 and np.ndim(units) == 1)


def test_folds_are_fitted_in_several_threads_with_the_bits_of_one(monkeypatch):
    train, used, fit = low_rank(120, 90, 6000), set(), rough_fits.Fold.fit
    monkeypatch.setattr(threads, "usable_cores", lambda: 3)
    monkeypatch.setattr(rough_fits.Fold, "fit", lambda *given: used.add(threading.get_ident()) or fit(*given))
    one = m.AdaptiveNorm(threads=1, budget=12).fit(train)
    assert len(used) == 1
    many = m.AdaptiveNorm(threads=3, budget=12).fit(train)
    assert len(used) > 1
    assert one.trials == many.trials
    np.testing.assert_array_equal(one.row_factors, many.row_factors)


def test_racing_saves_half_of_the_passes_and_loses_no_accuracy(monkeypatch):
    train, test = Bundled().load().observations.split(0.1)
    raced = m.SmoothedTraceNorm(certify=False, threads=1).fit(train)
    monkeypatch.setattr(rough_fits, "_WORK_BETWEEN_LOOKS", 1e15)
    patient = m.SmoothedTraceNorm(certify=False, threads=1).fit(train)
    assert 2 * sum(trial.passes for trial in raced.trials) < sum(trial.passes for trial in patient.trials)
    assert rmse(raced, test) < 1.001 * rmse(patient, test)


def test_rungs_that_pose_the_same_problem_cost_no_trial():
    """No entry comes near the loosest bounds, and on 60 rows any cap under 1 / 60 gives the trace norm."""
    train, validation = signs()
    options = {"offsets": "none", "certify": False, "rank": 6}
    bounded = m.TraceNorm(gamma=None, **options).fit(train, validation=validation)
    assert max({trial.params["gamma"] for trial in bounded.trials} - {np.inf}) < 3 * train.values.std()
    capped = m.UniformCaps(**options).fit(train, validation=validation)
    assert {trial.params["cap"] for trial in capped.trials if trial.params["cap"] < 1 / 60} == {3.0**-5}
    assert capped.params["cap"] > 1 / 60


@pytest.mark.parametrize("shape", [(150, 90), (90, 150)])
def test_on_large_data_the_final_fit_goes_on_from_the_winner_and_is_repeated_within_tol(monkeypatch, shape):
    monkeypatch.setattr(selection, "_WORTH_GOING_ON", 0)
    train = low_rank(*shape, 5000, rank=3, noise=0.5)
    fit = m.TraceNorm(threads=1).fit(train := train.with_values(50 * train.values))
    again = m.TraceNorm(**fit.params).fit(train)
    assert fit.objective == pytest.approx(again.objective, rel=fit.params["tol"])
    assert fit.history[0].objective < 1.05 * fit.objective < again.history[0].objective


@pytest.mark.parametrize(("scores", "looks"), [([1.0, 1.1, 1.0, 2.0, 2.0], 5), ([2.0, 1.99, 1.0], 2)])
def test_a_rough_fit_outlasts_an_overshoot_but_not_a_lost_race(scores, looks, monkeypatch):
    train, held = low_rank().split(0.2)
    method, left = m.TraceNorm(penalty=1.0, rank=8, offset_penalty=5), iter(scores)
    design = method.design(train)
    fold = rough_fits.Fold(design=design, held=held, scales=None, pool=threads.ThreadPool(1))
    monkeypatch.setattr(rough_fits, "_WORK_BETWEEN_LOOKS", 0)
    monkeypatch.setattr(rough_fits.Fold, "score", lambda *_: next(left))
    fold.fit(method.solver(design, fold.pool), method.problem(design), 300, rival=1.05)
    assert len(scores) - len([*left]) == looks

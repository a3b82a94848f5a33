"""The search over a `tune:` block, on methods whose best options are known."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from mcbench.methods import InputError, Observations, TraceNorm
from mcbench.methods.tuning.folds import folds
from mcbench.methods.tuning.search import race, unbracketed
from mcbench.methods.tuning.space import Space
from mcbench.methods.tuning.tuned import Tuned

WIDE = {"low": 0.01, "high": 100, "log": True}


def grid(values):
    return Observations(*np.indices(values.shape).reshape(2, -1), values.ravel())


def method(predict, binary=False, **attributes):
    model = SimpleNamespace(predict=predict, **attributes)
    return SimpleNamespace(binary=binary, fit=lambda train: model)


def chosen(block, error, budget=30, train=None, types=None, **options):
    """Tune a method that predicts `error(**options)`. On the usual data, which is zeros, that is its RMSE."""

    def make(given):
        return method(lambda rows, cols: np.full(len(rows), error(**given)))

    space = Space.parse("tune", block, types or {})
    tuned = Tuned(make=make, start=method(None), space=space, budget=budget, **options)
    return tuned.choose(grid(np.zeros((4, 5))) if train is None else train)


def test_a_list_and_a_range_are_tuned_together_along_a_valley():
    def error(rank, ridge):
        return 1 + 0.1 * math.log(rank / 10) ** 2 + math.log(ridge / (0.07 * rank**2)) ** 2

    choice = chosen({"rank": [20, 2, 5, 10], "ridge": WIDE}, error)
    assert choice.params == {"rank": 10, "ridge": pytest.approx(7, rel=0.2)}
    assert len({tuple(trial.params.values()) for trial in choice.trials}) == len(choice.trials) == 30
    assert all(trial.score == pytest.approx(error(**trial.params)) for trial in choice.trials)
    assert choice.at_edge == ()


@pytest.mark.parametrize(
    ("values", "best", "edge"),
    [
        (WIDE, 100, True),
        ({"low": 2000.0, "high": 3000}, 2000, True),
        ({"low": 1, "high": 5000}, 777, False),
        ({"low": 1, "high": 1000, "log": True}, 777, False),
        ([1, 10, 100], 100, True),
        ([1, 700, 2000], 700, False),
        (list(range(700, 800)), 777, False),
        ([3], 3, False),
    ],
)
def test_the_choice_keeps_to_its_range_and_says_if_it_is_on_the_edge(values, best, edge):
    choice = chosen({"x": values}, lambda x: 1 + abs(x - 777), budget=40)
    assert (choice.params["x"], choice.at_edge) == (best, ("x",) * edge)


@pytest.mark.parametrize(("hint", "kind"), [(int, int), (int | None, int), (float, float), (None, int)])
def test_a_range_is_of_whole_numbers_unless_the_option_takes_others(hint, kind):
    choice = chosen({"x": {"low": 1, "high": 9}}, lambda x: 1 + abs(x - 3.4), types={"x": hint})
    assert {type(trial.params["x"]) for trial in choice.trials} == {kind}
    assert choice.params["x"] == pytest.approx(3 if kind is int else 3.4, abs=0.01)


def test_a_small_grid_is_tried_in_full_and_a_plateau_is_crossed():
    assert chosen({"a": [1, 2, 3], "b": [1, 2, 3]}, lambda a, b: 2 - (a * b == 9)).params == {"a": 3, "b": 3}
    assert chosen({"x": WIDE}, lambda x: 2 - (x > 50)).params == {"x": 100}


@pytest.mark.parametrize("budget", [1, 2, 7, 20])
def test_words_are_variants_and_the_budget_holds(budget):
    def error(solver, ridge):
        return 1 + math.log10(ridge / 30) ** 2 if solver == "als" else 1.5 + math.log10(ridge) ** 2

    choice = chosen({"solver": ["sgd", "als"], "ridge": WIDE}, error, budget)
    assert len(choice.trials) == budget
    assert choice.params["solver"] == ("als" if budget == 20 else "sgd")
    assert choice.trials[0].params == {"ridge": 1, "solver=sgd": 1}


def test_a_candidate_that_fails_loses_and_if_all_fail_the_error_is_raised():
    with pytest.warns(UserWarning, match="2 of 4 candidates failed"):
        assert chosen({"x": [-1, 0, 1, 2]}, lambda x: 1 / x if x >= 0 else math.nan).params == {"x": 2}
    with pytest.raises(ZeroDivisionError):
        chosen({"x": [1, 2]}, lambda x: x / 0)


def test_the_folds_are_those_of_our_own_methods():
    train = grid(np.random.default_rng(0).normal(size=(30, 20)))
    ours = TraceNorm(seed=3, offsets="none", rank=2, penalty=1e6, gamma=None).fit(train).trials[0]  # predicts zeros
    theirs = [chosen({"x": [0]}, lambda x: x, train=train, seed=seed).trials[0].score for seed in (3, 4)]
    assert theirs[0] == pytest.approx(ours.score, rel=1e-4) != theirs[1]


def test_columns_in_different_units_count_alike():
    train = grid(np.random.default_rng(0).normal(size=(60, 2)) * [1, 1000] + [0, 1000])
    choices = [chosen({"x": [0, 500]}, lambda x: x, train=train, one_unit=one) for one in (False, True)]
    assert [(choice.metric, choice.params["x"]) for choice in choices] == [("scaled_rmse", 0), ("rmse", 500)]


@pytest.mark.parametrize("metric", ["log_loss", "error_rate"])
def test_labels_are_scored_by_probabilities_or_else_by_signs(metric):
    def make(given):
        chances = {"predict_proba": lambda rows, cols: np.full(len(rows), given["p"])} if metric == "log_loss" else {}
        return method(lambda rows, cols: np.full(len(rows), given["p"] - 0.5), True, **chances)

    train = grid(np.random.default_rng(0).random((20, 20)) < 0.8)
    choice = Tuned(make=make, start=make({"p": 0}), space=Space.parse("", {"p": [0.2, 0.8]}, {})).choose(train)
    share = np.concatenate([held.values for _, held in folds(train, 0.1, 0)]).mean()
    best = -share * math.log(0.8) - (1 - share) * math.log(0.2) if metric == "log_loss" else 1 - share
    assert (choice.metric, choice.params, choice.trials[1].score) == (metric, {"p": 0.8}, pytest.approx(best))


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ([], "must be a list"),
        (5, "must be a list"),
        ({"low": 1}, "must be a list"),
        ({"low": 1, "high": 2, "step": 1}, "must be a list"),
        ({"low": 2, "high": 2}, "low below its high"),
        ({"low": 0, "high": 2, "log": True}, "must be positive"),
        ({"low": 0.5, "high": math.inf}, "high must be a finite number"),
        ({"low": "a", "high": 2}, "low must be"),
        ({"low": 1, "high": 2, "log": "x"}, "true or false"),
    ],
)
def test_a_faulty_block_is_refused(node, words):
    with pytest.raises(InputError, match=words):
        Space.parse("tune", {"x": node}, {})


def test_a_search_without_ranges_is_at_its_edge_only_if_it_was_cut_short():
    def score(point):
        return math.log(point["ridge"] / 40) ** 2

    assert [unbracketed(race(score, [{"ridge": 1.0}], budget)) for budget in (1, 4, 20)] == [(), ("ridge",), ()]

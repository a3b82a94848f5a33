import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from mcbench.bench.contract import TESTS, violations
from mcbench.methods import METHODS, Offsets, Progress, Trial

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", METHODS)
def test_our_methods_keep_the_contract(bench, name):
    fields = METHODS[name].__dataclass_fields__
    # Less tuning, for time's sake: the penalty or the radius is still searched.
    given = {"rank": 2, "tol": 0.01, "zeta": 0.5, "tau": 0.1}
    done = bench("task=check", f"method={name}", *(f"method.{k}={v}" for k, v in given.items() if k in fields))
    assert (done.status, done.out.count("passed")) == (0, len(TESTS)), done.out


@dataclass
class Faulty:
    """The offsets baseline, with one of the mistakes that the contract is there to find."""

    fault: str
    binary: bool = False

    def fit(self, train):
        fit = Offsets(loss="logistic" if self.binary else "squared").fit(train)
        self.latest, noise = fit, np.random.default_rng().normal(0, 0.01)
        if self.fault == "mutates":
            train.values[0] = 0
        wrong = {
            "column": lambda rows, cols: fit.predict(rows, cols)[:, None],
            "sorts": lambda rows, cols: np.sort(fit.predict(rows, cols)),
            "centred": lambda rows, cols: fit.predict(rows, cols) - fit.mean,
            "unseen": lambda rows, cols: np.where(fit.unseen(rows, cols), np.nan, fit.predict(rows, cols)),
            "stateful": lambda rows, cols: self.latest.predict(rows, cols),
            "unseeded": lambda rows, cols: fit.predict(rows, cols) + noise,
            "chances": fit.predict_proba,
        }
        return SimpleNamespace(predict=wrong.get(self.fault, fit.predict), predict_proba=fit.predict_proba)


@pytest.mark.parametrize(
    ("fault", "test"),
    [
        ("column", "gives_one_finite_number_for_each_pair"),
        ("mutates", "leaves_the_training_data_alone"),
        ("sorts", "predicts_each_pair_by_its_ids"),
        ("centred", "is_no_worse_than_a_constant"),
        ("chances", "gives_probabilities_that_agree_with_its_margins"),
        ("unseen", "copes_with_empty_rows_and_columns"),
        ("stateful", "is_repeatable_and_keeps_no_state"),
        ("unseeded", "is_repeatable_and_keeps_no_state"),
    ],
)
def test_each_mistake_is_found(fault, test):
    assert violations(Faulty("none", binary=fault == "chances")) == {}
    assert test in violations(Faulty(fault, binary=fault == "chances"))


class Extended:
    """A constant, whose model has the given further attributes."""

    binary = False

    def __init__(self, **attributes):
        self.attributes = attributes

    def fit(self, train):
        return SimpleNamespace(**{"predict": lambda rows, cols: np.full(len(rows), 3.0)} | self.attributes)


def ends(rows, width):
    return np.full(len(rows), 3 - width), np.full(len(rows), 3 + width)


def test_sound_optional_attributes_pass():
    method = Extended(
        params={"rank": np.int64(2), "layers": [1, 2]},
        trials=[Trial(params={"rank": 2}, score=1.0)],
        history=[Progress(passes=1, seconds=0.1, objective=2.0)],
        status="done",
        objective=np.float32(2),
        passes=np.int64(3),
        predict_interval=lambda rows, cols, level: ends(rows, level),
        predict_std=lambda rows, cols: np.ones(len(rows)),
    )
    method.unavailable = method.warm_up = lambda: None
    assert violations(method) == {}


@pytest.mark.parametrize(
    ("name", "value", "test"),
    [
        ("params", [np.ones(2)], "has_params"),
        ("params", {0: 1}, "has_params"),
        ("trials", [{"params": {}, "score": 1}], "has_trials"),
        ("trials", [SimpleNamespace(params={}, score="good", passes=1)], "has_trials"),
        ("trials", 20, "has_trials"),
        ("history", [0.9, 0.8], "has_diagnostics"),
        ("objective", [0.9, 0.8], "has_diagnostics"),
        ("at_edge", "rank", "has_diagnostics"),
        ("at_edge", True, "has_diagnostics"),
        ("final_seconds", "1 s", "has_diagnostics"),
        ("gap", "none", "has_diagnostics"),
        ("passes", 2.5, "has_diagnostics"),
        ("status", "crashed", "has_diagnostics"),
        ("row_factors", {"ann": [1]}, "has_diagnostics"),
        ("predict_interval", lambda rows, cols: ends(rows, 1), "gives_intervals"),
        ("predict_interval", lambda rows, cols, level: np.transpose(ends(rows, level)), "gives_intervals"),
        ("predict_interval", lambda rows, cols, level: ends(rows, -level), "gives_intervals"),
        ("predict_interval", lambda rows, cols, level: ends(rows, 1 - level), "gives_intervals"),
        ("predict_std", lambda rows, cols: -np.ones(len(rows)), "gives_one_deviation"),
        ("predict_std", lambda rows, cols: 1.0, "gives_one_deviation"),
    ],
)
def test_a_faulty_optional_attribute_fails_its_own_test(name, value, test):
    (failed,) = violations(Extended(**{name: value})).keys() - {"can_be_compared", "copes_with_empty_rows_and_columns"}
    assert failed.startswith(test)


@pytest.mark.parametrize(
    ("name", "value"), [("unavailable", None), ("unavailable", lambda: True), ("warm_up", lambda train: None)]
)
def test_a_faulty_hook_is_found(name, value):
    setattr(method := Extended(), name, value)
    assert list(violations(method)) == ["says_whether_it_can_run_and_warms_up"]


def test_a_model_that_only_a_top_10_list_breaks_is_found():
    method = Extended(predict=lambda rows, cols: np.full(min(len(rows), 500), 3.0))
    assert list(violations(method)) == ["can_be_compared"]


def test_a_tuned_method_is_tuned_once_and_its_faults_keep_their_names(bench, fits):
    tuned = "task=check", "method=probe", "method.tune={shift:[0,5]}"
    assert bench(*tuned, "budget=1").status == 0
    assert len(fits()) <= 10 + 3  # one candidate on the folds, and then the tests' own fits
    failed = bench(*tuned, "method.fault=nan").out
    assert "FAILED  can_be_tuned" in failed
    assert "FAILED  gives_one_finite_number_for_each_pair" in failed


def test_a_method_that_only_ranks_is_not_held_to_the_values(bench):
    assert bench("task=check", "method=most_rated").status == 0
    assert "is not installed" in bench("task=check", "method=absent").err


def test_a_fit_that_returns_nothing_is_named(monkeypatch):
    monkeypatch.setattr(Faulty, "fit", lambda self, train: None)
    assert "fit must return a model" in violations(Faulty("none"))["gives_one_finite_number_for_each_pair"]


def test_a_failed_check_shows_in_the_exit_status(bench):
    done = bench("task=check", "method=probe", "method.shift=10")
    assert done.status == 1
    assert "FAILED  is_no_worse_than_a_constant" in done.out


def test_the_example_plug_in_runs_from_a_users_folder(workspace, undrawn_bench):
    shutil.copytree(ROOT / "docs/plugin", "my plug-in")
    command = [sys.executable, "-m", "bench", "--config-dir", "my plug-in", "method=damped", "task=check"]
    subprocess.run(command, check=True)
    mean, _, damped = undrawn_bench("--config-dir", "my plug-in", "method=damped").rows
    assert float(damped["rmse"]) < 0.9 * float(mean["rmse"])


def test_the_manual_shows_the_example_as_it_is():
    manual = (ROOT / "docs/adding-a-method.md").read_text(encoding="utf-8")
    for name in ("damped.py", "method/damped.yaml"):
        assert (ROOT / "docs/plugin" / name).read_text(encoding="utf-8") in manual

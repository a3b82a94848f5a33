"""The timer and the record of a fit. A made-up clock keeps these exact on a busy machine."""

import time
from dataclasses import dataclass

import numba
import pytest
from mcbench.bench.comparison.evaluation import evaluate
from mcbench.bench.comparison.fitting import recorded, recorded_fit, recorded_path, timed
from mcbench.datasets.synthetic import Synthetic
from mcbench.methods import Mean, TraceNorm
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock


@pytest.fixture
def spend(monkeypatch):
    """Moves every clock on by so many seconds. Nothing else moves them."""
    spent = []
    for owner, name in ((time, "perf_counter"), (time, "process_time"), (event, "timer")):
        monkeypatch.setattr(owner, name, lambda: float(sum(spent)))
    return spent.append


@pytest.fixture(scope="module")
def dataset():
    return Synthetic(rows=30, cols=20, rank=2, size=300).load()


@dataclass
class Slow:
    """Takes 1000 s to load. Fitting takes 2 s and 100 s of compiling; predicting takes 1 s and 10 s of compiling."""

    spend: object
    binary = False

    def warm_up(self):
        self.spend(1000)

    def fit(self, train):
        self._work(2, compiling=100)
        return self

    def predict(self, rows, cols):
        self._work(1, compiling=10)
        return [0.0] * len(rows)

    def _work(self, seconds, compiling):
        self.spend(seconds)
        with global_compiler_lock:
            self.spend(compiling)


def test_a_result_has_compile_time_apart_from_fitting_and_predicting(spend, dataset):
    result = evaluate(Slow(spend), "slow", dataset, seed=0)
    assert (result.fit_seconds, result.predict_seconds, result.compile_seconds) == (2, 1, 1110)


def test_a_study_is_not_charged_cpu_time_for_compiling(spend, dataset):
    _, record = recorded_fit(Slow(spend), dataset.observations)
    assert (record.seconds, record.cpu_seconds, record.compile_seconds) == (2, 2, 1100)


def test_our_kernels_are_loaded_before_the_clock_starts(spend, monkeypatch):
    monkeypatch.setattr("mcbench.bench.comparison.fitting.warm_up", lambda: spend(7))
    _, record = recorded(lambda: spend(2), Mean())
    assert (record.seconds, record.compile_seconds) == (2, 7)


def test_the_timer_sees_numba_compile():
    kernel = numba.njit(lambda x: x + 1)
    with timed() as first:
        kernel(1)
    with timed() as second:
        kernel(1)
    assert first.compile_seconds > 0 == second.compile_seconds


def test_a_record_counts_the_tuning(dataset):
    fit, record = recorded_fit(TraceNorm(rank=3, threads=1), dataset.observations)
    assert record.tuning_fits == len(fit.trials) > 1
    assert record.tuning_passes == sum(trial.passes for trial in fit.trials) > 0
    assert (record.status, record.passes, record.objective) == (fit.status, fit.passes, fit.objective)


@pytest.mark.filterwarnings("error")
def test_each_fit_of_a_path_has_its_record_and_no_warning(dataset):
    method = TraceNorm(rank=3, offsets="none", tol=0, max_passes=5, threads=1)
    steps = recorded_path(method, dataset.observations, [20.0, 10.0])
    assert [(fit.params["penalty"], record.status) for fit, record in steps] == [(20, "budget"), (10, "budget")]

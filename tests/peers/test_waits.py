"""The measurements of what a user waits for, on inputs that take no time."""

import pytest
from mcbench.bench.comparison.fitting import FitRecord
from mcbench.bench.execution.store import Store
from mcbench.bench.studies.speed import waits
from mcbench.bench.studies.speed.race import Conditions
from mcbench.datasets.synthetic import Synthetic
from mcbench.methods import Observations, Offsets, TraceNorm


@pytest.fixture
def conditions(tmp_path, monkeypatch):
    """A made-up clock stands for the real one: a fit takes a second for each of its rows and its candidates."""

    def medians(works, _):
        return [(fit := work(), FitRecord(seconds=len(fit.row_ids) + len(fit.trials))) for work in works]

    monkeypatch.setattr(waits, "medians", medians)
    return Conditions(store=Store(tmp_path), threads=1, repeats=1)


def test_the_tall_table_is_timed_against_the_square_one(conditions):
    [ratio] = waits.tall_table(conditions, methods=[Offsets], tall=(400, 4), square=(40, 40)).measurements
    assert (ratio.value, ratio.verdict) == (10, "missed")


def test_a_tuned_fit_is_timed_against_one_that_tunes_nothing(conditions, monkeypatch):
    data = Synthetic(rows=30, cols=20, size=400, rank=1, noise=0.1).read().observations
    monkeypatch.setattr(waits, "load", lambda _: Observations(data.rows + 1, data.cols + 1, data.values))
    seconds, ratio = waits.tuning(conditions, dataset="", methods=[TraceNorm], at_most=6).measurements
    assert seconds.value > 30
    assert float(seconds.note.split()[2].rstrip(";")) < 0.2  # the test RMSE
    assert (ratio.value, ratio.verdict) == (seconds.value / 30, "met")

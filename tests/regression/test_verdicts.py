"""The logic of the regression checks, on made-up figures. Nothing here is timed."""

import math
from dataclasses import replace

import numpy as np
import pytest
from mcbench.methods import METHODS
from mcbench.methods.objective.losses import LOSSES
from scipy.stats import binom

from .baseline import Baseline, movement
from .cases import CASES
from .check_speed import PAIRS
from .verdicts import RISK, Figures, Ratio, Tolerance, Verdict, overall_growth

OLD = Figures(error=0.9, objective=1000.0, descent=20, passes=40, status="optimal")
TOLERANCE = Tolerance(error=1e-3, objective=1e-4, passes=1.5)


def verdicts(slowdown, noise, runs=500):
    """The share of each verdict, on a machine whose speed also drifts fivefold during a run."""
    rng = np.random.default_rng(0)
    times = np.linspace(1, 5, PAIRS) * rng.lognormal(0, noise, (runs, 2, PAIRS))
    found = [Ratio.of(slowdown * ours, theirs).verdict for ours, theirs in times]
    return {verdict: found.count(verdict) / runs for verdict in Verdict}


@pytest.mark.parametrize(
    ("slowdown", "verdict"), [(0.5, "pass"), (1, "pass"), (1.1, "pass"), (1.4, "fail"), (2, "fail")]
)
def test_a_quiet_machine_gives_a_verdict(slowdown, verdict):
    assert verdicts(slowdown, noise=0.02)[verdict] == 1


def test_noise_makes_a_good_change_inconclusive_and_does_not_fail_it():
    shares = verdicts(1, noise=0.6)
    assert shares["fail"] == 0
    assert shares["inconclusive"] > 0.7


def test_noise_does_not_pass_a_slow_change():
    assert verdicts(2, noise=0.6)["pass"] == 0


def test_a_few_stalls_change_nothing():
    steady, stalled = [1.0] * PAIRS, [100.0] * 2 + [1.0] * (PAIRS - 2)
    assert Ratio.of(stalled, steady).verdict is Verdict.PASS
    assert Ratio.of([2.0] * PAIRS, stalled).verdict is Verdict.FAIL


@pytest.mark.parametrize("size", [8, PAIRS, 40])
def test_the_interval_is_the_narrowest_within_the_risk(size):
    ratio = Ratio.of(range(1, size + 1), [1] * size)
    assert binom.cdf(ratio.low - 1, size, 0.5) <= RISK < binom.cdf(ratio.low, size, 0.5)
    assert ratio.high == size + 1 - ratio.low


def test_too_few_pairs_are_inconclusive():
    assert Ratio.of([9.0] * 7, [1.0] * 7).verdict is Verdict.INCONCLUSIVE


@pytest.mark.parametrize(
    ("change", "breaches"),
    [
        ({"error": 0.9008, "objective": 999.91, "passes": 60}, []),
        ({"descent": 5, "passes": 5}, []),
        ({"descent": 27}, ["descent"]),
        ({"error": 0.901}, ["error"]),
        ({"error": 0.899}, ["error"]),
        ({"objective": 1000.2}, ["objective"]),
        ({"objective": 999.8}, ["objective"]),
        ({"passes": 61, "status": "budget"}, ["passes", "status"]),
        ({"error": math.nan, "objective": math.nan}, ["error", "objective"]),
    ],
)
def test_breaches(change, breaches):
    assert TOLERANCE.breaches(OLD, replace(OLD, **change)) == breaches


def test_jumps_in_passes_average_out_and_a_trend_does_not():
    assert overall_growth("passes", [(OLD, replace(OLD, passes=n)) for n in (32, 50)]) == pytest.approx(1)
    assert overall_growth("passes", [(OLD, replace(OLD, passes=48))] * 3) == pytest.approx(1.2)


def test_movement_names_what_changed():
    line = movement(OLD, replace(OLD, objective=1010.0, passes=44, status="budget"))
    assert all(part in line for part in ("+1.0e-02", "40 ->   44", "optimal -> budget"))
    assert movement(None, OLD).startswith("new")
    assert movement(OLD, None) == "removed"


def test_a_baseline_is_read_back_unless_of_another_version(tmp_path):
    baseline, path = Baseline(reference="abc", cases={"one": OLD}), tmp_path / "baseline.json"
    baseline.save(path)
    assert Baseline.load(path) == baseline
    path.write_text(path.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(ValueError, match="format version 2"):
        Baseline.load(path)


def test_the_baseline_covers_every_method_and_loss():
    assert {case.method.name for case in CASES.values()} == set(METHODS)
    assert {case.method.loss for case in CASES.values()} == set(LOSSES)
    stored = Baseline.load().cases
    assert stored.keys() == CASES.keys()
    assert [name for name, case in CASES.items() if not case.is_sound(stored[name])] == []

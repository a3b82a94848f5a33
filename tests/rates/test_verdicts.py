"""The verdict logic, on made-up curves whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from mcbench.bench.studies.rates.claims import Claim, rate_panel
from mcbench.bench.studies.rates.verdicts import Criteria, Curve, judge_level, judge_rate, judge_worse

CRITERIA = Criteria(slack=0.15, overshoot=1.5, spread=3.0, log_power=0.5, worse=1.1, unsolved=0.05)
X = np.array([20.0, 40, 80, 160, 320])


def curve(mean, noise=0.01, x=X, seed=0):
    errors = mean * np.exp(noise * np.random.default_rng(seed).standard_normal((6, len(x))))
    return Curve(label="", x=x, errors=errors, solved=errors > -1, ambiguous=errors < 0)


@pytest.mark.parametrize(
    ("slope", "sharp", "outcome"),
    [
        (-1.0, False, "consistent"),
        (-2.0, False, "consistent"),
        (-0.5, False, "violated"),
        (0.0, False, "violated"),
        (-0.85, False, "inconclusive"),
        (-1.0, True, "consistent"),
        (-0.5, True, "violated"),
        (-2.0, True, "violated"),
    ],
)
def test_a_slope_is_held_to_the_rate(slope, sharp, outcome):
    judged = judge_rate([curve(X**slope)], 1.0, CRITERIA, sharp=sharp)
    assert judged.outcome == outcome
    assert judged.estimate.value == pytest.approx(slope, abs=0.02)


def test_the_interval_covers_the_slope_when_a_seed_tilts_its_whole_curve():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(300):
        low, high = judge_rate([curve((X / 80) ** rng.normal(-1, 0.1, (6, 1)))], 1.0, CRITERIA).interval
        covered += low <= -1 <= high
    assert 0.91 < covered / 300 < 0.99


def test_zero_errors_prove_nothing():
    assert judge_rate([curve(0 * X)], 1.0, CRITERIA).outcome == "inconclusive"
    assert judge_rate([curve((X < 80) / X)], 1.0, CRITERIA).outcome == "inconclusive"
    assert judge_rate([curve((X < 320) / X)], 1.0, CRITERIA).outcome == "consistent"


def test_a_good_mean_slope_does_not_hide_a_bad_curve():
    flat = judge_rate([curve(X**-3.0), curve(X**0 / 8000)], 1.0, CRITERIA)
    assert (flat.outcome, flat.reason) == ("inconclusive", "a curve rises above its envelope")
    apart = judge_rate([curve(1 / X), curve(5 / X)], 1.0, CRITERIA)
    assert (apart.outcome, apart.reason) == ("inconclusive", "the curves do not fall together")


@pytest.mark.parametrize("slope", [-1.0, 0.0])
def test_unsolved_fits_decide_nothing(slope):
    made = curve(X**slope)
    judged = judge_rate([replace(made, solved=made.solved & (X < 320))], 1.0, CRITERIA)
    assert (judged.outcome, judged.reason) == ("inconclusive", "20% of the fits are not certified optimal")


def test_points_without_a_unique_minimiser_are_not_judged():
    made = curve(np.where(X == 20, 1e-4, 1 / X))
    assert judge_rate([made], 1.0, CRITERIA).outcome == "violated"
    assert judge_rate([replace(made, ambiguous=made.ambiguous | (X == 20))], 1.0, CRITERIA).outcome == "consistent"


def test_a_logarithm_is_seen_only_if_the_range_allows():
    assert judge_level(curve(X**0), CRITERIA).outcome == "consistent"
    assert judge_level(curve(np.log(X)), CRITERIA).outcome == "violated"
    narrow = np.array([200.0, 201, 202])
    assert judge_level(curve(np.log(narrow), x=narrow), CRITERIA).outcome == "inconclusive"


@pytest.mark.parametrize(("ratio", "outcome"), [(1.5, "consistent"), (1.1, "inconclusive"), (1.0, "violated")])
def test_one_norm_against_another(ratio, outcome):
    assert judge_worse(curve(ratio / X), curve(1 / X, seed=1), CRITERIA).outcome == outcome


@pytest.mark.parametrize(("slope", "shown"), [(-0.001, "violated (expected)"), (-1, "consistent (missed)")])
def test_a_controls_panel_says_whether_it_failed_as_it_should(slope, shown):
    curves = [curve(X**slope)]
    assert rate_panel("a", "error", curves, judge_rate(curves, 1.0, CRITERIA), control=True).title == f"a: {shown}"


def test_a_slope_that_rounds_to_zero_has_no_sign():
    claim = Claim(subject="", statement="", judgement=judge_rate([curve(X**-0.001, 1e-4)], 1.0, CRITERIA))
    assert claim.verdict.evidence == "slope 0.00 (0.00 to 0.00), allowed up to -0.85"

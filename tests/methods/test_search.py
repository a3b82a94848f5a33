"""The search, on scores whose best point is known."""

import math

import pytest
from mcbench.methods.tuning.climbing import Ladder, Strength, settle
from mcbench.methods.tuning.search import Budget, Scorer, bracket, race


def scorer(measure):
    score = Scorer(measure)
    score.tie = 1e-4
    return score


def tried(trials):
    return [trial.params for trial in trials]


def best_of(trials):
    return min(trials, key=lambda trial: trial.score).params


@pytest.mark.parametrize("lowest", [-7, -1, 0, 1, 9])
def test_a_bracket_finds_the_lowest_point_and_scores_each_once(lowest):
    asked = []
    assert bracket(lambda at: asked.append(at) or 1 + abs(at - lowest)) == lowest
    assert len(asked) == len(set(asked)) <= abs(lowest) + 3


def test_a_longer_reach_crosses_a_bump_and_a_tie_is_no_reason_to_move():
    scores = {0: 1.0, 1: 1.1, 2: 0.9}
    assert [bracket(lambda at: scores.get(at, 2), reach=reach) for reach in (1, 2)] == [0, 2]
    assert bracket(lambda at: scores.get(at, 2), reach=2, tie=0.2) == 0


def test_a_walk_and_its_adjustment_end_at_the_vertex():
    score = Scorer(lambda point: 1 + math.log(point["penalty"] / 0.03) ** 2)
    assert (rough := Strength(score, "penalty").weakened({"penalty": 64.0})) == {"penalty": 1 / 32}
    assert Strength(score, "penalty").adjusted(rough)["penalty"] == pytest.approx(0.03, rel=0.01)


@pytest.mark.parametrize(("tried", "wanted"), [((0.9, 1, 1.2), 1.03), ((0.5, 1, 1.2), 1), ((0.8, 0.9, 1), 1)])
def test_the_final_strength_is_interpolated_only_between_near_trials(tried, wanted):
    score = scorer(lambda point: 1 + math.log(point["penalty"] / 1.03) ** 2)
    best = min(({"penalty": at} for at in tried), key=score)
    assert Strength(score, "penalty").interpolated(best)["penalty"] == pytest.approx(wanted)
    assert len(score.scored) == 3


@pytest.mark.parametrize(("dip", "wanted"), [(0.9996, 8), (0.99, 2)])
def test_a_walk_is_not_drawn_along_a_flat_stretch_by_a_slight_dip(dip, wanted):
    scores = {32: 1.2, 16: 1.1, 8: 1.0, 4: 1.0001, 2: dip}
    strength = Strength(Scorer(lambda point: scores.get(point["penalty"], 1.0002)), "penalty")
    assert strength.adjusted(strength.weakened({"penalty": 32})) == {"penalty": wanted}


def test_a_dip_within_the_first_step_is_found_though_all_stronger_penalties_score_alike():
    score = Scorer(
        lambda point: min(math.log(point["penalty"] / 0.75) ** 2 - 0.08, 0 if point["penalty"] > 0.75 else 9) + 1
    )
    strength = Strength(score, "penalty")
    assert strength.adjusted(strength.weakened({"penalty": 1.0}))["penalty"] == pytest.approx(0.75, rel=0.07)


@pytest.mark.parametrize("lowest", [0.01, 0.8, 1.0, 7.0, 500.0])
def test_a_strength_is_found_in_few_trials_however_far_it_is(lowest):
    score = scorer(lambda point: math.hypot(3, math.log(point["relief"] / lowest)))
    assert score(Strength(score, "relief").adjusted({"relief": 1.0})) == pytest.approx(3, rel=5 * score.tie)
    assert len(score.scored) <= 12


def test_once_the_curvature_is_known_a_line_that_cannot_win_takes_two_trials():
    score = scorer(lambda point: point["zeta"] + math.log(point["penalty"] * point["zeta"]) ** 2 / 10)
    strength = Strength(score, "penalty")
    best = strength.adjusted({"zeta": 1, "penalty": 1.0})
    strength.adjusted(loser := {"zeta": 1.2, "penalty": 1.0}, rival=score(best))
    assert len(score.along(loser, "penalty")) == 2


def test_a_ladder_is_followed_past_rungs_that_change_nothing_and_past_ties():
    """The noise in the scores of the first rungs would end the climb, if they were tried."""
    scores = {0: 1.0, 1: 1.01, 2: 1.01, 3: 1.00001, 4: 0.9, 5: 0.95, 6: 0.1}
    score = scorer(lambda point: scores[point["cap"]])
    score.is_same = lambda old, new: new["cap"] < 3
    assert settle(score, {"cap": 0}, {"cap": Ladder(tuple(scores), 0)}, Strength(score, None)) == {"cap": 4}
    assert {point["cap"] for point, _ in score.scored.values()} == {0, 3, 4, 5}


def test_a_block_leaves_the_rest_of_a_budget_and_what_it_did_not_spend():
    score = Scorer(lambda point: 1.0, budget := Budget(5))
    with budget.at_most(2):
        assert [score({"x": x}) for x in (1, 1, 2, 3)] == [1, 1, 1, math.inf]
    with budget.at_most(2):
        score({"x": 3})
    assert budget.left == 2


def test_ladders_are_climbed_together_with_the_strength_that_each_rung_wants():
    def error(point):
        return (
            1 + (point["a"] - 3) ** 2 + (point["b"] - 1) ** 2 + 50 * (math.log(point["penalty"]) - point["a"] / 2) ** 2
        )

    ladders = {"a": Ladder((0, 1, 2, 3, 4), 0), "b": Ladder((0, 1, 2, 3), 3)}
    score = scorer(error)
    best = settle(score, {"a": 0, "b": 3, "penalty": 1.0}, ladders, Strength(score, "penalty"))
    assert best == {"a": 3, "b": 1, "penalty": pytest.approx(math.exp(1.5), rel=0.01)}


def test_a_race_leaves_its_start_far_behind_and_keeps_counts_whole():
    def score(point):
        return math.log(point["ridge"] / 40) ** 2 + math.log(point["epochs"] / 7) ** 2

    trials = race(score, [{"ridge": 1.0, "epochs": 30}], budget=30)
    assert best_of(trials) == {"ridge": pytest.approx(40, rel=0.1), "epochs": 7}
    assert len({tuple(point.values()) for point in tried(trials)}) == len(trials)


def test_a_race_keeps_to_its_budget_and_avoids_a_diverged_fit():
    calls = []

    def score(point):
        calls.append(point)
        return math.nan if point["step"] > 0.9 else point["step"]

    trials = race(score, [{"step": 1.0}], budget=5)
    assert len(calls) == 5
    assert best_of(trials) == {"step": 0.125}


def test_a_race_finds_the_variant_that_wins_only_once_it_is_tuned():
    def score(point):
        return math.log2(point["ridge"] / 11) ** 2 if point["weighted"] else 1 + math.log2(point["ridge"]) ** 2

    trials = race(score, [{"weighted": False, "ridge": 1.0}, {"weighted": True, "ridge": 1.0}], budget=16)
    assert best_of(trials) == {"weighted": True, "ridge": pytest.approx(11, rel=0.05)}
    assert sum(not point["weighted"] for point in tried(trials)) == 4


@pytest.mark.parametrize("budget", range(1, 14))
def test_a_race_spends_its_budget_and_tries_as_many_variants_as_it_can(budget):
    variants = [{"a": a, "b": b, "ridge": 1.0} for a, b in [(False, False), (True, False), (True, True)]]
    trials = race(lambda point: point["ridge"], variants, budget)
    assert len(trials) == budget
    assert [point for point in tried(trials) if point["ridge"] == 1] == variants[:budget]


def test_epochs_that_always_help_stop_growing():
    trials = race(lambda point: 1 / point["epochs"], [{"epochs": 20}], budget=50)
    assert max(point["epochs"] for point in tried(trials)) == 320

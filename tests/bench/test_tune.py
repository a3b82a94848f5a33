"""A method's `tune:` block, label and budget, from the command line."""

import pytest
from mcbench.methods import Fit

TUNED = "_target_: probe.Probe\nlabel: Mine, 100% $a_b$\nshift: 9\ntune: {shift: [-4, 0, 4]}\n"


@pytest.fixture(autouse=True)
def tuned(workspace):
    (workspace / "mine/method/tuned.yaml").write_text(TUNED)


def mine(done):
    return [result for result in done.report.results if result.method == "tuned"]


def test_the_choice_of_every_seed_is_recorded_and_the_last_fit_has_all_the_training_data(bench, fits):
    done = bench("methods=[tuned,probe]", "repeats=2")
    assert [row["param_shift"] for row in done.rows if row["method"] == "tuned"] == ["0", "0"]
    for result in mine(done):
        assert (result.title, len(result.trials), result.at_edge) == ("Mine, 100% $a_b$", 3, ())
        assert 0 < result.final_seconds < result.fit_seconds
        assert result.metrics == done.scores[result.dataset, "probe", result.seed]
    assert [fit["seed"] for fit in fits()] == [0] * 32 + [1] * 32  # 3 candidates on 10 folds, the last fit, `probe`


@pytest.mark.parametrize(
    ("arguments", "variant", "shift", "trials", "edge"),
    [
        ("method=tuned method.shift=2", "", None, 0, ()),
        ("methods=[tuned] method.shift=2", "shift=2", None, 0, ()),
        ("methods=[{name:tuned,shift:2}]", "shift=2", None, 0, ()),
        ("methods=[{name:tuned,shift:2,label:Two}]", "", None, 0, ()),
        ("experiment=fixed dataset=file dataset.path=ratings.csv", "", None, 0, ()),
        ("method=tuned method.tune=null", "", None, 0, ()),
        ("method=tuned method.tune.shift=[1,2]", "", 1, 2, ("shift",)),
        ("method=tuned method.tune.shift={low:1,high:2} budget=4", "", 1, 4, ("shift",)),
        ("methods=[tuned,mean] method.tune.shift=[-2,-1]", "tune.shift=[-2, -1]", -1, 2, ("shift",)),
        ("methods=[tuned] budget=2", "", 0, 2, ()),
        ("method=tuned method.budget=1", "", 0, 1, ()),
    ],
)
def test_the_command_line_fixes_an_option_or_changes_its_range(
    bench, workspace, arguments, variant, shift, trials, edge
):
    fixed = "# @package _global_\ndefaults: [{override /method: tuned}]\nmethod: {shift: 2}\n"
    (workspace / "mine/experiment/fixed.yaml").write_text(fixed)
    [result] = mine(bench(*arguments.split()))
    assert (result.variant, result.params.get("shift")) == (variant, shift)
    assert (len(result.trials), result.at_edge) == (trials, edge)


def test_a_tuned_and_a_fixed_entry_stay_apart_and_a_new_label_refits_nothing(bench, fits):
    done = bench("methods=[tuned,{name:tuned,shift:9}]")
    assert [result.label for result in mine(done)] == ["tuned", "tuned (shift=9)"]
    count = len(fits())
    again = bench("method=tuned", "method.label=New, [name]", "dataset.label=Stars", "focal=New, [name]").report
    assert (again.results[-1].title, again.datasets[0].title, again.focal) == ("New, [name]", "Stars", "New, [name]")
    assert len(fits()) == count


def test_our_own_estimator_takes_a_block_and_a_task_gets_the_choice(bench):
    done = bench("task=fit", "method=offsets", "method.tune.offset_penalty=[3,1e6]")
    assert Fit.load(done.folder / "model.npz").params["offset_penalty"] == 3
    assert "Tuned offsets in 2 trials: offset_penalty 3 (on the edge of its range)" in done.out


def test_a_constructor_with_an_argument_named_tune_or_label_gets_it(bench, workspace):
    code = "from dataclasses import dataclass\nfrom probe import Probe\n@dataclass(frozen=True, kw_only=True)\n"
    (workspace / "mine/own.py").write_text(code + "class Own(Probe):\n    tune: bool\n    label: int\n")
    (workspace / "mine/method/own.yaml").write_text("_target_: own.Own\ntune: true\nlabel: 3\n")
    result = bench("method=own").report.results[-1]
    assert (result.crashed, result.title, result.settings["label"]) == (False, "", 3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("method=tuned method.tune.shfit=[1]", "did you mean shift"),
        ("method=tuned method.tune.shift=[1,a]", "method.shift must be"),
        ("method=probe method.tune=5", "tune must give options their values"),
        ("method=trace method.tune.rank={low:0,high:5}", "rank must be"),
        ("method=trace method.tune.rank={low:1.5,high:5}", "rank.low must be"),
        ("method=trace method.tune.loss=[squared,logistic]", "mixes methods"),
        ("methods=[tuned] method.tune.rank=[1]", "unknown method option 'rank'"),
        ("method=tuned budget=0", "budget must be"),
        ("method=tuned method.holdout=0.9", "holdout must be"),
        ("method=probe budget=3", "budget has no effect"),
        ("method=tuned method.shift=1 budget=3", "nothing is left to tune"),
        ("method=tuned budget=2 method.budget=3", "method.budget has no effect"),
        ("methods=[{shift:1}]", "an entry of methods is NAME or"),
        ("methods=[{name:probe,shfit:1}]", "did you mean shift"),
        ("methods=[{name:probe,label:[a]}]", "label must be"),
        ("methods=[tuned] focal=tunes", "did you mean tuned"),
    ],
)
def test_a_mistake_is_refused_before_any_fit(bench, fits, arguments, words):
    done = bench(*arguments.split())
    assert (done.status, words in done.err, fits()) == (2, True, []), done.err

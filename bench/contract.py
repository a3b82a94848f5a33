"""What the harness relies on in any method, as tests that can be run on ours, on the peers and on a user's own."""

import reprlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..datasets.dataset import Dataset
from ..datasets.splits import RandomSplit
from ..methods import Observations
from ..methods.kernels.arrays import Array
from ..methods.support.errors import InputError
from ..methods.tuning.tuned import Tuned
from ..reports.records import CRASHED, Result, Trial
from ..reports.schema import from_json, to_json
from .comparison.answers import deviations, intervals, predictions, probabilities
from .comparison.evaluation import evaluate, fit_with_progress
from .comparison.job import Incomplete, Job
from .comparison.ranking import ranks_only
from .config import selection
from .execution import display

_ROWS, _COLS = 40, 30

_RECORDED = {
    "params": "a dict of values by name",
    "trials": "a list of records with params (a dict of numbers by name), score and passes, like mcbench.methods.Trial",
    "history": "a list of records with passes, seconds, objective and gap, like mcbench.methods.Progress",
    "status": "text",
    "objective": "a number",
    "gap": "a number",
    "passes": "a whole number",
    "at_edge": "a tuple of the names of options",
    "final_seconds": "a number",
    "row_factors": "a matrix, whose width is reported as the rank",
}
"""The optional attributes of a model that go into its result, and what each must be."""


def _problem(binary: bool, seed: int) -> Dataset:
    """Rank one plus row and column effects. Ids are text, and integers that are no positions."""
    rng = np.random.default_rng(seed)
    row_effect, row_factor = rng.normal(size=(2, _ROWS, 1))
    col_effect, col_factor = rng.normal(size=(2, _COLS))
    signal = (row_effect + col_effect + row_factor * col_factor + rng.normal(0, 0.5, (_ROWS, _COLS))).ravel()
    rows, cols = np.divmod(np.arange(signal.size), _COLS)
    values = signal > 0 if binary else 3 + signal / 2
    return Dataset(
        name="the test data",
        observations=Observations([f"row {row}" for row in rows], 1000 + 7 * cols, values),
        binary=binary,
        value_range=(0.0, 1.0) if binary else (1.0, 5.0),
        fingerprint="",
        notes=(),
        splitter=RandomSplit(test_fraction=0.4),
    )


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


class _Subject:
    """A method, tuned once if it has a `tune:` block, and fitted once for all the tests."""

    def __init__(self, method: Any) -> None:
        self.method, self.dataset = method, _problem(method.binary, seed=0)
        split = self.dataset.split()
        self.train, self.test = split.train, split.test
        self.tuning_error: Exception | None = None
        if isinstance(method, Tuned):
            try:
                self.method = method.choose(self.train).method
            except Exception as error:  # the tests of its first candidate may show the cause
                self.method, self.tuning_error = method.start, error

    @cached_property
    def model(self) -> Any:
        model = fit_with_progress(self.method, self.train)
        _require(hasattr(model, "predict"), f"fit must return a model with predict, not {type(model).__name__}")
        return model

    @cached_property
    def predicted(self) -> Array:
        return predictions(self.model.predict, self.test).copy()

    def result(self, model: Any) -> Result:
        """What a comparison would store and read back, if the method gave this model."""
        method = SimpleNamespace(fit=lambda _: model, binary=self.method.binary, ranks_only=ranks_only(self.method))
        return from_json(Result, to_json(evaluate(method, "method", self.dataset, seed=0)))

    def require_recordable(self, *names: str) -> None:
        """Each attribute is tried alone, so that a failure can name it."""
        for name in names:
            if hasattr(self.model, name):
                value = getattr(self.model, name)
                # A model's own time is read only beside trials.
                alone = {"trials": [Trial(params={}, score=0.0)], name: value}
                try:
                    self.result(SimpleNamespace(predict=lambda rows, _: np.zeros(len(rows)), **alone))
                except Exception as error:
                    raise AssertionError(f"{name} must be {_RECORDED[name]}; it is {reprlib.repr(value)}") from error


def says_whether_it_can_run_and_warms_up(subject: _Subject) -> None:
    """The harness calls both, if the method has them, before any fit."""
    for name in ("unavailable", "warm_up"):
        _require(callable(getattr(subject.method, name, print)), f"{name} must be a method, to be called as {name}()")
    reason = getattr(subject.method, "unavailable", lambda: None)()
    _require(not reason or isinstance(reason, str), f"unavailable() must return a reason or None, not {reason!r}")
    getattr(subject.method, "warm_up", lambda: None)()


def can_be_tuned(subject: _Subject) -> None:
    """If it has a `tune:` block. The other tests are of the candidate that this chooses."""
    if subject.tuning_error is not None:
        raise subject.tuning_error


def gives_one_finite_number_for_each_pair(subject: _Subject) -> None:
    """For many pairs, and for a single one."""
    for cells in (subject.test, subject.test.take([0])):
        predictions(subject.model.predict, cells)


def leaves_the_training_data_alone(subject: _Subject) -> None:
    """This finds arrays that were changed in place."""
    predictions(subject.model.predict, subject.test)
    original = subject.dataset.split().train
    _require(subject.train.fingerprint() == original.fingerprint(), "fit changed the observations that it was given")


def predicts_each_pair_by_its_ids(subject: _Subject) -> None:
    """Neither the order nor the number of the pairs may matter."""
    chosen = np.arange(len(subject.test))[::-3]
    again = subject.model.predict(subject.test.rows[chosen], subject.test.cols[chosen])
    _require(_close(again, subject.predicted[chosen]), "a prediction depends on which other pairs are asked for")


def is_no_worse_than_a_constant(subject: _Subject) -> None:
    """With room for noise. This finds a wrong sign, swapped ids or a mean that was not added back."""
    truth, predicted = subject.test.values, subject.predicted
    if ranks_only(subject.method):
        return
    if subject.method.binary:
        error, constant = np.mean((predicted >= 0) != (truth > 0)), np.mean(truth != np.median(subject.train.values))
    else:
        error, constant = np.mean((predicted - truth) ** 2), np.mean((subject.train.values.mean() - truth) ** 2)
    _require(error <= 1.1 * constant, f"its test error is {error:.3f}, and a constant's is {constant:.3f}")


def gives_probabilities_that_agree_with_its_margins(subject: _Subject) -> None:
    """This finds a `predict` that returns probabilities."""
    if subject.method.binary and (chances := probabilities(subject.model, subject.test)) is not None:
        agree = (chances - 0.5) * subject.predicted >= -1e-9
        _require(agree.all(), "predict must give a margin: above 0 where predict_proba is above 1/2, below 0 elsewhere")


def gives_intervals_that_widen_with_their_level(subject: _Subject) -> None:
    """This finds ends that are swapped or paired up, and a level that is taken for the share outside."""
    if not subject.method.binary:
        narrow, wide = (intervals(subject.model, subject.test, level) for level in (0.5, 0.9))
        if narrow is not None and wide is not None:
            widens = np.mean(wide[1] - wide[0]) >= np.mean(narrow[1] - narrow[0])
            _require(widens, "its 50% intervals are wider than its 90% ones: the level is the share inside")


def gives_one_deviation_for_each_pair(subject: _Subject) -> None:
    """Finite, and not below 0."""
    deviations(subject.model, subject.test)


def has_params_that_can_be_recorded(subject: _Subject) -> None:
    """They become columns of results.csv."""
    subject.require_recordable("params")


def has_trials_that_can_be_recorded(subject: _Subject) -> None:
    """The report counts and draws them."""
    subject.require_recordable("trials")


def has_diagnostics_that_can_be_recorded(subject: _Subject) -> None:
    """Its status, objective, gap, passes, history, factors and so on."""
    subject.require_recordable(*(name for name in _RECORDED if name not in ("params", "trials")))
    _require(str(getattr(subject.model, "status", "")) != CRASHED, f"the status {CRASHED!r} is the harness's: raise")
    _require(not isinstance(getattr(subject.model, "at_edge", ()), str), f"at_edge must be {_RECORDED['at_edge']}")


def can_be_compared(subject: _Subject) -> None:
    """The whole of a comparison's work on a model. Its top-10 lists ask about training cells too."""
    subject.result(subject.model)


def copes_with_empty_rows_and_columns(subject: _Subject) -> None:
    """A split can leave an id with no training observation, and that id is still asked about."""
    split = _problem(subject.method.binary, seed=1).split()
    train, test = split.train, split.test
    model = subject.method.fit(train.take((train.row_codes != _ROWS - 1) & (train.col_codes != 0)))
    predictions(model.predict, test)
    (probabilities if subject.method.binary else intervals)(model, test)


def is_repeatable_and_keeps_no_state(subject: _Subject) -> None:
    """The method has by now been fitted to other data too."""
    first = predictions(subject.model.predict, subject.test)
    _require(_close(first, subject.predicted), "a later fit changed an earlier model: return a new object from fit")
    again = predictions(subject.method.fit(subject.train).predict, subject.test)
    _require(_close(again, subject.predicted), "two fits of the same data differ: draw random numbers from `seed`")


def _close(first: Any, second: Array) -> bool:
    return np.shape(first) == second.shape and np.allclose(first, second, rtol=1e-5, atol=1e-6)


TESTS: tuple[Callable[[_Subject], None], ...] = (
    says_whether_it_can_run_and_warms_up,
    can_be_tuned,
    gives_one_finite_number_for_each_pair,
    leaves_the_training_data_alone,
    predicts_each_pair_by_its_ids,
    is_no_worse_than_a_constant,
    gives_probabilities_that_agree_with_its_margins,
    gives_intervals_that_widen_with_their_level,
    gives_one_deviation_for_each_pair,
    has_params_that_can_be_recorded,
    has_trials_that_can_be_recorded,
    has_diagnostics_that_can_be_recorded,
    can_be_compared,
    copes_with_empty_rows_and_columns,
    is_repeatable_and_keeps_no_state,
)


def violations(method: Any) -> dict[str, str]:
    """The name of each test that `method` fails, with the reason. Empty if it keeps the contract."""
    subject, failed = _Subject(method), {}
    for test in TESTS:
        try:
            test(subject)
        except Exception as error:
            failed[test.__name__] = f"{type(error).__name__}: {error}"
    return failed


@dataclass(frozen=True, kw_only=True)
class Check:
    """The task that runs the contract tests on the named method."""

    def run(self, job: Job) -> None:
        settings = job.settings
        if (spec := selection.only_method(settings)) is None:
            raise InputError("task=check needs method=NAME")
        selection.wants_labels(spec)  # refuses a class that is no method
        reason = None
        with suppress(Exception):  # a faulty `unavailable` is for a test to name
            reason = selection.unavailable(spec)
        if reason and isinstance(reason, str):
            raise InputError(f"method {spec.name} cannot run: {reason}")
        failed = violations(spec.with_defaults(seed=settings.seed, threads=settings.threads or 1).build())
        names = [test.__name__ for test in TESTS]
        text = "\n".join(f"FAILED  {name}: {failed[name]}" if name in failed else f"passed  {name}" for name in names)
        display.say(text)
        if settings.output is not None:
            with job.output.writing("check.txt") as path:
                path.write_text(text + "\n", encoding="utf-8")
        if failed:
            raise Incomplete(f"method {spec.name} fails {len(failed)} of {len(TESTS)} contract tests")

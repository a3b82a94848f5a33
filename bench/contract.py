"""What the harness relies on in any method, as tests that can be run on ours, on the peers and on a user's own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..methods import Observations
from ..methods.kernels.arrays import Array
from ..methods.support.errors import InputError
from .comparison.evaluation import predictions, probabilities
from .comparison.job import Incomplete, Job
from .config import selection
from .execution import display

_ROWS, _COLS = 40, 30


def _problem(binary: bool, seed: int) -> tuple[Observations, Observations]:
    """Rank one plus row and column effects. Ids are text, and integers that are no positions."""
    rng = np.random.default_rng(seed)
    row_effect, row_factor = rng.normal(size=(2, _ROWS, 1))
    col_effect, col_factor = rng.normal(size=(2, _COLS))
    signal = (row_effect + col_effect + row_factor * col_factor + rng.normal(0, 0.5, (_ROWS, _COLS))).ravel()
    rows, cols = np.divmod(np.arange(signal.size), _COLS)
    values = signal > 0 if binary else 3 + signal / 2
    return Observations([f"row {row}" for row in rows], 1000 + 7 * cols, values).split(0.4, seed)


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


class _Subject:
    """A method, fitted once for all the tests."""

    def __init__(self, method: Any) -> None:
        self.method = method
        self.train, self.test = _problem(method.binary, seed=0)

    @cached_property
    def model(self) -> Any:
        model = self.method.fit(self.train)
        _require(hasattr(model, "predict"), f"fit must return a model with predict, not {type(model).__name__}")
        return model

    @cached_property
    def predicted(self) -> Array:
        return predictions(self.model.predict, self.test).copy()


def gives_one_finite_number_for_each_pair(subject: _Subject) -> None:
    """For many pairs, and for a single one."""
    for cells in (subject.test, subject.test.take([0])):
        predictions(subject.model.predict, cells)


def leaves_the_training_data_alone(subject: _Subject) -> None:
    """This finds arrays that were changed in place."""
    predictions(subject.model.predict, subject.test)
    original = _problem(subject.method.binary, seed=0)[0]
    _require(subject.train.fingerprint() == original.fingerprint(), "fit changed the observations that it was given")


def predicts_each_pair_by_its_ids(subject: _Subject) -> None:
    """Neither the order nor the number of the pairs may matter."""
    chosen = np.arange(len(subject.test))[::-3]
    again = subject.model.predict(subject.test.rows[chosen], subject.test.cols[chosen])
    _require(_close(again, subject.predicted[chosen]), "a prediction depends on which other pairs are asked for")


def is_no_worse_than_a_constant(subject: _Subject) -> None:
    """With room for noise. This finds a wrong sign, swapped ids or a mean that was not added back."""
    truth, predicted = subject.test.values, subject.predicted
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


def copes_with_empty_rows_and_columns(subject: _Subject) -> None:
    """A split can leave an id with no training observation, and that id is still asked about."""
    train, test = _problem(subject.method.binary, seed=1)
    model = subject.method.fit(train.take((train.row_codes != _ROWS - 1) & (train.col_codes != 0)))
    predictions(model.predict, test)


def is_repeatable_and_keeps_no_state(subject: _Subject) -> None:
    """The method has by now been fitted to other data too."""
    first = predictions(subject.model.predict, subject.test)
    _require(_close(first, subject.predicted), "a later fit changed an earlier model: return a new object from fit")
    again = predictions(subject.method.fit(subject.train).predict, subject.test)
    _require(_close(again, subject.predicted), "two fits of the same data differ: draw random numbers from `seed`")


def _close(first: Any, second: Array) -> bool:
    return np.shape(first) == second.shape and np.allclose(first, second, rtol=1e-5, atol=1e-6)


TESTS: tuple[Callable[[_Subject], None], ...] = (
    gives_one_finite_number_for_each_pair,
    leaves_the_training_data_alone,
    predicts_each_pair_by_its_ids,
    is_no_worse_than_a_constant,
    gives_probabilities_that_agree_with_its_margins,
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
        spec = selection.named_for_data(spec, "the test data", selection.wants_labels(spec))
        failed = violations(spec.with_defaults(seed=settings.seed, threads=settings.threads or 1).build())
        names = [test.__name__ for test in TESTS]
        text = "\n".join(f"FAILED  {name}: {failed[name]}" if name in failed else f"passed  {name}" for name in names)
        display.say(text)
        if settings.output is not None:
            with job.output.writing("check.txt") as path:
                path.write_text(text + "\n", encoding="utf-8")
        if failed:
            raise Incomplete(f"method {spec.name} fails {len(failed)} of {len(TESTS)} contract tests")

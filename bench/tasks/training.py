"""Reading a task's data, and fitting its method to it."""

import math
from dataclasses import replace
from typing import Any

from ...datasets.dataset import Dataset
from ...methods import Fit
from ...methods.estimators.base import LossMethod
from ...methods.support.errors import InputError
from ...methods.support.wording import counted
from ...methods.tuning.tuned import Choice, Tuned
from ..comparison.evaluation import choose_with_progress, fit_with_progress
from ..comparison.job import Job
from ..comparison.plan import load_and_describe
from ..comparison.ranking import ranks_only
from ..config import selection
from ..config.components import Spec
from ..execution import display
from .foreign import ForeignFit, original
from .models import gives_data, source, source_spec


def load_data(job: Job, needed_as: str = "") -> Dataset:
    """Read the data set. If it is `needed_as` something, the default one, which is not the user's, will not do."""
    if needed_as and not gives_data(job):
        raise InputError(f"task={job.settings.task.name} needs {needed_as}: dataset=file dataset.path=FILE")
    if job.settings.task.options.get("model") is None:
        chosen(job)  # a method that will not do is refused before the data is read
    return load_and_describe(source_spec(job))


def fitted_to_given_data(job: Job) -> Fit:
    """For a task that has no saved model, and so needs the user's own data."""
    return fitted(job, load_data(job, "task.model=FILE, as task=fit saves it, or else data to fit"))


def chosen(job: Job) -> Spec:
    """The method that was asked for, or the default one. One that the task cannot use is refused."""
    spec, task = selection.only_method(job.settings), job.settings.task.name
    assert spec is not None  # the settings name the default one
    if ranks_only(selection.before_data(spec).build()) and task != "top":
        raise InputError(f"method {spec.name} only ranks columns, so task={task} cannot use it; task=top can")
    if task == "fit" and not _gives_a_fit(spec):
        raise InputError(
            f"task=fit can save mcbench's own methods alone. Give method={spec.name} and the data set straight to "
            "task=predict, task=top or task=fill"
        )
    return spec


def chosen_only_ranks(job: Job) -> bool:
    """Whether the `chosen` method gives scores that are no estimates of values."""
    return ranks_only(selection.before_data(chosen(job)).build())


def _gives_a_fit(spec: Spec) -> bool:
    return not spec.is_foreign or (isinstance(spec.kind, type) and issubclass(spec.kind, LossMethod))


def prepared(job: Job, dataset: Dataset) -> tuple[Any, Choice | None]:
    """The chosen method, set up for the data, and what its `tune:` block chose if it has one."""
    dataset.require_two_classes()
    spec = selection.named_for_data(chosen(job), dataset.name, dataset.binary)
    method = spec.with_defaults(seed=job.settings.seed, threads=job.settings.threads).build()
    job.output.create()
    if left_out := len(dataset.observations) - len(dataset.training):
        display.say(f"  Left out of the fit: the test file's {left_out:,} observations")
    if not isinstance(method, Tuned):
        return method, None
    with display.activity(f"Tuning on {dataset.name}"):
        choice = choose_with_progress(replace(method, one_unit=dataset.one_unit), dataset.training)
    assert choice is not None
    display.say(f"Tuned {spec.name} in {counted(len(choice.trials), 'trial')}: {choice}")
    return choice.method, choice


def fitted(job: Job, dataset: Dataset, method: Any = None) -> Fit:
    """The `prepared` method fitted to all the observations but those of a test file, with the data's units."""
    spec, train = chosen(job), dataset.training
    method = prepared(job, dataset)[0] if method is None else method
    with display.activity(f"Fitting {dataset.name}"):
        fit: Fit = fit_with_progress(method, train) if _gives_a_fit(spec) else ForeignFit.of(method, spec.name, train)
    display.say(f"Fitted {fit.method} on all the data: {_outcome(original(fit))}")
    return replace(
        fit, value_range=dataset.value_range, labels=dataset.labels or fit.labels, threshold=source(job).threshold
    )


def _outcome(model: Any) -> str:
    """How a fit ended and what its tuning chose, as far as the model says."""
    parts, params = [str(getattr(model, "status", "finished"))], getattr(model, "params", {})
    if math.isfinite(gap := getattr(model, "gap", math.nan)):
        parts.append(f"gap {gap:.2g}")
    tuned = next((trial.params for trial in getattr(model, "trials", ())), ())
    parts += [f"{name} {params[name]:.4g}" for name in tuned if type(params.get(name)) in (int, float)]
    return ", ".join(parts + ["columns standardised"] * (getattr(model, "col_scales", None) is not None))

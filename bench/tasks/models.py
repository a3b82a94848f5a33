"""Where a task's model and data come from."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...datasets.dataset import Dataset, Source
from ...datasets.triples import counted
from ...methods import Fit, Observations
from ...methods.estimators.base import LossMethod
from ...methods.kernels.arrays import Array
from ...methods.model.matching import is_training_data
from ...methods.support.errors import InputError
from ...methods.tuning.tuned import Choice, Tuned
from ..comparison.evaluation import choose_with_progress, fit_with_progress
from ..comparison.job import Job
from ..comparison.plan import load_and_describe
from ..comparison.ranking import ranks_only
from ..config import selection
from ..config.components import Spec
from ..execution import display
from .foreign import ForeignFit, original
from .text_model import TextModel
from .uncertainty import Uncertainty

MODEL_FILE = "model.npz"


def _source(job: Job) -> Spec:
    first, *others = selection.sources(job.settings, job.catalog)
    if others:
        raise InputError(f"task={job.settings.task.name} takes one data set; name it with dataset=NAME")
    return first


def source(job: Job) -> Source:
    """The source of the named data set, or of the default one for the method."""
    built: Source = _source(job).build()
    return built


def gives_data(job: Job) -> bool:
    """Whether the command says anything about a data set."""
    datasets = job.settings.datasets
    return bool(datasets.named or datasets.listed or datasets.options)


def load_data(job: Job, needed_as: str = "") -> Dataset:
    """Read the data set. If it is `needed_as` something, the default one, which is not the user's, will not do."""
    if needed_as and not gives_data(job):
        raise InputError(f"task={job.settings.task.name} needs {needed_as}: dataset=file dataset.path=FILE")
    if job.settings.task.options.get("model") is None:
        chosen(job)  # a method that will not do is refused before the data is read
    return load_and_describe(_source(job))


def loaded_or_fitted(job: Job, path: str | None) -> Fit:
    """The model at `path`, or without one, a fit to the data that the command gives."""
    if path is not None:
        return loaded(job, path)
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


def loaded(job: Job, path: str) -> Fit:
    """The saved model at `path`, which may also be the output folder that has one."""
    if job.settings.methods.named or job.settings.methods.options:
        raise InputError("task.model is fitted already, so method= would have no effect; give one or the other")
    file = Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)
    if not file.exists():
        raise FileNotFoundError(f"there is no model {file.absolute()}; task=fit saves one")
    fit = Fit.load(file)
    return replace(fit, threads=job.settings.threads)


def as_trained(job: Job, fit: Fit, dataset: Dataset) -> Observations:
    """The data on the model's scale: ratings are cut where its own were, unless they are labels already."""
    cells, given = dataset.training, source(job).threshold
    if given is not None and (not fit.binary or fit.threshold not in (None, given)):
        had = f"was cut at {fit.threshold:g}" if fit.binary else "was not cut into labels"
        raise InputError(f"dataset.threshold is {given:g}, but the model's data {had}; leave it out")
    if fit.value_range is not None and not fit.binary:
        declared, (low, high) = getattr(source(job), "value_range", None), fit.value_range
        lowest, highest = declared or (cells.values.min(), cells.values.max())
        slack = 0 if dataset.binary else (high - low) / 2  # a sample need not reach the ends of its scale
        if low < high and max(low - lowest, highest - high) > slack:
            raise InputError(
                f"the values of {dataset.name} run from {lowest:g} to {highest:g}, and the model's from {low:g} to "
                f"{high:g}; convert them to its scale, or fit anew"
            )
    if fit.threshold is None or given is not None or _has_labels(job, dataset, fit.threshold):
        return cells
    display.say(f"  Labels: 1 where the value is at least {fit.threshold:g}, else 0, as in the model's data")
    return cells.binarized(fit.threshold)


def _has_labels(job: Job, dataset: Dataset, threshold: float) -> bool:
    """Whether the values are labels, and not ratings that happen to be 0 and 1."""
    if (scale := getattr(source(job), "value_range", None)) is not None:
        return dataset.binary and scale[1] == 1
    if dataset.binary and dataset.training.values.min() == 1 < threshold:
        raise InputError(
            f"every value of {dataset.name} is 1, which may be a yes or a rating under the model's threshold of "
            f'{threshold:g}; set "dataset.value_range=[0,1]" for labels, or "dataset.value_range=[1,{threshold:g}]"'
        )
    return dataset.binary


def has_new_numbered_rows(model: TextModel, dataset: Dataset, cells: Observations) -> bool:
    """Whether the rows of `cells` have only numbers, and are not the rows that had them in the model's data."""
    positions = model.rows.find(cells.row_ids), model.cols.find(cells.col_ids)
    return dataset.numbered_rows and not is_training_data(model.fit, cells, *positions)


def uncertainty(job: Job, fit: Fit, level: float | None) -> Uncertainty:
    """The columns of uncertainty that the model has. A level that was asked for in vain is refused or remarked on."""
    found = Uncertainty(fit, level)
    if level is not None and "task.level" in job.settings.typed and "low" not in found.names:
        reason = "labels have no intervals" if fit.binary else f"{fit.method} gives no intervals, as method=bayes does"
        if job.settings.task.options.get("model") is not None:
            raise InputError(f"task.level has no effect: {reason}")
        display.say(f"task.level has no effect: {reason}")  # the fit is done, and its predictions are worth having
    return found


def report_unseen(fit: Fit, rows: Array, cols: Array, cells: str) -> None:
    """Say how many of the distinct ids asked about, at the model's positions `rows` and `cols`, are new to it."""
    new_rows, new_cols = np.count_nonzero(fit.unseen_rows[rows]), np.count_nonzero(fit.unseen_cols[cols])
    if new_rows or new_cols:
        unseen = f"{counted(int(new_rows), 'row')} and {counted(int(new_cols), 'column')}"
        display.say(f"Unseen in training: {unseen}, so {cells} got the offsets' prediction")

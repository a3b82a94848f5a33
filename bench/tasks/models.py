"""Saved models, and how a command's data stands to one. No estimator is loaded, so that a short task starts soon."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...datasets.dataset import Dataset, Source
from ...methods.data.observations import Observations
from ...methods.kernels.arrays import Array
from ...methods.model.fit import Fit
from ...methods.model.matching import is_training_data
from ...methods.support.errors import InputError
from ...methods.support.wording import counted
from ..comparison.job import Job
from ..config import selection
from ..config.components import Spec
from ..execution import display
from .text_model import TextModel

MODEL_FILE = "model.npz"


def source_spec(job: Job) -> Spec:
    """The one data set that a task uses."""
    first, *others = selection.sources(job.settings, job.catalog)
    if others:
        raise InputError(f"task={job.settings.task.name} takes one data set; name it with dataset=NAME")
    return first


def source(job: Job) -> Source:
    """The source of the named data set, or of the default one for the method."""
    built: Source = source_spec(job).build()
    return built


def gives_data(job: Job) -> bool:
    """Whether the command says anything about a data set."""
    datasets = job.settings.datasets
    return bool(datasets.named or datasets.listed or datasets.options)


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


def report_unseen(fit: Fit, rows: Array, cols: Array, cells: str) -> None:
    """Say how many of the distinct ids asked about, at the model's positions `rows` and `cols`, are new to it."""
    new_rows, new_cols = np.count_nonzero(fit.unseen_rows[rows]), np.count_nonzero(fit.unseen_cols[cols])
    if new_rows or new_cols:
        unseen = f"{counted(int(new_rows), 'row')} and {counted(int(new_cols), 'column')}"
        display.say(f"Unseen in training: {unseen}, so {cells} got the offsets' prediction")

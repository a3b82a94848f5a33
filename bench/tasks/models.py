"""Where a task's model and data come from."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...datasets.dataset import Dataset, Source
from ...datasets.triples import counted
from ...methods import Fit, Observations
from ...methods.estimators.base import LossMethod
from ...methods.kernels.arrays import Array
from ...methods.model.matching import own_rows
from ..comparison.job import Job
from ..config import selection
from .spelling import Model

MODEL_FILE = "model.npz"


def source(job: Job) -> Source:
    built: Source = selection.sources(job.settings, job.catalog)[0].build()
    return built


def gives_data(job: Job) -> bool:
    return job.named_dataset or bool(job.settings.datasets.listed or job.settings.datasets.options)


def given_data(job: Job, purpose: str) -> Dataset:
    """Never the default data set, which has nothing to do with the user's model."""
    if not gives_data(job):
        raise ValueError(f"task={job.settings.task.name} needs {purpose}: dataset=file dataset.path=FILE")
    return job.dataset()


def loaded_or_fitted(job: Job, path: str | None) -> Fit:
    if path is not None:
        return loaded(job, path)
    return fitted(job, given_data(job, "task.model=FILE, as task=fit saves it, or else data to fit"))


def fitted(job: Job, dataset: Dataset) -> Fit:
    """The method fitted to all of the data, with the data's units."""
    if not isinstance(job.method(dataset), LossMethod):
        raise ValueError(f"task={job.settings.task.name} takes mcbench's own methods; others can only be compared")
    _ = job.output  # a folder that cannot be made is found before the fit, not after
    fit: Fit = job.fit(dataset)
    names = [name for name in (fit.trials[0].params if fit.trials else ()) if type(fit.params[name]) in (int, float)]
    tuned = "".join(f", {name} {fit.params[name]:.4g}" for name in names)
    tuned += ", columns standardised" * (fit.col_scales is not None)
    job.say(f"Fitted {fit.method} on all the data: {fit.status}, gap {fit.gap:.2g}{tuned}".replace(", gap nan", ""))
    return replace(
        fit, value_range=dataset.value_range, labels=dataset.labels or fit.labels, threshold=source(job).threshold
    )


def loaded(job: Job, path: str) -> Fit:
    """`path` is a model, or the output folder that has one."""
    if job.settings.methods.named or job.settings.methods.options:
        raise ValueError("task.model is fitted already, so method= would have no effect; give one or the other")
    file = Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)
    if not file.exists():
        raise FileNotFoundError(f"there is no model {file.absolute()}; task=fit saves one")
    fit = Fit.load(file)
    return replace(fit, threads=job.settings.threads)


def as_trained(job: Job, fit: Fit, dataset: Dataset) -> Observations:
    """The data on the model's scale: ratings are cut where its own were, unless they are labels already."""
    cells, given = dataset.training, source(job).threshold
    lowest, highest = cells.values.min(), cells.values.max()
    if given is not None and (not fit.binary or fit.threshold not in (None, given)):
        had = f"was cut at {fit.threshold:g}" if fit.binary else "was not cut into labels"
        raise ValueError(f"dataset.threshold is {given:g}, but the model's data {had}; leave it out")
    if fit.value_range is not None and not fit.binary:
        low, high = fit.value_range
        if max(low - lowest, highest - high) > high - low > 0:
            raise ValueError(
                f"the values of {dataset.name} run from {lowest:g} to {highest:g}, and the model's from {low:g} to "
                f"{high:g}; convert them to its scale, or fit anew"
            )
    if fit.threshold is None or given is not None or _has_labels(job, dataset, fit.threshold):
        return cells
    job.say(f"  Labels: 1 where the value is at least {fit.threshold:g}, else 0, as in the model's data")
    return cells.binarized(fit.threshold)


def _has_labels(job: Job, dataset: Dataset, threshold: float) -> bool:
    """Whether the values are labels, and not ratings that happen to be 0 and 1."""
    if (scale := getattr(source(job), "value_range", None)) is not None:
        return dataset.binary and scale[1] == 1
    if dataset.binary and dataset.training.values.min() == 1 < threshold:
        raise ValueError(
            f"every value of {dataset.name} is 1, which may be a yes or a rating under the model's threshold of "
            f"{threshold:g}; set dataset.value_range=[0,1] for labels, or dataset.value_range=[1,{threshold:g}]"
        )
    return dataset.binary


def strangers(model: Model, dataset: Dataset, cells: Observations) -> Array:
    """Which rows of `cells` have only a number, and are not the rows that had this number in the model's data."""
    if not dataset.numbered_rows:
        return np.zeros(cells.shape[0], bool)
    return ~own_rows(model.fit, cells, model.rows.find(cells.row_ids), model.cols.find(cells.col_ids))


def count_unseen(job: Job, fit: Fit, rows: Array, cols: Array, cells: str) -> None:
    """`rows` and `cols` are the positions in the model of the distinct ids that were asked about."""
    new_rows, new_cols = np.count_nonzero(fit.unseen_rows[rows]), np.count_nonzero(fit.unseen_cols[cols])
    if new_rows or new_cols:
        unseen = f"{counted(int(new_rows), 'row')} and {counted(int(new_cols), 'column')}"
        job.say(f"Unseen in training: {unseen}, so {cells} got the offsets' prediction")

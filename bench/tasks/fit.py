"""The tasks that save a model: a fit to all of the data, and a model with rows added."""

from dataclasses import dataclass, replace

import numpy as np

from ...methods import Fit, Observations
from ...methods.support.checks import ProperShare
from ...methods.support.errors import InputError
from ...methods.support.wording import counted
from ...methods.tuning.folds import HOLDOUT
from ..comparison.job import Job
from ..execution import display
from .held_out import held_out_error
from .models import MODEL_FILE, as_trained, has_new_numbered_rows, loaded
from .text_model import TextModel, as_text
from .training import fitted, load_data, prepared


def _save(job: Job, fit: Fit) -> None:
    with job.output.writing(MODEL_FILE) as path:
        fit.save(path)
    display.say(f"Saved the model to {job.output.folder / MODEL_FILE}")


def _renumbered(model: TextModel, new: Observations) -> Observations:
    """Rows that have only a number, with numbers that follow on from the model's."""
    numbers = new.row_ids.astype(int)
    last = max((int(text) for text in model.rows.texts if text.isdecimal()), default=0)
    shift = last + (numbers.min() == 0)
    display.say(f"The rows have no ids and are new to the model, which will know them by their number plus {shift:,}")
    row_ids = (numbers + shift).astype(str)
    return Observations.from_codes(new.row_codes, new.col_codes, new.values, row_ids, new.col_ids)


@dataclass(frozen=True, kw_only=True)
class FitTask:
    """Fit a method to all the data, and save the model. `holdout` is the share that measures an untuned one's error."""

    keep_seen: bool = True
    holdout: ProperShare | None = HOLDOUT

    def run(self, job: Job) -> None:
        method, choice = prepared(job, dataset := load_data(job))
        fit = fitted(job, dataset, method)
        _save(job, fit if self.keep_seen else replace(fit, seen=None))
        display.say(held_out_error(fit, method, choice, dataset, self.holdout, job.settings.seed))


@dataclass(frozen=True, kw_only=True)
class FoldTask:
    """Add rows to a saved model without refitting it."""

    model: str
    refit_known: bool = False

    def run(self, job: Job) -> None:
        model = TextModel(fit := loaded(job, self.model))
        dataset = load_data(job, "the new rows' ratings")
        new = as_trained(job, fit, dataset)
        if has_new_numbered_rows(model, dataset, new):
            new = _renumbered(model, new)
        new = model.adopt(new, dataset.name)
        model.require_columns(dataset.training.col_ids, dataset.name)
        usable = ~fit.unseen_cols[model.cols.find(new.col_ids)][new.col_codes]
        placed = np.bincount(new.row_codes[usable], minlength=new.shape[0]) > 0
        known = placed & ~fit.unseen_rows[model.rows.find(new.row_ids)]
        if known.any() and not self.refit_known:
            raise InputError(
                f"the model already has {counted(int(known.sum()), 'row')} of {dataset.name}, such as "
                f"{as_text(new.row_ids[known])[0]!r}, and would forget their other ratings; "
                "give all their ratings and set task.refit_known=true, or remove them"
            )
        folded = fit.fold_in(new)
        display.say(f"Folded in {counted(int((placed & ~known).sum()), 'new row')}, and refitted {known.sum():,}")
        if not usable.all():
            display.say(f"Left out {counted(int((~usable).sum()), 'rating')} in columns that were unseen in training")
        _save(job, folded)

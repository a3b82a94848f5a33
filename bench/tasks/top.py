"""Listing each row's best columns."""

import csv
from dataclasses import dataclass, replace

import numpy as np

from ...methods.data.ids import as_ids, locate
from ...methods.data.observations import Observations
from ...methods.kernels.arrays import Array
from ...methods.support.checks import Count
from ...methods.support.errors import InputError
from ...methods.support.wording import counted
from ...reports import spreadsheet
from ..comparison.job import Job
from ..execution import display
from .models import as_trained, gives_data, has_new_numbered_rows, loaded, report_unseen, source
from .text_model import TextModel

_MOST_ROWS = 2048
"""In one block, so that there are enough blocks to share out."""
_THIN = 20
"""A column with fewer observations may owe its high mean to chance."""


@dataclass(frozen=True, kw_only=True)
class TopTask:
    """List the best `n` columns for `rows`, a line of CSV, among those with `min_count` training observations.

    Beside a saved model, data holds cells to leave out.
    """

    model: str | None = None
    n: Count = 10
    rows: str | None = None
    include_seen: bool = False
    min_count: Count = 1

    def run(self, job: Job) -> None:
        model = _fitted(job) if self.model is None else TextModel(loaded(job, self.model))
        fit = model.fit
        pool, (texts, ids) = fit.pool(), self._chosen(model)
        # The blocks of lines are what the threads share.
        fit = replace(fit, threads=1, seen=None if self.include_seen else fit.seen)
        if self.model is not None and (gives_data(job) or not (fit.seen or self.include_seen)):
            fit = fit.having_seen(self._left_out(job, model))
        codes = np.arange(len(ids)) if self.rows is None else locate(fit.row_ids, ids, "rows")
        cells, counts, listed = spreadsheet.texts(texts), spreadsheet.numbers(fit.col_counts), []

        def block(span: slice) -> list[spreadsheet.Cells]:
            top = fit.top_n_at(self.n, codes[span], self.min_count)
            listed.append(top.col_codes)
            row, col = spreadsheet.take(cells[span], top.row_codes), spreadsheet.take(model.cols.cells, top.col_codes)
            answers = model.answers(codes[span][top.row_codes], top.col_codes, top.scores)
            answers += [] if model.ranks_only else [spreadsheet.numbers(top.scores)]
            return [row, spreadsheet.numbers(top.ranks), col, *answers, spreadsheet.take(counts, top.col_codes)]

        header = ["row", "rank", "col", *model.answer_names, *["score"] * (not model.ranks_only), "count"]
        step = min(spreadsheet.BLOCK // min(self.n, len(fit.col_ids)) + 1, _MOST_ROWS)
        with job.output.writing("top.csv") as path:
            spreadsheet.write_blocks(path, header, block, len(ids), step, pool)
        seen = "seen cells included" if fit.seen is None else "leaving out what each has seen"
        lists = np.bincount(np.concatenate(listed), minlength=len(fit.col_ids))
        written = f"{counted(int(lists.sum()), 'recommendation')} for {counted(len(ids), 'row')}"
        display.say(f"Wrote {written} to {job.output.folder / path.name}, {seen}")
        report_unseen(fit, codes, codes[:0], "those rows")
        _report_thin_favourite(model, lists, len(ids))

    def _left_out(self, job: Job, model: TextModel) -> Observations:
        """The cells of the data that is given beside a saved model."""
        from .training import load_data

        dataset = load_data(job, "task.include_seen=true, or the ratings to leave out, which this model does not hold")
        if self.include_seen:
            raise InputError("task.include_seen=true leaves nothing out, so dataset= would have no effect")
        if source(job).threshold not in (None, model.fit.threshold):
            raise InputError("dataset.threshold has no effect: task=top uses only which cells the data has")
        if dataset.numbered_rows and has_new_numbered_rows(model, dataset, as_trained(job, model.fit, dataset)):
            raise InputError(
                f"the rows of {dataset.name} have no ids, and are not those that the model was fitted to; "
                "give them a column of ids, or add them with task=fold"
            )
        return model.adopt(dataset.training, dataset.name)

    def _chosen(self, model: TextModel) -> tuple[list[str], Array]:
        if self.rows is None:
            return model.rows.texts, model.fit.row_ids
        asked = as_ids(next(csv.reader([self.rows.strip("[]")], skipinitialspace=True), []), "rows")
        if model.rows.find(asked).max(initial=-1) < 0:
            raise InputError(f"no id in task.rows is known to the model, whose rows are like {model.rows.texts[0]!r}")
        return asked.tolist(), model.rows.adopt(asked)


def _fitted(job: Job) -> TextModel:
    """The estimators are loaded only here, since that takes longer than ranking with a saved model does."""
    from .training import chosen_only_ranks, fitted_to_given_data

    return TextModel(fitted_to_given_data(job), ranks_only=chosen_only_ranks(job))


def _report_thin_favourite(model: TextModel, lists: Array, rows: int) -> None:
    """Name a column that many of the `rows` get on the word of a few. Column j is in `lists[j]` of their lists."""
    counts = model.fit.col_counts
    thin = (counts < _THIN) & (lists > np.maximum(10 * counts, rows / 4))
    if thin.any() and counts.max() >= _THIN:
        at = int((lists * thin).argmax())
        display.say(
            f"Column {model.cols.texts[at]!r} has {counted(int(counts[at]), 'observation')} and goes to {lists[at]:,} "
            f"rows; task.min_count={_THIN} leaves such columns out"
        )

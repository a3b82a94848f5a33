"""Listing each row's best columns."""

import csv
from dataclasses import dataclass, replace

import numpy as np

from ...datasets.triples import counted
from ...methods.data.ids import as_ids, locate
from ...methods.kernels.arrays import Array
from ...methods.support.checks import Count
from ...methods.support.errors import InputError
from ...reports import spreadsheet
from ..comparison.job import Job
from ..comparison.ranking import ranks_only
from ..config import selection
from ..execution import display
from .models import (
    as_trained,
    chosen,
    gives_data,
    has_new_numbered_rows,
    load_data,
    loaded_or_fitted,
    report_unseen,
    source,
)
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
        fit = loaded_or_fitted(job, self.model)
        model = TextModel(fit, ranks_only=self.model is None and ranks_only(selection.before_data(chosen(job)).build()))
        pool, (texts, ids) = fit.pool(), self._chosen(model)
        # The blocks of lines are what the threads share.
        fit = replace(fit, threads=1, seen=None if self.include_seen else fit.seen)
        if self.model is not None and (gives_data(job) or not (fit.seen or self.include_seen)):
            purpose = "task.include_seen=true, or the ratings to leave out, which this model does not hold"
            dataset = load_data(job, purpose)
            if self.include_seen:
                raise InputError("task.include_seen=true leaves nothing out, so dataset= would have no effect")
            if source(job).threshold not in (None, fit.threshold):
                raise InputError("dataset.threshold has no effect: task=top uses only which cells the data has")
            if dataset.numbered_rows and has_new_numbered_rows(model, dataset, as_trained(job, fit, dataset)):
                raise InputError(
                    f"the rows of {dataset.name} have no ids, and are not those that the model was fitted to; "
                    "give them a column of ids, or add them with task=fold"
                )
            fit = fit.having_seen(model.adopt(dataset.training, dataset.name))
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

    def _chosen(self, model: TextModel) -> tuple[list[str], Array]:
        if self.rows is None:
            return model.rows.texts, model.fit.row_ids
        asked = as_ids(next(csv.reader([self.rows.strip("[]")], skipinitialspace=True), []), "rows")
        if model.rows.find(asked).max(initial=-1) < 0:
            raise InputError(f"no id in task.rows is known to the model, whose rows are like {model.rows.texts[0]!r}")
        return asked.tolist(), model.rows.adopt(asked)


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

"""Predicting the pairs in a file."""

import re
from dataclasses import asdict, dataclass

import numpy as np

from ...datasets.file import Pairs, read_pairs
from ...methods.support.checks import ProperShare
from ...methods.support.errors import InputError
from ...methods.support.wording import counted
from ...reports import spreadsheet
from ...reports.spreadsheet import take
from ..comparison.answers import LEVEL
from ..comparison.job import Job
from ..execution import display
from .models import gives_data, loaded, report_unseen
from .text_model import TextIndex, TextModel
from .training import fitted_to_given_data
from .uncertainty import uncertainty


@dataclass(frozen=True, kw_only=True)
class PredictTask:
    """Predict the file `pairs`, with intervals at `level` if the model has them.

    The fields after `level` say how to read the file, where that cannot be worked out.
    """

    pairs: str
    model: str | None = None
    level: ProperShare | None = LEVEL
    row: str | int | None = None
    col: str | int | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None

    def run(self, job: Job) -> None:
        open(self.pairs, "rb").close()  # before a fit, which may be long
        if self.model is not None and gives_data(job):
            raise InputError("task.model is fitted already, so dataset= would have no effect; task=fold adds ratings")
        fit = fitted_to_given_data(job) if self.model is None else loaded(job, self.model)
        model = TextModel(fit)
        spread, pairs = uncertainty(job, fit, self.level), self._read(model)
        if self.row is None and self.col is None:
            self._refuse_swapped(model, pairs)
        row_places, col_places = model.find(pairs.row_ids, pairs.col_ids, self.pairs)
        rows, cols = row_places[pairs.row_codes], col_places[pairs.col_codes]
        predictions, unseen = fit.predict_at(rows, cols), fit.unseen_at(rows, cols)
        row_cells, col_cells = spreadsheet.texts(pairs.row_ids), spreadsheet.texts(pairs.col_ids)
        flags = spreadsheet.texts("01")

        def block(span: slice) -> list[spreadsheet.Cells]:
            ids = take(row_cells, pairs.row_codes[span]), take(col_cells, pairs.col_codes[span])
            answers = model.answers(rows[span], cols[span], predictions[span])
            return [*ids, *answers, take(flags, unseen[span].view(np.int8)), *spread.cells(rows[span], cols[span])]

        header = ["row", "col", *model.answer_names, "unseen", *spread.names]
        with job.output.writing("predictions.csv") as path:
            spreadsheet.write_blocks(path, header, block, len(rows), spreadsheet.BLOCK, fit.pool())
        display.say(f"Wrote {counted(len(rows), 'prediction')} to {job.output.folder / path.name}")
        if spread.names:
            display.say(f"  {spread.meaning}")
        report_unseen(fit, row_places, col_places, counted(int(unseen.sum()), "pair"))

    def _refuse_swapped(self, model: TextModel, pairs: Pairs) -> None:
        """Where both sides are numbered, a swapped pair is often a known one, and would get a wrong prediction."""

        def known(first: TextIndex, second: TextIndex) -> float:
            rows, cols = first.find(pairs.row_ids) >= 0, second.find(pairs.col_ids) >= 0
            return float(np.mean(rows[pairs.row_codes] & cols[pairs.col_codes]))

        if (given := known(model.rows, model.cols)) < 0.9 and (swapped := known(model.cols, model.rows)) > given + 0.1:
            raise InputError(
                f"the model knows {given:.0%} of the pairs in {self.pairs}, and {swapped:.0%} with rows and columns "
                f"swapped; to swap them, set task.row={pairs.columns[1]} task.col={pairs.columns[0]}"
            )

    def _read(self, model: TextModel) -> Pairs:
        options = {name: value for name, value in asdict(self).items() if name not in ("pairs", "model", "level")}
        row_ids, col_ids = (np.array(names.texts, object) for names in (model.rows, model.cols))
        try:
            with display.activity(f"Reading {self.pairs}"):
                return read_pairs(self.pairs, row_ids=row_ids, col_ids=col_ids, **options)
        except InputError as error:  # the reader's advice names the options of a data set
            names = "|".join(options)
            raise InputError(
                re.sub(rf"(?<=[ \"'])(dataset\.(?=({names})\b)|(?=({names})=))", "task.", str(error))
            ) from None

"""Filling in a matrix, a block of rows at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...datasets.dataset import Dataset, Grid
from ...methods import Fit, Observations
from ...methods.kernels.arrays import Array
from ...methods.model.filling import for_matrix
from ...methods.model.matching import require_same_scale
from ...methods.support.checks import Count, ProperShare
from ...methods.support.errors import InputError
from ...methods.support.threads import serial_blas
from ...methods.support.wording import counted
from ...reports import spreadsheet
from ...reports.spreadsheet import take
from ..comparison.answers import LEVEL
from ..comparison.job import Job
from ..execution import display
from .foreign import every_pair
from .models import as_trained, loaded, report_unseen
from .text_model import TextModel, as_text
from .training import fitted, load_data
from .uncertainty import Uncertainty, uncertainty


@dataclass(frozen=True, kw_only=True)
class FillTask:
    """Write the matrix with its blanks predicted, by a saved model or by a fit to the matrix itself.

    If the model has intervals, those at `level` go into a second file, with a line for each blank.
    """

    model: str | None = None
    level: ProperShare | None = LEVEL
    max_cells: Count = 100_000_000

    def run(self, job: Job) -> None:
        fit = None if self.model is None else loaded(job, self.model)
        dataset = load_data(job, "the matrix to fill in")
        grid = self._grid(dataset)
        cells = dataset.training if fit is None else as_trained(job, fit, dataset)
        model = TextModel(fit or fitted(job, dataset))
        rows, cols = model.find(grid.row_ids, grid.col_ids, dataset.name)
        model.require_columns(grid.col_ids, dataset.name)
        cells = cells.recoded(grid.row_ids, grid.col_ids)
        if fit is None:
            fit = model.fit
        else:
            require_same_scale(fit, cells, cols)
            fit, rows = for_matrix(fit, cells, rows, cols, numbered=dataset.numbered_rows), np.arange(len(rows))
        if fit.binary:  # the matrix keeps its own labels, which may not be those of the model's data
            fit = replace(fit, labels=dataset.labels or (min(int(cells.values.min()), 0), 1))
        matrix, spread = _Matrix(TextModel(fit), grid, cells, rows, cols), uncertainty(job, fit, self.level)
        _write_matrix(job, fit, "filled.csv", grid, matrix.filled, outdates=("probabilities.csv", "intervals.csv"))
        if fit.has_probabilities:
            _write_matrix(job, fit, "probabilities.csv", grid, matrix.chances)
        if spread.names:
            matrix.write_blanks(job, spread)
        display.say(f"Kept {counted(len(cells), 'observed value')}, and predicted the rest")
        report_unseen(fit, rows, cols, "their blanks")

    def _grid(self, dataset: Dataset) -> Grid:
        """A wide file keeps its order, its empty rows and columns, and its columns of text."""
        cells = dataset.training
        grid = dataset.grid or Grid(corner="", row_ids=cells.row_ids, col_ids=cells.col_ids)
        if (size := len(grid.row_ids) * len(grid.col_ids)) > self.max_cells:
            raise InputError(
                f"{dataset.name} has {size:,} cells, about {size * 18 / 1e9:,.1f} GB as text, and task.max_cells is "
                f"{self.max_cells:,}; set task.max_cells={size}, or use task=top or task=predict"
            )
        return grid


@dataclass(frozen=True)
class _Matrix:
    """The observed `cells` over the ids of `grid`, which have the positions `rows` and `cols` in the model."""

    model: TextModel
    grid: Grid
    cells: Observations
    rows: Array
    cols: Array

    def observed(self, span: slice) -> Array:
        """These rows, with NaN for a blank."""
        cells, values = self.cells, np.full((len(self.rows[span]), len(self.cols)), np.nan)
        kept = slice(*np.searchsorted(cells.row_codes, np.array([span.start, span.stop], np.int32)))
        values[cells.row_codes[kept] - span.start, cells.col_codes[kept]] = cells.values[kept]
        return values

    def filled(self, span: slice) -> spreadsheet.Cells:
        fit, given = self.model.fit, self.observed(span)
        predicted = fit.in_units(fit.block_at(self.rows[span], self.cols), self.cols)
        return self.model.values(np.where(np.isnan(given), predicted, given))

    def chances(self, span: slice) -> spreadsheet.Cells:
        return spreadsheet.numbers(self.model.fit.probabilities_at(*every_pair(self.rows[span], self.cols)))

    def write_blanks(self, job: Job, spread: Uncertainty) -> None:
        """A line for each blank, with the columns of `task=predict`."""
        model, fit, grid = self.model, self.model.fit, self.grid
        row_cells, col_cells = (spreadsheet.texts(as_text(ids)) for ids in (grid.row_ids, grid.col_ids))

        def block(span: slice) -> list[spreadsheet.Cells]:
            lines, places = np.nonzero(np.isnan(self.observed(span)))
            rows, cols = self.rows[span][lines], self.cols[places]
            answers = model.answers(rows, cols, fit.block_at(self.rows[span], self.cols)[lines, places])
            return [take(row_cells[span], lines), take(col_cells, places), *answers, *spread.cells(rows, cols)]

        header, step = ["row", "col", *model.answer_names, *spread.names], spreadsheet.BLOCK // len(self.cols) + 1
        with serial_blas(), job.output.writing("intervals.csv") as path:
            spreadsheet.write_blocks(path, header, block, len(self.rows), step, fit.pool())
        display.say(f"Wrote a line for each blank to {job.output.folder / path.name}\n  {spread.meaning}")


def _write_matrix(
    job: Job,
    fit: Fit,
    name: str,
    grid: Grid,
    values: Callable[[slice], spreadsheet.Cells],
    outdates: tuple[str, ...] = (),
) -> None:
    """The columns of values, with those of text back in their places. Rows that had no ids get their numbers first."""
    height, width = len(grid.row_ids), len(grid.col_ids)
    ids_at = -1 if grid.label_position is None else grid.label_position
    ids = ids_at, grid.corner, np.array(as_text(grid.row_ids), object)
    texts = sorted([ids, *grid.others], key=lambda column: column[0])
    # How many columns of values stand before each column of text.
    places = [max(at - before + (grid.label_position is None), 0) for before, (at, _, _) in enumerate(texts)]
    header, columns = as_text(grid.col_ids), [spreadsheet.texts(cells) for _, _, cells in texts]
    for place, (_, title, _) in reversed([*zip(places, texts, strict=True)]):
        header.insert(place, title)

    def block(span: slice) -> list[spreadsheet.Cells]:
        cells, parts = values(span), []
        for column, start, stop in zip([None, *columns], [0, *places], [*places, width], strict=True):
            parts += [] if column is None else [column[span]]
            parts += [spreadsheet.join_rows(cells, width, slice(start, stop))] if start < stop else []
        return parts

    with serial_blas(), job.output.writing(name, outdates) as path:
        spreadsheet.write_blocks(path, header, block, height, spreadsheet.BLOCK // width + 1, fit.pool())
    display.say(f"Wrote {height:,} x {width:,} cells to {job.output.folder / name}")

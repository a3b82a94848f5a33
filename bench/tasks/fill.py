"""Filling in a matrix, a block of rows at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...datasets.dataset import Dataset
from ...datasets.file import FileSource, Grid
from ...datasets.triples import counted
from ...methods import Fit
from ...methods.model.filling import for_matrix
from ...methods.model.matching import require_same_scale
from ...methods.support.threads import serial_blas
from ..comparison.job import Job
from . import sheets
from .models import as_trained, count_unseen, fitted, given_data, loaded, source
from .spelling import Model, spelled


@dataclass(frozen=True, kw_only=True)
class FillTask:
    model: str | None = None
    max_cells: int = 100_000_000

    def run(self, job: Job) -> None:
        fit = None if self.model is None else loaded(job, self.model)
        dataset = given_data(job, "the matrix to fill in")
        grid = self._grid(job, dataset)
        cells = dataset.training if fit is None else as_trained(job, fit, dataset)
        model = Model(fit or fitted(job, dataset))
        rows, cols = model.find(grid.row_ids, grid.col_ids, dataset.name)
        model.require_columns(grid.col_ids, dataset.name)
        cells = cells.recoded(grid.row_ids, grid.col_ids)
        if fit is not None:
            require_same_scale(fit, cells, cols)
        fit = for_matrix(model.fit, cells, rows, cols, numbered=fit is not None and dataset.numbered_rows)
        if fit.binary:  # the matrix keeps its own labels, which may not be those of the model's data
            fit = replace(fit, labels=dataset.labels or (min(int(cells.values.min()), 0), 1))
        model, rows = Model(fit), np.arange(len(rows))
        starts = np.r_[0, np.cumsum(cells.row_counts)]

        def filled(span: slice) -> sheets.Cells:
            values = fit.in_units(fit.block_at(rows[span], cols), cols)
            kept = slice(starts[span.start], starts[span.stop])
            values[cells.row_codes[kept] - span.start, cells.col_codes[kept]] = cells.values[kept]
            return model.values(values)

        def chances(span: slice) -> sheets.Cells:
            return sheets.numbers(fit.probabilities(fit.block_at(rows[span], cols)))

        _write_matrix(job, fit, "filled.csv", grid, filled)
        if fit.has_probabilities:
            _write_matrix(job, fit, "probabilities.csv", grid, chances)
        job.say(f"Kept {counted(len(cells), 'observed value')}, and predicted the rest")
        count_unseen(job, fit, rows, cols, "their blanks")

    def _grid(self, job: Job, dataset: Dataset) -> Grid:
        """A wide file keeps its order, its empty rows and columns, and its columns of text."""
        file, cells = source(job), dataset.training
        grid = file.grid() if isinstance(file, FileSource) else None
        grid = grid or Grid(corner="", row_ids=cells.row_ids, col_ids=cells.col_ids)
        if (size := len(grid.row_ids) * len(grid.col_ids)) > self.max_cells:
            raise ValueError(
                f"{dataset.name} has {size:,} cells, about {size * 18 / 1e9:,.1f} GB as text, and task.max_cells is "
                f"{self.max_cells:,}; raise it, or use task=top or task=predict"
            )
        return grid


def _write_matrix(job: Job, fit: Fit, name: str, grid: Grid, values: Callable[[slice], sheets.Cells]) -> None:
    """The columns of values, with those of text back in their places. Rows that had no ids get their numbers first."""
    height, width = len(grid.row_ids), len(grid.col_ids)
    ids_at = -1 if grid.label_position is None else grid.label_position
    ids = ids_at, grid.corner, np.array(spelled(grid.row_ids), object)
    texts = sorted([ids, *grid.others], key=lambda column: column[0])
    # How many columns of values stand before each column of text.
    places = [max(at - before + (grid.label_position is None), 0) for before, (at, _, _) in enumerate(texts)]
    header, columns = spelled(grid.col_ids), [sheets.texts(cells) for _, _, cells in texts]
    for place, (_, title, _) in reversed([*zip(places, texts, strict=True)]):
        header.insert(place, title)

    def block(span: slice) -> list[sheets.Cells]:
        cells, parts = values(span), []
        for column, start, stop in zip([None, *columns], [0, *places], [*places, width], strict=True):
            parts += [] if column is None else [column[span]]
            parts += [sheets.across(cells, width, slice(start, stop))] if start < stop else []
        return parts

    with serial_blas():
        path = sheets.write(job, name, header, block, height, sheets.BLOCK // width + 1, fit.pool())
    job.say(f"Wrote {height:,} x {width:,} cells to {path}")

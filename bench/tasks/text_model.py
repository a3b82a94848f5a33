"""A model's ids and answers as the text that stands in files."""

from collections import Counter
from functools import cached_property

import numpy as np

from ...datasets.reading.cells import clean_id, id_aliases
from ...methods.data.ids import as_ids
from ...methods.data.observations import Observations
from ...methods.kernels.arrays import Array
from ...methods.model.fit import Fit
from ...methods.support.errors import InputError
from ...reports import spreadsheet


def as_text(ids: Array) -> list[str]:
    """Ids as text. A whole float loses its point: pandas makes floats of integer ids when a column has a gap."""
    if ids.dtype.kind == "M":
        return list(np.datetime_as_string(ids, unit="auto").tolist())
    return [str(int(known) if isinstance(known, float) and known.is_integer() else known) for known in ids.tolist()]


class TextIndex:
    """One side's ids by their text. A file has no types, so that its 31 must find a model's integer as well."""

    def __init__(self, ids: Array, side: str) -> None:
        self.ids, self.texts = ids, as_text(ids)
        cleaned = list(map(clean_id, self.texts))
        exact = {text: position for position, text in enumerate(cleaned)}
        if len(exact) < len(ids):
            text = Counter(cleaned).most_common(1)[0][0]
            twins = [known for known, other in zip(ids.tolist(), cleaned, strict=True) if other == text]
            raise InputError(
                f"the model's {side} ids {twins[0]!r} and {twins[1]!r} are the same in a file; use it from Python"
            )
        guarded = {spreadsheet.guard(text): position for text, position in exact.items() if not text[:1].isalnum()}
        self._positions = guarded | exact

    def find(self, ids: Array) -> Array:
        """Positions, with -1 for an unknown id. An id is also found as our own files write it."""
        texts = list(map(clean_id, as_text(ids)))
        aliases = id_aliases(list(self._positions), texts)
        return np.array([self._positions.get(aliases.get(text, text), -1) for text in texts], np.int32)

    def adopt(self, ids: Array) -> Array:
        """Known ids as the model has them, and new ones of the same type where that loses nothing."""
        known = list(self.ids) if self.ids.dtype.kind == "M" else self.ids.tolist()
        numbered = all(isinstance(one, int | float) for one in known)
        new = (int(text) if numbered and _is_integer(text) else text for text in as_text(ids))
        return as_ids([text if at < 0 else known[at] for text, at in zip(new, self.find(ids), strict=True)], "ids")

    @cached_property
    def cells(self) -> spreadsheet.Cells:
        """The ids, ready to be written."""
        return spreadsheet.texts(self.texts)


def _is_integer(text: str) -> bool:
    return text.removeprefix("-").isdecimal() and str(int(text)) == text


class TextModel:
    """A fit that is asked by ids in text, and answers in cells of CSV. If it `ranks_only`, they are bare scores."""

    def __init__(self, fit: Fit, *, ranks_only: bool = False) -> None:
        self.fit, self.ranks_only = fit, ranks_only
        self._labels = spreadsheet.texts(map(str, fit.labels))

    @cached_property
    def rows(self) -> TextIndex:
        """The row ids. For a tall table they take a while to index, and answers alone do not need them."""
        return TextIndex(self.fit.row_ids, "row")

    @cached_property
    def cols(self) -> TextIndex:
        """The column ids."""
        return TextIndex(self.fit.col_ids, "column")

    def find(self, row_ids: Array, col_ids: Array, where: str) -> tuple[Array, Array]:
        """The positions of the ids in the file `where`, which is refused if the model knows none of them."""
        rows, cols = self.rows.find(row_ids), self.cols.find(col_ids)
        if max(rows.max(), cols.max()) < 0:
            given = as_text(row_ids[:1])[0], as_text(col_ids[:1])[0]
            raise InputError(
                f"no id in {where} is known to the model: its pairs are like {given} and the model's like "
                f"{self.rows.texts[0], self.cols.texts[0]}. Are rows and columns swapped, or is it another model?"
            )
        return rows, cols

    def require_columns(self, col_ids: Array, where: str) -> None:
        """New rows are to be expected, but data that shares no column with the model is about something else."""
        if self.cols.find(col_ids).max() < 0:
            raise InputError(
                f"no column of {where} is known to the model: they are like {as_text(col_ids[:1])[0]!r} and the "
                f"model's like {self.cols.texts[0]!r}. Is it another model?"
            )

    def adopt(self, cells: Observations, where: str) -> Observations:
        """The observations with their ids as the model has them."""
        self.find(cells.row_ids, cells.col_ids, where)
        row_ids, col_ids = self.rows.adopt(cells.row_ids), self.cols.adopt(cells.col_ids)
        return Observations.from_codes(cells.row_codes, cells.col_codes, cells.values, row_ids, col_ids)

    def values(self, values: Array) -> spreadsheet.Cells:
        """Data in the user's units, as the user wrote it."""
        if not self.fit.binary:
            return spreadsheet.numbers(values)
        return spreadsheet.take(self._labels, (values.ravel() > 0).view(np.int8))

    @property
    def answer_names(self) -> list[str]:
        """The headings of the columns that hold a prediction."""
        if self.ranks_only:
            return ["score"]
        return ["prediction", *["probability" if self.fit.has_probabilities else "margin"] * self.fit.binary]

    def answers(self, rows: Array, cols: Array, predictions: Array) -> list[spreadsheet.Cells]:
        """The columns that `answer_names` names, for the `predictions` at pairs of the model's positions."""
        if self.ranks_only:
            return [spreadsheet.numbers(predictions)]
        fit, values = self.fit, self.values(self.fit.in_units(predictions, cols))
        if not fit.binary:
            return [values]
        beside = fit.probabilities_at(rows, cols) if fit.has_probabilities else predictions
        return [values, spreadsheet.numbers(beside)]

"""The user's own files: ratings, and pairs to predict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ..methods.data.observations import Observations
from ..methods.kernels.arrays import Array
from ..methods.support.checks import Finite
from ..methods.support.errors import InputError
from .advice import setting
from .dataset import Contents, Grid, Source
from .reading import percentages
from .reading.cells import id_aliases
from .reading.formats import naming_errors, read_head, read_triples
from .reading.head import Head
from .reading.held_out import with_test_file
from .reading.long import long_layout
from .reading.options import Format
from .reading.outliers import find_outliers, in_different_units, is_scale
from .triples import deduplicate

__all__ = ["FileSource", "Grid", "Pairs", "read_pairs"]

_Range = Annotated[Sequence[Finite], Field(min_length=2, max_length=2, description="[lowest,highest]")]


@dataclass(frozen=True, kw_only=True)
class FileSource(Source, Format):
    """A long table or a matrix in a file. `test_path` is a second one to test on, in place of a split."""

    path: str | PathLike[str] = ""
    name: str = ""
    test_path: str | PathLike[str] | None = None
    value_range: _Range | None = None

    def __post_init__(self) -> None:
        if not self.path:
            raise InputError("dataset=file needs dataset.path, the file to read")
        object.__setattr__(self, "name", self.name or Path(str(self.path)).name)
        super().__post_init__()
        for option, reason in self.unused_options().items() if self.test_path is not None else ():
            if (value := getattr(self, option)) != getattr(Source, option):
                raise InputError(f"{option}={value} would have no effect: {reason}")
        if self.value_range is not None and self.value_range[0] > self.value_range[1]:
            raise InputError(f"value_range must be [lowest,highest], not {self.value_range!r}")

    def unused_options(self) -> dict[str, str]:
        if self.test_path is None:
            return super().unused_options()
        return dict.fromkeys(("split", "test_fraction", "folds"), "dataset.test_path gives the test set")

    def read(self) -> Contents:
        contents, used, height = self._read_file(self.path)
        if self.test_path is not None:
            test, test_used, test_height = self._read_file(self.test_path)
            if self.percent is None and "percent" in used ^ test_used:
                signed, bare = (self.path, self.test_path) if "percent" in used else (self.test_path, self.path)
                raise InputError(f"{signed} has percentages and {bare} has none; {percentages.ADVICE}")
            used |= test_used
        with naming_errors(self.path):
            self.require_effect(used)
            cells = contents.observations
            mixed_units = in_different_units(cells.col_codes, cells.values)
            self._check_values(cells, mixed_units)
        contents = replace(
            contents,
            about=replace(contents.about, value_range=self._scale(cells.values, mixed_units)),
            notes=(*contents.notes, *_case_collisions(cells)),
        )
        if self.test_path is None:
            return contents
        with naming_errors(self.test_path):
            if height and test_height and height != test_height:
                raise InputError(
                    f"it has {test_height:,} rows and the training file {height:,}, and neither has row ids to match "
                    "them by; give both a column of ids"
                )
            has_sides = self.row is not None and self.col is not None
            both = with_test_file(contents, test, has_range=self.value_range is not None, has_sides=has_sides)
            # Beside the training values, an outlier shows even in a test file of a few lines.
            self._check_values(both.observations if self.value_range is None else test.observations, mixed_units)
        return both

    def grid(self) -> Grid | None:
        """A matrix as its file lays it out, or None for a long table."""
        with naming_errors(self.path) as path:
            return read_triples(path, self).about.grid

    def _read_file(self, given: str | PathLike[str]) -> tuple[Contents, frozenset[str], int | None]:
        """A file's contents, the options that had a say, and its number of lines if it is a table with no row ids."""
        with naming_errors(given) as path:
            triples = read_triples(path, self)
            contents = deduplicate(triples, self.repeats, timed=self.split == "time")
        used = triples.options_used
        if triples.times and (self.split == "time" or self.repeats == "last"):
            used |= {"time", "time_format"}
        return contents, used, triples.numbered_lines

    def _scale(self, values: Array, mixed_units: bool) -> tuple[float, float] | None:
        """A few distinct values, each used again and again, are a scale. Anything else is not clipped."""
        if self.value_range is not None:
            return float(self.value_range[0]), float(self.value_range[1])
        return (float(values.min()), float(values.max())) if is_scale(values) and not mixed_units else None

    def _check_values(self, cells: Observations, mixed_units: bool) -> None:
        """Refuse values outside `value_range` or, if there is none, values that seem not to belong."""
        lowest, highest = cells.values.min(), cells.values.max()
        if self.value_range is not None:
            if lowest < self.value_range[0] or highest > self.value_range[1]:
                raise InputError(
                    f"values run from {lowest:g} to {highest:g}, outside dataset.value_range; "
                    "widen it, or list any that stand for no value in dataset.missing"
                )
        elif outliers := find_outliers(cells.col_codes, cells.values, mixed_units):
            rest = outliers.among[~np.isin(outliers.among, outliers.values)]
            listed = ",".join(f"{value:.15g}" for value in outliers.values)
            missing = self.adding("missing", *outliers.values.tolist())
            which = "the values" if outliers.col is None else f"the values of column {cells.col_ids[outliers.col]!r}"
            raise InputError(
                f"{which} run from {rest.min():g} to {rest.max():g}, but for {listed}; set {missing} "
                f"to leave those out{' of every column' * (outliers.col is not None)}, "
                f"or {setting('dataset.value_range', [lowest, highest])} to keep them"
            )


def _case_collisions(observations: Observations) -> Iterator[str]:
    """Ids are exact, but two that differ in letter case alone are often one that was mistyped."""
    for side, ids in (("Row", observations.row_ids), ("Column", observations.col_ids)):
        seen: dict[str, str] = {}
        for text in ids:
            if (other := seen.setdefault(text.casefold(), text)) is not text:
                yield f"{side} ids that differ only in letter case are kept apart, such as {other!r} and {text!r}"
                break


@dataclass(frozen=True, kw_only=True, eq=False)
class Pairs:
    """Cells to predict, in the file's order and with its repeats. A code is a position in `row_ids` or `col_ids`."""

    row_ids: Array
    row_codes: Array
    col_ids: Array
    col_codes: Array
    columns: tuple[int, int]
    """The numbers, from 1, of the file's columns that the row ids and the column ids came from."""

    @property
    def rows(self) -> Array:
        """The row id of each pair."""
        return np.asarray(self.row_ids[self.row_codes])

    @property
    def cols(self) -> Array:
        """The column id of each pair."""
        return np.asarray(self.col_ids[self.col_codes])


def read_pairs(
    path: str | PathLike[str], *, row_ids: Array | None = None, col_ids: Array | None = None, **options: Any
) -> Pairs:
    """Read (row, column) pairs. `options` are those of `Format`, and any column of values is ignored.

    Given a model's `row_ids` and `col_ids`, a text that spells one of them comes back as that id: "31" finds the
    integer 31, "101" finds "101.0", and "'=A1", as a spreadsheet-safe file has it, finds "=A1". Other ids stay text.
    """
    settings = Format(**options)
    known = [_spellings(ids) for ids in (row_ids, col_ids)]
    with naming_errors(path) as file:
        head = read_head(file, settings, 2)
        about_values = {"value", "time", "time_format", "decimal", "percent"}
        about_values |= {"layout"} if settings.layout == "long" else set()
        settings.require_effect(head.table.options_used | about_values | {"row", "col", "ignore"})
        if settings.header is None and not head.is_named and any(known):
            settings = replace(settings, header=_has_header(head, *known))
        layout = long_layout(head, settings, ("row", "col"))
        (row_texts, rows), (col_texts, cols) = layout.read_ids()
    row_found, col_found = _found(row_texts.tolist(), known[0]), _found(col_texts.tolist(), known[1])
    columns = layout.columns["row"] + 1, layout.columns["col"] + 1
    return Pairs(row_ids=row_found, row_codes=rows, col_ids=col_found, col_codes=cols, columns=columns)


def _found(texts: list[str], known: dict[str, Any]) -> Array:
    aliases = id_aliases(list(known), texts)
    return np.fromiter((known.get(aliases.get(text, text), text) for text in texts), object, len(texts))


def _spellings(ids: Array | None) -> dict[str, Any]:
    exact = {} if ids is None else {str(known): known for known in ids.tolist()}
    return {f"'{text}": known for text, known in exact.items() if not text[:1].isalnum()} | exact


def _has_header(head: Head, row_ids: dict[str, Any], col_ids: dict[str, Any]) -> bool | None:
    """Two columns of text do not show whether their first line names them, but the model's ids may."""
    sides = zip(head.first, (row_ids, col_ids), strict=False)
    if any(text in ids or id_aliases(list(ids), [text]) for text, ids in sides):
        return False
    if all(map(head.is_word, head.first[:2])) and all(head.column(side).is_text for side in (0, 1)) and head.below:
        raise InputError(
            f"the first line, {head.first[:2]}, may be a header or a pair of unknown ids; "
            "set header=true or header=false"
        )
    return None

"""The user's own files: ratings, and pairs to predict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..methods.arrays import Array
from ..methods.observations import Observations
from .dataset import About, Contents, Source, require_choice, require_number
from .reading.body import read_ids
from .reading.cells import id_table
from .reading.doubts import stray_value
from .reading.formats import blaming, open_table, read_triples
from .reading.head import Head, find_head
from .reading.layout import long_layout
from .reading.options import Format
from .triples import REPEATS, Grid, settle, with_test_set

__all__ = ["FileSource", "Grid", "Pairs", "read_pairs"]

_SCALE_STEPS = 21
"""The most distinct values that are taken for a rating scale: 0 to 10 in halves."""


@dataclass(frozen=True, kw_only=True)
class FileSource(Source, Format):
    """A long table or a matrix in a file. `test_path` is a second one to test on, in place of a split."""

    path: str | PathLike[str] = ""
    name: str = ""
    test_path: str | PathLike[str] | None = None
    repeats: str = "refuse"
    value_range: Sequence[float] | None = None

    def __post_init__(self) -> None:
        Source.__post_init__(self)
        Format.__post_init__(self)
        require_choice("repeats", self.repeats, REPEATS)
        if not self.path or not isinstance(self.path, str | PathLike):
            raise ValueError("dataset=file needs dataset.path, the file to read")
        if self.test_path is not None and self.split != "random":
            raise ValueError(f"test_path gives the test set, so split={self.split} cannot be used with it")
        if (scale := self.value_range) is not None:
            if isinstance(scale, str | int | float) or len(scale) != 2:
                raise ValueError(f"value_range must be [lowest,highest], not {scale!r}")
            require_number("the lower end of value_range", scale[0])
            require_number("the upper end of value_range", scale[1], scale[0])
        object.__setattr__(self, "name", str(self.name or Path(self.path).name))

    def read(self) -> Contents:
        contents = self._settled(self.path)
        about = replace(contents.about, value_range=self._scale(contents.observations.values))
        contents = replace(contents, about=about, notes=(*contents.notes, *_lookalikes(contents.observations)))
        if self.test_path is None:
            return contents
        test = self._settled(self.test_path)
        observations, held, overlap = with_test_set(*_on_shared_ids(contents.observations, test.observations))
        notes = (*contents.notes, *(f"Test file. {note}" for note in test.notes), *overlap)
        return replace(contents, observations=observations, test_sets={"given": held[None]}, notes=notes)

    def grid(self) -> Grid | None:
        """A matrix as its file lays it out, or None for a long table."""
        with blaming(self.path) as path:
            triples = read_triples(path, self)
            return triples.grid() if triples.grid else None

    def _settled(self, given: str | PathLike[str]) -> Contents:
        with blaming(given) as path:
            triples = read_triples(path, self)
            if self.split == "time" and triples.times is None:
                raise ValueError("split=time needs timestamps; name their column with dataset.time")
            contents = settle(triples, self.repeats, timed=self.split == "time")
            return replace(contents, about=About(labels=triples.labels))

    def _scale(self, values: Array) -> tuple[float, float] | None:
        """A few distinct values, each used again and again, are a scale. Anything else is not clipped."""
        lowest, highest = float(values.min()), float(values.max())
        if self.value_range is None:
            distinct = np.unique(np.r_[values[:: len(values) // 100_000 + 1], lowest, highest])
            is_scale = len(distinct) <= min(_SCALE_STEPS, len(values) / 3)
            if doubt := stray_value(values, distinct, is_scale):
                raise ValueError(f"{self.path}: {doubt}")
            return (lowest, highest) if is_scale else None
        if lowest < self.value_range[0] or highest > self.value_range[1]:
            raise ValueError(
                f"{self.path}: values run from {lowest:g} to {highest:g}, outside dataset.value_range; "
                "list any that stand for no value in dataset.missing"
            )
        return float(self.value_range[0]), float(self.value_range[1])


def _lookalikes(observations: Observations) -> Iterator[str]:
    """Ids are exact, but two that differ in letter case alone are often one that was mistyped."""
    for side, ids in (("Row", observations.row_ids), ("Column", observations.col_ids)):
        seen: dict[str, str] = {}
        for text in ids:
            if (other := seen.setdefault(text.casefold(), text)) is not text:
                yield f"{side} ids that differ only in letter case are kept apart, such as {other!r} and {text!r}"
                break


def _on_shared_ids(*parts: Observations) -> list[Observations]:
    row_ids, rows = id_table([text for part in parts for text in part.row_ids])
    col_ids, cols = id_table([text for part in parts for text in part.col_ids])
    shared = []
    for part in parts:
        shared.append(
            Observations.from_codes(rows[part.row_codes], cols[part.col_codes], part.values, row_ids, col_ids)
        )
        rows, cols = rows[part.shape[0] :], cols[part.shape[1] :]
    return shared


@dataclass(frozen=True, kw_only=True, eq=False)
class Pairs:
    """Cells to predict, in the file's order and with its repeats. A code is a position in `row_ids` or `col_ids`."""

    row_ids: Array
    row_codes: Array
    col_ids: Array
    col_codes: Array

    @property
    def rows(self) -> Array:
        return np.asarray(self.row_ids[self.row_codes])

    @property
    def cols(self) -> Array:
        return np.asarray(self.col_ids[self.col_codes])


def read_pairs(
    path: str | PathLike[str], *, row_ids: Array | None = None, col_ids: Array | None = None, **options: Any
) -> Pairs:
    """Read (row, column) pairs. `options` are those of `Format`, and any column of values is ignored.

    Given a model's `row_ids` and `col_ids`, a text that spells one of them comes back as that id: "31" finds the
    integer 31, and "'=A1", as a spreadsheet-safe file has it, finds "=A1". Other ids stay text.
    """
    settings = Format(**options)
    known = [_spellings(ids) for ids in (row_ids, col_ids)]
    with blaming(path) as file:
        table = open_table(file, settings, 2)
        head = find_head(table, settings, 2)
        if settings.header is None and not head.is_named and any(known):
            settings = replace(settings, header=_has_header(head, *known))
        layout = long_layout(head, settings, ("row", "col"))
        row_texts, rows, col_texts, cols = read_ids(table, head, layout)
    row_found, col_found = (
        np.fromiter((ids.get(text, text) for text in texts), object, len(texts))
        for ids, texts in zip(known, (row_texts, col_texts), strict=True)
    )
    return Pairs(row_ids=row_found, row_codes=rows, col_ids=col_found, col_codes=cols)


def _spellings(ids: Array | None) -> dict[str, Any]:
    exact = {} if ids is None else {str(known): known for known in ids.tolist()}
    return {f"'{text}": known for text, known in exact.items() if not text[:1].isalnum()} | exact


def _has_header(head: Head, row_ids: dict[str, Any], col_ids: dict[str, Any]) -> bool | None:
    """Two columns of text do not show whether their first line names them, but the model's ids may."""
    if head.first[0] in row_ids or head.first[1] in col_ids:
        return False
    if all(map(head.is_word, head.first[:2])) and all(head.column(side).is_text for side in (0, 1)) and head.below:
        raise ValueError(
            f"the first line, {head.first[:2]}, may be a header or a pair of unknown ids; set header=true or false"
        )
    return None

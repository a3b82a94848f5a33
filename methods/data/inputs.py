"""Telling what kind of table a user has passed, or saying that it cannot be told."""

import re
from typing import Any

import numpy as np

from ..support.errors import InputError
from .labels import spelled_labels
from .observations import Observations

_NAMES = tuple(
    re.compile(rf"({words})s?([ _]?ids?)?", re.IGNORECASE)
    for words in ("user|row", "item|movie|col|column", "rating|value|score|vote|label")
)
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id|index|rownames|unnamed: 0)|.*[a-z](Id|ID)")
_TIME_NAME = re.compile(r"timestamp|datetime|date|ts", re.IGNORECASE)
_FEW_COLUMNS = 6
"""Tables wider than this are not taken for long ones."""
_TELLING_TIES = 7
"""If chance would give this many ties, then to have none (a chance of 1 in 1,000) is the mark of ids."""


def as_observations(data: Any) -> Observations:
    """What `fit` accepts: observations, a dense or sparse matrix, or a DataFrame.

    A frame is a long table if its columns have the usual names (user, item, rating), or if it has two columns of ids
    and then one of values. A frame of numbers, in whatever units, is otherwise a wide matrix, whose ids are its index
    and column names. A table that could be either is refused.
    """
    if isinstance(data, Observations):
        return data
    if hasattr(data, "columns"):
        return _from_frame(data)
    cells = Observations.from_matrix(data)
    if not hasattr(data, "tocoo") and cells.shape[1] <= _FEW_COLUMNS and starts_with_ids(np.asarray(data, float)):
        raise InputError(
            "this array could be a matrix or a list of (row, column, value): "
            "pass Observations.from_matrix(array) or Observations(rows, cols, values)"
        )
    return cells


def starts_with_ids(table: Any) -> bool:
    """Whether a narrow array of numbers could be a list of (row, column, value)."""
    ids = table[:, :2]
    if table.shape[1] < 3 or (ids % 1 > 0).any() or np.isnan(ids).sum() > max(1, len(ids) // 20):
        return False
    if np.isfinite(table[:, 2:]).all():
        return True
    # A long table can lack some values too. Unlike a matrix it then has all its ids, and a new pair on each line.
    return bool(len(ids) > 20 and np.isfinite(ids).all() and len(np.unique(ids, axis=0)) > 0.9 * len(ids))


def _are_cells(pairs: Any) -> bool:
    """Whether a frame's two columns name the cells of a matrix, and are not measurements like age and height."""
    sides = first, second = pairs.iloc[:, 0], pairs.iloc[:, 1]
    numbers = [side for side in sides if side.dtype.kind in "biu"]
    repeats = pairs.duplicated().mean()
    if not numbers:
        return True
    # The answers to three questions would read as the same few cells over and over.
    if len(numbers) == 2 and repeats > 0.5:
        return False
    if all(_is_named_like_ids(side.name) for side in numbers) or pairs.columns.tolist() == [0, 1]:
        return True
    if len(pairs) > 10 and (first.is_unique or second.is_unique):
        return False
    if all(side.min() in (0, 1) and (not repeats or side.nunique() > 20) for side in numbers):
        return True
    if len(numbers) == 1 and min(side.nunique() for side in sides) > 10:
        return bool(repeats < 0.1)
    # How many pairs would come twice if the two columns were drawn independently.
    ties = len(pairs) ** 2 / 2 * np.prod([(side.value_counts(normalize=True) ** 2).sum() for side in sides])
    if repeats or first.nunique() > 0.75 * len(pairs):
        return not repeats and bool(ties >= _TELLING_TIES)
    is_sorted = pairs.set_index(list(pairs.columns)).index.is_monotonic_increasing
    return bool(is_sorted or ties >= _TELLING_TIES or (len(numbers) == 1 and first.nunique() > 2))


def _is_named_like_ids(name: Any) -> bool:
    return any(pattern.fullmatch(str(name)) for pattern in (*_NAMES[:2], _ID_NAME))


def _has_id_column(frame: Any) -> bool:
    """Whether a column of a frame of numbers seems to label its rows, or to date them."""
    for at, (name, dtype) in enumerate(frame.dtypes.items()):
        if any(pattern.fullmatch(str(name)) for pattern in _NAMES[:2]):
            return True
        if _ID_NAME.fullmatch(str(name)) and (frame.iloc[:, at].to_numpy(float, na_value=np.nan) % 1 == 0).all():
            return True
        if _TIME_NAME.fullmatch(str(name)) and frame.iloc[:, at].astype(float).min() > 1e7:
            return True
        if dtype.kind in "iu" and (column := frame.iloc[:, at]).is_unique and column.notna().all():
            ties = len(column) ** 2 / (2 * (float(column.max()) - float(column.min()) + 1))
            if ties >= _TELLING_TIES or column.is_monotonic_increasing or len(column) <= 10:
                return True
            # Distinct whole numbers may be incomes, but hardly if the other columns are ratings.
            others = np.delete(frame.head(1000).to_numpy(float, na_value=np.nan), at, axis=1)
            if len(np.unique(others)) <= 22:
                return True
    return False


def long_columns(frame: Any) -> list[Any] | None:
    """The names of a frame's columns of row ids, column ids and values, if it is clearly a long table."""
    named = [[name for name in frame.columns if pattern.fullmatch(str(name))] for pattern in _NAMES]
    if all(len(names) == 1 for names in named):
        return [names[0] for names in named]
    if not _may_be_triples(frame) or _TIME_NAME.fullmatch(str(frame.columns[2])):
        return None
    misplaced = any(name != frame.columns[index] for index, names in enumerate(named) for name in names)
    return list(frame.columns) if not misplaced and _are_cells(frame.iloc[:, :2]) else None


def _may_be_triples(frame: Any) -> bool:
    if frame.shape[1] != 3 or any(dtype.kind == "f" for dtype in frame.dtypes.iloc[:2]):
        return False
    return spelled_labels(frame.iloc[:1000, :2]) is None


def _from_frame(frame: Any) -> Observations:
    if names := long_columns(frame):
        return Observations.from_frame(frame, *names)
    kinds = [dtype.kind for dtype in frame.dtypes]
    if _may_be_triples(frame):
        if _TIME_NAME.fullmatch(str(time := frame.columns[2])):
            raise InputError(
                f"this frame has ids and times ({time!r}) but no values; "
                "if that column holds values, pass Observations.from_frame(frame, row, col, value)"
            )
    elif set(kinds) == {"O"} and spelled_labels(frame):
        return Observations.from_wide(frame)
    elif set(kinds) <= set("biuf"):
        long = len(kinds) <= _FEW_COLUMNS and starts_with_ids(frame.to_numpy(float, na_value=np.nan))
        if not long and not _has_id_column(frame):
            return Observations.from_wide(frame)
    raise InputError(
        f"cannot tell whether this frame (columns {list(frame.columns[:6])}) is a long table or a wide matrix: "
        "pass Observations.from_frame(frame, row, col, value), or Observations.from_wide(frame) with ids in its index"
    )

"""Values as people hold them: numbers, booleans and yes/no words."""

from typing import Any

import numpy as np

from ..kernels.arrays import Array
from ..support.errors import InputError

WORDS = {"yes": 1.0, "y": 1.0, "true": 1.0, "yea": 1.0, "no": 0.0, "n": 0.0, "false": 0.0, "nay": 0.0}
"""Answers that read as 1 and 0, in any letter case."""


def as_numbers(raw: Any) -> Array:
    """Finite float64 values."""
    given = np.asarray(raw)
    if given.ndim != 1:
        raise InputError(f"values must be one-dimensional, not of shape {given.shape}")
    if given.dtype.kind not in "biufOUT":
        raise InputError(f"values must be real numbers, booleans or yes/no, not {given.dtype}")
    values = _floats(given)
    if len(values) and not np.isfinite([values.min(), values.max()]).all():
        position = int(np.isfinite(values).argmin())
        raise InputError(f"values must be finite, but position {position} holds {values[position]}")
    return values


def as_matrix(raw: Any) -> Array:
    """A dense array, masked array or frame in float64, with NaN for what is missing. It may share their memory."""
    if hasattr(raw, "columns"):
        return _frame_as_matrix(raw)
    given = np.ma.asarray(raw)
    if given.dtype.kind in "mMc":
        raise InputError(f"values must be real numbers, not {given.dtype}")
    if given.ndim != 2:
        raise InputError(f"a matrix must be two-dimensional, not of shape {given.shape}")
    return np.asarray(np.ma.filled(np.ma.array(_floats(given.data), mask=given.mask), np.nan))


def _frame_as_matrix(frame: Any) -> Array:
    dtypes = frame.dtypes.tolist()
    if all(dtype.kind in "biuf" for dtype in set(dtypes)):
        return np.asarray(frame.to_numpy(float, na_value=np.nan))
    matrix = np.empty(frame.shape)
    for at, (name, column) in enumerate(frame.items()):
        if getattr(dtype := dtypes[at], "categories", column).dtype.kind in "mMc":
            raise InputError(
                f"values must be real numbers, but column {name!r} holds {dtype}; drop it, or make it the index"
            )
        try:
            matrix[:, at] = _floats(column.astype(object).to_numpy(na_value=np.nan))
        except InputError as error:
            raise InputError(f"column {name!r}: {error}; drop it, make it the index, or map it to numbers") from None
    return matrix


def _floats(given: Array) -> Array:
    try:
        return given.astype(np.float64, copy=False)
    except TypeError, ValueError:
        words, codes = np.unique(given.astype(str), return_inverse=True)
        return np.array([_word(word) for word in words.tolist()])[codes]


def spelled_labels(frame: Any) -> tuple[str, str] | None:
    """How a frame spells no and yes, if it holds both as words."""
    texts = frame.loc[:, [dtype.kind == "O" for dtype in frame.dtypes]].to_numpy(object, na_value=None)
    words = sorted((word for word in set(texts.ravel()) if isinstance(word, str)), reverse=True)
    spellings = {WORDS.get(word.strip().lower()): word for word in words}
    return (spellings[0], spellings[1]) if spellings.keys() == {0, 1} else None


def _word(word: str) -> float:
    if (key := word.strip().lower()) in ("", "none", "<na>"):
        return np.nan
    try:
        return WORDS[key] if key in WORDS else float(word)
    except ValueError:
        raise InputError(f"values must be numbers, booleans or yes/no, but one is {word!r}") from None


def is_binary(values: Array) -> bool:
    """Whether the values are all 0 or 1, or all -1 or +1."""
    negative = -1.0 if values.min() < 0 else 0.0
    return bool(((values == 1) | (values == negative)).all())


def require_labels(values: Array) -> None:
    """Refuse values that are not two-class labels, naming one."""
    if not is_binary(values):
        distinct = np.unique(values)
        coding = (-1, 1) if -1 in distinct else (0, 1)
        stray = distinct[~np.isin(distinct, coding)][0]
        raise InputError(
            f"1-bit labels must be -1/+1, 0/1, booleans or yes/no, but these hold the value {stray:g}. "
            "Cut ratings at a threshold first: Observations.binarized(4), or dataset.threshold=4."
        )


def require_two_classes(values: Array) -> None:
    """Refuse what a 1-bit loss cannot be fitted to."""
    require_labels(values)
    if (only := values.min()) == values.max():
        remedy = (
            "Data whose values are all 1, like a log of clicks or purchases, needs negatives: add cells with the value "
            "0, such as items that were shown and not chosen, or a random sample of the blank ones"
            if only == 1
            else "Add cells of the positive class, with the value 1"
        )
        raise InputError(f"there is one class only: every label is {only:g}. {remedy}")

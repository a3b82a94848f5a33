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
    try:
        values = given.astype(np.float64, copy=False)
    except TypeError, ValueError:
        words, codes = np.unique(given.astype(str), return_inverse=True)
        values = np.array([_word(word) for word in words.tolist()])[codes]
    if len(values) and not np.isfinite([values.min(), values.max()]).all():
        position = int(np.isfinite(values).argmin())
        raise InputError(f"values must be finite, but position {position} holds {values[position]}")
    return values


def as_matrix(raw: Any) -> Array:
    """A dense array, masked array or frame in float64, with NaN for what is missing. It may share their memory."""
    if hasattr(raw, "columns"):
        for name, dtype in raw.dtypes.items():
            if getattr(dtype, "categories", np.zeros(0)).dtype.kind in "mM" or dtype.kind in "mMc":
                raise InputError(
                    f"values must be real numbers, but column {name!r} holds {dtype}; drop it, or make it the index"
                )
        matrix = raw.to_numpy(float, na_value=np.nan)
    else:
        given = np.ma.asarray(raw)
        if given.dtype.kind in "mMc":
            raise InputError(f"values must be real numbers, not {given.dtype}")
        matrix = np.ma.filled(given.astype(float, copy=False), np.nan)
    if matrix.ndim != 2:
        raise InputError(f"a matrix must be two-dimensional, not of shape {matrix.shape}")
    return np.asarray(matrix)


def _word(word: str) -> float:
    try:
        return WORDS[key] if (key := word.strip().lower()) in WORDS else float(word)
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
    if values.min() == values.max():
        raise InputError(f"1-bit labels need two classes, but there is one class only: every label is {values[0]:g}")

"""Array types and allocation."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Array = NDArray[Any]

LANES = 16
"""Entries in one vector of the kernels. Factors are padded to a multiple of it."""


def padded(width: int) -> int:
    """Rounded up to whole vectors."""
    return -(-width // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def squares(values: Array) -> float:
    """The sum of squares, in float64."""
    return float(np.square(values, dtype=float).sum())

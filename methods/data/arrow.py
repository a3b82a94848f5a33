"""To Arrow's arrays and back. Its own `array`, `scalar` and `to_numpy` import pandas, which outlasts most tasks.

So does a compute function that is given a Python value or a NumPy array.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..kernels.arrays import Array


def strings(texts: Iterable[str], *, large: bool = False) -> pa.Array:
    """An array of text. Unless it is `large`, it holds up to 2 GB."""
    texts = list(texts)
    whole = "".join(texts)
    sizes = map(len, texts if whole.isascii() else map(str.encode, texts))
    offsets = np.append(0, np.cumsum(np.fromiter(sizes, np.int64, len(texts))))
    array = pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(whole.encode()))
    return array if large else array.cast(pa.string())


def from_numpy(values: Array) -> pa.Array:
    """The numbers or booleans of an array of any shape, in one run."""
    if values.dtype == bool:
        return from_numpy(values.view(np.int8)).cast(pa.bool_())
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), values.size, [None, pa.py_buffer(values.ravel())])


def to_numpy(cells: pa.Array) -> Array:
    """Numbers or booleans, to be read only. Floats may have nulls, which become NaN."""
    if pa.types.is_boolean(cells.type):
        return to_numpy(cells.cast(pa.int8())).view(bool)
    if cells.null_count:
        cells = pc.coalesce(cells, from_numpy(np.array([np.nan]))[0])
    return np.asarray(np.from_dlpack(cells))

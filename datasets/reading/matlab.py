"""MATLAB files: SciPy reads those up to version 7, and pyfive those of version 7.3, which are HDF5."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from ..errors import refusing
from ..memory import require_room

type Variables = dict[str, tuple[tuple[int, ...], Callable[[], Any]]]
"""For each name, an array's shape and how to load it."""

_BAD_FILE = "the MATLAB file cannot be read, or is damaged or cut short"
_NUMERIC = {"double", "single", "logical", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}


def matlab_variables(content: bytes) -> Variables:
    """The numeric arrays in a file, dense or sparse. The field `A` of a struct `Problem` is called `Problem.A`."""
    # Both libraries fail on damaged bytes in ways of their own, assertions included.
    with refusing(_BAD_FILE, Exception):
        if content[512:516] != b"\x89HDF":
            loaded = scipy.io.loadmat(io.BytesIO(content), spmatrix=False)
            return {name: (array.shape, partial(_same, array)) for name, array in _classic(loaded)}
        import pyfive

        # Given a file and not its bytes, pyfive 1.3 overlooks MATLAB's header when it seeks compressed chunks.
        return {
            name: (shape, partial(_loaded, node, shape))
            for name, shape, node in _nodes(pyfive.File(io.BytesIO(content)))
        }


def _same(array: Any) -> Any:
    return array


def _classic(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, array in fields.items():
        if name.startswith("__") or not hasattr(array, "dtype"):
            continue
        if array.dtype.kind in "biufc":
            yield prefix + name, array
        elif array.dtype.names and array.size == 1:
            yield from _classic({field: array[field].item() for field in array.dtype.names}, f"{prefix}{name}.")


def _nodes(group: Any, prefix: str = "") -> Iterator[tuple[str, tuple[int, ...], Any]]:
    """HDF5 holds a dense matrix transposed, and a sparse one as a group of compressed columns."""
    for name in (name for name in group if not name.startswith("#")):
        node = group[name]
        kind = node.attrs.get("MATLAB_class", b"double")
        kind = kind.decode() if isinstance(kind, bytes) else kind
        if "MATLAB_sparse" in node.attrs:
            yield prefix + name, (int(node.attrs["MATLAB_sparse"]), node["jc"].shape[0] - 1), node
        elif kind == "struct":
            yield from _nodes(node, f"{prefix}{name}.")
        elif kind in _NUMERIC and hasattr(node, "shape") and "MATLAB_empty" not in node.attrs:
            yield prefix + name, node.shape[::-1], node


def _loaded(node: Any, shape: Any) -> Any:
    is_sparse = "MATLAB_sparse" in node.attrs
    require_room((node["data"].shape[0] if "data" in node else 0) if is_sparse else np.prod(shape) / 6, "the file")
    with refusing(_BAD_FILE, Exception):
        if not is_sparse:
            return node[()].T
        if "data" not in node:
            return scipy.sparse.csc_array(shape)
        matrix = scipy.sparse.csc_array(
            (node["data"][()], *(node[part][()].astype(int) for part in ("ir", "jc"))), shape
        )
        matrix.check_format()
        return matrix

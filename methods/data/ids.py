"""Users' ids: coding them as positions, and finding them again."""

from functools import cached_property
from itertools import count, repeat
from typing import Any

import numpy as np

from ..kernels import indexing
from ..kernels.arrays import Array
from ..support.errors import InputError

_FEW = 200_000
"""Fewer ids than this are coded without pandas, which is quicker for each but slow to import."""
_MANY_GAPS = 100_000
"""Empty rows or columns, beyond which a sparse matrix loses them if they outnumber the others."""


def as_ids(ids: Any, name: str) -> Array:
    """One-dimensional ids. Lists keep each element's type, so that 7 and "7" stay apart."""
    if isinstance(ids, list | tuple):
        kinds = set(map(type, ids))
        if kinds & {list, np.ndarray}:
            raise InputError(f"{name} must be one-dimensional, but holds lists")
        if len(kinds) > 1 or not all(issubclass(kind, int | float | np.number) for kind in kinds):
            return np.fromiter(ids, object, len(ids))
        array = np.asarray(ids)
        rounded = array.dtype.kind == "f" and kinds == {int}
        return np.fromiter(ids, object, len(ids)) if rounded else array
    array = np.atleast_1d(np.asarray(ids))
    if array.ndim != 1:
        raise InputError(f"{name} must be one-dimensional, not of shape {array.shape}")
    return array.astype(object) if array.dtype.kind in "STU" else array


def _compact(ids: Array, budget: int) -> range | None:
    """The range of integer ids, if it fits a look-up table of about `budget` entries."""
    if ids.dtype.kind != "i" or not len(ids):
        return None
    lowest, highest = int(ids.min()), int(ids.max())
    return range(lowest, highest + 1) if highest - lowest <= 4 * budget + 1024 else None


def _native(ids: Array) -> Array:
    """Integers in one of two layouts, so that each kernel compiles twice at most."""
    ids = np.ascontiguousarray(ids, np.int32 if ids.dtype == np.int32 else np.int64).view()
    ids.flags.writeable = False
    return ids


def encode(raw: Any, name: str) -> tuple[Array, Array]:
    """The distinct ids in sorted order, and each id's position among them."""
    if hasattr(raw, "factorize") and raw.dtype.kind == "O":  # pandas codes its own text and categories fastest
        codes, distinct = raw.factorize()
        return _sorted(as_ids(list(distinct), name), codes, name)
    ids = as_ids(raw, name)
    if not (span := _compact(ids, len(ids))):
        if ids.dtype.kind == "i" and len(ids) < _FEW:
            distinct, codes = np.unique(ids, return_inverse=True)
            return distinct, codes.astype(np.int32)
        import pandas as pd

        codes, distinct = pd.factorize(ids)
        return _sorted(distinct, codes, name)
    ids, lowest, present = _native(ids), span.start, np.zeros(len(span), np.int32)
    indexing.mark(ids, lowest, present)
    codes = np.empty(len(ids), np.int32)
    indexing.look_up(ids, lowest, np.cumsum(present, dtype=np.int32) - 1, codes)
    return np.flatnonzero(present) + lowest, codes


def checked_codes(raw_ids: Any, raw_codes: Any, side: str, drop_unused: bool) -> tuple[Array, Array]:
    """A user's table of distinct ids and positions in it, if need be without the ids that no code refers to."""
    ids, codes = as_ids(raw_ids, f"{side}_ids"), np.asarray(raw_codes)
    if codes.size and (codes.dtype.kind not in "iu" or codes.min() < 0 or codes.max() >= len(ids)):
        raise InputError(f"{side}_codes must be integers from 0 to {len(ids) - 1}")
    if drop_unused and codes.size:
        used, codes = encode(codes.astype(np.int64), f"{side}_codes")
        ids = ids[used]
    if not are_distinct(ids):
        raise InputError(f"{side}_ids must be distinct")
    return ids, codes


def used_positions(codes: Array, size: int) -> tuple[Array, Array]:
    """The ids of one side of a sparse matrix, which are positions, and each code's place among them.

    A matrix that is indexed by raw user ids is nearly all gaps. Those are left out, so that they cost nothing.
    """
    if size > _MANY_GAPS:
        used, places = encode(codes, "positions")
        if size - len(used) > max(_MANY_GAPS, len(used)):
            return used.astype(np.int64), places
    return np.arange(size), codes


def _sorted(distinct: Array, codes: Array, name: str) -> tuple[Array, Array]:
    if len(codes) and codes.min() < 0:
        raise InputError(f"{name} has a missing id (None or NaN) at position {int(codes.argmin())}")
    if distinct.dtype == object:
        distinct = as_ids(list(distinct), name)
    try:
        order = np.argsort(distinct)
        ordered = distinct.dtype != object or bool((distinct[order[:-1]] < distinct[order[1:]]).all())  # sets are not
    except TypeError:
        ordered = False
    if not ordered:
        order = np.argsort(
            [f"{type(v).__name__} {sorted(map(repr, v)) if isinstance(v, frozenset) else v!r}" for v in distinct]
        )
    return distinct[order], np.argsort(order).astype(np.int32)[codes]


class IdIndex:
    """Finds ids among the `known` ones. It keeps its table, so that a few ids are found in no time."""

    def __init__(self, known: Array) -> None:
        self._known = known

    def locate(self, raw: Any, name: str) -> Array:
        """Each id's position, or -1."""
        ids, known = as_ids(raw, name), self._known
        if len(known) and is_text(known) and ids.dtype == object and len(ids) < _FEW:
            return np.fromiter(map(self._by_text.get, ids.tolist(), repeat(-1), strict=False), np.int32, len(ids))
        span = _compact(known, len(ids) + len(known)) if ids.dtype.kind == "i" and len(ids) else None
        if span and span[0] <= ids.min() and ids.max() <= span[-1]:
            codes = np.empty(len(ids), np.int32)
            indexing.look_up(_native(ids), span[0], self._by_number, codes)
            return codes
        return np.asarray(self._by_pandas.get_indexer(_pandas_index(ids)), np.int32)

    @cached_property
    def _by_text(self) -> dict[Any, int]:
        return dict(zip(self._known.tolist(), count(), strict=False))

    @cached_property
    def _by_number(self) -> Array:
        places = self._known.astype(np.int64) - int(self._known.min())
        table = np.full(places.max() + 1, -1, np.int32)
        table[places] = np.arange(len(places))
        return table

    @cached_property
    def _by_pandas(self) -> Any:
        return _pandas_index(self._known)


def _pandas_index(ids: Array) -> Any:
    import pandas as pd

    return pd.Index(ids, dtype=object if ids.dtype == object else None, tupleize_cols=False)


def locate(known: Array, raw: Any, name: str) -> Array:
    """Each id's position in `known`, or -1."""
    return IdIndex(known).locate(raw, name)


def extend(known: Array, distinct: Array) -> tuple[Array, Array]:
    """`known` followed by those of the `distinct` ids that it lacks, and the position of each of them there."""
    codes = locate(known, distinct, "ids")
    new = distinct[codes < 0]
    codes[codes < 0] = len(known) + np.arange(len(new))
    if len(new) and known.dtype.kind != new.dtype.kind:
        import pandas as pd  # NumPy would turn dates into integers

        known, new = (np.asarray(pd.Index(ids, tupleize_cols=False).astype(object)) for ids in (known, new))
    return np.concatenate([known, new]) if len(new) else known, codes


def are_distinct(ids: Array) -> bool:
    """Whether no id comes twice."""
    return (ids.dtype.kind in "iu" and bool((ids[1:] > ids[:-1]).all())) or len(set(ids.tolist())) == len(ids)


def is_text(ids: Array) -> bool:
    """Judged by the first id."""
    return isinstance(ids[0], str)

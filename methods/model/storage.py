"""A model as a file: an npz archive of plain arrays, and a JSON header that holds the rest. Nothing is pickled.

In the header, null, booleans, numbers and text stand for themselves, and any other value is `[tag, content]`.
"""

import json
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np

from ..data.seen import Seen
from ..kernels.arrays import Array
from ..objective.problem import Status
from ..support.errors import InputError
from ..support.files import replacing
from ..support.progress import Progress, Trial
from .fit import Fit

FORMAT = 2
"""Format 1 lacks some fields of a `Fit`, whose defaults give it the meaning that it had."""

_HEADER = "mcbench_model"
_PLAIN = frozenset((type(None), bool, int, float, str))
_RECORDS: dict[str, Any] = {kind.__name__: kind for kind in (Fit, Progress, Seen, Trial)}
_COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (tuple, list, frozenset)}
_SCALARS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    **{kind: (kind.isoformat, kind.fromisoformat) for kind in (date, datetime, time)},
    **{kind: (str, kind) for kind in (Decimal, Fraction, Status, UUID)},
    bytes: (bytes.hex, bytes.fromhex),
    timedelta: (lambda span: [span.days, span.seconds, span.microseconds], lambda parts: timedelta(*parts)),
}
"""How to write each type, and how to read it."""
_READERS = {kind.__name__: read for kind, (_, read) in _SCALARS.items()}
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError, EOFError, OSError)


def save(fit: Fit, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, Any] = {}
    header = json.dumps({"format": FORMAT, "model": _encode(fit, "fit", arrays)}, separators=(",", ":"))
    arrays[_HEADER] = np.frombuffer(header.encode(), np.uint8)
    with replacing(path) as stream:
        np.savez(stream, **arrays)


def load(path: str | os.PathLike[str]) -> Fit:
    with open(path, "rb") as stream:
        if stream.read(4) != b"PK\x03\x04":
            raise InputError(f"{path} is not an mcbench model")
        with _blaming(path):
            arrays = np.lib.npyio.NpzFile(stream, allow_pickle=False)
        if _HEADER not in arrays.files:
            raise InputError(f"{path} is not an mcbench model")
        with _blaming(path):
            header = json.loads(arrays[_HEADER].tobytes())
            if (version := header["format"]) <= FORMAT:
                return _checked(_decode(header["model"], arrays))
    raise InputError(f"{path} has model format {version}, and this mcbench reads up to {FORMAT}; upgrade mcbench")


@contextmanager
def _blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short: {error}") from error


def _checked(fit: Fit) -> Fit:
    """What a fit always meets, and only a file may not. Shapes are the constructor's to check."""
    numbers = (fit.mean, fit.row_offsets, fit.col_offsets, fit.row_factors, fit.col_factors, fit.row_ridge)
    if not all(np.isfinite(part).all() for part in (*numbers, fit.noise, fit.col_scales) if part is not None):
        raise InputError("it holds numbers that are not finite")
    if any(len(set(ids.tolist())) < len(ids) for ids in (fit.row_ids, fit.col_ids)):
        raise InputError("an id occurs twice")
    return fit


def _encode(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """Exact types only: a subclass would come back as something else."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is np.ndarray and not value.dtype.hasobject:
        arrays[name] = value
        return ["array", name]
    if kind is np.ndarray:
        items = value.tolist()
        return ["objects", items if set(map(type, items)) <= _PLAIN else [_encode(i, name, arrays) for i in items]]
    if isinstance(value, np.generic) and not isinstance(value, np.void):
        held = np.asarray(value)
        return ["numpy", [held.dtype.str, held.tobytes().hex()]]
    if kind in _SCALARS:
        return [kind.__name__, _SCALARS[kind][0](value)]
    if kind in _COLLECTIONS.values():
        return [kind.__name__, [_encode(item, f"{name}.{place}", arrays) for place, item in enumerate(value)]]
    if kind is dict or kind in _RECORDS.values():
        entries = value if kind is dict else {field.name: getattr(value, field.name) for field in fields(value)}
        return [kind.__name__, {key: _encode(item, f"{name}.{key}", arrays) for key, item in entries.items()}]
    if "pandas" in sys.modules and kind is sys.modules["pandas"].Timestamp:
        return ["Timestamp", value.isoformat()]
    raise InputError(
        f"cannot save {value!r} in {name.split('.')[1]}: a model file holds no {kind.__name__}. "
        "Use text, numbers, bytes, dates, times, UUIDs or tuples of them"
    )


def _decode(node: Any, arrays: Mapping[str, Array]) -> Any:
    if type(node) in _PLAIN:
        return node
    tag, content = node
    if tag == "array":
        return arrays[content]
    if tag == "objects":
        plain = set(map(type, content)) <= _PLAIN
        return np.fromiter(content if plain else (_decode(item, arrays) for item in content), object, len(content))
    if tag == "numpy":
        return np.frombuffer(bytes.fromhex(content[1]), content[0])[0]
    if tag in _READERS:
        return _READERS[tag](content)
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](_decode(item, arrays) for item in content)
    if tag == "Timestamp":
        import pandas as pd

        return pd.Timestamp(content)
    entries = {key: _decode(item, arrays) for key, item in content.items()}
    return entries if tag == "dict" else _RECORDS[tag](**entries)

"""A model as a file: an npz archive of plain arrays, and a JSON header that holds the rest. Nothing is pickled.

In the header, null, booleans, numbers and text stand for themselves, and any other value is `[tag, content]`.
"""

import json
import math
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np

from ..data.ids import are_distinct
from ..data.seen import Seen
from ..kernels.arrays import Array
from ..objective.problem import Status
from ..support.errors import InputError
from ..support.files import replacing
from ..support.progress import Progress, Trial
from .factors import Factors
from .new_rows import RowPrior

FORMAT = 5

_HEADER = "mcbench_model"
_PLAIN = frozenset((type(None), bool, int, float, str))
_SCHEMA = {
    "Fit": "row_ids col_ids row_counts col_counts mean row_offsets col_offsets row_factors col_factors seen threads "
    "loss noise value_range limits labels threshold col_scales row_ridge offset_ridge entry_bound spread checksum "
    "row_variances col_variances noise_shape blur row_prior objective gap status passes norm certificate_seconds "
    "history method params trials",
    "Seen": "starts cols",
    "RowPrior": "constant by_count by_column count_power longest level effects root",
    "Trial": "params score passes",
    "Progress": "passes seconds objective gap",
}
"""Each record's tag and keys. These words are the format: classes may be renamed, but a change here needs a new
`FORMAT` and a migration."""
_RECORDS: dict[str, Any] = {"Seen": Seen, "RowPrior": RowPrior, "Trial": Trial, "Progress": Progress}
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "list": list, "frozenset": frozenset}
_SCALARS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "date": (date, date.isoformat, date.fromisoformat),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (timedelta, lambda span: [span.days, span.seconds, span.microseconds], lambda at: timedelta(*at)),
    "Decimal": (Decimal, str, Decimal),
    "Fraction": (Fraction, str, Fraction),
    "Status": (Status, str, Status),
    "UUID": (UUID, str, UUID),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}
"""Each tag's type, how to write it, and how to read it."""
_TAGS = {kind: tag for tag, kind in (_RECORDS | _COLLECTIONS | {t: how[0] for t, how in _SCALARS.items()}).items()}
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError, EOFError, OSError)


def save(fit: Factors, path: str | os.PathLike[str]) -> None:
    """Write a model that has every key of the schema."""
    arrays: dict[str, Any] = {}
    header = json.dumps({"format": FORMAT, "model": _encode_record("Fit", fit, "fit", arrays)}, separators=(",", ":"))
    arrays[_HEADER] = np.frombuffer(header.encode(), np.uint8)
    with replacing(path) as stream:
        np.savez(stream, **arrays)


def load[Model: Factors](kind: type[Model], path: str | os.PathLike[str]) -> Model:
    """Read a file of any format so far as a `kind`."""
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
                entries = _decode(["dict", header["model"][1]], arrays)
                for migrate in (_from_format_1, _from_format_2, _from_format_3, _from_format_4)[version - 1 :]:
                    entries = migrate(entries)
                entries["row_prior"] = entries["row_prior"] and RowPrior(**entries["row_prior"])
                return _checked(kind(**{key: entries[key] for key in _SCHEMA["Fit"].split()}))
    raise InputError(f"{path} has model format {version}, and this mcbench reads up to {FORMAT}; upgrade mcbench")


@contextmanager
def _blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short: {error}") from error


def _from_format_1(entries: dict[str, Any]) -> dict[str, Any]:
    """It kept what folding in needs among the method's parameters, and nothing of the values.

    Their spread is about what the model explains, and what its objective says that it left over.
    """
    params = entries["params"]
    has_offsets = entries["method"] == "offsets" or params.get("offsets") == "both"
    rows, cols = (np.c_[entries[f"{side}_offsets"], entries[f"{side}_factors"]] ** 2 for side in ("row", "col"))
    explained = rows[:, 0].mean() + cols[:, 0].mean() + rows[:, 1:].mean(axis=0) @ cols[:, 1:].mean(axis=0)
    return entries | {
        "threads": params.get("threads"),
        "offset_ridge": params["offset_penalty"] if has_offsets else math.inf,
        "entry_bound": params.get("gamma", math.inf),
        "limits": None,
        "col_scales": None,
        "spread": math.sqrt(explained + 2 * entries["objective"] / entries["row_counts"].sum()),
    }


def _from_format_2(entries: dict[str, Any]) -> dict[str, Any]:
    """It had no uncertainty, and a checksum that left out the columns."""
    return entries | dict.fromkeys(("row_variances", "col_variances", "row_prior", "checksum"))


def _from_format_3(entries: dict[str, Any]) -> dict[str, Any]:
    """A margin's whole variance blurred its probability. A row's pattern was divided by the root of its count."""
    prior = entries["row_prior"]
    return entries | {"blur": 1.0, "row_prior": prior and prior | {"count_power": 0.5}}


def _from_format_4(entries: dict[str, Any]) -> dict[str, Any]:
    """Its intervals took the noise to be normal."""
    return entries | {"noise_shape": None}


def _checked[Model: Factors](fit: Model) -> Model:
    """What a fit always meets, and only a file may not. Shapes are the constructor's to check."""
    numbers = (fit.mean, fit.row_offsets, fit.col_offsets, fit.row_factors, fit.col_factors, fit.row_ridge)
    optional = (
        fit.col_scales,
        fit.row_variances,
        fit.col_variances,
        fit.noise_shape,
        *(vars(fit.row_prior).values() if fit.row_prior else ()),
    )
    if not all(np.isfinite(part).all() for part in (*numbers, fit.noise, fit.blur, *optional) if part is not None):
        raise InputError("it holds numbers that are not finite")
    if not (are_distinct(fit.row_ids) and are_distinct(fit.col_ids)):
        raise InputError("an id occurs twice")
    return fit


def _encode_record(tag: str, record: Any, name: str, arrays: dict[str, Array]) -> Any:
    return [tag, {key: _encode(getattr(record, key), f"{name}.{key}", arrays) for key in _SCHEMA[tag].split()}]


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
    if kind is dict:
        return ["dict", {key: _encode(item, f"{name}.{key}", arrays) for key, item in value.items()}]
    if (tag := _TAGS.get(kind, "")) in _SCALARS:
        return [tag, _SCALARS[tag][1](value)]
    if tag in _COLLECTIONS:
        return [tag, [_encode(item, f"{name}.{place}", arrays) for place, item in enumerate(value)]]
    if tag in _RECORDS:
        return _encode_record(tag, value, name, arrays)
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
    if tag in _SCALARS:
        return _SCALARS[tag][2](content)
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](_decode(item, arrays) for item in content)
    if tag == "Timestamp":
        import pandas as pd

        return pd.Timestamp(content)
    entries = {key: _decode(item, arrays) for key, item in content.items()}
    # A prior's keys have changed between formats, so `load` builds it after the migrations.
    return entries if tag in ("dict", "RowPrior") else _RECORDS[tag](**entries)

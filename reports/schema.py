"""The decorator that makes a record, and the versioned JSON that stores one."""

import json
import math
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, dataclass_transform

import numpy as np
from pydantic import BeforeValidator, ConfigDict, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from ..methods.support.errors import InputError
from .migration import report_from_format_1

FORMAT_VERSION = 2

# Left to itself, the union would turn NumPy's integers and booleans into floats.
Value = Annotated[
    int | float | bool | str | None,
    BeforeValidator(lambda value: value.item() if isinstance(value, np.generic) else value),
]

# An uncertified gap is NaN and a dropped bound is infinite, so both must survive storage.
_CONFIG = ConfigDict(extra="forbid", ser_json_inf_nan="constants", defer_build=True)


def is_number(value: object) -> bool:
    """Whether a value has a place on an axis: it is finite, and neither text nor a boolean."""
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def record[T](cls: type[T]) -> type[T]:
    """Make `cls` a frozen, keyword-only dataclass that validates its fields."""
    dataclass(cls, frozen=True, kw_only=True, config=_CONFIG)
    return cls


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def to_json(value: object) -> str:
    """Serialise any record, with the format's version."""
    # pydantic's own JSON has null for an infinite `Value`, in a process that has only read records and built none.
    body = _adapter(type(value)).dump_python(value)  # type: ignore[arg-type]
    return json.dumps({"version": FORMAT_VERSION, "record": body}, separators=(",", ":"), ensure_ascii=False)


def from_json[T](kind: type[T], text: str | bytes) -> T:
    """Read what `to_json` wrote, in this format or an earlier one. Anything else raises a one-line InputError."""
    try:
        stored = json.loads(text)
        version, body = stored["version"], stored["record"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"not a stored {kind.__name__}: {error}") from None
    if version not in range(1, FORMAT_VERSION + 1):
        known = f"this mcbench reads 1 to {FORMAT_VERSION}"
        raise InputError(f"stored {kind.__name__} has format version {version!r}; {known}")
    if version == 1 and kind.__name__ == "Report":  # every other record has only gained fields with defaults
        with suppress(KeyError, TypeError, AttributeError):  # validation names the damage
            body = report_from_format_1(body)
    try:
        value: T = _adapter(kind).validate_python(body)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"stored {kind.__name__} is damaged at {where!r}: {first['msg']}") from None
    return value

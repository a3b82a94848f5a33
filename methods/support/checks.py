"""Options are checked against their annotations, from Python and from the command line alike.

An annotation states a range as well as a type, as in `zeta: Share | None`. A dataclass that inherits from `Checked`
has every field checked when it is made.
"""

import dataclasses
import math
import re
import typing
from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from .errors import InputError

_CONFIG = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True, extra="forbid")


def interval(low: float, high: float = math.inf, bounds: str = "[)") -> Any:
    """For `Annotated[float, ...]`. `bounds` says in interval notation which ends are allowed."""
    if high < math.inf:
        wanted = f"a number in {bounds[0]}{low:g}, {high:g}{bounds[1]}"
    elif low == 0:
        wanted = "a non-negative number" if bounds[0] == "[" else "a positive number"
    else:
        wanted = f"a number of at least {low:g}" if low > -math.inf else "a finite number"
    ends: dict[str, Any] = {"ge" if bounds[0] == "[" else "gt": low, "le" if bounds[1] == "]" else "lt": high}
    return Field(description=wanted, **ends)


def at_least(least: int) -> Any:
    """For `Annotated[int, ...]`."""
    return Field(description=f"a whole number of at least {least}", ge=least)


Finite = Annotated[float, interval(-math.inf, bounds="()")]
NonNegative = Annotated[float, interval(0)]
Positive = Annotated[float, interval(0, bounds="()")]
Share = Annotated[float, interval(0, 1, "[]")]
ProperShare = Annotated[float, interval(0, 1, "()")]
Count = Annotated[int, at_least(1)]
Seed = Annotated[int, at_least(0)]


def checked(name: str, value: Any, hint: Any) -> Any:
    """`value` as the type `hint`, or a one-line error that says what `name` takes. Text and booleans are no numbers."""
    value = value.item() if isinstance(value, np.generic) else value  # it would bring its own, perhaps lower, precision
    try:
        return _adapter(hint).validate_python((value,), strict=isinstance(value, bool | str))[0]
    except ValidationError as error:
        problems = error.errors()
    if isinstance(value, Mapping | list | tuple) and not _described(hint):
        where, message = ".".join([name, *map(str, problems[0]["loc"][1:])]), problems[0]["msg"]
        if message.startswith("Input should be"):
            raise InputError(f"{where} must be {_wanted(message)}")
        raise InputError(f"{where}: {message.removeprefix('Value error, ')}")
    wanted = _described(hint) or dict.fromkeys(_wanted(problem["msg"]) for problem in problems)
    raise InputError(f"{name} must be {' or '.join(wanted)}, not {value!r}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Checked:
    """The base of a dataclass whose fields are options. A subclass's `__post_init__` adds what spans several fields."""

    def __post_init__(self) -> None:
        kind: Any = type(self)
        hints = annotations(kind)
        for field in dataclasses.fields(self):
            if (value := getattr(self, field.name)) is not field.default:
                object.__setattr__(self, field.name, checked(field.name, value, hints.get(field.name, Any)))


@cache
def annotations(kind: Any) -> dict[str, Any]:
    """Of a dataclass's fields, or of another class's constructor."""
    try:
        return typing.get_type_hints(kind if dataclasses.is_dataclass(kind) else kind.__init__, include_extras=True)
    except NameError:  # names imported for type checkers only
        return {}


@cache
def _adapter(hint: Any) -> TypeAdapter[tuple[Any]]:
    """A tuple carries the configuration down to nested dataclasses."""
    return TypeAdapter(tuple[hint], config=_CONFIG)


def _described(hint: Any) -> list[str]:
    """What a hint allows, in words, or nothing if some part of it has no description."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        return [text] if (text := getattr(parts[1], "description", None)) else []
    if origin is Literal:
        return [f"one of {', '.join(map(str, parts))}" if len(parts) > 1 else repr(parts[0])]
    if origin in (typing.Union, UnionType):
        described = [_described(part) for part in parts if part is not type(None)]
        return [text for texts in described for text in texts] if all(described) else []
    return ["true or false"] if hint is bool else []


def _wanted(message: str) -> str:
    return re.sub(r"^Input should be |, (unable|got) .*", "", message)

"""Checks of methods' parameters. None, which asks for tuning, passes only where `optional` says so."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def number(
    name: str, value: Any, low: float, high: float = math.inf, *, bounds: str = "[)", optional: bool = True
) -> None:
    """`bounds` says in interval notation which ends are allowed."""
    if value is None and optional:
        return
    if not isinstance(value, bool) and isinstance(value, Real):
        size = float(value)
        if (low <= size if bounds[0] == "[" else low < size) and (size <= high if bounds[1] == "]" else size < high):
            return
    if high < math.inf:
        wanted = f"a number in {bounds[0]}{low:g}, {high:g}{bounds[1]}"
    elif low == 0:
        wanted = "a non-negative number" if bounds[0] == "[" else "a positive number"
    else:
        wanted = f"a number of at least {low:g}"
    raise ValueError(f"{name} must be {wanted}, not {value!r}")


def whole(name: str, value: Any, least: int, *, also: tuple[Any, ...] = ()) -> None:
    if value not in also and (isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least):
        others = "".join(f" or {other!r}" for other in also)
        raise ValueError(f"{name} must be a whole number of at least {least}{others}, not {value!r}")


def choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}; not {value!r}")

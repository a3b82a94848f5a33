"""The key of a unit of work: its settings and data, and the code and libraries that it runs."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from ..config.components import Spec
from . import dependencies

_NUMERICAL = ("numpy", "scipy", "numba")


class Keys:
    """Makes the store's keys. Code is read once for each instance, so that one run has one view of it."""

    def __init__(self) -> None:
        core = {part: dependencies.digests(dependencies.PACKAGE / part) for part in dependencies.CORE}
        self._methods = _digest(core["methods"])
        self._shared = _digest([core, {name: metadata.version(name) for name in _NUMERICAL}])
        self._code = cache(dependencies.of)

    def of(self, unit: object, threads: int) -> str:
        """The key of a unit. Threads count, because a stored result holds a time."""
        modules: set[str] = set()
        described = _describe(unit, modules)
        own = [dataclasses.asdict(self._code(module)) for module in sorted(modules)]
        return _digest([described, threads, self._shared, own])

    def source_of(self, method: Spec) -> str:
        """A digest of a method's source code alone, which is the same on every machine."""
        return _digest([files for module in modules_of(method) if (files := self._code(module).files)] or self._methods)


def modules_of(value: object) -> list[str]:
    """The modules that define the classes in a config or a unit, nested ones included."""
    modules: set[str] = set()
    _describe(value, modules)
    return sorted(modules)


def _describe(value: Any, modules: set[str]) -> Any:
    """`value` as JSON data. The modules of the classes met on the way are added to `modules`."""
    if isinstance(value, Spec):
        modules.update([value.target.rpartition(".")[0], value.kind.__module__])
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        modules.add(type(value).__module__)
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.compare}
        return [type(value).__module__, type(value).__qualname__, _describe(fields, modules)]
    if isinstance(value, Mapping):
        if "_target_" in value:
            return _describe(Spec.parse("option", "", value), modules)
        return {str(key): _describe(item, modules) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_describe(item, modules) for item in value]
    if hasattr(value, "tolist"):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()

"""Methods, data sources, tasks and studies, built from their configuration with every key and value checked."""

import dataclasses
import difflib
import inspect
import typing
from collections.abc import Collection, Mapping
from importlib import import_module
from typing import Any

from ...methods.support.checks import annotations, checked
from ...methods.support.errors import InputError

TARGET = "_target_"


def require_known(what: str, given: object, choices: Collection[str], advice: str = "") -> None:
    """Refuse a mistyped name, with the nearest valid one and all the others."""
    if given not in choices:
        near = difflib.get_close_matches(str(given), choices, n=1)
        hint = f" (did you mean {near[0]}?)" if near else ""
        listed = ", ".join(sorted(choices)) or "nothing"
        raise InputError(f"unknown {what} {given!r}{hint}; choose from: {listed}{advice and '. '}{advice}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Spec:
    """A class and its arguments, as configured. Being plain data, it can be hashed and sent to another process."""

    group: str
    name: str
    target: str
    options: Mapping[str, Any]

    @classmethod
    def parse(cls, group: str, name: str, node: Any) -> Spec:
        """From a config, which names its class under `_target_`."""
        if not isinstance(node, Mapping) or not isinstance(node.get(TARGET), str):
            raise InputError(f"the config of {group} {name} needs a line '{TARGET}: module.Class'")
        options = {key: value for key, value in node.items() if key != TARGET}
        return cls(group=group, name=name, target=node[TARGET], options=options)

    @property
    def kind(self) -> Any:
        """The class itself."""
        module, _, attribute = self.target.rpartition(".")
        try:
            return getattr(import_module(module), attribute)
        except Exception as error:  # importing runs a user's code, which may raise anything
            if self.is_ours and not isinstance(error, ImportError | AttributeError):
                raise
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"cannot import {self.target} for {self.group} {self.name}: {cause}") from error

    @property
    def is_ours(self) -> bool:
        """Whether the class is part of mcbench."""
        return self.target.startswith("mcbench.")

    @property
    def is_foreign(self) -> bool:
        """Whether a method is a peer or a plug-in, and not one of our estimators."""
        return not self.target.startswith("mcbench.methods.")

    @property
    def is_peer(self) -> bool:
        """Whether a method is one of our wrappers of other people's libraries."""
        return self.target.startswith("mcbench.bench.peers.")

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """The constructor's named arguments."""
        found = inspect.signature(self.kind).parameters
        return {key: p for key, p in found.items() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}

    def with_options(self, options: Mapping[str, Any]) -> Spec:
        """A copy in which `options` replace those of the same names."""
        return dataclasses.replace(self, options={**self.options, **options})

    def with_defaults(self, **offered: Any) -> Spec:
        """Set each offered option that the class takes and that the config leaves open."""
        taken = self.parameters
        return self.with_options({k: v for k, v in offered.items() if k in taken and self.options.get(k) is None})

    def variant(self, others: Collection[Spec], always: Collection[str] = ()) -> str:
        """The options in which this differs from any of `others`, and those to show `always`, as text."""
        return ", ".join(
            f"{key}={value}"
            for key, value in self.options.items()
            if key in always or any(key not in other.options or other.options[key] != value for other in others)
        )

    def resolved(self) -> dict[str, Any]:
        """The config with the constructor's plain defaults written out."""
        plain = (bool, int, float, str, type(None))
        defaults = {key: p.default for key, p in self.parameters.items() if type(p.default) in plain}
        return {TARGET: self.target, **defaults, **self.options}

    def build(self) -> Any:
        """An instance of the class. Our classes refuse an option with `InputError`, a plug-in with ValueError too."""
        kind, parameters = self.kind, self.parameters
        if all(p.kind is not p.VAR_KEYWORD for p in inspect.signature(kind).parameters.values()):
            for key in self.options:
                require_known(f"option of {self.group} {self.name}:", key, parameters)
        hints, arguments = annotations(kind), {}
        for key, value in self.options.items():
            hint = hints.get(key, Any)
            # Where None is not a value in its own right, null leaves the option unset.
            if value is not None or hint is Any or type(None) in typing.get_args(hint):
                arguments[key] = checked(f"{self.group}.{key}", self._nested(key, value), hint)
        for key, parameter in parameters.items():
            if parameter.default is parameter.empty and key not in arguments:
                raise InputError(f"{self.group} {self.name} needs a value for {self.group}.{key}")
        try:
            return kind(**arguments)
        except (TypeError, ValueError) as error:
            if self.is_ours and not isinstance(error, InputError):
                raise
            raise InputError(f"{self.group} {self.name}: {error}") from error

    def _nested(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._nested(key, item) for item in value]
        if not isinstance(value, Mapping):
            return value
        if TARGET in value:
            return Spec.parse(f"{self.group}.{key}", self.name, value).build()
        return {inner: self._nested(f"{key}.{inner}", item) for inner, item in value.items()}


def plain_settings(resolved: Mapping[str, Any]) -> dict[str, Any]:
    """A method's resolved config as single values, without the threads, which change no score."""
    return {
        key: value if isinstance(value, bool | int | float | str | None) else repr(value)
        for key, value in resolved.items()
        if key != "threads"
    }

"""Methods, data sources, tasks and studies, built from their configuration with every key and value checked."""

import dataclasses
import difflib
import inspect
import typing
from collections.abc import Collection, Hashable, Mapping
from functools import cache
from importlib import import_module
from typing import Any

from ...methods.support.checks import annotations, checked
from ...methods.support.errors import InputError

TARGET, LABEL = "_target_", "label"

_HARNESS_KEYS = {"method": (LABEL,), "dataset": (LABEL,)}
_signature = cache(inspect.signature)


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
    shown: tuple[str, ...] = dataclasses.field(default=(), compare=False)
    """The options that its name in a report shows, even if no other spec differs in them."""

    def __hash__(self) -> int:
        return hash((self.group, self.name, self.target, _frozen(self.options)))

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
        found = _signature(self.kind).parameters
        return {key: p for key, p in found.items() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}

    @property
    def label(self) -> str:
        """What tables and figures call a method or a data set, if its config says."""
        label = self._for_harness(LABEL)
        return "" if label is None else checked(f"{self.group}.{LABEL}", label, str)

    def _for_harness(self, key: str) -> Any:
        """The value of a key that the harness reads itself. A constructor with an argument of that name gets it."""
        return self.options[key] if key in self.options and key in self._harness_keys else None

    @property
    def _harness_keys(self) -> set[str]:
        return set(_HARNESS_KEYS.get(self.group, ())) - self.parameters.keys()

    def takes(self, key: str) -> bool:
        """Whether `key` is one of its options."""
        return key in self.parameters or key in self._harness_keys

    def unlabelled(self) -> Spec:
        """A copy without the label, which changes no result."""
        options = {key: value for key, value in self.options.items() if key != LABEL or key in self.parameters}
        return dataclasses.replace(self, options=options)

    def with_options(self, options: Mapping[str, Any], *, shown: bool = False) -> Spec:
        """A copy in which `options` replace those of the same names, and are `shown` in its name if so asked."""
        names = (*self.shown, *options) if shown else self.shown
        return dataclasses.replace(self, options={**self.options, **options}, shown=names)

    def with_defaults(self, **offered: Any) -> Spec:
        """Set each offered option that the class takes and that the config leaves open."""
        taken = self.parameters
        return self.with_options({k: v for k, v in offered.items() if k in taken and self.options.get(k) is None})

    def variant(self, keys: Collection[str]) -> str:
        """Its options among `keys`, and those that are always `shown`, as text. A label is shown only if it must be."""
        flat = _flat(self.options)
        chosen = [key for key in flat if key in keys or key.partition(".")[0] in self.shown]
        chosen = [key for key in chosen if key != LABEL] or [key for key in chosen if key in keys]
        return ", ".join(f"{key}={flat[key]}" for key in chosen)

    def resolved(self) -> dict[str, Any]:
        """The config with the constructor's plain defaults written out."""
        plain = (bool, int, float, str, type(None))
        defaults = {key: p.default for key, p in self.parameters.items() if type(p.default) in plain}
        return {TARGET: self.target, **defaults, **self.options}

    def build(self) -> Any:
        """What the config describes."""
        return self.instance()

    def instance(self) -> Any:
        """An instance of the class. Our classes refuse an option with `InputError`, a plug-in with ValueError too."""
        kind, parameters = self.kind, self.parameters
        given = {key: value for key, value in self.options.items() if key not in self._harness_keys}
        if all(p.kind is not p.VAR_KEYWORD for p in _signature(kind).parameters.values()):
            for key in given:
                require_known(f"option of {self.group} {self.name}:", key, {*parameters, *self._harness_keys})
        hints, arguments = annotations(kind), {}
        for key, value in given.items():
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


def varying(specs: Collection[Spec]) -> set[str]:
    """The options in which some of these differ, by their dotted names."""
    flat = [_flat(spec.options) for spec in specs]
    keys = {key for options in flat for key in options}
    return {key for key in keys if len({(key in options, _frozen(options.get(key))) for options in flat}) > 1}


def _flat(options: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in options.items():
        flat |= _flat(value, f"{prefix}{key}.") if value and isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def _frozen(value: Any) -> Hashable:
    if isinstance(value, Mapping):
        return frozenset((key, _frozen(item)) for key, item in value.items())
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else typing.cast(Hashable, value)


def plain_settings(resolved: Mapping[str, Any]) -> dict[str, Any]:
    """A method's resolved config as single values, without the threads, which change no score."""
    return {
        key: value if isinstance(value, bool | int | float | str | None) else repr(value)
        for key, value in resolved.items()
        if key != "threads"
    }
